"""A side that costs more changes the ratio by just that much. The clock is the tests' own."""

from dataclasses import replace
from functools import partial

import pytest
from bench_side import wasteful_game

from nlectl.bench.engines import Engine, installed_engines
from nlectl.bench.runner import MEASUREMENTS, measure_memory, measure_speed
from nlectl.bench.speed import Size, Workload

OURS = installed_engines()[0]
THEIRS = replace(OURS, name="nle")
TINY = Size(envs=2, scale=0.005)
MIB = 1 << 20


class Clock:
    now = 0

    def __call__(self):
        return self.now

    def charging(self, seconds, function):
        def charged(*arguments):
            self.now += seconds
            return function(*arguments)

        return charged


def with_cost(clock, name, seconds, call):
    """Our engine under that name, in which each reset, or each game's step, takes so long."""

    def raw_game(*arguments, **named):
        game = OURS.raw_game(*arguments, **named)
        return replace(game, **{call: clock.charging(seconds, getattr(game, call))})

    def env(make, *arguments, **named):
        env = make(*arguments, **named)
        env.step = clock.charging(seconds * getattr(env, "num_envs", 1), env.step)
        return env

    return Engine(name, raw_game, partial(env, OURS.env), partial(env, OURS.vector_env))


@pytest.mark.parametrize("name", "resets game games env env-keeping vector views".split())
@pytest.mark.parametrize(("ours", "theirs"), [(1, 1), (1, 4), (4, 1)])
def test_a_slowed_side_changes_the_ratio(name, ours, theirs):
    clock, call = Clock(), "reset" if name == "resets" else "step"
    engines = [with_cost(clock, "nlectl", ours, call), with_cost(clock, "nle", theirs, call)]
    result = measure_speed(replace(MEASUREMENTS[name], clock=clock), engines, TINY, rounds=2)
    assert (result.nlectl, result.nle) == (1 / ours, 1 / theirs)
    assert result.lowest == result.ratio == result.highest == theirs / ours


def scripted(clock, turns, **seconds):
    """A workload whose rounds do 60 things, and take each engine these times."""

    def prepare(engine, size):
        clock.now += 1000  # which no round may be charged
        rounds = iter(seconds[engine.name])

        def run():
            turns.append(engine.name)
            clock.now += next(rounds)
            return 60

        return run

    return Workload("scripted", "", "things", prepare, clock=clock)


def test_the_sides_take_turns_and_are_compared_round_by_round():
    turns = []
    workload = scripted(Clock(), turns, nlectl=[1, 2, 10], nle=[6, 30, 20])
    result = measure_speed(workload, [OURS, THEIRS], TINY, rounds=3)
    assert (result.nlectl, result.nle) == (30, 3)
    assert (result.lowest, result.ratio, result.highest) == (2, 6, 15)
    assert turns == ["nle", "nlectl", "nlectl", "nle", "nle", "nlectl"]


def test_a_baseline_is_compared_in_place_of_nle():
    clock = Clock()
    workload = replace(scripted(clock, [], nlectl=[4]), baseline=scripted(clock, [], nlectl=[1]))
    result = measure_speed(workload, [OURS, THEIRS], TINY, rounds=1)
    assert (result.nlectl, result.nle, result.ratio) == (15, None, 0.25)


def test_there_is_no_ratio_without_the_other_side():
    workload = scripted(Clock(), [], nlectl=[4])
    for result in (
        measure_speed(workload, [OURS], TINY, rounds=1),
        measure_speed(replace(workload, needs=("no_such_module",)), [OURS, THEIRS], TINY, rounds=1),
    ):
        assert (result.nlectl, result.nle, result.ratio) == (15, None, None)


@pytest.mark.parametrize(("name", "waste"), [("memory", (MIB, 0)), ("growth", (0, MIB))])
def test_memory_that_a_side_holds_is_found(name, waste):
    def wasteful(engine, times):
        return replace(engine, raw_game=partial(wasteful_game, *(times * size for size in waste)))

    engines = [wasteful(OURS, 4), wasteful(THEIRS, 12)]
    result = measure_memory(MEASUREMENTS[name], engines, Size(envs=8, scale=0.0005))
    assert (result.nlectl, result.nle) == pytest.approx((4 * MIB, 12 * MIB), abs=MIB)
    assert result.ratio == result.nle / result.nlectl
