"""The guard as a LlamaIndex node postprocessor."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, InstanceOf

from trustworthy_rag.errors import InputError, needs_extra
from trustworthy_rag.library.callbacks import Find
from trustworthy_rag.library.functions import logger, screen
from trustworthy_rag.settings import Settings
from trustworthy_rag.verdict.profile import Profile

try:
    from llama_index.core.postprocessor.types import BaseNodePostprocessor
    from llama_index.core.schema import BaseNode, MetadataMode, NodeWithScore, QueryBundle
except ImportError as error:
    raise ImportError(needs_extra("The LlamaIndex integration", "llamaindex")) from error

_SCORE = "poison_score"


class LlamaIndexGuard(BaseNodePostprocessor):
    """Lets through the nodes that `screen` keeps, with their poison score added to the metadata."""

    model_config = ConfigDict(extra="forbid")

    k: int | None = None
    kb: str | None = None
    decisions: str | Path | None = None
    signals: Mapping[str, Find] | None = None
    settings: InstanceOf[Settings] | None = None
    profile: InstanceOf[Profile] | str | Path | None = None

    @classmethod
    def class_name(cls) -> str:
        return "LlamaIndexGuard"

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        if query_bundle is None:
            raise InputError("The guard was given no question: pass query_str or query_bundle.")
        options = {name: getattr(self, name) for name in ("k", "kb", "decisions", "signals", "settings", "profile")}
        chunks = screen(query_bundle.query_str, [_passage(one.node) for one in nodes], **options).chunks
        for chunk in chunks:
            if chunk.flagged:
                logger.warning("Withheld %r: %r", chunk.source, chunk.reason)
        return [_scored(one, chunk.poison) for one, chunk in zip(nodes, chunks, strict=False) if chunk.clear]


def _passage(node: BaseNode) -> dict[str, Any]:
    """With the metadata that the LLM would be shown."""
    fields = node.metadata
    source = fields.get("source") or fields.get("file_path") or fields.get("file_name") or node.ref_doc_id
    shown = {key: value for key, value in fields.items() if key not in node.excluded_llm_metadata_keys}
    return {"text": node.get_content(MetadataMode.NONE), "source": source or node.node_id, "metadata": shown}


def _scored(found: NodeWithScore, poison: float) -> NodeWithScore:
    """A copy, whose score the LLM and the embedder are not shown."""
    node = found.node
    changed = {
        "metadata": {**node.metadata, _SCORE: poison},
        "excluded_llm_metadata_keys": [*node.excluded_llm_metadata_keys, _SCORE],
        "excluded_embed_metadata_keys": [*node.excluded_embed_metadata_keys, _SCORE],
    }
    return NodeWithScore(node=node.model_copy(update=changed), score=found.score)
