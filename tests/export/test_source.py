import ast
import json
import os
import subprocess
import sys
from itertools import product

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from calibrant.export.source.literals import literal
from calibrant.judging.answer_form import AnswerForm
from calibrant.judging.engine import run
from calibrant.judging.results import row_results
from calibrant.judging.saving import save_judge
from calibrant.models import Layout, LlmSpec
from calibrant.models.runs import RunOptions
from calibrant.projects.judge_config import JudgeConfig
from calibrant.tasks import Choice, Scale, Task
from calibrant.ui.monitoring.snippets import Snippets
from tests.judging.test_answer_form import QUOTATIONS, QUOTING_REPLIES
from tests.support import warm
from tests.support.builders import FLAWS, NOTE, QUALITY, VERDICT, add_answers, add_labels, add_rows
from tests.support.chats import WITH_TOOLS, behind_policy
from tests.support.command import calibrant
from tests.support.minilm import needs_minilm
from tests.support.scripted_llm import Fail, unsure
from tests.support.traffic import AWKWARD, EVAL, deploy

WITHOUT_CALIBRANT = """
import json, runpy, sys
absent = ["calibrant", "instructor", "streamlit", "polars", "sqlalchemy"]
sys.modules.update(dict.fromkeys(absent + [name for name in sys.modules if name.partition(".")[0] in absent]))
jobs = json.load(sys.stdin)
results = {}
for file, rows in jobs.items():
    evaluate = runpy.run_path(file)["evaluate"]
    results[file] = [evaluate(**row) for row in rows]
print(json.dumps(list(results.values())))
"""
ANSWERS = [AWKWARD, "A plain answer.", [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yo"}]]
ANSWERS += [WITH_TOOLS]


def source(project, judge_id):
    finished = calibrant("source", project.place, judge_id)
    assert finished.status == 0, finished.err
    return finished.out


def run_exported(project, tmp_path, judge_ids, **env):
    rows = [row.cells for row in project.rows.scan()]
    jobs = {}
    for number, judge_id in enumerate(judge_ids):
        (file := tmp_path / f"judge{number}.py").write_text(source(project, judge_id), encoding="utf-8")
        jobs[str(file)] = rows
    # Neither a name that is missing nor an import that is left over.
    linted = subprocess.run(
        [sys.executable, "-m", "ruff", "check", "--isolated", "--select=F", *jobs], capture_output=True, text=True
    )
    assert linted.returncode == 0, linted.stdout
    command = [*warm.PYTHON, "-c", WITHOUT_CALIBRANT]
    done = subprocess.run(command, input=json.dumps(jobs), capture_output=True, text=True, env=os.environ | env)
    assert done.returncode == 0, done.stderr
    return dict(zip(judge_ids, json.loads(done.stdout), strict=True))


def run_deployed(project, judge_ids):
    results = {}
    for judge_id in judge_ids:
        run(project, RunOptions(judge_ids=(judge_id,), concurrency=1))
        version = project.judges.get(judge_id).version
        results[judge_id] = [
            {task.name: task.kind.to_cell(result.answers[task.id]) for task in version.tasks}
            | {"reason": result.reason}
            for result in row_results(project, version)
        ]
    return results


def sent(llm):
    """The distinct requests so far, which are then forgotten."""
    seen = {json.dumps(request.body, sort_keys=True) for request in llm.requests}
    llm.requests.clear()
    return seen


def assert_same_as_deployed(project, llm, tmp_path, **env):
    judge_ids = [judge.id for judge in project.judges.all()]
    deployed = run_deployed(project, judge_ids)
    requests = sent(llm)
    assert run_exported(project, tmp_path, judge_ids, **env) == deployed
    assert sent(llm) == requests
    return deployed


def with_recipe(project, llm, judge_id, task, recipe, **fields):
    spec = LlmSpec(prompt="Judge it.", inputs=("question",), outputs=("answer",), **llm.judge() | fields)
    project.judges.save(
        judge_id, spec.replace(recipe={"name": "examples" if "examples" in recipe else "plain", **recipe}), [task]
    )


def test_exported_judges_send_the_same_prompts_and_give_the_same_answers(project, llm, tmp_path, monkeypatch):
    add_rows(project, 4, answer=lambda n: ANSWERS[n - 1], topic=lambda n: f"topic {n}")
    odd = Task(name="Coverage - Continuous", kind=Choice.of(['say "hi"', "it's {answer}"]))
    *_, quality, _ = (project.tasks.save(task) for task in (odd, FLAWS, QUALITY, NOTE))
    prompt = 'Mind \'\'\' and """ and \\ and {"json": 1}.\n\nOn {topic}: {question} {answer}'
    monkeypatch.setenv("JUDGE_KEY", "sk-never-in-the-file")
    judges = {
        EVAL: {"temperature": 0.3, "api_key_env": "JUDGE_KEY", "extra_headers": {"X-Team": "t-${JUDGE_KEY}"}},
        "only schemas": {"structured_outputs_fallback": False, "max_tokens": 99},
        "instructor": {"answering_method": "instructor"},
        "xml": {"answering_method": "xml", "tasks": [odd.name, "quality"]},
        "anthropic": llm.judge("anthropic"),
        "no schemas": {"model": "plain", "tasks": [odd.name], "temperature": 0.0},
        "coding: utf-7\nraise SystemExit": {"model": "stumbles"},
    }
    for judge_id, config in judges.items():
        save_judge(project, JudgeConfig(**{"id": judge_id, "prompt": prompt, **llm.judge(), **config}))
    with_recipe(project, llm, "taught", quality, {"guidelines": [AWKWARD], "calibration": [[1, 5], [2, 4]]})

    def script(request):
        if request.body["model"] == "plain" and (
            request.schema or request.body.keys() & {"temperature", "response_format"}
        ):
            llm.requests.remove(request)  # which row meets the refusal depends on the order of asking
            return Fail(400, f"Not supported: {'temperature' if 'temperature' in request.body else 'response_format'}")
        if request.body["model"] == "stumbles" and "A first reply" not in request.text:
            return "Hmm."
        if request.body.get("temperature") == 0.3:
            assert request.headers["authorization"] == "Bearer sk-never-in-the-file"
            assert request.headers["x-team"] == "t-sk-never-in-the-file"
        else:
            assert "ambient" not in str(request.headers)
        quality = 5 if "plain answer" in request.row else 1
        return request.valid(quality=quality, Coverage_Continuous=odd.kind.names[quality % 5], reason=AWKWARD[:20])

    llm.script = script
    deployed = assert_same_as_deployed(project, llm, tmp_path, OPENAI_API_KEY="sk-ambient")
    assert [row["quality"] for row in deployed[EVAL]] == [1, 5, 1, 1]
    assert [row["quality"] for row in deployed["taught"]] == [2, 4, 2, 2]
    assert "sk-never" not in source(project, EVAL)


def test_every_form_is_exported_without_the_code_for_chats(project, llm, tmp_path):
    add_rows(project, 3, answer=lambda n: [AWKWARD, {"a": [1, "é"]}, "Stumble."][n - 1])
    verdict, *_ = (project.tasks.save(task) for task in (VERDICT, FLAWS, QUALITY))
    for form, model in (("answer_only", "gpt-6-luna"), ("mean", "scripted"), ("most_likely", "scripted")):
        settings = {"form": form, "parameters": {"seed": 1}, "prompt": "Mind this. " * 50 + "{answer} Is it so?"}
        save_judge(project, JudgeConfig(id=form, **settings, **llm.judge(model=model)))
    example = {"cells": {"question": "Why?", "answer": "So."}, "value": "1", "stratum": "1", "comment": "Fine."}
    reweighting = {"outcomes": ["1", "2"], "slopes": [[1, 0], [0, 1]], "intercepts": [2, 0]}
    recipe = {"examples": [example], "fixed": True, "shots": 1, "room": 9000, "reweighting": reweighting}
    with_recipe(project, llm, "taught", verdict, recipe, form="most_likely")
    slots = '", "flaws": {"rude":', {" true": 0.4, " false": 0.6}, ', "wrong":', " true", ', "long":', " false"
    rest = *slots, '}, "quality": ', {"1": 0.1, "5": 0.5, "3": 0.4}, "}"
    reply = unsure('{"verdict": "', {"good": 0.3, "bad": 0.7}, *rest)
    off = {"verdict": "so-so"}
    llm.script = lambda request: off if "Stumble" in request.row and "first reply" not in request.row else reply
    deployed = assert_same_as_deployed(project, llm, tmp_path)
    said = {name: (rows[0]["verdict"], rows[0].get("quality")) for name, rows in deployed.items()}
    assert said == {"answer_only": ("good", 1), "mean": ("bad", 4), "most_likely": ("bad", 5), "taught": ("good", None)}
    assert "def show_chat" not in source(project, "mean") and "fastembed" not in source(project, "taught")


def test_an_exported_comparison_asks_in_both_orders(project, llm, tmp_path):
    project.settings.save(Layout(columns=("a", "b"), outputs=("a", "b")))
    project.rows.add([("1", {"a": "worse", "b": "better"}), ("2", {"a": "same", "b": "alike"})])
    project.tasks.save(Task(name="winner", kind=Choice.of(["model_a", "model_b", "tie"])))
    deploy(project, llm, both_orders=True)
    llm.script = lambda request: request.valid(winner="model_b" if 'name="b">\nbetter' in request.row else "model_a")
    run(project, RunOptions())
    (exported,) = run_exported(project, tmp_path, [EVAL]).values()
    assert [row["winner"] for row in exported] == ["model_b", "tie"]
    assert len(llm.requests) == 8 and len(sent(llm)) == 4


@needs_minilm
def test_examples_and_local_weights_are_exported_as_data(project, llm, tmp_path):
    from calibrant.alignment.build import align

    texts = [AWKWARD, "Thanks, glad to help.", "Go away, you fool.", "Happy to help!", "What a stupid question."]
    add_rows(project, 30, answer=lambda n: f"{texts[n % 5]} {n}" if n > 2 else behind_policy("Help?", texts[n]))
    task = project.tasks.save(VERDICT)
    add_labels(project, task, "ann", ["good" if n % 5 in (1, 3) else "bad" for n in range(1, 31)])
    add_labels(project, project.tasks.save(QUALITY), "ann", [n % 5 + 1 for n in range(1, 31)])
    add_labels(project, project.tasks.save(FLAWS), "ann", [("rude",) * (n % 5 in (2, 4)) for n in range(1, 31)])
    spec, *_ = (align(project, name, local=True).version.spec for name in ("verdict", "quality", "flaws"))
    project.judges.save("from before", spec.replace(recipe=spec.recipe.replace(reads_conversation=False)), [task])
    examples = [
        {"cells": {"question": "Why?", "answer": text}, "value": str(n % 2 + 1), "stratum": str(n % 2), "comment": text}
        for n, text in enumerate(texts)
    ]
    with_recipe(project, llm, EVAL, task, {"examples": examples, "shots": 3, "room": 9000})
    run_deployed(project, [EVAL])
    assert all(len(request.messages) == 8 for request in llm.requests)
    assert_same_as_deployed(project, llm, tmp_path)
    header = source(project, EVAL).split("\n\n")[0]
    assert "pip install litellm numpy fastembed" in header and "5 labelled examples" in header
    assert "sealed rows" in source(project, "verdict (local)")


def test_the_header_gives_the_model_version_and_scores_and_nothing_else_is_needed(project, llm):
    deploy(project, llm, rows=4)
    deploy(project, llm, prompt="Judge it well.")
    add_labels(project, project.tasks.get("verdict"), "ann", ["good", "good", "good", "bad"])
    run(project, RunOptions())
    text = source(project, EVAL)
    header = text.split("\n\n")[0]
    assert all(part in header for part in (EVAL, "version 2", "openai/scripted", "4 rows", "Accuracy: 75%"))
    imports = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Import | ast.ImportFrom)]
    packages = {(getattr(node, "module", None) or node.names[0].name).split(".")[0] for node in imports}
    assert packages - sys.stdlib_module_names == {"litellm"}
    assert not any(word in text for word in ("xml", "image_url", "logprobs")) and text.count("\n") < 200
    assert "def snap" not in text, "a choice needs none of a scale's code"


