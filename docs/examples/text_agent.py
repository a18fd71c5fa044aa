"""Lets any function from text to text play NetHack.

Run it to be that function yourself: python text_agent.py
"""

from collections import deque
from collections.abc import Callable
from contextlib import suppress

import gymnasium

import nlectl

INSTRUCTIONS = """You are playing NetHack. Go down the stairs as far as you can, and stay alive.
Answer with one action, or with several on one line and a comma and a space between each two.
A single character is that key, as the "Keys:" line of a question lists them. The actions are:
"""


def play(model: Callable[[str], str], steps: int = 200, seed: int | None = None) -> float:
    """Returns BALROG's measure of how far the hero came."""
    keys = ["text", "scene"]
    env = gymnasium.make("nlectl/NetHackChallenge-v0", observation_keys=keys, progression=True)
    actions = env.unwrapped.action_descriptions
    system = INSTRUCTIONS + "\n".join(f"{name}: {line}" for name, line in actions.items())
    observation, info = env.reset(seed=seed)
    history: deque[str] = deque(maxlen=16)
    for _ in range(steps):
        reply = model("\n\n".join([system, "\n".join(history), observation["text"]])).strip()
        try:
            observation, _, terminated, truncated, info = env.step(reply.split(", "))
        except nlectl.ActionError as error:
            history.append(f"You answered {reply[:200]!r}, but {error}")
            continue
        history.append(f"You answered {reply!r}. {nlectl.describe(observation, ['message'])}")
        if info.get("unplayed"):
            history.append(info["stop_reason"])
        if terminated or truncated:
            break
    env.close()
    return float(info["progression"])


if __name__ == "__main__":
    with suppress(EOFError, KeyboardInterrupt):
        print(f"Progression: {play(lambda prompt: input(prompt + chr(10) + '> ')):.1%}")
