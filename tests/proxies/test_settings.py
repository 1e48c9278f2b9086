"""Each setting takes effect under its one name, and report mode changes no request."""

import pytest
import wire
from harness import StartError, running
from wire import VERSION, call, legacy_call, lie

SECRET_LIE = call("run_query", region="s3cret").with_header("Mcp-Param-Region", "c1aimed")


@pytest.fixture(scope="module")
def tuned(kind, lax):
    settings = {
        "versions": f"{VERSION},2027-01-01",
        "unknown_tools": "pass",
        "body_limit": "64k",
        "named_methods": "jobs/get=name",
        "log_values": "on",
    }
    with running(kind, lax, settings) as proxy:
        yield proxy


@pytest.mark.plug_ins
def test_versions(tuned, proxy):
    request = call("deploy").with_header("MCP-Protocol-Version", "2027-01-01")
    request = request.but(body=request.body.replace(VERSION.encode(), b"2027-01-01"))
    assert tuned.send(request).variables["version"] == "2027-01-01"
    assert proxy.send(request).code == -32022


def test_unknown_tools(tuned, proxy):
    assert proxy.send(call("unheard_of")).code == -32602
    assert tuned.send(call("unheard_of")).received


def test_named_methods(tuned, proxy):
    request = call("one", method="jobs/get").with_header("Mcp-Name", "another")
    assert tuned.send(request).code == -32020
    assert proxy.send(request).received


@pytest.mark.parametrize("framing", [wire.plain, wire.chunked, wire.http2])
def test_body_limit(tuned, framing):
    assert tuned.send(call("deploy").padded(1 << 16), framing).received
    reply = tuned.send(call("deploy").padded((1 << 16) + 1), framing)
    assert (reply.status, reply.code, reply.received) == (413, -32600, None)


def test_logs_hold_values_only_if_asked_to(tuned, proxy):
    tuned.send(SECRET_LIE)
    assert tuned.logged("s3cret")
    with proxy.logging("header_mismatch"):
        proxy.send(SECRET_LIE)
    assert "s3cret" not in proxy.log()
    assert "c1aimed" not in proxy.log()


def test_a_log_line_says_what_was_refused_but_has_no_uri(proxy):
    with proxy.logging('status=400 method="tools/call" tool="drop_table" id=7 subject='):
        proxy.send(lie())
    read = call("a", method="resources/read")
    with proxy.logging('method="resources/read" id=7 subject='):
        proxy.send(read.but(body=read.body.replace(b'"name": "a"', b'"uri": "file:///s3cret"')))
    assert "s3cret" not in proxy.log()


@pytest.mark.plug_ins
def test_no_catalog_is_needed(kind, lax):
    with running(kind, lax, {"tools": None}) as proxy:
        assert proxy.send(call("deploy")).received
        assert proxy.send(lie()).code == -32020


@pytest.mark.plug_ins
def test_mirror_needs_no_catalog(kind, lax):
    mirror = "search/where/tenant=Tenant:string,*/region=Region:string"
    with running(kind, lax, {"tools": None, "mirror": mirror}) as proxy:
        for request in (call, legacy_call):
            received = proxy.send(request("search", where={"tenant": "acme"})).received
            assert received.lines("Mcp-Param-Tenant") == ["acme"]
        assert proxy.send(legacy_call("any", region="eu")).variables["param_region"] == "eu"


@pytest.mark.plug_ins
def test_placement(kind, lax):
    with running(kind, lax, {"placement": "after-rules"}) as proxy:
        assert proxy.send(call("deploy")).received
        assert proxy.send(legacy_call("deploy")).variables["reason"] == "header_unverifiable"


def test_a_bad_value_stops_the_proxy_and_is_named(kind, lax):
    with pytest.raises(StartError, match="legacy"), running(kind, lax, {"derive": "sometimes"}):
        pass


@pytest.mark.plug_ins
def test_off_checks_nothing(kind, lax):
    with running(kind, lax, {"mode": "off"}) as proxy:
        reply = proxy.send(lie())
        assert (reply.received.body, reply.variables) == (lie().body, {})


@pytest.fixture(scope="module")
def reporting(kind, lax):
    with running(kind, lax, {"mode": "report", "body_limit": "300k"}) as proxy:
        yield proxy


REPORTED = {
    "lie": lie(),
    "large lie": lie().padded(200_000),
    "refused by its head": lie().with_header("Content-Type", "text/plain"),
    "refused by its first byte": lie().but(body=b"!" * 200_000),
    "over the limit": call("ping_host").padded(3_000_000),
}


@pytest.mark.parametrize("framing", [wire.plain, wire.chunked, wire.http2])
@pytest.mark.parametrize("name", REPORTED)
@pytest.mark.plug_ins
def test_report_forwards_what_it_would_refuse(reporting, name, framing):
    reply = reporting.send(REPORTED[name], framing)
    assert reply.received.body == REPORTED[name].body
    assert reply.received.lines("Mcp-Name") == ["ping_host"]
    assert reply.variables.keys() == {"verdict", "reason"}
    assert reply.variables["verdict"] == "refuse"
    assert reporting.logged(reply.variables["reason"])


@pytest.mark.plug_ins
def test_report_verifies_but_changes_no_header(reporting):
    reply = reporting.send(call("deploy").with_header("Mcp-Name", "=?base64?ZGVwbG95?="))
    assert reply.received.lines("Mcp-Name") == ["=?base64?ZGVwbG95?="]
    assert reply.variables["name"] == "deploy"
    reply = reporting.send(legacy_call("deploy"))
    assert reply.received.lines("Mcp-Name") == []
    assert reply.variables["name"] == "deploy"
