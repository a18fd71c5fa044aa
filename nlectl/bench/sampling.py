"""Counts how often NetHack's hot lines run, for the compiler: native/samples.txt.

`python -m nlectl.bench.sampling` prints that file, in LLVM's text format for sample profiles. It
needs valgrind, and NLECTL_LIBRARY set to a debug build, in which no function is inlined. Print it
elsewhere and then move it in, as the file is an input of every build.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from elftools.elf.elffile import ELFFile

from nlectl.loader import library

_PLAY = """
import os, gymnasium, nlectl
env = gymnasium.make("nlectl/NetHackScore-v0", character="@", observation_keys=["blstats"])
env.action_space.seed(0)
for seed in range(40):
    env.reset(seed=seed)
    for _ in range(750):
        if any(env.step(env.action_space.sample())[2:4]):
            break
os._exit(0)  # valgrind forgets a library's lines once it is unloaded
"""
_CALLGRIND = "valgrind -q --tool=callgrind --dump-instr=yes --compress-pos=no --compress-strings=no"
_FUNCTIONS_KEPT = 200
_NAME = re.compile(r"c?fn=([^'\n]*)")  # a quote and a number mark a recursive call


@dataclass
class _Function:
    calls: int = 0
    #: For each line, how often each of its instructions ran.
    lines: dict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    @property
    def instructions(self) -> int:
        return sum(counts.total() for counts in self.lines.values())


def _read_callgrind(rows: Iterator[str]) -> dict[str, _Function]:
    functions: dict[str, _Function] = defaultdict(_Function)
    running = called = _Function()
    for row in rows:
        if name := _NAME.match(row):
            called = functions[name[1]]
            running = called if row.startswith("fn") else running
        elif row.startswith("calls="):
            called.calls += int(row.removeprefix("calls=").split()[0])
            next(rows)  # the cost of the whole call
        elif row.startswith("0x"):
            address, line, count = row.split()
            running.lines[int(line)][address] += int(count)
    return functions


def _first_lines(path: Path) -> Iterable[tuple[str, int]]:
    """Of NetHack's functions alone: ours change, and would soon be out of step."""
    with path.open("rb") as file:
        for unit in ELFFile(file).get_dwarf_info().iter_CUs():
            top = unit.get_top_DIE()
            for entry in top.iter_children() if "nethack/" in top.get_full_path() else ():
                facts = {name: fact.value for name, fact in entry.attributes.items()}
                if entry.tag == "DW_TAG_subprogram" and "DW_AT_low_pc" in facts:
                    yield facts["DW_AT_name"].decode(), facts["DW_AT_decl_line"]


def main() -> None:
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as output:
        command = [*_CALLGRIND.split(), f"--callgrind-out-file={output.name}"]
        subprocess.run([*command, sys.executable, "-c", _PLAY], check=True)
        functions = _read_callgrind(iter(output))
    starts = dict(_first_lines(library().artifact.library))
    hottest = sorted(starts, key=lambda name: functions[name].instructions)[-_FUNCTIONS_KEPT:]
    for name in sorted(hottest):
        function, start = functions[name], starts[name]
        counts = {n - start: max(ran.values()) for n, ran in function.lines.items() if n >= start}
        print(f"{name}:{sum(counts.values())}:{function.calls}")
        for offset, count in sorted(counts.items()):
            print(f" {offset}: {count}")


if __name__ == "__main__":
    main()
