"""Which variant wrote each row, and which rows answer the same input."""

import hashlib
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from calibrant.errors import InputError
from calibrant.files.table import is_empty
from calibrant.importing.cells import content, id_text
from calibrant.models import Layout, Row
from calibrant.models.paths import paths_in
from calibrant.models.variants import ORIGINAL, shared_id
from calibrant.names import find_name, quote, suggest
from calibrant.projects.columns import stored_column
from calibrant.store import Project
from calibrant.store.changes import ROWS
from calibrant.store.kept import keep

MOST_VARIANTS = 50
PROBED, MOST_PATHS = 50, 8
_SCHEMA = {"row": pl.Int64, "variant": pl.String, "arrived_at": pl.Float64, "id": pl.String, "empty": pl.Boolean}


@dataclass(frozen=True)
class Pairing:
    by: str
    baseline: str
    others: list[str]
    rows: pl.DataFrame
    """row, variant, arrived_at, input. An input is a hash, which is also its place in the random order of drawing."""
    paired_on: str
    """In words."""
    nameless: int
    """Rows whose variant, or whose cell to pair on, is empty."""
    is_whole: bool
    """Whether no variant of the project is left out."""
    empty: pl.DataFrame
    """row, variant: the rows without an output, whether or not they could be paired."""
    failed: dict[str, int]
    """By variant, the inputs that it lacks since its function failed. One that always failed is not in `others`."""

    @property
    def variants(self) -> list[str]:
        return [self.baseline, *self.others]


def variant_of(row: Row, by: str) -> str:
    return id_text(row.cells[by]) if by in row.cells else ORIGINAL


def input_of(layout: Layout, row: Row, by: str) -> list[str]:
    """What the application was given."""
    if layout.split_chats:
        return [shown.text for shown in layout.view(row.cells).inputs if shown.name != by]
    return [content(row.cells.get(name)) for name in layout.inputs if name != by]


def variant_columns(project: Project) -> dict[str, list[str]]:
    """The metadata columns that may name variants, the likeliest first, each with its values in order of arrival."""
    return keep(project.db, "variant columns", lambda: _variant_columns(project), ROWS)


def _variant_columns(project: Project) -> dict[str, list[str]]:
    layout = project.layout
    metadata = [name for name in layout.columns if name not in layout.inputs + layout.outputs]
    values: dict[str, dict[str, None]] = {name: {} for name in [*_varying_paths(project, metadata), *metadata]}
    firsts: dict[object, int] = {}
    met: dict[str, list[str]] = defaultdict(list)
    differs: Counter[str] = Counter()
    for place, row in enumerate(project.rows.scan()):
        marks = _place(input_of(layout, row, "")), row.original_id.partition(" [")[0], _group(layout, row)
        earlier = min(firsts.setdefault((way, mark), place) for way, mark in enumerate(marks) if mark is not None)
        for name in list(values):
            variant = sys.intern(variant_of(row, name))
            values[name][variant] = None
            met[name].append(variant)
            differs[name] += met[name][earlier] != variant
            if len(values[name]) > MOST_VARIANTS and name != layout.variant_column:
                del values[name], met[name]
    found = {name: [each for each in names if each] for name, names in values.items()}
    # A column such as the topic is the same wherever the input is, and so compares nothing.
    names = [name for name in found if len(found[name]) > 1 and differs[name]]
    return {name: found[name] for name in sorted(names, key=lambda n: (n != layout.variant_column, -differs[n]))}


def _varying_paths(project: Project, columns: Sequence[str]) -> list[str]:
    """Such as `metadata.version`. To follow every path through every row is slow, so the first and last rows choose."""
    rows = [*project.rows.page(limit=PROBED), *project.rows.page(max(project.rows.count() - PROBED, PROBED), PROBED)]
    paths = Counter(path for row in rows for name in columns for path in paths_in(name, row.cells.get(name)))
    kinds = {path: len({variant_of(row, path) for row in rows}) for path, _ in paths.most_common(PROBED)}
    return sorted((path for path in kinds if 1 < kinds[path] <= MOST_VARIANTS), key=kinds.__getitem__)[:MOST_PATHS]


def _group(layout: Layout, row: Row) -> int | None:
    return _place([content(row.cells.get(layout.group_column))]) if layout.group_column else None


def pair(project: Project, by: str, baseline: str, pair_on: str | None = None, variants: Sequence[str] = ()) -> Pairing:
    """Without `pair_on`, rows are paired by their inputs, or where those differ by their id or their group."""
    asked = by, baseline, pair_on, tuple(variants)
    # An import's record leaves no mark, and a variant that failed brings no row.
    failures = [(each.variant, *each.failed_rows) for each in project.imports.all() if not each.undone]
    return keep(project.db, ("pairing", asked, *failures), lambda: _pair(project, *asked), ROWS)


