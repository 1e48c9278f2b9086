"""The tower layer on real hyper connections, as the example gateway in front of the lax server."""

from contextlib import contextmanager

import pytest
import wire
from harness import ROOT, site_for, started
from lax_server import TOOLS
from test_cases import CASES, FRAMINGS, outcome
from test_conformance import CHECKS, conformance
from wire import call, lie


@contextmanager
def running_gateway(lax, *options):
    with site_for(lax) as site:
        site.h2_port = site.port
        command = [ROOT / "target/debug/gateway", "--tools", TOOLS, *options]
        command += ["--listen", str(site.port), "--upstream", f"127.0.0.1:{site.upstream}"]
        with started(command, site, lax) as gateway:
            yield gateway


@pytest.fixture(scope="module")
def gateway(lax):
    with running_gateway(lax) as gateway:
        yield gateway


@pytest.mark.parametrize("framing", FRAMINGS)
@pytest.mark.parametrize("derive", ["off", "legacy", "all"])
def test_cases_hold(lax, derive, framing):
    cases = [case for case in CASES if case["derive"] == derive]
    assert cases
    with running_gateway(lax, "--derive", derive) as gateway:
        outcomes = {case["name"]: outcome(gateway, case, *FRAMINGS[framing]) for case in cases}
    assert outcomes == {case["name"]: case["expect"] for case in cases}


@pytest.mark.parametrize("scenario", CHECKS)
def test_conformance(gateway, scenario, tmp_path):
    run = conformance(gateway.site.port, scenario, tmp_path)
    assert f"Passed: {CHECKS[scenario]}/{CHECKS[scenario]}, 0 failed" in run.stdout


def test_expect_continue(gateway):
    assert gateway.send(call("deploy"), wire.continued).received.body == call("deploy").body
    assert gateway.send(lie(), wire.continued).code == -32020


def test_only_other_trailers_arrive(gateway):
    request = call("deploy").with_header("Trailer", "Mcp-Name, X-Sum")
    request = request.but(trailers=[("Mcp-Name", "drop_table"), ("X-Sum", "1")])
    assert gateway.send(request, wire.chunked).received.trailers.items() == [("x-sum", "1")]


def test_a_refusal_is_logged_without_values(gateway):
    gateway.send(call("run_query", region="s3cret").with_header("Mcp-Param-Region", "c1aimed"))
    assert any("mcp-param-region" in line.lower() for line in gateway.logged("refused"))
    assert "s3cret" not in gateway.log()
    assert "c1aimed" not in gateway.log()


@pytest.mark.parametrize("framing", [wire.plain, wire.chunked, wire.http2])
def test_report_logs_and_forwards(lax, framing):
    with running_gateway(lax, "--report") as gateway:
        for request in (lie(), lie().but(body=b"!" * 200_000)):
            assert gateway.send(request, framing).received.body == request.body
        assert len(gateway.logged("would be refused")) == 2
