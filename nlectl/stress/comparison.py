"""`--compare`: plays games on a reference too, and makes a finding of each divergence."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from nlectl.artifacts import native
from nlectl.artifacts.manifest import open_artifact
from nlectl.artifacts.targets import host_target
from nlectl.engine.reproducer import Reproducer
from nlectl.errors import BuildError, SettingsError
from nlectl.stress.judgement import Comparison, judge
from nlectl.stress.known import Known
from nlectl.stress.minimize import improvements
from nlectl.stress.process import Target, Worker
from nlectl.stress.provenance import FIELD, REFERENCE_FIELD, flags_of
from nlectl.stress.replay import Outcome, annotated, opening, replay
from nlectl.stress.triage import Crash

__all__ = ["OUTCOMES", "Comparer", "Comparison", "choose_reference"]

OUTCOMES = ("same", "divergence", "unrepeatable", "incomparable")

#: Minimising is bounded by keys rather than by time, so that a campaign repeats exactly.
_KEYS_FOR_MINIMIZING, _KEYS_FOR_A_RESET = 100_000, 400
_MINIMIZED_PER_SIGNATURE, _FEW_KEYS = 3, 40


class _OutOfKeys(Exception):
    """Minimising has played all that it may."""


def choose_reference(text: str, python: str | None) -> Target:
    """`text` is the value of --compare."""
    if text.lower() == "nle":
        return Target("nle", python, is_reference=True)
    folder = Path(text).absolute()
    if not (text and folder.is_dir()):
        raise SettingsError(
            f"--compare: there is no folder {text!r}",
            "It takes the word nle, or an artifact's folder as `nlectl build` prints it.",
        )
    try:
        artifact = open_artifact(folder)
    except BuildError as error:
        raise SettingsError(f"--compare: {error.message}", error.hint) from error
    if not artifact.target.runs_on(here := host_target()):
        raise SettingsError(
            f"--compare: {text} was built for another platform: "
            f"{artifact.target.name}, not {here.name}"
        )
    if artifact.manifest.get("header_sha256") != native.header_hash():
        raise SettingsError(
            f"--compare: {text} was built by another nlectl", "Build it again with this one."
        )
    return Target(library=str(folder), is_reference=True)


class Comparer:
    """`worker` stays the caller's. Only one thread may compare, but any thread may call `stop`."""

    def __init__(self, worker: Worker, reference: Target) -> None:
        if (
            reference.library
            and reference.artifact().library_sha256 == worker.provenance.library_sha256
        ):
            raise SettingsError(
                "--compare names the very library that plays the games",
                "Name the other one with --library or --profile.",
            )
        self._worker, self.reference = worker, Worker(reference)
        self._minimized: Counter[str] = Counter()

    def stop(self) -> None:
        self.reference.stop()

    def close(self) -> None:
        self.reference.close()

    def compare(self, reproducer: Mapping[str, Any]) -> Comparison:
        """As `check`, and the first few divergences of each signature are minimised."""
        found = self.check(reproducer)
        if not found.crash or self._minimized[found.crash.signature] >= _MINIMIZED_PER_SIGNATURE:
            return found
        signature, smallest = found.crash.signature, self._minimize(found)
        is_short = smallest.key_count <= _FEW_KEYS
        self._minimized[signature] += _MINIMIZED_PER_SIGNATURE if is_short else 1
        return replace(smallest, frames=found.frames)

    def check(self, reproducer: Mapping[str, Any]) -> Comparison:
        """The reproducer of a divergence ends with the key that shows it."""
        found = judge(self._worker, self.reference, reproducer)
        if not found.crash:
            return found
        if self._is_known_fault(found.crash, reproducer):
            reason = "a known bug uses memory that is not its own, which nle survives"
            return replace(found, outcome="incomparable", reason=reason, crash=None)
        finding = opening(reproducer, found.key_count)
        finding.pop("checksum", None)
        finding[FIELD] = self._worker.provenance.to_json(flags_of(reproducer))
        finding[REFERENCE_FIELD] = asdict(self.reference.provenance)
        return replace(found, reproducer=annotated(finding, found.crash))

    def replay(self, reproducer: Reproducer, _hang_factor: float = 1) -> Outcome:
        """As `improvements` needs it."""
        return self.check(reproducer).as_outcome()

    def _is_known_fault(self, divergence: Crash, reproducer: Mapping[str, Any]) -> bool:
        if self.reference.target.engine != "nle" or not divergence.signature.endswith(" ending"):
            return False
        crash = replay(self._worker, reproducer).crash
        return bool(crash and crash.kind == "fault" and Known().label(crash, "nlectl"))

    def _minimize(self, found: Comparison) -> Comparison:
        keys_left, smallest = _KEYS_FOR_MINIMIZING, found

        def play(reproducer: Reproducer, _hang_factor: float) -> Outcome:
            nonlocal keys_left, smallest
            keys_left -= len(reproducer["keys"]) // 2 + _KEYS_FOR_A_RESET
            if keys_left < 0:
                raise _OutOfKeys
            tried = self.check(reproducer)
            if tried.crash and found.crash and tried.crash.identity == found.crash.identity:
                smallest = tried  # each try is a part of the smallest so far
            return tried.as_outcome()

        assert found.reproducer
        with suppress(_OutOfKeys):
            for _ in improvements(play, found.reproducer, found.as_outcome()):
                pass
        return smallest