def _pair(project: Project, by: str, baseline: str, pair_on: str | None, variants: Sequence[str]) -> Pairing:
    layout = project.layout
    by = _column(project, by)
    by_id = bool(pair_on and _is_id(layout, pair_on))
    column = layout.group_column if not pair_on else None if by_id else _column(project, pair_on)
    if pair_on and column == by:
        raise InputError(f"{quote(by)} names the variants, so it cannot also pair them. Pair on the input's own id.")
    records = [
        (
            row.id,
            variant := variant_of(row, by),
            row.arrived_at,
            shared := shared_id(row.original_id, variant),
            all(is_empty(row.cells.get(name)) for name in layout.outputs),
            _place([shared]),
            None if pair_on else _place(input_of(layout, row, by)),
            _place([content(row.cells.get(column))]) if column else None,
        )
        for row in project.rows.scan()
    ]
    rows = pl.DataFrame(records, _SCHEMA | dict.fromkeys(["by_id", "by_inputs", "by_column"], pl.Int64), orient="row")
    # A variant that came as outputs alone lacks the metadata of the row that it answers.
    rows = rows.with_columns(pl.col("by_column").fill_null(pl.col("by_column").max().over("id")))
    names = _variants(rows, by, [baseline, *variants])
    baseline, *others = dict.fromkeys(_variant(name, by, names) for name in [baseline, *(variants or names)])
    if not others:
        raise InputError(
            f"There is no variant besides {quote(baseline)} to compare. Add one with `calibrant add-variant`."
        )
    everything, rows = rows, rows.filter(pl.col("variant").is_in([baseline, *others]))

    words = {"by_inputs": "their inputs", "by_id": "their id", "by_column": quote(column)}
    ways = ["by_id" if by_id else "by_column"] if pair_on else list(words)
    counts = {way: _paired(rows, way, baseline) for way in ways}
    if not (most := max(counts.values())):
        raise InputError(
            f"No input has a row of {quote(baseline)} and one of another variant in {quote(by)}, going by "
            f"{words[ways[0]]}. Name the column that is the same for one input under every variant, with --pair-on."
        )
    way = next(way for way in ways if counts[way] >= 0.9 * most) if counts[ways[0]] * 2 < most else ways[0]
    kept = rows.select("row", "variant", "arrived_at", input=way).drop_nulls("input")
    failed = _failed_inputs(project, by, everything.select("row", "variant", input=way))
    return Pairing(
        by,
        baseline,
        others,
        kept,
        paired_on=words[way],
        nameless=int((everything["variant"] == "").sum()) + len(rows) - len(kept),
        is_whole=len(others) + 1 == len(names),
        empty=rows.filter("empty").select("row", "variant"),
        failed={name: count for name, count in failed.items() if name in others or not (variants or name in names)},
    )


def _failed_inputs(project: Project, by: str, rows: pl.DataFrame) -> dict[str, int]:
    keys: dict[str, set[int]] = defaultdict(set)
    for record in project.imports.all():
        if record.variant and record.variant[0] == by and record.failed_rows and not record.undone:
            keys[record.variant[1]].update(record.failed_rows)
    lacking = {
        name: set(rows.filter(pl.col("row").is_in(own))["input"]) - set(rows.filter(variant=name)["input"])
        for name, own in keys.items()
    }
    return {name: len(inputs) for name, inputs in lacking.items() if inputs}


def _paired(rows: pl.DataFrame, way: str, baseline: str) -> int:
    own = pl.col("variant") == baseline
    return len(rows.drop_nulls(way).group_by(way).agg(both=own.any() & ~own.all()).filter("both"))


def _place(texts: list[str]) -> int | None:
    if not any(texts):
        return None
    return int.from_bytes(hashlib.blake2b("\0".join(texts).encode(), digest_size=7, person=b"experiment").digest())


def _is_id(layout: Layout, name: str) -> bool:
    return not find_name(name, layout.columns) and bool(find_name(name, ["original_id", "id", layout.id_column or ""]))


def _column(project: Project, name: str) -> str:
    if (found := stored_column(project, name)) is None:
        raise InputError(f"The rows have no column {quote(name)}. {suggest(name, project.layout.columns)}")
    return found


def _variants(rows: pl.DataFrame, by: str, wanted: Sequence[str]) -> list[str]:
    names = [name for name in rows["variant"].unique(maintain_order=True) if name]
    if len(names) > MOST_VARIANTS and len(wanted) == 1:
        raise InputError(
            f"{quote(by)} has {len(names):,} values, and an experiment compares {MOST_VARIANTS} variants at most. "
            "Name the column that says which version of the application wrote a row, or choose some with --variant."
        )
    return names


def _variant(name: str, by: str, names: list[str]) -> str:
    if (found := find_name(id_text(name), names)) is None:
        raise InputError(f"No row has the variant {quote(name)} in {quote(by)}. {suggest(id_text(name), names)}")
    return found
