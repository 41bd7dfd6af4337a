"""Python functions as judges: running them, and trusting them."""

import shutil
import textwrap
from threading import Event

import psutil
import pytest

from calibrant import MetaEvaluator
from calibrant.errors import InputError
from calibrant.export.whole import export_project
from calibrant.judging.engine import run
from calibrant.judging.functions import answerer, process
from calibrant.judging.yaml_file import load_judges
from calibrant.models.runs import RunOptions
from calibrant.monitoring.pending import judge_pending
from calibrant.tasks import Choice, Task
from tests.support.builders import FLAWS, NOTE, QUALITY, VERDICT
from tests.support.command import calibrant
from tests.support.judging import answers, fill, results, run_one
from tests.support.traffic import add_logs


@pytest.fixture(autouse=True)
def _trust(tmp_path, monkeypatch):
    monkeypatch.setenv("CALIBRANT_TRUST_DIR", str(tmp_path / "trust"))


@pytest.fixture
def write(tmp_path):
    def write(source, options="", **others):
        for name, text in {"checks": source, **others}.items():
            (tmp_path / f"{name}.py").write_text(textwrap.dedent(text))
        (tmp_path / "judges.yaml").write_text(f"judges:\n  - id: j\n    python: checks:check\n    {options}\n")
        return tmp_path / "judges.yaml"

    return write


def test_a_function_runs_from_the_command_and_on_logs(project, write, tmp_path):
    (verdict,) = fill(project, expected=lambda n: "Answer 2.")
    (tmp_path / "word.txt").write_text("good")
    file = write(
        """
        def check(answer, expected="Yes"):
            print("a line that is no reply")
            word = open("word.txt").read()
            return {"verdict": word if answer == expected else "bad", "reason": answer, "confidence": 0.7}
        """
    )
    assert calibrant("run", project.place, "--judges", file, "--dry-run").status == 0
    assert not project.judges.all() and not (tmp_path / "trust").exists()
    assert calibrant("run", project.place, "--judges", file).status == 0
    assert answers(project, verdict) == {"r1": "bad", "r2": "good", "r3": "bad"}
    assert {(rating.reason, rating.confidence) for rating in project.ratings.of_rows([2])} == {("Answer 2.", 0.7)}
    add_logs(project, "Yes", evals=["j"])
    assert judge_pending(project).judged == 1
    assert verdict.decode(project.ratings.of_rows([4])[0].value) == "good"


def test_each_way_to_go_wrong_fails_only_its_row(project, write, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-0123456789abcdef")
    (verdict,) = fill(project, rows=10)
    source = """
        import os, re, sys
        def check(answer):
            n = int(answer[7:-1])
            if n == 1: raise KeyError(os.environ["MY_KEY"])
            if n == 2: re.match("(a*)*b", "a" * 60)
            if n == 3: os._exit(7)
            if n == 4: sys.exit(1)
            if n == 5: input()
            return {6: "god", 7: None, 8: object(), 9: {"answer": "good"}}.get(n, "good")
        """
    load_judges(project, write(source, "timeout: 0.5"))
    progress = run_one(project)
    assert (progress.answered, progress.failed, progress.halted) == (1, 9, None)
    causes = ["KeyError: '[hidden]' (in check: raise", "more than 0.5 seconds", "exit status 7", "SystemExit"]
    causes += ["EOFError", 'Did you mean "good"', "no answer", "returned a object", 'the keys "verdict"']
    for number, cause in enumerate(causes, 1):
        assert cause in results(project)[f"r{number}"].error
    assert answers(project, verdict)["r10"] == "good"


def test_a_function_that_always_swells_is_halted(project, write, monkeypatch):
    fill(project, rows=5)
    monkeypatch.setattr(answerer, "ENDINGS_TO_HALT", 2)
    monkeypatch.setattr(process, "SHARE_OF_MEMORY", 60e6 / psutil.virtual_memory().total)
    load_judges(project, write("import time\ndef check(answer):\n    held = b'x' * 80_000_000\n    time.sleep(60)"))
    progress = run_one(project)
    assert progress.failed == 2 and "hung or crashed" in progress.halted
    assert all("memory" in cause for cause in progress.failures.values())


def test_stop_ends_a_hung_function(project, write, tmp_path):
    fill(project)
    source = "import os, time\ndef check(answer):\n    os.mkdir(f'pid-{os.getpid()}')\n    time.sleep(600)"
    load_judges(project, write(source, "timeout: 600"))
    stop = Event()
    report = run(project, RunOptions(), stop=stop, on_progress=lambda _: any(tmp_path.glob("pid-*")) and stop.set())
    assert (report.state, report.done) == ("stopped", 0)
    assert not psutil.pid_exists(int(next(tmp_path.glob("pid-*")).name[4:]))


def test_every_kind_of_task_is_answered_from_several_processes(project, write):
    yes_no = Task(name="linked", kind=Choice.of(["yes", "no"]))
    tasks = fill(project, rows=6, tasks=(yes_no, FLAWS, QUALITY, NOTE), secret=str)
    source = """
        import asyncio
        async def check(**row):
            await asyncio.sleep(0)
            quality = int(row["answer"][7]) % 5 + 1
            return {"linked": False, "flaws": {"long", "rude"}, "quality": quality, "reason": sorted(row)}
        """
    load_judges(project, write(source))
    assert run_one(project, concurrency=2).answered == 6
    for name, result in results(project).items():
        assert [result.answers[task.id] for task in tasks] == ["no", ("rude", "long"), int(name[1]) % 5 + 1, ""]
        assert result.reason == "['answer', 'question']"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def check(anwser): ...", 'Did you mean "answer"'),
        ("import not_installed\ndef check(answer): ...", "No module named 'not_installed'"),
    ],
)
def test_a_function_that_cannot_be_called_halts_before_any_row(project, write, source, cause):
    fill(project)
    load_judges(project, write(source))
    assert cause in run_one(project).halted
    assert not results(project)


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("def check(:", "", "checks.py, line 1: This is not valid Python"),
        ("def checks(): ...", "", 'defines no "check". Did you mean "checks"'),
        ("def check(): ...", "model: m", 'line 4: "model" is not a known key'),
    ],
)
def test_a_faulty_entry_is_refused(project, write, source, options, cause):
    fill(project)
    with pytest.raises(InputError, match=cause):
        load_judges(project, write(source, options))


