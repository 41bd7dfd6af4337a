"""Labels that come back in a file for rows which people were asked to label."""

import pytest

from calibrant.analysis.evidence import Evidence
from calibrant.annotation.requests import request_labels
from calibrant.annotation.review import send_to_review
from tests.support.builders import add_labels, add_rows
from tests.support.command import calibrant


@pytest.fixture
def task(project):
    add_rows(project, 10)
    return project.tasks.get("verdict")


@pytest.fixture
def bring(project, task, tmp_path):
    def bring(name, rows, *flags, answer="bad"):
        """Gives the draws of the person's labels, by row."""
        (tmp_path / "labels.csv").write_text("id,verdict\n" + "".join(f"r{row},{answer}\n" for row in rows))
        calibrant("import", project.place, tmp_path / "labels.csv", "--annotator", name, *flags)
        own = project.frames.labels(task).filter(rater=project.annotators.find(name).rater)
        return dict(own.select("row", "draw").iter_rows())

    return bring


def test_labels_for_hard_rows_settle_the_request_and_move_no_score(project, task, bring):
    add_labels(project, task, "Ann", ["good"] * 4)
    request_labels(project, [8, 9], "targeted")
    send_to_review(project, task, [1])
    hard = {1: "targeted", 8: "targeted", 9: "targeted"}
    assert bring("Bob", [1, 7, 8, 9]) == hard | {7: "imported"}
    assert project.label_requests.rows("dataset", None, short_of=[[task.id]]) == []
    assert bring("Cy", [1, 8, 9], "--random-sample") == hard
    assert bring("Cy", [1, 8, 9], "--replace", answer="good") == hard
    assert sorted(Evidence(project, task).blind.labels["row"]) == [1, 2, 3, 4, 7]


def test_hard_rows_stay_in_a_sample_that_would_have_held_them_anyway(project, task, bring):
    request_labels(project, [8, 9], "targeted")
    assert set(bring("Ann", [2, 5, 8], "--random-sample").values()) == {"random"}
    assert bring("Bob", [9]) == {9: "targeted"}
    assert bring("Bob", range(1, 11)) == dict.fromkeys(range(1, 11), "imported")


def test_a_random_batch_is_random_once_a_file_holds_all_of_it(project, task, bring):
    request_labels(project, [2, 4, 6], "random")
    assert bring("Ann", [2]) == {2: "imported"}
    assert bring("Ann", [2, 4, 6, 7]) == {2: "random", 4: "random", 6: "random", 7: "imported"}
    assert project.label_requests.rows("dataset", None, short_of=[[task.id]]) == []
