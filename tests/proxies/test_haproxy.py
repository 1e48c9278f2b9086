"""What only HAProxy has, and the ways in which it could let a bad request through."""

import json
import os
import re
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import wire
from adapters.haproxy import LAST_RULE
from harness import StartError, adapter, running, save, site_for
from lax_server import lax_server
from three_servers.proxy import running_example, token_of
from three_servers.servers import Servers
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
    with changed(lax, settings={"unknown_tools": "pass"}) as proxy:
        yield proxy


def with_hidden_call(size):
    """True as far as any buffer reaches; a second message stands at its very end."""
    request = call("ping_host")
    return request.but(body=request.body.ljust(size) + lie().body)


@pytest.mark.parametrize("framing", FRAMINGS)
@pytest.mark.parametrize(("buffers", "size"), [(DEFAULT_BUFFERS, 1_000_000), ({}, 3_000_000)])
def test_a_body_beyond_the_buffer_is_refused(lax, buffers, size, framing):
    with changed(lax, buffers, settings={"body_limit": "16m"}) as proxy:
        reply = proxy.send(with_hidden_call(size), framing)
        assert (reply.status, reply.code, reply.received) == (413, -32600, None)
        assert proxy.logged("tune.bufsize")


@pytest.mark.parametrize("framing", FRAMINGS)
def test_no_size_near_the_buffers_end_is_half_checked(lax, framing):
    with changed(lax, DEFAULT_BUFFERS) as proxy:
        sizes = range(14_400, 16_800, 16)
        assert {proxy.send(with_hidden_call(size), framing).status for size in sizes} == {400, 413}
        assert {proxy.send(call("deploy").padded(size), framing).status for size in sizes} == {
            200,
            413,
        }


@pytest.mark.parametrize("chunked", [False, True], ids=["sized", "chunked"])
def test_forgetting_to_wait_for_the_body_refuses(lax, chunked):
    request = with_hidden_call(1000)
    pieces = wire.chunked_pieces(request, 1000) if chunked else [wire.head(request), request.body]
    with (
        changed(lax, {"http-request wait-for-body": "#"}) as proxy,
        wire.connect(proxy.site.port) as connection,
    ):
        connection.sendall(pieces[0] + (pieces[1] if chunked else request.body[:1000]))
        reply = wire.read_reply(connection)
        assert (reply.status, reply.code) == (500, -32603)
        assert proxy.logged("wait-for-body")


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        (call("deploy").padded((1 << 20) + 1), 413),
        (call("deploy").padded(100_000).with_header("Content-Type", "text/plain"), 415),
        (call("deploy").padded(100_000).but(method="PUT"), 405),
    ],
    ids=["length", "type", "method"],
)
def test_a_large_upload_is_refused_by_its_head_and_then_discarded(haproxy, request_, status):
    with wire.connect(haproxy.site.port) as connection:
        connection.sendall(wire.head(request_))
        reply = wire.read_reply(connection)
        assert (reply.status, reply.code) == (status, -32600)
        assert reply.variables["verdict"] == "refuse"
        assert ("allow" in reply.headers) == (status == 405)
        connection.sendall(request_.body + wire.head(lie()) + lie().body)
        assert wire.read_reply(connection).code == -32020


def test_a_client_may_leave_while_its_upload_is_discarded(haproxy):
    def descriptors():
        return len(os.listdir(f"/proc/{haproxy.process.pid}/fd"))

    before, request = descriptors(), call("deploy").padded(2_000_000)
    for sent in (0, 1, 100_000):
        with wire.connect(haproxy.site.port) as connection:
            connection.sendall(wire.head(request) + request.body[:sent])
            assert wire.read_reply(connection).status == 413
    wire.eventually(lambda: descriptors() <= before)


def test_an_http2_upload_is_refused_by_its_head(haproxy):
    client = wire.Http2(haproxy.site)
    with client.socket:
        client.begin(call("deploy").with_header("Content-Length", "2000000"), end=False)
        assert client.read_reply().status == 413


