"""Which level each episode of a custom-level task plays."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from nlectl.core.task import Task
from nlectl.engine.history import Seeds
from nlectl.engine.settings import Files, Settings
from nlectl.levels.compiler import level_files
from nlectl.tasks import Goal


class LevelChoice(Task):
    chosen_settings = ("data_files",)

    def __init__(self, goal: Goal) -> None:
        super().__init__(goal)
        #: The data files of each game's next episode, with its level.
        self.files: list[Files] = []

    def use_level(self, des_file: Any, rows: Iterable[int]) -> None:
        level = level_files(des_file)
        for row in rows:
            self.files[row] = tuple(sorted({**dict(self.files[row]), **level}.items()))

    def choose_settings(self, seeds: Mapping[int, Seeds], settings: dict[int, Settings]) -> None:
        for row, last in settings.items():
            if last.data_files != (files := self.files[row]):
                settings[row] = dataclasses.replace(last, data_files=files)

    def get_state(self, row: int) -> Any:
        return {"next_files": self.files[row]}

    def set_state(self, row: int, state: Any) -> None:
        self.files[row] = state["next_files"]
