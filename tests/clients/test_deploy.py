"""The deploy of docs/catalog-tools.md, with nginx, two official servers and official clients."""

import asyncio
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from types import SimpleNamespace

import mcp
import wire
from command import run
from harness import Proxy, readable_folder, running
from servers import Sdk, sdk_server, tool

PLAIN, ANNOTATED = [tool("query")], [tool("query", "Region")]
BALANCED = {
    "http": "upstream both { server 127.0.0.1:3000; server 127.0.0.1:3001; }",
    "upstream": "both",
    "location": "proxy_set_header Host 127.0.0.1:3000;",
}
LIE = wire.call("query", region="us").with_header("Mcp-Param-Region", "eu")


@dataclass
class Deployment:
    stable: Sdk
    canary: Sdk
    proxy: Proxy

    def client(self):
        return mcp.Client(f"http://127.0.0.1:{self.proxy.site.port}/mcp")

    def fetch(self, server):
        """Returns once the proxy has the server's list. A lie tells which list it has."""
        run("tools", "fetch", server.url, "-o", self.proxy.site.settings["tools"])

        def is_enforced():
            return "header_mismatch" in wire.plain(self.proxy.site, LIE).variables.values()

        wire.eventually(lambda: is_enforced() == (server.tools == ANNOTATED))

    async def assert_served(self, *clients):
        """Each client calls each server, with no refusal that a retry would hide."""
        start = self.proxy.log_len()
        self.stable.posts.clear()
        self.canary.posts.clear()
        for client in clients * 2:
            for _ in range(2):
                answer = await client.call_tool("query", {"region": "eu"})
                assert answer.structured_content == {"region": "eu"}
        assert set(self.stable.posts) == set(self.canary.posts) == {("tools/call", 200)}
        assert "refused" not in self.proxy.log(start)


@contextmanager
def deployed(tools, derive):
    with readable_folder() as folder, sdk_server() as stable, sdk_server() as canary:
        stable.tools = canary.tools = tools
        settings = {"tools": folder / "tools.json", "derive": derive}
        run("tools", "fetch", stable.url, "-o", settings["tools"])
        both = SimpleNamespace(ports=(stable.port, canary.port), received={})
        with running("nginx", both, settings, extra=BALANCED) as proxy:
            yield Deployment(stable, canary, proxy)


async def list_until(client, tools):
    """The servers take turns, so one of two listings comes from the canary."""
    for _ in range(2):
        (listed,) = (await client.list_tools(cache_mode="refresh")).tools
        if listed.input_schema == tools[0]["inputSchema"]:
            return
    raise AssertionError("no server lists these tools")


async def roll_out(site, tools):
    async with site.client() as early, site.client() as late:
        await early.list_tools()
        site.canary.tools = tools
        if tools == ANNOTATED:
            site.fetch(site.canary)
        await list_until(late, tools)
        await site.assert_served(early, late)
        site.stable.tools = tools
        await site.assert_served(early, late)
        site.fetch(site.stable)
        await site.assert_served(early, late)


def test_an_annotation_is_added_and_removed_with_no_refused_call():
    with deployed(PLAIN, "all") as site:
        asyncio.run(roll_out(site, ANNOTATED))
        asyncio.run(roll_out(site, PLAIN))


def test_without_derive_a_catalog_ahead_of_the_servers_refuses_calls():
    async def call(site):
        async with site.client() as client:
            await client.list_tools()
            with suppress(mcp.MCPError):
                return await client.call_tool("query", {"region": "eu"})

    with deployed(ANNOTATED, "legacy") as site:
        site.stable.tools = site.canary.tools = PLAIN
        assert asyncio.run(call(site)) is None
        assert site.proxy.logged("header_missing")
