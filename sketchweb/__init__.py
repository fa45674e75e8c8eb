"""Recognises the objects in freehand scenes: `sketchweb.classify("scene.svg")`. See `docs/api.md`.

The rest of this package is wiring: settings, URLs, ASGI, the Celery app, the launcher and the commands.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sketchweb.python_api import InputError, Report, Result, Results, classify, evaluate, read

__all__ = ["InputError", "Report", "Result", "Results", "classify", "evaluate", "read"]


def __getattr__(name: str) -> Any:
    """Imports the recogniser on first use, since every command and server process imports this package."""
    if name in __all__:
        return getattr(import_module("sketchweb.python_api"), name)
    raise AttributeError(f"module 'sketchweb' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
