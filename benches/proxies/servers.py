"""Starts the servers that are measured, and sends them calls."""

import http.client
import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from setups import CHECKING, DENIED_TOOL, ONE_RULE, Place

VERSION = "2026-07-28"
HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
    "MCP-Protocol-Version": VERSION,
    "Mcp-Method": "tools/call",
    "Mcp-Name": "run_query",
    "Mcp-Param-Region": "us-west1",
}


def call(tool: str = "run_query", **arguments: object) -> bytes:
    meta = {
        "io.modelcontextprotocol/protocolVersion": VERSION,
        "io.modelcontextprotocol/clientInfo": {"name": "bench", "version": "1.0.0"},
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": tool, "arguments": {**arguments, "region": "us-west1"}, "_meta": meta}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return json.dumps(message, separators=(",", ":")).encode()


SMALL_CALL = call(query="SELECT id, total FROM orders WHERE status = 'open' LIMIT 20")


@dataclass(frozen=True)
class Server:
    port: int
    pid: int

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def status_of(self, body: bytes, headers: dict[str, str] = HEADERS) -> int:
        with closing(self.connect()) as connection:
            return post(connection, body, headers)

    def verify(self, variant: str) -> None:
        """Stops the run unless the variant refuses just what it should."""
        if self.status_of(call("drop_table")) != (400 if variant in CHECKING else 200):
            sys.exit(f'"{variant}" gave the wrong answer to a false header')
        denied = call(DENIED_TOOL), HEADERS | {"Mcp-Name": DENIED_TOOL}
        if variant == ONE_RULE and self.status_of(*denied) != 403:
            sys.exit("the deny rule has no effect")


def post(
    connection: http.client.HTTPConnection, body: bytes, headers: dict[str, str] = HEADERS
) -> int:
    """Sends the head and the body in one write, as wrk does, so that they are read in one."""
    headers = {"Host": "127.0.0.1", **headers, "Content-Length": str(len(body))}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    connection.send(f"POST /mcp HTTP/1.1\r\n{lines}\r\n".encode() + body)
    with http.client.HTTPResponse(connection.sock) as response:
        response.begin()
        response.read()
        return response.status


def new_place(stack: ExitStack, upstream: int = 0) -> Place:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return Place(Path(stack.enter_context(tempfile.TemporaryDirectory())), port, upstream)


@contextmanager
def serving(command: list[str], place: Place) -> Iterator[Server]:
    log = place.folder / "log"
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as process:
        try:
            server = Server(place.port, process.pid)
            while process.poll() is None:
                try:
                    server.status_of(call())
                    break
                except ConnectionRefusedError:
                    time.sleep(0.05)
            else:
                sys.exit(log.read_text())
            yield server
        finally:
            process.terminate()
