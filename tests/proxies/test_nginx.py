"""nginx's own ways: its phases, redirects, variables and header parser."""

import json
import os
import re
import signal
from contextlib import contextmanager

import pytest
import wire
from harness import StartError, running, save
from lax_server import TOOLS
from wire import Request, call, eventually, legacy_call, lie

OTHER = "proxy_pass http://127.0.0.1:3001;"
ENCODED_DROP = call("drop_table").with_header("Mcp-Name", "=?base64?ZHJvcF90YWJsZQ==?=")
DENIED = "map $mcp_name $denied { drop_table 1; }"


@contextmanager
def nginx(lax, settings=None, recipe=None, **extra):
    with running("nginx", lax, settings, recipe=recipe, extra=extra) as proxy:
        yield proxy
        assert "[alert]" not in proxy.log()


def is_refused(reply):
    return (reply.status, reply.code, reply.received) == (400, -32020, None)


def catalog_with(folder, header):
    schema = {"properties": {"a": {"type": "string", "x-mcp-header": header}}}
    path = folder / "annotated.json"
    path.write_text(json.dumps({"tools": [{"name": "odd", "inputSchema": schema}]}))
    return path


def test_one_directive_turns_it_on(lax):
    with nginx(lax, recipe="on") as proxy:
        assert re.search(r"mcp-header-guard \d+\.\d+\.\d+$", proxy.log(), re.MULTILINE)
        assert proxy.send(call("deploy").padded(2_000_000)).received
        assert is_refused(proxy.send(lie()))
        reply = proxy.send(call("deploy").padded((16 << 20) + 1))
        assert (reply.status, reply.code) == (413, -32600)


WAYS_OUT = {
    "if": f"if ($request_method = POST) {{ {OTHER} }}",
    "limit_except": f"limit_except GET {{ {OTHER} }}",
    "rewrite": "rewrite ^ /elsewhere last;",
    "if and rewrite": "if ($request_method = POST) { rewrite ^ /elsewhere last; }",
    "return": "error_page 418 = @elsewhere; return 418;",
    "error_page to a path": "error_page 418 = /elsewhere; return 418;",
    "deny": "error_page 403 = @elsewhere; deny all;",
    "try_files": "try_files /absent @elsewhere;",
    "try_files to a path": "try_files /absent /elsewhere;",
}
ELSEWHERE = f"location /elsewhere {{ {OTHER} }} location @elsewhere {{ {OTHER} }}"
ON_ANY_ERROR = "error_page 400 403 405 413 415 500 = @elsewhere; recursive_error_pages on;"


@pytest.mark.parametrize("way", WAYS_OUT)
def test_only_a_checked_body_leaves_a_guarded_location(lax, way):
    with nginx(lax, server=ELSEWHERE, location=WAYS_OUT[way]) as proxy:
        for size in (0, 100_000):
            assert is_refused(proxy.send(lie().padded(size)))
            reply = proxy.send(ENCODED_DROP.padded(size))
            assert reply.received.port == proxy.site.other_upstream
            assert reply.received.body == ENCODED_DROP.padded(size).body
            assert reply.received.lines("Mcp-Name") == ["drop_table"]
            assert reply.variables["name"] == "drop_table"


@pytest.mark.parametrize("framing", [wire.plain, wire.chunked, wire.http2])
def test_error_page_does_not_take_a_refusal(lax, framing):
    refused = {
        400: lie(),
        405: lie().but(method="PUT"),
        413: call("deploy").padded(100_000),
        415: lie().with_header("Content-Type", "text/plain"),
    }
    with nginx(lax, {"body_limit": "1k"}, server=ELSEWHERE, location=ON_ANY_ERROR) as proxy:
        for status, request in refused.items():
            reply = proxy.send(request, framing)
            assert (reply.status, reply.received) == (status, None)
            assert reply.headers["content-type"] == "application/json"
            assert reply.code < 0


