"""Downloads, against an index, a channel and a proxy on loopback."""

import os
import shutil
import signal
import ssl
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from mock_index import CONDA, CONTENT, WHEEL, forget_other_indexes, serving

from nlectl.builder import packages, pins
from nlectl.builder.container import conda
from nlectl.builder.downloads import SOURCE_PACKAGE, downloads_folder, fetch, fetch_source
from nlectl.builder.pip_download import find_pip
from nlectl.builder.uv_settings import uv_settings
from nlectl.errors import BuildError
from nlectl.progress import silently

FETCH = f"""
from nlectl.builder.downloads import Pin, downloads_folder, fetch
fetch({WHEEL!r}, downloads_folder())
"""
UV = shutil.which("uv")


@pytest.fixture(scope="module")
def from_the_real_index():
    sys.path.append(str(packages.provide("ruamel.yaml", conda.HELPERS["ruamel.yaml"])))
    yield {"pip": fetch(pins.wheel("pip"), downloads_folder())}
    sys.path.pop()


@pytest.fixture(autouse=True)
def no_other_index(source_package, from_the_real_index, monkeypatch, tmp_path, closed_port):
    forget_other_indexes(monkeypatch, tmp_path, closed_port)


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path / "served") as server:
        yield server


@pytest.fixture
def pip_conf(tmp_path):
    def add(*lines, section="download"):
        with (tmp_path / "pip.conf").open("a") as file:
            print(f"[{section}]", *lines, sep="\n", file=file)

    return add


@pytest.fixture(params=["index", "channel"])
def get(request, monkeypatch):
    """Downloads a file from an address, in one of the two ways."""

    def from_address(url):
        monkeypatch.setenv("PIP_INDEX_URL", f"{url}/simple")
        monkeypatch.setenv("CONDA_CHANNEL_ALIAS", url)
        if request.param == "index":
            return fetch(WHEEL, downloads_folder()).read_bytes()
        return conda.fetch(CONDA, downloads_folder(), silently).read_bytes()

    return from_address


def test_settings_for_installing_do_not_disturb_a_download(server, pip_conf, tmp_path, monkeypatch):
    (tmp_path / "pins.txt").write_text("some-tool==2\nother==1\n")
    monkeypatch.setenv("PIP_NO_BINARY", ":all:")
    monkeypatch.setenv("PIP_CONSTRAINT", str(tmp_path / "pins.txt"))
    monkeypatch.setenv("PIP_USER", "1")
    with (tmp_path / "pip.conf").open("a") as file:
        file.write(f"quiet = 2\nuser = true\nrequire-virtualenv = true\nlog = {tmp_path}/astray\n")
    places = (f"{name} = {tmp_path}/astray" for name in ("dest", "target", "prefix", "root"))
    pip_conf(f"index-url = {server.url}/simple", f"requirement = {tmp_path}/pins.txt", *places)
    reports = []
    path = fetch(WHEEL, downloads_folder(), lambda *report: reports.append(report))
    assert list(downloads_folder().iterdir()) == [path]
    assert path.read_bytes() == CONTENT
    assert not (tmp_path / "astray").exists()
    assert reports[0] == ("Downloading some_tool", 0, len(CONTENT))
    assert reports[-1] == ("Downloading some_tool", len(CONTENT), len(CONTENT))


def test_pips_files_override_each_other_as_in_pip(server, tmp_path, closed_port):
    (tmp_path / "pip.conf").write_text(f"[global]\nindex_url = {server.url}/simple\n")
    (tmp_path / "system/pip").mkdir(parents=True)  # its name comes later
    (tmp_path / "system/pip/pip.conf").write_text(
        f"[global]\nindex-url = http://127.0.0.1:{closed_port}\nretries = 0\n"
    )
    assert fetch(WHEEL, downloads_folder()).read_bytes() == CONTENT


def test_a_mistake_in_pips_file_shows_no_password(tmp_path):
    (tmp_path / "pip.conf").write_text("index-url = http://me:secret@127.0.0.1\n")
    with pytest.raises(BuildError, match="pip cannot read its settings") as caught:
        fetch(WHEEL, downloads_folder())
    assert "secret" not in str(caught.value)


def test_an_extra_index_serves_while_the_main_one_is_down(server, monkeypatch):
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{server.url}/simple")
    assert fetch(WHEEL, downloads_folder()).read_bytes() == CONTENT


def test_uvs_index_serves_if_pip_has_none(server, monkeypatch):
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{server.url}/simple")
    assert fetch(WHEEL, downloads_folder()).read_bytes() == CONTENT


