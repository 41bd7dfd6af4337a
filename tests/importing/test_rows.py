from dataclasses import replace

import polars as pl
import pytest

from calibrant.errors import FileError, InputError
from calibrant.files import table_from_frame
from calibrant.importing import (
    LabelColumn,
    Person,
    PersonColumn,
    Request,
    import_ratings,
    import_rows,
    run_import,
)
from calibrant.tasks import Scale, Task
from tests.support.tables import stored_ratings, stored_rows, table, workbook


def add(project, text, name="file.csv", **options):
    return import_rows(project, table(text, name), **options)


def annotated(project, column, rater=None, task="verdict"):
    label = LabelColumn(column, project.tasks.get(task), rater or Person("ann"))
    return Request(None, adds_rows=True, labels=(label,))


def test_ids_stay_as_written_and_headers_take_the_projects_spelling(project):
    add(project, "ID, Q ,A,Topic\n007,x,y,t\n1e5,x,y,t\n1234567890123456789,x,y,t\n")
    cells = {"q": "x", "a": "y", "Topic": "t"}
    assert stored_rows(project) == {"007": cells, "1e5": cells, "1234567890123456789": cells}
    assert project.layout.columns == ("q", "a", "Topic")


@pytest.mark.parametrize("text", ["id,q,a\n1,x,y\n2,x,y\n", "q,a\nx,y\nx,y\n"])
def test_the_same_file_twice_changes_nothing_and_identical_rows_stay_apart(project, text):
    add(project, text)
    revision = project.settings.revision()
    again = add(project, text)
    assert (again.new_rows, again.known_rows, list(stored_rows(project))) == (0, 2, ["1", "2"])
    assert project.settings.revision() == revision


def test_the_same_rows_are_known_again_in_another_format(project):
    add(project, 'id,q,a\n7,3,"x\ny"\n')
    assert add(project, workbook(S=[["id", "q", "a"], [7, 3, "x\r\ny"]]), "f.xlsx").known_rows == 1
    assert import_rows(project, table_from_frame(pl.DataFrame({"id": [7.0], "q": [3], "a": ["x\ny"]}))).known_rows == 1


def test_later_files_continue_the_numbering_past_ids_that_are_taken(project):
    add(project, "q,a\nx,1\n")
    add(project, "id,q,a\n3,x,3\n")
    add(project, "q,a\nx,1\nx,1\nx,5\n")
    assert {key: cells["a"] for key, cells in stored_rows(project).items()} == {"1": "1", "3": "3", "4": "1", "5": "5"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,q,a\n2,x,y\n1,x,other\n", 'line 3, column "a": The row "1" is stored with "y" here'),
        ("id,q,a\n2,x,y\n2,x,z\n", 'line 3, column "id": The id "2" is also on line 2, with another "a"'),
        ("id,q,a\n2,x,y\n,x,z\n", 'line 3, column "id": This row has no id'),
        ("id,q,a\n2,x,y\n3,x,y,z\n", "line 3: This row has 4 cells"),
        ("id,q,a\n2,x,first line\nsecond line\n", 'line 3, column "a": This row has no such cell'),
        ("id,q,answer\n2,x,y\n", 'has no column "a"'),
    ],
)
def test_a_bad_file_adds_nothing(project, text, message):
    add(project, "id,q,a\n1,x,y\n")
    with pytest.raises(InputError, match=message):
        add(project, text)
    assert list(stored_rows(project)) == ["1"]


def test_rows_on_one_line_of_json_are_told_apart_by_number(project):
    with pytest.raises(FileError, match="Row 2: This row has no id"):
        add(project, '[{"id": 1, "q": "x", "a": "y"}, {"q": "x", "a": "y"}]', "f.json")


def test_a_column_named_as_a_task_is_never_a_cell(project):
    imported = add(project, "id,q,a,Verdict,verdict_reason,annotator\n1,x,y,good,Fine.,ann\n1,x,y,bad,No.,bob\n")
    assert stored_rows(project) == {"1": {"q": "x", "a": "y"}}
    assert '"Verdict" is named as a task' in imported.summary()


def test_a_label_column_cannot_also_be_shown(project):
    with pytest.raises(InputError, match='"a" holds labels'):
        run_import(project, table("q,a\nx,good\n"), annotated(project, "a"))


def test_a_second_label_column_attaches_to_the_same_rows_even_after_a_spreadsheet_rounded_them(project):
    run_import(project, table("q,a,L,mean,cost\nx,y,good,1,0.123456\nx,y,bad,2,0.2\n"), annotated(project, "L"))
    request = replace(annotated(project, "mean", task="score"), left_out=("L",))
    run_import(project, table("q,a,L,mean,cost\nx,y,good,1,0.12\nx,y,bad,2,0.2\n"), request)
    assert stored_ratings(project, "score") == {("1", "ann"): "1", ("2", "ann"): "2"}
    assert (project.rows.count(), project.layout.columns) == (2, ("q", "a", "mean", "cost"))