@pytest.mark.parametrize("page", ["= @elsewhere", "= /elsewhere", "@elsewhere"])
@pytest.mark.parametrize("ending", [b"zz\r\n", b"fff\r\n "], ids=["bad chunk", "too large"])
def test_error_page_does_not_take_a_body_that_was_read_in_part(lax, page, ending):
    def cut_short(site, request):
        first = b"%x\r\n%b\r\n" % (len(request.body), request.body)
        pieces = [wire.head(request, ("Transfer-Encoding", "chunked")), first, ending]
        return wire.exchange(site.port, request, pieces, pause=0.05)

    location = f"client_max_body_size 1k; error_page 400 413 {page};"
    with nginx(lax, server=ELSEWHERE, location=location) as proxy:
        reply = proxy.send(lie(), cut_short)
        assert (reply.status in (400, 413), reply.received) == (True, None)


def test_error_page_does_not_take_an_http2_body_that_was_read_in_part(lax):
    location = "client_max_body_size 100k; error_page 413 = @elsewhere;"
    with nginx(lax, server=ELSEWHERE, location=location) as proxy:
        reply = proxy.send(lie().padded(300_000), wire.http2)
        assert (reply.status in (400, 413), reply.received) == (True, None)


def test_a_body_without_end_is_cut_off(lax):
    with nginx(lax, {"body_limit": "1k"}) as proxy:
        pieces = [wire.head(lie(), ("Transfer-Encoding", "chunked")), b"fffffff\r\n" + b" " * 2000]
        reply = wire.exchange(proxy.site.port, lie(), pieces)
        assert (reply.status, reply.code, reply.headers["connection"]) == (413, -32600, "close")


def test_a_refusal_keeps_the_connection(lax):
    requests = [lie(), lie().with_header("Content-Type", "text/plain"), call("deploy")]
    with nginx(lax) as proxy, wire.connect(proxy.site.port) as connection:
        for request, status in zip(requests, [400, 415, 200], strict=True):
            connection.sendall(wire.head(request) + request.body)
            assert wire.read_reply(connection).status == status


def test_a_body_that_is_refused_by_its_length_is_not_asked_for(lax):
    request = call("deploy").padded(2000).with_header("Expect", "100-continue")
    with nginx(lax, {"body_limit": "1k"}) as proxy, wire.connect(proxy.site.port) as connection:
        connection.sendall(wire.head(request))
        assert connection.recv(12) == b"HTTP/1.1 413"


def failing_over(streaming=""):
    """An unguarded location that reads the body, meets a dead upstream and turns to the guard."""
    return f"""
        location /first {{
            {streaming}
            error_page 502 = @guarded;
            proxy_pass http://unix:absent.sock;
        }}
        location @guarded {{ mcp_guard on; {OTHER} }}
    """


@pytest.mark.parametrize("size", [0, 300_000], ids=["in memory", "in a file"])
def test_a_body_that_was_read_earlier_is_checked(lax, size):
    late_name = {"arguments": {"region": "a"}, "name": "run_query"}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": late_name}
    read_twice = legacy_call("").but(body=json.dumps(message).encode(), path="/first").padded(size)
    with nginx(lax, server=failing_over()) as proxy:
        assert is_refused(proxy.send(lie().but(path="/first").padded(size)))
        received = proxy.send(read_twice).received
        assert (received.body, received.lines("Mcp-Param-Region")) == (read_twice.body, ["a"])


def test_a_body_that_was_streamed_earlier_is_refused(lax):
    def unfinished(site, request):
        head = wire.head(request, ("Content-Length", len(request.body) + 10))
        return wire.exchange(site.port, request, [head + request.body])

    with nginx(lax, server=failing_over("proxy_request_buffering off;")) as proxy:
        reply = proxy.send(call("deploy").but(path="/first"), unfinished)
        assert (reply.status, reply.code, reply.received) == (500, -32603, None)
        assert proxy.logged("without keeping all of it")


def test_unbuffered_proxying_still_waits_for_the_verdict(lax):
    with nginx(lax, location="proxy_request_buffering off;") as proxy:
        assert is_refused(proxy.send(lie().padded(300_000), wire.chunked))
        assert proxy.send(call("deploy").padded(300_000), wire.chunked).received


