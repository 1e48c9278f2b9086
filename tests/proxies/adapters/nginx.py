"""nginx, on the snippets of its page.

A recipe is added to ffi/nginx/example.conf, and so are several, as in "deny rate-limit". The recipe
`on`, and a site without one, stand on the `load` and `base` snippets.

site.extra may hold `http`, `server` and `location` (text for those blocks; the location is /mcp),
`upstream` (the name of an upstream block to forward to) and `bare` (leave out the base snippet). In
the text, ports 3000 and 3001 are the two upstreams.
"""

import re
import signal

from harness import ROOT, plug_in

MODULE = re.compile(r"(?<=load_module ).*(?=;)")
VARIABLES = "$mcp_verdict|$mcp_reason|$mcp_method|$mcp_name|$mcp_version|$mcp_param_region"
# What follows the lines that a recipe has for each block of the example.
PLACES = {
    "http": "    upstream mcp_server",
    "the server": "        location = /healthz",
    "the guarded location": "            # End of the rules.",
}


def directives(settings):
    return "".join(
        f'mcp_guard{"" if name == "mode" else f"_{name}"} "{value}";\n'
        for name, value in settings.items()
    )


def plain_server(site):
    settings = {"mode": "on", **site.settings}
    second = settings | site.second
    extra = {block: site.localize(site.extra.get(block, "")) for block in ("server", "location")}
    upstream = site.localize(f"proxy_pass http://{site.extra.get('upstream', '127.0.0.1:3000')};")
    return f"""
        server {{
            listen 127.0.0.1:{site.h2_port} http2;
            listen 127.0.0.1:{site.port};
            client_max_body_size 0;
            add_header X-Guard "{VARIABLES}" always;
            {extra["server"]}
            location /mcp {{ {directives(settings)} {extra["location"]} {upstream} }}
            location /second {{ {directives(second)} {upstream} }}
            location /open {{ mcp_guard off; {upstream} }}
        }}
    """


def plain_config(site):
    site.settings.setdefault("tools", "")
    base = "" if site.extra.get("bare") else site.snippets("nginx", "base")[0]
    base = base.replace("mcp_guard_tools ;", "")
    temporary = ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")
    return f"""
        {site.snippets("nginx", "load")[0]}
        pid nginx.pid;
        error_log stderr notice;
        worker_processes auto;
        events {{}}
        http {{
            {"".join(f"{name}_temp_path {name};" for name in temporary)}
            access_log off;
            {base}
            {site.localize(site.extra.get("http", ""))}
            {site.snippets("nginx")[0] if site.recipe else plain_server(site)}
        }}
    """


def example_with_recipes(site):
    config = site.localize((ROOT / "ffi/nginx/example.conf").read_text())
    proxying = "            proxy_pass http://mcp_server;"
    config = config.replace(proxying, f"{PLACES['the guarded location']}\n{proxying}")
    recipes = site.recipe.split()
    if "authenticate" in recipes:
        config = config.replace("location / {", "location @guarded {")
    for recipe in ["answers", *recipes]:
        snippet = site.recipe_file("nginx", f"{recipe}.conf")
        parts = re.findall(
            r"# In ([\w ]+)(?:, in place of its (\w+))?:\n(.*?)(?=# In |\Z)", snippet, re.DOTALL
        )
        for block, replaced, lines in parts:
            if replaced:
                config = re.sub(rf"{replaced} (on|http://mcp_server);", "", config)
            config = config.replace(PLACES[block], lines + PLACES[block])
    return config.replace("/var/log/nginx/mcp.log", "/dev/stdout")


def command_for(site, config):
    config = MODULE.sub(f'"{plug_in("nginx")}"', config)
    config = config.replace("worker_processes auto;", f"worker_processes {site.workers};")
    (site.folder / "nginx.conf").write_text(f"daemon off;\n{config}")
    return ["nginx", "-e", "stderr", "-p", site.folder, "-c", "nginx.conf"]


def command(site):
    is_plain = site.recipe in (None, "on")
    return command_for(site, plain_config(site) if is_plain else example_with_recipes(site))


def site_command(site):
    return command_for(site, site.localize((ROOT / "examples/nginx.conf").read_text()))


def reload(proxy):
    with proxy.logging("gracefully shutting down"):
        proxy.process.send_signal(signal.SIGHUP)
