"""In nle, the compiled module. Programs use it for the tables in `nethack`."""

from . import nethack

__all__ = ["nethack"]
