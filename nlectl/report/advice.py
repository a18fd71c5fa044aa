"""Known bad combinations, each with its remedy."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nlectl.report.probe import Facts

_MIN_ADDRESS_SPACE = 8 << 30  # for Python and numpy, and 256 games of 16 MiB


@dataclass(frozen=True)
class _Machine:
    """The queries that the rules make of a report."""

    report: Facts

    def fact(self, *path: str) -> Any:
        value: Any = self.report
        for name in path:
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def has(
        self, package: str, least: tuple[int, ...] = (), below: tuple[int, ...] = (9999,)
    ) -> bool:
        text = self.fact("python", "pip_packages", package)
        text = text or self.fact("imports", package, "version")
        numbers = tuple(map(int, re.findall(r"\d+", str(text))[:3]))
        return bool(numbers) and least <= numbers < below

    def below(self, limit: str, least: int) -> bool:
        value = self.fact("limits", limit)
        return isinstance(value, int) and value < least

    def has_gpu(self) -> bool:
        models = self.fact("gpu", "models")
        return isinstance(models, list) and bool(models)


_RULES: tuple[tuple[Callable[[_Machine], object], str, str], ...] = (
    (
        lambda machine: machine.fact("library", "state") == "not built",
        "The library is not built, so the self-test did not run.",
        "Run `nlectl build`.",
    ),
    (
        lambda machine: machine.fact("library", "state") == "damaged",
        "The built library is damaged or incomplete.",
        "Run `nlectl build --force`, and leave out --library and NLECTL_LIBRARY.",
    ),
    (
        lambda machine: machine.fact("self_test", "error"),
        "The engine does not run here.",
        "Leave out --library and NLECTL_LIBRARY, or else reinstall nlectl in a fresh environment.",
    ),
    (
        lambda machine: machine.fact("self_test", "passed") is False,
        "The self-test played a different game from nle's, so seeds will not carry over.",
        "Run `nlectl build --force`. If that does not help, file this report.",
    ),
    (
        lambda machine: machine.fact("system", "libc") == "musl",
        "This system's C library is musl, and the library is built for glibc.",
        "Use a glibc-based image, such as Debian's or Ubuntu's.",
    ),
    (
        lambda machine: machine.fact("system", "rosetta"),
        "This is an x86-64 Python under Rosetta, and the Mac library is built for arm64.",
        "Install an arm64 Python.",
    ),
    (
        lambda machine: machine.below("address_space", _MIN_ADDRESS_SPACE),
        "The address space is limited to under 8 GiB, and each game reserves 16 MiB of it.",
        "Raise `ulimit -v`, or run fewer games in each process.",
    ),
    (
        lambda machine: machine.fact("limits", "overcommit_memory") == "2",
        "The kernel does not overcommit, so each game counts as 16 MiB in use.",
        "Set vm.overcommit_memory to 0, or run fewer games.",
    ),
    (
        lambda machine: machine.has("nle", below=(0, 9)),
        "This nle gives the game 32 KiB of stack, which making a maze can overflow.",
        "Upgrade nle, or play on nlectl.",
    ),
    (
        lambda machine: machine.has("nle", (0, 9), (1, 3, 1)),
        'This nle\'s nle-ttyplay stops with "Illegal header" on its own recordings.',
        "Play them with `nlectl replay`.",
    ),
    (
        lambda machine: machine.has("nle") and machine.fact("system", "passwd_entry") is False,
        "This user has no passwd entry, so nle silently denies wizard mode.",
        "Add the entry, or play on nlectl.",
    ),
    (
        lambda machine: (
            machine.has("nle") and "ROGUEOPTS" in (machine.fact("system", "variables_set") or ())
        ),
        "ROGUEOPTS is set, which changes nle's games.",
        "Unset it.",
    ),
    (
        lambda machine: machine.has("minihack", below=(1, 0, 3)),
        "This minihack's reward manager raises UnicodeDecodeError when a prompt echoes a Meta key.",
        'Change "utf-8" to "latin-1" in `minihack/reward_manager.py`, or use no action above 127.',
    ),
    (
        lambda machine: "pkg_resources" in (machine.fact("imports", "minihack", "error") or ""),
        "minihack needs pkg_resources, which comes only with older versions of setuptools.",
        "Run `pip install 'setuptools<81'`.",
    ),
    (
        lambda machine: machine.has("minihack") and machine.has("minigrid", (3, 3)),
        "minihack's LavaCrossing and SimpleCrossing tasks fail with this minigrid.",
        "Leave those tasks out, or install an older minigrid.",
    ),
    (
        lambda machine: machine.has("gym") and machine.has("numpy", (2,)),
        "gym does not support numpy 2.",
        "Move to gymnasium, or run `pip install 'numpy<2'`.",
    ),
    (
        lambda machine: machine.has_gpu() and machine.fact("pytorch", "cuda_available") is False,
        "There is a GPU, and PyTorch cannot use it.",
        "Install a PyTorch built for a CUDA version that this driver supports.",
    ),
)


def warnings(report: Facts) -> list[dict[str, str]]:
    machine = _Machine(report)
    found = [(problem, remedy) for applies, problem, remedy in _RULES if applies(machine)]
    imported = {**report["imports"], "torch": report["pytorch"]}
    found += [
        (f"{name} cannot be imported.", f"Run `pip install --force-reinstall {name}`.")
        for name, outcome in imported.items()
        if isinstance(outcome, dict) and "error" in outcome
    ]
    return [{"problem": problem, "remedy": remedy} for problem, remedy in found]
