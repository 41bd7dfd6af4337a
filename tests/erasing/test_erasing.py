import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from sqlalchemy import JSON, Boolean, Double, Integer, String

from calibrant import MetaEvaluator
from calibrant.alignment.build import align
from calibrant.alignment.report import report_on
from calibrant.erasing import delete_rows, redact
from calibrant.errors import InputError, NotFoundError
from calibrant.export.views import views_in_place
from calibrant.export.whole import export_project
from calibrant.importing.opening import open_project
from calibrant.jobs import BusyError, Job
from calibrant.judging.engine import run
from calibrant.models import Rating, Row
from calibrant.models.runs import RunOptions
from calibrant.monitoring.logs import Intake, NewLog, collect_queued
from calibrant.monitoring.queue import LogQueue
from calibrant.monitoring.spans import Arrival, store_spans
from calibrant.monitoring.traces import collect_traces
from calibrant.projects.sealing import Sealing, fixed_sealing, keep_sealing, sealing_of
from calibrant.projects.status import project_status
from calibrant.store import Project
from calibrant.store.erasure import text_columns
from calibrant.store.tables import metadata
from tests.support import aligning, metaevaluator
from tests.support.builders import NOTE, VERDICT, add_labels, add_rows
from tests.support.command import calibrant
from tests.support.folders import bytes_kept, records_in
from tests.support.judging import add_judge
from tests.support.minilm import needs_minilm
from tests.support.traffic import log_body

SECRET = "zoë.kowalski@example.org"
TRACE = b"kowalski"
"""Part of the secret however it is escaped."""


def holding(folder, trace=TRACE):
    """The files with it in any byte, or in a Parquet file's cells."""

    def content(path):
        return pl.read_parquet(path).write_json().encode() if path.suffix == ".parquet" else path.read_bytes()

    return sorted(path.name for path in folder.rglob("*") if path.is_file() and trace in content(path).lower())


def sides(project):
    sealing = sealing_of(project)
    return {row.id: sealing.seals(row) for row in project.rows.scan()}


@pytest.fixture
def used(project, llm):
    """An open row holds the secret, and so does whatever can quote a row."""
    task = aligning.fill(project, 23)
    sealing = sealing_of(project)
    for number in range(24, 60):
        cells = {"question": "Is it fine?", "answer": f"{aligning.text_of(number)} Write to {SECRET} today."}
        if not sealing.seals(Row(0, "", cells)):
            break
    (key,) = project.rows.add([("own", cells)])
    add_labels(project, task, "first", {key: "bad"}, reason=f"It names {SECRET}.")
    add_labels(project, task, "first", {key: aligning.verdict_of(number)}, reason=f"Not {SECRET.upper()}!")
    add_labels(project, task, "second", {1: aligning.verdict_of(1)}, reason=f"Like the one of {SECRET}.")

    def script(request):
        if aligning.is_distilling(request) and not aligning.is_rewriting(request):
            return request.valid(guideline_1=f"Mind addresses such as {SECRET}.")
        if SECRET in request.text and not aligning.is_distilling(request):
            return request.valid(verdict=aligning.TOPICS[aligning.topic_in(request.row)], reason=f"I saw {SECRET}.")
        return aligning.imitate(request)

    llm.script = script
    add_judge(project, llm.judge())
    align(project, "verdict", "openai/scripted", api_base=llm.url)
    run(project, RunOptions())
    project.tuning.save_draft(project.judges.get("j").rater, {"prompt": f"As with {SECRET}, judge {{answer}}."})
    queue = LogQueue.of_project(project.folder)
    for _ in range(2):
        queue.put(json.dumps(log_body(f"Mail {SECRET}", ["j"])).encode())
    queue.refuse(queue.keys()[0], f"{SECRET} does not fit.")
    for data_format in ("json", "csv", "parquet"):
        views = views_in_place(project, data_format)
        views.main_state(), views.results(), views.annotations()
    assert len(holding(project.folder)) > 12
    assert SECRET in project.judges.get("verdict (LLM)").version.spec.model_dump_json()
    return project


