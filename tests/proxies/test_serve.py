"""`serve`: its flags, its own listing of tools, its modes, its log and its metrics."""

import asyncio
import json
import subprocess
import time
from contextlib import contextmanager

import pytest
import wire
from adapters.serve import PROGRAM, admin, gauge, metrics
from harness import ROOT, free_port, running
from lax_server import LISTING
from manual_server import begin, manual_server
from sdk_server import sdk_server
from test_cases import FRAMINGS, outcome
from test_sdk_clients import EXPECTED, error_between_calls, python, typescript
from test_settings import REPORTED, SECRET_LIE
from wire import call, eventually, legacy_call, lie

PLACEMENT_CASES = [
    json.loads(line)
    for line in (ROOT / "tests/cases/settings/placement.jsonl").read_bytes().splitlines()
]
TOOLS_LIST = call("", method="tools/list").with_header("Mcp-Name")


def with_admin(**settings):
    return {"admin": f"127.0.0.1:{free_port()}", **settings}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "Give after-rules if a proxy or load balancer in front"),
        ("--placement first", "before-rules"),
        ("--placement after-rules --derive all", "derive"),
        ("--placement before-rules --exempt /mcp", "is the MCP endpoint itself"),
        ("--placement before-rules --exempt token", "starts with /"),
        ("--placement before-rules --exempt /token?a", "without a query"),
        ("--placement before-rules --exempt /.well-known/*", "matched exactly"),
        ("--placement before-rules --body-budget 1m", "at least one body"),
        ("--placement before-rules --tools a.json -H A:b", "cannot be used with"),
        ("--placement before-rules -H s3cret", "-H number 1"),
        ("--placement before-rules --admin 127.0.0.1:PORT", "cannot listen on"),
    ],
)
def test_a_wrong_call_is_explained(lax, flags, words):
    command = "serve --listen 127.0.0.1:0 --upstream http://me:s3cret@127.0.0.1:PORT " + flags
    command = [PROGRAM, *command.replace("PORT", str(lax.ports[0])).split()]
    run = subprocess.run(command, capture_output=True, text=True, timeout=wire.TIMEOUT, check=False)
    assert run.returncode == 2
    assert words in run.stderr
    assert "s3cret" not in run.stderr


@pytest.mark.parametrize("derive", sorted({case["derive"] for case in PLACEMENT_CASES}))
def test_the_cases_for_after_rules_hold(lax, derive):
    cases = [c for c in PLACEMENT_CASES if c["derive"] == derive and not c.get("core_only")]
    with running("serve", lax, {"derive": derive, "placement": "after-rules"}) as proxy:
        for framing in FRAMINGS.values():
            outcomes = {case["name"]: outcome(proxy, case, *framing) for case in cases}
            assert outcomes == {case["name"]: case["expect"] for case in cases}


@pytest.fixture(scope="module")
def guarded_sdk():
    """As a newcomer runs it: with no catalog."""
    with sdk_server() as sdk, running("serve", sdk, {"tools": None}) as proxy:
        proxy.logged("listed the upstream's tools")
        yield f"http://127.0.0.1:{proxy.site.port}/mcp"


@pytest.mark.parametrize(
    ("client", "flavour"),
    [(each, era) for each in (python, typescript) for era in ("modern", "legacy")]
    + [(typescript, "v1")],
)
def test_the_official_clients_work(guarded_sdk, client, flavour):
    expected = EXPECTED | {"query": EXPECTED["query"].replace("other", "main")}
    if flavour != "modern":
        expected["announcement"] = "notifications/tools/list_changed"
    assert client(guarded_sdk, flavour) == expected


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_python_client_survives_an_oversized_upload(guarded_sdk, mode):
    error = asyncio.run(error_between_calls(guarded_sdk, mode, {"text": "x" * (24 << 20)}))
    assert "the limit is" in error.message


def answer(visit, status, message):
    """Answers, and makes the proxy open a new connection for whatever it sends next."""
    body = json.dumps({"jsonrpc": "2.0", "id": json.loads(visit.body)["id"], **message}).encode()
    fields = [("Content-Type", "application/json"), ("Content-Length", len(body))]
    head = b"HTTP/1.1 %d -\r\n" % status + wire.field_lines([*fields, ("Connection", "close")])
    visit.send(head + body)


def next_visit(server):
    """Declines each subscription to changes."""
    while (visit := server.accept()).headers["mcp-method"] == "subscriptions/listen":
        answer(visit, 404, {"error": {"code": -32601, "message": "no"}})
    return visit


