"""One game of NetHack, played a key at a time."""

import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from typing import Any, Protocol, SupportsIndex, TypeVar

from nlectl.actions import key_bytes
from nlectl.defaults import DEFAULT_HANG_BUDGET, DEFAULT_STACK_SIZE, UNCHOSEN_CHARACTER
from nlectl.engine import observations
from nlectl.engine.block import Block, check_accepted, refusal
from nlectl.engine.checksum import astray
from nlectl.engine.controls import GameControls
from nlectl.engine.history import History, Seeds, read_history
from nlectl.engine.lock import Lock, busy
from nlectl.engine.observations import DEFAULT_KEYS, Observation
from nlectl.engine.options import choose_settings
from nlectl.engine.playback import Playback
from nlectl.engine.reproducer import (
    Reproducer,
    history_from_json,
    load_reproducer,
    observations_from_json,
    settings_from_json,
    state_from_json,
    to_json,
)
from nlectl.engine.settings import (
    DataFiles,
    Settings,
    check_snapshot_fits,
)
from nlectl.engine.snapshot import Snapshot
from nlectl.engine.start import Start
from nlectl.engine.task_fields import TaskInfo
from nlectl.engine.views import NO_VIEWS, Views
from nlectl.errors import (
    ActionError,
    GameCrashed,
    LevelError,
    SettingsError,
    StateError,
)
from nlectl.loader import library
from nlectl.migrations import game_fields
from nlectl.pickling import pickled_from, seal
from nlectl.portable.navigation.level_names import parse_level
from nlectl.portable.navigation.teleport import LevelAbsent, teleport

AnyGame = TypeVar("AnyGame", bound="Game")

#: Of a deeper backtrace, the middle is left out, so that it still shows who began a recursion.
_INNERMOST_CALLS, _OUTERMOST_CALLS = 4000, 96
_SMALLEST_FRAME = 16


class EpisodeRecorder(Protocol):
    """What a game tells whoever records it."""

    def begin(self) -> None:
        """A reset follows. The earlier episode is over, if it was not finished before."""

    def finish(self) -> None:
        """The game is about to abandon its episode."""

    def discard(self) -> None:
        """The reset has led to no episode, which therefore has neither files nor a number."""

    @property
    def is_recording(self) -> bool:
        """Whether the episode that has begun has a ttyrec."""

    @property
    def allows_jump(self) -> bool:
        """Whether a restore may copy memory. If not, it plays the keys as a new episode."""


