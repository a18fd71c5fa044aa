"""Python's values as JSON, from which they come back with the same types, and no code is run.

Anything but None, a bool, a small int, a float, a str, or a dict whose keys are str, becomes a
list that begins with the name of its kind.
"""

import json
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from nlectl.archive.sharing import LEAST_SHARED_SIZE

#: Of the large bytes that one value holds.
SIZE_LIMIT = 1 << 28
_DEPTH_LIMIT = 50
_INT_LIMIT = 1 << 64
_SCALARS = frozenset({type(None), bool, float, str})
_FACTORIES = {each.__name__: each for each in (bool, dict, float, int, list, set, str, Counter)}
#: What decoding raises if the JSON is not what `encode` gave.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)

#: Each NaN is an object of its own, so keys that differ only in theirs stay apart.
from_text = json.JSONDecoder(parse_constant=float).decode
to_text = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class NotPlainError(Exception):
    """Its message names what cannot be encoded."""


class _Kind(NamedTuple):
    name: str
    parts: Callable[[Any], Any]
    make: Callable[[list[Any]], Any]
    #: If so, two places that hold the same object still do afterwards.
    is_mutable: bool = True


def _items(mapping: Any) -> Iterator[Any]:
    return chain.from_iterable(mapping.items())


def _pairs(parts: list[Any]) -> dict[Any, Any]:
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _default_parts(mapping: defaultdict[Any, Any]) -> tuple[Any, ...]:
    name = getattr(mapping.default_factory, "__name__", "")
    if _FACTORIES.get(name) is not mapping.default_factory:
        raise NotPlainError(f"a defaultdict of {mapping.default_factory!r:.60}")
    return name, *_items(mapping)


def _array_parts(array: Any) -> tuple[Any, ...]:
    if array.dtype.kind not in "biufcSU" or not array.dtype.itemsize:
        raise NotPlainError(f"numpy's type {array.dtype}")
    return array.dtype.str, array.tobytes(), *array.shape


def _array(parts: list[Any]) -> Any:
    dtype, data, *shape = parts
    return np.frombuffer(data, np.dtype(str(dtype))).reshape(shape).copy()  # which refuses objects


def _generator_parts(generator: np.random.Generator) -> tuple[Any, ...]:
    if type(generator.bit_generator) is not np.random.PCG64:
        raise NotPlainError(f"a Generator of {type(generator.bit_generator).__name__}")
    return (generator.bit_generator.state,)


def _generator(parts: list[Any]) -> np.random.Generator:
    bits = np.random.PCG64(0)
    [bits.state] = parts
    return np.random.Generator(bits)


def _statistics(parts: list[Any]) -> Any:
    from gymnasium.wrappers.utils import RunningMeanStd  # an archive of games needs no Gymnasium

    statistics = RunningMeanStd()  # type: ignore[no-untyped-call]
    statistics.mean, statistics.var, statistics.count = parts
    return statistics


_SCALAR = _Kind(
    "scalar", lambda x: _array_parts(np.asarray(x)), lambda p: _array(p)[()], is_mutable=False
)
_STATISTICS = _Kind("RunningMeanStd", lambda each: (each.mean, each.var, each.count), _statistics)
_KINDS: dict[type, _Kind] = {
    tuple: _Kind("tuple", iter, tuple, is_mutable=False),
    frozenset: _Kind("frozenset", iter, frozenset, is_mutable=False),
    int: _Kind("int", lambda n: [hex(n)], lambda parts: int(parts[0], 16), is_mutable=False),
    complex: _Kind("complex", lambda z: (z.real, z.imag), lambda p: complex(*p), is_mutable=False),
    list: _Kind("list", iter, list),
    set: _Kind("set", iter, set),
    bytearray: _Kind("bytearray", lambda b: [bytes(b)], lambda p: bytearray(memoryview(p[0]))),
    deque: _Kind("deque", lambda queue: (queue.maxlen, *queue), lambda p: deque(p[1:], p[0])),
    dict: _Kind("dict", _items, _pairs),
    Counter: _Kind("Counter", _items, lambda parts: Counter(_pairs(parts))),
    OrderedDict: _Kind("OrderedDict", _items, lambda parts: OrderedDict(_pairs(parts))),
    defaultdict: _Kind(
        "defaultdict",
        _default_parts,
        lambda parts: defaultdict(_FACTORIES[parts[0]] if parts[0] else None, _pairs(parts[1:])),
    ),
    np.ndarray: _Kind("array", _array_parts, _array),
    np.random.Generator: _Kind("Generator", _generator_parts, _generator),
}
_BY_NAME = {kind.name: kind for kind in (*_KINDS.values(), _SCALAR, _STATISTICS)}


def _other_kind(cls: type) -> _Kind:
    if issubclass(cls, np.generic) and cls.__module__ == "numpy":
        return _SCALAR
    if (cls.__module__, cls.__name__) == ("gymnasium.wrappers.utils", _STATISTICS.name):
        return _STATISTICS
    raise NotPlainError(f"a value of the type {cls.__module__}.{cls.__qualname__}")


def encode(value: Any, large: list[bytes] | None = None) -> Any:
    """With a list, large bytes are appended to it, and the JSON only marks their places."""
    encoded = _Encoder(large).encode(value, 0)
    if large and sum(map(len, large)) > SIZE_LIMIT:
        raise NotPlainError(f"more than {SIZE_LIMIT:,} bytes")
    return encoded


def decode(encoded: Any, large: Sequence[bytes] = ()) -> Any:
    return _Decoder(large).decode(encoded)


class _Encoder:
    def __init__(self, large: list[bytes] | None) -> None:
        self._large = large
        #: By its id, each mutable value's number, and the value, so that no other gets that id.
        self._seen: dict[int, tuple[int, Any]] = {}

    def encode(self, value: Any, depth: int) -> Any:
        cls = type(value)
        if cls in _SCALARS or (cls is int and -_INT_LIMIT < value < _INT_LIMIT):
            return value
        if cls is bytes:
            if self._large is None or len(value) < LEAST_SHARED_SIZE:
                return ["bytes", value.hex()]
            self._large.append(value)
            return ["large"]
        if id(value) in self._seen:
            return ["same", self._seen[id(value)][0]]
        if (depth := depth + 1) > _DEPTH_LIMIT:
            raise NotPlainError(f"a value that holds itself, or is over {_DEPTH_LIMIT} levels deep")
        kind, encode = _KINDS.get(cls) or _other_kind(cls), self.encode
        if cls is dict and all(type(key) is str for key in value):
            encoded: Any = {key: encode(item, depth) for key, item in value.items()}
        else:
            encoded = [kind.name, *[encode(part, depth) for part in kind.parts(value)]]
        if kind.is_mutable:
            self._seen[id(value)] = len(self._seen), value
        return encoded


class _Decoder:
    def __init__(self, large: Sequence[bytes]) -> None:
        self._large, self._seen = list(reversed(large)), list[Any]()

    def decode(self, encoded: Any) -> Any:
        decode = self.decode
        if type(encoded) is dict:
            value = {k: decode(v) if type(v) in (list, dict) else v for k, v in encoded.items()}
        elif type(encoded) is not list:
            return encoded
        elif (name := encoded[0]) == "bytes":
            return bytes.fromhex(encoded[1])
        elif name == "large":
            return self._large.pop()
        elif name == "same":
            return self._seen[encoded[1]]
        else:
            kind = _BY_NAME[name]
            value = kind.make([decode(part) for part in encoded[1:]])
            if not kind.is_mutable:
                return value
        self._seen.append(value)
        return value
