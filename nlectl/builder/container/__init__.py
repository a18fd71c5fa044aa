"""Builds in Docker. `runner.docker_runner` is the entry point."""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

# For an ssh:// host the SDK runs the ssh command, as Docker's own client does. It then never calls
# paramiko, which takes 20 MB, but it still imports it.
if not find_spec("paramiko"):
    sys.modules["paramiko"] = ModuleType("paramiko")
    try:
        _ssh = import_module("docker.transport.sshconn")
    finally:
        del sys.modules["paramiko"]
    vars(import_module("docker.api.client"))["SSHHTTPAdapter"] = _ssh.SSHHTTPAdapter
