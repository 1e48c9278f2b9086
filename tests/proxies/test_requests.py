"""What each proxy does with a request under default settings, beyond the verdict."""

import json
import socket
from functools import partial

import pytest
import wire
from harness import running
from wire import VERSION, Request, call, legacy_call, lie


@pytest.mark.plug_ins
def test_variables_hold_canonical_verified_values(proxy):
    request = call("run_query", region="a,b").with_header("Mcp-Param-Region", "=?base64?YSxi?=")
    reply = proxy.send(request)
    assert reply.received.lines("Mcp-Param-Region") == ["a,b"]
    assert reply.variables == {
        "verdict": "pass",
        "method": "tools/call",
        "name": "run_query",
        "version": VERSION,
        "param_region": "a,b",
    }


@pytest.mark.plug_ins
def test_an_undeclared_parameter_is_forwarded_but_is_no_variable(proxy):
    reply = proxy.send(call("ping_host", region="a"))
    assert reply.received.lines("Mcp-Param-Region") == ["a"]
    assert "param_region" not in reply.variables


@pytest.mark.plug_ins
def test_a_legacy_version_is_no_variable(proxy):
    variables = proxy.send(legacy_call("deploy")).variables
    assert variables == {"verdict": "pass", "method": "tools/call", "name": "deploy"}


@pytest.mark.plug_ins
def test_a_refusal_has_only_a_verdict_and_a_reason(proxy):
    variables = proxy.send(lie()).variables
    assert variables.keys() == {"verdict", "reason"}
    assert variables["verdict"] == "refuse"


def test_session_traffic_loses_its_unverifiable_headers(proxy):
    headers = [("Mcp-Method", "a"), ("Mcp-Name", "b"), ("Mcp-Name", "c"), ("Mcp-Session-Id", "s")]
    received = proxy.send(Request(headers, method="GET")).received
    names = [name.lower() for name in received.headers if name.lower().startswith("mcp-")]
    assert names == ["mcp-session-id"]


def test_a_repeated_version_arrives_once(proxy):
    request = call("deploy").with_header("MCP-Protocol-Version", VERSION, VERSION)
    assert proxy.send(request).received.lines("MCP-Protocol-Version") == [VERSION]


def test_an_empty_parameter_arrives(proxy):
    received = proxy.send(call("run_query", region="")).received
    assert received.lines("Mcp-Param-Region") == ["=?base64??="]


def test_the_longest_value_is_checked(proxy):
    region = "r" * 8192
    assert proxy.send(call("run_query", region=region)).received.lines("Mcp-Param-Region") == [
        region
    ]


def test_the_longest_value_is_derived(proxy):
    region = "r" * 8192
    request = legacy_call("run_query", region=region)
    assert proxy.send(request).received.lines("Mcp-Param-Region") == [region]


@pytest.mark.parametrize("framing", [wire.plain, wire.chunked, wire.http2])
def test_a_method_without_a_body_may_not_bring_one(proxy, framing):
    reply = proxy.send(call("drop_table").but(method="GET"), framing)
    assert (reply.status, reply.received) == (405, None)
    assert "POST" in reply.headers["allow"]


@pytest.mark.parametrize("length", [[], [("Content-Length", "0")]], ids=["unsaid", "zero"])
def test_an_empty_http2_body_may_end_late(proxy, length):
    request = Request([("Mcp-Session-Id", "s"), *length], method="DELETE")
    assert proxy.send(request, partial(wire.http2, late_end=True)).received


def test_connection_cannot_strip_a_checked_header(proxy):
    reply = proxy.send(call("deploy").with_header("Connection", "keep-alive, Mcp-Name"))
    assert reply.status == 400 or reply.received.lines("Mcp-Name") == ["deploy"]


def test_a_look_alike_header_never_arrives(proxy):
    reply = proxy.send(call("deploy").with_header("Mcp_Name", "drop_table"))
    assert reply.status == 400 or reply.received.lines("Mcp_Name") == []


