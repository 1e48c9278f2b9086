"""Every case that a proxy leaves to its plug-ins, in each derive mode and framing."""

import base64
import json

import pytest
import wire
from harness import PROXIES, ROOT, running

CASES = [
    case
    for path in sorted(ROOT.glob("tests/cases/*.jsonl"))
    for case in map(json.loads, path.read_bytes().splitlines())
    if not case.get("core_only")
]
# A way to send, and a size to pad bodies to: that of "large" makes nginx spill to disk.
FRAMINGS = {
    "plain": (wire.plain, 0),
    "chunked": (wire.chunked, 0),
    "http2": (wire.http2, 0),
    "dripped": (wire.dripped, 0),
    "large": (wire.plain, 200_000),
}


def request_of(case):
    body = base64.b64decode(case["body_base64"]) if "body_base64" in case else case["body"].encode()
    return wire.Request(case["headers"], body, case["http"])


def outcome(proxy, case, framing, size):
    """What came of a case, in the form of its `expect`."""
    request = request_of(case)
    if request.body:
        request = request.padded(size)
    reply = proxy.send(request, framing)
    if reply.received:
        assert reply.received.body == request.body, case["name"]
        names = case["expect"].get("verified", [])
        return {"verified": {name: "\n".join(reply.received.lines(name)) for name in names}}
    if reply.headers.get("content-type") != "application/json":
        return {"status": reply.status, "body": reply.body}
    return {"status": reply.status, "code": reply.code, "id": json.loads(reply.body).get("id")}


@pytest.fixture(scope="module", params=["off", "legacy", "all"])
def deriving(request, kind, lax):
    with running(kind, lax, {"derive": request.param}) as proxy:
        yield proxy


@pytest.mark.parametrize("framing", FRAMINGS)
def test_cases_hold(deriving, framing):
    cases = [case for case in CASES if case["derive"] == deriving.site.settings["derive"]]
    assert cases
    outcomes = {case["name"]: outcome(deriving, case, *FRAMINGS[framing]) for case in cases}
    assert outcomes == {case["name"]: case["expect"] for case in cases}


def test_all_proxies_give_the_same_replies_and_variables(lax):
    def answers(kind):
        with running(kind, lax, {"derive": "off"}) as proxy:
            replies = {case["name"]: proxy.send(request_of(case)) for case in CASES}
        return {
            name: (reply.status, reply.headers.get("allow"), reply.body, reply.variables)
            for name, reply in replies.items()
        }

    first, *others = map(answers, PROXIES)
    assert others
    for other in others:
        assert other == first
