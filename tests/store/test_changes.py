import ast
import gc
import weakref
from pathlib import Path

import calibrant
from calibrant.analysis.evidence import Evidence
from calibrant.analysis.leaderboard import leaderboard
from calibrant.annotation.review import send_to_review, settle
from calibrant.annotation.session import LabellingSession
from calibrant.annotation.team import delete_member
from calibrant.importing import Person, import_ratings, import_rows
from calibrant.models.logs import DaySpend
from calibrant.projects.task_edits import save_task
from calibrant.store import Depends, Project
from calibrant.store.database import Part
from calibrant.ui.context import cached
from tests.support.builders import QUALITY, VERDICT, add_answers, add_labels, add_rows
from tests.support.tables import table


def test_a_result_is_kept_through_what_does_not_touch_it_and_is_never_stale(project):
    add_rows(project, 6)
    task, other = project.tasks.save(VERDICT), project.tasks.save(QUALITY)
    add_labels(project, task, "ann", ["good", "bad", "good", "bad"])
    add_labels(project, task, "bob", ["good", "bad", "bad"])
    version = add_answers(project, task, "judge", ["good"] * 4)
    ann, bob = project.annotators.all()
    writer, computed = Project.open(project.place), []  # as another process would

    def scores():
        computed.append(1)
        board = leaderboard(Evidence(project, project.tasks.all()[0]))
        return project.rows.count(), project.frames.labels(task).rows(), repr(board)

    def everything():
        with project.db.read():  # dealing rows marks nothing, since no kept result rests on it
            return [
                batch.rows() for _, _, batches in project.dump.tables(but=("handouts", "holds")) for batch in batches
            ]

    untouched = [
        lambda: add_labels(writer, other, "ann", [3]),
        lambda: add_answers(writer, other, "judge", [3]),
        lambda: LabellingSession(writer, bob).deal(),
        lambda: writer.ratings.expose(writer.browsers.rater("mark"), [1], task.id, to_judge=True),
        lambda: send_to_review(writer, task, [1]),
        lambda: add_answers(writer, task, "judge", dict.fromkeys(writer.rows.add([("log", {})], "logs"), "bad")),
        lambda: writer.settings.save(DaySpend(day="2030-01-01", calls=1)),
        lambda: import_ratings(writer, table("id,quality\nr2,4\n"), Person("bob")),
    ]
    touching = [
        lambda: add_labels(writer, task, "bob", {4: "good"}, draw="targeted"),
        lambda: writer.label_requests.add([4], "targeted", 1),
        lambda: writer.label_requests.absorb(before=2**62),
        lambda: add_answers(writer, task, "judge", {2: "bad"}),
        lambda: settle(writer, ann, task, 3, "bad"),
        lambda: writer.judges.mark_learned(version, [1]),
        lambda: import_rows(writer, table("id,question,answer\nnew,Q,A\n")),
        lambda: import_ratings(writer, table("id,verdict\nr2,good\n"), Person("ann"), replace=True),
        lambda: save_task(writer, task.model_copy(update={"name": "ruling"})),
        lambda: delete_member(writer, bob),
        lambda: writer.judges.delete(writer.judges.get("judge")),
    ]
    depends = Depends("labels", "answers", task=task.id)
    for number, operation in enumerate(untouched + touching):
        cached(project, "scores", scores, depends), cached(project, "everything", everything)
        operation()
        computed.clear()
        kept = cached(project, "scores", scores, depends)
        assert bool(computed) == (operation in touching), number
        assert kept == scores(), number
        assert cached(project, "everything", everything) == everything(), number
    writer.close()


def test_an_outdated_result_is_freed_though_nobody_asks_for_it_again(project):
    class Result:
        def __init__(self):
            self.part_of = self

    result = weakref.ref(cached(project, "large", Result))
    gc.collect()
    assert result()
    add_rows(project, 1)
    cached(project, "another", int)
    assert not result()


def test_parts_of_the_store_are_built_by_the_store_alone():
    parts, source = {part.__name__ for part in Part.__subclasses__()}, Path(calibrant.__file__).parent
    built = [
        (file.name, node.func.id)
        for file in source.rglob("*.py")
        if source / "store" not in file.parents and "calibrant.store." in (text := file.read_text(encoding="utf-8"))
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in parts
    ]
    assert "Queue" in parts and not built
