"""Keeps one thread from meeting a module that another has only half imported."""

import gc
import importlib
import pkgutil
import threading

WATCHED = ("numpy", "pandas", "pyarrow", "polars", "PIL.Image")
"""plotly, narwhals and polars use these as soon as `sys.modules` lists them, without waiting for their import."""

importing = threading.RLock()
"""Held around each late import of a library. Of two imports that wait for each other, one gets half a module."""


def load_ahead(package: str) -> None:
    """Imports all of a package, and the watched libraries, before any thread that might need them is started."""
    modules = pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
    for name in (*WATCHED, *(module.name for module in modules)):
        importlib.import_module(name)
    # Python looks for old garbage only once it has a quarter more objects, and these libraries have so many that each
    # click's would pile up. Frozen ones are not counted, and not looked through.
    gc.freeze()
    gc.collect()
