"""The files of examples/recipes, run as they stand."""

import base64
import json

import pytest
from harness import running
from lax_server import TOOLS
from wire import Request, call, legacy_call, lie

pytestmark = pytest.mark.plug_ins

ORIGIN = "https://app.example.com"
TOO_MANY = "Too many calls. Try again in a minute."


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


def tool_error(reply, request_id=7):
    """The words of a tool error from the proxy, or None if the server got the request."""
    if reply.received:
        return None
    assert (reply.status, reply.headers["content-type"]) == (200, "application/json")
    message = json.loads(reply.body)
    words = message["result"]["content"][0]["text"]
    result = {
        "resultType": "complete",
        "isError": True,
        "content": [{"type": "text", "text": words}],
    }
    assert message == {"jsonrpc": "2.0", "id": request_id, "result": result}
    return words


def in_session(request):
    return request.with_header("Mcp-Session-Id", "s")


def for_uri(method, uri, base=call):
    request = base("ping_host")
    body = request.body.replace(b"tools/call", method.encode())
    body = body.replace(b'"name": "ping_host"', b'"uri": "%b"' % uri.encode())
    if base is call:
        request = request.with_header("Mcp-Method", method).with_header("Mcp-Name", uri)
    return request.but(body=body)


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
        # The other server would end a session that it does not know.
        bound = in_session(legacy_call("run_query", region="eu-west1"))
        assert tool_error(proxy.send(bound)) == "This session cannot reach eu-west1."
        assert destination(proxy, in_session(legacy_call("run_query", region="a"))) == "main"


@pytest.fixture(scope="module")
def denying(serving):
    with serving("deny") as proxy:
        yield proxy


def with_second_name(request):
    return request.but(
        body=request.body.replace(b'"arguments"', b'"name":"drop_table","arguments"')
    )


DROPS = {
    "as it is": call("drop_table"),
    "Base64 name": spelled_in_base64(call("drop_table"), "Mcp-Name"),
    "escaped name": call("drop_table").but(body=lie().body.replace(b"p_t", rb"p\u005ft")),
    "old version": legacy_call("drop_table"),
    "no version": legacy_call("drop_table").with_header("MCP-Protocol-Version"),
}
DISGUISED_DROPS = {
    "old version, false name": legacy_call("drop_table").with_header("Mcp-Name", "a"),
    "false name": lie(),
    "no name": call("drop_table").with_header("Mcp-Name"),
    "second name header": lie().with_header("Mcp-Name", "drop_table", "ping_host"),
    "second name key": with_second_name(call("ping_host")),
    "second name key, late": with_second_name(call("ping_host")).padded(500_000),
}


@pytest.mark.parametrize("attempt", DROPS)
def test_a_denied_tool_gets_a_tool_error(denying, attempt):
    assert tool_error(denying.send(DROPS[attempt])) == "Tables may not be dropped."


@pytest.mark.parametrize("attempt", DISGUISED_DROPS)
def test_a_denied_tool_in_disguise_is_refused(denying, attempt):
    reply = denying.send(DISGUISED_DROPS[attempt])
    assert (reply.status, reply.received) == (400, None)


@pytest.mark.parametrize("request_id", [2**64, "", '","result":"\\', "süd $x %RESP(x)% %[x]"])
def test_a_tool_error_has_the_id_of_its_request(denying, request_id):
    request, token = call("drop_table"), json.dumps(request_id, ensure_ascii=False).encode()
    reply = denying.send(request.but(body=request.body.replace(b'"id": 7', b'"id": ' + token)))
    assert tool_error(reply, request_id)


@pytest.mark.parametrize("era", [call, legacy_call])
def test_only_known_values_of_an_argument_pass(denying, era):
    for region in ("eu-west1", "us-west1"):
        assert denying.send(era("run_query", region=region)).received
    odd = [{"region": region} for region in ("EU-WEST1", "eu-west10", "x,eu-west1", "")]
    for arguments in [*odd, {}, {"alias": "eu-west1"}]:
        reply = denying.send(era("run_query", **arguments))
        assert tool_error(reply) == "Set region to eu-west1 or us-west1."


