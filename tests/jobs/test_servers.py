"""Several servers on one PostgreSQL database. Each is a set of connections of its own, which a test can end."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import pytest

from calibrant import Calibrant, jobs
from calibrant.alignment.build import align, align_jobs, build_job
from calibrant.alignment.planning import order_for
from calibrant.errors import ConnectionLost
from calibrant.judging.batches.upkeep import attend
from calibrant.judging.engine import Run
from calibrant.judging.locks import no_judge_answers
from calibrant.judging.run_list import recent_runs, run_jobs
from calibrant.judging.yaml_file import load_judges
from calibrant.llm import keys
from calibrant.models.jobs import Relay
from calibrant.models.labelling import LabellingPlan
from calibrant.models.runs import RunOptions
from calibrant.monitoring.cap import change_cap
from calibrant.monitoring.pending import judge_due
from calibrant.server.loop import background
from calibrant.server.orphans import Orphans, take_over
from calibrant.server.workspace import Workspace
from calibrant.store import Project, place_of
from calibrant.tracing.warn import TraceWarning
from tests.support import aligning
from tests.support.builders import add_labels, add_rows
from tests.support.judging import add_judge, fill, number_of, results, wait_until
from tests.support.labelling import desk_of, entry
from tests.support.scripted_batches import ScriptedBatches
from tests.support.scripted_llm import Fail
from tests.support.traffic import EVAL, add_logs, deploy, log_body, rest_server


@pytest.fixture
def servers(database, project, monkeypatch):
    """One project, as two servers have it open."""
    for module in ("server.orphans", "monitoring.claims", "judging.judge_run"):
        monkeypatch.setattr(f"calibrant.{module}.GRACE", 0.1)
    joint = "&" if "?" in str(database) else "?"
    opened = [Project.open(place_of(f"{database}{joint}application_name={name}") / "sample") for name in ("one", "two")]
    yield opened
    for each in opened:
        each.close()


def cut_off(project):
    """Ends that server's connections, and no others."""
    import psycopg

    own = "datname = current_database() AND application_name = current_setting('application_name')"
    with psycopg.connect(str(project.place.parent)) as connection:
        connection.execute(
            f"SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE {own} AND pid != pg_backend_pid()"
        )


def lose_a_reply(project, monkeypatch, to):
    """The connection breaks between the commit of the next write to that topic, and its reply."""
    backend = type(project.db.backend)
    commit, left = backend.commit, [True]

    def commit_and_break(self, connection):
        topics = connection.get_execution_options()["transaction"].topics
        commit(self, connection)
        if any(topic.startswith(to) for topic in topics) and left and left.pop():
            connection.exec_driver_sql("SELECT pg_terminate_backend(pg_backend_pid())")

    monkeypatch.setattr(backend, "commit", commit_and_break)


def killed(project, llm, after, **options):
    """The record of a run whose process died once that many calls were stored."""
    run, script = Run(project, RunOptions(concurrency=1, **options)), llm.script
    first = run.job.record

    def stop_in_time(request):
        run.control.stopping = len(llm.requests) == after
        return script(request)

    llm.script = stop_in_time
    run.execute()
    llm.script = script
    project.jobs.add(first)
    return run_jobs(project)[0]


def left(project, at_once=True, **options):
    """The same, of one that died at once, or else just before its end."""
    run = Run(project, RunOptions(**options))
    first = run.job.record
    run.control.stopping = at_once
    run.execute()
    project.jobs.add(first)
    return run_jobs(project)[0]


def taken_over(project, job):
    take_over(project, job)
    wait_until(lambda: not jobs.running_here(project, job))
    return recent_runs(project)[0].report


