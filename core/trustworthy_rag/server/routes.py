"""The three things that the service does. Each is parsed here, and run on a worker's thread."""

from typing import Any

from fastapi import APIRouter, Request, Response

from trustworthy_rag.reports.answers import answer_fields
from trustworthy_rag.reports.formats import SCHEMA_VERSION, chunk_fields
from trustworthy_rag.server import replies
from trustworthy_rag.server.json_body import JsonRoute
from trustworthy_rag.server.metrics import Metrics
from trustworthy_rag.server.replies import JsonReply
from trustworthy_rag.server.requests import AskRequest, CheckRequest, ScreenRequest
from trustworthy_rag.server.work_queue import WorkQueue
from trustworthy_rag.services.serving import Service
from trustworthy_rag.verdict.result import Result

_ERRORS = {
    400: "The body is not JSON that can be used.",
    404: "There is no stored knowledge base called `kb`.",
    413: "The body is too large.",
    415: "The body is not marked as application/json.",
    422: "A field is missing, unknown, of the wrong type or past a limit, or the knowledge base cannot be used.",
    429: "The queue is full. Retry-After gives the seconds to wait.",
    500: "An unexpected error. Nothing was checked.",
    503: "A model or the workspace failed. Nothing was checked.",
}


def described(errors: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {status: {"description": cause, "model": replies.Error} for status, cause in errors.items()}


def checks(service: Service, queue: WorkQueue, metrics: Metrics) -> APIRouter:
    router = APIRouter(prefix="/v1", route_class=JsonRoute, responses=described(_ERRORS))

    def judged(result: Result, **more: object) -> Response:
        metrics.answers.labels(result.verdict).inc()
        return JsonReply({"schema_version": SCHEMA_VERSION, **answer_fields(result), **more})

    @router.post("/screen", response_model=replies.Screened)
    async def screen(body: ScreenRequest, request: Request) -> Response:
        """Examines retrieved passages before a generator reads them."""

        def work() -> Response:
            found = service.screen(body.question, body.passages, body.k, body.kb)
            metrics.passages.labels("kept").inc(len(found.kept))
            metrics.passages.labels("withheld").inc(len(found.chunks) - len(found.kept))
            chunks = [chunk_fields(one) | {"withheld": not one.clear, "reason": one.reason} for one in found.chunks]
            return JsonReply({"schema_version": SCHEMA_VERSION, "kept": found.kept, "chunks": chunks})

        return await queue.run(request, work)

    @router.post("/check", response_model=replies.Result)
    async def check(body: CheckRequest, request: Request) -> Response:
        """Scores an answer against the passages that it was written from."""

        def work() -> Response:
            result = service.check(body.question, body.answer, body.passages, body.model or "", body.kb)
            return judged(result, label=None, attack=None, generator=body.model or None, tau=result.profile.tau)

        return await queue.run(request, work)

    @router.post("/ask", response_model=replies.Result)
    async def ask(body: AskRequest, request: Request) -> Response:
        """Answers from a stored knowledge base, and scores the answer."""
        return await queue.run(request, lambda: judged(service.ask(body.question, body.kb, body.k)))

    return router