@needs_minilm
@pytest.mark.parametrize("redacting", [True, False])
@pytest.mark.folder
def test_the_text_is_in_no_file_and_nobody_pays_again(used, llm, redacting):
    before, asked, own = sides(used), len(llm.requests), used.rows.find("own")
    ratings = {rating.id: rating.value for rating in used.ratings.history() if redacting or rating.row != own.id}
    act = (lambda **how: redact(used, SECRET, **how)) if redacting else (lambda **how: delete_rows(used, "own", **how))
    stored = records_in(used), holding(used.folder)
    preview = act(dry_run=True)
    assert (records_in(used), holding(used.folder)) == stored

    with closing(Project.open(used.folder)) as server:  # it keeps the journal from being removed
        server.rows.count()
        done = act()
        assert holding(used.folder) == []
    assert (done.rows, done.left, done.other_texts) == (1, [], preview.other_texts)
    assert done.judges == ["verdict (LLM)"]
    assert {rating.id: rating.value for rating in used.ratings.history()} == ratings
    assert sides(used) == {key: side for key, side in before.items() if redacting or key != own.id}
    run(used, RunOptions())
    assert len(llm.requests) == asked
    assert report_on(used, used.judges.get("verdict (LLM)").version).headline
    assert used.tuning.draft(used.judges.get("j").rater) == {"prompt": "As with [redacted], judge {answer}."}
    for path in (used.folder / "data").iterdir():
        lines = {".csv": pl.read_csv, ".parquet": pl.read_parquet}.get(
            path.suffix, lambda p: pl.DataFrame(json.loads(p.read_text()))
        )
        assert lines(path).height == used.rows.count() and used.view_files.is_own(f"data/{path.name}")
    collect_queued(used)
    assert [log.cells["answer"] for log in used.rows.scan("logs")] == ["Mail [redacted]"]
    if not redacting:
        assert holding(used.folder, own.cells["answer"].split(" Write")[0].lower().encode()) == []
        assert used.rows.add([("next", own.cells)]).start > own.id + 1


def test_an_opened_export_is_cleaned_too_and_other_files_are_named(project, tmp_path):
    add_rows(project, 3, answer=lambda n: f"=Answer {n} for {SECRET if n == 2 else 'all'}")
    add_labels(project, project.tasks.save(VERDICT), "ann", ["good", "bad"], reason="Fine.")
    export_project(project, out := tmp_path / "out", "csv")
    (out / "data" / "mine.csv").write_text(f"=Answer 2 for {SECRET}")
    with closing(open_project(out)) as opened:
        done = delete_rows(opened, ["r2"])
        assert (holding(out), done.left) == (["mine.csv"], ["data/mine.csv"])
    for path in (out / "calibrant.db", out / "calibrant_export.json"):
        path.unlink()
    with closing(open_project(out)) as readable:  # its readable files are still a sound project
        assert [row.cells["answer"] for row in readable.rows.scan()] == ["=Answer 1 for all", "=Answer 3 for all"]
        assert len(list(readable.ratings.history())) == 1


