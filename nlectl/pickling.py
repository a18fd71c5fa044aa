"""Makes pickles name a class by its public path, so that its module is free to move."""

import copyreg
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any, TypeVar

from nlectl.errors import FormatError

Class = TypeVar("Class", bound=type)


def pickled_from(module: str) -> Callable[[Class], Class]:
    """For a class that the public `module` exports. A subclass keeps its own name."""

    def register(cls: Class) -> Class:
        copyreg.pickle(cls, partial(_reduce, _PublicClass(f"{module}:{cls.__name__}", cls)))
        return cls

    return register


def check_format(state: dict[str, Any], newest: int) -> None:
    if state["format"] != newest:
        raise FormatError(
            f"this pickle has format {state['format']}, and this nlectl reads up to {newest}",
            "A newer nlectl may read it.",
        )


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
