#!/usr/bin/env python3
"""Runs the required cases of json-schema-org/JSON-Schema-Test-Suite through `call`.

    source tests/env
    PYTHONPATH=tests/proxies tests/clients/schema_suite.py JSON-Schema-Test-Suite/tests

A case may be refused only because its schema needs another document.
"""

import collections
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from command import PROGRAM
from servers import result, save, scripted_server, tool

DIALECTS = {
    "draft4": "http://json-schema.org/draft-04/schema#",
    "draft6": "http://json-schema.org/draft-06/schema#",
    "draft7": "http://json-schema.org/draft-07/schema#",
    "draft2019-09": "https://json-schema.org/draft/2019-09/schema",
    "draft2020-12": "https://json-schema.org/draft/2020-12/schema",
}
ANOTHER_DOCUMENT = re.compile(r'unusable: ("[^#].* is not found|the dialect "http://localhost)')


def cases(suite):
    for draft, dialect in DIALECTS.items():
        for path in sorted((suite / draft).glob("*.json")):
            for group in json.loads(path.read_bytes()):
                schema = group["schema"]
                schema = {"$schema": dialect} | schema if isinstance(schema, dict) else schema
                for case in group["tests"]:
                    yield f"{path}: {group['description']}: {case['description']}", schema, case


def judge(server, folder, schema, case):
    server.answers = [result(structuredContent=case["data"])]
    catalog = save(folder, tool("t", outputSchema=schema))
    command = [PROGRAM, "call", server.url, "t", "--tools", catalog]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if ANOTHER_DOCUMENT.search(done.stderr):
        return "another document"
    is_breach = "outputSchema: structuredContent" in done.stderr
    return "right" if (done.returncode == 0 if case["valid"] else is_breach) else "wrong"


def main():
    counts = collections.Counter()
    with scripted_server() as server, tempfile.TemporaryDirectory() as folder:
        for name, schema, case in cases(Path(sys.argv[1])):
            outcome = judge(server, Path(folder), schema, case)
            counts[outcome] += 1
            if outcome == "wrong":
                print(name)
    print(dict(counts))
    sys.exit(counts["wrong"] > 0 or counts["right"] == 0)


if __name__ == "__main__":
    main()
