"""Importing rows and ratings: a `Request` says what a table's columns mean, and a `ImportPlan` what would be stored."""

from calibrant.importing.by_name import (
    UnknownRater,
    create_project,
    import_ratings,
    import_rows,
    preview_project,
)
from calibrant.importing.naming import expected_names
from calibrant.importing.plan import Imported, ImportPlan, plan_import, run_import
from calibrant.importing.request import (
    ExternalJudge,
    LabelColumn,
    Person,
    PersonColumn,
    Rater,
    Repeats,
    Request,
)

__all__ = [
    "ExternalJudge",
    "ImportPlan",
    "Imported",
    "LabelColumn",
    "Person",
    "PersonColumn",
    "Rater",
    "Repeats",
    "Request",
    "UnknownRater",
    "create_project",
    "expected_names",
    "import_ratings",
    "import_rows",
    "plan_import",
    "preview_project",
    "run_import",
]
