"""Loads litellm on first use, since that takes seconds, and gives its calls one event loop to live on."""

import asyncio
import logging
import os
import threading
import warnings
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from calibrant.libraries import importing

T = TypeVar("T")

_starting = threading.Lock()
_unrecorded = ContextVar("unrecorded", default=False)


@cache
def litellm() -> Any:
    # Left alone, it downloads two lists from GitHub, and reads a .env file from beside its own source.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    with importing:
        import litellm

    warnings.filterwarnings("ignore", "Items? .* `ReadOnly` qualifier")  # pydantic's, about litellm's own types
    litellm.suppress_debug_info = True
    # Their logs quote providers' errors, which may quote a key. Every such error is reported by us, without it.
    for name in ("LiteLLM", "instructor"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    _spare_pricing(litellm.utils)
    return litellm


def _spare_pricing(utils: Any) -> None:
    """litellm prices each reply for its records, in a fifth of the call's time. Only our unrecorded calls skip that.

    The function's name is litellm's to change, and nothing but time rests on it.
    """
    if usual := getattr(utils, "update_response_metadata", None):
        utils.update_response_metadata = lambda *given, **named: None if _unrecorded.get() else usual(*given, **named)


@contextmanager
def unrecorded(always: bool = False) -> Iterator[None]:
    """litellm builds a record of each call for its callbacks, in a sixth of the call's time, even if there are none."""
    lists = "callbacks", "success_callback", "failure_callback", "_async_success_callback", "_async_failure_callback"
    switch, wanted = _internal_call(), not always and any(getattr(litellm(), name, None) for name in lists)
    token, own = switch.set(not wanted), _unrecorded.set(not wanted)
    try:
        yield
    finally:
        switch.reset(token)
        _unrecorded.reset(own)


@cache
def _internal_call() -> ContextVar[bool]:
    """Its name is litellm's to change, and nothing but time rests on it."""
    return getattr(getattr(litellm(), "_internal_context", None), "is_internal_call", ContextVar("unused"))


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="calibrant-calls", daemon=True).start()
    return loop


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Starts the work from any thread, even one whose own loop is running.

    litellm binds its connections and its logging queue to a loop, so a loop for each run would leak them.
    """
    with _starting:
        return asyncio.run_coroutine_threadsafe(work, _loop())
