"""Puts our functions in place of some of NetHack's, and checks that the game uses no other libc."""

import re
from collections.abc import Callable, Mapping, Sequence, Set
from textwrap import shorten

from nlectl.builder.passes import shortcuts
from nlectl.builder.passes.ir import REFERENCE, Module
from nlectl.errors import BuildError

#: native/game/ defines these. NetHack's own can still be called there as stock_NAME.
REPLACED = {
    "alloc": ("fmt_ptr",),
    "cmd": ("get_count", "getdir", "parse", "parseautocomplete", "reset_commands"),
    "do_name": ("getpos",),
    "display": ("glyph_at",),
    "do_wear": (
        *("Amulet_on", "Armor_on", "Blindf_on", "Boots_on", "Cloak_on", "Gloves_on"),
        *("Helmet_on", "Ring_on", "Shield_on", "Shirt_on", "set_wear"),
    ),
    "drawing": ("assign_graphics",),
    "dungeon": ("u_on_rndspot",),
    "eat": ("bite", "consume_tin", "cprefx", "done_eating", "eatcorpse", "eatspecial"),
    "end": ("panic",),
    "files": ("config_erradd", "config_error_nextline", "read_config_file"),
    "mkobj": ("splitobj",),
    "mon": ("m_detach", "xkilled"),
    "options": ("parsebindings", "parseoptions", "parsesymbols"),
    "pickup": ("pickup",),
    "pline": ("impossible",),
    "read": ("recharge",),
    "sp_lev": ("get_location",),
    "termcap": ("cl_end", "clear_screen"),
    "wield": ("ready_weapon", "wield_tool"),
    "windows": ("choose_windows",),
    "wintty": ("dmore", "docorner", "process_menu_window", "process_text_window"),
}

#: Static functions and variables that native/game/ uses.
EXPOSED = {"cmd": ("accept_menu_prefix",), "region": ("n_regions",), "timeout": ("timer_base",)}
_EXPOSED_TO_SHORTCUTS = {
    "display": ("gbuf", "gbuf_start", "gbuf_stop"),
    "dogmove": ("could_reach_item",),
    "dungeon": ("find_mapseen",),
    "vision": ("get_unused_cs", "left_ptrs", "right_ptrs", "view_from", "viz_clear"),
    "wintty": ("tty_status",),
}

#: Patterns of the tables that are never written. As a shortcut, all games share them, and a write
#: faults.
SHARED = {
    "botl": ("fieldids_alias", "initblstats"),
    "cmd": ("extcmdlist", "levltyp"),
    "decl": ("c_color_names", "c_common_strings", "c_obj_colors", "materialnm"),
    "drawing": ("loadsyms",),
    "eat": ("foodwords",),
    "end": ("deaths", "ends", "vanqorders"),
    "invent": ("names",),
    "mklev": ("trap_engravings",),
    "mkobj": ("obj_state_names", "sanity_check_worn.wearbits"),
    "mplayer": ("developers",),
    "objects": ("obj_descr",),
    "objnam": ("badman.no_m[ae]n", "Japanese_items", "one_off", "wrp"),
    "options": ("wc2?_options",),
    "pager": ("help_menu_items",),
    "polyself": (r"mbodypart.\w+_parts",),
    "pray": ("hallu_gods",),
    "read": (r"\w+.\w+_msgs",),
    "rip": ("rip_txt",),
    "tile": ("glyph2tile",),
    "u_init": ("inv_subs",),
    "vision": ("circle_data",),
    "windows": ("genl_status_update.fieldorder", "hup_procs"),
    "wintty": ("conditions", "encvals", "tty_procs"),
    "zap": ("wishcmdassist.wishinfo",),
}

#: All that a game may call outside its own code. None of it keeps any state.
HOST_FUNCTIONS = frozenset(
    "memchr memcmp memcpy memmove memset strchr strcmp strlen strncmp strnlen strrchr strstr "
    "prepare_stack switch_stack "
    # Only a user's own source is given these.
    "atof sscanf strcasecmp strcspn strncasecmp strpbrk strspn strtod strtok_r strtol strtoul "
    "format_rare_conversion write_to_stderr".split()
)

#: From a module's text and a name, to the new text and how many places changed.
_Change = Callable[[str, str], tuple[str, int]]


def relink(module: Module, takes_shortcuts: bool) -> Module:
    changes: list[tuple[_Change, Mapping[str, Sequence[str]]]]
    changes = [(_replace, REPLACED), (_expose, EXPOSED)]
    if takes_shortcuts:
        changes += [
            (_replace, shortcuts.WRAPPED),
            (_expose, _EXPOSED_TO_SHORTCUTS),
            (_share, SHARED),
        ]
    text = module.text
    for change, table in changes:
        for name in table.get(module.name, ()):
            text, count = change(text, name)
            if not count:
                raise BuildError(f"the game's {module.name}.c no longer defines {name}")
    return Module(module.name, text)


def _replace(text: str, name: str) -> tuple[str, int]:
    return re.subn(
        rf"(?m)^define (?:internal|hidden) ([^@\n]*)@{name}(\(.*\))(.* \{{)$",
        rf"declare hidden \1@{name}\2\ndefine hidden \1@stock_{name}\2\3",
        text,
    )


def _expose(text: str, name: str) -> tuple[str, int]:
    return re.subn(rf"(?m)^(@{name} =|define(?=[^@\n]*@{name}\()) internal ", r"\1 hidden ", text)


def _share(text: str, name: str) -> tuple[str, int]:
    return re.subn(rf"(?m)^(@{name} = (?:internal|hidden)) global ", r"\1 constant ", text)


def set_apart(module: Module, names: Set[str]) -> Module:
    """Renames what a user's own source adds, so that it cannot clash with a name of ours."""
    if not names & (module.variable_names | module.functions("declare") | module.exports):
        return module
    text = REFERENCE.sub(lambda r: f"@own.{r['name']}" if r["name"] in names else r[0], module.text)
    return Module(module.name, text)


def check_self_contained(modules: Mapping[str, Module]) -> None:
    """The host's libc would keep state outside the game's block, so a call to it fails here.

    `modules` are by the paths of their sources.
    """
    available = {*HOST_FUNCTIONS, "globals_layout"}
    for module in modules.values():
        available |= module.functions("define") | module.globals.keys()
    users = {
        name: path
        for path, module in modules.items()
        for name in (module.functions("declare") | module.variable_names) - available
        if not name.startswith("llvm.")
    }
    if users:
        listed = ", ".join(f"{name} (in {users[name]})" for name in sorted(users))
        raise BuildError(f"the game uses what is undefined: {shorten(listed, 400)}")
    for path, module in modules.items():
        if {"llvm.global_ctors", "llvm.global_dtors"} & module.variable_names:
            raise BuildError(f"{path} has a constructor, which would run in no game")
        if "llvm.threadlocal.address.p0" in module.functions("declare"):
            raise BuildError(
                f"{path} has a thread-local variable, but a game can move between threads",
                "Make it an ordinary global, of which each game has its own.",
            )


def check_signatures(modules: Sequence[Module]) -> None:
    """Our function would drop an argument that NetHack's has gained."""
    signatures = {name: types for module in modules for name, types in module.signatures.items()}
    for module, names in REPLACED.items():
        for name in names:
            if signatures[name] != signatures[f"stock_{name}"]:
                raise BuildError(
                    f"nlectl wraps {name} in the game's {module}.c, which no longer has the same "
                    "parameters or result"
                )
