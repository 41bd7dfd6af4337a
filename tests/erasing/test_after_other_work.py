"""Erasing where it meets variants, reports, failure modes and spans."""

import json

import pytest

from calibrant import MetaEvaluator
from calibrant.erasing import delete_rows, erase_rows, redact
from calibrant.importing import Person, import_ratings, import_rows
from calibrant.models.jobs import JobRecord
from calibrant.models.notes import Group, Proposal
from calibrant.models.runs import JudgeProgress, RunReport
from calibrant.monitoring.spans import read_delivery, store_spans
from calibrant.monitoring.traces import collect_traces
from calibrant.notes.tasks import make_task
from tests.erasing.test_erasing import holding
from tests.support.builders import VERDICT, add_labels
from tests.support.command import calibrant
from tests.support.folders import bytes_kept
from tests.support.judging import add_judge
from tests.support.spans import TRACE, request, span
from tests.support.tables import table


def still_kept(project):
    """The files, or the schema, with the name in them."""
    if project.folder:
        return holding(project.folder)
    return [project.name] if b"kowalski" in bytes_kept(project).lower() else []


@pytest.fixture
def evaluator(project):
    """Row 1 is about Kowalski, and has a second variant."""
    import_rows(project, table("id,question,answer\n1,I'm Jo Kowalski & cross,Fine\n2,Hello,Hi\n2 [old],Hey,Ho\n"))
    project.settings.save(project.layout.replace(inputs=("question",), outputs=("answer",)))
    evaluator = MetaEvaluator(project.place, load=True)
    evaluator.add_variant("v2", lambda question: "Go away")
    yield evaluator
    evaluator.close()


def test_an_id_stands_for_all_of_its_variants(project, evaluator):
    assert delete_rows(project, "1 [v2]", dry_run=True).variants == ["1"]
    erased = delete_rows(project, ["1", "2"])
    assert (erased.rows, erased.variants) == (4, [])
    assert set(project.rows.keys()) == {"2 [old]", "2 [old] [v2]"}
    assert still_kept(project) == []


def test_an_id_that_no_row_has_alone_is_erased_and_known_afterwards(project):
    import_rows(project, table("id,variant,answer\n7,a,Yes\n7,b,No\n8,a,Yes\n8,b,Hm\n"))
    assert delete_rows(project, "7").rows == 2
    assert not delete_rows(project, "7").found


@pytest.mark.parametrize("erase", [lambda p: delete_rows(p, "1"), lambda p: redact(p, "Kowalski")])
@pytest.mark.folder
def test_a_report_in_the_folder_goes_and_an_edited_one_is_named(project, evaluator, erase):
    quoting = b"<script>var Kowalski</script><pre>I&#39;m Jo Kowalski &amp; cross</pre>"
    for name in ("own.html", "out/own.html", "edited.html"):
        project.view_files.write_report(project.folder / name, quoting)
    project.view_files.write_report(project.folder / "clean.html", quoting.partition(b"<pre>")[0])
    (project.folder / "edited.html").write_bytes(quoting + b"Mine")
    erased = erase(project)
    assert (erased.files, erased.left) == (["out/own.html", "own.html"], ["edited.html"])


@pytest.mark.folder
def test_the_report_command_takes_any_kind_of_judge_and_is_remembered(project, evaluator):
    add_labels(project, project.tasks.save(VERDICT), "ann", ["good", "bad"])
    evaluator.add_judge("rules", function=lambda answer: "good")
    evaluator.run_judges("rules")
    assert calibrant("score", project.place, "--report", project.folder / "scores.html").status == 0
    assert "Python function: " in (project.folder / "scores.html").read_text("utf-8")
    assert project.view_files.is_own("scores.html")


