"""What is turned away before any model runs."""

import json
import socket
import time
from concurrent.futures import Future, ThreadPoolExecutor, as_completed

import pytest

from trustworthy_rag.server.access import TOKEN, Access
from trustworthy_rag.server.json_body import LARGEST_BODY
from trustworthy_rag.server.work_queue import MOST_WAITING, WORKERS
from trustworthy_rag.services.serving import Service
from trustworthy_rag.workspace.workspace import Workspace

JSON = {"Content-Type": "application/json"}
SECRET = "The merger closes on Friday"
GOOD = {"question": SECRET, "passages": [SECRET]}
UNKNOWN_BASE = GOOD | {"kb": "nowhere"}  # gets as far as a worker, and no model
KEY = "a-token-of-23-characters"


def with_field(value):
    return f'{{"question": "{SECRET}", "passages": [{{"text": "{SECRET}", "x": {value}}}]}}'


BAD = [
    ("screen", "", 422, "not a JSON object"),
    ("screen", [SECRET], 422, "not a JSON object"),
    ("screen", f'{{"question": "{SECRET}', 400, "not valid JSON (Unterminated string starting at line 1, column 14)"),
    ("screen", json.dumps(GOOD).encode("utf-16"), 400, "not UTF-8"),
    ("screen", with_field("NaN"), 400, "NaN"),
    ("screen", with_field("-1e999"), 400, "infinite"),
    ("screen", with_field("9" * 5000), 400, "too many digits"),
    ("screen", with_field("[" * 300 + "]" * 300), 400, "nested more than 200"),
    ("screen", with_field("[" * 100_000), 400, "nested more than 200"),
    ("screen", with_field('1, "text": "Another."'), 400, "repeats a key"),
    ("screen", {"passages": [SECRET]}, 422, "question is missing"),
    ("screen", GOOD | {"question": [SECRET]}, 422, "question cannot be used"),
    ("screen", GOOD | {"question": SECRET * 200}, 422, "at most 4000 characters"),
    ("screen", GOOD | {"passages": SECRET}, 422, "passages cannot be used"),
    ("screen", GOOD | {"passages": [SECRET, {"content": SECRET}]}, 422, "passages[1] cannot be used: give a string"),
    ("screen", GOOD | {"passages": [SECRET] * 101}, 422, "at most 100 items"),
    ("screen", GOOD | {"passages": [SECRET * 100] * 100}, 422, "the limit is 200,000"),
    ("screen", GOOD | {"passages": [{"text": "", "title": SECRET * 10_000}]}, 422, "the limit is 200,000"),
    *(("screen", GOOD | {"k": k}, 422, "field k cannot be used") for k in (0, True, "2", 1.5)),
    ("screen", GOOD | {"kb": ""}, 422, "field kb cannot be used"),
    ("screen", GOOD | {"KB": "team"}, 422, "field KB is not one of this route's"),
    ("screen", GOOD | {SECRET: 1}, 422, "A field is not one of this route's"),
    ("screen", GOOD | {"\ud83d": 1}, 422, "this route's"),
    ("check", GOOD, 422, "answer is missing"),
    ("check", GOOD | {"answer": SECRET * 1000}, 422, "at most 20000 characters"),
    ("ask", {"question": SECRET}, 422, "kb is missing"),
    ("ask", {"question": " ", "kb": "team"}, 422, "question is empty"),
    ("ask", {"question": SECRET, "kb": "team", "k": 51}, 422, "less than or equal to 50"),
]


def test_bad_input_is_told_its_cause_and_is_neither_quoted_nor_logged(serve, caplog):
    client = serve()
    for route, body, status, cause in BAD:
        content = body if isinstance(body, str | bytes) else json.dumps(body)
        reply = client.post(f"/v1/{route}", content=content, headers=JSON)
        assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), (cause, reply.text)
        assert "merger" not in reply.text
    assert "merger" not in caplog.text


def test_a_body_must_be_marked_as_json_which_no_form_can_do(serve):
    client, body = serve(), json.dumps(UNKNOWN_BASE)
    for headers in ({}, {"Content-Type": "text/plain"}, {"Content-Type": "application/x-www-form-urlencoded"}):
        assert client.post("/v1/screen", content=body, headers=headers).status_code == 415
    as_windows_sends_it = {"Content-Type": "Application/JSON; charset=utf-8"}
    assert client.post("/v1/screen", content=f"\ufeff{body}", headers=as_windows_sends_it).status_code == 404


def test_the_limit_on_a_body_holds_whether_or_not_its_size_is_announced(serve):
    client = serve()
    for size, status in ((LARGEST_BODY, 404), (LARGEST_BODY + 1, 413)):
        body = json.dumps(UNKNOWN_BASE).ljust(size).encode()
        for content in (body, iter([body[:1000], body[1000:]])):
            assert (reply := client.post("/v1/screen", content=content, headers=JSON)).status_code == status
    assert reply.request.headers["Transfer-Encoding"] == "chunked"
    assert "limit of 4 MB" in reply.json()["detail"]


