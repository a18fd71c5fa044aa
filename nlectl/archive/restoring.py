"""The snapshot that an archive gives, which a game reaches from the nearest image."""

import copyreg
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from nlectl import tables
from nlectl.archive.images import LEAST_WORK
from nlectl.archive.store import Store
from nlectl.archive.tree import Node
from nlectl.engine.game import Game
from nlectl.engine.history import KEY_SIZE, History, Part, Seeds, read_history
from nlectl.engine.snapshot import Snapshot
from nlectl.errors import FormatError, GameCrashed
from nlectl.loader import library

#: An archive with less room than this counts as full.
_AMPLE_ROOM = 1 << 18


class ArchivedSnapshot(Snapshot):
    """It keeps its archive's memory alive, and stays valid when its entry is replaced."""

    __slots__ = ("_node", "_store")

    def __init__(self, store: Store, node: Node, checksum: int) -> None:
        super().__init__(node.settings, None)
        self._store, self._node, self._state = store, node, checksum

    @property
    def history(self) -> History:
        return read_history(self._node.history)

    @property
    def state(self) -> int:
        return self._state

    @contextmanager
    def native_history(self) -> Iterator[Any]:
        yield self._node.history

    def jump(self, game: Game) -> bool:
        if super().jump(game):
            return True
        c = library().c
        history = library().ffi.NULL  # which ends a game that has not arrived
        try:
            with suppress(GameCrashed):  # the snapshot is of a crashed game, or has gone astray
                self._travel(game)
            if self._state not in (0, c.nlectl_checksum(game.block)):
                raise _astray()
            history = self._node.history
        finally:
            c.nlectl_share_history(game.block, history)
        if not self._node.uses:  # the archive no longer keeps images for it
            self.image = game.snapshot().image
        return True

    def _travel(self, game: Game) -> None:
        c, store, target = library().c, self._store, self._node
        features, route, image = c.nlectl_needed_features(game.block), [], None
        with store.lock:  # as another thread may split a node, or drop the image
            for node in target.lineage():
                if image := store.images.at(node, features):
                    break
                route.append((node, (node.seeds, node.keys), not node.parent))
            start = image and store.images.unpack(image)
            is_full = store.room - store.images.size < _AMPLE_ROOM
        if start:
            game.raise_for(c.nlectl_restore(game.block, start))
        last_work, last_count = (image.work, image.node.key_count) if image else (0, 0)
        for node, part, begins in reversed(route):
            _play(game, part, begins)
            # Images on the way serve the other states there. If each costs another its place,
            # only one is kept for each halving of the distance.
            if is_full and node.key_count - last_count < target.key_count - node.key_count:
                continue
            work = node.key_count + c.nlectl_live_blstats(game.block)[tables.NLE_BL_TIME]
            if work - last_work >= LEAST_WORK or (begins and not image):
                last_work, last_count = work, node.key_count
                snapshot = game.snapshot().image
                with store.lock:
                    store.offer_image(node, snapshot)


copyreg.pickle(ArchivedSnapshot, copyreg.dispatch_table[Snapshot])  # it unpickles as a plain one


def _play(game: Game, part: Part, begins: bool) -> None:
    ffi, c = library().ffi, library().c
    seeds, keys = part
    if not begins and game.done:
        raise _astray()
    if seeds:
        (game.reset if begins else game.reseed)(Seeds.from_native_fields(seeds))
    native = ffi.from_buffer("uint16_t[]", keys)
    status = c.nlectl_replay_keys(game.block, native, len(keys) // KEY_SIZE, ffi.NULL)
    if status == c.NLECTL_NOT_RUNNING:
        raise _astray()
    game.raise_for(status)


def _astray() -> FormatError:
    return FormatError(
        "the archive's keys did not lead to the game that was stored",
        "Please report this. The game now needs a reset or another restore.",
    )
