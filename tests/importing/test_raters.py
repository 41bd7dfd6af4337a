"""A line for each rater, a column for each rater, and mended copies."""

import pytest

from calibrant.errors import InputError
from calibrant.importing import ExternalJudge, Person, PersonColumn, import_ratings, import_rows
from calibrant.importing.copies import propose_rater
from calibrant.importing.guessing import guess_columns
from calibrant.importing.rater_columns import find_rater_columns
from calibrant.tasks import Choice, Task
from tests.support.tables import stored_ratings, stored_rows, table

LINES = [("x", "ana", "good"), ("x", "ben", "good"), ("y", "ana", "good"), ("y", "ben", "bad"), ("z", "ben", "bad")]
EXPECTED = {(str("xyz".index(row) + 1), who): verdict for row, who, verdict in LINES}


def both(project, text, column="rater"):
    import_rows(project, table(text))
    import_ratings(project, table(text), PersonColumn(column))


@pytest.mark.parametrize("column", ["rater", "Annotator ID", "who"])
@pytest.mark.parametrize("key", ["key", "id"])
def test_lines_are_one_row_whatever_else_their_raters_wrote(project, column, key):
    lines = [
        f"{'xyz'.index(row) + 1},Q,{row},{who},{label},{label}ish,{n}" for n, (row, who, label) in enumerate(LINES)
    ]
    for _ in range(2):
        both(project, "\n".join([f"{key},q,a,{column},verdict,tone,seconds", *lines]), column)
    assert stored_ratings(project, "verdict") == EXPECTED
    assert (project.rows.count(), set(project.layout.columns) - {"key"}) == (3, {"q", "a"})


def test_a_later_batch_is_joined_though_its_raters_differ_in_a_stored_column(project):
    both(project, "q,a,rater,verdict,tone\nQ,x,ana,good,warm\nQ,x,ben,good,warm\n")
    both(project, "q,a,rater,verdict,tone\nQ,y,ana,good,warm\nQ,y,ben,bad,cold\nQ,z,ben,bad,cold\n")
    assert (project.rows.count(), stored_ratings(project, "verdict")) == (3, EXPECTED)


@pytest.mark.parametrize(
    ("column", "lines", "settings"),
    [
        ("prompt", ["p1,ana,good", "p2,ana,bad", "p2,ben,bad", "p1,ben,good"], {"p1": "good", "p2": "bad"}),
        ("model", ["m1,ana,good", "m2,ben,bad"], {"m1": "good", "m2": "bad"}),
    ],
)
def test_one_text_from_two_sources_stays_two_rows(project, column, lines, settings):
    both(project, "\n".join([f"q,a,{column},rater,verdict", *(f"Q,x,{line}" for line in lines)]))
    rows, ratings = stored_rows(project), stored_ratings(project, "verdict")
    assert {(rows[key][column], verdict) for (key, _), verdict in ratings.items()} == set(settings.items())
    assert (len(rows), len(ratings)) == (2, len(lines))


def test_a_judges_answer_on_each_raters_line_counts_once(project):
    text = "q,a,rater,verdict,auto\nQ,x,ana,good,bad\nQ,x,ben,good,bad\n"
    both(project, text)
    assert import_ratings(project, table(text), ExternalJudge("j"), columns={"verdict": "auto"}).new_ratings == 1


def test_each_raters_own_copy_of_the_rows_adds_none_but_another_models_does(project):
    for who, model, comment in (("ana", "m1", "Fine."), ("ben", "m1", "Odd."), ("cy", "m2", "Odd.")):
        read = table(f"q,a,model,verdict,comment\nQ,x,{model},good,{comment}\n")
        import_rows(project, read)
        import_ratings(project, read, Person(who))
    assert set(stored_ratings(project, "verdict")) == {("1", "ana"), ("1", "ben"), ("2", "cy")}


def test_writers_who_gave_the_same_answer_are_not_raters(project):
    import_rows(project, table("q,a,worker\nQ,yes,ana\nQ,yes,ben\n"))
    assert [cells["worker"] for cells in stored_rows(project).values()] == ["ana", "ben"]


WIDE = "q,a,Alice,Bob,gpt-4o,gpt-4o_reason,turn\nQ,x,good,bad,good,Fine.,1\nQ,y,,good,NA,,2\n"


def test_each_column_is_one_raters(project):
    import_rows(project, table(WIDE))
    import_ratings(project, table(WIDE))
    assert stored_ratings(project, "verdict") == {
        ("1", "Alice"): "good",
        ("1", "Bob"): "bad",
        ("1", "gpt-4o"): "good",
        ("2", "Bob"): "good",
    }
    assert [rating.reason for rating in project.ratings.history(rater=project.judges.get("gpt-4o").rater)] == ["Fine."]
    assert {"Alice", "Bob", "gpt-4o"}.isdisjoint(project.layout.columns)
    assert "turn" in project.layout.columns


