import csv
import io
import json
import shutil
import threading
import zipfile

import pytest

from calibrant.export.views import Views
from calibrant.export.whole import archive_job, export_project
from calibrant.importing.opening import open_project
from calibrant.judging.saving import save_judge
from calibrant.monitoring.logs import NewLog, add_sample_logs
from calibrant.projects.folders import MANIFEST
from calibrant.projects.judge_config import JudgeConfig
from calibrant.server.workspace import Workspace
from calibrant.store import migrations
from calibrant.store.dump import LEFT_BEHIND, Dump
from calibrant.store.tokens import digest
from tests.support.builders import FLAWS, NOTE, QUALITY, VERDICT, add_answers, add_labels, add_rows
from tests.support.command import calibrant
from tests.support.folders import files_in, records_in

EXPORTED = {
    *("settings", "rows", "tasks", "guidelines", "raters", "judge_versions", "learned_rows", "ratings", "exposures"),
    *("handouts", "label_requests", "referrals"),
    *("calls", "alignments", "imports", "tombstones"),
    *("drafts", "draft_versions", "tuned_rows", "final_checks"),
    *("logs", "log_evals", "audits", "audit_rows", "traces", "spans"),
    *("notes", "notes_seen", "readings", "failure_modes"),
}


@pytest.fixture
def filled(project):
    add_rows(project, 3, answer=lambda n: ["=1+1", "-3", "'@home"][n - 1])
    verdict, flaws, _, note = map(project.tasks.save, (VERDICT, FLAWS, QUALITY, NOTE))
    add_labels(project, verdict, "ann", ["good", "bad", "bad"])
    add_labels(project, flaws, "ann", [("rude", "long"), ()])
    add_labels(project, note, "ann", ["=SUM(A1)", "'=kept"])
    add_answers(project, verdict, "gpt", ["good", "good", None])
    return project


def csv_lines(folder, pattern):
    (path,) = folder.glob(pattern)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_table_is_exported_or_left_behind_on_purpose(project, tmp_path):
    """Add a new table to EXPORTED, or, if it holds a secret or a passing state, to LEFT_BEHIND."""
    export_project(project, tmp_path / "out")
    assert {path.stem for path in (tmp_path / "out" / "store").iterdir()} == EXPORTED
    assert records_in(project).keys() - {"sqlite_sequence"} == EXPORTED | LEFT_BEHIND.keys()


@pytest.mark.parametrize("data_format", ["json", "csv", "parquet"])
def test_an_export_has_the_same_counts_and_scores_and_opening_it_changes_no_file(filled, tmp_path, data_format):
    out = tmp_path / "out"
    assert calibrant("export", filled.place, out, "--format", data_format).status == 0
    before = files_in(out)
    assert list(out.glob("scores/classification_accuracy/*"))
    for command in ("status", "score"):
        assert calibrant(command, out, "--json").json == calibrant(command, filled.place, "--json").json
    assert files_in(out).items() >= before.items()


def test_csv_is_safe_in_a_spreadsheet_and_imports_unchanged(filled, tmp_path):
    out = tmp_path / "out"
    export_project(filled, out, "csv")
    assert [line["answer"] for line in csv_lines(out, "data/*.csv")] == ["'=1+1", "-3", "''@home"]
    labels = csv_lines(out, "annotations/*_ann_data.csv")
    assert [line["note"] for line in labels] == ["'=SUM(A1)", "''=kept", ""]
    assert [line["flaws"] for line in labels] == ['["rude", "FALSE", "long"]', '["FALSE", "FALSE", "FALSE"]', ""]

    assert "Nothing new" in calibrant("add-rows", filled.place, out / "data" / "main_state_data.csv").err
    (file,) = out.glob("annotations/*_data.csv")
    assert "Nothing new" in calibrant("import", filled.place, file, "--annotator", "ann").err


@pytest.mark.parametrize("data_format", ["json", "csv", "parquet"])
def test_the_readable_files_alone_open_with_the_latest_ratings(filled, tmp_path, data_format):
    out = tmp_path / "out"
    export_project(filled, out, data_format)
    (out / MANIFEST).unlink()
    shutil.rmtree(out / "store")
    assert calibrant("status", out, "--json").json == calibrant("status", filled.place, "--json").json
    assert [row.cells for row in open_project(out).rows.scan()] == [row.cells for row in filled.rows.scan()]


def test_each_record_in_json_has_every_field(filled, tmp_path):
    export_project(filled, tmp_path / "out")
    for name, schema, _ in filled.dump.tables():
        lines = (tmp_path / "out" / "store" / f"{name}.jsonl").read_bytes().splitlines()
        assert all(list(json.loads(line)) == list(schema) for line in lines)


def test_logs_come_along(filled, tmp_path, llm):
    save_judge(filled, JudgeConfig(id="live", prompt="Judge it.", **llm.judge()))
    add_sample_logs(filled, [NewLog(inputs={"question": "Why?"}, output="So.", evals=["live"])])
    export_project(filled, tmp_path / "out")
    before, after = records_in(filled), records_in(open_project(tmp_path / "out"))
    assert all(after[table] == before[table] != [] for table in ("rows", "logs", "log_evals"))


