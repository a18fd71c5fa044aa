"""The user's terminal in raw, full-screen mode. Its settings are restored on every exit."""

import os
import select
import signal
import sys
import termios
import tty
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn

from nlectl.errors import NlectlError
from nlectl.screen import keyboard
from nlectl.screen.cells import GRAY, REVERSE, UNDERLINE, Screen
from nlectl.screen.painter import Painter, fit

_ENTER = "\033[?1049h\033[?7l"  # the alternate screen, with no wrapping
_RESTORE = "\033[0m\033[?25h\033[?7h\033[?1049l"
_INTERRUPT, _SUSPEND = 0x03, 0x1A
_ESCAPE_DELAY = 0.03
_LONGEST_WAIT = 0.2  # so that a change of size is soon seen


class Terminal:
    """Get one from `full_screen`. Ctrl-C raises KeyboardInterrupt, and Ctrl-Z suspends."""

    def __init__(self, keys: int, output: int) -> None:
        self._keys, self._output = keys, output
        self._modes = termios.tcgetattr(keys)
        self._typed: deque[keyboard.Key] = deque()
        self._painter = Painter()
        self._painted_size = self.size

    @property
    def size(self) -> tuple[int, int]:
        """Rows and columns. A terminal that does not know is taken to have 24 and 80."""
        try:
            columns, rows = os.get_terminal_size(self._output)
        except OSError:
            _hang_up()
        return rows or 24, columns or 80

    def show(self, screen: Screen, status: str = "", *, covers: bool = False) -> None:
        """Draw what has changed, in one write. `covers` is as for `fit`."""
        size = self.size
        if size != self._painted_size:
            self._painter, self._painted_size = Painter(), size
        if os.environ.get("NO_COLOR"):
            screen = screen._replace(colors=screen.colors & (REVERSE | UNDERLINE) | GRAY)
        self._write(self._painter.paint(fit(screen, status, *size, covers=covers)))

    @property
    def has_typed(self) -> bool:
        return bool(self._typed)

    def read_key(self, timeout: float = _LONGEST_WAIT) -> keyboard.Key | None:
        """None if no key comes in time. It may give up sooner than asked."""
        if not self._typed and (typed := self._read(min(max(timeout, 0), _LONGEST_WAIT))):
            while keyboard.may_be_incomplete(typed) and (more := self._read(_ESCAPE_DELAY)):
                typed += more
            self._typed += keyboard.decode(typed)
        key = self._typed.popleft() if self._typed else None
        if key == _INTERRUPT:
            raise KeyboardInterrupt
        if key == _SUSPEND:
            self.suspend()
            return None
        return key

    def _read(self, timeout: float) -> bytes:
        try:
            if not select.select([self._keys], [], [], timeout)[0]:
                return b""
            return os.read(self._keys, 4096) or _hang_up()
        except OSError:
            _hang_up()

    def _write(self, text: str) -> None:
        data = text.encode(sys.stdout.encoding, "replace")
        try:
            while data:
                data = data[os.write(self._output, data) :]
        except OSError:
            _hang_up()

    def pause(self, text: str) -> None:
        """Before `enter`. Ctrl-Z is only a key here."""
        try:
            tty.setraw(self._keys, termios.TCSANOW)
            self._write(text)
            while not (typed := self._read(_LONGEST_WAIT)):
                pass
        finally:
            with suppress(OSError, termios.error):
                termios.tcsetattr(self._keys, termios.TCSANOW, self._modes)
                os.write(self._output, b"\r\033[K")
        if _INTERRUPT in typed:
            raise KeyboardInterrupt

    def enter(self) -> None:
        """Switch to raw mode and the alternate screen."""
        tty.setraw(self._keys, termios.TCSANOW)
        self._write(_ENTER)
        self._painter = Painter()

    def restore(self) -> None:
        """Undo `enter`."""
        with suppress(OSError, termios.error):  # the terminal may be gone
            termios.tcsetattr(self._keys, termios.TCSANOW, self._modes)
            os.write(self._output, _RESTORE.encode())

    def suspend(self, _number: int = 0, _frame: object = None) -> None:
        """Stop this process, with the terminal restored meanwhile. It also handles SIGTSTP."""
        self.restore()
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)
        self.enter()


def _hang_up() -> NoReturn:
    """A terminal that has gone away ends the program as Ctrl-C does."""
    raise KeyboardInterrupt


def _open_keyboard(stack: ExitStack) -> int:
    """Standard input may be busy with a recording. The keys then come from where output goes."""
    if sys.stdin.isatty():
        return sys.stdin.fileno()
    keys = os.open(os.ttyname(sys.stdout.fileno()), os.O_RDWR | os.O_NOCTTY)
    stack.callback(os.close, keys)
    return keys


@contextmanager
def full_screen(pause: str = "") -> Iterator[Terminal]:
    """Signals that would end the process act as Ctrl-C meanwhile, so that clean-ups run.

    With a `pause`, it first shows that, and waits for a key.
    """
    with ExitStack() as stack:
        try:
            terminal = Terminal(_open_keyboard(stack), sys.stdout.fileno())
        except (OSError, termios.error) as error:
            raise NlectlError("this needs a terminal, and its output is not one") from error
        for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGQUIT, signal.SIGTSTP):
            handler = terminal.suspend if number == signal.SIGTSTP else signal.default_int_handler
            stack.callback(signal.signal, number, signal.signal(number, handler))
        sys.stdout.flush()
        if pause:
            terminal.pause(pause)
        stack.callback(terminal.restore)
        terminal.enter()
        yield terminal
