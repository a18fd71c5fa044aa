"""Makes every loop spend from the step's budget, so that a hang ends alike on any machine."""

import re
from collections.abc import Mapping

from nlectl.build.passes.ir import Module
from nlectl.build.passes.per_game import find_block

_PLACE = re.compile(r"^(?:define |(?P<label>[\w.]+):|  br (?P<branch>.*))", re.MULTILINE)
_TARGET = re.compile(r"label %([\w.]+)")


def add_loop_budget(module: Module, block: Mapping[str, int]) -> Module:
    """Every cycle holds a branch to a label further up, so those branches pay."""
    labels_above: set[str] = set()

    def visit(place: re.Match[str]) -> str:
        if place["label"]:
            labels_above.add(place["label"])
        elif not place["branch"]:
            labels_above.clear()
        elif labels_above.intersection(_TARGET.findall(place["branch"])):
            location = re.search(r", !dbg !\d+", place["branch"])
            return f"  call void @spend_budget(){location[0] if location else ''}\n{place[0]}"
        return place[0]

    text = _PLACE.sub(visit, module.text)
    if "budget_spent" not in module.functions("define"):
        text += "declare hidden void @budget_spent() cold\n"
    return Module(module.name, text + _spend_budget(block))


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
