"""Marks tests that need the embedding model, which downloads on first use."""

import pytest

from calibrant.embeddings import embed
from calibrant.errors import ProviderError


def _why_not():
    try:
        embed(["ready"])
    except ProviderError as error:
        return str(error)
    return ""


_REASON = _why_not()
needs_minilm = pytest.mark.skipif(bool(_REASON), reason=_REASON)
