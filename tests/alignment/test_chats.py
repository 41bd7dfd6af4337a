import json

import numpy as np

from calibrant.alignment.build import align
from calibrant.embeddings import embed
from calibrant.judging.recipes import lesson_for
from calibrant.judging.recipes.first_reading import opening_vectors
from calibrant.judging.recipes.vectors import row_vectors
from calibrant.models.recipes import LabelledExample, PromptedRecipe
from tests.support.builders import VERDICT, add_labels, add_rows
from tests.support.chats import CALL, PIXEL, PNG, POLICY, behind_policy
from tests.support.judging import answers, run_one
from tests.support.minilm import needs_minilm

pytestmark = needs_minilm

SHAPE = ((), ("answer",), ())
ENDINGS = {"good": "Of course, your refund is on its way. Thank you!", "bad": "Go away, you fool. No."}


def test_the_local_judge_tells_chats_apart_behind_one_system_prompt(project):
    said = ["good", "bad"] * 15
    add_rows(project, 30, answer=lambda n: behind_policy(f"Refund order {n}.", ENDINGS[said[n - 1]]))
    add_labels(project, task := project.tasks.save(VERDICT), "ann", said)
    align(project, "verdict", local=True)
    run_one(project, "verdict (local)")
    assert list(answers(project, task, "verdict (local)").values()) == said


def test_the_nearest_example_is_chosen_by_the_conversation():
    examples = [
        LabelledExample(cells={"answer": behind_policy("Refund it.", text)}, value=value, comment=None, stratum="")
        for value, text in zip("12", ENDINGS.values(), strict=True)
    ]
    recipe = PromptedRecipe(name="examples", examples=examples, shots=1, room=20_000)
    for verdict, text in ENDINGS.items():
        (example,) = lesson_for(recipe, VERDICT, {"answer": behind_policy("My money, please.", text)}, SHAPE).examples
        assert example.answers == {VERDICT.id: verdict}


def test_the_end_of_a_long_chat_counts():
    good, bad = (row_vectors({"answer": behind_policy(*["Well? " * 200] * 9, end)}, SHAPE) for end in ENDINGS.values())
    assert good.given[0] @ bad.given[0] < 0.9999


def test_weights_from_before_go_on_reading_a_chat_from_its_opening():
    chat = [
        *behind_policy("Hi"),
        {"role": "assistant", "tool_calls": [CALL], "name": "x"},
        {"role": "tool", "content": 1},
    ]
    vectors = opening_vectors({"answer": chat}, ((), ("answer",), ("answer",)))
    reply = json.dumps({"tool_calls": [CALL]})
    np.testing.assert_allclose([vectors.asked, *vectors.given], embed([f"[system]\n{POLICY}", reply]), atol=1e-6)
    assert vectors.lengths.tolist() == [len(reply)]


def test_no_step_of_a_build_sends_an_image_as_text(project, llm):
    add_rows(project, 20, answer=lambda n: f"Chart {n}: {PNG}")
    add_labels(project, project.tasks.save(VERDICT), "ann", ["good", "bad"] * 10)
    align(project, "verdict", "openai/scripted", api_base=llm.url)
    assert any(len(request.messages) > 2 for request in llm.requests)
    assert not any(PIXEL[:12] in request.text for request in llm.requests)
