"""The server behind the proxy. It is told what may arrive, and judges all that does."""

import socketserver
import threading
from contextlib import contextmanager, suppress

from lax_server import TAG, Lax
from soaking.messages import Reader

# Without a body, so that it also answers HEAD.
SUCCESS = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 0\r\n\r\n"


class Handler(socketserver.BaseRequestHandler):
    def handle(self):
        reader = Reader(self.request)
        with suppress(ConnectionError):
            while True:
                self.judge(reader)
                self.request.sendall(SUCCESS)

    def judge(self, reader):
        _, headers = reader.head()
        sample = self.server.awaited.pop(headers.get(TAG.lower()), None)
        # Noted before the body is read: a head alone is already a leak.
        if not sample:
            self.server.wrong.append(f"a refused or unfinished request arrived: {headers}")
        body = reader.body(headers)
        if sample and body != sample.request.body:
            self.server.wrong.append(f"{sample.name}: another body arrived")
        if sample and not sample.expect["verified"].items() <= headers.items():
            self.server.wrong.append(f"{sample.name}: it arrived with {headers}")


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128


@contextmanager
def upstream(awaited, wrong):
    """Takes each request out of `awaited` by its tag, and adds what is amiss to `wrong`."""
    with Server(("127.0.0.1", 0), Handler) as server:
        server.awaited, server.wrong = awaited, wrong
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield Lax([server.server_address[1]] * 2, {})
        finally:
            server.shutdown()
