"""Summary statistics of an evaluation's episodes."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

CONFIDENCE = 0.95
_RESAMPLES = 2000


@dataclass(frozen=True)
class Result:
    seed: int
    steps: int
    reward: float
    score: int
    #: The deepest dungeon level reached.
    depth: int
    success: bool
    #: The cause of death, "success", "step limit" or "game crashed".
    ending: str
    recording: str | None


def summarise(results: Sequence[Result]) -> dict[str, Any]:
    results = sorted(results, key=lambda result: result.seed)
    successes = sum(result.success for result in results)
    return {
        **{
            name: describe([getattr(result, name) for result in results])
            for name in ("score", "reward", "depth", "steps")
        },
        "success": {"rate": successes / len(results), "interval": wilson(successes, len(results))},
        "endings": dict(Counter(result.ending for result in results).most_common()),
        "episodes": [asdict(result) for result in results],
    }


def describe(values: Sequence[float]) -> dict[str, Any]:
    """Uses bootstrap intervals, since scores are far from normal. A single value has none."""
    array, rng = np.array(values, float), np.random.default_rng(0)
    resamples = (rng.choice(array, len(array)) for _ in range(_RESAMPLES))
    estimates = [(resample.mean(), np.median(resample)) for resample in resamples]
    tail = (1 - CONFIDENCE) / 2
    of_mean, of_median = np.quantile(estimates, [tail, 1 - tail], axis=0).T.tolist()
    return {
        "mean": float(array.mean()),
        "mean_interval": of_mean if len(array) > 1 else None,
        "median": float(np.median(array)),
        "median_interval": of_median if len(array) > 1 else None,
        "max": max(values),
    }


def wilson(successes: int, count: int) -> list[float]:
    """The Wilson score interval, which has a nonzero width even at a rate of 0 or 1."""
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    middle = successes + z * z / 2
    half_width = z * math.sqrt(successes * (count - successes) / count + z * z / 4)
    return [
        min(max((middle + side) / (count + z * z), 0.0), 1.0) for side in (-half_width, half_width)
    ]
