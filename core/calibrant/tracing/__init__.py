"""`Calibrant` and `trace`: log a function's calls, for evals to judge in the background."""

from calibrant.tracing.client import Calibrant
from calibrant.tracing.decorator import trace

__all__ = ["Calibrant", "trace"]
