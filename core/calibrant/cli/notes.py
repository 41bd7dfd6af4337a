"""Commands: notes, import-notes, sort-notes, failure-modes, propose-modes and make-task."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from calibrant.cli.common import JsonFlag, ProjectPlace, load, print_json, say, stoppable
from calibrant.cli.data import FORMATS, DryRun, Encoding, IdColumn, Sheet

commands = typer.Typer()


@commands.command()
def notes(
    place: ProjectPlace,
    search: Annotated[str, Option(metavar="WORDS", help="Only notes that have all of these.")] = "",
    mode: Annotated[str | None, Option(metavar="NAME", help="Only those of this failure mode.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the notes, and the comments on labels."""
    from calibrant.notes.listing import list_notes

    found = list_notes(load(place), search, mode)
    if as_json:
        print_json(found)
        return
    for note in found:
        turn = f", turn {note['turn']}" if note["turn"] else ""
        print(f"Row {note['original_id']}{turn} · {note['annotator']} · {note['failure_mode'] or 'unsorted'}")
        print(f"  {' '.join(note['note'].split())}")
    if not found:
        print("No note matches." if search or mode else "No notes yet. Write some on Annotate, or use import-notes.")


@commands.command("import-notes")
def import_notes(
    place: ProjectPlace,
    file: Annotated[Path, Argument(metavar="FILE", help=FORMATS)],
    annotator: Annotated[str | None, Option(metavar="NAME", help="The person who wrote the notes.")] = None,
    annotator_column: Annotated[str | None, Option(metavar="COLUMN", help="The column of their authors.")] = None,
    id_column: IdColumn = None,
    note_column: Annotated[str | None, Option(metavar="COLUMN", help="By default note or comment.")] = None,
    turn_column: Annotated[
        str | None, Option(metavar="COLUMN", help="Turns, counted from 1. By default turn or step; '' for none.")
    ] = None,
    mode_column: Annotated[str | None, Option(metavar="COLUMN", help="By default failure_mode; '' for none.")] = None,
    all_read: Annotated[
        bool, Option("--all-read", help="State that each author read every row, also those without a note.")
    ] = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    dry_run: DryRun = False,
) -> None:
    """Import notes on stored rows, with their turns and failure modes, all or nothing."""
    from calibrant.files import read_table
    from calibrant.importing import expected_names
    from calibrant.notes import importing

    project = load(place)
    table = read_table(file, sheet, [*expected_names(project), *importing.NAMES["note"]], encoding)
    columns = importing.Columns(id_column, note_column, turn_column, mode_column, annotator_column)
    imported = importing.import_notes(project, table, annotator, columns, all_read=all_read, dry_run=dry_run)
    (print if dry_run else say)(imported.summary())


@commands.command("sort-notes")
def sort_notes(
    place: ProjectPlace,
    mode: Annotated[str, Argument(metavar="MODE", help="A failure mode, which may be new; '' for none.")],
    keys: Annotated[list[str], Argument(metavar="KEY...", help="As `notes --json` gives them.")],
) -> None:
    """Move notes to a failure mode."""
    from calibrant.names import counted
    from calibrant.notes import modes
    from calibrant.notes.listing import notes_with

    project = load(place)
    modes.sort_notes(project, notes_with(project, keys), mode or None)
    say(f"Moved {counted(len(set(keys)), 'note')}.")


@commands.command("failure-modes")
def failure_modes(place: ProjectPlace, as_json: JsonFlag = False) -> None:
    """List the failure modes, and how common each is among the rows that were read."""
    from calibrant.names import counted, quote
    from calibrant.notes.counts import count_modes

    counts = count_modes(load(place))
    if as_json:
        print_json(counts.records())
        return
    width = max((len(count.mode.name) for count in counts.modes), default=0)
    for count in counts.modes:
        task = f", task {quote(count.task)}" if count.task else ""
        print(f"{count.mode.name:{width}}  {count}, {counted(count.notes, 'note')}{task}")
    print(counts.speaks_for if counts.modes else "No failure modes yet. Sort notes into some on the Notes page.")


@commands.command("propose-modes")
@stoppable()
def propose_modes(
    place: ProjectPlace,
    model: Annotated[str, Option(metavar="PROVIDER/MODEL", help="The model that reads the unsorted notes.")],
    api_base: Annotated[str | None, Option(metavar="URL", help="The model's server, if not the provider's.")] = None,
    api_key_env: Annotated[str | None, Option(metavar="VARIABLE", help="The variable that holds its key.")] = None,
    accept: Annotated[bool, Option("--accept", help="Sort the notes as proposed.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the expected cost, and stop.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Let a model propose failure modes for the unsorted notes."""
    from calibrant.alignment.planning import endpoint_of
    from calibrant.names import counted
    from calibrant.notes import proposing

    project = load(place)
    grouping = proposing.plan_grouping(project, **endpoint_of(model, api_base, api_key_env))
    (print if dry_run and not as_json else say)(f"Expected cost: {grouping.cost()}")
    if dry_run:
        return
    proposal = grouping.job().run()
    if accept:
        proposing.accept(project)
    if as_json:
        print_json([group.model_dump(mode="json") for group in proposal.groups])
    for group in () if as_json else proposal.groups:
        print(f"{group.name} ({counted(len(group.notes), 'note')}): {group.description}")
    ending = "Accepted." if accept else "Accept or change this on the Notes page, or run it again with --accept."
    say(" ".join([*proposal.remarks, ending]))


@commands.command("make-task")
def make_task(
    place: ProjectPlace,
    mode: Annotated[str, Argument(metavar="MODE", help="A failure mode's name.")],
    label_rest: Annotated[
        bool, Option("--label-rest", help='Label "no" the rows that were read and have no note in this failure mode.')
    ] = False,
    name: Annotated[str | None, Option(metavar="TASK", help="The task's name; by default the failure mode's.")] = None,
) -> None:
    """Make a failure mode a task, with labels from its notes; or bring those labels up to date."""
    from calibrant.notes import tasks

    made = tasks.make_task(load(place), mode, label_rest, name)
    say(made.summary() + ' If they do not have this failure, --label-rest labels them "no".' * bool(made.unlabelled))
