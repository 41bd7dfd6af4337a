import pytest

from calibrant.tasks import Choice, MultiLabel, Scale, Task, Text

HARMS = MultiLabel.of(["hateful", "insults", "sexual"])
HALVES = Scale(min=1, max=5, step=0.5)


def parse(kind, cell):
    return Task(name="task", kind=kind).parse(cell)


@pytest.mark.parametrize(
    ("kind", "cell", "answer"),
    [
        (Choice.of(["Positive", "Negative"]), "  POSITIVE ", "Positive"),
        (Choice.of(["4", "5"]), "4.0", "4"),
        (Choice.of(["4", "5"]), 4.0, "4"),
        (Choice.of(["true", "false"]), "TRUE", "true"),
        (Choice.of(["true", "false"]), False, "false"),
        *((Choice.of(["NA", "None", "null"]), name, name) for name in ("NA", "None", "null")),
        (Choice.of(["NA", "None"]), " ", None),
        (HALVES, "4,5", 4.5),
        (HALVES, " 4.0", 4),
        (HALVES, "1", 1),
        (HALVES, 5, 5),
        (HARMS, '["hateful", "FALSE", "sexual"]', ("hateful", "sexual")),
        (HARMS, "Sexual; hateful", ("hateful", "sexual")),
        (HARMS, '["sexual", "hateful"]', ("hateful", "sexual")),
        (HARMS, "['insults']", ("insults",)),
        (HARMS, ["FALSE", "insults", "FALSE"], ("insults",)),
        (HARMS, "[]", ()),
        (HARMS, "", None),
        (MultiLabel.of(["None", "some"]), "none", ("None",)),
        (Text(), " As typed. ", " As typed. "),
    ],
)
def test_a_cell_gives_its_answer(kind, cell, answer):
    assert parse(kind, cell) == answer


@pytest.mark.parametrize(
    ("kind", "cell", "message"),
    [
        (Choice.of(["Positive", "Negative"]), "Postive", 'Did you mean "Positive"'),
        (Choice.of(["good", "bad"]), "NA", "not an outcome"),
        (HALVES, "5.5", "not on the scale"),
        (HALVES, "1.2", "not on the scale"),
        (HALVES, "nan", "not a number"),
        (Scale(min=0, max=2000), "1,234", "may mean 1.234 or 1234"),
        (HARMS, '["sexual", "FALSE", "hateful"]', '"sexual" stands in the slot of "hateful"'),
        (HARMS, '["hateful", "FALSE"]', "2 slots, not 3"),
        (HARMS, '["hateful", "FAL', "not a complete list"),
    ],
)
def test_a_wrong_cell_gives_its_cause(kind, cell, message):
    with pytest.raises(ValueError, match=message):
        parse(kind, cell)


def test_outcomes_keep_their_ids_and_a_removed_id_is_never_reused():
    kind = Choice.of(["a", "b", "c"]).revised([(1, "c"), (2, "b"), (None, "d")])
    assert [(outcome.id, outcome.name) for outcome in kind.outcomes] == [(1, "c"), (2, "b"), (4, "d")]
    assert kind.decode("3") == "c (removed)"


def test_an_outcome_that_comes_back_gets_its_old_id():
    kind = Choice.of(["a", "b", "c"]).revised([(1, "a"), (2, "b")])
    assert kind.revised([(None, "C"), (None, "a")]).encode("C") == "3"


def test_noise_from_arithmetic_is_no_other_number():
    assert Scale(min=0, max=1).parse("1.0000000000000002", "share") == 1
    assert Scale(min=0, max=1).parse(-2.2e-17, "share") == 0
    assert Choice.of(["0.3", "1"]).parse(0.1 + 0.2, "level") == "0.3"
    with pytest.raises(ValueError, match="not on the scale"):
        Scale(min=0, max=1).parse("1.00001", "share")


def test_a_computed_number_is_brief_in_a_sentence():
    assert Scale(min=1, max=5).brief(3.424545) == "3.42"
    assert Scale(min=0, max=1, step=0.125).brief(0.125) == "0.125"
