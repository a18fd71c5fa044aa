"""Writes data/parity.jsonl.gz, with the checksums of the installed nle: record_parity.py [CORPUS]

With a guided corpus, it chooses the games anew, and keeps only the bot's. Without one, it records
the same games again.
"""

import gzip
import json
import sys
from contextlib import closing
from functools import partial
from itertools import takewhile
from pathlib import Path

from corpus import BOT_GAMES, GAMES, KEYS, PARITY_FILE, checksums, key_count

from nlectl.engine.reproducer import history_from_json, load_reproducer, settings_from_json, to_json
from nlectl.files import write_atomically
from nlectl.stress import edges
from nlectl.stress.comparison import Comparer, choose_reference
from nlectl.stress.coverage import Coverage
from nlectl.stress.folders import reproducers_in
from nlectl.stress.guided.shrink import cover
from nlectl.stress.judgement import HEAP_FILLS
from nlectl.stress.process import Target, Worker
from nlectl.stress.traces import Tracer

MOST_KEYS = 200_000  # of the games from the corpus
KEYS_FOR_A_RESET = 60


def plain(game):
    return to_json(settings_from_json(game), history_from_json(game))


def lines_of(games):
    """For each game's name, the set of lines that it runs."""
    target, lines = Target(profile="coverage"), {}
    coverage = Coverage(target.artifact())
    with closing(Worker(target)) as worker:
        for name, game in games.items():
            measure = "nlectl.stress.guided.in_worker:measure"
            (reply,) = worker.request("call", function=measure, games=[game], needs=None)["games"]
            lines[name] = edges.from_flags(coverage.reached_by(edges.decode(reply["edges"])))
    return lines


def choose(folder):
    """The games that add the most lines for their keys, and the bot's."""
    games = {path.stem: plain(load_reproducer(path)) for path in reproducers_in(folder)}
    games = {name: game for name, game in games.items() if "reseeds" not in game}
    lines = lines_of(games | BOT_GAMES)
    covered = 0
    for name in BOT_GAMES:
        covered |= lines[name]
    costs = {name: key_count(game) + KEYS_FOR_A_RESET for name, game in games.items()}
    left, chosen, keys = set(cover(costs, lines.get, covered)), [], 0
    while left and keys < MOST_KEYS:
        best = max(sorted(left), key=lambda n: (lines[n] & ~covered).bit_count() / costs[n])
        left.remove(best)
        chosen.append(best)
        covered, keys = covered | lines[best], keys + key_count(games[best])
    return {name: games[name] for name in chosen} | BOT_GAMES


def record(comparer, name, game):
    """None if not even its first frame can be compared. It is cut before one that cannot."""
    found = comparer.check(game)
    if found.crash:
        sys.exit(f"{name}: {found.crash.signature}, {found.crash.detail}")
    nle = Tracer(comparer.reference, game, [KEYS])
    comparable = range(found.frames if found.outcome == "same" else found.key_count)
    played, perturbed = nle.play(shown=comparable), nle.play(heap_fill=HEAP_FILLS[0])
    steady = list(takewhile(partial(played.agrees, perturbed), comparable))
    if len(steady) < len(played):
        print(f"{name} is cut before frame {len(steady)}: {found.reason or 'stale memory'}")
    if not steady:
        return None
    ends = played.fate(steady[-1]) == "ends"
    frames = [played.frames[at] for at in (steady[:-1] if ends else steady)]
    game = plain({**game, "keys": game["keys"][: 2 * steady[-1]]})
    return {"name": name, **game, "ends": ends, "crc": checksums(frames)}


def main(folder=None):
    games = choose(Path(folder)) if folder else GAMES
    nle = choose_reference("nle", None)
    with closing(Worker(Target())) as worker, closing(Comparer(worker, nle)) as comparer:
        cases = list(filter(None, (record(comparer, *game) for game in games.items())))
    text = "".join(json.dumps(case, separators=",:") + "\n" for case in cases)
    write_atomically(PARITY_FILE, gzip.compress(text.encode(), mtime=0))
    print(f"Recorded {len(cases):,} games with {sum(map(key_count, cases)):,} keys.")


if __name__ == "__main__":
    main(*sys.argv[1:])
