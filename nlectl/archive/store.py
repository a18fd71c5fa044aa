"""What an archive holds, and how it stays within its budget."""

import json
import sys
import threading
from collections.abc import Iterable
from typing import Any, NamedTuple

from nlectl.archive import values
from nlectl.archive.images import Images
from nlectl.archive.sharing import SharedValues, measure
from nlectl.archive.tree import Node, Tree

#: An entry's own objects, without its key and its fields.
_ENTRY_SIZE = 256
_LONG_TASK_STATE, _IN_LAST_BYTES = 256, ["last"]


class Fields(NamedTuple):
    """All of an environment's snapshot but its game."""

    #: JSON from `values.encode`. Or the fields themselves, if they hold more than plain data.
    data: bytes | dict[str, Any]
    large: tuple[bytes, ...] = ()
    #: What they hold that is not plain data.
    obstacle: str = ""

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "Fields":
        large: list[bytes] = []
        try:
            encoded = values.encode(fields, large)
        except values.NotPlainError as error:
            return cls(fields, obstacle=sys.intern(str(error)))
        # A task's state, such as a reward manager's description, is often the same in many.
        if len(task_state := values.to_text(encoded["memory"])) >= _LONG_TASK_STATE:
            encoded["memory"] = _IN_LAST_BYTES
            large.append(task_state.encode())
        return cls(values.to_text(encoded).encode(), tuple(large))

    def decode(self) -> Any:
        if not isinstance(self.data, bytes):
            return self.data
        encoded = json.loads(self.data.decode())
        if encoded["memory"] == _IN_LAST_BYTES:
            encoded["memory"] = json.loads(self.large[-1].decode())
        return values.decode(encoded, self.large)


class Entry(NamedTuple):
    node: Node
    checksum: int
    fields: Fields | None  # None for a Game's snapshot
    size: int


class Store:
    """Hold `lock` for every use of it, and of its parts."""

    def __init__(self, budget: int) -> None:
        self.budget, self.lock = budget, threading.RLock()
        self.entries: dict[Any, Entry] = {}
        self._shared = SharedValues()
        self.tree, self.images = Tree(self._shared), Images()
        self._size = 0

    @property
    def room(self) -> int:
        """What is left for images. It is negative once all else has outgrown the budget."""
        tables = sys.getsizeof(self.entries) + self.tree.size + self._shared.size
        return self.budget - self._size - tables

    def put(self, key: Any, node: Node, checksum: int, fields: Fields | None) -> None:
        node.uses += 1
        size, large = measure(key)
        size += _ENTRY_SIZE + sum(map(sys.getsizeof, large))
        if fields:
            fields, fields_size = self._hold(fields)
            size += fields_size
        old, self.entries[key] = self.entries.get(key), Entry(node, checksum, fields, size)
        self._size += size
        if old:
            self.release(old)

    def _hold(self, fields: Fields) -> tuple[Fields, int]:
        if isinstance(fields.data, bytes):
            held = Fields(fields.data, tuple(map(self._shared.hold, fields.large)))
            return held, sys.getsizeof(fields.data) + 8 * len(held.large)
        size, large = measure(fields.data)
        held = fields._replace(large=tuple(map(self._shared.hold, large)))
        copies: Iterable[bytes] = (a for a, b in zip(large, held.large, strict=True) if a is not b)
        return held, size + sum(map(sys.getsizeof, copies))

    def release(self, entry: Entry) -> None:
        """Of one that has been taken out of `entries`."""
        self._size -= entry.size
        for value in entry.fields.large if entry.fields else ():
            self._shared.release(value)
        for node in self.tree.release(entry.node):
            self.images.forget(node)

    def offer_image(self, node: Node, snapshot: Any) -> None:
        """`snapshot` is an `nlectl_snapshot` of that node, or None."""
        room = self.room
        if snapshot and node.uses:
            self.images.offer(node, snapshot, room)
        self.images.shrink(room)
