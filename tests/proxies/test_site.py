"""The configurations in examples/, between the official clients and three real servers."""

import json

import pytest
import wire
from three_servers.clients import CLIENTS
from three_servers.proxy import STAND_IN, running_example, token_of
from three_servers.servers import OAUTH_PATHS, three_servers
from wire import Request, call, lie

pytestmark = pytest.mark.plug_ins

ADMINS_ONLY = ("tool error", "Only an admin may drop a table.")
READ_ONLY = ("tool error", "Your group may only read.")
NO_REGION = ("tool error", "Set region to us or eu.")
BOUND = ("tool error", "This session is bound to us. To reach eu, use a client of MCP 2026-07-28.")
NO_TENANT = ("tool error", "Set tenant to acme or globex.")
FAQ_ONLY = ("error", "Only docs://faq may be read, and nothing may be watched.")
REPORT_LIMIT = ("tool error", "Too many reports. Try again in a minute.")
TENANT_LIMIT = ("tool error", "This tenant has searched too often. Try again in a minute.")


@pytest.fixture(scope="module")
def servers(shared_folder):
    with three_servers(shared_folder) as servers:
        yield servers


@pytest.fixture(scope="module")
def proxy(kind, servers):
    with running_example(kind, servers) as proxy:
        yield proxy


def tool(name, **arguments):
    return ("tool", name, arguments)


def ok(text):
    return ("ok", text)


def outcomes_of(client, proxy, steps_by_visit):
    """Also asserts that the servers ran exactly what the client was told had succeeded."""
    visits = [
        {
            "url": f"http://127.0.0.1:{proxy.site.port}{path}",
            "headers": {"Authorization": token_of(group)},
            "steps": steps,
        }
        for (group, path), steps in steps_by_visit.items()
    ]
    proxy.server.take_notes()
    outcomes = CLIENTS[client](visits)
    assert proxy.server.take_notes() == [text for kind, text in outcomes if kind == "ok"]
    return outcomes


def assert_tour(client, proxy, tour):
    """Each step of a tour comes with its outcome. Clients put their own words around an error's."""
    steps = {visit: [step for step, _ in pairs] for visit, pairs in tour.items()}
    expected = [outcome for pairs in tour.values() for _, outcome in pairs]
    seen = [
        (kind, words if kind == "error" and words in text else text)
        for (kind, text), (_, words) in zip(
            outcomes_of(client, proxy, steps), expected, strict=True
        )
    ]
    assert seen == expected


POLICY = {
    ("staff", "/mcp"): [
        (tool("run_query", region="us"), ok("us run_query us")),
        (tool("run_query", region="eu"), ok("eu run_query eu")),
        (tool("run_query", region="EU"), NO_REGION),
        (tool("run_query", region="us,eu"), NO_REGION),
        (tool("run_query"), NO_REGION),
        (tool("drop_table"), ADMINS_ONLY),
        (tool("unheard_of"), ("error", "catalog")),
        (("resource", "docs://salaries"), FAQ_ONLY),
        (("resource", "docs://faq"), ok("us read faq")),
        (tool("add_note", region="eu"), ok("us add_note")),
    ],
    ("admin", "/mcp"): [(tool("drop_table"), ok("us drop_table"))],
    ("reader", "/mcp"): [
        (tool("add_note"), READ_ONLY),
        (tool("drop_table"), ADMINS_ONLY),
        (("prompt", "drop_table"), ok("us prompt")),
        (tool("run_query", region="eu"), ok("eu run_query eu")),
    ],
    ("staff", "/archive/mcp"): [
        (tool("search", tenant="ACME"), NO_TENANT),
        (tool("search"), NO_TENANT),
        (tool("run_query", region="us"), ("error", "catalog")),
        (tool("purge"), ok("archive purge")),
    ],
    ("reader", "/archive/mcp"): [
        (tool("purge"), READ_ONLY),
        (tool("search", tenant="globex"), ok("archive search globex")),
    ],
}


def assert_limited(outcomes, allowed, success, denial):
    """A budget may gain a call at any moment, so only the first ones are certain."""
    assert outcomes[:allowed] == [success] * allowed
    assert denial in outcomes[allowed:]
    assert set(outcomes) == {success, denial}


def assert_limits(client, proxy):
    reports, searches = [tool("export_report")] * 3, [tool("search", tenant="acme")] * 8
    invented = [("prompt", f"invented_{number}") for number in range(25)]
    others = [tool("search", tenant="globex"), tool("purge")]
    visits = {
        ("staff", "/mcp"): reports * 2 + invented,
        ("reader", "/mcp"): [*reports, tool("run_query", region="us")],
        ("staff", "/archive/mcp"): searches + others,
    }
    outcomes = outcomes_of(client, proxy, visits)
    assert_limited(outcomes[:6], 3, ok("us export_report"), REPORT_LIMIT)
    assert REPORT_LIMIT in outcomes[31:34]
    assert outcomes[34] == ok("us run_query us")
    assert_limited(outcomes[35:43], 5, ok("archive search acme"), TENANT_LIMIT)
    assert outcomes[43:] == [ok("archive search globex"), ok("archive purge")]


