"""Preprocesses, compiles and links, and skips each step whose result is in the object cache.

A step leaves the same files in the build's folder whether it ran or was restored. All paths here
are relative to that folder.
"""

import hashlib
import os
import platform
import re
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from nlectl.artifacts import recipe
from nlectl.artifacts.manifest import files_in
from nlectl.builder.object_cache import ObjectCache
from nlectl.builder.toolchain import ENVIRONMENT, Driver, Toolchain, zig_folder

#: Read on import, so that it describes the code that runs even if the files change later.
CODE_HASH = recipe.code_hash()

#: For all our own C.
WARNINGS = ("-Wall", "-Wextra", "-Werror")

#: The folders that a C file may include from, apart from the compiler's own.
_SOURCE_FOLDERS = ("native", "nethack")
# The least work that gives all warnings: `zig cc` needs an output, so -fsyntax-only fails there.
_CHECK_ONLY = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-Qunused-arguments")
_WORD_IN_MAKE_RULE = re.compile(r"(?:\\.|[^\s\\])+")


class Compiler:
    def __init__(self, toolchain: Toolchain, cache: ObjectCache) -> None:
        self.toolchain = toolchain
        self.folder = toolchain.folder
        self._cache = cache
        self._tools = recipe.PACKAGES, platform.system(), platform.machine(), ENVIRONMENT
        self._runtimes: set[str] = set()
        self._preparing_runtime = threading.Lock()
        self._source_names = ""
        self._header_hashes: dict[str, str | None] = {}
        #: Every source and header that has been preprocessed.
        self.files_read: set[str] = set()

    def scan_sources(self) -> None:
        """Call this after writing any source, and before preprocessing it."""
        # A new file can hide a header further along the search path, so every name is an input.
        names = [list(files_in(self.folder / name)) for name in _SOURCE_FOLDERS]
        self._source_names = self._key(names)
        self._header_hashes = {}

    def preprocess(
        self,
        driver: Driver,
        flags: Sequence[str],
        source: str,
        name: str,
        warnings: Sequence[str] = (),
    ) -> str:
        """Return the preprocessed file's path. With `warnings`, check the source for them too."""
        result, rule = f"preprocessed/{name}.i", f"preprocessed/{name}.d"
        arguments = (*flags, "-w", "-E", "-MD", "-MF", rule, source, "-o", result)
        # Only the preprocessor knows which headers it reads. So one entry holds the list from its
        # last run, and the result lies under the contents of the files in the list that made it.
        rule_key = self._key(driver, arguments, warnings, self._hash(source), self._source_names)

        def result_key() -> str:
            return self._key(rule_key, self._included_files(rule))

        is_cached = self._cache.restore(rule_key, self.folder) and self._cache.restore(
            result_key(), self.folder
        )
        if not is_cached:
            (self.folder / result).parent.mkdir(exist_ok=True)
            if warnings:
                self.check(driver, (*flags, *warnings), source, name)
            self.toolchain.zig(driver, *arguments)
            self._cache.store(result_key(), self.folder, [result])
            self._cache.store(rule_key, self.folder, [rule])
        self.files_read.update(map(os.path.normpath, self._included_files(rule)))
        return result

    def check(self, driver: Driver, flags: Sequence[str], source: str, name: str) -> None:
        """Raise the compiler's errors, if it has any for this source."""
        unused = f"preprocessed/{name}.checked"
        self.toolchain.zig(driver, *flags, *_CHECK_ONLY, source, "-o", unused)

    def compile(
        self,
        driver: Driver,
        flags: Sequence[str],
        source: str,
        result: str,
        also_reads: Sequence[str] = (),
    ) -> str:
        """Make an object of a file that includes nothing: preprocessed C, or IR."""
        language = ("-x", "c") if driver == "cc" else ()  # `zig cc` does not know the suffix .i
        arguments = (*flags, "-w", "-c", *language, source, "-o", result)
        (self.folder / result).parent.mkdir(parents=True, exist_ok=True)
        self._unless_cached(
            lambda: self.toolchain.zig(driver, *arguments),
            [source, *also_reads],
            (driver, arguments),
            [result],
        )
        return result

    def run_passes(
        self,
        step: Callable[[], object],
        reads: Sequence[str],
        settings: object,
        writes: Sequence[str],
    ) -> None:
        """Call `step`, which may depend only on the build's code, the files that it `reads` and
        the `repr` of its `settings`.
        """
        self._unless_cached(step, reads, (CODE_HASH, settings), writes)

    def link(self, flags: Sequence[str], objects: Sequence[str], result: str) -> None:
        self.toolchain.zig("cc", *flags, *objects, "-o", result, zig_cache=self._runtime(flags))

    def _runtime(self, flags: Sequence[str]) -> str:
        """A cache folder of zig's, with the libc stubs and compiler-rt that such a link needs.

        zig takes seconds to build them, and does not check its cache for damage. So each build
        gets its own copy, from our cache.
        """
        key = self._key("runtime", flags, zig_folder())
        name = f"zig-cache/runtime-{key[:16]}"
        folder = self.folder / name
        with self._preparing_runtime:
            if key not in self._runtimes and not self._cache.restore(key, folder):
                folder.mkdir(parents=True)
                (folder / "empty.c").write_text("int main(void) { return 0; }\n", "utf-8")
                empty = (f"{name}/empty.c", "-o", f"{name}/empty")
                self.toolchain.zig("cc", *flags, *empty, zig_cache=name)
                # The rest is zig's parsed source, which is large and of no use once these exist.
                kept = [path for path in files_in(folder) if path.startswith(("h/", "o/"))]
                self._cache.store(key, folder, kept)
            self._runtimes.add(key)
        return name

    def _unless_cached(
        self,
        step: Callable[[], object],
        reads: Sequence[str],
        settings: object,
        writes: Sequence[str],
    ) -> None:
        key = self._key(settings, {path: self._hash(path) for path in reads}, writes)
        if not self._cache.restore(key, self.folder):
            step()
            self._cache.store(key, self.folder, writes)

    def _included_files(self, rule: str) -> dict[str, str | None]:
        """The hash of each file in the make rule that the preprocessor wrote, or None if gone."""
        text = (self.folder / rule).read_text("utf-8", "surrogateescape").partition(": ")[2]
        paths = [re.sub(r"\\([ #])|\$(\$)", r"\1\2", w) for w in _WORD_IN_MAKE_RULE.findall(text)]
        for path in paths:
            if path not in self._header_hashes:
                exists = (self.folder / path).is_file()
                self._header_hashes[path] = self._hash(path) if exists else None
        return {path: self._header_hashes[path] for path in paths}

    def _hash(self, path: str | Path) -> str:
        return hashlib.sha256((self.folder / path).read_bytes()).hexdigest()

    def _key(self, *inputs: object) -> str:
        return hashlib.sha256(ascii((self._tools, inputs)).encode()).hexdigest()
