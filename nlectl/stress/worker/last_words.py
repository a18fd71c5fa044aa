"""Gets a backtrace out of a process that nle is taking down, with no debugger or compiler.

Python runs in a signal handler here, which is sound only because the signal comes from inside
nle's C code and the process is about to end. Should it get stuck, its parent kills it.
"""

from __future__ import annotations

import ctypes
import os
import re
import signal
import sys
from pathlib import Path
from typing import Any, Callable

SAMPLE_SECONDS = 0.004

_GAME_FILE = "libnethack"
_FATAL = (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGABRT)
_SAMPLES = 200  # so that some fall outside whichever callee the loop spends most time in
_MOST_FRAMES = 4096
_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_int)


def _structure(**fields: Any) -> Any:
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


_pointer, _int, _size = ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t
_Place = _structure(file=ctypes.c_char_p, base=_pointer, name=ctypes.c_char_p, start=_pointer)
if sys.platform == "darwin":
    _Stack = _structure(start=_pointer, size=_size, flags=_int)
    _Action = _structure(handler=_HANDLER, mask=_int, flags=_int)
    _ON_STACK = 1
else:
    _Stack = _structure(start=_pointer, flags=_int, size=_size)
    _Action = _structure(handler=_HANDLER, mask=_size * 16, flags=_int, restorer=_pointer)
    _ON_STACK = 0x08000000

_libc = ctypes.CDLL(None)
_stack = ctypes.create_string_buffer(1 << 20)
_addresses = (_pointer * _MOST_FRAMES)()
_samples: list[Any] = []
_watched: dict[str, Any] = {}


def arrange(say: Callable[[Any], None]) -> None:
    """On a crash, or once the profiling timer has found a hang, `say` what happened and exit."""
    _watched["say"] = say
    _backtrace()  # the first call loads the unwinder, which a handler must not do
    _libc.sigaltstack(ctypes.byref(_Stack(start=ctypes.addressof(_stack), size=len(_stack))), None)
    for number in (*_FATAL, signal.SIGPROF):
        _libc.sigaction(number, ctypes.byref(_Action(handler=_on_signal, flags=_ON_STACK)), None)


def watch(library_path: str, screen: Callable[[], Any]) -> None:
    _watched.update(library=library_path, screen=screen)


def _handle(number: int) -> None:
    _samples.append(_backtrace())
    if number == signal.SIGPROF and len(_samples) < _SAMPLES:
        return
    signal.setitimer(signal.ITIMER_PROF, 0)
    stacks = _samples if number == signal.SIGPROF else _samples[-1:]
    screen = _watched["screen"]() if "screen" in _watched else None
    _watched["say"]({"signal": number, "stacks": stacks, "screen": screen})
    os._exit(1)


_on_signal = _HANDLER(_handle)


def _backtrace() -> list[Any]:
    """The game's frames. nle's library names only its public functions, and has no lines."""
    count = _libc.backtrace(_addresses, _MOST_FRAMES) if hasattr(_libc, "backtrace") else 0
    frames: list[Any] = []
    place, callee = _Place(), None
    for address in filter(None, _addresses[:count]):
        if not _libc.dladdr(_pointer(address - 1), ctypes.byref(place)):
            continue
        if _is_game(place.file):
            if callee == b"abort":  # the game's own choice, and not a check of glibc's
                frames.append(("abort", "libc", 0))
            name = _readable(place.name.decode()) if place.name else f"+{address - place.base:#x}"
            frames.append((name, _GAME_FILE, 0))
        callee = place.name
    return frames


def _readable(symbol: str) -> str:
    """nle's window port is C++, whose symbols spell a::bc as _ZN1a2bcE."""
    parts, length = [], re.match(r"_ZN(\d+)", symbol)
    while length:
        end = length.end() + int(length[1])
        parts.append(symbol[length.end() : end])
        length = re.compile(r"(\d+)").match(symbol, end)
    return "::".join(parts) or symbol


def _is_game(file: bytes) -> bool:
    return Path(os.fsdecode(file)).name == Path(_watched.get("library", "?")).name
