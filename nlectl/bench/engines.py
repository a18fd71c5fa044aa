"""nlectl and nle behind the few calls that the measurements make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import gymnasium

from nlectl import Game
from nlectl.core.seeding import Pool, SeedStream

Keys = Sequence[str] | None  # None for the environment's default keys

THREE_KEYS = ("glyphs", "blstats", "message")

_ID = "NetHackScore-v0"
# In wizard mode, nle takes the character from its options alone.
_CHARACTER = ("role:mon", "race:hum", "align:neu", "gender:mal")


@dataclass(frozen=True)
class RawGame:
    reset: Callable[[int], object]
    step: Callable[[int], object]  # raises RuntimeError once the game is over


@dataclass(frozen=True)
class Engine:
    name: str
    raw_game: Callable[..., RawGame]  # takes keys, and perhaps `wizard`
    #: Each comes already reset, with the seeds from 0.
    env: Callable[[Keys], Any]
    vector_env: Callable[..., Any]  # takes keys and a count, and perhaps `copy`


def installed_engines() -> list[Engine]:
    ours = Engine("nlectl", _our_raw_game, _our_env, _our_vector_env)
    theirs = Engine("nle", _nle_raw_game, _nle_env, _nle_vector_env)
    return [ours, theirs] if find_spec("nle") else [ours]


def _arguments(keys: Keys) -> dict[str, Any]:
    return {"observation_keys": keys} if keys else {}


def _started(env: Any) -> Any:
    env.reset(seed=0)
    return env


def _our_raw_game(keys: Sequence[str], wizard: bool = False) -> RawGame:
    game = Game(observation_keys=keys, wizard=wizard)
    return RawGame(game.reset, game.step)


def _our_env(keys: Keys) -> Any:
    return _started(gymnasium.make(f"nlectl/{_ID}", **_arguments(keys)))


def _our_vector_env(keys: Keys, count: int, copy: bool = True) -> Any:
    arguments = {"num_threads": 1, "copy": copy, **_arguments(keys)}
    return _started(gymnasium.make_vec(f"nlectl/{_ID}", count, **arguments))


def _nle_raw_game(keys: Sequence[str], wizard: bool = False) -> RawGame:
    nethack = import_module("nle.nethack")
    options = [*nethack.NETHACKOPTIONS, *(_CHARACTER if wizard else ())]
    game = nethack.Nethack(keys, ttyrec=None, options=options, wizard=wizard, fix_moon_phase=True)

    def reset(seed: int) -> None:
        game.set_initial_seeds(seed, seed, False)
        game.reset()

    return RawGame(reset, game.step)


def seeded(env: Any, set_seed: Callable[[int], object]) -> Any:
    """nle ignores reset's seed, so its reset is made to take the seeds that ours would."""
    stream, pool, plain_reset = SeedStream(), Pool(None), env.unwrapped.reset

    def reset(*, seed: int | None = None, options: Any = None) -> Any:
        nonlocal stream
        seeds, stream = (stream if seed is None else SeedStream.starting_at(seed, pool)).draw(pool)
        set_seed(seeds.core)
        return plain_reset()

    env.unwrapped.reset = reset
    return env


def _seeded_nle_env(keys: Keys) -> Any:
    import_module("nle")
    env: Any = gymnasium.make(_ID, fix_moon_phase=True, **_arguments(keys))
    return seeded(env, lambda seed: env.unwrapped.seed(seed, seed))


def _nle_env(keys: Keys) -> Any:
    return _started(_seeded_nle_env(keys))


def _nle_vector_env(keys: Keys, count: int, copy: bool = True) -> Any:
    makers = [partial(_seeded_nle_env, keys)] * count
    return _started(gymnasium.vector.SyncVectorEnv(makers, copy=copy))
