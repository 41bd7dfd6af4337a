import gzip
import json
import math
import os
import subprocess
import sys

import httpx
import pytest
from google.rpc.status_pb2 import Status

from calibrant.monitoring.pending import judge_pending
from calibrant.monitoring.traces import collect_traces
from calibrant.server import otlp
from calibrant.ui.monitoring.snippets import INSTRUMENTING, Snippets
from tests.support.spans import STEPS, TRACE, agent_run, request
from tests.support.traffic import EVAL, deploy, rest_server

TRACES = "/api/projects/sample/otlp/v1/traces"
APPLICATION = """
import sys, openai
from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor as GenAI

def ask(question):
    with provider.get_tracer("shop").start_as_current_span("handle"):
        messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": question}]
        print(client.chat.completions.create(model="scripted", messages=messages).choices[0].message.content)

client = openai.OpenAI(base_url=sys.argv[1], api_key="sk-never-stored")
ask("Through OpenInference?")
OpenAIInstrumentor().uninstrument()
GenAI().instrument(tracer_provider=provider)
ask("Through GenAI?")
"""


@pytest.fixture
def client(project, llm):
    deploy(project, llm)
    headers = {"Authorization": f"Bearer {project.tokens.create('rest', '')}", "Content-Type": otlp.JSON}
    with rest_server(project.place.parent) as url, httpx.Client(base_url=url, headers=headers, timeout=60) as client:
        yield client


@pytest.mark.skipif(sys.platform == "win32", reason="the snippet needs bash")
def test_the_snippets_send_a_real_clients_calls_through_the_real_exporter(project, llm, client):
    judge = deploy(project, llm, "Höflich, 丁寧 $x")
    settings = Snippets(project, judge, str(client.base_url)).opentelemetry()
    variables = {
        "CALIBRANT_TOKEN": client.headers["Authorization"].split()[1],
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        "OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental",
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "span_only",
    }
    command = ["bash", "-c", settings + '"$@"', "-", sys.executable, "-c", INSTRUMENTING + APPLICATION]
    ran = subprocess.run(
        [*command, llm.judge()["api_base"]], env=os.environ | variables, capture_output=True, text=True
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    collect_traces(project, math.inf)
    logs = sorted(project.rows.scan("logs"), key=lambda log: log.cells["question"], reverse=True)
    assert [log.cells["question"] for log in logs] == ["Through OpenInference?", "Through GenAI?"]
    assert [log.cells["answer"] for log in logs] == ran.stdout.splitlines()
    assert [log.cells["steps"] for log in logs] == [STEPS[:1]] * 2
    assert judge_pending(project).judged == 2


def test_json_with_hex_ids_is_on_disk_when_it_is_acknowledged(project, client):
    body, headers = gzip.compress(json.dumps(request(*agent_run())).encode()), {"Content-Encoding": "gzip"}
    reply = client.post(TRACES, content=body, headers=headers | {otlp.EVALS_HEADER: EVAL})
    assert (reply.status_code, reply.json(), len(project.traces.spans(TRACE))) == (200, {}, 4)
    collect_traces(project, math.inf)
    assert client.get(f"/api/projects/sample/logs/{TRACE}").json()["status"] == "pending"
    assert client.post(TRACES, json={}).json() == {}


def test_a_bad_span_or_a_misspelt_judge_costs_no_other_span(project, client):
    reply = client.post(TRACES, json=request({"name": "no id"}, *agent_run()), headers={otlp.EVALS_HEADER: EVAL[1:]})
    partial = reply.json()["partialSuccess"]
    assert (reply.status_code, partial["rejectedSpans"], len(project.traces.spans(TRACE))) == (200, "1", 4)
    assert "traceId" in partial["errorMessage"] and EVAL in partial["errorMessage"]


def test_refusals_have_the_protocols_statuses_and_bodies(project, client, monkeypatch):
    monkeypatch.setattr(otlp, "LARGEST_REQUEST", 50_000)
    monkeypatch.setattr(otlp, "MOST_SPANS", 3)
    packed = {"Content-Encoding": "gzip"}
    for body, headers, status in [
        (b"{}", {"Authorization": "Bearer wrong"}, 401),
        (b"{", {}, 400),
        (b"[]", {}, 400),
        (b'{"resourceSpans": 1}', {}, 400),
        (b"[" * 40_000, {}, 400),
        (b"{}", packed, 400),
        (gzip.compress(b"{}")[:-3], packed, 400),
        (b" " * 50_001, {}, 413),
        (gzip.compress(b" " * 50_001), packed, 413),
        (json.dumps(request(*agent_run())), {}, 413),
        (b"{}", {"Content-Type": "text/plain"}, 415),
        (b"{}", {"Content-Encoding": "br"}, 415),
    ]:
        reply = client.post(TRACES, content=body, headers=headers)
        assert (reply.status_code, list(reply.json())) == (status, ["message"]), (body[:20], headers)
    reply = client.post(TRACES, content=b"\xff\xff", headers={"Content-Type": otlp.PROTOBUF})
    assert (reply.status_code, reply.headers["content-type"]) == (400, otlp.PROTOBUF)
    assert "ExportTraceServiceRequest" in Status.FromString(reply.content).message
    assert project.traces.without_log() == (0, 0)
