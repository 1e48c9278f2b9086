"""Runs the command line that `cargo test` has built."""

import json
import subprocess
from contextlib import contextmanager

from harness import ROOT
from wire import TIMEOUT

PROGRAM = ROOT / "target/debug/mcp-header-guard"


def run(*arguments, status=0, **options):
    command = [PROGRAM, *map(str, arguments)]
    options = {"capture_output": True, "text": True, "timeout": TIMEOUT, **options}
    done = subprocess.run(command, check=False, **options)
    assert done.returncode == status, done.stderr
    return done


def names(catalog):
    return [tool["name"] for tool in json.loads(catalog)["tools"]]


@contextmanager
def watching(url, catalog, *options):
    """Runs `tools fetch --watch`, and gives a function that reads its messages so far."""
    log = catalog.with_suffix(".log")
    command = [PROGRAM, "tools", "fetch", url, "-o", catalog, "--watch", "--min-interval", "0.05"]
    with log.open("w") as stderr:
        process = subprocess.Popen([*command, *options], stderr=stderr)
    try:
        yield log.read_text
        assert process.poll() is None, log.read_text()
    finally:
        process.terminate()
        process.wait(TIMEOUT)
    assert process.returncode == 0
