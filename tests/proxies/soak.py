#!/usr/bin/env python3
"""Sends a long mix of requests through a proxy. Fails on a crash, a wrong verdict or growth."""

import argparse
import contextlib
import io
import sys
import time

from harness import HOSTS
from soaking.rounds import Fault, soaking
from soaking.usage import growth, total

# A reload replaces the workers and so hides their leaks: most rounds have none.
STEADY_ROUNDS, RELOADING_ROUNDS = 18, 9
ROUNDS = STEADY_ROUNDS + RELOADING_ROUNDS


def say(text):
    print(text, file=sys.stderr)


def say_row(cells):
    say("".join(f"{cell:>13}" for cell in cells))


def run(soak, requests):
    """Gives what has grown."""
    began = time.monotonic()
    steady, reloading = [], []
    say_row(["round", "seconds", "reloads", "KiB", "of it master", "peak KiB", "descriptors"])
    for number in range(ROUNDS):
        reloads = number >= STEADY_ROUNDS
        by_process = soak.round((requests + number) // ROUNDS, reloads)
        usage, master = total(by_process.values()), by_process[soak.proxy.process.pid]
        if reloads:
            reloading.append(master)
        else:
            steady.append(usage)
        progress = [number + 1, round(time.monotonic() - began), soak.counts["reloads"]]
        say_row([*progress, usage.kib, master.kib, usage.peak_kib, usage.descriptors])
    for name, count in soak.counts.most_common():
        say(f"{count:9} {name}")
    return [f"without reloads, {text}" for text in growth(steady)] + [
        f"in the master across reloads, {text}" for text in growth(reloading)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("proxy", choices=HOSTS)
    parser.add_argument("--requests", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    end_of_log = io.StringIO()  # The harness prints it, but only a failure needs it.
    try:
        with contextlib.redirect_stdout(end_of_log), soaking(options.proxy, options.seed) as soak:
            grown = run(soak, options.requests)
    except Fault as fault:
        sys.exit(f"{end_of_log.getvalue()}\n{fault}")
    if grown:
        sys.exit("growth: " + "; ".join(grown))
    say("no crash, no wrong verdict, no growth")


if __name__ == "__main__":
    main()
