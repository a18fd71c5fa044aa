"""The two agents. Their modules import PyTorch, so commands call `prepare_import` first."""

import os
from importlib.util import find_spec

from nlectl.errors import NlectlError

_NEEDS = {"torch": "PyTorch", "safetensors": "safetensors", "matplotlib": "Matplotlib"}


def prepare_import() -> None:
    from nlectl import needs_gymnasium  # noqa: F401

    if missing := [module for module in _NEEDS if not find_spec(module)]:
        raise NlectlError(
            f"the agent needs {', '.join(_NEEDS[module] for module in missing)}",
            f"Run `pip install {' '.join(missing)}`, or install nlectl with its `agent` extra.",
        )
    # On a busy machine, threads that spin-wait make PyTorch ten times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
