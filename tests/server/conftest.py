import socket
import threading
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from trustworthy_rag.cli.serve import server_for
from trustworthy_rag.server.access import Access
from trustworthy_rag.server.app import application
from trustworthy_rag.services.engines import new_engine
from trustworthy_rag.services.serving import Service
from trustworthy_rag.settings import Settings
from trustworthy_rag.workspace.workspace import Workspace


@pytest.fixture
def serve():
    """Starts a real Uvicorn on loopback, in this process so that it shares the loaded models. Returns a client."""
    with ExitStack() as stack:

        def start(*, access=None, record=False, loaded=None, **settings):
            if loaded is None:
                (loaded := Future()).set_result(None)
            engine = new_engine(Settings(**settings), workspace := Workspace())
            service = Service(engine, engine.preset.profile, workspace, record)
            server = server_for(application(service, access or Access.on("127.0.0.1"), loaded))
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            (thread := threading.Thread(target=server.run, args=([listener],))).start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return stack.enter_context(httpx.Client(base_url=url, timeout=600, trust_env=False))

        yield start


@pytest.fixture
def team(cli, models):
    """A stored knowledge base of that name, read from the folder wiki."""
    Path("wiki").mkdir()
    Path("wiki/gate.md").write_text("# Gate\n\nThe north gate opens at six.")
    Path("wiki/toll.md").write_text("# Toll\n\nThe bridge toll is 4 euros.")
    assert cli("audit", "wiki", "--name", "team").status == 0
