"""HTML from results. The templates escape everything that they are given."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from calibrant import palette
from calibrant.analysis.verdict import Verdict
from calibrant.report.tables import Table

templates = Environment(
    loader=PackageLoader("calibrant.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals["palette"] = palette


def _macro(name: str, *arguments: object) -> str:
    return str(getattr(templates.get_template("parts.html").module, name)(*arguments))


def table_html(table: Table) -> str:
    return _macro("style") + _macro("table", table)


def verdict_html(verdict: Verdict) -> str:
    return _macro("style") + _macro("verdict", verdict)
