"""Servers for the client: on the official SDKs of both eras, and one that says what it is told."""

import asyncio
import json
import socket
import subprocess
import threading
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from asgi import observed, serving
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from wire import TIMEOUT

COUNT = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}


def tool(name, header=None, **members):
    """A definition whose one argument, `region`, is mirrored if a header is named."""
    region = {"type": "string"} | ({} if header is None else {"x-mcp-header": header})
    schema = {"type": "object", "properties": {"region": region}}
    return {"name": name, "inputSchema": schema, **members}


def save(folder, *tools):
    path = folder / "tools.json"
    path.write_text(json.dumps({"tools": tools}))
    return path


@dataclass
class Sdk:
    port: int
    tools: list
    page_size: int = 100
    ttl_ms: int = 0
    bus: InMemorySubscriptionBus = field(default_factory=InMemorySubscriptionBus)
    loop: asyncio.AbstractEventLoop | None = None
    posts: list = field(default_factory=list)  # (Mcp-Method, status) of each HTTP request

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/mcp"

    def announce(self, *tools):
        self.tools = list(tools)
        asyncio.run_coroutine_threadsafe(self.bus.publish(ToolsListChanged()), self.loop).result()


def build(sdk):
    """Every tool gives its arguments back as its structured content."""

    async def list_tools(_context, params):
        sdk.loop = asyncio.get_running_loop()
        start = int(params.cursor) if params and params.cursor else 0
        end = start + sdk.page_size
        return types.ListToolsResult(
            tools=[types.Tool.model_validate(tool) for tool in sdk.tools[start:end]],
            next_cursor=str(end) if end < len(sdk.tools) else None,
            ttl_ms=sdk.ttl_ms,
        )

    async def call_tool(context, params):
        await context.session.report_progress(1, 2)
        failed = params.name == "fail"
        return types.CallToolResult(
            content=[], structured_content=params.arguments, is_error=failed
        )

    listen = ListenHandler(sdk.bus)
    return Server(
        "test", on_list_tools=list_tools, on_call_tool=call_tool, on_subscriptions_listen=listen
    )


@contextmanager
def sdk_server(json_response=True):
    listener = socket.create_server(("127.0.0.1", 0))
    tools = [tool("plain"), tool("mirrored", "Region"), tool("counted", outputSchema=COUNT)]
    sdk = Sdk(listener.getsockname()[1], tools)
    app = build(sdk).streamable_http_app(json_response=json_response)

    def note(_method, headers, status):
        sdk.posts.append((headers.get("mcp-method", ""), status))

    with serving(observed(app, note), [listener]):
        yield sdk


@dataclass
class Legacy:
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/mcp"

    def order(self, command):
        """See legacy_server.mjs for the commands."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.port}/{command}", timeout=TIMEOUT) as reply:
            return json.load(reply)


@contextmanager
def legacy_server():
    script = Path(__file__).with_name("legacy_server.mjs")
    with subprocess.Popen(["node", script], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Legacy(int(process.stdout.readline()))
        finally:
            process.terminate()


@dataclass
class Answer:
    """`$ID` in the body stands for the request's id."""

    body: str = ""
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "application/json"})
    keep_open: bool = False


def result(**members):
    return Answer('{"jsonrpc": "2.0", "id": $ID, "result": ' + json.dumps(members) + "}")


def error(code, message="no", status=400):
    return Answer(json.dumps({"error": {"code": code, "message": message}}), status)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        message = json.loads(body)
        if message["method"] == "subscriptions/listen":
            self.send_response_only(404)
            self.end_headers()
            return
        self.server.bodies.append(body)
        answers = self.server.answers
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        self.server.requests.append((self.headers, message))
        self.send_response_only(answer.status)
        for header in answer.headers.items():
            self.send_header(*header)
        self.end_headers()
        with suppress(OSError):  # The client may stop reading.
            self.wfile.write(answer.body.replace("$ID", str(message["id"])).encode())
            if answer.keep_open:
                self.connection.settimeout(2 * TIMEOUT)
                self.rfile.read()


@contextmanager
def scripted_server(tls=None):
    """Gives its `answers` in order, the last for ever, and notes its `requests`.

    It offers no subscriptions, and does not note a request for one.
    """
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}/mcp"
    server.answers, server.requests, server.bodies = [], [], []
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
