"""Under caps on memory and CPU time, `check` takes input at each limit, and refuses more by name.

The caps are generous for linear work, and far too tight for any other.
"""

import os
import resource

import pytest
import wire
from catalog_shapes import ANNOTATED, SHAPES, having, listed, nested, tool
from command import run
from wire import call, legacy_call

MIB = 1 << 20
MEMORY, CPU_SECONDS = 256 * MIB, 10
TEBIBYTE = 1 << 40


def set_caps():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def capped(*arguments, **options):
    return run(*arguments, preexec_fn=set_caps, timeout=20 * CPU_SECONDS, **options)


@pytest.fixture
def check(tmp_path):
    """Checks a request under a catalog, and gives all that is printed."""

    def check(request, status, catalog=None, unknown_tools="reject"):
        saved, tools = tmp_path / "request.http", tmp_path / "tools.json"
        saved.write_bytes(wire.head(request) + request.body)
        tools.write_text(catalog or listed(tool(having(f'"a":{ANNOTATED}'))))
        done = capped(
            "check", "--tools", tools, "--unknown-tools", unknown_tools, saved, status=status
        )
        return done.stdout + done.stderr

    return check


def test_body(check):
    assert "pass" in check(call("t").padded(16 * MIB), 0)
    assert "the limit is 16777216 bytes" in check(call("t").padded(16 * MIB + 1), 1)


@pytest.mark.parametrize(
    ("start", "status", "named"),
    [
        (wire.head(call("t"), ("Content-Length", TEBIBYTE)), 1, "16777216 bytes"),
        (wire.head(call("t"), ("Accept", "*/*")), 1, "16777216 bytes"),
        (
            wire.head(call("t"), ("Transfer-Encoding", "chunked")) + b"ffffffffff\r\n",
            2,
            "body limit",
        ),
        (b"POST /mcp HTTP/1.1\r\nMcp-Name: ", 2, "body limit"),
    ],
    ids=["declared", "undeclared", "chunked", "header"],
)
def test_a_request_of_a_tebibyte(tmp_path, start, status, named):
    sparse = tmp_path / "request.http"
    sparse.write_bytes(start)
    os.truncate(sparse, TEBIBYTE)
    done = capped("check", sparse, status=status)
    assert named in done.stdout + done.stderr


def test_a_tool_list_without_end():
    done = capped("check", "--tools", "/dev/zero", "-", input="", status=2)
    assert "larger than 64 MiB" in done.stderr


def test_a_message_without_end():
    assert "body limit of 16777216 bytes" in capped("headers", "/dev/zero", status=2).stderr


def test_nesting(check):
    assert "pass" in check(wire.nested_call(1024), 0, listed(tool("{}", "ping_host")))
    for levels in (1025, 8_000_000):
        assert "at most 1,024 levels" in check(wire.nested_call(levels), 1)


def mirroring(size):
    return call("t", a="v" * size).with_header("Mcp-Param-H#", "v" * size)


def deriving(size):
    return legacy_call("t", a="v" * size)


@pytest.mark.parametrize("request_with", [mirroring, deriving])
def test_header_value(check, request_with):
    assert "pass" in check(request_with(8192), 0)
    for size in (8193, 500_000):
        assert "8192 bytes" in check(request_with(size), 1)


def test_a_value_that_fills_the_body(check):
    assert "8192 bytes" in check(deriving(15 * MIB), 1)


def test_tool_list(check):
    assert "pass" in check(call("t"), 0, "[]".ljust(64 * MIB), unknown_tools="pass")
    assert "larger than 64 MiB" in check(call("t"), 2, "[]".ljust(64 * MIB + 1))


def annotations(count):
    return having(",".join(f'"{n}":{ANNOTATED}'.replace("#", str(n)) for n in range(count)))


def keys_on_a_path(count):
    return nested(ANNOTATED, count)


@pytest.mark.parametrize(
    ("schema_with", "limit", "far_past", "named"),
    [(annotations, 32, 50_000, "32 annotations"), (keys_on_a_path, 16, 1000, "16 keys")],
)
def test_a_tool_past_a_limit_is_blocked(check, schema_with, limit, far_past, named):
    assert "pass" in check(call("t"), 0, listed(tool(schema_with(limit))))
    for count in (limit + 1, far_past):
        printed = check(call("t"), 1, listed(tool(schema_with(count))))
        assert "tool_blocked" in printed
        assert named in printed


def test_subschemas_may_nest_to_any_depth(check):
    printed = check(call("t"), 0, listed(tool('{"not":' * 100_000 + ANNOTATED + "}" * 100_000)))
    assert "through `properties` alone" in printed


@pytest.mark.parametrize("shape", SHAPES)
def test_a_tool_list_of_any_shape_loads(check, shape):
    assert "pass" in check(call("unlisted"), 0, SHAPES[shape](4 * MIB), unknown_tools="pass")
