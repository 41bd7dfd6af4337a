"""Finds texts that are edits of one another, by MinHash, in time and memory that grow with their number."""

import heapq
import os
import pickle
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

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
_RUN = 8
_PAIRS_AT_ONCE, _CHARACTERS_AT_ONCE = 20_000, 60_000
_HINT_SHIFT = 12


class Texts:
    """What is template shows only when all have come, so until then they wait on disk."""

    def __init__(self) -> None:
        self._file, self._reading = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        self._parts: list[tuple[int, range]] = []
        """Where each part stands in the file, and the positions of its texts."""
        self._waiting: list[str] = []
        self._characters = self._count = 0

    def add(self, text: str) -> None:
        self._waiting.append(text)
        self._count, self._characters = self._count + 1, self._characters + len(text) + BINS
        if self._characters > _CHARACTERS_AT_ONCE:
            self._put_away()

    def close(self) -> None:
        self._file.close()

    def near_pairs(self, hashes: Sequence[int], known: int) -> set[tuple[int, int]]:
        """Pairs of positions. Not every pair of near-copies is listed, but enough to connect them.

        `hashes` has one for each text, and keeps their order from mattering. No pair is among the first `known`.
        """
        self._put_away()
        sample = {place for _, place in heapq.nsmallest(SAMPLE, {one: at for at, one in enumerate(hashes)}.items())}
        parts = (
            zip(places, self._read(at), strict=True) for at, places in self._parts if not sample.isdisjoint(places)
        )
        template = _template([text for part in parts for place, text in part if place in sample])
        hints = np.zeros(2**32 >> _HINT_SHIFT, dtype=bool)  # they spare most phrases the search
        hints[template >> _HINT_SHIFT] = True
        sketches = np.empty((self._count, BINS), dtype=np.uint32)

        def sketch(part: tuple[int, range]) -> None:
            sketches[part[1].start : part[1].stop] = _sketches(self._read(part[0]), template, hints)

        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            list(pool.map(sketch, self._parts))
            by_hash, brief = np.argsort(np.array(hashes, dtype=np.uint64), kind="stable"), _brief(sketches)
            found = pool.map(partial(_in_band, sketches, brief, by_hash, known), range(0, BINS, 2))
            return {pair for pairs in found for pair in pairs}

    def _put_away(self) -> None:
        if self._waiting:
            self._parts.append((self._file.tell(), range(self._count - len(self._waiting), self._count)))
            pickle.dump(self._waiting, self._file)
        self._waiting, self._characters = [], 0

    def _read(self, at: int) -> list[str]:
        with self._reading:
            self._file.seek(at)
            return pickle.load(self._file)


def _brief(sketches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A byte of each bin, and how many bins each text fills. They rule out most pairs at a tenth of the cost."""
    return sketches.view(np.uint8)[:, 1::4].copy(), (sketches != _EMPTY).sum(axis=1)


def _in_band(
    sketches: np.ndarray, brief: tuple[np.ndarray, np.ndarray], by_hash: np.ndarray, known: int, start: int
) -> list[tuple[int, int]]:
    """Near-copies agree on some band of two bins. Only neighbours in its order are compared, never all with all."""
    band = sketches[:, start : start + 2].copy().view(np.uint64).ravel()
    order = by_hash[np.argsort(band[by_hash], kind="stable")]
    order = order[band[order] != np.iinfo(np.uint64).max]
    earlier, later = order[:-1], order[1:]
    pairs = np.column_stack([earlier, later])[(band[earlier] == band[later]) & (np.maximum(earlier, later) >= known)]
    found: list[tuple[int, int]] = []
    for some in np.split(pairs, range(_PAIRS_AT_ONCE, len(pairs), _PAIRS_AT_ONCE)):
        agreeing = np.count_nonzero(brief[0][some[:, 0]] == brief[0][some[:, 1]], axis=1)
        found += zip(*_alike(sketches, some[agreeing >= OF_BOTH * brief[1][some].max(axis=1)]).T.tolist(), strict=True)
    return found


def _alike(sketches: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    first, second = sketches[pairs[:, 0]], sketches[pairs[:, 1]]
    # The lesser of two bins is a random phrase of either text. It is in the text, or both, whose bin holds it.
    in_first, in_second = (first <= second) & (first != _EMPTY), (second <= first) & (second != _EMPTY)
    shared, shorter = (in_first & in_second).sum(axis=1), np.minimum(in_first.sum(axis=1), in_second.sum(axis=1))
    return pairs[(shared >= OF_THE_SHORTER * shorter) & (shared >= OF_BOTH * (in_first | in_second).sum(axis=1))]


def _template(sample: Sequence[str]) -> np.ndarray:
    distinct = (np.unique(_phrases(text)) for text in ("", *sample))
    phrases, counts = np.unique(np.concatenate(list(distinct)), return_counts=True)
    # Among few texts, the edits of one may well be a tenth of them all.
    most = max(TEMPLATE_SHARE * len(sample), min(len(sample) / 4, 25), 2)
    return np.append(phrases[counts > most], _EMPTY).astype(np.uint32)


def _sketches(texts: Sequence[str], template: np.ndarray, hints: np.ndarray) -> np.ndarray:
    """The least hash in each bin. Two texts agree on a bin about as often as they share a phrase."""
    lengths = np.array([len(text) for text in texts])
    phrases, ends = _phrases("".join(texts) + " " * (_RUN - 1)), lengths.cumsum()
    across = (ends[:, None] - np.arange(1, _RUN)).ravel()  # the runs that reach into the next text
    phrases[across[across >= 0]] = _EMPTY
    suspects = np.flatnonzero(hints.take(phrases >> _HINT_SHIFT))
    phrases[suspects[template[np.searchsorted(template, phrases[suspects])] == phrases[suspects]]] = _EMPTY
    sketches = np.full((len(texts), BINS), _EMPTY, dtype=np.uint32)
    np.minimum.at(sketches.ravel(), np.repeat(np.arange(len(texts)) * BINS, lengths) + (phrases & BINS - 1), phrases)
    for at in np.flatnonzero((sketches != _EMPTY).sum(axis=1) < FEWEST_PHRASES).tolist():
        if len(set(phrases[ends[at] - lengths[at] : ends[at]].tolist()) - {_EMPTY}) < FEWEST_PHRASES:
            sketches[at] = _EMPTY
    return sketches


def _phrases(text: str) -> np.ndarray:
    """A hash of each run of eight characters. Unlike words, those exist in every script."""
    hashes = np.frombuffer(text.encode("utf-32-le", "replace"), dtype="<u4").astype(np.uint64)
    for width in (1, 2, 4):
        mixed = hashes[:-width] * _MIXER
        mixed ^= hashes[width:]
        mixed *= _MIXER
        hashes = mixed
        hashes ^= hashes >> np.uint64(32)
    return hashes.astype(np.uint32)
