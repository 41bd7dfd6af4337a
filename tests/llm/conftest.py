import pytest

from calibrant.llm import client
from tests.support.judging import add_judge


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT", 0.005)


@pytest.fixture(params=["openai", "anthropic"])
def provider(request):
    return request.param


@pytest.fixture
def judge(project, llm, provider):
    """Adds a judge that speaks each wire format in turn."""
    return lambda name="j", **fields: add_judge(project, llm.judge(provider), name, **fields)
