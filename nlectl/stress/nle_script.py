"""A reproducer as a short program that needs only nle."""

import inspect
import json
from collections.abc import Mapping
from typing import Any

from nlectl.defaults import DEFAULT_OPTIONS
from nlectl.engine import observations
from nlectl.engine.reproducer import observations_from_json
from nlectl.portable.stress_worker import nle_data
from nlectl.portable.stress_worker.nle_arguments import game_arguments, seed_arguments
from nlectl.stress.replay import Outcome, settings_json

_KEYS_PER_LINE = 20
_OBSERVED = ("glyphs", "blstats", "message", "tty_chars")

# Everything from the reproducer enters as a Python literal, so none of it can become code.
_SCRIPT = """\
# Expected: {expected}
{imports}

from nle import nethack


def supported_arguments(function, **arguments):  # older versions of nle take fewer
    return {{k: v for k, v in arguments.items() if k in inspect.signature(function).parameters}}


SETTINGS = dict(
{settings}
)
KEYS = (
{keys}
)
RESEEDS = {reseeds!r}  # by the number of keys before them
WIZKIT = {wizkit}
{data_files}

{strictness}def play():
    game.set_initial_seeds{seeds!r}
    obs = game.reset(**supported_arguments(game.reset, **WIZKIT))
{first_check}    for count, key in enumerate(KEYS):
        if count in RESEEDS:
            game.set_current_seeds(*RESEEDS[count])
        obs, done = game.step(key)
{step_check}        if done:
            assert game.how_done().name != "PANICKED", "NetHack panicked"
            break
    return [array.tobytes() for array in obs]


faulthandler.enable()
OBSERVED = {observed}
game = nethack.Nethack(OBSERVED, **supported_arguments(nethack.Nethack, **SETTINGS))
{ending}
game.close()
"""
_IMPORTS = "import faulthandler\nimport inspect\nfrom pathlib import Path"
_DATA_IMPORTS = """\
from __future__ import annotations

import base64
import faulthandler
import inspect
import io
import struct
import tempfile
from pathlib import Path"""
_DATA_FILES = """\
DATA_FILES = {{
{files}
}}


{functions}

hackdir = tempfile.TemporaryDirectory()
files = {{name: base64.b64decode(text) for name, text in DATA_FILES.items()}}
make_hackdir(Path(nethack.nethack.HACKDIR), Path(hackdir.name), files)
SETTINGS["hackdir"] = hackdir.name
"""
_STRICTNESS = """\
def check_for_impossible():
    log = Path(game._vardir, "paniclog")
    text = log.read_text("latin-1") if log.exists() else ""
    assert ": impossible " not in text, text


"""
_PLAY_ONCE = 'play()\nprint("The game survived.")'
_ENDINGS = {
    "leak": """\
for games in range(1000, 6000, 1000):
    for _ in range(1000):
        play()
    peak = __import__("resource").getrusage(0).ru_maxrss
    print(games, "games: peak resident memory", peak)""",
    "nondeterminism": """\
assert play()[:3] == play()[:3], "the same seed and keys gave another game"
print("The two games were the same.")""",
}


def nle_script(reproducer: Mapping[str, Any], outcome: Outcome) -> str:
    settings, crash = settings_json(reproducer), outcome.crash
    keys = bytes.fromhex(reproducer["keys"])
    arguments = game_arguments(settings, DEFAULT_OPTIONS)
    arguments["options"] = _options_source(arguments["options"])
    wizkit_items = {"wizkit_items": settings["wizkit"]} if "wizkit" in settings else {}
    lines = [keys[start : start + _KEYS_PER_LINE] for start in range(0, len(keys), _KEYS_PER_LINE)]
    files, strict = settings.get("data_files"), settings.get("strict")
    check = "    check_for_impossible()\n" if strict else ""
    needed = [k for k in observations_from_json(reproducer) if k in observations.OBSERVATION_KEYS]
    return _SCRIPT.format(
        observed=json.dumps(list(dict.fromkeys([*_OBSERVED, *needed]))),
        imports=_DATA_IMPORTS if files else _IMPORTS,
        data_files=_data_files_source(files) if files else "",
        expected=ascii(f"{crash.signature} ({crash.detail})" if crash else "no crash")[1:-1],
        settings="\n".join(
            f"    {name}={value if name == 'options' else ascii(value)},"
            for name, value in arguments.items()
        ),
        keys="\n".join(f"    {line!r}" for line in lines or [b""]),
        reseeds={r["at"]: seed_arguments(r["seed"]) for r in reproducer.get("reseeds") or ()},
        wizkit=ascii(wizkit_items and {"options": wizkit_items, **wizkit_items}),
        seeds=seed_arguments(reproducer["seed"]),
        strictness=_STRICTNESS if strict else "",
        first_check=check,
        step_check=check and f"    {check}",
        ending=_ENDINGS.get(crash.kind if crash else "", _PLAY_ONCE),
    )


def _data_files_source(files: Mapping[str, str]) -> str:
    """The files, and the code with which the worker gives them to nle."""
    functions = inspect.getmembers(nle_data, inspect.isfunction)
    return _DATA_FILES.format(
        files="\n".join(f"    {name!a}: {text!a}," for name, text in files.items()),
        functions="\n\n".join(inspect.getsource(function) for _, function in functions),
    )


def _options_source(options: list[str]) -> str:
    """The options as Python source, in which nle's defaults appear as NETHACKOPTIONS."""
    count = len(DEFAULT_OPTIONS)
    if tuple(options[:count]) == DEFAULT_OPTIONS:
        return f"list(nethack.NETHACKOPTIONS) + {options[count:]!a}"
    return ascii(options)
