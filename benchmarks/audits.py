"""How often an audit's intervals cover the truth, when one person who has read the logs labels it alone.

Each trial makes a real project. The person reads logs that the Logs tab lists, and labels what the queue deals.
"""

import argparse
import random
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from calibrant.models import LlmSpec, Rating
from calibrant.monitoring.audits import awaiting_labels, start_audit
from calibrant.monitoring.drift import Baseline, drift
from calibrant.monitoring.logs import NewLog, add_sample_logs
from calibrant.monitoring.rates import estimate_logs
from calibrant.monitoring.traffic import Traffic
from calibrant.projects.sealing import sealing_of
from calibrant.store import Project
from tests.support.builders import QUALITY, VERDICT, add_labels, add_rows
from tests.support.labelling import desk_of, entry

TAUGHT, SEALED, AUDITED = 40, 60, 50


@dataclass(frozen=True)
class Case:
    logs: int = 150
    read_flagged: int = 0
    read_newest: int = 0
    repeats: float = 0.0
    """The share of traffic that repeats a training row. It is sound, and the judge knows it."""
    decays: bool = False
    """The judge is right half as often on the newer half of the traffic."""
    leaning: float = 0.0
    """How often a label just follows a score that was seen."""
    scale: bool = False


CASES = {
    "nothing read": Case(),
    "every flagged log read": Case(read_flagged=150),
    "twenty flagged logs read": Case(read_flagged=20),
    "everything read": Case(read_newest=150),
    "half repeats training rows": Case(repeats=0.5),
    "repeats, and flagged read": Case(repeats=0.5, read_flagged=150),
    "newest read, judge decays": Case(logs=400, read_newest=200, decays=True),
    "half read, labels lean": Case(read_newest=75, leaning=0.5),
    "1 to 5, low scores read": Case(read_flagged=150, repeats=0.3, scale=True),
}


def pair(rng, case, decayed=False):
    """What people would say of a row, and what the judge says."""
    guesses = decayed and rng.random() < 0.8
    if case.scale:
        truth = rng.choices([1, 2, 3, 4, 5], [1, 1, 2, 3, 3])[0]
        return truth, min(max(round(truth + rng.gauss(0.3, 0.9)), 1), 5)
    truth = "bad" if rng.random() < 0.3 else "good"
    flags = 0.5 if guesses else 0.7 if truth == "bad" else 0.15
    return truth, "bad" if rng.random() < flags else "good"


def store_answers(project, task, version, answers):
    ratings = (Rating(row, task.id, version.rater, task.encode(said), "answer", version.id) for row, said in answers)
    project.ratings.add(ratings)


def aligned_judge(project, rng, case):
    keys = add_rows(project, TAUGHT + SEALED)
    task = project.tasks.save(QUALITY if case.scale else VERDICT)
    project.settings.save(sealing_of(project))
    spec = LlmSpec(inputs=("question",), outputs=("answer",), recipe={"name": "plain"})
    version = project.judges.save("judge", spec, [task])
    project.judges.mark_learned(version, keys[:TAUGHT])
    pairs = {row: pair(rng, case) for row in keys[TAUGHT:]}
    add_labels(project, task, "owner", {row: truth for row, (truth, _) in pairs.items()})
    store_answers(project, task, version, ((row, said) for row, (_, said) in pairs.items()))
    return task, project.judges.get("judge")


def send_traffic(project, task, judge, rng, case):
    """Each log's truth and answer, by its key."""
    logs, pairs, start = [], [], time.time() - case.logs
    for n in range(case.logs):
        repeats = rng.random() < case.repeats
        number = rng.randint(1, TAUGHT) if repeats else 1000 + n
        cells = {"inputs": {"question": f"Question {number}?"}, "output": f"Answer {number}."}
        logs.append(NewLog(**cells, evals=[judge.id], logged_at=start + n))
        sound = 5 if case.scale else "good"
        pairs.append((sound, sound) if repeats else pair(rng, case, case.decays and n >= case.logs / 2))
    traffic = dict(zip(add_sample_logs(project, logs), pairs, strict=True))
    store_answers(project, task, judge.version, ((row, said) for row, (_, said) in traffic.items()))
    return traffic


def true_values(pairs, case):
    """The lead measure, accuracy, and the rate of "bad" or the mean, over all of the traffic."""
    truth, said = map(np.array, zip(*pairs, strict=True))
    if case.scale:
        return np.abs(truth - said).mean(), (truth == said).mean(), truth.mean()
    recalls = [(said[truth == outcome] == outcome).mean() for outcome in ("good", "bad")]
    return np.mean(recalls), (truth == said).mean(), (truth == "bad").mean()


def trial(folder, case, seed):
    """For each of the three figures: whether it is covered, its error and its width. Then whether a drop was called."""
    rng = random.Random(seed)
    with closing(Project.create(folder)) as project, project.db.write():
        task, judge = aligned_judge(project, rng, case)
        pairs, desk = send_traffic(project, task, judge, rng, case), desk_of(project, "owner")

        traffic = Traffic(project, judge, task)
        flagged = traffic.select(between=(1, 2)) if case.scale else traffic.select(outcome="bad")
        read = {*flagged[: case.read_flagged], *traffic.select()[: case.read_newest]}
        project.ratings.expose(desk.person.rater, read, task.id, to_judge=True)

        start_audit(project, judge, AUDITED, seed=seed)
        while waiting := awaiting_labels(project):
            dealt = [row for row in desk.deal() if row in waiting]
            assert dealt, "The audit cannot be finished."
            leans = {row: row in read and rng.random() < case.leaning for row in dealt}
            desk.record([entry(row, (task, pairs[row][leans[row]])) for row in dealt])

        audit = drift(project, task, judge.version, Baseline(project, task, judge.version)).latest
        figures = audit.score, audit.plain, estimate_logs(project, task, judge.version)[-1]
    compared = zip(figures, true_values(pairs.values(), case), strict=True)
    results = [(f.low <= true <= f.high, f.value - true, f.high - f.low) for f, true in compared]
    return results, audit.finding == "dropped"


def simulate(case, trials, scratch):
    """Rows: lead measure, accuracy, rate. Columns: coverage, mean error, mean width. And the share of drops called."""
    results, drops = [], []
    for seed in range(trials):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            result, dropped = trial(Path(folder), case, seed)
        results.append(result)
        drops.append(dropped)
    return np.mean(results, axis=0), np.mean(drops)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    trials = parser.parse_args().trials
    print(f"{'Coverage, mean error, width':30}{'lead measure':>22}{'accuracy':>22}{'rate or mean':>22}{'drops':>8}")
    for name, case in CASES.items():
        figures, drops = simulate(case, trials, None)
        cells = (f"{coverage:.0%} {error:+.3f} {width:.2f}".rjust(22) for coverage, error, width in figures)
        print(f"{name:30}{''.join(cells)}{drops:>8.0%}", flush=True)


if __name__ == "__main__":
    main()
