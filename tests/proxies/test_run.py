"""`ffi/run`, and with it each proxy's example configuration."""

import signal
from contextlib import contextmanager

import pytest
from harness import ROOT, listens, plug_in, site_for, started
from lax_server import TOOLS
from wire import TIMEOUT, call, legacy_call, lie

pytestmark = pytest.mark.plug_ins

UNMIRRORED = call("run_query", region="a").with_header("Mcp-Param-Region")


@contextmanager
def ffi_run(kind, lax, *options):
    plug_in(kind)
    with site_for(lax) as site:
        addresses = ["--listen", str(site.port), "--upstream", f"127.0.0.1:{site.upstream}"]
        # A test run in the background would hand down that SIGINT is ignored, unlike a terminal.
        command = ["env", "--default-signal=INT", ROOT / "ffi/run", kind, *addresses, *options]
        with started(command, site, lax) as proxy:
            yield proxy


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "Ctrl-C"])
def test_it_guards_until_it_is_stopped(kind, lax, stop):
    with ffi_run(kind, lax) as proxy:
        assert proxy.send(UNMIRRORED).received
        assert proxy.send(legacy_call("deploy").padded(1 << 20)).received
        assert proxy.send(lie()).code == -32020
        proxy.process.send_signal(stop)
        proxy.process.wait(TIMEOUT)
        assert not listens(proxy.site.port)


def test_it_takes_a_catalog_at_any_path_and_a_derive_mode(kind, lax, shared_folder):
    tools = shared_folder / "my tools & 'more' #1.json"
    tools.write_bytes(TOOLS.read_bytes())
    with ffi_run(kind, lax, "--tools", tools, "--derive", "off") as proxy:
        assert proxy.send(call("run_query", region="a")).received
        assert proxy.send(UNMIRRORED).code == -32020
        assert proxy.send(legacy_call("deploy")).status == 400
