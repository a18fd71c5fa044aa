"""The header's structs as numpy types, and as plain data."""

from functools import cache
from typing import Any

import numpy as np

from nlectl.loader import library

_SCALARS = {
    "double": "f8",
    "int64_t": "i8",
    "uint64_t": "u8",
    "int32_t": "i4",
    "uint32_t": "u4",
    "int16_t": "i2",
    "uint16_t": "u2",
    "uint8_t": "u1",
    "_Bool": "?",
}


@cache
def record_type(struct: str) -> "np.dtype[Any]":
    """The numpy type that is laid out as one of the header's structs."""
    ffi = library().ffi

    def convert(kind: Any) -> "np.dtype[Any]":
        if kind.kind == "array":
            return np.dtype((convert(kind.item), kind.length))
        if kind.kind == "struct":
            return np.dtype([(name, convert(field.type)) for name, field in kind.fields], True)
        return np.dtype(_SCALARS[kind.cname])

    return convert(ffi.typeof(struct))


def to_fields(packed: bytes, struct: str) -> dict[str, Any]:
    """Each field of a struct by its name, which outlasts a change of layout.

    A field that is zero is left out, and so are the zeros at the end of an array.
    """
    fields, view = {}, memoryview(packed)
    for name, start, end, item, is_array in _places(struct):
        if size := len(packed[start:end].rstrip(b"\0")):
            items = view[start : start + size + -size % item.itemsize].cast(item.char).tolist()
            fields[name] = items if is_array else items[0]
    return fields


@cache
def _places(struct: str) -> list[tuple[str, int, int, Any, bool]]:
    return [
        (name, start, start + kind.itemsize, kind.base, bool(kind.shape))
        for name, (kind, start, *_) in (record_type(struct).fields or {}).items()
    ]


def from_fields(fields: dict[str, Any], struct: str) -> bytes:
    ffi = library().ffi
    return bytes(ffi.buffer(ffi.new(f"{struct} *", fields)))
