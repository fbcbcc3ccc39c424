"""A mock OpenID Connect provider on loopback, which signs in whoever `claims` describes."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey


class Provider(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = RSAKey.generate_key(2048, {"kid": "1"})
        self.claims = {}
        self.asked = {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, provider = urlsplit(self.path), self.server
        if url.path == "/authorize":
            provider.asked = dict(parse_qsl(url.query))
            back = f"{provider.asked['redirect_uri']}?{urlencode({'code': '1', 'state': provider.asked['state']})}"
            self.reply({}, 302, Location=back)
        elif url.path == "/keys":
            self.reply({"keys": [provider.key.as_dict(private=False)]})
        else:
            paths = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/keys"}
            self.reply({"issuer": provider.url} | {name: provider.url + path for name, path in paths.items()})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        provider, now = self.server, int(time.time())
        claims = {"iss": provider.url, "sub": "1", "aud": provider.asked["client_id"], "iat": now, "exp": now + 600}
        claims |= {"nonce": provider.asked["nonce"], **provider.claims}
        token = jwt.encode({"alg": "RS256", "kid": "1"}, claims, provider.key)
        self.reply({"access_token": "a", "token_type": "Bearer", "id_token": token})

    def reply(self, content, status=200, **headers):
        data = json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
