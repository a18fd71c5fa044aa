"""What recording costs, and how fast a recording is read."""

import shutil
import tempfile
import time
import weakref
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from nlectl.actions import TASK_ACTIONS, CompassDirection
from nlectl.bench.engines import Engine, Keys
from nlectl.bench.speed import WORKLOADS, Round, Size, Workload
from nlectl.recordings import iter_arrays
from nlectl.recordings.flusher import flush_all
from nlectl.recordings.reader import Reader
from nlectl.recordings.timeline import END, Timeline

_ID = "nlectl/NetHackScore-v0"
_FRAMES_AT_ONCE = 256


def _recording(workload: Workload, how: dict[str, Any], engine: Engine, size: Size) -> Round:
    cleanup = ExitStack()  # so that the environments are closed before their folder goes
    folder = tempfile.mkdtemp(prefix="nlectl-bench-")
    cleanup.callback(shutil.rmtree, folder)

    def started(make: Callable[..., Any], keys: Keys, *count: int) -> Any:
        observed = {"observation_keys": keys} if keys else {}
        env = make(_ID, *count, savedir=folder, **how, **observed)
        cleanup.callback(env.close)
        env.reset(seed=0)
        return env

    make_vector = partial(gymnasium.make_vec, num_threads=1)
    recorder = replace(
        engine, env=partial(started, gymnasium.make), vector_env=partial(started, make_vector)
    )
    play = workload.prepare(recorder, size)

    def run() -> int:
        count = play()
        flush_all()  # or the next round would pay for it
        return count

    weakref.finalize(run, cleanup.close)
    return run


def _short_episodes(save_keys: bool, _engine: Engine, size: Size) -> Round:
    folder = tempfile.mkdtemp(prefix="nlectl-bench-")
    arguments: dict[str, Any] = {"num_threads": 1, "save_keys": save_keys, "savedir": folder}
    envs = gymnasium.make_vec("nlectl/MiniHack-Room-5x5-v0", size.level_envs, **arguments)
    envs.reset(seed=0)
    rng, shape = np.random.default_rng(0), (size.of(1000), envs.num_envs)

    def run() -> int:
        for actions in rng.integers(len(CompassDirection), size=shape):
            envs.step(actions)
        flush_all()
        return shape[0] * shape[1]

    def close() -> None:
        envs.close()
        shutil.rmtree(folder)

    weakref.finalize(run, close)
    return run


def _random_games(size: Size) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="nlectl-bench-")
    rng = np.random.default_rng(0)
    with gymnasium.make(_ID, save_ttyrec_every=1, savedir=folder.name) as env:
        env.reset(seed=0)
        for action in rng.integers(len(TASK_ACTIONS), size=size.of(20_000)).tolist():
            if any(env.step(action)[2:4]):
                env.reset()
    return folder


def _reading(engine: Engine, size: Size) -> Round:
    folder = _random_games(size)
    count_frames = _nle_frames if engine.name == "nle" else _our_frames
    return lambda: sum(map(count_frames, Path(folder.name).glob("*.bz2")))


def _seeking(copies: int, _engine: Engine, size: Size) -> Round:
    """As the player's End key does. The games follow one another in one file."""
    folder = _random_games(size)
    games = b"".join(path.read_bytes() for path in Path(folder.name).glob("*.bz2"))
    Path(folder.name, "long").write_bytes(games * copies)

    def run() -> int:
        with closing(Timeline(Reader(Path(folder.name, "long")))) as timeline:
            timeline.seek(END)
            return timeline.frame + 1

    return run


def _our_frames(path: Path) -> int:
    return sum(len(arrays["scores"]) for arrays in iter_arrays(path, _FRAMES_AT_ONCE))


def _nle_frames(path: Path) -> int:
    layouts = ("(24,80)u1", "(24,80)i1", "(2,)i2", "i8", "u1", "i4")
    arrays = [np.empty(_FRAMES_AT_ONCE, layout) for layout in layouts]
    converter = import_module("nle.dataset").Converter(24, 80, 3)
    converter.load_ttyrec(str(path))
    frames = unfilled = 0
    while not unfilled:
        unfilled = converter.convert(*arrays)
        frames += _FRAMES_AT_ONCE - unfilled
    return frames


RECORDING_WORKLOADS = (
    *(
        Workload(
            f"{kind}-{plain.name}",
            f"{plain.title}: {title} vs not",
            plain.unit,
            partial(_recording, plain, how),
            baseline=plain,
            clock=time.process_time,  # a recorder has a thread of its own
        )
        for kind, title, how, names in (
            ("record", "recorded", {"save_ttyrec_every": 1}, ("", "-default")),
            ("keys", "keys saved", {"save_keys": True}, ("",)),
        )
        for plain in WORKLOADS
        if plain.name in (start + end for start in ("env", "vector") for end in names)
    ),
    Workload(
        "keys-short",
        "{level_envs} envs of Room-5x5: keys saved vs not",
        "steps",
        partial(_short_episodes, True),
        baseline=Workload("short", "", "steps", partial(_short_episodes, False)),
        clock=time.process_time,
    ),
    Workload("read", "Recordings to arrays", "frames", _reading),
    Workload(
        "seek",
        "A million frames vs a tenth",
        "frames",
        partial(_seeking, 50),
        baseline=Workload("seek-tenth", "", "frames", partial(_seeking, 5)),
        clock=time.process_time,
    ),
)
