#!/usr/bin/env python3
"""Measures what the guard costs in each proxy, and fails if a target is missed.

Needs two idle cores, and the tools that tests/setup installs (source tests/env).
docs/proxy-cost.md has the method.
"""

import argparse
import http.client
import itertools
import json
import os
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from setups import PROXIES, Place, large_sink, small_sink

VERSION = "2026-07-28"
HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
    "MCP-Protocol-Version": VERSION,
    "Mcp-Method": "tools/call",
    "Mcp-Name": "run_query",
    "Mcp-Param-Region": "us-west1",
}
CHECKING = {"guard", "own MCP filter"}
SMALL = "small call"
ROUNDS_PER_START = 2
WARM_UP_CALLS = 20
LOAD_CORE, PROXY_CORE = sorted(os.sched_getaffinity(0))[:2]


def call(tool: str = "run_query", **arguments: object) -> bytes:
    meta = {
        "io.modelcontextprotocol/protocolVersion": VERSION,
        "io.modelcontextprotocol/clientInfo": {"name": "bench", "version": "1.0.0"},
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": tool, "arguments": {**arguments, "region": "us-west1"}, "_meta": meta}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return json.dumps(message, separators=(",", ":")).encode()


def bodies() -> dict[str, bytes]:
    chance = random.Random(1)
    words = ["order", "client", "token", "result", "index", "stream", "cache", '"route"', "user\n"]
    rows = [
        {"id": chance.randrange(10**6), "tag": chance.choice(words), "score": chance.random()}
        for _ in range(18_000)
    ]
    return {
        SMALL: call(query="SELECT id, total FROM orders WHERE status = 'open' LIMIT 20"),
        "1 MB of text": call(query=" ".join(chance.choices(words, k=146_000))),
        "1 MB of rows": call(rows=rows),
    }


@dataclass(frozen=True)
class Server:
    port: int
    pid: int

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def status_of(self, body: bytes) -> int:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=10)
        connection.request("POST", "/mcp", body, HEADERS)
        with connection.getresponse() as response:
            return response.status


@dataclass(frozen=True)
class Sample:
    per_second: float
    cpu_us: float  # for each request


def new_place(stack: ExitStack, upstream: int = 0) -> Place:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return Place(Path(stack.enter_context(tempfile.TemporaryDirectory())), port, upstream)


def pinned(core: int, command: list[str]) -> list[str]:
    return ["taskset", "--cpu-list", str(core), *command]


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


def load(server: Server, body: bytes) -> Sample:
    with tempfile.NamedTemporaryFile(suffix=".lua") as script:
        script.write(b'wrk.method = "POST"\nwrk.body = [=====[%b]=====]\n' % body)
        script.flush()
        command = ["wrk", "-t1", f"-c{32 if len(body) < 4096 else 4}", "-d1s"]
        command += [f"-H{name}: {value}" for name, value in HEADERS.items()]
        command += [f"-s{script.name}", f"http://127.0.0.1:{server.port}/mcp"]
        before = server.cpu_seconds()
        report = subprocess.check_output(pinned(LOAD_CORE, command), text=True)
        cpu = server.cpu_seconds() - before
    totals = re.search(r"(\d+) requests in.*Requests/sec: *([\d.]+)", report, re.DOTALL)
    if not totals or "Non-2xx" in report or "Socket errors" in report:
        sys.exit(f"some requests failed:\n{report}")
    return Sample(float(totals[2]), cpu * 1e6 / int(totals[1]))


def start_variants(stack: ExitStack, proxy: str, body: str) -> dict[str, Server]:
    sink = small_sink if body == SMALL else large_sink
    place = new_place(stack)
    upstream = stack.enter_context(serving(pinned(LOAD_CORE, sink(place)), place))
    command, variants = PROXIES[proxy]
    servers = {}
    for variant in variants:
        place = new_place(stack, upstream.port)
        server = stack.enter_context(serving(pinned(PROXY_CORE, command(place, variant)), place))
        if server.status_of(call("drop_table")) != (400 if variant in CHECKING else 200):
            sys.exit(f"{proxy} with {variant} gave the wrong answer to a false header")
        for _ in range(WARM_UP_CALLS):
            server.status_of(call())
        servers[variant] = server
    return servers


Round = dict[str, Sample]  # by variant


def measure(proxy: str, name: str, body: bytes, starts: int) -> list[Round]:
    """The variants take turns, in a rotating order, so that drift touches all alike. They are
    started several times, because a process's speed depends on how its memory happens to lie."""
    variants = deque(PROXIES[proxy][1])
    results = []
    for _ in range(starts):
        with ExitStack() as stack:
            servers = start_variants(stack, proxy, name)
            for _ in range(ROUNDS_PER_START):
                variants.rotate()
                results.append({variant: load(servers[variant], body) for variant in variants})
    return results


def added_us(results: list[Round], variant: str) -> float:
    return statistics.median(r[variant].cpu_us - r["plain"].cpu_us for r in results)


def throughput_kept(results: list[Round], variant: str, baseline: str) -> float:
    return statistics.median(r[variant].per_second / r[baseline].per_second for r in results)


def row(results: list[Round], variant: str) -> list[str]:
    samples = [r[variant] for r in results]
    return [
        f"{statistics.median(s.per_second for s in samples):,.0f}",
        f"{throughput_kept(results, variant, 'plain'):.1%}",
        f"{statistics.median(s.cpu_us for s in samples):,.1f}",
        f"{added_us(results, variant):,.1f}",
        f"{statistics.median(s.per_second * s.cpu_us / 1e6 for s in samples):.0%}",
    ]


def target(proxy: str, body: str, results: list[Round]) -> tuple[str, bool] | None:
    """The claim that the docs make of this proxy and body, and whether it holds."""
    if proxy == "envoy":
        share = added_us(results, "guard") / added_us(results, "own MCP filter")
        most = 0.5 if body == SMALL else 0.1
        return f"adds {share:.1%} of what its own filter adds (at most {most:.0%})", share <= most
    if body != SMALL:
        return None
    baseline, least = ("plain", 0.95) if proxy == "nginx" else ("empty Lua action", 0.9)
    kept = throughput_kept(results, "guard", baseline)
    return f"keeps {kept:.1%} of the throughput of {baseline} (at least {least:.0%})", kept >= least


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--proxy", choices=PROXIES, action="append", help="default: all")
    parser.add_argument("--starts", type=int, default=8, help="a quarter as many for 1 MB")
    parser.add_argument("--small", action="store_true", help="leave out the 1 MB bodies")
    args = parser.parse_args()

    print("| Proxy | Body | With | Requests/s | Of plain | CPU µs | Added µs | Core busy |")
    print("|---|---|---|--:|--:|--:|--:|--:|")
    targets = []
    chosen = {name: body for name, body in bodies().items() if name == SMALL or not args.small}
    for proxy, (name, body) in itertools.product(args.proxy or PROXIES, chosen.items()):
        results = measure(
            proxy, name, body, args.starts if name == SMALL else args.starts // 4 or 1
        )
        for variant in PROXIES[proxy][1]:
            print("|", " | ".join([proxy, name, variant, *row(results, variant)]), "|", flush=True)
        if found := target(proxy, name, results):
            targets.append((f"{proxy}, {name}: the guard {found[0]}", found[1]))
    print()
    for claim, holds in targets:
        print("met:   " if holds else "MISSED:", claim)
    return 0 if all(holds for _, holds in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
