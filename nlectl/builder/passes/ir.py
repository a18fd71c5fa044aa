"""Reads as much of clang's unoptimised LLVM IR as the passes need."""

import re
from dataclasses import dataclass
from functools import cached_property

from nlectl.errors import BuildError

#: A reference to a global. String constants match too, so that no text is taken for a name.
REFERENCE = re.compile(r'c"[^"]*"|@(?P<name>[\w.$]+)')

_GLOBAL = re.compile(
    r"^@(?P<name>[\w.$]+) = (?P<qualities>[a-z_ ]*?)(?P<kind>global|constant) (?P<rest>.*)$",
    re.MULTILINE,
)
_NAMED_TYPE = re.compile(r"^(%[\w.]+) = type (.*)$", re.MULTILINE)
_FUNCTION = re.compile(r'^(define|declare) [^@]*@"?(?:\\01)?([\w.$]+)"?\(', re.MULTILINE)
_EXTERNAL_DEFINITION = re.compile(r"^define hidden ([^@\n]*)@(\w+)\((.*)\)", re.MULTILINE)
_PASSED_TYPE = re.compile(r"\b(?:void|ptr|i\d+|float|double)\b|\.\.\.")
_TYPE_TOKEN = re.compile(r"\s*(<\{|\}>|[\[\]{},]|%?[\w.]+)")
_SCALAR_SIZES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "ptr": 8, "float": 4, "double": 8}
_SCALAR_SIZES |= dict.fromkeys(["i128", "fp128", "x86_fp80"], 16)
_WORD = _SCALAR_SIZES["ptr"]


@dataclass(frozen=True)
class _Layout:
    size: int
    alignment: int
    pointers: tuple[int, ...]


@dataclass(frozen=True)
class Global:
    name: str
    is_local: bool
    is_constant: bool
    definition: str  # the type, then the initial value

    @property
    def references(self) -> set[str]:
        return set(REFERENCE.findall(self.definition)) - {""}

    @property
    def starts_as_zeros(self) -> bool:
        return bool(re.search(r" (zeroinitializer|null|0), align \d+(, !.*)?$", self.definition))


@dataclass(frozen=True)
class Module:
    name: str
    text: str

    @cached_property
    def globals(self) -> dict[str, Global]:
        """The variables that this module defines."""
        return {
            line["name"]: Global(
                line["name"],
                is_local=line["qualities"].startswith(("internal", "private")),
                is_constant=line["kind"] == "constant",
                definition=line["rest"],
            )
            for line in self._variable_lines
            if not line["qualities"].startswith(("external", "appending"))
        }

    @cached_property
    def variable_names(self) -> set[str]:
        """The variables that this module defines or declares, which are all that it can use."""
        return {line["name"] for line in self._variable_lines}

    def functions(self, keyword: str) -> set[str]:
        """The functions that this module "define"s, or only "declare"s."""
        return {name for found, name in self._function_lines if found == keyword}

    @cached_property
    def signatures(self) -> dict[str, list[str]]:
        """The types of the result and the parameters of each external function that it defines."""
        found = _EXTERNAL_DEFINITION.findall(self.text)
        return {name: _PASSED_TYPE.findall(f"{result} {rest}") for result, name, rest in found}

    @cached_property
    def exports(self) -> set[str]:
        """The functions and variables that it defines, and that are not static."""
        return {*self.signatures, *(name for name, v in self.globals.items() if not v.is_local)}

    def size_of(self, variable: Global) -> int:
        return self._measure(variable.definition, 0)[0].size

    def pointers_in(self, variable: Global) -> tuple[int, ...]:
        """The offset of each pointer in a variable, and of each word of a union."""
        return self._measure(variable.definition, 0)[0].pointers

    @cached_property
    def _variable_lines(self) -> list[re.Match[str]]:
        return list(_GLOBAL.finditer(self.text))

    @cached_property
    def _function_lines(self) -> list[tuple[str, str]]:
        return _FUNCTION.findall(self.text)

    @cached_property
    def _named_types(self) -> dict[str, str]:
        return dict(_NAMED_TYPE.findall(self.text))

    def _measure(self, text: str, position: int) -> tuple[_Layout, int]:
        """The layout of the type at `position`, and where its text ends."""
        token, position = _next_token(text, position)
        if size := _SCALAR_SIZES.get(token):
            return _Layout(size, size, (0,) if token == "ptr" else ()), position
        if token in self._named_types:
            named = self._measure(self._named_types[token], 0)[0]
            if token.startswith("%union.") and named.alignment == _WORD:
                # The IR gives only one of a union's members, and another may be a pointer.
                named = _Layout(named.size, _WORD, tuple(range(0, named.size, _WORD)))
            return named, position
        if token == "[":
            count, position = _next_token(text, position)
            item, position = self._measure(text, _next_token(text, position)[1])
            size = int(count) * item.size
            starts = range(0, size, item.size) if item.pointers else ()
            pointers = tuple(start + offset for start in starts for offset in item.pointers)
            return _Layout(size, item.alignment, pointers), _next_token(text, position)[1]
        if token not in ("{", "<{"):
            raise BuildError(f"cannot measure the type {token!r} in {self.name}")
        is_packed, total, widest, pointers = token == "<{", 0, 1, ()
        while token not in ("}", "}>"):
            field, position = self._measure(text, position)
            alignment = 1 if is_packed else field.alignment
            start = aligned(total, alignment)
            pointers += tuple(start + offset for offset in field.pointers)
            total, widest = start + field.size, max(widest, alignment)
            token, position = _next_token(text, position)
        return _Layout(aligned(total, widest), widest, pointers), position


def _next_token(text: str, position: int) -> tuple[str, int]:
    token = _TYPE_TOKEN.match(text, position)
    if not token:
        raise BuildError(f"cannot read the type {text[:60]!r}")
    return token[1], token.end()


def aligned(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment
