"""Copies out of this package the definitions that some code needs, so that an exported judge runs our very code.

The modules that it reaches import from each other as `from calibrant.x import name`, and share no top-level name.
"""

import ast
import importlib.util
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from itertools import pairwise
from pathlib import Path


@dataclass(frozen=True, eq=False)
class _Module:
    title: str
    lines: list[str]
    defined: dict[str, ast.stmt]
    imported: dict[str, tuple[str | None, ast.alias]]


def module_source(name: str) -> str:
    spec = importlib.util.find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin).read_text(encoding="utf-8")


def _parse(source: str) -> _Module:
    tree = ast.parse(source)
    module = _Module(re.split(r"\.\s", f"{ast.get_docstring(tree)} ")[0], source.splitlines(), {}, {})
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = node.module if isinstance(node, ast.ImportFrom) else None
            module.imported.update({alias.asname or alias.name: (origin, alias) for alias in node.names})
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            module.defined[node.name] = node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            module.defined[ast.unparse(target)] = node
    return module


@cache
def _own_module(name: str) -> _Module:
    return _parse(module_source(name))


class Inlined:
    """What `names` in `source` need: `imports` of other packages, and `sections` of code, each after those it uses.

    `replaced` gives other source for some names, which keeps out whatever only they use. Methods that nothing calls are
    left out too. The caller defines the names in `given` itself, and `self.given` says which of them are used.
    """

    def __init__(self, source: str, names: Iterable[str], replaced: Mapping[str, str], given: Collection[str]) -> None:
        root = _parse(source)
        self._replaced, self._may_be_given = replaced, given
        self.given: set[str] = set()
        self._attributes: set[str] = set()
        known = None
        while known != self._attributes:  # a method that is kept may call another
            known = set(self._attributes)
            self._seen: dict[str, ast.stmt] = {}
            self._blocks: defaultdict[_Module, dict[int, str]] = defaultdict(dict)
            self._order: TopologicalSorter[_Module] = TopologicalSorter({root: ()})
            self._imports: defaultdict[str | None, set[str]] = defaultdict(set)
            for name in names:
                self._include(root, name)

    def sections(self) -> Iterator[tuple[str, str]]:
        """Each module's title, and its definitions in their own order."""
        for module in self._order.static_order():
            if blocks := [block for _, block in sorted(self._blocks[module].items())]:
                gaps = ("\n\n\n" if "\n" in before + after else "\n" for before, after in pairwise(blocks))
                yield module.title, blocks[0] + "".join(map(str.__add__, gaps, blocks[1:]))

    @property
    def imports(self) -> str:
        lines = [(name.split()[0], f"import {name}") for name in sorted(self._imports[None])]
        for origin in sorted(filter(None, self._imports)):
            lines.append((origin, f"from {origin} import {', '.join(sorted(self._imports[origin]))}"))
        groups: defaultdict[bool, list[str]] = defaultdict(list)
        for origin, line in lines:
            groups[origin.split(".")[0] in sys.stdlib_module_names].append(line)
        return "\n\n".join("\n".join(groups[standard]) for standard in (True, False) if groups[standard])

    def _include(self, module: _Module, name: str) -> None:
        if name in self._may_be_given:
            self.given.add(name)
        elif name in module.imported:
            origin, alias = module.imported[name]
            if origin and origin.startswith("calibrant"):
                self._order.add(module, _own_module(origin))
                self._include(_own_module(origin), alias.name)
            else:
                self._imports[origin].add(ast.unparse(alias))
        elif (node := module.defined.get(name)) is not None and self._seen.get(name) is not node:
            assert name not in self._seen, f"Two modules that exported judges embed define {name}."
            self._seen[name] = node
            lines, place = module.lines, node.lineno
            if name in self._replaced:
                lines, node = self._replaced[name].splitlines(), ast.parse(self._replaced[name]).body[0]
            unused = list(self._unused_methods(node))
            for part in _walk(node, unused):
                if isinstance(part, ast.Attribute):
                    self._attributes.add(part.attr)
                elif isinstance(part, ast.Name):
                    self._include(module, part.id)
            self._blocks[module][place] = _text(lines, node, unused)

    def _unused_methods(self, node: ast.stmt) -> Iterator[ast.FunctionDef]:
        """Validators go too: the judge's data passed them when it was stored."""
        for method in node.body if isinstance(node, ast.ClassDef) else ():
            if isinstance(method, ast.FunctionDef) and not (method.name in self._attributes or "__" in method.name):
                yield method


def _walk(node: ast.AST, skipped: list[ast.FunctionDef]) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if child not in skipped:
            yield from _walk(child, skipped)


def _span(node: ast.stmt) -> range:
    """The indexes of its lines, decorators included."""
    return range(min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1, node.end_lineno or 0)


def _text(lines: list[str], node: ast.stmt, unused: list[ast.FunctionDef]) -> str:
    dropped = {index for method in unused for index in (*_span(method), _span(method).stop)}  # with the gap after it
    return "\n".join(lines[index] for index in _span(node) if index not in dropped).rstrip()
