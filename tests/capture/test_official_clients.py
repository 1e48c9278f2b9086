"""Requests captured from the official clients pass under default settings, and false ones don't."""

import asyncio
import json
import re
import subprocess
from pathlib import Path

import pytest
from mcp import Client
from recorder import recording_server

HERE = Path(__file__).parent
ROOT = HERE.parent.parent

# The arguments of each call, and the Mcp-Param-* headers that it must yield.
CALLS = [
    ({"region": "eu", "query": "SELECT 1"}, {"region": "eu"}),
    (
        {"region": "us-east", "query": "", "shard": -(2**53 - 1), "dry_run": True},
        {"region": "us-east", "shard": "-9007199254740991", "dry-run": "true"},
    ),
    ({"region": "süd 😀", "query": '"\\\n'}, {"region": "=?base64?c8O8ZCDwn5iA?="}),
    ({"region": " eu ", "query": "x" * 100_000}, {"region": "=?base64?IGV1IA==?="}),
    ({"region": "a\tb", "query": ""}, {"region": "=?base64?YQli?="}),
    ({"region": "", "query": ""}, {"region": "=?base64??="}),
    ({"region": "=?base64?eA==?=", "query": ""}, {"region": "=?base64?PT9iYXNlNjQ/ZUE9PT89?="}),
]
ARGUMENTS = [arguments for arguments, _ in CALLS]


async def python_client(url):
    async with Client(url) as client:
        await client.list_tools()
        for arguments in ARGUMENTS:
            await client.call_tool("run_query", arguments)
        await client.get_prompt("review")
        await client.read_resource("file:///notes/a%20b")


@pytest.fixture(scope="module", params=["python", "default", "modern", "v1"])
def captured(request):
    with recording_server() as (url, requests):
        if request.param == "python":
            asyncio.run(asyncio.wait_for(python_client(url), 60))
        else:
            command = ["node", HERE / "client.mjs", request.param, url, json.dumps(ARGUMENTS)]
            subprocess.run(command, check=True, timeout=60)
    return requests


def check(request):
    command = [ROOT / "target/debug/mcp-header-guard", "check", "--json", "-"]
    command += ["--tools", ROOT / "examples/tools.json"]
    run = subprocess.run(command, input=request, stdout=subprocess.PIPE, check=False)
    return json.loads(run.stdout)


def with_header(request, name, value):
    head, body = request.split(b"\r\n\r\n", 1)
    head = re.sub(rf"(?i)\r\n{name}:[^\r]*".encode(), b"", head)
    return head + f"\r\n{name}: {value}\r\n\r\n".encode() + body


def test_every_request_passes_with_the_right_headers(captured):
    verdicts = [check(request) for request in captured]
    assert [verdict for verdict in verdicts if verdict["verdict"] != "pass"] == []

    calls = [
        {"mcp-method": "tools/call", "mcp-name": "run_query"}
        | {f"mcp-param-{name}": value for name, value in params.items()}
        for _, params in CALLS
    ]
    assert [v["verified"] for v in verdicts if "mcp-name" in v["verified"]] == [
        *calls,
        {"mcp-method": "prompts/get", "mcp-name": "review"},
        {"mcp-method": "resources/read", "mcp-name": "file:///notes/a%20b"},
    ]


def test_each_false_header_is_refused(captured):
    forged = [
        with_header(request, name, "drop_table")
        for request in captured
        for name in check(request)["verified"]
    ]
    assert len(forged) >= 3 * len(CALLS)
    for request in forged:
        verdict = check(request)
        assert (verdict["status"], verdict["response"]["error"]["code"]) == (400, -32020)
