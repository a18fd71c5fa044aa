"""Plays a step in which some games take several keys, or one that is none of the actions."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.batch.game_batch import Commands, StepReport
from nlectl.core.action_set import ActionSet
from nlectl.core.key_sequence import KeySequence
from nlectl.core.open_prompt import OpenPrompt
from nlectl.core.task import Step, Task
from nlectl.engine.task_fields import NO_INDEX


class SequenceStep:
    def __init__(
        self, task: Task, step: Step, actions: ActionSet, sequences: Mapping[int, KeySequence]
    ) -> None:
        self._task, self._step, self._batch = task, step, step.batch
        self._actions, self._sequences = actions, sequences

    def prepare(self, commands: Commands, indices: NDArray[np.intp]) -> None:
        """Puts each sequence's first key into the `commands`."""
        task, step, batch = self._task, self._step, self._batch
        self._has_hooks, self._stepped = task.has_hooks, commands >= 0
        step.actions[:] = indices
        for row, sequence in self._sequences.items():
            commands[row] = key = sequence.next_key(OpenPrompt(batch.games[row])) or 0
            step.actions[row] = self._actions.index_of_key(key)
        step.select(self._stepped)
        if self._has_hooks:
            task.prepare(step)

    def play(
        self, play_first: Callable[[], dict[int, Any]], report_crash: Callable[[int, Any], Any]
    ) -> dict[int, Any]:
        """`play_first` plays those commands, and leaves them unsettled. Returns the crashes."""
        task, step, batch = self._task, self._step, self._batch
        has_hooks, stepped = self._has_hooks, self._stepped
        is_by_key = has_hooks and task.judges_each_key
        reports = {row: StepReport(bytearray(), {}) for row in self._sequences}
        try:
            crashes = play_first()
            while True:
                stepped[list(crashes)] = False
                step.select(step.stepped & stepped)
                if is_by_key:
                    task.judge(step)
                for row in reports.keys() & step.rows:
                    batch.add_to_report(row, reports[row])
                if not (keys := self._next_keys()):
                    break
                step.continues = True
                step.stepped[:] = False
                step.stepped[list(keys)] = True
                step.rows = sorted(keys)
                if is_by_key:
                    step.actions[list(keys)] = list(map(self._actions.index_of_key, keys.values()))
                    task.prepare(step)
                for row, key in keys.items():
                    if crash := batch.crash(row, batch.continue_step(row, key)):
                        crashes[row] = report_crash(row, crash)
            for row, report in reports.items():
                batch.use_report(row, report)
                if len(self._sequences[row].pressed) > 1 or step.actions[row] == NO_INDEX:
                    step.actions[row] = NO_INDEX
                    batch.drop_index(row)
            step.select(stepped)
            if has_hooks and not is_by_key:
                task.judge(step)
        finally:
            step.continues = False
            batch.settle()
        if has_hooks:
            task.pay(step)
        return crashes

    def _next_keys(self) -> dict[int, int]:
        batch, keys = self._batch, {}
        for row in self._sequences.keys() & self._step.rows:
            if not (game := batch.games[row]).done and not self._step.verdicts[row]:
                key = self._sequences[row].next_key(OpenPrompt(game), batch.has_declined(row))
                if key is not None:
                    keys[row] = key
        return keys
