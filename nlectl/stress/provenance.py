"""What played a game, as the field `found_with` of a finding or a campaign records it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

FIELD = "found_with"
REFERENCE_FIELD = "compared_with"  # of a divergence


@dataclass(frozen=True)
class Provenance:
    """Findings are attached to public reports, so no field holds a path. None is not known."""

    nlectl: str | None = None
    engine: str | None = None
    nle_version: str | None = None
    profile: str | None = None
    target: str | None = None
    source_id: str | None = None
    library_sha256: str | None = None

    @classmethod
    def of(cls, reproducer: Mapping[str, Any], field: str = FIELD) -> "Provenance":
        """What the file claims. It may lack the field, or hold anything there."""
        stored = _stored(reproducer, field)
        values = {each.name: stored.get(each.name) for each in fields(cls)}
        return cls(**{name: value for name, value in values.items() if isinstance(value, str)})

    def to_json(self, flags: Sequence[str]) -> dict[str, Any]:
        return {**asdict(self), "flags": list(flags)}


def flag_words(**values: object) -> list[str]:
    """The words of a command line. A flag whose value is None is left out."""
    given = {name.replace("_", "-"): value for name, value in values.items() if value is not None}
    return [word for name, value in given.items() for word in (f"--{name}", str(value))]


def flags_of(reproducer: Mapping[str, Any]) -> list[str]:
    """The flags of the campaign that found it."""
    flags = _stored(reproducer).get("flags")
    return [flag for flag in flags if isinstance(flag, str)] if isinstance(flags, list) else []


def _stored(reproducer: Mapping[str, Any], field: str = FIELD) -> Mapping[str, Any]:
    stored = reproducer.get(field)
    return stored if isinstance(stored, Mapping) else {}
