"""What is played: the raw game, or a task. Each can be saved as a reproducer, and resumed."""

import random
import textwrap
import warnings
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from nlectl.core.recorded_step import RecordedStep, step_ends
from nlectl.engine.game import Game
from nlectl.engine.history import Seeds
from nlectl.engine.options import choose_settings
from nlectl.engine.reproducer import (
    Reproducer,
    history_from_json,
    library_fields,
    settings_from_json,
    state_from_json,
    to_json,
)
from nlectl.engine.settings import RcFile, rc_texts
from nlectl.errors import FormatError, GameCrashed, SettingsError
from nlectl.recordings.episode_files import FileNames
from nlectl.recordings.recorder import Recorder
from nlectl.screen.cells import GRAY, Screen
from nlectl.screen.keyboard import key_name
from nlectl.screen.symbol_sets import readable
from nlectl.tasks import BUILT_IN, NLE_TASKS, check_takes_level, task_name

_KEYS = ("tty_chars", "tty_colors", "tty_cursor", "misc", "blstats")


class Playable(Protocol):
    """It is made first and begun later, so that `record` can be called in between."""

    game: Game

    def record(self, names: FileNames) -> Recorder: ...
    def begin(self) -> None: ...
    def press(self, key: int) -> None: ...
    @property
    def is_over(self) -> bool: ...
    def screen(self) -> Screen: ...
    def status(self) -> str: ...
    def summary(self) -> str: ...
    def document(self) -> Reproducer: ...


def playable_for(document: Mapping[str, Any]) -> "PlayableGame | PlayableTask":
    """The game or task that continues a reproducer or a saved game."""
    if "task" not in document:
        return PlayableGame(document)
    is_new = not document["keys"] and "end_status" not in document
    if is_new or _is_default_task(document):
        return PlayableTask(document)
    return PlayableGame(document)


def _is_default_task(document: Mapping[str, Any]) -> bool:
    """An environment's own record may be of a user's task, or of other arguments than ours."""
    if str(document["task"]) not in BUILT_IN:
        return False
    try:
        trial = PlayableTask(document)
    except SettingsError:  # as for options that change what the actions mean
        return False
    trial.begin()
    played, settings, history = (
        trial.game,
        settings_from_json(document),
        history_from_json(document),
    )
    is_astray = state_from_json(document, settings, history) not in (0, played.snapshot().state)
    return (played.settings, played.history) == (settings, history) and not is_astray


def _screen_of(game: Game) -> Screen:
    shown = readable(game)
    row, column = shown["tty_cursor"].tolist()
    return Screen(shown["tty_chars"], shown["tty_colors"].copy(), (row, column))


class PlayableGame:
    def __init__(self, document: Mapping[str, Any]) -> None:
        self.game = Game.from_settings(settings_from_json(document), _KEYS)
        self._document = document
        self.note = ""  # shown until the next key

    def record(self, names: FileNames) -> Recorder:
        return Recorder([self.game], names)

    def begin(self) -> None:
        self.game.replay_record(self._document)

    def press(self, key: int) -> None:
        self.note = ""
        self.game.step(key)

    @property
    def is_over(self) -> bool:
        return self.game.done

    def screen(self) -> Screen:
        return _screen_of(self.game)

    def status(self) -> str:
        return self.note

    def summary(self) -> str:
        return f"The game is over: {self.game.death}." if self.game.death else ""

    def document(self) -> Reproducer:
        return self.game.reproducer()


