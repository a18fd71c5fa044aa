"""Copies of the game's memory at some nodes: a cache, which saves replaying their keys."""

import heapq
import itertools
import sys
from typing import Any

from nlectl.archive.tree import Node
from nlectl.loader import library

#: Work is keys plus turns. Replaying less than this is quicker than making an image.
LEAST_WORK = 16
#: The work that a reset is worth.
_RESET_WORK = 40
#: An image that differs from its reference by more than this is the reference of those after it.
_REFERENCE_SIZE = 12_000
_LONGEST_CHAIN = 64
#: How many ancestors are searched for a reference, or for what an image saves.
_HORIZON = 256
#: An image's own objects, in Python and in the library, and its place in the queue.
_OVERHEAD = 640


class Image:
    __slots__ = (
        *("chain_length", "chain_size", "dependents", "features", "hits", "is_queued"),
        *("last_use", "native", "node", "reference", "size", "work"),
    )

    def __init__(self, node: Node, facts: Any, reference: "Image | None") -> None:
        self.node, self.reference = node, reference
        self.features: int = facts.features
        self.work: int = node.key_count + facts.turns
        self.native: Any = None  # an nlectl_image, until it is dropped
        #: In bytes, of itself and with its references.
        self.size = self.chain_size = 0
        self.chain_length: int = reference.chain_length + 1 if reference else 1
        self.dependents, self.hits, self.last_use, self.is_queued = 0, 1, 0.0, False


class Images:
    """Drops first the image that saves the least work for each byte, and has long been unused.

    This is the GreedyDual-Size-Frequency policy. What an image saves grows when an ancestor's is
    dropped, so the cache thins out along each line of play, rather than losing whole lines.
    """

    def __init__(self) -> None:
        self._ffi, self._c = library().ffi, library().c
        self._pool = self._ffi.gc(
            _allocated(self._c.nlectl_create_pool()), self._c.nlectl_destroy_pool
        )
        #: A node has more than one only if games with other observations have needed it.
        self._of_node: dict[Node, tuple[Image, ...]] = {}
        self._queue: list[tuple[float, int, Image]] = []
        self._order, self._clock = itertools.count(), 0.0
        self.count = 0

    @property
    def size(self) -> int:
        own = max(self.count, len(self._queue)) * _OVERHEAD + sys.getsizeof(self._of_node)
        return int(own + self._c.nlectl_pool_size(self._pool))

    def at(self, node: Node, features: int) -> Image | None:
        for image in self._of_node.get(node, ()):
            if not features & ~image.features:
                return image
        return None

    def _nearest(self, node: Node | None, features: int) -> Image | None:
        for _ in range(_HORIZON):
            if not node:
                break
            if node in self._of_node and (image := self.at(node, features)):
                return image
            node = node.parent
        return None

    def unpack(self, image: Image) -> Any:
        """As an `nlectl_snapshot`. This counts as a use."""
        image.last_use, image.hits = self._clock, image.hits + 1
        snapshot = _allocated(self._c.nlectl_unpack_image(image.native, image.node.history))
        return self._ffi.gc(snapshot, self._c.nlectl_free_snapshot)

    def offer(self, node: Node, snapshot: Any, room: int) -> None:
        """Keep an `nlectl_snapshot` if that is worth while. All images may take `room` bytes."""
        facts = self._c.nlectl_snapshot_facts(snapshot)
        if not facts.features or room < facts.size // 4:
            return
        near = self._nearest(node, facts.features)
        if near and node.key_count + facts.turns - near.work < LEAST_WORK:
            return
        image = Image(node, facts, reference := _reference(near, facts.size))
        before = self._c.nlectl_pool_size(self._pool)
        native = self._c.nlectl_pack_image(
            self._pool, snapshot, reference.native if reference else self._ffi.NULL
        )
        image.native = _allocated(native)
        image.size = self._c.nlectl_pool_size(self._pool) - before
        image.chain_size = image.size + (reference.chain_size if reference else 0)
        if reference:
            reference.dependents += 1
        self.count += 1
        self._of_node[node] = (*self._of_node.get(node, ()), image)
        self.shrink(room)  # before it is queued, so that the others go first
        image.last_use = self._clock
        self._enqueue(image, self._priority(image, near))

    def shrink(self, room: int) -> None:
        while self._queue and self.size > room:
            priority, _, image = heapq.heappop(self._queue)
            image.is_queued = False
            if image.dependents or not image.native:
                continue
            current = self._priority(image, self._nearest(image.node.parent, image.features))
            if current > priority:
                self._enqueue(image, current)
            else:
                self._clock = max(self._clock, priority)
                self._drop(image)

    def forget(self, node: Node) -> None:
        """It has left the tree, after its descendants. So no other node's image refers to its."""
        for image in reversed(self._of_node.get(node, ())):
            self._drop(image)
        if len(self._queue) > self.count * 9 // 8 + 16:
            self._queue = [each for each in self._queue if each[2].native]
            heapq.heapify(self._queue)

    def _priority(self, image: Image, near: Image | None) -> float:
        saved = image.work - near.work if near else image.work + _RESET_WORK
        return image.last_use + image.hits * saved / image.size

    def _enqueue(self, image: Image, priority: float) -> None:
        image.is_queued = True
        heapq.heappush(self._queue, (priority, next(self._order), image))

    def _drop(self, image: Image) -> None:
        if others := tuple(each for each in self._of_node[image.node] if each is not image):
            self._of_node[image.node] = others
        else:
            del self._of_node[image.node]
        native, image.native = image.native, None
        self._c.nlectl_free_image(self._pool, native)
        self.count -= 1
        if reference := image.reference:
            reference.dependents -= 1
            reference.last_use = max(reference.last_use, image.last_use)
            if not reference.dependents and not reference.is_queued:
                self._enqueue(reference, 0.0)  # `shrink` works out its priority when it meets it


def _reference(near: Image | None, whole_size: int) -> Image | None:
    """Few images are references, as one cannot be dropped, and unpacking reads a whole chain."""
    if near and near.reference and near.size < _REFERENCE_SIZE:
        near = near.reference
    is_short = near and near.chain_size < whole_size and near.chain_length < _LONGEST_CHAIN
    return near if is_short else None


def _allocated(pointer: Any) -> Any:
    if not pointer:
        raise MemoryError("no memory is left for the archive")
    return pointer