def test_a_copy_has_no_tokens_and_sends_no_key_unasked(filled, tmp_path, llm, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-made-up-key")
    secret = filled.tokens.create("rest", "app")
    headers = {"X-Secret": "made-up-header"}
    save_judge(filled, JudgeConfig(id="j", prompt="Judge.", api_key_env="MY_KEY", extra_headers=headers, **llm.judge()))
    export_project(filled, tmp_path / "out")

    everything = b"".join(files_in(tmp_path / "out").values()).decode()
    assert not any(word in everything for word in (secret, digest(secret), "sk-made-up-key", "made-up-header"))
    copy = open_project(tmp_path / "out")
    assert copy.tokens.active("rest") == []
    assert copy.about.uid != filled.about.uid
    assert "came from elsewhere" in calibrant("run", copy.folder).err
    assert llm.requests == []


def test_the_id_of_a_deleted_task_is_not_given_again(filled, tmp_path):
    note = filled.tasks.get("note")
    filled.tasks.delete(note)
    export_project(filled, tmp_path / "out")
    assert open_project(tmp_path / "out").tasks.save(NOTE).id > note.id


def test_a_label_given_during_an_export_does_not_wait_and_is_in_none_of_its_files(filled, tmp_path, monkeypatch):
    def label_meanwhile(dump, table):
        if table.name == "ratings":
            labeller = threading.Thread(target=add_labels, args=(filled, filled.tasks.get("verdict"), "late", ["bad"]))
            labeller.start()
            labeller.join()
        yield from read(dump, table)

    read = Dump._batches
    monkeypatch.setattr(Dump, "_batches", label_meanwhile)
    export_project(filled, tmp_path / "out")
    assert filled.annotators.find("late")
    assert not any(b'"late"' in content for content in files_in(tmp_path / "out").values())


def test_an_export_overwrites_nothing(filled, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "notes.txt").write_text("mine")
    finished = calibrant("export", filled.place, tmp_path / "out")
    assert (finished.status, "not an empty folder" in finished.err) == (1, True)
    assert files_in(tmp_path / "out") == {"notes.txt": b"mine"}


def test_a_failed_export_leaves_nothing(filled, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Views, "annotations", full_disk)
    finished = calibrant("export", filled.place, tmp_path / "out")
    assert finished.status == 1
    assert finished.err.startswith(f"Nothing was exported to {tmp_path / 'out'}: No space left on device.")
    assert [path.name for path in tmp_path.iterdir()] == (["projects"] if filled.folder else [])


@pytest.mark.parametrize("exists", [False, True])
def test_an_export_takes_the_place_of_one_that_was_killed(filled, tmp_path, exists):
    out = tmp_path / "exports" / "out"
    left = (out if exists else out.parent) / ".exporting-0123abcd"
    (left / "store").mkdir(parents=True)
    export_project(filled, out)
    assert (out / MANIFEST).exists() and not list(out.parent.rglob(".*"))


def test_an_export_that_was_unzipped_too_deep_opens_under_the_outer_name(filled, tmp_path):
    outer = tmp_path / "served" / "copy (1)"
    (outer / "__MACOSX").mkdir(parents=True)
    zipfile.ZipFile(io.BytesIO(archive_job(filled, "json").run())).extractall(outer)
    workspace = Workspace(outer.parent)
    assert (workspace.names(), workspace.only) == (["copy (1)"], None)
    opened = workspace.open("copy (1)")
    assert (opened.name, opened.rows.count()) == ("copy (1)", 3)
    assert open_project(outer).about.uid == open_project(outer / "sample-export").about.uid == opened.about.uid
    workspace.delete("copy (1)")
    assert not outer.exists()


def edit_manifest(out, change):
    manifest = json.loads((out / MANIFEST).read_text())
    change(manifest)
    (out / MANIFEST).write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda out: (out / "store/ratings.jsonl").write_text(""), "store/ratings.jsonl: It has been changed or cut"),
        (lambda out: (out / MANIFEST).unlink(), f"{MANIFEST}: It is missing"),
        (lambda out: (out / "store/rows.jsonl").unlink(), "store/rows.jsonl: It is missing"),
        (lambda out: edit_manifest(out, lambda m: m.update(store_format="9999", tables=0)), "a newer Calibrant"),
        (lambda out: edit_manifest(out, lambda m: m["tables"].pop("rows")), 'not list the table "rows"'),
        (lambda out: edit_manifest(out, lambda m: m["tables"]["rows"].update(file="../x")), "outside this folder"),
        (lambda out: edit_manifest(out, lambda m: m["tables"].update(rows=m["tables"]["logs"])), "does not fit"),
    ],
)
def test_a_damaged_export_is_refused_untouched(filled, tmp_path, damage, cause):
    export_project(filled, out := tmp_path / "out")
    damage(out)
    before = files_in(out, but=())
    finished = calibrant("status", out)
    assert finished.status == 1
    assert cause in finished.err
    assert files_in(out, but=()) == before


LATER_MIGRATION = """
from alembic import op

revision = "9000"
down_revision = "{}"

def upgrade():
    op.execute("UPDATE raters SET name = upper(name)")
"""


def test_a_later_release_migrates_an_export_as_it_would_a_store(filled, tmp_path, monkeypatch):
    export_project(filled, tmp_path / "out")
    later = shutil.copytree(migrations.FOLDER, tmp_path / "migrations")
    (later / "versions" / "9000_later.py").write_text(LATER_MIGRATION.format(migrations.FORMATS[-1]))
    monkeypatch.setattr(migrations, "FOLDER", later)
    monkeypatch.setattr(migrations, "FORMATS", [*migrations.FORMATS, "9000"])
    assert [person.name for person in open_project(tmp_path / "out").annotators.all()] == ["ANN"]
