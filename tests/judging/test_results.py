from calibrant.judging.results import Unsaved, unsaved_results
from calibrant.models import Rating
from tests.support.builders import QUALITY, VERDICT


def test_in_a_run_that_stores_nothing_each_row_keeps_its_own_failure(project):
    verdict, quality = map(project.tasks.save, (VERDICT, QUALITY))

    def row(key, *given):
        ratings = [
            Rating(key, task.id, 1, answer and task.encode(answer), "answer", error=None if answer else f"bad {key}")
            for task, answer in given
        ]
        return Unsaved(key, f"r{key}", ratings, [])

    rows = [
        row(1, (verdict, None), (quality, 3)),
        row(2, (verdict, "good"), (quality, None)),
        row(3, (verdict, None), (verdict, "bad"), (quality, 4)),
    ]

    found = [(each.status, each.error) for each in unsaved_results([verdict, quality], rows)]
    assert found == [("partial", "bad 1"), ("partial", "bad 2"), ("success", None)]