class PlayableTask:
    """It resumes by giving the task the document's `actions` again."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        import gymnasium

        self._task = task_name(str(document["task"]))
        try:
            self._actions = bytearray.fromhex(document.get("actions", ""))
        except (TypeError, ValueError) as error:
            raise FormatError(f'the field "actions" is not valid: {error}') from error
        self._seed = history_from_json(document).seeds.core
        self._keys = history_from_json(document).keys
        self._ends = step_ends(document, self._keys, bytes(self._actions))
        settings = vars(settings_from_json(document))
        chosen = {name: value for name, value in settings.items() if name in document}
        chosen["starts"] = chosen.pop("start", None)
        if document.get("reseeds"):
            raise _not_resumable("was reseeded or began at a snapshot")
        if files := [RcFile("", text) for text in rc_texts(chosen.pop("rc", ""))]:
            chosen["options"] = [*settings["options"], *files]
        chosen["data_files"] = dict(settings["data_files"])
        self._env: Any = gymnasium.make(f"nlectl/{self._task}", observation_keys=_KEYS, **chosen)
        task: Any = self._env.unwrapped
        self._indices = {int(key): index for index, key in enumerate(task.actions)}
        if not (task.nlectl_core.actions.is_complete or self._indices.keys() >= {*self._actions}):
            raise _not_resumable(f"has actions that {self._task} lacks")
        self._rng = random.Random(f"{self._seed} {len(self._actions)}")
        self.game: Game = task.game
        self.is_over = False
        self._reward = self._return = 0.0
        self._info: dict[str, Any] = {}
        self._refusal = ""

    def record(self, names: FileNames) -> Recorder:
        recorder: Recorder = self._env.unwrapped.nlectl_core.record(names)
        return recorder

    def begin(self) -> None:
        earlier, self._actions = self._actions, bytearray()
        self._info = self._env.reset(seed=self._seed)[1]
        unlocks = self._env.unwrapped.nlectl_core.task.goal(0).unlocks_doors
        for key, start, end in zip(earlier, [0, *self._ends], self._ends, strict=False):
            if self.is_over:
                break
            if key in self._indices and end - start <= 1:
                self._step(key, self._indices[key])
            else:
                step = RecordedStep(key, self._keys, end, self.game, self._indices, unlocks)
                self._step(key, step)

    def takes(self, key: int) -> bool:
        return self._env.unwrapped.action_error(chr(key)) is None

    def random_key(self) -> int:
        return self._rng.choice(list(self._indices))

    def press(self, key: int) -> None:
        self._refusal = (
            "" if self.takes(key) else f"{key_name(key)} is not one of this task's actions"
        )
        if not self._refusal:
            self._step(key, chr(key))

    def _step(self, key: int, action: Any) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of a crash, which is raised below
            _, self._reward, ended, cut, self._info = self._env.step(action)
        if crashed := self._info.get("reproducer"):
            Game.from_reproducer(crashed)  # raises it, with what the task left out
            raise GameCrashed(crashed["kind"], "it did not happen again when rerun", crashed)
        self._actions.append(key)
        self._return += self._reward
        self.is_over = ended or cut

    def screen(self) -> Screen:
        """The task has paged past all but the last of a step's messages, so show them all."""
        screen = _screen_of(self.game)
        if len(self._info["messages"]) > 1:
            rows, columns = screen.chars.shape
            lines = textwrap.wrap("  ".join(self._info["messages"]), columns, max_lines=rows - 2)
            for row, line in enumerate(lines):
                text = line.ljust(columns).encode("ascii", "replace")
                screen.chars[row], screen.colors[row] = np.frombuffer(text, np.uint8), GRAY
        return screen

    def status(self) -> str:
        figures = f"step {len(self._actions)}  reward {self._reward:g}  return {self._return:.6g}"
        return f"{figures}  {self._refusal}".rstrip()

    def summary(self) -> str:
        state = self._info["end_status"].name.lower().replace("_", " ")
        outcome = self._info.get("death") or (
            "step limit" if self.is_over and state == "running" else state
        )
        return (
            f"{self._task}, seed {self._seed}: {outcome}; {len(self._actions):,} steps, "
            f"return {self._return:.6g}, score {self._info['score']:,}."
        )

    def document(self) -> Reproducer:
        document: Reproducer = self._env.unwrapped.reproducer()
        return document


def _not_resumable(cause: str) -> FormatError:
    hint = 'To go on with it as a plain game, delete its field "task".'
    return FormatError(f"this episode {cause}, so its task cannot play it again", hint)


def new_document(seed: int | None, task: str | None, **chosen: Any) -> Reproducer:
    """Of a game that has had no key yet. A setting that is not chosen is the task's own."""
    names = {*chosen, *(["rc"] if "options" in chosen else [])}
    settings = {k: v for k, v in to_json(choose_settings(**chosen), None).items() if k in names}
    document = {**library_fields(), "seed": Seeds.of(seed).core, **settings, "keys": ""}
    if task is None:
        return document
    task = task_name(task)
    if BUILT_IN[task] not in NLE_TASKS:  # which can begin on any level
        check_takes_level(task, "data_files" in chosen)
    return {**document, "task": task}
