import ast
import subprocess
import sys
from pathlib import Path

import calibrant

SLOW = {"litellm", "instructor", "sklearn", "fastembed", "huggingface_hub", "pandas", "scipy"}


def late_imports(node, late=False):
    """The libraries that are imported inside a function, and not under the lock."""
    if isinstance(node, ast.With) and ast.unparse(node.items[0]) == "importing":
        return
    if late and isinstance(node, ast.Import | ast.ImportFrom):
        yield (getattr(node, "module", None) or node.names[0].name).split(".")[0]
    for child in ast.iter_child_nodes(node):
        yield from late_imports(child, late or isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))


def test_every_slow_library_that_loads_late_does_so_under_the_one_lock():
    trees = {path: ast.parse(path.read_text("utf-8")) for path in Path(calibrant.__file__).parent.rglob("*.py")}
    assert [(path.name, name) for path, tree in trees.items() for name in late_imports(tree) if name in SLOW] == []


def test_loading_ahead_leaves_no_page_and_nothing_that_charts_look_for_to_a_thread():
    script = "import sys, calibrant.libraries as l; l.load_ahead('calibrant.ui'); print(*sys.modules)"
    loaded = set(subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split())
    assert {"pandas", "PIL.Image", "calibrant.ui.align.analyze"} <= loaded and "litellm" not in loaded
