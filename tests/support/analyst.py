"""One stored knowledge base, kept as an analyst would: update, decide, approve, ask and export."""

import io
import zipfile

from trustworthy_rag import Profile, Settings
from trustworthy_rag.audit.decisions import actions
from trustworthy_rag.audit.review import Review
from trustworthy_rag.ingest.sources.uploads import UploadedFiles
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.services import audits, decisions, exports, indexes, knowledge_bases
from trustworthy_rag.workspace.workspace import Workspace


def uploads(files):
    return UploadedFiles(tuple((name, one.encode() if isinstance(one, str) else one) for name, one in files.items()))


class Analyst:
    def __init__(self, name="wiki"):
        self.engine, self.workspace = Engine(Settings()), Workspace()
        self.base = knowledge_bases.create(name, self.workspace, exist_ok=True)

    def update(self, files, **options):
        incoming = knowledge_bases.Import(uploads(files), **options)
        audits.audit_stored(self.base, self.engine, self.workspace, incoming)
        return self.review

    def audit(self):
        audits.audit_stored(self.base, self.engine, self.workspace)
        return self.review

    def approve(self):
        audits.approve(self.base, self.workspace)
        return self.audit()

    @property
    def review(self):
        last, *earlier = (self.workspace.runs.audit(run.id) for run in self.workspace.runs.audits(self.base)[:2])
        return Review(last, Profile(), self.workspace.bases.decisions(self.base), *earlier)

    def decide(self, made):
        return decisions.decide(self.base, made, "analyst", "", self.workspace)[0].batch

    def on_text(self, words, choice, **options):
        """On the first chunk that holds them."""
        audit = self.review.audit
        number = audit.index.index[audit.index["text"].str.contains(words, regex=False)][0]
        return self.decide(actions.on_chunks(audit, [number], choice, **options))

    def on_change(self, words, choice):
        audit = self.review.audit
        (found,) = (one for one in audit.overview.changes if words in one.change.before + one.change.after)
        return self.decide(actions.on_change(audit, found, choice))

    def undo(self, batch):
        decisions.undo(self.base, batch, self.workspace)

    @property
    def served(self):
        """Every chunk that Ask can retrieve."""
        return indexes.by_id(self.base, self.engine, self.workspace).retriever.chunks

    @property
    def asked(self):
        return " ".join(chunk.text for chunk in self.served)

    @property
    def cleaned(self):
        with zipfile.ZipFile(io.BytesIO(exports.cleaned_base(self.base, self.review, self.workspace))) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    @property
    def baseline(self):
        return {one.id: one.text for one in self.workspace.bases.baseline(self.base)}
