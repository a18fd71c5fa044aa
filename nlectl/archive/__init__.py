"""The states of a search, within a budget of memory. docs/archives.md describes the design."""

from nlectl.archive.mapping import Archive

__all__ = ["Archive"]
