"""Our values are scikit-learn's, SciPy's and the krippendorff package's, on any ratings."""

import random

import krippendorff
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from calibrant.analysis.alt_test import AltTest
from calibrant.analysis.reference import Reference
from calibrant.metrics.alt_test import benjamini_yekutieli
from calibrant.metrics.outcomes import averaged, of_outcome
from calibrant.tasks import Choice, Scale, Task
from tests.support.builders import FLAWS, NOTE, QUALITY
from tests.support.frames import answers, by_metric, reference

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")

COLOUR = Task(name="colour", kind=Choice.of(["red", "green", "blue", "grey"]))
FREE = Task(name="free", kind=Scale(min=-5, max=5))
ANSWERS = {
    "colour": st.sampled_from(COLOUR.kind.names),
    "quality": st.integers(1, 5).map(float),
    "free": st.integers(-500, 500).map(lambda n: n / 100),
    "flaws": st.sets(st.sampled_from(FLAWS.kind.names)).map(FLAWS.kind.ordered),
    "note": st.text("abc ", min_size=1, max_size=8).map(lambda text: f"x{text}"),
}


def ratings(task):
    """The judge's answers, and three annotators' labels, of whom two leave rows out."""
    answer = ANSWERS[task.name]
    row = st.tuples(answer, answer, answer | st.none(), answer | st.none())
    return st.lists(row, min_size=3, max_size=25).map(lambda rows: [list(column) for column in zip(*rows, strict=True)])


def pooled(judge, people):
    pairs = [(label, judge[row]) for person in people for row, label in enumerate(person) if label is not None]
    return zip(*pairs, strict=True)


def check(ours, theirs):
    for name, value in theirs.items():
        assert ours[name].value == pytest.approx(value, abs=1e-9), name
        assert ours[name].low <= ours[name].value <= ours[name].high and ours[name].low < ours[name].high, name


@given(ratings(COLOUR))
def test_a_choice(columns):
    judge, *people = columns
    truth, said = pooled(judge, people)
    theirs = {
        "accuracy": sk.accuracy_score(truth, said),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, said),
        "f1_macro": sk.f1_score(truth, said, average="macro"),
    }
    if len(set(truth)) > 1:
        theirs["cohens_kappa"] = sk.cohen_kappa_score(truth, said)
    wanted = list(theirs)
    for figure, score, used in (("precision", sk.precision_score, said), ("recall", sk.recall_score, truth)):
        wanted += [averaged(figure, "weighted"), averaged(figure, "micro"), of_outcome(figure, used[0])]
        theirs |= {f"{figure}_{mean}": score(truth, said, average=mean) for mean in ("weighted", "micro")}
        theirs[f"{figure}:{used[0]}"] = score(truth, said, labels=[used[0]], average="macro")
    check(by_metric(reference(COLOUR, *people).scores(answers(COLOUR, judge), metrics=wanted)), theirs)


@pytest.mark.parametrize("task", [QUALITY, FREE], ids=["steps", "continuous"])
@given(data=st.data())
def test_a_scale(task, data):
    judge, *people = data.draw(ratings(task))
    truth, said = map(np.array, pooled(judge, people))
    theirs = {"mae": sk.mean_absolute_error(truth, said), "mean_bias": np.mean(said - truth)}
    if np.ptp(truth) and np.ptp(said):
        theirs |= {"pearson": stats.pearsonr(truth, said)[0], "spearman": stats.spearmanr(truth, said)[0]}
    if task.kind.step and np.ptp(truth):
        theirs["accuracy"] = sk.accuracy_score(truth, said)
        theirs["balanced_accuracy"] = sk.balanced_accuracy_score(truth, said)
        theirs["weighted_kappa"] = sk.cohen_kappa_score(truth, said, labels=[1, 2, 3, 4, 5], weights="quadratic")
    check(by_metric(reference(task, *people).scores(answers(task, judge))), theirs)


