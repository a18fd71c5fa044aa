"""The game as a short text, for agents that read."""

import re
import textwrap
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from nlectl import glyphs, tables
from nlectl.engine.observations import Observation, text
from nlectl.engine.prompt import PROMPT_KEYS, Prompt, read_prompt

SOURCES = ("glyphs", "chars", "blstats", "message", "inv_letters", "inv_strs", *PROMPT_KEYS)
SIZE_LIMIT = 12_000

_MOST_LISTED = 20
_DOOR_REACH = 12  # a level has so many that they would crowd out the stairs
_HUNGER = ("Satiated", "", "Hungry", "Weak", "Fainting", "Fainted", "Starved")
_BURDEN = ("", "Burdened", "Stressed", "Strained", "Overtaxed", "Overloaded")
_STATUS = (
    "Depth:{DEPTH} HP:{HP}/{HPMAX} Power:{ENE}/{ENEMAX} AC:{AC} Level:{XP} Gold:{GOLD} "
    "Score:{SCORE} Turn:{TIME} St:{STR25} Dx:{DEX} Co:{CON} In:{INT} Wi:{WIS} Ch:{CHA}"
)
_SCENERY = re.compile(r"wall|floor of a room|dark part|corridor|unexplored|passing|air$|cloud")
_HEADINGS = {
    "more": "More follows: press space.",
    "key": "Question, answered with one key:",
    "line": "Question, answered with a line and enter:",
    "direction": "Question, answered with one key:",
    "count": "Count:",
    "position": "Choose a square:",
    "text": "Text; space turns the page:",
    "pick_one": "Menu; pick one:",
    "pick_any": "Menu; pick any, then press enter:",
}


def describe(observation: Observation) -> str:
    stats = {
        name.removeprefix("NLE_BL_"): int(observation["blstats"][index])
        for name, index in tables.constants("blstats").items()
    }
    message, prompt = text(observation["message"]), read_prompt(observation)
    items = zip(observation["inv_letters"].tolist(), observation["inv_strs"], strict=True)
    drawn = re.sub(r" +$", "", text(observation["chars"]), flags=re.MULTILINE)
    in_view = "; ".join(_in_view(observation["glyphs"], stats["Y"], stats["X"]))
    lines = [
        *([f"Message: {message}"] if message else []),
        "Map:",
        textwrap.dedent(drawn).strip("\n"),
        f"In view: {in_view or 'nothing'}",
        f"Status: {' '.join(filter(None, _status(stats)))}",
        "Inventory:",
        *(f"{chr(letter)} - {text(name)}" for letter, name in items if letter),
        *(_prompt_lines(prompt) if prompt else ()),
    ]
    return re.sub(r"[^\n -~]", "?", "\n".join(lines))[:SIZE_LIMIT]


def _status(stats: dict[str, int]) -> Iterator[str]:
    yield from (_STATUS.format_map(stats), _HUNGER[stats["HUNGER"]], _BURDEN[stats["CAP"]])
    for name, bit in tables.constants("condition").items():
        if stats["CONDITION"] & bit:
            yield name.removeprefix("BL_MASK_").capitalize()


@cache
def _reaches() -> NDArray[np.uint8]:
    """From how far away each glyph is worth a mention."""

    def reach(glyph: int) -> int:
        terrain = glyphs.name(glyph) if glyphs.is_cmap(glyph) else ""
        return 0 if _SCENERY.search(terrain) else _DOOR_REACH if "door" in terrain else 0xFF

    return np.array([reach(glyph) for glyph in range(tables.NO_GLYPH + 1)], np.uint8)


def _in_view(grid: NDArray[np.int16], hero_row: int, hero_column: int) -> Iterator[str]:
    """The nearest creatures, items and features, each with the way to it."""
    reaches = _reaches()[grid]
    offsets = np.argwhere(reaches) - (hero_row, hero_column)
    distances = np.abs(offsets).max(axis=1)
    is_listed = (distances > 0) & (distances <= reaches[reaches > 0])
    nearest = offsets[is_listed][np.argsort(distances[is_listed], kind="stable")]
    for down, right in nearest[:_MOST_LISTED].tolist():
        ways = ((down, "north", "south"), (right, "west", "east"))
        way = " ".join(f"{abs(n)} {back if n < 0 else on}" for n, back, on in ways if n)
        yield f"{glyphs.name(grid[hero_row + down, hero_column + right])} {way}"


def _prompt_lines(prompt: Prompt) -> Iterator[str]:
    page = f"(page {prompt.page} of {prompt.pages})" if prompt.pages > 1 else ""
    yield " ".join(filter(None, (_HEADINGS[prompt.kind], prompt.question, page)))
    for entry in prompt.entries:
        if entry.text:
            mark = "+" if entry.selected else "-"
            yield f"{entry.letter} {mark} {entry.text}" if entry.letter else entry.text
