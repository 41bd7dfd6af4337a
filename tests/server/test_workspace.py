import shutil

import pytest

from calibrant.errors import CalibrantError, InputError, NotFoundError
from calibrant.server.workspace import Workspace
from calibrant.store import Project


@pytest.mark.parametrize(
    "name", ["../outside", "..", "a/../../outside", "a\\b", "C:x", ".hidden", "", "nul", "a\0", "x" * 300]
)
def test_a_name_cannot_leave_the_projects_folder(tmp_path, name):
    Project.create(tmp_path / "outside").close()
    workspace = Workspace(tmp_path / "projects")
    with pytest.raises(InputError):
        workspace.create(name)
    with pytest.raises(NotFoundError):
        workspace.open(name)
    assert [path.name for path in tmp_path.iterdir()] == ["outside"]


def test_projects_are_listed_created_once_and_deleted(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.create(" Résumés (2026) ")
    with pytest.raises(InputError, match="already a project"):
        workspace.create("résumés (2026)")
    assert workspace.names() == ["Résumés (2026)"]
    workspace.delete("Résumés (2026)")
    assert workspace.names() == []
    assert [Project.exists(folder) for folder in workspace.trash.glob("*/*")] == [True]


def test_deleting_the_demo_of_a_checkout_leaves_its_source(tmp_path):
    workspace = Workspace(tmp_path)
    source = workspace.create("demo").folder / "source"
    source.mkdir()
    (source / "rows.csv").write_text("id")
    workspace.delete("demo", keep=source)
    assert workspace.names() == []
    assert (source / "rows.csv").read_text() == "id"


def test_a_project_replaced_on_disk_is_opened_afresh(tmp_path):
    workspace = Workspace(tmp_path)
    before = workspace.create("p").about.uid
    shutil.rmtree(tmp_path / "p")
    after = Project.create(tmp_path / "p").about.uid
    assert workspace.open("p").about.uid == after != before


def test_one_project_can_be_served_without_its_neighbours(tmp_path):
    for name in ("mine", "other"):
        Project.create(tmp_path / name).close()
    workspace = Workspace(tmp_path / "mine")
    assert workspace.names() == ["mine"]
    with pytest.raises(NotFoundError):
        workspace.open("other")


@pytest.mark.parametrize("file", ["calibrant_export.json", "calibrant.db"])
def test_a_project_that_does_not_open_can_be_deleted(tmp_path, file):
    (tmp_path / "p").mkdir()
    (tmp_path / "p" / file).write_text("damaged " * 100)
    workspace = Workspace(tmp_path)
    with pytest.raises(CalibrantError):
        workspace.open("p")
    workspace.delete("p")
    assert workspace.names() == []
