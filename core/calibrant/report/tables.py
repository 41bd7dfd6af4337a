"""Results as tables of text, which the dashboard, the HTML report and the terminal all show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from calibrant.analysis.alt_test import AltTest
from calibrant.analysis.leaderboard import Leaderboard
from calibrant.analysis.length import LengthCheck
from calibrant.analysis.results import HUMANS, Score
from calibrant.analysis.slices import Slice
from calibrant.judging.prices import cost_per_row
from calibrant.judging.results import usage
from calibrant.judging.wording import dollars
from calibrant.metrics import metric_named
from calibrant.names import counted
from calibrant.store import Project

AGAINST = {"pooled": "Every label", "individual_average": "Each annotator in turn", "majority_vote": "The majority"}
MOST_TIES = 5
"""The judges that are named beside one that they tie with. More are counted."""


class Cell(NamedTuple):
    text: str
    detail: str = ""


@dataclass
class Table:
    headers: list[str]
    rows: list[list[Cell]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Footnotes, which cells refer to by number."""
    remark: str = ""
    """About the table as a whole."""

    def cell(self, score: Score | None) -> Cell:
        """A score with its interval. Its note becomes a footnote."""
        if score is None:
            return Cell("")
        value, ends = score.parts
        if not score.note:
            return Cell(value, ends)
        if score.note not in self.notes:
            self.notes.append(score.note)
        return Cell(value, f"{ends} [{self.notes.index(score.note) + 1}]".strip())


def scores_table(scores: Sequence[Score], who: str = "people", explained: bool = True) -> Table:
    """Metrics down, raters across."""
    found = {(score.metric, score.rater): score for score in scores}
    raters = list(dict.fromkeys(score.rater for score in scores))
    table = Table(["Metric", *(f"Among {who}" if rater == HUMANS else rater for rater in raters)])
    for metric in map(metric_named, dict.fromkeys(score.metric for score in scores)):
        cells = [table.cell(found.get((metric.name, rater))) for rater in raters]
        table.rows.append([Cell(metric.title, metric.explanation * explained), *cells])
    rows = [next(score.rows for score in scores if score.rater == rater) for rater in raters]
    table.rows.append([Cell("Rows"), *(Cell(f"{number:,}") for number in rows)])
    return table


def raters_table(scores: Sequence[Score], who: str = "people") -> Table:
    """Raters down, metrics across, which suits many judges."""
    found = {(score.metric, score.rater): score for score in scores}
    metrics = list(dict.fromkeys(score.metric for score in scores))
    table = Table(["", "Rows", *(metric_named(metric).title for metric in metrics)])
    for rater in dict.fromkeys(score.rater for score in scores):
        rows = next(score.rows for score in scores if score.rater == rater)
        cells = [table.cell(found.get((metric, rater))) for metric in metrics]
        table.rows.append([Cell(f"Among {who}" if rater == HUMANS else rater), Cell(f"{rows:,}"), *cells])
    return table


def outcomes_table(scores: Sequence[Score]) -> Table:
    """One judge's figures for each class or slot."""
    found = {tuple(score.metric.split(":", 1)): score for score in scores}
    figures = list(dict.fromkeys(figure for figure, _ in found))
    table = Table(["Outcome", *(metric_named(figure).title for figure in figures)])
    for outcome in dict.fromkeys(outcome for _, outcome in found):
        table.rows.append([Cell(outcome), *(table.cell(found[figure, outcome]) for figure in figures)])
    return table


def leaderboard_table(project: Project, board: Leaderboard) -> Table:
    table = Table(["Rank", "Judge", board.people.title, "Coverage", "Cost per 1,000 rows", "Time per row"])
    for standing in board.standings:
        spent, cost = usage(project, standing.version), cost_per_row(project, standing.version)
        named = ", ".join(standing.ties) if len(standing.ties) <= MOST_TIES else f"{len(standing.ties)} others"
        table.rows.append(
            [
                Cell("–" if standing.rank is None else str(standing.rank)),
                Cell(standing.version.judge, named and f"≈ {named}"),
                table.cell(standing.score),
                Cell(standing.coverage.parts[0], f"of {counted(standing.coverage.rows, 'row')}"),
                Cell("", "unknown") if cost is None else Cell(dollars(cost * 1000)),
                Cell("", "unknown") if spent.seconds_per_row is None else Cell(f"{spent.seconds_per_row:.2f} s"),
            ]
        )
    return table


def annotators_table(test: AltTest, names: Mapping[int, str]) -> Table:
    percent = metric_named("accuracy").show
    table = Table(["Annotator", "Rows", "Judge wins", "Annotator wins", "p", "Replaceable"])
    for each in sorted(test.annotators(), key=lambda each: each.p_value):
        p_value = "< 0.001" if each.p_value < 0.001 else f"{each.p_value:.3f}"
        texts = [f"{each.rows:,}", percent(each.judge_wins), percent(each.annotator_wins), p_value]
        table.rows.append([*map(Cell, [names[each.rater], *texts, "yes" if each.beaten else "not proven"])])
    for rater, rows in test.skipped.items():
        table.rows.append([*map(Cell, [names[rater], str(rows), "", "", ""]), Cell("", "too few rows")])
    return table


def slices_table(column: str, slices: Sequence[Slice], who: str) -> Table:
    table = Table([column, "Rows", "Judge", f"Among {who}"])
    for each in slices:
        name = Cell(each.name, "clearly worse than the rest" * each.weak)
        table.rows.append([name, Cell(f"{each.score.rows:,}"), table.cell(each.score), table.cell(each.people)])
    return table


def length_table(check: LengthCheck, who: str) -> Table:
    table = Table([f"Judge minus {who}", f"Where {check.long}", f"Where {check.short}", "Difference"])
    for lean in check.leans:
        name = Cell(f"Use of {lean.outcome}" if lean.outcome else "Mean score")
        table.rows.append([name, *map(table.cell, (lean.long, lean.short, lean.gap))])
    return table
