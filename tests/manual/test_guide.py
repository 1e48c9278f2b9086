"""Follows the guide in an empty directory, on each host.

In the sandbox of tests/packages it is followed word for word, from the packages. Elsewhere this
checkout's builds stand in for the packages, and free ports for those of the guide.
"""

import os
import re
import shutil
import subprocess
import tempfile
import textwrap
from itertools import pairwise
from pathlib import Path

import pytest
from harness import ROOT, free_port, listens, plug_in
from pages import BUILT, Block, blocks, replaced, shell_in
from wire import eventually

HOSTS = ["serve", "nginx", "Envoy", "HAProxy"]
PORTS = ["3000", "3001", "8080"]
FROM_PACKAGES = "IN_SANDBOX" in os.environ
PACKAGES = ROOT / "target/packages"
HOST_COMMENT = re.compile(rf"# ({'|'.join(HOSTS)})$")
INSERTION = re.compile(r"For (\w+), in `(\S+)` above `(.+?)`")


def lines_for(host, code):
    def is_ours(line):
        named = HOST_COMMENT.search(line)
        return not named or named[1] == host

    lines = code.splitlines()
    if lines[0].startswith("#") and not is_ours(lines[0]):
        return ""
    return "\n".join(filter(is_ours, lines))


def insert(path, above, code):
    (line,) = [line for line in path.read_text().splitlines(True) if line.strip() == above]
    indented = textwrap.indent(code, line[: line.index(above)])
    path.write_text(path.read_text().replace(line, indented + line))


def stand_ins(host, home):
    """Lays out what the packages would install, and gives the changes that the guide then needs."""
    changes = {port: free_port() for port in PORTS} | {"/etc/mcp": home / "mcp"}
    if host != "serve":
        module = Path(plug_in(host.lower()))
        for folder in ("/usr/lib/nginx/modules", "/usr/local/lib/envoy", "/usr/local/lib/haproxy"):
            changes[folder] = module.parent
    sources = {
        "libnginx-mod-http-mcp-guard": "ffi/nginx/example.*",
        "envoy-mod-mcp-guard": "ffi/envoy/example.*",
        "haproxy-mod-mcp-guard": "ffi/haproxy/example.*",
    }
    copies = {
        home / package / "examples" / path.name: path
        for package, pattern in sources.items()
        for path in ROOT.glob(pattern)
    }
    caddyfile = "examples/recipes/serve/Caddyfile"
    copies[home / "mcp-header-guard" / caddyfile] = ROOT / caddyfile
    for copy, path in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(replaced(path.read_text(), changes))
    return changes | {"/usr/share/doc": home, "sudo apt": ":", "sudo ": ""}


@pytest.fixture
def home():
    """A proxy's workers can read it, whichever user they run as."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)
    if FROM_PACKAGES:
        names = [path.name.split("_")[0] for path in PACKAGES.glob("first/*.deb")]
        subprocess.run(["dpkg", "--purge", *names], check=True, capture_output=True)


@pytest.mark.parametrize("host", HOSTS)
def test_the_guide_leads_to_enforcement(host, home):
    changes = {} if FROM_PACKAGES else stand_ins(host, home)
    server_port, _, port = (int(replaced(port, changes)) for port in PORTS)
    folder = home / "trial"
    folder.mkdir()
    path = [ROOT / "target/edges/bin", os.environ["PATH"]]
    if FROM_PACKAGES:
        shutil.rmtree("/etc/mcp", ignore_errors=True)
        (home / "dist").symlink_to(PACKAGES / "first")
        # apt would spend most of the test reading the archive's lists.
        (home / "lists/partial").mkdir(parents=True)
        (home / "apt.conf").write_text(f'Dir::State::Lists "{home}/lists";')
    else:
        path.insert(0, BUILT)

    with shell_in(folder, home, HOME=home, PATH=":".join(map(str, path))) as shell:
        if FROM_PACKAGES:  # The sandbox runs as root, and may lack sudo.
            shell.succeed('sudo() { APT_CONFIG=~/apt.conf "$@"; }')
        shown = []
        for block, following in pairwise([*blocks("docs/guide.md"), Block("", "", "")]):
            code = replaced(block.code, changes)
            if FROM_PACKAGES and "Put the new packages in `~/dist`" in block.lead:
                (home / "dist").unlink()
                (home / "dist").symlink_to(PACKAGES / "second")
            if saved := re.search(r"Save it as `(\S+)`", block.lead):
                (folder / saved[1]).write_text(code)
            elif insertion := INSERTION.search(block.lead):
                if insertion[1] == host:
                    insert(folder / insertion[2], insertion[3], code)
            elif block.language == "sh" and following.language == "text":
                shown.append((code, following.code))
                shell.show(code, following.code)
            elif block.language == "sh":
                shell.succeed(lines_for(host, code))
                # A reader is slower than a program's start.
                if "server.py" in code:
                    eventually(lambda: listens(server_port))
                if re.search(r"^(guard >|restart$)", code, re.MULTILINE):
                    eventually(lambda: listens(port))
            else:
                assert block.language in ("text", "js")

        # The rule has outlived the upgrade, and spares the other tool.
        shell.show(*shown[-1])
        shell.show(shown[-2][0], "ran in eu")
        if FROM_PACKAGES:
            assert shell.succeed("dpkg-query --show mcp-header-guard").endswith("-2\n")
        shell.succeed("kill $(jobs -p); wait")
        assert not listens(port)
