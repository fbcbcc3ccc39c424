"""What the routes return, for OpenAPI. The reports write the fields, and may add more than are listed here."""

import json
from typing import Any, Literal

from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from trustworthy_rag.evidence.answers import ClaimStatus
from trustworthy_rag.server.requests import Passage
from trustworthy_rag.verdict.result import Verdict


class JsonReply(JSONResponse):
    def render(self, content: Any) -> bytes:
        """ASCII only, so that half an emoji goes back as it came, and no control character reaches a terminal."""
        return json.dumps(content, allow_nan=False, separators=(",", ":")).encode()


class Error(BaseModel):
    detail: str = Field(description="The cause, and what to do about it.")


class Status(BaseModel):
    status: Literal["ok"]


class Signal(BaseModel):
    name: str
    score: float | None = Field(description="From 0 to 1, or null where the signal did not run.")
    reason: str
    spans: list[tuple[int, int]] = Field(description="[start, end) in the text, in Unicode code points.")


class Chunk(BaseModel):
    document: str
    text: str
    poison: float
    flagged: bool
    partly_checked: bool
    withheld: bool
    signals: list[Signal]


class ScreenedChunk(Chunk):
    reason: str = Field(description="Why it was withheld, or what is worth noting of one that was kept.")


class Screened(BaseModel):
    schema_version: int
    kept: list[Passage] = Field(description="The passages that may be used, in order and as they were given.")
    chunks: list[ScreenedChunk] = Field(description="One for each passage that was examined, in order.")


class Claim(BaseModel):
    text: str
    span: tuple[int, int] = Field(description="[start, end) in the answer, in Unicode code points.")
    status: ClaimStatus
    support: float
    contradiction: float


class Result(BaseModel):
    schema_version: int
    question: str
    answer: str
    verdict: Verdict
    reason: str
    trust: float | None = Field(description="Null for an answer that is abstained or unscored, as the next three are.")
    factuality: float | None
    consistency: float | None
    poison: float | None
    claims: list[Claim]
    chunks: list[Chunk]
    notices: list[str]
