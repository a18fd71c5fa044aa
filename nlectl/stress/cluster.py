"""Runners on a Ray cluster. Each is an actor that keeps a worker, as a local runner does."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import nlectl
from nlectl.artifacts.lookup import find_modified
from nlectl.artifacts.manifest import Artifact, open_artifact
from nlectl.artifacts.profiles import PROFILES
from nlectl.artifacts.targets import host_target
from nlectl.errors import BuildError, NlectlError
from nlectl.loader import library
from nlectl.stress.campaign import BatchRunner
from nlectl.stress.plan import Batch, Plan
from nlectl.stress.provenance import Provenance
from nlectl.stress.replay import MAX_KILLS
from nlectl.stress.runner import BatchResult, Job, Runner


class Node:
    """A runner on one machine of the cluster. `wanted` and `folder` are the driver's library."""

    def __init__(self, plan: Plan, wanted: Provenance, folder: Path) -> None:
        self._plan, self._wanted, self._folder = plan, wanted, folder
        self._runner: Runner | None = None

    def run(self, batch: Batch | Job) -> BatchResult | NlectlError:
        """An NlectlError is returned, since Ray would wrap a raised one in a traceback."""
        try:
            self._runner = self._runner or self._start()
            return self._runner.run(batch)
        except NlectlError as error:
            return error

    def _start(self) -> Runner:
        wanted = self._wanted
        if nlectl.__version__ != wanted.nlectl:
            raise NlectlError(f"a node has nlectl {nlectl.__version__}, not {wanted.nlectl}")
        os.environ["NLECTL_LIBRARY"] = str(self._find_library().folder)
        if not self._is_wanted(library().artifact):
            raise NlectlError("a node's process had loaded another library before the campaign")
        target = replace(self._plan.target, profile=None, library=None)
        return Runner(replace(self._plan, target=target))

    def _find_library(self) -> Artifact:
        source_id, profile = self._wanted.source_id, str(self._wanted.profile)
        cached = find_modified(source_id) if source_id else None
        for folder in (self._folder, os.environ.get("NLECTL_LIBRARY"), cached and cached.folder):
            with suppress(BuildError):
                if folder and self._is_wanted(artifact := open_artifact(Path(folder))):
                    return artifact
        if source_id:
            raise NlectlError(
                f"a node has no {profile} build of the modified NetHack {source_id}",
                f"Build that source on every node, or copy {self._folder} to that path on each.",
            )
        from nlectl.builder.cache import ensure_built  # slow to import, and seldom needed

        return ensure_built(host_target(), PROFILES[profile])

    def _is_wanted(self, artifact: Artifact) -> bool:
        has = artifact.source_id, artifact.manifest["profile"]
        wanted = self._wanted.source_id, self._wanted.profile
        return has == wanted and artifact.target.runs_on(host_target())


class _RemoteRunner:
    def __init__(self, ray: Any, plan: Plan) -> None:
        self._ray = ray
        options = {"num_cpus": 1, "max_restarts": -1, "max_task_retries": MAX_KILLS}
        ours = replace(plan.target, engine="nlectl")  # whose tables the trials on nle use too
        node = ray.remote(**options)(Node)
        self._actor = node.remote(plan, ours.provenance(), ours.artifact().folder)

    def run(self, batch: Batch | Job) -> BatchResult:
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