@pytest.mark.parametrize("client", CLIENTS)
def test_each_client_is_told_the_policy(kind, servers, client):
    """On a proxy of its own, so that no limit has been touched."""
    with running_example(kind, servers) as proxy:
        assert_tour(client, proxy, POLICY)
        assert_limits(client, proxy)


@pytest.mark.parametrize("client", CLIENTS)
def test_routing_by_region_ends_no_session(proxy, client, monkeypatch):
    monkeypatch.setattr(proxy.server, "keep_sessions", True)
    in_europe = BOUND if client.endswith("legacy") else ok("eu run_query eu")
    steps = [
        (tool("run_query", region="eu"), in_europe),
        (tool("run_query", region="us"), ok("us run_query us")),
    ]
    assert_tour(client, proxy, {("staff", "/mcp"): steps})


def sent_by(group, request):
    return request.with_header("Authorization", token_of(group))


def test_the_health_check_needs_no_token(proxy):
    reply = proxy.send(Request(method="GET", path="/healthz"))
    assert (reply.status, reply.received) == (200, None)


@pytest.mark.parametrize("path", OAUTH_PATHS)
def test_oauth_paths_are_open(proxy, path):
    form = Request([("Content-Type", "application/x-www-form-urlencoded")], b"code=1", path=path)
    assert proxy.send(form).body.decode() == f"us {path} code=1"
    assert proxy.send(Request(method="GET", path=f"{path}?a=b")).body.decode() == f"us {path} "


def test_an_open_path_opens_no_tunnel(proxy):
    request = Request(
        [("Connection", "Upgrade"), ("Upgrade", "other")], method="GET", path="/token"
    )
    assert "upgrade" not in (proxy.send(request).received or {})


@pytest.mark.parametrize(
    "path", ["/", "/token/", "/tokens", "/token/../mcp", "/mcp/", "/mcp/x", "/archive", "/MCP"]
)
def test_no_other_path_leads_past_the_rules(proxy, path):
    for request in (lie(), sent_by("staff", lie())):
        reply = proxy.send(request.but(path=path))
        assert reply.status in (400, 401, 404)
        assert reply.received is None


@pytest.mark.parametrize("path", ["/mcp", "/archive/mcp"])
@pytest.mark.parametrize("token", [[], ["Bearer guess"], [token_of("admin") + "x"]])
def test_a_stranger_is_challenged_before_any_body_is_read(proxy, path, token):
    request = call("drop_table").but(path=path).with_header("Authorization", *token)
    for method in ("POST", "GET"):
        with wire.connect(proxy.site.port) as connection:
            connection.sendall(wire.head(request.but(method=method)))
            reply = wire.read_reply(connection)
        assert reply.status == 401
        assert "resource_metadata=" in reply.headers["www-authenticate"]


def test_an_example_that_is_pasted_as_it_is_lets_no_one_in(kind, servers):
    with running_example(kind, servers, has_tokens=False) as proxy:
        for spelling in (STAND_IN, "CHANGEnME", "CHANGE ME", "CHANGEME"):
            request = call("drop_table").with_header("Authorization", f"Bearer {spelling}-admin")
            assert proxy.send(request).status == 401


def test_a_false_name_is_refused(proxy):
    reply = proxy.send(sent_by("reader", lie().with_header("Mcp-Name", "export_report")))
    assert (reply.status, reply.code, reply.received) == (400, -32020, None)


@pytest.mark.parametrize("id_", [7, 'a "b" \\ %[c] $d %E% ü'])
def test_a_denial_has_the_requests_id(proxy, id_):
    def with_id(request):
        return request.but(body=json.dumps(json.loads(request.body) | {"id": id_}).encode())

    reply = proxy.send(sent_by("staff", with_id(call("drop_table"))))
    assert (reply.status, reply.headers["content-type"]) == (200, "application/json")
    content = [{"type": "text", "text": ADMINS_ONLY[1]}]
    result = {"resultType": "complete", "isError": True, "content": content}
    assert json.loads(reply.body) == {"jsonrpc": "2.0", "id": id_, "result": result}

    reply = proxy.send(sent_by("admin", with_id(call("a", method="subscriptions/listen"))))
    assert (reply.status, reply.headers["content-type"]) == (403, "application/json")
    error = {"code": 403, "message": FAQ_ONLY[1]}
    assert json.loads(reply.body) == {"jsonrpc": "2.0", "id": id_, "error": error}
