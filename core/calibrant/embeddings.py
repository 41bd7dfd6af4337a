"""Sentence embeddings from MiniLM, on the CPU. The model downloads on first use, into Hugging Face's usual cache."""

import hashlib
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

from calibrant.cores import on_cores
from calibrant.errors import ProviderError
from calibrant.libraries import importing

T = TypeVar("T")
R = TypeVar("R")

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
"""A local judge's weights fit these very files, so a later upload must not take their place."""
WEIGHTS = "onnx/model_quantized.onnx"
MODEL_FILES = (WEIGHTS, "tokenizer_config.json", "special_tokens_map.json", "config.json", "tokenizer.json")
MEGABYTES = 23
DIMENSIONS = 384
CHARACTERS_READ = 2000
"""About as much as the model takes in. The rest of a text does not count."""

TOLD_EVERY = 25
"""Texts. Fewer than this are over before anyone could read of their progress."""
STORED_EVERY = 200
IN_MEMORY = 20_000


class Shelf:
    """The vectors that were made before, by digest. `find` and `keep` read and write them in a project's store."""

    def __init__(
        self,
        find: Callable[[Collection[str]], Mapping[str, bytes]] = lambda _: {},
        keep: Callable[[Mapping[str, bytes]], None] = lambda _: None,
    ) -> None:
        self._find, self._keep, self._lock = find, keep, threading.Lock()
        self._near: LRUCache[str, np.ndarray] = LRUCache(IN_MEMORY)
        self._new: dict[str, bytes] = {}

    def get(self, digests: Collection[str]) -> dict[str, np.ndarray]:
        with self._lock:
            found = {digest: self._near[digest] for digest in digests if digest in self._near}
            if others := set(digests).difference(found):
                found |= {digest: np.frombuffer(stored, "<f4") for digest, stored in self._find(others).items()}
                self._near.update(found)
        return found

    def add(self, digest: str, vector: np.ndarray) -> None:
        with self._lock:
            self._near[digest], self._new[digest] = vector, vector.astype("<f4").tobytes()
        self.store(STORED_EVERY)

    def store(self, fewest: int = 1) -> None:
        with self._lock:
            if len(new := self._new) < fewest:
                return
            self._new = {}
        self._keep(new)


_loading = threading.Lock()
_shelf: ContextVar[Shelf | None] = ContextVar("shelf", default=None)
_watcher: ContextVar[Callable[[str, int, int], object] | None] = ContextVar("watcher", default=None)


@contextmanager
def watched(tell: Callable[[str, int, int], object]) -> Iterator[None]:
    """Tells what is being done, and how many of how many texts, however deep in this block they are embedded."""
    token = _watcher.set(tell)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def kept_on(shelf: Shelf | None) -> Iterator[None]:
    """Texts in this block are looked up there first, and those that are new go there, even if it is cut short."""
    token = _shelf.set(shelf)
    try:
        yield
    finally:
        _shelf.reset(token)
        if shelf:
            shelf.store()


def embed(texts: Sequence[str]) -> np.ndarray:
    """One vector of unit length for each text, so that a dot product is a cosine."""
    shelf, tell, digests = _shelf.get() or Shelf(), _watcher.get(), list(map(_digest, texts))
    found = shelf.get(digests)
    new = {digest: text[:CHARACTERS_READ] for digest, text in zip(digests, texts, strict=True) if digest not in found}
    for done, (digest, vector) in enumerate(zip(new, on_all_cores(_vector, new.values()), strict=True), 1):
        found[digest] = vector
        shelf.add(digest, vector)
        if tell and done % TOLD_EVERY == 0:
            tell("Embedding texts", done, len(new))
    return np.array([found[digest] for digest in digests], dtype=np.float32).reshape(-1, DIMENSIONS)


def are_made(texts: Sequence[str]) -> bool:
    """Whether `embed` would need no model for these."""
    digests = set(map(_digest, texts))
    return len((_shelf.get() or Shelf()).get(digests)) == len(digests)


def on_all_cores(work: Callable[[T], R], items: Collection[T]) -> Iterator[R]:
    """`map`, for work that mostly embeds. A few items are done on this thread."""
    return on_cores(work, items, most=1 if len(items) < TOLD_EVERY else None)


def _digest(text: str) -> str:
    return hashlib.sha256(f"{REVISION}{text[:CHARACTERS_READ]}".encode(errors="surrogatepass")).hexdigest()


def is_downloaded() -> bool:
    with importing:
        from huggingface_hub import try_to_load_from_cache

    return all(isinstance(try_to_load_from_cache(REPOSITORY, name, revision=REVISION), str) for name in MODEL_FILES)


def download(on_bytes: Callable[[float], None] | None = None) -> Path:
    """The model's folder. Without `on_bytes`, which is told each piece's size, progress shows on the terminal.

    fastembed's own download, when offline, retries for seconds and then hides the cause.
    """
    with importing:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils.tqdm import tqdm

    class Relay(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            if on_bytes and n:
                on_bytes(n)

    options: dict[str, Any] = {"local_files_only": is_downloaded(), "tqdm_class": Relay if on_bytes else None}
    try:
        paths = [hf_hub_download(REPOSITORY, name, revision=REVISION, **options) for name in MODEL_FILES]
    except Exception as error:  # the hub passes on its HTTP library's errors, and that library varies by release
        raise ProviderError(
            f"The embedding model {REPOSITORY} ({MEGABYTES} MB) is not on this machine, and could not be downloaded "
            f"from huggingface.co ({type(error).__name__}). Connect to the internet and try again; it is needed only "
            "once. Or copy ~/.cache/huggingface from a machine that has it."
        ) from error
    return Path(paths[-1]).parent


@lru_cache(maxsize=IN_MEMORY)
def _vector(text: str) -> np.ndarray:
    with _loading:
        model = _model()
    # One text at a time: the quantized model scales a batch as a whole, so a vector would depend on its neighbours.
    return next(iter(model.embed([text])))


@cache
def _model() -> Any:
    with importing:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

    folder = download()
    if all(known["model"] != REPOSITORY for known in TextEmbedding.list_supported_models()):
        TextEmbedding.add_custom_model(
            REPOSITORY, PoolingType.MEAN, True, ModelSource(hf=REPOSITORY), DIMENSIONS, model_file=WEIGHTS
        )
    # Threads within one text gain little, and spin while they wait, which starves the dashboard.
    return TextEmbedding(REPOSITORY, specific_model_path=str(folder), cache_dir=str(folder), threads=1)