def test_lines_of_several_annotators_about_one_row_make_one_row(project):
    text = "q,a,who,L\nx,y,ann,good\nx,y,Bob,bad\nx,z,bob ,good\n"
    for _ in range(2):
        run_import(project, table(text), annotated(project, "L", PersonColumn("who")))
    assert stored_ratings(project, "verdict") == {("1", "ann"): "good", ("1", "Bob"): "bad", ("2", "Bob"): "good"}
    assert project.layout.columns == ("q", "a")


def test_a_proposed_task_is_stored_only_with_its_labels(project):
    label = LabelColumn("L", Task(name="stars", kind=Scale(min=1, max=5)), Person("ann"))
    request = Request(None, adds_rows=True, labels=(label,))
    with pytest.raises(FileError):
        run_import(project, table("q,a,L\nx,y,5\nx,z,6\n"), request)
    assert (len(project.tasks.all()), project.rows.count(), project.annotators.all()) == (3, 0, [])
    imported = run_import(project, table("q,a,L\nx,y,5\nx,z,6\nx,y,z,1\n"), replace(request, skip_bad_rows=True))
    assert stored_ratings(project) == {("1", "ann", "stars"): "5"}
    assert "Left out: 2 bad rows." in imported.notes


def test_ratings_follow_a_stored_column_and_not_the_numbers_that_it_happens_to_share(project):
    imported = import_rows(project, table("Ticket ID,q,a\n3,x,rude\n1,x,kind\n2,x,one\n2,x,two\n"))
    assert "numbered from 1" in imported.summary()

    import_ratings(project, table("ticket_id,verdict\n3,bad\n1,good\n"), Person("ann"), id_column="ticket_id")
    assert stored_ratings(project, "verdict") == {("1", "ann"): "bad", ("2", "ann"): "good"}

    for ticket, cause in ((2, '2 stored rows have "2"'), (4, '0 stored rows have "4"')):
        with pytest.raises(FileError, match=cause):
            import_ratings(project, table(f"Ticket ID,verdict\n{ticket},bad\n"), Person("ann"), id_column="Ticket ID")


def test_a_metadata_column_stays_when_it_is_imported_as_labels(project):
    read = table("q,a,L\nx,y,good\n")
    import_rows(project, read)
    run_import(project, read, annotated(project, "L"))
    assert (project.layout.columns, stored_rows(project)["1"]["L"]) == (("q", "a", "L"), "good")


@pytest.mark.parametrize(("repeats", "outputs"), [("first", {"1": "y"}), ("rename", {"1": "y", "1 (2)": "z"})])
def test_a_repeated_id_can_be_settled_and_the_file_imported_again(project, repeats, outputs):
    text = "id,q,a,verdict\n1,x,y,good\n1,x,z,bad\n"
    assert [add(project, text, repeats=repeats).new_rows for _ in range(2)] == [len(outputs), 0]
    assert {key: cells["a"] for key, cells in stored_rows(project).items()} == outputs
    import_ratings(project, table(text), Person("ann"), repeats=repeats)
    assert stored_ratings(project, "verdict") == {
        (key, "ann"): {"y": "good", "z": "bad"}[a] for key, a in outputs.items()
    }


@pytest.mark.parametrize(
    ("last", "rows"),
    [("Average,,,3.5", 3), (",Total,,14\n,Mean:,,3.5", 3), ("4,mean,average,3", 4), ("4,Total,,3\n5,x,y,1", 5)],
)
def test_a_footer_is_no_row(project, last, rows):
    imported = add(project, f"id,q,a,score\n1,x,a,3\n2,x,b,4\n3,x,c,3\n{last}\n")
    assert (project.rows.count(), "is a footer" in imported.summary()) == (rows, rows == 3)


@pytest.mark.parametrize("id_column", ["id", ""])
def test_rows_that_an_earlier_release_read_otherwise_are_still_known(project, id_column):
    add(project, "id,q,a\n42,1899-12-31 09:30:00,y\n", id_column=id_column)
    read = table("id,q,a,score\n00042,09:30,y,400%\n")
    read = replace(read, earlier={"id": ["42"], "q": ["1899-12-31 09:30:00"], "score": ["4"]})
    assert import_rows(project, read, id_column).known_rows == 1
    import_ratings(project, read, Person("ann"), id_column=id_column)
    assert (project.rows.count(), list(stored_ratings(project).values())) == (1, ["4"])
