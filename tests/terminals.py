"""Runs nlectl in a pseudo-terminal, and reads its screen with an emulator that is not ours."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time
from contextlib import suppress

import pyte
from running import COMMAND

PATIENCE = 60


class Program:
    def __init__(self, *arguments, rows=25, columns=80, stdin=None):
        self.master, self.slave = os.openpty()
        self.screen = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self.screen)
        self.output = b""
        self.resize(rows, columns)
        self._modes = self._read_modes()
        self.process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            stdin=self.slave if stdin is None else stdin,
            stdout=self.slave,
            stderr=self.slave,
            start_new_session=True,
            env={**os.environ, "TERM": "xterm", "PYTHONUTF8": "1"},
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        os.close(self.slave)
        self.hang_up()

    def _read_modes(self):
        modes = termios.tcgetattr(self.slave)
        modes[3] &= ~termios.PENDIN  # macOS sets it when a terminal returns to reading lines
        return modes

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
            self.master = None

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        self.screen.resize(rows, columns)

    def type(self, keys):
        os.write(self.master, keys.encode() if isinstance(keys, str) else keys)

    @property
    def lines(self):
        return [line.rstrip() for line in self.screen.display]

    def _read(self, timeout):
        with suppress(OSError):
            if self.master is not None and select.select([self.master], [], [], timeout)[0]:
                data = os.read(self.master, 1 << 16)
                self.output += data
                self._stream.feed(data)
                return True
        return False

    def wait_until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while self._read(0.02) or not holds():
            assert time.monotonic() < deadline, "\n".join(self.lines)

    def expect(self, text):
        def is_shown():
            shown = any(text in line for line in self.lines)
            assert shown or self.process.poll() is None or self._read(0.1), "\n".join(self.lines)
            return shown

        self.wait_until(is_shown)

    def finish(self):
        """The exit status. The terminal must be as it was found."""
        self.wait_until(lambda: self.process.poll() is not None)
        while self._read(0):
            pass
        assert b"Traceback" not in self.output, self.output[-2000:].decode()
        assert self._read_modes() == self._modes
        assert self.output.count(b"\033[?1049h") == self.output.count(b"\033[?1049l")
        assert not self.screen.cursor.hidden
        return self.process.returncode
