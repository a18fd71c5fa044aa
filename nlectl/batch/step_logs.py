"""Each slot's steps, as the library notes them for a recording: `nlectl_steps`."""

from typing import Any

from nlectl.engine.task_fields import StepLog
from nlectl.loader import library


class StepLogs:
    def __init__(self, slots: Any, action_set: bytes) -> None:
        self._ffi, self._c = ffi, c = library().ffi, library().c
        self._slots, self.action_set = slots, action_set
        self._logs = [ffi.gc(ffi.new("nlectl_steps *"), c.nlectl_free_steps) for _ in slots]
        for slot, log in zip(slots, self._logs, strict=True):
            slot.steps = log
        self._room = ffi.new("uint8_t[]", 0)

    def read(self, index: int) -> StepLog | None:
        """None if a step is missing from it."""
        log = self._logs[index]
        if log.is_incomplete:
            return None
        self._c.nlectl_note_reward(self._slots + index)
        notes = list(log.notes[0 : log.note_count]) if log.note_count else ()
        return StepLog(
            self.action_set,
            self._ffi.unpack(log.rewards, log.count) if log.count else (),
            [(note.step, note.early_keys, note.index) for note in notes],
        )

    def pack_episode(self, index: int) -> bytes:
        """As a key log holds it, which clears its steps. It is empty if there are none."""
        pack, slot = self._c.nlectl_pack_episode, self._slots + index
        while (size := pack(slot, self._room, len(self._room))) > len(self._room):
            self._room = self._ffi.new("uint8_t[]", 2 * size)
        return self._ffi.buffer(self._room, size)[:] if size else b""

    def clear(self, index: int) -> None:
        self._c.nlectl_clear_steps(self._logs[index])
