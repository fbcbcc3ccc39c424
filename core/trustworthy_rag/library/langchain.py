"""The guard as a LangChain document compressor, and the answer check as a runnable."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, InstanceOf

from trustworthy_rag.errors import InputError, needs_extra
from trustworthy_rag.library.callbacks import Find
from trustworthy_rag.library.functions import check, screen
from trustworthy_rag.settings import Settings
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.result import Result

try:
    from langchain_core.callbacks import Callbacks
    from langchain_core.documents import BaseDocumentCompressor, Document
    from langchain_core.messages import BaseMessage
    from langchain_core.runnables import Runnable, RunnableConfig
except ImportError as error:
    raise ImportError(needs_extra("The LangChain integration", "langchain")) from error

logger = logging.getLogger("trustworthy_rag")

# Each is looked for under the names that LangChain's own chains use.
_FIELDS = {
    "question": ("question", "input", "query"),
    "answer": ("answer", "result", "output"),
    "context": ("context", "source_documents"),
}


class LangChainGuard(BaseDocumentCompressor):
    """Lets through the documents that `screen` keeps, with their poison score added to the metadata."""

    model_config = ConfigDict(extra="forbid")

    k: int | None = None
    kb: str | None = None
    decisions: str | Path | None = None
    signals: Mapping[str, Find] | None = None
    settings: InstanceOf[Settings] | None = None
    profile: InstanceOf[Profile] | str | Path | None = None

    def compress_documents(
        self, documents: Sequence[Document], query: str, callbacks: Callbacks | None = None
    ) -> Sequence[Document]:
        given = list(map(_passage, documents))
        options = {name: getattr(self, name) for name in LangChainGuard.model_fields}
        screened = screen(query, given, **options)
        kept = []
        for document, chunk in zip(documents, screened.chunks, strict=False):  # under k, the later ones are not read
            if chunk.clear:
                metadata = {**document.metadata, "poison_score": chunk.poison}
                kept.append(document.model_copy(update={"metadata": metadata}))
            elif chunk.flagged:
                logger.warning("Withheld %r: %r", chunk.source, chunk.reason)
        return kept


class LangChainChecker(Runnable[Mapping[str, Any], Result]):
    """Takes a chain's question, answer and context, and gives the result of `check`."""

    def __init__(
        self,
        *,
        model: str = "",
        kb: str | None = None,
        decisions: str | Path | None = None,
        signals: Mapping[str, Find] | None = None,
        settings: Settings | None = None,
        profile: Profile | str | Path | None = None,
    ) -> None:
        self._options: dict[str, Any] = {"model": model, "signals": signals, "settings": settings, "profile": profile}
        self._options |= {"kb": kb, "decisions": decisions}

    def invoke(self, input: Mapping[str, Any], config: RunnableConfig | None = None, **kwargs: Any) -> Result:
        return self._call_with_config(self._check, input, config)

    def _check(self, given: Mapping[str, Any]) -> Result:
        question, answer, context = (_field(given, name) for name in _FIELDS)
        passages = [_passage(one) for one in ([context] if isinstance(context, str | Document) else context)]
        return check(
            question, str(answer.text) if isinstance(answer, BaseMessage) else answer, passages, **self._options
        )


def _field(given: object, field: str) -> Any:
    if not isinstance(given, Mapping) or not (found := [name for name in _FIELDS[field] if name in given]):
        raise InputError(f"The checker was given no {field}: pass a dict with {' or '.join(_FIELDS[field])}.")
    return given[found[0]]


def _passage(given: object) -> Any:
    """A document keeps its source, so that two chunks of one page do not count as two voices."""
    if isinstance(given, Document):
        source = given.metadata.get("source") or given.id
        return {"text": given.page_content, "source": source, "metadata": given.metadata}
    return given
