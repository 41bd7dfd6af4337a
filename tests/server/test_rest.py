import json
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from calibrant.models import Layout
from calibrant.monitoring.logs import LARGEST_LOG
from calibrant.monitoring.pending import judge_pending
from calibrant.store import Project
from tests.support.builders import FLAWS
from tests.support.command import calibrant
from tests.support.folders import bytes_kept
from tests.support.traffic import AWKWARD, EVAL, deploy, log_body, rest_server

LOGS = "/api/projects/sample/logs"


@pytest.fixture
def client(project, llm):
    deploy(project, llm)
    printed = calibrant("token", project.place).out
    headers = {"Authorization": f"Bearer {printed.removesuffix(chr(10))}"}
    with rest_server(project.place.parent) as url, httpx.Client(base_url=url, headers=headers, timeout=60) as client:
        yield client


@pytest.mark.parametrize("key", ["evaluation_metric_names", "evalFuncNames"])
def test_a_log_is_stored_as_sent_and_scored(project, client, key):
    accepted = client.post(LOGS, json={"inputs": {"Question ": "007", "user": 7}, "output": AWKWARD, key: [EVAL]})
    assert accepted.status_code == 202
    log = accepted.json()["id"]
    assert project.rows.find(log, "logs").cells == {"question": "007", "user": 7, "answer": AWKWARD}
    assert client.get(f"{LOGS}/{log}").json() == {"id": log, "status": "pending", "scores": [], "note": None}
    judge_pending(project)
    result = client.get(f"{LOGS}/{log}").json()
    assert result["status"] == "done"
    assert result["scores"] == [{"name": EVAL, "task": "verdict", "value": "good", "reason": "Because."}]


def test_a_judge_of_several_tasks_gives_a_score_for_each(project, client):
    project.tasks.save(FLAWS)
    log = client.post(LOGS, json=log_body()).json()["id"]
    judge_pending(project)
    scores = client.get(f"{LOGS}/{log}").json()["scores"]
    assert {score["task"]: score["value"] for score in scores} == {"verdict": "good", "flaws": ["FALSE"] * 3}


def test_every_request_without_this_projects_token_gets_the_same_refusal(project, client):
    other = Project.create(project.place.parent / "other")
    tokens = ["cal_wrong", other.tokens.create("rest", ""), project.tokens.create("invite", "ann")]
    log = client.post(LOGS, json=log_body()).json()["id"]
    replies = [client.post("/api/projects/absent/logs", json=log_body())]
    for header in ["", *(f"Bearer {token}" for token in tokens)]:
        replies.append(client.post(LOGS, content=b"not even JSON", headers={"Authorization": header}))
        replies.append(client.get(f"{LOGS}/{log}", headers={"Authorization": header}))
    assert {(reply.status_code, reply.text) for reply in replies} == {(401, replies[0].text)}


def test_a_token_is_stored_hashed_and_stops_working_when_revoked(project, client):
    secret = client.headers["Authorization"].split()[1].encode()
    assert secret not in bytes_kept(project)
    assert calibrant("token", project.place, "--list").out.startswith("Token 1, made")
    assert calibrant("token", project.place, "--revoke", 1).status == 0
    assert client.post(LOGS, json=log_body()).status_code == 401
    assert calibrant("token", project.place, "--revoke", 1).status == 1


def post_lines(client, lines):
    return client.post(f"{LOGS}/batch", content="\n".join(x if isinstance(x, str) else json.dumps(x) for x in lines))


def test_bad_logs_in_a_batch_cost_no_other_and_sending_it_again_stores_nothing_twice(project, client):
    alone = client.post(LOGS, json=log_body("first"), headers={"Idempotency-Key": "a"}).json()["id"]
    lines = [
        log_body("first", idempotency_key="a"),
        '{"output": ' + "[" * 5000,
        " \r",
        log_body(AWKWARD + "\0", idempotency_key="b", inputs={"question": "?", "nul\0": 1}),
        log_body("another", idempotency_key="b"),
        log_body(evals=["nobody"]),
        log_body("x" * LARGEST_LOG),
        log_body("last", idempotency_key="c"),
    ]
    results, again = (post_lines(client, lines).json()["results"] for _ in range(2))
    assert [result["status"] for result in results] == [202, 422, 202, 422, 422, 413, 202] and again == results
    assert (results[0]["id"], results[4]["unknown_evals"]) == (alone, ["nobody"])
    assert [row.cells["answer"] for row in project.rows.scan("logs")] == ["first", AWKWARD + "\0", "last"]


