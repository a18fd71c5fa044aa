"""The linux-arm64 library under qemu-user, driven by an arm64 Python with this same nlectl."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from corpus import DATA

import nlectl
from nlectl.build import native
from nlectl.build.container import image, pins
from nlectl.progress import silently

SYSTEM = Path("/usr/aarch64-linux-gnu")
PARITY = f"{DATA.parent}/engine/test_parity.py"
CRASHES = f"""
import nlectl
from nlectl.engine.backtrace import symbolize

for play in (
    lambda: nlectl.Game.from_reproducer({str(DATA / "reproducers/panic.json")!r}),
    lambda: nlectl.Game(stack_size=2048).reset(seed=1),
):
    try:
        play()
    except nlectl.GameCrashed as crash:
        print(crash.kind, symbolize(crash.addresses)[-1].function)
"""

pytestmark = pytest.mark.skipif(
    not shutil.which("qemu-aarch64") or not (SYSTEM / "lib/libstdc++.so.6").exists(),
    reason="needs Debian's qemu-user and libstdc++6-arm64-cross",
)


@pytest.fixture(scope="module")
def arm_python(work_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm64") / "python"
    packages = image.unpack_python("arm64", folder, silently)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", packages]
    needed = ["cffi", "gymnasium", "numpy", "platformdirs", "pytest"]
    subprocess.run([*pip, *pins.pip_flags("arm64"), *needed], check=True)
    (packages / "nlectl").symlink_to(Path(nlectl.__file__).parent.resolve())
    (packages / "native").symlink_to(native.FOLDER.resolve())
    library = work_folder("linux-arm64") / "artifact"

    def run(page_size, *arguments):
        qemu = [shutil.which("qemu-aarch64"), "-L", SYSTEM, "-p", str(page_size)]
        done = subprocess.run(
            [*qemu, folder / "bin/python3", *arguments],
            env={"NLECTL_LIBRARY": library, "OPENBLAS_NUM_THREADS": "1"},
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(params=[4096, 16384, 65536])
def page_size(request, arm_python):
    if int(arm_python(request.param, "-c", "import mmap; print(mmap.PAGESIZE)")) != request.param:
        pytest.skip("this qemu cannot change the size of pages")
    return request.param


def test_parity(arm_python, page_size, request):
    if page_size != 16384:  # a Mac's
        request.getfixturevalue("slow")
    chosen = "every_observation or another_block"
    assert " passed" in arm_python(page_size, "-m", "pytest", "-q", PARITY, "-k", chosen)


def test_crashes_are_caught_and_traced(arm_python, page_size):
    assert arm_python(page_size, "-c", CRASHES) == "panic game_main\nstack-overflow game_main\n"
