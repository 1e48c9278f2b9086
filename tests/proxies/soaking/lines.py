"""A client's connection, on which a body can be sent in parts."""

from contextlib import suppress

import h2.exceptions
import wire
from lax_server import TAG
from soaking.messages import Reader

# The h2 package raises its own error for each frame that follows GOAWAY.
LOST = (ConnectionError, h2.exceptions.ProtocolError)


class Http1:
    def __init__(self, site):
        self.socket = wire.connect(site.port)
        self.reader = Reader(self.socket)
        self.is_reusable = True

    @staticmethod
    def body_of(sample):
        return sample.framed[2]

    def begin(self, sample, tag, part, end):
        line, headers, _ = sample.framed
        self.send(b"%b\r\n%b: %b\r\n%b%b" % (line, TAG.encode(), tag.encode(), headers, part), end)

    def send(self, part, end):
        # A proxy may refuse, and stop listening, before it has the whole request.
        with suppress(ConnectionError):
            self.socket.sendall(part)

    def read_reply(self):
        line, headers = self.reader.head()
        self.is_reusable = headers.get("connection") != "close"
        return wire.Reply(int(line.split()[1]), headers, self.reader.body(headers))


class Http2:
    # nginx ends a connection after a thousand requests.
    LAST_STREAM = 999

    def __init__(self, site):
        self.client = wire.Http2(site)
        self.socket = self.client.socket

    @property
    def is_reusable(self):
        return self.client.stream < self.LAST_STREAM

    @staticmethod
    def body_of(sample):
        return sample.request.body

    def begin(self, sample, tag, part, end):
        self.client.begin(sample.request.with_header(TAG, tag), end=end and not part)
        self.send(part, end)

    def send(self, part, end):
        self.client.send(part, end)
        self.client.flush()

    def read_reply(self):
        reply = self.client.read_reply()
        self.reset_stream()  # An early refusal leaves our half open.
        return reply

    def reset_stream(self):
        with suppress(h2.exceptions.StreamClosedError):
            self.client.h2.reset_stream(self.client.stream)
        self.client.flush()
