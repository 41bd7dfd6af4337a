import pytest

from calibrant.alignment.build import align
from calibrant.analysis.evidence import Evidence
from calibrant.analysis.triage import Sureness, triage
from calibrant.annotation.entries import Entry, Given
from calibrant.annotation.session import LabellingSession
from calibrant.charts.triage import triage_figure
from calibrant.errors import InputError
from calibrant.models import ImportedSpec, Rating
from calibrant.models.alignments import Alignment
from calibrant.monitoring.cap import standing
from calibrant.monitoring.pending import judge_pending
from calibrant.monitoring.results import log_result
from calibrant.monitoring.traffic import Traffic
from calibrant.tasks import Scale, Task
from tests.support.builders import NOTE, add_answers, add_labels
from tests.support.command import calibrant
from tests.support.judging import add_judge, fill, number_of, run_one
from tests.support.traffic import add_logs


def answer(project, task, said):
    """`said` has a row's answer and confidence by its key."""
    version = project.judges.save("j", ImportedSpec(), [task])
    project.ratings.add(
        Rating(row, task.id, version.rater, task.encode(value), "answer", version.id, confidence=confidence)
        for row, (value, confidence) in said.items()
    )
    return version


@pytest.fixture
def task(project):
    """Of 200 rows, 160 are labelled. The judge is sure and right on three in four, and wrong on the others."""
    (task,) = fill(project, 200)
    add_labels(project, task, "Ann", ["good"] * 160)
    answer(project, task, {row: ("good", 7.0) if row % 4 else ("bad", -2.0) for row in range(1, 201)})
    return task


def test_the_command_leaves_the_sure_rows_and_sends_the_others_whose_labels_then_move_nothing(project, task):
    command = "triage", project.place, "verdict", "--judge", "j", "--agreement", 0.9, "--json"
    before = calibrant(*command).json
    assert (before["trusted_share"], before["agreement"]["value"], before["agreement"]["rows"]) == (0.75, 1, 120)
    assert before["trusted_ids"] == [f"r{row}" for row in range(1, 201) if row % 4]
    assert [calibrant(*command, "--send").json["sent"] for _ in range(2)] == [10, 0]

    session = LabellingSession(project, project.annotators.ensure("Bob"))
    session.deal()
    assert session.hand.requested == list(range(164, 201, 4))
    session.record(
        [
            Entry(
                key=f"k{row}",
                row=row,
                at=row,
                answers=[Given(task=task.id, kind="choice", guidelines_version=1, value=2)],
            )
            for row in session.hand.requested
        ]
    )
    evidence = Evidence(project, task)
    assert (evidence.blind.row_count, evidence.targeted.row_count) == (160, 10)
    assert calibrant(*command).json == before


def test_a_row_counts_once_by_its_share_of_agreeing_labels(project, task):
    for name in ("Bob", "Cy", "Di"):
        add_labels(project, task, name, {1: "bad"})
    agreement = triage(project, "verdict", "j", 0.9).agreement
    assert (agreement.rows, agreement.value) == (120, pytest.approx(119.25 / 120))


def test_the_chart_has_a_point_for_each_confidence(project, task):
    line = triage_figure(triage(project, "verdict", "j", 0.9)).data[1]
    assert (line.x, line.y) == ((0.75, 1), (1, 0.75))


def test_where_nothing_passes_it_says_whether_labels_could_help(project, task):
    found = triage(project, "verdict", "j", 0.99)
    assert (found.trusted_ids, found.agreement.value) == ([], None)
    assert "more labelled rows, drawn at random, would be enough" in found.to_json()["verdict"]
    add_labels(project, task, "Ann", ["bad"] * 80)
    assert "More labels are unlikely" in triage(project, "verdict", "j", 0.9).to_json()["verdict"]


def test_refusals_name_the_way_out(project, task):
    add_answers(project, task, "plain", ["good"] * 200)
    project.tasks.save(NOTE)
    for arguments, words in {
        ("verdict", "plain", 0.9): "--combine.*--confidence-column",
        ("verdict", "j", 90): "such as 0.9",
        ("verdict", "j", float("nan")): "such as 0.9",
        ("note", "j", 0.9): "text task",
    }.items():
        with pytest.raises(InputError, match=words):
            triage(project, *arguments)
    assert (
        triage(project, "verdict", align(project, "verdict", combine=True, judges=["plain"]).judge, 0.9).trusted_share
        == 1
    )