def test_a_folder_of_files_serves_without_an_index(server, pip_conf):
    pip_conf("no-index = yes", f"find-links = {server.root}/simple/some-tool", section="install")
    assert fetch(WHEEL, downloads_folder()).read_bytes() == CONTENT


def test_the_source_comes_without_its_build_tools(server, source_package, monkeypatch):
    """Its build could not even start, as this index has no scikit-build-core and no cmake."""
    (server.root / "simple/nle").mkdir()
    shutil.copy(source_package, server.root / "simple/nle")
    monkeypatch.setenv("PIP_INDEX_URL", f"{server.url}/simple")
    assert fetch_source(downloads_folder()).stat().st_size == SOURCE_PACKAGE.size
    assert server.requests == ["/simple/nle/", f"/simple/nle/{SOURCE_PACKAGE.name}"]


@pytest.mark.parametrize("source", ["pip", "environment"])
def test_a_trusted_host_keeps_the_proxy(get, server, pip_conf, monkeypatch, closed_port, source):
    behind = f"127.0.0.1:{closed_port}"
    if source == "pip":
        pip_conf(f"proxy = {server.host}", f"trusted-host = {behind}")  # with no scheme
    else:
        monkeypatch.setenv("PIP_TRUSTED_HOST", "127.0.0.1")
        monkeypatch.setenv("http_proxy", server.url)
        monkeypatch.setenv("all_proxy", f"socks5://{behind}")
    assert get(f"http://{behind}") == CONTENT
    assert server.requests[-1].startswith(f"http://{behind}/")


def test_a_busy_server_and_a_dropped_connection_are_tried_again(get, server, pip_conf):
    pip_conf("retries = 1")
    server.faults += [503, "drop"]
    assert get(server.url) == CONTENT
    assert not server.faults


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """One certificate, which is its own authority and serves the client as well."""
    if not shutil.which("openssl"):
        pytest.skip("needs the openssl command")
    folder = tmp_path_factory.mktemp("tls")
    (folder / "trusted").mkdir()
    make = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out trusted/own.pem"
        " -addext subjectAltName=IP:127.0.0.1 && cat key trusted/own.pem >both"
        " && cp trusted/own.pem trusted/$(openssl x509 -hash -noout -in trusted/own.pem).0"
    )
    subprocess.run(make, shell=True, cwd=folder, check=True, capture_output=True)
    return folder


def test_a_folder_of_certificates_and_the_clients_own(get, certificates, pip_conf, tmp_path):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, capath=certificates / "trusted")
    tls.load_cert_chain(certificates / "both")
    tls.verify_mode = ssl.CERT_REQUIRED
    with serving(tmp_path / "served", tls) as server:
        with pytest.raises(BuildError, match="certificate verify failed"):
            get(server.url)
        pip_conf(f"cert = {certificates}/trusted", f"client-cert = {certificates}/both")
        assert get(server.url) == CONTENT


def test_a_password_is_used_and_never_shown_or_kept(get, server, tmp_path):
    server.login = "me:right/secret"
    with pytest.raises(BuildError, match=r"cannot download .*401") as refused:
        get(f"http://me:wrong-secret@{server.host}")
    with pytest.raises(BuildError) as malformed:
        get(f"http://me:a[secret@{server.host}")
    assert "secret" not in f"{refused.value} {malformed.value}"
    assert get(f"http://me:right%2Fsecret@{server.host}") == CONTENT
    assert [path.read_bytes() for path in (tmp_path / "cache").glob("*/*")] == [CONTENT]


UV_SETTINGS = {
    "project/uv.toml": '[[index]]\nname = "our-own"\nurl = "http://{host}/simple"\ndefault = true',
    "project/pyproject.toml": '[tool.uv.pip]\nindex-url = "http://me:secret@{host}/simple"',
    "config/uv/uv.toml": 'no-index = true\nfind-links = ["../../served/simple/some-tool"]',
    "project/.venv/pip.conf": "[install]\nindex-url = http://me:secret@{host}/simple",
}


@pytest.mark.parametrize("name", UV_SETTINGS)
def test_a_venv_without_pip_uses_its_installers_index(python, plain_python, server, tmp_path, name):
    server.login = "me:secret"
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text(UV_SETTINGS[name].format(host=server.host))
    login = {"UV_INDEX_OUR_OWN_USERNAME": "me", "UV_INDEX_OUR_OWN_PASSWORD": "secret"}
    done = python("-c", FETCH, executable=plain_python, cwd=tmp_path, **login)
    assert done.returncode == 0, done.stderr
    assert (downloads_folder() / WHEEL.name).read_bytes() == CONTENT