def test_a_location_with_other_settings_checks_again(lax):
    unmirrored = call("run_query", region="a").with_header("Mcp-Param-Region")
    strict = f'location /strict {{ mcp_guard on; mcp_guard_tools "{TOOLS}"; {OTHER} }}'
    for first in ({"tools": None}, {"mode": "report"}):
        with nginx(lax, first, server=strict, location="rewrite ^ /strict last;") as proxy:
            assert is_refused(proxy.send(unmirrored))
            assert proxy.send(call("run_query", region="a")).variables["param_region"] == "a"


def test_settings_are_inherited_one_by_one(lax):
    server = f"""
        mcp_guard on;
        location /outer {{
            mcp_guard_derive off;
            {OTHER}
            location /outer/inner {{ mcp_guard_body_limit 1k; {OTHER} }}
            location /outer/bare {{ mcp_guard_tools ""; {OTHER} }}
        }}
    """
    http = "mcp_guard_named_methods jobs/get=name jobs/stop=name;"
    unmirrored = call("run_query", region="a").with_header("Mcp-Param-Region")
    probes = [legacy_call("deploy"), call("deploy").padded(2000), unmirrored]
    probes.append(call("one", method="jobs/stop").with_header("Mcp-Name", "another"))
    with nginx(lax, http=http, server=server) as proxy:

        def statuses(path):
            return [proxy.send(probe.but(path=path)).status for probe in probes]

        assert statuses("/outer") == [400, 200, 400, 400]
        assert statuses("/outer/inner") == [400, 413, 400, 400]
        assert statuses("/outer/bare") == [400, 200, 200, 400]
        assert statuses("/open") == [200] * 4
        assert statuses("/no-such-location") == [404, 404, 400, 400]


@pytest.mark.parametrize(
    ("directives", "complaint"),
    [
        ("mcp_guard maybe;", r"on, report or off.* in .*nginx\.conf:\d+"),
        ("mcp_guard_body_limit lots;", r"body_limit must be a size.* in .*nginx\.conf:\d+"),
        ("mcp_guard on; mcp_guard off;", "is duplicate"),
        ("mcp_guard on; mcp_guard_tools absent.json;", r"/absent\.json.*No such file"),
    ],
)
def test_a_bad_directive_is_named(lax, directives, complaint):
    with pytest.raises(StartError, match=complaint), nginx(lax, server=directives):
        pass


def test_error_pages_work_in_a_guarded_server(lax):
    server = """
        mcp_guard on;
        error_page 413 502 /sorry;
        location /sorry { return 200 sorry; }
        location /down { client_max_body_size 1k; proxy_pass http://unix:absent.sock; }
    """
    with nginx(lax, server=server) as proxy:
        for size, status in [(0, 502), (2000, 413)]:
            reply = proxy.send(call("deploy").but(path="/down").padded(size))
            assert (reply.status, reply.body) == (status, b"sorry")


def test_server_rules_run_once_where_no_location_matches(lax):
    server = "set $runs x$runs; add_header X-Runs $runs always; uninitialized_variable_warn off;"
    with nginx(lax, server=server) as proxy:
        assert proxy.send(Request(method="GET", path="/no-such-location")).headers["x-runs"] == "x"


@pytest.mark.parametrize("early", ["$denied", "$mcp_name$denied", "$http_mcp_name"])
def test_a_value_that_was_read_before_the_check_is_not_kept(lax, early):
    location = "if ($denied) { return 403 $http_mcp_name$kept; }"
    server = f"set $kept !; set $early {early};"
    with nginx(lax, http=DENIED, server=server, location=location) as proxy:
        reply = proxy.send(ENCODED_DROP)
        assert (reply.status, reply.body) == (403, b"drop_table!")


def test_a_rule_in_the_server_block_is_pointed_out_once(lax):
    with nginx(lax, http=DENIED, server="if ($denied) { return 403; }") as proxy:
        assert [proxy.send(call("deploy")).status for _ in range(2)] == [200, 200]
        assert len(proxy.logged("$mcp_name is empty in the rules of a server block")) == 1
    with nginx(lax, server="return 204;") as proxy:
        assert proxy.send(call("deploy")).variables == {}
        assert "server block" not in proxy.log()


