import getpass
import inspect
import json
import os
import shutil
import socket
import socketserver
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from corpus import DATA
from markdown_it import MarkdownIt
from running import path_with, run, run_json

from nlectl.artifacts.manifest import write_manifest
from nlectl.loader import library
from nlectl.report import advice, probe, system
from nlectl.report.markdown import to_markdown

PANIC = DATA / "reproducers/panic.json"


@pytest.fixture(autouse=True)
def _no_docker(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    library()


def program(folder, name, script):
    path = folder / name
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def problems(report):
    return " ".join(warning["problem"] for warning in report["warnings"])


def test_a_working_machine_with_an_attachment(tmp_path):
    report = run_json("env-report", "--attach", PANIC)
    assert report["self_test"]["passed"]
    assert report["library"]["manifest"]["files"] == library().artifact.manifest["files"]
    assert report["system"]["page_size"] == os.sysconf("SC_PAGE_SIZE")
    assert {"numpy", "cffi"} <= set(report["python"]["pip_packages"])
    assert report["attachment"]["signature"] == "panic in wiz_panic"

    run("env-report", "--attach", PANIC, "--output", tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text()
    _, backtrace, reproducer = (t.content for t in MarkdownIt().parse(text) if t.type == "fence")
    assert "wiz_panic nethack/src/cmd.c:" in backtrace
    assert json.loads(reproducer) == json.loads(PANIC.read_text())


def test_no_build_is_reported_and_none_is_made(tmp_path):
    cache = tmp_path / "cache"
    report = run_json("env-report", "--attach", PANIC, NLECTL_CACHE_DIR=cache, NLECTL_LIBRARY="")
    assert "not built" in problems(report)
    assert report["attachment"]["outcome"].startswith("not replayed")
    assert not cache.exists()


def test_a_damaged_library_in_a_private_folder(tmp_path):
    folder = shutil.copytree(library().artifact.folder, tmp_path / "scratch/project/name/dist")
    (folder / "nhdat").write_bytes(b"x")
    text = run("env-report", NLECTL_LIBRARY=folder).stdout
    assert "<path>/nhdat is damaged" in text
    assert "nlectl build --force" in text
    assert str(tmp_path) not in text


def test_a_library_that_will_not_load_is_reported_with_the_cause(tmp_path):
    folder = shutil.copytree(library().artifact.folder, tmp_path / "lib")
    (folder / library().artifact.library.name).write_bytes(b"x")
    write_manifest(folder, library().artifact.manifest)
    report = run_json("env-report", NLECTL_LIBRARY=folder)
    assert report["self_test"]["error"].startswith("cannot load ")
    assert "does not run here" in problems(report)


def test_packages_that_crash_print_or_use_the_network(tmp_path):
    private = f"/home/ada/x {socket.gethostname()} {getpass.getuser()} hunter2hunter2"
    private += " https://b.example/?X-Amz-Signature=1f git@b.example:a a@b.example 192.0.2.7"
    padding = "Please check the version. " * 40
    packages = {
        "numpy": "import ctypes; ctypes.string_at(0)",
        "gym": f"print('noise'); raise SystemExit('```\\n# big \\x1b[2J {private}')",
        "minihack": f"import socket; socket.socket(socket.AF_UNIX).connect('{tmp_path}/none')",
        "gymnasium": f"raise ImportError('{padding}libbz2.so.1.0: cannot open shared object file')",
        "torch": "import os; os.abort()",
    }
    for name, source in packages.items():
        (tmp_path / f"{name}.py").write_text(source)
    text = run("env-report", PYTHONPATH=path_with(tmp_path), GH_PAT="hunter2hunter2").stdout
    (fence,) = (token.content for token in MarkdownIt().parse(text) if token.type == "fence")
    for part in (
        "numpy: failed: crashed",
        "uses no network",
        "<path> <host> <user> <secret> <path> <...>\n",
        "libbz2.so.1.0: cannot open shared object file\n",
        "self-test",
    ):
        assert part in fence
    for part in "torch cannot be imported", "engine does not run":
        assert part in text
    assert "\x1b" not in text
    assert "noise" not in text


def test_gpus_pytorch_and_conda_of_another_interpreter(tmp_path):
    program(tmp_path, "nvidia-smi", "echo '550.54, NVIDIA A100'; echo '550.54, NVIDIA A100'")
    program(tmp_path, "nvcc", "echo 'Cuda compilation tools, release 12.4, V12.4.131'")
    (tmp_path / "torch.py").write_text(
        "from types import SimpleNamespace as N\n__version__ = '2.5.0+cpu'\n"
        "version, cuda = N(debug=False, cuda=None), N(is_available=lambda: False)\n"
        "backends = N(cudnn=N(version=lambda: None))"
    )
    other = tmp_path / "other"
    probe.run([sys.executable, "-m", "venv", "--without-pip", str(other)], 60)
    (other / "conda-meta").mkdir()
    for record, channel in {
        "pytorch-cuda-12.4-h777c3a2_0": "https://mirror.example/t/token/pytorch/linux-64",
        "torchvision-0.15.2-cpu_py310h83e0c9b_0": "conda-forge",
        "blas-1.0-mkl": "https://mirror.example/acmecorp/noarch",
        "ffmpeg-4.3-hf484d3e_0": "pytorch",
        "zlib-1.3-h4ab18f5_1": "conda-forge",
    }.items():
        (other / f"conda-meta/{record}.json").write_text(json.dumps({"channel": channel}))
    for name in "msgpack_numpy-0.4.8.dist-info", "aicrowd_gym-0.0.4.dist-info", "nle.egg-info":
        (tmp_path / name).mkdir()
    (tmp_path / "nle.egg-info/PKG-INFO").write_text("Name: nle\nVersion: 0.9.0+68b9362\n")
    search = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    report = run_json("env-report", "--python", other, PATH=search, PYTHONPATH=path_with(tmp_path))
    assert (report["gpu"]["models"], report["gpu"]["driver"]) == (["NVIDIA A100"] * 2, "550.54")
    assert report["gpu"]["cuda_runtime"] == "12.4.131"
    assert report["python"]["conda_packages"]["pytorch-cuda"] == "12.4"
    before, _, ours = to_markdown(report).partition("\nnlectl\n")
    assert (
        """
  conda packages:
    blas: 1.0 mkl <...>
    ffmpeg: 4.3 hf484d3e_0 pytorch
    pytorch-cuda: 12.4 h777c3a2_0 pytorch
    torchvision: 0.15.2 cpu_py310h83e0c9b_0 conda-forge

"""
        in before
    )
    for line in "msgpack-numpy: 0.4.8", "aicrowd-gym: 0.0.4", "nle: 0.9.0+68b9362":
        assert f"\n    {line}\n" in before
    names = [line.split(":")[0].strip() for line in ours.partition("\n```")[0].splitlines()]
    assert names == ["version", "library", "source", "self-test"]
    assert report["imports"]["numpy"] is None
    assert "PyTorch cannot use it" in problems(report)


def test_a_probe_that_hangs_or_throws_is_a_result():
    found = probe.gather(
        {
            "stuck": (lambda: time.sleep(30), 0.05),
            "program": (lambda: probe.run(["sleep", "30"], 0.05), 20),
            "throws": (lambda: 1 / 0, 20),
        }
    )
    assert found["stuck"] == found["program"] == {"error": "no answer in 0.05 s"}
    assert "ZeroDivisionError" in found["throws"]["error"]


def test_docker_is_asked_only_through_a_local_socket(monkeypatch):
    class Engine(BaseHTTPRequestHandler):
        def do_GET(self):
            about = {"Version": "27.1.0", "ApiVersion": "1.46", "Os": "linux", "Arch": "amd64"}
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(about).encode())

    assert system.docker() == {"docker_engine": None}
    with tempfile.TemporaryDirectory() as folder:  # short enough for a socket's name
        with socketserver.UnixStreamServer(f"{folder}/s", Engine) as server:
            threading.Thread(target=server.handle_request, daemon=True).start()
            monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/s")
            assert system.docker() == {"docker_engine": "27.1.0 (API 1.46, linux/amd64)"}
        monkeypatch.setenv("DOCKER_HOST", f"ssh://{folder}/s")
        assert system.docker() == {"docker_engine": "remote, so not asked"}


@pytest.mark.parametrize(
    ("packages", "problem"),
    [
        ({"nle": "0.8.1"}, "32 KiB"),
        ({"nle": "0.9.0+abc"}, "Illegal header"),
        ({"minihack": "0.1.4"}, "UnicodeDecodeError"),
        ({"nle": "1.3.0"}, "Illegal header"),
        ({"minihack": "1.0.2"}, "UnicodeDecodeError"),
        ({"nle": "unknown"}, None),
        ({"gym": "0.26.2", "numpy": "2.0.0rc1"}, "numpy 2"),
        ({"gym": "0.26.2", "numpy": "1.26.4"}, None),
    ],
)
def test_bad_combinations(packages, problem):
    found = advice.warnings({"python": {"pip_packages": packages}, "imports": {}, "pytorch": {}})
    assert [problem in warning["problem"] for warning in found] == ([True] if problem else [])


def test_what_the_warning_says_of_minihack_is_true():
    from minihack import reward_manager

    def check(source):
        module = {"__name__": "copy"}
        exec(source, module)
        env = SimpleNamespace(_original_observation_keys=["message"])
        event = module["MessageEvent"](1, False, False, False, messages=["hello"])
        return event.check(env, None, 0, [np.frombuffer(b"\x9c hello", np.uint8)])

    source = inspect.getsource(reward_manager)
    with pytest.raises(UnicodeDecodeError):
        check(source)
    assert check(source.replace('"utf-8"', '"latin-1"')) == 1


def test_a_file_that_is_no_reproducer(tmp_path):
    Path(tmp_path, "x").write_text('{"format": 1}')
    assert '"seed"' in run("env-report", "--attach", tmp_path / "x", expect=1).stderr
