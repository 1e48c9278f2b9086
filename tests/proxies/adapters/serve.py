"""`mcp-header-guard serve`, as `cargo test` has built it.

It has one route, no variables, no recipes and no reload. `site.extra["flags"]` are more of its
flags, and `site.extra["url"]` stands in for the upstream's.
"""

import wire
from harness import ROOT

PROGRAM = ROOT / "target/debug/mcp-header-guard"
# A test that leaves a request open need not wait for the drain.
DEFAULTS = {"placement": "before-rules", "exempt": "/open", "drain_timeout": "0.05"}
GUARDED_PATHS = ["/mcp"]


def flags(settings):
    for name, value in settings.items():
        flag = "--" + name.replace("_", "-")
        if name != "log_values":
            yield from (flag, value)
        elif value == "on":
            yield flag


def command(site):
    site.h2_port = site.port
    url = site.localize(site.extra.get("url", "http://127.0.0.1:3000/mcp"))
    return [
        *(PROGRAM, "serve", "--listen", f"127.0.0.1:{site.port}", "--upstream", url),
        *flags(DEFAULTS | site.settings),
        *map(str, site.extra.get("flags", [])),
    ]


def admin(proxy, path):
    """A page of the second listener, which the setting `admin` must have asked for."""
    request = wire.Request(method="GET", path=path)
    port = int(proxy.site.settings["admin"].split(":")[1])
    return wire.exchange(port, request, [wire.head(request)])


def metrics(proxy):
    lines = admin(proxy, "/metrics").body.decode().splitlines()
    samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
    return {name.removeprefix("mcp_guard_"): float(value) for name, value in samples}


def gauge(proxy, name):
    return metrics(proxy).get(name)
