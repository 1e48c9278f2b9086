#!/usr/bin/env python3
"""Counts the instructions and cache misses that the guard adds to a small call in each proxy.

The real proxy runs under callgrind, so the machine need not be idle, and the guard uses AVX2.
Needs the tools that tests/setup installs (source tests/env).
"""

import argparse
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import callgrind
from callgrind import Cost, Events, Function
from servers import SMALL_CALL, new_place, post, serving
from setups import BASELINES, GUARDED, PROXIES, plug_in, small_sink

WARM_UP_CALLS = 50
CALLS = 400
COLUMNS = {
    "Instructions": ["Ir"],
    "L1 code misses": ["I1mr"],
    "L1 data misses": ["D1mr", "D1mw"],
    "L2 misses": ["ILmr", "DLmr", "DLmw"],
}


def profile(proxy: str, variant: str, keep_in: Path | None) -> list[Cost]:
    """The costs of CALLS calls on one connection, once the proxy has warmed up."""
    with ExitStack() as stack:
        sink = new_place(stack)
        stack.enter_context(serving(small_sink(sink), sink))
        place = new_place(stack, sink.port)
        command = callgrind.command(place.folder / "out") + PROXIES[proxy][0](place, variant)
        server = stack.enter_context(serving(command, place))
        server.verify(variant)
        callgrind.tell(server.pid, "instrumentation", "on")
        connection = stack.enter_context(closing(server.connect()))
        for count, afterwards in ((WARM_UP_CALLS, "zero"), (CALLS, "dump")):
            if any(post(connection, SMALL_CALL) != 200 for _ in range(count)):
                sys.exit(f'{proxy} with "{variant}" refused a true call')
            callgrind.tell(server.pid, afterwards)
        if keep_in:
            shutil.copy(place.folder / "out.1", keep_in / f"{proxy}.{variant}".replace(" ", "-"))
        return list(callgrind.costs(place.folder / "out.1"))


def total(costs: list[Cost]) -> Events:
    return sum((cost.events for cost in costs if not cost.callee), Events())


def by_part(costs: list[Cost], module: Path) -> dict[str, Events]:
    """The library's part includes what it calls, such as memcpy. The plug-in's does not."""

    def part_of(function: Function) -> str:
        if Path(function.binary).name != module.name:
            return "proxy"
        return "library" if function.name.startswith("mhg_") or "::" in function.name else "plug-in"

    parts: dict[str, Events] = defaultdict(Events)
    for cost in costs:
        if part_of(cost.function) == "plug-in":
            if not cost.callee:
                parts["plug-in"] += cost.events
            elif part_of(cost.callee) == "library":
                parts["library"] += cost.events
    if len(parts) < 2:
        sys.exit(f"the profile has none of the symbols of {module}")
    return parts


def difference(whole: Events, part: Events) -> Events:
    """Unlike `-`, this keeps counts that fall."""
    return Events({name: whole[name] - part[name] for name in whole | part})


def rows(proxy: str, keep_in: Path | None) -> Iterator[tuple[str, str, Events]]:
    baseline = total(profile(proxy, BASELINES[proxy], keep_in))
    yield BASELINES[proxy], "all", baseline
    for variant in filter(GUARDED.__contains__, PROXIES[proxy][1]):
        costs = profile(proxy, variant, keep_in)
        parts = by_part(costs, Path(plug_in(proxy)))
        added = difference(total(costs), baseline)
        yield variant, "the library", parts["library"]
        yield variant, "the plug-in", parts["plug-in"]
        yield variant, "added in the proxy", difference(added, parts["library"] + parts["plug-in"])
        yield variant, "added in all", added


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--proxy", choices=PROXIES, action="append", help="default: all")
    parser.add_argument("--profiles", type=Path, metavar="DIR", help="keep callgrind's files here")
    args = parser.parse_args()
    if args.profiles:
        args.profiles.mkdir(parents=True, exist_ok=True)

    print("| Proxy | With | For each call |", " | ".join(COLUMNS), "|")
    print("|---|---|---|" + "--:|" * len(COLUMNS))
    for proxy in args.proxy or PROXIES:
        for variant, part, events in rows(proxy, args.profiles):
            counts = (sum(events[name] for name in names) / CALLS for names in COLUMNS.values())
            cells = [proxy, variant, part, *(f"{round(count):,}" for count in counts)]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
