"""Downloads, against an index and a channel on loopback."""

import hashlib
import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nlectl.builder.downloads import SOURCE_PACKAGE, Pin, from_conda_forge, from_package_index
from nlectl.errors import BuildError

CONTENT = b"the published bytes"
WHEEL = Pin("some_tool-1.0-py3-none-manylinux2014_aarch64.whl", hashlib.sha256(CONTENT).hexdigest())
CONDA = Pin("linux-64/python-3.0-0.conda", WHEEL.sha256)


@pytest.fixture(autouse=True)
def no_other_index(source_package, monkeypatch, tmp_path, closed_port):
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_", "CONDA")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)  # pip then reads no file at all
    monkeypatch.setenv("UV_INDEX_URL", f"http://127.0.0.1:{closed_port}/simple")
    monkeypatch.setenv("CONDARC", str(tmp_path / "condarc"))
    monkeypatch.setenv("NLECTL_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def server(tmp_path):
    """A folder and its address. Its listings are what a package index gives."""
    root = tmp_path / "served"
    for name in (f"simple/some-tool/{WHEEL.name}", f"conda-forge/{CONDA.name}"):
        (root / name).parent.mkdir(parents=True)
        (root / name).write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=root)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield root, f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


@pytest.mark.parametrize("variable", ["PIP_INDEX_URL", "UV_DEFAULT_INDEX", "PIP_EXTRA_INDEX_URL"])
def test_the_index_comes_from_the_environment(server, monkeypatch, tmp_path, variable):
    monkeypatch.setenv(variable, f"{server[1]}/simple")
    assert from_package_index(WHEEL, tmp_path / "got").read_bytes() == CONTENT


def test_the_index_comes_from_pips_file(server, monkeypatch, tmp_path, closed_port):
    (tmp_path / "pip.conf").write_text(f"[download]\nindex-url = {server[1]}/simple\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"http://127.0.0.1:{closed_port}")
    assert from_package_index(WHEEL, tmp_path / "got").read_bytes() == CONTENT


def test_a_folder_of_files_serves_without_an_index(server, monkeypatch, tmp_path):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(server[0] / "simple/some-tool"))
    assert from_package_index(WHEEL, tmp_path / "got").read_bytes() == CONTENT


@pytest.mark.parametrize(
    "condarc", ["channel_alias: {}/\n", "\ufeffcustom_channels:\r\n  conda-forge: {}\r\n"]
)
def test_the_channel_comes_from_condas_file(server, tmp_path, condarc):
    (tmp_path / "condarc").write_bytes(condarc.format(server[1]).encode())
    assert from_conda_forge(CONDA, tmp_path / "got").read_bytes() == CONTENT


def test_an_error_from_the_channel_shows_no_password(server, monkeypatch, tmp_path):
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", server[1].replace("//", "//me:secret@") + "/gone")
    with pytest.raises(BuildError, match=r"cannot download python-3\.0-0\.conda: status 404") as e:
        from_conda_forge(CONDA, tmp_path / "got")
    assert "secret" not in str(e.value)


def test_a_file_is_downloaded_again_only_if_it_is_damaged(server, monkeypatch, tmp_path):
    (tmp_path / WHEEL.name).write_bytes(CONTENT)
    assert from_package_index(WHEEL, tmp_path) == tmp_path / WHEEL.name
    (tmp_path / WHEEL.name).write_bytes(CONTENT[:5])
    monkeypatch.setenv("PIP_INDEX_URL", f"{server[1]}/simple")
    assert from_package_index(WHEEL, tmp_path).read_bytes() == CONTENT


def test_a_download_with_the_wrong_hash_is_not_kept(build, server, tmp_path):
    (server[0] / "simple/nle").mkdir()
    (server[0] / "simple/nle" / SOURCE_PACKAGE.name).write_bytes(CONTENT)
    done = build("--no-docker", PIP_INDEX_URL=f"{server[1]}/simple")
    assert done.returncode == 1
    assert f"wrong hash: its SHA-256 is {WHEEL.sha256}, not {SOURCE_PACKAGE.sha256}" in done.stderr
    assert not list((tmp_path / "cache/sources").iterdir())


def test_no_network_is_explained(build):
    done = build("--no-docker")
    assert done.returncode == 1
    assert "refused" in done.stderr
    assert "Check the network" in done.stderr
    assert "--source" in done.stderr


def test_an_index_without_the_package_is_explained(build, server):
    done = build("--no-docker", PIP_INDEX_URL=f"{server[1]}/simple")
    assert done.returncode == 1
    assert "did not offer nle-1.3.0.tar.gz" in done.stderr


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("other", "nor a whole tar archive"),
        ("missing", "No such file"),
        (".", "not a source tree of nle"),
    ],
)
def test_a_bad_source_is_refused(build, tmp_path, name, cause):
    (tmp_path / "other").write_bytes(CONTENT)
    done = build("--source", tmp_path / name)
    assert done.returncode == 1
    assert cause in done.stderr
