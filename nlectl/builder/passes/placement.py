"""Decides where each mutable global lies in a game's block."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from nlectl.builder.passes.ir import Global, Module, aligned
from nlectl.errors import BuildError

#: What a screen description may write, and native/game/look.c puts back: all the
#: globals of these modules, and these single ones.
UNDONE_MODULES = frozenset(
    "do_name hacklib light makemon mapglyph mkobj objnam pager rnd rumors shk shknam timeout "
    "game_libc_files game_libc_heap".split()
)
UNDONE_GLOBALS = frozenset({"bhitpos", "context", "iflags", "otg_temp", "u"})
_UNDONE_KEYS = {("", name) for name in UNDONE_GLOBALS}

#: Nearly every step uses these, and many of the numbers and small structures that `_is_hot` adds.
#: They lie side by side, on few pages, and a batch prefetches them before it steps each game.
HOT = frozenset(
    "context cs_rows0 cs_rows1 dungeon_topology dungeons flags iflags last last_message "
    "parse.in_line prevmsg program_state tc_lcl_data toplines u utrack viz_clear_rows windowprocs "
    "wins youmonst".split()
)

#: Most steps use a little of these. They come next, so that a step touches fewer pages.
WARM = frozenset(
    "Cmd blstats could_see lastseentyp left_ptrs right_ptrs showsyms spl_book urole "
    "viz_clear".split()
)

#: These start as zeros, and few games write to them, or to more than the start of `rooms`. They lie
#: side by side, on pages that take up no memory until they are written.
RARE = re.compile(
    r"rooms|amulets|cond_hilites|configfile|dumplog_\w+|fqn_\w+|gems|level_info|ptrbuf|SpLev_Map"
    r"|status_hilites|wgrowtime|wheads|wizkit|wtails|(do_statusline\d|dfeature_at|from_what|gulpum"
    r"|get_rnd_toptenentry|regex_error_desc|splitsubfields|\w+2str)\.\w+"
)

_PAGE = 4096

#: The rest of a block is its heap.
SIZE_LIMIT = 4 << 20

#: A module's name and a static variable's, or "" and an external one's.
Key = tuple[str, str]


@dataclass(frozen=True)
class Placement:
    offsets: dict[Key, int]
    undo_size: int
    hot: range
    end: int
    #: The offsets of the words that a restore may relocate, in order.
    pointers: tuple[int, ...]
    #: What a user's own source adds to the variables that a description may write.
    added_undone: range

    def offsets_used_by(self, module: Module) -> dict[str, int]:
        keys = (_key(module, name) for name in sorted(module.variable_names))
        return {key[1]: self.offsets[key] for key in keys if key in self.offsets}


def place_globals(
    modules: Sequence[Module],
    ours: Collection[str],
    start: int,
    pinned: Sequence[Module] | None = None,
) -> Placement:
    """`ours` names the modules of native/game/. Their variables lie apart from NetHack's, in
    padded groups, so that a new one seldom moves any of NetHack's, which would recompile it.

    For the same reason, a user's own source is laid out as its `pinned` modules were, and what it
    adds or resizes comes after them.
    """
    missing = UNDONE_MODULES - {module.name for module in modules}
    missing |= UNDONE_GLOBALS - {name for module in modules for name in module.globals}
    if missing:
        raise BuildError(f"the game's source no longer has {', '.join(sorted(missing))}")

    variables = _per_game_variables(modules)
    planned = _per_game_variables(pinned) if pinned else variables
    nethacks = [pair for pair in planned if pair[0].name not in ours]
    # NetHack uses some of our external variables, so no static one comes before those.
    own = sorted((p for p in planned if p[0].name in ours), key=lambda p: p[1].is_local)
    offsets: dict[Key, int] = {}

    def place(group: Iterable[tuple[Module, Global]], at: int, multiple: int = 16) -> int:
        return at + aligned(_place(group, at, offsets) - at, multiple)

    # Each call places what no earlier call has. The order is: undone and cold, undone and hot,
    # hot, warm, other values, other zeros, rare, and ours. So both the undone and the hot variables
    # form one range.
    undone, own_undone = ([p for p in group if _is_undone(*p)] for group in (nethacks, own))
    by_size = sorted(nethacks, key=_size)
    end = place((pair for pair in undone if not _is_hot(*pair)), start)
    hot_start = place((pair for pair in own_undone if not _is_hot(*pair)), end, multiple=256)
    end = place(own_undone, hot_start, multiple=64)
    undo_end = place(sorted(undone, key=_size, reverse=True), end)
    own_start = place((pair for pair in by_size if _is_hot(*pair)), undo_end)
    hot_end = place((pair for pair in own if _is_hot(*pair)), own_start)
    end = own_start + aligned(hot_end - own_start, 1024)
    end = place((pair for pair in by_size if pair[1].name in WARM), end)
    end = place((pair for pair in by_size if not pair[1].starts_as_zeros), end)
    end = place((pair for pair in by_size if not RARE.fullmatch(pair[1].name)), end)
    end = place(own, aligned(place(reversed(by_size), end), _PAGE))
    added_undone = range(end, end)
    if pinned:
        unchanged = _sizes(planned).items() & _sizes(variables).items()
        offsets = {key: offsets[key] for key, _ in unchanged}
        added_undone = range(end, place((pair for pair in variables if _is_undone(*pair)), end))
        end = place(variables, added_undone.stop)
    if end - start > SIZE_LIMIT:
        raise BuildError(f"the game's variables take more than the limit of {SIZE_LIMIT:,} bytes")
    pointers = {
        offsets[_key(module, variable.name)] + offset
        for module, variable in variables
        for offset in module.pointers_in(variable)
    }
    hot = range(hot_start, hot_end)
    return Placement(offsets, undo_end - start, hot, end, tuple(sorted(pointers)), added_undone)


def _sizes(variables: Iterable[tuple[Module, Global]]) -> dict[Key, int]:
    return {_key(module, v.name): module.size_of(v) for module, v in variables}


def _is_undone(module: Module, variable: Global) -> bool:
    return module.name in UNDONE_MODULES or _key(module, variable.name) in _UNDONE_KEYS


def _size(variable: tuple[Module, Global]) -> int:
    return variable[0].size_of(variable[1]).bit_length()


def _is_hot(module: Module, variable: Global) -> bool:
    small = 32 if variable.starts_as_zeros else 8  # a larger one with a value is mostly a table
    return variable.name in HOT or module.size_of(variable) <= small


def _key(module: Module, name: str) -> Key:
    variable = module.globals.get(name)
    return (module.name if variable and variable.is_local else "", name)


def _per_game_variables(modules: Sequence[Module]) -> list[tuple[Module, Global]]:
    """The mutable globals, and the constants that point at them, however indirectly."""
    every = [(module, variable) for module in modules for variable in module.globals.values()]
    per_game = {_key(module, v.name) for module, v in every if not v.is_constant}
    pointers = {
        _key(module, v.name): {_key(module, name) for name in v.references}
        for module, v in every
        if v.is_constant and "@" in v.definition
    }
    while more := {key for key, targets in pointers.items() if targets & per_game} - per_game:
        per_game |= more
    return [(module, v) for module, v in every if _key(module, v.name) in per_game]


def _place(variables: Iterable[tuple[Module, Global]], end: int, offsets: dict[Key, int]) -> int:
    for module, variable in variables:
        key, size = _key(module, variable.name), module.size_of(variable)
        if key not in offsets:
            # Aligned by size alone, so that the layout is the same on every target.
            offsets[key] = aligned(end, min(16, 1 << max(size, 1).bit_length() - 1))
            end = offsets[key] + size
    return aligned(end, 16)
