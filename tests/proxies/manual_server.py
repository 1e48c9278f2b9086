"""An upstream that a test plays by hand, to see the bytes that arrive and to choose the answer."""

import socket
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import wire
from http1_reader import Reader

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}"
EVENTS = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"


def chunk(data):
    return b"%X\r\n%b\r\n" % (len(data), data)


class Visit:
    """One connection from the proxy."""

    def __init__(self, connection):
        connection.settimeout(wire.TIMEOUT)
        self.socket, self.reader = connection, Reader(connection)

    def read(self):
        self.line, self.headers = self.reader.head()
        self.body = self.reader.body(self.headers)
        return self

    def send(self, data):
        self.socket.sendall(data)


@dataclass
class Manual:
    listener: socket.socket
    stack: ExitStack
    tls: object = None
    received: dict = field(default_factory=dict)

    @property
    def ports(self):
        return [self.listener.getsockname()[1]] * 2

    def accept(self):
        """The next connection, with its first request read."""
        connection = self.listener.accept()[0]
        if self.tls:
            connection = self.tls.wrap_socket(connection, server_side=True)
        return Visit(self.stack.enter_context(connection)).read()


@contextmanager
def manual_server(tls=None):
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as stack:
        listener.settimeout(wire.TIMEOUT)
        yield Manual(listener, stack, tls)


def begin(proxy, request):
    """Sends a request, and gives the connection on which its reply will come."""
    connection = proxy.server.stack.enter_context(wire.connect(proxy.site.port))
    connection.sendall(wire.head(request) + request.body)
    return connection


def read_until(connection, wanted):
    seen = b""
    while wanted not in seen:
        data = connection.recv(1 << 16)
        assert data, f"the connection ended after {seen}"
        seen += data
    return seen


def read_to_end(connection):
    seen = b""
    try:
        while data := connection.recv(1 << 16):
            seen += data
    except ConnectionResetError:
        pass
    return seen
