"""Pages only read the store. What a click stores is a function of the core, which the CLI and scripts can call too."""

import ast
import inspect
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def writers(project):
    """For each part of the store, the methods that write, themselves or through another of its methods."""
    found = {}
    for name, part in vars(project).items():
        if part is not project.place and type(part).__module__.startswith("calibrant.store"):
            sources = {key: inspect.getsource(f) for key, f in inspect.getmembers(type(part), inspect.isfunction)}
            writing = {"write"}
            while more := {key for key, text in sources.items() if calls_any(text, writing)} - writing:
                writing |= more
            found[name] = writing
    return found


def calls_any(source, names):
    return re.search(rf"\.({'|'.join(names)})\(", source)


def writes(source, writers):
    """Uses of a part that write, or that pass it on under another name, where this could not follow it."""
    attributes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute)]
    methods = {node.value: node.attr for node in attributes}
    parts = [node for node in attributes if node.attr in writers and ast.unparse(node.value).endswith("project")]
    return [part.lineno for part in parts if methods.get(part, "write") in writers[part.attr]]


def test_a_write_is_told_from_a_read(writers):
    lines = [
        "project.settings.save(plan)",
        "st.button('Use', on_click=report.project.judges.use)",
        "project.annotators.ensure(name)",
        "with project.db.write(): pass",
        "tasks = project.tasks",
        "project.tasks.all()",
    ]
    assert sorted(writes("\n".join(lines), writers)) == [1, 2, 3, 4, 5]


def test_no_page_writes_to_the_store(writers):
    files = [ROOT / "app.py", *(ROOT / "pages").glob("*.py"), *(ROOT / "core/calibrant/ui").rglob("*.py")]
    found = {str(file.relative_to(ROOT)): writes(file.read_text("utf-8"), writers) for file in files}
    assert {file: lines for file, lines in found.items() if lines} == {}


def test_no_fragment_or_dialog_reruns_without_checking_the_visitor():
    files = [*(ROOT / "core" / "calibrant").rglob("*.py"), *(ROOT / "pages").glob("*.py")]
    bare = [file.name for file in files if re.search(r"\bst\.(fragment|dialog)\b", file.read_text("utf-8"))]
    assert bare == ["fragments.py"]
