"""A client's connection. `begin` queues a request's head, and returns the body to `send`."""

from contextlib import suppress

import h2.exceptions
import wire
from http1_reader import Reader


class Http1:
    is_reusable = True

    def __init__(self, site):
        self.socket = wire.connect(site.port)
        self.reader = Reader(self.socket)

    def begin(self, request, is_chunked):
        pieces = wire.chunked_pieces(request) if is_chunked else [wire.head(request), request.body]
        self.unsent_head = pieces[0]
        return b"".join(pieces[1:])

    def send(self, part, end):
        # A proxy may refuse, and stop listening, before it has the whole request.
        with suppress(ConnectionError):
            self.socket.sendall(self.unsent_head + part)
        self.unsent_head = b""

    def read_reply(self):
        line, headers = self.reader.head()
        self.is_reusable = headers.get("connection") != "close"
        return wire.Reply(int(line.split()[1]), headers, self.reader.body(headers))


class Http2(wire.Http2):
    def begin(self, request, is_chunked):
        super().begin(request, end=not request.body)
        self.is_reusable = self.stream < 999  # nginx ends a connection after 1,000 requests.
        return request.body

    def send(self, part, end):
        super().send(part, end)
        self.flush()

    def read_reply(self):
        reply = super().read_reply()
        self.reset_stream()  # An early refusal leaves our half open.
        return reply

    def reset_stream(self):
        with suppress(h2.exceptions.StreamClosedError):
            self.h2.reset_stream(self.stream)
        self.flush()
