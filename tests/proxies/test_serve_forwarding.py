"""`serve` as a reverse proxy: what goes to the upstream, what comes back, and what never does."""

import json
import socket

import pytest
import wire
from certificates import self_signed
from harness import running
from lax_server import TAG
from manual_server import EVENTS, OK, begin, chunk, manual_server, read_to_end, read_until
from sdk_server import sdk_server
from wire import Request, call, lie

CALL = call("deploy")
ODD_ID = CALL.but(body=CALL.body.replace(b'"id": 7', b'"id": "a\\"%b"' % (b"b" * 200)))


@pytest.fixture(scope="module")
def serve(lax):
    with running("serve", lax) as proxy:
        yield proxy


@pytest.fixture
def by_hand():
    with manual_server() as server, running("serve", server) as proxy:
        yield proxy


def send_raw(proxy, start, *fields, body=CALL.body):
    """The reply to a call with this request line and these framing fields, and what arrived."""
    tag = repr((start, fields, len(body)))
    head = start.encode() + b"\r\n" + wire.field_lines([*fields, *CALL.headers, (TAG, tag)])
    reply = wire.exchange(proxy.site.port, CALL, [head + body])
    return reply, proxy.server.received.get(tag)


HOST, LENGTH = ("Host", "a.example"), ("Content-Length", len(CALL.body))


def test_a_request_arrives_as_it_was_sent_less_its_hop_by_hop_headers(by_hand):
    hop_by_hop = {
        "Connection": "X-Hop, keep-alive , HOST, Content-Type, Content-Length, Origin",
        "X-Hop": "1",
        "Keep-Alive": "timeout=5",
        "Proxy-Connection": "keep-alive",
        "Proxy-Authorization": "Basic abc",
        "TE": "trailers",
        "Expect": "100-continue",
    }
    kept = {"Origin": "https://a.example", "Authorization": "Bearer a", "X-Forwarded-For": "::2"}
    headers = [*CALL.headers, *hop_by_hop.items(), *kept.items()]
    begin(by_hand, CALL.but(headers=headers, path="//a/../%6dcp;b?c=%2F&d"))
    visit = by_hand.server.accept()
    assert (visit.line, visit.body) == ("POST //a/../%6dcp;b?c=%2F&d HTTP/1.1", CALL.body)
    assert visit.headers == {
        **{name.lower(): value for name, value in [*CALL.headers, *kept.items()]},
        "host": "localhost",
        "content-length": str(len(CALL.body)),
        "x-forwarded-for": "::2, 127.0.0.1",
    }


def test_a_response_loses_its_hop_by_hop_headers_and_its_connection_is_used_again(by_hand):
    client = begin(by_hand, CALL)
    visit = by_hand.server.accept()
    fields = [("Connection", "X-Hop"), ("X-Hop", "1"), ("Keep-Alive", "timeout=5")]
    fields += [("Upgrade", "h2"), ("WWW-Authenticate", "Bearer"), ("Transfer-Encoding", "chunked")]
    fields += [("Content-Length", "1")]
    visit.send(b"HTTP/1.1 401 No\r\n" + wire.field_lines(fields) + chunk(b"who?") + chunk(b""))
    reply = wire.read_reply(client)
    assert (reply.status, reply.body) == (401, b"who?")
    assert reply.headers.keys() == {"www-authenticate", "transfer-encoding", "date"}

    client.sendall(wire.head(CALL) + CALL.body)
    visit.read().send(b"HTTP/1.0 200 OK\r\n\r\nto the end")
    visit.socket.close()
    assert wire.read_reply(client).body == b"to the end"
    client.sendall(wire.head(lie()) + lie().body)
    assert wire.read_reply(client).code == -32020


def test_http2_becomes_http1(serve):
    request = CALL.with_header("Cookie", "a=1", "b=2")
    received = serve.send(request, wire.http2).received
    assert (received.lines("Host"), received.lines("Cookie")) == (["localhost"], ["a=1; b=2"])
    assert received.lines("Content-Length") == [str(len(CALL.body))]


def test_an_absolute_target_names_the_host_but_not_the_upstream(serve):
    elsewhere = f"127.0.0.1:{serve.site.other_upstream}"
    _, received = send_raw(serve, f"POST http://{elsewhere}/mcp HTTP/1.1", HOST, LENGTH)
    assert (received.port, received.lines("Host")) == (serve.site.upstream, [elsewhere])


