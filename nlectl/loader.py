"""Finds the built library, building it on first use, and loads it through cffi."""

import gc
import hashlib
import os
import re
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from cffi import FFI

from nlectl.artifacts import native
from nlectl.artifacts.lookup import find_built
from nlectl.artifacts.manifest import Artifact, open_artifact
from nlectl.artifacts.permissions import check_mount, restore_execute_bits
from nlectl.artifacts.targets import host_target
from nlectl.errors import BuildError
from nlectl.progress import progress_bar


@dataclass(frozen=True)
class Library:
    ffi: Any
    c: Any  # the functions and constants of native/nlectl.h
    artifact: Artifact

    def string(self, pointer: Any) -> str:
        """The text at a `char *`, or the name of an enum's value."""
        text = self.ffi.string(pointer)
        return text if isinstance(text, str) else text.decode("utf-8", "replace")

    def read(self, name: str) -> bytes:
        """One of the artifact's files, which may have been deleted or replaced since the load."""
        path = self.artifact.folder / name
        try:
            content = path.read_bytes()
        except FileNotFoundError as error:
            raise _changed_since_load(path, "deleted") from error
        except OSError as error:
            raise BuildError(f"cannot read {path}: {error.strerror}") from error
        if hashlib.sha256(content).hexdigest() != self.artifact.manifest["files"].get(name):
            raise _changed_since_load(path, "changed")
        return content

    def program(self, name: str) -> Path:
        """The path of one of the artifact's programs, which is ready to run."""
        path = self.artifact.folder / name
        if not os.access(path, os.X_OK):
            self.read(name)  # raises if it is gone
            restore_execute_bits(self.artifact.folder)
        if not os.access(path, os.X_OK):
            raise BuildError(
                f"{path} has lost its execute permission, which nlectl may not restore",
                "Have its owner run `chmod +x` on it, or build into a cache of your own: "
                "set NLECTL_CACHE_DIR, and unset NLECTL_LIBRARY.",
            )
        return path


class _LockWithoutCollection:
    """cffi holds a lock while it first looks up a name. A finaliser that the garbage collector ran
    at that moment, such as an unclosed recorder's, would wait for it for ever."""

    def __init__(self) -> None:
        # The turn covers the switching of the collector too, when a finaliser can still come in.
        self._turn, self._lock, self._was_enabled = threading.RLock(), threading.Lock(), False
        self.acquire = self._lock.acquire  # with which cffi asserts that the lock is held

    def __enter__(self) -> None:
        self._turn.acquire()
        was_enabled = gc.isenabled()
        gc.disable()
        self._lock.acquire()
        self._was_enabled = was_enabled

    def __exit__(self, *exception: object) -> None:
        self._lock.release()
        if self._was_enabled:
            gc.enable()
        self._turn.release()


def _changed_since_load(path: Path, change: str) -> BuildError:
    return BuildError(
        f"{path} was {change} after this process loaded the library",
        "Run `nlectl build`, and start the program again.",
    )


@cache
def library() -> Library:
    return load(find_artifact() or _build())


def find_artifact() -> Artifact | None:
    """The artifact that `library` would load, or None if it must be built first."""
    chosen = os.environ.get("NLECTL_LIBRARY")
    return open_artifact(Path(chosen).absolute()) if chosen else find_built(host_target())


def load(artifact: Artifact) -> Library:
    hint = "Run `nlectl build`, and unset NLECTL_LIBRARY or point it at the new build."
    built_for, here = artifact.target, host_target()
    if not built_for.runs_on(here):
        raise BuildError(
            f"{artifact.folder} was built for another platform: {built_for.name}, not {here.name}",
            hint,
        )
    check_mount(artifact.folder)
    restore_execute_bits(artifact.folder)
    ffi = FFI()
    vars(ffi)["_lock"] = _LockWithoutCollection()
    # cffi takes numeric #defines, and no other directive.
    ffi.cdef(re.sub(r"^#(?!define \w+ ).*", "", native.header(), flags=re.MULTILINE))
    try:
        loaded = Library(ffi, ffi.dlopen(str(artifact.library)), artifact)
        header_hash = loaded.string(loaded.c.nlectl_header_hash())
    except (OSError, AttributeError) as error:
        raise BuildError(f"cannot load {artifact.library}: {error}", hint) from error
    if header_hash != native.header_hash():
        raise BuildError(f"{artifact.library} was built from another nlectl's header", hint)
    return loaded


def _build() -> Artifact:
    from nlectl.builder.cache import ensure_built  # slow to import, and seldom needed

    with progress_bar() as progress:
        return ensure_built(host_target(), progress=progress)
