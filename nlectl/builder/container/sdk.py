"""Makes Docker's SDK importable: the installed one, or else a pinned one from the cache."""

import re
import sys
from importlib import import_module, metadata
from importlib.util import find_spec
from types import ModuleType

from nlectl.builder import package_cache, packages
from nlectl.builder.container.address import check_listening
from nlectl.progress import Progress

#: The SDK, and what it imports.
PROJECTS = ("docker", "requests", "urllib3", "idna", "certifi", "charset-normalizer")
OLDEST = (7, 2)


def provide_sdk(progress: Progress) -> None:
    installed = next(iter(metadata.distributions(name="docker")), None)
    if not installed or tuple(map(int, re.findall(r"\d+", installed.version)[:2])) < OLDEST:
        check_listening()
        for done, project in enumerate(PROJECTS):

            def show(*_: object, done: int = done) -> None:
                progress("Fetching Docker's SDK", done + 1, len(PROJECTS))

            sys.path.insert(0, str(package_cache.unpacked(project, packages.is_whole, show)))
    if not find_spec("paramiko"):
        _allow_ssh()


def _allow_ssh() -> None:
    """For an ssh:// host the SDK runs the ssh command, as Docker's own client does. It then never
    calls paramiko, which takes 20 MB, but it still imports it.
    """
    sys.modules["paramiko"] = ModuleType("paramiko")
    try:
        ssh = import_module("docker.transport.sshconn")
    finally:
        del sys.modules["paramiko"]
    vars(import_module("docker.api.client"))["SSHHTTPAdapter"] = ssh.SSHHTTPAdapter
