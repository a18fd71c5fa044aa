"""Plays a fixed list of seeds to their ends, so that short episodes are not favoured."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray

from nlectl.agent.actors import as_frames
from nlectl.agent.checkpoint import Checkpoint
from nlectl.agent.model import Network, prepare_device
from nlectl.agent.summary import Result
from nlectl.agent.task import KEYS, Task
from nlectl.envs.info import StepStatus
from nlectl.recordings.recorder import Recorder, new_savedir

Policy = Literal["sampled", "greedy", "random"]
_SIDE_BY_SIDE = 32


class _Episode:
    def __init__(self, task: Task, seed: int, recording: Path | None, render: bool) -> None:
        self._seed, self._recording, self._render = seed, recording, render
        self._open = ExitStack()
        self._env = self._open.enter_context(task.make(render_mode="human" if render else None))
        if recording:
            games = [self._env.unwrapped.game]
            self._open.callback(Recorder(games, recording.parent, file_name=recording.name).close)
        self.observation = self._env.reset(seed=seed)[0]
        # Its own generator, so that it plays the same whatever plays beside it.
        self._rng = np.random.default_rng(seed)
        self._steps, self._reward, self._depth = 0, 0.0, 1

    def step(self, log_probabilities: NDArray[Any], is_greedy: bool) -> Result | None:
        noise = 0 if is_greedy else self._rng.gumbel(size=len(log_probabilities))
        action = int(np.argmax(log_probabilities + noise))
        self.observation, reward, ended, cut, info = self._env.step(action)
        self._steps, self._reward = self._steps + 1, self._reward + reward
        self._depth = max(self._depth, info["depth"])
        if self._render:
            self._env.render()
        if not (ended or cut):
            return None
        success = info["end_status"] == StepStatus.TASK_SUCCESSFUL
        otherwise = "game crashed" if "reproducer" in info else "step limit"
        return Result(
            seed=self._seed,
            steps=self._steps,
            reward=self._reward,
            score=info["score"],
            depth=self._depth,
            success=success,
            ending="success" if success else info.get("death") or otherwise,
            recording=str(self._recording) if self._recording else None,
        )

    def close(self) -> None:
        self._open.close()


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
        with closing(self.checkpoint.task.make()) as env:
            network = self.checkpoint.network(int(env.action_space.n))
        network.to(prepare_device(self.use_cuda, self.checkpoint.settings.num_learner_threads))
        waiting, memories = self._episodes(), dict[_Episode, torch.Tensor]()
        try:
            while True:
                room = (1 if self.render else _SIDE_BY_SIDE) - len(memories)
                for episode in itertools.islice(waiting, room):
                    memories[episode] = network.initial_state(1)[0]
                if not memories:
                    return
                policies = self._ask(network, memories)
                for episode, choices in zip(list(memories), policies, strict=True):
                    if result := episode.step(choices, self.policy == "greedy"):
                        del memories[episode]
                        episode.close()
                        yield result
        finally:
            for episode in memories:
                episode.close()

    def _episodes(self) -> Iterator[_Episode]:
        every = self.save_ttyrec_every
        folder = Path(new_savedir()) if every else None
        for number, seed in enumerate(self.seeds):
            file = folder / f"seed-{seed}.ttyrec3.bz2" if folder and number % every == 0 else None
            yield _Episode(self.checkpoint.task, seed, file, self.render)

    def _ask(self, network: Network, memories: dict[_Episode, torch.Tensor]) -> NDArray[Any]:
        """Each episode's log probabilities. Its memory moves on."""
        if self.policy == "random":
            return np.zeros((len(memories), network.policy.out_features))
        seen = {key: np.stack([e.observation[key] for e in memories]) for key in KEYS}
        frames = as_frames(seen, np.zeros(len(memories), bool), network.embedding.device)
        with torch.no_grad():
            (policy,), _, after = network(frames, torch.stack(list(memories.values())))
        memories.update(zip(list(memories), after, strict=True))
        return np.asarray(policy.cpu().numpy())
