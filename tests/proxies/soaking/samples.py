"""The requests of a soak, each with what must come of it."""

import json
from dataclasses import dataclass

import wire
from test_cases import CASES, request_of

BODY_LIMIT = 1 << 20  # What fits in the buffer of HAProxy's example.
PATHS = {"off": "/mcp", "legacy": "/second"}  # By the `derive` that each is guarded with.


@dataclass
class Sample:
    name: str
    request: wire.Request
    expect: dict  # As in tests/cases.
    is_chunked: bool = False

    @property
    def passes(self):
        return "verified" in self.expect

    def is_answered_by(self, reply):
        if self.passes or reply.headers.get("content-type") != "application/json":
            return self.passes and reply.status == 200
        message = json.loads(reply.body)
        code = message.get("error", {}).get("code")
        return self.expect == {"status": reply.status, "code": code, "id": message.get("id")}


def padded(samples, size):
    return [
        Sample(sample.name, sample.request.padded(size), sample.expect, is_chunked)
        for sample in samples
        for is_chunked in (False, True)
    ]


SMALL = [
    Sample(case["name"], request_of(case).but(path=PATHS[case["derive"]]), case["expect"])
    for case in CASES
    if case["derive"] in PATHS
]
WITH_BODY = [sample for sample in SMALL if sample.request.body]
CHUNKED = [Sample(sample.name, sample.request, sample.expect, True) for sample in WITH_BODY]
# Past nginx's buffer, so that it spills to a file, and past HTTP/2's first window.
LARGE = padded(WITH_BODY, 100_000)
AT_THE_LIMIT = padded(WITH_BODY[::8], BODY_LIMIT)
ANY_SIZE = WITH_BODY + CHUNKED + LARGE[::4]
TOO_LARGE = {"status": 413, "code": -32600, "id": None}
OVERSIZE = padded([Sample("oversize", wire.call("ping_host"), TOO_LARGE)], BODY_LIMIT + 1)
# The reply names the missing header, which tells the edition of the catalog that judged it.
PROBE = Sample("probe", wire.call("probe", a="1"), {"status": 400, "code": -32020, "id": 7})