def test_http_1_0_needs_no_host(serve):
    _, received = send_raw(serve, "POST /mcp HTTP/1.0", LENGTH)
    assert received.lines("Host") == [f"127.0.0.1:{serve.site.upstream}"]


def test_a_kept_connection_is_not_used_once_closed_and_is_closed_once_idle(by_hand):
    for closes in (True, False):
        client = begin(by_hand, CALL)
        visit = by_hand.server.accept()
        visit.send(OK)
        assert wire.read_reply(client).status == 200
        if closes:
            visit.socket.shutdown(socket.SHUT_WR)
        assert read_to_end(visit.socket) == b""


CHUNKED = chunk(CALL.body) + chunk(b"")
UNCLEAR = {
    "no host": (400, "POST /mcp HTTP/1.1", LENGTH),
    "two hosts": (400, "POST /mcp HTTP/1.1", HOST, ("Host", "localhost"), LENGTH),
    "a host with a path": (400, "POST /mcp HTTP/1.1", ("Host", "localhost:1/a"), LENGTH),
    "a host with a user": (400, "POST http://localhost:1@a.example/mcp HTTP/1.1", HOST, LENGTH),
    "two lengths": (400, "POST /mcp HTTP/1.1", HOST, LENGTH, ("Content-Length", 1)),
    "a signed length": (400, "POST /mcp HTTP/1.1", HOST, ("Content-Length", f"+{LENGTH[1]}")),
    "a space before the colon": (400, "POST /mcp HTTP/1.1", HOST, ("Content-Length ", 1)),
    "a folded line": (400, "POST /mcp HTTP/1.1", HOST, LENGTH, ("A", "b\r\n Mcp-Name: c")),
    "chunks in HTTP/1.0": (400, "POST /mcp HTTP/1.0", HOST, ("Transfer-Encoding", "chunked")),
    "gzip": (501, "POST /open HTTP/1.1", HOST, ("Transfer-Encoding", "gzip, chunked")),
    "chunked twice": (501, "POST /mcp HTTP/1.1", HOST, *[("Transfer-Encoding", "chunked")] * 2),
    "CONNECT": (400, "CONNECT localhost:1 HTTP/1.1", HOST),
    "CONNECT to an exempt path": (400, "CONNECT /open HTTP/1.1", HOST),
    "an asterisk": (400, "OPTIONS * HTTP/1.1", HOST),
}


@pytest.mark.parametrize("name", UNCLEAR)
def test_what_two_hops_may_read_differently_is_refused(serve, name):
    status, *head = UNCLEAR[name]
    reply, received = send_raw(serve, *head, body=CALL.body if LENGTH in head else CHUNKED)
    assert (reply.status, received) == (status, None)


def test_a_body_with_two_framings_leaves_with_one_and_ends_its_connection(serve):
    framings = ("Content-Length", 4), ("Transfer-Encoding", "chunked")
    reply, received = send_raw(serve, "POST /mcp HTTP/1.1", HOST, *framings, body=CHUNKED)
    assert (received.body, received.lines("Transfer-Encoding")) == (CALL.body, [])
    assert reply.headers["connection"] == "close"


def test_the_body_of_a_refused_request_is_never_read_as_a_request(serve):
    hidden = wire.head(Request([(TAG, "hidden")], method="GET"))
    with wire.connect(serve.site.port) as client:
        client.sendall(wire.head(Request(body=hidden)))
        assert wire.read_reply(client).status == 415
        client.sendall(hidden + wire.head(lie()) + lie().body)
        assert wire.read_reply(client).code == -32020
    assert "hidden" not in serve.server.received


def test_a_client_that_waits_for_100_is_told_to_start_anew_after_a_refusal(serve):
    request = CALL.with_header("Content-Type", "text/plain").with_header("Expect", "100-continue")
    with wire.connect(serve.site.port) as client:
        client.sendall(wire.head(request))
        reply = wire.read_reply(client)
    assert (reply.status, reply.headers["connection"]) == (415, "close")


def test_only_other_trailers_arrive(serve):
    request = CALL.with_header("Trailer", "Mcp-Name, X-Sum")
    request = request.but(trailers=[("Mcp-Name", "drop_table"), ("X-Sum", "1")])
    assert serve.send(request, wire.chunked).received.trailers.items() == [("x-sum", "1")]


@pytest.mark.parametrize(
    "path",
    ["/", "/metrics", "/healthz", "/open/", "/Open", "//open", "/%6fpen", "/open/../mcp", "/open;"],
)
def test_every_other_path_is_guarded_and_is_the_upstreams(serve, path):
    assert serve.send(lie().but(path=path)).code == -32020
    assert serve.send(CALL.but(path=path)).received


