"""The open question, menu or text window, read from the `prompt` observations."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from nlectl.engine.observations import text
from nlectl.errors import SettingsError
from nlectl.loader import library

PROMPT_KEYS = ("prompt", "prompt_text", "prompt_letters", "prompt_strs", "prompt_selected")


@dataclass(frozen=True)
class Entry:
    letter: str  # the key that picks it; "" for a heading or a line of text
    text: str
    selected: bool = False
    count: int | None = None  # how many are selected, where it is not all


@dataclass(frozen=True)
class Prompt:
    kind: str  # "more", "key", "line", "text", "pick_one" or "pick_any"
    question: str
    entries: tuple[Entry, ...]  # the page that is shown, or a question's listed answers
    page: int
    pages: int


def read_prompt(observation: Mapping[str, NDArray[Any]]) -> Prompt | None:
    """What the game waits for, or None if it waits for a command."""
    if not observation.keys() >= set(PROMPT_KEYS):
        raise SettingsError(f"read_prompt needs the observations {', '.join(PROMPT_KEYS)}")
    state, question, letters, lines, counts = (observation[key] for key in PROMPT_KEYS)
    kind, page, pages = state.tolist()
    if not kind:
        return None
    entries = [
        Entry(chr(letter) if letter else "", text(line), count != 0, count if count > 0 else None)
        for letter, line, count in zip(letters.tolist(), lines, counts.tolist(), strict=True)
    ]
    while entries and entries[-1] == Entry("", ""):
        entries.pop()
    name = library().string(library().ffi.cast("nlectl_prompt_kind", kind))
    name = name.removeprefix("NLECTL_PROMPT_").lower()
    return Prompt(name, text(question), tuple(entries), page, pages)
