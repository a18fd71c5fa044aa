"""Answers each line of JSON on standard input with one on standard output."""

from __future__ import annotations

import importlib
import json
import os
import signal
import time
import traceback
from typing import Any

from nlectl.errors import LevelError, NlectlError
from nlectl.portable.navigation.level_names import Level
from nlectl.portable.navigation.teleport import LevelAbsent, NoWizardMode, needs_menu, teleport
from nlectl.portable.stress_worker.checks import check_leak, check_repeatable
from nlectl.portable.stress_worker.engine import Crashed, Engine
from nlectl.portable.stress_worker.journal import ARRIVED, KEY_COUNT, TRIAL, Journal
from nlectl.portable.stress_worker.policy import Policy

_REPLAYED_EVERY = 32  # trials


def serve(engine_class: str, journal_descriptor: int) -> None:
    """`engine_class` names a subclass of `Engine`, as "module:Class"."""
    # A game may read or write the standard streams, so the conversation moves off them.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def say(reply: Any) -> None:
        print(json.dumps(reply), file=replies, flush=True)

    try:
        module, _, name = engine_class.partition(":")
        engine_type = getattr(importlib.import_module(module), name)
        engine_type.prepare_process(say)
        worker = _Worker(engine_type, Journal(journal_descriptor))
        say({"version": engine_type.version})
        ended = time.process_time()
        for line in requests:
            request = json.loads(line)
            reply = getattr(worker, request.pop("do"))(**request)
            signal.setitimer(signal.ITIMER_PROF, 0)
            began, ended = ended, time.process_time()
            say({**reply, "cpu_seconds": ended - began})
    except NlectlError as error:
        say({"error": str(error), "type": type(error).__name__})
    except Exception as error:
        traceback.print_exc()
        say({"error": f"{type(error).__name__}: {error}", "type": type(error).__name__})


class _Worker:
    """Each public method is a request."""

    def __init__(self, engine_type: Any, journal: Journal) -> None:
        self._engine_type, self._journal = engine_type, journal
        self._open: tuple[Any, Engine] | None = None
        self._policy = Policy({})

    def _engine(self, *arguments: Any) -> Engine:
        if self._open and self._open[0] != arguments:
            self._open[1].close()
            self._open = None
        self._open = self._open or (arguments, self._engine_type(self._journal, *arguments))
        return self._open[1]

    def learn(self, words: dict[str, list[str]]) -> dict[str, Any]:
        self._policy = Policy(words)
        return {}

    def trials(
        self,
        setup: dict[str, Any],
        level: dict[str, Any] | None,
        seeds: list[tuple[int, int]],
        key_count: int,
        for_leaks: bool,
    ) -> dict[str, Any]:
        """Each trial gives its arrival, its stack's peak, and its crashes with their keys."""
        goal, results = Level(**level) if level else None, []
        with_screen = bool(goal and needs_menu(goal) and self._engine_type.reads_menus_on_screen)
        engine, counters = self._engine(setup, 1, with_screen), self._journal.counters
        for trial, seed in seeds:
            counters[TRIAL], counters[ARRIVED] = trial, False
            arrival, peak, crashes = "missed", None, []
            try:
                engine.reset(seed)
                arrival = _arrive(engine, goal) if goal else "reached"
                if arrival == "reached":
                    counters[ARRIVED] = True
                    if key_count:
                        self._policy.play(engine, seed, key_count)
                peak = engine.stack_peak()
                if for_leaks or trial % _REPLAYED_EVERY == 0:
                    game = {"seed": seed, "keys": self._journal.pressed().hex()}
                    (check_leak if for_leaks else check_repeatable)(engine, game)
            except Crashed as crashed:
                crashes.append(crashed.to_json())
            crashes += engine.undefined()
            for crash in crashes:
                crash["keys"] = self._journal.pressed().hex()
            results.append((arrival, peak, crashes))
        return {"trials": results}

    def replay(
        self, setup: dict[str, Any], game: dict[str, Any], check: str | None, patience: float
    ) -> dict[str, Any]:
        engine, crashes = self._engine(setup, patience, True), []
        try:
            engine.replay(game)
            if check == "leak":
                check_leak(engine, game)
            elif check == "nondeterminism":
                check_repeatable(engine, game)
        except Crashed as crashed:
            crashes.append(crashed.to_json())
        return {
            "crashes": crashes + engine.undefined(),
            "screen": engine.screen(),
            "key_count": self._journal.counters[KEY_COUNT],
            "ended": engine.done,
        }


def _arrive(engine: Engine, level: Level) -> str:
    try:
        teleport(engine, level)
    except LevelAbsent:
        return "absent"
    except NoWizardMode:
        raise
    except LevelError:
        return "missed"
    return "reached"
