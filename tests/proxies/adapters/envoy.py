"""Envoy, on its example configuration, with any recipes added, as in "deny rate-limit".

In `site.extra`, "edit" may change the HTTP manager last, and "edit_all" the whole configuration.
"version" chooses among VERSIONS, and "admin_port" opens the admin interface.
"""

import copy
import json
import urllib.request
import uuid

import yaml
from harness import ROOT, free_port, plug_in, save
from wire import VARIABLES, Request, eventually, plain

TYPES = "type.googleapis.com/envoy."
IGNORED = "!ignore"
VERSIONS = {"1.39": ROOT / "target/envoy-1.39/envoy/_bin/envoy", "1.40": "envoy"}


def route_settings(settings):
    return {
        "@type": TYPES + "extensions.filters.http.dynamic_modules.v3.DynamicModuleFilterPerRoute",
        "dynamic_module_config": {"module": {"local": {"filename": plug_in("envoy")}}},
        "filter_config": {"@type": "type.googleapis.com/google.protobuf.Struct", "value": settings},
    }


def route(match, guard=None):
    entry = {"match": match, "route": {"cluster": "mcp"}}
    return entry | {"typed_per_filter_config": {"mcp_guard": guard}} if guard else entry


def virtual_host(manager):
    return manager["route_config"]["virtual_hosts"][0]


def filter_config(manager):
    guard = next(entry for entry in manager["http_filters"] if entry["name"] == "mcp_guard")
    return guard["typed_config"]["filter_config"]


def add_test_routes(site, manager):
    filter_config(manager)["value"] = site.settings
    host = virtual_host(manager)
    disabled = {"@type": TYPES + "config.route.v3.FilterConfig", "disabled": True}
    host["routes"].insert(0, route({"prefix": "/open"}, disabled))
    if site.second:
        second = route_settings(site.settings | site.second)
        host["routes"].insert(0, route({"prefix": "/second"}, second))
    shown = "|".join(f"%DYNAMIC_METADATA(mcp_guard:{name})%" for name in VARIABLES)
    host["response_headers_to_add"] = [{"header": {"key": "x-guard", "value": shown}}]


def apply_snippet(snippet, manager, clusters):
    """Puts each key where the docs say that it goes."""
    for key, value in snippet.items():
        match key:
            case "clusters":
                clusters += value
            case "filter_config":
                filter_config(manager).update(value)
            case "http_filters":
                place = 0 if value[0]["name"] == "cors" else -1
                manager[key][place:place] = value
            case "access_log" | "local_reply_config":
                manager[key] = value
            case "routes":
                virtual_host(manager)[key][-1:-1] = value
            case "typed_per_filter_config":
                virtual_host(manager)[key] = value
            case _:
                assert key == IGNORED


class Loader(yaml.SafeLoader):
    """Knows the tag by which Envoy skips a key."""


Loader.add_constructor("!ignore", lambda _loader, _node: IGNORED)


def with_module(text):
    return text.replace("/usr/local/lib/envoy/libmcp_guard.so", plug_in("envoy"))


def load(text):
    return yaml.load(with_module(text), Loader)


def http_manager(listener):
    return listener["filter_chains"][0]["filters"][0]["typed_config"]


def move_listener_to_a_file(site, config):
    """Envoy follows such a file, which is the simplest form of xDS."""
    (listener,) = config["static_resources"].pop("listeners")
    listener |= {"@type": TYPES + "config.listener.v3.Listener", "name": "clients"}
    path = site.folder / "listeners.json"
    path.write_text(json.dumps({"resources": [listener]}))
    config["node"] = {"id": "test", "cluster": "test"}
    config["dynamic_resources"] = {"lds_config": {"path_config_source": {"path": str(path)}}}


def admin(proxy, path):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return direct.open(f"http://127.0.0.1:{proxy.site.extra['admin_port']}{path}").read().decode()


def reload(proxy, listeners=None):
    """Envoy ignores a listener that has not changed, so each gets another server name."""
    path = proxy.site.folder / "listeners.json"
    listeners = listeners or json.loads(path.read_text())
    name = http_manager(listeners["resources"][0])["server_name"] = uuid.uuid4().hex
    save(path, json.dumps(listeners))
    eventually(lambda: plain(proxy.site, Request(method="PUT")).headers["server"] == name)


def command_for(site, path):
    return [
        VERSIONS[site.extra.get("version", "1.40")],
        *("--config-path", path, "--disable-hot-restart", "--drain-time-s", "2"),
        *("--concurrency", str(site.workers), "--file-flush-interval-msec", "20"),
        *("--log-level", "warn", "--component-log-level", "dynamic_modules:info"),
    ]


def site_command(site):
    """Envoy reads the example's own text."""
    admin_port = site.extra.setdefault("admin_port", free_port())
    text = (ROOT / "examples/envoy.yaml").read_text()
    path = site.folder / "envoy.yaml"
    path.write_text(with_module(site.localize(text).replace(": 9901 ", f": {admin_port} ")))
    return command_for(site, path)


def command(site):
    config = load(site.localize((ROOT / "ffi/envoy/example.yaml").read_text()))
    resources = config["static_resources"]
    listener = resources["listeners"][0]
    manager = http_manager(listener)
    if site.recipe:
        for recipe in ["answers", *site.recipe.split()]:
            snippet = site.recipe_file("envoy", f"{recipe}.yaml")
            apply_snippet(load(snippet), manager, resources["clusters"])
    else:
        add_test_routes(site, manager)
        # Envoy's default is to drop HTTP/1 trailers, which would leave the module nothing to do.
        manager["http_protocol_options"] = {"enable_trailers": True}
        resources["clusters"][0]["typed_extension_protocol_options"] = {
            "envoy.extensions.upstreams.http.v3.HttpProtocolOptions": {
                "@type": TYPES + "extensions.upstreams.http.v3.HttpProtocolOptions",
                "explicit_http_config": {"http_protocol_options": {"enable_trailers": True}},
            }
        }
    site.h2_port = site.port
    if "edit" in site.extra:
        site.extra["edit"](manager)
    if "edit_all" in site.extra:
        site.extra["edit_all"](config)
    if "admin_port" in site.extra:
        config["admin"] = {"address": copy.deepcopy(listener["address"])}
        config["admin"]["address"]["socket_address"]["port_value"] = site.extra["admin_port"]
    if site.reloadable:
        move_listener_to_a_file(site, config)
    path = site.folder / "envoy.json"
    path.write_text(json.dumps(config))
    return command_for(site, path)
