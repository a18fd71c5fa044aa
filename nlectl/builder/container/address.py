"""Where the Docker engine is. This needs no SDK, which is fetched only if an engine is there."""

import hashlib
import http.client
import json
import os
import socket
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

from nlectl.errors import BuildError

SECONDS_TO_ANSWER = 10

_DEFAULT = "unix:///var/run/docker.sock"


def address() -> str:
    """Of the engine that DOCKER_HOST or else the current Docker context names."""
    if host := os.environ.get("DOCKER_HOST"):
        return host
    folder = Path(os.environ.get("DOCKER_CONFIG") or "~/.docker").expanduser()
    name = os.environ.get("DOCKER_CONTEXT")
    with suppress(OSError, ValueError, AttributeError):  # Docker passes over a damaged file too
        name = name or json.loads((folder / "config.json").read_bytes()).get("currentContext")
    digest = hashlib.sha256(os.fsencode(str(name))).hexdigest()
    try:
        context = json.loads((folder / "contexts/meta" / digest / "meta.json").read_bytes())
        return str(context["Endpoints"]["docker"].get("Host") or _DEFAULT)
    except FileNotFoundError:
        return _DEFAULT
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise BuildError(
            f"cannot read the Docker context: {error}",
            "See what `docker context ls` says, or set DOCKER_HOST.",
        ) from error


def ask_local_engine(path: str, seconds: float = SECONDS_TO_ANSWER) -> tuple[int, bytes] | None:
    """The status and body that answer a GET, or None if the engine has no local socket."""
    scheme, _, name = address().partition("://")
    if scheme != "unix":
        return None
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(seconds)
        connection.connect(name)
        connection.sendall(f"GET {path} HTTP/1.0\r\nHost: docker\r\n\r\n".encode())
        with closing(http.client.HTTPResponse(connection)) as response:
            response.begin()
            return response.status, response.read(1 << 16)


def surely_lacks(image: str) -> bool:
    with suppress(OSError, http.client.HTTPException):  # the SDK says what is wrong
        answer = ask_local_engine(f"/images/{image}/json")
        return answer is not None and answer[0] == http.HTTPStatus.NOT_FOUND
    return False


def check_listening() -> None:
    """An ssh:// host counts as listening, as to ask it would take a login."""
    try:
        place = urlsplit(address())
        if place.scheme == "unix":
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(SECONDS_TO_ANSWER)
                connection.connect(place.netloc + place.path)
        elif place.scheme == "tcp" and place.port:
            socket.create_connection((place.hostname, place.port), SECONDS_TO_ANSWER).close()
    except (OSError, ValueError) as error:
        raise no_engine(error) from error


def no_engine(cause: BaseException) -> BuildError:
    if isinstance(cause, PermissionError):
        return BuildError(
            f"no permission to use the Docker engine at {address()}",
            "Join the group that owns its socket, usually with `sudo usermod -aG docker $USER`,"
            " and log in again.",
        )
    return BuildError(
        f"no Docker engine answers at {address()}: {getattr(cause, 'strerror', None) or cause}",
        "Start Docker, or point DOCKER_HOST at an engine.",
    )
