"""The platforms that the library is built for."""

import platform
from dataclasses import dataclass

from nlectl.errors import BuildError


@dataclass(frozen=True)
class Target:
    name: str
    system: str  # as platform.system() has it
    processor: str
    zig_triple: str
    llvm_triple: str

    @property
    def library_name(self) -> str:
        return "libnethack.dylib" if self.system == "Darwin" else "libnethack.so"


# `host` is the first that fits, so the oldest glibc comes first.
TARGETS = {
    target.name: target
    for target in (
        Target("bionic", "Linux", "x86_64", "x86_64-linux-gnu.2.27", "x86_64-linux-gnu"),
        Target("focal", "Linux", "x86_64", "x86_64-linux-gnu.2.31", "x86_64-linux-gnu"),
        Target("linux-arm64", "Linux", "aarch64", "aarch64-linux-gnu.2.27", "aarch64-linux-gnu"),
        Target("macos-arm64", "Darwin", "arm64", "aarch64-macos.11.0", "arm64-apple-macos11.0"),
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
