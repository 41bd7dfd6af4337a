"""Calibrant: can I trust this LLM judge?

Each public name is imported on first use, so that `from calibrant import trace` costs a traced program next to nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from calibrant.analysis.configs import MetricConfig as MetricConfig
    from calibrant.analysis.configs import MetricsConfig as MetricsConfig
    from calibrant.analysis.scorers import AltTestScorer as AltTestScorer
    from calibrant.analysis.scorers import ClassificationScorer as ClassificationScorer
    from calibrant.analysis.scorers import CohensKappaScorer as CohensKappaScorer
    from calibrant.analysis.scorers import MetricScorer as MetricScorer
    from calibrant.analysis.scorers import SemanticSimilarityScorer as SemanticSimilarityScorer
    from calibrant.analysis.scorers import TextSimilarityScorer as TextSimilarityScorer
    from calibrant.errors import CalibrantError as CalibrantError
    from calibrant.evaluator.data import DataLoader as DataLoader
    from calibrant.evaluator.data import EvalData as EvalData
    from calibrant.evaluator.data import SampleEvalData as SampleEvalData
    from calibrant.evaluator.evaluator import MetaEvaluator as MetaEvaluator
    from calibrant.evaluator.results import HumanAnnotationResults as HumanAnnotationResults
    from calibrant.evaluator.results import JudgeResults as JudgeResults
    from calibrant.evaluator.task import EvalTask as EvalTask
    from calibrant.export.copying import copy_project as copy_project
    from calibrant.metrics import Pairs as Pairs
    from calibrant.metrics import Undefined as Undefined
    from calibrant.metrics import metric as metric
    from calibrant.projects.states import Prompt as Prompt
    from calibrant.report.comparing import ScoreReport as ScoreReport
    from calibrant.tasks import Choice as Choice
    from calibrant.tasks import MultiLabel as MultiLabel
    from calibrant.tasks import MultiLabelSchema as MultiLabelSchema
    from calibrant.tasks import Scale as Scale
    from calibrant.tasks import ScaleSchema as ScaleSchema
    from calibrant.tasks import Text as Text
    from calibrant.tracing import Calibrant as Calibrant
    from calibrant.tracing import trace as trace

_NAMES = {
    "calibrant.analysis.configs": ["MetricConfig", "MetricsConfig"],
    "calibrant.analysis.scorers": [
        "AltTestScorer",
        "ClassificationScorer",
        "CohensKappaScorer",
        "MetricScorer",
        "SemanticSimilarityScorer",
        "TextSimilarityScorer",
    ],
    "calibrant.errors": ["CalibrantError"],
    "calibrant.evaluator.data": ["DataLoader", "EvalData", "SampleEvalData"],
    "calibrant.evaluator.evaluator": ["MetaEvaluator"],
    "calibrant.evaluator.results": ["HumanAnnotationResults", "JudgeResults"],
    "calibrant.evaluator.task": ["EvalTask"],
    "calibrant.export.copying": ["copy_project"],
    "calibrant.projects.states": ["Prompt"],
    "calibrant.metrics": ["Pairs", "Undefined", "metric"],
    "calibrant.report.comparing": ["ScoreReport"],
    "calibrant.tasks": ["Choice", "MultiLabel", "MultiLabelSchema", "Scale", "ScaleSchema", "Text"],
    "calibrant.tracing": ["Calibrant", "trace"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'calibrant' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
