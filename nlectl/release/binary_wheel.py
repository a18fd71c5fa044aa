"""Packs an artifact as a wheel of nlectl-binary."""

import base64
import hashlib
import json
import stat
import zipfile
from pathlib import Path

from nlectl.artifacts import prebuilt
from nlectl.artifacts.manifest import MANIFEST, PROGRAMS, Artifact, files_in
from nlectl.artifacts.targets import Target
from nlectl.builder.pins import hash_of
from nlectl.version import VERSION

#: They tell of the machine that built an artifact, and would give each machine its own wheel.
_OF_THE_MACHINE = ("base_image", "played_known_game", "known_game")

_METADATA = """\
Metadata-Version: 2.4
Name: {name}
Version: {version}
Summary: The NetHack library of nlectl {version}, already built
License-Expression: NGPL
{licence_files}\
Requires-Python: >=3.10
Description-Content-Type: text/plain

{source}"""

_SOURCE = """\
This package holds a modified NetHack, under the NetHack General Public License and with no
warranty. NOTICE says what was changed, and when.

Its complete source is the file

    {name}
    SHA-256 {sha256}

which is offered wherever this wheel is, and is attached to release {version} of nlectl. If you
pass this wheel on, pass that file on with it. It holds the package of nle that has NetHack's
source, which is also published at https://github.com/NetHack-LE/nle, and the nlectl that changes
and compiles it. `make dist` in that nlectl makes this wheel again, byte for byte.
"""


def _platform_tag(target: Target) -> str:
    system = "macosx" if target.system == "Darwin" else "manylinux"
    return "{}_{}_{}_{}".format(system, *target.oldest_version, target.processor)


def write_binary_wheel(artifact: Artifact, source: Path, our_licence: Path, folder: Path) -> Path:
    """`source` is the archive of its complete source."""
    stem, tag = f"{prebuilt.PACKAGE}-{VERSION}", f"py3-none-{_platform_tag(artifact.target)}"
    facts = {key: value for key, value in artifact.manifest.items() if key not in _OF_THE_MACHINE}
    files = {name: path.read_bytes() for name, path in files_in(artifact.folder).items()}
    files[MANIFEST] = json.dumps(facts, indent=1).encode()

    where = _SOURCE.format(name=source.name, sha256=hash_of(source), version=VERSION)
    licences = {name: files[name] for name in ("LICENSE", "LICENSE.musl", "NOTICE")}
    licences |= {"LICENSE.nlectl": our_licence.read_bytes(), "SOURCE": where.encode()}
    metadata = _METADATA.format(
        name=prebuilt.DISTRIBUTION,
        version=VERSION,
        licence_files="".join(f"License-File: {name}\n" for name in licences),
        source=where,
    )
    layout = f"Wheel-Version: 1.0\nGenerator: nlectl\nRoot-Is-Purelib: false\nTag: {tag}\n"

    info = f"{stem}.dist-info"
    members = {
        f"{prebuilt.PACKAGE}/__init__.py": b'"""nlectl finds its library here."""\n',
        **{f"{prebuilt.PACKAGE}/{prebuilt.FOLDER}/{name}": files[name] for name in files},
        **{f"{info}/licenses/{name}": licences[name] for name in licences},
        f"{info}/METADATA": metadata.encode(),
        f"{info}/WHEEL": layout.encode(),
    }
    members[f"{info}/RECORD"] = f"{_record(members)}{info}/RECORD,,\n".encode()
    return _write_zip(members, folder / f"{stem}-{tag}.whl")


def _record(members: dict[str, bytes]) -> str:
    def digest(content: bytes) -> str:
        return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")

    return "".join(f"{name},sha256={digest(data)},{len(data)}\n" for name, data in members.items())


def _write_zip(members: dict[str, bytes], path: Path) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)  # dated 1980
            mode = 0o755 if Path(name).name in PROGRAMS else 0o644
            member.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return path
