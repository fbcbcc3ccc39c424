"""Find planted passages in a knowledge base, and score how far a RAG answer can be trusted.

These names are the whole public API. Each loads at its first use, so that importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trustworthy_rag.api import ask, check
    from trustworthy_rag.errors import TrustworthyRagError
    from trustworthy_rag.evaluation.profile import Profile
    from trustworthy_rag.evaluation.result import Result
    from trustworthy_rag.settings import Settings
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


__all__ = ["Profile", "Result", "Settings", "TrustworthyRagError", "ask", "check"]

_MODULES = {
    "Profile": "evaluation.profile",
    "Result": "evaluation.result",
    "Settings": "settings",
    "TrustworthyRagError": "errors",
    "ask": "api",
    "check": "api",
}
