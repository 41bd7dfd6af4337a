"""Builds the usual project, or a wide one, and the files to import into it. The same sizes give the same contents.

Ratings and calls go straight into their tables, as labelling and runs would have left them. All of them are made up.
"""

import argparse
import csv
import hashlib
import json
import random
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import yaml
from sqlalchemy import select

from benchmarks.usual import english
from calibrant.judging.saving import save_judge
from calibrant.models import Rating
from calibrant.models.logs import LogEval
from calibrant.models.notes import Note, Reading
from calibrant.monitoring.audits import start_audit
from calibrant.projects.judge_config import JudgeConfig
from calibrant.projects.task_config import TaskConfig, apply_task_config
from calibrant.store import Project, place_of
from calibrant.store.database import batches, insert_many
from calibrant.store.tables import core, judging, labelling

LLM_PORT = 18477
"""Where the judges look for their model. An address is a part of a judge's version, so it cannot be chosen later."""
LLM_URL = f"http://127.0.0.1:{LLM_PORT}/v1"
FLAWS = ["wrong", "padded", "rude", "off topic"]
TOPICS = ["billing", "travel", "sport", "weather", "phones", "food", "health", "news"]
MODES = ["Invents a fact", "Ignores the question", "Wrong number", "Too long", "Wrong tone"]
DAY, AUDITED = 24 * 60 * 60, 100


