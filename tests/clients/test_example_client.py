"""The example client, above all in the official conformance suite's client scenarios."""

import json
import subprocess

import pytest
from harness import ROOT
from servers import tool

CHECKS = {"http-standard-headers": 9, "http-custom-headers": 18, "http-invalid-tool-headers": 12}
# These belong to the legacy handshake, which a modern client never makes.
HANDSHAKE = {"ClientMcpMethodHeader_initialize", "ClientMcpMethodHeader_notifications_initialized"}


@pytest.mark.parametrize("scenario", CHECKS)
def test_the_example_client_passes(scenario, tmp_path):
    command = ["conformance", "client", "--command", "target/debug/client", "--scenario", scenario]
    subprocess.run([*command, "--output-dir", tmp_path], cwd=ROOT, check=True)
    (checks,) = (json.loads(path.read_text()) for path in tmp_path.glob("*/checks.json"))
    others = {check["name"] for check in checks if check["status"] != "SUCCESS"}
    assert others <= HANDSHAKE
    assert len(checks) - len(others) >= CHECKS[scenario]


def test_events_tell_of_a_dropped_tool_and_an_unvalidated_result(sdk):
    sdk.tools = [tool("plain"), tool("bad", "a b")]
    log = subprocess.check_output([ROOT / "target/debug/client", sdk.url], stderr=subprocess.STDOUT)
    events = [line for line in log.decode().splitlines() if "mcp_header_guard::client" in line]
    warning, debug = events
    assert all(part in warning for part in ("WARN", "left out", '"bad"'))
    assert all(part in debug for part in ("DEBUG", "not validated", '"plain"'))