def test_only_known_resources_pass(denying):
    faq, secret = "file:///docs/faq.md", "file:///docs/faq.md/../../secret"
    assert denying.send(for_uri("resources/read", faq)).received
    assert denying.send(for_uri("resources/subscribe", faq, legacy_call)).received
    for request in (
        for_uri("resources/read", secret),
        for_uri("resources/read", secret, legacy_call),
        for_uri("resources/subscribe", secret, legacy_call),
        for_uri("subscriptions/listen", faq),
    ):
        reply = denying.send(request)
        assert (reply.status, reply.headers["content-type"]) == (403, "application/json")
        error = {"code": 403, "message": "Only the FAQ may be read."}
        assert json.loads(reply.body) == {"jsonrpc": "2.0", "id": 7, "error": error}


def test_deny_spares_the_rest(denying):
    assert denying.send(call("ping_host")).received
    assert denying.send(call("drop_table", method="prompts/get")).received
    assert denying.send(Request(method="GET")).received


def test_the_health_check_and_exactly_the_oauth_paths_are_exempt(denying):
    reply = denying.send(Request(method="GET", path="/healthz"))
    assert (reply.status, reply.received) == (200, None)
    form = Request([("Content-Type", "application/x-www-form-urlencoded")], b"grant_type=a")
    metadata = ["/.well-known/oauth-authorization-server", "/.well-known/oauth-protected-resource"]
    for path in ["/authorize?state=a", "/token", "/register", *metadata]:
        assert denying.send(form.but(path=path)).received.body == form.body
    for path in ["/token/", "/tokens", "/token/../mcp", "/mcp?/token"]:
        assert denying.send(lie().but(path=path)).received is None


def test_an_oversized_body_gets_the_guards_own_answer(denying):
    reply = denying.send(call("deploy").padded((16 << 20) + 1))
    assert (reply.status, reply.code) == (413, -32600)


def is_limited(proxy, request):
    """A bucket may gain a token at any moment, hence several tries."""
    return TOO_MANY in [tool_error(proxy.send(request)) for _ in range(3)]


def test_rate_limit_has_one_bucket_for_each_tool(serving):
    with serving("rate-limit") as proxy:
        for _ in range(12):
            assert proxy.send(call("deploy", method="prompts/get")).received
        errors = [tool_error(proxy.send(call("deploy"))) for _ in range(20)]
        assert errors[:10] == [None] * 10
        assert errors.count(TOO_MANY) >= 4
        for number in range(25):
            assert proxy.send(call(f"invented{number}", method="prompts/get")).received
            assert proxy.send(call(f"invented{number}")).code == -32602
        assert is_limited(proxy, call("deploy"))
        assert is_limited(proxy, spelled_in_base64(call("deploy"), "Mcp-Name"))
        assert is_limited(proxy, legacy_call("deploy"))
        assert proxy.send(call("ping_host")).received


def test_recipes_hold_when_combined(serving):
    european = call("run_query", region="eu-west1")
    with serving("cors deny route-by-param rate-limit") as proxy:
        for _ in range(12):
            assert "Set region" in tool_error(proxy.send(call("run_query")))
        assert "This session" in tool_error(proxy.send(in_session(european)))
        assert destination(proxy, call("run_query", region="us-west1")) == "main"
        assert destination(proxy, european) == "other"
        assert TOO_MANY in [tool_error(proxy.send(european)) for _ in range(15)]
        denied = proxy.send(call("drop_table").with_header("Origin", ORIGIN))
        assert tool_error(denied) == "Tables may not be dropped."
        assert denied.headers["access-control-allow-origin"] == ORIGIN
        assert proxy.send(lie()).code == -32020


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
    with running(kind, lax, recipe="per-route deny") as proxy:
        assert proxy.send(call("unheard_of")).received
        assert proxy.send(call("unheard_of").but(path="/billing")).code == -32602
        # Rules see a parameter only if the route's catalog has been at work before them.
        query = call("run_query", region="us-west1")
        assert proxy.send(query.but(path="/billing")).received
        assert "Set region" in tool_error(proxy.send(query))
