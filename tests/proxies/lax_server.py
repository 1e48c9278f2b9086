"""An MCP server that checks nothing, so that every refusal seen through a proxy is the guard's."""

import http.client
import json
import tempfile
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from wire import VERSION

# The catalog of the cases, and the tool that rules deny, in a file that any worker can read.
LISTING = json.loads((Path(__file__).parents[1] / "cases/tools.json").read_bytes())
LISTING["tools"].append({"name": "drop_table", "inputSchema": {"type": "object"}})
FOLDER = tempfile.TemporaryDirectory()
Path(FOLDER.name).chmod(0o755)
TOOLS = Path(FOLDER.name, "tools.json")
TOOLS.write_text(json.dumps(LISTING))

TAG = "X-Test-Request"
CACHING = {"ttlMs": 0, "cacheScope": "public"}
RESULTS = {
    "server/discover": {"supportedVersions": [VERSION], "capabilities": {"tools": {}}, **CACHING},
    "tools/list": {**LISTING, **CACHING},
    "tools/call": {"content": []},
}


@dataclass
class Received:
    port: int
    path: str
    headers: http.client.HTTPMessage
    body: bytes | None = None
    trailers: http.client.HTTPMessage | None = None

    def lines(self, header):
        return [value.strip(" \t") for value in self.headers.get_all(header, [])]


def success_for(body):
    reply = {"jsonrpc": "2.0", "result": {"resultType": "complete"}}
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        message = json.loads(body)
        reply["id"] = message["id"]
        reply["result"] |= RESULTS[message["method"]]
    return json.dumps(reply).encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def read_body(self, received):
        if "Transfer-Encoding" not in self.headers:
            received.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            return
        body = bytearray()
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        received.body, received.trailers = bytes(body), http.client.parse_headers(self.rfile)

    def respond(self):
        # Noted before the body is read: a head alone is already a leak.
        received = Received(self.server.server_port, self.path, self.headers)
        self.server.received[self.headers[TAG]] = received
        self.read_body(received)
        payload = success_for(received.body)
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(payload))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(payload)

    def handle(self):
        with suppress(ConnectionResetError):  # How proxies end idle connections.
            super().handle()

    do_DELETE = do_GET = do_HEAD = do_OPTIONS = do_POST = do_PUT = respond


@dataclass
class Lax:
    ports: list
    received: dict  # By each request's TAG header.


@contextmanager
def lax_server():
    """Listens on two ports, so that tests can tell where a request was routed."""
    servers = [ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2)]
    lax = Lax([server.server_port for server in servers], {})
    for server in servers:
        server.received = lax.received
        server.socket.listen(128)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    yield lax
    for server in servers:
        server.shutdown()
        server.server_close()
