import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from calibrant import MetaEvaluator
from calibrant.importing.opening import open_project
from tests.support.command import calibrant
from tests.support.folders import files_in
from tests.support.metaevaluator import PROMPT, line, write_annotations, write_project, write_results

FAILED = {"status": "llm_error", "error_message": "Blocked."}


@pytest.fixture
def folder(tmp_path):
    return write_project(tmp_path / "moved")


@pytest.fixture
def real(shared_data, tmp_path):
    copy = shutil.copytree(shared_data / "metaevaluator_project", tmp_path / "real", copy_function=shutil.copyfile)
    copy.chmod(0o755)
    return copy


def verdicts(results):
    return dict(results.data.select("original_id", "verdict").iter_rows())


def test_a_real_project_opens_whole_and_its_files_stay_as_they_are(real):
    before = files_in(real)
    assert calibrant("status", real, "--json").json == {
        "rows": 8,
        "annotators": {"rater_a": 8, "rater_b": 5},
        "judges": {"judge_json": {"answered": 8, "failed": 0}, "judge_parquet": {"answered": 7, "failed": 1}},
    }
    assert files_in(real) == before

    evaluator = MetaEvaluator(real, load=True)
    assert evaluator.get_judge("judge_json").prompt.prompt.endswith("Response: {llm_response}")
    assert evaluator.data.data.row(7) == ("s08", "Translate 'thank you' to Japanese.", "ありがとう")
    results = evaluator.load_all_judge_results()["judge_parquet"]
    (failure,) = results.get_failed_results().to_dicts()
    assert (failure["original_id"], failure["status"]) == ("s06", "llm_error")
    assert "content filter" in failure["error_message"]
    assert results.data["tokens"].sum() == 7 * 110
    assert sum(rating.role == "label" for rating in evaluator.project.ratings.history()) == (8 + 5) * 3


def test_a_real_project_scores_as_its_description_says(real):
    scores = calibrant("score", real, "--task", "rejection", "--json").json
    accuracy = {score["rater"]: score["value"] for score in scores if score["metric"] == "accuracy"}
    assert (accuracy["judge_json"], accuracy["judge_parquet"]) == (pytest.approx(12 / 13), 1)


def test_a_rerun_asks_only_for_what_failed_or_is_missing(tmp_path, llm):
    folder = write_project(tmp_path / "moved", api_base=llm.url)
    write_results(folder, [line("r1", "bad"), line("r2", None, **FAILED), line("r3", None, status="skipped")])
    (tmp_path / "prompt.md").write_text(f"{PROMPT}\n")
    (tmp_path / "judges.yaml").write_text(
        json.dumps({"judges": [{"id": "gpt", "prompt_file": "prompt.md", **llm.judge()}]})
    )

    evaluator = MetaEvaluator(folder, load=True)
    assert not evaluator.project.judges.get("gpt").connection.confirmed
    evaluator.load_judges_from_yaml(tmp_path / "judges.yaml", on_duplicate="overwrite")

    assert verdicts(evaluator.run_judges()["gpt"]) == {"r1": "bad", "r2": "good", "r3": "good"}
    assert sorted("Q2" in request.text for request in llm.requests) == [False, True]
    assert not any("Q1" in request.text for request in llm.requests)


def test_later_runs_supersede_earlier_ones_but_a_failure_supersedes_nothing(folder):
    write_results(folder, [line("r1", "bad", llm_prompt_tokens=7), line("r2", None, **FAILED)], day=10)
    write_results(folder, [line("r1", "good", llm_prompt_tokens=5), line("r2", "good")], day=9)
    results = MetaEvaluator(folder, load=True).load_all_judge_results()["gpt"]
    assert verdicts(results) == {"r1": "bad", "r2": "good"}
    assert results.data["tokens"][0] == 7


@pytest.mark.parametrize("change", [{"model_used": "older"}, {"task_schemas": {"verdict": ["good", "bad", "fair"]}}])
def test_answers_from_another_model_or_other_outcomes_are_an_earlier_version(folder, change, caplog):
    write_results(folder, [line("r1", "good")], **change)
    evaluator = MetaEvaluator(folder, load=True)
    earlier, now = evaluator.project.judges.versions("gpt")
    assert evaluator.project.judges.get("gpt").version == now
    assert {rating.version for rating in evaluator.project.ratings.history()} == {earlier.id}
    assert "earlier version" in caplog.text


def test_an_external_judge_keeps_partial_answers_and_fails_off_schema_ones(folder):
    partial = line("r2", "bad", status="partial", error_message="No flaws.", flaws=None)
    write_results(folder, [line("r1", "good"), partial, line("r3", "superb")], judge_id="theirs", llm_client="external")
    evaluator = MetaEvaluator(folder, load=True)
    results = evaluator.load_all_judge_results()["theirs"]
    assert verdicts(results) == {"r1": "good", "r2": "bad", "r3": None}
    assert results.data["status"].to_list() == ["success", "partial", "partial"]
    assert evaluator.project.judges.get("theirs").version.spec.kind == "imported"


