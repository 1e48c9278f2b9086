"""Requests, and the ways to frame one. Nothing here tidies what a test asks to send."""

import http.client
import json
import select
import socket
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace

import h2.config
import h2.connection
import h2.events

VERSION = "2026-07-28"
TIMEOUT = 20
VARIABLES = ["verdict", "reason", "method", "name", "version", "param_region"]


@dataclass(frozen=True)
class Request:
    headers: list = field(default_factory=list)
    body: bytes = b""
    method: str = "POST"
    path: str = "/mcp"
    trailers: list = field(default_factory=list)

    def but(self, **changes):
        return replace(self, **changes)

    def with_header(self, name, *values):
        """A copy that has exactly these lines of the header."""
        kept = [(n, v) for n, v in self.headers if n.lower() != name.lower()]
        return self.but(headers=kept + [(name, value) for value in values])

    def padded(self, size):
        """A copy grown to `size` bytes by white space, half before the first key, half last."""
        room = size - len(self.body)
        body = self.body.replace(b"{", b"{" + b" " * (room // 2), 1)
        return self.but(body=body.ljust(size))


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes
    received: object = None  # What a lax server got of the request, if anything.

    @property
    def code(self):
        return json.loads(self.body)["error"]["code"]

    @property
    def variables(self):
        """The proxy's own variables that are set, which the adapters show in a header."""
        values = self.headers["x-guard"].split("|")
        return {n: v for n, v in zip(VARIABLES, values, strict=True) if v not in ("", "-")}


def call(tool, method="tools/call", **arguments):
    """A true modern request, given that `region` is its only mirrored argument."""
    meta = {
        "io.modelcontextprotocol/protocolVersion": VERSION,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    headers = [
        ("Content-Type", "application/json"),
        ("MCP-Protocol-Version", VERSION),
        ("Mcp-Method", method),
        ("Mcp-Name", tool),
    ]
    if "region" in arguments:
        headers.append(("Mcp-Param-Region", arguments["region"]))
    message = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}
    return Request(headers, json.dumps(message).encode())


def legacy_call(tool, **arguments):
    """A request from a client that mirrors nothing."""
    params = {"name": tool, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params}
    headers = [("Content-Type", "application/json"), ("MCP-Protocol-Version", "2025-11-25")]
    return Request(headers, json.dumps(message).encode())


def nested_call(levels):
    """A true call whose body has this many levels, of which the envelope takes three."""
    request, inner = call("ping_host", a="here"), levels - 3
    return request.but(body=request.body.replace(b'"here"', b"[" * inner + b"]" * inner))


def lie():
    """A call of one tool that claims to be of another."""
    return call("drop_table").with_header("Mcp-Name", "ping_host")


def connect(port):
    connection = socket.create_connection(("127.0.0.1", port), TIMEOUT)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def field_lines(fields):
    return "".join(f"{name}: {value}\r\n" for name, value in fields).encode("latin-1") + b"\r\n"


def head(request, *framing):
    """The HTTP/1.1 head, by default with a Content-Length."""
    fields = [("Host", "localhost"), *request.headers]
    fields += framing or [("Content-Length", len(request.body))]
    return f"{request.method} {request.path} HTTP/1.1\r\n".encode() + field_lines(fields)


def read_reply(connection, method="POST"):
    response = http.client.HTTPResponse(connection, method=method)
    response.begin()
    headers = {name.lower(): value for name, value in response.getheaders()}
    return Reply(response.status, headers, response.read())


def exchange(port, request, pieces, pause=0):
    with connect(port) as connection:
        # A proxy may refuse, and stop listening, before it has the whole request.
        with suppress(ConnectionError):
            for piece in pieces:
                connection.sendall(piece)
                if select.select([connection], [], [], pause)[0]:
                    break
        return read_reply(connection, request.method)


def plain(site, request):
    return exchange(site.port, request, [head(request) + request.body])


def dripped(site, request):
    single_bytes = [bytes([byte]) for byte in request.body]
    return exchange(site.port, request, [head(request), *single_bytes], pause=0.0001)


def chunked_pieces(request, size=None):
    size = size or len(request.body) // 7 + 1
    chunks = [request.body[at : at + size] for at in range(0, len(request.body), size)]
    return [
        head(request, ("Transfer-Encoding", "chunked")),
        *(b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in chunks),
        b"0\r\n" + field_lines(request.trailers),
    ]


def chunked(site, request, size=None):
    if not request.body:
        return plain(site, request)
    return exchange(site.port, request, chunked_pieces(request, size))


def continued(site, request):
    """Holds the body back until the proxy has answered `Expect: 100-continue`."""
    with connect(site.port) as connection:
        connection.sendall(head(request.with_header("Expect", "100-continue")))
        with connection.makefile("rb", buffering=0) as interim:
            assert interim.readline().split()[1] == b"100"
            while interim.readline().strip():
                pass
        connection.sendall(request.body)
        return read_reply(connection)


def http2_fields(fields):
    """HTTP/2 forbids upper case in a name, and white space at the ends of a value."""
    return [(n.lower().encode(), v.strip(" \t").encode("latin-1")) for n, v in fields]


class Http2:
    """A connection with one stream at a time.

    It sends no Content-Length for a body, so that only the end of the stream ends it.
    """

    def __init__(self, site):
        self.socket = connect(site.h2_port)
        self.h2 = h2.connection.H2Connection(h2.config.H2Configuration(header_encoding="latin-1"))
        self.h2.initiate_connection()

    def begin(self, request, end):
        self.stream = self.h2.get_next_available_stream_id()
        self.reply, self.is_answered = Reply(0, {}, b""), False
        target = [(":method", request.method), (":path", request.path)]
        target += [(":scheme", "http"), (":authority", "localhost")]
        if end and request.method == "POST":
            request = request.with_header("Content-Length", "0")
        self.h2.send_headers(self.stream, http2_fields(target + request.headers), end_stream=end)

    def send(self, data, end):
        """Stops where the proxy answers early."""
        unsent = memoryview(data)
        while unsent and not self.reply.status:
            if window := self.h2.local_flow_control_window(self.stream):
                size = min(window, self.h2.max_outbound_frame_size)
                frame, unsent = unsent[:size], unsent[size:]
                self.h2.send_data(self.stream, bytes(frame), end_stream=end and not unsent)
            else:
                self.receive()

    def flush(self):
        with suppress(ConnectionError):
            self.socket.sendall(self.h2.data_to_send())

    def receive(self):
        self.flush()
        data = self.socket.recv(1 << 16)
        if not data:
            raise ConnectionAbortedError("the proxy closed the connection")
        for event in self.h2.receive_data(data):
            if self.is_answered or getattr(event, "stream_id", None) != self.stream:
                continue
            match event:
                case h2.events.ResponseReceived(headers=headers):
                    self.reply.headers = dict(headers)
                    self.reply.status = int(self.reply.headers.pop(":status"))
                case h2.events.DataReceived(data=data):
                    self.reply.body += data
                    self.h2.acknowledge_received_data(len(data), self.stream)
                case h2.events.StreamEnded():
                    self.is_answered = True
                case h2.events.StreamReset():
                    raise ConnectionResetError(event)

    def read_reply(self):
        while not self.is_answered:
            self.receive()
        return self.reply


def http2(site, request, late_end=False):
    """With `late_end`, a request without a body ends in a frame of its own, after a moment."""
    client = Http2(site)
    with client.socket:
        client.begin(request, end=not (request.body or late_end))
        if late_end:
            client.flush()
            time.sleep(0.05)
            client.h2.end_stream(client.stream)
        client.send(request.body, end=not request.trailers)
        if request.trailers and not client.reply.status:
            client.h2.send_headers(client.stream, http2_fields(request.trailers), end_stream=True)
        return client.read_reply()


def eventually(condition, seconds=TIMEOUT):
    """Waits until `condition()` gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result
