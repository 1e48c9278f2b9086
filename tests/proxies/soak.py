#!/usr/bin/env python3
"""Sends a long mix of requests through a proxy. Fails on a crash, a wrong verdict or growth."""

import argparse

from harness import HOSTS
from soaking.rounds import soaking
from usage import growth, total

# A reload replaces the workers and so hides their leaks: only the last rounds have any.
ROUNDS, STEADY_ROUNDS = 27, 18

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("proxy", choices=HOSTS)
parser.add_argument("--requests", type=int, default=1_000_000)
parser.add_argument("--seed", type=int, default=1)
options = parser.parse_args()

totals, masters = [], []
with soaking(options.proxy, options.seed) as soak:
    for number in range(ROUNDS):
        usage = soak.round((options.requests + number) // ROUNDS, number >= STEADY_ROUNDS)
        totals.append(total(usage.values()))
        masters.append(usage[soak.proxy.process.pid])
        print(f"round {number + 1}: {totals[-1]}, master {masters[-1].kib} KiB", flush=True)

for name, count in soak.counts.most_common():
    print(f"{count:9} {name}")
assert not (grown := growth(totals[:STEADY_ROUNDS])), f"without reloads: {grown}"
assert not (grown := growth(masters[STEADY_ROUNDS:])), f"in the master, across reloads: {grown}"
print("no crash, no wrong verdict, no growth")
