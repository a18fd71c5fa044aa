"""Turns each use of a mutable global into an offset from the running game's block.

The block is the frame address, masked. Each global's definition stays behind as its initial
value, with pointers written as if the block lay at TEMPLATE_BASE.
"""

import re
from collections.abc import Iterable, Mapping

from nlectl.builder.passes.ir import REFERENCE, Module
from nlectl.builder.passes.placement import Placement

_FUNCTION = re.compile(r"^(define .*\n(?:[\w.]+:.*\n)?)((?:(?!\}).*\n)*)", re.MULTILINE)
_LINE_WITH_REFERENCE = re.compile(r"^  .*@.*", re.MULTILINE)
_DEFINITION = re.compile(r"^(@[\w.$]+ = )(.*@.*)", re.MULTILINE)
# The innermost constant expression around a value that is no longer constant.
_CONSTANT_EXPRESSION = re.compile(
    r"\b(?P<operation>getelementptr|ptrtoint|inttoptr|trunc|add|sub)(?P<flags>(?: [a-z]+)*)"
    r" \((?P<operands>[^()]*%global\.[^()]*)\)"
)
_DECLARATIONS = {
    "llvm.frameaddress.p0": "declare ptr @llvm.frameaddress.p0(i32 immarg)\n",
    "llvm.ptrmask.p0.i64": "declare ptr @llvm.ptrmask.p0.i64(ptr, i64)\n",
}


def find_block(name: str, block: Mapping[str, int]) -> str:
    """Instructions that put the block's address in `%name`."""
    size, readable = block["BLOCK_SIZE"], block["HEAP_END"]
    return (
        f"  %{name}.frame = call ptr @llvm.frameaddress.p0(i32 0)\n"
        f"  %{name} = call align {size} dereferenceable({readable})"
        f" ptr @llvm.ptrmask.p0.i64(ptr %{name}.frame, i64 -{size})\n"
    )


def make_per_game(module: Module, offsets: Mapping[str, int], block: Mapping[str, int]) -> str:
    def template_pointer(reference: re.Match[str]) -> str:
        if reference["name"] not in offsets:
            return reference[0]
        return f"inttoptr (i64 {block['TEMPLATE_BASE'] + offsets[reference['name']]} to ptr)"

    text = _DEFINITION.sub(lambda d: d[1] + REFERENCE.sub(template_pointer, d[2]), module.text)
    text = _FUNCTION.sub(lambda f: f[1] + _FunctionBody(offsets, block).rewrite(f[2]), text)
    declared = module.functions("declare")
    declarations = "".join(line for name, line in _DECLARATIONS.items() if name not in declared)
    return text + declarations + _initial_values(module, offsets)


class _FunctionBody:
    def __init__(self, offsets: Mapping[str, int], block: Mapping[str, int]) -> None:
        self._offsets = offsets
        self._block = block
        self._count = 0
        self._at_entry: list[str] = []

    def rewrite(self, body: str) -> str:
        body = _LINE_WITH_REFERENCE.sub(lambda line: self._instruction(line[0]), body)
        if not self._count:
            return body
        return find_block("block", self._block) + "".join(self._at_entry) + body

    def _instruction(self, line: str) -> str:
        before: list[str] = []
        # Nothing may come between a label and its phi nodes.
        new_instructions = self._at_entry if " = phi " in line else before

        def compute(value: str) -> str:
            self._count += 1
            new_instructions.append(f"  %global.{self._count} = {value}\n")
            return f"%global.{self._count}"

        def address(reference: re.Match[str]) -> str:
            offset = self._offsets.get(reference["name"])
            if offset is None:
                return reference[0]
            return compute(f"getelementptr inbounds i8, ptr %block, i64 {offset}")

        def instruction(expression: re.Match[str]) -> str:
            operands = expression["operands"]
            if expression["operation"] in ("add", "sub"):
                operands = re.sub(r", i\d+ ", ", ", operands)
            return compute(f"{expression['operation']}{expression['flags']} {operands}")

        line, changed = REFERENCE.sub(address, line), True
        while changed and "%global." in line:
            line, count = _CONSTANT_EXPRESSION.subn(instruction, line)
            changed = count > 0
        return "".join(before) + line


def _initial_values(module: Module, offsets: Mapping[str, int]) -> str:
    """This module's array of `struct initial_value` (native/block.h)."""
    row = "{ i64, i64, ptr }"
    rows = [
        f"{row} {{ i64 {offsets[name]}, i64 {module.size_of(variable)}, ptr @{name} }}"
        for name, variable in module.globals.items()
        if name in offsets and not variable.starts_as_zeros
    ]
    rows.append(f"{row} zeroinitializer")
    array = f"[{len(rows)} x {row}] [{', '.join(rows)}]"
    return f"@initial_values_{module.name} = hidden constant {array}, align 8\n"


def layout_source(names: Iterable[str], placement: Placement) -> str:
    """The C definition of `globals_layout`, for the modules with these names."""
    arrays = [f"initial_values_{name}" for name in names]
    return (
        '#include "block.h"\n'
        + "".join(f"extern const struct initial_value {array}[];\n" for array in arrays)
        + f"static const struct initial_value *const modules[] = {{{', '.join(arrays)}, 0}};\n"
        + f"static const uint32_t pointers[] = {{{', '.join(map(str, placement.pointers))}}};\n"
        + "const struct globals_layout globals_layout = "
        + f"{{{placement.end}, {placement.undo_size}, {placement.hot.start}, {placement.hot.stop}, "
        + f"modules, pointers, {len(placement.pointers)}, "
        + f"{placement.added_undone.start}, {len(placement.added_undone)}}};\n"
    )
