"""The only owner of an episode, for one game or thousands. docs/architecture.md has the steps."""

import reprlib
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.batch.game_batch import Commands, GameBatch, step_commands
from nlectl.batch.output_buffers import OutputBuffers
from nlectl.core import rendering
from nlectl.core.action_set import ActionSet
from nlectl.core.arguments import Arguments, check_choice, check_rules
from nlectl.core.chooser import Chooser, ResetOptions
from nlectl.core.key_meanings import check_key_meanings
from nlectl.core.key_sequence import KeySequence
from nlectl.core.observer import Observer
from nlectl.core.sequence_step import SequenceStep
from nlectl.core.snapshot import EnvSnapshot
from nlectl.core.status import CrashWarning, StepStatus, crash_notice
from nlectl.core.task import Step, Task
from nlectl.engine.checks import check_number
from nlectl.engine.history import Seeds
from nlectl.engine.lock import awaits_recv
from nlectl.engine.options import choose_settings
from nlectl.engine.reproducer import Reproducer
from nlectl.engine.settings import Settings
from nlectl.engine.views import Views
from nlectl.errors import GameCrashed, LevelError, SettingsError, StateError
from nlectl.portable.navigation.teleport import LevelAbsent
from nlectl.recordings.episode_files import FileNames, NumberedFiles, make_savedir
from nlectl.recordings.key_log import KeyLog
from nlectl.recordings.recorder import Recorder

Observation = dict[str, Any]
#: The reproducer of each game that crashed, by its index.
Crashes = dict[int, Reproducer]
#: What is left of a step whose commands the batch has loaded.
Rest = Callable[[], tuple[Observation, Crashes]]

