"""The official Python server coerces arguments. What it runs must be the value that was verified.

One proxy is enough, since the core decides.
"""

import asyncio
import json
import socket
from enum import IntEnum, StrEnum
from types import SimpleNamespace
from typing import Literal

import pytest
import wire
from asgi import serving
from harness import running
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from mcp.shared.inbound import decode_header_value


class Level(IntEnum):
    ONE = 1
    SEVEN = 7


class Word(StrEnum):
    SEVEN = "7"
    YES = "yes"


TYPES = {
    "int": int,
    "float": float,
    "bool": bool,
    "str": str,
    "optional_int": int | None,
    "optional_float": float | None,
    "optional_bool": bool | None,
    "optional_str": str | None,
    "int_enum": Level,
    "str_enum": Word,
    "optional_int_enum": Level | None,
    "optional_str_enum": Word | None,
    "optional_str_literal": Literal["7", "yes"] | None,
    "int_literal": Literal[1, 7],
    "str_literal": Literal["7", "yes"],
    "bool_literal": Literal[True],
    "int_or_str": int | str,
    "int_or_bool": int | bool,
    "bool_or_str": bool | str,
}
SCALARS = ["0", "-0", "1", "7", "1.0", "7.0", "0.7e1", "7.5", "true", "false", "null", "[7]"]
TEXTS = [
    *["007", "+7", " 7", "7\n", "0_7", "7.", "7.00", "\N{ARABIC-INDIC DIGIT SEVEN}", "", '"7"'],
    *["yes", "no", "on", "off", "y", "t", "f", "True", "FALSE", "None", "nan", " null\n"],
]
SPELLINGS = SCALARS + [json.dumps(text) for text in SCALARS + TEXTS]


def as_header(value):
    """The text that stands for a value in a header, before any Base64."""
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return None if value is None else str(value)


def build():
    """A tool for each type, which answers with what it ran and with its header."""
    server = MCPServer("test", log_level="CRITICAL")
    for name, annotation in TYPES.items():

        async def tool(value: annotation, context: Context) -> str:
            return json.dumps([as_header(value), context.headers.get("mcp-param-value")])

        server.add_tool(tool, name)
    return server


def annotated_catalog(server):
    """The SDK allows the annotation on plain types only, so it is added to the server's list."""
    tools = [tool.model_dump(by_alias=True) for tool in asyncio.run(server.list_tools())]
    for tool in tools:
        tool["inputSchema"]["properties"]["value"]["x-mcp-header"] = "Value"
    return json.dumps(tools)


@pytest.fixture(scope="module")
def sites(shared_folder):
    """The server behind the guard, and the same server bare."""
    mcp, listener = build(), socket.create_server(("127.0.0.1", 0))
    port, tools = listener.getsockname()[1], shared_folder / "coercing-tools.json"
    tools.write_text(annotated_catalog(mcp))
    hosts = TransportSecuritySettings(allowed_hosts=["localhost"])
    app = mcp.streamable_http_app(json_response=True, stateless_http=True, transport_security=hosts)
    upstream = SimpleNamespace(ports=[port, port], received={})
    with serving(app, [listener]), running("haproxy", upstream, {"tools": tools}) as proxy:
        yield proxy.site, SimpleNamespace(port=port)


def run(site, tool, spelling):
    """What the tool ran and what its header said, or None if the guard or the server refused."""
    request = wire.legacy_call(tool, value="@").with_header("Accept", "application/json")
    reply = wire.plain(site, request.but(body=request.body.replace(b'"@"', spelling.encode())))
    if reply.status != 200:
        assert (reply.status, reply.code) == (400, -32020)
        return None
    result = json.loads(reply.body)["result"]
    return None if result.get("isError") else json.loads(result["content"][0]["text"])


@pytest.mark.parametrize("tool", TYPES)
def test_an_argument_is_refused_or_run_as_verified(sites, tool):
    guarded, _ = sites
    outcomes = {spelling: run(guarded, tool, spelling) for spelling in SPELLINGS}
    ran = {spelling: outcome for spelling, outcome in outcomes.items() if outcome}
    assert any(header for _, header in ran.values())
    verified = {spelling: decode_header_value(header) for spelling, (_, header) in ran.items()}
    assert {spelling: value for spelling, (value, _) in ran.items()} == verified


@pytest.mark.parametrize(
    ("tool", "spelling", "coerced"),
    [("optional_int", '"007"', "7"), ("optional_bool", '"yes"', "true"), ("int_enum", '"+7"', "7")],
)
def test_the_bare_server_would_run_another_value(sites, tool, spelling, coerced):
    guarded, bare = sites
    assert (run(guarded, tool, spelling), run(bare, tool, spelling)) == (None, [coerced, None])
