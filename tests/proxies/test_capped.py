"""Under a cap on memory and CPU time, each proxy refuses what is past a limit, and lives on."""

import itertools
import os
from contextlib import suppress
from http.client import RemoteDisconnected

import pytest
import wire
from harness import StartError, adapter, running, save, site_for, started
from lax_server import TOOLS
from usage import usage_by_process
from wire import call, legacy_call

MIB = 1 << 20
TEBIBYTE = 1 << 40
# The cap is on writable memory, since Envoy reserves address space by the gibibyte.
CAPS = ["prlimit", f"--data={1024 * MIB}", "--cpu=20"]


@pytest.fixture
def tools(shared_folder):
    path = shared_folder / "capped.json"
    save(path, TOOLS.read_text())
    return path


@pytest.fixture
def capped(kind, lax, tools):
    with (
        site_for(lax, {"tools": tools, "body_limit": "512k"}) as site,
        started([*CAPS, *adapter(kind).command(site)], site, lax) as proxy,
    ):
        assert proxy.send(call("deploy")).received
        processes = usage_by_process(proxy.process.pid).keys()
        yield proxy
        assert proxy.send(call("deploy")).received
        assert usage_by_process(proxy.process.pid).keys() == processes


def endless(proxy, start, piece):
    """Ends only with the proxy's answer, or else after a gibibyte."""
    pieces = itertools.chain([start], itertools.repeat(piece, (1 << 30) // len(piece)))
    return wire.exchange(proxy.site.port, call("deploy"), pieces)


def test_body(capped):
    assert capped.send(call("deploy").padded(512 << 10)).received
    reply = capped.send(call("deploy").padded((512 << 10) + 1))
    assert (reply.status, reply.received) == (413, None)
    assert b"the limit is 524288 bytes" in reply.body


@pytest.mark.parametrize("framing", [("Transfer-Encoding", "chunked"), ("Content-Length", 1 << 40)])
def test_a_body_without_end(capped, framing):
    reply = endless(capped, wire.head(call("deploy"), framing), b"8000\r\n%b\r\n" % (b" " * 0x8000))
    assert reply.status == 413
    assert b"the limit is 524288 bytes" in reply.body
    assert "tune.bufsize" not in capped.log()


def test_nesting(capped):
    assert capped.send(wire.nested_call(1024)).received
    for levels in (1025, 250_000):
        reply = capped.send(wire.nested_call(levels))
        assert (reply.code, reply.received) == (-32600, None)
        assert b"level 1025" in reply.body


def test_header_value(capped):
    assert capped.send(call("run_query", region="r" * 8192)).received
    for request in (
        call("run_query", region="r" * 8193),
        legacy_call("run_query", region="r" * 8193),
        legacy_call("run_query", region="r" * 500_000),
    ):
        reply = capped.send(request)
        assert (reply.code, reply.received) == (-32020, None)
        assert b"8192 bytes" in reply.body


def test_a_header_without_end_is_the_proxys_to_refuse(capped):
    start = wire.head(call("deploy")).removesuffix(b"\r\n") + b"Mcp-Param-Region: "
    with suppress(RemoteDisconnected):  # HAProxy 3.4 closes without an answer.
        assert endless(capped, start, b"r" * 0x8000).status in (400, 431)


def test_tool_list(capped, tools):
    unmirrored = call("run_query", region="a").with_header("Mcp-Param-Region")
    for size in (64 * MIB + 1, TEBIBYTE):
        with capped.logging("loaded"):
            save(tools, TOOLS.read_text() + " " * size.bit_length())
        with capped.logging("larger than 64 MiB"):
            os.truncate(tools, size)
        assert capped.send(unmirrored).status == 400
    with capped.logging("loaded, tools: 0"):
        save(tools, "[]".ljust(64 * MIB))
    wire.eventually(lambda: capped.send(unmirrored).code == -32602)
    save(tools, TOOLS.read_text())
    wire.eventually(lambda: capped.send(call("deploy")).received)


def test_a_tool_list_past_the_limit_stops_the_proxy(kind, lax, tools):
    os.truncate(tools, TEBIBYTE)
    with pytest.raises(StartError, match="64 MiB"), running(kind, lax, {"tools": tools}):
        pass
