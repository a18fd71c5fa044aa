"""What NetHack makes of a game's options. It is asked, since only it can read them rightly."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from nlectl.defaults import UNCHOSEN_CHARACTER, Fallback
from nlectl.engine.block import report_options
from nlectl.engine.rc_lines import RcLines
from nlectl.engine.settings import RcFile, Settings, check_settings, split_options
from nlectl.errors import OptionsWarning, warn
from nlectl.gamedata import characters
from nlectl.loader import library

_CHOICE = re.compile(r"(?im)^\s*CHOOSE\b(?:.*\\\n)*.*")
_TRIALS_PER_SECTION = 16
_MOST_TEXT_TO_READ = 1 << 22
_LONGEST_QUOTE = 60


@dataclass(frozen=True, order=True)
class Complaint:
    """Its place is an `nlectl_rc_place`."""

    file: int
    offset: int
    item: int
    text: str


@dataclass(frozen=True)
class Reading:
    """One outcome of reading the options. There are several if an rc file has a CHOOSE."""

    character: tuple[int, ...]
    character_places: tuple[tuple[int, int, int], ...]
    has_color: bool
    refuses_pet: bool
    #: Each key that has another meaning than usual, with the option that gives it one.
    changed_keys: tuple[tuple[int, str], ...]
    complaints: tuple[Complaint, ...]
    unlisted_complaints: int


def choose_settings(
    *,
    character: str | None = UNCHOSEN_CHARACTER,
    options: Iterable[str | RcFile] | None = None,
    **others: Any,
) -> Settings:
    """`check_settings` for a new game: it warns of rc files, and fills in a default character."""
    listed, files = split_options(options)
    settings = check_settings(character=character, options=(*listed, *files), **others)
    complaints: set[Complaint] = set()
    if isinstance(character, Fallback) and options is not None:
        parts = _under_options(characters.parse(settings.character), settings, complaints)
        settings = replace(settings, character=characters.spell(parts))
    found = readings(settings) if any(file.name for file in files) else ()
    complaints.update(complaint for reading in found for complaint in reading.complaints)
    lines = _described(sorted(complaints), files)
    if unlisted := max((reading.unlisted_complaints for reading in found), default=0):
        lines.append(f"and {unlisted:,} more")
    if lines:
        warn(OptionsWarning("\n".join(lines)))
    return settings


def readings(settings: Settings) -> tuple[Reading, ...]:
    symbols = tuple(file for file in settings.data_files if file[0] == "symbols")
    names = ("character", "wizard", "options", "rc")
    return _readings(Settings(data_files=symbols, **{k: getattr(settings, k) for k in names}))


def changed_keys(settings: Settings) -> Mapping[int, str]:
    is_usual = not settings.rc and settings.options == Settings.options
    return {} if is_usual else dict(p for each in readings(settings) for p in each.changed_keys)


@lru_cache(maxsize=32)
def _readings(settings: Settings) -> tuple[Reading, ...]:
    """The seed chooses a section, so enough seeds are tried to come upon each."""
    sections = sum(choice.count(",") + 1 for choice in _CHOICE.findall(settings.rc))
    trials = min(sections * _TRIALS_PER_SECTION, _MOST_TEXT_TO_READ // (len(settings.rc) + 4096))
    return tuple(dict.fromkeys(_read(settings, seed) for seed in range(max(trials, 1))))


def _read(settings: Settings, seed: int) -> Reading:
    report, string = report_options(settings, seed), library().string
    count = min(report.complaint_count, len(report.complaints))
    return Reading(
        tuple(report.character),
        tuple(map(_place, report.character_places)),
        report.has_color,
        report.refuses_pet,
        tuple((key, string(name)) for key, name in enumerate(report.changed_keys) if name),
        tuple(Complaint(*_place(c.place), string(c.text)) for c in report.complaints[0:count]),
        report.complaint_count - count,
    )


def _place(native: Any) -> tuple[int, int, int]:
    return native.file, native.offset, native.item


def _under_options(
    fallback: tuple[int, ...], settings: Settings, complaints: set[Complaint]
) -> tuple[int, ...]:
    """What is left of a default character, once the options have had their say."""
    unnamed, found = library().c.NLECTL_UNNAMED, readings(replace(settings, character=""))
    role, *_ = fallback
    parts = [unnamed] * len(fallback)
    if any(reading.character[0] not in (unnamed, role) for reading in found):
        return tuple(parts)
    parts[0] = role

    def fits(parts: Sequence[int], reading: Reading) -> bool:
        pairs = zip(parts, reading.character, strict=True)
        return characters.exists([theirs if ours == unnamed else ours for ours, theirs in pairs])

    for part in range(1, len(parts)):
        named = [reading for reading in found if reading.character[part] != unnamed]
        unfit = [reading for reading in named if not _goes_with(role, part, reading)]
        text = f"The {characters.PARTS[part]} does not fit the default role, and no other is named"
        complaints.update(Complaint(*reading.character_places[part], text) for reading in unfit)
        kept = [*parts[:part], fallback[part], *parts[part + 1 :]]
        if unfit or not (named or any(fits(parts, r) and not fits(kept, r) for r in found)):
            parts = kept
    return tuple(parts)


def _goes_with(role: int, part: int, reading: Reading) -> bool:
    parts = [role, -1, -1, -1]
    parts[part] = reading.character[part]
    return characters.exists(parts)


def _described(complaints: Sequence[Complaint], files: Sequence[RcFile]) -> list[str]:
    """`files` are those that the settings' `rc` was joined from."""
    lines, described = [RcLines(file.text) for file in files], []
    for complaint in complaints:
        place, text = "options", complaint.text.strip().rstrip(".")
        if complaint.file and not (place := files[complaint.file - 1].name):
            continue
        if complaint.file:
            number, source = lines[complaint.file - 1].find(complaint.offset, complaint.item)
            place += f", line {number}" * files[complaint.file - 1].has_lines
            quoted = re.search(r"'(.+)'", text)
            if not (quoted and re.search(rf"(?<!\w){re.escape(quoted[1])}", source)):
                text += f", in {source[:_LONGEST_QUOTE]}{'...' * (len(source) > _LONGEST_QUOTE)}"
        line = f"{place}: {text}"
        described.append("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line))
    return described