def test_learned_rows_count_by_their_out_of_fold_answers_and_in_proportion(project):
    (task,) = fill(project, 100)
    right = ["bad"] * 20 + ["good"] * 80
    add_labels(project, task, "Ann", right)
    version = answer(project, task, {row: (value, 1.0) for row, value in enumerate(right, 1)})
    project.judges.mark_learned(version, range(1, 101))
    tested = dict.fromkeys(range(1, 41), task.encode("bad"))  # all the rare rows, and a quarter of the others
    project.alignments.save(version, Alignment(aligned_at=0, tested=tested, confidence=dict.fromkeys(tested, 0.5)))
    steps = Sureness(Evidence(project, task), version).steps
    assert (steps.thresholds.tolist(), steps.rows.tolist(), steps.agreeing.tolist()) == ([0.5], [25], [5])


def test_on_a_fine_scale_near_is_near_enough(project):
    (task,) = fill(project, 60, [Task(name="score", kind=Scale(min=0, max=100))])
    add_labels(project, task, "Ann", [50.0] * 60)
    answer(project, task, {row: (60.0, 1.0) if row <= 45 else (61.0, 0.0) for row in range(1, 61)})
    found = triage(project, "score", "j", 0.9)
    assert found.trusted_share == 0.75 and "within 10 of" in found.to_json()["verdict"]


def test_a_deployed_judge_is_asked_as_often_as_it_was_checked_and_marks_its_logs(project, llm):
    (task,) = fill(project, 24)
    add_labels(project, task, "Ann", ["good"] * 24)
    turns = iter(["bad", "good"] * 99)

    def script(request):
        wavers = "Hard" in request.row or ("Question" in request.row and number_of(request) > 20)
        return request.valid(verdict=next(turns) if wavers else "good")

    llm.script = script
    judge = add_judge(project, llm.judge())
    run_one(project, consistency=2, concurrency=1)
    (early,) = add_logs(project, "Early.", evals=["j"])
    judge_pending(project)
    triage(project, "verdict", "j", 0.8, dry_run=True)
    assert "sure" not in log_result(project, early).model_dump()["scores"][0]
    assert triage(project, "verdict", "j", 0.8).threshold == 1
    logs = add_logs(project, "Easy.", "Hard.", evals=["j"])
    judge_pending(project)
    assert [log_result(project, log).model_dump()["scores"][0]["sure"] for log in logs] == [True, False]
    assert standing(project).calls_today == 5
    traffic = Traffic(project, judge, task)
    assert traffic.marked == (1, 2) and len(traffic.select(sure=True)) == 1
    add_judge(project, llm.judge(), prompt="Another prompt.")
    (late,) = add_logs(project, "Easy again.", evals=["j"])
    judge_pending(project)
    assert log_result(project, late).scores[0].sure is None


def test_its_share_of_rows_that_it_learned_from_goes_by_its_confidence_in_cross_validation(project):
    (task,) = fill(project, 100)
    add_labels(project, task, "Ann", ["good"] * 100)
    version = answer(project, task, dict.fromkeys(range(1, 101), ("good", 1.0)))  # it knows them all by heart
    project.judges.mark_learned(version, range(1, 101))
    tested = {row: task.encode("good" if row <= 50 else "bad") for row in range(1, 101)}
    confidence = {row: 0.9 if row <= 50 else 0.4 for row in tested}
    project.alignments.save(version, Alignment(aligned_at=0, tested=tested, confidence=confidence))
    found = triage(project, "verdict", "j", 0.9)
    assert (found.trusted_share, found.sureness.curve[0][0]) == (0.5, 0.5)
    assert found.trusted_ids == [f"r{row}" for row in range(1, 51)]


def test_a_combination_of_imported_judges_is_not_said_to_mark_logs(project, task):
    align(project, "verdict", combine=True)
    said = calibrant("triage", project.place, "verdict", "--judge", "verdict (combined)")
    assert said.status == 0 and "log" not in said.err.lower()
