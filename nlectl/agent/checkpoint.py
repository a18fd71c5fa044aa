"""A checkpoint is a safetensors file with JSON metadata, so loading one never runs code."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from nlectl.agent.fast.model import FastNetwork
from nlectl.agent.fast.senses import OBSERVATION_KEYS
from nlectl.agent.model import Network
from nlectl.agent.settings import FAST, Settings
from nlectl.agent.task import Task
from nlectl.errors import FormatError, SettingsError
from nlectl.files import write_atomically

#: Each preset has a format of its own, which a release without that preset refuses.
FORMATS = {"nle": 1, FAST: 2}
#: The checksum's key in the metadata. The document names it too, so that damage to either shows.
_CHECKSUM = "nlectl_sha256"
_FIELD_TYPES = {"level": (str, type(None)), "steps": int, "episodes": int, "seconds": (int, float)}


@dataclass(frozen=True)
class Checkpoint:
    settings: Settings
    level: str | None
    steps: int = 0
    episodes: int = 0
    seconds: float = 0.0
    #: Each parameter under its name, and the optimiser's state for it under "name/square_avg"
    #: and so on. None before the first update.
    tensors: dict[str, Tensor] | None = None

    @property
    def task(self) -> Task:
        task = Task(self.settings.env, self.settings.max_episode_steps, self.level)
        return replace(task, observation_keys=OBSERVATION_KEYS) if self.settings.is_fast else task

    def changed(self, settings: Mapping[str, Any], level: str | None) -> "Checkpoint":
        return replace(self, settings=replace(self.settings, **settings), level=level or self.level)

    def network(self, keys: Sequence[int]) -> Network | FastNetwork:
        """For a task whose actions are these keys."""
        settings, actions = self.settings, len(keys)
        network = (
            FastNetwork(keys, settings.hidden_size)
            if settings.is_fast
            else Network(actions, settings.use_lstm, settings.embedding_size, settings.hidden_size)
        )
        if self.tensors is None:
            return network
        known = self.tensors["policy.bias"].numel()
        if known != actions:
            raise SettingsError(f"the agent has {known} actions, and {settings.env} has {actions}")
        shapes = {name: tensor.shape for name, tensor in network.named_parameters()}
        if shapes.keys() - self.tensors.keys() or any(
            shapes.get(name.partition("/")[0]) != tensor.shape
            for name, tensor in self.tensors.items()
        ):
            raise FormatError("the checkpoint's weights do not match the network in its settings")
        network.load_state_dict({name: self.tensors[name] for name in shapes})
        return network

    def save(self, path: Path) -> None:
        document = {name: getattr(self, name) for name in _FIELD_TYPES}
        document |= {
            "format": FORMATS[self.settings.preset],
            "settings": self.settings.stored(),
            "checksum": _CHECKSUM,
        }
        tensors = {name: t.detach().cpu().contiguous() for name, t in (self.tensors or {}).items()}
        text = json.dumps(document)
        metadata = {"nlectl": text, _CHECKSUM: _checksum(text, tensors)}
        write_atomically(path, safetensors.torch.save(tensors, metadata))

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        with _reading(path), safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            document = json.loads(metadata["nlectl"])
            if document["format"] not in FORMATS.values():
                raise FormatError(
                    f"{path} has format {document['format']!r:.20}, "
                    f"and this nlectl reads up to {max(FORMATS.values())}",
                    "Upgrade nlectl.",
                )
            for name, kinds in _FIELD_TYPES.items():
                value = document[name]
                if not isinstance(value, kinds) or (name != "level" and not 0 <= value < 2**63):  # type: ignore[arg-type]
                    raise ValueError(f"{name} is {value!r:.40}")
            stored = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
            has_checksum = _CHECKSUM in metadata or "checksum" in document
            if has_checksum and metadata[_CHECKSUM] != _checksum(metadata["nlectl"], stored):
                raise ValueError("its checksum does not match")
            tensors = {name: tensor.float() for name, tensor in stored.items()}
            are_finite = all(tensor.isfinite().all() for tensor in tensors.values())
            if "policy.bias" not in tensors or not are_finite:
                raise ValueError("weights are missing or not finite")
            counts = {name: document[name] for name in _FIELD_TYPES}
            settings = Settings(**document["settings"])
            if FORMATS[settings.preset] != document["format"]:
                raise ValueError("its format is not that of its preset")
            return cls(settings, tensors=tensors, **counts)


def _checksum(document: str, tensors: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256(document.encode())
    for name, tensor in sorted(tensors.items()):
        dtype = str(tensor.dtype).removeprefix("torch.")
        digest.update(json.dumps([name, dtype, list(tensor.shape)]).encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FormatError:
        raise
    except OSError as error:
        raise FormatError(f"cannot read {path}: {error}") from error
    except (safetensors.SafetensorError, KeyError, RecursionError, TypeError, ValueError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else ascii(str(error))[1:-1]
        raise FormatError(
            f"{path} is damaged, or is not an nlectl checkpoint: {cause:.200}"
        ) from error
