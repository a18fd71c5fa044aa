"""Plays a fixed list of seeds to their ends, so that short episodes are not favoured."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nlectl.agent.checkpoint import Checkpoint
from nlectl.agent.model import prepare_device
from nlectl.agent.players import Player, player_of
from nlectl.agent.summary import Result
from nlectl.agent.task import action_keys
from nlectl.envs import StepStatus
from nlectl.recordings.episode_files import EpisodeFiles, files_beside, make_savedir

Policy = Literal["sampled", "greedy", "random"]
_SIDE_BY_SIDE = 32


class _Episode:
    def __init__(self, seed: int, recording: Path | None) -> None:
        self.seed, self.recording = seed, recording
        # Its own generator, so that it plays the same whatever plays beside it.
        self._rng = np.random.default_rng(seed)
        self._steps, self._reward, self._depth = 0, 0.0, 1

    def choose(self, log_probabilities: NDArray[Any], is_greedy: bool) -> int:
        noise = 0 if is_greedy else self._rng.gumbel(size=len(log_probabilities))
        return int(np.argmax(log_probabilities + noise))

    def count(self, reward: float, depth: int) -> None:
        self._steps, self._reward = self._steps + 1, self._reward + reward
        self._depth = max(self._depth, depth)

    def result(self, infos: dict[str, Any], row: int) -> Result:
        info = {key: values[row] for key, values in infos.items()}
        success = bool(info["end_status"] == StepStatus.TASK_SUCCESSFUL)
        otherwise = "game crashed" if info.get("reproducer") else "step limit"
        return Result(
            seed=self.seed,
            steps=self._steps,
            reward=self._reward,
            score=int(info["score"]),
            depth=self._depth,
            success=success,
            ending="success" if success else info.get("death") or otherwise,
            recording=str(self.recording) if self.recording else None,
        )


@dataclass(frozen=True)
class Evaluation:
    checkpoint: Checkpoint
    seeds: range
    policy: Policy = "sampled"
    save_ttyrec_every: int = 0
    render: bool = False
    use_cuda: bool = True

    def results(self) -> Iterator[Result]:
        """In the order in which they end."""
        count = 1 if self.render else min(_SIDE_BY_SIDE, len(self.seeds))
        mode = "human" if self.render else None
        envs = self.checkpoint.task.make_vec(count, autoreset_mode="Disabled", render_mode=mode)
        with closing(envs):
            network = self.checkpoint.network(action_keys(envs.members[0]))
            network.to(prepare_device(self.use_cuda, self.checkpoint.settings.num_learner_threads))
            yield from self._play(
                envs, None if self.policy == "random" else player_of(network, count)
            )

    def _play(self, envs: Any, player: Player | None) -> Iterator[Result]:
        """Once the seeds have run out, a row that is free plays on, and is ignored."""
        waiting, playing = self._episodes(), dict[int, _Episode]()

        def files_of(row: int, number: int) -> EpisodeFiles:
            recording = playing[row].recording if row in playing else None
            return files_beside(recording) if recording else EpisodeFiles()

        if self.save_ttyrec_every:
            envs.nlectl_core.record(files_of)
        actions, ended = np.zeros(envs.num_envs, int), np.ones(envs.num_envs, bool)
        uniform = np.zeros((envs.num_envs, envs.single_action_space.n))
        while True:
            if free := np.flatnonzero(ended).tolist():
                playing.update(zip(free, waiting, strict=False))
                if not playing:
                    return
                seeds = [playing[row].seed if row in playing else 0 for row in range(len(ended))]
                observation, _ = envs.reset(seed=seeds, options={"reset_mask": ended})
            rows = list(playing)
            policies = player.ask(observation, ended, actions, rows) if player else uniform[rows]
            actions = np.zeros(envs.num_envs, int)
            for row, choices in zip(rows, policies, strict=True):
                actions[row] = playing[row].choose(choices, self.policy == "greedy")
            observation, rewards, terminated, truncated, infos = envs.step(actions)
            if self.render:
                envs.render()
            ended = terminated | truncated
            for row in rows:
                playing[row].count(rewards.item(row), infos["depth"].item(row))
                if ended[row]:
                    yield playing.pop(row).result(infos, row)

    def _episodes(self) -> Iterator[_Episode]:
        every = self.save_ttyrec_every
        folder = make_savedir(None) if every else None
        for number, seed in enumerate(self.seeds):
            file = folder / f"seed-{seed}.ttyrec3.bz2" if folder and number % every == 0 else None
            yield _Episode(seed, file)
