"""The local judge's score on sealed rows as labels grow, and what the teaching queue adds to random labelling."""

import argparse
import random
import tempfile
import time
from pathlib import Path
from statistics import mean, stdev

from calibrant.alignment.build import align
from calibrant.alignment.local import fit_weights, read_rows
from calibrant.alignment.queue import most_telling
from calibrant.alignment.teaching import answer_frame, gather_cases
from calibrant.files import read_table, read_yaml
from calibrant.importing import PersonColumn, create_project, import_ratings
from calibrant.judging.recipes.linear import LinearModel
from calibrant.projects.sealing import SEALED_SHARE, sealing_of
from calibrant.projects.task_config import TaskConfig
from tests.support.shared import SHARED_DATA

DATA_SETS = {"stars": ["pearson", "mae"], "aspects": ["balanced_accuracy", "accuracy"]}
LABELLED = (20, 40, 80, 160, 320, 640)
"""Rows as a user counts them. The sealed share of them teaches nothing."""
QUEUE_START, QUEUE_ROUNDS, QUEUE_LENGTH = 20, 3, 20


class Curve:
    """Every judge is scored on all of the data set's sealed rows, so that points differ only in what was learned."""

    def __init__(self, report):
        self.project, self.task, self.reference = report.project, report.task, report.sealed.reference
        self.shape = report.version.spec.shape
        self.cases = gather_cases(self.project, self.task, sealing_of(self.project))
        self.sealed = self.project.rows.get(self.reference.rows)
        self.vectors = read_rows(lambda *step: None, list(self.project.rows.scan()), self.shape)

    def score(self, cases, metric):
        model = LinearModel(fit_weights(self.task, cases, self.vectors))
        answers = {row.id: self.task.encode(model.answer(self.task, self.vectors[row.id])[0]) for row in self.sealed}
        return self.reference.point(answer_frame(answers), metric)

    def drawn(self, count, seed):
        return random.Random(seed).sample(self.cases, len(self.cases))[:count]

    def queued(self, seed):
        order = self.drawn(len(self.cases), seed)
        known, rest = order[:QUEUE_START], {case.row.id: case for case in order[QUEUE_START:500]}
        for _ in range(QUEUE_ROUNDS):
            pool = [case.row for case in rest.values()]
            picked = most_telling(lambda *step: None, self.task, known, pool, self.shape, QUEUE_LENGTH)
            known += [rest.pop(row.id) for row in picked]
        return known


def summary(scores):
    """A judge that gives one answer throughout has no correlation."""
    defined = [score for score in scores if score is not None]
    constant = f", and {len(scores) - len(defined)} constant" * (len(defined) < len(scores))
    return f"{mean(defined):.2f} (sd {stdev(defined):.2f}{constant})"


def measure(name, metrics, folder, draws):
    source = SHARED_DATA / name
    project, _ = create_project(
        folder / name, read_yaml(source / "task.yaml", TaskConfig), read_table(source / "rows.csv")
    )
    import_ratings(project, read_table(source / "humans.csv"), PersonColumn("annotator"))
    started = time.process_time()
    report = align(project, project.tasks.all()[0].name, local=True)
    seconds = time.process_time() - started
    print(f"\n{name}: learned from {report.train_rows} rows in {seconds:.0f} s of CPU; {len(report.sealed_ids)} sealed")
    for metric in metrics:
        score, people = (
            report.sealed.reference.score(report.sealed.after, metric),
            report.sealed.reference.human(metric),
        )
        print(f"  {metric}: {score.text}; among people {people.text}")

    curve, metric = Curve(report), metrics[0]
    for labelled in LABELLED:
        taught = round(labelled * (1 - SEALED_SHARE))
        scores = [curve.score(curve.drawn(taught, seed), metric) for seed in range(draws)]
        print(f"  {labelled:>4} labelled rows: {metric} {summary(scores)}")
    total = QUEUE_START + QUEUE_ROUNDS * QUEUE_LENGTH
    at_random = summary([curve.score(curve.drawn(total, seed), metric) for seed in range(draws)])
    from_queue = summary([curve.score(curve.queued(seed), metric) for seed in range(draws)])
    print(f"  {total} open rows: at random {at_random}; all but {QUEUE_START} from the queue {from_queue}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=10, help="Random draws of labelled rows for each point.")
    draws = parser.parse_args().draws
    with tempfile.TemporaryDirectory() as folder:
        for name, metrics in DATA_SETS.items():
            measure(name, metrics, Path(folder), draws)


if __name__ == "__main__":
    main()
