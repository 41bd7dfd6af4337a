"""Commands: align."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from calibrant.cli.common import SHORT, JsonFlag, ProjectPlace, load, print_json, say, stoppable

if TYPE_CHECKING:
    from calibrant.alignment.report import Report

commands = typer.Typer()


@commands.command()
def align(
    place: ProjectPlace,
    task: Annotated[str, Argument(metavar="TASK", help="A choice, scale or multi-label task.")],
    model: Annotated[str | None, Option(metavar="PROVIDER/MODEL", help="Build the judge TASK (LLM) on it.")] = None,
    api_base: Annotated[str | None, Option(metavar="URL", help="The model's server, if not the provider's.")] = None,
    api_key_env: Annotated[str | None, Option(metavar="VARIABLE", help="The variable that holds its key.")] = None,
    from_judge: Annotated[
        str | None, Option("--from", metavar="JUDGE", help="Build TASK (LLM) from this judge's prompt and model.")
    ] = None,
    local: Annotated[bool, Option("--local", help="Build the judge TASK (local), which needs no key.")] = False,
    combine: Annotated[bool, Option("--combine", help="Build TASK (combined) from judges' stored answers.")] = False,
    judge: Annotated[list[str] | None, Option(metavar="ID", help="A judge to combine; by default, all.")] = None,
    max_cost: Annotated[float | None, Option(min=0, metavar="USD", help="Stop at this budget.")] = None,
    max_calls: Annotated[int | None, Option(metavar="N", help="Fit the search and the scoring into N calls.")] = None,
    reflect_model: Annotated[
        str | None, Option(metavar="PROVIDER/MODEL", help="A stronger model, to write guidelines and prompts.")
    ] = None,
    reflect_api_base: Annotated[str | None, Option(metavar="URL", help="Its server, if not the judge's.")] = None,
    reflect_api_key_env: Annotated[str | None, Option(metavar="VARIABLE", help="The variable with its key.")] = None,
    use: Annotated[bool, Option("--use", help="Put the new version to use, whether or not it proves better.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the expected cost, and stop.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Build a judge from a task's labels, and score it on sealed rows."""
    if combine or judge:
        if not combine or local or from_judge or model or api_base or api_key_env:
            raise typer.BadParameter("--judge goes with --combine, which takes neither a model nor --local.")
    elif sum((local, model is not None, from_judge is not None)) != 1 or (local and (api_base or api_key_env)):
        raise typer.BadParameter(
            "Give either --model PROVIDER/MODEL, with its --api-base if any, or --from JUDGE, or --local, or --combine."
        )
    from calibrant.alignment.build import build_job
    from calibrant.alignment.cost import cost_sentence
    from calibrant.alignment.planning import order_for, plan
    from calibrant.alignment.report import Report

    project = load(place)
    order = order_for(
        project,
        task,
        model,
        api_base,
        api_key_env,
        max_cost,
        from_judge=from_judge,
        max_calls=max_calls,
        reflect_model=reflect_model,
        reflect_api_base=reflect_api_base,
        reflect_api_key_env=reflect_api_key_env,
    )
    if combine:
        order = order.replace(combine=judge or ())
        if dry_run:
            say("Combining uses stored answers, so it makes no call.")
    elif dry_run or not local:
        say(cost_sentence(project, plan(project, order)))
    if dry_run:
        return
    with stoppable(SHORT):
        version = build_job(project, order).run()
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
    from rich.console import Console

    from calibrant.alignment.history import rewriting
    from calibrant.analysis.people import crowd
    from calibrant.names import counted
    from calibrant.projects.sealing import sealing_note
    from calibrant.report.alignment import before_after_table, contenders_table
    from calibrant.report.combining import member_notes, members_table
    from calibrant.report.terminal import print_table

    console = Console(markup=False, emoji=False, highlight=False)
    made = f"{report.recipe}, learned from {counted(report.train_rows, 'row')}"
    print(f"{report.judge}, version {report.version.number}: {made}.\n{report.verdict}")
    if report.unchanged_note:
        print(report.unchanged_note)
    print_table(console, before_after_table(report, who=crowd(report.project, report.sealed.reference)))
    print_table(console, contenders_table(report))
    if changes := rewriting(report):
        print(f"The prompt was rewritten:\n{changes}\n")
    if report.record.members:
        print_table(console, members_table(report))
        print(*member_notes(report), sep="\n")
    print(sealing_note(report.project), report.tried_note, report.record.takeover)
    if not report.in_use:
        print("It is kept as a candidate. To put it to use, add --use, or go to the Align page.")
