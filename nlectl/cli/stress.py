"""nlectl stress"""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nlectl.cli.common import (
    CharacterFlag,
    DesFlag,
    JsonFlag,
    LibraryFlag,
    game_settings,
    print_json,
    task_settings,
)
from nlectl.cli.targets import (
    AgainstFlag,
    CompareFlag,
    JunitFlag,
    KnownFlag,
    ProfileFlag,
    PythonFlag,
    choose_target,
    followed_by_report,
)
from nlectl.errors import EXIT_FINDING, EXIT_INTERRUPTED, NlectlError, SettingsError

if TYPE_CHECKING:
    from nlectl.stress.results import Results

_DEFAULT_TRIALS = 1000


def command(
    levels: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT",
            help="Where to teleport: 10-12, mines:7-9, oracle, all. Without it, only reset.",
        ),
    ] = None,
    trials: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=10**12, help="Per level.", show_default=str(_DEFAULT_TRIALS)
        ),
    ] = None,
    duration: Annotated[
        str | None, typer.Option(metavar="TIME", help="Stop after this long: 90, 45s, 30m, 2h.")
    ] = None,
    keys: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=1_000_000,
            help="Random keys to play after each arrival, or in each guided trial.",
            show_default="0, or 150 with --guided",
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, help="Decides every game of the campaign.")
    ] = 0,
    guided: Annotated[
        bool, typer.Option("--guided", help="Search for code that no game has reached yet.")
    ] = False,
    corpus: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The games that --guided keeps. Without --guided, play them."
        ),
    ] = None,
    shrink: Annotated[
        bool, typer.Option("--shrink", help="Keep only as much of the corpus as reaches its code.")
    ] = False,
    coverage: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the lines that were reached, in lcov's format."),
    ] = None,
    character: CharacterFlag = None,
    des: DesFlag = None,
    env: Annotated[
        str | None,
        typer.Option(metavar="TASK", help="Start as this task does: its level, hero and options."),
    ] = None,
    stack_size: Annotated[
        int | None, typer.Option(metavar="BYTES", help="The game's stack.", show_default="1048576")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=100_000, help="Worker processes.", show_default="all cores"
        ),
    ] = None,
    output: Annotated[Path, typer.Option(metavar="DIR", help="The folder for reproducers.")] = Path(
        "nlectl-findings"
    ),
    against: AgainstFlag = None,
    compare: CompareFlag = None,
    python: PythonFlag = None,
    profile: ProfileFlag = None,
    library: LibraryFlag = None,
    known: KnownFlag = None,
    junit: JunitFlag = None,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Run one of N equal parts.")] = "1/1",
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Reset and teleport repeatedly, to find crashes. Exits with 3 on a finding.

    Example: nlectl stress --levels 10-12
    """
    from nlectl.portable.navigation.level_names import parse_levels

    chosen_levels = (None,) if levels is None else parse_levels(levels)

    from nlectl.defaults import DEFAULT_STACK_SIZE
    from nlectl.engine.settings import check_settings
    from nlectl.machine import usable_cores
    from nlectl.outputs import Outputs
    from nlectl.stress.campaign import local_runners, run_campaign
    from nlectl.stress.cluster import ray_runners
    from nlectl.stress.comparison import choose_reference
    from nlectl.stress.folders import declare_report
    from nlectl.stress.known import Known
    from nlectl.stress.live import live_progress
    from nlectl.stress.plan import Plan, Shard, parse_duration
    from nlectl.stress.provenance import flag_words
    from nlectl.stress.results import Results
    from nlectl.stress.summary import campaign_text

    only_plays = bool(corpus and not guided)
    if shrink and not corpus:
        raise SettingsError("--shrink needs the folder to shrink", "Add --corpus DIR.")
    if only_plays:
        _refuse_with_corpus(
            levels=levels,
            trials=trials,
            duration=duration,
            keys=keys,
            stack_size=stack_size,
            seed=seed,
        )
    if guided and keys == 0:
        raise SettingsError("--guided searches by pressing keys, so --keys cannot be 0")
    measures = _needs_coverage_profile(guided, shrink, coverage, against, profile)
    part = Shard.parse(shard)
    seconds = None if duration is None else parse_duration(duration)
    target = choose_target(against, python, "coverage" if measures else profile, library, compare)
    reference = None if compare is None else choose_reference(compare, python)
    if against and stack_size is not None:
        raise SettingsError(
            "--stack-size cannot go with --against nle, whose build fixes its stack"
        )
    settings = check_settings(
        wizard=levels is not None,
        stack_size=DEFAULT_STACK_SIZE if stack_size is None else stack_size,
        strict=True,
        **(
            game_settings(character, des)
            if env is None
            else task_settings(env, seed, character, des)
        ),
    )
    per_level = 0 if only_plays else trials or (None if seconds else _DEFAULT_TRIALS)
    flags = flag_words(
        levels=levels,
        trials=per_level or None,
        duration=duration,
        keys=keys or None,
        seed=seed,
        character=character,
        des=des and des.name,
        env=env,
        stack_size=stack_size,
        shard=shard if part.count > 1 else None,
        against=against,
        profile=profile,
    )
    plan = Plan(
        settings=settings,
        levels=chosen_levels,
        trials=per_level,
        key_count=keys or 0,
        seed=seed,
        shard=part,
        target=target,
        flags=(*["--guided"] * guided, *flags),
        reference=reference,
        marks_edges=measures,
        has_corpus=bool(guided or corpus),
        names_character=character is not None or env is not None,
    )
    old_findings = Known(known or ())
    reports = Outputs(des, *old_findings.files)
    if coverage:
        declare_report(coverage, reports, "--coverage")
    if junit:
        from nlectl.stress.junit import write_campaign

        declare_report(junit, reports, "--junit")
    runners = ray_runners(plan, ray, jobs) if ray else local_runners(plan, jobs or usable_cores())

    with ExitStack() as held:
        games = None
        if plan.has_corpus:
            from nlectl.stress.guided.corpus import open_corpus
            from nlectl.stress.guided.stages import corpus_stages

            games = held.enter_context(open_corpus(corpus, plan, shrink, output, coverage, junit))
        results = Results(plan, output, old_findings, games)
        stages = corpus_stages(plan, games, results.coverage, shrink) if games else None
        with live_progress(results) as progress:
            run_campaign(results, runners, seconds, progress, stages)
    with (
        followed_by_report(coverage, results.write_coverage),
        followed_by_report(junit, lambda path: write_campaign(path, results)),
    ):
        if as_json:
            print_json(results.to_json())
        else:
            print(campaign_text(results))
    _exit_unless_passed(results)


def _needs_coverage_profile(
    guided: bool, shrink: bool, coverage: Path | None, against: str | None, profile: str | None
) -> bool:
    flag = "--guided" if guided else "--shrink" if shrink else coverage and "--coverage"
    if flag and (against or profile not in (None, "coverage")):
        raise SettingsError(
            f"{flag} plays on the coverage profile, so it cannot go with "
            f"{'--against' if against else f'--profile {profile}'}",
            "Keep its games with --corpus DIR, and then play that corpus without --guided.",
        )
    return bool(flag)


def _exit_unless_passed(results: "Results") -> None:
    from nlectl.stress.results import label

    if results.interrupted:
        raise typer.Exit(EXIT_INTERRUPTED)
    if results.error:
        raise results.error
    if results.status == "reached-nothing":
        has_trials = results.plan.has_trials
        cause = "no trial reached its level" if has_trials else "the corpus has no game to play"
        raise NlectlError(f"{cause}, so the campaign has tested nothing")
    if results.status == "compared-nothing":
        raise NlectlError("not one frame could be compared with the reference")
    if results.status == "missed":
        names = ", ".join(map(label, results.unreachable))
        raise NlectlError(f"the teleports missed these levels every time: {names}")
    if results.status == "found":
        raise typer.Exit(EXIT_FINDING)


def _refuse_with_corpus(**values: object) -> None:
    for name, value in values.items():
        if value:
            raise SettingsError(
                f"--corpus alone plays its games as they are, so --{name.replace('_', '-')} "
                "would do nothing",
                "Add --guided to search on from them.",
            )
