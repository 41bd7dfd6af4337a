"""Commands: align."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from calibrant.cli.common import SHORT, JsonFlag, ProjectFolder, load, print_json, say

if TYPE_CHECKING:
    from calibrant.alignment.report import Report

commands = typer.Typer()


@commands.command()
def align(
    folder: ProjectFolder,
    task: Annotated[str, Argument(metavar="TASK", help="A choice, scale or multi-label task.")],
    model: Annotated[str | None, Option(metavar="PROVIDER/MODEL", help="Build the judge TASK (LLM) on it.")] = None,
    api_base: Annotated[str | None, Option(metavar="URL", help="The model's server, if not the provider's.")] = None,
    api_key_env: Annotated[str | None, Option(metavar="VARIABLE", help="The variable that holds its key.")] = None,
    local: Annotated[bool, Option("--local", help="Build the judge TASK (local), which needs no key.")] = False,
    max_cost: Annotated[float | None, Option(min=0, metavar="USD", help="Stop at this budget.")] = None,
    use: Annotated[bool, Option("--use", help="Put the new version to use, whether or not it proves better.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the expected cost, and stop.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Build a judge from a task's labels, and score it on sealed rows."""
    if local == (model is not None) or (local and (api_base or api_key_env)):
        raise typer.BadParameter("Give either --model PROVIDER/MODEL, with its --api-base if any, or --local.")
    from calibrant.alignment.build import build
    from calibrant.alignment.cost import expected_cost
    from calibrant.alignment.effort import Effort, UnfinishedError
    from calibrant.alignment.planning import order_for, plan
    from calibrant.alignment.report import Report
    from calibrant.cli.steps import steps_shown

    project = load(folder)
    order = order_for(project, task, model, api_base, api_key_env, max_cost)
    if dry_run or not local:
        say(f"Expected, if the longest recipe wins: {expected_cost(project, plan(project, order))}")
    if dry_run:
        return
    try:
        with steps_shown() as show:
            version = build(order, Effort(project, max_cost, show))
    except UnfinishedError as unfinished:
        say(str(unfinished))
        raise typer.Exit(SHORT) from None
    if use:
        project.judges.use(version)
    report = Report(project, version)
    if as_json:
        print_json(report.to_json())
    else:
        _print(report)
    if report.failed:
        raise typer.Exit(SHORT)


def _print(report: "Report") -> None:
    from calibrant.alignment.sealing import sealing_of
    from calibrant.names import counted

    print(
        f"{report.judge}, version {report.version.number}: {report.recipe}, from {counted(report.train_rows, 'row')}."
    )
    print(f"{report.verdict}\n")
    people = {score.metric: score.text for score in report.sealed.reference.humans() if score.value is not None}
    lines = [("On sealed rows", "Before", "After", "Among people")]
    lines += [
        (new.title, old.text, new.text, people.get(new.metric, ""))
        for old, new in zip(report.before, report.after, strict=True)
    ]
    for line in lines:
        print("".join(f"{cell:<24}" for cell in line).rstrip())
    title = report.difference.gain.title
    print(f"\n{title} in cross-validation, which chooses the recipe and proves nothing:")
    for entry in report.record.contenders:
        print(f"  {entry.name:<38}{report.standing(entry)}")
    print(f"\n{sealing_of(report.project).describe()} {report.tried_note}")
    if report.record.takeover:
        print(report.record.takeover)
    if not report.in_use:
        print("It is kept as a candidate. To put it to use, add --use, or go to the Align page.")
