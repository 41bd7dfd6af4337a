"""The files under `scores/`: a folder for each family of metrics, and in it a file for each task or comparison."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

from calibrant.analysis.reference import COVERAGE
from calibrant.analysis.results import Score
from calibrant.files.safe_names import distinct_name
from calibrant.metrics.registry import base_name

_FOLDERS = {
    "classification_accuracy": ("accuracy", "balanced_accuracy", "jaccard"),
    "classification_f1": ("f1",),
    "classification_precision": ("precision",),
    "classification_recall": ("recall",),
    "cohens_kappa": ("cohens_kappa", "weighted_kappa", "kappa", "krippendorff_alpha"),
    "alt_test": ("alt_test",),
    "scale": ("pearson", "spearman", "mae", "mean_bias"),
}


def score_files(groups: Mapping[str, Sequence[Score]]) -> dict[str, bytes]:
    """Each file is a list of score records, and has the judges' coverage beside their scores."""
    files = {}
    for name, scores in groups.items():
        coverage = [score for score in scores if base_name(score.metric) == COVERAGE]
        by_folder = defaultdict(list)
        for score in scores:
            if score not in coverage:
                by_folder[_folder(base_name(score.metric))].append(score)
        for folder, own in by_folder.items():
            records = [score.record() for score in own + coverage]
            files[f"scores/{folder}/{distinct_name(name)}.json"] = json.dumps(
                records, indent=2, allow_nan=False
            ).encode()
    return files


def _folder(metric: str) -> str:
    for folder, names in _FOLDERS.items():
        if any(metric == name or metric.startswith(f"{name}_") for name in names):
            return folder
    return distinct_name(metric)
