"""Where `app.py`, `pages/` and the demo's files lie: at the top of a checkout, or inside an installed package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_CHECKOUT = _PACKAGE.parents[1]

SITE = _CHECKOUT if _PACKAGE.parent.name == "core" and (_CHECKOUT / "app.py").is_file() else _PACKAGE / "site"
DEMO_SOURCE = SITE / "projects" / "demo" / "source"
