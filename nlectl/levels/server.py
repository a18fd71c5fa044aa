"""Keeps lev_comp running between levels. native/tools/level_server.c is the other side."""

import os
import signal
import socket
import struct
import subprocess
import threading
import weakref
from contextlib import suppress
from typing import NamedTuple

from nlectl.errors import BuildError
from nlectl.loader import library

TIME_LIMIT = 20.0  # seconds

_REQUEST, _ANSWER = struct.Struct("=I"), struct.Struct("=iII")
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
            if self._process:
                with suppress(ConnectionError):  # something has killed it since its last text
                    return self._ask(self._process, text)
            try:
                return self._ask(_Process(), text)
            except ConnectionError as error:
                raise BuildError(
                    f"{library().program('lev_comp')} stopped without an answer",
                    "It needs to fork. If no limit prevents that, run `nlectl build --force`.",
                ) from error

    def _ask(self, process: "_Process", text: bytes) -> Answer:
        self._process = None  # unless it answers, so that no later text gets this one's answer
        try:
            answer = process.ask(text)
        except BaseException:
            process.stop()
            raise
        self._process = process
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
            self._socket, theirs = socket.socketpair()
            with theirs:
                # In a session of its own, it does not get a Ctrl-C that its client may survive.
                child = subprocess.Popen(
                    [program, "--serve"],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    start_new_session=True,
                )
        except OSError as error:
            raise BuildError(f"cannot run {program}: {error.strerror}") from error
        self._socket.settimeout(TIME_LIMIT)
        self.stop = weakref.finalize(self, _stop, child, self._socket)

    def ask(self, text: bytes) -> Answer:
        self._socket.sendall(_REQUEST.pack(len(text)) + text, _NO_SIGPIPE)
        status, complaints, level = _ANSWER.unpack(self._receive(_ANSWER.size))
        return Answer(
            os.waitstatus_to_exitcode(status),
            self._receive(complaints).decode("utf-8", "replace"),
            self._receive(level),
        )

    def _receive(self, size: int) -> bytes:
        parts = []
        while size:
            parts.append(self._socket.recv(size))
            if not parts[-1]:
                raise ConnectionResetError
            size -= len(parts[-1])
        return b"".join(parts)


def _stop(child: subprocess.Popen[bytes], connection: socket.socket) -> None:
    connection.close()
    if child.poll() is None:  # to a fork, whose child it is not, it seems to have ended
        with suppress(ProcessLookupError, PermissionError):  # it has, and macOS says the latter
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()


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
