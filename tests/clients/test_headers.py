"""`headers`, whose output curl sends."""

import json
import subprocess

import pytest
from command import run
from servers import save, tool
from wire import VERSION, call, legacy_call


@pytest.mark.parametrize("region", ["eu", "", " a\r\nX-Forged: 1", "東京", "@file;"])
def test_curl_sends_them_and_the_server_agrees(sdk, tmp_path, region):
    body, headers = tmp_path / "body.json", tmp_path / "headers"
    body.write_bytes(call("mirrored", region=region).body)
    headers.write_text(run("headers", "--tools", save(tmp_path, *sdk.tools), body).stdout)
    curl = ["curl", "--silent", "-H", f"@{headers}", "--data-binary", f"@{body}", sdk.url]
    subprocess.run(curl, check=True)
    assert sdk.posts == [("tools/call", 200)]


def test_the_body_may_be_given_in_place_or_piped():
    body = call("t", region="eu").body.decode()
    assert run("headers", body).stdout == run("headers", "-", input=f"\ufeff{body}\r\n").stdout
    assert sorted(run("headers", body).stdout.splitlines()) == [
        "accept: application/json, text/event-stream",
        "content-type: application/json",
        "mcp-method: tools/call",
        "mcp-name: t",
        f"mcp-protocol-version: {VERSION}",
    ]


def test_a_body_without_a_version_gets_no_version_header():
    done = run("headers", legacy_call("t").body.decode())
    assert "mcp-name: t\n" in done.stdout
    assert "version" not in done.stdout
    assert "legacy" in done.stderr


def test_a_body_that_no_header_can_mirror_prints_none(tmp_path):
    catalog = save(tmp_path, tool("t", "Region"))
    for body in ('{"jsonrpc"', json.dumps([{}]), call("t", region=1.5).body.decode()):
        done = run("headers", "--tools", catalog, "-", input=body, status=1)
        assert (done.stdout, "cannot be sent" in done.stderr) == ("", True)
