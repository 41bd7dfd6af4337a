"""How tracing reports trouble: once for each cause, and never by raising."""

import logging
import warnings
from pathlib import Path

_given: set[str] = set()


class TraceWarning(UserWarning):
    """A call was not logged, or not as it was meant to be."""


def warn(message: str) -> None:
    if message in _given:
        return
    _given.add(message)
    try:
        warnings.warn(f"Calibrant: {message}", TraceWarning, stacklevel=2)
    except TraceWarning:  # the program turns warnings into errors, and must still not fail because of us
        logging.getLogger("calibrant").warning(message)


def warn_of_eval(complaint: str) -> None:
    warn(f"{complaint} Calls are logged without that eval.")


def warn_of_misfit(cause: str, queue: Path) -> None:
    warn(f"{cause} Such calls are kept under {queue}, and not judged.")
