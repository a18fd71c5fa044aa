"""The events and reward managers that the library judges: `nlectl_watch`."""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from nlectl.engine.lock import Lock
from nlectl.loader import library


class Watch(NamedTuple):
    """`kind` is an `nlectl_watch_kind`, in lower case and without its prefix."""

    kind: str
    data: bytes = b""
    key: int = 0
    x: int = 0
    y: int = 0
    parts: int = 0
    reward: float = 0.0
    repeatable: bool = False
    is_required: bool = False
    is_sufficient: bool = False
    is_failure: bool = False


@cache
def constant(name: str) -> int:
    return int(getattr(library().c, f"NLECTL_{name.upper()}"))


def pack_texts(texts: Iterable[str]) -> bytes:
    """A byte that is no UTF-8 reads as U+FFFD in a message, so that stands for any such byte."""
    encoded = (text.encode(errors="surrogatepass") for text in texts if "\0" not in text)
    return b"".join(text.replace("\ufffd".encode(), b"\xff") + b"\0" for text in encoded)


def pack_patterns(patterns: Iterable[Mapping[str, int]], given_name: str) -> bytes:
    """Each has some numbers of an `nlectl_event`, and the others may be anything."""
    ffi, name = library().ffi, given_name.encode(errors="surrogatepass")
    if len(name) >= constant("given_name_size") or b"\0" in name:
        return b""
    anything = {field: constant("any") for field, _ in ffi.typeof("nlectl_event").fields}
    rows = [{**anything, **pattern, "given_name": name} for pattern in patterns]
    return bytes(ffi.buffer(ffi.new("nlectl_event[]", rows)))


@lru_cache(maxsize=1024)  # so that slots share their cache lines
def to_native(watches: tuple[Watch, ...]) -> tuple[Any, Any]:
    """An array of `nlectl_watch`, and what must be kept for as long as it is used."""
    ffi = library().ffi
    data = [ffi.from_buffer(watch.data) for watch in watches]
    rows = [
        {**watch._asdict(), "kind": constant(f"watch_{watch.kind}"), "data": own, "size": len(own)}
        for watch, own in zip(watches, data, strict=True)
    ]
    return ffi.new("nlectl_watch[]", rows), data


class SlotWatches:
    """One slot's watches. It keeps no game alive, and may outlive its batch."""

    def __init__(self, slots: Any, index: int, lock: Lock) -> None:
        ffi = self._ffi = library().ffi
        self._slot, self._lock = slots + index, lock
        self._held: Any = None
        start = ffi.offsetof("nlectl_slot[]", index, "progress", "watches")
        #: A byte for each watch. A reset clears them, and a snapshot holds them.
        self.states = memoryview(ffi.buffer(slots))[start : start + constant("max_watches")]

    def use(self, watches: tuple[Watch, ...]) -> None:
        """A manager and all that it holds, or nothing, from the next step on."""
        held = to_native(watches) if watches else None
        with self._lock:
            self._slot.watches, self._held = held[0] if held else self._ffi.NULL, held