def test_a_value_that_is_read_while_the_location_is_found_is_pointed_out(lax):
    location = "client_max_body_size 1; error_page 413 /open/$mcp_name;"
    with nginx(lax, location=location) as proxy:
        assert proxy.send(call("deploy")).status == 413
        assert "$mcp_name is empty while nginx finds the location" in proxy.log()


def test_auth_request_sees_the_variables_and_is_not_checked(lax):
    server = """
        mcp_guard on;
        mcp_guard_derive off;
        location /auth { if ($denied) { return 403; } return 204; }
    """
    with nginx(lax, http=DENIED, server=server, location="auth_request /auth;") as proxy:
        assert proxy.send(call("deploy")).received.body == call("deploy").body
        assert proxy.send(ENCODED_DROP).status == 403


def test_a_guarded_mirror_gets_only_checked_bodies(lax):
    server = f"""
        location /mirrored {{ mirror /copy; proxy_pass http://127.0.0.1:3000; }}
        location /copy {{
            mcp_guard on;
            proxy_set_header X-Test-Request copy-$mcp_verdict;
            {OTHER}
        }}
    """
    with nginx(lax, server=server) as proxy:
        assert proxy.send(lie().but(path="/mirrored")).received
        assert proxy.logged("refused: reason=header_mismatch")
        original = proxy.send(ENCODED_DROP.but(path="/mirrored")).received
        assert original.lines("Mcp-Name") == ["=?base64?ZHJvcF90YWJsZQ==?="]
        assert eventually(lambda: lax.received.get("copy-pass")).lines("Mcp-Name") == ["drop_table"]
        assert "copy-refuse" not in lax.received


def test_edits_leave_the_other_headers_in_order(lax):
    fillers = [(f"X-{number}", str(number)) for number in range(45)]
    with nginx(lax) as proxy:
        # nginx keeps headers in blocks of 20.
        for at in (0, 14, 15, 16, 45):
            lines = [*fillers[:at], ENCODED_DROP.headers[-1], *fillers[at:]]
            received = proxy.send(
                ENCODED_DROP.but(headers=ENCODED_DROP.headers[:-1] + lines)
            ).received
            assert [line for line in received.headers.items() if line[0][2:].isdigit()] == fillers
            assert received.lines("Mcp-Name") == ["drop_table"]


def test_a_request_may_lose_its_only_header(lax):
    with nginx(lax) as proxy, wire.connect(proxy.site.port) as connection:
        connection.sendall(b"GET /mcp HTTP/1.0\r\nMcp-Name: a\r\n\r\n")
        assert wire.read_reply(connection).status == 200
        assert lax.received[None].lines("Mcp-Name") == []


@pytest.mark.parametrize("early", ["", "if ($hop) {}"], ids=["read late", "read early"])
def test_the_usual_websocket_lines_open_no_tunnel(lax, early):
    http = "map $http_upgrade $hop { '' close; default upgrade; }"
    server = "proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $hop;"
    request = Request([("Upgrade", "h2c")], method="GET")
    with nginx(lax, http=http, server=server + early) as proxy:
        assert proxy.send(request.but(path="/open")).received.lines("Upgrade") == ["h2c"]
        received = proxy.send(request).received
        assert (received.lines("Upgrade"), received.lines("Connection")) == ([], ["close"])


def test_tabs_around_a_value_do_not_reach_a_rule(lax):
    with nginx(lax, location="if ($http_mcp_name = drop_table) { return 403; }") as proxy:
        assert (
            proxy.send(call("drop_table").with_header("Mcp-Name", "\tdrop_table\t")).status == 403
        )


def test_an_underscore_cannot_override_a_header(lax):
    request = call("drop_table")
    request = request.but(headers=[("Mcp_Name", "ping_host"), *request.headers])
    with nginx(lax) as proxy:
        assert is_refused(proxy.send(request))