@dataclass(frozen=True)
class Shape:
    rows: int
    people: int = 3
    judges: int = 3
    outcomes: int = 3

    @property
    def open_rows(self) -> int:
        """The last in the annotators' order, which nobody has labelled yet."""
        return min(self.rows // 10, 2000)

    @property
    def verdicts(self) -> list[str]:
        return _names(["good", "bad", "unclear"], "topic", self.outcomes)

    @property
    def annotators(self) -> list[str]:
        return _names(["first", "second", "third"], "annotator", self.people)

    @property
    def judge_ids(self) -> list[str]:
        """The first is deployed, and gives probabilities. The second has an earlier version."""
        return _names(["strong", "fair", "weak"], "judge", self.judges)

    @property
    def task_file(self) -> dict:
        schemas = {
            "verdict": self.verdicts,
            "flaws": {"outcomes": FLAWS},
            "quality": {"min": 1, "max": 5, "step": 1},
            "critique": None,
        }
        return {"prompt_columns": ["question"], "response_columns": ["answer"], "task_schemas": schemas}


WIDE = {
    "annotators": Shape(330, people=200),
    "outcomes": Shape(5000, outcomes=200),
    "judges": Shape(2000, judges=50),
}


def shape_of(size: str) -> Shape:
    return WIDE.get(size) or Shape(int(size))


def _names(first: list[str], word: str, number: int) -> list[str]:
    return [*first, *(f"{word}-{place}" for place in range(len(first) + 1, number + 1))][:number]


def rows_of(number: int, seed: str = "rows") -> Iterator[tuple[str, dict]]:
    """The variants v1 and v2 answer each question in turn."""
    dice = random.Random(seed)
    for place in range(number):
        if place % 2 == 0:
            given = {"question": english.passage(dice, 450), "topic": dice.choice(TOPICS)}
        answer = english.passage(dice, dice.randint(500, 1500))
        yield f"r{place + 1}", given | {"answer": answer, "variant": f"v{place % 2 + 1}"}


class Opinions:
    """Each row has hidden answers, from which every rater strays at a rate of their own."""

    def __init__(self, shape: Shape, seed: str) -> None:
        self.dice, self.verdicts = random.Random(seed), shape.verdicts
        self.weights = [1 / place for place in range(1, shape.outcomes + 1)]
        self.hidden: dict[object, tuple] = {}

    def _any(self) -> tuple:
        dice = self.dice
        flaws = tuple(flaw for flaw in FLAWS if dice.random() < 0.2)
        return dice.choices(self.verdicts, self.weights)[0], flaws, dice.randint(1, 5), dice.choice(english.remarks())

    def on(self, row: object, noise: float) -> list:
        """In the order of the tasks."""
        dice, hidden = self.dice, self.hidden.get(row) or self.hidden.setdefault(row, self._any())
        strays = [dice.random() < noise for _ in hidden]
        other = self._any() if any(strays) else hidden
        *closed, critique = [b if stray else a for a, b, stray in zip(hidden, other, strays, strict=True)]
        return [*closed, english.reworded(dice, critique)]


class _Builder:
    def __init__(self, project: Project, shape: Shape) -> None:
        self.project, self.shape, self.now = project, shape, time.time()
        self.opinions, self.dice = Opinions(shape, "ratings"), random.Random("others")
        apply_task_config(project, TaskConfig(**shape.task_file))
        self.tasks = project.tasks.all()
        columns = ("question", "answer", "topic", "variant")
        project.settings.save(project.layout.replace(columns=columns, variant_column="variant"))
        for batch in batches(rows_of(shape.rows)):
            project.rows.add(batch)
        with project.db.read() as connection:
            self.order = list(connection.scalars(select(core.rows.c.id).order_by(core.rows.c.shuffle)))
        self.labelled = self.order[: -shape.open_rows or None]

    def stored(self, answers: list) -> list[str]:
        return [task.encode(answer) for task, answer in zip(self.tasks, answers, strict=True)]

    def insert_ratings(self, connection, columns: list[str], records: list[tuple], **same) -> None:
        same |= dict.fromkeys(("blind", "current", "current_blind"), True) | {"imported": False}
        keys, rest = count(core.next_key(connection, core.ratings)), tuple(same.values())
        whole = ((next(keys), *record, *rest) for record in records)
        insert_many(connection, core.ratings, ["id", *columns, *same], whole)

    def labels(self) -> None:
        people = self.project.annotators.ensure_all(dict.fromkeys(self.shape.annotators, False)).values()
        times = count(self.now - 20 * DAY, 10 * DAY / len(self.labelled) / len(people))
        for batch in batches(((row, one.rater) for row in self.labelled for one in people), 20_000):
            records = [
                (row, task.id, rater, value, seconds, at)
                for (row, rater), at in zip(batch, times, strict=False)
                for seconds in [self.dice.uniform(5, 60)]
                for task, value in zip(self.tasks, self.stored(self.opinions.on(row, 0.15)), strict=True)
            ]
            with self.project.db.write() as connection:
                columns = ["row", "task", "rater", "value", "seconds", "created_at"]
                same = {"role": "label", "population": "dataset", "draw": "random", "guidelines_version": 1}
                self.insert_ratings(connection, columns, records, **same)
                handed = ((*pair, "random", False, "") for pair in batch)
                insert_many(connection, labelling.handouts, ["row", "rater", "draw", "skipped", "comment"], handed)

    def judge(self, name: str, prompt: str):
        price = {"input": 0.4, "output": 1.6}
        config = JudgeConfig(id=name, llm_client="openai", model=name, api_base=LLM_URL, prompt=prompt, price=price)
        return save_judge(self.project, config)

    def answers(self, judge, rows, noise: float, sure: bool = False, population: str = "dataset") -> None:
        version, verdict = judge.version, self.tasks[0]
        outcomes = [verdict.encode(name) for name in self.shape.verdicts]
        same = {"version": version.id, "run": f"run-{version.id}", "created_at": self.now - DAY}
        call = same | {"repeat": 0, "swapped": False, "current": True, "status": "success", "method": "structured"}
        call |= {"model": judge.id, "prompt_tokens": 620, "completion_tokens": 90, "cost": 0.000392, "seconds": 1.2}
        for batch in batches(rows, 20_000):
            ratings, calls = [], []
            for row in batch:
                # Rows differ in how hard they are, and the judge's confidence knows something of that.
                hard = self.dice.random() ** 2 * 3 if sure else 1
                answers, reason = self.opinions.on(row, noise * hard), self.dice.choice(english.remarks())
                values, top = self.stored(answers), round(1 - hard / 7, 3)
                rival = outcomes[outcomes.index(values[0]) - 1]
                belief = {values[0]: top, rival: round(1 - top, 3)} if sure else None
                for task, value in zip(self.tasks, values, strict=True):
                    known = (top, json.dumps(belief)) if belief and task is verdict else (None, None)
                    ratings.append((row, task.id, value, reason, *known))
                said = {task.id: value for task, value in zip(self.tasks, values, strict=True)}
                reply = {"reason": reason} | {task.name: a for task, a in zip(self.tasks, answers, strict=True)}
                texts = map(json.dumps, (said, reply, {verdict.id: belief} if belief else {}))
                calls.append((row, hashlib.sha256(f"{version.id} {row}".encode()).hexdigest(), reason, *texts))
            with self.project.db.write() as connection:
                columns = ["row", "task", "value", "reason", "confidence", "probabilities"]
                whose = {"rater": judge.rater, "role": "answer", "population": population}
                self.insert_ratings(connection, columns, ratings, **whose, **same)
                columns = ["row", "digest", "reason", "answers", "raw", "probabilities", *call]
                insert_many(connection, judging.calls, columns, ((*one, *call.values()) for one in calls))

    def judges(self) -> None:
        for place, name in enumerate(self.shape.judge_ids):
            if place == 1:
                self.answers(self.judge(name, "Judge the answer."), self.order[: self.shape.rows // 10], 0.3)
            judge = self.judge(name, "Judge whether the answer is right, and helps whoever asked.")
            self.answers(judge, self.order, (0.1, 0.2, 0.45)[place % 3] + place / 500, sure=place == 0)

    def logs(self) -> None:
        """One for every ten rows, over 30 days, with an audit that one person has labelled."""
        project, number = self.project, self.shape.rows // 10
        judge = project.judges.get(self.shape.judge_ids[0])
        texts = (cells for _, cells in rows_of(number, "logs"))
        new = ((f"log{n}", {name: cells[name] for name in ("question", "answer")}) for n, cells in enumerate(texts))
        keys = project.rows.add(new, "logs")
        times = zip(keys, count(self.now - 30 * DAY, 30 * DAY / number), strict=False)
        project.logs.add(times, (LogEval(key, judge.rater, "done", judge.version.id) for key in keys))
        self.answers(judge, keys, 0.1, sure=True, population="logs")
        auditor = project.annotators.all()[0].rater
        project.ratings.add(
            Rating(row, task.id, auditor, value, draw="random")
            for row in start_audit(project, judge, min(AUDITED, number // 2), seed=0).rows
            for task, value in zip(self.tasks, self.stored(self.opinions.on(row, 0.15)), strict=True)
        )

    def notes(self) -> None:
        """One person has read a row in a hundred, at least 50, and noted half of them."""
        project, dice, at = self.project, self.dice, self.now - 21 * DAY
        reader, read = project.annotators.all()[0].rater, self.order[: max(50, self.shape.rows // 100)]
        modes = [None, *(project.failure_modes.ensure(name).id for name in MODES)]
        project.readings.add(Reading(row, reader, "random", at) for row in read)
        texts = ((row, dice.choice(english.remarks()), dice.choice(modes)) for row in read[::2])
        project.notes.add(
            [Note(f"n{row}", row, reader, text, mode=mode, draw="random", written_at=at) for row, text, mode in texts]
        )


def build(place, shape: Shape) -> None:
    with closing(Project.create(place)) as project:
        builder = _Builder(project, shape)
        for step in (builder.labels, builder.judges, builder.logs, builder.notes):
            step()


def write_inputs(folder: Path, shape: Shape) -> None:
    """The project's rows and tasks, a new person's labels on every row, 200 people's on 300, and some small files."""
    folder.mkdir(parents=True, exist_ok=True)
    opinions, tasks = Opinions(shape, "files"), list(shape.task_file["task_schemas"])

    def write(name, header, lines):
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(header)
            writer.writerows(lines)

    def cells(row):
        verdict, flaws, *rest = opinions.on(row, 0.15)
        return [verdict, json.dumps(flaws), *rest]

    columns = ["question", "answer", "topic", "variant"]
    write("rows.csv", ["original_id", *columns], ([key, *map(row.get, columns)] for key, row in rows_of(shape.rows)))
    ids = [f"r{number}" for number in range(1, shape.rows + 1)]
    write("labels.csv", ["original_id", *tasks], ([key, *cells(key)] for key in ids))
    crowd = ([key, f"worker {person}", *cells(key)[:3]] for person in range(1, 201) for key in ids[:300])
    write("crowd.csv", ["original_id", "annotator", *tasks[:3]], crowd)
    more = [(f"more-{key}", *map(row.get, columns)) for key, row in rows_of(100, "more")]
    write("more_rows.csv", ["original_id", *columns], more)
    write("variant.csv", ["original_id", "answer"], zip(ids[::2], (line[2] for line in more), strict=False))
    write("notes.csv", ["original_id", "note"], zip(ids[:100], english.remarks(), strict=False))
    judge = {"id": "new", "llm_client": "openai", "model": "scripted", "api_base": LLM_URL, "prompt": "Judge it."}
    more_tasks = {"task_schemas": {"tone": ["warm", "cold"]}}
    for name, content in {"task": shape.task_file, "more_tasks": more_tasks, "judges": {"judges": [judge]}}.items():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("place", help="where the project goes")
    parser.add_argument("size", help=f"a number of rows, or one of {', '.join(WIDE)}")
    parser.add_argument("--judges", type=int, help="how many, in place of the size's own number")
    parser.add_argument("--inputs", type=Path, metavar="FOLDER", help="also write the files to import")
    options = parser.parse_args()
    shape = shape_of(options.size)
    build(place_of(options.place), replace(shape, judges=options.judges or shape.judges))
    if options.inputs:
        write_inputs(options.inputs, shape)


if __name__ == "__main__":
    main()
