"""Evidence written by hand, for tests of what is done with it. No model is involved."""

from dataclasses import replace

from trustworthy_rag.audit.evidence import Audit, AuditedChunk, AuditedDocument, Overview
from trustworthy_rag.evidence.answers import Check, Claim, Evidence, Verification
from trustworthy_rag.evidence.chunks import Quote, ScoredChunk, SignalScore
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