@pytest.mark.parametrize(
    ("text", "cell", "expected"),
    [
        (
            "Zoë K",
            json.dumps({"args": json.dumps({"to": "zoë\nk."})}),
            json.dumps({"args": json.dumps({"to": "[redacted]."})}),
        ),
        ("Zoë K", "Zoe\u0308  K", "[redacted]"),
        ("a@b.org", {"a@b.org": ["x?to=a%40b.org"], "n": 1}, {"[redacted]": ["x?to=[redacted]"], "n": 1}),
        ("O'Neil & Co", "<r>O&#39;Neil &amp; Co</r>", "<r>[redacted]</r>"),
        ("5551234", {"phone": 5551234}, {"phone": "[redacted]"}),
        ("5551234", '{"phone": 5551234}', '{"phone": "[redacted]"}'),
        ("nancy", json.dumps("a\nancy nancy"), json.dumps("a\nancy [redacted]")),
        ("C:\\new\\😀", json.dumps(["C:\\new\\😀"]), '["[redacted]"]'),
        (
            "Bob",
            "Bob data:image/png;base64,AAAAAAAABobAAAAAAAA",
            "[redacted] data:image/png;base64,AAAAAAAABobAAAAAAAA",
        ),
        ("Ann", "Ann and ANN cannot, Anna", "[redacted] and [redacted] cannot, [redacted]a"),
        ("act", "a fact", "a f███"),
        ("100%", "100% of 1000", "[redacted] of 1000"),
    ],
)
def test_a_text_is_found_however_it_is_written(project, text, cell, expected):
    add_rows(project, 1, answer=lambda _: cell)
    redact(project, text)
    assert project.rows.find("r1").cells["answer"] == expected


def test_redacting_calibrant_s_own_words_breaks_nothing(tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "store" / "formats" / "0001.zip") as archive:
        archive.extractall(tmp_path)
    with closing(MetaEvaluator(tmp_path / "export", load=True)) as evaluator:
        project = evaluator.project

        def state():
            versions = [
                (v.id, v.spec.kind, v.spec.model_name)
                for j in project.judges.all()
                for v in project.judges.versions(j.id)
            ]
            kinds = [(task.name, task.kind) for task in project.tasks.all()]
            return evaluator.status(), evaluator.score("verdict"), versions, kinds, project.layout, sides(project)

        before = state()
        for word in (
            "label",
            "choice",
            "llm",
            "structured",
            "verdict",
            "good",
            "openai",
            "answer",
            "dataset",
            "examples",
        ):
            done = evaluator.redact(word)
        assert state() == before
        assert 'the task "verdict"' in evaluator.redact("verdict").left and not done.left


def test_ids_and_free_text_labels_are_redacted_and_rows_that_become_equal_keep_their_sides(project):
    add_rows(project, 1)
    project.rows.add((f"{n}-{SECRET}", {"question": f"{SECRET} {n}", "answer": "Same."}) for n in range(12))
    add_labels(project, note := project.tasks.save(NOTE), "ann", [f'Say "{SECRET}"'])
    before = sides(project)
    assert calibrant("redact", project.place, SECRET, "--json").json["rows"] == 12
    assert sides(project) == before and len(set(before.values())) == 2
    assert project.rows.get([2])[0].original_id == "0-[redacted] #2"
    assert note.decode(project.frames.labels(note)["value"][0]) == 'Say "[redacted]"'
    assert TRACE not in bytes_kept(project).lower()


def test_a_metaevaluator_project_s_own_files_are_changed_in_place(tmp_path):
    folder = metaevaluator.write_project(tmp_path / "old")
    quoting = [metaevaluator.line(name, "good", error_message=f"On {SECRET}") for name in ("r1", "r2")]
    metaevaluator.write_results(folder, quoting)
    metaevaluator.write_annotations(folder, "ann", quoting)
    metaevaluator.write_annotations(folder, "bob", quoting, autosave=True)
    with closing(open_project(folder)) as opened:
        assert delete_rows(opened, ["r1"]).left == redact(opened, SECRET).left == holding(folder) == []
        status = project_status(opened)
    (folder / "calibrant.db").unlink()
    with closing(open_project(folder)) as again:
        assert project_status(again) == status and status.annotators == {"ann": 1, "bob": 1}


def test_what_other_rows_also_say_stays_and_later_rows_are_still_placed(project):
    shared = "Please tell me how to reset my password"
    add_rows(project, 30, question=lambda n: f"{shared}, number {n}?")
    add_labels(project, project.tasks.save(VERDICT), "ann", ["good"], reason=f"It asks: {shared}.")
    keep_sealing(project, Sealing(by="content", columns=("answer",), content_columns=("answer",), near_copies=True))
    delete_rows(project, ["r2", "r30"])
    assert next(project.ratings.history()).reason == f"It asks: {shared}."
    assert fixed_sealing(project).placed == 28


