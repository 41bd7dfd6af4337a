"""A text task and its metrics."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Indel

from calibrant import embeddings
from calibrant.errors import ProviderError
from calibrant.metrics.forms import Form
from calibrant.metrics.pairs import Pairs
from calibrant.metrics.registry import Undefined, metric
from calibrant.metrics.weights import Draws
from calibrant.names import fold
from calibrant.tasks import Text

_may_download = ContextVar("may_download", default=False)


@contextmanager
def downloading() -> Iterator[None]:
    """Lets semantic similarity fetch its model. Outside this block, scoring never uses the network."""
    token = _may_download.set(True)
    try:
        yield
    finally:
        _may_download.reset(token)


class TextForm(Form, kind=Text):
    lead = "text_similarity"

    def closeness(self, first: NDArray, second: NDArray) -> NDArray:
        return process.cpdist(
            list(first), list(second), scorer=Indel.normalized_similarity, processor=fold, dtype=np.float64
        )

    def rivals(self, values: Sequence[str]) -> list[tuple[str, str]]:
        return [(max(values, key=len), self.kind.encode(""))]


@metric(Text)
def text_similarity(pairs: Pairs) -> Draws:
    """From 0 to 1, the share of characters that two texts have in common, in order. It sees wording, not meaning."""
    return pairs.mean(pairs.form.closeness(pairs.truth, pairs.answer))


@metric(Text, most_rows=1000)
def semantic_similarity(pairs: Pairs) -> Draws | Undefined:
    """How alike the two texts are in meaning, by the cosine of their embeddings: 1 is the same, near 0 unrelated."""
    if not (_may_download.get() or embeddings.is_downloaded()):
        return Undefined("Its model is not on this computer yet. `calibrant score` downloads it (23 MB).")
    try:
        return mean_cosine(embeddings.embed, pairs)
    except ProviderError as error:
        return Undefined(str(error))


def mean_cosine(embed: Callable[[list[str]], Any], pairs: Pairs) -> Draws:
    texts, places = np.unique(np.concatenate([pairs.truth, pairs.answer]), return_inverse=True)
    written = texts != ""  # the pseudo-row's empty answer is like no text
    embedded = np.asarray(embed(list(texts[written])), dtype=np.float32)
    vectors = np.zeros((len(texts), embedded.shape[1]), dtype=np.float32)
    vectors[written] = embedded / np.linalg.norm(embedded, axis=1, keepdims=True)
    cosines = [vectors[first] @ vectors[second] for first, second in places.reshape(2, -1).T]
    return pairs.mean(np.clip(cosines, -1, 1))
