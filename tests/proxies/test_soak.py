"""A short soak, and each of its checks failing."""

import os
import signal

import pytest
from harness import PROXIES
from soaking.rounds import soaking
from usage import Usage, growth


def test_a_round_without_reloads_and_one_with_them(kind):
    with soaking(kind, seed=1) as soak:
        before = soak.round(1000, reloading=False)
        after = soak.round(1000, reloading=True)
    assert soak.proxy.process.pid in before.keys() & after.keys()
    happened = {"passed", "refused", "stall", "vanish", "broken catalogs"}
    assert happened <= soak.counts.keys()
    assert ("reloads" in soak.counts) == (kind in PROXIES)


def test_a_forwarded_refusal_is_a_wrong_verdict():
    leak = pytest.raises(AssertionError, match="a refused or unfinished request arrived")
    with soaking("nginx", seed=1, derive="legacy") as soak, leak:
        soak.round(500, reloading=False)


def test_a_worker_that_is_replaced_is_a_crash():
    with soaking("nginx", seed=1) as soak:
        with soak.proxy.logging("start worker process"):
            os.kill(soak.worker(), signal.SIGKILL)
        with pytest.raises(AssertionError, match="crash"):
            soak.round(100, reloading=False)


def test_growth_is_told_from_warming_up_and_from_noise():
    def usages(kib=lambda _: 0, descriptors=lambda _: 0):
        return [Usage(kib(number), 0, descriptors(number), 1) for number in range(18)]

    assert not growth(usages(kib=lambda number: min(number, 5) * 5000 + number % 2 * 1500))
    assert growth(usages(kib=lambda number: number * 400))
    assert growth(usages(descriptors=lambda number: number * 2))
