"""What differs between kinds of task stays in tasks/, metrics/ and ui/kinds/, so that a new kind touches only those."""

import ast
import re
from pathlib import Path

import pytest

from calibrant import tasks
from calibrant.metrics import metrics_for
from calibrant.metrics.forms import form_type
from calibrant.ui import kinds

ROOT = Path(__file__).parents[2]
HOMES = [ROOT / "core/calibrant" / home for home in ("tasks", "metrics", "ui/kinds")]
TYPES = {kind.model_fields["type"].default for kind in tasks.KINDS}
CLASSES = {
    part.__name__
    for kind in tasks.KINDS
    for part in (kind, kind.written_as, form_type(kind.model_construct()), type(kinds.VIEWS[kind]), tasks.OutcomeKind)
    if part.__module__.startswith("calibrant")
}


def shared_files(ending):
    files = [*(ROOT / "core").rglob(f"*.{ending}"), *(ROOT / "pages").rglob(f"*.{ending}")]
    return [file for file in files if not any(file.is_relative_to(home) for home in HOMES)]


def kind_tests(source):
    """The lines that use a kind's class other than to make one or to annotate, or that compare with a kind's name."""
    nodes = list(ast.walk(ast.parse(source)))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and "calibrant" in (node.module or "")]
    names = {alias.asname or alias.name for node in imports for alias in node.names if alias.name in CLASSES}
    harmless = set()
    for node in nodes:
        if isinstance(node, ast.Call):
            harmless |= {node.func, getattr(node.func, "value", None)}
        for hint in filter(None, (getattr(node, "annotation", None), getattr(node, "returns", None))):
            harmless |= set(ast.walk(hint))
    found = []
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in names and node not in harmless:
            found.append(node.lineno)
        elif isinstance(node, ast.Match | ast.Subscript):
            key = node.subject if isinstance(node, ast.Match) else node.slice
            found += [node.lineno] * ast.unparse(key).endswith(("kind.type", "kind.title"))
        elif isinstance(node, ast.Compare) and re.search(r"kind\.(type|title)\b", said := ast.unparse(node)):
            found += [node.lineno] * any(repr(name) in said for name in TYPES)
    return sorted(set(found))


@pytest.mark.parametrize(
    ("line", "tests_a_kind"),
    [
        ("isinstance(task.kind, Scale | None)", True),
        ("match kind:\n case Scale(): pass", True),
        ("{Scale: 1}[type(kind)]", True),
        ("task.kind.type in ('scale', 'text')", True),
        ("WORDS[task.kind.title]", True),
        ("before.kind.type != task.kind.type", False),
        ("scale: Scale = Scale(min=1, max=5)", False),
    ],
)
def test_a_test_of_a_kind_is_told_from_other_uses(line, tests_a_kind):
    assert bool(kind_tests(f"from calibrant.tasks import Scale\n{line}")) == tests_a_kind


def test_shared_python_never_asks_which_kind_it_has():
    sources = {file: file.read_text("utf-8") for file in shared_files("py")}
    suspects = re.compile("|".join([*CLASSES, r"kind\.(type|title)"]))
    found = {str(file.relative_to(ROOT)): kind_tests(text) for file, text in sources.items() if suspects.search(text)}
    assert {file: lines for file, lines in found.items() if lines} == {}


def test_shared_javascript_names_no_kind():
    names, plain = "|".join(TYPES), "|".join(TYPES - {"text"})  # a cell may be text too
    test = re.compile(rf"""kind [!=]==? ["']({names})["']|\[(\w+\.)?kind\]|["']({plain})["']""")
    assert [file.name for file in shared_files("js") if test.search(file.read_text("utf-8"))] == []


@pytest.mark.parametrize("kind", tasks.KINDS)
def test_every_kind_has_its_lead_metric_and_its_control(kind):
    blank = kind.model_construct()
    assert form_type(blank).lead in {metric.name for metric in metrics_for(blank)}
    entry = re.compile(rf"""CONTROLS(\.{blank.type}|\["{blank.type}"\]) =""")
    assert any(entry.search(file.read_text("utf-8")) for file in kinds.files("js"))
