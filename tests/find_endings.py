"""Finds episodes of the named tasks that succeed and that fail, for data/minihack-endings.jsonl.

To find them anew: python find_endings.py [PART_OF_AN_ID...]

The search goes back to the snapshot of a state that it has seldom tried, and acts at random.
"""

import json
import random
import re
import sys
from pathlib import Path

from named_tasks import make, own_puzzles
from push_boulders import solve

import nlectl
from nlectl.envs import StepStatus
from nlectl.minihack_tasks import NAMED

FILE = Path(__file__).parent / "data/minihack-endings.jsonl"
MOVES = "hjklyubn"
PRAY = chr(nlectl.actions.Command.PRAY)
#: For each seed, and for other endings once there is a success.
TRIES, FURTHER_TRIES, SEEDS = 2000, 150, 8
#: minihack describes the screen in this task, which changes its game in the episodes of seed 0.
FIRST_SEEDS = {"MiniHack-Sink-Distr-v0": 1}
_SHOWN = ("chars", "blstats", "inv_letters")


def arguments_of(task):
    return {"levels_dir": own_puzzles().name} if "Boxoban" in task else {}


def load():
    """Each has a task, a seed, keys, a status, and the rewards that were no mere penalty."""
    return [json.loads(line) for line in FILE.read_text().splitlines()]


def keys_of(ending):
    """In the file, "k{90}" stands for that many of the key."""
    return re.sub(r"(.)\{(\d+)\}", lambda run: run[1] * int(run[2]), ending["keys"])


def is_no_penalty(reward):
    return abs(reward) > 0.05


