"""The HTML report: one file that needs no network."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from calibrant import charts
from calibrant.analysis.assessment import Assessment
from calibrant.analysis.cheapest import Cheapest
from calibrant.analysis.goals import goals_in_words
from calibrant.analysis.length import length_check
from calibrant.analysis.people import annotator_names
from calibrant.analysis.pictures import NEAREST
from calibrant.analysis.results import Score
from calibrant.analysis.study import Study
from calibrant.metrics import metric_named
from calibrant.metrics.registry import base_name
from calibrant.report import tables
from calibrant.report.markup import templates
from calibrant.store import Project


def report_html(project: Project, studies: Sequence[Study], configured: Mapping[str, Sequence[Score]]) -> str:
    versions = {version.id: version for study in studies for version in study.judges}
    metrics = dict.fromkeys(base_name(score.metric) for study in studies for score in study.records)
    return templates.get_template("report.html").render(
        project=project.name,
        notice=project.about.notice,
        date=_day(datetime.now(UTC).timestamp()),
        configured={name: tables.raters_table(scores, studies[0].who) for name, scores in configured.items()},
        tasks=[_task(project, study) for study in studies],
        versions=[
            (version, _day(version.created_at), len(project.judges.learned(version))) for version in versions.values()
        ],
        metrics=[metric_named(name) for name in metrics],
        plotly=Markup(get_plotlyjs()),
    )


def _day(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).date().isoformat()


def _task(project: Project, study: Study) -> dict[str, Any]:
    boards = study.leaderboard.boards if len(study.judges) > 1 else []
    return {
        "task": study.task,
        "goals": goals_in_words(study.task),
        "against": tables.AGAINST[study.evidence.against],
        "people": tables.scores_table(study.people, study.who),
        "cheapest": boards and Cheapest(study).sentence,
        "boards": [
            (board, chart_html(charts.leaderboard_figure(board, study.who)), tables.leaderboard_table(project, board))
            for board in boards
        ],
        "judges": [_judge(project, study, assessment) for assessment in study.assessments],
    }


def _judge(project: Project, study: Study, assessment: Assessment) -> dict[str, Any]:
    test, picture, who = assessment.alt_test, assessment.picture, assessment.who
    length = length_check(assessment)
    return {
        "name": assessment.name,
        "verdict": study.verdict(assessment.version),
        "scores": tables.scores_table([*assessment.summary, *assessment.second_figures], who, explained=False),
        "picture": picture and chart_html(charts.picture_figure(picture, who=who)),
        "nearest": picture and picture.plot and NEAREST.format(who=who),
        "outcomes": assessment.has_outcomes and tables.outcomes_table(assessment.outcome_scores),
        "curve": test.winning_rate is not None and chart_html(charts.epsilon_figure(test.curve(), test.epsilon)),
        "annotators": tables.annotators_table(test, annotator_names(project)),
        "length": length.leans and (length.sentence, tables.length_table(length, who)),
    }


def chart_html(figure: go.Figure) -> Markup:
    """Plotly escapes `<` in the JSON that it embeds, and `charts` has escaped users' text within it."""
    figure.update_layout(template="plotly_white", font={"family": "system-ui, sans-serif"})
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config=charts.CONFIG))
