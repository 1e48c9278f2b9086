"""Runs an ASGI application, such as a server of the official Python SDK, beside a test."""

import threading
from contextlib import contextmanager

import uvicorn
from wire import eventually


@contextmanager
def serving(app, sockets):
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1))
    thread = threading.Thread(target=server.run, args=[sockets], daemon=True)
    thread.start()
    eventually(lambda: server.started)
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


def observed(app, note):
    """Calls `note(method, headers, status)`, with the request's headers, as a response begins."""

    async def wrapper(scope, receive, send):
        async def observe(event):
            if event["type"] == "http.response.start":
                headers = {name.decode(): text.decode("latin-1") for name, text in scope["headers"]}
                note(scope["method"], headers, event["status"])
            await send(event)

        await app(scope, receive, observe)

    return wrapper
