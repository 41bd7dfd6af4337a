"""Finds texts that are edits of one another, by MinHash, in time and memory that grow with their number."""

from collections.abc import Iterable, Sequence

import numpy as np

OF_THE_SHORTER, OF_BOTH = 0.5, 0.2
"""The shares of their phrases that near-copies have in common."""
SAMPLE = 500
TEMPLATE_SHARE = 0.1
"""A phrase in more of the texts than this is a template, such as a system prompt, and makes no two of them alike."""
FEWEST_PHRASES = 16
"""Less than a few words of its own, and a text is like others by chance."""
BINS = 128

_EMPTY = np.iinfo(np.uint32).max
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_AT_ONCE = 20_000


def near_pairs(texts: Iterable[str], sample: Sequence[str], hashes: Sequence[int]) -> set[tuple[int, int]]:
    """Pairs of positions. Not every pair of near-copies is listed, but enough to connect them.

    `sample` is `SAMPLE` of the texts, which show what is template. `hashes` has one for each text, and keeps their
    order from mattering.
    """
    template = _template(sample)
    sketches = np.fromiter((_sketch(text, template) for text in texts), dtype=np.dtype((np.uint32, BINS)))
    found: set[tuple[int, int]] = set()
    by_hash = np.argsort(np.array(hashes, dtype=np.uint64), kind="stable")
    for start in range(0, BINS, 2):
        # Near-copies agree on some band of two bins. Only neighbours in its order are compared, never all with all.
        band = sketches[:, start : start + 2].copy().view(np.uint64).ravel()
        order = by_hash[np.argsort(band[by_hash], kind="stable")]
        order = order[band[order] != np.iinfo(np.uint64).max]
        pairs = np.column_stack([order[:-1], order[1:]])[band[order[:-1]] == band[order[1:]]]
        for at in range(0, len(pairs), _AT_ONCE):
            found.update(zip(*_alike(sketches, pairs[at : at + _AT_ONCE]).T.tolist(), strict=True))
    return found


def _alike(sketches: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    first, second = sketches[pairs[:, 0]], sketches[pairs[:, 1]]
    # The lesser of two bins is a random phrase of either text. It is in the text, or both, whose bin holds it.
    in_first, in_second = (first <= second) & (first != _EMPTY), (second <= first) & (second != _EMPTY)
    shared, shorter = (in_first & in_second).sum(axis=1), np.minimum(in_first.sum(axis=1), in_second.sum(axis=1))
    return pairs[(shared >= OF_THE_SHORTER * shorter) & (shared >= OF_BOTH * (in_first | in_second).sum(axis=1))]


def _template(sample: Sequence[str]) -> np.ndarray:
    phrases, counts = np.unique(np.concatenate([_phrases(text) for text in ("", *sample)]), return_counts=True)
    # Among few texts, the edits of one may well be a tenth of them all.
    most = max(TEMPLATE_SHARE * len(sample), min(len(sample) / 4, 25), 2)
    return np.append(phrases[counts > most], _EMPTY)


def _sketch(text: str, template: np.ndarray) -> np.ndarray:
    """The least hash in each bin. Two texts agree on a bin about as often as they share a phrase."""
    phrases = _phrases(text)
    phrases = phrases[template[np.searchsorted(template, phrases)] != phrases]
    sketch = np.full(BINS, _EMPTY, dtype=np.uint32)
    if len(phrases) >= FEWEST_PHRASES:
        np.minimum.at(sketch, phrases % BINS, phrases)
    return sketch


def _phrases(text: str) -> np.ndarray:
    """A hash of each distinct run of eight characters. Unlike words, those exist in every script."""
    hashes = np.frombuffer(text.encode("utf-32-le", "replace"), dtype="<u4").astype(np.uint64)
    for width in (1, 2, 4):
        hashes = (hashes[:-width] * _MIXER ^ hashes[width:]) * _MIXER
        hashes ^= hashes >> np.uint64(32)
    ordered = np.sort(hashes.astype(np.uint32))
    return ordered[np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]]
