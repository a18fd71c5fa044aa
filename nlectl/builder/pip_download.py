"""Has pip download one pinned file, so that a build reaches whatever pip reaches."""

import errno
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from nlectl.builder import pins
from nlectl.builder.index_settings import Settings, as_environment, without_secrets
from nlectl.builder.pins import Pin
from nlectl.errors import BuildError

HINT = "Check the network, and the index settings of pip or uv."

_FLAGS = (
    *("--no-deps", "--require-hashes", "--ignore-requires-python", "--no-build-isolation"),
    *("--no-cache-dir", "--no-input", "--disable-pip-version-check", "--no-color"),
    *("--progress-bar=off", "-vv"),  # only then does it say why it could not read an index
)
#: pip asks a source package's build backend for its name. This one answers in its place, so that
#: none of the package's code runs, and none of its build tools is fetched.
_BACKEND = """
import os, sys

def prepare_metadata_for_build_wheel(folder, config_settings=None):
    name = "{pin.project}-{pin.version}.dist-info"
    os.mkdir(os.path.join(folder, name))
    with open(os.path.join(folder, name, "METADATA"), "w") as file:
        file.write("Metadata-Version: 2.1\\nName: {pin.project}\\nVersion: {pin.version}\\n")
    return name

__legacy__ = sys.modules[__name__]
"""
_SECONDS_BETWEEN_LOOKS = 0.1


def find_pip(scratch: Path) -> Path:
    """The package of this environment's pip, or of Python's own, or else of one that uv fetches."""
    if (spec := find_spec("pip")) and spec.origin:
        return Path(spec.origin).parent
    if (spec := find_spec("ensurepip")) and spec.origin:
        for wheel in Path(spec.origin).parent.glob("_bundled/pip-*.whl"):
            return wheel / "pip"
    if not (uv := os.environ.get("UV") or shutil.which("uv")):
        raise BuildError("a download needs pip or uv, and neither is here", "Install one of them.")
    (scratch / "pip.txt").write_text(pins.wheel("pip").requirement, "utf-8")
    flags = ("--python", sys.executable, "--target", scratch / "pip", "-r", scratch / "pip.txt")
    done = subprocess.run(
        [uv, "pip", "install", "--quiet", "--require-hashes", *flags],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise BuildError(f"uv cannot fetch pip: {without_secrets(done.stderr, {}).strip()}", HINT)
    return scratch / "pip/pip"


def download(
    pin: Pin, draft: Path, pip: Path, settings: Settings, report: Callable[[int], None]
) -> None:
    """Write `draft`, in an empty folder. A ConnectionError means that another try may work."""
    folder = draft.parent
    (folder / "pin.txt").write_text(pin.requirement, "utf-8")
    command = [sys.executable, str(pip), "download", *_FLAGS, *_choosing(pin)]
    command += ["--requirement", str(folder / "pin.txt"), "--dest", str(folder)]
    # Without a prompt, pip asks no keyring unless it is told to.
    environment = as_environment({"keyring-provider": "import", "use-pep517": "1"} | settings)
    imports = filter(None, [str(_write_backend(pin, folder)), os.environ.get("PYTHONPATH")])
    environment |= {"TMPDIR": str(folder), "PYTHONPATH": os.pathsep.join(imports)}
    with subprocess.Popen(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        try:
            output = None
            while output is None:
                with suppress(FileNotFoundError):
                    for part in folder.glob(f"*/{pin.name}"):
                        report(part.stat().st_size)
                with suppress(subprocess.TimeoutExpired):
                    output = process.communicate(timeout=_SECONDS_BETWEEN_LOOKS)[0]
        finally:
            process.kill()
    if process.returncode:
        said = output.decode(errors="replace")
        for number in (errno.ENOSPC, errno.EDQUOT):
            if os.strerror(number) in said:
                raise OSError(number, os.strerror(number))
        error = _explain(pin, said, settings)
        if "Downloading " in said:  # pip itself repeats only the requests that got no answer
            raise ConnectionError from error
        raise error


def _choosing(pin: Pin) -> list[str]:
    """Flags with which pip takes this very file, whatever machine it is for."""
    if not pin.name.endswith(".whl"):
        return ["--no-binary=:all:"]
    python, abi, platforms = pin.name.removesuffix(".whl").split("-")[-3:]
    return [
        *("--only-binary=:all:", f"--python-version={python[2:]}", f"--abi={abi}"),
        *(f"--implementation={python[:2]}", f"--platform={platforms.split('.')[0]}"),
    ]


def _write_backend(pin: Pin, folder: Path) -> Path:
    path = folder / "backend"
    for name in filter(None, pin.backend.split(".")):
        path /= name
        path.mkdir(parents=True)
        (path / "__init__.py").write_text(_BACKEND.format(pin=pin), "utf-8")
    return folder / "backend"


def _explain(pin: Pin, said: str, settings: Settings) -> BuildError:
    if found := re.search(r"Got +([0-9a-f]{64})", said):
        return pin.wrong_hash(f"the downloaded {pin.name}", found[1])
    if "No matching distribution" in said:
        causes = re.findall(r"Could not fetch URL (.+) - skipping", said)
        causes = [cause for cause in causes if ": 404 " not in cause]
        if not causes:
            return BuildError(f"the package index did not offer {pin.name}", HINT)
    else:
        causes = re.findall(r"(?m)^ *(?:ERROR|[\w.]+(?:Error|Exception)): (.+)", said)[-1:]
    cause = "; ".join(causes or said.strip().splitlines()[-1:])
    cause = re.sub(r"HTTPS?ConnectionPool.*?Caused by |<pip\.[^>]*>[:,] ", "", cause)
    return BuildError(f"cannot download {pin.name}: {without_secrets(cause, settings)}", HINT)
