"""nginx, always on the `load` and `base` snippets of its page.

site.extra may hold `http`, `server` and `location` (text for those blocks; the location is /mcp),
`upstream` (the name of an upstream block to forward to) and `bare` (leave out the base snippet). In
the text, ports 3000 and 3001 are the two upstreams.
"""

import signal

from harness import plug_in

INSTALLED_MODULE = "/usr/lib/nginx/modules/ngx_http_mcp_guard_module.so"
VARIABLES = "$mcp_verdict|$mcp_reason|$mcp_method|$mcp_name|$mcp_version|$mcp_param_region"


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
            add_header X-Guard "{VARIABLES}" always;
            {extra["server"]}
            location /mcp {{ {directives(settings)} {extra["location"]} {upstream} }}
            location /second {{ {directives(second)} {upstream} }}
            location /open {{ mcp_guard off; {upstream} }}
        }}
    """


def command(site):
    load = site.snippets("nginx", "load")[0].replace(INSTALLED_MODULE, f'"{plug_in("nginx")}"')
    site.settings.setdefault("tools", "")
    base = "" if site.extra.get("bare") else site.snippets("nginx", "base")[0]
    base = base.replace("mcp_guard_tools ;", "")
    servers = "".join(site.snippets("nginx")) if site.recipe else plain_server(site)
    temporary = ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")
    (site.folder / "nginx.conf").write_text(f"""
        {load}
        daemon off;
        pid nginx.pid;
        error_log stderr notice;
        worker_processes {site.workers};
        events {{}}
        http {{
            {"".join(f"{name}_temp_path {name};" for name in temporary)}
            access_log off;
            {base}
            {site.localize(site.extra.get("http", ""))}
            {servers.replace("/var/log/nginx/mcp.log", "/dev/stdout")}
        }}
    """)
    return ["nginx", "-e", "stderr", "-p", site.folder, "-c", "nginx.conf"]


def reload(proxy):
    with proxy.logging("gracefully shutting down"):
        proxy.process.send_signal(signal.SIGHUP)
