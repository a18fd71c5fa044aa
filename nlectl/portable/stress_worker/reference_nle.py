"""The worker's `Engine` for nle under the conditions of docs/parity.md."""

from __future__ import annotations

import ctypes
import os
import pickle
import signal
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

from nle import nethack

from nlectl.portable.stress_worker.engine import Crashed
from nlectl.portable.stress_worker.frozen_clock import with_frozen_clock
from nlectl.portable.stress_worker.nle_engine import NleEngine

_M_PERTURB = -6


class ReferenceNle(NleEngine):
    @classmethod
    def prepare_process(cls, send_reply: Callable[[Any], None]) -> None:
        os.environ["TZ"] = "UTC"
        time.tzset()
        copy = Path(tempfile.gettempdir(), "libnethack.so")  # the parent removes this folder
        copy.write_bytes(with_frozen_clock(Path(cls.library_path).read_bytes()))
        nethack.nethack.DLPATH = str(copy)

    @classmethod
    def isolated(cls, play: Callable[[], Any], heap_fill: int) -> Any:
        """In a forked process, so that no game meets the memory or the files of an earlier one."""
        with tempfile.TemporaryDirectory() as folder:
            answer = Path(folder, "answer")
            child = os.fork()
            if not child:
                try:
                    tempfile.tempdir = folder
                    ctypes.CDLL(None).mallopt(_M_PERTURB, heap_fill)
                    answer.write_bytes(pickle.dumps(_result_or_error(play)))
                finally:
                    os._exit(0)
            status = os.waitpid(child, 0)[1]
            if status or not answer.exists():
                is_hang = os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGPROF
                raise Crashed("hang" if is_hang else "fault", "its process died")
            result = pickle.loads(answer.read_bytes())
        if isinstance(result, Exception):
            raise result
        return result

    def _reset(self, seed: Any) -> None:
        # nle installs NetHack's symbol sets, but leaves them out of a game's working folder.
        symbols = Path(nethack.nethack.HACKDIR, "dat", "symbols")
        Path(self._game._vardir, "symbols").symlink_to(symbols)  # noqa: SLF001
        super()._reset(seed)

    def hidden_state(self) -> list[int]:
        library = ctypes.CDLL(self._game.dlpath)
        next_id = ctypes.c_uint.in_dll(library, "context").value  # its first member
        # An object that a look has marked as seen no longer merges with one that it has not.
        library.find_oid.restype = ctypes.c_void_p
        objects = [number for number in range(next_id) if library.find_oid(number)]
        return [*objects, next_id, library.rn2(1 << 30), library.rn2_on_display_rng(1 << 30)]

    def close(self) -> None:
        """The process is about to end, and nle can crash as it frees a game."""
        _unclosed.append(self)


_unclosed: list[ReferenceNle] = []


def _result_or_error(play: Callable[[], Any]) -> Any:
    try:
        return play()
    except Exception as error:
        return error
