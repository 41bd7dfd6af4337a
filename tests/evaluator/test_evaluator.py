import polars as pl
import pytest

from calibrant import CalibrantError, DataLoader, EvalTask, MetaEvaluator
from tests.support.command import calibrant
from tests.support.folders import files_in
from tests.support.minilm import needs_minilm
from tests.support.scripted_llm import Fail

TASK = {"task_schemas": {"verdict": ["good", "bad"]}, "response_columns": ["answer"]}


def rows(*numbers):
    return DataLoader.load_from_dataframe(pl.DataFrame({"answer": [f"A{n}" for n in numbers], "size": numbers}), "rows")


def ratings_file(tmp_path, **columns):
    pl.DataFrame(columns).write_csv(tmp_path / "ratings.csv")
    return tmp_path / "ratings.csv"


@pytest.fixture
def evaluator(place):
    evaluator = MetaEvaluator(str(place / "project"))
    evaluator.add_data(rows(1, 2, 3))
    evaluator.add_eval_task(EvalTask(**TASK))
    yield evaluator
    evaluator.close()


@pytest.fixture
def judged(evaluator, llm):
    evaluator.add_judge("j", prompt="Judge it.", **llm.judge())
    return evaluator


def test_a_project_is_created_once_and_reopened_without_a_save(evaluator, place, tmp_path):
    with pytest.raises(CalibrantError, match="Pass load=True"):
        MetaEvaluator(place / "project")
    with pytest.raises(CalibrantError, match="no project"):
        MetaEvaluator(place / "other", load=True)
    assert not (tmp_path / "projects" / "other").exists()

    again = MetaEvaluator(place / "project", load=True)
    assert again.eval_task.task_schemas == TASK["task_schemas"]
    assert again.data.data.rows() == [("1", "A1", 1), ("2", "A2", 2), ("3", "A3", 3)]
    assert again.status() == calibrant("status", place / "project", "--json").json


def test_more_rows_continue_the_numbering_and_known_ones_are_skipped(evaluator):
    evaluator.add_data(more := rows(7, 2))
    assert more.data["id"].to_list() == ["4", "2"]
    assert evaluator.data.data["id", "answer"].rows()[2:] == [("3", "A3"), ("4", "A7")]


def test_rows_keep_their_numbers_as_a_sample_grows(tmp_path):
    evaluator = MetaEvaluator(tmp_path / "project")
    data = DataLoader.load_from_dataframe(pl.DataFrame({"answer": [f"A{n}" for n in range(20)], "group": "all"}))
    for share in (0.2, 0.5, 1):
        evaluator.add_data(data.stratified_sample_by_columns(["group"], share))
    assert sorted(evaluator.data.data.rows()) == sorted(data.data.rows())


@needs_minilm
def test_a_local_judge_is_aligned(tmp_path):
    evaluator = MetaEvaluator(tmp_path / "project")
    answers = [f"{'Gladly, here is' if n % 2 else 'I refuse to give'} answer {n}." for n in range(40)]
    evaluator.add_data(DataLoader.load_from_dataframe(pl.DataFrame({"answer": answers})))
    evaluator.add_eval_task(EvalTask(**TASK))
    labels = ratings_file(tmp_path, original_id=range(1, 41), verdict=["bad", "good"] * 20)
    evaluator.add_external_annotation_results(labels, "ann")

    report = evaluator.align("verdict", local=True).to_json()
    assert report["judge"] == "verdict (local)"
    assert report["train_rows"] + len(report["sealed_ids"]) == 40
    evaluator.export(tmp_path / "out", "csv")
    assert MetaEvaluator(tmp_path / "out", load=True).score() == evaluator.score()


def test_overwrite_replaces_rows_only_while_nobody_has_rated_them(evaluator, tmp_path):
    evaluator.add_data(rows(8, 9), overwrite=True)
    evaluator.add_external_annotation_results(ratings_file(tmp_path, original_id=[1], verdict=["bad"]), "ann")
    evaluator.add_data(rows(8, 9), overwrite=True)
    with pytest.raises(CalibrantError, match="lacks 1 row"):
        evaluator.add_data(rows(9, 10), overwrite=True)
    assert evaluator.data.data["answer"].to_list() == ["A8", "A9"]


def test_overwrite_drops_only_the_tasks_that_nobody_rated(evaluator, tmp_path):
    evaluator.add_eval_task(EvalTask(**TASK | {"task_schemas": {"note": None}}))
    evaluator.add_external_annotation_results(ratings_file(tmp_path, original_id=[1], verdict=["bad"]), "ann")
    evaluator.add_eval_task(EvalTask(**TASK | {"task_schemas": {"tone": ["kind", "rude"]}}), overwrite=True)
    assert evaluator.eval_task.get_task_names() == ["verdict", "tone"]


