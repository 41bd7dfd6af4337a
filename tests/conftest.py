"""Fixtures for every test. The helpers behind them are in `tests/support`."""

import gc
import os
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.support.scripted_llm import ScriptedLLM
from tests.support.shared import SHARED_DATA
from tests.support.warm import kept_warm

pytest_plugins = ["tests.support.stores"]
SLOW = ("tests/browser/", "tests/sequences/", "tests/test_docs.py::test_a_page")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.add_cleanup((stack := ExitStack()).close)
    stack.enter_context(kept_warm())
    # For the workers and all that they start. The cores are shared already, and BLAS's idle threads would spin on them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(20_000)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Each worker is dealt a run of the tests. With the slow ones at its start, all workers finish together."""
    if workers := getattr(config, "workerinput", {}).get("workercount"):
        slow = [item for item in items if item.nodeid.startswith(SLOW)]
        quick = [item for item in items if not item.nodeid.startswith(SLOW)]
        ends = [len(quick) * n // workers for n in range(workers + 1)]
        items[:] = [item for n in range(workers) for item in slow[n::workers] + quick[ends[n] : ends[n + 1]]]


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