@pytest.mark.parametrize(
    ("header", "cure"),
    [("tenant_id", "underscores_in_headers on"), ("a_b.c", "ignore_invalid_headers off")],
)
def test_a_header_that_nginx_drops_is_named_with_its_cure(lax, shared_folder, header, cure):
    settings = {"tools": catalog_with(shared_folder, header)}
    request = call("odd", a="1").with_header(f"Mcp-Param-{header}", "1")
    with nginx(lax, settings, bare=True) as proxy:
        (line,) = proxy.logged(cure)
        assert f"Mcp-Param-{header}" in line and '"odd"' in line
        assert is_refused(proxy.send(request))
        catalog_with(shared_folder, f"new-{header}")
        assert proxy.logged(f"Mcp-Param-new-{header}; set `{cure}`")
    catalog_with(shared_folder, header)
    with nginx(lax, settings, bare=True, http=f"{cure};") as proxy:
        assert proxy.send(request).received.lines(f"Mcp-Param-{header}") == ["1"]
        assert "drops" not in proxy.log()


def test_memory_that_served_a_small_catalog_grows_for_a_large_one(lax, shared_folder):
    values = {f"p{number}": str(number % 10) * 8000 for number in range(32)}
    schema = {"properties": {key: {"type": "string", "x-mcp-header": key} for key in values}}
    wide = shared_folder / "wide.json"
    wide.write_text(json.dumps([{"name": "wide", "inputSchema": schema}]))
    with running("nginx", lax, {"tools": None}, second={"tools": str(wide)}) as proxy:
        assert proxy.send(call("deploy")).received
        received = proxy.send(legacy_call("wide", **values).but(path="/second")).received
        assert {key: received.headers[f"Mcp-Param-{key}"] for key in values} == values


def test_a_request_under_way_keeps_its_catalog(lax, shared_folder):
    request = call("odd", a="1").with_header("Mcp-Param-Old", "1")
    with (
        nginx(lax, {"tools": catalog_with(shared_folder, "Old")}) as proxy,
        wire.connect(proxy.site.port) as connection,
    ):
        connection.sendall(wire.head(request) + request.body[:10])
        assert proxy.send(request).received
        catalog_with(shared_folder, "New")
        eventually(lambda: proxy.send(request).status == 400)
        connection.sendall(request.body[10:])
        assert wire.read_reply(connection).status == 200


def test_reloads_keep_the_guard_and_its_following(lax, shared_folder):
    request = call("odd", a="1").with_header("Mcp-Param-Old", "1")
    tools = catalog_with(shared_folder, "Old")
    with nginx(lax, {"tools": tools}) as proxy:
        assert proxy.send(request).received
        proxy.process.send_signal(signal.SIGHUP)
        assert proxy.logged("exited with code 0")
        tools.write_text("{")
        proxy.process.send_signal(signal.SIGHUP)
        assert proxy.logged("[emerg]")
        assert proxy.send(request).received
        catalog_with(shared_folder, "New")
        eventually(lambda: proxy.send(request).status == 400)


def test_a_replaced_worker_never_goes_back_to_the_first_catalog(lax, shared_folder):
    def replace_worker():
        worker = proxy.logged("start worker process ")[-1].split()[-1]
        with proxy.logging("start worker process "):
            os.kill(int(worker), signal.SIGKILL)

    old, new = (call("odd", a="1").with_header(f"Mcp-Param-{name}", "1") for name in ("Old", "New"))
    tools = catalog_with(shared_folder, "Old")
    with running("nginx", lax, {"tools": tools}) as proxy:
        assert proxy.send(old).received
        catalog_with(shared_folder, "New")
        eventually(lambda: proxy.send(new).received)
        replace_worker()
        assert (proxy.send(old).status, proxy.send(new).status) == (400, 200)

        with proxy.logging("the last good catalog stays"):
            save(tools, "{")
        start = proxy.log_len()
        replace_worker()
        assert (proxy.send(old).status, proxy.send(new).status) == (400, 400)
        assert proxy.send(call("any", method="prompts/get")).received
        assert "refuses every tool call" in proxy.log(start)
        assert "stays" not in proxy.log(start)

        catalog_with(shared_folder, "New")
        eventually(lambda: proxy.send(new).received)
