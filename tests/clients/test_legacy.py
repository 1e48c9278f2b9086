"""`call`, `tools fetch` and the example client, on a server of the TypeScript SDK 1.x."""

import json
import subprocess

from command import names, run
from harness import ROOT

HANDSHAKE = ["initialize 200", "notifications/initialized 202"]


def test_a_call_opens_a_session_and_closes_it(legacy):
    printed = run("call", legacy.url, "echo", '{"a": 1}').stdout
    assert json.loads(printed)["structuredContent"] == {"a": 1}
    requests = ["tools/call 400", *HANDSHAKE, "tools/call 200", "DELETE 200"]
    assert legacy.order("state") == {"requests": requests, "sessions": 0}


def test_a_fetch_opens_a_session_and_closes_it(legacy):
    assert names(run("tools", "fetch", legacy.url).stdout) == ["echo"]
    requests = ["tools/list 400", *HANDSHAKE, "tools/list 200", "DELETE 200"]
    assert legacy.order("state") == {"requests": requests, "sessions": 0}


def test_a_session_is_closed_after_a_failure(legacy):
    long_text = json.dumps({"text": "x" * 2000})
    done = run("call", legacy.url, "echo", long_text, "--reply-limit", 1000, status=1)
    assert "limit of 1000 bytes" in done.stderr
    assert legacy.order("state")["requests"][-1] == "DELETE 200"


def test_a_stateless_server_has_no_session_to_close(legacy):
    run("call", legacy.url.replace("/mcp", "/stateless"), "echo")
    assert legacy.order("state")["requests"] == ["tools/call 400", *HANDSHAKE, "tools/call 200"]


def test_the_example_client_closes_its_session(legacy):
    printed = subprocess.check_output([ROOT / "target/debug/client", legacy.url], text=True)
    assert printed.startswith("tools/call: ")
    assert legacy.order("state")["requests"][-1] == "DELETE 200"
