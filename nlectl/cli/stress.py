"""nlectl stress"""

from pathlib import Path
from typing import Annotated

import typer

from nlectl.cli.common import (
    CharacterFlag,
    DesFlag,
    JsonFlag,
    LibraryFlag,
    game_settings,
    print_json,
)
from nlectl.cli.targets import (
    AgainstFlag,
    JunitFlag,
    KnownFlag,
    ProfileFlag,
    PythonFlag,
    choose_target,
    followed_by_report,
)
from nlectl.errors import EXIT_FINDING, EXIT_INTERRUPTED, NlectlError, SettingsError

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
        int,
        typer.Option(
            metavar="N", min=0, max=1_000_000, help="Random keys to play after each arrival."
        ),
    ] = 0,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, help="Decides every game of the campaign.")
    ] = 0,
    character: CharacterFlag = None,
    des: DesFlag = None,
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
    from nlectl.progress import progress_bar
    from nlectl.stress.campaign import local_runners, run_campaign
    from nlectl.stress.cluster import ray_runners
    from nlectl.stress.known import Known
    from nlectl.stress.plan import Plan, Shard, parse_duration
    from nlectl.stress.provenance import flag_words
    from nlectl.stress.results import Results, label
    from nlectl.stress.summary import campaign_text

    target, part = choose_target(against, python, profile, library), Shard.parse(shard)
    seconds = None if duration is None else parse_duration(duration)
    if against and stack_size is not None:
        raise SettingsError(
            "--stack-size cannot go with --against nle, whose build fixes its stack"
        )
    settings = check_settings(
        wizard=levels is not None,
        stack_size=DEFAULT_STACK_SIZE if stack_size is None else stack_size,
        strict=True,
        **game_settings(character, des),
    )
    per_level = trials or (None if seconds else _DEFAULT_TRIALS)
    flags = flag_words(
        levels=levels,
        trials=per_level,
        duration=duration,
        keys=keys or None,
        seed=seed,
        character=character,
        des=des and des.name,
        stack_size=stack_size,
        shard=shard if part.count > 1 else None,
        against=against,
        profile=profile,
    )
    plan = Plan(settings, chosen_levels, per_level, keys, seed, part, target, tuple(flags))
    old_findings = Known(known or ())
    results = Results(plan, output, old_findings)
    if junit:
        from nlectl.stress.junit import declare, write_campaign

        declare(junit, [des, *old_findings.files])
    runners = ray_runners(plan, ray, jobs) if ray else local_runners(plan, jobs or usable_cores())

    with progress_bar() as progress:
        run_campaign(results, runners, seconds, progress)
    with followed_by_report(junit, lambda path: write_campaign(path, results)):
        if as_json:
            print_json(results.to_json())
        else:
            print(campaign_text(results))
    if results.interrupted:
        raise typer.Exit(EXIT_INTERRUPTED)
    if results.error:
        raise results.error
    if results.status == "reached-nothing":
        raise NlectlError("no trial reached its level, so the campaign has tested nothing")
    if results.status == "missed":
        names = ", ".join(map(label, results.unreachable))
        raise NlectlError(f"the teleports missed these levels every time: {names}")
    if results.status == "found":
        raise typer.Exit(EXIT_FINDING)
