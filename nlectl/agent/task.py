"""What the agent plays: an id, a step limit and perhaps a level."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium

from nlectl.levels.compiler import compile_level
from nlectl.levels.source import read_source
from nlectl.tasks import check_takes_level, task_name


def read_level(path: Path) -> str:
    """Compiled here, so that a mistake is told under the file's name."""
    source = read_source(path)
    compile_level(source)
    return source.text.decode(errors="replace")


@dataclass(frozen=True)
class Task:
    env: str
    #: 0 for the id's own.
    max_episode_steps: int
    #: The text of a des file.
    level: str | None
    observation_keys: tuple[str, ...] = ("glyphs", "blstats")

    def make(self, **arguments: Any) -> Any:
        return gymnasium.make(**self._arguments(), **arguments)

    def make_vec(self, games: int, **arguments: Any) -> Any:
        return gymnasium.make_vec(num_envs=games, **self._arguments(), **arguments)

    def _arguments(self) -> dict[str, Any]:
        name = task_name(self.env)
        check_takes_level(name, self.level is not None)
        optional = {"des_file": self.level, "max_episode_steps": self.max_episode_steps or None}
        given = {key: value for key, value in optional.items() if value is not None}
        keys = self.observation_keys
        return {"id": f"nlectl/{name}", "observation_keys": keys, "copy": False, **given}


def action_keys(env: Any) -> list[int]:
    """The key of each action of a plain environment, or of a member of a vector one."""
    return [int(key) for key in env.unwrapped.actions]
