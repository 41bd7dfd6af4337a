"""A combined judge's error on sealed rows, against its average member and its best one, on the public sets.

Each draw seals 30% of the groups and labels 200 random rows, or all there are. The judge learns from the unsealed ones
of those, and is scored on every sealed row. With --shuffled, labels are dealt to rows at random, and the count is of
how often "better" is claimed on the labelled sealed rows, by the rule that `align` uses.
"""

import argparse

import numpy as np
import polars as pl
from scipy import stats

from benchmarks.shared_sets import TASKS, load
from calibrant.alignment.report import Comparison
from calibrant.alignment.teaching import answer_frame
from calibrant.analysis.reference import Reference
from calibrant.metrics.member_choice import Offer, Panel
from calibrant.projects.sealing import SEALED_SHARE

LABELLED = 200


def draw(data, random, shuffled=False):
    """The reference of the sealed rows, and the answers of the combined judge, of its members, and of all judges."""
    labels = [data.labels[row] for row in random.permutation(len(data.labels))] if shuffled else data.labels
    hashes = random.random(max(data.groups) + 1)[data.groups]
    labelled = random.permutation(len(labels))[:LABELLED]
    known = labelled[hashes[labelled] >= SEALED_SHARE]
    scored = labelled if shuffled else np.arange(len(labels))
    sealed = scored[hashes[scored] < SEALED_SHARE].tolist()
    judges = list(data.answers.values())
    offers = [Offer([said[row] for row in known]) for said in judges]
    panel = Panel(data.task, [labels[row] for row in known], (hashes[known] * 2**60).astype(int), offers)
    members, _, fit = panel.pick()
    said = np.stack([panel.combiner.numbers([judges[member][row] for row in sealed]) for member in members], axis=1)
    combined = answer_frame(dict(zip(sealed, panel.combiner.answer(fit, said)[0], strict=True)))
    pairs = [(row, rater, value) for row in sealed for rater, value in enumerate(labels[row])]
    reference = Reference(data.task, pl.DataFrame(pairs, ["row", "rater", "value"], orient="row"))
    own = [answer_frame({row: said[row] for row in sealed}) for said in judges]
    return reference, combined, members, own, own[panel.best_single()]


def errors(data, random):
    reference, combined, members, own, best = draw(data, random)

    def error(answers):
        score = reference.point(answers, reference.lead)
        return 1 - score if reference.lead.higher_is_better else score

    each, winner = np.array(list(map(error, own))), reference.difference(combined, best, reference.lead).winner
    less = 1 - error(combined) / np.array([each.mean(), each[members].mean(), error(best)])
    return *less, len(members), winner == "A", winner == "B"


def claims_better(data, random):
    reference, combined, _, _, best = draw(data, random, shuffled=True)
    return Comparison(reference, best, combined).gained


def mean_text(values):
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{values.mean():.1%} ({values.mean() - half:.1%} to {values.mean() + half:.1%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--shuffled", action="store_true")
    options = parser.parse_args()
    results = {}
    for name in TASKS:
        data, trial = load(name), claims_better if options.shuffled else errors
        results[name] = np.array([trial(data, np.random.default_rng(seed)) for seed in range(options.draws)], float)
    if options.shuffled:
        for name, claims in (results | {"all": np.concatenate(list(results.values()))}).items():
            print(f'{name}: "better" in {claims.sum():.0f} of {len(claims)} trials')
        return
    results["five tasks, without framing"] = np.mean([own for name, own in results.items() if name != "framing"], 0)
    print(
        "task | less error than the average judge | than the average chosen | than the best | members | better, worse"
    )
    for name, own in results.items():
        less = " | ".join(mean_text(column) for column in own.T[:3])
        print(f"{name} | {less} | {own[:, 3].mean():.1f} | {own[:, 4].mean():.0%}, {own[:, 5].mean():.0%}")


if __name__ == "__main__":
    main()
