"""A text task and its metrics."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Indel

from calibrant import embeddings
from calibrant.errors import ProviderError
from calibrant.metrics.forms import Form
from calibrant.metrics.memo import MIX, Memo, distinct, hashes
from calibrant.metrics.pairs import Pairs
from calibrant.metrics.registry import Undefined, metric
from calibrant.metrics.weights import Draws
from calibrant.names import fold
from calibrant.tasks import Text

NOT_EMBEDDED = "It needs embeddings of these texts, which take time and were not asked for."

_may_download = ContextVar("may_download", default=False)
_similarities = Memo(np.float64)
"""It outlives a form, so that after one more label only that label's pairs are compared."""


@contextmanager
def downloading() -> Iterator[None]:
    """Asks for semantic similarity, and lets it fetch its model. Outside this block, scoring never uses the network."""
    token = _may_download.set(True)
    try:
        yield
    finally:
        _may_download.reset(token)


class TextForm(Form, kind=Text):
    """Texts seldom repeat and are slow to read, so they go by their hashes wherever they can."""

    lead = "text_similarity"
    repeats = False

    def cells(self, *columns: pl.Series) -> tuple[NDArray, NDArray]:
        return distinct(hashes(*columns))

    def closeness(self, first: pl.Series, second: pl.Series) -> NDArray:
        def compare(places: NDArray) -> NDArray:
            ours, theirs = np.split(_folded(pl.concat([first[places], second[places]])), 2)
            return process.cpdist(ours.tolist(), theirs.tolist(), scorer=Indel.normalized_similarity, dtype=np.float64)

        one, other = hashes(first), hashes(second)
        return _similarities.get(np.minimum(one, other) * MIX + np.maximum(one, other), compare)

    def rivals(self, values: Sequence[str]) -> list[tuple[str, str]]:
        return [(max(values, key=len), self.kind.encode(""))]

    def typical(self, values: pl.Series) -> list[str]:
        sizes = values.str.len_bytes()
        return [values.filter(sizes == sizes.max()).sort()[0]]


def _folded(values: pl.Series) -> NDArray:
    """Most texts are plain ASCII with single spaces, where `fold` only lowers the letters. Polars does those."""
    used, places = distinct(hashes(values))
    stored = values[used]
    folded = stored.str.strip_chars('" ').str.to_lowercase().to_numpy(writable=True)
    others = stored.str.contains(r"[^ -~]|\\|  ").arg_true().to_numpy()
    folded[others] = [fold(text) for text in json.loads(f"[{stored[others].str.join(',').item()}]")]
    return folded[places]


@metric(Text)
def text_similarity(pairs: Pairs) -> Draws:
    """From 0 to 1, the share of characters that two texts have in common, in order. It sees wording, not meaning."""
    return pairs.mean(pairs.closeness)


def _unless_it_must_embed(pairs: Pairs) -> Draws | Undefined:
    with embeddings.kept_on(pairs.form.shelf):
        ready = _may_download.get() or _are_embedded(pairs)
    return semantic_similarity(pairs) if ready else Undefined(NOT_EMBEDDED)


@metric(Text, most_rows=1000, unasked=_unless_it_must_embed)
def semantic_similarity(pairs: Pairs) -> Draws | Undefined:
    """How alike the two texts are in meaning, by the cosine of their embeddings: 1 is the same, near 0 unrelated."""
    with embeddings.kept_on(pairs.form.shelf):
        if not (_may_download.get() or _are_embedded(pairs) or embeddings.is_downloaded()):
            return Undefined("Its model is not on this computer yet. `calibrant score` downloads it (23 MB).")
        try:
            return mean_cosine(embeddings.embed, pairs)
        except ProviderError as error:
            return Undefined(str(error))


def _are_embedded(pairs: Pairs) -> bool:
    """Mostly none is, which the first few tell."""
    texts = pl.concat(pairs.stored)
    return all(embeddings.are_made(list(filter(None, set(pairs.form.decode(some))))) for some in (texts[:20], texts))


def mean_cosine(embed: Callable[[list[str]], Any], pairs: Pairs) -> Draws:
    texts, places = np.unique(np.concatenate([pairs.truth, pairs.answer]), return_inverse=True)
    written = texts != ""  # the pseudo-row's empty answer is like no text
    embedded = np.asarray(embed(list(texts[written])), dtype=np.float32)
    vectors = np.zeros((len(texts), embedded.shape[1]), dtype=np.float32)
    vectors[written] = embedded / np.linalg.norm(embedded, axis=1, keepdims=True)
    cosines = [vectors[first] @ vectors[second] for first, second in places.reshape(2, -1).T]
    return pairs.mean(np.clip(cosines, -1, 1))
