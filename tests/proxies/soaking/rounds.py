"""Sets a proxy up for a soak, and runs the soak one round at a time."""

import os
import re
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from random import Random

from harness import adapter, readable_folder, running
from soaking.client import TIMEOUT, Client
from soaking.operator import Operator, catalog
from soaking.samples import BODY_LIMIT
from soaking.upstream import upstream
from usage import total, usage_by_process
from wire import eventually

CLIENTS = 12  # Enough that some are busy while others stall.
# Each proxy keeps its connections to the upstream, and soon gives up on a body. If a client leaves
# while its body is being discarded, nginx holds its socket until keepalive_timeout.
EXTRA = {
    "http": f"""
        upstream kept {{ server 127.0.0.1:3000; keepalive {CLIENTS}; }}
        proxy_set_header Connection "";
        client_body_timeout {TIMEOUT}s;
        keepalive_timeout {TIMEOUT}s;
    """,
    "upstream": "kept",
    "edit": lambda manager: manager.update(
        request_timeout=f"{TIMEOUT}s",
        stream_error_on_invalid_http_message=True,  # Or else each 400 closes its connection.
    ),
    "flags": ["--body-timeout", TIMEOUT],
    "replace": {"wait-for-body time 60s": f"wait-for-body time {TIMEOUT}s"},
}
# How the masters of nginx and HAProxy tell of a worker's death.
DEATH = re.compile(r"exited (?:on signal|with code) [1-9]\d*")


class Soak:
    def __init__(self, operator, seed):
        self.operator, self.proxy, self.counts = operator, operator.proxy, operator.counts
        self.random = Random(seed)
        self.log_read = 0
        operator.edition_in_force()  # Once it answers, the proxy has all its threads.
        self.threads = total(self.usage().values()).threads

    def usage(self):
        return usage_by_process(self.proxy.process.pid)

    def worker(self):
        (pid,) = self.usage().keys() - {self.proxy.process.pid}
        return pid

    def round(self, requests, reloading):
        """Returns each process's usage, once the clients and any replaced workers have gone."""
        try:
            self.send(requests, reloading)
            eventually(lambda: total(self.usage().values()).threads <= self.threads)
        finally:
            self.assert_no_crash_or_leak()
        if self.proxy.process.args[0] == "haproxy":
            # It keeps as many buffers as it ever needed at once, which would hide growth.
            os.kill(self.worker(), signal.SIGQUIT)
            self.operator.edition_in_force()  # It answers once it has freed them.
        return self.usage()

    def send(self, requests, reloading):
        with ThreadPoolExecutor(CLIENTS) as pool:
            runs = []
            for number in range(CLIENTS):
                random = Random(self.random.getrandbits(64))
                client = Client(self.operator, self.proxy.server.awaited, random)
                runs.append(pool.submit(client.run, (requests + number) // CLIENTS))
            while True:
                if reloading:
                    self.operator.reload()
                self.operator.change_catalog()
                if not wait(runs, timeout=2).not_done:
                    break
        self.counts.update(sum((run.result() for run in runs), Counter()))

    def assert_no_crash_or_leak(self):
        start, self.log_read = self.log_read, self.proxy.log_len()
        death = DEATH.search(self.proxy.log(start))
        assert not death, f"crash: a worker {death[0]}"
        assert self.proxy.process.poll() is None, "crash: the proxy has ended"
        assert not self.proxy.server.wrong, self.proxy.server.wrong[:10]


@contextmanager
def soaking(kind, seed, **changed_settings):
    with readable_folder() as folder, upstream() as server:
        tools = folder / "tools.json"
        tools.write_text(catalog(0))
        settings = {"tools": tools, "derive": "off", "body_limit": BODY_LIMIT, **changed_settings}
        options = {"second": {"derive": "legacy"}, "reloadable": True, "extra": EXTRA}
        with running(kind, server, settings, **options) as proxy:
            yield Soak(Operator(proxy, adapter(kind), tools), seed)
