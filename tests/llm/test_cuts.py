"""A server that shortens prompts as Ollama does, and others that read them whole."""

import json

import pytest

from calibrant.judging.asking import Question, ask_all
from calibrant.judging.plan import prompter
from calibrant.judging.prompts import Example, Lesson
from calibrant.llm.catalog import count_tokens
from tests.support.judging import add_judge, fill, results, run_one
from tests.support.scripted_llm import Reply

SENTENCE = "The soup was cold. "
"""Five tokens."""


def ollama(context, keep=4, *, halves=True, named=True, thrift=1.0):
    """`thrift` is how many tokens its model needs for one of ours. Older releases do not halve."""

    def script(request):
        system, *turns = (round(thrift * count_tokens(m["content"], "gpt-4o")) + 5 for m in request.messages)
        while len(turns) > 1 and system + sum(turns) > context:
            del turns[0]
        if (read := system + sum(turns)) >= context:
            read = context - (context - keep) // 2 if halves else context
        return Reply(json.dumps(request.valid()), prompt_tokens=read, fingerprint="fp_ollama" if named else None)

    return script


def statuses(project, *tokens):
    fill(project, len(tokens), answer=lambda n: SENTENCE * int(tokens[n - 1] / 5))
    return lambda: run_one(project) and [result.status for result in results(project).values()]


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(("context", "keep"), [(2048, 4), (4096, 24), (16_000, 4), (64_000, 24), (3333, 5)])
def test_a_cut_prompt_fails_and_one_that_just_fits_passes(project, llm, context, keep, named):
    run = statuses(project, context * 0.98 - 150, context, 2 * context)
    add_judge(project, llm.judge())
    llm.script = ollama(context, keep, named=named)
    assert run() == ["success", "other_error", "other_error"]
    assert f"read only {context - (context - keep) // 2:,} tokens" in results(project)["r2"].error


@pytest.mark.parametrize("thrift", [0.9, 1.3])
def test_a_slight_cut_is_found_whatever_the_tokenizer(project, llm, thrift):
    run = statuses(project, 1850 / thrift, 2050 / thrift)
    add_judge(project, llm.judge())
    llm.script = ollama(2048, halves=False, thrift=thrift)
    assert run() == ["success", "other_error"]


def test_the_address_may_come_from_the_environment(project, llm, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", llm.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    run = statuses(project, 100, 5000)
    add_judge(project, {"llm_client": "openai", "model": "scripted"})
    llm.script = ollama(4096, named=False)
    assert run() == ["success", "other_error"]


@pytest.mark.parametrize(("examples", "named", "whole"), [(9, True, True), (10, True, False), (16, False, False)])
def test_dropped_examples_fail_the_call(project, llm, examples, named, whole):
    [task] = fill(project, 6)
    judge = add_judge(project, llm.judge())
    lesson = Lesson(examples=(Example({"question": "Why?", "answer": SENTENCE * 33}, {task.id: "good"}),) * examples)
    spec = judge.version.spec
    questions = [Question.about(prompter(spec, [task]), row.cells, lesson) for row in project.rows.scan()]
    llm.script = ollama(2048, named=named)
    calls = ask_all(project, spec, judge.connection, questions)
    assert [call.status == "success" for call in calls] == [whole] * 6


def test_ollama_is_not_asked_twice_about_a_size_that_it_has_read_whole(project, llm):
    statuses(project, *[1450] * 4)
    add_judge(project, llm.judge())
    llm.script = lambda r: Reply(json.dumps(r.valid()), "stop", 1536 + 17 * ("one two" in r.row), "fp_ollama")
    assert run_one(project, concurrency=1).answered == 4
    assert [request.body.get("max_tokens") for request in llm.requests] == [None, 1, None, None, None]


@pytest.mark.parametrize("llm_client", ["azure", "openai"])
def test_a_whole_row_with_a_round_count_passes(project, llm, llm_client):
    run = statuses(project, 3072)
    add_judge(project, llm.judge(llm_client, "gpt-4o"))
    llm.script = lambda request: Reply(json.dumps(request.valid()), prompt_tokens=3072)
    assert run() == ["success"]


def test_a_thrifty_tokenizer_of_another_script_is_no_cut(project, llm):
    fill(project, 1, answer=lambda n: "सूप ठंडा था और सेवा धीमी थी। " * 400)
    add_judge(project, llm.judge())
    llm.script = ollama(32_768, thrift=0.65)
    assert run_one(project).answered == 1
