"""The fields that a report may have, each with the rule that its text must pass."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nlectl.report.probe import Facts
from nlectl.report.public_text import WITHHELD, PublicText

Rule = Callable[[str], str]


@dataclass(frozen=True)
class _Table:
    """An object whose keys are outside text too."""

    keys: Rule
    values: "Shape"


Shape = Rule | _Table | dict[str, "Shape"]


def redacted(report: Facts, game_words: frozenset[str] = frozenset()) -> Facts:
    """A field that is not listed here is left out. Any object may have an `error`."""
    text = PublicText(game_words)

    def clean(value: Any, shape: Shape) -> Any:
        if isinstance(value, list):
            return [WITHHELD if isinstance(item, list) else clean(item, shape) for item in value]
        if isinstance(value, str):
            return shape(value) if callable(shape) else text.message(value)
        if not isinstance(value, dict):
            return value
        if callable(shape):
            return WITHHELD
        if isinstance(shape, _Table):
            return {shape.keys(name): clean(item, shape.values) for name, item in value.items()}
        fields = {"error": text.message, **shape}
        return {name: clean(item, fields[name]) for name, item in value.items() if name in fields}

    safe: Facts = clean(report, _report(text))
    return safe


def _matching(pattern: str) -> Rule:
    return lambda text: text if re.fullmatch(pattern, text, re.ASCII) else WITHHELD


def _each(names: str, shape: Shape) -> dict[str, Shape]:
    return dict.fromkeys(names.split(), shape)


_SHA256 = _matching("(sha256:)?[0-9a-f]{64}")
_SOURCE_ID = _matching("[0-9a-f]{8,16}|[0-9a-f]{64}")
_CHECKSUM = _matching("[0-9a-f]{8}")


def _report(text: PublicText) -> Shape:
    return {
        **_each("format nlectl", text.version),
        "python": {
            **_each("version implementation architecture environment", text.label),
            **_each("pip_packages conda_packages", _Table(text.name, text.version)),
            "conda_builds": _Table(text.name, _each("build channel", text.version)),
        },
        "imports": _each("numpy gymnasium gym nle minihack", {"version": text.label}),
        "pytorch": _each("version debug_build cuda_used_to_build cuda_available cudnn", text.label),
        "gpu": _each("models driver cuda_runtime cudnn", text.label),
        "tools": _each("gcc cmake docker_engine", text.label),
        "system": {
            **_each("os libc cpu rosetta architecture cores page_size container", text.label),
            **_each("passwd_entry variables_set", text.message),
            "kernel": lambda kernel: " ".join(map(text.version, kernel.split())),
            "memory": _matching(r"\d+\.\d GiB"),
        },
        "limits": _each(
            "stack address_space open_files processes core_file cgroup_memory cgroup_cpu "
            "max_map_count overcommit_memory",
            _matching(r"unlimited|(max|\d+)( \d+)?"),
        ),
        "library": {**_each("state cause", text.message), "manifest": _manifest(text)},
        "self_test": {
            **_each("passed skipped", text.message),
            "stopped": text.game_message,
            "checksum": _CHECKSUM,
        },
        "attachment": {
            **_crash(text),
            "outcome": text.message,
            "played_on": _what_ran(text),
            "reproducer": _reproducer(text),
        },
    }


def _manifest(text: PublicText) -> Shape:
    return {
        "nlectl": {"version": text.version, "inputs_sha256": _SHA256},
        **_each("format target profile played_known_game", text.label),
        **_each("header_sha256 preprocessed_sha256", _SHA256),
        "source": {
            **_each("file modified", text.label),
            "sha256": _SHA256,
            "id": _SOURCE_ID,
            "changes": _Table(text.source_file, _matching("edited|added|removed")),
            "not_used": text.source_file,
        },
        "toolchain": _Table(text.name, text.version),
        "base_image": {
            "name": _matching(r"(ubuntu|debian):[\d.]{1,5}(@sha256:[0-9a-f]{64})?"),
            **_each("id pinned", _SHA256),
        },
        "flags": text.compiler_flag,
        "known_game": _each("checksum is_nles", _CHECKSUM),
        "files": _Table(text.source_file, _SHA256),
    }


def _crash(text: PublicText) -> dict[str, Shape]:
    return {"signature": text.signature, "detail": text.game_message, "backtrace": text.frame}


def _what_ran(text: PublicText) -> dict[str, Shape]:
    return {
        **_each("nlectl engine nle_version profile target", text.label),
        "source_id": _SOURCE_ID,
        "library_sha256": _SHA256,
        "flags": text.argument,
    }


def _message_format(value: str, text: PublicText) -> str:
    """Whole or not at all, since a part of one fits no message."""
    words = re.sub("%l?[cdsux]", " ", value).split()
    return value if text.game_message(" ".join(words)).split() == words else WITHHELD


def _reproducer(text: PublicText) -> Shape:
    number = _matching("")  # where text has no place
    seed = _each("core disp lgen", number)
    return {
        **_each("format wizard spawn_monsters stack_size strict hang_budget", number),
        **_each("automatic_keys end_status truncated game_over", number),
        **_each("reward_values early_keys action_indices", number),
        **_each("options rc wizkit player_name", text.setting),
        **_each("keys actions action_set rewards", _matching("[0-9a-fA-F ]*")),
        "library": _SOURCE_ID,
        "start": {"level": text.argument, "items": text.setting, "experience_level": number},
        "seed": seed,
        "reseeds": {"at": number, "seed": seed},
        "character": _matching("[A-Za-z@]{0,12}([- ][A-Za-z@]{1,12}){0,3}"),
        "data_files": _Table(text.source_file, _matching("[A-Za-z0-9+/]*=*")),
        "checksum": _matching("([0-9a-f]{16})?-[0-9a-f]{16}"),
        "kind": _matching(
            "fault|panic|hang|impossible|stack-overflow|leak|nondeterminism|missed|divergence"
        ),
        "level": text.argument,  # of a trial
        "arrival": number,
        "observations": text.name,
        "message_format": lambda value: _message_format(value, text),
        "task": text.name,
        "death": text.game_message,
        **_each("found_with compared_with", _what_ran(text)),
    }
