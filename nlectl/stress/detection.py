"""Where a finding has to be played, and whether a run without a crash says anything about it.

A finding's file is untrusted. It only ever chooses between our profiles and this interpreter's nle.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nlectl.artifacts.targets import TARGETS
from nlectl.errors import NlectlError
from nlectl.loader import library
from nlectl.stress.known import records
from nlectl.stress.process import Target
from nlectl.stress.provenance import REFERENCE_FIELD, Provenance
from nlectl.stress.replay import engine_of, profile_of
from nlectl.stress.triage import DIVERGENCE, UNDEFINED, Crash

NAME_THE_NLE = "Name the nle to check with --against nle --python PATH."
NAME_THE_REFERENCE = "Name the reference with --compare DIR, or with --compare nle --python PATH."

#: They depend on how an engine uses memory, and not only on NetHack's source.
_KINDS_OF_ONE_ENGINE = ("stack-overflow", "leak", "nondeterminism")


def target_for(finding: Mapping[str, Any], path: Path, asked: Target) -> Target:
    """What the flags ask for or, if there are none, what found it."""
    if asked != Target():
        return asked
    if engine_of(finding, path) == "nle":
        return Target("nle")
    loaded, profile = library().artifact, profile_of(finding)
    needs_profile = _is_undefined(finding) or finding.get("kind") == "stack-overflow"
    may_switch = not loaded.source_id and (needs_profile or not os.environ.get("NLECTL_LIBRARY"))
    is_loaded = profile == loaded.manifest["profile"]
    return Target(profile=profile) if may_switch and not is_loaded else asked


def reference_for(
    finding: Mapping[str, Any], asked: Target | None, target: Target
) -> Target | None:
    """What --compare names or, for a divergence from nle, this interpreter's nle."""
    is_from_nle = Provenance.of(finding, REFERENCE_FIELD).engine == "nle"
    if not asked and finding.get("kind") == DIVERGENCE and is_from_nle and target.engine != "nle":
        return Target("nle", is_reference=True)
    return asked


def other_reference(
    finding: Mapping[str, Any], asked: Target | None, ran: Provenance | None
) -> NlectlError | None:
    """Why a comparison with `ran` could not have shown a divergence, if it could not."""
    found = Provenance.of(finding, REFERENCE_FIELD)
    if finding.get("kind") != DIVERGENCE or asked:
        return None
    if not ran:
        return NlectlError("a divergence shows only beside a reference", NAME_THE_REFERENCE)
    if found.library_sha256 != ran.library_sha256:
        return NlectlError("it diverged from another build of nle than this", NAME_THE_REFERENCE)
    return None


def blind_spot(
    finding: Mapping[str, Any], path: Path, asked: Target, ran: Provenance
) -> NlectlError | None:
    """Why a game that was played on `ran` could not have shown the finding, if it could not."""
    found, kind = Provenance.of(finding), finding.get("kind")
    if kind == "impossible" and not finding.get("strict"):
        return NlectlError('only a game whose field "strict" is true stops at impossible()')
    if kind == "stack-overflow" and found.target and not _same_machine(found.target, ran.target):
        return NlectlError(
            f"this stack overflow was found on {found.target:.40}, whose stack frames differ",
            "Replay it on such a machine, or find it again here with `nlectl stress`.",
        )
    if engine_of(finding, path) == "nle":
        return _other_nle(found, asked, ran)
    if _is_undefined(finding) and ran.profile != "ubsan":
        return NlectlError("only the ubsan profile detects undefined behaviour", _use("ubsan", ran))
    if kind in _KINDS_OF_ONE_ENGINE and ran.engine == "nle":
        return NlectlError(
            f"this {kind} was found on nlectl, and nle uses memory in another way",
            "Look for it there with `nlectl stress --against nle`.",
        )
    return _other_frames(finding, asked, ran) if kind == "stack-overflow" else None


def hidden_by(
    known: Crash, engine: str, finding: Mapping[str, Any], path: Path, blind: NlectlError | None
) -> NlectlError | None:
    """As `blind_spot`, whose answer is `blind`, for a game that had only a known crash."""
    has_message = known.kind in ("panic", "impossible") and known.detail == finding.get("detail")
    if finding.get("signature") is None or has_message or records(finding, path, known, engine):
        return None
    if known.signature.startswith(UNDEFINED):  # the game went on
        return blind
    return NlectlError("a known crash ended the game, and may hide the one that the file records")


def _other_nle(found: Provenance, asked: Target, ran: Provenance) -> NlectlError | None:
    """A fix changes the library's hash, so only the user can say that it is the same nle."""
    name = f"nle {_release(found.nle_version):.40}" if found.nle_version else "nle"
    if ran.engine != "nle":
        return NlectlError(f"it was found on {name}, and this run played nlectl", NAME_THE_NLE)
    if asked.python or found.library_sha256 == ran.library_sha256 is not None:
        return None
    if found.nle_version and _release(found.nle_version) != _release(ran.nle_version or ""):
        this = _release(ran.nle_version or "")
        return NlectlError(f"it was found on {name}, and this is {this}", NAME_THE_NLE)
    if asked.engine == "nle":
        return None
    return NlectlError(
        f"it was found on a build of {name} that may not be this one",
        "Add --against nle to check this one, and --python PATH for another.",
    )


def _other_frames(finding: Mapping[str, Any], asked: Target, ran: Provenance) -> NlectlError | None:
    if (profile := profile_of(finding)) and profile != ran.profile:
        return NlectlError(
            f"this stack overflow was found on the {profile} profile, whose stack frames differ",
            _use(profile, ran),
        )
    is_same_build = Provenance.of(finding).library_sha256 == ran.library_sha256
    if is_same_build or asked.library or asked.profile:
        return None
    return NlectlError(
        "a stack overflow depends on the build, and this one may have been found on another",
        "Name the build to check with --profile or --library.",
    )


def _use(profile: str, ran: Provenance) -> str:
    if ran.source_id:
        return f"Build your source with --profile {profile}, and name that build with --library."
    return f"Use --profile {profile}, with no --library or --against."


def _is_undefined(finding: Mapping[str, Any]) -> bool:
    return str(finding.get("signature")).startswith(UNDEFINED)


def _same_machine(found: str, ran: str | None) -> bool:
    return found in TARGETS and ran in TARGETS and TARGETS[found].runs_on(TARGETS[ran])


def _release(version: str) -> str:
    """A build from a checkout adds its commit, as in 0.8.1+68b9362."""
    return version.partition("+")[0]
