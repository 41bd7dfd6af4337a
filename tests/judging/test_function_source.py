"""A function in memory is written as source that does the same."""

import linecache
import sys
import textwrap
from types import ModuleType

import pytest

from calibrant import MetaEvaluator
from calibrant.errors import InputError
from calibrant.judging.functions.capture import capture
from tests.support.judging import answers, fill, run_one

CELLS = {
    "helpers, constants and imports": """
        import re, urllib.parse
        from collections import Counter
        from pathlib import PurePosixPath as P
        LINK, SEEN, WORDS = re.compile("b+", re.I), Counter("aab"), {"x", "y", float("inf")}
        SEEN["z"] = 4
        def even(n): return n == 0 or odd(n - 1)
        def odd(n: "Unknown") -> bool: return n != 0 and even(n - 1)
        RULES = [even, odd, LINK.findall]
        def judge(text, home=P("a/b")):
            return [RULES[0](4), RULES[2](text), SEEN.most_common(1), len(WORDS), urllib.parse.quote(text), home.name]
        """,
    "closures that share names": """
        def longer(max):
            calls = 0
            def check(text):
                nonlocal calls
                calls += 0
                return [len(part) > max for part in text.split()]
            return check
        short, long = longer(1), longer(3)
        judge = lambda text: [short(text), long(text), max(1, 2)]
        """,
    "postponed annotations": """
        from __future__ import annotations
        def judge(text: str):
            def twice(part: Unknown) -> Unknown: return part * 2
            return twice(text)
        """,
    "two lambdas on a line": "other, judge = lambda text: len(text) > 6, lambda text: len(text) >= 6",
    "decorators and partials": """
        import functools
        def loud(function):
            @functools.wraps(function)
            def wrapper(*args, **named): return function(*args, **named).upper()
            return wrapper
        @functools.cache
        def suffix(): return "!"
        @loud
        def join(text, *, sign): return text + sign + suffix()
        judge = functools.partial(join, sign="?")
        """,
    "classes": """
        import enum
        from dataclasses import dataclass
        import numpy as np
        class Verdict(enum.Enum):
            GOOD = "good"
        @dataclass(frozen=True)
        class Rule:
            weights: np.ndarray
            said: Verdict = Verdict.GOOD
            def check(self, text): return [self.said.value, float(self.weights.sum()) * len(text)]
        judge = Rule(np.arange(3)).check
        """,
}


@pytest.fixture
def notebook(monkeypatch):
    """Runs a cell as IPython does: in `__main__`, with its source in `linecache` alone."""
    monkeypatch.setitem(sys.modules, "__main__", main := ModuleType("__main__"))

    def run(source):
        source, name = textwrap.dedent(source), f"<cell-{len(linecache.cache)}>"
        monkeypatch.setitem(linecache.cache, name, (len(source), None, source.splitlines(True), name))
        exec(compile(source, name, "exec"), vars(main))
        return main.judge

    return run


@pytest.mark.parametrize("cell", CELLS.values(), ids=CELLS)
def test_the_source_does_what_the_function_does(notebook, monkeypatch, cell):
    spec, _ = capture(function := notebook(cell))
    monkeypatch.setitem(sys.modules, "written", module := ModuleType("written"))
    exec(spec.files["_judge.py"], vars(module))
    assert getattr(module, spec.function)(text="aBb cc") == function(text="aBb cc")
    assert capture(notebook(cell))[0] == spec


def test_a_changed_constant_or_helper_changes_the_source(notebook):
    judge = notebook("N = 1\ndef helper(): return N\ndef judge(): return helper()")
    seen = [capture(judge)[0]]
    for cell in ("UNUSED = 3", "N = 2", "def helper(): return -N"):
        notebook(cell)
        seen.append(capture(judge)[0])
    assert seen[0] == seen[1] != seen[2] != seen[3]


def test_a_key_from_the_environment_is_not_stored(notebook, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "sk-0123456789abcdef")
    cell = "import os\nHEADERS = {'a': 'Bearer ' + os.environ['MY_API_KEY']}\njudge = lambda: HEADERS['a']"
    source = capture(notebook(cell))[0].files["_judge.py"]
    assert "sk-0123" not in source
    exec(source, names := {})
    assert names["judge"]() == "Bearer sk-0123456789abcdef"


def test_what_has_no_source_is_refused(notebook):
    with pytest.raises(InputError, match='"LOCK", a lock that cannot be written'):
        capture(notebook("import threading\nLOCK = threading.Lock()\njudge = lambda: LOCK.locked()"))
    exec(compile("judge = lambda: 1", "<stdin>", "exec"), names := {})
    with pytest.raises(InputError, match="has not kept the source"):
        capture(names["judge"])


@pytest.fixture
def own_modules(tmp_path, monkeypatch):
    """Lets a test import from its folder. Python would otherwise hand those modules to its run on the other store."""
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in [name for name in sys.modules if name.startswith("own_")]:
        del sys.modules[name]


def test_modules_are_copied_and_an_edited_file_is_noticed(project, tmp_path, own_modules):
    (verdict,) = fill(project, rows=1)
    (tmp_path / "own_words").mkdir()
    (tmp_path / "own_words" / "__init__.py").write_text("from .lists import WORD")
    (tmp_path / "own_words" / "lists.py").write_text("WORD = 'good'")
    source = "import threading, own_words\nL = threading.Lock()\ndef plain(): return 1 > 1 or own_words.WORD\n"
    (tmp_path / "own_checks.py").write_text(f"{source}def locked():\n    with L: return plain()")
    checks, evaluator = __import__("own_checks"), MetaEvaluator(project.place, load=True)
    for name in ("plain", "locked"):
        evaluator.add_judge(name, function=getattr(checks, name))
    (tmp_path / "own_words" / "lists.py").write_text("WORD = 'bad'")
    for name in ("plain", "locked"):
        run_one(project, name)
        assert answers(project, verdict, name) == {"r1": "good"}
    (tmp_path / "own_checks.py").write_text(source.replace(">", ">="))
    with pytest.raises(InputError, match="not what Python has loaded"):
        evaluator.add_judge("plain", function=checks.plain)
