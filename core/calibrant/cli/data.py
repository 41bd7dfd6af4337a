"""Commands that bring data in, and count it: init, add-tasks, add-rows, import, imports and status."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from calibrant.cli.common import JsonFlag, ProjectPlace, load, print_json, say, stoppable
from calibrant.libraries import rare_collections

if TYPE_CHECKING:
    from calibrant.importing import Imported

commands = typer.Typer()

FORMATS = "CSV, TSV, Excel, JSON, JSON Lines or Parquet."
IdColumn = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The column of row ids. By default original_id or id; '' for none.")
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet to read, in a workbook.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="A text file's encoding, such as windows-1250. By default guessed.")
]
Repeats = Annotated[
    Literal["refuse", "first", "rename"],
    typer.Option(help="Where lines with one id contradict each other: keep the first, or give later ones new ids."),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Report what would be stored and every problem; store nothing.")
]


@commands.command()
@stoppable()
def init(
    place: ProjectPlace,
    data: Annotated[Path, typer.Option(metavar="FILE", help=f"The rows: {FORMATS}")],
    task: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The tasks and the columns, in YAML. Without it, start by reading."),
    ] = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", metavar="COLUMN", help="Without --task: an input. By default guessed."),
    ] = None,
    outputs: Annotated[
        list[str] | None, typer.Option("--output", metavar="COLUMN", help="Without --task: what is judged. Likewise.")
    ] = None,
    id_column: IdColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    repeats: Repeats = "refuse",
    dry_run: DryRun = False,
) -> None:
    """Create a project from a file of rows, with or without tasks."""
    from calibrant.files import read_table, read_yaml
    from calibrant.importing import create_project, preview_project
    from calibrant.importing.roles import roles_in
    from calibrant.names import quote
    from calibrant.projects.task_config import NoTasks, TaskConfig
    from calibrant.store import place_of

    where = place_of(place)
    if task and (inputs or outputs):
        raise typer.BadParameter("The task file names the columns, so leave out --input and --output.")
    if task:
        config = read_yaml(task, TaskConfig)
        table = read_table(data, sheet, config.roles.inputs + config.roles.outputs, encoding)
    else:
        table = read_table(data, sheet, [*(inputs or ()), *(outputs or ())], encoding)
        roles = roles_in(table, inputs, outputs)
        config = NoTasks(prompt_columns=list(roles.inputs), response_columns=list(roles.outputs))
        named = (", ".join(map(quote, names)) or "none" for names in (roles.inputs, roles.outputs))
        say("Inputs: {}. Outputs: {}. --input and --output choose others.".format(*named))
    if dry_run:
        _report(preview_project(where, config, table, id_column, repeats))
        return
    project, imported = create_project(where, config, table, id_column, repeats)
    has_tasks = bool(project.tasks.all())  # Label Studio's export brings its own
    project.close()
    say(f"Created the project in {where}. {imported.summary()}")
    if not has_tasks:
        say("It has no task yet. Read its rows and write notes, with `calibrant serve`.")


@commands.command("add-tasks")
def add_tasks(
    place: ProjectPlace, task: Annotated[Path, typer.Option(metavar="FILE", help="The tasks, in YAML.")]
) -> None:
    """Add tasks to a project, or update those of the same names. Its other tasks stay."""
    from calibrant.files import read_yaml
    from calibrant.projects import task_config

    say(task_config.add_tasks(load(place), read_yaml(task, task_config.MoreTasks)))


@commands.command("add-rows")
@stoppable()
def add_rows(
    place: ProjectPlace,
    file: Annotated[Path, typer.Argument(metavar="FILE", help=FORMATS)],
    id_column: IdColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    repeats: Repeats = "refuse",
    dry_run: DryRun = False,
) -> None:
    """Add rows to a project. Rows that it already has are skipped."""
    from calibrant.files import read_table
    from calibrant.importing import expected_names, import_rows

    project = load(place)
    table = read_table(file, sheet, expected_names(project), encoding)
    _report(import_rows(project, table, id_column, repeats=repeats, dry_run=dry_run))


@commands.command("import")
@stoppable()
@rare_collections()
def import_(
    place: ProjectPlace,
    file: Annotated[Path, typer.Argument(metavar="FILE", help=FORMATS)],
    annotator: Annotated[str | None, typer.Option(metavar="NAME", help="The person who gave the labels.")] = None,
    annotator_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that names each label's annotator.")
    ] = None,
    judge: Annotated[str | None, typer.Option(metavar="ID", help="The judge that gave the answers.")] = None,
    id_column: IdColumn = None,
    pairs: Annotated[
        list[str] | None, typer.Option("--map", metavar="TASK=COLUMN", help="Read a task from this column.")
    ] = None,
    values: Annotated[
        list[str] | None,
        typer.Option("--value", metavar="OLD=NEW", help="Read a value as another. An empty NEW is no answer."),
    ] = None,
    reason_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of a judge's reasons or a person's comments.")
    ] = None,
    confidence_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of how sure a judge was: higher is surer.")
    ] = None,
    cost_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of what each line cost a judge, in US dollars.")
    ] = None,
    random_sample: Annotated[
        bool, typer.Option("--random-sample", help="State that the labelled rows were drawn at random.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Change stored ratings that differ.")] = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    repeats: Repeats = "refuse",
    dry_run: DryRun = False,
) -> None:
    """Import people's labels or a judge's answers, all or nothing.

    Say who gave them, unless the file has a column for each rater.
    """
    from calibrant.files.reading import expect_to_read, read_table

    expect_to_read(file)
    from calibrant import importing
    from calibrant.importing.rater_columns import takes

    given = {importing.Person: annotator, importing.PersonColumn: annotator_column, importing.ExternalJudge: judge}
    raters = [kind(name) for kind, name in given.items() if name is not None]
    one_rater = typer.BadParameter("Give exactly one of --annotator, --annotator-column and --judge.")
    if len(raters) > 1:
        raise one_rater
    project = load(place)
    tasks = project.tasks.all()
    columns = dict(_task_and_column(pair, [task.name for task in tasks]) for pair in pairs or ())
    meanings = dict(_old_and_new(pair, lambda new: any(takes(task, new) for task in tasks)) for pair in values or ())
    expect = [*importing.expected_names(project), *columns.values(), *filter(None, [id_column, annotator_column])]
    try:
        imported = importing.import_ratings(
            project,
            read_table(file, sheet, expect, encoding),
            raters[0] if raters else None,
            id_column=id_column,
            columns=columns,
            reason_column=reason_column,
            confidence_column=confidence_column,
            cost_column=cost_column,
            values=meanings,
            repeats=repeats,
            random_sample=random_sample,
            replace=replace,
            dry_run=dry_run,
        )
    except importing.UnknownRater:
        raise one_rater from None
    _report(imported)


@commands.command()
def imports(
    place: ProjectPlace,
    undo: Annotated[int | None, typer.Option(metavar="N", help="Take this import back. Later work stays.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List a project's imports, or take one back."""
    from calibrant.importing.undo import holdings, list_imports, undo_import

    project = load(place)
    if undo is not None:
        say(undo_import(project, undo).summary())
    entries = list_imports(project)
    if as_json:
        print_json(entries)
    elif undo is None:
        for entry in entries:
            when, undone = entry["at"][:16].replace("T", " "), " (taken back)" * entry["undone"]
            print(f"{entry['number']:3}  {when} UTC  {entry['file']}: {holdings(entry)}{undone}")
        if not entries:
            print("No imports are on record.")


