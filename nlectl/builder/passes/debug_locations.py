"""Tells a debugger that each per-game global lies in the block that the stack pointer is in."""

import re
from collections.abc import Mapping

_DESCRIBED_GLOBAL = re.compile(r"^@([\w.$]+) = .*, !dbg (!\d+)$", re.MULTILINE)
_LOCATION = re.compile(
    r"^(!\d+)( = !DIGlobalVariableExpression\(.*expr: )!DIExpression\(\)", re.MULTILINE
)
_STACK_POINTER = {"x86_64": 7, "aarch64": 31, "arm64": 31}  # as DWARF numbers it


def locate_globals(ir: str, offsets: Mapping[str, int], block_size: int, processor: str) -> str:
    by_node = {node: offsets.get(name) for name, node in _DESCRIBED_GLOBAL.findall(ir)}
    block = (
        f"DW_OP_breg{_STACK_POINTER[processor]}, 0, DW_OP_constu, {2**64 - block_size}, DW_OP_and"
    )

    def relocate(location: re.Match[str]) -> str:
        offset = by_node.get(location[1])
        if offset is None:
            return location[0]
        return f"{location[1]}{location[2]}!DIExpression({block}, DW_OP_plus_uconst, {offset})"

    return _LOCATION.sub(relocate, ir)
