import random

import pytest

from calibrant.alignment.build import align
from calibrant.alignment.judges import order_like
from calibrant.errors import InputError
from calibrant.export.source import judge_source
from calibrant.judging.estimates import estimate_run
from calibrant.judging.upkeep import delete_judge, what_would_go
from calibrant.llm.catalog import price
from calibrant.models import LlmSpec, Rating
from calibrant.models.alignments import Alignment
from calibrant.models.recipes import PromptedRecipe
from calibrant.models.runs import RunOptions
from calibrant.monitoring.cap import change_cap
from calibrant.monitoring.pending import judge_pending
from calibrant.monitoring.results import log_result
from calibrant.projects.sealing import sealing_of
from tests.support.builders import FLAWS, QUALITY, VERDICT, add_answers, add_labels, add_rows
from tests.support.command import calibrant
from tests.support.judging import add_judge, answers, fill, number_of, results, run_one
from tests.support.scripted_llm import COMPLETION_TOKENS, PROMPT_TOKENS, Fail
from tests.support.traffic import add_logs

COMBINED = "verdict (combined)"
OTHER = {"good": "bad", "bad": "good"}


def truth(number):
    return "bad" if number % 3 == 0 else "good"


def noisy(right, slips, seed):
    dice = random.Random(seed)
    return [OTHER[answer] if dice.random() < slips else answer for answer in right]


def labelled(project, rows):
    (task,) = fill(project, rows)
    right = [truth(number) for number in range(1, rows + 1)]
    add_labels(project, task, "Ann", right)
    return task, right


def combine(project, task="verdict", *judges):
    return align(project, task, combine=True, judges=judges)


def test_judges_that_err_apart_beat_the_best_of_them_and_one_that_guesses_is_left_out(project):
    task, right = labelled(project, 500)
    for seed in range(5):
        add_answers(project, task, f"j{seed}", noisy(right, 0.25, seed))
    add_answers(project, task, "coin", noisy(right, 0.5, 9))
    said = calibrant("align", project.place, "verdict", "--combine", "--json").json
    assert (said["judge"], said["gained"]) == (COMBINED, True)
    assert said["difference"]["low"] > 0 and said["difference"]["rows"] == len(said["sealed_ids"])
    assert [worth["judge"] for worth in said["members"] if not worth["weight"]] == ["coin"]
    stored = project.frames.answers(task, project.judges.get(COMBINED).version, extras=["confidence"])
    agrees = [task.decode(value) == truth(row) for row, value, _ in stored.sort("confidence").iter_rows()]
    assert sum(agrees[:50]) < sum(agrees[-50:]) == 50
    assert "Earns its cost?" in calibrant("align", project.place, "verdict", "--combine").out.replace("\n", " ")


@pytest.mark.parametrize(
    ("kind", "right", "biased"),
    [
        (VERDICT, truth, lambda n: OTHER[truth(n)]),
        (QUALITY, lambda n: 1 + n % 3, lambda n: 3 + n % 3),
        (
            FLAWS,
            lambda n: ("rude",) * (n % 2) + ("long",) * (n % 3 == 0),
            lambda n: ("rude",) * (1 - n % 2) + ("wrong",) + ("long",) * (n % 3 == 0),
        ),
    ],
)
def test_one_judge_alone_is_calibrated(project, kind, right, biased):
    (task,) = fill(project, 90, [kind])
    add_labels(project, task, "Ann", [right(n) for n in range(1, 81)])
    add_answers(project, task, "j", [biased(n) for n in range(1, 91)])
    report = combine(project, task.name)
    assert report.gained and report.recipe.startswith("calibration")
    assert answers(project, task, report.judge) == {f"r{n}": right(n) for n in range(1, 91)}


def test_a_model_cannot_be_saved_under_a_combined_judge_s_id(project):
    task, right = labelled(project, 40)
    add_answers(project, task, "j", right)
    combine(project)
    with pytest.raises(InputError, match="Choose another id"):
        add_judge(project, {"llm_client": "openai", "model": "gpt-4o-mini"}, COMBINED)


def test_sealed_labels_shape_nothing_and_the_cheapest_of_equals_is_kept(project):
    task, right = labelled(project, 80)
    for name, cost in (("dear", 0.01), ("cheap", 0.001), ("dearer", 0.02)):
        add_answers(project, task, name, noisy(right, 0.1, 0), cost=cost)
    first = combine(project)
    assert [member.name for member in first.version.spec.members] == ["cheap"]
    sealed = filter(sealing_of(project).seals, project.rows.scan())
    add_labels(project, task, "Ann", {row.id: OTHER[truth(row.id)] for row in sealed})
    second = combine(project)
    assert (second.version, second.record.tested) == (first.version, first.record.tested)


def test_what_an_aligned_member_memorised_does_not_pass_for_skill(project):
    task, right = labelled(project, 120)
    add_answers(project, task, "honest", noisy(right, 0.15, 0))
    parrot = project.judges.save("parrot", LlmSpec(recipe=PromptedRecipe()), [task])
    learned = [row.id for row in project.rows.scan() if not sealing_of(project).seals(row)]
    project.judges.mark_learned(parrot, learned)
    project.ratings.add(
        Rating(row, task.id, parrot.rater, task.encode(truth(row)), "answer", parrot.id) for row in learned
    )
    guesses = noisy(right, 0.5, 1)
    project.alignments.save(parrot, Alignment(aligned_at=0, tested={r: task.encode(guesses[r - 1]) for r in learned}))
    assert [member.name for member in combine(project).version.spec.members] == ["honest"]


