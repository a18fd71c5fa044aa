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
def record_type(struct: str) -> np.dtype[Any]:
    """The numpy type that is laid out as one of the header's structs."""
    ffi = library().ffi

    def convert(kind: Any) -> np.dtype[Any]:
        if kind.kind == "array":
            return np.dtype((convert(kind.item), kind.length))
        if kind.kind == "struct":
            return np.dtype([(name, convert(field.type)) for name, field in kind.fields], True)
        return np.dtype(_SCALARS[kind.cname])

    return convert(ffi.typeof(struct))


def to_fields(packed: bytes, struct: str) -> dict[str, Any]:
    """Each field of a struct by its name, which outlasts a change of layout."""
    record = np.frombuffer(packed, record_type(struct))[0]
    return {name: record[name].tolist() for name in record.dtype.names}


def from_fields(fields: dict[str, Any], struct: str) -> bytes:
    ffi = library().ffi
    return bytes(ffi.buffer(ffi.new(f"{struct} *", fields)))
