"""A rating is about the outputs under which it was given."""

import pytest

from calibrant import EvalTask, MetaEvaluator
from calibrant.errors import InputError
from calibrant.projects.columns import RatedOutputs, save_roles
from tests.support import aligning
from tests.support.builders import VERDICT, add_answers, add_labels
from tests.support.judging import add_judge, fill, run_one
from tests.support.minilm import needs_minilm


@pytest.fixture
def task(project):
    return fill(project, 4, [VERDICT], draft=lambda n: f"Draft {n}.")[0]


def judged(project, *outputs, ratings_fit=False, **roles):
    save_roles(project, project.layout.replace(outputs=outputs, **roles), ratings_fit=ratings_fit)


@pytest.mark.parametrize("rate", [add_labels, add_answers])
def test_rated_outputs_do_not_change_unasked(project, task, rate):
    rate(project, task, "first", ["good", "bad"])
    with pytest.raises(RatedOutputs, match=r'holds 2 .* about "answer", which would be scored as if about "draft"'):
        judged(project, "draft")
    assert project.layout.outputs == ("answer",)


def test_nor_does_their_order_or_the_part_of_a_chat_that_is_judged(project, task):
    judged(project, "answer", "draft")
    add_labels(project, task, "first", ["good"])
    with pytest.raises(RatedOutputs):
        judged(project, "draft", "answer")
    with pytest.raises(RatedOutputs, match='the last reply in "draft"'):
        judged(project, "answer", "draft", split_chats=("draft",))


def test_a_script_is_held_to_the_same_rule(project, task):
    add_labels(project, task, "first", ["good"])
    with pytest.raises(RatedOutputs):
        MetaEvaluator(project.place, load=True).add_eval_task(
            EvalTask(task_schemas={"verdict": ["good", "bad"]}, response_columns=["draft"])
        )


def test_inputs_change_freely_and_a_wrong_choice_of_output_can_be_mended(project, task):
    add_labels(project, task, "first", ["good"])
    judged(project, "answer", inputs=())
    judged(project, "draft", ratings_fit=True)
    assert (project.layout.inputs, project.layout.outputs) == ((), ("draft",))
    assert len(project.frames.labels(task)) == 1


def test_a_judges_answers_count_only_while_their_output_is_the_one_judged(project, task, llm):
    def scored():
        return len(project.frames.answers(task, project.judges.get("j").version))

    add_judge(project, llm.judge())
    run_one(project)
    judged(project, "draft")
    assert scored() == 0
    judged(project, "answer")
    assert scored() == 4
    assert (run_one(project).skipped, len(llm.requests)) == (4, 4)


@needs_minilm
def test_a_group_column_is_refused_once_it_could_no_longer_shape_the_seal(project):
    aligning.fill(project, 40)
    MetaEvaluator(project.place, load=True).align("verdict", local=True)
    with pytest.raises(InputError, match="aligned"):
        judged(project, "answer", group_column="question")
    assert project.layout.group_column is None
