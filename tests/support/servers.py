"""Real processes and a mock OpenAI server, all on loopback."""

import json
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from huggingface_hub import snapshot_download

COMMAND = [sys.executable, "-m", "trustworthy_rag"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, health_url, log, env=None):
    with log.open("a") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, stdin=subprocess.DEVNULL, env=env)
    try:
        for _ in range(900):
            assert process.poll() is None, log.read_text()
            with suppress(OSError), urllib.request.urlopen(health_url, timeout=5):
                break
            time.sleep(0.2)
        else:
            raise AssertionError(f"The server did not start:\n{log.read_text()}")
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def dashboard(log, *flags, port=None, command=COMMAND):
    port = port or free_port()
    url = f"http://127.0.0.1:{port}"
    with serving([*command, "--no-browser", "--port", str(port), *flags], f"{url}/_stcore/health", log):
        yield url


@contextmanager
def service(log, *flags, env=None):
    """`trustworthy-rag serve`, on the test's workspace. Yields its URL once the models are loaded."""
    url = f"http://127.0.0.1:{(port := free_port())}"
    with serving([*COMMAND, "serve", "--port", str(port), *flags], f"{url}/readyz", log, env):
        yield url


@contextmanager
def small_llm(log):
    """`transformers serve` with SmolLM2. Yields its URL and the model's name."""
    model = snapshot_download(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        revision="12fd25f77366fa6b3b4b768ec3050bf629380bac",
        allow_patterns=["*.json", "*.txt", "*.safetensors"],
    )
    port, program = free_port(), Path(sys.executable).with_name("transformers")
    flags = ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with serving([program, "serve", model, *flags], f"http://127.0.0.1:{port}/health", log):
        yield f"http://127.0.0.1:{port}/v1", model


def completion(content, finish_reason="stop", **message):
    message = {"role": "assistant", "content": content, **message}
    return {"choices": [{"index": 0, "finish_reason": finish_reason, "message": message}]}


def opinion(verdict, reason="It reads so."):
    """A reply to the LLM judge."""
    return completion(json.dumps({"verdict": verdict, "reason": reason}))


class MockServer(ThreadingHTTPServer):
    """Answers each request with `reply(body)`: a JSON value or a string, alone or after a status."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.headers = {}
        self.reply = lambda body: completion("It opens at nine.")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        self.server.requests.append((self.path, self.headers, body))
        reply = self.server.reply(body)
        status, content = reply if isinstance(reply, tuple) else (200, reply)
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "text/html" if isinstance(content, str) else "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.send_header("Retry-After-Ms", "1")
            for name, value in self.server.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data * (self.command != "HEAD"))

    do_GET = do_HEAD = do_POST

    def log_message(self, *_):
        pass
