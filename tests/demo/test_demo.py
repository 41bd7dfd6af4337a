import json
import shutil
import socket
import time
from contextlib import closing
from dataclasses import replace

import pytest

from calibrant.analysis.evidence import Evidence
from calibrant.analysis.rates import estimate
from calibrant.annotation.session import LabellingSession
from calibrant.demo import MONITORED_JUDGE, build_demo
from calibrant.demo.recordings import recording_file, replay, write_recording
from calibrant.errors import FileError, InputError
from calibrant.files import read_table
from calibrant.judging.engine import run
from calibrant.judging.results import row_results
from calibrant.judging.saving import save_judge
from calibrant.models.runs import RunOptions
from calibrant.monitoring.audits import awaiting_labels
from calibrant.monitoring.rates import estimate_logs
from calibrant.projects.judge_config import JudgeConfig
from calibrant.server.site import DEMO_SOURCE
from calibrant.store import Project
from calibrant.store.logs import Logs
from tests.support.command import calibrant

DAY = 24 * 60 * 60


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket.socket, "connect", lambda *_: pytest.fail("The build used the network."))
        project = build_demo(DEMO_SOURCE, tmp_path_factory.mktemp("projects") / "demo")
    with closing(project):
        yield project


@pytest.fixture
def source(tmp_path):
    """A copy of the source files that lies inside the project's folder, as in a checkout."""
    return shutil.copytree(DEMO_SOURCE, tmp_path / "demo" / "source")


def test_it_has_every_kind_of_task_and_says_where_its_labels_came_from(demo):
    assert [task.kind.title for task in demo.tasks.all()] == ["choice", "multi-label", "scale", "text"]
    assert all(task.guidelines for task in demo.tasks.all())
    assert "model-labelled" in demo.about.notice
    readings = [person.name for person in demo.annotators.all() if person.model_labelled]
    assert sorted(readings) == ["Lenient reading", "Literal reading", "Strict reading"]


def test_a_visitor_starts_on_exactly_the_rows_that_nobody_has_labelled(demo):
    unlabelled = set(demo.rows.keys().values()) - set(demo.frames.labels(demo.tasks.get("behaviour"))["row"])
    assert len(unlabelled) == 20
    assert set(LabellingSession(demo, demo.annotators.ensure("visitor")).deal()[:20]) == unlabelled


def test_the_larger_judge_beats_the_smaller_and_falls_short_of_the_labels_own_agreement(demo):
    evidence = Evidence(demo, demo.tasks.all()[0])
    large, small = (evidence.answers(judge.version) for judge in demo.judges.all())
    assert evidence.blind.difference(large, small, "accuracy", names=("large", "small")).winner == "large"
    assert evidence.blind.score(large, "accuracy", rater="large").high < evidence.blind.human("accuracy").value


def test_a_judge_shows_its_prompt_and_what_the_model_said(demo):
    for judge in demo.judges.all():
        assert judge.version.spec.prompt.strip() == (DEMO_SOURCE / "prompt.md").read_text().strip()
        assert judge.version.spec.model == judge.id.lower()
        recorded = json.loads(recording_file(DEMO_SOURCE, judge.id).read_bytes().splitlines()[-1])
        said = json.loads(recorded["raw"])
        (result,) = row_results(demo, judge.version, rows=[demo.rows.find(recorded["original_id"]).id])
        assert (result.reason, result.answers[demo.tasks.get("behaviour").id]) == (said["reason"], said["behaviour"])
        assert (result.completion_tokens, result.seconds) == (recorded["completion_tokens"], None)


def test_nothing_waits_to_be_asked(demo):
    status = calibrant("status", demo.folder, "--json").json
    assert status["judges"] == {judge.id: {"answered": 120, "failed": 0} for judge in demo.judges.all()}
    assert Logs(demo.db).judges_due(time.time() + DAY) == []
    assert awaiting_labels(demo) == set()


def test_the_logs_cover_the_three_weeks_before_the_build(demo):
    times = Logs(demo.db).traffic(demo.judges.get(MONITORED_JUDGE).rater)["logged_at"]
    assert len(times) == 80
    assert [round((time.time() - at) / DAY) for at in (times.min(), times.max())] == [21, 0]


def test_the_labels_correct_the_rates_of_rows_and_of_logs(demo):
    task, version = demo.tasks.get("behaviour"), demo.judges.get(MONITORED_JUDGE).version
    for rates, counts in ((estimate(demo, task, version), (100, 120)), (estimate_logs(demo, task, version), (40, 80))):
        assert {(rate.labelled, rate.judged) for rate in rates} == {counts}
        assert all(rate.low < rate.value < rate.high for rate in rates)


def test_a_failed_build_leaves_the_folder_as_it_was(source):
    with (source / "labels.csv").open("a") as labels:
        labels.write("q999,Strict reading,answers,,,,\n")
    with pytest.raises(FileError, match="q999"):
        build_demo(source, source.parent)
    assert list(source.parent.iterdir()) == [source]


def test_it_builds_beside_its_source_and_never_over_a_project(source):
    with closing(build_demo(source, source.parent)) as project:
        project.annotators.ensure("visitor")
    with pytest.raises(InputError, match="already a project"):
        build_demo(source, source.parent)
    with closing(Project.open(source.parent)) as project:
        assert project.annotators.find("visitor")


def test_a_replay_stores_what_the_run_stored_failures_included(source, llm):
    with closing(build_demo(source, source.parent)) as project:
        live, replayed = (save_judge(project, JudgeConfig(id=name, prompt="Judge.", **llm.judge())) for name in "ab")
        keys = {name: project.rows.find(name).id for name in ("q001", "q002")}
        question = project.rows.find("q002").cells["question"]
        llm.script = lambda request: "No idea." if question in request.text else None
        run(project, RunOptions(judge_ids=("a",), rows=tuple(keys.values())))

        write_recording(project, "a", source)
        recording_file(source, "a").rename(recording_file(source, "b"))
        replay(project, replayed, source, keys)

        results = list(row_results(project, replayed.version))
        assert [result.status for result in results] == ["success", "parsing_error"]
        assert results == [replace(result, seconds=None) for result in row_results(project, live.version)]


def test_the_tutorials_file_has_enough_labels_to_align_a_judge():
    table = read_table(DEMO_SOURCE / "tutorial.csv")
    assert list(table.columns) == ["id", "question", "answer", "verdict"]
    assert (len(table), set(table.columns["verdict"])) == (40, {"correct", "wrong"})
