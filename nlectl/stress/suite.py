"""Replays the files that `repro` is given, and reaches a verdict on each."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from nlectl.engine.game import Game
from nlectl.engine.reproducer import Reproducer, encode, for_this_library, load_reproducer
from nlectl.errors import EXIT_FAILED, EXIT_FINDING, EXIT_INTERRUPTED, NlectlError
from nlectl.files import make_folder
from nlectl.outputs import Outputs
from nlectl.progress import progress_bar
from nlectl.stress.arrival import gone_astray
from nlectl.stress.comparison import Comparer, Comparison
from nlectl.stress.detection import (
    NAME_THE_NLE,
    NAME_THE_REFERENCE,
    blind_spot,
    hidden_by,
    other_reference,
    reference_for,
    target_for,
)
from nlectl.stress.folders import reproducers_in
from nlectl.stress.known import Known, Label
from nlectl.stress.minimize import improvements
from nlectl.stress.nle_script import nle_script
from nlectl.stress.process import Target, Worker
from nlectl.stress.provenance import FIELD, REFERENCE_FIELD, Provenance, flags_of
from nlectl.stress.replay import MISSED, Outcome, annotated, replay, settings_json
from nlectl.stress.triage import DIVERGENCE, UNDEFINED

_NOT_PLAYED = Outcome(None, 0, False, None)


@dataclass(frozen=True)
class Request:
    target: Target  # as the flags name it
    known: Known
    minimize: bool = False
    write_scripts: bool = False
    output: Path | None = None  # None is each file's own folder
    reference: Target | None = None  # of --compare


@dataclass
class Verdict:
    path: Path
    reproducer: Reproducer = field(default_factory=dict)
    target: Target = field(default_factory=Target)
    moved_to: str | None = None  # the engine or profile that the file chose, and not the flags
    played_with: Provenance | None = None
    outcome: Outcome = _NOT_PLAYED
    comparison: Comparison | None = None
    label: Label | None = None
    not_checked: NlectlError | None = None
    error: NlectlError | None = None
    interrupted: bool = False
    written: dict[str, Path] = field(default_factory=dict)
    seconds: float = 0

    @property
    def status(self) -> str:
        if self.outcome.crash and not (self.label and self.label.passes):
            return "crashed"
        if self.error:
            return "error"
        if self.not_checked or not self.played_with:
            return "not-checked"
        return "known" if self.outcome.crash else "passed"

    def to_json(self) -> dict[str, Any]:
        problem = self.error or self.not_checked
        return {
            **self.outcome.to_json(),
            "nle_version": self.played_with and self.played_with.nle_version,
            **{name: str(path) for name, path in self.written.items()},
            "file": str(self.path),
            "status": self.status,
            "known": bool(self.label),
            "error": problem and str(problem),
            "interrupted": self.interrupted,
            "comparison": self.comparison and self.comparison.outcome,
            "played_with": self.played_with and asdict(self.played_with),
        }


def list_files(paths: Sequence[Path]) -> list[Verdict]:
    """An open verdict for each file, and an error for each folder that yields none."""
    verdicts: dict[Path, Verdict] = {}
    for path in paths:
        try:
            if not (files := reproducers_in(path)):
                raise NlectlError(f"{path} holds no reproducers, which are named *.json")
            verdicts |= {file: Verdict(file) for file in files}
        except NlectlError as error:
            verdicts[path] = Verdict(path, error=error)
    return list(verdicts.values())


def decide(verdicts: Sequence[Verdict], request: Request) -> Iterator[Verdict]:
    """Fill in each verdict, and yield it. Ctrl-C leaves the rest not checked."""
    with closing(_Replayer(request)) as replayer:
        interrupted = False
        for verdict in verdicts:
            began = time.monotonic()
            try:
                if not (verdict.error or interrupted):
                    replayer.check(verdict)
            except NlectlError as error:
                verdict.error = error
            except KeyboardInterrupt:
                interrupted = True
            verdict.interrupted, verdict.seconds = interrupted, time.monotonic() - began
            yield verdict


def exit_code(verdicts: Sequence[Verdict]) -> int:
    statuses = {verdict.status for verdict in verdicts}
    if any(verdict.interrupted for verdict in verdicts):
        return EXIT_INTERRUPTED
    if "crashed" in statuses:
        return EXIT_FINDING
    return EXIT_FAILED if statuses - {"passed", "known"} else 0


def load_for(path: Path, target: Target) -> Reproducer:
    return _relabelled(load_reproducer(path), target)


def _relabelled(reproducer: Reproducer, target: Target) -> Reproducer:
    """Only a flag lets a game play on another source than its own. nle is none of ours."""
    return for_this_library(reproducer) if target.library or target.engine == "nle" else reproducer


class _Replayer:
    """Keeps a worker for each engine and profile that the files need."""

    def __init__(self, request: Request) -> None:
        self._request, self._workers, self._stack = request, dict[Target, Worker](), ExitStack()
        self._comparers: dict[tuple[Target, Target], Comparer] = {}

    def close(self) -> None:
        self._stack.close()

    def check(self, verdict: Verdict) -> None:
        request, path = self._request, verdict.path
        stored = load_reproducer(path)
        target = target_for(stored, path, request.target)
        verdict.target = target = (
            request.target if request.reference and target.engine == "nle" else target
        )
        reproducer = verdict.reproducer = _relabelled(stored, target)
        if target != request.target:
            verdict.moved_to = f"the {target.profile} profile" if target.profile else "nle"
        settings_json(reproducer)  # a game of another source is refused before anything is built
        try:
            worker = self._worker(target)
            outcome = replay(worker, reproducer)
        except NlectlError as error:
            if not verdict.moved_to:
                raise
            hint = error.hint if target.profile else NAME_THE_NLE
            cause = f"it was found on {verdict.moved_to}, but {error.message}"
            verdict.not_checked = NlectlError(cause, hint)
            return
        comparer, uncompared = self._compare(verdict, worker)
        # A game goes on after undefined behaviour, so a known crash could hide a new one.
        new = next((c for c in outcome.crashes if not request.known.passes(c, target.engine)), None)
        found = verdict.comparison
        if found and found.crash and not (new and request.known.passes(found.crash, target.engine)):
            verdict.outcome = outcome = found.as_outcome()
        else:
            verdict.outcome = replace(outcome, crash=new or outcome.crash)
        verdict.played_with = worker.provenance
        if crash := verdict.outcome.crash:
            verdict.label = request.known.label(crash, target.engine)
        elif "checksum" in reproducer and target.engine == "nlectl" and not target.profile:
            Game.from_reproducer(reproducer)  # which raises if the replay has gone astray
        if verdict.status != "crashed":
            blind = uncompared or blind_spot(stored, path, request.target, worker.provenance)
            if not (blind or (crash and not crash.signature.startswith(UNDEFINED))):
                blind = gone_astray(worker, reproducer, outcome)
            verdict.not_checked = (
                hidden_by(crash, target.engine, stored, path, blind) if crash else blind
            )
        if request.minimize and crash and crash.kind != MISSED:
            self._minimize(verdict, worker, comparer if crash.kind == DIVERGENCE else None)
        if request.write_scripts:
            script = nle_script(verdict.reproducer, verdict.outcome).encode()
            verdict.written["script"] = Outputs(path).write_unnamed(
                self._folder(path), path.stem, ".nle.py", script
            )

    def _compare(
        self, verdict: Verdict, worker: Worker
    ) -> tuple[Comparer | None, NlectlError | None]:
        """Fills in the comparison, if one is due. The error says why a divergence is unchecked."""
        asked, finding = self._request.reference, verdict.reproducer
        reference = reference_for(finding, asked, worker.target)
        if not reference:
            return None, other_reference(finding, asked, None)
        pair = worker.target, reference
        if pair not in self._comparers:
            self._comparers[pair] = self._stack.enter_context(closing(Comparer(worker, reference)))
        comparer = self._comparers[pair]
        try:
            found = verdict.comparison = comparer.check(finding)
        except NlectlError as error:
            if asked:
                raise
            return None, NlectlError(
                f"it diverged from nle, but {error.message}", NAME_THE_REFERENCE
            )
        if found.reason and (finding.get("kind") == DIVERGENCE or not found.frames):
            return comparer, NlectlError(f"the game is {found.outcome}: {found.reason}")
        return comparer, other_reference(finding, asked, comparer.reference.provenance)

    def _worker(self, target: Target) -> Worker:
        if target not in self._workers:
            with progress_bar() as progress:
                target.artifact(progress)
            self._workers[target] = self._stack.enter_context(closing(Worker(target)))
        return self._workers[target]

    def _folder(self, path: Path) -> Path:
        return make_folder(self._request.output or path.parent)

    def _minimize(self, verdict: Verdict, worker: Worker, comparer: Comparer | None) -> None:
        """Each improvement replaces the last on the disk, so that any ending keeps the best."""
        outputs, stem = Outputs(verdict.path), verdict.path.stem.removesuffix(".min")
        ran = {FIELD: worker.provenance.to_json(flags_of(verdict.reproducer))}
        if comparer:
            ran[REFERENCE_FIELD] = asdict(comparer.reference.provenance)
        play = comparer.replay if comparer else partial(replay, worker)

        def save() -> None:
            assert verdict.outcome.crash
            finding = annotated(verdict.reproducer | ran, verdict.outcome.crash)
            if (
                finding.get("arrival") and not verdict.outcome.arrived
            ):  # the crash needs no teleport
                finding = {n: v for n, v in finding.items() if n not in ("level", "arrival")}
            verdict.written["minimized"] = outputs.write_unnamed(
                self._folder(verdict.path), stem, ".min.json", encode(finding)
            )

        try:
            with progress_bar() as progress:
                for best in improvements(play, verdict.reproducer, verdict.outcome, progress):
                    verdict.reproducer, verdict.outcome = best
                    save()
        except KeyboardInterrupt:
            save()  # the last one may have been cut short
            raise
