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
_SAMPLES = 200  # the more, the likelier that one falls outside the busiest callee of the loop
_MOST_FRAMES, _FRAMES_IN_A_SAMPLE = 4096, 512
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
_samples = [(_pointer * _FRAMES_IN_A_SAMPLE)() for _ in range(_SAMPLES)]
_watched: dict[str, Any] = {"library": b"?", "ticks": 0, "least_depth": _MOST_FRAMES}


def install(say: Callable[[Any], None]) -> None:
    """On a crash, or once the profiling timer has found a hang, `say` what happened and exit."""
    _watched["say"] = say
    _unwind(_addresses)  # the first call loads the unwinder, which a handler must not do
    _libc.sigaltstack(ctypes.byref(_Stack(start=ctypes.addressof(_stack), size=len(_stack))), None)
    for number in (*_FATAL, signal.SIGPROF):
        _libc.sigaction(number, ctypes.byref(_Action(handler=_on_signal, flags=_ON_STACK)), None)


def watch(library_path: str, screen: Callable[[], Any]) -> None:
    _watched.update(library=os.fsencode(Path(library_path).name), screen=screen)


def _handle(number: int) -> None:
    if number != signal.SIGPROF:
        _unwind(_addresses)
    elif not _sample():
        return
    signal.setitimer(signal.ITIMER_PROF, 0)
    stacks = list(map(_game_frames, _samples if number == signal.SIGPROF else [_addresses]))
    screen = _watched["screen"]() if "screen" in _watched else None
    _watched["say"]({"signal": number, "stacks": stacks, "screen": screen})
    os._exit(1)


_on_signal = _HANDLER(_handle)


def _sample() -> bool:
    """Take one, and say whether to stop. The timer may have interrupted malloc, so this makes only
    small objects, and stops at a tick that finds the game in its own code.
    """
    tick = _watched["ticks"] = _watched["ticks"] + 1
    addresses, place, depth = _samples[tick % _SAMPLES], _Place(), 0
    count = _unwind(addresses)
    while depth < count and not (
        _libc.dladdr(_pointer(addresses[depth]), ctypes.byref(place)) and _is_game(place.file)
    ):
        depth += 1
    least = _watched["least_depth"] = min(_watched["least_depth"], depth)
    return bool(tick >= _SAMPLES and (depth == least or tick >= 2 * _SAMPLES))


def _unwind(addresses: Any) -> int:
    ctypes.memset(addresses, 0, ctypes.sizeof(addresses))
    return int(_libc.backtrace(addresses, len(addresses))) if hasattr(_libc, "backtrace") else 0


def _game_frames(addresses: Any) -> list[Any]:
    """nle's library names only its public functions, and has no lines."""
    frames: list[Any] = []
    place, callee = _Place(), None
    for address in filter(None, addresses):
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
    return bool(file.rpartition(b"/")[2] == _watched["library"])
