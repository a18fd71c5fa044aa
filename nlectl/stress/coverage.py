"""Which of NetHack's lines a campaign has reached, and its report in lcov's format."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from nlectl.artifacts import line_table
from nlectl.artifacts.manifest import Artifact
from nlectl.loader import load
from nlectl.stress.edges import to_flags

_COUNTED = "nethack/src/"


class Coverage:
    """A line counts if the library has code for it. An edge reaches the code up to the next's."""

    def __init__(self, artifact: Artifact) -> None:
        self.edges = 0
        self._source = artifact.folder / "source"
        loaded = load(artifact)
        table = line_table.LineTable.parse(loaded.read(line_table.FILE_NAME))
        listed = loaded.c.nlectl_coverage()
        pairs = np.frombuffer(loaded.ffi.buffer(listed.list[0 : listed.count]), np.int64)
        self._names, self._edge_count = table.names, listed.count
        edges, places = _places_of_edges(table, pairs[::2] - listed.library_base)
        is_counted = np.array([name.startswith(_COUNTED) for name in table.names])
        counted = is_counted[places[:, 1]] & (places[:, 2] > 0)
        self._edge_of, (functions, files, lines) = edges[counted], places[counted].T
        #: Each line is its file and number. `_line_of` is to them as `_edge_of` is to the edges.
        keys, first, self._line_of = np.unique(files << 32 | lines, True, True)
        self._files, self._lines, self._functions = keys >> 32, keys & 0xFFFFFFFF, functions[first]

    @property
    def lines_total(self) -> int:
        return len(self._lines)

    @property
    def lines_reached(self) -> int:
        return int(np.count_nonzero(self.reached_by(self.edges)))

    def reached_by(self, edges: int) -> NDArray[np.bool_]:
        """For each line, whether one of these edges reaches it."""
        reached = np.zeros(self.lines_total, np.bool_)
        reached[self._line_of[to_flags(edges, self._edge_count)[self._edge_of]]] = True
        return reached

    def lcov(self) -> bytes:
        columns = self._files, self._functions, self._lines, self.reached_by(self.edges)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        records = (
            "\n".join(self._record(file, [row[1:] for row in its_rows]))
            for file, its_rows in itertools.groupby(rows, lambda row: row[0])
        )
        return "".join(f"{text}\n" for text in sorted(records)).encode("utf-8", "surrogateescape")

    def _record(self, file: int, rows: list[tuple[int, int, bool]]) -> Iterator[str]:
        starts = {self._names[function]: line for function, line, _ in reversed(rows)}
        called = {self._names[function] for function, _, is_reached in rows if is_reached}
        yield from ("TN:", f"SF:{self._source / self._names[file]}")
        yield from (f"FN:{line},{name}" for name, line in reversed(starts.items()))
        yield from (f"FNDA:{name in called:d},{name}" for name in reversed(starts))
        yield from (f"FNF:{len(starts)}", f"FNH:{len(called)}")
        yield from (f"DA:{line},{is_reached:d}" for _, line, is_reached in rows)
        yield from (f"LF:{len(rows)}", f"LH:{sum(row[2] for row in rows)}", "end_of_record")


def _places_of_edges(
    table: line_table.LineTable, starts: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Pairs of an edge and a function, file and line. Inlined code is its callers' too."""
    rows, order = np.asarray(table.addresses, np.int64), np.argsort(starts, kind="stable")
    addresses = np.union1d(rows[rows >= starts.min()], starts)
    edges = order[np.searchsorted(starts[order], addresses, "right") - 1]
    numbers = np.asarray(table.place_at)[np.searchsorted(rows, addresses, "right") - 1]
    places = np.asarray(table.places, np.int64).reshape(-1, 4)
    found = []
    while (left := numbers > 0).any():
        edges, numbers = edges[left], numbers[left]
        found.append((edges, places[numbers, :3]))
        numbers = places[numbers, 3]
    all_edges, all_places = zip(*found, strict=True)
    return np.concatenate(all_edges), np.concatenate(all_places)
