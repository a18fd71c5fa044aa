"""Fails the Nth operation on a file, for every N, as SQLite's tests do.

for fault in every_fault():
    ...  # set the files up
    with suppress(NlectlError), fault:
        ...  # write them
    ...  # check what is on the disk, and whether `fault.happened`
"""

import builtins
import errno
import io
import itertools
import os
import shutil
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

#: The functions of `os` of each kind. Files from `open` and `Path.open` count too.
OPERATIONS = {
    "open": ("open", "mkdir", "symlink", "link"),
    "write": ("write", "pwrite"),
    "sync": ("fsync",),
    "rename": ("rename", "replace"),
}
_OPEN = io.open


def disk_full():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def out_of_memory():
    raise MemoryError


def interrupt():
    raise KeyboardInterrupt


def every_fault(kinds=tuple(OPERATIONS), fail=disk_full, persists=False):
    """A fault for each N. The last is past the final operation, so it does not happen."""
    for number in itertools.count():
        fault = Fault(number, kinds, fail, persists)
        yield fault
        if not fault.happened:
            assert number, "there was no operation to fail"
            return


class Fault(ExitStack):
    """Inside it, operation `number` calls `fail`, and so do all later ones if it `persists`.

    As on a disk that fills up, a write is cut short first, and the write of its rest fails.
    """

    def __init__(self, number=None, kinds=tuple(OPERATIONS), fail=disk_full, persists=False):
        super().__init__()
        self._number, self._kinds, self._fail, self._persists = number, kinds, fail, persists
        self._is_active = self._was_cut_short = self.happened = False
        #: The kind and the first argument of each operation so far.
        self.operations = []

    def __enter__(self):
        for kind in self._kinds:
            for name in OPERATIONS[kind]:
                self._patch(os, name, self._wrapped(kind, getattr(os, name)))
        self._patch(builtins, "open", self._open)
        self._patch(
            Path, "open", lambda path, *given, **named: self._open(str(path), *given, **named)
        )
        self._patch(shutil, "_USE_CP_SENDFILE", False)  # so that a copy writes to its file
        self._is_active = True
        self.callback(setattr, self, "_is_active", False)
        return self

    def _patch(self, owner, name, value):
        self.enter_context(mock.patch.object(owner, name, value))

    def _wrapped(self, kind, function):
        def call(*arguments, **named):
            if not self._is_active or kind not in self._kinds:
                return function(*arguments, **named)
            is_due = len(self.operations) == self._number
            if is_due and kind == "write" and len(arguments[1]) > 1 and not self._was_cut_short:
                self._was_cut_short = True
                file, content, *offset = arguments
                return function(file, bytes(content[: len(content) // 2]), *offset)
            self.operations.append((kind, arguments[0]))
            if is_due or (self._persists and self.happened):
                self.happened = True
                self._fail()
            return function(*arguments, **named)

        return call

    def _open(self, file, mode="r", buffering=-1, encoding=None, errors=None, newline=None, **rest):
        if not set(mode) & set("wxa+"):
            return _OPEN(file, mode, buffering, encoding, errors, newline, **rest)
        kind = type("File", (io.FileIO,), {"write": self._wrapped("write", io.FileIO.write)})
        raw = self._wrapped("open", kind)(file, mode.replace("t", ""), **rest)
        if buffering == 0:
            return raw
        buffered = io.BufferedRandom(raw) if "+" in mode else io.BufferedWriter(raw)
        return buffered if "b" in mode else io.TextIOWrapper(buffered, encoding, errors, newline)
