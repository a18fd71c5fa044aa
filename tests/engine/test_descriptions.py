"""screen_descriptions changes nle's game, so it is compared while nle's two games agree."""

from corpus import GAMES, KEYS, frames, new_game
from nle_side import checksums
from reference import needs_the_wheel, on_nle

import nlectl

WITH_DESCRIPTIONS = (*KEYS, "screen_descriptions")


def nle_call(case):
    parts = zip(("role", "race", "align", "gender"), case["character"].split("-"), strict=False)
    options = [f"{name}:{value}" for name, value in parts] if case["wizard"] else []
    return {
        "seeds": (case["seed"], case["seed"], None),
        "keys": bytes.fromhex(case["keys"])[:700],
        "observation_keys": WITH_DESCRIPTIONS,
        "playername": f"Agent-{case['character']}",
        "options": [*nlectl.DEFAULT_OPTIONS, *options],
        "wizard": case["wizard"],
    }


@needs_the_wheel
def test_descriptions_are_nles():
    compared = 0
    results = on_nle("raw_game", [nle_call(case) for case in GAMES.values()])
    for case, theirs in zip(GAMES.values(), results, strict=True):
        ours = map(checksums, frames(new_game(case, WITH_DESCRIPTIONS), case))
        for index, (mine, nles) in enumerate(zip(ours, theirs, strict=False)):
            if any(mine[key] != nles[key] for key in KEYS):
                break
            assert mine == nles, (case["name"], index)
            compared += 1
    assert compared > 10_000
