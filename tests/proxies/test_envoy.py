"""What only Envoy has, and the ways in which it could let a bad request through."""

import json
import urllib.request
from functools import partial

import pytest
import wire
from adapters.envoy import TYPES, filter_config, route, route_settings, virtual_host
from harness import StartError, free_port, running
from lax_server import TOOLS
from wire import call, legacy_call, lie

SUM = [("X-Sum", "1")]


@pytest.fixture(scope="module")
def envoy(lax):
    with running("envoy", lax) as proxy:
        yield proxy


def test_envoy_has_the_abi_version_that_we_declare(envoy):
    assert "matched" in envoy.logged("ABI version")[0]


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


@pytest.mark.parametrize("framing", [wire.plain, wire.chunked, wire.http2])
def test_a_body_that_an_earlier_filter_has_buffered_is_read_once(lax, framing):
    def buffer_first(manager):
        buffer = {"@type": TYPES + "extensions.filters.http.buffer.v3.Buffer"}
        buffer["max_request_bytes"] = 1 << 20
        manager["http_filters"].insert(0, {"name": "buffer", "typed_config": buffer})

    with running("envoy", lax, extra={"edit": buffer_first}) as proxy:
        for trailers in ([], SUM):
            request = call("deploy").padded(200_000).but(trailers=trailers)
            assert proxy.send(request, framing).received.body == request.body
            assert proxy.send(request.with_header("Mcp-Name", "a"), framing).code == -32020


def test_routes_see_canonical_and_derived_headers(lax):
    def block_deploy(manager):
        name = {"name": "mcp-name", "string_match": {"exact": "deploy"}}
        blocked = {"match": {"prefix": "/", "headers": [name]}, "direct_response": {"status": 403}}
        virtual_host(manager)["routes"].insert(0, blocked)

    with running("envoy", lax, extra={"edit": block_deploy}) as proxy:
        assert proxy.send(legacy_call("deploy")).status == 403
        encoded = call("deploy").with_header("Mcp-Name", "=?base64?ZGVwbG95?=")
        assert proxy.send(encoded).status == 403


def verified(key, value):
    matcher = {"filter": "mcp_guard", "path": [{"key": key}]}
    matcher["value"] = {"string_match": {"exact": value}}
    return {"prefix": "/", "dynamic_metadata": [matcher]}


def with_routes(lax, *routes):
    def edit(manager):
        virtual_host(manager)["routes"] = routes

    return running("envoy", lax, extra={"edit": edit})


@pytest.mark.parametrize("framing", [wire.plain, wire.dripped, wire.http2])
def test_the_route_that_a_verdict_leads_to_checks_too(lax, framing):
    with with_routes(
        lax,
        route(verified("name", "run_query"), route_settings({"tools": str(TOOLS)})),
        route(verified("verdict", "refuse"), route_settings({"derive": "off"})),
        route({"prefix": "/"}, route_settings({"mode": "report"})),
    ) as proxy:
        query = call("run_query", region="a")
        assert proxy.send(query, framing).variables["param_region"] == "a"
        assert proxy.send(query.with_header("Mcp-Param-Region", "b"), framing).code == -32020
        assert proxy.send(lie(), framing).code == -32020
        assert proxy.send(query.with_header("Content-Type", "text/plain"), framing).status == 415


def test_routes_that_hand_a_request_to_and_fro_come_to_an_end(lax):
    with with_routes(
        lax,
        route(verified("verdict", "pass"), route_settings({"mode": "report", "body_limit": 1})),
        route({"prefix": "/"}, route_settings({})),
    ) as proxy:
        assert proxy.send(call("deploy")).code == -32603


def test_counters_by_verdict_and_reason(lax):
    port = free_port()
    with running("envoy", lax, extra={"admin_port": port}) as proxy:
        for _ in range(3):
            proxy.send(call("deploy"))
        requests = [lie(), lie(), lie().but(body=b"{")]
        lying, _, broken = [proxy.send(request).variables["reason"] for request in requests]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        stats = f"http://127.0.0.1:{port}/stats?filter=mcp_guard&format="
        counters = {s["name"]: s["value"] for s in json.load(direct.open(stats + "json"))["stats"]}
        assert counters == {
            "dynamicmodulescustom.mcp_guard.pass": 3,
            f"dynamicmodulescustom.mcp_guard.refuse.reason.{lying}": 2,
            f"dynamicmodulescustom.mcp_guard.refuse.reason.{broken}": 1,
        }
        exposed = direct.open(stats + "prometheus").read().decode().splitlines()
        assert f'envoy_dynamicmodulescustom_mcp_guard_refuse{{reason="{lying}"}} 2' in exposed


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
