"""Counts loop iterations against a budget, so that a hang ends at one point on any machine."""

import re
from collections.abc import Mapping

from nlectl.builder.passes.ir import Module
from nlectl.builder.passes.per_game import find_block

_FUNCTION = re.compile(r"^define .*\n(?:(?!\}).*\n)*", re.MULTILINE)
_PLACE = re.compile(r"^(?:(?P<label>[\w.]+):|  br (?P<branch>.*))", re.MULTILINE)
_TARGET = re.compile(r"label %([\w.]+)")

# The first and last blocks of `for (...; counter < NUMBER; counter++)`, as clang writes them.
_TEST = re.compile(
    r".*\n  (%\d+) = load i32, ptr (?P<counter>%\d+),.*\n"
    r"  (%\d+) = icmp slt i32 \1, \d{1,4}\b.*\n  br i1 \3, label %\d+, label %(?P<exit>\d+)"
)
_STEP = (
    r"  (%\d+) = load i32, ptr {0},.*\n  (%\d+) = add i32 \1, 1\b.*\n  store i32 \2, ptr {0},.*\n\Z"
)


#: Hot functions whose loops all end soon, unless they walk a list, which may have become a cycle.
#: As a shortcut, only those walks are counted. A step is then about 5% faster.
_COUNTS_ONLY_LISTS = re.compile(
    r"[^@]*@(attacktype_fordmg|clear_glyph_buffer|clear_path|deepest_lev_reached|dmgtype_fromattack"
    r"|dochug|dog_move|dosearch0|eos|flush_screen|gettrack|isaac64_update|left_side"
    r"|lookaround|m_move|nh_timeout|recalc_mapseen|right_side|strncmpi|view_from)\("
)
_OUR_FINITE_MODULES = ("game_libc_format", "game_shortcuts_", "game_terminal")
_LIST_TEST = re.compile(r"icmp ne ptr %\d+, null")


def add_loop_budget(module: Module, block: Mapping[str, int], takes_shortcuts: bool) -> Module:
    is_ours = module.name.startswith(_OUR_FINITE_MODULES)

    def count_loops(function: re.Match[str]) -> str:
        is_finite = takes_shortcuts and bool(_COUNTS_ONLY_LISTS.match(function[0]))
        return _count_loops(function[0], counts_only_lists=is_ours or is_finite)

    text = _FUNCTION.sub(count_loops, module.text)
    if "budget_spent" not in module.functions("define"):
        text += "declare hidden void @budget_spent() cold\n"
    return Module(module.name, text + _spend_budget(block))


def _count_loops(function: str, counts_only_lists: bool) -> str:
    """Every cycle holds a branch to a label further up, so those branches are counted."""
    labels_above: dict[str, int] = {}

    def is_exempt(start: int, end: int) -> bool:
        if counts_only_lists:
            return not _LIST_TEST.search(function, start, function.index("\n  br ", start))
        return _must_end(function, start, end, labels_above)

    def visit(place: re.Match[str]) -> str:
        if place["label"]:
            labels_above[place["label"]] = place.start()
            return place[0]
        starts = [labels_above[t] for t in _TARGET.findall(place["branch"]) if t in labels_above]
        if all(is_exempt(start, place.start()) for start in starts):
            return place[0]
        location = re.search(r", !dbg !\d+", place["branch"])
        return f"  call void @spend_budget(){location[0] if location else ''}\n{place[0]}"

    return _PLACE.sub(visit, function)


def _must_end(function: str, start: int, end: int, labels_above: Mapping[str, int]) -> bool:
    """Whether this loop only counts a local variable up to a number. Those are exempt, which
    leaves the optimiser able to unroll and vectorise them.
    """
    loop = function[start:end]
    test = _TEST.match(loop)
    if not test or test["exit"] in labels_above:
        return False
    counter = test["counter"]
    # Nothing else can write the counter if its address is only ever loaded from and stored to.
    direct = rf"= load i32, ptr {counter},|store i32 \S+ ptr {counter},|lifetime.* {counter}\)|#dbg"
    mentions = re.findall(rf"^  (?!{counter} = alloca ).*{counter}\b.*", function, re.MULTILINE)
    return (
        f"  {counter} = alloca i32," in function
        and all(re.search(direct, line) for line in mentions)
        and len(re.findall(rf"store .*, ptr {counter},", loop)) == 1
        and bool(re.search(_STEP.format(counter), loop[loop.rindex("\n\n") :]))
    )


def _spend_budget(block: Mapping[str, int]) -> str:
    return f"""
define internal void @spend_budget() alwaysinline nounwind {{
{find_block("base", block)}
  %budget = getelementptr inbounds i8, ptr %base, i64 {block["STATE_START"]}
  %before = load i64, ptr %budget, align 8
  %after = add i64 %before, -1
  store i64 %after, ptr %budget, align 8
  %is_spent = icmp eq i64 %after, 0
  br i1 %is_spent, label %spent, label %done
spent:
  call void @budget_spent() cold nounwind
  br label %done
done:
  ret void
}}
"""
