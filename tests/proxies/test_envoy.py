"""How a request's body, trailers and verdict make their way through Envoy."""

import json
import subprocess
import tomllib
from collections import Counter
from functools import partial
from itertools import product

import pytest
import wire
from adapters.envoy import TYPES, VERSIONS, admin, filter_config
from harness import ROOT, StartError, free_port, running
from lax_server import TAG
from wire import Request, call, legacy_call, lie

SUM = [("X-Sum", "1")]
UPGRADE = [("Connection", "Upgrade"), ("Upgrade", "websocket")]


def as_in_a_mesh(manager):
    manager["proxy_100_continue"] = True
    manager["upgrade_configs"] = [{"upgrade_type": "websocket"}]
    manager["delayed_close_timeout"] = "0.1s"  # A second by default.


@pytest.fixture(scope="module", params=VERSIONS)
def envoy(lax, request):
    """Each version, with /second in report mode."""
    extra = {"version": request.param, "admin_port": free_port(), "edit": as_in_a_mesh}
    with running("envoy", lax, second={"mode": "report"}, extra=extra) as proxy:
        yield proxy


def test_each_version_is_the_one_that_it_is_said_to_be(envoy):
    version = envoy.site.extra["version"]
    assert f"/{version}." in subprocess.check_output([VERSIONS[version], "--version"], text=True)
    assert ("matched" in envoy.logged("ABI version")[0]) == (version == "1.40")


def test_our_version_is_logged_once(envoy):
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]["version"]
    assert len(envoy.logged(f"mcp-header-guard {version}")) == 1


def test_a_refusal_is_logged_under_our_name(envoy):
    envoy.send(lie())
    assert "mcp_guard: refused" in envoy.logged("header_mismatch")[0]


def head_alone(site, request):
    return wire.exchange(site.port, request, [wire.head(request)])


def test_a_client_that_awaits_a_100_is_told_not_to(envoy):
    reply = envoy.send(call("deploy").with_header("Expect", "100-Continue"), head_alone)
    assert (reply.status, reply.received) == (417, None)
    assert reply.variables["reason"] == "expectation_failed"


def test_a_head_that_is_refused_anyway_gets_its_own_answer(envoy):
    request = call("deploy").with_header("Expect", "100-continue")
    assert envoy.send(request.with_header("Content-Type", "a/b"), head_alone).status == 415
    assert envoy.send(request.padded((16 << 20) + 1), head_alone).status == 413


def test_report_mode_lets_the_server_send_the_100(envoy):
    reply = envoy.send(call("deploy").but(path="/second"), wire.continued)
    assert reply.received.body == call("deploy").body
    assert reply.variables["reason"] == "expectation_failed"


@pytest.mark.parametrize("opener", [Request(method="GET"), call("deploy")], ids=["GET", "POST"])
def test_an_upgrade_is_answered_at_once(envoy, opener):
    request = opener.but(headers=opener.headers + UPGRADE)
    reply = envoy.send(request)
    assert (reply.status, reply.code, reply.received) == (403, -32600, None)


def test_report_mode_forwards_an_upgrade_at_once(envoy):
    reply = envoy.send(Request(UPGRADE, method="GET", path="/second"))
    assert reply.received.lines("Upgrade") == ["websocket"]
    assert reply.variables["reason"] == "upgrade_refused"


@pytest.mark.parametrize("framing", [wire.chunked, wire.http2])
def test_a_body_that_ends_in_trailers_is_checked(envoy, framing):
    reply = envoy.send(lie().but(trailers=SUM), framing)
    assert (reply.code, reply.received) == (-32020, None)
    request = legacy_call("deploy").padded(100_000).but(trailers=SUM)
    received = envoy.send(request, framing).received
    assert (received.body, received.lines("Mcp-Name")) == (request.body, ["deploy"])


@pytest.mark.parametrize("framing", [wire.chunked, wire.http2])
def test_mcp_trailers_alone_are_dropped(envoy, framing):
    trailers = [("Mcp-Name", "a"), *SUM, ("Mcp-Name", "b"), ("Mcp-Param-Region", "c")]
    received = envoy.send(call("deploy").but(trailers=trailers), framing).received
    assert received.trailers.items() == [("x-sum", "1")]


@pytest.mark.parametrize("framing", [wire.plain, wire.chunked, wire.http2])
def test_our_limit_holds_rather_than_envoys(envoy, framing):
    request = call("deploy").padded(16 << 20)
    assert envoy.send(request, framing).received.body == request.body
    assert envoy.send(lie().padded(3_000_000), framing).code == -32020
    reply = envoy.send(call("deploy").padded((16 << 20) + 1), framing)
    assert (reply.status, reply.code) == (413, -32600)