def test_refusals_name_the_cause(project):
    task, right = labelled(project, 40)
    with pytest.raises(InputError, match="No judge has answered"):
        combine(project)
    add_answers(project, task, "few", right[:5])
    add_answers(project, task, "all", right)
    with pytest.raises(InputError, match=r'"few" has answered \d labelled row'):
        combine(project, "verdict", "few", "all")
    report = combine(project, "verdict", "all")
    assert order_like(project, project.judges.get(COMBINED)).combine == ("all",)
    with pytest.raises(InputError, match="itself combined"):
        combine(project, "verdict", report.judge)
    with pytest.raises(InputError):
        judge_source(project, project.judges.get(COMBINED))
    assert calibrant("align", project.place, "verdict", "--judge", "all").status == 2
    (log,) = add_logs(project, "Live.", evals=[COMBINED])
    judge_pending(project)
    assert 'imported judges: "all"' in log_result(project, log).note


@pytest.fixture
def callable_members(project, llm):
    """Each of three models errs on rows of its own, and the combination on none."""

    def script(request):
        number, model = number_of(request) if "Question" in request.row else 1, request.body["model"]
        wrong = number % 5 == ["gpt-4o", "b", "c"].index(model)
        return request.valid(verdict=OTHER[truth(number)] if wrong else truth(number))

    llm.script = script
    task, _ = labelled(project, 50)
    for name, model in zip("abc", ("gpt-4o", "b", "c"), strict=True):
        add_judge(project, llm.judge(model=model), name)
        run_one(project, name)
    llm.requests.clear()
    assert len(combine(project).version.spec.members) == 3 and not llm.requests
    return task, script


def test_a_run_asks_the_members_for_what_is_missing_and_outlasts_their_changes(project, llm, callable_members):
    task, script = callable_members
    add_rows(project, 4)
    run_one(project, "a", limit=1)
    assert estimate_run(project, RunOptions(judge_ids=(COMBINED,)))[COMBINED].calls == 11
    twin = project.judges.save("twin", project.judges.get(COMBINED).version.spec, [task])
    assert [one.calls for one in estimate_run(project, RunOptions(judge_ids=(COMBINED, "twin"))).values()] == [11, 0]
    project.judges.delete(project.judges.at(twin))
    assert "price of openai/b is unknown" in run_one(project, COMBINED, max_cost=1).halted.replace("/c", "/b")
    add_judge(project, llm.judge(model="b"), "b", prompt="Another prompt.")
    llm.requests.clear()
    llm.script = lambda request: (
        Fail(400, "Too odd.") if request.body["model"] == "c" and number_of(request) == 53 else script(request)
    )
    progress = run_one(project, COMBINED)
    assert (progress.answered, progress.failed, progress.calls) == (4, 0, 11)
    assert any("goes on with version 1" in note for note in progress.notes)
    assert not any("Another prompt" in request.text for request in llm.requests)
    assert answers(project, task, COMBINED) == {f"r{n}": truth(n) for n in range(1, 55)}
    assert "c: no answer" in results(project, COMBINED)["r53"].reason

    llm.script = script
    change_cap(project, calls=4)
    logs = add_logs(project, "One.", "Two.", "Three.", evals=[COMBINED])
    judge_pending(project)
    assert [log_result(project, log).status for log in logs] == ["done", "done", "pending"]
    each = price("openai", "gpt-4o").of(PROMPT_TOKENS, COMPLETION_TOKENS)
    assert change_cap(project).dollars_today == pytest.approx(2 * each)

    assert COMBINED in what_would_go(project, project.judges.get("c"))
    delete_judge(project, project.judges.get("c"))
    add_rows(project, 1)
    assert '"c", since deleted' in run_one(project, COMBINED).halted
    assert len(answers(project, task, COMBINED)) == 54


def test_a_budget_holds_for_the_members_and_buys_whole_rows(project, llm):
    llm.script = lambda request: request.valid(verdict=truth(number_of(request)))
    labelled(project, 30)
    add_judge(project, llm.judge(model="gpt-4o"), "a")
    run_one(project, "a")
    combine(project)
    add_rows(project, 20)
    llm.requests.clear()
    budget = 8 * price("openai", "gpt-4o").of(PROMPT_TOKENS, COMPLETION_TOKENS)
    progress = run_one(project, COMBINED, max_cost=budget)
    assert 0 < progress.answered == len(llm.requests) <= 8 and progress.cost <= budget
    assert "budget" in progress.halted and not progress.failed


def test_renaming_and_reordering_outcomes_moves_no_answer(project):
    task, right = labelled(project, 40)
    version = add_answers(project, task, "j", [OTHER[answer] for answer in right])
    combine(project)
    task = project.tasks.save(task.model_copy(update={"kind": task.kind.revised([(2, "poor"), (1, "fine")])}))
    add_rows(project, 2)
    project.ratings.add([Rating(41, task.id, version.rater, task.encode("poor"), "answer", version.id)])
    progress = run_one(project, COMBINED)
    assert answers(project, task, COMBINED)["r41"] == "fine"
    assert not progress.failed and "leaves out 1 row" in progress.notes[0]


def test_where_the_best_judge_stands_no_gain_is_measured_between_it_and_itself(project):
    task, right = labelled(project, 60)
    add_answers(project, task, "best", right)
    said = combine(project).verdict
    assert said.startswith("No gain: nothing beat the uncalibrated judge (best)") and "paired gain" not in said
