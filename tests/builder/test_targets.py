"""Builds for other platforms, and the checks that each build makes of its output."""

import platform
import random
import re
import shutil
import subprocess
import zlib
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

from nlectl.artifacts import native
from nlectl.artifacts.line_table import LineTable
from nlectl.artifacts.lookup import cache_folder
from nlectl.artifacts.manifest import files_in
from nlectl.artifacts.targets import TARGETS, host_target
from nlectl.builder import cache, known_game
from nlectl.builder.checks import check_artifact, check_machine, read_binary
from nlectl.builder.compiler import Compiler
from nlectl.builder.mach_o import MachO
from nlectl.builder.object_cache import ObjectCache
from nlectl.builder.toolchain import BUILD_DATE, Toolchain
from nlectl.errors import BuildError
from nlectl.progress import silently

MAC, ARM = TARGETS["macos-arm64"], TARGETS["linux-arm64"]
#: The SHA-256 of nhdat in the x86-64 wheel of nle 1.3.0.
NLES_DATA = "3647741836ad48e3348017eb359c4403255a8ba41100700d07c5cadf9500200c"


def test_the_preprocessed_game_is_the_same_for_every_target(host_artifact, mac, arm, debug):
    here, on_mac, on_arm, without_shortcuts = (
        artifact.manifest["preprocessed_sha256"] for artifact in (host_artifact, mac, arm, debug)
    )
    assert here == on_mac == on_arm != without_shortcuts


def test_the_data_is_nles_for_every_target(host_artifact, mac, arm):
    """This machine's tools make it, so on a Mac this tests the Mac's."""
    assert {built.manifest["files"]["nhdat"] for built in (host_artifact, mac, arm)} == {NLES_DATA}


def test_no_two_files_of_a_build_differ_only_in_case(mac_work):
    """A Mac's file system would take them for one."""
    names = [name.casefold() for name in files_in(mac_work)]
    assert len(set(names)) == len(names) > 1000


def test_a_mac_that_is_too_old_for_the_compiler_is_told_so(monkeypatch, cache_of_objects, tmp_path):
    monkeypatch.setenv("NLECTL_CACHE_DIR", str(cache_of_objects(tmp_path)))
    monkeypatch.setattr(platform, "mac_ver", lambda: ("12.7.6", ("", "", ""), "arm64"))
    with pytest.raises(BuildError, match=r"needs macOS 13 or later, and this is macOS 12\.7\.6"):
        cache.ensure_built(MAC)
    monkeypatch.setattr(platform, "mac_ver", lambda: ("13.0", ("", "", ""), "arm64"))
    check_machine()


@pytest.mark.skipif(not shutil.which("llvm-objdump"), reason="llvm-objdump is not installed")
def test_the_dylib_leaves_apples_register_alone(mac):
    code = subprocess.check_output(["llvm-objdump", "--disassemble", mac.library], text=True)
    registers = set(re.findall(r"\b[xw](\d+)\b", code))
    assert {"17", "18", "19"} & registers == {"17", "19"}


def test_what_was_read_from_each_library(host_artifact, mac, arm):
    dylib, elf = read_binary(mac.library), read_binary(arm.library)
    assert (dylib.processor, dylib.needs_version, dylib.is_signed) == ("arm64", (11, 0), True)
    assert dylib.libraries == {"/usr/lib/libSystem.B.dylib"}
    assert elf.processor == "aarch64"
    assert (2, 17) <= elf.needs_version <= (2, 27)
    assert "nlectl_step" in elf.exports
    assert dylib.exports == elf.exports == read_binary(host_artifact.library).exports


def test_the_manifest_says_whether_the_library_was_run(host_artifact, mac, arm):
    for artifact in (host_artifact, mac, arm):
        assert artifact.manifest["played_known_game"] == (artifact.target == host_target())


def test_a_library_for_another_platform_is_refused(python, mac, arm):
    other = arm if host_target() == MAC else mac
    done = python("-c", "import nlectl; nlectl.Game()", NLECTL_LIBRARY=other.folder)
    assert f"built for another platform: {other.target.name}" in done.stderr


def test_the_checks_refuse_another_processor_and_a_newer_system(mac, arm):
    for artifact, target, problem in (
        (arm, TARGETS["bionic"], "libnethack.so is for Linux on aarch64"),
        (arm, replace(ARM, oldest_version=(2, 16)), "libnethack.so needs glibc 2."),
        (mac, replace(MAC, oldest_version=(10, 15)), "libnethack.dylib needs macOS 11.0"),
    ):
        with pytest.raises(BuildError, match=problem):
            check_artifact(artifact.folder, target, ())