def test_without_the_rule_for_heads_the_action_refuses(lax):
    with changed(lax, {"http-request use-service": "#"}) as proxy:
        reply = proxy.send(call("deploy").padded((1 << 20) + 1))
        assert (reply.status, reply.code, reply.received) == (413, -32600, None)


@pytest.mark.parametrize("between", ["", "http-request unset-var(txn.mcp_verdict)"])
def test_a_second_check_replaces_every_variable(lax, between):
    first = "http-request lua.second if { path /second }"
    rules = f"http-request lua.mcp_guard\n{between}\n{first}\n"
    options = {"settings": {"mode": "report"}, "second": {"tools": "", "derive": "off"}}
    replace = {first: rules, "http-request lua.mcp_guard if": "#"}
    with changed(lax, replace, **options) as proxy:

        def variables(request):
            return proxy.send(request.but(path="/second")).variables

        assert variables(legacy_call("run_query", region="a")).keys() == {"verdict", "reason"}
        # Only the first check has a catalog, by which it verifies the region or refuses.
        query = call("run_query", region="a")
        for request in (query, query.with_header("Mcp-Param-Region", "b")):
            assert variables(request).keys() == {"verdict", "method", "name", "version"}


def test_only_the_listed_variables_are_set(lax):
    rule = "http-response set-header X-Name %[lua.name]"
    fetch = 'core.register_fetches("name", function(txn) return txn:get_var("txn.mcp_name") end)'
    extra = {"replace": {LAST_RULE: f"    {rule}\n{LAST_RULE}"}, "lua": fetch}
    with running("haproxy", lax, recipe="few-variables", extra=extra) as proxy:
        assert proxy.send(call("drop_table")).received is None
        assert proxy.send(lie()).code == -32020
        reply = proxy.send(call("deploy"))
        assert reply.received
        assert "deploy" not in reply.headers.get("x-name", "")


@pytest.mark.parametrize(
    ("line", "variable"),
    [
        ("http-request deny if { var(txn.mcp_param_region) -m str eu }", "param_region"),
        ('log-format "# %[var(txn.mcp_tool)] %[var(txn.mcp_name)]"', "name"),
        ("http-request deny if { var(txn.mcp_tol) -m str deploy }", "tol"),
    ],
)
def test_haproxy_does_not_start_with_a_rule_on_a_variable_that_is_left_out(lax, line, variable):
    extra = {
        "replace": {LAST_RULE: f"    # txn.mcp_era\n    {line}\n    # txn.mcp_era\n{LAST_RULE}"}
    }
    with (
        pytest.raises(StartError, match=f"uses txn.mcp_{variable}, which .* leaves out"),
        running("haproxy", lax, recipe="few-variables", extra=extra),
    ):
        pass


def before_the_guard(lua):
    """A rule, and its action, which runs this Lua."""
    action = f'core.register_action("sabotage", {{ "http-req" }}, function(txn) {lua} end)'
    return {"http-request lua.second": "http-request lua.sabotage\n#"}, action


def sabotage(*methods):
    """Breaks methods of HAProxy's classes."""
    body = " ".join(f"getmetatable({of}).__index.{name} = nil" for of, name in methods)
    return before_the_guard(body)


