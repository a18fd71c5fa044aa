"""The only owner of an episode, for one game or thousands. docs/architecture.md has the steps."""

import dataclasses
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.batch.game_batch import Commands, GameBatch
from nlectl.batch.output_buffers import OutputBuffers
from nlectl.core import rendering
from nlectl.core.action_set import ActionSet
from nlectl.core.arguments import Arguments, check_choice, check_rules
from nlectl.core.observer import Observer
from nlectl.core.seeding import Pool, SeedStream
from nlectl.core.snapshot import EnvSnapshot
from nlectl.core.status import CrashWarning, StepStatus
from nlectl.core.task import Step, Task
from nlectl.engine.block import check_accepted
from nlectl.engine.history import Seeds
from nlectl.engine.reproducer import Reproducer
from nlectl.engine.settings import Settings, check_number, check_settings, check_snapshot_fits
from nlectl.errors import GameCrashed, LevelError, SettingsError, StateError
from nlectl.recordings.episode_files import FileNames, NumberedFiles, make_savedir
from nlectl.recordings.recorder import Recorder

Observation = dict[str, Any]
#: The reproducer of each game that crashed, by its index.
Crashes = dict[int, Reproducer]

_RESET_TRIES = 20


class EnvCore:
    def __init__(
        self,
        task: Task,
        arguments: Arguments,
        settings: Settings | None = None,
        *,
        count: int | None = None,
        threads: int = 1,
        messages: bool = True,
        step_limit: int | None = None,
    ) -> None:
        """With a `count` it is a vector's, and observations have a row for each game.

        `settings`, if given, take the place of those among the arguments.
        """
        given = {k: v for k, v in arguments.items() if k in Settings.__dataclass_fields__}
        settings = settings or check_settings(**given)
        self.character = settings.character
        self.task, self.is_vector, self.threads = task, count is not None, threads
        self.actions, self.observer = ActionSet(arguments["actions"]), Observer.of(arguments)
        self._arguments = {k: v for k, v in arguments.items() if k not in given}
        seeds = self._arguments.pop("seeds")
        self._pool = seeds if isinstance(seeds, Pool) else Pool(seeds)
        self._streams = [SeedStream()] * (count or 1)
        self._not_begun = set(range(count or 1))
        self._may_have_ended = self._has_warned = False

        every = check_number("save_ttyrec_every", arguments["save_ttyrec_every"] or 0, 0, 1 << 62)
        # A game that adds an observation later plays its keys again, which would cut a recording.
        keys = (*self.observer.whole_keys, *task.keys, *(task.optional_keys if every else ()))
        if (mode := arguments["render_mode"]) is not None:
            keys += rendering.MODES[check_choice("render_mode", mode, list(rendering.MODES))][0]
        self.batch = batch = GameBatch(
            settings,
            check_rules(arguments, step_limit),
            keys,
            count or 1,
            self.observer.crops,
            messages=messages or task.reads_messages,
            places=task.reads_place,
            events=task.reads_events,
        )
        #: The shells hold it around a reset or a step, with the reading of its results.
        self.lock, self.acquire, self.release = batch.lock, batch.lock.acquire, batch.lock.release
        self._step = Step(batch)
        #: Entries for `info` that change only at a reset or a restore, with a row for each game.
        self.labels: Mapping[str, NDArray[np.int64]] = {}
        # The library copies a step's observation itself, unless Python has to make part of it.
        is_copied = arguments["copy"] and not self.observer.derived
        shown = {key: batch.arrays[key] for key in self.observer.native_keys}
        self._views = shown if self.is_vector else {key: rows[0] for key, rows in shown.items()}
        self._outputs = OutputBuffers(self._views if is_copied else {}, count or 1)
        self.recorder: Recorder | None = None
        self.savedir = str(make_savedir(arguments["savedir"])) if every else None
        if self.savedir:
            self.record(NumberedFiles(self.savedir, every))

    @cached_property
    def batch(self) -> GameBatch:
        """A plain attribute, which a step reads quickly, until `close` takes it away."""
        raise StateError("the environment is closed")

    def close(self) -> None:
        with self.lock:
            for name in ("batch", "_step"):
                vars(self).pop(name, None)
            self._views, self._outputs = {}, OutputBuffers({}, 1)
            if self.recorder:
                self.recorder.close()

    def record(self, names: FileNames) -> Recorder:
        """Record each game from its next reset."""
        with self.lock:
            self.recorder = Recorder(self.batch.games, names, self.batch.task_info)
            return self.recorder

    def update_goal(self, index: int) -> None:
        with self.lock:
            self.batch.set_goal(self.task.goal(index), index)

    def use_level(self, des_file: Any, indices: Iterable[int]) -> None:
        with self.lock:
            self.task.use_level(des_file, indices)

    def plain_arguments(self) -> dict[str, Any]:
        """All but the settings, as they were understood."""
        return self._arguments | {
            "savedir": self.savedir or self._arguments["savedir"],
            "actions": self.actions.keys,
            "observation_keys": list(self.observer.keys),
            "seeds": self._pool if len(self._pool.sorted) else None,
        }

    def seed(self, index: int, seed: int) -> None:
        """The next reset plays `seed`, if `seeds=` allows it, and later ones follow from it."""
        self._streams[index] = SeedStream.starting_at(seed, self._pool)

    def set_next_seeds(self, index: int, seeds: Seeds, *, replace: bool = True) -> None:
        """For one reset, whatever `seeds=` allows."""
        with self.lock:
            if replace or not self._streams[index].next_seeds:
                self._streams[index] = self._streams[index]._replace(next_seeds=seeds)

    def reseed(self, index: int, seeds: Seeds | None) -> None:
        """New random numbers for this game, and other seeds for the episodes after it."""
        with self.lock:
            if not (game := self.batch.games[index]).done:
                game.reseed(seeds)
            self._streams[index] = self._streams[index]._replace(
                state=seeds.core if seeds else None
            )

    def check_reset_options(self, options: Mapping[str, Any] | None) -> tuple[str, ...] | None:
        """The wizkit that they give, if any."""
        for name in options or {}:
            check_choice("reset option", name, ["wizkit_items"])
        if not options or options["wizkit_items"] is None:
            return None
        settings = self.batch.games[0].settings
        kit = check_settings(wizard=settings.wizard, wizkit=options["wizkit_items"]).wizkit
        check_accepted(dataclasses.replace(settings, wizkit=kit))
        return kit

    def reset(self, indices: Sequence[int], wizkit: tuple[str, ...] | None = None) -> Crashes:
        """As in nle, a wizkit stays for later resets."""
        commands = np.full(len(self._streams), self.batch.SKIP, np.int32)
        self._choose(indices, commands, wizkit)
        self._not_begun.difference_update(indices)
        crashes = self._play(commands, indices)
        self._check_recorder()
        return crashes

    def step(self, actions: NDArray[np.intp], autoreset: bool) -> tuple[Observation, Crashes]:
        """With `autoreset`, a game whose episode has ended is reset and takes no action."""
        outcomes, commands = self.batch.outcomes, self.actions.key_array.take(actions)
        if self._not_begun:
            raise StateError("the episodes have not all begun", "Reset them.")
        ended = []
        if self._may_have_ended:
            ended = (outcomes["terminated"] | outcomes["truncated"]).nonzero()[0].tolist()
            if ended and not autoreset:
                hint = 'Reset them with options={"reset_mask": mask}.'
                raise StateError(f"the episodes {ended} are over", hint)
            if ended:
                self._choose(ended, commands)
        outputs = self._outputs.native
        if self.task.has_hooks:
            self._step.actions[:] = actions
            self._step.select(commands >= 0)
            crashes = self._with_hooks(self._play, commands, ended, outputs, False)
        else:
            crashes = self._play(commands, ended, outputs)
        self._check_recorder()
        return self._outputs.take() or self.observe(), crashes

    def step_one(self, action: int) -> tuple[Observation, Reproducer | None]:
        """As `step`, for a plain environment, where numpy would take longer than the game."""
        batch, key, reproducer = self.batch, self.actions.keys[action], None
        outputs = self._outputs.native
        if self.task.has_hooks:
            self._step.actions[0] = action
            if not self._step.rows:
                self._step.select(True)
            reproducer = self._with_hooks(self._play_one, key, outputs).get(0)
        elif (status := batch.step_first(key, outputs)) and (crash := batch.crash(0, status)):
            reproducer = self._reproducer_of(0, crash)
        if self.recorder:
            self.recorder.check()
        return self._outputs.take() or self.observe(), reproducer

    def _choose(
        self, indices: Iterable[int], commands: Commands, wizkit: tuple[str, ...] | None = None
    ) -> None:
        batch, seeds, chosen = self.batch, {}, {}
        for index in indices:
            seeds[index], self._streams[index] = self._streams[index].draw(self._pool)
            chosen[index] = batch.games[index].settings
        try:
            self.task.choose_settings(seeds, chosen)
        except LevelError as error:
            for index in seeds.keys() - (error.envs or seeds):  # only a bad seed is used up
                self._streams[index] = self._streams[index]._replace(next_seeds=seeds[index])
            raise
        for index, settings in chosen.items():
            kept = settings if wizkit is None else dataclasses.replace(settings, wizkit=wizkit)
            batch.prepare_reset(index, seeds[index], kept)
            commands[index] = batch.RESET

    def _play(
        self, commands: Commands, resets: Sequence[int], outputs: Any = None, settles: bool = True
    ) -> Crashes:
        """An episode that crashes as it begins is begun again, with the next seed."""
        batch, crashes, tries = self.batch, {}, 1
        self._may_have_ended = True
        while (result := batch.run(commands, self.threads, outputs, settles)) & batch.SOME_FAILED:
            statuses, retries = batch.outcomes["status"], []
            for index in np.flatnonzero((statuses != 0) & (commands != batch.SKIP)).tolist():
                if crash := batch.crash(index, statuses[index]):
                    if commands[index] == batch.RESET:
                        if tries == _RESET_TRIES:
                            raise crash
                        retries.append(index)
                    crashes[index] = self._reproducer_of(index, crash)
            if not retries:
                break
            commands, tries = np.full_like(commands, batch.SKIP), tries + 1
            self._choose(retries, commands)
        self._may_have_ended = bool(result & batch.SOME_ENDED) or not settles
        for index in resets:
            self.task.begin(index, batch.games[index])
        if resets:
            self._read_labels()
        return crashes

    def _play_one(self, key: int, outputs: Any) -> Crashes:
        status = self.batch.play_first(key, outputs)
        if status and (crash := self.batch.crash(0, status)):
            return {0: self._reproducer_of(0, crash)}
        return {}

    def _with_hooks(self, play: Callable[..., Crashes], *arguments: Any) -> Crashes:
        """`play` leaves its steps unsettled."""
        task, step = self.task, self._step
        task.prepare(step)
        try:
            if crashes := play(*arguments):
                step.select(step.stepped & ~np.isin(range(len(step.games)), list(crashes)))
            task.judge(step)
        finally:
            self.batch.settle()
        task.pay(step)
        return crashes

    def _read_labels(self) -> None:
        self.labels = self.task.labels()

    def _check_recorder(self) -> None:
        """Call it once the statuses are final, as a recording says how its episode ended."""
        if self.recorder:
            self.recorder.check()

    def _reproducer_of(self, index: int, crash: GameCrashed) -> Reproducer:
        if not self._has_warned:
            self._has_warned = True
            advice = 'The episode was cut short, and info["reproducer"] plays it again.'
            warnings.warn(f"{crash}. {advice} This is said once.", CrashWarning, stacklevel=4)
        return {
            **self.reproducer(index),
            "end_status": StepStatus.ABORTED.value,
            "kind": crash.kind,
        }

    def reproducer(self, index: int) -> Reproducer:
        with self.lock:
            game = self.batch.games[index]
            if not game.has_begun:
                raise StateError("the episode has not begun", "Reset it.")
            return game.reproducer(self.batch.task_info(index))

    def observe(self) -> Observation:
        """Of every game of a vector, or of the one game of a plain environment."""
        copy = self._arguments["copy"]
        if not self.observer.derived:
            return {k: view.copy() for k, view in self._views.items()} if copy else {**self._views}
        if self.is_vector:
            return self.observer.observe_all(self.batch.arrays, copy)
        return self.observer.observe_one(self.batch.arrays, 0, copy)

    def snapshot(self, index: int) -> EnvSnapshot:
        with self.lock:
            return EnvSnapshot(
                self.batch.task_id,
                self.batch.snapshot(index),
                self._streams[index],
                index if self.is_vector else None,
                self.task.get_state(index),
            )

    def restore(self, snapshots: Mapping[int, Any], class_name: str) -> None:
        """If one is refused, none is restored. A task without an id goes by `class_name`."""
        batch = self.batch
        for index, snapshot in snapshots.items():
            if not isinstance(snapshot, EnvSnapshot):
                raise SettingsError(
                    f"restore takes an environment's snapshot, not {snapshot!r:.60}"
                )
            if snapshot.task not in (batch.task_id, class_name):
                raise SettingsError(
                    f"the snapshot is of {snapshot.task}, and this is {batch.task_id}"
                )
            if game := snapshot.slot.game:
                own = batch.games[index].settings
                check_snapshot_fits(game.settings, own, "wizkit", *self.task.chosen_settings)
            elif batch.games[index].has_begun:
                raise StateError("the snapshot was taken before the first reset")
            self.task.check_state(index, snapshot.memory)
        self._may_have_ended = True
        for index, snapshot in snapshots.items():
            batch.restore(index, snapshot.slot)
            self.task.set_state(index, snapshot.memory)
            if snapshot.slot.game:
                self._not_begun.discard(index)
            # Seeds belong to their slot, or all that share a snapshot would play the same games.
            if not self.is_vector or snapshot.index == index:
                self._streams[index] = snapshot.seed_stream
        self._read_labels()
        self._check_recorder()
