"""A package index, a conda channel and a proxy in one server on loopback, which can be flaky."""

import base64
import hashlib
import io
import os
import re
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from nlectl.builder.pins import Pin


def _wheel():
    """For another machine and Python than any that runs the tests."""
    files = {
        "some_tool/__init__.py": "VALUE = 1\n" + "#" * 100_000,
        "some_tool-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: some-tool\nVersion: 1.0\n"
        "Requires-Python: <3.9\nRequires-Dist: not-wanted\n",
        "some_tool-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\n",
    }
    record = "".join(f"{name},,{len(text)}\n" for name, text in files.items())
    with zipfile.ZipFile(content := io.BytesIO(), "w") as wheel:
        for name, text in (files | {"some_tool-1.0.dist-info/RECORD": record}).items():
            wheel.writestr(zipfile.ZipInfo(name), text)
    return content.getvalue()


CONTENT = _wheel()
WHEEL = Pin(
    "some_tool-1.0-cp38-cp38-manylinux2014_s390x.whl",
    hashlib.sha256(CONTENT).hexdigest(),
    len(CONTENT),
)
CONDA = Pin("linux-64/python-3.0-0.conda", WHEEL.sha256)


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        self.path = urlsplit(self.path).path  # as a proxy, it serves its own files for any host
        login = f"Basic {base64.b64encode(server.login.encode()).decode()}"
        if server.login and self.headers["Authorization"] != login:
            return self.send_error(401)
        fault = server.faults.pop(0) if server.faults and not self.path.endswith("/") else None
        if fault is None:
            return super().do_GET()
        if isinstance(fault, int):
            return self.send_error(fault)
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(CONTENT[: len(CONTENT) // 2])
        if fault == "stall":
            server.stalled.set()
            server.stopping.wait()
        return None

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(root, tls=None):
    """Requests for files meet the server's `faults` in turn: a status, "drop" or "stall"."""
    for name in (f"simple/some-tool/{WHEEL.name}", f"conda-forge/{CONDA.name}"):
        (root / name).parent.mkdir(parents=True)
        (root / name).write_bytes(CONTENT)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=root)) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.root, server.requests, server.faults, server.login = root, [], [], ""
        server.stalled, server.stopping = threading.Event(), threading.Event()
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"{'https' if tls else 'http'}://{server.host}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.stopping.set()
            server.shutdown()


def forget_other_indexes(monkeypatch, folder, closed_port):
    """No setting of this machine's is left, and the last resort is a closed port on loopback."""
    for name in list(os.environ):
        if re.fullmatch("(PIP_|UV|CONDA|SSL_).*|.*_(CA_BUNDLE|PROXY|proxy)", name):
            monkeypatch.delenv(name)
    nowhere = f"http://127.0.0.1:{closed_port}"
    (folder / "pip.conf").write_text(
        f"[global]\nindex-url = {nowhere}\nretries = 0\nextra-index-url =\nfind-links =\n"
        "no-index = 0\nproxy =\ncert =\n"
    )
    monkeypatch.setenv("PIP_CONFIG_FILE", str(folder / "pip.conf"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(folder / "system"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", nowhere)
    monkeypatch.setenv("CONDARC", str(folder / "condarc"))
    monkeypatch.setenv("NLECTL_CACHE_DIR", str(folder / "cache"))
