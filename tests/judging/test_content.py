import json

import pytest

from calibrant.judging.estimates import estimate_run
from calibrant.models import Layout
from calibrant.models.content import show_cell
from calibrant.models.runs import RunOptions
from tests.support.chats import PIXEL, PNG, WITH_TOOLS
from tests.support.judging import add_judge, fill, in_turn, run_one

HELLO = {"role": "user", "content": "Hello"}
BY_ANTHROPIC = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXEL}}


def test_a_chat_of_plain_turns_reads_as_its_roles_and_texts():
    chat = [HELLO, {"role": "assistant", "content": [{"type": "text", "text": "Hi"}], "refusal": None}]
    for cell in (chat, json.dumps(chat), {"messages": chat}):
        assert show_cell("chat", cell).text == "[user]\nHello\n\n[assistant]\nHi"


@pytest.mark.parametrize("cell", [[], [{"role": "admin", "name": "Bo"}], {"messages": 3}, [{"type": "a"}], [HELLO, 1]])
def test_other_json_is_no_chat(cell):
    assert show_cell("", cell).text == json.dumps(cell, indent=2)


@pytest.mark.parametrize(
    ("message", "forms"),
    [
        ({"role": "assistant", "content": None, "refusal": "X1"}, ["text"]),
        ({"role": "assistant", "function_call": {"name": "X1", "arguments": "X2"}}, ["tool call"]),
        ({"role": "function", "name": "X1", "content": "X2"}, ["tool result"]),
        ({"role": "user", "content": "X1", "X2": {"X3": "X4" * 40}, "X5": 0}, ["text", "text"]),
        ({"role": "user", "content": [{"type": "text", "text": "X1", "citations": ["X2"]}]}, ["text"]),
        ({"role": "assistant", "content": [{"type": "thinking", "thinking": "X1"}]}, ["json"]),
        ({"role": "assistant", "content": [{"type": "tool_use", "id": "X1", "input": {"X2": 1}}]}, ["tool call"]),
        (
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "X1", "content": [{"text": "X2"}]}]},
            ["tool result", "tool result"],
        ),
        ({"type": "function_call", "call_id": "X1", "name": "X2", "arguments": "X3"}, ["tool call"]),
        ({"type": "function_call_output", "call_id": "X1", "output": "X2"}, ["tool result", "tool result"]),
    ],
)
def test_nothing_in_a_message_is_dropped(message, forms):
    shown = show_cell("", {"system": "Be kind.", "messages": [HELLO, message]})
    assert shown.text.startswith("[system]\nBe kind.\n\n[user]\nHello")
    assert shown.text.count("X") == json.dumps(message).count("X")
    assert [part.form for part in shown.turns[-1].parts] == forms


def test_a_split_chat_keeps_what_follows_the_reply():
    (before, after), (reply,) = Layout(outputs=("chat",), split_chats=("chat",)).view({"chat": WITH_TOOLS})
    assert before.text.startswith("[user, name: mira]\n")
    assert reply.text == 'On it.\n(tool call, name: refund, id: call_7) {"order": 12}'
    assert after[:2] == ("chat (after the last reply)", "[tool, tool_call_id: call_7]\ndeclined")


@pytest.mark.parametrize(
    "cell",
    [
        PNG,
        f"Here: ![a chart]({PNG})",
        {"result": {"b64_json": PIXEL}},
        [{"role": "user", "content": [BY_ANTHROPIC]}],
        [{"role": "user", "content": [{"type": "tool_result", "content": [BY_ANTHROPIC]}]}],
        [{"role": "user", "content": [{"type": "input_image", "image_url": PNG}]}],
        [{"role": "user", "content": "Look.", "images": [PIXEL]}],
    ],
    ids=range(7),
)
def test_an_image_is_a_part_wherever_it_stands(cell):
    shown = show_cell("", cell)
    (image,) = (part for part in shown.parts if part.form == "image")
    assert image.text == PNG and image.label in shown.text and PIXEL[:12] not in shown.text


@pytest.mark.parametrize(
    "url",
    ["http://127.0.0.1/a.png", f"data:image/svg+xml;base64,{'PHN2' * 90}", PNG[:-7], PNG[:-2] + "A" * 5_000_002],
    ids=["address", "not raster", "cut", "huge"],
)
def test_any_other_image_is_only_named(url):
    shown = show_cell("", [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}])
    assert len(shown.text) < 80 and not any(part.text for part in shown.parts if part.form == "image")


@pytest.mark.parametrize(("provider", "form"), [("openai", "image_url"), ("anthropic", "image")])
def test_a_judge_is_sent_an_image_as_an_image_on_both_tries(project, llm, provider, form):
    fill(project, 1, answer=lambda n: WITH_TOOLS)
    add_judge(project, llm.judge(provider))
    assert estimate_run(project, RunOptions())["j"].prompt_tokens > 1600
    llm.script = in_turn("Hmm.")
    assert run_one(project).answered == 1 and len(llm.requests) == 2
    for request in llm.requests:
        (image,) = (part for part in request.body["messages"][-1]["content"] if part["type"] == form)
        assert PIXEL in str(image) and PIXEL not in request.text and "declined" in request.row
