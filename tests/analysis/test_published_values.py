import json

import pytest

from calibrant.analysis.alt_test import AltTest
from tests.support.frames import by_metric, public_set


@pytest.mark.parametrize("name", ["aspects", "stars", "mtbench", "framing"])
def test_every_expected_value_is_matched(shared_data, name):
    expected = json.loads((shared_data / name / "expected.json").read_text())
    reference, judges = public_set(shared_data / name)

    found = {"humans": by_metric(reference.humans())}
    pairs = {"humans": reference.overlap.pairs.frame["weight"].sum()}
    for judge, answers in judges.items():
        alt_test = AltTest(reference, answers, judge, expected["epsilon"])
        found[judge] = by_metric(reference.scores(answers) + alt_test.scores())
        pairs[judge] = len(reference.sample(answers).frame)

    for rater, values in {"humans": expected["humans"], **expected["judges"]}.items():
        assert pairs[rater] == values.pop("pairs")
        for metric, value in values.items():
            score = found[rater][metric]
            tolerance = 0.005 if metric.startswith("alt_test") else 1e-6
            assert score.value == pytest.approx(value, abs=tolerance), (rater, metric)
            assert score.low <= score.value <= score.high and score.low < score.high