def test_a_run_goes_on_with_its_limit_and_pays_for_no_row_again(servers, llm):
    one, two = servers
    fill(one, 12)
    add_judge(one, llm.judge())
    llm.script = lambda request: Fail(400) if len(llm.requests) == 3 else None
    job = killed(one, llm, after=6, limit=6, consistency=2)
    progress = taken_over(two, job).judges["j"]
    assert sorted(Counter(map(number_of, llm.requests)).values()) == [1, 2, 2, 2, 2, 2]
    assert (progress.total, progress.answered, progress.failed, progress.calls) == (6, 5, 1, 11)
    assert not run_jobs(one)[0].relay.is_open
    take_over(one, job)  # a server that was slower
    assert len(llm.requests) == 11


def test_a_run_goes_on_within_its_budget_and_its_rows(servers, llm):
    one, two = servers
    fill(one, 60)
    add_judge(one, llm.judge(model="gpt-4o-mini"))
    report = taken_over(two, killed(one, llm, after=8, max_cost=0.0004))
    each = report.cost / len(llm.requests)
    assert 0.0004 - 3 * each < report.cost <= 0.0004 and "budget" in report.judges["j"].halted
    llm.requests.clear()
    job = killed(one, llm, after=1, rows=tuple(range(1, 200)))
    add_rows(one, 5)
    assert taken_over(two, job).state == "done" and max(map(number_of, llm.requests)) <= 60


def test_a_server_without_the_key_says_so_and_leaves_the_run_to_one_that_has_it(servers, llm, monkeypatch):
    one, two = servers
    fill(one, 3)
    add_judge(one, llm.judge(), api_key_env="TEAM_KEY")
    monkeypatch.setitem(keys._pasted, endpoint := ("openai", llm.url), "key")
    job = killed(one, llm, after=1)
    del keys._pasted[endpoint]
    assert "TEAM_KEY is not set" in taken_over(two, job).error and not run_jobs(two)[0].under_way
    monkeypatch.setenv("TEAM_KEY", "key")
    report = taken_over(one, run_jobs(one)[0])
    assert (report.state, report.error, len(llm.requests)) == ("done", None, 3)


def test_a_run_waits_for_consent_and_for_trust(servers, llm, monkeypatch, tmp_path):
    one, two = servers
    fill(one, 3)
    monkeypatch.setenv("TEAM_KEY", "key")
    monkeypatch.setenv("CALIBRANT_TRUST_DIR", str(tmp_path / "one"))
    version = add_judge(one, llm.judge(), api_key_env="TEAM_KEY").version
    job = killed(one, llm, after=1)
    one.judges.distrust()
    assert "came from elsewhere" in taken_over(two, job).error and len(llm.requests) == 1
    one.judges.confirm(version)
    assert (taken_over(two, run_jobs(two)[0]).state, len(llm.requests)) == ("done", 3)

    (tmp_path / "checks.py").write_text("def check(answer):\n    return 'good'\n")
    (tmp_path / "judges.yaml").write_text("judges:\n  - id: code\n    python: checks:check\n")
    load_judges(one, tmp_path / "judges.yaml")
    job = left(one, judge_ids=("code",))
    monkeypatch.setenv("CALIBRANT_TRUST_DIR", str(tmp_path / "two"))
    assert "nobody has added or trusted" in taken_over(two, job).error and not results(two, "code")


def test_a_combined_judges_run_goes_on_and_asks_its_member_for_no_row_again(servers, llm):
    one, two = servers
    [task] = fill(one, 30)
    add_labels(one, task, "Ann", ["good", "bad"] * 15)
    llm.script = lambda request: request.valid(verdict="good" if number_of(request) % 2 else "bad")
    add_judge(one, llm.judge())
    Run(one, RunOptions()).execute()
    name = align(one, task.name, combine=True).judge
    add_rows(one, 6)
    llm.requests.clear()
    progress = taken_over(two, killed(one, llm, after=2, judge_ids=(name,))).judges[name]
    assert sorted(map(number_of, llm.requests)) == list(range(31, 37))
    assert (progress.total, progress.answered, progress.calls, len(results(two, name))) == (6, 6, 6, 36)