@pytest.mark.parametrize(
    "method",
    [
        ("txn.f", "fc_http_major"),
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


DEVELOPERS_FETCHES = ["has_eom", "nbblks", "blk_type", "blk_hdrname"]
FETCHES = "debug.getregistry().Fetches.__index"


def test_a_sized_http1_request_needs_no_fetch_for_developers(lax):
    remove_all = f"""
        for name in pairs({FETCHES}) do
            if name:find("^internal") then {FETCHES}[name] = nil end
        end"""
    with changed(lax, *before_the_guard(remove_all)) as proxy:
        assert proxy.send(call("deploy")).received
        assert proxy.send(wire.Request(method="GET")).received
        assert proxy.send(with_hidden_call(1000)).status == 400
        for framing in (wire.chunked, wire.http2):
            reply = proxy.send(call("deploy"), framing)
            assert (reply.status, reply.received) == (500, None)


@pytest.mark.parametrize("answer", ["nil", "'new'"])
@pytest.mark.parametrize("fetch", DEVELOPERS_FETCHES[:3])
def test_a_fetch_for_developers_that_has_changed_refuses(lax, fetch, answer):
    change = f"{FETCHES}.internal_htx_{fetch} = function() return {answer} end"
    with changed(lax, *before_the_guard(change)) as proxy:
        reply = proxy.send(call("deploy").but(trailers=[("Mcp-Name", "a")]), wire.chunked)
        assert (reply.status, reply.received) == (500, None)


@pytest.mark.parametrize("fetch", DEVELOPERS_FETCHES)
def test_haproxy_does_not_start_without_a_fetch_for_developers(lax, fetch):
    lua = f'{FETCHES}.internal_htx_{fetch} = nil require("mcp_guard").register("a", {{}})'
    with pytest.raises(StartError, match=f"lacks the fetch .*{fetch}"), changed(lax, lua=lua):
        pass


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


def test_variables_are_set_all_or_none(lax):
    scarce = {"maxconn 500": "tune.vars.txn-max-size 2000", "http-request lua.second": "#"}
    with changed(lax, scarce, settings={"mode": "report"}) as proxy:
        variables = proxy.send(call("run_query", region="r" * 3000)).variables
        assert variables == {"verdict": "refuse", "reason": "internal_error"}


def test_lua_in_an_after_response_rule_does_not_crash_haproxy(lax):
    rule = "http-after-response set-header X-Lua %[lua.one]"
    fetch = 'core.register_fetches("one", function() return "1" end)'
    with changed(lax, {LAST_RULE: f"{rule}\n{LAST_RULE}"}, fetch) as proxy:
        reply = proxy.send(lie())
        assert (reply.status, reply.received) == (400, None)
        assert proxy.send(call("deploy").padded(2_000_000)).status == 413
        cure = proxy.logged("http-after-response")[0].split("`")[1]
    with changed(lax, {LAST_RULE: f"{rule} {cure}\n{LAST_RULE}"}, fetch) as proxy:
        assert proxy.send(lie()).code == -32020
        assert proxy.send(call("deploy")).headers["x-lua"] == "1"
        assert "http-after-response" not in proxy.log()


def test_the_example_can_be_checked_from_its_own_folder(lax):
    with site_for(lax, recipe="deny") as site:
        adapter("haproxy").command(site)
        subprocess.run(["haproxy", "-c", "-f", "haproxy.cfg"], cwd=site.folder, check=True)


def test_commas_split_no_value(haproxy):
    assert haproxy.send(call("safe").with_header("Mcp-Name", "danger,safe")).code == -32020
    assert haproxy.send(call("danger,safe")).variables["name"] == "danger,safe"


@pytest.mark.parametrize("length", [239, 240, 241, 2287, 2288, 2289])
def test_header_lengths_at_the_edges_of_their_encoding(haproxy, length):
    region = "r" * length
    assert haproxy.send(call("run_query", region=region)).variables["param_region"] == region


def test_a_trailer_beyond_the_buffer_is_refused(lax):
    trailers = [("X-Long", "x" * 8000), ("Mcp-Name", "drop_table")]
    with changed(lax, DEFAULT_BUFFERS) as proxy:
        reply = proxy.send(call("deploy").padded(8000).but(trailers=trailers), wire.chunked)
        assert (reply.status, reply.received) == (413, None)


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
        assert len(re.findall(r"mcp-header-guard \d+\.\d+", proxy.log())) == 1
        before = proxy.log().count(tools.name)
        tools.unlink()
        wire.eventually(lambda: proxy.log().count(tools.name) > before)
        time.sleep(1.2)  # Time for any other thread to say so too.
        assert proxy.log().count(tools.name) == before + 1


@pytest.mark.parametrize("forks", [False, True], ids=["alone", "forked"])
def test_the_catalog_is_followed_despite_the_ban_on_new_threads(lax, shared_folder, forks):
    tools = shared_folder / "followed.json"
    save(tools, '[{"name": "before", "inputSchema": {}}]')
    # The ban does not bind root.
    as_nobody = {"maxconn 500": "maxconn 500\n    user nobody"} if os.geteuid() == 0 else {}
    with changed(lax, as_nobody, settings={"tools": tools}, reloadable=forks) as proxy:
        assert proxy.send(call("before")).received
        save(tools, '[{"name": "after", "inputSchema": {}}]')
        wire.eventually(lambda: proxy.send(call("after")).received)
        assert "no thread" not in proxy.log()


def test_large_buffers_as_advised(lax):
    """The advice has a branch for each version, so put a newer HAProxy on PATH to try the other."""
    with site_for(lax) as site:
        sizes, wait = adapter("haproxy").recipe_parts(site, "large-buffers")
    longest = "r" * 8192
    replace = {
        "    tune.bufsize 1114112\n": sizes,
        "    http-request wait-for-body time 60s\n": wait,
    }
    with changed(lax, replace, settings={"unknown_tools": "pass"}) as proxy:
        assert proxy.send(call(longest)).received
        for size in (9_000, 20_000, 32_500, 33_000, 70_000, 1 << 20):
            for framing in FRAMINGS:
                derived = proxy.send(legacy_call(longest).padded(size), framing).received
                assert derived.lines("Mcp-Name") == [longest]
                assert proxy.send(with_hidden_call(size - 400), framing).status == 400
        for framing in FRAMINGS:
            assert proxy.send(with_hidden_call(3_000_000), framing).status == 413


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


def test_a_routes_own_catalog_comes_before_routing_by_parameter(lax):
    with running("haproxy", lax, recipe="route-by-param per-route") as proxy:
        for region, port in zip(["us-west1", "eu-west1"], lax.ports, strict=True):
            request = call("run_query", region=region).but(path="/billing")
            assert proxy.send(request).received.port == port


def test_another_method_can_be_limited_too(lax):
    rule = 'http-request deny "${ERROR_429[*]}Slow down, please.${END_ERROR}"'
    extra = {"replace": {LAST_RULE: f"{rule}\n{LAST_RULE}"}}
    with running("haproxy", lax, recipe="deny", extra=extra) as proxy:
        reply = proxy.send(call("greet", method="prompts/get"))
    error = {"code": 429, "message": "Slow down, please."}
    assert (reply.status, reply.received) == (429, None)
    assert json.loads(reply.body) == {"jsonrpc": "2.0", "id": 7, "error": error}


def test_the_site_counts_each_tool_under_a_bounded_label(shared_folder):
    catalog = '[{"name": "add_note", "inputSchema": {}}, {"name": "search", "inputSchema": {}}]'
    for name in ("tools.json", "archive.json"):
        save(shared_folder / name, catalog)
    admitting = {"replace_in_lua": {'"regions", {': '"regions", { unknown_tools = "pass",'}}
    with lax_server() as lax:
        servers = Servers(shared_folder, [*lax.ports, lax.ports[0]], received=lax.received)
        with running_example("haproxy", servers, extra=admitting) as proxy:
            for request in [
                *map(call, ["add_note", "add_note", "search", "invented", "made_up"]),
                call("add_note", method="prompts/get"),
            ]:
                assert proxy.send(request.with_header("Authorization", token_of("staff"))).received
            assert proxy.logged('mcp.method.name=tools/call gen_ai.tool.name="_OTHER"')
            with socket.socket(socket.AF_UNIX) as admin:
                admin.connect(str(proxy.site.folder / "admin.sock"))
                admin.sendall(b"show table gen_ai.tool.name\n")
                table = admin.makefile().read()
    counts = dict(re.findall(r"key=(\S+) .* http_req_cnt=(\d+)", table))
    assert counts == {"add_note": "2", "search": "1", "_OTHER": "2"}