def test_a_password_that_is_one_of_pips_words_changes_nothing(server, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"{server.url.replace('//', '//me:load@')}/simple")
    server.faults += ["drop"]
    assert fetch(WHEEL, downloads_folder()).read_bytes() == CONTENT


def test_a_malformed_address_in_uvs_variables_is_left_for_pip_to_refuse(tmp_path, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", "n=http://[host/simple")
    monkeypatch.setenv("UV_INDEX_N_PASSWORD", "a/b")
    assert uv_settings(find_pip(tmp_path))["index-url"] == "http://:a%2Fb@[host/simple"


@pytest.mark.parametrize("text", ["index = 3", "[[index]]", "pip = 1", "index-url = "])
def test_a_mistake_in_uvs_file_is_named(tmp_path, monkeypatch, text):
    (tmp_path / "uv.toml").write_text(text)
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    with pytest.raises(BuildError, match=r"cannot read uv's settings in .*uv\.toml"):
        uv_settings(find_pip(tmp_path))


@pytest.mark.skipif(not UV, reason="needs uv")
def test_uv_fetches_pip_for_a_python_that_has_none(
    python, plain_python, server, from_the_real_index, tmp_path
):
    (server.root / "simple/pip").mkdir()
    shutil.copy(from_the_real_index["pip"], server.root / "simple/pip")
    run = partial(
        python,
        *("-c", f"import sys; sys.modules['ensurepip'] = None{FETCH}"),  # as on Debian
        executable=plain_python,
        cwd=tmp_path,
        UV_DEFAULT_INDEX=f"{server.url}/simple",
        UV_CACHE_DIR=tmp_path / "uv",
    )
    assert "a download needs pip or uv" in run(PATH=tmp_path).stderr
    done = run(PATH=Path(UV).parent)
    assert done.returncode == 0, done.stderr
    assert [path.read_bytes() for path in downloads_folder().iterdir()] == [CONTENT]


@pytest.mark.parametrize(
    "condarc", ["channel_alias: {}/\n", "\ufeffcustom_channels:\r\n  conda-forge: {}\r\n"]
)
def test_the_channel_comes_from_condas_file(server, tmp_path, monkeypatch, condarc):
    monkeypatch.delenv("CONDA_CHANNEL_ALIAS")
    url = server.root.as_uri() if "custom" in condarc else server.url
    (tmp_path / "condarc").write_bytes(condarc.format(url).encode())
    assert conda.fetch(CONDA, tmp_path / "got", silently).read_bytes() == CONTENT


def test_a_file_is_downloaded_again_only_if_it_is_damaged(server, monkeypatch, tmp_path):
    (tmp_path / WHEEL.name).write_bytes(CONTENT)
    assert fetch(WHEEL, tmp_path) == tmp_path / WHEEL.name
    (tmp_path / WHEEL.name).write_bytes(CONTENT[:5])
    monkeypatch.setenv("PIP_INDEX_URL", f"{server.url}/simple")
    assert fetch(WHEEL, tmp_path).read_bytes() == CONTENT


def test_a_download_with_the_wrong_hash_is_not_kept(get, server):
    for path in (*server.root.rglob("*.whl"), *server.root.rglob("*.conda")):
        path.write_bytes(CONTENT[:-1] + b"!")
    with pytest.raises(BuildError, match=f"wrong hash: its SHA-256 is .*, not {WHEEL.sha256}"):
        get(server.url)
    assert not list(downloads_folder().iterdir())


def test_an_interrupted_download_leaves_nothing(server):
    (server.root / "simple/nle").mkdir()
    (server.root / "simple/nle" / SOURCE_PACKAGE.name).touch()
    server.faults.append("stall")
    command = [sys.executable, "-m", "nlectl", "build", "--no-docker"]
    environment = os.environ | {"PIP_INDEX_URL": f"{server.url}/simple"}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        assert server.stalled.wait(120)
        process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert not list(downloads_folder().iterdir())


def test_no_network_is_explained(build):
    done = build("--no-docker")
    assert done.returncode == 1
    assert "refused" in done.stderr
    assert "Check the network" in done.stderr
    assert "--source" in done.stderr


def test_an_index_without_the_package_is_explained(build, server):
    done = build("--no-docker", PIP_INDEX_URL=f"{server.url}/simple")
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
