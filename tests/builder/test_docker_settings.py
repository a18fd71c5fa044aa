"""What nlectl takes from Docker's own settings, as an engine that notes each request sees it."""

import base64
import hashlib
import json
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from nlectl.artifacts.targets import TARGETS
from nlectl.builder.container import engine, image, pins, runner
from nlectl.errors import BuildError
from nlectl.progress import silently
from nlectl.report import system

VERSION = {"Version": "27.1.0", "ApiVersion": "1.46", "Os": "linux", "Arch": "amd64"}
BASE = engine.Base("one.example/base", "sha256:0", "amd64")


class Engine(BaseHTTPRequestHandler):
    def do_GET(self):
        if "ubuntu" in self.path:
            self.answer(404, {"message": "no such image"})
            return
        self.answer(200, VERSION | {"Id": BASE.id, "Architecture": BASE.architecture})

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        logins = (self.headers.get(f"X-Registry-{name}") for name in ("Auth", "Config"))
        self.server.logins += [json.loads(base64.urlsafe_b64decode(x)) for x in logins if x]
        self.answer(*((401, {"message": "denied"}) if "private" in self.path else (200, {})))

    def answer(self, status, content):
        self.wfile.write(f"HTTP/1.0 {status} -\r\n\r\n{json.dumps(content)}".encode())


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.delenv("DOCKER_CONTEXT", raising=False)
    with (
        tempfile.TemporaryDirectory() as folder,  # short enough for a socket's name
        socketserver.ThreadingUnixStreamServer(f"{folder}/s", Engine) as server,
    ):
        server.logins = []
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/s")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def make_an_image(folder):
    (folder / "context").mkdir()
    dockerfile = pins.FOLDER / "build.Dockerfile"
    image.make_image(engine.connect(), BASE, dockerfile, folder / "context", "made", print)


def test_only_a_pull_sends_a_login_and_only_its_registrys(server, tmp_path):
    auths = {
        f"{name}.example": {"auth": base64.b64encode(f"me:{name}".encode()).decode()}
        for name in ("one", "two")
    }
    (tmp_path / "config.json").write_text(json.dumps({"auths": auths}))
    make_an_image(tmp_path)
    assert server.logins == []
    engine.pull_base(engine.connect(), f"{BASE.name}:1@sha256:{'0' * 64}", silently)
    assert [login["password"] for login in server.logins] == ["one"]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("script", [None, "exit 1", "echo nonsense", "echo {}"])
@pytest.mark.parametrize("setting", [{"credsStore": "x"}, {"credHelpers": {"one.example": "x"}}])
def test_a_broken_credential_helper_stops_only_a_private_pull(server, tmp_path, script, setting):
    (tmp_path / "config.json").write_text(json.dumps(setting))
    if script:
        (tmp_path / "docker-credential-x").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "docker-credential-x").chmod(0o755)
    make_an_image(tmp_path)
    assert engine.pull_base(engine.connect(), BASE.name, silently) == BASE
    with pytest.raises(BuildError, match=r"(?s)denied.*credential helper"):
        engine.pull_base(engine.connect(), "one.example/private", silently)


def test_the_sdk_is_not_fetched_to_learn_that_the_base_is_missing(server, monkeypatch):
    monkeypatch.setattr(runner, "provide_sdk", pytest.fail)
    with pytest.raises(BuildError, match="has not pulled the pinned ubuntu"):
        runner.ready_docker_runner(TARGETS["focal"], silently)


@pytest.mark.parametrize("by_variable", [False, True])
def test_the_build_and_the_report_follow_one_context(server, tmp_path, monkeypatch, by_variable):
    host = f"unix://{server.server_address}"
    meta = tmp_path / "contexts/meta" / hashlib.sha256(b"colima").hexdigest() / "meta.json"
    meta.parent.mkdir(parents=True)
    endpoints = {"docker": {"Host": host, "SkipTLSVerify": False}}
    meta.write_text(json.dumps({"Name": "colima", "Metadata": {}, "Endpoints": endpoints}))
    current = {} if by_variable else {"currentContext": "colima"}
    (tmp_path / "config.json").write_text(json.dumps(current))
    if by_variable:
        monkeypatch.setenv("DOCKER_CONTEXT", "colima")
    monkeypatch.delenv("DOCKER_HOST")
    assert engine.address() == host
    assert engine.connect().version()["Version"] == "27.1.0"
    assert system.docker() == {"docker_engine": "27.1.0 (API 1.46, linux/amd64)"}

    meta.write_text("{")
    with pytest.raises(BuildError, match="cannot read the Docker context"):
        engine.connect()
