"""The seeds and keys of all of an archive's states, as a tree in which each is held once."""

import dataclasses
import sys
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from nlectl.archive.sharing import SharedValues
from nlectl.engine.history import KEY_SIZE, Part, SeedFields, native_part, read_part
from nlectl.engine.settings import Settings
from nlectl.engine.snapshot import Snapshot

#: A node's own objects, in Python and in the library, without their keys. And those of its seeds.
_NODE_SIZE, _SEEDS_SIZE = 560, 176
#: More than there are games that play at one time, in all but the largest searches.
_LANDMARK_LIMIT, _LANDMARK_SIZE = 4096, 128


class Node:
    """The game after its parent's past, its `seeds` if it has any, and then its `keys`."""

    __slots__ = ("history", "key_count", "keys", "parent", "seeds", "serial", "settings", "uses")

    def __init__(self, parent: "Node | None", settings: Settings, part: Part) -> None:
        self.parent, self.settings = parent, settings
        self.seeds, self.keys = part
        self.key_count: int = (parent.key_count if parent else 0) + len(self.keys) // KEY_SIZE
        #: The same past as an `nlectl_history`, which a restored game goes on from.
        self.history: Any = native_part(parent.history if parent else None, part)
        self.serial: int = self.history.serial
        #: Its children and the states that end here. With none, it has left the tree.
        self.uses = 0

    def lineage(self) -> Iterator["Node"]:
        """Itself, and then its ancestors."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent


class Tree:
    """A node points only to its parent, so that no cycle delays the freeing of an archive."""

    def __init__(self, shared: SharedValues) -> None:
        self._shared = shared
        self._edges: dict[tuple[Node | Settings, SeedFields | bytes], Node] = {}
        self._by_serial: dict[int, Node] = {}
        #: For a part of a game's own history that was stored lately: the serial of the node that
        #: it led to, and how many keys it had then. So a long episode is not searched again.
        self._landmarks = OrderedDict[int, tuple[int, int]]()
        self._size = 0

    @property
    def size(self) -> int:
        tables = sum(map(sys.getsizeof, (self._edges, self._by_serial, self._landmarks)))
        return self._size + tables + len(self._landmarks) * _LANDMARK_SIZE

    def add(self, snapshot: Snapshot) -> Node:
        """The node of a snapshot, which the caller must count among its `uses`."""
        with snapshot.native_history() as newest:
            node, parts = self._known_past(newest) if newest else (None, snapshot.history.parts())
            # Keys that follow one another belong in one node.
            for seeds, keys in _joined(parts):
                node = self.extend(node, snapshot.settings, seeds, keys)
            assert node
            if newest and parts:
                self._landmarks[newest.serial] = node.serial, newest.key_count
                if len(self._landmarks) > _LANDMARK_LIMIT:
                    self._landmarks.popitem(last=False)
        return node

    def _known_past(self, part: Any) -> tuple[Node | None, list[Part]]:
        """The latest node that a history is known to pass through, and what follows it."""
        node, parts = None, list[Part]()
        while part and not (node := self._by_serial.get(part.serial)):
            seeds, keys = read_part(part)
            serial, count = self._landmarks.get(part.serial, (-1, 0))
            if node := self._by_serial.get(serial):
                parts.append((None, keys[count * KEY_SIZE :]))
                break
            parts.append((seeds, keys))
            part = part.earlier
        return node, parts[::-1]

    def extend(
        self, node: Node | None, settings: Settings, seeds: SeedFields | None, keys: bytes
    ) -> Node:
        """The node after these seeds and keys. A game begins with seeds, and after no node."""
        done = 0
        while seeds or done < len(keys):
            child = self._edges.get((node or settings, seeds or keys[done : done + KEY_SIZE]))
            if not child:
                settings = node.settings if node else self._hold(settings)
                return self._attach(Node(node, settings, (seeds, keys[done:])))
            if not keys.startswith(child.keys, done):
                child = self._split(child, _common_size(child.keys, keys, done))
            node, seeds, done = child, None, done + len(child.keys)
        assert node
        return node

    def release(self, node: Node) -> Iterator[Node]:
        """Take away one use. Yields each node that leaves the tree, children first."""
        for each in node.lineage():
            each.uses -= 1
            if each.uses:
                return
            del self._edges[_edge(each)], self._by_serial[each.serial]
            self._size -= _size_of(each)
            if not each.parent:
                for value in (each.settings, *dict(each.settings.data_files).values()):
                    self._shared.release(value)
            yield each

    def _hold(self, settings: Settings) -> Settings:
        files = tuple((name, self._shared.hold(data)) for name, data in settings.data_files)
        if files:
            settings = dataclasses.replace(settings, data_files=files)
        return self._shared.hold(settings)

    def _attach(self, node: Node) -> Node:
        if node.parent:
            node.parent.uses += 1
        self._edges[_edge(node)] = self._by_serial[node.serial] = node
        self._size += _size_of(node)
        return node

    def _split(self, node: Node, size: int) -> Node:
        """Put a new parent over a node, with its seeds and the start of its keys."""
        middle = Node(node.parent, node.settings, (node.seeds, node.keys[:size]))
        middle.uses = 1
        rest, size_before = node.keys[size:], _size_of(node)
        self._edges[middle, rest[:KEY_SIZE]] = node
        # Ctrl-C must not land between the next two lines, so the second calls nothing.
        self._edges[_edge(middle)] = self._by_serial[middle.serial] = middle
        node.parent, node.seeds, node.keys = middle, None, rest
        self._size += _size_of(middle) + _size_of(node) - size_before
        return middle


def _edge(node: Node) -> tuple[Node | Settings, SeedFields | bytes]:
    return node.parent or node.settings, node.seeds or node.keys[:KEY_SIZE]


def _size_of(node: Node) -> int:
    keys = len(node.keys) + node.history.key_count * KEY_SIZE
    return int(_NODE_SIZE + keys + (_SEEDS_SIZE if node.seeds else 0))


def _joined(parts: list[Part]) -> Iterator[Part]:
    starts = [index for index, (seeds, _) in enumerate(parts) if seeds or not index]
    for start, end in zip(starts, [*starts[1:], len(parts)], strict=False):
        yield parts[start][0], b"".join(keys for _, keys in parts[start:end])


def _common_size(own: bytes, keys: bytes, start: int) -> int:
    """Of the whole keys that `own` and `keys[start:]` begin with."""
    size = min(len(own), len(keys) - start)
    one, other = (int.from_bytes(each, "big") for each in (own[:size], keys[start : start + size]))
    common = size - ((one ^ other).bit_length() + 7) // 8
    return common - common % KEY_SIZE