def test_the_version_follows_what_the_function_uses(project, write):
    (verdict,) = fill(project, rows=1)
    source = (
        "from words import WORD\nLIMIT = 1\nOTHER = 2\ndef other(): return OTHER\ndef check(): return LIMIT and WORD\n"
    )

    def version(source, word="good"):
        return load_judges(project, write(source, words=f"WORD = {word!r}"))[0].version.number

    assert version(source) == version(f"# A remark\n{source}") == version(source.replace("2", "3")) == 1
    assert (version(source.replace("1", "5")), version(source, "bad"), version(source)) == (2, 3, 1)
    write(source, words="WORD = 'bad'")
    assert "has been edited" in run_one(project).notes[0]
    assert answers(project, verdict) == {"r1": "good"}


def test_answers_may_use_an_outcomes_old_or_new_name(project, write):
    (verdict,) = fill(project, rows=2, tasks=[VERDICT])
    load_judges(project, write("def check(answer): return 'good' if '1' in answer else 'fine'"))
    project.tasks.save(verdict.model_copy(update={"kind": verdict.kind.revised([(1, "fine"), (2, "bad")])}))
    assert run_one(project).answered == 2
    assert {rating.value for rating in project.ratings.of_rows([1, 2])} == {"1"}


@pytest.mark.parametrize("way", ["copy", "export"])
@pytest.mark.folder
def test_code_from_elsewhere_is_not_even_imported_until_it_is_trusted(project, write, tmp_path, monkeypatch, way):
    fill(project)
    mark, theirs = tmp_path / "imported", tmp_path / "theirs"
    source = f"open({str(mark)!r}, 'w')\ndef check(): return 'good'"
    load_judges(project, write(source))
    load_judges(project, write(source.replace("good", "bad")))
    export_project(project, theirs) if way == "export" else shutil.copytree(project.folder, theirs)
    monkeypatch.setenv("CALIBRANT_TRUST_DIR", str(tmp_path / "another machine"))
    monkeypatch.chdir(theirs)
    (theirs / "json.py").write_text(source)

    refused = calibrant("run", theirs, "--trust-endpoints")
    assert refused.status == 3 and "calibrant trust" in refused.err
    opened = MetaEvaluator(theirs, load=True)
    add_logs(opened.project, "A log", evals=["j"])
    assert judge_pending(opened.project).waiting == 1
    asked = calibrant("trust", theirs, "j")
    assert asked.status == 1 and "return 'bad'" in asked.out and opened.source("j").strip() == asked.out.strip()
    assert not mark.exists()

    assert calibrant("trust", theirs, "j", "--yes").status == 0
    assert calibrant("run", theirs).status == 0 and mark.exists()
    opened.project.judges.use(opened.project.judges.versions("j")[0])
    assert "calibrant trust" in run_one(opened.project).halted
    opened.trust("j")
    assert run_one(opened.project).answered == 3
    opened.project.close()
