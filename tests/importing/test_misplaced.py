import pytest

from calibrant.errors import FileError
from calibrant.importing import Person, import_ratings, import_rows
from tests.support.tables import stored_ratings, table

ANN = Person("ann")


@pytest.fixture(autouse=True)
def numbered_rows(project):
    import_rows(project, table("ticket,q,a\nt1,Why?,Because.\nt2,How?,Slowly.\nt3,Who?,Nobody.\nt4,When?,Nobody.\n"))


@pytest.mark.parametrize(
    ("text", "id_column"),
    [
        ("id,a,verdict\n1,Slowly.,good\n2,Because.,bad\n", None),
        ("id,q,verdict\n1,How?,good\n", None),
        ("id,a,verdict\n1,Nobody.,good\n", None),
        ("id,a,verdict\n1,From another set.,good\n2,So is this.,bad\n", None),
        ("original_id,q,a,verdict\n1,Why?,Another model wrote this.,good\n", None),
        ("original_id,q,a,verdict\n1,Why?,Becauze.,good\n2,How?,Lowly.,bad\n", None),
        ("original_id,a,verdict\n1,Another model wrote this.,good\n", None),
        ("ticket,a,verdict\nt1,Slowly.,good\n", "ticket"),
    ],
)
def test_ratings_never_land_on_a_row_with_other_text(project, text, id_column):
    with pytest.raises(FileError, match=r"has the text of the row|has other text"):
        import_ratings(project, table(text), ANN, id_column=id_column)
    assert stored_ratings(project) == {}


def test_ids_that_the_text_bears_out_are_taken(project):
    import_ratings(project, table("id,a,verdict\n1,Because.,good\n4,Nobody.,bad\n2,Slowly (sic),bad\n"), ANN)
    assert stored_ratings(project, "verdict") == {("1", "ann"): "good", ("4", "ann"): "bad", ("2", "ann"): "bad"}


def test_texts_that_saving_has_cut_or_respelt_are_still_their_rows(project):
    import_ratings(project, table("original_id,q,a,verdict\n1,why,Bec…,good\n2,HOW ?,“Slowly”,bad\n"), ANN)
    assert stored_ratings(project, "verdict") == {("1", "ann"): "good", ("2", "ann"): "bad"}


def test_the_output_alone_finds_a_row_that_no_other_shares_it_with(project):
    import_ratings(project, table("id,a,verdict\n1,Slowly.,good\n"), ANN, id_column="")
    assert stored_ratings(project, "verdict") == {("2", "ann"): "good"}
    with pytest.raises(FileError, match="more than one"):
        import_ratings(project, table("a,verdict\nNobody.,good\n"), ANN)