def test_a_stream_with_a_refused_head_is_not_awaited(envoy):
    request = Request([("Content-Type", "application/x-ndjson"), (TAG, "stream")])
    with wire.connect(envoy.site.port) as line:
        line.sendall(wire.head(request, ("Transfer-Encoding", "chunked")))
        assert wire.read_reply(line).status == 415
    with wire.connect(envoy.site.port) as line:
        line.sendall(wire.head(request.but(path="/second"), ("Transfer-Encoding", "chunked")))
        wire.eventually(lambda: envoy.server.received.pop("stream", None))
        line.sendall(b"0\r\n\r\n")
        assert wire.read_reply(line).status == 200


def test_a_declared_excess_is_refused_at_once(envoy):
    assert envoy.send(call("deploy").padded((16 << 20) + 1), head_alone).status == 413


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_client_that_reads_only_after_its_upload_gets_the_413(envoy, is_chunked):
    request = call("deploy").padded(48 << 20).but(trailers=SUM)
    pieces = wire.chunked_pieces(request) if is_chunked else [wire.head(request), request.body]
    with wire.connect(envoy.site.port) as line:
        for piece in pieces:
            line.sendall(piece)
        reply = wire.read_reply(line)
        assert (reply.status, reply.code) == (413, -32600)
        assert line.recv(1) == b""


def test_an_endless_body_is_refused_at_the_limit(lax):
    with (
        running("envoy", lax, {"body_limit": "1k"}) as proxy,
        wire.connect(proxy.site.port) as line,
    ):
        line.sendall(wire.head(call("deploy"), ("Transfer-Encoding", "chunked")))
        line.sendall(b"401\r\n" + b" " * 0x401 + b"\r\n")
        assert wire.read_reply(line).status == 413


def test_a_body_in_hundreds_of_slices(envoy):
    request = call("run_query", query="x" * 6_000_000, region="a")
    small_chunks = partial(wire.chunked, size=5000)
    assert envoy.send(request, small_chunks).received.body == request.body
    assert envoy.send(request.with_header("Mcp-Param-Region", "b"), small_chunks).code == -32020


@pytest.mark.parametrize("version", VERSIONS)
def test_a_body_that_an_earlier_filter_has_buffered_is_read_once(lax, version):
    def buffer_first(manager):
        buffer = {"@type": TYPES + "extensions.filters.http.buffer.v3.Buffer"}
        buffer["max_request_bytes"] = 1 << 20
        manager["http_filters"].insert(0, {"name": "buffer", "typed_config": buffer})

    with running("envoy", lax, extra={"edit": buffer_first, "version": version}) as proxy:
        for framing, trailers in product([wire.plain, wire.chunked, wire.http2], [[], SUM]):
            request = call("deploy").padded(200_000).but(trailers=trailers)
            assert proxy.send(request, framing).received.body == request.body
            assert proxy.send(request.with_header("Mcp-Name", "a"), framing).code == -32020


def stats(proxy, form):
    return admin(proxy, f"/stats?filter=mcp_guard&format={form}")


def counters(proxy):
    return Counter({s["name"]: s["value"] for s in json.loads(stats(proxy, "json"))["stats"]})


def test_counters_by_verdict_and_reason(envoy):
    before = counters(envoy)
    for request in [call("deploy")] * 3 + [lie(), lie(), lie().but(body=b"{")]:
        envoy.send(request)
    assert counters(envoy) - before == {
        "dynamicmodulescustom.mcp_guard.pass": 3,
        "dynamicmodulescustom.mcp_guard.refuse.reason.header_mismatch": 2,
        "dynamicmodulescustom.mcp_guard.refuse.reason.invalid_json": 1,
    }
    exposed = stats(envoy, "prometheus").splitlines()
    assert 'envoy_dynamicmodulescustom_mcp_guard_refuse{reason="invalid_json"} 1' in exposed


def test_settings_may_be_yaml_numbers_booleans_and_lists(lax):
    def set_natively(manager):
        settings = {"body_limit": 1000, "derive": False, "versions": [wire.VERSION, "2027-01-01"]}
        filter_config(manager)["value"] = settings

    with running("envoy", lax, extra={"edit": set_natively}) as proxy:
        assert proxy.send(call("deploy").padded(1000)).received
        assert proxy.send(call("deploy").padded(1001)).status == 413
        assert proxy.send(legacy_call("deploy")).status == 400


def test_a_misspelt_setting_is_named(lax):
    with pytest.raises(StartError, match="derrive"), running("envoy", lax, {"derrive": "off"}):
        pass


def test_a_limit_on_another_method_is_a_json_rpc_error(lax):
    def limit_by_method(manager):
        (limit,) = manager["http_filters"][-2]["typed_config"]["rate_limits"]
        limit["actions"][0]["metadata"]["metadata_key"]["path"] = [{"key": "method_label"}]

    with running("envoy", lax, recipe="rate-limit", extra={"edit": limit_by_method}) as proxy:
        replies = [proxy.send(call("a", method="prompts/get")) for _ in range(15)]
    limited = next(reply for reply in replies if reply.status == 429)
    error = {"code": 429, "message": "Too many calls. Try again in a minute."}
    assert json.loads(limited.body) == {"jsonrpc": "2.0", "id": 7, "error": error}