@pytest.mark.parametrize("sent", [False, True])
def test_a_run_through_batches_goes_on_and_sends_no_row_again(servers, sent):
    one, two = servers
    fill(one, 4)
    with ScriptedBatches() as provider:
        add_judge(one, provider.judge("openai", "gpt-4o-mini"))
        job = left(one, batch=True, limit=3, at_once=not sent)
        report = taken_over(two, job)
        assert (report.state, report.judges["j"].batched, len(provider.batches)) == ("done", 3, 1)
        provider.finish()
        attend(one)
        assert len(provider.requests) == len(results(two)) == 3


def test_an_orphan_is_found_behind_any_number_of_later_runs(servers, llm):
    one, two = servers
    fill(one, 3)
    add_judge(one, llm.judge())
    job = killed(one, llm, after=1)
    with one.db.write():
        for number in range(60):
            one.jobs.add(job.replace(name=f"run-{number}", state="done", started_at=time.time(), relay=Relay()))
    orphans = Orphans()
    wait_until(lambda: orphans.attend(two, Event()) or two.jobs.find(job.name).state == "done")
    assert (len(llm.requests), len(run_jobs(two))) == (3, 10)


def test_no_server_takes_over_what_was_stopped_begun_anew_or_deadly(servers, llm):
    one, two = servers
    fill(one, 9)
    add_judge(one, llm.judge())

    def interrupt(report):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Run(one, RunOptions(limit=1)).execute(interrupt)
    for end in (lambda job: jobs.stop(two, job), lambda job: Run(two, RunOptions(limit=1)).execute()):
        llm.requests.clear()
        job = killed(one, llm, after=1)
        assert job.orphaned
        end(job)
        assert not any(job.orphaned for job in run_jobs(two))
    llm.requests.clear()
    job = killed(one, llm, after=1)
    for _ in range(2):
        one.jobs.add(job.replace(state="running"))
        job = run_jobs(two)[0]
    assert "died 3 times" in taken_over(two, job).error and not run_jobs(two)[0].orphaned


def test_an_owner_that_is_cut_off_stores_what_it_paid_for_and_another_server_finishes(servers, llm):
    one, two = servers
    fill(one, 12)
    add_judge(one, llm.judge())
    answer = Event()
    llm.script = lambda request: answer.wait(60) and None
    run = Run(one, RunOptions(concurrency=2))
    with ThreadPoolExecutor() as pool:
        ended = pool.submit(run.execute)
        wait_until(lambda: len(llm.requests) == 2)
        cut_off(one)
        wait_until(lambda: run.control.stopping)
        answer.set()
        with pytest.raises(ConnectionLost, match="answers so far are kept"):
            ended.result()
    assert len(llm.requests) == len(list(two.calls.history())) == 2
    with background(Workspace(two.place)):
        cut_off(two)
        wait_until(lambda: recent_runs(one)[0].report.state == "done")
    assert sorted(map(number_of, llm.requests)) == list(range(1, 13))


def test_a_build_that_its_server_leaves_goes_on_elsewhere_and_can_be_stopped_from_anywhere(servers, llm, monkeypatch):
    one, two = servers
    aligning.fill(one, 24)
    order = order_for(one, "verdict", "openai/gpt-4o-mini", llm.url, max_cost=1)
    spent = []

    def build(spending, given):
        spent.append((given, spending.spent))
        spending.run("Asking", add_judge(one, llm.judge(model="gpt-4o-mini")).version, [1, 2])
        while not spending.job.stop.wait(0.01):
            spending.job.advance("Waiting")
        spending.job.advance("Waiting")

    monkeypatch.setattr("calibrant.alignment.build.build", build)
    job = build_job(one, order).start()
    wait_until(lambda: align_jobs(two)[0].step.doing == "Waiting")
    jobs.stop_all(lambda: None)
    take_over(two, align_jobs(two)[0])
    wait_until(lambda: len(spent) == 2)
    assert spent == [(order, 0), (order, pytest.approx(sum(call.cost for call in one.calls.history())))]
    jobs.stop(one, job.record)
    wait_until(lambda: align_jobs(one)[0].state == "stopped")
    assert len(llm.requests) == 2 and not align_jobs(one)[0].relay.is_open