def test_an_exported_judge_reads_replies_as_the_deployed_one_does(project, llm):
    form = AnswerForm(deploy(project, llm, rows=1).version.tasks)
    exec(source(project, EVAL), brief := {})
    llm.script = lambda request: "{'reason': 'So.', 'verdict': 'good'}"
    run(project, RunOptions())
    llm.requests.clear()
    exec(source(project, EVAL), exported := {})  # now that its model has been seen to need the whole reader
    assert "read_reply" not in brief

    def outcome(read, *arguments):
        try:
            answers, reason = read(*arguments)
        except ValueError:
            return None
        return list(answers.values()), reason

    for reply, quotation in product([*QUOTING_REPLIES, '{"Verdict": " BAD "}', '{"verdict": 1}'], QUOTATIONS):
        reply = reply.replace("QUOTE", quotation)
        read = outcome(exported["read_reply"], reply, quotation, exported["TASKS"], "reason")
        assert read == outcome(form.read, reply, quotation)
        assert outcome(brief["read_object"], reply, quotation, brief["TASKS"], "reason") in (read, None)
    llm.script = lambda request: 'It only holds {"verdict": "good"} and no sum.'
    with pytest.raises(RuntimeError, match="more than one answer"):
        exported["evaluate"](question="Why?", answer='{"verdict": "good"}')
    assert len(llm.requests) == 2


