"""HAProxy, on its example configuration.

`site.extra["replace"]` maps text of the configuration to what stands in for it.
`site.extra["replace_in_lua"]` does so for the Lua file, to which `site.extra["lua"]` is added.
"""

import json
import re
import signal
from pathlib import Path

from harness import RECIPES, ROOT, plug_in
from wire import VARIABLES

EXAMPLES = ROOT / "ffi/haproxy"
FIRST_RULE = "    http-request return status 200 if { path /healthz }\n"
FIRST_ROUTE = re.compile("    (use|default)_backend .*\n")
LAST_RULE = "    default_backend mcp\n"
ACTION = "    http-request lua.mcp_guard\n"
HEAD_RULE = "    http-request use-service lua.mcp_guard_refusal if"
AS_IN_EXAMPLE = {"body_limit": "1m"}


def registration(name, settings):
    fields = ", ".join(f"{key} = {json.dumps(value)}" for key, value in settings.items())
    return f'require("mcp_guard").register("{name}", {{ {fields} }})\n'


def with_test_routes(site, config):
    settings = AS_IN_EXAMPLE | site.settings
    second = settings | site.second if site.second else {}
    lua = registration("mcp_guard", settings) + registration("second", second)
    shown = "|".join(f"%[var(txn.mcp_{name})]" for name in VARIABLES)
    rules = f"""\
    http-request lua.second if {{ path /second }}
    http-request lua.mcp_guard if {{ path /mcp }}
    http-request allow if {{ path /open }}
    http-after-response set-header X-Guard {shown}
"""
    config = config.replace(HEAD_RULE, HEAD_RULE + " { path /mcp }")
    # The harness waits for the other port, so this one must be bound first.
    config = config.replace("    bind ", f"    bind 127.0.0.1:{site.h2_port} proto h2\n    bind ")
    return config.replace(ACTION, rules), lua


def recipe_parts(site, name):
    """The paragraphs of a recipe, after its opening comment."""
    _, *parts = site.recipe_file("haproxy", f"{name}.cfg").split("\n\n")
    return [part.rstrip() + "\n" for part in parts]


def with_recipe(site, config):
    """Puts each snippet where the docs say that it goes."""
    lua = site.localize((EXAMPLES / "example.lua").read_text())
    recipes = ["answers", *site.recipe.split()]
    for name in recipes:
        if (RECIPES / "haproxy" / f"{name}.lua").exists():
            lua = site.recipe_file("haproxy", f"{name}.lua")
    for snippet in (part for name in recipes for part in recipe_parts(site, name)):
        if snippet.startswith("backend"):
            config += snippet
        elif "# In global" in snippet:
            config = config.replace("\ndefaults\n", f"{snippet}\ndefaults\n")
        elif "# Before every other rule" in snippet:
            config = config.replace(FIRST_RULE, snippet + FIRST_RULE)
        elif "# In place of" in snippet:
            config = config[: config.index(HEAD_RULE)] + snippet + config.partition(ACTION)[2]
        else:
            for line in snippet.splitlines(keepends=True):
                place = LAST_RULE if "use_backend" in line else FIRST_ROUTE.search(config)[0]
                config = config.replace(place, line + place)
    return config, lua


def command(site):
    config = site.localize((EXAMPLES / "example.cfg").read_text())
    return command_for(site, *(with_recipe if site.recipe else with_test_routes)(site, config))


def site_command(site):
    config, lua = (
        site.localize((ROOT / "examples" / name).read_text())
        for name in ("haproxy.cfg", "haproxy.lua")
    )
    return command_for(site, config.replace("/run/haproxy", str(site.folder)), lua)


def replaced(text, replacements):
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    return text


def command_for(site, config, lua):
    replacements = {
        "/usr/local/lib/haproxy": str(Path(plug_in("haproxy")).parent),
        "/etc/haproxy": str(site.folder),
        "\nglobal\n": f"\nglobal\n    nbthread {site.workers}\n",
        **site.extra.get("replace", {}),
    }
    config, lua = (
        replaced(config, replacements),
        replaced(lua, site.extra.get("replace_in_lua", {})),
    )
    (site.folder / "guards.lua").write_text(lua + site.extra.get("lua", ""))
    (site.folder / "haproxy.cfg").write_text(config)
    master = ["-W"] if site.reloadable else []
    return ["haproxy", *master, "-db", "-dR", "-dMglobal", "-f", site.folder / "haproxy.cfg"]


def reload(proxy):
    with proxy.logging("Loading success", "Proxy clients stopped"):
        proxy.process.send_signal(signal.SIGUSR2)