def give_list(visit, *more):
    tools = LISTING["tools"] + [{"name": name, "inputSchema": {"type": "object"}} for name in more]
    answer(visit, 200, {"result": {"resultType": "complete", "tools": tools, "ttlMs": 600_000}})


@contextmanager
def listing(**settings):
    settings = with_admin(tools=None, min_interval=0.05, header="X-Key: s3cret-key", **settings)
    extra = {"url": "http://me:s3cret-word@127.0.0.1:3000/mcp?key=s3cret-query"}
    with manual_server() as server, running("serve", server, settings, extra=extra) as proxy:
        yield proxy
        assert "s3cret" not in proxy.log()


@pytest.mark.parametrize(
    "settings",
    [{}, {"unknown_tools": "pass"}, {"unknown_tools": "reject"}, {"placement": "after-rules"}],
    ids=str,
)
def test_without_a_list_only_tool_calls_fail(settings):
    tool_call = call("run_query", region="a")
    with listing(**settings) as proxy:
        look = next_visit(proxy.server)
        reply = proxy.send(tool_call)
        assert (reply.status, json.loads(reply.body)["id"]) == (503, 7)
        assert b"the first listing is under way" in reply.body
        assert proxy.send(lie()).code == -32020
        assert [admin(proxy, page).status for page in ("/healthz", "/readyz")] == [200, 503]
        assert gauge(proxy, "catalog_age_seconds") is None

        client = begin(proxy, TOOLS_LIST)
        visit = next_visit(proxy.server)
        answer(visit, 200, {"result": {}})
        assert wire.read_reply(client).status == 200
        assert look.line == "POST /mcp?key=s3cret-query HTTP/1.1"
        assert {"authorization", "x-key"} <= look.headers.keys() - visit.headers.keys()
        assert visit.line == "POST /mcp HTTP/1.1"

        answer(look, 401, {"error": {"code": 1, "message": "private words on s3cret-key"}})
        assert proxy.logged("private words")
        message = json.loads(proxy.send(tool_call).body)["error"]["message"]
        assert "HTTP 401" in message and "give -H" in message
        assert "private" not in message and "127.0.0.1" not in message

        give_list(next_visit(proxy.server))
        eventually(lambda: admin(proxy, "/readyz").status == 200)
        assert proxy.send(tool_call.with_header("Mcp-Param-Region", "b")).code == -32020
        assert gauge(proxy, "catalog_age_seconds") < wire.TIMEOUT


def test_an_unknown_tool_causes_a_look_for_which_no_request_waits():
    with listing() as proxy:
        give_list(next_visit(proxy.server))
        proxy.logged("listed")
        assert proxy.send(call("new")).code == -32602
        look = next_visit(proxy.server)
        assert look.headers["mcp-method"] == "tools/list"
        assert proxy.send(call("new")).code == -32602
        client = begin(proxy, call("deploy"))
        answer(next_visit(proxy.server), 200, {"result": {}})
        assert wire.read_reply(client).status == 200

        with proxy.logging("listed"):
            give_list(look, "new")
        assert proxy.send(call("new").with_header("Mcp-Name")).code == -32020
        begin(proxy, call("new"))
        eventually(lambda: next_visit(proxy.server).headers.get("mcp-name") == "new")


def test_unknown_tools_cause_looks_at_a_bounded_rate(lax):
    """The lax server keeps the latest request that has the tag, which -H gives each look."""
    settings = {"tools": None, "min_interval": 0.25, "header": "X-Test-Request: look"}
    with running("serve", lax, settings) as proxy:
        proxy.logged("listed")
        began, looks = time.monotonic(), []
        while len(looks) < 4:
            assert proxy.send(call("unheard_of")).code == -32602
            look = lax.received.pop("look", None)
            looks += [look] if look and look.lines("Mcp-Method") == ["tools/list"] else []
        assert time.monotonic() - began >= 0.25


def test_report_forwards_what_it_would_refuse_and_changes_no_header(lax):
    with running("serve", lax, {"mode": "report", "body_limit": "300k"}) as proxy:
        for framing in (wire.plain, wire.chunked, wire.http2):
            for request in REPORTED.values():
                received = proxy.send(request, framing).received
                assert (received.body, received.lines("Mcp-Name")) == (request.body, ["ping_host"])
        assert proxy.send(legacy_call("deploy")).received.lines("Mcp-Name") == []
        assert len(proxy.logged("would refuse: reason=")) == 3 * len(REPORTED)


