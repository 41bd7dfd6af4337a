from contextlib import closing

import pytest

from calibrant.errors import FileError, InputError
from calibrant.export.whole import export_project
from calibrant.importing import ExternalJudge, Person, import_ratings
from calibrant.importing.opening import open_project
from calibrant.store import Project
from tests.support.builders import VERDICT, add_rows
from tests.support.command import calibrant
from tests.support.tables import table

BOTH = {"confidence_column": "sure", "cost_column": "cost"}


@pytest.fixture
def project(tmp_path):
    with closing(Project.create(tmp_path / "own")) as project:
        add_rows(project, 4)
        project.tasks.save(VERDICT)
        yield project


def text(*pairs):
    return "id,verdict,sure,cost\n" + "".join(f'r{n},good,"{a}","{b}"\n' for n, (a, b) in enumerate(pairs, 1))


def figures(project):
    frame = project.frames.answers(
        project.tasks.get("verdict"), project.judges.get("j").version, extras=["confidence", "cost"]
    )
    return frame.sort("row")["confidence", "cost"].rows()


def test_ordinary_spellings_are_read_and_survive_an_export(project, tmp_path):
    (file := tmp_path / "j.csv").write_text(
        text(("85%", "$0.002"), ("0,85", "0,002 USD"), ("-1,250", "$1,000.50"), ("n/a", ""))
    )
    done = calibrant(
        "import", project.place, file, "--judge", "j", "--confidence-column", "Sure", "--cost-column", "cost"
    )
    assert 'Without a confidence in "sure": 1 answered line.' in done.err
    export_project(project, tmp_path / "out", "csv")
    with closing(open_project(tmp_path / "out")) as opened:
        assert figures(opened) == figures(project) == [(0.85, 0.002), (0.85, 0.002), (-1.25, 1000.5), (None, None)]


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        (("high", "1"), "is no confidence"),
        (("1e999", "1"), "is no confidence"),
        (("85", "1"), "stands among percentages"),
        (("1", "€2"), "US dollars"),
        (("1", "-2"), "is no cost"),
        (("1", "1,250"), "may mean 1.250 or 1250"),
    ],
)
def test_a_bad_figure_is_refused_with_its_line(project, pair, cause):
    with pytest.raises(FileError, match=f"line 3.*{cause}"):
        import_ratings(project, table(text(("90%", "0.1"), pair)), ExternalJudge("j"), **BOTH)
    assert not project.judges.all()


def test_figures_can_be_added_later_and_change_only_with_replace(project):
    def bring(pair, **options):
        return import_ratings(project, table(text(pair)), ExternalJudge("j"), **options).summary()

    assert "add --cost-column cost" in bring((0.5, 1))
    assert "Imported the confidence or cost of 1 answer" in bring((0.5, 0), **BOTH)
    assert "takes --replace" in bring((0.7, 1), **BOTH)
    assert figures(project) == [(0.5, 0)]
    bring((0.7, ""), replace=True, **BOTH)
    assert figures(project) == [(0.7, 0)]


def test_people_have_no_confidence_column(project):
    with pytest.raises(InputError, match="--judge"):
        import_ratings(project, table(text((1, 1))), Person("ann"), **BOTH)
