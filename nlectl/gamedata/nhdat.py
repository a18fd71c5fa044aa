"""NetHack's data archive, nhdat, in the format of its dlb tool."""

import io

from nlectl.errors import SettingsError


def read_archive(archive: bytes) -> dict[str, bytes]:
    """The files in an archive: a line of totals, then a line with each one's name and start."""
    lines = io.BytesIO(archive)
    try:
        revision, count, _, _, size = map(int, lines.readline().split())
        entries = [lines.readline().split() for _ in range(min(count, len(archive) // 4))]
        # Each name follows a letter that says how the file is stored; there is only one way.
        names = [name[1:].decode("ascii") for name, _ in entries]
        edges = [*(int(start) for _, start in entries), size]
    except ValueError as error:
        raise SettingsError("nhdat is not a NetHack data archive") from error
    if (
        revision != 1
        or len(names) != count
        or size > len(archive)
        or edges != sorted([0, *edges])[1:]
    ):
        raise SettingsError("nhdat is damaged or cut short")
    return {name: archive[edges[i] : edges[i + 1]] for i, name in enumerate(names)}
