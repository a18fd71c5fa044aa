"""Runners on a Ray cluster. Each is an actor that keeps a worker, as a local runner does."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from nlectl.errors import NlectlError
from nlectl.stress.campaign import BatchRunner
from nlectl.stress.plan import Batch, Plan
from nlectl.stress.replay import MAX_KILLS
from nlectl.stress.runner import BatchResult, Runner


class _Actor:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._runner: Runner | None = None

    def run(self, batch: Batch) -> BatchResult | NlectlError:
        """An NlectlError is returned, since Ray would wrap a raised one in a traceback."""
        try:
            self._runner = self._runner or Runner(self._plan)
            return self._runner.run(batch)
        except NlectlError as error:
            return error


class _RemoteRunner:
    def __init__(self, ray: Any, plan: Plan) -> None:
        self._ray = ray
        options = {"num_cpus": 1, "max_restarts": -1, "max_task_retries": MAX_KILLS}
        self._actor = ray.remote(**options)(_Actor).remote(plan)

    def run(self, batch: Batch) -> BatchResult:
        try:
            result: BatchResult | NlectlError = self._ray.get(self._actor.run.remote(batch))
        except self._ray.exceptions.RayError as error:
            raise NlectlError(
                f"Ray could not run the trials: {error}", "Each node needs this version of nlectl."
            ) from error
        if isinstance(result, NlectlError):
            raise result
        return result

    def stop(self) -> None:
        self._ray.kill(self._actor)


@contextmanager
def ray_runners(plan: Plan, address: str, jobs: int | None) -> Iterator[Sequence[BatchRunner]]:
    """One for each free CPU of the cluster, or for `jobs` of them."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError as error:
        raise NlectlError("--ray needs Ray", "Install it: pip install ray") from error
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise NlectlError(f"cannot join the Ray cluster at {address}: {error}") from error
    try:
        # An actor with no CPU of its own would wait for ever, holding a batch.
        free = int(ray.available_resources().get("CPU", 0))
        if not free:
            raise NlectlError(f"the Ray cluster at {address} has no free CPU")
        yield [_RemoteRunner(ray, plan) for _ in range(min(jobs or free, free))]
    finally:
        ray.shutdown()
