"""trustworthy-rag serve"""

import os
import signal
import socket
from argparse import Namespace
from concurrent.futures import Future, ThreadPoolExecutor

import uvicorn
from fastapi import FastAPI

from trustworthy_rag import progress
from trustworthy_rag.cli.start import engine_and_profile
from trustworthy_rag.cli.terminal import ProgressLine, say
from trustworthy_rag.errors import InputError
from trustworthy_rag.server.access import Access
from trustworthy_rag.server.app import application
from trustworthy_rag.services.serving import Service
from trustworthy_rag.services.stored import Cancelled, Workspace

_HOST, _PORT = "127.0.0.1", 8000
_SECONDS_TO_FINISH = 20  # for the requests in hand, after a signal; Kubernetes kills at 30


def run(arguments: Namespace, workspace: Workspace) -> int:
    host, port = (
        _HOST if arguments.host is None else arguments.host,
        _PORT if arguments.port is None else arguments.port,
    )
    access = Access.on(host)
    engine, profile = engine_and_profile(arguments, workspace)
    _ = engine.generator, engine.embedder  # a server set up by half is reported here, not to a caller
    service, loaded = Service(engine, profile, workspace, arguments.record), Future[None]()
    server = server_for(application(service, access, loaded))
    with _listening(host, port) as listener, ThreadPoolExecutor(1) as loader:
        say(f"Listening on http://{f'[{host}]' if ':' in host else host}:{port}, and loading the models.")
        if not access.loopback:
            say("The service speaks plain HTTP: outside a network that you trust, put a TLS proxy in front of it.")
        for stop in (signal.SIGINT, signal.SIGTERM):  # Uvicorn raises the signal again once it has finished
            signal.signal(stop, lambda *_: setattr(server, "should_exit", True))
        loader.submit(_load, service, server, loaded)
        server.run([listener])
    if not isinstance(loaded.exception(), Cancelled):
        loaded.result()
    return 0


def server_for(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http="h11",  # the same parser and loop wherever it is installed
        loop="asyncio",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,  # a URL may hold text
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    return uvicorn.Server(config)


def _listening(host: str, port: int) -> socket.socket:
    if not 0 < port < 2**16:
        raise InputError(f"There is no port {port}: give a number from 1 to 65535.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        code = getattr(error, "errno", None) or 0  # below 0 for a name that is not found
        cause = os.strerror(code) if code > 0 else "No such address"
        raise InputError(f"Cannot listen on {host}, port {port} ({cause}): give another --host or --port.") from error
    # Or a reply's body waits 40 ms for its headers to be acknowledged. Connections inherit it.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _load(service: Service, server: uvicorn.Server, loaded: Future[None]) -> None:
    """If a model cannot be loaded, the service ends."""

    def stop_with_the_server(_: progress.Step) -> None:
        if server.should_exit:
            raise Cancelled("The service is stopping: try again later.")

    try:
        with ProgressLine() as line, progress.listening(line), progress.also_listening(stop_with_the_server):
            service.load_models()
    except Exception as error:
        server.should_exit = True
        loaded.set_exception(error)
    else:
        loaded.set_result(None)
        say("Ready." + " What is checked is recorded in the workspace." * service.records)
