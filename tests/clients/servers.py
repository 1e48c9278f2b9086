"""Servers for the client: one on the official Python SDK, and one that says what it is told."""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from wire import TIMEOUT, eventually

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
    posts: list = field(default_factory=list)  # (Mcp-Method, status) of each HTTP request

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/mcp"


def build(sdk):
    """Every tool gives its arguments back as its structured content."""

    async def list_tools(_context, params):
        start = int(params.cursor) if params and params.cursor else 0
        end = start + sdk.page_size
        return types.ListToolsResult(
            tools=[types.Tool.model_validate(tool) for tool in sdk.tools[start:end]],
            next_cursor=str(end) if end < len(sdk.tools) else None,
        )

    async def call_tool(context, params):
        await context.session.report_progress(1, 2)
        failed = params.name == "fail"
        return types.CallToolResult(
            content=[], structured_content=params.arguments, is_error=failed
        )

    return Server("test", on_list_tools=list_tools, on_call_tool=call_tool)


def counting(app, sdk):
    async def counted(scope, receive, send):
        async def count(event):
            if event["type"] == "http.response.start":
                method = dict(scope["headers"]).get(b"mcp-method", b"").decode()
                sdk.posts.append((method, event["status"]))
            await send(event)

        await app(scope, receive, count)

    return counted


@contextmanager
def sdk_server(json_response=True):
    listener = socket.create_server(("127.0.0.1", 0))
    tools = [tool("plain"), tool("mirrored", "Region"), tool("counted", outputSchema=COUNT)]
    sdk = Sdk(listener.getsockname()[1], tools)
    app = counting(build(sdk).streamable_http_app(json_response=json_response), sdk)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    eventually(lambda: server.started)
    yield sdk
    server.should_exit = True
    thread.join()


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
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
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
    """Gives its `answers` in order, the last for ever, and notes its `requests`."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}/mcp"
    server.answers, server.requests = [], []
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
