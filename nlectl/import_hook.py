"""Acts on a module once the user imports it, with nothing beyond the standard library."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

Action = Callable[[ModuleType], None]


def after_import(name: str, action: Action) -> None:
    """Call `action` with the module: now if it is imported, else as soon as it is."""
    if module := sys.modules.get(name):
        action(module)
    else:
        sys.meta_path.insert(0, _Watcher(name, action))


class _Watcher:
    """An import finder that finds nothing of its own, and acts once one module has loaded."""

    def __init__(self, name: str, action: Action) -> None:
        self._name = name
        self._action = action
        self._is_asking_the_others = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self._name or self._is_asking_the_others:
            return None
        self._is_asking_the_others = True
        try:
            spec = find_spec(name)
        finally:
            self._is_asking_the_others = False
        if spec and spec.loader:
            spec.loader = _ActingLoader(spec.loader, self._action)  # type: ignore[assignment]
        return spec


class _ActingLoader:
    def __init__(self, loader: Any, action: Action) -> None:
        self._loader = loader
        self._action = action

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._action(module)
