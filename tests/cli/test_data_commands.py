from contextlib import closing

import pytest

from calibrant.store import Project
from tests.support.builders import QUALITY, VERDICT, add_answers, add_labels, add_rows
from tests.support.command import calibrant
from tests.support.tables import stored_ratings

FILES = {
    "task.yaml": "response_columns: [answer]\ntask_schemas:\n  ok: [yes, no]\n  a=b: {min: 1, max: 3}\n",
    "rows.csv": "key,answer\nk1,One\nk2,Two\n",
    "more.jsonl": '{"key": "k3", "answer": "Three"}\n',
    "people.csv": "key,who,ok,Grade\nk1,ann,yes,2\nk1,bob,no,\nk3,bob,YES,\n",
    "bad.csv": "key,answer\nk1,One\nk1,Other\n",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)


def init(folder="p", data="rows.csv"):
    return calibrant("init", folder, "--task", "task.yaml", "--data", data, "--id-column", "key")


def test_the_commands_build_a_project(place):
    p = place / "p"
    assert (init(p).status, calibrant("add-rows", p, "more.jsonl").status) == (0, 0)
    done = calibrant("import", p, "people.csv", "--annotator-column", "who", "--map", "a=b=Grade")
    assert (done.status, done.out, done.err) == (0, "", "Imported 4 ratings.\n")
    assert calibrant("status", p, "--json").json == {"rows": 3, "annotators": {"ann": 1, "bob": 2}, "judges": {}}
    assert "3 rows (2 labelled), 2 tasks" in calibrant("status", p).out
    with closing(Project.open(p)) as project:
        assert stored_ratings(project, "a=b") == {("k1", "ann"): "2"}


def test_init_stores_a_tasks_goals(tmp_path):
    (tmp_path / "task.yaml").write_text(FILES["task.yaml"] + "goals:\n  a=b: {better: lower}\n")
    init()
    with closing(Project.open(tmp_path / "p")) as project:
        assert project.tasks.get("a=b").goals.better == "lower"


def test_a_refused_init_leaves_nothing_behind(tmp_path):
    refused = init("new/p", "bad.csv")
    assert (refused.status, 'bad.csv, line 3, column "key"' in refused.err) == (1, True)
    assert init(".", "bad.csv").status == 1
    assert {path.name for path in tmp_path.iterdir()} == set(FILES)


def test_init_never_touches_a_project():
    init()
    refused = init(data="more.jsonl")
    assert (refused.status, "already a project" in refused.err) == (1, True)
    assert calibrant("status", "p", "--json").json["rows"] == 2


@pytest.mark.parametrize("flags", [[], ["--annotator", "a", "--judge", "j"], ["--annotator", "a", "--map", "ok"]])
def test_wrong_usage_of_import_exits_with_2(flags):
    init()
    assert calibrant("import", "p", "people.csv", *flags).status == 2


def test_status_counts_rows_and_a_row_with_any_failure_as_failed(project):
    add_rows(project, 4)
    verdict, quality = project.tasks.save(VERDICT), project.tasks.save(QUALITY)
    add_labels(project, verdict, "ann", ["good", "bad"])
    add_labels(project, quality, "ann", [3])
    add_answers(project, verdict, "gpt", ["good", "good", None])
    add_answers(project, quality, "gpt", [1, None, None])
    assert calibrant("status", project.place, "--json").json == {
        "rows": 4,
        "annotators": {"ann": 2},
        "judges": {"gpt": {"answered": 1, "failed": 2}},
    }


def test_a_dry_run_reports_and_stores_nothing(tmp_path):
    tried = calibrant("init", "new/p", "--task", "task.yaml", "--data", "rows.csv", "--dry-run")
    assert (tried.status, tried.out.splitlines()[0]) == (0, "Would import 2 rows.")
    assert {path.name for path in tmp_path.iterdir()} == set(FILES)
    init()
    assert "Would import 1 row." in calibrant("add-rows", "p", "more.jsonl", "--dry-run").out
    (tmp_path / "typos.csv").write_text("key,ok\n" + "k1,yse\n" * 60 + "k2,no\n")
    tried = calibrant("import", "p", "typos.csv", "--annotator", "ann", "--dry-run")
    assert (tried.status, tried.out.count('"yse" is not an outcome')) == (1, 60)
    assert calibrant("status", "p", "--json").json == {"rows": 2, "annotators": {}, "judges": {}}


def test_values_are_mapped_in_a_file_of_a_stated_encoding(tmp_path):
    init()
    (tmp_path / "pl.csv").write_text("key,ok\nk1,źle\nk2,>=3\n", encoding="cp1250")
    flags = ["--annotator", "ann", "--encoding", "windows-1250", "--value", "źle=no", "--value", ">=3="]
    assert calibrant("import", "p", "pl.csv", *flags).status == 0
    with closing(Project.open(tmp_path / "p")) as project:
        assert stored_ratings(project, "ok") == {("k1", "ann"): "no"}