def wide(names, agreeing=False):
    """Columns that are alike but for one line in twelve, or have nothing to do with each other."""
    bits = [[(n + (n % 12 == c) if agreeing else n >> c) % 2 for c in range(len(names))] for n in range(32)]
    lines = [",".join(["Q", str(n), *(["good", "bad"][bit] for bit in line)]) for n, line in enumerate(bits)]
    return table("\n".join([",".join(["q", "a", *names]), *lines]))


@pytest.mark.parametrize(
    ("names", "agreeing", "are_raters"),
    [
        (["on_brand", "cites_policy", "apology"], False, False),
        (["Insight", "Warmth", "Structure"], False, False),
        (["Fluency", "Coherence"], True, False),
        (["Alice", "Vincent", "Felicity"], False, True),
        (["Kwame", "Priya", "Olumide"], False, True),
        (["jdoe", "msmith"], True, True),
    ],
)
def test_criteria_are_told_from_raters(project, names, agreeing, are_raters):
    for tasks in ([], project.tasks.all()):
        assert list(find_rater_columns(wide(names, agreeing), names, tasks)) == (names if are_raters else [])


def test_a_column_like_the_raters_is_not_passed_over_in_silence(project):
    read = wide(["Alice", "Bob", "Xiaoming"])
    assert guess_columns(read, project.layout, []).labels == ["Alice", "Bob", "Xiaoming"]
    import_rows(project, read)
    assert 'by its name: "Xiaoming". If one is' in import_ratings(project, read).summary()


def test_a_mended_copy_says_that_its_empty_cells_take_nothing_back(project):
    import_rows(project, table("q,a\nQ,x\nQ,y\nQ,z\n"))
    import_ratings(project, table("original_id,verdict\n1,good\n2,bad\n3,bad\n"), Person("ana"))
    mended = import_ratings(project, table("original_id,verdict\n1,good\n2,\n"), Person("ana"), replace=True)
    assert "an empty cell takes nothing back: 1 stored rating." in mended.summary()


@pytest.mark.parametrize("column", ["evaluator", "Labelled by", "who"])
def test_lines_are_joined_though_few_rows_were_rated_twice(project, column):
    lines = [f"Q,{n},ana,good" for n in range(100)] + [f"Q,{n},ben,bad" for n in range(8)]
    both(project, "\n".join([f"q,a,{column},verdict", *lines]), column)
    assert (project.rows.count(), len(stored_ratings(project))) == (100, 108)


def test_a_named_rater_is_read_from_their_own_column(project):
    import_rows(project, table(WIDE))
    import_ratings(project, table(WIDE), Person("alice"))
    assert stored_ratings(project) == {("1", "alice", "verdict"): "good"}


def test_columns_that_fit_two_tasks_are_refused_by_name(project):
    project.tasks.save(Task(name="style", kind=Choice.of(["good", "bad"])))
    import_rows(project, table(WIDE))
    with pytest.raises(InputError, match=r'"Alice" may answer "verdict" or "style"\. .* --map verdict=Alice'):
        import_ratings(project, table(WIDE))


def labels(name, changed=0):
    lines = [f"Q,{n},{'good' if (n % 2 == 0) != (n < changed) else 'bad'}" for n in range(30)]
    return table("\n".join(["q,a,verdict", *lines]), f"{name}.csv")


@pytest.mark.parametrize(
    ("name", "changed", "rater"),
    [
        ("ana_fixed", 15, Person("ana")),
        ("ana_round2", 5, Person("ana")),
        ("kimi-k2", 15, ExternalJudge("kimi-k2")),
        ("Ana (1)", 0, Person("ana")),
        ("corrected", 15, Person("ana")),
        ("export 2", 5, Person("ana")),
        ("labels", 15, Person("ana")),
        ("tuesday", 2, Person("ana")),
        ("ben", 5, Person("ben")),
        ("annotator2", 0, Person("annotator2")),
        ("gpt-4o", 0, ExternalJudge("gpt-4o")),
        ("house-fixed", 3, ExternalJudge("house")),
    ],
)
def test_a_mended_copy_is_its_first_raters(project, name, changed, rater):
    import_rows(project, labels("ana"))
    import_ratings(project, labels("ana"), Person("ana"))
    import_ratings(project, labels("house"), ExternalJudge("house"))
    assert propose_rater(project, labels(name, changed), None, {"verdict": project.tasks.get("verdict")}).rater == rater


def test_a_copy_under_a_typed_name_is_pointed_out(project):
    import_rows(project, labels("ana"))
    import_ratings(project, labels("ana"), Person("ana"))
    assert (
        'repeats 29 of 30 labels that were imported for "ana"'
        in import_ratings(project, labels("x", 1), Person("x")).summary()
    )
