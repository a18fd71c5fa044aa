"""Takes home folders, user names, host names and credentials out of a report."""

import os
import pwd
import re
import socket
from contextlib import suppress
from typing import Any

_SECRET_VARIABLE = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|_KEY|APIKEY", re.IGNORECASE)
_SHORTEST_SECRET = 6
_PATTERNS = (
    (r"(?<=://)[^\s/]+", "<host>"),  # with any user and password
    (r"(?i)\b(\w*(?:token|secret|password|api_?key)\w*[=:] ?|bearer )[^\s\"']+", r"\1<secret>"),
    (r"(?:/home|/Users)/[^\s/]+", "~"),
)

#: Fields whose values are nlectl's own words or the game's bytes, which a short name could match.
_KEPT = frozenset("keys data_files character kind state checksum remedy".split())


def redacted(document: Any) -> Any:
    rules = [(re.compile(pattern), placeholder) for pattern, placeholder in _rules()]

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: item if key in _KEPT else clean(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(clean, value))
        if isinstance(value, str):
            for pattern, placeholder in rules:
                value = pattern.sub(placeholder, value)
        return value

    return clean(document)


def _rules() -> list[tuple[str, str]]:
    secrets = {value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)}
    homes = {os.environ.get("HOME", "")}
    users = {os.environ.get(name, "") for name in ("USER", "LOGNAME", "USERNAME", "SUDO_USER")}
    with suppress(KeyError):
        entry = pwd.getpwuid(os.getuid())
        homes.add(entry.pw_dir)
        users.add(entry.pw_name)
    homes = {form.rstrip("/") for home in homes if home for form in (home, os.path.realpath(home))}
    hosts = {socket.gethostname(), socket.gethostname().partition(".")[0]}
    return [
        *_literally({text for text in secrets if len(text) >= _SHORTEST_SECRET}, "{}", "<secret>"),
        *_literally(homes, r"{}(?![\w-])", "~"),
        *_PATTERNS,
        *_literally(hosts, r"(?<![A-Za-z0-9]){}(?![A-Za-z0-9])", "<host>"),
        *_literally(users, r"(?<![A-Za-z0-9<]){}(?![A-Za-z0-9])", "<user>"),
    ]


def _literally(texts: set[str], pattern: str, placeholder: str) -> list[tuple[str, str]]:
    longest_first = sorted(filter(None, texts), key=len, reverse=True)
    return [(pattern.format(re.escape(text)), placeholder) for text in longest_first]