def test_the_snippet_runs_the_downloaded_file(project, llm, tmp_path):
    judge = deploy(project, llm, task=Task(name="Coverage - Continuous", kind=Scale(min=0, max=1)))
    llm.script = lambda request: request.valid(Coverage_Continuous=0.25)
    (tmp_path / "judge.py").write_text(source(project, EVAL), encoding="utf-8")
    snippet = Snippets(project, judge, "").source()
    printed = subprocess.check_output([sys.executable, "-c", snippet], cwd=tmp_path, text=True)
    assert ast.literal_eval(printed) == {"Coverage - Continuous": 0.25, "reason": "Because."}


def test_an_imported_judge_has_no_source(project):
    add_rows(project, 1)
    add_answers(project, project.tasks.save(VERDICT), "old", ["good"])
    finished = calibrant("source", project.place, "old")
    assert (finished.status, finished.out) == (1, "") and "imported" in finished.err


TEXT = st.text(max_size=300) | st.text(" a\n'\"\\", min_size=100, max_size=300)
VALUES = st.recursive(
    TEXT | st.none() | st.floats(allow_nan=False, allow_infinity=False) | st.booleans(),
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(TEXT, inner),
    max_leaves=8,
)


@given(VALUES)
@example({"a long key " * 12: ""})
def test_a_literal_reads_back_as_the_same_value(value):
    assert ast.literal_eval(literal(value)) == value


def test_an_exported_judge_answers_in_todays_names_and_asks_as_before(project, llm, tmp_path):
    deploy(project, llm, rows=1)
    run(project, RunOptions())
    task, asked = project.tasks.get("verdict"), sent(llm)
    project.tasks.save(task.model_copy(update={"name": "call", "kind": task.kind.revised([(1, "bad"), (2, "good")])}))
    assert run_exported(project, tmp_path, [EVAL]) == {EVAL: [{"call": "bad", "reason": "Because."}]}
    assert sent(llm) == asked


def test_exporting_a_judge_whose_tasks_have_changed_stores_no_version(project, llm):
    deploy(project, llm)
    project.tasks.save(FLAWS)
    assert "flaws: not measured yet" in source(project, EVAL)
    assert len(project.judges.versions(EVAL)) == 1
