import os
from unittest import mock

import pytest
from pydantic import ValidationError

from calibrant.errors import ProviderError, explain
from calibrant.llm import keys
from calibrant.llm.catalog import context_window, price
from calibrant.llm.probe import probe
from calibrant.models import Connection, LlmSpec
from tests.support.folders import bytes_kept
from tests.support.judging import add_judge, fill, number_of, run_one
from tests.support.scripted_llm import Fail

KEY = "sk-test-0123456789abcdef"


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(keys, "_pasted", {})
    monkeypatch.setattr(keys, "_from_file", {})
    with mock.patch.dict(os.environ):
        yield


def sent(llm):
    return str([request.headers for request in llm.requests])


def test_the_providers_key_never_goes_to_an_api_base(project, llm, judge, provider):
    os.environ.update(OPENAI_API_KEY=KEY, ANTHROPIC_API_KEY=KEY, ANTHROPIC_AUTH_TOKEN=KEY)
    keys.hold_key(provider, None, KEY)
    fill(project, 1)
    judge()
    assert run_one(project).answered == 1
    assert KEY not in sent(llm)


@pytest.mark.parametrize("source", ["environment", ".env", "pasted"])
def test_a_key_is_found(project, llm, judge, provider, tmp_path, source):
    fill(project, 1)
    spec = judge(api_key_env="TEAM_KEY").version.spec
    assert run_one(project).halted.startswith("TEAM_KEY is not set.")
    if source == "environment":
        os.environ["TEAM_KEY"] = KEY
    elif source == ".env":
        (tmp_path / ".env").write_text(f"TEAM_KEY={KEY}\n")
    else:
        keys.hold_key(provider, spec.api_base, f" {KEY}\n")
    assert run_one(project).answered == 1
    assert KEY in sent(llm)


def test_secrets_that_a_server_quotes_back_reach_no_file_or_message(project, llm, judge, capfd, caplog):
    secrets = [KEY, "token-from-a-variable", "token-written-out"]
    os.environ.update(TEAM_KEY=KEY, GATE=secrets[1])
    fill(project, 3)
    judge(api_key_env="TEAM_KEY", extra_headers={"X-Gate": "Bearer ${GATE}", "X-Plain": f"Bearer {secrets[2]}"})
    echoes = {1: Fail(500, " ".join(secrets)), 2: Fail(400, " ".join(secrets)), 3: f"Your key is {KEY}"}
    llm.script = lambda request: echoes[number_of(request)]
    first = run_one(project)
    llm.script = lambda request: Fail(401, " ".join(secrets))
    second = run_one(project)
    assert first.failed == 3
    assert second.halted.endswith(' [hidden] [hidden]"')
    files = bytes_kept(project)
    for secret in secrets:
        assert secret in sent(llm)
        assert secret.encode() not in files
        assert secret not in f"{first} {second} {capfd.readouterr()} {caplog.text}"


@pytest.mark.parametrize(
    "field",
    [{"api_key_env": KEY}, {"api_base": f"http://me:{KEY}@127.0.0.1"}, {"api_base": f"http://127.0.0.1?k={KEY}"}],
)
def test_a_key_in_a_field_that_is_stored_is_refused_unseen(project, llm, field):
    fill(project, 1)
    with pytest.raises(ValidationError) as refusal:
        add_judge(project, llm.judge(), **field)
    assert KEY not in f"{refusal.value} {explain(refusal.value)}"


def test_each_version_keeps_its_own_endpoints_key(project, llm):
    os.environ["TEAM_KEY"] = KEY
    fill(project, 1)
    first = add_judge(project, llm.judge())
    add_judge(project, llm.judge(), api_base=f"{llm.url}/other", api_key_env="TEAM_KEY")
    project.judges.use(first.version)
    assert run_one(project).answered == 1
    assert KEY not in sent(llm)


def test_a_project_from_elsewhere_sends_no_key_until_the_user_agrees(project, llm):
    os.environ["TEAM_KEY"] = KEY
    fill(project, 1)
    version = add_judge(project, llm.judge(), api_key_env="TEAM_KEY").version
    add_judge(project, llm.judge(), "keyless")
    project.judges.distrust()
    assert f"sends TEAM_KEY to {llm.url}" in run_one(project).halted
    assert llm.requests == []
    assert run_one(project, "keyless").answered == 1
    project.judges.confirm(version)
    assert run_one(project).answered == 1


def test_a_key_is_tested_with_one_call(llm, provider):
    spec = LlmSpec(**llm.judge(provider))
    assert probe(spec, Connection()).seconds > 0
    llm.script = lambda request: Fail(401)
    with pytest.raises(ProviderError, match="The key was refused"):
        probe(spec, Connection())
    assert len(llm.requests) == 2


def test_an_unknown_price_is_none():
    assert price("openai", "gpt-4o-mini").of(1_000_000, 1_000_000) == pytest.approx(0.75)
    assert context_window("openai", "gpt-4o-mini") == 128_000
    assert price("openai", "scripted") is None
    assert price("hosted_vllm", "gpt-4o-mini") is None


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-8-sig", "cp1252"])
def test_an_env_file_is_read_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / ".env").write_bytes(f"TEAM_KEY={KEY}\r\n# clé\r\n".encode(encoding))
    assert keys.variable("TEAM_KEY") == KEY


def test_an_env_file_in_two_encodings_is_named(tmp_path):
    (tmp_path / ".env").write_bytes(b"OTHER=1\n" + f"TEAM_KEY={KEY}\r\n".encode("utf-16-le"))
    with pytest.raises(ProviderError, match=r"\.env mixes two encodings"):
        keys.variable("TEAM_KEY")


def test_a_key_mended_in_the_env_file_is_used_but_the_environment_comes_first(tmp_path):
    os.environ["OWN_KEY"] = "own"
    for value in ("wrong", KEY):
        (tmp_path / ".env").write_text(f"TEAM_KEY={value}\nOWN_KEY={value}\n")
        assert (keys.variable("TEAM_KEY"), keys.variable("OWN_KEY")) == (value, "own")
