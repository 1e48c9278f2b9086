"""`serve` in front of strangers: its timeouts, its caps, its budget, and its drain."""

import json
import signal
import time
from contextlib import ExitStack, contextmanager

import pytest
import wire
from adapters.serve import admin, command, gauge
from harness import free_port, listens, running, site_for, started
from manual_server import EVENTS, OK, begin, chunk, manual_server, read_to_end, read_until
from wire import Request, call, eventually, lie

CALL = call("deploy")
NEVER = 600
GOAWAY = b"\0\0\x08\x07"  # The frame's length and type.


@contextmanager
def by_hand(**settings):
    settings = {"admin": f"127.0.0.1:{free_port()}", **settings}
    with manual_server() as server, running("serve", server, settings) as proxy:
        eventually(lambda: gauge(proxy, "connections") == 0)
        yield proxy


def send_part(proxy, request, size):
    connection = proxy.server.stack.enter_context(wire.connect(proxy.site.port))
    connection.sendall(wire.head(request) + request.body[:size])
    return connection


def test_a_connection_without_a_whole_head_is_closed():
    preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
    starts = [b"", b"POST /mcp HTTP/1.1\r\nHost", preface[:8], preface + b"\0\0\0\4\0\0\0\0\0"]
    with by_hand(head_timeout=0.3, idle_timeout=NEVER) as proxy, ExitStack() as stack:
        clients = [stack.enter_context(wire.connect(proxy.site.port)) for _ in starts]
        for client, start in zip(clients, starts, strict=True):
            client.sendall(start)
        for client in clients:
            read_to_end(client)


def test_an_idle_connection_is_closed_but_a_silent_stream_is_not():
    with by_hand(head_timeout=1, idle_timeout=1, body_timeout=1) as proxy:
        stream = begin(proxy, CALL)
        visit = proxy.server.accept()
        visit.send(EVENTS)
        idle = begin(proxy, lie())
        assert wire.read_reply(idle).status == 400
        idle_http2 = wire.Http2(proxy.site)
        with idle_http2.socket:
            idle_http2.begin(Request(method="PUT"), end=True)
            assert idle_http2.read_reply().status == 405
            assert GOAWAY in read_to_end(idle_http2.socket)
        assert read_to_end(idle) == b""
        visit.send(chunk(b"data: 1\n\n"))
        read_until(stream, b"data: 1")


@pytest.mark.parametrize("mode", ["on", "report"])
def test_a_body_that_keeps_dripping_runs_out_of_time(lax, mode):
    request = CALL.padded(100_000)
    drops = [bytes([byte]) for byte in request.body]
    with running("serve", lax, {"body_timeout": 0.3, "mode": mode}) as proxy:
        reply = wire.exchange(proxy.site.port, request, [wire.head(request), *drops], pause=0.02)
    assert (reply.status, reply.code, reply.headers["connection"]) == (408, -32600, "close")


def test_a_client_that_stops_reading_is_dropped():
    with by_hand(idle_timeout=1) as proxy:
        begin(proxy, CALL)
        visit = proxy.server.accept()
        visit.send(EVENTS)
        with pytest.raises(ConnectionError):
            for _ in range(1000):
                visit.send(chunk(b":" * (1 << 16)))


def test_connections_past_the_cap_are_turned_away_until_one_ends():
    with by_hand(max_connections=2, head_timeout=NEVER) as proxy:
        first, _ = (send_part(proxy, CALL, 0) for _ in range(2))
        eventually(lambda: gauge(proxy, "connections") == 2)
        reply = proxy.send(lie())
        assert (reply.status, reply.headers["retry-after"]) == (503, "1")
        assert b"--max-connections" in reply.body
        first.close()
        eventually(lambda: proxy.send(lie()).status == 400)


def test_http2_streams_count_against_the_cap():
    with by_hand(max_connections=2) as proxy:
        client = wire.Http2(proxy.site)
        with client.socket:
            for _ in range(2):
                client.begin(CALL, end=False)
            client.flush()
            eventually(lambda: gauge(proxy, "requests_under_way") == 2)
            client.begin(CALL, end=False)
            assert client.read_reply().status == 503
            assert client.h2.remote_settings.max_concurrent_streams == 100
        eventually(lambda: gauge(proxy, "requests_under_way") == 0)


