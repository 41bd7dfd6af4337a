"""A report on the terminal."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from calibrant.analysis.cheapest import Cheapest
from calibrant.analysis.results import Score
from calibrant.analysis.study import Study
from calibrant.report.tables import AGAINST, Table, leaderboard_table, raters_table, scores_table

_STYLES = {"yes": "bold green", "with care": "bold yellow", "cannot tell": "bold", "no": "bold red"}


def print_report(studies: Sequence[Study], configured: Mapping[str, Sequence[Score]]) -> None:
    """The configured comparisons if there are any, else each task's verdicts and scores."""
    console = Console(markup=False, emoji=False, highlight=False)
    if studies and (notice := studies[0].evidence.project.about.notice):
        console.print(notice, style="dim")
    for name, scores in configured.items():
        console.rule(Text(name), align="left")
        print_table(console, raters_table(scores, studies[0].who))
    for study in () if configured else studies:
        _print_study(console, study)


def _print_study(console: Console, study: Study) -> None:
    console.rule(Text(f"{study.task.name}, against {AGAINST[study.evidence.against].lower()}"), align="left")
    if not study.judges:
        console.print("No judge has answered this task yet.")
        print_table(console, scores_table(study.people, study.who, explained=False))
    if len(study.judges) > 1:
        for board in study.leaderboard.boards:
            if board.title:
                console.print(board.title, style="bold")
            print_table(console, leaderboard_table(study.evidence.project, board))
            console.print(f"{board.note}\n", style="dim")
        console.print(f"{Cheapest(study).sentence}\n", style="bold")
    for assessment in study.assessments:
        verdict = study.verdict(assessment.version)
        console.print(verdict.title, style=_STYLES[verdict.level])
        console.print(verdict.reason, *map(str, verdict.facts), *verdict.notes, sep="\n")
        print_table(console, scores_table([*assessment.summary, *assessment.recalls], study.who, explained=False))


def print_table(console: Console, table: Table) -> None:
    shown = RichTable(box=box.SIMPLE_HEAD, pad_edge=False)
    for header in table.headers:
        shown.add_column(Text(header), overflow="fold")
    for row in table.rows:
        shown.add_row(*(Text.assemble(cell.text, (f" {cell.detail}".rstrip(), "dim")) for cell in row))
    console.print(shown)
    for number, note in enumerate(table.notes, 1):
        console.print(f"[{number}] {note}", style="dim")
    if table.remark:
        console.print(table.remark, style="dim")
    if table.notes or table.remark:
        console.print()
