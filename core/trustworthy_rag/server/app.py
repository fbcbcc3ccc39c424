"""The application: the checks, the probes and the metrics, behind one gate."""

import time
from concurrent.futures import Future
from contextlib import nullcontext

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trustworthy_rag.reports.formats import VERSION
from trustworthy_rag.server.access import Access
from trustworthy_rag.server.errors import error_reply
from trustworthy_rag.server.metrics import Metrics
from trustworthy_rag.server.replies import Status
from trustworthy_rag.server.routes import checks, described
from trustworthy_rag.server.work_queue import RETRY, WorkQueue
from trustworthy_rag.services.serving import Service


def application(service: Service, access: Access, loaded: Future[None]) -> FastAPI:
    """`loaded` is done once the models are."""
    queue = WorkQueue(loaded)
    metrics = Metrics(queue)
    app = FastAPI(
        title="Trustworthy RAG",
        summary="Find planted passages, and score how far a RAG answer can be trusted.",
        version=VERSION,
        docs_url=None,  # both pages load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"auto_configure": False},  # or a variable could have requests exported
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: error_reply, RequestValidationError: error_reply},
        responses=described({403: "The Host is not this computer, or there is an Origin."} if access.loopback else {}),
    )
    guarded = APIRouter()
    if access.token:  # for OpenAPI alone: the gate checks it, before any of the body is read
        bearer, refusal = Depends(HTTPBearer(auto_error=False)), described({401: "The token is missing or wrong."})
        guarded = APIRouter(dependencies=[bearer], responses=refusal)
    guarded.include_router(checks(service, queue, metrics))

    @guarded.get("/metrics", name="metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def measured() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @app.get("/healthz")
    async def healthz() -> Status:
        """Answers while the process lives, however busy it is."""
        return Status(status="ok")

    @app.get("/readyz", responses=described({503: "The models are not loaded yet."}))
    async def readyz() -> Status:
        """Answers 200 once the models are loaded."""
        if not loaded.done() or loaded.exception():
            raise HTTPException(503, "The models are not loaded yet: try again shortly.", RETRY)
        return Status(status="ok")

    app.include_router(guarded)
    app.add_middleware(_Gate, access, queue, metrics, {*app.openapi()["paths"], "/openapi.json"})
    return app


class _Gate:
    """Admits each request and counts it. No error gets past it to Uvicorn, which would log the message."""

    def __init__(self, app: ASGIApp, access: Access, queue: WorkQueue, metrics: Metrics, paths: set[str]) -> None:
        self._app = app
        self._access = access
        self._queue = queue
        self._metrics = metrics
        self._paths = paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, began = Request(scope), time.perf_counter()

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = scope["path"] if scope["path"] in self._paths else "other"
                self._metrics.requests.labels(route, message["status"]).inc()
                self._metrics.seconds.labels(route).observe(time.perf_counter() - began)
            await send(message)

        try:
            self._access.admit(request)
            with self._queue.place() if request.method == "POST" else nullcontext():
                await self._app(scope, receive, counted)
        except Exception as error:
            reply = await error_reply(request, error)
            await reply(scope, receive, counted)
