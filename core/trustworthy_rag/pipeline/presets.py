"""A preset picks the models, the verifier and the signals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from trustworthy_rag import signals
from trustworthy_rag.claims import verifier
from trustworthy_rag.claims.statements import Statement
from trustworthy_rag.conflicts.detection import conflicts_between
from trustworthy_rag.evidence.answers import Claim, Verification
from trustworthy_rag.evidence.chunks import Conflict
from trustworthy_rag.models.checker import CHECKER
from trustworthy_rag.pipeline.paper import signals as paper_signals
from trustworthy_rag.pipeline.paper import verifier as paper_verifier
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals import CHANGED_MEANING
from trustworthy_rag.signals.signal import Signal
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.published import PAPER


@dataclass(frozen=True)
class Preset:
    name: str
    description: str
    embedding_model: str
    nli_model: str
    onnx: bool
    signals: tuple[Signal, ...]
    conflicts: Callable[[Passages], list[Conflict]]
    verify: Callable[[str, Sequence[Statement], Passages, str], Verification]
    reliance: Callable[[str, Sequence[Claim], Passages, Sequence[float] | None], list[float]]
    profile: Profile
    multilingual: bool = False
    published: bool = False  # retrieves by cosine alone and measures no relevance, as the paper does

    @property
    def reads(self) -> bool:
        """Whether it runs the reranker and the reader, which know only English."""
        return not (self.multilingual or self.published)


_MINI_LM = "sentence-transformers/all-MiniLM-L6-v2"

_DEFAULT = Preset(
    name="default",
    description="Checks each claim against its best sentences. English only.",
    embedding_model=_MINI_LM,
    nli_model=CHECKER,
    onnx=True,
    signals=signals.SIGNALS,
    conflicts=lambda passages: passages.once(conflicts_between),
    verify=verifier.verify,
    reliance=verifier.reliance,
    profile=Profile(),
)

PRESETS = {
    preset.name: preset
    for preset in (
        _DEFAULT,
        replace(
            _DEFAULT,
            name="multilingual",
            description="The same checks in many languages, less accurately. A 1.7 GB download.",
            embedding_model="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            nli_model="MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
            multilingual=True,
        ),
        Preset(
            name=PAPER,
            description="The published baseline. Slower, and a 1.7 GB download, or 2.8 GB with its local generator.",
            embedding_model=_MINI_LM,
            nli_model="facebook/bart-large-mnli",
            onnx=False,
            signals=paper_signals.SIGNALS,
            conflicts=paper_signals.conflicts,
            verify=paper_verifier.verify,
            reliance=paper_verifier.reliance,
            profile=Profile(
                unsupported_dampener=0,
                dispute_dampener=0,
                flagged_source_dampener=0,
                relevance_dampener=0,
                corroboration=1,  # its signals hold their terms of one sum
                signal_weights={"cross_document": 0},  # shown, but it reaches T only through C
            ),
            published=True,
        ),
    )
}

# Before format 4, `paper` followed the paper's text alone. Its stored runs go by this name, and keep their scores.
RETIRED_PROFILES = {"paper-approximate": replace(PRESETS[PAPER].profile, corroboration=0.5)}

SIGNAL_NAMES = (*dict.fromkeys(one.name for preset in PRESETS.values() for one in preset.signals), CHANGED_MEANING)
