"""A training run's settings. They define the flags, their help and the checkpoint's fields."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from nlectl.errors import SettingsError
from nlectl.tasks import DEFAULT_LEVEL_TASK, DEFAULT_TASK

#: The most frames in one batch, and in one unroll of all the games.
FRAME_LIMIT = 100_000
#: The settings that a resumed run cannot change.
FIXED = ("preset", "env", "use_lstm", "embedding_size", "hidden_size")
FAST = "fast"
#: Where the defaults of `--preset fast` differ from those of nle's agent.
FAST_DEFAULTS: Mapping[str, Any] = {
    "total_steps": 1_000_000,
    "num_actors": 256,
    "batch_size": 16,
    "unroll_length": 32,
    "num_learner_threads": 1,
    "save_ttyrec_every": 0,
    "hidden_size": 128,
    "entropy_cost": 0.005,
    "discounting": 0.995,
    "learning_rate": 0.004,
    "grad_norm_clipping": 1.0,
}
#: The flags that mean nothing to it.
NOT_FAST = (
    "use_lstm",
    "embedding_size",
    "reward_clipping",
    "alpha",
    "momentum",
    "epsilon",
    "num_buffers",
)


def _setting(default: Any, meaning: str, *bounds: float, choices: tuple[str, ...] = ()) -> Any:
    return field(default=default, metadata={"help": meaning, "bounds": bounds, "choices": choices})


@dataclass(frozen=True)
class Settings:
    env: str = _setting(DEFAULT_TASK, f"The task. With --des, {DEFAULT_LEVEL_TASK}.")
    preset: str = _setting(
        "nle", "nle is nle's agent. fast is a small PPO agent for a CPU.", choices=("nle", FAST)
    )
    max_episode_steps: int = _setting(0, "The step limit; 0 is the task's default.", 0, 10**9)
    seed: int = _setting(0, "Seeds the initial weights, games and actions.", 0, 2**63 - 1)
    total_steps: int = _setting(100_000, "Total environment steps to train for.", 1, 10**15)
    num_actors: int = _setting(0, "Parallel environments; 0 is the batch size.", 0, 4096)
    batch_size: int = _setting(8, "Unrolls (rollouts) in each update.", 1, 4096)
    unroll_length: int = _setting(80, "Steps in each unroll.", 1, 10_000)
    num_learner_threads: int = _setting(2, "PyTorch's threads; also --num_threads.", 1, 256)
    save_ttyrec_every: int = _setting(
        1000, "Record every Nth episode of each environment; 0 records none.", 0, 10**15
    )
    use_lstm: bool = _setting(False, "Add an LSTM layer to the network.")
    embedding_size: int = _setting(32, "The size of a glyph's embedding.", 1, 128)
    hidden_size: int = _setting(512, "Units in the hidden layers and the LSTM.", 2, 2048)
    entropy_cost: float = _setting(0.0006, "The weight of the entropy bonus.", 0, 1000)
    baseline_cost: float = _setting(0.5, "The weight of the value loss.", 0, 1000)
    discounting: float = _setting(0.99, "The discount factor.", 0, 1)
    reward_clipping: str = _setting(
        "abs_one", "abs_one (clip to [-1, 1]) or none.", choices=("abs_one", "none")
    )
    learning_rate: float = _setting(0.00048, "The initial rate; it decays linearly to 0.", 0, 1000)
    alpha: float = _setting(0.99, "RMSProp's smoothing constant.", 0, 1)
    momentum: float = _setting(0.0, "RMSProp's momentum.", 0, 1)
    epsilon: float = _setting(0.01, "RMSProp's epsilon.", 1e-30, 1000)
    grad_norm_clipping: float = _setting(40.0, "The maximum gradient norm.", 1e-30, float("inf"))

    def __post_init__(self) -> None:
        for entry in fields(self):
            value, kind = getattr(self, entry.name), type(entry.default)
            bounds, choices = entry.metadata["bounds"], entry.metadata["choices"]
            if type(value) is not kind and (type(value), kind) != (int, float):
                wanted = f"a value of type {kind.__name__}"
            elif bounds and not bounds[0] <= value <= bounds[1]:
                wanted = f"a number from {bounds[0]:,} to {bounds[1]:,}"
            elif choices and value not in choices:
                wanted = " or ".join(choices)
            else:
                continue
            raise SettingsError(f"--{entry.name} takes {wanted}, not {value!r:.60}")
        if max(self.games, self.batch_size) * self.unroll_length > FRAME_LIMIT:
            raise SettingsError(
                f"--unroll_length times --batch_size or --num_actors is over {FRAME_LIMIT:,}"
            )

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Settings":
        """What is not given has its preset's default."""
        defaults = FAST_DEFAULTS if given.get("preset") == FAST else {}
        settings = cls(**{**defaults, **given})
        settings.check_flags(given)
        return settings

    def check_flags(self, names: Iterable[str]) -> None:
        if self.is_fast and (useless := [f"--{name}" for name in names if name in NOT_FAST]):
            raise SettingsError(
                f"--preset {FAST} takes no {' or '.join(useless)}", "Only nle's agent has that."
            )

    def stored(self) -> dict[str, Any]:
        """nle's agent names no preset, so that releases which know of none still read it."""
        left_out = NOT_FAST if self.is_fast else ("preset",)
        return {name: value for name, value in asdict(self).items() if name not in left_out}

    @property
    def is_fast(self) -> bool:
        return self.preset == FAST

    @property
    def games(self) -> int:
        return self.num_actors or self.batch_size
