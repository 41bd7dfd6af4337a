"""An experiment on the terminal, as an HTML report, and as Markdown for a pull request."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup
from rich.console import Console

from calibrant.annotation.onlookers import Looking
from calibrant.errors import InputError
from calibrant.experiments import gate, wording
from calibrant.experiments.comparison import Experiment, Result
from calibrant.experiments.drawing import Drawn, draw
from calibrant.experiments.pairing import pair
from calibrant.experiments.worse import side_by_side, worse_inputs
from calibrant.metrics.differences import Estimate
from calibrant.names import counted, quote
from calibrant.report.markup import templates
from calibrant.report.tables import Cell, Table
from calibrant.report.terminal import print_table
from calibrant.store import Project

MOST_LISTED = 10
"""Inputs that got worse, for each variant in a report."""


class Finding(NamedTuple):
    result: Result
    sentence: str
    remarks: list[str]


def findings(experiment: Experiment, outcomes: Sequence[str]) -> list[Finding]:
    return [
        Finding(result, wording.sentence(experiment, result), list(filter(None, remarks)))
        for alike in zip(*(experiment.of(name) for name in experiment.outcomes if name in outcomes), strict=True)
        for result in alike
        if result.difference
        for remarks in [[wording.advice(experiment, result), *wording.notes(experiment, result)]]
    ]


def findings_html(found: Sequence[Finding]) -> str:
    return str(templates.get_template("findings.html").render(findings=found))


def figures_table(experiment: Experiment, outcome: str) -> Table:
    def cell(estimate: Estimate | None, signed: bool, is_provisional: bool = False) -> Cell:
        if estimate is None:
            return Cell("–")
        value, ends = wording.shown(experiment, estimate, signed)
        return Cell(value, f"({ends}{', provisional' * is_provisional})")

    table = Table(["Variant", "Judge alone", "Corrected", "Judge's difference", "Corrected difference", "Verdict"])
    for result in experiment.of(outcome):
        level, gap = result.level, result.difference
        row = [Cell(result.variant), cell(level.raw, False), cell(level.corrected, False, not level.settled)]
        if gap:
            row += [cell(gap.raw, True), cell(gap.corrected, True, not gap.settled), Cell(result.verdict or "–")]
        table.rows.append(row if gap else [*row, Cell(""), Cell(""), Cell("baseline")])
    return table


def method(experiment: Experiment) -> str:
    pairing, version = experiment.pairing, experiment.version
    inputs = counted(pairing.rows["input"].n_unique(), "input")
    return (
        f"{inputs}, with rows paired by {pairing.paired_on}, judged by {quote(version.judge)} (version "
        f"{version.number}). Ranges are 95% intervals. Differences are the variant minus the baseline, input by input."
    )


@dataclass
class ExperimentReport:
    """What `calibrant experiment` prints and writes."""

    experiment: Experiment
    max_drop: float | None = None
    allow_unchecked: bool = False
    drawn: Drawn | None = None

    def __post_init__(self) -> None:
        experiment = self.experiment
        self.misses = [] if self.max_drop is None else gate.misses(experiment, self.max_drop, self.allow_unchecked)
        """Why the gate is shut: a sentence for each variant."""
        self._outcomes = [experiment.lead] if experiment.lead else experiment.outcomes

    @property
    def passed(self) -> bool:
        return not self.misses

    @property
    def records(self) -> list[dict[str, Any]]:
        """As `--json` prints."""
        return wording.records(self.experiment)

    @property
    def verdicts(self) -> dict[str, str | None]:
        return {each.variant: each.verdict for each in self.experiment.of(self._outcomes[0]) if each.difference}

    def __str__(self) -> str:
        sentences = (each.sentence for each in findings(self.experiment, self._outcomes))
        return "\n".join(filter(None, [*sentences, self._gate()]))

    def _content(self) -> dict[str, Any]:
        experiment, said, found = self.experiment, set(), []
        for finding in findings(experiment, self._outcomes):  # several outcomes share most remarks
            own = [(finding.result.variant, remark) for remark in finding.remarks]
            found.append(finding._replace(remarks=[pair[1] for pair in own if pair not in said]))
            said.update(own)
        is_pair = experiment.task.kind.exclusive and len(experiment.outcomes) == 2
        tabled = self._outcomes if is_pair else dict.fromkeys([*self._outcomes, *experiment.outcomes])
        return {
            "title": f"Experiment on {quote(experiment.task.name)}, against {quote(experiment.pairing.baseline)}",
            "gate": self._gate(),
            "findings": found,
            "tables": {
                name: (f"The {wording.measure(experiment, name)}", figures_table(experiment, name)) for name in tabled
            },
            "notes": [*wording.general_notes(experiment), method(experiment)],
        }

    def _gate(self) -> str:
        if self.max_drop is None:
            return ""
        shortfalls = gate.shortfalls(self.experiment)
        if self.misses:
            return " ".join(["The gate fails.", *self.misses, *shortfalls])
        alone = ", going by the judge alone where it is unchecked" * ("unchecked" in self.verdicts.values())
        bar = gate.amount(self.experiment, self.max_drop)
        return " ".join([f"The gate passes: no variant is worse by more than {bar}{alone}.", *shortfalls])

    def print(self) -> None:
        console, content = Console(markup=False, emoji=False, highlight=False), self._content()
        for finding in content["findings"]:
            console.print(finding.sentence, style="bold", soft_wrap=True)
            for remark in finding.remarks:
                console.print(f"  {remark}", soft_wrap=True)
        for title, table in content["tables"].values():
            console.print(f"\n{title}")
            print_table(console, table)
        console.print(*content["notes"], sep="\n", style="dim", soft_wrap=True)
        if content["gate"] and self.passed:
            console.print(content["gate"], soft_wrap=True)

    def markdown(self) -> str:
        """It quotes no row, since a pull request may be public."""
        content = self._content()
        lines = [f"### {_text(content['title'])}", "", *[f"**{_text(content['gate'])}**", ""] * bool(content["gate"])]
        for finding in content["findings"]:
            lines += [f"- {_text(finding.sentence)}", *(f"  - {_text(remark)}" for remark in finding.remarks)]
        for title, table in content["tables"].values():
            rows = [table.headers, ["---"] * len(table.headers)]
            rows += [[_text(" ".join(cell)) for cell in row] for row in table.rows]
            lines += ["", f"{_text(title)}:", "", *(f"| {' | '.join(row)} |" for row in rows)]
        return "\n".join([*lines, "", " ".join(map(_text, content["notes"])), ""])

    def html(self, looking: Looking | None = None) -> str:
        """One file that needs no network. The inputs that it lists count as seen by whoever is `looking`."""
        from plotly.offline import get_plotlyjs

        from calibrant.charts.variants import variants_figure
        from calibrant.report.document import chart_html

        experiment, content, worse = self.experiment, self._content(), []
        project = experiment.project
        unknown = partial(project.browsers.rater, "the reader of a report")
        for variant in experiment.pairing.others if experiment.lead else ():
            found = worse_inputs(experiment, variant, self._outcomes[0])
            listed = side_by_side(experiment, looking or unknown, found.pairs[:MOST_LISTED])
            worse.append((variant, len(found.pairs) + found.held_back, found.held_back, listed))
        return templates.get_template("experiment.html").render(
            **content,
            charts={name: chart_html(variants_figure(experiment, name)) for name in content["tables"]},
            worse=worse,
            baseline=experiment.pairing.baseline,
            layout=project.layout,
            plotly=Markup(get_plotlyjs()),
        )

    def save(self, file: str | PathLike[str]) -> Path:
        path = Path(file)
        writers = {".html": self.html, ".md": self.markdown, ".json": lambda: json.dumps(self.records, indent=2)}
        if (write := writers.get(path.suffix.lower())) is None:
            raise InputError(f"{path.name} is no name for a report. End it with .html, .md or .json.")
        self.experiment.project.view_files.write_report(path, write().encode())
        return path


def _text(text: str) -> str:
    """Markdown that shows `text` as typed. GitHub finds mentions, issues, emoji and links after it has unescaped."""
    broken = re.sub(r"[@#]|:(?=[\w/+-])|www(?=\.)|\bGH(?=-\d)", "\\g<0>\u2060", " ".join(text.split()), flags=re.I)
    return re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", broken)


def run_experiment(
    project: Project,
    task: str,
    judge: str,
    by: str,
    baseline: str,
    pair_on: str | None = None,
    *,
    variants: Sequence[str] = (),
    max_drop: float | None = None,
    allow_unchecked: bool = False,
    label: int | None = None,
) -> ExperimentReport:
    """With `label`, a batch of that many inputs is queued first."""
    asked, version = project.tasks.get(task), project.judges.get(judge).version
    pairing = pair(project, by, baseline, pair_on, [variants] if isinstance(variants, str) else variants)

    def report(drawn: Drawn | None = None) -> ExperimentReport:
        return ExperimentReport(Experiment(project, pairing, asked, version), max_drop, allow_unchecked, drawn)

    before = report()
    return before if label is None else report(draw(before.experiment, label))