@pytest.mark.parametrize("protocol", ["websocket", "h2c"])
@pytest.mark.parametrize("opener", [Request(method="GET"), call("deploy")], ids=["GET", "POST"])
def test_no_upgrade_opens_a_tunnel_past_the_guard(proxy, opener, protocol):
    request = opener.with_header("Connection", "Upgrade").with_header("Upgrade", protocol)
    reply = proxy.send(request.with_header("Sec-WebSocket-Key", "A" * 22 + "=="))
    assert reply.status == 403 or reply.received.lines("Upgrade") == []


def test_expect_continue(proxy):
    assert proxy.send(call("deploy"), wire.continued).received.body == call("deploy").body
    assert proxy.send(lie(), wire.continued).code == -32020


def test_no_mcp_trailer_arrives(proxy):
    reply = proxy.send(call("deploy").but(trailers=[("Mcp-Name", "drop_table")]), wire.chunked)
    assert reply.status == 400 or "Mcp-Name" not in (reply.received.trailers or [])


def test_trailers_do_not_hide_a_lie(proxy):
    reply = proxy.send(lie().but(trailers=[("X-Sum", "1")]), wire.chunked)
    assert (reply.status, reply.code, reply.received) == (400, -32020, None)


@pytest.mark.parametrize("framing", [wire.plain, wire.chunked, wire.http2])
def test_a_mebibyte_is_checked_to_its_end(proxy, framing):
    request = call("run_query", query="x" * 1_000_000, region="a").padded(1 << 20)
    assert proxy.send(request, framing).received.body == request.body
    reply = proxy.send(request.with_header("Mcp-Param-Region", "b"), framing)
    assert (reply.status, reply.code, reply.received) == (400, -32020, None)


@pytest.mark.parametrize("framing", [wire.plain, wire.dripped, wire.http2])
def test_arguments_may_precede_the_name_in_a_legacy_call(proxy, framing):
    """With no Mcp-Name to go by, the guard needs a second look at the body."""
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    message["params"] = {"arguments": {"region": "a"}, "name": "run_query"}
    request = legacy_call("run_query").but(body=json.dumps(message).encode())
    if framing is not wire.dripped:
        request = request.padded(300_000)
    received = proxy.send(request, framing).received
    assert (received.lines("Mcp-Param-Region"), received.body) == (["a"], request.body)


def test_abandoned_requests_do_no_harm(proxy):
    request = call("deploy").with_header("X-Test-Request", "abandoned")
    for cut in range(0, len(request.body), 20):
        with wire.connect(proxy.site.port) as connection:
            connection.sendall(wire.head(request) + request.body[:cut])
    assert proxy.send(call("deploy")).received
    assert "abandoned" not in proxy.server.received


def test_a_client_that_leaves_is_not_logged_as_a_fault(kind, lax):
    request = call("deploy").padded(10_000)
    with running(kind, lax) as proxy:
        with wire.connect(proxy.site.port) as connection:
            connection.sendall(wire.head(request) + request.body[:-1])
            connection.shutdown(socket.SHUT_WR)
            assert not connection.recv(1 << 16).startswith(b"HTTP/1.1 5")
        client = wire.Http2(proxy.site)
        with client.socket:
            client.begin(request, end=False)
            client.send(request.body, end=False)
            client.h2.reset_stream(client.stream)
            client.begin(lie(), end=False)
            client.send(lie().body, end=True)
            assert client.read_reply().code == -32020
        assert proxy.logged("header_mismatch") == proxy.logged("reason=")
        assert "wait-for-body" not in proxy.log()


@pytest.mark.plug_ins
def test_requests_on_one_connection_are_judged_apart(proxy):
    with wire.connect(proxy.site.port) as connection:
        seen = []
        for request in (call("run_query", region="a"), call("deploy"), lie()):
            connection.sendall(wire.head(request) + request.body)
            reply = wire.read_reply(connection)
            seen.append((reply.status, *map(reply.variables.get, ["name", "param_region"])))
    assert seen == [(200, "run_query", "a"), (200, "deploy", None), (400, None, None)]


def test_an_unguarded_route_is_left_alone(proxy):
    assert proxy.send(lie().but(path="/open")).received.body == lie().body
