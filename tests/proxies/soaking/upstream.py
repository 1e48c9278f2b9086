"""The server behind the proxy. It is told what may arrive, and judges all that does."""

import socketserver
import threading
from contextlib import contextmanager, suppress

from http1_reader import Reader
from lax_server import TAG

# Without a body, so that it also answers HEAD.
SUCCESS = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 0\r\n\r\n"


class Upstream(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.ports, self.received = [self.server_address[1]] * 2, {}  # For the harness.
        self.awaited = {}  # The sample of each request that may arrive, by its tag.
        self.wrong = []

    def finish_request(self, connection, _address):
        reader = Reader(connection)
        with suppress(ConnectionError):
            while True:
                self.judge(reader)
                connection.sendall(SUCCESS)

    def judge(self, reader):
        _, headers = reader.head()
        sample = self.awaited.pop(headers.get(TAG.lower()), None)
        # Noted before the body is read: a head alone is already a leak.
        if not sample:
            self.wrong.append(f"a refused or unfinished request arrived: {headers}")
        body = reader.body(headers)
        if sample and body != sample.request.body:
            self.wrong.append(f"{sample.name}: another body arrived")
        if sample and not sample.expect["verified"].items() <= headers.items():
            self.wrong.append(f"{sample.name}: it arrived with {headers}")


@contextmanager
def upstream():
    with Upstream() as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
