"""The kinds of build. All of them play the same games."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Profile:
    name: str
    optimisation: str
    describes_variables: bool = False  # to a debugger
    #: Without them the game's own code runs as written, which is what they are checked against.
    takes_shortcuts: bool = False
    #: For the code that runs in a game's block.
    checks: tuple[str, ...] = ()
    marks_edges: bool = False  # each that a game takes, for `stress`

    @property
    def has_source(self) -> bool:
        """For a debugger, or for a report of the lines that were reached."""
        return self.describes_variables or self.marks_edges

    @property
    def is_optimised(self) -> bool:
        return self.optimisation != "-O0"

    @property
    def flags(self) -> tuple[str, ...]:
        return self.optimisation, "-g" if self.describes_variables else "-gline-tables-only"


# Named one by one: beside -fwrapv, the group "undefined" leaves out signed overflow.
_UNDEFINED = (
    "alignment array-bounds bool builtin float-cast-overflow integer-divide-by-zero null "
    "pointer-overflow shift signed-integer-overflow vla-bound"
)
# The minimal runtime's calls carry no data, which would be every game's. native/game/ubsan.c
# answers them, and the line table says where each came from.
_UBSAN = (
    f"-fsanitize={','.join(_UNDEFINED.split())}",
    *("-fsanitize-minimal-runtime", "-fsanitize-recover=all"),
)

RELEASE = Profile("release", "-O2", takes_shortcuts=True)
PROFILES = {
    profile.name: profile
    for profile in (
        RELEASE,
        Profile("debug", "-O0", describes_variables=True),
        Profile("ubsan", "-O0", checks=_UBSAN),
        Profile("coverage", "-O2", takes_shortcuts=True, marks_edges=True),
    )
}
