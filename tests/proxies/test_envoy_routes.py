"""Routes with settings of their own, and verdicts that lead from one route to another."""

import json
from contextlib import contextmanager

import pytest
import wire
from adapters.envoy import (
    VERSIONS,
    filter_config,
    http_manager,
    reload,
    route,
    route_settings,
    virtual_host,
)
from harness import running, save
from lax_server import TOOLS
from usage import usage_by_process
from wire import call, legacy_call, lie

QUERY = call("run_query", region="a")
FALSE_REGION = QUERY.with_header("Mcp-Param-Region", "b")
CATALOG = {"tools": str(TOOLS)}
ENFORCING = {"mode": "on"}
REFUSING = {"mode": "report", "body_limit": 1}


def at(path, settings, **verified):
    """A route for the path, which may also ask for verified values."""
    matchers = [
        {"filter": "mcp_guard", "path": [{"key": key}], "value": {"string_match": {"exact": value}}}
        for key, value in verified.items()
    ]
    return route({"path": path, "dynamic_metadata": matchers}, route_settings(settings))


def answering(status, entry):
    del entry["route"]
    return entry | {"direct_response": {"status": status}}


@contextmanager
def with_routes(lax, settings, routes, version="1.40", **options):
    def edit(manager):
        virtual_host(manager)["routes"][:0] = routes

    extra = {"edit": edit, "version": version}
    with running("envoy", lax, settings, extra=extra, **options) as proxy:
        yield proxy


@pytest.fixture(scope="module", params=VERSIONS)
def dry_run(lax, request):
    """The filter is in report mode, and has no catalog."""
    named = at("/headers", ENFORCING)
    named["match"]["headers"] = [{"name": "mcp-name", "string_match": {"exact": "deploy"}}]
    routes = [
        answering(403, named),
        at("/headers", ENFORCING),
        at("/catalog", CATALOG),
        at("/enforced", ENFORCING | CATALOG),
        at("/led", ENFORCING | CATALOG, name="run_query"),
        at("/led", ENFORCING, verdict="refuse"),
        # Refused by the first check, and passed by every later one.
        at("/mended", CATALOG, verdict="pass"),
        at("/mended", CATALOG, verdict="refuse"),
        at("/mended", REFUSING),
        answering(202, at("/trial", CATALOG, tool="run_query")),
        at("/trial", ENFORCING),
        # Only the second route verifies the value that leads to the first.
        at("/loop", ENFORCING, param_region="a"),
        at("/loop", ENFORCING | CATALOG),
        answering(418, at("/trap", ENFORCING, reason="internal_error")),
        at("/trap", REFUSING, verdict="pass", name="deploy"),
        at("/trap", {}, param_region="a"),
        at("/trap", CATALOG | {"mode": "report"}),
    ]
    with with_routes(lax, {"mode": "report", "tools": None}, routes, request.param) as proxy:
        yield proxy


def test_routes_see_canonical_and_derived_headers(dry_run):
    encoded = call("deploy").with_header("Mcp-Name", "=?base64?ZGVwbG95?=")
    for request in (encoded, legacy_call("deploy")):
        assert dry_run.send(request.but(path="/headers")).status == 403


def test_a_route_inherits_what_it_does_not_set(dry_run):
    reply = dry_run.send(FALSE_REGION.but(path="/catalog"))
    assert (reply.status, reply.variables["reason"]) == (200, "header_mismatch")
    assert dry_run.send(FALSE_REGION.but(path="/enforced")).code == -32020


@pytest.mark.parametrize("framing", [wire.plain, wire.dripped, wire.http2])
def test_the_route_that_a_verdict_leads_to_checks_too(dry_run, framing):
    def send(request):
        return dry_run.send(request.but(path="/led"), framing)

    assert send(QUERY).variables["param_region"] == "a"
    assert send(FALSE_REGION).code == -32020
    assert send(lie()).code == -32020
    assert send(QUERY.with_header("Content-Type", "text/plain")).status == 415


def test_no_variable_of_an_earlier_check_is_kept(dry_run):
    refused = dry_run.send(FALSE_REGION.but(path="/led")).variables
    assert refused == {"verdict": "refuse", "reason": "header_mismatch"}
    passed = dry_run.send(QUERY.but(path="/mended")).variables
    assert (passed["verdict"], passed.get("reason")) == ("pass", None)


def test_routes_that_hand_a_request_to_and_fro_come_to_an_end(dry_run):
    assert dry_run.send(QUERY.but(path="/loop")).code == -32603


def test_giving_up_in_report_mode_opens_no_enforcing_route(dry_run):
    for request, reason in [(call("deploy"), "body_too_large"), (QUERY, "internal_error")]:
        reply = dry_run.send(request.but(path="/trap"))
        assert (reply.status, reply.variables["reason"]) == (200, reason)


def test_a_route_on_trial_keeps_what_it_would_refuse(dry_run):
    reply = dry_run.send(FALSE_REGION.but(path="/trial"))
    assert (reply.status, reply.variables["reason"]) == (202, "header_mismatch")


def test_a_route_inherits_from_the_filter_that_the_request_came_through(lax):
    """The route's settings stay the same while one filter replaces another."""
    routes = [at("/own", {"derive": "off"}), at("/bare", {"tools": ""})]
    with with_routes(lax, {}, routes, reloadable=True) as proxy:
        assert proxy.send(FALSE_REGION.but(path="/bare")).received
        assert proxy.send(FALSE_REGION.but(path="/own")).status == 400
        path = proxy.site.folder / "listeners.json"
        for mode, status in [("report", 200), ("on", 400)]:
            listeners = json.loads(path.read_text())
            filter_config(http_manager(listeners["resources"][0]))["value"]["mode"] = mode
            reload(proxy, listeners)
            assert proxy.send(FALSE_REGION.but(path="/own")).status == status


def test_a_route_follows_its_own_catalog(lax, shared_folder):
    path = shared_folder / "of-a-route.json"
    save(path, '{"tools": []}')
    with with_routes(lax, {"tools": None}, [at("/own", {"tools": str(path)})]) as proxy:
        assert len(proxy.logged("of-a-route.json")) == 1
        assert proxy.send(QUERY.but(path="/own")).code == -32602
        save(path, TOOLS.read_text())
        wire.eventually(lambda: proxy.send(QUERY.but(path="/own")).received)


def test_routes_share_one_thread_and_one_copy_of_a_catalog(lax, shared_folder):
    schema = {"properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}
    tools = [{"name": f"tool{n}", "inputSchema": schema} for n in range(10_000)]
    path = shared_folder / "shared-by-routes.json"
    save(path, json.dumps(tools))
    usages = []
    for count in (1, 40):
        routes = [at(f"/{n}", {"tools": str(path), "body_limit": 999 + n}) for n in range(count)]
        with with_routes(lax, {"tools": path}, routes) as proxy:
            assert proxy.send(call("tool9", region="a").but(path="/0")).variables["param_region"]
            usages += usage_by_process(proxy.process.pid).values()
    one, many = usages
    assert many.threads == one.threads
    # Forty copies would take over 40 MiB.
    assert many.kib - one.kib < 10 * 1024
