"""One client: it sends a seeded mix of requests, some of which stall or vanish in the body."""

import socket
import struct
import time
import uuid
from collections import Counter
from contextlib import suppress

import h2.exceptions
from lax_server import TAG
from soaking.connections import Http1, Http2
from soaking.operator import edition_in
from soaking.samples import ANY_SIZE, AT_THE_LIMIT, CHUNKED, LARGE, OVERSIZE, PROBE, SMALL

TIMEOUT = 3  # The seconds after which the proxy gives up on a body, or on an idle connection.
# The h2 package raises its own error for each frame that follows GOAWAY.
LOST = (ConnectionError, h2.exceptions.ProtocolError)
# Each row has a share of 10,000, a method of Client, a protocol and the samples to choose from.
MIX = [
    (8829, "send", Http1, SMALL),
    (700, "send", Http1, CHUNKED),
    (200, "send", Http2, SMALL),
    (100, "send", Http1, [PROBE]),
    (50, "send", Http1, LARGE),
    (5, "send", Http2, LARGE),
    (4, "send", Http1, AT_THE_LIMIT),
    (4, "send", Http1, OVERSIZE),
    (1, "send", Http2, OVERSIZE),
    (30, "stall", Http1, ANY_SIZE),
    (5, "stall", Http2, ANY_SIZE),
    (2, "fall_silent", Http1, ANY_SIZE),
    (50, "vanish", Http1, ANY_SIZE),
    (5, "vanish", Http2, ANY_SIZE),
    (15, "reset", Http2, ANY_SIZE),
]


class Client:
    def __init__(self, operator, awaited, random):
        self.operator, self.awaited, self.random = operator, awaited, random
        self.idle = {}  # The connection that is kept open for each protocol.
        self.counts = Counter()

    def run(self, requests):
        """Returns what happened how often, with no connection left open."""
        rows = self.random.choices(MIX, [row[0] for row in MIX], k=requests)
        for _, action, protocol, samples in rows:
            while (sample := self.random.choice(samples)).request.path not in self.operator.paths:
                pass
            getattr(self, action)(sample, self.idle.pop(protocol, None) or self.connect(protocol))
            self.counts[action] += 1
        for connection in self.idle.values():
            connection.socket.close()
        return self.counts

    def send(self, sample, connection, stalls=False):
        tag, edition = uuid.uuid4().hex, connection.era.edition
        reply, sent = None, time.monotonic()
        with suppress(*LOST):
            body = connection.begin(sample.request.with_header(TAG, tag), sample.is_chunked)
            if stalls:
                body = self.send_part(connection, body)
                time.sleep(self.random.random())
            if sample.passes:
                self.awaited[tag] = sample
            sent = time.monotonic()
            connection.send(body, end=True)
            sent = time.monotonic()
            reply = connection.read_reply()

        if not reply or reply.status == 408:
            # A proxy may close a connection after a reload, or if we have left it waiting.
            may_close = connection.era.is_over or sent - connection.last_used > TIMEOUT
            assert may_close, f"{sample.name}: no verdict over {type(connection).__name__}"
            connection.socket.close()
            self.counts["sent again"] += 1
            self.send(sample, self.connect(type(connection)))
            return
        assert sample.is_answered_by(reply), f"{sample.name}: expected {sample.expect}, got {reply}"
        assert tag not in self.awaited, f"{sample.name}: it passed, but did not reach the server"
        assert sample is not PROBE or edition_in(reply) >= edition, f"an old catalog gave {reply}"
        self.counts["passed" if sample.passes else "refused"] += 1
        connection.last_used = sent
        self.keep(connection)

    def stall(self, sample, connection):
        self.send(sample, connection, stalls=True)

    def fall_silent(self, sample, connection):
        with connection.socket, suppress(*LOST):
            self.send_part(connection, connection.begin(sample.request, sample.is_chunked))
            time.sleep(TIMEOUT)
            reply = connection.read_reply()
            assert reply.status == 408 or sample.is_answered_by(reply), f"{sample.name}: {reply}"

    def vanish(self, sample, connection):
        with connection.socket, suppress(*LOST):
            self.send_part(connection, connection.begin(sample.request, sample.is_chunked))
            closes_with_reset = struct.pack("ii", self.random.getrandbits(1), 0)
            connection.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, closes_with_reset)
            # A proxy that hears of the end at once may never begin its check.
            time.sleep(self.random.choice([0, 0.1]))

    def reset(self, sample, connection):
        with suppress(*LOST):  # The next request on the connection will find out.
            self.send_part(connection, connection.begin(sample.request, sample.is_chunked))
            connection.reset_stream()
        self.keep(connection)

    def send_part(self, connection, body):
        """Returns the rest. With all but the last byte, the JSON may already be whole."""
        cut = self.random.choice([0, self.random.randrange(len(body)), len(body) - 1])
        connection.send(body[:cut], end=False)
        return body[cut:]

    def connect(self, protocol):
        era = self.operator.era  # Read first, as a reload may come while we connect.
        connection = protocol(self.operator.proxy.site)
        connection.era, connection.last_used = era, time.monotonic()
        return connection

    def keep(self, connection):
        if connection.is_reusable:
            self.idle[type(connection)] = connection
        else:
            connection.socket.close()
