#!/usr/bin/env python3
"""Measures what the guard costs in each proxy, and fails if a target is missed.

Needs two idle cores, and the tools that tests/setup installs (source tests/env).
It takes three minutes. docs/proxy-cost.md has the method.
"""

import argparse
import itertools
import os
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass

from servers import HEADERS, SMALL_CALL, Server, call, new_place, serving
from setups import BASELINES, ONE_RULE, PROXIES, large_sink, small_sink

SMALL = "small call"
ROUNDS_PER_START = 3
TURN_SECONDS = 0.35
WARM_UP_CALLS = 20
# With small calls the proxy must be the bottleneck, or every variant looks as fast as the rest.
LEAST_BUSY = 0.85
LOAD_CORE, PROXY_CORE = sorted(os.sched_getaffinity(0))[:2]


def bodies() -> dict[str, bytes]:
    chance = random.Random(1)
    words = ["order", "client", "token", "result", "index", "stream", "cache", '"route"', "user\n"]
    rows = [
        {"id": chance.randrange(10**6), "tag": chance.choice(words), "score": chance.random()}
        for _ in range(18_000)
    ]
    return {
        SMALL: SMALL_CALL,
        "1 MB of text": call(query=" ".join(chance.choices(words, k=146_000))),
        "1 MB of rows": call(rows=rows),
    }


@dataclass(frozen=True)
class Sample:
    per_second: float
    cpu_us: float  # for each request

    @property
    def busy(self) -> float:
        return self.per_second * self.cpu_us / 1e6


def pinned(core: int, command: list[str]) -> list[str]:
    return ["taskset", "--cpu-list", str(core), *command]


def load(server: Server, body: bytes) -> Sample:
    with tempfile.NamedTemporaryFile(suffix=".lua") as script:
        script.write(b'wrk.method = "POST"\nwrk.body = [=====[%b]=====]\n' % body)
        script.flush()
        command = ["wrk", "-t1", f"-c{32 if len(body) < 4096 else 4}", "-d5s"]
        command += [f"-H{name}: {value}" for name, value in HEADERS.items()]
        command += [f"-s{script.name}", f"http://127.0.0.1:{server.port}/mcp"]
        before = server.cpu_seconds()
        with subprocess.Popen(pinned(LOAD_CORE, command), stdout=subprocess.PIPE, text=True) as wrk:
            # Its own durations are whole seconds. Shorter turns leave less drift between variants.
            time.sleep(TURN_SECONDS)
            wrk.send_signal(signal.SIGINT)
            report = wrk.communicate()[0]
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
        server.verify(variant)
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


def added_us(results: list[Round], variant: str) -> list[float]:
    return [r[variant].cpu_us - r["plain"].cpu_us for r in results]


def throughput_kept(results: list[Round], variant: str, baseline: str) -> list[float]:
    return [r[variant].per_second / r[baseline].per_second for r in results]


def with_spread(values: list[float], form: str) -> str:
    """The median, and the range of the middle half."""
    low, median, high = statistics.quantiles(values, method="inclusive")
    return f"{median:{form}} ({low:{form}} to {high:{form}})"


def row(results: list[Round], variant: str) -> list[str]:
    samples = [r[variant] for r in results]
    is_plain = variant == "plain"
    return [
        f"{statistics.median(s.per_second for s in samples):,.0f}",
        "" if is_plain else with_spread(throughput_kept(results, variant, "plain"), ".1%"),
        f"{statistics.median(s.cpu_us for s in samples):,.1f}",
        "" if is_plain else with_spread(added_us(results, variant), ",.1f"),
        f"{statistics.median(s.busy for s in samples):.0%}",
    ]


def target(proxy: str, body: str, results: list[Round]) -> tuple[str, bool] | None:
    """The claim that the docs make of this proxy and body, and whether it holds."""
    if body == SMALL and statistics.median(r["guard"].busy for r in results) < LEAST_BUSY:
        return "cannot tell, as the proxy did not have its core to itself and fully loaded", False
    if proxy == "envoy":
        pairs = zip(added_us(results, "guard"), added_us(results, "own MCP filter"), strict=True)
        shares = [ours / theirs for ours, theirs in pairs]
        most = 1 / 3 if body == SMALL else 0.1
        claim = f"the guard adds {with_spread(shares, '.1%')} of what its own filter adds"
        return f"{claim}; at most {most:.0%}", statistics.median(shares) <= most
    if body != SMALL:
        return None
    variant, least = ("guard", 0.95) if proxy == "nginx" else (ONE_RULE, 0.8)
    baseline = BASELINES[proxy]
    kept = throughput_kept(results, variant, baseline)
    claim = f"the {variant} keeps {with_spread(kept, '.1%')} of the throughput of {baseline}"
    return f"{claim}; at least {least:.0%}", statistics.median(kept) >= least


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
            targets.append((f"{proxy}, {name}: {found[0]}", found[1]))
    print("\nEach figure is a median. The middle half of the rounds is in brackets.\n")
    for claim, holds in targets:
        print("met:   " if holds else "MISSED:", claim)
    return 0 if all(holds for _, holds in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
