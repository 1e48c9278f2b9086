"""A server built on the official Python SDK. One process listens on two ports, so that a session
outlives being routed to either."""

import asyncio
import json
import socket
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated

from asgi import observed, serving
from mcp.server.mcpserver import Context, MCPServer
from pydantic import Field


def mirrored(header):
    return Field(json_schema_extra={"x-mcp-header": header})


@dataclass
class Sdk:
    ports: list
    catalog: str = ""
    answered: list = field(default_factory=list)  # (HTTP method, status, session), as begun
    received: dict = field(default_factory=dict)


def build(sdk):
    server = MCPServer("test", log_level="WARNING")
    progress_seen = asyncio.Queue()

    def arrival(context):
        port = context.request_context.request.scope["server"][1]
        return ["main", "other"][sdk.ports.index(port)]

    @server.tool()
    def ping_host(context: Context) -> str:
        return arrival(context)

    @server.tool()
    def run_query(
        region: Annotated[str, mirrored("Region")],
        shard: Annotated[int, mirrored("Shard")],
        context: Context,
    ) -> str:
        mirrors = [context.headers[f"mcp-param-{name}"] for name in ("region", "shard")]
        return " ".join([arrival(context), region, str(shard), *mirrors])

    @server.tool()
    async def count(context: Context) -> str:
        """Takes each step only once the client has seen the last, so buffering would hang it."""
        for step in (1, 2, 3):
            await context.report_progress(step, 3)
            await progress_seen.get()
        return "counted"

    @server.tool()
    async def confirm_progress() -> str:
        await progress_seen.put(None)
        return "confirmed"

    @server.tool()
    async def announce(context: Context) -> str:
        """Sends a notification that belongs to no request, and so takes the GET stream."""
        while ("GET", 200, context.headers["mcp-session-id"]) not in sdk.answered:
            await asyncio.sleep(0.01)
        await context.session.send_tool_list_changed()
        return "announced"

    return server


@contextmanager
def sdk_server():
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
    sdk = Sdk([listener.getsockname()[1] for listener in sockets])
    mcp = build(sdk)
    tools = asyncio.run(mcp.list_tools())
    sdk.catalog = json.dumps({"tools": [tool.model_dump(by_alias=True) for tool in tools]})

    def note(method, headers, status):
        sdk.answered.append((method, status, headers.get("mcp-session-id", "")))

    with serving(observed(mcp.streamable_http_app(), note), sockets):
        yield sdk
