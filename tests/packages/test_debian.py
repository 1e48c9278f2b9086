"""The life of the Debian packages. The tests run in order, and each leaves its changes behind."""

import re
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from harness import StartError, site_for, started
from system import FIRST, SECOND, VERSION, assert_guards, run
from wire import call, eventually

DOC = Path("/usr/share/doc")
CATALOG = Path("/var/lib/mcp-header-guard/tools.json")
NGINX_PACKAGE = "libnginx-mod-http-mcp-guard"
NGINX_SITE = Path("/etc/nginx/conf.d/mcp.conf")
SERVE_DEFAULTS = Path("/etc/default/mcp-header-guard-serve")
PACKAGES = [path.name.split("_")[0] for path in FIRST.glob("*.deb")]
HOSTS = ["nginx", "nginx's example", "envoy", "haproxy", "serve"]


def install(folder):
    run("dpkg", "--install", *folder.glob("*.deb"))


def field(package, name):
    return run("dpkg-query", "--show", f"--showformat=${{{name}}}", package)


def example(site, package, name):
    """Copies an installed example, with the test's ports."""
    copy = site.folder / name
    copy.write_text(site.localize((DOC / package / "examples" / name).read_text()))
    return copy


def service(site, name):
    """The command of a unit, with its arguments and its user. No systemd runs here."""
    units = Path("/lib/systemd/system")
    text = (units / f"mcp-header-guard-{name}.service").read_text()
    text += (units / "mcp-header-guard-.service.d/common.conf").read_text()
    unit = dict(re.findall(r"^(\w+)=(.*)", text, re.MULTILINE))
    if "StateDirectory" in unit:
        run("install", "--directory", "--owner", unit["User"], f"/var/lib/{unit['StateDirectory']}")
    variables = site.localize(Path(unit["EnvironmentFile"]).read_text())
    user = [f"--reuid={unit['User']}", f"--regid={unit['User']}", "--clear-groups"]
    return ["setpriv", *user, "--no-new-privs", "sh", "-c", f"{variables}exec {unit['ExecStart']}"]


def command(host, site):
    match host:
        case "nginx":  # Debian's own configuration, which has no load_module for us.
            NGINX_SITE.write_text(
                site.localize("""server {
                    listen 127.0.0.1:8080;
                    mcp_guard on;
                    mcp_guard_tools /etc/mcp/tools.json;
                    location / { proxy_pass http://127.0.0.1:3000; }
                }""")
            )
            return ["nginx", "-g", "daemon off; error_log stderr notice;"]
        case "nginx's example":
            config = example(site, NGINX_PACKAGE, "example.conf")
            return ["nginx", "-e", "stderr", "-g", "daemon off;", "-c", config]
        case "envoy":
            config = example(site, "envoy-mod-mcp-guard", "example.yaml")
            return ["envoy", "--disable-hot-restart", "--config-path", config]
        case "haproxy":
            shutil.copy(
                DOC / "haproxy-mod-mcp-guard/examples/example.lua", "/etc/haproxy/guards.lua"
            )
            return ["haproxy", "-db", "-f", example(site, "haproxy-mod-mcp-guard", "example.cfg")]
        case "serve":
            return service(site, "serve")


@contextmanager
def guarding(host, lax):
    with (
        site_for(lax, {"tools": "/etc/mcp/tools.json"}) as site,
        started(command(host, site), site, lax) as proxy,
    ):
        eventually(lambda: proxy.send(call("ping_host")).received)
        assert_guards(proxy)
        yield proxy


def test_they_install_without_rust():
    assert not shutil.which("cargo") and not shutil.which("rustc")
    install(FIRST)
    assert run("mcp-header-guard", "--version") == f"mcp-header-guard {VERSION}\n"


def test_the_modules_depend_on_the_proxy_that_they_fit():
    (abi,) = re.findall(r"nginx-abi-[^, ]+", field("nginx", "Provides"))
    assert abi in field(NGINX_PACKAGE, "Depends").split(", ")
    major, minor, *_ = field("haproxy", "source:Upstream-Version").split(".")
    assert f"haproxy (<< {major}.{int(minor) + 1}~)" in field("haproxy-mod-mcp-guard", "Depends")


def test_the_man_pages_and_completions_are_found():
    assert "--watch" in run("man", "--manpath=/usr/share/man", "mcp-header-guard-tools-fetch")
    bash = """source /usr/share/bash-completion/completions/mcp-header-guard
        COMP_WORDS=(mcp-header-guard serve --pl) COMP_CWORD=2
        $(complete -p mcp-header-guard | grep -o '_mcp\\w*') mcp-header-guard --pl serve
        echo $COMPREPLY"""
    assert run("bash", "-c", bash) == "--placement\n"
    zsh = "autoload compinit; compinit -D; echo $_comps[mcp-header-guard]"
    assert run("zsh", "-fc", zsh) == "_mcp-header-guard\n"


@pytest.mark.parametrize("name", ["serve", "fetch"])
def test_a_unit_is_valid_hardened_and_disabled(name):
    unit = f"mcp-header-guard-{name}.service"
    assert run("systemd-analyze", "verify", unit) == ""
    run("systemd-analyze", "security", "--offline=yes", "--threshold=20", unit)
    assert not list(Path("/etc/systemd").rglob(unit))


def test_a_c_program_builds_and_runs(tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", "mcp_header_guard").split()
    run("cc", "-o", tmp_path / "check", DOC / "libmcp-header-guard-dev/examples/check.c", *flags)
    assert "libmcp_header_guard.so" in run("ldd", tmp_path / "check")
    assert "passed" in run(tmp_path / "check", DOC / "mcp-header-guard/examples/tools.json")


def test_the_fetch_service_saves_the_catalog(lax):
    with site_for(lax) as site, subprocess.Popen(service(site, "fetch")) as watcher:
        try:
            eventually(CATALOG.exists)
        finally:
            watcher.terminate()
    assert watcher.returncode == 0
    Path("/etc/mcp").mkdir(exist_ok=True)
    Path("/etc/mcp/tools.json").symlink_to(CATALOG)


def test_the_serve_service_waits_for_a_placement(lax):
    with pytest.raises(StartError, match="--placement is required"), guarding("serve", lax):
        pass
    chosen = SERVE_DEFAULTS.read_text().replace('="', '="--placement before-rules ')
    SERVE_DEFAULTS.write_text(chosen)


@pytest.mark.parametrize("host", HOSTS)
def test_each_host_guards_and_each_module_logs_its_version(host, lax):
    with guarding(host, lax) as proxy:
        assert host == "serve" or proxy.logged(f"mcp-header-guard {VERSION}")


def test_an_upgrade_disturbs_no_running_host_and_keeps_the_configuration(lax):
    with ExitStack() as stack:
        proxies = [stack.enter_context(guarding(host, lax)) for host in HOSTS]
        install(SECOND)
        for proxy in proxies:
            assert_guards(proxy)
    assert {field(package, "Version") for package in PACKAGES} == {f"{VERSION}-2"}
    for host in HOSTS:
        with guarding(host, lax):
            pass


def test_removal_leaves_a_working_nginx_and_only_the_catalog():
    files = [Path(line) for line in run("dpkg", "--listfiles", *PACKAGES).splitlines() if line]
    files = [path for path in files if not path.is_dir()]
    NGINX_SITE.unlink()
    run("dpkg", "--remove", *PACKAGES)
    run("nginx", "-t")
    run("dpkg", "--purge", *PACKAGES)
    assert not [path for path in files if path.exists()]
    assert not list(Path("/etc/nginx").rglob("*mcp*"))
    assert CATALOG.exists()
