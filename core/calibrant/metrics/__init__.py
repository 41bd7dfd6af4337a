"""Pure statistics: ratings in, estimates out. Each kind of task has one module, with its form and its metrics."""

from calibrant.metrics import alt_test, choice, multilabel, outcomes, scale, text
from calibrant.metrics.forms import Form, form_of
from calibrant.metrics.lead import lead_of
from calibrant.metrics.pairs import Pairs
from calibrant.metrics.registry import Metric, Undefined, metric, metric_named, metrics_for
from calibrant.metrics.weights import Draws

__all__ = [
    "Draws",
    "Form",
    "Metric",
    "Pairs",
    "Undefined",
    "alt_test",
    "choice",
    "form_of",
    "lead_of",
    "metric",
    "metric_named",
    "metrics_for",
    "multilabel",
    "outcomes",
    "scale",
    "text",
]