def test_a_batch_past_its_limits_or_without_a_token_is_refused_whole(project, client):
    assert post_lines(client, [log_body()] * 1001).status_code == 413
    assert post_lines(client, [log_body("x" * 900_000)] * 12).status_code == 413
    assert post_lines(client, []).json() == {"results": []}
    del client.headers["Authorization"]
    assert (post_lines(client, [log_body()]).status_code, project.rows.count("logs")) == (401, 0)


REFUSED = [
    *((log_body(json.loads("[" * depth + "]" * depth)), 422, "nested more than 50") for depth in (51, 199, 300)),
    (log_body(evals=["Coverage - Continous (LLM)"]), 422, f'Did you mean "{EVAL}"'),
    (log_body(inputs={"query": "Why?"}), 422, 'lacks the input "question"'),
    ({"inputs": {"question": "Why?"}}, 422, "output"),
    (log_body(evaluation_metrics=[EVAL]), 422, "evaluation_metrics"),
    (log_body(evaluation_metric_names=EVAL), 422, "list"),
    (log_body(float("nan")), 422, "not valid JSON"),
    (log_body("\ud800"), 422, "not valid JSON"),
    ([], 422, '"inputs"'),
    ("[" * 100_000, 422, "nested more than 50"),
    ('{"inputs": {', 422, "not valid JSON"),
    (log_body("x" * LARGEST_LOG), 413, "1 MB"),
]


def test_bad_requests_are_refused_with_the_cause_and_store_nothing(project, client):
    for body, status, cause in REFUSED:
        reply = client.post(LOGS, content=body if isinstance(body, str) else json.dumps(body))
        assert reply.status_code == status and cause in reply.json()["error"], reply.text
    assert project.rows.count("logs") == 0
    assert client.get(f"{LOGS}/r1").status_code == 404, "a row of the data set is no log"
    assert client.get("/api/projects").status_code == 404


def test_several_response_columns_take_an_object(project, client):
    project.settings.save(Layout(columns=("question", "a", "b"), inputs=("question",), outputs=("a", "b")))
    assert 'keys "a", "b"' in client.post(LOGS, json=log_body("text")).json()["error"]
    log = client.post(LOGS, json=log_body({"a": "one", "b": "two"})).json()["id"]
    assert project.rows.find(log, "logs").cells == {"question": "Why?", "a": "one", "b": "two"}
    assert judge_pending(project).judged == 1


def test_retries_with_one_key_make_one_log_even_at_the_same_moment(project, client):
    def post(number):
        body = log_body(f"Answer {number % 5}") if number % 7 else log_body(evals=["nobody"])
        return client.post(LOGS, json=body, headers={"Idempotency-Key": f"key {number % 5}"})

    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(post, range(50)))
    assert [reply.status_code for reply in replies] == [202 if number % 7 else 422 for number in range(50)]
    stored = {row.original_id: row.cells["answer"] for row in project.rows.scan("logs")}
    assert len(stored) == 5
    assert all(stored[reply.json()["id"]] == f"Answer {n % 5}" for n, reply in enumerate(replies) if n % 7)
    reused = client.post(LOGS, json=log_body("Another"), headers={"Idempotency-Key": "key 1"})
    assert reused.status_code == 422 and "Idempotency-Key" in reused.text


def test_a_log_keeps_the_time_of_its_call_unless_that_lies_ahead(project, client):
    for at in (1_700_000_000, time.time() * 1000):
        client.post(LOGS, json=log_body(logged_at=at))
    past, future = project.logs.traffic(project.judges.get(EVAL).rater)["logged_at"]
    assert past == 1_700_000_000 and future <= time.time()


def test_the_description_needs_no_token_and_matches_the_replies(client):
    described = client.get("/api/openapi.json", headers={"Authorization": ""}).json()
    schemas = described["components"]["schemas"]
    log = client.post(LOGS, json=log_body()).json()
    paths = ("logs", "logs/batch", "logs/{id}", "otlp/v1/traces")
    assert set(described["paths"]) == {f"/api/projects/{{name}}/{path}" for path in paths}
    assert log_body().keys() <= schemas["NewLog"]["properties"].keys()
    assert log.keys() == schemas["Accepted"]["properties"].keys()
    assert client.get(f"{LOGS}/{log['id']}").json().keys() == schemas["LogResult"]["properties"].keys()
