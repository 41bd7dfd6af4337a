"""A whole project's comparison, ready to be printed or saved."""

import json
from collections.abc import Collection, Sequence
from contextvars import copy_context
from functools import cache, partial
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from calibrant.analysis.alt_test import check_epsilon
from calibrant.analysis.attending import attended
from calibrant.analysis.cheapest import Cheapest
from calibrant.analysis.configs import Comparison, MetricsConfig, configured, everything
from calibrant.analysis.evidence import Evidence
from calibrant.analysis.reference import Against
from calibrant.analysis.results import Score
from calibrant.analysis.study import Study
from calibrant.disk import write_new
from calibrant.errors import InputError
from calibrant.files.spreadsheets import csv_bytes
from calibrant.metrics.alt_test import DEFAULT_EPSILON
from calibrant.names import quote, suggest
from calibrant.projects.stale_views import remove_stale_views
from calibrant.report.folders import score_files
from calibrant.store import Project
from calibrant.store.together import read_together

FORMATS = ("html", "csv", "json")
_COLUMNS = dict.fromkeys(("task", "rater", "metric"), pl.String) | dict.fromkeys(("value", "low", "high"), pl.Float64)


class ScoreReport:
    """`results` holds each comparison under its name. Without any, the report has all that fits the studies' tasks."""

    def __init__(
        self, project: Project, studies: Sequence[Study], results: dict[str, Comparison] | None = None
    ) -> None:
        self.project, self.studies = project, list(studies)
        self.configured = results or {}
        self.results = results or {study.task.name: everything(study) for study in studies}
        self.groups = {name: _records(comparison) for name, comparison in self.configured.items()} or {
            study.task.name: study.records for study in studies
        }
        self.records = list(dict.fromkeys(score for records in self.groups.values() for score in records))
        if not self.configured:
            self.records += [score for study in studies for score in Cheapest(study).records()]

    def generate(self) -> pl.DataFrame:
        """One line for each record."""
        return pl.DataFrame(
            [score.record() for score in self.records], _COLUMNS | {"rows": pl.Int64, "note": pl.String}
        )

    def print(self) -> None:
        from calibrant.report.terminal import print_report

        print_report(self.studies, self.groups if self.configured else {})

    def encode(self, format: str) -> bytes:
        if format not in FORMATS:
            raise InputError(f"A report cannot be saved as {quote(format)}. {suggest(format, FORMATS)}")
        if format == "html":
            from calibrant.report.document import report_html  # plotly is slow to import

            return report_html(self.project, self.studies, self.groups if self.configured else {}).encode()
        if format == "csv":
            return csv_bytes(self.generate())
        return json.dumps([score.record() for score in self.records], indent=2, allow_nan=False).encode()

    def save(self, filename: str | Path, format: str | None = None) -> Path:
        """A bare name goes into the project's `scores` folder, if it has one. The format follows it, unless given."""
        path = Path(filename)
        content = self.encode(format or format_of(path))
        if str(filename) == path.name and self.project.folder:
            return self.project.view_files.write(f"scores/{path.name}", content)
        self.project.view_files.write_report(path, content)
        return path

    def write_folders(self) -> None:
        if self.project.folder is None:
            return
        remove_stale_views(self.project)
        for name, content in score_files(self.groups).items():
            self.project.view_files.write(name, content)


def format_of(path: Path) -> str:
    suffix = path.suffix.lower().removeprefix(".")
    return "html" if suffix in ("", "htm") else suffix


def _records(comparison: Comparison) -> list[Score]:
    """People's figures are those on the most rows: an aligned judge's leave out the rows that it learned from."""
    people = max(
        (each.people for each in comparison.results), key=lambda scores: sum(s.rows for s in scores), default=[]
    )
    return [*people, *(score for each in comparison.results for score in each.records)]


def score_project(
    project: Project,
    tasks: Sequence[str] = (),
    against: Against = "pooled",
    epsilon: float = DEFAULT_EPSILON,
    judges: Collection[str] | None = None,
    annotators: Collection[str] | None = None,
    to_show: bool = True,
) -> ScoreReport:
    """All that fits these tasks, or every task, from one snapshot of the store. Unless `to_show`, just the records."""
    check_epsilon(epsilon)
    chosen = [project.tasks.get(name) for name in dict.fromkeys(tasks)] or project.tasks.all()

    def work_out(free_form: bool) -> list[Study]:
        studies = []
        for name in (task.name for task in chosen if task.kind.free_form == free_form):
            evidence = Evidence(project, project.tasks.get(name), against, judges=judges, annotators=annotators)
            studies.append(study := Study(evidence, epsilon))
            study.work_out(to_show)
            Cheapest(study).records()  # its verdicts need the workings
            evidence.forget()
        return studies

    # Texts take as long as all else, so they get a core. BLAS threads would only spin while they wait for one.
    with threadpool_limits(1, "blas"):
        lanes = [partial(copy_context().run, work_out, free_form) for free_form in (True, False)]
        studies = {study.task.id: study for lane in read_together(project.db, lanes) for study in lane}
    return ScoreReport(project, [studies[task.id] for task in chosen])


score = attended(score_project)


def compare(
    project: Project,
    config: MetricsConfig | None = None,
    judges: Collection[str] | None = None,
    annotators: Collection[str] | None = None,
    embeddings: bool = True,
) -> ScoreReport:
    """Scores what the config asks for, and writes the `scores` folder."""
    if config and config.metrics:
        report = _configured_report(project, config, judges, annotators)
    else:
        report = (score if embeddings else score_project)(project, judges=judges, annotators=annotators)
    report.write_folders()
    return report


@attended
def _configured_report(
    project: Project, config: MetricsConfig, judges: Collection[str] | None, annotators: Collection[str] | None
) -> ScoreReport:
    config.check(project)
    epsilon = next(
        (e for each in config.metrics if (e := getattr(each.scorer, "epsilon", None)) is not None), DEFAULT_EPSILON
    )

    @cache
    def study(task: str, against: Against) -> Study:
        return Study(Evidence(project, project.tasks.get(task), against, judges=judges, annotators=annotators), epsilon)

    results: dict[str, Comparison] = {}
    shown: dict[int, Study] = {}
    with project.db.read():
        for number, each in enumerate(config.metrics, 1):
            studies = [study(task, each.annotator_aggregation) for task in each.task_names]
            results[f"{each.name} ({number})" if each.name in results else each.name] = configured(each, studies)
            shown = shown | {one.task.id: shown.get(one.task.id, one) for one in studies}
    return ScoreReport(project, list(shown.values()), results)


def write_scores(project: Project, folder: Path) -> None:
    """The `scores` folder of an export. It downloads nothing, and embeds only for a goal."""
    for name, content in score_files(score_project(project, to_show=False).groups).items():
        write_new(folder / name, content)
