"""The official clients against a real SDK server, through the docs' recipe that routes by tool."""

import asyncio
import json
import subprocess
from pathlib import Path

import httpx2
import mcp
import pytest
from harness import running
from mcp.client.streamable_http import streamable_http_client
from sdk_server import sdk_server
from wire import TIMEOUT

pytestmark = pytest.mark.plug_ins

EXPECTED = {"ping": "main", "query": "other süd 3 =?base64?c8O8ZA==?= 3", "progress": [1, 2, 3]}


async def use_python_client(url, flavour):
    seen = {"progress": []}
    notifications = asyncio.Queue()
    mode = "auto" if flavour == "modern" else "legacy"
    async with mcp.Client(url, mode=mode, message_handler=notifications.put) as client:

        async def call(name, arguments=None, **options):
            return (await client.call_tool(name, arguments, **options)).content[0].text

        async def on_progress(progress, _total, _message):
            seen["progress"].append(progress)
            confirmations.create_task(call("confirm_progress"))

        await client.list_tools()
        seen["ping"] = await call("ping_host")
        seen["query"] = await call("run_query", {"region": "süd", "shard": 3})
        async with asyncio.TaskGroup() as confirmations:
            await call("count", progress_callback=on_progress)
        if flavour != "modern":
            await call("announce")
            while (method := (await notifications.get()).method) == "notifications/progress":
                pass
            seen["announcement"] = method
    return seen


def python(url, flavour):
    return asyncio.run(asyncio.wait_for(use_python_client(url, flavour), TIMEOUT))


def typescript(url, flavour):
    command = ["node", Path(__file__).with_name("sdk_client.mjs"), url, flavour]
    return json.loads(subprocess.check_output(command, timeout=TIMEOUT))


@pytest.fixture(scope="module")
def sdk():
    with sdk_server() as server:
        yield server


@pytest.fixture(scope="module")
def url(kind, sdk, shared_folder):
    tools = shared_folder / "sdk-tools.json"
    tools.write_text(sdk.catalog)
    with running(kind, sdk, {"tools": tools}, recipe="route-by-tool") as proxy:
        yield f"http://127.0.0.1:{proxy.site.port}/mcp"


@pytest.mark.parametrize("client", [python, typescript])
def test_a_modern_client_works(sdk, url, client):
    sdk.answered.clear()
    assert client(url, "modern") == EXPECTED
    assert set(sdk.answered) == {("POST", 200, "")}


@pytest.mark.parametrize(
    ("client", "flavour"), [(python, "legacy"), (typescript, "legacy"), (typescript, "v1")]
)
def test_a_legacy_client_works_with_its_session(sdk, url, client, flavour):
    sdk.answered.clear()
    assert client(url, flavour) == EXPECTED | {"announcement": "notifications/tools/list_changed"}
    in_session = {(method, status) for method, status, session in sdk.answered if session}
    assert in_session == {("POST", 200), ("POST", 202), ("GET", 200), ("DELETE", 200)}


async def error_between_calls(url, mode, arguments, spoil=None):
    """The error of one call, whose HTTP request `spoil` may change, in a session that goes on."""

    async def on_request(request):
        if spoil and b"spoil me" in request.content:
            spoil(request)

    async with (
        httpx2.AsyncClient(event_hooks={"request": [on_request]}, timeout=TIMEOUT) as http,
        mcp.Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        with pytest.raises(mcp.MCPError) as raised:
            await client.call_tool("ping_host", arguments)
        assert (await client.call_tool("ping_host")).content[0].text == "main"
    return raised.value


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_python_client_survives_an_oversized_upload(url, mode):
    error = asyncio.run(error_between_calls(url, mode, {"text": "x" * (24 << 20)}))
    assert error.code == -32600
    assert "the limit is" in error.message


def mistype(request):
    request.headers["Content-Type"] = "text/plain"


def break_json(request):
    request.stream = httpx2.ByteStream(request.content.replace(b"spoil me", b"spoil\0me"))


@pytest.mark.parametrize(
    ("spoil", "code", "words"), [(mistype, -32600, "Content-Type"), (break_json, -32700, "at byte")]
)
def test_the_python_client_shows_a_refusal_that_has_no_id(url, spoil, code, words):
    error = asyncio.run(error_between_calls(url, "auto", {"text": "spoil me"}, spoil))
    assert error.code == code
    assert words in error.message
