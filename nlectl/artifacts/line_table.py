"""An artifact's table from addresses to source lines: how it is stored and read.

The file is one line of JSON (format, names and the number of rows), then little-endian 32-bit
numbers: the addresses in order, the place from each address on, and the places. A place is its
function's and its file's indices among the names, its line, and the place that it was inlined
at. Place 0 is nowhere.
"""

import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from nlectl.errors import BuildError

FILE_NAME = "lines"
FORMAT = 1


@dataclass(frozen=True)
class LineTable:
    names: list[str]
    addresses: Sequence[int]
    place_at: Sequence[int]
    places: Sequence[int]

    @classmethod
    def read(cls, path: Path) -> "LineTable":
        return cls.parse(path.read_bytes())

    @classmethod
    def parse(cls, content: bytes) -> "LineTable":
        first_line, _, rest = content.partition(b"\n")
        header = json.loads(first_line)
        if header["format"] != FORMAT:
            raise BuildError(f"the line table has format {header['format']!r}", "Upgrade nlectl.")
        rows, numbers = header["rows"], memoryview(rest).cast("I")
        return cls(header["names"], numbers[:rows], numbers[rows : 2 * rows], numbers[2 * rows :])

    def look_up(self, address: int) -> Iterator[tuple[str, str, int]]:
        """The function, file and line at an address, then those that it was inlined into."""
        place = self.place_at[bisect_right(self.addresses, max(address, 0)) - 1]
        while place:
            function, file, line, place = self.places[4 * place : 4 * place + 4]
            yield self.names[function], self.names[file], line
