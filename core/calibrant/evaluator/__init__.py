"""The Python API. Its names and arguments are MetaEvaluator's."""

from calibrant.evaluator.data import DataLoader, EvalData, SampleEvalData
from calibrant.evaluator.evaluator import MetaEvaluator
from calibrant.evaluator.results import HumanAnnotationResults, JudgeResults
from calibrant.evaluator.task import EvalTask

__all__ = [
    "DataLoader",
    "EvalData",
    "EvalTask",
    "HumanAnnotationResults",
    "JudgeResults",
    "MetaEvaluator",
    "SampleEvalData",
]
