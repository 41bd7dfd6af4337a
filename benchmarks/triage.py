"""How often triage breaks its promise, and how much it leaves to the judge.

A promise is broken where agreement is below the target: in simulations on all rows that could come, and on the public
sets on the rows that were left to the judge and had not been labelled.
"""

import argparse
from itertools import product

import numpy as np

from benchmarks.shared_sets import load
from calibrant.metrics.member_choice import Offer, Panel
from calibrant.metrics.triage import Steps
from calibrant.projects.sealing import SEALED_SHARE

GRID = np.linspace(0, 1, 2001)
CURVES = {
    "rising": lambda target: np.clip(target - 0.2 + 0.35 * GRID, 0, 0.995),
    "just short everywhere": lambda target: np.full(len(GRID), target - 0.002),
    "surest are wrong": lambda target: np.where(GRID > 0.9, target - 0.3, target + 0.04),
}
"""The chance of agreeing at each confidence."""
PUBLIC = [("aspects", 0.87), *product(["reports: verdict"], (0.75, 0.8, 0.85, 0.9)), ("reports: faults", 0.35)]


def outcome(confidence, agreement, labelled, others, target):
    """Whether the promise was broken, and the share of all rows that is left to the judge."""
    steps = Steps.of(confidence[labelled], agreement[labelled])
    if (last := steps.last_safe(target)) is None:
        return False, 0.0
    sure = confidence >= steps.thresholds[last]
    return bool(sure[others].any() and agreement[others][sure[others]].mean() < target), sure.mean()


def simulated(random, curve, levels, rows, annotators, target=0.85):
    chances, confidence = CURVES[curve](target), np.minimum(GRID * levels // 1, levels - 1)
    drawn = random.integers(len(GRID), size=rows)
    seen = random.binomial(annotators, chances[drawn]) / annotators
    labelled, others = np.arange(rows), rows + np.arange(len(GRID))
    return outcome(np.r_[confidence[drawn], confidence], np.r_[seen, chances], labelled, others, target)


def combined(data, random, judges, rows=300):
    """As `align --combine` and `triage` do: it learns from unsealed rows, whose answers are then out of fold."""
    hashes, order = random.random(max(data.groups) + 1)[data.groups], random.permutation(len(data.labels))
    known = order[:rows][hashes[order[:rows]] >= SEALED_SHARE]
    offers = [Offer([said[row] for row in known]) for said in judges]
    panel = Panel(data.task, [data.labels[row] for row in known], (hashes[known] * 2**60).astype(int), offers)
    members, _, fit = picked = panel.pick()
    said = np.stack([panel.combiner.numbers(judges[member]) for member in members], axis=1)
    values, confidence = map(np.array, panel.combiner.answer(fit, said))
    values = values.astype(object)
    values[known], confidence[known] = panel.out_of_fold(picked)
    agreement = np.array([own.count(value) / len(own) for own, value in zip(data.labels, values, strict=True)])
    return confidence, agreement, order[:rows], order[rows:]


def report(name, outcomes):
    broken, shares = np.array(outcomes).T
    print(f"{name}: broken in {broken.sum():.0f} of {len(broken)}, {shares.mean():.1%} left", end="")
    print(f" (median {np.median(shares):.1%})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=50, help="On each public set; simulations take 2,000.")
    parser.add_argument("--only", default="", help="The start of a public set's name.")
    options = parser.parse_args()
    for case in () if options.only else product(CURVES, (4, 2000), (100, 500), (1, 3)):
        random = np.random.default_rng(0)
        name = "{}, {} confidences, {} rows, {} annotators".format(*case)
        report(name, [simulated(random, *case) for _ in range(2000)])
    for name in dict.fromkeys(name for name, _ in PUBLIC if name.startswith(options.only)):
        data = load(name)
        panels = {"all judges": list(data.answers.values())}
        if name == "reports: verdict":
            panels |= {f"{judge} calibrated": [said] for judge, said in data.answers.items()}
        for panel, judges in panels.items():
            draws = [combined(data, np.random.default_rng(seed), judges) for seed in range(options.draws)]
            for target in (target for other, target in PUBLIC if other == name):
                report(f"{name}, {panel}, target {target:.0%}", [outcome(*draw, target) for draw in draws])


if __name__ == "__main__":
    main()