def test_an_exempt_path_takes_any_query_and_body_but_no_upgrade(by_hand):
    upgrade = [("Connection", "Upgrade"), ("Upgrade", "websocket")]
    client = begin(by_hand, Request(upgrade, b"code=1", path="/open?a=/mcp#/../mcp"))
    visit = by_hand.server.accept()
    assert (visit.line, visit.body) == ("POST /open?a=/mcp HTTP/1.1", b"code=1")
    assert not visit.headers.keys() & {"connection", "upgrade"}
    visit.send(b"HTTP/1.1 101 Switching Protocols\r\n" + wire.field_lines(upgrade))
    assert wire.read_reply(client).status == 502


def test_each_event_comes_at_once_and_a_stream_that_breaks_off_shows_it(by_hand):
    client = begin(by_hand, CALL)
    visit = by_hand.server.accept()
    visit.send(EVENTS)
    read_until(client, b"\r\n\r\n")
    for event in (b"data: 1\n\n", b"data: 2\n\n"):
        visit.send(chunk(event))
        read_until(client, chunk(event))
    visit.socket.close()
    assert read_to_end(client) == b""
    assert by_hand.logged("its response broke off")


@pytest.mark.parametrize("answer", [b"", EVENTS], ids=["before the answer", "in a stream"])
def test_a_client_that_leaves_cancels_its_request(by_hand, answer):
    client = begin(by_hand, CALL)
    visit = by_hand.server.accept()
    visit.send(answer)
    if answer:
        read_until(client, b"\r\n\r\n")
    client.close()
    assert read_to_end(visit.socket) == b""

    client = wire.Http2(by_hand.site)
    with client.socket:
        client.begin(CALL, end=False)
        client.send(CALL.body, end=True)
        client.flush()
        visit = by_hand.server.accept()
        visit.send(answer)
        while answer and not client.reply.status:
            client.receive()
        client.h2.reset_stream(client.stream)
        client.flush()
        assert read_to_end(visit.socket) == b""
    assert "failed" not in by_hand.log()


@pytest.mark.parametrize("mode", ["on", "report"])
def test_an_upstream_that_is_down_gives_an_error_with_the_requests_id(mode):
    request = ODD_ID if mode == "on" else ODD_ID.with_header("Mcp-Name", "another")
    with manual_server() as server, running("serve", server, {"mode": mode}) as proxy:
        client = begin(proxy, request)
        server.accept().socket.close()
        server.listener.close()
        for reply in (wire.read_reply(client), proxy.send(request, wire.http2)):
            assert (reply.status, reply.code) == (502, -32603)
            assert json.loads(reply.body)["id"] == json.loads(request.body)["id"]
            assert str(proxy.site.upstream).encode() not in reply.body
        assert proxy.logged("Connection refused")


def test_an_upstream_with_tls_must_have_a_trusted_certificate(tmp_path):
    tls, certificate = self_signed(tmp_path)
    url = {"url": "https://127.0.0.1:3000"}
    with manual_server(tls) as server:
        settings = {"cacert": certificate, "upstream_host": "mcp.example.com"}
        with running("serve", server, settings, extra=url) as proxy:
            client = begin(proxy, CALL)
            visit = server.accept()
            visit.send(OK)
            assert (visit.headers["host"], visit.body) == ("mcp.example.com", CALL.body)
            assert wire.read_reply(client).status == 200
        with running("serve", server, extra=url) as proxy:
            client = begin(proxy, CALL)
            with pytest.raises(OSError):
                server.accept()
            assert wire.read_reply(client).status == 502
            assert proxy.logged("certificate")


def test_the_sdk_servers_rebinding_checks_answer_as_they_do_without_it():
    def statuses(port):
        for host, origin in [
            (f"127.0.0.1:{port}", []),
            (f"localhost:{port}", [("Origin", f"http://localhost:{port}")]),
            (f"rebound.example:{port}", []),
            (f"127.0.0.1:{port}", [("Origin", "http://rebound.example")]),
        ]:
            request = call("ping_host").with_header("Accept", "application/json, text/event-stream")
            head = wire.head(request.but(headers=request.headers + origin))
            head = head.replace(b"Host: localhost", f"Host: {host}".encode())
            yield wire.exchange(port, request, [head + request.body]).status

    with sdk_server() as sdk, running("serve", sdk) as proxy:
        assert [*statuses(proxy.site.port)] == [*statuses(sdk.ports[0])] == [200, 200, 421, 403]
