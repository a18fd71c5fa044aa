"""One stored game, frame by frame."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from nlectl.core.observer import Observer
from nlectl.dataset.episode import Episode
from nlectl.dataset.replay_reader import ObservedGame
from nlectl.engine.checksum import astray
from nlectl.engine.observations import DEFAULT_KEYS
from nlectl.engine.reproducer import (
    history_from_json,
    load_reproducer,
    settings_from_json,
    state_from_json,
)
from nlectl.engine.views import Views
from nlectl.errors import FormatError, SettingsError
from nlectl.loader import library
from nlectl.recordings.episode_files import reproducer_beside
from nlectl.recordings.key_log import SUFFIX

Frame = tuple[dict[str, Any], int | None]


def iter_frames(
    game: Mapping[str, Any] | str | os.PathLike[str],
    observation_keys: Iterable[str] = DEFAULT_KEYS,
    *,
    obs_crop_h: int = 9,
    obs_crop_w: int = 9,
    obs_crop_pad: int = 0,
    reveal: bool = False,
    hide_identities: bool = False,
) -> Iterator[Frame]:
    """Each observation of a stored game, with the key that was pressed on it.

    `game` is a reproducer, its file, or the ttyrec beside that. The last frame's key is None.
    """
    observer = Observer(observation_keys, (obs_crop_h, obs_crop_w), obs_crop_pad, True)
    views = Views.checked(reveal, hide_identities)
    if not isinstance(game, Mapping | str | os.PathLike):
        raise SettingsError(f"a stored game is a reproducer or a file's path, not {game!r:.60}")
    record = dict(game) if isinstance(game, Mapping) else load_reproducer(_keys_file(Path(game)))
    settings, history = settings_from_json(record), history_from_json(record)
    return _frames(Episode(record, settings, history), observer, views)


def _keys_file(path: Path) -> Path:
    if path.name.lower().endswith(SUFFIX):
        hint = "Give one of those that nlectl.recordings.iter_reproducers finds in it."
        raise FormatError(f"{path} is a key log, which holds many games", hint)
    if ".ttyrec" not in path.name.lower() or path.suffix.lower() == ".json" or not path.exists():
        return path
    if not (beside := reproducer_beside(path)).exists():
        raise FormatError(
            f"{path} holds only the screen, and there is no {beside.name} with its seed and keys",
            "For its screens, use nlectl.recordings.iter_arrays.",
        )
    return beside


def _frames(episode: Episode, observer: Observer, views: Views) -> Iterator[Frame]:
    observed = ObservedGame(observer, episode.settings, views, as_in_an_env=False)

    def observe() -> dict[str, Any]:
        library().c.nlectl_update_views(observed.slot)
        return observer.observe_one(observed.arrays, copy=True)

    playback = observed.begin(episode)
    playback.play(0)
    for pressed, key in enumerate(episode.history.keys, 1):
        if observed.game.done:
            break
        yield observe(), key
        playback.play(pressed)
    state = state_from_json(episode.record, episode.settings, episode.history)
    if state and state != observed.game.checksum:
        raise astray()
    yield observe(), None
