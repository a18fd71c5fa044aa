"""Signal handlers that take a backtrace when nle crashes or hangs, with no debugger or compiler.

Python runs in a signal handler here, which is safe only because the signal comes from inside
nle's C code and the process is about to end. Should it get stuck, its parent kills it.
"""

from __future__ import annotations

import ctypes
import os
import signal
import sys
from pathlib import Path
from typing import Any, Callable

from nlectl.portable.stress_worker.panic_log import PanicLog
from nlectl.portable.stress_worker.signal_context import is_stack_overflow, registers

SAMPLE_SECONDS = 0.004

_MEMORY_FAULTS = (signal.SIGSEGV, signal.SIGBUS)
_FATAL_SIGNALS = (*_MEMORY_FAULTS, signal.SIGFPE, signal.SIGILL, signal.SIGABRT)
_SAMPLES = 200  # the more, the likelier that one falls outside the busiest callee of the loop
_MAX_FRAMES, _FRAMES_IN_A_SAMPLE = 4096, 512
_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)


def _structure(**fields: Any) -> Any:
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


_pointer, _int, _size = ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t
_DlInfo = _structure(file=ctypes.c_char_p, base=_pointer, name=ctypes.c_char_p, start=_pointer)
if sys.platform == "darwin":
    _SignalStack = _structure(start=_pointer, size=_size, flags=_int)
    _SignalAction = _structure(handler=_HANDLER, mask=_int, flags=_int)
    _SA_ONSTACK, _SA_SIGINFO = 1, 0x40
else:
    _SignalStack = _structure(start=_pointer, flags=_int, size=_size)
    _SignalAction = _structure(handler=_HANDLER, mask=_size * 16, flags=_int, restorer=_pointer)
    _SA_ONSTACK, _SA_SIGINFO = 0x08000000, 4

_libc = ctypes.CDLL(None)
_stack = ctypes.create_string_buffer(1 << 20)
_addresses = (_pointer * _MAX_FRAMES)()
_samples = [(_pointer * _FRAMES_IN_A_SAMPLE)() for _ in range(_SAMPLES)]


class _State:
    """What the handler needs, since a signal handler takes no arguments of ours."""

    send_reply: Callable[[Any], None]
    read_screen: Callable[[], Any] | None = None
    installed_library = ""
    library_name = b"?"
    panic_log: PanicLog | None = None
    ticks = 0
    least_depth = _MAX_FRAMES


_state = _State()


def install(send_reply: Callable[[Any], None], installed_library: str) -> None:
    """On a crash, or once the profiling timer has found a hang, send a report and exit."""
    _state.send_reply, _state.installed_library = send_reply, installed_library
    _unwind(_addresses, 0)  # the first call loads the unwinder, which a handler must not do
    stack = _SignalStack(start=ctypes.addressof(_stack), size=len(_stack))
    _libc.sigaltstack(ctypes.byref(stack), None)
    action = _SignalAction(handler=_on_signal, flags=_SA_ONSTACK | _SA_SIGINFO)
    for number in (*_FATAL_SIGNALS, signal.SIGPROF):
        _libc.sigaction(number, ctypes.byref(action), None)


def set_game(library_path: str, panic_log: PanicLog, read_screen: Callable[[], Any]) -> None:
    """nle loads a copy of its library for each game. Backtraces keep that copy's frames."""
    _state.library_name = os.fsencode(Path(library_path).name)
    _state.panic_log, _state.read_screen = panic_log, read_screen


def _handle(number: int, information: int, context: int) -> None:
    interrupted = registers(context)[1]
    if number != signal.SIGPROF:
        _unwind(_addresses, interrupted)
    elif not _sample(interrupted):
        return
    signal.setitimer(signal.ITIMER_PROF, 0)
    logged = dict(_state.panic_log.take() if _state.panic_log else ())
    report = {
        "signal": number,
        "library": _state.installed_library,
        "stacks": list(map(_game_calls, _samples if number == signal.SIGPROF else [_addresses])),
        "overflow": number in _MEMORY_FAULTS and is_stack_overflow(information, context, _stack),
        "screen": _state.read_screen() if _state.read_screen else None,
        "panic": logged.get("panic", ""),
    }
    _state.send_reply(report)
    os._exit(1)


_on_signal = _HANDLER(_handle)


def _sample(interrupted: int) -> bool:
    """Sample the stack, and return whether that was the last sample.

    The timer may have interrupted malloc, so this makes only small objects, and stops at a tick
    that finds the game in its own code.
    """
    tick = _state.ticks = _state.ticks + 1
    addresses, symbol, depth = _samples[tick % _SAMPLES], _DlInfo(), 0
    count = _unwind(addresses, interrupted)
    while depth < count and not (
        _libc.dladdr(_pointer(addresses[depth]), ctypes.byref(symbol)) and _is_game(symbol.file)
    ):
        depth += 1
    least = _state.least_depth = min(_state.least_depth, depth)
    return bool(tick >= _SAMPLES and (depth == least or tick >= 2 * _SAMPLES))


def _unwind(addresses: Any, interrupted: int) -> int:
    """Fill in an address inside the current instruction of each frame, and return their number."""
    ctypes.memset(addresses, 0, ctypes.sizeof(addresses))
    count = int(_libc.backtrace(addresses, len(addresses))) if hasattr(_libc, "backtrace") else 0
    for depth in range(count):
        if addresses[depth] and addresses[depth] != interrupted:
            addresses[depth] -= 1  # a return address lies after its call
    return count


def _game_calls(addresses: Any) -> list[tuple[int | None, str | None]]:
    """The offset in the library and the exported symbol there, for `stress.nle_symbols`."""
    calls: list[tuple[int | None, str | None]] = []
    symbol, callee = _DlInfo(), None
    for address in filter(None, addresses):
        if not _libc.dladdr(_pointer(address), ctypes.byref(symbol)):
            continue
        if _is_game(symbol.file):
            if callee == b"abort":  # called by the game itself, not by one of glibc's checks
                calls.append((None, "abort"))
            calls.append((address - symbol.base, symbol.name and symbol.name.decode()))
        callee = symbol.name
    return calls


def _is_game(file: bytes) -> bool:
    return bool(file.rpartition(b"/")[2] == _state.library_name)
