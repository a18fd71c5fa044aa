"""nlectl eval"""

from pathlib import Path
from typing import Annotated

import typer

from nlectl.agent import prepare_import
from nlectl.cli.common import DesFlag, JsonFlag, LibraryFlag, print_json
from nlectl.errors import SettingsError
from nlectl.tasks import task_name

#: nle's flags have underscores and our other commands' have hyphens, so both are accepted.
CONTEXT = {"token_normalize_func": lambda flag: flag[:2] + flag[2:].replace("-", "_")}
DEFAULT_SAVEDIR = Path("~/torchbeast")
NoCudaFlag = Annotated[bool, typer.Option("--disable_cuda", help="Do not use the GPU.")]


def command(
    savedir: Annotated[
        Path, typer.Option(help="The --savedir of train, one run in it, or a checkpoint file.")
    ] = DEFAULT_SAVEDIR,
    episodes: Annotated[
        int, typer.Option(metavar="N", min=1, max=100_000, help="The number of episodes.")
    ] = 10,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, help="The first episode's seed; the rest count up.")
    ] = 0,
    env: Annotated[
        str | None,
        typer.Option(metavar="TASK", help="Override the task, keeping its action count."),
    ] = None,
    des: DesFlag = None,
    max_episode_steps: Annotated[
        int | None,
        typer.Option("--max_episode_steps", metavar="N", help="Override the step limit."),
    ] = None,
    greedy: Annotated[
        bool, typer.Option("--greedy", help="Always take the most likely action.")
    ] = False,
    at_random: Annotated[
        bool, typer.Option("--random", help="Play the same games with random actions.")
    ] = False,
    render: Annotated[
        bool, typer.Option("--render", help="Print the screen at every step.")
    ] = False,
    save_ttyrec_every: Annotated[
        int,
        typer.Option(
            "--save_ttyrec_every",
            metavar="N",
            min=0,
            help="Record every Nth episode in ./nle_data.",
        ),
    ] = 0,
    disable_cuda: NoCudaFlag = False,
    use_lstm: Annotated[bool, typer.Option("--use_lstm", hidden=True)] = False,  # nle's flag
    _library: LibraryFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Evaluate a trained agent on unseen seeds. The task and network come from the checkpoint.

    Example: nlectl eval --savedir runs --episodes 100 --save_ttyrec_every 10
    """
    if greedy and at_random:
        raise SettingsError("give --greedy or --random, not both")
    if render and as_json:
        raise SettingsError("give --render or --json, not both")
    changes = {"env": env and task_name(env), "max_episode_steps": max_episode_steps}
    prepare_import()
    from nlectl.agent import runs, scorecard, summary, task
    from nlectl.progress import progress_bar, silently

    path = runs.find_checkpoint(savedir)
    from nlectl.agent.checkpoint import Checkpoint
    from nlectl.agent.evaluation import Evaluation, Policy

    given = {name: value for name, value in changes.items() if value is not None}
    saved = Checkpoint.load(path).changed(given, task.read_level(des) if des else None)
    policy: Policy = "greedy" if greedy else "random" if at_random else "sampled"
    seeds = range(seed, seed + episodes)
    evaluation = Evaluation(saved, seeds, policy, save_ttyrec_every, render, not disable_cuda)
    results = []
    with progress_bar() as bar:
        progress = silently if render else bar
        progress("Playing", 0, episodes)
        for result in evaluation.results():
            results.append(result)
            progress("Playing", len(results), episodes)

    about = {"checkpoint": str(path), "env": saved.settings.env, "trained_steps": saved.steps}
    document = {**about, "policy": policy, **summary.summarise(results)}
    if as_json:
        print_json(document)
    else:
        print(*scorecard.lines(document), sep="\n")
