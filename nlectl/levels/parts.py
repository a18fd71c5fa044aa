"""Lets a game know when its reward manager is changed, so that no step has to look."""

from collections.abc import Callable
from typing import Any

_CHANGERS = (
    "append extend insert remove pop clear sort reverse __setitem__ __delitem__ __iadd__ __imul__"
)


class Part:
    """A built-in event or manager. A copy of one belongs to no game."""

    _on_change: Callable[[], None] | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if self._on_change:
            self._on_change()

    def __getstate__(self) -> dict[str, Any]:
        return own_fields(self)


def own_fields(part: Part) -> dict[str, Any]:
    """All but what ties it to a game."""
    return {k: v for k, v in vars(part).items() if k not in ("_on_change", "_state")}


def is_tied(part: Part) -> bool:
    return "_on_change" in vars(part)


def tie(part: Part, on_change: Callable[[], None], state: memoryview) -> None:
    """Its state moves into the byte `state`, where the library updates it."""
    fields = vars(part)
    state[:] = fields.get("_state", b"\0")
    lists = {k: _List(v, part) for k, v in fields.items() if type(v) is list}
    fields.update(lists, _on_change=on_change, _state=state)


def untie(part: Part) -> None:
    fields = vars(part)
    del fields["_on_change"]
    fields["_state"] = bytearray(fields["_state"])


class _List(list[Any]):
    """One of a part's lists. A copy of it is a plain list."""

    def __init__(self, items: list[Any], owner: Part) -> None:
        super().__init__(items)
        self.owner = owner

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (), None, iter(self)


def _reporting(method: Callable[..., Any]) -> Callable[..., Any]:
    def changes(self: _List, *args: Any, **kwargs: Any) -> Any:
        result = method(self, *args, **kwargs)
        if on_change := vars(self.owner).get("_on_change"):
            on_change()
        return result

    return changes


for _name in _CHANGERS.split():
    setattr(_List, _name, _reporting(getattr(list, _name)))
