"""What the tests of the packages and of the tarball share."""

import subprocess
import tomllib

from harness import ROOT
from wire import call, lie

FIRST, SECOND = (ROOT / "target/packages" / name for name in ("first", "second"))
VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]["version"]


def run(*command, **options):
    """Gives all that a command prints. It must succeed."""
    done = subprocess.run(
        command, check=False, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def assert_guards(proxy):
    truth = call("run_query", region="eu")
    assert proxy.send(truth).received
    assert proxy.send(lie()).code == -32020
    # Only the catalog can tell that this is a lie.
    assert proxy.send(truth.with_header("Mcp-Param-Region", "us")).code == -32020