def test_neither_a_late_span_nor_a_retry_brings_the_text_back(project):
    add_rows(project, 1)

    def send(trace, span, root=True):
        data = {"trace": trace, "id": span, "parent": "" if root else "1", "input": f"From {SECRET}", "output": "Hi."}
        store_spans(project, [Arrival(trace, span, json.dumps(data), root)], [])

    def retry():
        intake = Intake(project)
        log = intake.prepare(NewLog(**log_body(SECRET, [])), "key")
        assert intake.store([log]) == [True]
        return log.id

    send("erased", "1"), send("redacted", "1"), collect_traces(project, 1e12), send("waiting", "1")
    delete_rows(project, ["erased", retry()])
    redact(project, SECRET)
    for trace in ("erased", "redacted", "waiting"):
        send(trace, "2", root=False)
    retry(), collect_traces(project, 1e12)
    assert {log.original_id: log.cells["question"] for log in project.rows.scan("logs")} == dict.fromkeys(
        ["redacted", "waiting"], "From [redacted]"
    )
    assert TRACE not in bytes_kept(project).lower()


@pytest.mark.folder
def test_text_that_was_deleted_long_ago_leaves_the_free_pages(project):
    add_rows(project, 1)
    with closing(sqlite3.connect(project.db.file, isolation_level=None)) as db:
        db.executescript(f"PRAGMA secure_delete = 0; CREATE TABLE old AS SELECT '{SECRET * 999}'; DROP TABLE old")
    assert holding(project.folder)
    assert not redact(project, SECRET).found and holding(project.folder) == []


def test_refusals_change_nothing(project):
    add_rows(project, 2)
    with pytest.raises(NotFoundError, match='"r9"'):
        delete_rows(project, ["r1", "r9"])
    with pytest.raises(InputError, match="too short"):
        redact(project, " e ")
    with pytest.raises(BusyError, match="under way"):
        Job(project, "run", "j", lambda _: delete_rows(project, ["r1"])).run()
    assert project.rows.count() == 2
    assert "Erased 1 row." in calibrant("delete-rows", project.place, "r1").out
    assert "erased before" in calibrant("delete-rows", project.place, "r1").out


def test_a_label_that_arrives_during_the_search_is_redacted_too(project, monkeypatch):
    add_rows(project, 1)
    task, rater, get = project.tasks.save(VERDICT), project.annotators.ensure("ann").rater, project.rows.get

    def late(keys):
        monkeypatch.undo()
        project.ratings.add([Rating(1, task.id, rater, "1", reason=SECRET)])
        return get(keys)

    monkeypatch.setattr(project.rows, "get", late)
    redact(project, SECRET)
    assert next(project.ratings.history()).reason == "[redacted]"


def test_every_column_is_searched_or_known_to_hold_no_text():
    """A new column of text or JSON is searched by itself. Bytes, or text in a primary key, need a decision here."""
    keys = {"settings.key", "jobs.name", "view_files.path", "view_files.digest", "tombstones.digest"}
    keys |= {"traces.id", "spans.trace", "spans.id", "batches.id"}
    for table in set(metadata.sorted_tables) - {metadata.tables["embeddings"]}:  # each erasure empties that one
        for column in table.c:
            assert isinstance(column.type, Integer | Double | Boolean | String | JSON), column
            assert not (column.primary_key and isinstance(column.type, String)) or str(column) in keys, column
        assert not any(column.foreign_keys for column in text_columns(table))
        assert all(key.ondelete in ("CASCADE", "SET NULL") for key in table.foreign_keys), table
    assert {"reason", "error", "raw", "answers"} <= {column.name for column in text_columns(metadata.tables["calls"])}
