"""The proxy set-ups that are compared. Each is a shipped example with one thing changed."""

import functools
import json
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
# HAProxy pays for each variable, so it is also measured with only those that a deny rule needs.
ONE_RULE = "guard for one rule"
DENIED_TOOL = "ping_host"
ENVOYS_OWN_FILTER = {
    "name": "mcp",
    "typed_config": {
        "@type": "type.googleapis.com/envoy.extensions.filters.http.mcp.v3.Mcp",
        "traffic_mode": "REJECT_NO_MCP",
        "attribute_source": "VERIFY",
        "reject_duplicate_keys": True,
        "max_request_body_size": 4194304,
    },
}


@dataclass(frozen=True)
class Place:
    """Where one set-up keeps its files, listens and forwards to."""

    folder: Path
    port: int
    upstream: int

    def example(self, name: str) -> str:
        text = (ROOT / "ffi" / name).read_text()
        ours = {"8080": self.port, "3000": self.upstream}
        text = re.sub("8080|3000", lambda match: str(ours[match[0]]), text)
        return text.replace("/etc/mcp/tools.json", str(ROOT / "tests/cases/tools.json"))

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return str(self.folder / name)


@functools.cache
def plug_in(proxy: str) -> str:
    return subprocess.check_output([ROOT / "ffi" / proxy / "build"], text=True).strip()


def without_lines(text: str, pattern: str) -> str:
    text, removed = re.subn(rf"^ *({pattern}).*\n", "", text, flags=re.MULTILINE)
    if not removed:
        raise ValueError(f"the example has no line that starts with {pattern}")
    return text


def nginx_command(place: Place, config: str) -> list[str]:
    return [
        *("nginx", "-e", "stderr", "-p", str(place.folder)),
        *("-c", place.write("nginx.conf", config), "-g", "daemon off; master_process off;"),
    ]


def nginx(place: Place, variant: str) -> list[str]:
    config = place.example("nginx/example.conf")
    config = config.replace("modules/ngx_http_mcp_guard_module.so", plug_in("nginx"))
    config = re.sub("access_log .*", "access_log off; keepalive_requests 1000000000;", config)
    config = config.replace("keepalive 64;", "keepalive 64; keepalive_requests 1000000000;")
    if variant == "plain":
        config = without_lines(config, "mcp_guard")
    return nginx_command(place, config)


def envoy(place: Place, variant: str) -> list[str]:
    text = place.example("envoy/example.yaml")
    config = yaml.safe_load(text.replace("/usr/local/lib/envoy/libmcp_guard.so", plug_in("envoy")))
    listener = config["static_resources"]["listeners"][0]
    filters = listener["filter_chains"][0]["filters"][0]["typed_config"]["http_filters"]
    filters[:1] = {"plain": [], "guard": filters[:1], "own MCP filter": [ENVOYS_OWN_FILTER]}[
        variant
    ]
    return [
        *("envoy", "--config-path", place.write("envoy.json", json.dumps(config))),
        *("--concurrency", "1", "--disable-hot-restart", "--log-level", "error"),
    ]


def haproxy(place: Place, variant: str) -> list[str]:
    config = place.example("haproxy/example.cfg").replace("\nglobal\n", "\nglobal\n nbthread 1\n")
    config = config.replace("/usr/local/lib/haproxy", str(Path(plug_in("haproxy")).parent))
    lua = place.example("haproxy/example.lua")
    if variant == "plain":
        config = without_lines(config, "tune|lua|http-request")
    elif variant == "empty Lua action":
        config = without_lines(config, "http-request (deny|use-service)")
        lua = 'core.register_action("mcp_guard", { "http-req" }, function() end)'
    elif variant == ONE_RULE:
        rule = f"http-request deny if {{ var(txn.mcp_tool) -m str {DENIED_TOOL} }}"
        config = config.replace("default_backend", f"{rule}\n    default_backend")
        lua = lua.replace("tools =", 'variables = "verdict id tool", tools =')
    config = config.replace("/etc/haproxy/guards.lua", place.write("guards.lua", lua))
    return ["haproxy", "-db", "-dMglobal", "-f", place.write("haproxy.cfg", config)]


def small_sink(place: Place) -> list[str]:
    """The upstream for small bodies: the cheapest at hand, so that the proxy is the bottleneck."""
    temporary = ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")
    config = f"""
        pid nginx.pid;
        events {{}}
        http {{
            {"".join(f"{name}_temp_path {name};" for name in temporary)}
            access_log off;
            keepalive_requests 1000000000;
            server {{ listen 127.0.0.1:{place.port}; return 200 "{{}}"; }}
        }}
    """
    return nginx_command(place, config)


def large_sink(place: Place) -> list[str]:
    """The upstream for large bodies, which must be read to their end before the answer."""
    config = f"""
        global
            nbthread 1
            maxconn 400
            tune.bufsize 1200000
        frontend sink
            mode http
            timeout client 1h
            bind 127.0.0.1:{place.port}
            http-request wait-for-body time 10s
            http-request return status 200 content-type application/json string {{}}
    """
    return ["haproxy", "-db", "-f", place.write("haproxy.cfg", config.rstrip(" "))]


# Each proxy's first variant is the one that the others are measured against.
PROXIES: dict[str, tuple[Callable[[Place, str], list[str]], list[str]]] = {
    "nginx": (nginx, ["plain", "guard"]),
    "envoy": (envoy, ["plain", "own MCP filter", "guard"]),
    "haproxy": (haproxy, ["plain", "empty Lua action", "guard", ONE_RULE]),
}
GUARDED = {"guard", ONE_RULE}
CHECKING = GUARDED | {"own MCP filter"}
# The variant that has all that the guard needs of the proxy, but not the guard.
BASELINES = {"nginx": "plain", "envoy": "plain", "haproxy": "empty Lua action"}
