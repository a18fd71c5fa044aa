"""The compiler and the other packages that only a build needs."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

import pytest
from corpus import DATA
from mock_index import WHEEL, forget_other_indexes, serving

from nlectl.artifacts import recipe
from nlectl.artifacts.targets import TARGETS
from nlectl.builder import packages, pins
from nlectl.builder.container import conda
from nlectl.builder.verify import differences
from nlectl.errors import BuildError

PROJECTS = (*recipe.PACKAGES, *conda.HELPERS)


def test_every_python_on_every_host_has_a_pin_of_the_right_version():
    for minor in range(10, 16):
        versions = recipe.PACKAGES | conda.HELPERS | (recipe.ON_PYTHON_310 if minor == 10 else {})
        for target in TARGETS.values():
            python = pins.Python(f"cp3{minor}", target.system, target.processor)
            fitting = [pin for pin in pins.wheels() if python.can_use(pin)]
            assert len(fitting) == len({pin.project for pin in fitting})
            assert {name: pins.wheel(name, python).version for name in PROJECTS} == versions


def test_a_python_without_a_pin_is_told_what_to_do():
    with pytest.raises(BuildError, match=r"(?s)no wheel of tree-sitter .*cp314t.*`build`"):
        pins.wheel("tree-sitter", pins.Python("cp314t", "Linux", "x86_64"))


def test_the_extras_name_the_pinned_versions():
    project = (DATA.parents[1] / "pyproject.toml").read_text()
    plain, extras = project.split("[project.optional-dependencies]")
    for name, version in (
        *(recipe.PACKAGES | conda.HELPERS).items(),
        *recipe.ON_PYTHON_310.items(),
    ):
        assert f'"{name}=={version}' in extras
        assert f'"{name}' not in plain


@pytest.fixture
def provide(monkeypatch, tmp_path, closed_port):
    forget_other_indexes(monkeypatch, tmp_path, closed_port)
    monkeypatch.setattr(pins, "wheel", lambda project: WHEEL)
    with serving(tmp_path / "served") as server:
        monkeypatch.setenv("PIP_INDEX_URL", f"{server.url}/simple")

        def run(version="1.0"):
            return packages.provide("some-tool", version)

        run.requests = server.requests
        yield run


def test_a_package_is_fetched_once_and_is_mended(provide, tmp_path):
    with ThreadPoolExecutor(3) as threads:
        (folder,) = set(threads.map(provide, ["1.0"] * 3))
    module = folder / "some_tool/__init__.py"
    content = module.read_bytes()
    for damage in (module.unlink, lambda: module.write_bytes(b""), lambda: shutil.rmtree(folder)):
        damage()
        assert provide() == folder
        assert module.read_bytes() == content
    assert len(provide.requests) == 2
    assert {path.suffix for path in folder.parent.iterdir()} <= {"", ".lock"}


def test_an_installed_copy_serves_only_if_it_is_the_pinned_one(provide, tmp_path, monkeypatch):
    cached = provide()
    installed = shutil.copytree(cached, tmp_path / "installed")
    monkeypatch.syspath_prepend(installed)
    assert metadata.version("some-tool") == "1.0"
    assert provide("1.0") == installed
    assert provide("1.1") == cached
    (installed / "some_tool/__init__.py").write_text("VALUE = 2\n")
    assert provide("1.0") == cached


def test_a_plain_install_fetches_its_tools_and_builds_the_same_bytes(
    build, plain_python, host_artifact, cache_of_objects, tmp_path
):
    """From this machine's own index, and beside a user's modules with the tools' names."""
    for name in ("ziglang", "tree_sitter", "tree_sitter_c"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong copy')\n")
    cache = cache_of_objects(tmp_path / "cache")
    done = build(executable=plain_python, cwd=tmp_path, NLECTL_CACHE_DIR=cache)
    assert done.returncode == 0, done.stderr
    assert list(differences(Path(done.stdout.strip()), host_artifact.folder)) == []
    assert list(cache.glob("tools/ziglang-*/ziglang/zig"))
    assert "without Docker (no Docker engine answers" in done.stderr


def test_nothing_of_docker_is_fetched_without_an_engine(build, plain_python, tmp_path, closed_port):
    for host in (f"unix://{tmp_path}/none", f"tcp://127.0.0.1:{closed_port}"):
        cache = tmp_path / "cache"
        done = build("--docker", executable=plain_python, DOCKER_HOST=host, NLECTL_CACHE_DIR=cache)
        assert f"no Docker engine answers at {host}" in done.stderr
        assert not cache.exists()


def test_the_parser_is_not_the_one_that_the_program_imported(python, tmp_path):
    (tmp_path / "tree_sitter.py").write_text("IS_THE_USERS = True\n")
    program = (
        "import sys, tree_sitter\n"
        "from nlectl.builder.passes.argument_order import fix_argument_order\n"
        "print(fix_argument_order(b'void f(void) { g(h(), h()); }', 'a.c'))\n"
        "assert sys.modules['tree_sitter'].IS_THE_USERS"
    )
    done = python("-c", program, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "argument_0_1" in done.stdout


def test_python_310_and_its_parser_build_the_same_bytes(slow, build, debug, tmp_path):
    old = shutil.which("python3.10")
    if sys.version_info < (3, 11) or not old or subprocess.run([old, "-V"], check=False).returncode:
        pytest.skip("needs python3.10 on PATH, beside the later Python that runs the tests")
    subprocess.run([old, "-m", "venv", tmp_path / "venv"], check=True)
    executable = tmp_path / "venv/bin/python"
    subprocess.run([executable, "-m", "pip", "install", "--quiet", DATA.parents[1]], check=True)
    cache = tmp_path / "cache"
    arguments = ("--no-docker", "--profile", "debug")
    done = build(*arguments, executable=executable, cwd=tmp_path, NLECTL_CACHE_DIR=cache)
    assert done.returncode == 0, done.stderr
    assert list(cache.glob("sources/tree_sitter-0.26.1-cp310-*"))
    assert list(differences(Path(done.stdout.strip()), debug.folder)) == []
