"""Fixtures for every test. The helpers behind them are in `tests/support`."""

import gc

import pytest
from hypothesis import settings

from tests.support.scripted_llm import ScriptedLLM
from tests.support.shared import SHARED_DATA

pytest_plugins = ["tests.support.stores"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="module")
def _short_collections():
    """As the server does. Else each full collection walks all that earlier tests imported, for up to a second."""
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def _own_trust(tmp_path_factory):
    """Trust in functions is otherwise kept in the home folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CALIBRANT_TRUST_DIR", str(tmp_path_factory.mktemp("trusted")))
        yield


@pytest.fixture
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not beside this checkout, in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def llm():
    """A scripted model server on loopback."""
    with ScriptedLLM() as server:
        yield server
