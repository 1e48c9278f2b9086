"""The official clients, behind one interface.

Each takes a list of visits: a `url`, `headers` and `steps`, which are taken on one connection. A
step is `("tool", name, arguments)`, `("resource", uri)` or `("prompt", name)`. Each gives back the
outcome of every step: `ok`, `tool error` or `error`, and the text that the model would be shown.
"""

import asyncio
import json
import subprocess
from functools import partial
from pathlib import Path

import httpx2
import mcp
from mcp.client.streamable_http import streamable_http_client

SECONDS = 90


async def take(client, kind, name, arguments=None):
    try:
        if kind == "resource":
            return "ok", (await client.read_resource(name)).contents[0].text
        if kind == "prompt":
            return "ok", (await client.get_prompt(name)).messages[0].content.text
        result = await client.call_tool(name, arguments)
        return "tool error" if result.is_error else "ok", result.content[0].text
    except mcp.MCPError as error:
        return "error", error.message


async def pay_visit(mode, url, headers, steps):
    async with (
        # Loading certificates, which plain HTTP does not need, would take longer than the visit.
        httpx2.AsyncClient(headers=headers, timeout=SECONDS, verify=False) as http,
        mcp.Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        await client.list_tools()
        return [await take(client, *step) for step in steps]


def python(mode, visits):
    paid = (asyncio.run(asyncio.wait_for(pay_visit(mode, **visit), SECONDS)) for visit in visits)
    return [outcome for outcomes in paid for outcome in outcomes]


def typescript(flavour, visits):
    command = ["node", Path(__file__).with_name("client.mjs"), flavour, json.dumps(visits)]
    outcomes = json.loads(subprocess.check_output(command, timeout=SECONDS))
    return [tuple(outcome) for outcome in outcomes]


CLIENTS = {
    "python-modern": partial(python, "auto"),
    "python-legacy": partial(python, "legacy"),
    "typescript-modern": partial(typescript, "modern"),
    "typescript-legacy": partial(typescript, "legacy"),
    "typescript-1-legacy": partial(typescript, "v1"),
}