@pytest.mark.parametrize(
    ("target", "old", "new", "problem"),
    [
        (ARM, b"nlectl_step\0", b"nlectl_skip\0", "does not export nlectl_step"),
        (ARM, b"nlectl_step\0", b"nlectl_skip\0", "should not export nlectl_skip"),
        (ARM, b"libdl.so.2\0", b"libbz.so.2\0", "needs libbz.so.2"),
        (ARM, b"Hello", b"/home", "holds the path /home"),
        (MAC, b"Hello", b"Jello", "has no valid signature"),
        (MAC, BUILD_DATE.to_bytes(8, "little"), b"today\0\0\0", "holds the time of its build"),
        (MAC, b"libSystem.B", b"libSystem.C", "needs /usr/lib/libSystem.C.dylib"),
    ],
)
def test_the_checks_refuse_a_changed_library(mac, arm, tmp_path, target, old, new, problem):
    folder = shutil.copytree((mac if target == MAC else arm).folder, tmp_path / "changed")
    library = folder / target.library_name
    library.write_bytes(library.read_bytes().replace(old, new))
    with pytest.raises(BuildError, match=problem):
        check_artifact(folder, target, [Path("/home")])


def test_the_known_game_is_nles():
    nethack = pytest.importorskip("nle.nethack")
    if host_target().processor != "x86_64":
        pytest.skip("nle plays other games off x86-64")
    game = nethack.Nethack(
        known_game.OBSERVATION_KEYS,
        playername="Agent",
        options=list(known_game.OPTIONS),
        wizard=True,
        ttyrec=None,
        fix_moon_phase=True,
    )
    game.set_initial_seeds(known_game.SEED, known_game.SEED, False)
    seen = [array.tobytes() for array in game.reset()]
    for key in known_game.KEYS:
        seen += [array.tobytes() for array in game.step(key)[0]]
    game.close()
    assert f"{zlib.crc32(b''.join(seen)):08x}" == known_game.CHECKSUM


def test_a_library_that_plays_another_game_is_refused(host_artifact, tmp_path, monkeypatch):
    shutil.copytree(native.FOLDER, tmp_path / "native")
    monkeypatch.setattr(known_game, "SEED", known_game.SEED + 1)
    compiler = Compiler(
        Toolchain(tmp_path, print, 1, silently), ObjectCache(cache_folder() / "objects")
    )
    compiler.scan_sources()
    with pytest.raises(BuildError, match="plays another game"):
        known_game.play(compiler, host_artifact.folder, host_target(), is_modified=False)
    played = known_game.play(compiler, host_artifact.folder, host_target(), is_modified=True)
    assert (len(played["checksum"]), played["is_nles"]) == (8, False)


def _llvm_frames(binary, addresses):
    if not shutil.which("llvm-symbolizer"):
        pytest.skip("llvm-symbolizer is not installed")
    command = ["llvm-symbolizer", "--basenames", "--functions=short", "-e", binary]
    text = subprocess.check_output([*command, *map(hex, addresses)], text=True)
    frames = re.compile(r"^(\w+)\n(\S+):(\d+):\d+$", re.MULTILINE)
    return [frames.findall(answer) for answer in text.strip().split("\n\n")]


def _our_frames(table, addresses):
    return [
        [(function, file.rpartition("/")[2], str(line)) for function, file, line in frames]
        for frames in map(table.look_up, addresses)
    ]


def test_the_line_table_of_an_elf_library_agrees_with_llvm(arm):
    table = LineTable.read(arm.folder / "lines")
    addresses = random.Random(1).sample(range(table.addresses[1], table.addresses[-1]), 3000)
    ours = _our_frames(table, addresses)
    assert max(map(len, ours)) > 2
    assert ours == _llvm_frames(arm.library, addresses)


def test_the_line_table_of_a_dylib_agrees_with_llvm_on_its_objects(mac_work, mac):
    table, dylib = (
        LineTable.read(mac.folder / "lines"),
        MachO(mac.library.read_bytes()),
    )
    linked = {name: address for address, name in dylib.functions()}
    for module in ("end", "mkmaze", "game_libc_format", "host_game"):
        path = mac_work / f"objects/{module}.o"
        functions = MachO(path.read_bytes()).functions()
        pairs = [
            (start + offset, linked[name] + offset)
            for (start, name), (end, _) in pairwise(functions)
            for offset in range(0, end - start, 20)
        ]
        in_object, in_dylib = zip(*pairs, strict=True)
        assert _our_frames(table, in_dylib) == _llvm_frames(path, in_object)