def _report(imported: "Imported") -> None:
    """A dry run's report is what was asked for, so it goes to standard output. It exits as the import would."""
    (print if imported.dry_run else say)(imported.summary())
    if imported.problems:
        raise typer.Exit(1)


def _old_and_new(pair: str, is_answer: Callable[[str], bool]) -> tuple[str, str]:
    """Either side may itself hold "=", as ">=3" does."""
    splits = [(pair[:at], pair[at + 1 :]) for at, mark in enumerate(pair) if mark == "=" and pair[:at].strip()]
    if not splits:
        raise typer.BadParameter("Write it as OLD=NEW, or as OLD= for no answer.", param_hint="--value")
    return next((split for split in splits if is_answer(split[1])), splits[0])


def _task_and_column(pair: str, tasks: list[str]) -> tuple[str, str]:
    """A task's name may itself hold "="."""
    task = next((name for name in tasks if pair.startswith(f"{name}=")), pair.partition("=")[0])
    if not (task and (column := pair[len(task) + 1 :])):
        raise typer.BadParameter("Write it as TASK=COLUMN.", param_hint="--map")
    return task, column


@commands.command()
def status(place: ProjectPlace, as_json: JsonFlag = False) -> None:
    """Count a project's rows, labels and answers."""
    from calibrant.names import counted
    from calibrant.projects.status import project_status

    counts = project_status(load(place))
    if as_json:
        print_json(counts.to_json())
        return
    logs = f", {counted(counts.logs, 'log')}" if counts.logs else ""
    print(f"{counted(counts.rows, 'row')} ({counts.labelled_rows:,} labelled), {counted(counts.tasks, 'task')}{logs}")
    width = max(map(len, [*counts.annotators, *counts.judges]), default=0)
    print("Annotators:" if counts.annotators else "No labels yet.")
    for name, rows in counts.annotators.items():
        print(f"  {name:{width}}  {counted(rows, 'row')}")
    print("Judges:" if counts.judges else "No judges yet.")
    for name, count in counts.judges.items():
        print(f"  {name:{width}}  {count.answered:,} answered, {count.failed:,} failed")
