"""Signal handlers that take a backtrace when nle crashes or hangs, with no debugger or compiler.

Python runs in a signal handler here, which is safe only because the signal comes from inside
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

from nlectl.portable.stress_worker.panic_log import take_panic

SAMPLE_SECONDS = 0.004

_GAME_FILE = "libnethack"
_FATAL_SIGNALS = (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGABRT)
_SAMPLES = 200  # the more, the likelier that one falls outside the busiest callee of the loop
_MAX_FRAMES, _FRAMES_IN_A_SAMPLE = 4096, 512
_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_int)


def _structure(**fields: Any) -> Any:
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


_pointer, _int, _size = ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t
_DlInfo = _structure(file=ctypes.c_char_p, base=_pointer, name=ctypes.c_char_p, start=_pointer)
if sys.platform == "darwin":
    _SignalStack = _structure(start=_pointer, size=_size, flags=_int)
    _SignalAction = _structure(handler=_HANDLER, mask=_int, flags=_int)
    _SA_ONSTACK = 1
else:
    _SignalStack = _structure(start=_pointer, flags=_int, size=_size)
    _SignalAction = _structure(handler=_HANDLER, mask=_size * 16, flags=_int, restorer=_pointer)
    _SA_ONSTACK = 0x08000000

_libc = ctypes.CDLL(None)
_stack = ctypes.create_string_buffer(1 << 20)
_addresses = (_pointer * _MAX_FRAMES)()
_samples = [(_pointer * _FRAMES_IN_A_SAMPLE)() for _ in range(_SAMPLES)]


class _State:
    """What the handler needs, since a signal handler takes no arguments of ours."""

    send_reply: Callable[[Any], None]
    read_screen: Callable[[], Any] | None = None
    library_name = b"?"
    ticks = 0
    least_depth = _MAX_FRAMES


_state = _State()


def install(send_reply: Callable[[Any], None]) -> None:
    """On a crash, or once the profiling timer has found a hang, send a report and exit."""
    _state.send_reply = send_reply
    _unwind(_addresses)  # the first call loads the unwinder, which a handler must not do
    stack = _SignalStack(start=ctypes.addressof(_stack), size=len(_stack))
    _libc.sigaltstack(ctypes.byref(stack), None)
    action = _SignalAction(handler=_on_signal, flags=_SA_ONSTACK)
    for number in (*_FATAL_SIGNALS, signal.SIGPROF):
        _libc.sigaction(number, ctypes.byref(action), None)


def set_game(library_path: str, read_screen: Callable[[], Any]) -> None:
    """nle loads a copy of its library for each game. Backtraces keep that copy's frames."""
    _state.library_name = os.fsencode(Path(library_path).name)
    _state.read_screen = read_screen


def _handle(number: int) -> None:
    if number != signal.SIGPROF:
        _unwind(_addresses)
    elif not _sample():
        return
    signal.setitimer(signal.ITIMER_PROF, 0)
    stacks = list(map(_game_frames, _samples if number == signal.SIGPROF else [_addresses]))
    screen = _state.read_screen() if _state.read_screen else None
    panic = take_panic() if number == signal.SIGABRT else ""
    _state.send_reply({"signal": number, "stacks": stacks, "screen": screen, "panic": panic})
    os._exit(1)


_on_signal = _HANDLER(_handle)


def _sample() -> bool:
    """Sample the stack, and return whether that was the last sample.

    The timer may have interrupted malloc, so this makes only small objects, and stops at a tick
    that finds the game in its own code.
    """
    tick = _state.ticks = _state.ticks + 1
    addresses, symbol, depth = _samples[tick % _SAMPLES], _DlInfo(), 0
    count = _unwind(addresses)
    while depth < count and not (
        _libc.dladdr(_pointer(addresses[depth]), ctypes.byref(symbol)) and _is_game(symbol.file)
    ):
        depth += 1
    least = _state.least_depth = min(_state.least_depth, depth)
    return bool(tick >= _SAMPLES and (depth == least or tick >= 2 * _SAMPLES))


def _unwind(addresses: Any) -> int:
    ctypes.memset(addresses, 0, ctypes.sizeof(addresses))
    return int(_libc.backtrace(addresses, len(addresses))) if hasattr(_libc, "backtrace") else 0


def _game_frames(addresses: Any) -> list[Any]:
    """nle's library has symbols only for its public functions, and no line numbers."""
    frames: list[Any] = []
    symbol, callee = _DlInfo(), None
    for address in filter(None, addresses):
        if not _libc.dladdr(_pointer(address - 1), ctypes.byref(symbol)):
            continue
        if _is_game(symbol.file):
            if callee == b"abort":  # called by the game itself, not by one of glibc's checks
                frames.append(("abort", "libc", 0))
            offset = f"+{address - symbol.base:#x}"
            name = _demangle(symbol.name.decode()) if symbol.name else offset
            frames.append((name, _GAME_FILE, 0))
        callee = symbol.name
    return frames


def _demangle(symbol: str) -> str:
    """nle's window port is C++, whose symbols spell a::bc as _ZN1a2bcE."""
    parts, length = [], re.match(r"_ZN(\d+)", symbol)
    while length:
        end = length.end() + int(length[1])
        parts.append(symbol[length.end() : end])
        length = re.compile(r"(\d+)").match(symbol, end)
    return "::".join(parts) or symbol


def _is_game(file: bytes) -> bool:
    return bool(file.rpartition(b"/")[2] == _state.library_name)
