import pytest

from calibrant.files import read_table
from calibrant.importing import ExternalJudge, Person
from calibrant.importing.guessing import guess_columns, task_name_for
from calibrant.importing.proposals import likely_meaning, propose_kind
from calibrant.models import Layout
from calibrant.tasks import Choice, MultiLabel, Scale, Task, Text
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
        (["1", "2", "3", "4", "5"] * 8 + ["44", "3.98"], Scale(min=1, max=5, step=1)),
        (["1", "2", "3", "4", "5"] * 8 + ["6", "-99"], Scale(min=1, max=5, step=1)),
        (["2", "3", "4"] * 8 + ["33"], Scale(min=1, max=5, step=1)),
        (["1", "2", "3", "4", "5", "6", "7"] * 3, Scale(min=1, max=7, step=1)),
        (["0"] * 90 + ["1"] * 9 + ["11"], Choice.of(["0", "1"])),
        (["0"] * 60 + ["1"] * 20 + ["2"] * 9 + ["3"] * 4 + ["4", "4", "6", "9"], Scale(min=0, max=10, step=1)),
        (["0.2", "0.9", "0.5"] * 5 + ["1.0000000000000002", "85"], Scale(min=0, max=1)),
        (["yes", "no"] * 9 + ["yes;", "Y", "yes;no", "NULL", "nan"], Choice.of(["no", "yes"])),
        (["Positive", "Negative"] * 5 + ["Postive", "neg", "Neutral"], Choice.of(["Negative", "Neutral", "Positive"])),
        (["pass", "fail"] * 5 + ["fial", "pas", "none"], Choice.of(["fail", "none", "pass"])),
        (["safe"] * 20 + ["unsafe"], Choice.of(["safe", "unsafe"])),
        *(
            ([common] * 30 + [rare] * times, Choice.of(sorted([common, rare], key=str.lower)))
            for common, rare in [
                ("Strongly agree", "Strongly disagree"),
                ("Minor hallucination", "Major hallucination"),
                ("Factually correct", "Factually incorrect"),
                ("Very satisfied", "Very dissatisfied"),
                ("intrinsic", "extrinsic"),
                ("is typical", "is atypical"),
            ]
            for times in (1, 10)
        ),
        (["Strongly agree", "Agree"] * 9 + ["Strongly agre", "Stronlgy agree"], Choice.of(["Agree", "Strongly agree"])),
        (["1", "2", "3", "4", "5"] * 8 + ["99"] * 3, Scale(min=1, max=5, step=1)),
        (["model_a"] * 20 + ["model_b"], Choice.of(["model_a", "model_b"])),
        (["rude; long", "wrong"] * 6 + ["rued; long"], MultiLabel.of(["long", "rude", "wrong"])),
        ([PROSE * 2, "Fine."], Text()),
    ],
)
def test_a_task_is_proposed_from_labels(cells, kind):
    assert propose_kind(cells) == kind


@pytest.mark.parametrize(("value", "meaning"), [("Y", "yes"), ("yes;", "yes"), ("44", "4"), ("45", None), ("?", None)])
def test_a_slip_has_a_likely_meaning(value, meaning):
    assert likely_meaning(value, ["yes", "no", "4", "5"]) == meaning


def test_an_opposite_is_never_offered_as_the_meaning():
    assert likely_meaning("Strongly disagree", ["Strongly agree", "Neutral"]) is None


def raters(read, tasks=()):
    found = guess_columns(read, Layout(), tasks).raters
    return {column: (*own.tasks, own.rater) for column, own in found.items()}


def two_columns(first, second, values=("pass", "fail")):
    lines = [f"Q{n},A{n},{values[n % 2]},{values[n // 3 % 2]}" for n in range(8)]
    return table("\n".join([f"question,answer,{first},{second}", *lines]))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Alice", "Bob", [("label", Person("Alice")), ("label", Person("Bob"))]),
        ("mei ling", "gpt-4o", [("label", Person("mei ling")), ("label", ExternalJudge("gpt-4o"))]),
        ("rater1", "rater2", [("label", Person("rater1")), ("label", Person("rater2"))]),
        ("ana_verdict", "ben_verdict", [("verdict", Person("ana")), ("verdict", Person("ben"))]),
        ("Safe (Ana)", "Safe (Claude 3)", [("Safe", Person("Ana")), ("Safe", ExternalJudge("Claude 3"))]),
        ("Fluency", "Coherent", []),
        ("grammar_score", "helpfulness_score", []),
        ("is_polite", "on topic?", []),
    ],
)
def test_columns_named_after_raters_answer_one_task(first, second, expected):
    assert list(raters(two_columns(first, second)).values()) == expected


def test_a_column_with_a_stored_tasks_outcomes_answers_it_unless_its_name_asks_something_else():
    tasks = [Task(id=1, name="verdict", kind=Choice.of(["pass", "fail"]))]
    assert raters(two_columns("Bob", "fluent"), tasks) == {"Bob": ("verdict", Person("Bob"))}
    read = two_columns("My label", "fluent")
    found = guess_columns(read, Layout(), tasks)
    assert [task_name_for(name, read, tasks, found) for name in ("My label", "fluent")] == ["verdict", "fluent"]


def test_the_real_files(shared_data):
    news = read_table(shared_data / "newsroom" / "annotated.csv")
    assert guess(news) == (None, ["Article"], ["Summary"], ["Rating 1", "Rating 2", "Rating 3", "Mean rating"])
    assert raters(news)["Rating 2"] == ("Rating", Person("Rating 2"))
    assert propose_kind(news.columns["Mean rating"]) == Scale(min=1, max=5)
    chats = ["conversation_a", "conversation_b"]
    assert guess(read_table(shared_data / "mtbench" / "rows.jsonl")) == ("original_id", [], chats, [])
    assert guess(read_table(shared_data / "aspects" / "rows.csv")) == ("original_id", [], ["review"], [])
