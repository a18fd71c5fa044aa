"""How our objects pickle: classes go by their public paths, and our own data has a checksum."""

import copyreg
import io
import pickle
import pkgutil
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import partial
from types import FunctionType
from typing import Any, TypeVar

from nlectl.errors import FormatError

Class = TypeVar("Class", bound=type)

FORMAT = 2
#: What is made only of these packages' types pickles alike under any pickler.
_KNOWN_PACKAGES = {"builtins", "collections", "functools", "nlectl", "numpy", "pathlib", "pkgutil"}


def pickled_from(module: str) -> Callable[[Class], Class]:
    """For a class that the public `module` exports. A subclass keeps its own name."""

    def register(cls: Class) -> Class:
        copyreg.pickle(cls, partial(_reduce, _PublicClass(f"{module}:{cls.__name__}", cls)))
        return cls

    return register


def seal(fields: dict[str, Any], **objects: Any) -> dict[str, Any]:
    """An object's pickled state, with its `fields` under a checksum.

    The user's own objects stay outside it, for the pickler in use, which may be cloudpickle. So
    does a field that holds one, except for the immutable items of a dict.
    """
    whole: dict[str, bytes] = {}
    items: dict[str, dict[Any, bytes]] = {}
    for name, value in fields.items():
        if pickled := _pickle_if_known(value):
            whole[name] = pickled
        elif type(value) is dict:
            immutable = {k: v for k, v in value.items() if type(k) is str and _is_immutable(v)}
            items[name] = {k: found for k, v in immutable.items() if (found := _pickle_if_known(v))}
            objects[name] = {k: None if k in items[name] else v for k, v in value.items()}
        else:
            objects[name] = value
    data = pickle.dumps((whole, items, sorted(objects)), 4)
    return {"format": FORMAT, "data": data, "crc32": zlib.crc32(data), "objects": objects}


def unseal(state: Any) -> dict[str, Any]:
    """The fields and objects that `seal` was given."""
    damaged = FormatError("this pickle is damaged: its data does not match its checksum")
    if not isinstance(state, dict) or not isinstance(state.get("format"), int):
        raise damaged
    if state["format"] != FORMAT:
        message = f"this pickle has format {state['format']}, and this nlectl reads up to {FORMAT}"
        raise FormatError(message, "A newer nlectl may read it.")
    data, objects = state.get("data"), state.get("objects")
    if not isinstance(data, bytes) or zlib.crc32(data) != state.get("crc32"):
        raise damaged
    whole, items, names = pickle.loads(data)
    if not isinstance(objects, dict) or objects.keys() != set(names):
        raise damaged
    fields = {**objects, **{name: pickle.loads(pickled) for name, pickled in whole.items()}}
    for name, sealed in items.items():
        fields[name] = fields[name] | {k: pickle.loads(pickled) for k, pickled in sealed.items()}
    return fields


def _is_immutable(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_immutable, value))
    return value is None or type(value) in (bool, int, float, str, bytes)


class _KnownTypesPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        named = value if isinstance(value, type | FunctionType) else type(value)
        if str(named.__module__).partition(".")[0] not in _KNOWN_PACKAGES:
            raise pickle.PicklingError
        return NotImplemented


def _pickle_if_known(value: Any) -> bytes | None:
    stream = io.BytesIO()
    try:
        _KnownTypesPickler(stream, 4).dump(value)
    except (pickle.PicklingError, TypeError):
        return None
    return stream.getvalue()


@dataclass(frozen=True)
class _PublicClass:
    """Unpickles as the class itself. `copy` calls it as it is."""

    path: str
    cls: type

    def __call__(self, value: Any) -> Any:
        return self.cls(value)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self.path,)


@dataclass(frozen=True)
class _Allocator:
    """Makes an instance without calling `__init__`."""

    public: _PublicClass

    def __call__(self) -> Any:
        return object.__new__(self.public.cls)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (object.__new__, self.public)


def _reduce(public: _PublicClass, instance: Any) -> tuple[Any, ...]:
    if isinstance(instance, Enum):
        return public, (instance.value,)
    return _Allocator(public), (), *object.__reduce_ex__(instance, 2)[2:]
