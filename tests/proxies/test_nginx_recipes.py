"""The recipes that only nginx has, and all in combination. test_recipes.py runs each alone."""

import json
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import wire
from harness import adapter, running, save, site_for, started
from three_servers.proxy import running_example, token_of
from three_servers.servers import Servers
from wire import Request, call, lie

CHALLENGE = 'Bearer resource_metadata="https://mcp.example.com/metadata"'
ORIGIN = "https://app.example.com"


class TokenService(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response_only(204 if self.headers["Authorization"] == "Bearer good" else 401)
        self.send_header("WWW-Authenticate", CHALLENGE)
        self.end_headers()


@pytest.fixture(scope="module")
def combined(lax):
    recipes = "authenticate deny rate-limit counts cors"
    with (
        HTTPServer(("127.0.0.1", 0), TokenService) as tokens,
        site_for(lax, recipe=recipes) as site,
    ):
        threading.Thread(target=tokens.serve_forever, args=[0.05], daemon=True).start()
        site.other_upstream = tokens.server_port
        with started(adapter("nginx").command(site), site, lax) as proxy:
            yield proxy
        tokens.shutdown()


def signed(request):
    return request.with_header("Authorization", "Bearer good").with_header("Origin", ORIGIN)


def tool_error_in(reply):
    assert reply.headers["content-type"] == "application/json"
    assert reply.headers["access-control-allow-origin"] == ORIGIN
    message = json.loads(reply.body)
    assert (reply.status, message["id"], message["result"]["isError"]) == (200, 7, True)
    return message["result"]["content"][0]["text"]


def test_a_stranger_is_challenged_before_the_upload(combined):
    with wire.connect(combined.site.port) as connection:
        connection.sendall(wire.head(lie().padded(2_000_000)))
        reply = wire.read_reply(connection)
    assert (reply.status, reply.headers["www-authenticate"]) == (401, CHALLENGE)
    assert combined.send(Request(method="OPTIONS")).status == 204


@pytest.mark.parametrize("framing", [wire.plain, wire.chunked])
def test_the_guard_follows_authentication(combined, framing):
    assert combined.send(signed(call("ping_host").padded(2_000_000)), framing).received
    assert combined.send(signed(lie()), framing).code == -32020
    assert combined.send(signed(lie().padded((16 << 20) + 1)), framing).code == -32600


@pytest.mark.parametrize("path", ["/mcp", "/mcp/page.html"])
def test_a_denial_is_json_at_any_path(combined, path):
    reply = combined.send(signed(call("drop_table").but(path=path)))
    assert tool_error_in(reply) == "Tables may not be dropped."


def test_a_limit_follows_authentication(combined):
    replies = [combined.send(signed(call("deploy"))) for _ in range(13)]
    assert all(reply.received for reply in replies[:10])
    limited = {tool_error_in(reply) for reply in replies if not reply.received}
    assert limited == {"Too many calls. Try again in a minute."}


def test_an_exempt_path_is_forwarded_as_it_matched(combined):
    assert combined.send(lie().but(path="/mcp/../token?a=b")).received.path == "/token?a=b"
    assert combined.send(lie().but(path="/token%0A")).status == 401


def test_a_limit_on_another_method_is_an_error(lax):
    with site_for(lax, recipe="rate-limit") as site:
        command, config = adapter("nginx").command(site), site.folder / "nginx.conf"
        config.write_text(config.read_text().replace("zone $mcp_tool", "zone $mcp_method"))
        with started(command, site, lax) as proxy:
            replies = [proxy.send(call("a", method="prompts/get")) for _ in range(13)]
    error = {"code": 429, "message": "Too many calls. Try again in a minute."}
    limited = [json.loads(reply.body) for reply in replies if reply.status == 429]
    assert limited[0] == {"jsonrpc": "2.0", "id": 7, "error": error}


def test_counts_have_bounded_labels(lax):
    requests = [call("deploy"), call("deploy"), call("deploy", method="prompts/get"), lie()]
    requests += [call(f"tool_{n}", method=f"method_{n}") for n in range(3)]
    requests += [call(f"tool_{n}") for n in range(3)]
    with running("nginx", lax, recipe="counts") as proxy:
        for request in requests:
            proxy.send(request)
        wire.eventually(lambda: len(proxy.logged("gen_ai.tool.name")) == len(requests))
        lines = [json.loads(line) for line in proxy.logged("gen_ai.tool.name")]
    assert Counter(tuple(line.values()) for line in lines) == {
        ("tools/call", "deploy", "pass", ""): 2,
        ("prompts/get", "", "pass", ""): 1,
        ("_OTHER", "", "pass", ""): 3,
        ("", "", "refuse", "header_mismatch"): 1,
        ("", "", "refuse", "unknown_tool"): 3,
    }


def test_the_site_logs_each_tool_and_denial(lax, shared_folder):
    for name in ("tools.json", "archive.json"):
        save(shared_folder / name, '[{"name": "add_note", "inputSchema": {}}]')
    servers = Servers(shared_folder, [*lax.ports, lax.ports[0]], received=lax.received)
    with running_example("nginx", servers) as proxy:
        for group, tool in [("staff", "add_note"), ("reader", "add_note"), ("staff", "invented")]:
            proxy.send(call(tool).with_header("Authorization", token_of(group)))
        wire.eventually(lambda: len(proxy.logged("gen_ai.tool.name")) == 3)
        lines = map(json.loads, proxy.logged("gen_ai.tool.name"))
    assert [(line["gen_ai.tool.name"], line["reason"], line["denial"]) for line in lines] == [
        ("add_note", "", ""),
        ("add_note", "", "Your group may only read."),
        ("", "unknown_tool", ""),
    ]
