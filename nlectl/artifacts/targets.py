"""The platforms that the library is built for."""

import platform
from dataclasses import dataclass

from nlectl.errors import BuildError


@dataclass(frozen=True)
class Target:
    name: str
    system: str  # as platform.system() has it
    processor: str
    oldest_version: tuple[int, int]  # of glibc or macOS
    base: str  # the image that it is built on, in docker/pins.json

    @property
    def library_name(self) -> str:
        return "libnethack.dylib" if self.system == "Darwin" else "libnethack.so"

    @property
    def zig_triple(self) -> str:
        stem = "aarch64-macos" if self.system == "Darwin" else self.llvm_triple
        return "{}.{}.{}".format(stem, *self.oldest_version)

    @property
    def llvm_triple(self) -> str:
        if self.system == "Darwin":
            return "arm64-apple-macos{}.{}".format(*self.oldest_version)
        return f"{self.processor}-linux-gnu"

    def runs_on(self, other: "Target") -> bool:
        return (self.system, self.processor) == (other.system, other.processor)


# `host` is the first that fits, so the oldest glibc comes first.
TARGETS = {
    target.name: target
    for target in (
        Target("bionic", "Linux", "x86_64", (2, 27), base="bionic"),
        Target("focal", "Linux", "x86_64", (2, 31), base="focal"),
        Target("linux-arm64", "Linux", "aarch64", (2, 27), base="focal"),
        Target("macos-arm64", "Darwin", "arm64", (11, 0), base="focal"),
    )
}


def host_target() -> Target:
    system, processor = platform.system(), platform.machine()
    for target in TARGETS.values():
        if (target.system, target.processor) == (system, processor):
            return target
    raise BuildError(
        f"nlectl does not run on {system} with a {processor} processor",
        "It runs on x86-64 and arm64 Linux, and on arm64 macOS.",
    )