def test_a_name_leaves_failure_modes_and_all_that_repeats_them(project, evaluator, llm):
    project.settings.save(Proposal(groups=(Group(name="Curt", description="It was curt with Kowalski."),)))
    project.failure_modes.ensure("Rude", "It is rude, as to Kowalski.")
    make_task(project, "Rude")
    project.tuning.save_draft(add_judge(project, llm.judge()).rater, {"prompt": "Mind how it treats Kowalski."})
    delete_rows(project, "1")
    assert still_kept(project) == []
    assert project.tasks.all()[0].guidelines.endswith("It is rude, as to [redacted].")


def test_a_key_in_a_span_s_input_is_redacted(project):
    spans = request(span(1, 0, {"input.value": json.dumps({"kowalski@example.org": "admin"})}))
    store_spans(project, read_delivery(spans).spans, [])
    redact(project, "kowalski")
    assert still_kept(project) == []


@pytest.mark.parametrize("ids", [None, "{n}", "kowalski-{n}"])
def test_a_file_that_comes_again_finds_its_redacted_rows(project, ids):
    def lines(*names, more=""):
        own = [f"{ids.format(n=n)}," if ids else "" for n in range(len(names))]
        body = "".join(
            f'{key}"I am {name}, hi",Hello {name}{more and ",good"}\n' for key, name in zip(own, names, strict=True)
        )
        return table(f"{'id,' * bool(ids)}question,answer{more}\n{body}")

    project.tasks.save(VERDICT)
    import_rows(project, lines("Kowalski", "Lee"))
    project.settings.save(project.layout.replace(inputs=("question",), outputs=("answer",)))
    redact(project, "Kowalski")
    assert import_ratings(project, lines("Kowalski", "Lee", more=",verdict"), Person("ann")).new_ratings == 2
    assert import_rows(project, lines("Kowalski", "Lee")).new_rows == 0
    assert still_kept(project) == []
    assert import_rows(project, lines("Kowalski", "Lee", "Smith")).new_rows == 1
    assert [row.cells["answer"] for row in project.rows.scan()] == ["Hello [redacted]", "Hello Lee", "Hello Smith"]


@pytest.mark.parametrize("meanwhile", [False, True])
def test_a_trace_is_erased_before_it_has_become_a_log(project, evaluator, meanwhile):
    delete_rows(project, "1")
    spans = read_delivery(request(span(1, 0, {"input.value": "I am Kowalski", "output.value": "Hi"}))).spans
    store_spans(project, spans, [])
    assert delete_rows(project, TRACE, dry_run=True).headline() == "Would erase 1 log."
    assert still_kept(project)
    if meanwhile:
        collect_traces(project, 1e12)
    assert (erase_rows(project, [], traces=[TRACE]) if meanwhile else delete_rows(project, TRACE)).logs == 1
    store_spans(project, spans, [])
    collect_traces(project, 1e12)
    assert (project.rows.count("logs"), still_kept(project)) == (0, [])
    assert not delete_rows(project, TRACE).found


@pytest.mark.parametrize("redacting", [False, True])
def test_a_job_s_report_and_error_lose_the_text_and_can_still_be_read(project, redacting):
    import_rows(project, table("id,answer\nkowalski,Dear Jo Kowalski\nlee,Dear Lee\n"))
    progress = JudgeProgress(version=1, failed=2, failures={"kowalski": "Refused.", "lee": "Too long."})
    progress.halted = "No account for Kowalski."
    report = RunReport(judges={"j": progress, "failures": JudgeProgress(version=1)}).model_dump(mode="json")
    error = "KeyError: 'Kowalski'"
    project.jobs.add(JobRecord(name="run-1", kind="run", title="j", state="stopped", report=report, error=error))
    redact(project, "Kowalski") if redacting else delete_rows(project, "kowalski")
    assert still_kept(project) == []
    job = project.jobs.find("run-1")
    after = RunReport.model_validate(job.report).judges["j"]
    assert (job.error, after.halted, after.failed) == ("KeyError: '[redacted]'", "No account for [redacted].", 2)
    assert after.failures == {"lee": "Too long."} | ({"[redacted]": "Refused."} if redacting else {})