def test_ratings_may_name_rows_as_metaevaluator_numbered_them(evaluator, tmp_path):
    evaluator.add_external_judge_results(ratings_file(tmp_path, original_id=["id-3"], verdict=["bad"]), "theirs")
    assert evaluator.load_all_judge_results()["theirs"].data["original_id", "verdict"].rows() == [("3", "bad")]


def test_stored_ratings_change_only_with_replace(evaluator, tmp_path):
    evaluator.add_external_annotation_results(ratings_file(tmp_path, original_id=[1], verdict=["bad"]), "ann")
    changed = ratings_file(tmp_path, original_id=[1], verdict=["good"], who=["ann"])
    with pytest.raises(CalibrantError, match="replace"):
        evaluator.add_external_annotation_results(changed, "ann")
    evaluator.add_external_annotation_results(changed, annotator_column="who", replace=True)
    assert evaluator.load_all_human_results()["ann"].data["verdict"].to_list() == ["good"]


@pytest.mark.folder
def test_a_run_that_is_not_saved_returns_its_results_and_stores_nothing(judged):
    results = judged.run_judges("j", save_results=False)
    assert results["j"].data["verdict"].to_list() == ["good"] * 3
    assert (judged.load_all_judge_results(), files_in(judged.project_dir, but=("calibrant.db", "judge"))) == ({}, {})


def test_run_judges_goes_one_call_at_a_time_and_asks_again_only_when_told_to(judged, llm):
    judged.add_judge("k", prompt="Judge it too.", **llm.judge())
    judged.run_judges()
    assert (len(llm.requests), llm.most_in_flight) == (6, 1)
    assert len(judged.run_judges(["j"])["j"]) == 3
    assert len(llm.requests) == 6

    llm.script = lambda request: request.valid(verdict="bad")
    results = judged.run_judges("j", "again", skip_duplicates=False, consistency=2)["j"]
    assert results.data["verdict", "tokens", "run_id"].rows() == [("bad", 220, "again")] * 3


def test_skipped_rows_are_not_asked(judged, llm):
    judged.add_eval_task(EvalTask(**TASK, skip_function=lambda row: row["size"] < 3))
    assert judged.run_judges_async()["j"].data["original_id"].to_list() == ["3"]
    assert len(llm.requests) == 1


def test_a_judge_that_cannot_go_on_says_why(judged, llm, caplog):
    llm.script = lambda request: Fail(401, "Wrong key.")
    assert len(judged.run_judges()["j"]) == 0
    assert judged.last_run.short
    assert "api_key_env" in caplog.text


def test_a_judge_is_updated_unless_duplicates_are_skipped(judged, llm):
    judged.add_judge("j", prompt="Second.", on_duplicate="skip", **llm.judge())
    assert judged.get_judge("j").prompt.prompt == "Judge it."
    judged.add_judge("j", prompt="Third.", **llm.judge())
    assert [(name, judge.prompt.prompt) for name, judge in judged.get_judge_list()] == [("j", "Third.")]


def test_a_copy_sends_a_key_only_once_its_endpoint_is_trusted(evaluator, llm, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "made-up-key")
    evaluator.add_judge("j", prompt="Judge it.", api_key_env="MY_KEY", **llm.judge())
    evaluator.export(tmp_path / "out", format="parquet")
    copy = MetaEvaluator(tmp_path / "out", load=True)
    copy.run_judges()
    assert llm.requests == []
    copy.trust_endpoint("j")
    assert len(copy.run_judges()["j"]) == 3


def test_what_the_commands_print_is_returned(judged, tmp_path):
    judged.run_judges()
    labels = ratings_file(tmp_path, original_id=[1, 2], verdict=["good", "bad"])
    judged.add_external_annotation_results(labels, "ann", random_sample=True)
    folder = judged.project_dir
    assert judged.score() == calibrant("score", folder, "--json").json
    assert judged.estimate("verdict", "j") == calibrant("estimate", folder, "verdict", "--judge", "j", "--json").json
    assert judged.source("j") == calibrant("source", folder, "j").out
    assert judged.project.tokens.check("rest", judged.create_token("app")).name == "app"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"data_format": "jsno"}, 'Did you mean "json"'), ({"data_filename": "../rows.json"}, "without a folder")],
)
@pytest.mark.folder
def test_a_save_that_cannot_be_done_writes_nothing(evaluator, arguments, cause):
    with pytest.raises(CalibrantError, match=cause):
        evaluator.save_state(**arguments)
    assert files_in(evaluator.project_dir) == {}
