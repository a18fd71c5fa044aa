"""The release of nle whose interface the program gets."""

from nlectl.compat import interface

git_version = "unknown"


def __getattr__(name: str) -> str:
    if name != "__version__":
        raise AttributeError(f"nlectl's stand-in for nle has no {__name__}.{name}")
    return interface.RELEASES[interface.current()]
