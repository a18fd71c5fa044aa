"""An archive's file. docs/formats.md describes it."""

import dataclasses
import gzip
import hashlib
import io
import zlib
from collections.abc import Iterator, Sequence
from typing import IO, Any

from nlectl.archive import values
from nlectl.archive.store import Entry, Fields, Store
from nlectl.archive.tree import Node
from nlectl.engine.checks import check_number
from nlectl.engine.history import KEY_SIZE, Seeds
from nlectl.engine.reproducer import settings_from_json, to_json
from nlectl.engine.settings import Settings, read_data_files
from nlectl.errors import FormatError, SettingsError

FORMAT = 1
MEMORY_LIMIT = 1 << 62

_MAGIC = b"nlectl archive\n"
_DIGEST_SIZE = hashlib.sha256().digest_size
#: A file unpacks to at most the first size, or this many times its own. So a small one loads fast.
_FREE_SIZE, _EXPANSION_LIMIT = 1 << 22, 64

#: Its kind and fields, and the bytes that follow them.
Record = tuple[list[Any], bytes]


def write(store: Store, stream: IO[bytes], objects: list[Any] | None = None) -> None:
    """With a list, what is not plain data is appended to it. Without one, it is refused."""
    body, size = io.BytesIO(), 0
    with gzip.GzipFile("", "wb", 6, body, mtime=0) as packed, io.BufferedWriter(packed) as buffer:
        for fields, data in _Writer(objects).records(store):
            size += buffer.write(f"{values.to_text([len(data), *fields])}\n".encode())
            size += buffer.write(data)
    if size > _FREE_SIZE:
        body.write(bytes(max(0, size // _EXPANSION_LIMIT + 1 - body.tell())))  # gzip skips zeros
    stream.writelines([_MAGIC, body.getvalue(), hashlib.sha256(body.getvalue()).digest()])


class _Writer:
    """Whatever a record refers to comes before it, and goes by its number among its kind."""

    def __init__(self, objects: list[Any] | None) -> None:
        self._objects = objects
        self._large: dict[bytes, int] = {}
        self._settings: dict[Settings, int] = {}
        self._nodes: dict[Node, int] = {}

    def records(self, store: Store) -> Iterator[Record]:
        yield ["archive", {"format": FORMAT, "memory": store.budget}], b""
        for key, entry in store.entries.items():
            yield from self._past(entry.node)
            yield from self._state(key, entry)

    def _bytes(self, large: Sequence[bytes]) -> Iterator[Record]:
        for data in large:
            if data not in self._large:
                self._large[data] = len(self._large)
                yield ["bytes"], data

    def _past(self, last: Node) -> Iterator[Record]:
        """A node that only leads on to one other is written as a part of that one."""
        runs: list[list[Node]] = []
        for node in last.lineage():
            if node in self._nodes:
                break
            if runs and node.uses == 1 and not runs[-1][-1].seeds:
                runs[-1].append(node)
            else:
                runs.append([node])
        for run in reversed(runs):
            first, keys = run[-1], b"".join(node.keys for node in reversed(run))
            seeds = first.seeds and dataclasses.astuple(Seeds.from_native_fields(first.seeds))
            if first.parent:
                yield ["keys", self._how_far_back(first.parent), seeds], keys
            else:
                yield from self._new_settings(first.settings)
                yield ["game", self._settings[first.settings], seeds], keys
            self._nodes[run[0]] = len(self._nodes)

    def _how_far_back(self, node: Node) -> int:
        return len(self._nodes) - self._nodes[node]

    def _new_settings(self, settings: Settings) -> Iterator[Record]:
        if settings not in self._settings:
            self._settings[settings] = len(self._settings)
            yield from self._bytes([data for _, data in settings.data_files])
            files = {name: self._large[data] for name, data in settings.data_files}
            bare = dataclasses.replace(settings, data_files=())
            yield ["settings", to_json(bare, None), files], b""

    def _state(self, key: Any, entry: Entry) -> Iterator[Record]:
        state: dict[str, Any] = {"node": self._how_far_back(entry.node), "checksum": entry.checksum}
        try:
            state["key"] = values.encode(key)
        except values.NotPlainError as error:
            state["pickled_key"] = self._set_aside(key, f"the key {key!r:.60}", str(error))
        data, large, obstacle = entry.fields or Fields(b"")
        if isinstance(data, bytes):
            yield from self._bytes(large)
            yield ["state", state | {"large": [self._large[each] for each in large]}], data
        else:
            state["pickled_fields"] = self._set_aside(data, f"the state of {key!r:.60}", obstacle)
            yield ["state", state], b""

    def _set_aside(self, value: Any, what: str, obstacle: str) -> int:
        if self._objects is None:
            raise SettingsError(
                f"{what} cannot be saved, as an archive's file cannot hold {obstacle}",
                "Nothing was written. Use plain data such as tuples, or pickle the archive.",
            ) from None
        self._objects.append(value)
        return len(self._objects) - 1


def read(stream: IO[bytes], name: str, budget: int | None, objects: Sequence[Any] = ()) -> Store:
    start = stream.read(len(_MAGIC))
    if not _MAGIC.startswith(start):
        raise FormatError(f"{name} is not an nlectl archive")
    rest = stream.read()
    body, digest = rest[:-_DIGEST_SIZE], rest[-_DIGEST_SIZE:]
    if hashlib.sha256(body).digest() != digest:
        raise FormatError(f"{name} is damaged or cut short: it does not match its checksum")
    try:
        return _Reader(objects).store(_records(body), budget)
    except FormatError as error:
        raise FormatError(f"{name}: {error.message}", error.hint) from error
    except (*values.MALFORMED, StopIteration, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise FormatError(f"{name} is not a valid archive: {error!r:.200}") from error


def _records(body: bytes) -> Iterator[Record]:
    left = max(_FREE_SIZE, _EXPANSION_LIMIT * len(body))
    with gzip.GzipFile(fileobj=io.BytesIO(body)) as stream:
        while line := stream.readline(left + 1):
            left -= len(line)
            size, *fields = values.from_text(line.decode()) if left >= 0 else [1]
            if not 0 <= size <= left:
                raise FormatError("it unpacks to more than an archive of its size may")
            if len(data := stream.read(size)) < size:
                raise EOFError("a record is cut short")
            left -= size
            yield fields, data


class _Reader:
    def __init__(self, objects: Sequence[Any]) -> None:
        self._objects = objects
        self._large: list[bytes] = []
        self._settings: list[Settings] = []
        self._nodes: list[Node] = []

    def store(self, records: Iterator[Record], budget: int | None) -> Store:
        (_, header), _ = next(records)
        if header["format"] != FORMAT:
            message = (
                f"it has format {header['format']!r:.20}, and this nlectl reads up to {FORMAT}"
            )
            raise FormatError(message, "A newer nlectl may read it.")
        saved = check_number("memory", header["memory"], 0, MEMORY_LIMIT)
        self._store = Store(saved if budget is None else budget)
        kinds: dict[str, Any] = {
            "bytes": self._large.append,
            "settings": self._add_settings,
            "game": self._add_game,
            "keys": self._add_keys,
            "state": self._add_state,
        }
        for (kind, *fields), data in records:
            kinds[kind](data, *fields)
        return self._store

    def _add_settings(self, _: bytes, record: Any, files: dict[str, int]) -> None:
        data_files = read_data_files({name: self._large[n] for name, n in files.items()})
        self._settings.append(
            dataclasses.replace(settings_from_json(record), data_files=data_files)
        )

    def _add_game(self, keys: bytes, settings: int, seeds: list[Any]) -> None:
        self._extend(None, self._settings[settings], Seeds(*seeds), keys)

    def _add_keys(self, keys: bytes, back: int, seeds: list[Any] | None) -> None:
        parent = self._nodes[-back]
        self._extend(parent, parent.settings, Seeds(*seeds) if seeds else None, keys)

    def _extend(
        self, node: Node | None, settings: Settings, seeds: Seeds | None, keys: bytes
    ) -> None:
        if len(keys) % KEY_SIZE or keys[1::KEY_SIZE].strip(b"\0\1"):
            raise ValueError("these are not keys")
        fields = seeds.native_fields if seeds else None
        self._nodes.append(self._store.tree.extend(node, settings, fields, keys))

    def _add_state(self, data: bytes, state: dict[str, Any]) -> None:
        objects, large = self._objects, tuple(self._large[n] for n in state.get("large", ()))
        key = values.decode(state["key"]) if "key" in state else objects[state["pickled_key"]]
        if key in self._store.entries or sum(map(len, large)) > values.SIZE_LIMIT:
            raise ValueError(f"the state of {key!r:.60} is there twice, or is too large")
        fields = Fields(data, large) if data else None
        if "pickled_fields" in state:
            fields = Fields.of(objects[state["pickled_fields"]])
        checksum = check_number("a checksum", state["checksum"], 0, (1 << 64) - 1)
        self._store.put(key, self._nodes[-state["node"]], checksum, fields)
