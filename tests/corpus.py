"""Games recorded from the nle 1.3.0 x86-64 Linux wheel, and the means to hold ours against them.

Each is a reproducer with a running CRC-32 of its observations, noted every STRIDE frames and at the
end. The frame after a game's last key is left out. record_parity.py writes them.

The games named "autoascend" were played by the AutoAscend bot of Maciej and Michał Sypetkowski. The
others come from a guided corpus, and those that run the most lines for their keys are first.
"""

import gzip
import json
import zlib
from itertools import pairwise
from pathlib import Path

import nlectl
from nlectl.engine.reproducer import history_from_json, settings_from_json

DATA = Path(__file__).with_name("data")
PARITY_FILE = DATA / "parity.jsonl.gz"
STRIDE = 25
# Every key but screen_descriptions, which changes nle's game.
KEYS = tuple(
    "glyphs chars colors specials blstats message program_state internal inv_glyphs "
    "inv_letters inv_oclasses inv_strs tty_chars tty_colors tty_cursor misc".split()
)


def read_games(path):
    with gzip.open(path, "rt") as lines:
        return {case["name"]: {"format": 1, **case} for case in map(json.loads, lines)}


def key_count(case):
    return len(case["keys"]) // 2


def opening(case, strides):
    """The same game, up to one of its checksums."""
    crc = case["crc"][: strides + 1]
    keys = case["keys"][: 2 * STRIDE * strides]
    assert keys != case["keys"]
    return {**case, "keys": keys, "ends": False, "crc": [*crc, crc[-1]]}


def sample(keys):
    """About this many keys: a tenth from the bot's openings, and the rest from the first games."""
    cases = [opening(case, keys // 10 // len(BOT_GAMES) // STRIDE) for case in BOT_GAMES.values()]
    left = keys - sum(map(key_count, cases))
    for case in GAMES.values():
        if left > 0 and case["name"] not in BOT_GAMES:
            cases.append(case)
            left -= key_count(case)
    return cases


def without_openings(games):
    """Leaves out each game that another one continues, as many in a guided corpus do."""
    spelled = {
        name: json.dumps({**game, "keys": None}, sort_keys=True) + game["keys"]
        for name, game in games.items()
    }
    pairs = pairwise([*sorted(games, key=spelled.get), None])
    return {a: games[a] for a, b in pairs if not spelled.get(b, "").startswith(spelled[a])}


def in_parts(cases, count):
    """As parameters, since a test for each of so many short games would be slow."""
    return [list(cases)[start::count] for start in range(count)]


GAMES = read_games(PARITY_FILE)
BOT_GAMES = {name: case for name, case in GAMES.items() if name.startswith("autoascend")}
_BY_LENGTH = sorted((case for case in GAMES.values() if case["wizard"]), key=key_count)
LONGEST_IN_WIZARD_MODE = _BY_LENGTH[-1]
#: For a test that spends more on each game than on each key.
LONG_GAMES = {
    case["name"]: case
    for case in (*(opening(case, 100) for case in BOT_GAMES.values()), *_BY_LENGTH[-16:])
}


def new_game(case, keys=KEYS):
    return nlectl.Game.from_settings(settings_from_json(case), keys)


def seeds(case):
    return history_from_json(case).seeds


def frames(game, case):
    yield game.reset(seeds(case))
    for key in bytes.fromhex(case["keys"]):
        frame = game.step(key)
        if game.done:
            return
        yield frame


def moving_frames(games, case, keys_between_moves=1):
    """As `frames`, but the game is restored into each of `games` in turn. The first one has it."""
    yield games[0].reset(seeds(case))
    for index, key in enumerate(bytes.fromhex(case["keys"])):
        if index % keys_between_moves == 0:
            games.append(games.pop(0))
            games[0].restore(games[-1].snapshot())
        frame = games[0].step(key)
        if games[0].done:
            return
        yield frame


def checksums(observations, keys=KEYS):
    crc, noted = 0, []
    for index, frame in enumerate(observations):
        crc = zlib.crc32(b"".join([frame[key] for key in keys]), crc)
        if index % STRIDE == 0:
            noted.append(crc)
    return [*noted, crc]


def frozen(observation):
    """A copy that compares with ==."""
    return {key: array.tobytes() for key, array in observation.items()}


def press(game, keys):
    for key in keys:
        game.step(key)
    return game.observation
