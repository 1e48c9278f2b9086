"""The servers behind the configurations in examples/: `us` and `eu` on the official Python SDK, and
the legacy `archive`. Whatever one of them runs, it notes in a file and answers in the same words.
"""

import asyncio
import json
import socket
import subprocess
import threading
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import mcp
import uvicorn
from lax_server import TAG
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from sdk_server import mirrored
from starlette.responses import PlainTextResponse
from wire import eventually

REGIONS = ["us", "eu"]
OAUTH_PATHS = [
    "/authorize",
    "/token",
    "/register",
    "/.well-known/oauth-authorization-server",
    "/.well-known/oauth-protected-resource",
]
READ_ONLY = ToolAnnotations(read_only_hint=True)


@dataclass
class Servers:
    folder: Path  # Holds the catalogs tools.json and archive.json.
    ports: list = field(default_factory=list)  # us, eu, archive
    keep_sessions: bool = False  # Whether us and eu give one to each legacy client.
    received: dict = field(default_factory=dict)  # The headers that us or eu got, by their TAG.

    @property
    def notes(self):
        return self.folder / "ran"

    def take_notes(self):
        """What has run since the last call."""
        lines = self.notes.read_text().splitlines()
        self.notes.write_text("")
        return lines


def regional_server(name, notes):
    server = MCPServer(name, log_level="CRITICAL")

    def ran(*words):
        text = " ".join([name, *words])
        with notes.open("a") as file:
            print(text, file=file)
        return text

    @server.tool(annotations=READ_ONLY)
    def run_query(region: Annotated[str, mirrored("Region")] = "us") -> str:
        return ran("run_query", region)

    @server.tool(annotations=READ_ONLY)
    def export_report() -> str:
        return ran("export_report")

    @server.tool()
    def add_note() -> str:
        return ran("add_note")

    @server.tool(annotations=ToolAnnotations(destructive_hint=True))
    def drop_table() -> str:
        return ran("drop_table")

    @server.prompt("drop_table")
    def how_to_drop_a_table() -> str:
        return ran("prompt")

    @server.resource("docs://{page}")
    def read_page(page: str) -> str:
        return ran("read", page)

    async def oauth(request):
        return PlainTextResponse(f"{name} {request.url.path} {(await request.body()).decode()}")

    for path in OAUTH_PATHS:
        server.custom_route(path, methods=["GET", "POST"])(oauth)
    return server


async def serve_regions(servers, sockets, on_start):
    apps = {}

    async def dispatch(scope, receive, send):
        headers = {name.decode(): value.decode() for name, value in scope["headers"]}
        servers.received[headers.get(TAG.lower())] = headers
        await apps[scope["server"][1], servers.keep_sessions](scope, receive, send)

    async with AsyncExitStack() as stack:
        for name, port in zip(REGIONS, servers.ports, strict=False):
            for keep_sessions in (False, True):
                server = regional_server(name, servers.notes)
                app = server.streamable_http_app(stateless_http=not keep_sessions)
                apps[port, keep_sessions] = app
                await stack.enter_async_context(server.session_manager.run())
        options = {"timeout_graceful_shutdown": 1, "timeout_keep_alive": 600, "lifespan": "off"}
        http = uvicorn.Server(uvicorn.Config(dispatch, log_level="error", **options))
        on_start(http)
        await http.serve(sockets)


async def save_catalog(url, path):
    async with mcp.Client(url, mode="legacy") as client:
        tools = (await client.list_tools()).tools
    path.write_text(
        json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])
    )


@contextmanager
def three_servers(folder):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in REGIONS]
    servers = Servers(folder, [listener.getsockname()[1] for listener in sockets])
    servers.notes.touch()
    started = []
    regions = serve_regions(servers, sockets, started.append)
    thread = threading.Thread(target=asyncio.run, args=[regions], daemon=True)
    thread.start()
    command = ["node", Path(__file__).with_name("archive.mjs"), servers.notes]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as archive:
        try:
            servers.ports.append(int(archive.stdout.readline()))
            eventually(lambda: started and started[0].started)
            us, _, legacy = (f"http://127.0.0.1:{port}" for port in servers.ports)
            asyncio.run(save_catalog(f"{us}/mcp", folder / "tools.json"))
            asyncio.run(save_catalog(f"{legacy}/archive/mcp", folder / "archive.json"))
            yield servers
        finally:
            archive.terminate()
    started[0].should_exit = True
    thread.join()