def test_a_label_counts_once_and_the_latest_stands(folder):
    write_annotations(folder, "ann", [line("r1", "good"), line("r2", "good")], day=2)
    write_annotations(folder, "ann", [line("r1", "good"), line("r2", "bad")], day=1, autosave=True)
    write_annotations(folder, "ann", [line("r3", "bad")], day=3, autosave=True)
    evaluator = MetaEvaluator(folder, load=True)
    assert verdicts(evaluator.load_all_human_results()["ann"]) == {"r1": "good", "r2": "good", "r3": "bad"}
    verdict = evaluator.project.tasks.get("verdict")
    history = [
        (rating.row, verdict.decode(rating.value)) for rating in evaluator.project.ratings.history(task=verdict.id)
    ]
    assert history == [(1, "good"), (2, "bad"), (2, "good"), (3, "bad")]


def test_people_whom_metaevaluator_gave_one_id_stay_two(folder):
    for name in ("李", "王"):
        write_annotations(folder, "user_", [line("r1", "good")], autosave=True)
        next(folder.glob("annotations/*user__data.parquet")).rename(
            folder / "annotations" / f"autosave_annotation_run_1_user__{name}_data.parquet"
        )
    assert calibrant("status", folder, "--json").json["annotators"] == {"李": 1, "王": 1}


def test_other_peoples_files_are_never_unescaped(folder):
    assert open_project(folder).rows.find("r3").cells["answer"] == "'=A3"


def test_a_literal_header_reaches_neither_the_store_nor_an_export(tmp_path, caplog):
    headers = {"Authorization": "Bearer sk-made-up-secret", "X-Team": "${TEAM}"}
    folder = write_project(tmp_path / "moved", extra_headers=headers)
    write_results(folder, [line("r1", None, status="llm_error", error_message="Bad key sk-made-up-secret.")])
    assert calibrant("export", folder, tmp_path / "out").status == 0

    stored = [path.read_bytes() for path in folder.glob("calibrant.db*")]
    assert not any(b"sk-made-up" in content for content in [*stored, *files_in(tmp_path / "out").values()])
    assert open_project(folder).judges.get("gpt").connection.extra_headers == {"X-Team": "${TEAM}"}
    assert '"Authorization" of "gpt" may be a secret' in caplog.text


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([line("r9", "good")], 'line 1, column "original_id": No row in data/ has the id "r9"'),
        ([line("r1", "god")], 'column "verdict": "god" is not an outcome of "verdict". Did you mean "good"?'),
        ([line("r1", "good"), line("r1", "bad")], '"r1" is also on line 1, with other answers'),
    ],
)
def test_a_fault_is_named_and_leaves_no_store(folder, lines, cause):
    write_annotations(folder, "ann", lines)
    before = sorted(folder.rglob("*"))
    finished = calibrant("status", folder)
    assert finished.status == 1
    assert cause in finished.err
    assert sorted(folder.rglob("*")) == before


@pytest.mark.parametrize("way", ["dots", "absolute", "link"])
def test_a_file_outside_the_folder_is_not_read(tmp_path, way):
    outside = tmp_path / "outside.json"
    outside.write_text('{"id": ["x"], "question": ["q"], "answer": ["a"]}')
    name = {"dots": "../../outside.json", "absolute": str(outside), "link": "link.json"}[way]
    folder = write_project(tmp_path / "moved", data_file=name)
    (folder / "data" / "link.json").symlink_to(outside)
    finished = calibrant("status", folder)
    assert (finished.status, "lies outside this folder" in finished.err) == (1, True)


def test_a_damaged_state_file_is_named(folder):
    (folder / "main_state.json").write_text('{"data": ')
    finished = calibrant("status", folder)
    assert finished.status == 1
    assert finished.err.startswith("main_state.json: It is not valid JSON")


def test_opening_at_the_same_time_gives_one_store(folder):
    write_annotations(folder, "ann", [line("r1", "good")])
    with ThreadPoolExecutor(4) as pool:
        projects = list(pool.map(open_project, [folder] * 4))
    assert len({project.about.uid for project in projects}) == 1
    assert len(list(projects[0].ratings.history())) == 2
    assert not list(folder.glob(".*"))


def test_a_disk_without_links_gets_its_store_too(folder, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    assert open_project(folder).rows.count() == 3


def test_the_journal_of_a_removed_store_is_not_applied_to_a_new_one(folder):
    (folder / "calibrant.db-wal").write_bytes(b"old")
    finished = calibrant("status", folder)
    assert (finished.status, "calibrant.db that is gone" in finished.err) == (1, True)


def test_ratings_without_their_task_are_refused_rather_than_left_out(folder):
    write_annotations(folder, "ann", [line("r1", "good")], autosave=True)
    state = json.loads((folder / "main_state.json").read_text()) | {"eval_task": None, "judge_registry": {}}
    (folder / "main_state.json").write_text(json.dumps(state))
    finished = calibrant("status", folder)
    assert (finished.status, "call save_state again" in finished.err) == (1, True)
