"""The worker's main loop: reads a JSON request from each line of stdin, and writes a reply."""

from __future__ import annotations

import hashlib
import importlib
import json
import os
import signal
import time
import traceback
from pathlib import Path
from typing import Any

from nlectl.errors import LevelError, NlectlError
from nlectl.portable.navigation.level_names import Level, parse_level
from nlectl.portable.navigation.teleport import LevelAbsent, needs_menu, teleport
from nlectl.portable.stress_worker.checks import check_leak, check_repeatable
from nlectl.portable.stress_worker.engine import SCREEN_KEYS, Crashed, Engine
from nlectl.portable.stress_worker.journal import ARRIVED, KEY_COUNT, TRIAL, Journal
from nlectl.portable.stress_worker.policy import Policy
from nlectl.portable.stress_worker.trace import trace

_DETERMINISM_CHECK_EVERY = 32  # trials


def serve(engine_class: str, journal_descriptor: int) -> None:
    """`engine_class` names a subclass of `Engine`, as "module:Class"."""
    # A game may read or write the standard streams, so requests and replies use copies of them.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def send_reply(reply: Any) -> None:
        print(json.dumps(reply), file=replies, flush=True)

    try:
        engine_type = _imported(engine_class)
        engine_type.prepare_process(send_reply)
        handler = _RequestHandler(engine_type, Journal(journal_descriptor))
        path = engine_type.library_path
        library_sha256 = path and hashlib.sha256(Path(path).read_bytes()).hexdigest()
        send_reply(
            {"version": engine_type.version, "library_path": path, "library_sha256": library_sha256}
        )
        ended = time.process_time()
        for line in requests:
            request = json.loads(line)
            reply = getattr(handler, request.pop("method"))(**request)
            signal.setitimer(signal.ITIMER_PROF, 0)
            began, ended = ended, time.process_time()
            send_reply({**reply, "cpu_seconds": ended - began})
    except NlectlError as error:
        send_reply({"error": str(error), "type": type(error).__name__})
    except Exception as error:
        traceback.print_exc()
        send_reply({"error": f"{type(error).__name__}: {error}", "type": type(error).__name__})


def _imported(path: str) -> Any:
    module, _, name = path.partition(":")
    return getattr(importlib.import_module(module), name)


class _RequestHandler:
    """Each public method is a request."""

    def __init__(self, engine_type: Any, journal: Journal) -> None:
        self._engine_type, self._journal = engine_type, journal
        self._cached: tuple[Any, Engine] | None = None
        self._policy = Policy({})

    def _engine(self, *arguments: Any) -> Engine:
        """Reuses the last request's engine if it was made with the same arguments."""
        if self._cached and self._cached[0] != arguments:
            self._cached[1].close()
            self._cached = None
        self._cached = self._cached or (arguments, self._engine_type(self._journal, *arguments))
        return self._cached[1]

    def call(self, function: str, **arguments: Any) -> Any:
        """For what only nlectl's engine can do. `function` is "module:name"."""
        return _imported(function)(self._journal, **arguments)

    def trace(self, **request: Any) -> dict[str, Any]:
        return trace(self._engine_type, self._journal, **request)

    def set_vocabulary(self, vocabulary: dict[str, list[str]]) -> dict[str, Any]:
        self._policy = Policy(vocabulary)
        return {}

    def trials(
        self,
        settings: dict[str, Any],
        level: dict[str, Any] | None,
        seeds: list[tuple[int, int]],
        key_count: int,
        for_leaks: bool,
        with_keys: bool = False,
    ) -> dict[str, Any]:
        """For each trial: its arrival, its peak stack use, its crashes, and why it missed."""
        goal, results, keys = Level(**level) if level else None, [], []
        with_screen = bool(goal and needs_menu(goal) and self._engine_type.reads_menus_on_screen)
        engine = self._engine(settings, 1, SCREEN_KEYS if with_screen else ())
        counters = self._journal.counters
        engine.measures_reset = goal in (None, parse_level("1"))  # which makes that level
        for index, (trial, seed) in enumerate(seeds):
            counters[TRIAL], counters[ARRIVED] = index, False
            arrival, peak, crashes, miss = "missed", None, [], None
            try:
                engine.reset(seed)
                arrival, miss = teleport_outcome(engine, goal) if goal else ("reached", None)
                if arrival == "reached":
                    engine.note_arrival()
                    if key_count:
                        self._policy.play(engine, seed, key_count)
                peak = engine.stack_peak()
                if for_leaks or trial % _DETERMINISM_CHECK_EVERY == 0:
                    game = {"seed": seed, "keys": self._journal.keys_pressed().hex()}
                    (check_leak if for_leaks else check_repeatable)(engine, game)
            except Crashed as crashed:
                crashes.append(crashed.to_json())
            crashes += engine.undefined_behaviour()
            report = self._journal.report
            results.append((arrival, peak, list(map(report, crashes)), miss and report(miss)))
            if with_keys:
                keys.append(self._journal.keys_pressed().hex())
        return {"trials": results, "keys": keys}

    def replay(
        self, settings: dict[str, Any], game: dict[str, Any], check: str | None, hang_factor: float
    ) -> dict[str, Any]:
        """The journal tells whether the hero was ever on the game's level, even after a crash."""
        counters = self._journal.counters
        counters[ARRIVED] = False
        observed = tuple(game["observations"])
        engine, crashes = self._engine(settings, hang_factor, observed), []
        goal = game.get("arrival") and Level(**game["level"])
        try:
            for _ in engine.replaying(game):
                if goal and _has_arrived(engine, goal, game["arrival"]):
                    counters[ARRIVED] = True
            if check == "leak":
                check_leak(engine, game)
            elif check == "nondeterminism":
                check_repeatable(engine, game)
            elif check == "missed":  # the keys were chosen for a game that went wrong
                engine.reset(game["seed"])
                _, miss = teleport_outcome(engine, Level(**game["level"]))
                crashes += [miss] if miss else []
            elif check == "teleport":
                _, miss = teleport_outcome(engine, Level(**game["level"]))
                counters[ARRIVED] = not miss
        except Crashed as crashed:
            crashes.append(crashed.to_json())
        return {
            "crashes": crashes + engine.undefined_behaviour(),
            "screen": engine.screen() if set(SCREEN_KEYS) <= set(observed) else None,
            "key_count": counters[KEY_COUNT],
            "ended": engine.done,
        }


def _has_arrived(engine: Engine, level: Level, arrival: list[int]) -> bool:
    """A depth may lie in either of two branches, and a special level's name tells no place."""
    is_depth = level.branch is None and not level.name
    return engine.depth() == level.number if is_depth else engine.place() == arrival


def teleport_outcome(engine: Engine, level: Level) -> tuple[str, dict[str, Any] | None]:
    try:
        teleport(engine, level)
    except LevelAbsent:
        return "absent", None
    except LevelError as error:
        return "missed", Crashed("missed", error.message).to_json()
    return "reached", None
