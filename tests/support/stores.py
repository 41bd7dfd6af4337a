"""A pytest plugin: a test that asks for `project` or `place` runs once on SQLite, and once on PostgreSQL."""

import os
import secrets
import shutil

import pytest

from calibrant.store import Project
from calibrant.store.project import About
from tests.support.postgres import VARIABLE, ScratchDatabase

STORES = ("sqlite", "postgres")
CLOSE_TO_THE_STORE = """
    annotation/ browsing/ erasing/ jobs/ notes/ projects/ sequences/ server/ store/ ui/
    alignment/test_versions.py::test_agreement_over_time analysis/test_changes.py analysis/test_workbench.py
    browser/test_whole_path.py cli/test_data_commands.py cli/test_run.py cli/test_score.py experiments/test_command.py
    export/test_copy.py export/test_export.py importing/test_ratings.py importing/test_rows.py
    judging/test_batches.py::test_an_unfinished_batch judging/test_endings.py judging/test_engine.py
    monitoring/test_cap.py monitoring/test_pending.py monitoring/test_rates.py monitoring/test_traces.py
"""
"""What `--store mixed` runs on PostgreSQL too. The other tests compute from what these store and read."""


def pytest_addoption(parser):
    says = "the store to run tests on; mixed runs all on SQLite, and those close to the store on PostgreSQL too"
    parser.addoption("--store", choices=(*STORES, "both", "mixed"), default="both", help=says)


def pytest_configure(config):
    config.addinivalue_line("markers", "folder: is about a project's folder or file, and so runs on SQLite alone")


def pytest_generate_tests(metafunc):
    if "store" in metafunc.fixturenames and not metafunc.definition.get_closest_marker("folder"):
        metafunc.parametrize("store", ["postgres"] if "database" in metafunc.fixturenames else STORES)


def store_of(item):
    """None for a test that needs neither."""
    if "database" in item.fixturenames:
        return "postgres"
    if "store" in item.fixturenames:
        return item.callspec.params.get("store", "sqlite") if hasattr(item, "callspec") else "sqlite"
    return None


def is_chosen(item):
    chosen = item.config.option.store
    if store_of(item) != "postgres":
        return chosen != "postgres"
    if chosen == "mixed" and "database" not in item.fixturenames:
        return item.nodeid.removeprefix("tests/").startswith(tuple(CLOSE_TO_THE_STORE.split()))
    return chosen != "sqlite"


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not is_chosen(item)])
    items[:] = filter(is_chosen, items)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """All are skipped from this one line, so the summary has one line for them."""
    if store_of(item) == "postgres" and not os.environ.get(VARIABLE):
        pytest.skip(
            f"tests on PostgreSQL. To run them, set {VARIABLE}=postgresql://user@host:5432/database, "
            "with a user who may create databases, or use .ci/run, which starts a server"
        )


@pytest.fixture
def store():
    """One of `STORES`."""
    return "sqlite"


@pytest.fixture(scope="session")
def _scratch_database():
    scratch = ScratchDatabase()
    yield scratch
    scratch.drop()


@pytest.fixture
def database(_scratch_database):
    """The `Url` of an empty database. A test that asks for it runs on PostgreSQL alone."""
    with _scratch_database.lent() as url:
        yield url


@pytest.fixture
def place(store, tmp_path, request):
    """Where projects go, as `place / NAME`: the folder `tmp_path/projects`, or an empty database."""
    return request.getfixturevalue("database") if store == "postgres" else tmp_path / "projects"


@pytest.fixture(scope="session")
def _blank_folder(tmp_path_factory):
    Project(folder := tmp_path_factory.mktemp("blank")).close()
    return folder


@pytest.fixture
def project(store, place, request):
    """An empty project at `place / "sample"`, as `Project.create` makes it. The migrations run once for all."""
    if store == "postgres":
        request.getfixturevalue("_scratch_database").blank_project("sample")
    else:
        shutil.copytree(request.getfixturevalue("_blank_folder"), place / "sample")
    project = Project.open(place / "sample")
    project.settings.save(About(uid=secrets.token_hex(8)))
    yield project
    project.close()
