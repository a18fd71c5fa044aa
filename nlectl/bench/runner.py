"""Runs the measurements, with the two engines taking turns so that both meet the same noise."""

import gc
import statistics
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec

from nlectl.bench.archive import ARCHIVE, Search
from nlectl.bench.datasets import DATASET_FOOTPRINTS, DATASET_WORKLOADS
from nlectl.bench.engines import Engine, installed_engines
from nlectl.bench.levels import LEVEL_WORKLOADS
from nlectl.bench.memory import FOOTPRINTS, Footprint
from nlectl.bench.named_tasks import GROUPS, Group
from nlectl.bench.programs import PROGRAM_WORKLOADS
from nlectl.bench.recordings import RECORDING_WORKLOADS
from nlectl.bench.scaling import SCALING_WORKLOADS
from nlectl.bench.speed import WORKLOADS, Size, Workload
from nlectl.bench.stress import STRESS
from nlectl.errors import SettingsError
from nlectl.progress import Progress, silently

MEASUREMENTS: dict[str, Workload | Footprint | Search | Group] = {
    **{
        workload.name: workload
        for workload in (*WORKLOADS, STRESS, *SCALING_WORKLOADS, *RECORDING_WORKLOADS)
    },
    **{workload.name: workload for workload in (*LEVEL_WORKLOADS, *PROGRAM_WORKLOADS)},
    **{workload.name: workload for workload in DATASET_WORKLOADS},
    **{group.name: group for group in GROUPS},
    **{footprint.name: footprint for footprint in (*FOOTPRINTS, *DATASET_FOOTPRINTS)},
    ARCHIVE.name: ARCHIVE,
}
_MEMBERS = {member.name: member for group in GROUPS for member in group.members}


@dataclass(frozen=True)
class Result:
    name: str
    title: str
    unit: str
    nlectl: float | None
    nle: float | None
    #: How many times faster or smaller nlectl is: the median over the rounds, and the extremes.
    ratio: float | None = None
    lowest: float | None = None
    highest: float | None = None
    #: Why there are no figures, if there are none.
    left_out: str | None = None


def run(
    names: Iterable[str], size: Size, rounds: int, progress: Progress = silently
) -> list[Result]:
    chosen = list(dict.fromkeys(names)) or list(MEASUREMENTS)
    for name in chosen:
        if name not in MEASUREMENTS | _MEMBERS:
            choices = f"Choose from: {', '.join(MEASUREMENTS)}."
            raise SettingsError(f"unknown measurement {name!r}", choices)
    results = []
    for done, name in enumerate(chosen):
        progress("Measuring", done, len(chosen))
        measurement = (MEASUREMENTS | _MEMBERS)[name]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # nle's, about its spaces and its unclosed games
            if isinstance(measurement, Group):
                results += _measure_group(measurement, size, rounds, progress)
            elif isinstance(measurement, Workload):
                results.append(measure_speed(measurement, installed_engines(), size, rounds))
            elif isinstance(measurement, Search):
                results += (Result(*row) for row in measurement.in_new_process(size))
            else:
                results.append(measure_memory(measurement, installed_engines(), size))
            gc.collect()
    return results


def _measure_group(group: Group, size: Size, rounds: int, progress: Progress) -> list[Result]:
    results = []
    for done, member in enumerate(group.members):
        progress(f"Measuring {group.name}", done, len(group.members))
        results.append(measure_speed(member, installed_engines(), size, rounds))
        gc.collect()
    if not (ratios := [result.ratio for result in results if result.ratio]):
        return results
    title = f"{size.fill(group.title)}, the median of {len(ratios)} families"
    spread = statistics.median(ratios), min(ratios), max(ratios)
    return [*results, Result(group.name, title, "steps/s", None, None, *spread)]


def measure_speed(workload: Workload, engines: list[Engine], size: Size, rounds: int) -> Result:
    compared = (
        engines[:1] if workload.baseline or not all(map(find_spec, workload.needs)) else engines
    )
    title, unit, prepared = size.fill(workload.title), f"{workload.unit}/s", {}
    if workload.runs and not find_spec(workload.runs):
        reason = f"{workload.runs} is not installed"
        return Result(workload.name, title, unit, None, None, left_out=reason)
    for engine in reversed(compared):  # so that nothing is downloaded for a task that is left out
        try:
            prepared[engine.name] = workload.prepare(engine, size)
        except Exception as error:
            if workload.name not in _MEMBERS:
                raise
            side = "minihack" if engine.name == "nle" else engine.name
            cause = str(error).partition("\n")[0]
            reason = f"{side} raises {type(error).__name__}: {cause:.120}".removesuffix(": ")
            return Result(workload.name, title, unit, None, None, left_out=reason)
    other = "baseline" if workload.baseline else "nle"
    if workload.baseline:
        prepared[other] = workload.baseline.prepare(engines[0], size)
    rates: dict[str, list[float]] = {name: [] for name in prepared}
    for number in range(rounds):
        for name in sorted(prepared, reverse=number % 2 == 1):
            start = workload.clock()
            count = prepared[name]()
            rates[name].append(count / (workload.clock() - start))
    average = statistics.harmonic_mean if workload.is_uneven else statistics.median
    ours = average(rates["nlectl"])
    if other not in rates:
        return Result(workload.name, title, unit, ours, None)
    ratios = [a / b for a, b in zip(rates["nlectl"], rates[other], strict=True)]
    ratio = ours / average(rates[other]) if workload.is_uneven else statistics.median(ratios)
    theirs = average(rates["nle"]) if "nle" in rates else None
    return Result(workload.name, title, unit, ours, theirs, ratio, min(ratios), max(ratios))


def measure_memory(footprint: Footprint, engines: list[Engine], size: Size) -> Result:
    sizes = {engine.name: footprint.in_new_process(engine, size) for engine in engines}
    ours, theirs = sizes["nlectl"], sizes.get("nle")
    ratio = theirs / ours if theirs and ours >= 100 else None  # less is the system's own noise
    title = size.fill(footprint.title)
    return Result(footprint.name, title, "bytes", ours, theirs, ratio)
