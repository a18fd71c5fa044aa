"""The arguments in an id's Gymnasium spec, which let the native vector take `vector_kwargs`."""

from copy import deepcopy
from typing import Any


class SpecArguments(dict[str, Any]):
    """`gymnasium.make_vec` refuses `vector_kwargs` before it calls any vector entry point.

    But it first asks its copy of the spec's arguments for the mode and then for `vector_kwargs`,
    with the caller's as the defaults. For the native vector, this takes them in as arguments.
    """

    _is_native = False

    def pop(self, key: str, /, *default: Any) -> Any:
        value = super().pop(key, *default)
        if key == "vectorization_mode":
            self._is_native = getattr(value, "value", value) in (None, "vector_entry_point")
        elif key == "vector_kwargs" and self._is_native and isinstance(value, dict):
            self.update(value)
            return {}
        return value

    def __deepcopy__(self, memo: dict[int, Any]) -> "SpecArguments":
        return SpecArguments(deepcopy(dict(self), memo))

    def __reduce__(self) -> tuple[Any, ...]:
        """A stored environment holds its spec, which must not name this class."""
        return dict, (dict(self),)
