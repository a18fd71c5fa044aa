"""The archive as its user sees it."""

import io
import os
import warnings
from collections.abc import Hashable, Iterator, MutableMapping
from pathlib import Path
from typing import Any

from nlectl.archive import file, values
from nlectl.archive.restoring import ArchivedSnapshot
from nlectl.archive.store import Fields, Store
from nlectl.core.snapshot import EnvSnapshot
from nlectl.engine.checks import check_number
from nlectl.engine.snapshot import Snapshot
from nlectl.errors import FormatError, SettingsError
from nlectl.files import replacing
from nlectl.pickling import pickled_from

DEFAULT_MEMORY = 1 << 30


@pickled_from("nlectl")
class Archive(MutableMapping[Hashable, Any]):
    """A mapping of your keys to snapshots, which takes at most `memory` bytes.

    It never loses a state. The less memory it has, the more keys a restore plays again.
    """

    __eq__, __hash__ = object.__eq__, object.__hash__  # as for its snapshots

    def __init__(self, memory: int = DEFAULT_MEMORY) -> None:
        self._open(Store(_check_memory(memory)))

    def _open(self, store: Store, name: str = "the archive") -> None:
        self._store, self._name, self._has_warned = store, name, False
        self._warn_if_outgrown()

    @property
    def memory(self) -> int:
        """The budget, in bytes. It may be changed."""
        return self._store.budget

    @memory.setter
    def memory(self, memory: int) -> None:
        with (store := self._store).lock:
            store.budget = _check_memory(memory)
            store.images.shrink(store.room)

    @property
    def memory_used(self) -> int:
        with (store := self._store).lock:
            return store.budget - store.room + store.images.size

    def __setitem__(self, key: Hashable, snapshot: EnvSnapshot | Snapshot) -> None:
        hash(key)
        game, fields = _taken_apart(snapshot)
        with (store := self._store).lock:
            node = store.tree.add(game)
            store.put(key, node, game.state, fields)
            store.offer_image(node, game.image)
            self._warn_if_outgrown()

    def __getitem__(self, key: Hashable) -> Any:
        node, checksum, fields, _ = self._store.entries[key]
        game = ArchivedSnapshot(self._store, node, checksum)
        try:
            return EnvSnapshot.from_fields(game, fields.decode()) if fields else game
        except values.MALFORMED as error:
            raise FormatError(
                f"{self._name} is damaged: the state of {key!r:.60} is not valid ({error!r:.80})"
            ) from error

    def __delitem__(self, key: Hashable) -> None:
        with (store := self._store).lock:
            store.release(store.entries.pop(key))

    def __contains__(self, key: object) -> bool:
        return key in self._store.entries

    def __iter__(self) -> Iterator[Any]:
        return iter(self._store.entries)

    def __len__(self) -> int:
        return len(self._store.entries)

    def __repr__(self) -> str:
        return f"<Archive of {len(self):,} states in {self.memory_used:,} of {self.memory:,} bytes>"

    def clear(self) -> None:
        self._store = Store(self.memory)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the settings, seeds and keys. If that fails, the file stays as it was."""
        with self._store.lock, replacing(Path(path)) as stream:
            file.write(self._store, stream)

    @classmethod
    def load(cls, path: str | os.PathLike[str], memory: int | None = None) -> "Archive":
        """It plays no game. By default, its budget is the one that it was saved with."""
        budget = None if memory is None else _check_memory(memory)
        archive = cls.__new__(cls)
        try:
            with Path(path).open("rb") as stream:
                cls._open(archive, file.read(stream, str(path), budget), str(path))
        except OSError as error:
            raise FormatError(f"cannot read {path}: {error.strerror}") from error
        return archive

    def __getstate__(self) -> dict[str, Any]:
        stream, objects = io.BytesIO(), list[Any]()
        with self._store.lock:
            file.write(self._store, stream, objects)
        return {"file": stream.getvalue(), "objects": objects}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._open(file.read(io.BytesIO(state["file"]), "this pickle", None, state["objects"]))

    def _warn_if_outgrown(self) -> None:
        if not self._has_warned and self._store.entries and self._store.room < 0:
            self._has_warned = True
            warnings.warn(
                f"the keys of the archive's {len(self):,} states have outgrown its {self.memory:,} "
                "bytes. It keeps them all, but each restore now plays a game from its first key. "
                "Raise archive.memory, or delete states. This is said once.",
                RuntimeWarning,
                stacklevel=3,
            )


def _check_memory(memory: Any) -> int:
    return check_number("memory, in bytes,", memory, 0, file.MEMORY_LIMIT)


def _taken_apart(snapshot: Any) -> tuple[Snapshot, Fields | None]:
    if isinstance(snapshot, Snapshot):
        return snapshot, None
    if not isinstance(snapshot, EnvSnapshot):
        raise SettingsError(
            f"an archive holds snapshots, not {snapshot!r:.60}",
            "A vector environment's snapshot() gives a list of them. Keep other data in a dict.",
        )
    if not snapshot.slot.game:
        raise SettingsError("the snapshot was taken before the first reset")
    return snapshot.slot.game, Fields.of(snapshot.fields())
