"""The recipes on each proxy's page, run as they stand there."""

import base64
import json

import pytest
from harness import running
from lax_server import TOOLS
from wire import Request, call, legacy_call, lie

ORIGIN = "https://app.example.com"


@pytest.fixture(scope="module")
def serving(kind, lax, shared_folder):
    """Runs a recipe, with two more tools whose names a careless rule would match."""
    more = [{"name": name, "inputSchema": {}} for name in ("RUN_QUERY", "x,run_query")]
    tools = shared_folder / "recipe-tools.json"
    tools.write_text(json.dumps(json.loads(TOOLS.read_bytes())["tools"] + more))
    return lambda recipe: running(kind, lax, {"tools": tools}, recipe=recipe)


def spelled_in_base64(request, header):
    value = dict(request.headers)[header]
    return request.with_header(header, f"=?base64?{base64.b64encode(value.encode()).decode()}?=")


def destination(proxy, request):
    reply = proxy.send(request)
    return ["main", "other"][proxy.server.ports.index(reply.received.port)]


def listed(header):
    return {name.strip().lower() for name in header.split(",")}


def test_report_forwards_and_logs_the_reason(serving):
    with serving("report") as proxy:
        received = proxy.send(lie().but(path="/mcp?in-the-access-log")).received
        assert (received.body, received.lines("Mcp-Name")) == (lie().body, ["ping_host"])
        assert any("header_mismatch" in line for line in proxy.logged("in-the-access-log"))


def test_route_by_tool(serving):
    query = call("run_query", region="a")
    with serving("route-by-tool") as proxy:
        assert destination(proxy, query) == "other"
        assert destination(proxy, spelled_in_base64(query, "Mcp-Name")) == "other"
        assert destination(proxy, legacy_call("run_query", region="a")) == "other"
        assert destination(proxy, call("ping_host")) == "main"
        assert destination(proxy, call("RUN_QUERY")) == "main"
        assert destination(proxy, call("x,run_query")) == "main"
        assert destination(proxy, call("run_query", method="prompts/get")) == "main"
        assert destination(proxy, call("run_query", method="tools/list")) == "main"
        assert destination(proxy, Request(query.headers[2:], method="GET")) == "main"
        assert proxy.send(call("ping_host").with_header("Mcp-Name", "run_query")).status == 400


def test_route_by_parameter(serving):
    european = call("run_query", region="eu-west1")
    with serving("route-by-param") as proxy:
        assert destination(proxy, european) == "other"
        assert destination(proxy, spelled_in_base64(european, "Mcp-Param-Region")) == "other"
        assert destination(proxy, legacy_call("run_query", region="eu-west1")) == "other"
        assert destination(proxy, call("run_query", region="us-west1")) == "main"
        assert destination(proxy, call("run_query")) == "main"
        # This tool declares no such header, so nothing vouches for it.
        assert destination(proxy, call("ping_host", region="eu-west1")) == "main"


@pytest.fixture(scope="module")
def denying(serving):
    with serving("deny") as proxy:
        yield proxy


def with_second_name(request):
    return request.but(
        body=request.body.replace(b'"arguments"', b'"name":"drop_table","arguments"')
    )


DENIED = {
    "as it is": (call("drop_table"), 403),
    "Base64 name": (spelled_in_base64(call("drop_table"), "Mcp-Name"), 403),
    "escaped name": (call("drop_table").but(body=lie().body.replace(b"p_t", rb"p\u005ft")), 403),
    "old version": (legacy_call("drop_table"), 403),
    "no version": (legacy_call("drop_table").with_header("MCP-Protocol-Version"), 403),
    "old version, false name": (legacy_call("drop_table").with_header("Mcp-Name", "a"), 400),
    "false name": (lie(), 400),
    "no name": (call("drop_table").with_header("Mcp-Name"), 400),
    "second name header": (lie().with_header("Mcp-Name", "drop_table", "ping_host"), 400),
    "second name key": (with_second_name(call("ping_host")), 400),
    "second name key, late": (with_second_name(call("ping_host")).padded(500_000), 400),
}


@pytest.mark.parametrize("attempt", DENIED)
def test_deny_holds(denying, attempt):
    request, status = DENIED[attempt]
    reply = denying.send(request)
    assert (reply.status, reply.received) == (status, None)


def test_deny_spares_the_rest(denying):
    assert denying.send(call("ping_host")).received
    assert denying.send(call("drop_table", method="prompts/get")).received
    assert denying.send(Request(method="GET")).received


def test_rate_limit_has_one_bucket_for_each_tool(serving):
    with serving("rate-limit") as proxy:
        statuses = [proxy.send(call("deploy")).status for _ in range(20)]
        assert statuses[:5] == [200] * 5
        assert statuses.count(429) >= 4
        # A bucket may gain a token at any moment, hence several tries.
        for respelled in (spelled_in_base64(call("deploy"), "Mcp-Name"), legacy_call("deploy")):
            assert 429 in [proxy.send(respelled).status for _ in range(3)]
        assert proxy.send(call("ping_host")).status == 200


def test_cors(serving):
    wanted = "content-type,mcp-method,mcp-name,mcp-param-region,mcp-protocol-version"
    asking = [("Access-Control-Request-Method", "POST"), ("Access-Control-Request-Headers", wanted)]
    preflight = Request(asking, method="OPTIONS")
    with serving("cors") as proxy:
        allowed, passed, refused = replies = [
            proxy.send(request.with_header("Origin", ORIGIN))
            for request in (preflight, call("ping_host"), lie())
        ]
        assert [reply.headers["access-control-allow-origin"] for reply in replies] == [ORIGIN] * 3
        assert allowed.status in (200, 204)
        assert listed(allowed.headers["access-control-allow-headers"]) >= listed(wanted)
        assert "mcp-session-id" in listed(passed.headers["access-control-expose-headers"])
        assert (passed.status, refused.status) == (200, 400)
        for request in (preflight, call("ping_host")):
            stranger = proxy.send(request.with_header("Origin", "https://other.example.com"))
            assert "access-control-allow-origin" not in stranger.headers


@pytest.mark.parametrize("kind", ["envoy", "haproxy"])
def test_a_route_with_its_own_settings(kind, lax):
    with running(kind, lax, recipe="per-route") as proxy:
        assert proxy.send(call("unheard_of")).received
        assert proxy.send(call("unheard_of").but(path="/billing")).code == -32602
        assert proxy.send(call("run_query", region="a").but(path="/billing")).received
