"""Keeps lev_comp running between levels. native/tools/level_server.c is the other side."""

import os
import socket
import struct
import subprocess
import threading
import weakref
from contextlib import ExitStack
from typing import NamedTuple

from nlectl.errors import BuildError
from nlectl.loader import library

TIME_LIMIT = 20.0  # seconds

_SIZE = struct.Struct("=I")
_NO_SIGPIPE = getattr(socket, "MSG_NOSIGNAL", 0)  # an older macOS lacks it


class Answer(NamedTuple):
    #: As `subprocess` gives it, so a signal is negative.
    exit_code: int
    complaints: str
    level: bytes


class Server:
    """Its process starts with the first text, and ends with the last reference to this."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: _Process | None = None

    def compile(self, text: bytes) -> Answer:
        """Raises `TimeoutError` if the compiler takes too long."""
        with self._lock:
            used, self._process = self._process, None
            # If it gives nothing at all, something may have killed it since its last text.
            if used and ((answer := self._ask(used, text)).level or answer.complaints):
                return answer
            return self._ask(_Process(), text)

    def _ask(self, process: "_Process", text: bytes) -> Answer:
        """Only a process that has answered, and without a complaint, gets another text."""
        try:
            answer = process.ask(text)
            self._process = None if answer.exit_code or answer.complaints else process
        finally:
            if not self._process:
                process.stop()
        return answer

    def stop(self) -> None:
        """Until the next text."""
        with self._lock:
            self._process = None

    def leave_to_parent(self) -> None:
        self._lock, self._process = threading.Lock(), None


class _Process:
    def __init__(self) -> None:
        program = library().program("lev_comp")
        try:
            with ExitStack() as ours, ExitStack() as theirs:
                self._socket, requests = _socket_pair(ours, theirs)
                self._complaints, complaints = _socket_pair(ours, theirs)
                self._socket.settimeout(TIME_LIMIT)
                requests.setblocking(True)
                # In a session of its own, it does not get a Ctrl-C that its client may survive.
                self._child = subprocess.Popen(
                    [program, "--serve"],
                    stdin=requests.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=complaints.fileno(),
                    cwd="/",
                    start_new_session=True,
                )
                # To a fork, whose child it is not, it seems to have ended, so these do nothing.
                ours.callback(self._child.wait)
                ours.callback(self._child.kill)
                self.stop = weakref.finalize(self, ours.pop_all().close)
        except OSError as error:
            raise BuildError(f"cannot run {program}: {error.strerror}") from error

    def ask(self, text: bytes) -> Answer:
        try:
            self._socket.sendall(_SIZE.pack(len(text)) + text, _NO_SIGPIPE)
            code, level = 0, self._receive(*_SIZE.unpack(self._receive(_SIZE.size)))
        except ConnectionError:
            code, level = self._child.wait() or 1, b""
        try:
            return Answer(code, self._complaints.recv(2048).decode("utf-8", "replace"), level)
        except BlockingIOError:
            return Answer(code, "", level)

    def _receive(self, size: int) -> bytes:
        parts = []
        while size:
            parts.append(self._socket.recv(size))
            if not parts[-1]:
                raise ConnectionResetError
            size -= len(parts[-1])
        return b"".join(parts)


def _socket_pair(*owners: ExitStack) -> list[socket.socket]:
    """Neither end blocks, so complaints beyond the first few are lost rather than waited for."""
    ends = [
        owner.enter_context(end) for owner, end in zip(owners, socket.socketpair(), strict=True)
    ]
    for end in ends:
        end.setblocking(False)
    return ends


_servers: "weakref.WeakSet[Server]" = weakref.WeakSet()


def shared_server() -> Server:
    """Hold it for as long as more levels may follow."""
    for server in list(_servers):
        return server
    _servers.add(server := Server())
    return server


def _after_fork() -> None:
    for server in _servers:
        server.leave_to_parent()


os.register_at_fork(after_in_child=_after_fork)
