"""What was acknowledged, and whether the store holds it."""

import json
import re
from collections import Counter, defaultdict

from benchmarks.kills.work import FILE_ROWS, batch_of
from calibrant.monitoring.queue import LogQueue

MARK = re.compile(r"mark (.+?) kram")
MOST_IN_FLIGHT = 8
"""Calls that are sent and not yet stored."""
LOSSES = {
    "a label": "DELETE FROM ratings WHERE key = (SELECT min(key) FROM ratings WHERE key LIKE '%:{label}:%')",
    "an imported label": "DELETE FROM ratings WHERE id = (SELECT min(id) FROM ratings WHERE draw = 'imported')",
    "an answer": 'DELETE FROM calls WHERE "row" = {answer}',
    "a log": "UPDATE rows SET cells = replace(cells, 'mark {batch}-0 kram', 'mark x kram') WHERE population = 'logs'",
}


class Ledger:
    def __init__(self, folder):
        self.queue = LogQueue(folder / "queue")
        self.begun, self.done = defaultdict(dict), defaultdict(dict)
        self.stored_before = {}
        """For each victim, the rows that had an answer when it began, and when it died."""

    def unanswered(self, what):
        return [item for item in self.begun[what] if item not in self.done[what]]

    def check(self, project):
        """The faults, and the rows that have an answer."""
        return self.faults(project), {call.row for call in project.calls.history()}

    def faults(self, project):
        with project.db.write():  # which waits for a commit that the victim had just sent
            pass
        checks = (self._imports, self._labels, self._logs, self._answers)
        return [fault for check in checks for fault in check(project)]

    def _imports(self, project):
        files = {key: name.partition("-")[0] for name, key in project.rows.keys().items() if "-" in name}
        filed = project.annotators.find("filed")
        labels = project.ratings.history(rater=filed.rater) if filed else ()
        for what, found in ("rows", Counter(files.values())), ("labels", Counter(files[one.row] for one in labels)):
            for name in {*found, *self.done[what]}:
                if found[name] != FILE_ROWS:
                    yield f"the import {name} has {found[name]} of its {FILE_ROWS} {what}"

    def _labels(self, project):
        stored = defaultdict(list)
        for label in project.ratings.history(rater=project.annotators.find("ann").rater):
            stored[label.key.split(":")[1]].append((label.row, json.loads(label.value)))
        for sent in self.begun["label"]:
            label = json.loads(sent)
            found, given = stored[label["key"]], [(label["row"], label["answers"][0]["value"])]
            if found != given and (found or sent in self.done["label"]):
                yield f"the label {given} is stored as {found}"

    def _logs(self, project):
        stored = Counter(MARK.search(row.cells["answer"])[1] for row in project.rows.scan("logs"))
        waiting = {MARK.search(body.decode())[1] for batch in self.queue.batches() for body in batch.values()}
        yield from (f"the log {name} is stored {times} times" for name, times in stored.items() if times > 1)
        yield from (f"the log {name} is lost" for name in self.done["traced"].keys() - stored.keys() - waiting)
        for name in self.begun["batch"]:
            found = [key for key in batch_of(name) if key in stored]
            if found != batch_of(name) and (found or name in self.done["batch"]):
                yield f"the batch {name} has only {found}"

    def _answers(self, project):
        calls = Counter(call.row for call in project.calls.history())
        [judge] = project.judges.all()
        rated = Counter(rating.row for rating in project.ratings.history(rater=judge.rater))
        for row in {*calls, *rated, *self.done["answer"]}:
            if (calls[row], rated[row]) != (1, 1):
                yield f"row {row} has {calls[row]} calls and {rated[row]} answers"

    def paid_twice(self, project, asked):
        """How many calls were in flight at a kill, and faults. `asked` has each request's victim and mark."""
        rows = {
            MARK.search(row.cells["answer"])[1]: row.id for of in ("dataset", "logs") for row in project.rows.scan(of)
        }
        lost, faults = Counter(), []
        for (victim, name), times in Counter(asked).items():
            if victim in self.stored_before:
                before, after = self.stored_before[victim]
                lost[victim] += rows[name] not in after
                if rows[name] in before or times > 1:
                    faults.append(f"{victim} paid again for {name}")
        faults += [f"{victim} lost {calls} calls" for victim, calls in lost.items() if calls > MOST_IN_FLIGHT]
        return lost, faults

    def unnoticed_losses(self, project):
        """Takes one acknowledged thing after another out of the store, to see the checks complain."""
        first = {what: next(iter(self.done[what]), None) for what in ("label", "answer", "batch")}
        first["label"] = first["label"] and json.loads(first["label"])["key"]
        known = set(self.faults(project))
        for loss, statement in LOSSES.items():
            with project.db.write() as connection:
                connection.exec_driver_sql(statement.format(**first), execution_options={"no_parameters": True})
            if known == (known := set(self.faults(project))):
                yield loss
