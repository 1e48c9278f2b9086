"""A header deny rule in real Traefik and real Caddy, in front of `serve`, as its page has them."""

import shlex
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
import wire
from adapters.serve import PROGRAM
from harness import free_port, site_for, started
from sdk_server import sdk_server
from test_sdk_clients import EXPECTED, typescript
from wire import call, eventually, legacy_call, lie


def edge_command(site, program, config):
    """The page's command for that program, with its file of examples/recipes in place."""
    (site.folder / config).write_text(site.recipe_file("serve", config))
    (commands,) = site.snippets("serve", "edges")
    (command,) = [line for line in commands.splitlines() if line.startswith(program)]
    return shlex.split(command)


def traefik(site):
    return [*edge_command(site, "traefik", "traefik-rules.yml"), "--global.checknewversion=false"]


def caddy(site):
    folders = [f"XDG_CONFIG_HOME={site.folder}", f"XDG_DATA_HOME={site.folder}"]
    return [*folders, *edge_command(site, "caddy", "Caddyfile")]


@contextmanager
def behind(edge, server, placement="after-rules"):
    with site_for(server) as site, site_for(server) as inner:
        site = replace(site, other_upstream=free_port())
        inner = replace(inner, port=site.other_upstream)
        (command,) = site.snippets("serve", "serve")
        _, *arguments = shlex.split(command.replace("after-rules", placement))
        with (
            started([PROGRAM, *arguments], inner, server) as serve,
            started(["env", "--chdir", site.folder, *edge(site)], site, server) as proxy,
        ):
            serve.logged("listed the upstream's tools")
            # Traefik listens before it has read its routers.
            eventually(lambda: wire.plain(site, lie()).status == 400)
            yield proxy


@pytest.fixture(scope="module", params=[traefik, caddy])
def edge(request):
    return request.param


@pytest.fixture(scope="module")
def denying(edge, lax):
    with behind(edge, lax) as proxy:
        yield proxy


DROP = call("drop_table")
# Each with the statuses that may stop it: 403 is the edge's, and 400 the guard's.
ATTEMPTS = {
    "plainly": (DROP, 403),
    "at another path": (DROP.but(path="/mcp/"), 403),
    "a legacy client": (legacy_call("drop_table"), 400),
    "a legacy client with a name": (
        legacy_call("drop_table").with_header("Mcp-Name", "drop_table"),
        400,
    ),
    "no name": (DROP.with_header("Mcp-Name"), 400),
    "Base64": (DROP.with_header("Mcp-Name", "=?base64?ZHJvcF90YWJsZQ==?="), 400),
    "repeated, true first": (DROP.with_header("Mcp-Name", "drop_table", "deploy"), 400, 403),
    "repeated, true last": (DROP.with_header("Mcp-Name", "deploy", "drop_table"), 400, 403),
    "repeated, both true": (DROP.with_header("Mcp-Name", "drop_table", "drop_table"), 400, 403),
    "in a list": (DROP.with_header("Mcp-Name", "drop_table, drop_table"), 400),
    "a false name": (lie(), 400),
    "a false method": (DROP.with_header("Mcp-Method", "prompts/get"), 400),
    "a false name that the edge strips": (lie().with_header("Connection", "Mcp-Name"), 400),
    "a look-alike": (DROP.with_header("Mcp-Name").with_header("Mcp_Name", "drop_table"), 400),
    "between tabs": (DROP.with_header("Mcp-Name", "\tdrop_table\t"), 400, 403),
}


@pytest.mark.parametrize("name", ATTEMPTS)
def test_the_rule_holds(denying, name):
    request, *statuses = ATTEMPTS[name]
    for framing in (wire.plain, wire.chunked):
        reply = denying.send(request, framing)
        assert reply.status in statuses
        assert reply.received is None


def test_the_rule_spares_the_rest(denying):
    for request in (call("run_query", region="eu"), call("drop_table", method="prompts/get")):
        assert denying.send(request).received.body == request.body


def test_the_wrong_placement_lets_a_legacy_client_past_the_rule(edge, lax):
    with behind(edge, lax, "before-rules") as proxy:
        assert proxy.send(legacy_call("drop_table")).received.lines("Mcp-Name") == ["drop_table"]


def test_the_stock_typescript_client_is_refused_and_a_modern_one_works(edge):
    with sdk_server() as sdk, behind(edge, sdk) as proxy:
        url = f"http://127.0.0.1:{proxy.site.port}/mcp"
        expected = EXPECTED | {"query": EXPECTED["query"].replace("other", "main")}
        assert typescript(url, "modern") == expected
        command = ["node", Path(__file__).with_name("sdk_client.mjs"), url, "legacy"]
        run = subprocess.run(command, capture_output=True, timeout=wire.TIMEOUT, check=False)
        assert run.returncode != 0
        assert b"-32020" in run.stderr
