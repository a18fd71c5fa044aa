"""What the game waits for, read from the `prompt` observations."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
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
    #: "more", "key", "line", "text", "pick_one", "pick_any", "direction", "count" or "position"
    kind: str
    question: str
    entries: tuple[Entry, ...]  # the page that is shown, or a question's listed answers
    page: int
    pages: int
    typed: str = ""  # the line or the count so far
    cursor: tuple[int, int] | None = None  # x and y, as `blstats` has the hero's
    under_cursor: str = ""


@cache
def kind_name(number: int) -> str:
    name = library().string(library().ffi.cast("nlectl_prompt_kind", number))
    return name.removeprefix("NLECTL_PROMPT_").lower()


def read_prompt(observation: Mapping[str, NDArray[Any]]) -> Prompt | None:
    """What the game waits for, or None if a new command can be given."""
    if not observation.keys() >= set(PROMPT_KEYS):
        raise SettingsError(f"read_prompt needs the observations {', '.join(PROMPT_KEYS)}")
    state, texts, letters, lines, counts = (observation[key] for key in PROMPT_KEYS)
    number, page, pages, x, y, typed_count = state.tolist()
    if not number:
        return None
    entries = [
        Entry(chr(letter) if letter else "", text(line), count != 0, count if count > 0 else None)
        for letter, line, count in zip(letters.tolist(), lines, counts.tolist(), strict=True)
    ]
    while entries and entries[-1] == Entry("", ""):
        entries.pop()
    kind = kind_name(number)
    question, detail = map(text, texts.tobytes().split(b"\0", 1))
    if kind == "position":
        return Prompt(kind, question, tuple(entries), page, pages, "", (x, y), detail)
    typed = detail if kind == "line" else str(typed_count or "")
    return Prompt(kind, question, tuple(entries), page, pages, typed)
