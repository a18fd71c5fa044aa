"""A program that starts a level on which NetHack divides by zero, and what it must print."""

from corpus import DATA

from nlectl.levels.compiler import level_files

EXPECTED = "fault, arithmetic error, in RND at nethack/src/rnd.c:64\n" * 40


def program():
    """It holds the compiled level, because qemu-user cannot start an arm64 lev_comp."""
    return f"""
import nlectl

game = nlectl.Game(data_files={level_files(DATA / "divide-by-zero.des")!r})
for seed in range(40):
    try:
        game.reset(seed=seed)
    except nlectl.GameCrashed as crash:
        at = next(f for f in nlectl.symbolize(crash.addresses) if f.file.startswith("nethack/"))
        print(f"{{crash.kind}}, {{crash.detail}}, in {{at.function}} at {{at.file}}:{{at.line}}")
    if reports := nlectl.undefined_behaviour(game):
        print(reports[-1])
"""
