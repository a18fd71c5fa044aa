"""Recordings of the bot's nine games."""

from pathlib import Path
from typing import Any

from nlectl.bench.real_games import bot_games
from nlectl.engine.reproducer import history_from_json
from nlectl.envs import NetHackChallenge


def record_bot_games(folder: Path, share: float, **how: Any) -> None:
    """Has an environment play that share of each game's keys, and record them as `how` says."""
    for game in bot_games():
        history = history_from_json(game)
        arguments = {"character": game["character"], "options": game["options"], **how}
        env = NetHackChallenge(savedir=folder, actions=range(256), observation_keys=(), **arguments)
        with env:
            env.seed(history.seeds.core, history.seeds.disp, lgen=history.seeds.lgen)
            env.reset()
            opening = env.game.history.keys if env.game.history else b""
            for key in history.keys[: round(share * len(history.keys))].removeprefix(opening):
                if any(env.step(key)[2:4]):
                    break
