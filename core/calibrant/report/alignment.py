"""An aligned judge's results as tables, for the page and the terminal."""

import time
from collections.abc import Sequence

from calibrant.alignment.report import Report, gain_text
from calibrant.analysis.reference import COVERAGE
from calibrant.metrics import metric_named
from calibrant.names import counted
from calibrant.report.tables import Cell, Table


def before_after_table(report: Report, preliminary: bool = False, who: str = "people") -> Table:
    """The preliminary view has no column of gains, since it can prove none."""
    shown = report.preliminary if preliminary and report.preliminary else report.sealed
    before, after = (shown.reference.scores(answers) for answers in (shown.before, shown.after))
    people = {score.metric: score for score in shown.reference.humans()}
    gains = [] if preliminary else ["Paired gain"]
    among = [f"Among {who}"] if any(score.value is not None for score in people.values()) else []
    table = Table(["Metric", f"Before: {report.baseline}", "After", *gains, *among])
    for old, new in zip(before, after, strict=True):
        cells = [Cell(new.title), table.cell(old), table.cell(new)]
        if gains:
            gain = None if new.metric == COVERAGE else shown.difference(new.metric).gain
            value, _, ends = (gain_text(gain) if gain else "").partition(" (")
            cells.append(Cell(value, ends.removesuffix(")")))
        if among:
            cells.append(table.cell(people.get(new.metric)))
        table.rows.append(cells)
    if not among:
        table.notes.append(f"Agreement among {who} is not known. {people[report.metric].note}")
    return table


def contenders_table(report: Report) -> Table:
    metric = metric_named(report.metric)
    table = Table(["Recipe", f"{metric.title} in cross-validation"])
    for entry in report.record.contenders:
        score = "undefined" if entry.score is None else metric.show(entry.score)
        failed = f"{counted(entry.failed, 'failed row')} counted as wrong" if entry.failed else ""
        table.rows.append([Cell(entry.name, "chosen" * (entry.name == report.recipe)), Cell(score, failed)])
    return table


def versions_table(reports: Sequence[Report]) -> Table:
    table = Table(
        ["Version", "Recipe", "Model", "Learned from", f"{metric_named(reports[0].metric).title} on sealed rows"]
    )
    for report in reports:
        version = report.version
        built = time.strftime("%d %b %Y, %H:%M", time.localtime(version.created_at))
        score = next(score for score in report.after if score.metric == report.metric)
        table.rows.append(
            [
                Cell(f"{version.number}{', in use' * report.in_use}", built),
                Cell(report.recipe),
                Cell(version.spec.model),
                Cell(counted(report.train_rows, "row")),
                Cell(score.text, counted(score.rows, "row")) if score.rows else Cell("", "not scored yet"),
            ]
        )
    return table
