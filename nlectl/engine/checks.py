"""Checks of the numbers and the text that settings are made of."""

import operator
import re
from collections.abc import Iterable
from typing import Any

from nlectl.errors import NlectlError, SettingsError

_LINE_SIZE_LIMIT = 1 << 18


def check_line(setting: str, value: Any) -> str:
    if not isinstance(value, str) or len(value) > _LINE_SIZE_LIMIT:
        raise SettingsError(f"{setting} takes lines of text, not {value!r:.80}")
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value.strip()):
        raise SettingsError(f"{setting} cannot hold a control character, as {value!r:.80} does")
    return value.strip()


def check_lines(setting: str, values: Any, limit: int) -> tuple[str, ...]:
    values = [values] if isinstance(values, str) or not isinstance(values, Iterable) else values
    lines = tuple(
        check_line(setting, value) for value, _ in zip(values, range(limit + 1), strict=False)
    )
    if len(lines) > limit:
        raise SettingsError(f"{setting} has more than the limit of {limit:,} entries")
    return tuple(filter(None, lines))


def check_number(
    what: str, value: Any, least: int, most: int, error: type[NlectlError] = SettingsError
) -> int:
    if not hasattr(type(value), "__index__") or not least <= operator.index(value) <= most:
        raise error(f"{what} is a whole number from {least:,} to {most:,}, not {value!r:.60}")
    return operator.index(value)