def test_kb_is_never_a_path_and_never_makes_a_knowledge_base(serve, tmp_path):
    (tmp_path / "wiki").mkdir()
    (tmp_path / "wiki" / "gate.md").write_text("The gate opens at six.")
    client = serve(record=True)
    for kb in ("wiki", "./wiki", str(tmp_path / "wiki" / "gate.md"), "secure-coding", " ", "\0", "\ud83d"):
        for route, body in (("screen", GOOD), ("check", GOOD | {"answer": "Yes."}), ("ask", {"question": "When?"})):
            reply = client.post(f"/v1/{route}", content=json.dumps(body | {"kb": kb}), headers=JSON)
            assert (reply.status_code, "no stored knowledge base" in reply.text) == (404, True)
    assert (Workspace().bases.all(), Workspace().runs.all()) == ([], [])


def test_on_loopback_a_web_page_cannot_call(serve):
    client = serve()
    for host in ("localhost", "LOCALHOST:80", "127.0.0.1:8000", "[::1]:8000", "[::1]"):
        assert client.get("/healthz", headers={"Host": host}).status_code == 200
    for host in ("site.example", "localhost.site.example", "127.0.0.1.site.example:80", "site.example@localhost", ""):
        reply = client.post("/v1/screen", json=GOOD, headers={"Host": host})
        assert (reply.status_code, "Host header" in reply.text) == (403, True)
    for method, origin in (("POST", "https://site.example"), ("POST", "null"), ("OPTIONS", "http://localhost:3000")):
        reply = client.request(method, "/v1/screen", json=GOOD, headers={"Origin": origin})
        assert (reply.status_code, "access-control-allow-origin" in reply.headers) == (403, False)


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
def test_a_token_guards_all_but_the_probes(serve, monkeypatch, host):
    monkeypatch.setenv(TOKEN, KEY)
    client, signed = serve(access=Access.on(host)), {"Authorization": f"bearer {KEY}"}
    for wrong in (b"", KEY.encode(), f"Basic {KEY}".encode(), f"Bearer {KEY[:-1]}".encode(), b"Bearer \xff"):
        for path in ("/v1/screen", "/v1/check", "/v1/ask", "/metrics", "/openapi.json", "/healthz/../metrics"):
            reply = client.post(path, content="not read", headers={"Authorization": wrong})
            assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert [client.get(path).status_code for path in ("/healthz", "/readyz", "/metrics")] == [200, 200, 401]
    assert client.post("/v1/screen", json=UNKNOWN_BASE, headers=signed).status_code == 404
    under_a_name = client.get("/metrics", headers=signed | {"Host": "guard.example"})
    assert under_a_name.status_code == (403 if host == "127.0.0.1" else 200)
    paths = client.get("/openapi.json", headers=signed).json()["paths"]
    open_to_all = [path for path, its in paths.items() if not any("security" in one for one in its.values())]
    assert open_to_all == ["/healthz", "/readyz"]
    assert KEY not in repr(Access.on(host))


def pending_comes_to(number, client):
    for _ in range(3000):
        if f"trustworthy_rag_pending_requests {number}.0" in client.get("/metrics").text:
            return True
        time.sleep(0.02)
    return False


def test_the_queue_is_bounded_and_the_probes_answer_meanwhile(serve):
    client, room = serve(loaded=(loaded := Future())), WORKERS + MOST_WAITING
    with ThreadPoolExecutor(room + 1) as pool:
        sent = [pool.submit(client.post, "/v1/screen", json=UNKNOWN_BASE) for _ in range(room + 1)]
        try:
            refused = next(as_completed(sent, 120)).result()
            assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
            assert client.post("/v1/screen", content="not read").status_code == 429
            assert (client.get("/healthz").status_code, client.get("/readyz").status_code) == (200, 503)
        finally:
            loaded.set_result(None)
    assert sorted(one.result().status_code for one in sent) == [404] * room + [429]
    assert client.get("/readyz").status_code == 200
    assert pending_comes_to(0, client)


def test_nothing_is_done_for_a_caller_that_has_hung_up(serve):
    client, body = serve(loaded=(loaded := Future())), json.dumps(UNKNOWN_BASE)
    head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as caller:
        caller.sendall(f"POST /v1/screen HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        assert pending_comes_to(1, client)
        caller.shutdown(socket.SHUT_WR)
        assert caller.recv(1) == b""
    loaded.set_result(None)
    assert pending_comes_to(0, client)
    assert 'route="/v1/screen",status="499"} 1.0' in client.get("/metrics").text


def test_a_fault_of_ours_is_logged_without_its_message(serve, monkeypatch, caplog):
    monkeypatch.setattr(Service, "screen", lambda self, question, *_: {}[question])
    reply = serve().post("/v1/screen", json=GOOD)
    assert (reply.status_code, "KeyError" in reply.text, "routes.py" in caplog.text) == (500, True, True)
    assert "merger" not in reply.text + caplog.text


def test_a_damaged_workspace_is_not_blamed_on_the_caller(serve, home):
    client = serve()
    (home / "workspace.sqlite").write_text("damaged" * 1000)
    reply = client.post("/v1/screen", json=GOOD | {"kb": "team"})
    assert (reply.status_code, "cannot be used" in reply.text) == (503, True)


def test_no_caller_can_add_a_metric_and_no_page_is_served(serve):
    client = serve()
    for path in ("/docs", "/redoc", "/merger", "/v1/screen/"):
        assert client.get(path).status_code == 404
    assert client.get("/v1/screen?merger").status_code == 405
    text = client.get("/metrics").text
    assert 'trustworthy_rag_requests_total{route="other",status="404"} 4.0' in text
    assert 'trustworthy_rag_request_seconds_count{route="/v1/screen"} 1.0' in text
    assert "merger" not in text
