#!/usr/bin/env python3
"""Compares `mcp-header-guard serve` with nginx and its module, and fails if a target is missed.

Needs two idle cores, 11,000 open files, and the tools that tests/setup installs (source tests/env).
It takes under a minute once it is built. The method is that of cost.py.
"""

import argparse
import re
import resource
import socket
import statistics
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from cost import LOAD_CORE, PROXY_CORE, SMALL, Round, bodies, load, pinned, with_spread
from servers import HEADERS, SMALL_CALL, Server, new_place, serving
from setups import ROOT, Place, large_sink, nginx, small_sink

ROUNDS_PER_START = 3
STREAMS = 5000
MOST_MIB = 200
EVENT = b"data: {}\n\n"
STREAM_START = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
    b"%x\r\n%b\r\n" % (len(EVENT), EVENT)
)


def serve(place: Place) -> list[str]:
    return [
        *(str(ROOT / "target/release/mcp-header-guard"), "serve", "--placement", "before-rules"),
        *("--listen", f"127.0.0.1:{place.port}", "--tools", str(ROOT / "tests/cases/tools.json")),
        *("--upstream", f"http://127.0.0.1:{place.upstream}/mcp", "--drain-timeout", "0.1"),
    ]


def serve_with_metrics(place: Place) -> list[str]:
    return [*serve(place), "--admin", "127.0.0.1:0"]


def changed_nginx(old: str, new: str) -> Callable[[Place], list[str]]:
    def command(place: Place) -> list[str]:
        command = nginx(place, "guard")
        config = (place.folder / "nginx.conf").read_text()
        if old not in config:
            raise ValueError(f"the example lacks {old}")
        place.write("nginx.conf", config.replace(old, new))
        return command

    return command


HOSTS: dict[str, Callable[[Place], list[str]]] = {
    "nginx": changed_nginx("worker_connections 1024", f"worker_connections {3 * STREAMS}"),
    "nginx, bodies in memory": changed_nginx("http {", "http { client_body_buffer_size 2m;"),
    "serve": serve,
    "serve with metrics": serve_with_metrics,
}


def measure(name: str, body: bytes, starts: int) -> list[Round]:
    """As in cost.py, the hosts take turns, and are started several times."""
    left_out = "nginx, bodies in memory" if name == SMALL else "serve with metrics"
    hosts = deque(host for host in HOSTS if host != left_out)
    results = []
    for _ in range(starts):
        with ExitStack() as stack:
            place = new_place(stack)
            sink = small_sink if name == SMALL else large_sink
            upstream = stack.enter_context(serving(pinned(LOAD_CORE, sink(place)), place))
            servers = {}
            for host in hosts:
                place = new_place(stack, upstream.port)
                command = pinned(PROXY_CORE, HOSTS[host](place))
                servers[host] = stack.enter_context(serving(command, place))
                servers[host].verify("guard")
            for _ in range(ROUNDS_PER_START):
                hosts.rotate()
                results.append({host: load(servers[host], body) for host in hosts})
    return results


def read_until(connection: socket.socket, end: bytes) -> None:
    seen = b""
    while end not in seen:
        data = connection.recv(1 << 16)
        if not data or data.startswith(b"HTTP/1.1 5"):
            sys.exit(f"a stream failed: {seen + data!r}")
        seen += data


def mib_with_idle_streams(host: str) -> float:
    """Each stream is a tool call, on a connection of its own, that has had one event."""
    fields = {"Host": "127.0.0.1", **HEADERS, "Content-Length": len(SMALL_CALL)}
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    request = f"POST /mcp HTTP/1.1\r\n{lines}\r\n".encode() + SMALL_CALL
    with ExitStack() as stack:
        # It starts with no upstream, whose error is an answer too.
        upstream = stack.enter_context(socket.socket())
        upstream.bind(("127.0.0.1", 0))
        upstream.settimeout(60)
        place = new_place(stack, upstream.getsockname()[1])
        server = stack.enter_context(serving(pinned(PROXY_CORE, HOSTS[host](place)), place))
        upstream.listen()
        for _ in range(STREAMS):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 60))
            client.sendall(request)
            stream = stack.enter_context(upstream.accept()[0])
            read_until(stream, SMALL_CALL)
            stream.sendall(STREAM_START)
            read_until(client, EVENT)
        return resident_mib(server)


def resident_mib(server: Server) -> float:
    (kib,) = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())
    return int(kib) / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=4, help="half as many for 1 MB")
    args = parser.parse_args()
    build = ["cargo", "build", "--quiet", "--locked", "--release", "--features", "cli"]
    subprocess.run(build, cwd=ROOT, check=True)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    print("| Body | Host | Requests/s | CPU µs | Of nginx's |\n|---|---|--:|--:|--:|")
    targets = []
    for name, body in bodies().items():
        results = measure(name, body, args.starts if name == SMALL else args.starts // 2 or 1)
        for host in (host for host in HOSTS if host in results[0]):
            rate = statistics.median(each[host].per_second for each in results)
            cpu = statistics.median(each[host].cpu_us for each in results)
            ratios = [each[host].cpu_us / each["nginx"].cpu_us for each in results]
            print(f"| {name} | {host} | {rate:,.0f} | {cpu:,.1f} | {with_spread(ratios, '.2f')} |")
            if host == "serve":
                most = 1.25 if name == SMALL else 1
                claim = f"{name}: serve takes at most {most} times the CPU time of nginx"
                targets.append((claim, statistics.median(ratios) <= most))
    print("\nEach figure is a median. The middle half of the rounds is in brackets.\n")

    mib = {host: mib_with_idle_streams(host) for host in ("nginx", "serve")}
    claim = f"{STREAMS:,} idle streams: serve has {mib['serve']:.0f} MiB, nginx {mib['nginx']:.0f}"
    targets.append((f"{claim}; under {MOST_MIB}", mib["serve"] < MOST_MIB))
    for claim, holds in targets:
        print("met:   " if holds else "MISSED:", claim)
    return 0 if all(holds for _, holds in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
