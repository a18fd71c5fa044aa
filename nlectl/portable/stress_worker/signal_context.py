"""What a signal handler can learn about the code that the signal interrupted."""

from __future__ import annotations

import ctypes
import platform
import sys
from typing import Any

#: Where the machine's context holds the stack pointer and the program counter.
_REGISTER_OFFSETS = {
    ("linux", "x86_64"): (160, 168),
    ("linux", "aarch64"): (432, 440),
    ("darwin", "x86_64"): (72, 144),
    ("darwin", "arm64"): (264, 272),
}.get((sys.platform, platform.machine()))
_IS_DARWIN = sys.platform == "darwin"
_FAULT_ADDRESS_OFFSET = 24 if _IS_DARWIN else 16  # in siginfo_t
_DARWIN_MACHINE_CONTEXT = 48  # in ucontext_t, which there only points at the registers
#: A push, a red zone or a stack probe reaches no further below the stack pointer than this.
_REACH = 4096

_VISITOR = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
_unwinder = ctypes.CDLL(None if _IS_DARWIN else "libgcc_s.so.1")
_walk_frames, _frame_address = _unwinder["_Unwind_Backtrace"], _unwinder["_Unwind_GetCFA"]
_frame_address.argtypes, _frame_address.restype = [ctypes.c_void_p], ctypes.c_size_t


def registers(context: int) -> tuple[int, int]:
    """The stack pointer and the program counter, or zeros on an unknown machine."""
    if not _REGISTER_OFFSETS:
        return 0, 0
    start = _word(context + _DARWIN_MACHINE_CONTEXT) if _IS_DARWIN else context
    return _word(start + _REGISTER_OFFSETS[0]), _word(start + _REGISTER_OFFSETS[1])


def is_stack_overflow(information: int, context: int, handler_stack: Any) -> bool:
    """Whether a memory fault lies between the stack pointer and the outermost frame.

    All of that would be the stack, were it large enough. A write that runs off the end of a local
    array faults above the outermost frame, and a stray pointer faults far from either.
    """
    address, stack_pointer = _word(information + _FAULT_ADDRESS_OFFSET), registers(context)[0]
    if not stack_pointer or address < stack_pointer - _REACH:
        return False
    if address <= stack_pointer:
        return True
    is_inside_a_frame = False

    def visit(frame: int, _: int) -> bool:
        nonlocal is_inside_a_frame
        end = _frame_address(frame)
        is_ours = 0 <= end - ctypes.addressof(handler_stack) <= len(handler_stack)
        is_inside_a_frame = not is_ours and address < end
        return is_inside_a_frame  # true stops the walk

    _walk_frames(_VISITOR(visit), None)
    return is_inside_a_frame


def _word(address: int) -> int:
    return ctypes.c_size_t.from_address(address).value
