import pytest

from calibrant.exchange.importing.guessing import annotator_name_for, guess_columns, propose_kind, task_name_for
from calibrant.files import read_table
from calibrant.models import Layout
from calibrant.tasks import Choice, MultiLabel, Scale, Text
from tests.support.tables import table

PROSE = "A sentence that is long enough to be read."


def guess(read):
    found = guess_columns(read, Layout(), [])
    return found.id_column, found.inputs, found.outputs, found.labels


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("id,prompt,llm_response,model", "{n},Hi,Hello,gpt", ("id", ["prompt"], ["llm_response"], [])),
        ("case_id,Question,Answer,Score", "c{n},Why?,42,3", ("case_id", ["Question"], ["Answer"], ["Score"])),
        ("source text,rewrite,tone", f"{PROSE},{PROSE},warm", (None, ["source text"], ["rewrite"], ["tone"])),
        ("input,output,label,comment", f"a,b,pass,{PROSE}", (None, ["input"], ["output"], ["label"])),
        ("query,answer,gold answer", "a,b{n},c{n}", (None, ["query", "gold answer"], ["answer"], [])),
        ("prompt,reply_a,reply_b,winner", "a,b,c,tie", (None, ["prompt"], ["reply_a", "reply_b"], ["winner"])),
        ("question,correct answer,answer", "a,b,c", (None, ["question", "correct answer"], ["answer"], [])),
    ],
)
def test_columns_are_guessed_from_names_and_cells(header, row, expected):
    assert guess(table("\n".join([header, *(row.format(n=n) for n in range(4))]))) == expected


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "5", "3.0", ""], Scale(min=1, max=5, step=1)),
        (["1,33", "4,67"], Scale(min=1, max=5)),
        (["1", "2", "3", "4", "n/a"], Scale(min=1, max=5, step=1)),
        (["3", "4", "5"], Scale(min=1, max=5, step=1)),
        (["1", "4"] * 50, Scale(min=1, max=4, step=1)),
        (["0.2", "0.9"], Scale(min=0, max=1)),
        (["35", "90"], Scale(min=0, max=100, step=1)),
        (["-2", "2"], Scale(min=-2, max=2, step=1)),
        ([0, 1], Choice.of(["0", "1"])),
        (["pass", "Fail", "pass", "PASS "], Choice.of(["Fail", "pass"])),
        ([True, False], Choice.of(["false", "true"])),
        (["rude; long", "wrong"], MultiLabel.of(["long", "rude", "wrong"])),
        (['["FALSE", "a"]', '["z", "FALSE"]'], MultiLabel.of(["z", "a"])),
        ([PROSE * 2, "Fine."], Text()),
    ],
)
def test_a_task_is_proposed_from_labels(cells, kind):
    assert propose_kind(cells) == kind


def test_the_real_files(shared_data):
    news = read_table(shared_data / "newsroom" / "annotated.csv")
    assert guess(news) == (None, ["Article"], ["Summary"], ["Rating 1", "Rating 2", "Rating 3", "Mean rating"])
    assert (task_name_for("Rating 2", news, []), annotator_name_for("Rating 2", news)) == ("Rating", "Rating 2")
    assert propose_kind(news.columns["Mean rating"]) == Scale(min=1, max=5)
    chats = ["conversation_a", "conversation_b"]
    assert guess(read_table(shared_data / "mtbench" / "rows.jsonl")) == ("original_id", [], chats, [])
    assert guess(read_table(shared_data / "aspects" / "rows.csv")) == ("original_id", [], ["review"], [])