_RESET_TRIES = 20
#: For a dungeon that has a start's level. The deepest level is in one of 25.
_SEEDS_TO_SEARCH = 1000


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
        is_new = settings is None  # an earlier release may have stored what is refused now
        settings = settings or choose_settings(**given)
        self.character = settings.character
        self.task, self.is_vector = task, count is not None
        self.actions = ActionSet(
            arguments["actions"], declines=not arguments["allow_all_yn_questions"]
        )
        self.observer = Observer.of(arguments)
        if is_new:
            check_key_meanings(settings, self.actions.keys)
        self._commands = step_commands(self.actions.keys)
        self._command_array = np.array(self._commands, np.int32)
        self._arguments = {k: v for k, v in arguments.items() if k not in given}
        seeds = self._arguments.pop("seeds")
        starts, weights = map(self._arguments.pop, ("starts", "start_weights"))
        #: By index, the games that were given keys in place of an action, in a vector's last step.
        self.sequences: Mapping[int, KeySequence] = {}
        self._not_begun = set(range(count or 1))
        self._sent: tuple[GameBatch, Rest] | None = None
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
            views=Views.among(arguments),
            threads=threads,
        )
        #: The shells hold it around a reset or a step, with the reading of its results.
        self.lock, self.acquire, self.release = batch.lock, batch.lock.acquire, batch.lock.release
        self._step = Step(batch)
        self.chooser = Chooser(batch, task, seeds, self.actions.keys if is_new else ())
        self.chooser.set_starts(starts, weights, range(count or 1))
        self.chooser.action_keys = self.actions.keys
        #: Entries for `info` that only some environments have, with a row for each game.
        self.labels: Mapping[str, NDArray[Any]] = {}
        # The library copies a step's observation itself, unless Python has to make part of it.
        is_copied = arguments["copy"] and not self.observer.derived
        shown = {key: batch.arrays[key] for key in self.observer.native_keys}
        self._views = shown if self.is_vector else {key: rows[0] for key, rows in shown.items()}
        self._outputs = OutputBuffers(self._views if is_copied else {}, count or 1)
        self.recorder: Recorder | None = None
        self._key_log: KeyLog | None = None
        saves_keys = arguments.get("save_keys")
        self.savedir = str(make_savedir(arguments["savedir"])) if every or saves_keys else None
        if self.savedir and every:
            self.record(NumberedFiles(self.savedir, every))
        if self.savedir and saves_keys:
            batch.log_steps(bytes(self.actions.keys))
            self._key_log = KeyLog(self.savedir, batch, self.recorder)

    @cached_property
    def batch(self) -> GameBatch:
        """A plain attribute, which a step reads quickly, until `send` or `close` takes it away."""
        if self._sent:
            awaits_recv()
        raise StateError("the environment is closed")

    @cached_property
    def chooser(self) -> Chooser:
        raise StateError("the environment is closed")

    def close(self) -> None:
        with self.lock, ExitStack() as writers:
            for writer in (self.recorder, self._key_log):  # the second reads its games first
                if writer:
                    writers.callback(writer.close)
            self._key_log = None
            for name in ("batch", "chooser", "_step"):
                vars(self).pop(name, None)
            self._views, self._outputs = {}, OutputBuffers({}, 1)
            self.task.close()

    def record(self, names: FileNames) -> Recorder:
        """Record each game from its next reset."""
        with self.lock:
            self.batch.log_steps(bytes(self.actions.keys))
            self.recorder = Recorder(self.batch.games, names, self.batch.task_info)
            return self.recorder

    def update_goal(self, index: int) -> None:
        with self.lock:
            self.batch.set_goal(self.task.goal(index), index)

    def lift_step_limit(self) -> None:
        """Of a plain environment."""
        self._arguments["max_episode_steps"] = None
        self.batch.lift_step_limit()
        self.update_goal(0)

    def use_level(self, des_file: Any, indices: Iterable[int]) -> None:
        with self.lock:
            self.task.use_level(des_file, indices)

    def plain_arguments(self) -> dict[str, Any]:
        """All but the settings, as they were understood."""
        chooser = self.chooser
        return self._arguments | {
            "savedir": self.savedir or self._arguments["savedir"],
            "actions": self.actions.keys,
            "observation_keys": list(self.observer.keys),
            "text_parts": self._arguments.get("text_parts") and list(self.observer.text_parts),
            "seeds": chooser.pool if len(chooser.pool.sorted) else None,
            "starts": chooser.start_sets[0].starts or None,
            "start_weights": chooser.start_sets[0].weights,
        }

    def set_next_seeds(self, index: int, seeds: Seeds, *, replace: bool = True) -> None:
        with self.lock:
            self.chooser.set_next_seeds(index, seeds, replace=replace)

    def set_starts(self, starts: Any, weights: Any, indices: Iterable[int]) -> None:
        with self.lock:
            self.chooser.set_starts(starts, weights, indices)
            self._read_labels()

    def reseed(self, index: int, seeds: Seeds | None) -> None:
        """New random numbers for this game, and other seeds for the episodes after it."""
        with self.lock:
            if not (game := self.batch.games[index]).done:
                game.reseed(seeds)
            streams = self.chooser.streams
            streams[index] = streams[index]._replace(state=seeds.core if seeds else None)

    def reset(
        self,
        indices: Sequence[int],
        options: ResetOptions | None = None,
        *,
        ends_step: bool = False,
    ) -> Crashes:
        commands = np.full(len(self.batch.games), self.batch.SKIP, np.int32)
        choose = self.chooser.choose_late if ends_step else self.chooser.choose
        self._leave(indices)
        choose(indices, commands, options)
        self._not_begun.difference_update(indices)
        self.batch.load(commands)
        crashes = self._play(commands, indices)
        self._check_recorder()
        return crashes

    def begin_step(self, given: Any, autoreset: bool) -> Rest:
        """With `autoreset`, a game whose episode has ended is reset and takes no action."""
        actions, self.sequences = self.actions.resolve_all(given, self.batch.games, self._has_ended)
        outcomes, commands = self.batch.outcomes, self._command_array.take(actions)
        if self._not_begun:
            waiting = reprlib.repr(sorted(self._not_begun))
            raise StateError(f"the episodes {waiting} have not begun", "Reset them.")
        if error := self.chooser.bad_level:
            self.chooser.bad_level = None
            raise error
        ended = []
        if self._may_have_ended:
            ended = (outcomes["terminated"] | outcomes["truncated"]).nonzero()[0].tolist()
            if ended and not autoreset:
                hint = 'Reset them with options={"reset_mask": mask}.'
                raise StateError(f"the episodes {ended} are over", hint)
            if ended:
                self._leave(ended)
                self.chooser.choose(ended, commands)
        if self.sequences:
            return self._begin_sequences(commands, actions, ended)
        outputs, settles = self._outputs.native, not self.task.has_hooks
        if not settles:
            self._step.actions[:] = actions
            self._step.select(commands >= 0)
            self.task.prepare(self._step)
        self.batch.load(commands, outputs, settles)
        return partial(self._end_step, commands, ended, outputs, settles)

    def _end_step(
        self, commands: Commands, resets: Sequence[int], outputs: Any, settles: bool
    ) -> tuple[Observation, Crashes]:
        if settles:
            crashes = self._play(commands, resets, outputs)
        else:
            crashes = self._with_hooks(self._play, commands, resets, outputs, False)
        self._check_recorder()
        return self._outputs.take() or self.observe(), crashes

    def send(self, rest: Rest) -> None:
        """Play a step that was begun in the background. Keep the core until `receive`."""
        batch = self.batch
        self._sent = batch, rest
        self.lock.lend()
        del self.batch
        batch.start()

    @contextmanager
    def receive(self) -> Iterator[Rest | None]:
        """Waits for the step that was sent, if any, and holds the lock."""
        with self.lock.even_if_lent():
            rest = None
            if self._sent:
                batch, rest = self._sent
                batch.finish()
                self.batch = batch
                self.lock.take_back()
                self._sent = None
            yield rest

    def step_one(self, action: int) -> tuple[Observation, Reproducer | None]:
        """As `step`, for a plain environment, where numpy would take longer than the game."""
        batch, key, reproducer = self.batch, self._commands[action], None
        outputs = self._outputs.native
        if self.task.has_hooks:
            self._step.actions[0] = action
            if not self._step.rows:
                self._step.select(True)
            self.task.prepare(self._step)
            reproducer = self._with_hooks(self._play_one, key, outputs).get(0)
        elif (status := batch.step_first(key, outputs)) and (crash := batch.crash(0, status)):
            reproducer = self._reproducer_of(0, crash)
        if self.recorder:
            self.recorder.check()
        return self._outputs.take() or self.observe(), reproducer

    def step_keys(self, sequence: KeySequence) -> tuple[Observation, Reproducer | None]:
        """As `step_one`, with keys that are not one of the actions."""
        self.sequences = {0: sequence}
        observation, crashes = self._begin_sequences(
            np.zeros(1, np.int32), np.zeros(1, np.intp), ()
        )()
        return observation, crashes.get(0)

    def _begin_sequences(
        self, commands: Commands, actions: NDArray[np.intp], resets: Sequence[int]
    ) -> Rest:
        step = SequenceStep(self.task, self._step, self.actions, self.sequences)
        step.prepare(commands, actions)
        self.batch.load(commands, None, False)
        return partial(self._end_sequences, step, commands, resets)

    def _end_sequences(
        self, step: SequenceStep, commands: Commands, resets: Sequence[int]
    ) -> tuple[Observation, Crashes]:
        play_first = partial(self._play, commands, resets, None, False)
        crashes = step.play(play_first, self._reproducer_of)
        self._check_recorder()
        return self.observe(), crashes

    def _has_ended(self, index: int) -> bool:
        outcome = self.batch.outcomes[index]
        return bool(outcome["terminated"] or outcome["truncated"])

    def _play(
        self, commands: Commands, resets: Sequence[int], outputs: Any = None, settles: bool = True
    ) -> Crashes:
        """What the batch has loaded.

        An episode that cannot begin is begun again, with the next seed and the same start.
        """
        batch, crashes, tries = self.batch, Crashes(), 1
        self._may_have_ended = True
        try:
            while True:
                result = batch.finish()
                failed = result & batch.SOME_FAILED
                if not failed or not (retries := self._note_failures(commands, crashes, tries)):
                    break
                commands, tries = np.full_like(commands, batch.SKIP), tries + 1
                drawn = {index: self.chooser.drawn[index] for index in retries}
                choose = self.chooser.choose_late if self.is_vector else self.chooser.choose
                choose(retries, commands, ResetOptions(starts=drawn))
                batch.load(commands, outputs, settles)
            self._may_have_ended = bool(result & batch.SOME_ENDED) or not settles
            if resets:
                self.task.begin(resets, batch)
                self._read_labels()
        except BaseException:
            self._not_begun.update(resets)
            raise
        return crashes

    def _note_failures(self, commands: Commands, crashes: Crashes, tries: int) -> list[int]:
        """Returns the games that are to be begun again."""
        batch, statuses, retries = self.batch, self.batch.outcomes["status"], []
        for index in np.flatnonzero((statuses != 0) & (commands != batch.SKIP)).tolist():
            try:
                crash = batch.crash(index, statuses[index])
            except LevelAbsent as error:
                if tries >= _SEEDS_TO_SEARCH:
                    problem = f"{error.message}, nor has any of the {tries - 1} drawn before it"
                    raise LevelError(problem, "Allow more seeds.") from None
                retries.append(index)
                continue
            if crash:
                if commands[index] < 0:
                    if tries >= _RESET_TRIES:
                        raise crash
                    retries.append(index)
                crashes[index] = self._reproducer_of(index, crash)
        return retries

    def _play_one(self, key: int, outputs: Any) -> Crashes:
        status = self.batch.play_first(key, outputs)
        if status and (crash := self.batch.crash(0, status)):
            return {0: self._reproducer_of(0, crash)}
        return {}

    def _with_hooks(self, play: Callable[..., Crashes], *arguments: Any) -> Crashes:
        """`play` leaves its steps unsettled. The task has prepared for them."""
        task, step = self.task, self._step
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
        if self._arguments.get("progression"):
            self.labels = {**self.labels, "progression": self.batch.progressions()}
        if self.chooser.has_starts:
            numbers = self.batch.outcomes["start"].astype(np.int64)
            self.labels = {**self.labels, "start": np.maximum(numbers, 0) - 1}

    def _leave(self, indices: Iterable[int]) -> None:
        """These games' episodes go no further."""
        if self._key_log:
            self._key_log.add(indices)

    def _check_recorder(self) -> None:
        """Call it once the statuses are final, as a recording says how its episode ended."""
        if self.recorder:
            self.recorder.check()

    def _reproducer_of(self, index: int, crash: GameCrashed) -> Reproducer:
        if not self._has_warned:
            self._has_warned = True
            warnings.warn(f"{crash_notice(crash)} This is said once.", CrashWarning, stacklevel=4)
        return {
            **self.reproducer(index),
            "end_status": StepStatus.ABORTED.value,
            "truncated": True,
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
        return self.observer.observe_one(self.batch.arrays, copy)

    def snapshot(self, index: int) -> EnvSnapshot:
        with self.lock:
            return EnvSnapshot(
                self.batch.task_id,
                self.batch.snapshot(index),
                self.chooser.streams[index],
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
                self.chooser.check_restore(index, game, snapshot.has_start)
            elif batch.games[index].has_begun:
                raise StateError("the snapshot was taken before the first reset")
            self.task.check_state(index, snapshot.memory)
        self._leave(snapshots)
        self._may_have_ended = True
        for index, snapshot in snapshots.items():
            self.chooser.prepare_restore(index, snapshot.has_start)
            batch.restore(index, snapshot.slot)
            self.task.set_state(index, snapshot.memory)
            if snapshot.slot.game:
                self._not_begun.discard(index)
            # Seeds belong to their slot, or all that share a snapshot would play the same games.
            if not self.is_vector or snapshot.index == index:
                self.chooser.streams[index] = snapshot.seed_stream
        self._read_labels()
        self._check_recorder()
