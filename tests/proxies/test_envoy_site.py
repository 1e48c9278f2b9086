"""What examples/envoy.yaml does beyond the site that all proxies share, on each version."""

import json
import shutil
from types import SimpleNamespace

import pytest
import wire
from adapters.envoy import VERSIONS, admin
from lax_server import TOOLS
from three_servers.proxy import running_example, token_of
from wire import call, lie


def as_staff(request):
    return request.with_header("Authorization", token_of("staff"))


@pytest.fixture(scope="module", params=VERSIONS)
def envoy(lax, shared_folder, request):
    """The lax server stands in for all three."""
    for name in ("tools.json", "archive.json"):
        shutil.copy(TOOLS, shared_folder / name)
    ports = [lax.ports[0]] * 3
    servers = SimpleNamespace(ports=ports, folder=shared_folder, received=lax.received)
    with running_example("envoy", servers, extra={"version": request.param}) as proxy:
        yield proxy


def test_a_stranger_is_challenged_and_a_denial_has_its_words(envoy):
    assert "resource_metadata" in envoy.send(call("deploy")).headers["www-authenticate"]
    result = json.loads(envoy.send(as_staff(call("drop_table"))).body)["result"]
    assert result["content"][0]["text"] == "Only an admin may drop a table."


def test_counts_have_bounded_labels(envoy):
    def counts():
        lines = admin(envoy, "/stats/prometheus?filter=^mcp.requests").splitlines()
        return {line for line in lines if line.startswith("envoy") and "drop_table" not in line}

    invented = [call(f"a{n}", method=method) for n in "12" for method in ("prompts/get", f"b/{n}")]
    for request in [*invented, call("invented"), lie(), call("deploy"), call("deploy")]:
        envoy.send(as_staff(request))
    wire.eventually(lambda: any('"deploy"} 2' in line for line in counts()))
    assert counts() == {
        'envoy_mcp_requests{mcp_method_name="tools/call",gen_ai_tool_name="deploy"} 2',
        'envoy_mcp_requests{mcp_method_name="prompts/get",gen_ai_tool_name=""} 2',
        'envoy_mcp_requests{mcp_method_name="_OTHER",gen_ai_tool_name=""} 2',
    }
