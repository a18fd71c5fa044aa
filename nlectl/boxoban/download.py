"""Fetches DeepMind's boxoban-levels into the cache."""

import base64
import gzip
import hashlib
import os
import re
import tarfile
import zlib
from http.client import HTTPException
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import Request, urlopen

from nlectl.builder.downloads import downloads_folder
from nlectl.builder.index_settings import without_secrets
from nlectl.builder.locks import locked
from nlectl.drafts import draft_folder
from nlectl.errors import BuildError
from nlectl.files import replace_folder
from nlectl.progress import Progress, progress_bar

COMMIT = "78011d8c86ad423bfb2e1005012393b4c3c24409"
URL = f"https://github.com/google-deepmind/boxoban-levels/archive/{COMMIT}.tar.gz"
#: Of the puzzles' files, as `content_hash` has it. An archive's own bytes may change.
SHA256 = "0aafddad3f32f08c3c9622d142f4c984ae8025ebdbe54433cc17aefc46fa1b24"
#: How many puzzles each folder has. Each file but the last holds `FILE_SIZE` of them.
PUBLISHED = {
    "unfiltered/train": 900_000,
    "unfiltered/valid": 100_000,
    "unfiltered/test": 1_000,
    "medium/train": 450_000,
    "medium/valid": 50_000,
    "hard": 3_332,
}
FILE_SIZE = 1000
BYTE_LIMIT = 1 << 20

_PUZZLE_FILE = re.compile(rf"(?:.*/)?((?:{'|'.join(PUBLISHED)})/\d{{3}}\.txt)")
_SECONDS_OF_SILENCE = 30
_HINT = (
    "Give a copy of the repository google-deepmind/boxoban-levels as levels_dir or in"
    " NLECTL_BOXOBAN_DIR, or the address of its .tar.gz in NLECTL_BOXOBAN_URL."
)


def file_count(part: str) -> int:
    return -(-PUBLISHED[part] // FILE_SIZE)


def files_in(folder: Path, suffix: str) -> list[str]:
    """Their names. Each game of a vector asks, and `glob` would take four times as long."""
    return sorted(n for n in os.listdir(folder) if n.endswith(suffix) and n[0] != ".")  # noqa: PTH208


def content_hash(hashes: dict[str, str]) -> str:
    """Of what `sha256sum` prints for the files, in the order of their paths."""
    lines = (f"{hashes[name]}  {name}\n" for name in sorted(hashes))
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def fetch_levels(part: str) -> Path:
    """The cache's folder for that part. Its files are gzipped, so that damage to one shows."""
    root = downloads_folder() / f"boxoban-levels-{COMMIT[:7]}"

    def is_there() -> bool:
        return (root / part).is_dir() and len(files_in(root / part, ".txt.gz")) >= file_count(part)

    try:
        if not is_there():
            with (
                progress_bar() as progress,
                locked(root, progress),
                draft_folder(root.parent) as scratch,
            ):
                if not is_there():
                    _download(scratch / root.name, progress)
                    replace_folder(scratch / root.name, root)
    except OSError as error:
        raise BuildError(f"cannot write in {root}: {error.strerror or error}", _HINT) from error
    return root / part


def _download(folder: Path, progress: Progress) -> None:
    url, hashes = os.environ.get("NLECTL_BOXOBAN_URL") or URL, {}
    total = sum(map(file_count, PUBLISHED))
    progress("Downloading boxoban-levels", 0, total)
    try:
        with (
            urlopen(_request(url), timeout=_SECONDS_OF_SILENCE) as response,
            tarfile.open(fileobj=response, mode="r|gz") as archive,
        ):
            for member in archive:
                name = _PUZZLE_FILE.fullmatch(member.name)
                if name and (file := member.isfile() and archive.extractfile(member)):
                    content, path = file.read(BYTE_LIMIT), folder / f"{name[1]}.gz"
                    hashes[name[1]] = hashlib.sha256(content).hexdigest()
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(gzip.compress(content, 3, mtime=0))
                    progress("Downloading boxoban-levels", len(hashes), total)
    except (OSError, ValueError, HTTPException, tarfile.TarError, zlib.error) as error:
        cause = without_secrets(f"{url}: {error}", {"url": url})
        raise BuildError(f"cannot download boxoban-levels from {cause}", _HINT) from None
    if (found := content_hash(hashes)) != SHA256:
        raise BuildError(
            f"the downloaded boxoban-levels are not the pinned ones: the hash of their"
            f" {len(hashes):,} files is {found}, not {SHA256}",
            _HINT,
        )


def _request(url: str) -> Request:
    """urllib would take a mirror's login for a part of its host's name."""
    login, _, host = (parts := urlsplit(url)).netloc.rpartition("@")
    request = Request(parts._replace(netloc=host).geturl())
    if login:
        token = base64.b64encode(unquote(login).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
    return request
