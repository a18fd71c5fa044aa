"""Calls a user's function in a step, and names it if it fails or gives what it should not."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.errors import HookError

Hook = Callable[..., Any]
Mask = NDArray[np.bool_]

_HINT = "Reset the environment before you step it again."


def call(hook: Hook, *arguments: Any) -> Any:
    try:
        return hook(*arguments)
    except HookError:  # of a hook that this one called
        raise
    except Exception as error:
        raise failure(hook, f"raised {type(error).__name__}: {error}") from error


def number(hook: Hook, *arguments: Any) -> float:
    value = call(hook, *arguments)
    if type(value) is float and math.isfinite(value):
        return value
    return float(_checked(hook, value, ()))


def truth(hook: Hook, *arguments: Any) -> bool:
    """None is false, as from a function that returns only when its condition holds."""
    value = call(hook, *arguments)
    return bool(value if value is None or type(value) is bool else _checked(hook, value, ()))


def numbers(hook: Hook, stepped: Mask, *arguments: Any) -> NDArray[Any]:
    """One for each game, and 0 for those that have not `stepped`."""
    return _checked(hook, call(hook, *arguments), stepped.shape, stepped)


def failure(hook: Hook, problem: str) -> HookError:
    name = getattr(hook, "__qualname__", None) or f"{hook!r:.60}"
    if (owner := getattr(hook, "__self__", None)) is not None:
        name = f"{owner.__class__.__name__}.{hook.__name__}"
    return HookError(f"{name} {problem}", _HINT)


def _checked(
    hook: Hook, value: Any, shape: tuple[int, ...], stepped: Mask | None = None
) -> NDArray[Any]:
    wanted = f"an array of shape {shape}, with a number for each game" if shape else "one number"
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "biuf" and not shape and hasattr(value, "__float__"):
            array = np.asarray(float(value))  # a Fraction, or an int beyond 64 bits
    except (TypeError, ValueError, RuntimeError, OverflowError) as error:
        raise failure(hook, f"returned {value!r:.60}, not {wanted}") from error
    if array.dtype.kind not in "biuf":
        raise failure(hook, f"returned {value!r:.60}, not {wanted}")
    if array.shape != shape and (shape or array.size != 1):
        raise failure(hook, f"returned the shape {array.shape}, not {wanted}")
    array = array.reshape(shape) if stepped is None else np.where(stepped, array, False)
    if array.dtype.kind == "f" and not (is_finite := np.isfinite(array)).all():
        row = int(is_finite.argmin())
        raise failure(hook, f"returned {array.flat[row]}" + f" for game {row}" * bool(shape))
    return array