def test_two_servers_judge_different_logs_side_by_side_within_one_cap(servers, llm, monkeypatch):
    monkeypatch.setattr("calibrant.monitoring.pending.BATCH", 3)
    one, _ = servers
    deploy(one, llm)
    change_cap(one, calls=14)
    add_logs(one, *(f"Answer {number}." for number in range(20)))
    both = Event()
    llm.script = lambda request: both.wait(60) and None
    with ThreadPoolExecutor() as pool:
        working = [pool.submit(judge_due, project, EVAL, Event()) for project in servers]
        wait_until(lambda: llm.in_flight == 6)
        with pytest.raises(jobs.BusyError), no_judge_answers(one, 0):
            pass
        both.set()
    assert [done.result() for done in working] == [False, False]
    assert len(llm.requests) == len({request.row for request in llm.requests}) == 14


def test_the_logs_of_a_server_that_died_are_judged_by_another(servers, llm):
    one, two = servers
    rater = deploy(one, llm).rater
    add_logs(one, "First.", "Second.")
    assert len(one.logs.claim(rater, 3, time.time(), 9, None)) == 2
    assert judge_due(two, EVAL, Event()) and (len(llm.requests), two.logs.lanes(rater)) == (2, set())


def test_dealing_waits_for_nobody_and_gives_no_row_to_two_people(servers):
    one, two = servers
    fill(one, 200)
    one.settings.save(LabellingPlan(people_per_row=1))
    ann, bob = desk_of(one, "ann"), desk_of(two, "bob")
    with ThreadPoolExecutor() as pool, one.db.write():  # her deal is not committed, and has the project's turn
        hers, his = ann.deal(), pool.submit(bob.deal).result(60)
    assert len(hers) == len(his) == 10 and not {*hers} & {*his}
    assert (ann.deal(), bob.deal()) == (hers, his)


def test_an_answer_and_a_label_whose_commit_was_not_heard_of_are_stored_once(servers, llm, monkeypatch):
    one, _ = servers
    [task] = fill(one, 3)
    add_judge(one, llm.judge())
    lose_a_reply(one, monkeypatch, to="calls")
    assert Run(one, RunOptions()).execute().done == len(llm.requests) == len(list(one.calls.history())) == 3
    desk = desk_of(one, "ann")
    label = entry(desk.deal()[0], (task, "good"))
    lose_a_reply(one, monkeypatch, to="labels")
    with pytest.raises(ConnectionLost):
        desk.record([label])
    desk.record([label])
    desk.deal()
    assert (len(list(one.ratings.history(rater=desk.person.rater))), desk.progress.done) == (1, 1)


def test_a_log_whose_commit_was_not_heard_of_is_sent_again_and_stored_once(servers, llm, monkeypatch, tmp_path):
    one, two = servers
    deploy(one, llm)
    headers = {"Authorization": f"Bearer {one.tokens.create('rest', '')}", "Idempotency-Key": "a"}
    with rest_server(two.place) as url, httpx.Client(headers=headers, timeout=60) as client:
        lose_a_reply(two, monkeypatch, to="logs")
        lost, again = (client.post(f"{url}/api/projects/{two.name}/logs", json=log_body()) for _ in range(2))
    assert (lost.status_code, lost.headers["Retry-After"], again.status_code) == (503, "5", 202)
    assert "postgresql" not in lost.text and one.rows.count("logs") == 1
    lose_a_reply(two, monkeypatch, to="logs")
    with pytest.warns(TraceWarning, match="is not taking logs"):
        tracing = Calibrant(str(two.place), queue_dir=tmp_path)
        tracing.queue_log({"question": "Why?"}, "Because.", [EVAL])
        wait_until(tracing.flush)
    assert one.rows.count("logs") == 2