def test_report_needs_no_list():
    with listing(mode="report") as proxy:
        next_visit(proxy.server)
        begin(proxy, call("deploy"))
        assert next_visit(proxy.server).headers["mcp-name"] == "deploy"


def test_off_checks_nothing(lax):
    with running("serve", lax, {"mode": "off", "tools": None}) as proxy:
        assert proxy.send(lie()).received.body == lie().body


HOSTILE = 'a"\nerror: forged\x1b[2J\u202e\\'
HOSTILE_CALL = call(HOSTILE).with_header("Mcp-Name", "b")
HOSTILE_CALL = HOSTILE_CALL.but(body=HOSTILE_CALL.body.replace(b": 7", b": " + b"7" * 200))


def refusal_lines(lax, **settings):
    with running("serve", lax, settings) as proxy:
        with_secrets = SECRET_LIE.with_header("Authorization", "s3cret").but(path="/mcp?s3cret")
        for request in (with_secrets, HOSTILE_CALL, lie().with_header("Host", "s3cret")):
            proxy.send(request)
        lines = proxy.log().splitlines()[-3:]
    assert all(line.isascii() and line.isprintable() for line in lines)
    return lines


def test_a_refusal_is_one_line_of_text_without_values(lax):
    plain, hostile, failed = refusal_lines(lax)
    assert plain == (
        'warning: refused: reason=header_mismatch status=400 method="tools/call" tool="run_query"'
        ' id=7 subject="Mcp-Param-Region" client="127.0.0.1"'
    )
    assert "forged" in hostile and hostile.startswith("warning: refused:")
    assert failed == 'warning: failed: reason=bad_host status=400 client="127.0.0.1"'


def test_a_refusal_is_one_line_of_json(lax):
    plain, hostile, failed = map(json.loads, refusal_lines(lax, log_format="json", log_values="on"))
    assert abs(plain.pop("time") - time.time()) < 600
    assert "c1aimed" in plain.pop("detail")
    assert plain == {
        "level": "warning",
        "message": "refused",
        "reason": "header_mismatch",
        "status": 400,
        "method": "tools/call",
        "tool": "run_query",
        "id": "7",
        "subject": "Mcp-Param-Region",
        "client": "127.0.0.1",
    }
    assert (hostile["tool"], failed["reason"]) == (HOSTILE, "bad_host")


def test_metrics_have_only_labels_that_no_client_can_invent(lax, tmp_path):
    odd, tools = 'a"\\b', tmp_path / "tools.json"
    tools.write_text(
        json.dumps([{"name": name, "inputSchema": {}} for name in (odd, "drop_table")])
    )
    with running("serve", lax, with_admin(tools=tools, unknown_tools="pass")) as proxy:
        for name in ("x", "y"):
            for request in (call(name), call(name, method=name), call(odd), lie()):
                proxy.send(request)
            proxy.send(call(name).with_header("Mcp-Name", "z"))
            proxy.send(lie().but(path="/open"))
        eventually(lambda: gauge(proxy, "requests_under_way") == 0)
        seen = metrics(proxy)
    labels = [
        'method="tools/call",tool="_OTHER",verdict="pass",reason=""',
        'method="_OTHER",tool="",verdict="pass",reason=""',
        r'method="tools/call",tool="a\"\\b",verdict="pass",reason=""',
        'method="tools/call",tool="drop_table",verdict="refuse",reason="header_mismatch"',
        'method="tools/call",tool="_OTHER",verdict="refuse",reason="header_mismatch"',
        'method="",tool="",verdict="unchecked",reason=""',
    ]
    totals = {name: value for name, value in seen.items() if name.startswith("requests_total")}
    assert totals == {f"requests_total{{{each}}}": 2 for each in labels}
    duration = "request_duration_seconds"
    assert seen[f'{duration}_bucket{{{labels[0]},le="120"}}'] == 2
    assert seen[f'{duration}_bucket{{{labels[0]},le="+Inf"}}'] == 2
    assert 0 < seen[f"{duration}_sum{{{labels[0]}}}"] < 2 * wire.TIMEOUT
    assert seen["catalog_age_seconds"] > 0


def test_a_mirror_joins_each_list_and_its_conflicts_are_logged(lax):
    mirror = "deploy/tenant=Tenant:string,run_query/query=Region:string"
    with running("serve", lax, {"tools": None, "mirror": mirror}) as proxy:
        proxy.logged("listed")
        assert proxy.send(call("deploy", tenant="a")).received.lines("Mcp-Param-Tenant") == ["a"]
        assert proxy.send(call("run_query")).status == 500
        assert any("run_query" in line for line in proxy.logged("error:"))
