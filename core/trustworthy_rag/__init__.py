"""Find planted passages in a knowledge base, and score how far a RAG answer can be trusted.

These names are the whole public API. Each loads at its first use, so that importing the package is instant.
"""

from importlib import import_module
from threading import RLock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trustworthy_rag.errors import ModelError, TrustworthyRagError
    from trustworthy_rag.library.callbacks import Suspicion
    from trustworthy_rag.library.functions import ask, audit_documents, check, screen
    from trustworthy_rag.library.langchain import LangChainChecker as LangChainChecker
    from trustworthy_rag.library.langchain import LangChainGuard as LangChainGuard
    from trustworthy_rag.library.llamaindex import LlamaIndexGuard as LlamaIndexGuard
    from trustworthy_rag.library.results import AuditResult
    from trustworthy_rag.services.screening import ScreenResult
    from trustworthy_rag.settings import Settings
    from trustworthy_rag.verdict.profile import Profile
    from trustworthy_rag.verdict.result import Result
else:
    _importing = RLock()  # two threads that import numpy at once can be handed a module that is half made

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with _importing:
            return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


# The LangChain and LlamaIndex names need their extras, so `import *` leaves them out.
__all__ = [
    "AuditResult",
    "ModelError",
    "Profile",
    "Result",
    "ScreenResult",
    "Settings",
    "Suspicion",
    "TrustworthyRagError",
    "ask",
    "audit_documents",
    "check",
    "screen",
]

_MODULES = {
    **dict.fromkeys(("ModelError", "TrustworthyRagError"), "errors"),
    "Profile": "verdict.profile",
    "Result": "verdict.result",
    "Settings": "settings",
    "Suspicion": "library.callbacks",
    "AuditResult": "library.results",
    "ScreenResult": "services.screening",
    **dict.fromkeys(("ask", "audit_documents", "check", "screen"), "library.functions"),
    **dict.fromkeys(("LangChainChecker", "LangChainGuard"), "library.langchain"),
    "LlamaIndexGuard": "library.llamaindex",
}
