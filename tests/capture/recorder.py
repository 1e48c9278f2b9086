"""An official Python server on loopback that keeps each request as it came off the wire."""

import re
import socket
import threading
from contextlib import contextmanager
from typing import Annotated

import uvicorn
from mcp.server import MCPServer
from pydantic import Field
from uvicorn.protocols.http.h11_impl import H11Protocol


def mirrored(kind, header):
    return Annotated[kind, Field(json_schema_extra={"x-mcp-header": header})]


def make_server():
    server = MCPServer("warehouse", log_level="ERROR")

    @server.tool()
    def run_query(
        region: mirrored(str, "Region"),
        query: str,
        shard: mirrored(int, "Shard") = 0,
        dry_run: mirrored(bool, "Dry-Run") = False,
    ) -> str:
        """Runs a query in one region."""
        return "done"

    @server.tool()
    def drop_table(table: str) -> str:
        """Deletes a table."""
        return "done"

    @server.prompt()
    def review() -> str:
        return "Review this."

    @server.resource("file:///notes/{name}")
    def note(name: str) -> str:
        return name

    return server


@contextmanager
def recording_server():
    """Yields the URL, and a list that grows by the bytes of each request."""
    requests = []

    class Recorder(H11Protocol):
        def data_received(self, data):
            if re.match(rb"[A-Z]+ /mcp HTTP/1.1\r\n", data):
                self.request = bytearray()
                requests.append(self.request)
            self.request += data
            super().data_received(data)

    app = make_server().streamable_http_app()
    config = uvicorn.Config(app, http=Recorder, log_level="error", timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", requests
        finally:
            server.should_exit = True
            thread.join()
