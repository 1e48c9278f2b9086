"""Sets a proxy up for a soak, and runs the soak one round at a time."""

import os
import re
import signal
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from random import Random

from harness import adapter, running
from soaking.client import TIMEOUT, Client
from soaking.operator import Operator, catalog
from soaking.samples import BODY_LIMIT
from soaking.upstream import upstream
from soaking.usage import total, usage_by_process
from wire import eventually

CLIENTS = 4
# Each proxy keeps its connections to the upstream, and soon gives up on a body. nginx needs its
# keepalive_timeout too: so long it holds the socket of a client that left while its body was being
# discarded, also after a plain `return 403`.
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


class Fault(Exception):
    pass


class Soak:
    def __init__(self, operator, awaited, wrong, seed):
        self.operator, self.awaited, self.wrong = operator, awaited, wrong
        self.proxy, self.random = operator.proxy, Random(seed)
        self.counts = operator.counts
        self.log_read = 0
        operator.edition_in_force()  # Once it answers, the proxy has all its threads.
        self.threads = total(self.usage().values()).threads

    def usage(self):
        return usage_by_process(self.proxy.process.pid)

    def worker(self):
        (pid,) = self.usage().keys() - {self.proxy.process.pid}
        return pid

    def round(self, requests, reloading):
        """Gives each process's usage once the clients, and what reloads replaced, have gone."""
        try:
            self.send(requests, reloading)
        finally:
            self.look_for_faults()
        eventually(lambda: total(self.usage().values()).threads <= self.threads)
        self.look_for_faults()
        if self.proxy.process.args[0] == "haproxy":
            self.flush_pools()
        return self.usage()

    def flush_pools(self):
        """HAProxy keeps as many buffers as it ever needed at once, which would bury a leak."""
        with self.proxy.logging("Dumping pools usage"):
            os.kill(self.worker(), signal.SIGQUIT)
        self.operator.edition_in_force()  # It answers once the flush is over.

    def send(self, requests, reloading):
        with ThreadPoolExecutor(CLIENTS) as pool:
            runs = []
            for number in range(CLIENTS):
                random = Random(self.random.getrandbits(64))
                client = Client(self.operator, self.awaited, self.wrong, random)
                runs.append(pool.submit(client.run, (requests + number) // CLIENTS))
            while True:
                if reloading and self.operator.can_reload:
                    self.operator.reload()
                self.operator.change_catalog()
                if not wait(runs, timeout=2).not_done:
                    break
        self.counts.update(sum((run.result() for run in runs), Counter()))

    def look_for_faults(self):
        start, self.log_read = self.log_read, self.proxy.log_len()
        if death := DEATH.search(self.proxy.log(start)):
            raise Fault(f"crash: a worker {death[0]}")
        if self.proxy.process.poll() is not None:
            raise Fault(f"crash: the proxy ended with {self.proxy.process.returncode}")
        if self.wrong:
            raise Fault("\n".join([f"wrong verdicts: {len(self.wrong)}", *self.wrong[:10]]))


@contextmanager
def soaking(kind, seed, **changed_settings):
    awaited, wrong = {}, []
    with tempfile.TemporaryDirectory() as folder, upstream(awaited, wrong) as server:
        Path(folder).chmod(0o755)
        tools = Path(folder, "tools.json")
        tools.write_text(catalog(0))
        settings = {"tools": tools, "derive": "off", "body_limit": BODY_LIMIT, **changed_settings}
        options = {"second": {"derive": "legacy"}, "reloadable": True, "extra": EXTRA}
        with running(kind, server, settings, **options) as proxy:
            yield Soak(Operator(proxy, adapter(kind), tools), awaited, wrong, seed)
