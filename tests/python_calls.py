"""Counts the calls that Python makes, which unlike a time is the same on every machine."""

import gc
import sys


def calls_in(function, *arguments):
    """Of Python's functions and of built-in ones."""
    count, before = 0, sys.getprofile()

    def note(frame, event, argument):
        nonlocal count
        count += event in ("call", "c_call")

    gc.disable()  # or a finalizer might run
    sys.setprofile(note)
    try:
        function(*arguments)
    finally:
        sys.setprofile(before)
        gc.enable()
    return count
