"""The docs' examples run as written, and their links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from calibrant.demo import build_demo, build_tour
from calibrant.server.site import DEMO_SOURCE
from tests.support import warm
from tests.support.browser import Server
from tests.support.minilm import needs_minilm
from tests.support.shared import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(bash|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
"""Commands that install, serve, or need a real provider stand in `sh` or `text` blocks, and are not run."""
DASHBOARD = "http://127.0.0.1:8501"
LOCAL_MODEL = re.compile(r"http://(127\.0\.0\.1|localhost):(?!8501)\d+/v1")


def with_examples():
    for page in PAGES:
        if examples := EXAMPLE.findall(page.read_text()):
            local = any(re.search("--local|local=True", code) for _, code in examples)
            yield pytest.param(examples, id=page.name, marks=[needs_minilm] if local else [])


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """In which `calibrant` is the installed script, run by a warm Python."""
    installed, command = Path(sys.executable).parent, tmp_path_factory.mktemp("bin") / "calibrant"
    command.write_text(f'#!/bin/sh\nexec {shlex.join([*warm.PYTHON, str(installed / "calibrant")])} "$@"\n')
    command.chmod(0o755)
    return os.environ | {"PATH": os.pathsep.join([str(command.parent), str(installed), os.environ["PATH"]])}


@pytest.mark.skipif(sys.platform == "win32", reason="the examples need bash")
@pytest.mark.parametrize("examples", list(with_examples()))
def test_a_page_s_examples_run_in_order(examples, tmp_path, llm, environment):
    """In a folder that holds the demo, with the scripted server standing in for a local model."""
    source = shutil.copytree(DEMO_SOURCE, tmp_path / "projects" / "demo" / "source")
    (source / "judges.yaml").write_text(LOCAL_MODEL.sub(llm.url, (source / "judges.yaml").read_text()))
    build_demo(source, source.parent).close()
    if any("projects/tour" in code for _, code in examples):
        build_tour(source, tmp_path / "projects" / "tour").close()
    with ExitStack() as stack:
        for language, written in examples:
            code = LOCAL_MODEL.sub(llm.url, written)
            if DASHBOARD in code:
                code = code.replace(DASHBOARD, stack.enter_context(Server(tmp_path / "projects")).url)
            program = ["bash", "-euo", "pipefail"] if language == "bash" else warm.PYTHON
            done = subprocess.run([*program, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, f"{written}\n{done.stderr}"
            assert '{"error"' not in done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
