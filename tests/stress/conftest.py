import json
import shutil

import pytest

from nlectl.loader import library


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def relabelled(tmp_path_factory):
    """The stock library, under the name of a modified source. It saves a build."""
    folder = tmp_path_factory.mktemp("private") / "artifact"
    shutil.copytree(library().artifact.folder, folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["source"]["id"] = "0123456789abcdef"
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder
