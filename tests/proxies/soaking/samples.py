"""The requests of a soak, each with what must come of it."""

import json
from dataclasses import dataclass
from functools import cached_property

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

    @cached_property
    def framed(self):
        """The request line, the headers and the body, as HTTP/1.1 sends them."""
        head, *body = (
            wire.chunked_pieces(self.request)
            if self.is_chunked
            else (wire.head(self.request), self.request.body)
        )
        line, _, headers = head.partition(b"\r\n")
        return line, headers, b"".join(body)

    def is_answered_by(self, reply):
        if self.passes or reply.headers.get("content-type") != "application/json":
            return self.passes and reply.status == 200
        message = json.loads(reply.body)
        code = message.get("error", {}).get("code")
        return self.expect == {"status": reply.status, "code": code, "id": message.get("id")}


def in_both_framings(name, request, expect):
    return [Sample(name, request, expect, is_chunked) for is_chunked in (False, True)]


def padded(samples, size):
    return [
        each
        for sample in samples
        for each in in_both_framings(sample.name, sample.request.padded(size), sample.expect)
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
OVERSIZE = in_both_framings(
    "oversize",
    wire.call("ping_host").padded(BODY_LIMIT + 1),
    {"status": 413, "code": -32600, "id": None},
)
# The reply names the missing header, which tells the edition of the catalog that judged it.
PROBE = Sample("probe", wire.call("probe", a="1"), {"status": 400, "code": -32020, "id": 7})