class Search:
    def __init__(self, task, seed):
        self.task, self.seed, self.rng = task, seed, random.Random(seed)
        self.limit = NAMED[task].max_episode_steps
        arguments = {"observation_keys": _SHOWN, "copy": False, **arguments_of(task)}
        self.env = make(task, **arguments).unwrapped
        self.actions = {chr(key): index for index, key in enumerate(self.env.actions)}
        self.seen = self.env.reset(seed=seed)[0]
        empty_handed = make(task, **arguments, autopickup=False).reset(seed=seed)[0]
        self.first_items = set(empty_handed["inv_letters"].tolist())
        self.start = self.env.snapshot()
        self.endings = {}

    def press(self, keys, paid, more):
        """Returns the keys and the rewards so far, and whether the episode goes on."""
        for key in more:
            _, reward, ended, _, info = self.env.step(self.actions[key])
            keys, paid = keys + key, paid + (round(reward, 1),) * is_no_penalty(reward)
            if ended or len(keys) == self.limit - 1:
                kind = int(info["end_status"]), round(sum(paid), 1)
                if ended and (kind not in self.endings or len(keys) < len(self.endings[kind][0])):
                    self.endings[kind] = keys, paid
                return keys, paid, False
        return keys, paid, True

    def deed(self):
        """The keys of one whole command."""
        rng, move = self.rng, self.rng.choice([key for key in MOVES if key in self.actions])
        items = sorted(set(self.seen["inv_letters"].tolist()) - self.first_items)
        item = chr(rng.choice(items)) if items else "f"
        deeds = [",", "ey", "qy", "a", f"{PRAY}y", f"\x04{move}" * 3, "sss"]
        if items:
            deeds += [f"{command}{item}" for command in "qrwW"]
            deeds += [f"P{item}r", f"z{item}{move}", f"z{item}{move}", f"a{item}y{move}"]
        deeds = [deed for deed in deeds if set(deed) <= self.actions.keys()]
        return rng.choice(deeds) if deeds and rng.random() < 0.25 else move * rng.randint(1, 4)

    def cell(self, paid):
        stats, chars, t = self.seen["blstats"].tolist(), self.seen["chars"].tobytes(), nlectl.tables
        place = [stats[i] for i in (t.NLE_BL_X, t.NLE_BL_Y, t.NLE_BL_CONDITION, t.NLE_BL_EXP)]
        items = len(self.seen["inv_letters"].tobytes().rstrip(b"\0"))
        return *place, min(items, len(self.first_items) + 1), chars.count(b"}") // 2, sum(paid)

    def has_succeeded(self):
        return any(
            status == StepStatus.TASK_SUCCESSFUL and paid > 0 for status, paid in self.endings
        )

    def explore(self, keys=""):
        keys, paid, goes_on = self.press("", (), keys)
        if not goes_on:
            return
        cells = {self.cell(paid): [0, keys, paid, self.env.snapshot()]}
        tries, pool = TRIES, [*cells.values()]
        further = FURTHER_TRIES * (
            10 if NAMED[self.task].rule in ("explore_maze", "sokoban") else 1
        )
        while (tries := min(tries, further if self.has_succeeded() else tries) - 1) > 0:
            chosen = min(self.rng.choices(pool, k=20), key=lambda entry: entry[0])
            chosen[0] += 1
            _, keys, paid, snapshot = chosen
            self.env.restore(snapshot)
            for _ in range(8):
                keys, paid, goes_on = self.press(keys, paid, self.deed())
                if not goes_on:
                    break
                if (cell := self.cell(paid)) not in cells:
                    pool.append(cells.setdefault(cell, [0, keys, paid, self.env.snapshot()]))
                elif len(keys) < len(cells[cell][1]):
                    cells[cell][1:] = keys, paid, self.env.snapshot()

    def too_late(self, keys, paid):
        """The same success, held up by a key that takes no time until it is the limit's step."""
        for at in range(len(keys)):
            for key in (key for key in (*MOVES, ",") if key in self.actions):
                self.env.restore(self.start)
                steps = [self.env.step(self.actions[each]) for each in keys[:at]]
                turns = steps[-1][4]["turns"] if steps else 1
                if (step := self.env.step(self.actions[key]))[2] or step[4]["turns"] != turns:
                    continue
                wait = key * (self.limit - len(keys))
                for each in wait[1:] + keys[at:]:
                    if (step := self.env.step(self.actions[each]))[2]:
                        break
                is_on_time = self.env.snapshot().steps == self.limit
                if is_on_time and step[4]["end_status"] == StepStatus.TASK_SUCCESSFUL:
                    return {(int(StepStatus.ABORTED), 0): (keys[:at] + wait + keys[at:], paid[:-1])}
        return {}


def find(task):
    """The best and the worst success, a death, and a success that comes one step too late."""
    for seed in range(FIRST_SEEDS.get(task, 0), SEEDS):
        search = Search(task, seed)
        is_puzzle = NAMED[task].rule in ("sokoban", "boxoban")
        if is_puzzle and (solution := solve(search.seen["chars"])):
            search.explore(solution)
            search.env.restore(search.start)
        search.explore()
        if search.has_succeeded() or is_puzzle:
            break
    successes = sorted(kind for kind in search.endings if kind[0] == StepStatus.TASK_SUCCESSFUL)
    deaths = sorted(search.endings.keys() - successes)
    kept = {kind: search.endings[kind] for kind in successes[-1:] + successes[:1] + deaths[-1:]}
    if successes:
        kept |= search.too_late(*kept[successes[-1]])
    for (status, _), (keys, paid) in kept.items():
        short = re.sub(r"(.)\1{5,}", lambda run: f"{run[1]}{{{len(run[0])}}}", keys)
        name = StepStatus(status).name
        yield {"task": task, "seed": seed, "status": name, "paid": paid, "keys": short}


if __name__ == "__main__":
    for task in NAMED:
        if any(part in task for part in sys.argv[1:] or [""]):
            found = list(find(task))
            print(task, *(ending["status"] for ending in found), flush=True)
            endings = [ending for ending in load() if ending["task"] != task] + found
            endings.sort(key=lambda ending: list(NAMED).index(ending["task"]))
            FILE.write_text("".join(f"{json.dumps(ending)}\n" for ending in endings))
