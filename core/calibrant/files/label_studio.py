"""Label Studio's exports, as a table with a line for each annotation, as its own CSV has."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from calibrant.files.table import Origin, Prediction, Table, is_empty
from calibrant.files.traces.spans import first, objects, parsed, text_of
from calibrant.models import Cell, cell_text
from calibrant.names import counted, listed, loosely, quote, storable

TOOL = "Label Studio"
ANNOTATOR = "annotator"
CONTROLS = ("choices", "taxonomy", "selected", "rating", "number", "text", "datetime")
"""The keys under which a result holds an answer about the whole row."""
REGION = {"start", "end", "x", "points", "rle", "sequence", "ranges"}
BOOKKEEPING = ("annotation_id", "created_at", "updated_at", "lead_time", "agreement")


def fits(record: dict[str, Any]) -> bool:
    given = [record[key] for key in ("annotations", "completions", "predictions") if isinstance(record.get(key), list)]
    has_results = all("result" in each for ratings in given for each in objects(ratings))
    return isinstance(record.get("data"), dict) and bool(given) and has_results


class Export:
    """Turns the tasks of a JSON export into lines, and learns on the way what their columns are."""

    def __init__(self) -> None:
        self.controls: dict[str, str] = {}
        self.predictions: dict[str, Prediction] = {}
        self.left_out: Counter[str] = Counter()
        self.regions: dict[str, None] = {}

    def lines(self, records: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
        tasks = list(records)
        data = {key for _, task in tasks if isinstance(cells := first(task, "data"), dict) for key in cells}
        self.taken = {name.casefold() for name in (*data, "id", ANNOTATOR)}
        for line, task in tasks:
            if not (isinstance(task, dict) and isinstance(task.get("data"), dict)):
                yield line, None
                continue
            row = {"id": task["id"]} if "id" in task else {}
            row |= {
                f"data.{key}" if key.casefold() in (*row, ANNOTATOR) else key: cell
                for key, cell in task["data"].items()
            }
            row |= self._predicted(task)
            for person, answers in (self._annotated(task) or {"": {}}).items():
                yield line, row | {ANNOTATOR: person} | answers

    def _annotated(self, task: dict[str, Any]) -> dict[str, dict[str, Cell]]:
        people: dict[str, dict[str, Cell]] = {}
        given = objects(first(task, "annotations", "completions"))
        for annotation in sorted(given, key=lambda each: text_of(each, "updated_at", "created_at")):
            who = annotation.get("completed_by")
            name = (text_of(who, "email", "username", "id") if isinstance(who, dict) else cell_text(who)) or TOOL
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                self.left_out["cancelled annotation"] += 1
            else:
                self.left_out["earlier annotation"] += name in people
                people[name] = self._answers(annotation)
        return people

    def _predicted(self, task: dict[str, Any]) -> dict[str, Cell]:
        cells: dict[str, Cell] = {}
        self.left_out["bare prediction id"] += sum(type(each) is int for each in _list(task.get("predictions")))
        for prediction in sorted(objects(task.get("predictions")), key=lambda each: text_of(each, "created_at")):
            judge = text_of(prediction, "model_version").strip() or "predictions"
            score = prediction.get("score")
            for control, answer in self._answers(prediction).items():
                column = f"{control} ({judge})"
                self.predictions[column] = Prediction(control, judge, f"{judge} (score)")
                cells |= {column: answer, f"{judge} (score)": score if isinstance(score, int | float) else None}
        return cells

    def _answers(self, rating: dict[str, Any]) -> dict[str, Cell]:
        answers = {}
        for result in objects(rating.get("result")):
            name = storable(text_of(result, "from_name").strip())
            if name and (found := _answer(result.get("value"))):
                name = f"{name} (label)" if name.casefold() in self.taken else name
                self.controls[name], answers[name] = found
            elif name:
                self.regions[name] = None
        return answers

    def described(self, table: Table) -> Table:
        empty: dict[str, list[Cell]] = {name: [""] * len(table) for name in self.controls if not table.find(name)}
        table = replace(table, columns=table.columns | empty)
        controls = {table.column(name): control for name, control in self.controls.items()}
        predictions = {
            column: Prediction(table.column(of.control), of.judge, table.column(of.score))
            for name, of in self.predictions.items()
            if (column := table.find(name))
        }
        notes = [f"Left out: {counted(count, what)}." for what, count in self.left_out.items() if count]
        if judges := dict.fromkeys(of.judge for of in predictions.values()):
            notes.insert(0, f"Predictions are taken as the answers of {listed(map(quote, judges), 6)}.")
        return _described(table, Origin(TOOL, controls, predictions), list(self.regions), notes)


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _answer(value: Any) -> tuple[str, Cell] | None:
    """The control and its answer. None for a mark on a part of the row, which no kind of task holds."""
    if not isinstance(value, dict) or value.keys() & REGION:
        return None
    control = next((key for key in CONTROLS if key in value), None)
    if control is None:
        return None
    if not isinstance(answer := value[control], list):
        return control, answer
    texts = [" > ".join(map(cell_text, item)) if isinstance(item, list) else cell_text(item) for item in answer]
    if control == "text":
        return control, "\n".join(texts)
    names = [" ".join(text.split()) for text in texts]
    return control, names[0] if len(names) == 1 else names or ""


def from_flat(table: Table) -> Table:
    """The CSV and JSON-MIN exports. They write a single choice bare, so not every control can be told here."""
    own = {loosely(name): name for name in ("id", ANNOTATOR, *BOOKKEEPING)}
    respelt = {name: own[loosely(name)] for name in table.columns if loosely(name) in own and name not in own.values()}
    respelt = {name: usual for name, usual in respelt.items() if usual not in table.columns}
    if table.origin or not {*table.columns, *respelt.values()} >= {"id", ANNOTATOR, "annotation_id"}:
        return table
    table = table.renamed(respelt)
    columns, controls, regions = {}, {}, []
    for name, cells in table.columns.items():
        values = [value[0] if isinstance(value, list) and value else value for value in map(parsed, cells)]
        written = [value for value in values if isinstance(value, dict) and name not in ("id", ANNOTATOR)]
        answers = [_answer(value) if isinstance(value, dict) and len(value) == 1 else None for value in values]
        if written and all(value.keys() & REGION and any(key.endswith("labels") for key in value) for value in written):
            regions.append(name)
        elif written and sum(map(bool, answers)) == len(written) and _are_results(written):
            controls[name] = next(answer[0] for answer in answers if answer)
            columns[name] = [answer[1] if answer else cell for answer, cell in zip(answers, cells, strict=True)]
        elif name not in BOOKKEEPING:
            columns[name] = cells
    columns[ANNOTATOR] = [_person(cell) for cell in table.columns[ANNOTATOR]]
    table = replace(table, columns=columns, places=(), earlier={})
    return _described(table, Origin(TOOL, controls, is_flat=True), regions, [])


def _are_results(values: list[dict[str, Any]]) -> bool:
    """A row's own cell may be {"text": "…"} too, but a text area gives a list."""
    return all(isinstance(value.get("text", []), list) for value in values)


def _person(cell: Cell) -> Cell:
    who = parsed(cell)
    return text_of(who, "email", "username", "id") if isinstance(who, dict) and not is_empty(cell) else cell


def _described(table: Table, origin: Origin, regions: list[str], notes: list[str]) -> Table:
    if regions:
        notes.append(f"Left out, since they mark parts of a row: {listed(map(quote, regions), 8)}.")
    return replace(table, origin=origin, notes=[f"Read as an export of {TOOL}.", *table.notes, *notes])