@given(ratings(FLAWS))
def test_a_multi_label_task(columns):
    judge, *people = columns
    truth, said = (np.array([[n in one for n in FLAWS.kind.names] for one in side]) for side in pooled(judge, people))
    theirs = {
        "accuracy": sk.accuracy_score(truth, said),
        "jaccard": sk.jaccard_score(truth, said, average="samples", zero_division=1),
    }
    if truth.any() or said.any():
        theirs["f1_macro"] = sk.f1_score(truth, said, average="macro", zero_division=np.nan)
    wanted = list(theirs)
    if np.ptp(truth[:, 0].astype(int)):
        wanted.append(of_outcome("kappa", "rude"))
        theirs["kappa:rude"] = sk.cohen_kappa_score(truth[:, 0], said[:, 0])
    check(by_metric(reference(FLAWS, *people).scores(answers(FLAWS, judge), metrics=wanted)), theirs)


@given(ratings(COLOUR))
def test_each_annotator_in_turn(columns):
    judge, *people = columns
    each = [list(pooled(judge, [person])) for person in people if any(person)]
    theirs = {
        "accuracy": np.mean([sk.accuracy_score(*pairs) for pairs in each]),
        "f1_macro": np.mean([sk.f1_score(*pairs, average="macro") for pairs in each]),
    }
    check(by_metric(reference(COLOUR, *people, against="individual_average").scores(answers(COLOUR, judge))), theirs)


@pytest.mark.parametrize(("task", "level"), [(COLOUR, "nominal"), (FREE, "interval")], ids=["nominal", "interval"])
@given(data=st.data())
def test_krippendorffs_alpha(task, level, data):
    people = data.draw(ratings(task))
    number = COLOUR.kind.names.index if task is COLOUR else float
    table = [[np.nan if label is None else number(label) for label in person] for person in people]
    ours = by_metric(reference(task, *people).humans())
    if np.nanmin(table) == np.nanmax(table):
        assert ours["krippendorff_alpha"].value is None
    else:
        check(ours, {"krippendorff_alpha": krippendorff.alpha(table, level_of_measurement=level)})


@given(st.lists(st.floats(0, 0.1), min_size=1, max_size=12))
def test_the_false_discovery_correction(p_values):
    adjusted = stats.false_discovery_control(p_values, method="by")
    clear = abs(adjusted - 0.05) > 1e-12
    assert (benjamini_yekutieli(np.array(p_values)) == (adjusted <= 0.05))[clear].all()


@pytest.mark.parametrize("task", [COLOUR, FREE, FLAWS, NOTE], ids=lambda task: task.name)
@settings(max_examples=8)
@given(data=st.data(), against=st.sampled_from(["pooled", "individual_average", "majority_vote"]), seed=st.integers())
def test_row_order_and_raters_names_change_nothing(task, data, against, seed):
    judge, *people = data.draw(ratings(task))
    before, said = reference(task, *people, against=against), answers(task, judge)
    keys = dict(enumerate(random.Random(seed).sample(range(1, 1000), 30)))

    def shuffled(frame, *columns):
        return frame.with_columns(pl.col(*columns).replace_strict(keys)).sample(fraction=1, shuffle=True, seed=1)

    def figures(labels, given):
        names = [name for name in labels.metric_names if name != "semantic_similarity"]
        scores = [*labels.scores(given, metrics=names), *labels.humans(names)]
        return [*scores, *AltTest(labels, given, fewest_rows=3).scores()]

    after = Reference(task, shuffled(before.labels, "row", "rater"), against)
    for one, other in zip(figures(before, said), figures(after, shuffled(said, "row")), strict=True):
        assert (one.value, one.rows) == pytest.approx((other.value, other.rows)), one.metric
        if against != "individual_average" and not one.metric.startswith("alt_test"):
            assert (one.low, one.high) == pytest.approx((other.low, other.high)), one.metric
