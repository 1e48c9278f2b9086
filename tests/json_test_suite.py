#!/usr/bin/env python3
"""Runs Nicolas Seriot's JSONTestSuite through the command line.

Each file is checked as a whole body, and as the value of an argument in a call that is otherwise
right. No y_ file may get a parse error, and every n_ file must. The i_ files are only counted.
"""

import argparse
import base64
import collections
import json
import subprocess
import sys
import tempfile
from pathlib import Path

HEAD = b"POST /mcp HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
CALL = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","arguments":{"a":%s}}}'


def load(suite):
    if suite.is_dir():
        return {path.name: path.read_bytes() for path in sorted(suite.glob("*.json"))}
    lines = map(json.loads, suite.read_bytes().splitlines())
    return {line["name"]: base64.b64decode(line["base64"]) for line in lines}


def outcomes(command, bodies):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, str(number)) for number in range(len(bodies))]
        for file, body in zip(files, bodies, strict=True):
            file.write_bytes(HEAD % len(body) + body)
        run = subprocess.run([*command, *files], stdout=subprocess.PIPE, check=False)
    verdicts = map(json.loads, run.stdout.splitlines())
    return ["pass" if v["verdict"] == "pass" else v["response"]["error"]["code"] for v in verdicts]


def is_right(name, text, place, outcome):
    if name.startswith("y_"):
        return outcome == "pass" if place == "argument" else outcome != -32700
    if name.startswith("n_"):
        too_deep = text.count(b"[") + text.count(b"{") > 1024
        return outcome == (-32600 if too_deep else -32700)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "suite", type=Path, help='test_parsing/, or a file of {"name", "base64"} lines made from it'
    )
    parser.add_argument("--cli", default="target/release/mcp-header-guard")
    args = parser.parse_args()
    texts = load(args.suite)
    if not texts:
        parser.error(f"{args.suite} holds no test files")

    wrong = 0
    for place, template in [("body", b"%s"), ("argument", CALL)]:
        for flags in [[], ["--chunk", "1"]]:
            bodies = [template % text for text in texts.values()]
            found = outcomes([args.cli, "check", "--json", *flags], bodies)
            counts = collections.Counter()
            for (name, text), outcome in zip(texts.items(), found, strict=True):
                counts[f"{name[:2]} {outcome}"] += 1
                if not is_right(name, text, place, outcome):
                    wrong += 1
                    print(f"wrong: {name} as {place}: {outcome}")
            print(place, *flags, dict(sorted(counts.items())))
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
