"""What uploads can make Envoy hold."""

import json
import time
from contextlib import ExitStack, suppress

import h2.exceptions
import pytest
import wire
from adapters.envoy import admin, http_manager
from harness import free_port, running
from usage import usage_by_process
from wire import call

MIB = 1 << 20


def stat(proxy, name):
    return json.loads(admin(proxy, f"/stats?format=json&filter=^{name}$"))["stats"][0]["value"]


def allocated(proxy):
    return int(json.loads(admin(proxy, "/memory"))["allocated"])


@pytest.fixture(scope="module")
def envoy(lax):
    with running("envoy", lax, extra={"admin_port": free_port()}) as proxy:
        yield proxy


@pytest.mark.parametrize("size", [520, 4100, 12_300])
def test_an_upload_takes_at_most_twice_its_size(envoy, size):
    request = call("deploy").padded(2 * MIB)
    *pieces, end = wire.chunked_pieces(request, size)
    received = "http.mcp.downstream_cx_rx_bytes_total"
    before, total = allocated(envoy), stat(envoy, received) + sum(map(len, pieces))
    with wire.connect(envoy.site.port) as line:
        for piece in pieces:
            line.sendall(piece)
            time.sleep(0.0001)
        wire.eventually(lambda: stat(envoy, received) == total)
        held = allocated(envoy) - before
        line.sendall(end)
        assert wire.read_reply(line).status == 200
    assert len(request.body) / 2 < held < 2 * len(request.body)


def flood_http1(site, stack, body):
    for _ in range(24):
        line = stack.enter_context(wire.connect(site.port))
        with suppress(ConnectionError):
            line.sendall(wire.head(call("deploy").but(body=body)) + body[:-1])


def flood_http2(site, stack, body):
    client = wire.Http2(site)
    stack.enter_context(client.socket)
    with suppress(ConnectionError, h2.exceptions.ProtocolError):
        for _ in range(24):
            client.begin(call("deploy"), end=False)
            client.send(body, end=False)
            client.flush()


@pytest.mark.parametrize("flood", [flood_http1, flood_http2])
def test_the_example_bounds_what_unfinished_uploads_hold(lax, flood):
    """A flood offers 360 MiB, and the example's heap is scaled down to 64."""

    def shrink_heap(config):
        heap = config["overload_manager"]["resource_monitors"][0]["typed_config"]
        heap["max_heap_size_bytes"] = 64 * MIB
        config["overload_manager"]["refresh_interval"] = "0.003s"
        http_manager(config["static_resources"]["listeners"][0])["delayed_close_timeout"] = "0s"

    with running("envoy", lax, extra={"edit_all": shrink_heap}) as proxy:
        (before,) = usage_by_process(proxy.process.pid).values()
        with ExitStack() as stack:
            flood(proxy.site, stack, b" " * (15 * MIB))
            (after,) = usage_by_process(proxy.process.pid).values()
        assert after.peak_kib - before.peak_kib < 180 * 1024

        def recovers():
            with suppress(ConnectionError):
                return proxy.send(call("deploy")).status == 200

        wire.eventually(recovers)