@pickled_from("nlectl")
class Game:
    """The raw game. Nothing is answered for you, and the same seed and keys give the same game.

    `reset`, `step` and `restore` return one dict of arrays, which the next call rewrites.
    docs/game.md describes each setting.
    """

    episode_recorder: EpisodeRecorder | None = None

    def __init__(
        self,
        character: str | None = UNCHOSEN_CHARACTER,
        observation_keys: Iterable[str] = DEFAULT_KEYS,
        options: Iterable[str] | None = None,
        wizard: bool = False,
        wizkit: Iterable[str] = (),
        spawn_monsters: bool = True,
        *,
        player_name: str | None = None,
        data_files: DataFiles | None = None,
        stack_size: int = DEFAULT_STACK_SIZE,
        strict: bool = False,
        hang_budget: int = DEFAULT_HANG_BUDGET,
        start: Start | None = None,
        reveal: bool = False,
        hide_identities: bool = False,
    ) -> None:
        settings = choose_settings(
            character=character,
            options=options,
            wizard=wizard,
            wizkit=wizkit,
            spawn_monsters=spawn_monsters,
            player_name=player_name,
            data_files=data_files,
            stack_size=stack_size,
            strict=strict,
            hang_budget=hang_budget,
            start=start,
        )
        views = Views.checked(reveal, hide_identities)
        self._open(settings, observations.allocate(observation_keys), views)

    def _open(self, settings: Settings, observation: Observation, views: Views) -> None:
        self.settings, self.views, self.engine_lock = settings, views, Lock()
        self.observation_keys = tuple(observation)
        self.observation = observation
        self._ffi, self._c = library().ffi, library().c
        self._step = self._c.nlectl_step
        check_accepted(settings)
        self._owner: Block | None = Block(settings, observation)
        self._block = self._owner.pointer
        self._c.nlectl_set_views(self._block, *views)

    @classmethod
    def from_settings(
        cls: type[AnyGame],
        settings: Settings,
        observation_keys: Iterable[str] = DEFAULT_KEYS,
        *,
        reveal: bool = False,
        hide_identities: bool = False,
    ) -> AnyGame:
        """A new game with the `settings` of another game or of a snapshot."""
        views = Views.checked(reveal, hide_identities)
        return cls.writing_to(settings, observations.allocate(observation_keys), views)

    @classmethod
    def writing_to(
        cls: type[AnyGame], settings: Settings, observation: Observation, views: Views = NO_VIEWS
    ) -> AnyGame:
        """A new game that writes into rows of the arrays from `observations.allocate`."""
        game = cls.__new__(cls)
        cls._open(game, settings, observation, views)
        return game

    @classmethod
    def from_reproducer(
        cls: type[AnyGame],
        reproducer: Mapping[str, Any] | str | os.PathLike[str],
        observation_keys: Iterable[str] = DEFAULT_KEYS,
        *,
        reveal: bool = False,
        hide_identities: bool = False,
    ) -> AnyGame:
        """Play a reproducer, or the one in a file, to its end. A crash raises `GameCrashed`."""
        document = reproducer if isinstance(reproducer, Mapping) else load_reproducer(reproducer)
        settings = settings_from_json(document)
        keys = (*observations.check_keys(observation_keys), *observations_from_json(document))
        game = cls.from_settings(settings, keys, reveal=reveal, hide_identities=hide_identities)
        game.replay_record(document)
        return game

    def reset(self, seed: SupportsIndex | Seeds | None = None) -> Observation:
        """Begin a new game. With no seed, it draws one from the operating system."""
        with self.engine_lock:
            seeds, block = Seeds.of(seed), self.block
            if self.episode_recorder:
                self.episode_recorder.begin()
            self.raise_for(self._c.nlectl_reset(block, seeds.to_native()))
            return self.observation

    def use_settings(self, settings: Settings) -> None:
        """If these are other settings, the game ends here, and needs a reset or a restore."""
        with self.engine_lock:
            if settings is not self.settings and settings != self.settings:
                self.raise_for(self._abandon().set_settings(settings))
                self.settings = settings

    def observe_too(self, keys: Iterable[str]) -> None:
        """Add observations. If the game has not been keeping one, it plays its keys again."""
        with self.engine_lock:
            if more := observations.allocate(key for key in keys if key not in self.observation):
                # In a batch, the library rewrites only what has changed.
                for array in more.values():
                    array.flags.writeable = False
                snapshot = self.snapshot() if self.has_begun else None
                self.raise_for(self._abandon().set_buffers(self.observation | more))
                self.observation |= more
                self.observation_keys = tuple(self.observation)
                if snapshot:
                    self.restore(snapshot)

    def _abandon(self) -> Block:
        if not self._owner:
            raise StateError("the game is closed")
        if self.episode_recorder:
            self.episode_recorder.finish()
        return self._owner

    def step(self, key: int) -> Observation:
        """Press one key, a number from 0 to 255, and run until the game wants another."""
        if not self.engine_lock.acquire(False):  # as `with`, in half the time
            raise busy()
        try:
            status = self._step(self._block, key)
        except (TypeError, OverflowError):
            status = self._step(self.block, -1)
        finally:
            self.engine_lock.release()
        if status:
            if status == self._c.NLECTL_BAD_KEY:
                raise ActionError(f"a key is a number from 0 to 255, such as ord('j'), not {key!r}")
            self.raise_for(status)
        return self.observation

    def send(self, keys: str | bytes) -> Observation:
        """Press each key in turn, as in `send("#wizlevelport\\r10\\r")`, until the game ends."""
        with self.engine_lock:
            for key in key_bytes(keys):
                self.step(key)
                if self.done:
                    break
            return self.observation

    def teleport(self, level: int | str) -> Observation:
        """In wizard mode, go to a depth, or to a level such as `"mines:7"` or `"oracle"`."""
        with self.engine_lock:
            goal = parse_level(level)
            if not self.settings.wizard:
                raise LevelError("a teleport needs wizard mode", "Pass wizard=True.")
            if self.done or not self.has_begun:
                raise self._not_running()
            teleport(GameControls(self), goal)
            return self.observation

    def reseed(self, seed: SupportsIndex | Seeds | None = None) -> None:
        """Seed the random numbers anew. The date stays, and so does `lgen` unless it is given."""
        with self.engine_lock:
            self.raise_for(self._c.nlectl_reseed(self.block, Seeds.of(seed).to_native()))

    def replay_record(self, record: Mapping[str, Any]) -> None:
        """Of a game with these settings."""
        history = history_from_json(record)
        self.replay(history, state_from_json(record, self.settings, history))

    def replay(self, history: History, state: int = 0) -> Observation:
        """Reset, and do again what was done. `state`, if given, is the checksum to end at."""
        with self.engine_lock:
            crashes = suppress(GameCrashed) if state else nullcontext()  # which has no checksum
            with crashes:
                self.reset(history.seeds)
                Playback(self, history).play()
            if state and state != self.checksum:
                raise astray()
            return self.observation

    @property
    def done(self) -> bool:
        """Whether the game has ended or crashed, so that only a reset or a restore goes on."""
        state = self._c.nlectl_state(self.block)
        return bool(state) and state != self._c.NLECTL_NOT_RUNNING

    @property
    def has_begun(self) -> bool:
        return bool(self._c.nlectl_state(self.block) != self._c.NLECTL_NOT_RUNNING)

    @property
    def is_mortal(self) -> bool:
        """False in wizard mode and in explore mode, however the game came to be in it."""
        return bool(self._c.nlectl_is_mortal(self.block))

    @property
    def death(self) -> str | None:
        """How the game ended, as in "killed by a jackal" or "quit"; None until it has."""
        if self._c.nlectl_state(self.block) != self._c.NLECTL_DONE:
            return None
        return library().string(self._c.nlectl_game_ending(self.block).cause)

    @property
    def history(self) -> History | None:
        """The seeds and keys since the last reset; None before the first."""
        newest = self._ffi.new("nlectl_history **")
        with self.engine_lock:
            self.raise_for(self._c.nlectl_take_history(self.block, newest))
        with self._ffi.gc(newest[0], self._c.nlectl_release_history) as held:
            return read_history(held) if held else None

    @property
    def checksum(self) -> int:
        """Of the game's state. It is 0 for one that has not begun or has crashed."""
        return int(self._c.nlectl_checksum(self.block))

    def reproducer(self, task: TaskInfo | None = None) -> Reproducer:
        """The game so far, as a dict that is ready for JSON."""
        with self.engine_lock:
            history = self.history
            if not history:
                raise self._not_running()
            return to_json(self.settings, history, self.checksum, task)

    def snapshot(self) -> Snapshot:
        image = self._ffi.new("nlectl_snapshot **")
        with self.engine_lock:
            self.raise_for(self._c.nlectl_take_snapshot(self.block, image))
        return Snapshot(self.settings, self._ffi.gc(image[0], self._c.nlectl_free_snapshot))

    def restore(self, snapshot: Snapshot) -> Observation:
        """Go to a snapshot of this game, or of any other with the same settings."""
        with self.engine_lock:
            if not isinstance(snapshot, Snapshot):
                raise SettingsError(f"restore takes what snapshot() returned, not {snapshot!r:.60}")
            check_snapshot_fits(snapshot.settings, self.settings)
            may_jump = not self.episode_recorder or self.episode_recorder.allows_jump
            if may_jump and snapshot.jump(self):
                return self.observation
            with suppress(GameCrashed):  # the snapshot is of a crashed game, and so this one is now
                self.replay(snapshot.history, snapshot.state)
            if may_jump or not snapshot.image:  # so that the next restore into this game is a copy
                snapshot.image = self.snapshot().image
            return self.observation

    def resume(self, snapshot: Snapshot, seeds: Seeds) -> None:
        """Go on from a snapshot with new random numbers. To a recorder, this is a new episode."""
        with self.engine_lock:
            if not (recorder := self.episode_recorder):
                self.restore(snapshot)
            else:
                recorder.begin()
                if recorder.is_recording or not snapshot.jump(self):
                    history = snapshot.history
                    self.raise_for(self._c.nlectl_reset(self.block, history.seeds.to_native()))
                    Playback(self, history).play()
                    if not recorder.is_recording:
                        snapshot.image = self.snapshot().image
            self.reseed(seeds)

    def mark_stack(self) -> None:
        """Begin to measure `stack_peak`."""
        self.raise_for(self._c.nlectl_mark_stack(self.block))

    @property
    def stack_peak(self) -> int:
        """The most stack, in bytes, that the game has used since `mark_stack`."""
        return int(self._c.nlectl_stack_peak(self.block))

    def close(self) -> None:
        """Free the game's memory now, rather than when it is collected."""
        self._owner = self._block = None

    def __enter__(self: AnyGame) -> AnyGame:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __copy__(self: AnyGame) -> AnyGame:
        twin = self.from_settings(self.settings, self.observation_keys, **self.views.arguments())
        if self.has_begun:
            twin.restore(self.snapshot())
        return twin

    def __deepcopy__(self: AnyGame, memo: dict[int, Any]) -> AnyGame:
        return self.__copy__()

    def __getstate__(self) -> dict[str, Any]:
        record = self.reproducer() if self.has_begun else to_json(self.settings, None)
        keys = list(self.observation_keys)
        return seal({**record, "observation_keys": keys, **self.views.arguments()})

    def __setstate__(self, state: Any) -> None:
        record = game_fields(state)
        observation = observations.allocate(record["observation_keys"])
        self._open(settings_from_json(record), observation, Views.among(record))
        if "seed" in record:
            with suppress(GameCrashed):
                self.replay_record(record)

    @property
    def block(self) -> Any:
        """The library's `nlectl_game`, for the rest of the engine."""
        block = self._block
        if block is None:
            raise StateError("the game is closed")
        return block

    def raise_for(self, status: int) -> None:
        """Raise the error, if any, that an `nlectl_status` from this game stands for."""
        c = self._c
        if status in (c.NLECTL_OK, c.NLECTL_DONE):
            return
        if status == c.NLECTL_CRASHED:
            raise self._crash()
        if status == c.NLECTL_BAD_SETTINGS:
            raise refusal(self.block)
        if status == c.NLECTL_NO_LEVEL and self.settings.start:
            if self.episode_recorder:
                self.episode_recorder.discard()
            level = self.settings.start.level
            raise LevelAbsent(f"this seed's dungeon has no level {level}", "Try another seed.")
        if status == c.NLECTL_BUSY:
            raise busy()
        if status == c.NLECTL_NO_MEMORY:
            raise MemoryError("no memory is left for the game")
        raise self._not_running()

    def _not_running(self) -> StateError:
        return StateError(
            "the game is over" if self.done else "the game has not begun", "Reset it."
        )

    def _crash(self) -> GameCrashed:
        block = self.block
        crash = self._c.nlectl_last_crash(block)
        kind = library().string(self._ffi.cast("nlectl_crash_kind", crash.kind))
        addresses = self._ffi.new("uint64_t[]", self.settings.stack_size // _SMALLEST_FRAME)
        count = self._c.nlectl_backtrace(block, addresses, len(addresses))
        inner = min(count, _INNERMOST_CALLS)
        return GameCrashed(
            kind.removeprefix("NLECTL_").lower().replace("_", "-"),
            library().string(crash.message),
            self.reproducer(),
            (*addresses[0:inner], *addresses[max(inner, count - _OUTERMOST_CALLS) : count]),
        )
