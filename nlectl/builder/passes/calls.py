"""Makes a call whose two sides disagree on a type mean on every target what it means on nle.

C leaves such a call undefined, and NetHack's level compiler has some. gcc's code for x86-64
forgives what Apple's convention does not:

- An `int` among variable arguments may be read as a `long`, whose upper half is then zero.
- Whoever receives a `char` or a `short` ignores the rest of its register.
- Variable arguments go where fixed ones do. No pass can mend that, so `check_calls` refuses it.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from nlectl.builder.passes.ir import Module
from nlectl.errors import BuildError

#: Only a call with variable arguments lists the types of the `fixed` ones.
_CALL = re.compile(
    r"^  (?:%[\w.]+ = )?call [^@(\n]*?(?:\((?P<fixed>[^@\n]*?)\.\.\.\) )?"
    r"(?P<callee>[@%][^ (]+)\((?P<arguments>.*)\)",
    re.MULTILINE,
)
_DEFINITION = re.compile(r"^define ([^@\n]*)(@[^ (]+)\((.*)\)", re.MULTILINE)
_NARROW_PARAMETER = re.compile(r"\b(i(?:8|16)(?: noundef)?) (?:sign|zero)ext\b")
_NARROW_RESULT = re.compile(
    r"^((?:declare|  (?:%[\w.]+ = )?call) [^@(\n]*?)(?:sign|zero)ext (?=i(?:8|16) )", re.MULTILINE
)
_REGISTERS = 8  # for arguments. Apple packs the rest on the stack, each in its own size.


def define_calls(module: Module) -> Module:
    numbers = count()

    def widen(call: re.Match[str]) -> str:
        if call["fixed"] is None:
            return call[0]
        arguments, before = _split(call["arguments"]), ""
        for index in range(len(_split(call["fixed"])), len(arguments)):
            if value := re.fullmatch(r"i32 (?:noundef )?(.*)", arguments[index]):
                name = f"%widened.{next(numbers)}"
                before += f"  {name} = zext i32 {value[1]} to i64\n"
                arguments[index] = f"i64 {name}"
        return f"{before}{call[0][: call.start('arguments') - call.start()]}{', '.join(arguments)})"

    text = _DEFINITION.sub(lambda found: _NARROW_PARAMETER.sub(r"\1", found[0]), module.text)
    return Module(module.name, _CALL.sub(widen, _NARROW_RESULT.sub(r"\1", text)))


def check_calls(modules: Sequence[Module]) -> None:
    """For macOS: each call by name must put its arguments where the function looks for them."""
    static: dict[tuple[str, str], list[str]] = {}
    shared: dict[str, list[str]] = {}
    for module in modules:
        for qualities, name, parameters in _DEFINITION.findall(module.text):
            if "internal" in qualities:
                static[module.name, name] = _split(parameters)
            else:
                shared[name] = _split(parameters)
    for module in modules:
        for call in _CALL.finditer(module.text):
            name = call["callee"]
            read = static.get((module.name, name), shared.get(name, []))
            passed = _split(call["arguments"])
            if call["fixed"] is not None and len(passed) > len(fixed := _split(call["fixed"])):
                passed = [*fixed, "..."]
            if any(a != b for a, b in zip(_places(passed), _places(read), strict=False)):
                function = name.strip('@"').removeprefix("\\01game_")
                raise BuildError(
                    f"the game's {module.name}.c calls {function} with other parameters than it "
                    "is defined with, which cannot work on macOS",
                    f"Give that file a prototype of {function} that matches the definition.",
                )


def _places(parameters: list[str]) -> Iterator[str]:
    for index, parameter in enumerate(parameters):
        kind = parameter.split()[0].replace("ptr", "i64")
        yield kind if kind == "..." or index >= _REGISTERS else "register"


def _split(listed: str) -> list[str]:
    """At each comma that is not inside a type or a constant expression."""
    parts: list[str] = []
    depth = 0
    for piece in listed.split(", "):
        if depth:
            parts[-1] += f", {piece}"
        elif piece:
            parts.append(piece)
        depth += sum(map(piece.count, "([{")) - sum(map(piece.count, ")]}"))
    return parts