def test_running_out_of_files_is_logged_and_survived(lax):
    with (
        site_for(lax) as site,
        started(["prlimit", "--nofile=16:32", *command(site)], site, lax) as proxy,
    ):
        assert proxy.logged("only 32 open files are allowed")
        with ExitStack() as stack:
            for _ in range(40):
                stack.enter_context(wire.connect(site.port))
            assert proxy.logged("cannot accept a connection")
        eventually(lambda: proxy.send(CALL).status == 200)


@pytest.mark.parametrize("framing", [wire.plain, wire.chunked, wire.http2])
def test_bodies_share_one_budget(framing):
    large = lie().padded(100_000)
    with by_hand(body_limit=100_000, body_budget=250_000) as proxy:
        # A length that is only declared takes nothing.
        for _ in range(5):
            send_part(proxy, large, 0)
        first, second = (send_part(proxy, large, 99_999) for _ in range(2))
        eventually(lambda: gauge(proxy, "held_body_bytes") == 199_998)
        reply = proxy.send(large, framing)
        assert (reply.status, reply.code) == (503, -32603)
        assert b"--body-budget" in reply.body
        assert proxy.send(lie(), framing).code == -32020

        first.close()
        second.sendall(large.body[-1:])
        assert wire.read_reply(second).code == -32020
        eventually(lambda: gauge(proxy, "held_body_bytes") == 0)
        assert proxy.send(large, framing).code == -32020


def test_a_body_is_held_until_the_upstream_has_taken_it():
    request = CALL.padded(16 << 20)
    with by_hand() as proxy:
        begin(proxy, request)
        eventually(lambda: gauge(proxy, "held_body_bytes") == len(request.body))
        time.sleep(0.2)
        assert gauge(proxy, "held_body_bytes") == len(request.body)
        assert proxy.server.accept().body == request.body
        eventually(lambda: gauge(proxy, "held_body_bytes") == 0)


def test_a_body_over_the_limit_is_refused_for_good_although_it_is_over_the_budget_too(lax):
    with running("serve", lax, {"body_limit": "64k", "body_budget": "64k"}) as proxy:
        assert proxy.send(CALL.padded(100_000), wire.chunked).status == 413


@pytest.mark.parametrize("framing", [wire.plain, wire.chunked, wire.http2])
def test_what_only_streams_through_needs_no_budget(lax, framing):
    request = lie().padded(500_000)
    settings = {"mode": "report", "body_limit": "64k", "body_budget": "64k"}
    with running("serve", lax, settings) as proxy:
        for path in ("/open", "/mcp"):
            assert proxy.send(request.but(path=path), framing).received.body == request.body


def test_sigterm_lets_calls_finish_and_ends_the_streams_that_never_would():
    with by_hand(drain_timeout=NEVER, head_timeout=NEVER) as proxy:
        listen = call("", method="subscriptions/listen").with_header("Mcp-Name")
        clients, visits = [], []
        for request in (Request(method="GET"), listen, CALL):
            clients.append(begin(proxy, request))
            visits.append(proxy.server.accept())
            visits[-1].send(EVENTS)
            read_until(clients[-1], b"\r\n\r\n")
        uploading, idle = send_part(proxy, CALL, 10), begin(proxy, lie())
        assert wire.read_reply(idle).status == 400
        eventually(lambda: gauge(proxy, "requests_under_way") == 4)

        proxy.process.terminate()
        assert [read_to_end(client) for client in clients[:2]] == [chunk(b"")] * 2
        assert read_to_end(idle) == b""
        eventually(lambda: not listens(proxy.site.port))
        assert [admin(proxy, page).status for page in ("/healthz", "/readyz")] == [200, 503]

        uploading.sendall(CALL.body[10:])
        proxy.server.accept().send(OK)
        assert json.loads(wire.read_reply(uploading).body) == {}
        visits[2].send(chunk(b"data: done\n\n") + chunk(b""))
        assert read_to_end(clients[2]) == chunk(b"data: done\n\n") + chunk(b"")
        assert proxy.process.wait(wire.TIMEOUT) == 0


@pytest.mark.parametrize("drain_timeout", [0.2, NEVER], ids=["timeout", "second signal"])
def test_a_drain_can_be_cut_short(drain_timeout):
    with by_hand(drain_timeout=drain_timeout) as proxy:
        begin(proxy, CALL)
        proxy.server.accept()
        with proxy.logging("draining"):
            proxy.process.terminate()
        if drain_timeout == NEVER:
            proxy.process.send_signal(signal.SIGINT)
        assert proxy.process.wait(wire.TIMEOUT) == 0
        assert "before all connections had ended" in proxy.log()
