"""Counts how often NetHack's hot lines run, for the compiler: native/samples.txt.

It plays random actions and two of the bot's games.
`python -m nlectl.bench.sampling` prints that file, in LLVM's text format for sample profiles. It
needs valgrind, and NLECTL_LIBRARY set to a debug build, in which no function is inlined. Print it
elsewhere and then move it in, as the file is an input of every build.
"""

import subprocess
import sys
import tempfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

from nlectl.builder.passes.linkage import REPLACED
from nlectl.builder.passes.shortcuts import WRAPPED
from nlectl.loader import library

_PLAY = """
import os, gymnasium, nlectl
from nlectl.bench.real_games import bot_games, on_nlectl
env = gymnasium.make("nlectl/NetHackScore-v0", character="@", observation_keys=["blstats"])
env.action_space.seed(0)
for seed in range(30):
    env.reset(seed=seed)
    for _ in range(400):
        if any(env.step(env.action_space.sample())[2:4]):
            break
for game in sorted(bot_games(), key=lambda game: len(game["keys"]))[:2]:
    reset, step = on_nlectl(game)
    reset()
    for key in bytes.fromhex(game["keys"]):
        step(key)
os._exit(0)  # valgrind forgets a library once it is unloaded
"""
_CALLGRIND = "valgrind -q --tool=callgrind --dump-instr=yes --compress-pos=no --compress-strings=no"
_FUNCTIONS_KEPT = 300


@dataclass
class _Function:
    name: str
    start: int
    first_line: int
    #: By a line's distance from the first, and the number of a block within that line.
    counts: Counter[tuple[int, int]] = field(default_factory=Counter)


def _read_callgrind(rows: Iterator[str], path: str) -> Counter[int]:
    """How often the instruction at each address of that library ran."""
    counts, is_ours = Counter[int](), False
    for row in rows:
        if row.startswith("ob="):
            is_ours = row.removeprefix("ob=").strip() == path
        elif row.startswith("calls="):
            next(rows)  # the cost of the whole call
        elif is_ours and row.startswith("0x"):
            address, _, count = row.split()
            counts[int(address, 16)] += int(count)
    return counts


def _block_number(discriminator: int) -> int:
    """LLVM puts it above a zero bit, and splits one from 32 on around a set bit."""
    bits = 0 if discriminator & 1 else discriminator >> 1
    return bits & 0x1F | (bits >> 1 & 0xFE0 if bits & 0x20 else 0)


def _linked_name(module: str, name: str) -> str:
    is_wrapped = name in (*REPLACED.get(module, ()), *WRAPPED.get(module, ()))
    return f"stock_{name}" if is_wrapped else name


def _functions_in(unit: Any, counts: Counter[int]) -> list[_Function]:
    top, functions = unit.get_top_DIE(), []
    for entry in top.iter_children():
        facts = {name: fact.value for name, fact in entry.attributes.items()}
        if entry.tag == "DW_TAG_subprogram" and "DW_AT_low_pc" in facts:
            name = _linked_name(Path(top.get_full_path()).stem, facts["DW_AT_name"].decode())
            functions.append(_Function(name, facts["DW_AT_low_pc"], facts["DW_AT_decl_line"]))
    functions.sort(key=lambda function: function.start)
    for entry in unit.dwarfinfo.line_program_for_CU(unit).get_entries():
        if (row := entry.state) and not row.end_sequence and counts[row.address]:
            function = functions[bisect_right(functions, row.address, key=lambda f: f.start) - 1]
            if row.line >= function.first_line:
                place = row.line - function.first_line, _block_number(row.discriminator)
                function.counts[place] = max(function.counts[place], counts[row.address])
    return functions


def main() -> None:
    path = library().artifact.library.resolve()
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as output:
        command = [*_CALLGRIND.split(), f"--callgrind-out-file={output.name}"]
        subprocess.run([*command, sys.executable, "-c", _PLAY], check=True)
        counts = _read_callgrind(iter(output), str(path))
    with path.open("rb") as file:
        functions = [
            function
            for unit in ELFFile(file).get_dwarf_info().iter_CUs()
            # Ours change, and would soon be out of step.
            if "nethack/" in unit.get_top_DIE().get_full_path()
            for function in _functions_in(unit, counts)
        ]
    functions.sort(key=lambda function: function.counts.total())
    for name, function in sorted({f.name: f for f in functions[-_FUNCTIONS_KEPT:]}.items()):
        print(f"{name}:{function.counts.total()}:{counts[function.start]}")
        for (line, block), count in sorted(function.counts.items()):
            print(f" {line}.{block}: {count}" if block else f" {line}: {count}")


if __name__ == "__main__":
    main()
