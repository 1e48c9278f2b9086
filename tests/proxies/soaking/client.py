"""One client: it sends a seeded mix of requests, some of which stall or vanish in the body."""

import heapq
import itertools
import socket
import struct
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from soaking import samples
from soaking.lines import LOST, Http1, Http2
from soaking.operator import edition_in

LONGEST_STALL = 1
TIMEOUT = 3  # The seconds after which the proxy gives up on a body, or on an idle connection.
ANY_SIZE = samples.WITH_BODY + samples.CHUNKED + samples.LARGE[::4]
# Each kind's share of 10,000, its conduct, its protocol and its samples.
MIX = {
    "small": (8829, "send", Http1, samples.SMALL),
    "chunked": (700, "send", Http1, samples.CHUNKED),
    "HTTP/2": (200, "send", Http2, samples.SMALL),
    "catalog probe": (100, "send", Http1, [samples.PROBE]),
    "large": (50, "send", Http1, samples.LARGE),
    "large, HTTP/2": (5, "send", Http2, samples.LARGE),
    "at the limit": (4, "send", Http1, samples.AT_THE_LIMIT),
    "oversize": (4, "send", Http1, samples.OVERSIZE),
    "oversize, HTTP/2": (1, "send", Http2, samples.OVERSIZE),
    "stall": (30, "stall", Http1, ANY_SIZE),
    "stall, HTTP/2": (5, "stall", Http2, ANY_SIZE),
    "stall for good": (2, "fall_silent", Http1, ANY_SIZE),
    "vanish": (50, "vanish", Http1, ANY_SIZE),
    "vanish, HTTP/2": (5, "vanish", Http2, ANY_SIZE),
    "reset the stream": (15, "reset", Http2, ANY_SIZE),
}
TAGS = map(str, itertools.count())


@dataclass
class Attempt:
    sample: samples.Sample
    line: Http1 | Http2
    tag: str
    oldest_edition: int
    unsent: bytes = b""


class Client:
    def __init__(self, operator, awaited, wrong, random):
        self.operator, self.awaited, self.wrong, self.random = operator, awaited, wrong, random
        self.samples = {
            kind: [sample for sample in row[3] if sample.request.path in operator.paths]
            for kind, row in MIX.items()
        }
        self.kept_lines = {}  # By protocol.
        self.stalled = []  # A heap by when each is due, with what is then to be done.
        self.counts = Counter()

    def run(self, requests):
        """Ends with no connection open."""
        for kind in self.random.choices(list(MIX), [row[0] for row in MIX.values()], k=requests):
            _, conduct, protocol, _ = MIX[kind]
            getattr(self, conduct)(self.random.choice(self.samples[kind]), protocol)
            self.counts[kind] += 1
            while self.stalled and self.stalled[0][0] < time.monotonic():
                self.resume()
        while self.stalled:
            time.sleep(max(0, self.stalled[0][0] - time.monotonic()))
            self.resume()
        for line in self.kept_lines.values():
            line.socket.close()
        return self.counts

    # The conducts.

    def send(self, sample, protocol):
        attempt = self.attempt(sample, self.kept_lines.pop(protocol, None) or self.open(protocol))
        self.conclude(
            attempt, lambda: attempt.line.begin(sample, attempt.tag, protocol.body_of(sample), True)
        )

    def stall(self, sample, protocol):
        attempt = self.send_part(sample, self.open(protocol))
        self.postpone(self.random.uniform(0, LONGEST_STALL), self.send_rest, attempt)

    def fall_silent(self, sample, protocol):
        self.postpone(TIMEOUT, self.await_timeout, self.send_part(sample, self.open(protocol)))

    def vanish(self, sample, protocol):
        attempt = self.send_part(sample, self.open(protocol))
        with_reset = struct.pack("ii", self.random.getrandbits(1), 0)
        attempt.line.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, with_reset)
        # A proxy that hears of the end at once may never begin its check.
        self.postpone(self.random.choice([0, 0.1]), lambda _: attempt.line.socket.close(), attempt)

    def reset(self, sample, protocol):
        line = self.kept_lines.pop(protocol, None) or self.open(protocol)
        self.send_part(sample, line)
        with suppress(*LOST):  # The next request on the line will find out.
            line.reset_stream()
        self.keep(line)

    # Their parts.

    def open(self, protocol):
        era = self.operator.era
        line = protocol(self.operator.proxy.site)
        line.era, line.waits_since = era, time.monotonic()
        self.counts["connections"] += 1
        return line

    def keep(self, line):
        if not line.is_reusable or self.kept_lines.setdefault(type(line), line) is not line:
            line.socket.close()

    def attempt(self, sample, line):
        return Attempt(sample, line, next(TAGS), line.era.edition)

    def send_part(self, sample, line):
        attempt, body = self.attempt(sample, line), line.body_of(sample)
        # With all but the last byte, the JSON may already be whole.
        cut = self.random.choice([0, self.random.randrange(len(body)), len(body) - 1])
        attempt.unsent = body[cut:]
        with suppress(*LOST):
            line.begin(sample, attempt.tag, body[:cut], False)
        return attempt

    def postpone(self, seconds, action, attempt):
        heapq.heappush(self.stalled, (time.monotonic() + seconds, attempt.tag, action, attempt))

    def resume(self):
        *_, action, attempt = heapq.heappop(self.stalled)
        action(attempt)

    def send_rest(self, attempt):
        self.conclude(attempt, lambda: attempt.line.send(attempt.unsent, True))

    def await_timeout(self, attempt):
        with attempt.line.socket, suppress(*LOST):
            reply = attempt.line.read_reply()
            if reply.status != 408 and not attempt.sample.is_answered_by(reply):
                self.wrong.append(f"{attempt.sample.name}: a part of it got {reply}")

    def conclude(self, attempt, send_last_part):
        sample, line = attempt.sample, attempt.line
        if sample.passes:
            self.awaited[attempt.tag] = sample
        reply, sent = None, time.monotonic()
        with suppress(*LOST):
            send_last_part()
            sent = time.monotonic()
            reply = line.read_reply()
        if reply and reply.status != 408:
            line.waits_since = sent
            self.judge(attempt, reply)
            self.keep(line)
            return
        line.socket.close()
        # A proxy may close a connection after a reload, or if a busy machine has held us up.
        if line.era.is_over or sent - line.waits_since > TIMEOUT:
            self.counts[f"sent again after a {'reload' if line.era.is_over else 'timeout'}"] += 1
            self.send(sample, type(line))
        else:
            self.wrong.append(f"{sample.name}: no verdict over {type(line).__name__}")

    def judge(self, attempt, reply):
        sample = attempt.sample
        self.counts["passed" if sample.passes else "refused"] += 1
        if not sample.is_answered_by(reply) or self.awaited.pop(attempt.tag, None):
            self.wrong.append(f"{sample.name}: expected {sample.expect}, got {reply}")
        elif sample is samples.PROBE and edition_in(reply) < attempt.oldest_edition:
            self.wrong.append(f"a catalog older than edition {attempt.oldest_edition}: {reply}")
