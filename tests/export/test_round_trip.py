"""Export and import lose nothing, whatever was typed."""

import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from calibrant import HumanAnnotationResults, JudgeResults
from calibrant.export.whole import export_project
from calibrant.importing.opening import open_project
from calibrant.models import Layout, LlmSpec, Rating
from calibrant.models.runs import Call
from calibrant.names import fold
from calibrant.store import Project
from calibrant.store.dump import LEFT_BEHIND
from calibrant.tasks import Choice, MultiLabel, Scale, Task, Text
from tests.support.folders import records_in

AWKWARD = [
    "=1+1",
    "'=1",
    "-3",
    "-x",
    "+1",
    "@a",
    "007",
    "1e5",
    "NA",
    "null",
    'a,"b"',
    "a;b",
    "é😀",
    "../x",
    "[1]",
    "a\\n",
]
ANY_TEXT = st.sampled_from([*AWKWARD, "", " ", "a\r\nb", "\r", "\0", "\ufeffa", "\u2028", "\t"]) | st.text(max_size=8)
NAMES = st.lists(st.sampled_from([*AWKWARD, "status", "reason"]), min_size=4, max_size=4, unique_by=fold)
CELLS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(ANY_TEXT, inner, max_size=2),
    max_leaves=3,
)
TIMES = st.floats(1e9, 2e9)


def answers_to(task):
    match task.kind:
        case Choice():
            return st.sampled_from(task.kind.names)
        case MultiLabel():
            return st.sets(st.sampled_from(task.kind.names)).map(task.kind.ordered)
        case Scale():
            return st.floats(task.kind.min, task.kind.max).map(task.kind.snap)
    return ANY_TEXT.filter(str.strip)


def fill(project, draw):
    """All four kinds of task, with labels that were changed, taken back and adjudicated, and a judge that failed."""
    step = draw(st.sampled_from([None, 0.1, 1]))
    kinds = [Choice.of(draw(NAMES)), MultiLabel.of(draw(NAMES)), Scale(min=-2, max=3, step=step), Text()]
    tasks = [
        project.tasks.save(Task(name=name, kind=kind, guidelines=draw(ANY_TEXT)))
        for name, kind in zip(draw(NAMES), kinds, strict=True)
    ]
    project.settings.save(Layout(columns=("question", "=answer"), inputs=("question",), outputs=("=answer",)))
    rows = project.rows.add((name, {"question": draw(CELLS), "=answer": draw(CELLS)}) for name in draw(NAMES))
    person = project.annotators.ensure(draw(NAMES)[0])
    version = project.judges.save(draw(NAMES)[0], LlmSpec(prompt=draw(ANY_TEXT)), tasks)
    for task in tasks * 3:
        row, notes = draw(st.sampled_from(rows)), {"reason": draw(st.none() | ANY_TEXT), "created_at": draw(TIMES)}
        label, answer = (draw(st.none() | answers_to(task).map(task.encode)) for _ in range(2))
        role = draw(st.sampled_from(["label", "label", "adjudication"]))
        error = None if answer else "=No reply."
        project.ratings.add([Rating(row, task.id, person.rater, label, role, seconds=draw(st.floats(0, 99)), **notes)])
        project.ratings.add([Rating(row, task.id, version.rater, answer, "answer", version.id, error=error, **notes)])
        project.calls.add([Call(version.id, row, raw=draw(ANY_TEXT), cost=draw(st.floats(0, 1)))])
        if draw(st.booleans()):
            project.ratings.expose(person.rater, [row], task.id, to_judge=True)
    return tasks


def current(project, tasks, role):
    """What a ratings file should hold: {(original id, task): cell}."""
    by_id, ids = {task.id: task for task in tasks}, {key: name for name, key in project.rows.keys().items()}
    return {
        (ids[rating.row], task.name): task.kind.to_cell(task.decode(rating.value))
        for rating in project.ratings.history()
        if rating.current and rating.role == role and rating.value is not None and (task := by_id[rating.task])
    }


def written(kind, states, tasks):
    lines = [line for state in states for line in kind.load_state(state).data.to_dicts()]
    cells = {(line["original_id"], task.name): line[task.name] for line in lines for task in tasks}
    return {place: cell for place, cell in cells.items() if cell is not None}


@pytest.mark.parametrize("data_format", ["json", "csv", "parquet"])
@settings(max_examples=10, phases=[Phase.generate])
@given(data=st.data())
def test_an_export_opens_as_the_same_project(data_format, data):
    with tempfile.TemporaryDirectory() as scratch, closing(Project.create(Path(scratch, "first"))) as project:
        tasks, folder = fill(project, data.draw), Path(scratch, "ex[port]")
        export_project(project, folder, data_format)

        with closing(open_project(folder)) as copy:
            before, after = records_in(project), records_in(copy)
            for table in before.keys() - LEFT_BEHIND.keys() - {"settings", "raters"}:
                assert after[table] == before[table], table
            assert (copy.layout, copy.annotators.all()) == (project.layout, project.annotators.all())
            assert [judge.version for judge in copy.judges.all()] == [judge.version for judge in project.judges.all()]

        labels = written(HumanAnnotationResults, folder.glob("annotations/*_metadata.json"), tasks)
        assert labels == current(project, tasks, "label")
        assert written(JudgeResults, folder.glob("results/*_state.json"), tasks) == current(project, tasks, "answer")
