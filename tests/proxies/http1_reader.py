"""Reads HTTP/1.1 messages off a connection, at a fraction of the cost of http.client."""


class Reader:
    """Raises ConnectionError where the connection ends."""

    def __init__(self, connection):
        self.connection = connection
        self.unread = bytearray()

    def fill(self):
        data = self.connection.recv(1 << 16)
        if not data:
            raise ConnectionAbortedError("the proxy closed the connection")
        self.unread += data

    def take(self, size):
        while len(self.unread) < size:
            self.fill()
        taken = self.unread[:size]
        del self.unread[:size]
        return taken

    def take_until(self, mark):
        while (at := self.unread.find(mark)) < 0:
            self.fill()
        return self.take(at + len(mark))[:at]

    def head(self):
        """The first line, and the headers by lower-case name, each with its lines joined."""
        first, *lines = self.take_until(b"\r\n\r\n").decode("latin-1").split("\r\n")
        headers = {}
        for line in lines:
            name, _, value = line.partition(":")
            name, value = name.lower(), value.strip(" \t")
            headers[name] = f"{headers[name]}\n{value}" if name in headers else value
        return first, headers

    def body(self, headers):
        if "transfer-encoding" not in headers:
            return self.take(int(headers.get("content-length", 0)))
        body = bytearray()
        while size := int(self.take_until(b"\r\n"), 16):
            body += self.take(size + 2)[:size]
        self.take_until(b"\r\n")
        return body
