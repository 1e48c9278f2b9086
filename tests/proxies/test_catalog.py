"""Each route has its own catalog, which follows its file."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import pairwise

import pytest
from harness import StartError, running, save
from wire import call, connect, eventually, head, legacy_call, lie

# Passes only while the catalog does not mirror `region`.
PROBE = call("run_query", region="a").with_header("Mcp-Param-Region")
WORKERS = 2


def catalog(mirrors_region, other_tools=0):
    region = {"type": "string", "x-mcp-header": "Region"} if mirrors_region else {"type": "string"}
    schema = {"type": "object", "properties": {"region": region}}
    other = {"properties": {"a": {"type": "string", "x-mcp-header": "A"}}}
    others = [{"name": f"t{n}", "inputSchema": other} for n in range(other_tools)]
    return json.dumps({"tools": [{"name": "run_query", "inputSchema": schema}, *others]})


@pytest.fixture
def tools(shared_folder):
    path = shared_folder / "followed.json"
    save(path, catalog(mirrors_region=True))
    return path


def probes(proxy):
    """Enough connections to meet each worker."""
    return {proxy.send(PROBE).status for _ in range(20)}


@contextmanager
def under_load(proxy):
    """Keeps sending requests whose verdict is the same under either catalog."""
    stop = threading.Event()

    def load():
        statuses = set()
        while not stop.wait(0.002):
            requests = call("run_query", region="a"), lie()
            statuses.add(tuple(proxy.send(request).status for request in requests))
        return statuses

    with ThreadPoolExecutor() as pool:
        loads = [pool.submit(load) for _ in range(3)]
        try:
            yield
        finally:
            stop.set()
    assert [load.result() for load in loads] == [{(200, 400)}] * 3


def test_a_catalog_is_changed_broken_and_restored_under_load(kind, lax, tools):
    with running(kind, lax, {"tools": tools}, workers=WORKERS) as proxy, under_load(proxy):

        def mentions():
            return sum(tools.name in line for line in proxy.log().splitlines())

        def is_survived(mishap):
            before = mentions()
            mishap()
            eventually(lambda: mentions() > before)
            time.sleep(1.2)  # Two more looks at the file, which must not be logged again.
            # Where workers are processes, each follows the file for itself.
            return mentions() - before <= WORKERS and probes(proxy) == {200}

        assert probes(proxy) == {400}
        before = mentions()
        save(tools, catalog(mirrors_region=False))
        eventually(lambda: probes(proxy) == {200} and mentions() > before)
        time.sleep(0.6)  # Lets the last worker log the change.
        assert is_survived(lambda: save(tools, '{"tools": ['))
        assert is_survived(tools.unlink)
        save(tools, catalog(mirrors_region=True))
        eventually(lambda: probes(proxy) == {400})


def test_no_request_waits_for_a_load(kind, lax, tools):
    """The load is long, but only as a measure: no request may take half of it."""
    with running(kind, lax, {"tools": tools}) as proxy:
        assert proxy.send(PROBE).status == 400
        save(tools, catalog(mirrors_region=False, other_tools=300_000))
        times = [time.monotonic()]

        def is_loaded():
            status = proxy.send(PROBE).status
            times.append(time.monotonic())
            return status == 200

        eventually(is_loaded, seconds=60)
    assert max(end - start for start, end in pairwise(times)) < (times[-1] - times[0]) / 2


def test_an_nginx_worker_never_goes_back_to_the_older_catalog(lax, tools):
    """It keeps up to 64 spare contexts, each with a guard. One more request needs a new one."""
    statuses = []

    def has_changed():
        with ExitStack() as stalled:
            for _ in range(64):
                connection = stalled.enter_context(connect(proxy.site.port))
                connection.sendall(head(PROBE))
            statuses.append(proxy.send(PROBE).status)
        statuses.append(proxy.send(PROBE).status)
        return statuses[-2:] == [200, 200]

    with running("nginx", lax, {"tools": tools}) as proxy:
        # The load must end between two ticks of the timer that renews the spares.
        save(tools, catalog(mirrors_region=False, other_tools=30_000))
        eventually(has_changed)
    assert statuses == sorted(statuses, reverse=True)


@pytest.mark.plug_ins
def test_each_route_has_its_own_catalog_and_follows_it(kind, lax, tools):
    with running(kind, lax, second={"tools": str(tools)}) as proxy:
        second = PROBE.but(path="/second")
        assert proxy.send(second).status == 400
        save(tools, catalog(mirrors_region=False))
        eventually(lambda: proxy.send(second).status == 200)
        assert proxy.send(PROBE).status == 400
        assert proxy.send(lie().but(path="/second")).status == 400


@pytest.mark.parametrize("text", ['{"tools": [', None], ids=["broken", "missing"])
def test_a_bad_catalog_stops_the_proxy_and_is_named(kind, lax, tools, text):
    save(tools, text) if text else tools.unlink()
    with pytest.raises(StartError, match=tools.name), running(kind, lax, {"tools": tools}):
        pass


def test_an_emptied_catalog_turns_no_rule_off(kind, lax, tools):
    with running(kind, lax, {"tools": tools}) as proxy:
        save(tools, '{"tools": []}')
        eventually(lambda: proxy.send(PROBE).code == -32602)


def test_an_invalid_annotation_is_logged_and_the_rest_loads(kind, lax, tools):
    listing = json.loads(catalog(mirrors_region=True))
    schema = {"properties": {"a": {"type": "string", "x-mcp-header": "not a token"}}}
    listing["tools"].append({"name": "misannotated", "inputSchema": schema})
    save(tools, json.dumps(listing))
    with running(kind, lax, {"tools": tools}) as proxy:
        assert proxy.logged("misannotated")
        assert proxy.send(PROBE).status == 400


def test_any_token_may_name_a_header(kind, lax, tools):
    token = "a_b.c!#$%&'*+^`|~"
    schema = {"properties": {"odd": {"type": "string", "x-mcp-header": token}}}
    save(tools, json.dumps({"tools": [{"name": "odd", "inputSchema": schema}]}))
    header = f"Mcp-Param-{token}"
    for_nginx = {"http": "ignore_invalid_headers off;"}
    with running(kind, lax, {"tools": tools}, extra=for_nginx) as proxy:
        for request in (call("odd", odd="a").with_header(header, "a"), legacy_call("odd", odd="a")):
            assert proxy.send(request).received.lines(header) == ["a"]
        assert proxy.send(call("odd", odd="a").with_header(header, "b")).code == -32020


@pytest.mark.plug_ins
def test_a_mirror_survives_each_catalog_and_a_conflict_is_logged(kind, lax, tools):
    def derived():
        reply = proxy.send(PROBE)
        return reply.received and reply.variables["param_region"]

    settings = {"tools": tools, "mirror": "run_query/region=Region:string"}
    with running(kind, lax, settings) as proxy:
        assert derived() == "a"
        with proxy.logging('tool "run_query"'):
            save(tools, catalog(mirrors_region=True).replace('"region"', '"zone"'))
        eventually(lambda: proxy.send(PROBE).status == 500)
        save(tools, catalog(mirrors_region=False))
        assert eventually(derived) == "a"
        assert proxy.send(PROBE.with_header("Mcp-Param-Region", "b")).code == -32020
