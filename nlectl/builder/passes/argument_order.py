"""Makes calls evaluate their arguments from right to left, as gcc does on x86-64.

C leaves the order open, and NetHack often passes several random draws to one call. Where the
order can matter, `f(a(), b())` becomes `({ t1 = b(); t0 = a(); f(t0, t1); })`.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from typing import TYPE_CHECKING

from nlectl.builder.packages import import_tool
from nlectl.errors import BuildError

if TYPE_CHECKING:
    from tree_sitter import Node

_QUERY = """
(call_expression) @call
[(assignment_expression) (update_expression)] @write
(ERROR) @error
"""
_LINE_MARKER = re.compile(rb"^#.*", re.MULTILINE)
_LITERALS = {
    "number_literal",
    "char_literal",
    "string_literal",
    "concatenated_string",
    "sizeof_expression",
    "null",
}


def fix_argument_order(source: bytes, name: str) -> bytes:
    """Rewrite one preprocessed C file, keeping its number of lines."""
    without_markers = _LINE_MARKER.sub(lambda marker: b" " * len(marker[0]), source)
    parsing = import_tool("tree-sitter")
    c = parsing.Language(import_tool("tree-sitter-c").language())
    tree = parsing.Parser(c).parse(without_markers)
    found = parsing.QueryCursor(parsing.Query(c, _QUERY)).captures(tree.root_node)
    calls = found.get("call", [])
    effects = sorted(node.start_byte for node in calls + found.get("write", []))

    def has_effect(node: Node) -> bool:
        return bisect_left(effects, node.start_byte) < bisect_left(effects, node.end_byte)

    for error in found.get("error", []):
        if _in_function_body(error):
            line = source.split(b"\n")[error.start_point.row].decode("latin-1").strip()
            place = f"{name}:{_line_number(source[: error.start_byte])}"
            raise BuildError(f"{place}: cannot fix the argument order: cannot parse {line!r}")

    def order_matters(call: Node) -> bool:
        arguments = _variable_arguments(call)
        return len(arguments) > 1 and any(map(has_effect, arguments))

    # Outer calls come before the calls inside them.
    rewritten = sorted(filter(order_matters, calls), key=lambda n: (n.start_byte, -n.end_byte))
    return _Rewriter(source, rewritten).text(0, len(source), 0)


def _line_number(before: bytes) -> int:
    """In the original file, of the place that follows this preprocessed text."""
    *_, number, rest = re.split(rb"(?m)^# (\d+) .*\n", b"# 1 \n" + before)
    return int(number) + rest.count(b"\n")


def _in_function_body(node: Node | None) -> bool:
    while node and node.type != "compound_statement":
        node = node.parent
    return node is not None


def _variable_arguments(call: Node) -> list[Node]:
    function, arguments = call.named_children
    # `(boolean) (a, b)` is a cast, which a parser that knows no typedefs takes for a call.
    is_cast = function.type == "parenthesized_expression" and (
        function.named_children[0].type == "identifier"
    )
    if is_cast or (function.text or b"").startswith(b"__builtin_"):
        return []
    return [argument for argument in arguments.named_children if not _is_literal(argument)]


def _is_literal(node: Node) -> bool:
    while node.type in ("parenthesized_expression", "cast_expression"):
        node = node.named_children[-1]
    return node.type in _LITERALS


class _Rewriter:
    def __init__(self, source: bytes, calls: list[Node]) -> None:
        self._source = source
        self._calls = calls
        self._starts = [call.start_byte for call in calls]

    def text(self, start: int, end: int, first_call: int) -> bytes:
        """The source from `start` to `end`, with the calls from `first_call` on rewritten."""
        pieces = []
        index = bisect_left(self._starts, start, first_call)
        while index < len(self._calls) and self._starts[index] < end:
            call = self._calls[index]
            pieces += [self._source[start : call.start_byte], self._call(index)]
            start = call.end_byte
            index = bisect_left(self._starts, start, index)
        return b"".join([*pieces, self._source[start:end]])

    def _call(self, index: int) -> bytes:
        call = self._calls[index]
        steps, rest, position = [], [], call.start_byte
        for number, argument in enumerate(_variable_arguments(call)):
            temporary = b"argument_%d_%d" % (index, number)
            value = self.text(argument.start_byte, argument.end_byte, index + 1)
            # The comma turns a bit-field into a value, which has a type to take.
            steps.append(b"__auto_type %s = ((void) 0, %s); " % (temporary, value))
            rest += [self.text(position, argument.start_byte, index + 1), temporary]
            position = argument.end_byte
        rest.append(self._source[position : call.end_byte])
        return b"({ %s%s; })" % (b"".join(reversed(steps)), b"".join(rest))
