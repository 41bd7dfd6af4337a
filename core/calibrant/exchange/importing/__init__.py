"""Importing rows and ratings: a `Request` says what a table's columns mean, and a `Plan` what would be stored."""

from calibrant.exchange.importing.by_name import create_project, expected_names, import_ratings, import_rows
from calibrant.exchange.importing.plan import Imported, Plan, plan_import, run_import
from calibrant.exchange.importing.request import ExternalJudge, LabelColumn, Person, PersonColumn, Rater, Request

__all__ = [
    "ExternalJudge",
    "Imported",
    "LabelColumn",
    "Person",
    "PersonColumn",
    "Plan",
    "Rater",
    "Request",
    "create_project",
    "expected_names",
    "import_ratings",
    "import_rows",
    "plan_import",
    "run_import",
]
