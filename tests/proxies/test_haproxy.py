"""What only HAProxy has, and the ways in which it could let a bad request through."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import wire
from harness import StartError, running
from wire import call, legacy_call, lie

FRAMINGS = [wire.plain, wire.chunked, wire.http2]
DEFAULT_BUFFERS = {"tune.bufsize 1114112": "", "tune.maxrewrite 32768": ""}
# The module must fail closed by itself, so these tests run without the example's safety net.
NO_NET = {"http-request deny deny_status 500": "#"}


def changed(lax, replace=None, lua="", **options):
    extra = {"replace": NO_NET | (replace or {}), "lua": lua}
    return running("haproxy", lax, extra=extra, **options)


@pytest.fixture(scope="module")
def haproxy(lax):
    with changed(lax) as proxy:
        yield proxy


def with_hidden_call(size):
    """True as far as any buffer reaches; a second message stands at its very end."""
    request = call("ping_host")
    return request.but(body=request.body.ljust(size) + lie().body)


@pytest.mark.parametrize("framing", FRAMINGS)
@pytest.mark.parametrize(("buffers", "size"), [(DEFAULT_BUFFERS, 1_000_000), ({}, 3_000_000)])
def test_a_body_beyond_the_buffer_is_refused(lax, buffers, size, framing):
    with changed(lax, buffers) as proxy:
        reply = proxy.send(with_hidden_call(size), framing)
        assert (reply.status, reply.code, reply.received) == (413, -32600, None)
        assert proxy.logged("tune.bufsize")


@pytest.mark.parametrize("framing", FRAMINGS)
def test_no_size_near_the_buffers_end_is_half_checked(lax, framing):
    with changed(lax, DEFAULT_BUFFERS) as proxy:
        sizes = range(14_400, 16_800, 16)
        assert {proxy.send(with_hidden_call(size), framing).status for size in sizes} == {400, 413}
        assert {proxy.send(call("a").padded(size), framing).status for size in sizes} == {200, 413}


def test_forgetting_to_wait_for_the_body_refuses(lax):
    request = with_hidden_call(1000)
    with (
        changed(lax, {"http-request wait-for-body": "#"}) as proxy,
        wire.connect(proxy.site.port) as connection,
    ):
        connection.sendall(wire.head(request) + request.body[:1000])
        reply = wire.read_reply(connection)
        assert (reply.status, reply.code) == (500, -32603)
        assert proxy.logged("wait-for-body")


def sabotage(*methods):
    """Lua for an action that breaks methods of HAProxy's classes, and a rule to run it."""
    body = " ".join(f"getmetatable({of}).__index.{name} = nil" for of, name in methods)
    lua = f'core.register_action("sabotage", {{ "http-req" }}, function(txn) {body} end)'
    return {"http-request lua.second": "http-request lua.sabotage\n#"}, lua


@pytest.mark.parametrize(
    "method",
    [
        ("txn.f", "internal_htx_has_eom"),
        ("txn.f", "req_body"),
        ("txn.http", "req_set_header"),
        ("txn", "set_var"),
    ],
    ids=lambda method: method[1],
)
def test_a_lua_error_refuses(lax, method):
    with changed(lax, *sabotage(method)) as proxy:
        reply = proxy.send(legacy_call("deploy"))
        assert (reply.status, reply.received) == (500, None)


def test_a_refusal_that_cannot_be_sent_still_refuses(lax):
    with changed(lax, *sabotage(("txn", "done"))) as proxy:
        reply = proxy.send(lie())
        assert (reply.status, reply.received) == (500, None)


def test_the_example_refuses_when_the_action_has_not_run(lax):
    with running("haproxy", lax, extra={"replace": {"http-request lua.mcp_guard": "#"}}) as proxy:
        reply = proxy.send(call("deploy"))
        assert (reply.status, reply.received) == (500, None)


def test_a_derived_header_that_finds_no_room_refuses(lax):
    with changed(lax, DEFAULT_BUFFERS) as proxy:
        reply = proxy.send(legacy_call("run_query", region="r" * 8192))
        assert (reply.status, reply.code, reply.received) == (500, -32603, None)
        assert proxy.logged("tune.maxrewrite")


def test_a_variable_that_finds_no_room_refuses(lax):
    with changed(lax, {"maxconn 500": "tune.vars.txn-max-size 2000"}) as proxy:
        assert proxy.send(call("run_query", region="r")).received
        reply = proxy.send(call("run_query", region="r" * 3000))
        assert (reply.status, reply.received) == (500, None)


def test_commas_split_no_value(haproxy):
    assert haproxy.send(call("safe").with_header("Mcp-Name", "danger,safe")).code == -32020
    assert haproxy.send(call("danger,safe")).variables["name"] == "danger,safe"


@pytest.mark.parametrize("length", [239, 240, 241, 2287, 2288, 2289])
def test_header_lengths_at_the_edges_of_their_encoding(haproxy, length):
    region = "r" * length
    assert haproxy.send(call("run_query", region=region)).variables["param_region"] == region


@pytest.mark.parametrize("framing", [wire.chunked, wire.http2])
def test_only_an_mcp_trailer_is_refused(haproxy, framing):
    harmless = [("X-Sum", "1"), ("X-Other", "2")]
    assert haproxy.send(call("deploy").but(trailers=harmless), framing).received
    for place in range(3):
        trailers = [*harmless[:place], ("Mcp-Name", "drop_table"), *harmless[place:]]
        reply = haproxy.send(call("deploy").but(trailers=trailers), framing)
        assert (reply.status, reply.code, reply.received) == (400, -32600, None)


@pytest.mark.parametrize("loading", ["lua-load-per-thread", "lua-load"])
def test_threads_keep_their_requests_apart(lax, loading):
    with changed(lax, {"lua-load-per-thread": loading}, workers=4) as proxy:

        def region_seen(number):
            reply = proxy.send(legacy_call("run_query", region=str(number)))
            return int(reply.variables["param_region"])

        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(region_seen, range(400))) == list(range(400))


def test_threads_share_one_catalog_also_after_a_fork(lax, shared_folder):
    tools = shared_folder / "shared.json"
    tools.write_text('{"tools": []}')
    forking = {"maxconn 500": "master-worker\n    maxconn 500"}
    with changed(lax, forking, settings={"tools": tools}, workers=4) as proxy:
        before = proxy.log().count(tools.name)
        tools.unlink()
        wire.eventually(lambda: proxy.log().count(tools.name) > before)
        time.sleep(1.2)  # Time for any other thread to say so too.
        assert proxy.log().count(tools.name) == before + 1


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ('"mcp_guard", {}', "mcp_guard is registered twice"),
        ('"a", { derrive = "off" }', "derrive"),
        ('"a", { "off" }', "needs a name"),
        ('"a", { versions = {} }', "versions must be a string"),
        ('"a"', "table expected"),
    ],
)
def test_a_bad_registration_is_explained(lax, arguments, complaint):
    lua = f'require("mcp_guard").register({arguments})'
    with pytest.raises(StartError, match=complaint), changed(lax, lua=lua):
        pass
