"""Repeats and both orders."""

import pytest

from calibrant.errors import InputError
from calibrant.judging.stability import stability
from calibrant.models import Layout
from calibrant.tasks import Choice, Task
from tests.support.builders import FLAWS, NOTE, QUALITY, VERDICT
from tests.support.judging import add_judge, answers, fill, in_turn, number_of, results, run_one


def test_repeats_merge_by_kind_and_a_tie_goes_to_the_first(project, llm):
    tasks = fill(project, 1, [VERDICT, FLAWS, QUALITY, NOTE])
    add_judge(project, llm.judge())
    llm.script = in_turn(
        {"verdict": "bad", "flaws": ["rude"], "quality": 5, "note": "One."},
        {"verdict": "good", "flaws": ["wrong"], "quality": 2, "note": "Two."},
    )
    run_one(project, consistency=2)
    result = results(project)["r1"]
    assert [result.answers[task.id] for task in tasks] == ["bad", ("rude",), 2, "<RUN 1>\nOne.\n===\n<RUN 2>\nTwo."]
    assert (result.prompt_tokens, result.completion_tokens) == (200, 20)


def test_raising_consistency_pays_only_for_the_extra_calls(project, llm):
    [task] = fill(project, 2)
    judge = add_judge(project, llm.judge())
    run_one(project)
    llm.script = lambda request: request.valid(verdict="bad", reason="Wrong.") if number_of(request) == 2 else None
    assert "Calls made before are reused" in run_one(project, consistency=3).notes[0]
    assert len(llm.requests) == 6
    assert answers(project, task) == {"r1": "good", "r2": "bad"}
    assert results(project)["r2"].reason == "Wrong."
    [check] = stability(project, judge.version)
    assert check.unsteady == [2]
    assert check.sentence == 'On "verdict", it agrees with itself on 1 of 2 rows, 50% (6–94%).'
    assert run_one(project, consistency=2).total == 0


def test_a_failed_repeat_is_the_only_one_asked_again(project, llm):
    [task] = fill(project, 1)
    add_judge(project, llm.judge())
    llm.script = in_turn(None, "Eh?", "Eh?")
    assert run_one(project, consistency=3).failures["r1"].endswith("comes from its other repeats.")
    assert answers(project, task) == {"r1": "good"}
    assert run_one(project, consistency=3).calls == 1


def comparison(project, outcomes):
    winner = Task(name="winner", kind=Choice.of(outcomes))
    [task] = fill(project, 2, [winner], a=lambda n: "Poor.", b=lambda n: "Better.")
    project.settings.save(Layout(columns=("question", "a", "b"), inputs=("question",), outputs=("a", "b")))
    return task


@pytest.mark.parametrize(("outcomes", "unsettled"), [(["tie", "A", "B"], "tie"), (["A", "B"], "A")])
def test_both_orders_show_where_position_decides(project, llm, outcomes, unsettled):
    task = comparison(project, outcomes)
    judge = add_judge(project, llm.judge(), both_orders=True)

    def script(request):  # fair on row 1, and always for the first output on row 2
        better_first = request.row.index("Better.") < request.row.index("Poor.")
        return {"winner": "A" if better_first or number_of(request) == 2 else "B"}

    llm.script = script
    run_one(project)
    assert len(llm.requests) == 4
    assert answers(project, task) == {"r1": "B", "r2": unsettled}
    [check] = stability(project, judge.version)
    assert (check.under, check.rows, check.unsteady) == ("order", 2, [2])


def test_one_order_alone_is_no_answer(project, llm):
    task = comparison(project, ["A", "B"])
    add_judge(project, llm.judge(), both_orders=True)
    llm.script = lambda request: "Eh?" if request.row.index("Better.") < request.row.index("Poor.") else None
    assert run_one(project).failed == 2
    assert answers(project, task) == {"r1": None, "r2": None}


def test_the_sides_are_asked_for_where_their_names_do_not_tell(project, llm):
    comparison(project, ["left", "hard to say", "right"])
    with pytest.raises(InputError, match="say which two outcomes"):
        add_judge(project, llm.judge(), both_orders=True)
    assert add_judge(project, llm.judge(), both_orders=("Right", "left")).version.spec.both_orders == (1, 3)
