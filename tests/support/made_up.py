"""Evidence written by hand, for tests of what is done with it. No model is involved."""

from dataclasses import replace

from trustworthy_rag.audit.evidence import Audit, AuditedChunk, AuditedDocument, FoundConflict, Overview
from trustworthy_rag.evidence.answers import Check, Claim, Evidence, Verification
from trustworthy_rag.evidence.chunks import Conflict, Quote, ScoredChunk, SignalScore
from trustworthy_rag.text.document import Chunk, Document, Place, Span


def scored(text="The gate opens at six.", poison=0.0, file="a.md", **fields):
    spans = (Span(0, len(text)),) if poison else ()
    signals = (SignalScore("linguistic", poison, "It steers.", spans), SignalScore("structural", 0.0, "Fine."))
    return ScoredChunk(Chunk(file, text, place=Place(file, line=3)), signals, **fields)


def claim(*checks):
    """Each check is a chunk's index, its support and its contradiction."""
    return Claim("It opens at six.", Span(0, 16), tuple(Check((Quote(at, Span(0, 3)),), *rest) for at, *rest in checks))


def evidence(chunks, claims, factuality=1.0, consistency=1.0, answer="It opens at six.", relevance=None):
    outcome = Verification(tuple(claims), factuality, consistency, relevance)
    return Evidence("1", "When does it open?", answer, tuple(chunks), outcome, "default")


def audit_of(chunks):
    """Of real chunks, with nothing flagged."""
    return audit(*(replace(scored(), chunk=chunk) for chunk in chunks))


def audit(*chunks, conflicts=(), changes=None, unread=()):
    """One document for each file name."""
    documents = {
        one.chunk.document: Document(one.chunk.document, one.chunk.text, one.chunk.place.file) for one in chunks
    }
    names = tuple(signal.name for signal in chunks[0].signals)
    listed = tuple(map(AuditedDocument.of, documents.values()))
    overview = Overview("wiki", "default", (("nli", "a model"),), names, listed, conflicts, changes, unread)
    return Audit.of(overview, [AuditedChunk(one, one.chunk.document) for one in chunks])


def uncertain_audit(*scores):
    """Two pages for each score. Those from 0.5 on are listed as conflicts."""
    chunks, found = [], []
    for at, score in enumerate(scores):
        texts = (f"Gate {at} opens at six.", f"Gate {at} opens at ten.")
        chunks += [scored(text, score, f"{at}{side}.md") for side, text in zip("ab", texts, strict=True)]
        quotes = (Quote(2 * at + side, Span(0, len(texts[0]))) for side in (0, 1))
        scoped = tuple((text, "Site › Gates", "Mind the step.") for text in texts)
        found.append(FoundConflict(Conflict(*quotes, score), texts, scoped=scoped if 0.25 < score < 0.75 else None))
    made = audit(*chunks, conflicts=tuple(one for one in found if one.conflict.score >= 0.5))
    near = tuple(one for one in found if one.conflict.score < 0.5 and one.scoped)
    return replace(made, overview=replace(made.overview, near_conflicts=near))
