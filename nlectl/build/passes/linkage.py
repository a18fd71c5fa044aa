"""Puts our functions in place of some of NetHack's, and keeps the game away from the host."""

import re
from collections.abc import Sequence

from nlectl.build.passes.ir import Module
from nlectl.errors import BuildError

#: native/game/ defines these. NetHack's own stay within its reach as stock_NAME.
REPLACED = {
    "alloc": ("fmt_ptr",),
    "end": ("panic",),
    "files": ("config_erradd", "config_error_nextline", "read_config_file"),
    "pickup": ("pickup",),
    "pline": ("impossible",),
    "sp_lev": ("get_location",),
    "windows": ("choose_windows",),
    "wintty": ("dmore", "process_menu_window", "process_text_window"),
}

#: All that a game may call outside its own code. None of it keeps any state.
HOST_FUNCTIONS = frozenset(
    "memchr memcmp memcpy memmove memset strchr strcmp strlen strncmp strnlen strrchr strstr "
    "switch_stack".split()
)


def replace_functions(module: Module) -> Module:
    text = module.text
    for name in REPLACED.get(module.name, ()):
        definition = rf"^define (?:internal|hidden) ([^@\n]*)@{name}(\(.*\))(.* \{{)$"
        found = re.search(definition, text, re.MULTILINE)
        if not found:
            raise BuildError(f"the game's {module.name}.c no longer defines {name}")
        result, parameters, rest = found.groups()
        ours = f"declare hidden {result}@{name}{parameters}\n"
        stock = f"define hidden {result}@stock_{name}{parameters}{rest}"
        text = text[: found.start()] + ours + stock + text[found.end() :]
    return Module(module.name, text)


def check_self_contained(modules: Sequence[Module]) -> None:
    """The host's libc would keep state outside the game's block, so a call to it fails here."""
    available = HOST_FUNCTIONS.union(*(module.functions("define") for module in modules))
    strays = sorted(
        f"{name} (in {module.name})"
        for module in modules
        for name in module.functions("declare") - available
        if not name.startswith("llvm.")
    )
    if strays:
        raise BuildError(f"the game calls functions that native/game/ lacks: {', '.join(strays)}")
