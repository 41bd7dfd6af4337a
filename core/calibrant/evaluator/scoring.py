"""Compares judges with people for a script. The statistics are imported on first use, since they are slow to load."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from calibrant.errors import InputError
from calibrant.evaluator.results import HumanAnnotationResults, JudgeResults
from calibrant.store import Project

if TYPE_CHECKING:
    from calibrant.analysis.configs import MetricsConfig
    from calibrant.report.comparing import ScoreReport


def compare(
    project: Project,
    config: "MetricsConfig | None",
    judge_results: Mapping[str, JudgeResults] | None = None,
    human_results: Mapping[str, HumanAnnotationResults] | None = None,
    embeddings: bool = True,
) -> "ScoreReport":
    from calibrant.report import comparing

    if not all(results.stored for chosen in (judge_results, human_results) for results in (chosen or {}).values()):
        raise InputError(
            "Only stored ratings can be compared. Run the judge with save_results=True, or import its file, "
            "and choose among what load_all_judge_results() and load_all_human_results() return."
        )
    judges = None if judge_results is None else [results.judge_id for results in judge_results.values()]
    people = None if human_results is None else [results.annotator_id for results in human_results.values()]
    return comparing.compare(project, config, judges, people, embeddings)


def score_records(project: Project, tasks: Sequence[str], **options: Any) -> list[dict[str, Any]]:
    from calibrant.report import comparing

    return [score.record() for score in comparing.score(project, tasks, **options).records]


def diff(project: Project, task: str, first: str, second: str, sealed: bool) -> dict[str, Any]:
    from calibrant.analysis import changes

    return changes.diff(project, task, first, second, sealed).to_json()
