"""Gives x86-64's result to the arithmetic that C leaves undefined and processors disagree on.

x86-64 traps in a division by zero or of the least integer by -1, takes a shift's count modulo the
width, and converts a float that is out of range to the least integer. arm64 differs in the first
and the last, and the optimiser may assume that none of them happens. So each such instruction
becomes a call to a small function that is defined for all operands, and is always inlined.
"""

import re

from nlectl.builder.passes.ir import Module
from nlectl.errors import BuildError

_INSTRUCTION = re.compile(
    r"^(?P<result>  %[\w.]+ = )(?P<operation>[su]div|[su]rem|shl|[la]shr|fpto[su]i)"
    r"(?: exact| nsw| nuw)* (?P<operands>.*?)(?P<metadata>, !.*)?$",
    re.MULTILINE,
)
_INTEGER_OPERANDS = re.compile(r"i(?P<width>\d+) (?P<left>.+), (?P<right>%[\w.]+|-?\d+)")
_CONVERSION = re.compile(r"(?P<type>float|double) (?P<value>\S+) to i(?P<width>8|16|32|64)")
_SHIFTS = ("shl", "lshr", "ashr")


def define_arithmetic(module: Module, is_pinned: bool = True) -> Module:
    """The pinned source must have no case whose result on nle is unknown. A user's own may."""
    functions: dict[str, str] = {}

    def unknown(instruction: re.Match[str]) -> str:
        if not is_pinned:
            return instruction[0]
        shown = f"{instruction['operation']} {instruction['operands']}"
        raise BuildError(f"cannot give `{shown}` in {module.name} the same result on every target")

    def replace(instruction: re.Match[str]) -> str:
        operation = instruction["operation"]
        if operation == "fptosi" and (found := _CONVERSION.fullmatch(instruction["operands"])):
            width = int(found["width"])
            name = f"fptosi.{found['type']}.i{width}"
            arguments = f"{found['type']} {found['value']}"
            functions[name] = _conversion(name, found["type"], width)
        elif found := _INTEGER_OPERANDS.fullmatch(instruction["operands"]):
            width, right = int(found["width"]), found["right"]
            if not right.startswith("%") and _is_defined(operation, width, int(right)):
                return instruction[0]
            # gcc works out a constant's case as it compiles, and not as the processor would.
            if (is_pinned and not right.startswith("%")) or width not in (32, 64):
                return unknown(instruction)
            name, arguments = f"{operation}.i{width}", f"i{width} {found['left']}, i{width} {right}"
            define = _shift if operation in _SHIFTS else _division
            functions[name] = define(name, operation, width)
        else:
            return unknown(instruction)
        call = f"call i{width} @{name}({arguments})"
        return f"{instruction['result']}{call}{instruction['metadata'] or ''}"

    text = _INSTRUCTION.sub(replace, module.text) + "".join(functions.values())
    is_declared = "division_fault" in module.functions("define") | module.functions("declare")
    if "@division_fault()" in text and not is_declared:
        text += "declare hidden void @division_fault()\n"
    return Module(module.name, text)


def _is_defined(operation: str, width: int, constant: int) -> bool:
    """Whether the operation has one result for every left operand."""
    if operation in _SHIFTS:
        return 0 <= constant < width
    return constant != 0 and (constant != -1 or operation.startswith("u"))


def _division(name: str, operation: str, width: int) -> str:
    """`nomerge` keeps each fault's own line in the backtrace."""
    integer, is_signed = f"i{width}", "true" if operation.startswith("s") else "false"
    return f"""
define internal {integer} @{name}({integer} %a, {integer} %b) alwaysinline nounwind {{
  %by_zero = icmp eq {integer} %b, 0
  %is_least = icmp eq {integer} %a, {-(2 ** (width - 1))}
  %by_minus_one = icmp eq {integer} %b, -1
  %both = and i1 %is_least, %by_minus_one
  %overflows = and i1 %both, {is_signed}
  %traps = or i1 %by_zero, %overflows
  br i1 %traps, label %fault, label %divide
fault:
  call void @division_fault() cold nomerge noreturn nounwind
  unreachable
divide:
  %result = {operation} {integer} %a, %b
  ret {integer} %result
}}
"""


def _shift(name: str, operation: str, width: int) -> str:
    integer = f"i{width}"
    return f"""
define internal {integer} @{name}({integer} %a, {integer} %b) alwaysinline nounwind {{
  %count = and {integer} %b, {width - 1}
  %result = {operation} {integer} %a, %count
  ret {integer} %result
}}
"""


def _conversion(name: str, source: str, width: int) -> str:
    """x86-64 converts to 32 bits at least, and a narrower type takes the low bits of that."""
    wide = max(width, 32)
    limit = 2 ** (wide - 1)
    return f"""
define internal i{width} @{name}({source} %a) alwaysinline nounwind {{
  %above = fcmp ogt {source} %a, -{limit}.0
  %below = fcmp olt {source} %a, {limit}.0
  %fits = and i1 %above, %below
  %converted = fptosi {source} %a to i{wide}
  %wide = select i1 %fits, i{wide} %converted, i{wide} -{limit}
  %result = {"trunc" if width < wide else "bitcast"} i{wide} %wide to i{width}
  ret i{width} %result
}}
"""
