"""Runs a real proxy for a test.

Each proxy has a module in adapters/ whose `command(site)` writes a configuration under site.folder,
and returns a command that runs the proxy in the foreground and logs to standard output or error.

Without a recipe, that configuration guards /mcp with site.settings, guards /second likewise but
with the changes in site.second, leaves /open alone, and shows the guard's variables in the response
header `X-Guard: verdict|reason|method|name|version|param_region`. With a recipe, it is the proxy's
example with those files of examples/recipes added.

If site.reloadable, the module's `reload(proxy)` makes the proxy read its configuration again, and
returns once new connections get the new one.
"""

import functools
import importlib
import random
import re
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import wire
from lax_server import TAG, TOOLS

ROOT = Path(__file__).parents[2]
RECIPES = ROOT / "examples/recipes"
HOSTS = sorted(path.stem for path in Path(__file__).with_name("adapters").glob("*.py"))
PROXIES = [host for host in HOSTS if host != "serve"]  # Those with a plug-in.


def free_port():
    """Stays below the range from which the kernel gives ports to outgoing connections."""
    while True:
        port = random.randrange(10_000, 32_000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def save(path, text):
    """Replaces the file in one step, so that a proxy sees exactly one change."""
    draft = path.with_suffix(".draft")
    draft.write_text(text)
    draft.replace(path)


@contextmanager
def readable_folder():
    """A temporary folder that a proxy's workers can read, whichever user they run as."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@functools.cache
def plug_in(proxy):
    """Builds a proxy's plug-in once, and gives its path."""
    return subprocess.check_output([ROOT / "ffi" / proxy / "build"], text=True).strip()


@dataclass
class Site:
    folder: Path
    upstream: int
    other_upstream: int
    settings: dict
    second: dict = field(default_factory=dict)
    recipe: str | None = None
    workers: int = 1
    reloadable: bool = False
    extra: dict = field(default_factory=dict)  # For what only one adapter understands.
    port: int = field(default_factory=free_port)
    h2_port: int = field(default_factory=free_port)

    def localize(self, text):
        """Replaces the addresses and the catalog's path that the docs use."""
        ours = {
            "8080": self.port,
            "3000": self.upstream,
            "3001": self.other_upstream,
            "/etc/mcp/tools.json": self.settings.get("tools"),
        }
        return re.sub("|".join(ours), lambda match: str(ours[match[0]]), text)

    def recipe_file(self, proxy, name):
        return self.localize((RECIPES / proxy / name).read_text())

    def snippets(self, proxy, recipe=None):
        """The code blocks that follow `<!-- recipe: NAME -->` on the proxy's page."""
        page = (ROOT / "docs" / f"{proxy}.md").read_text()
        marked = rf"<!-- recipe: {recipe or self.recipe} -->\s*```\w*\n(.*?)```"
        blocks = re.findall(marked, page, re.DOTALL)
        assert blocks, f"docs/{proxy}.md lacks the recipe {recipe or self.recipe}"
        return [self.localize(block) for block in blocks]


class StartError(Exception):
    """The proxy ended before it listened. The text is its log."""


@dataclass
class Proxy:
    site: Site
    server: object
    process: subprocess.Popen
    kept_back: list = field(default_factory=list)

    def log(self, start=0):
        with open(self.site.folder / "output", "rb") as output:
            output.seek(start)
            return output.read().decode(errors="replace")

    def log_len(self):
        return (self.site.folder / "output").stat().st_size

    @contextmanager
    def logging(self, *texts):
        """Ends once each text has been logged anew."""
        start = self.log_len()
        yield
        for text in texts:
            wire.eventually(lambda text=text: text in self.log(start))

    def logged(self, text):
        """Waits for a log line that holds `text`, and gives all such lines."""
        return wire.eventually(lambda: [line for line in self.log().splitlines() if text in line])

    def send(self, request, framing=wire.plain):
        tag = uuid.uuid4().hex
        reply = framing(self.site, request.with_header(TAG, tag))
        reply.received = self.server.received.get(tag)
        if reply.received is None:
            self.kept_back.append(tag)
        return reply


@contextmanager
def site_for(server, settings=None, **options):
    """A setting of None is left unset; the catalog is that of the cases unless one is given."""
    given = {"tools": TOOLS, **(settings or {})}
    with readable_folder() as folder:
        settings = {name: str(value) for name, value in given.items() if value is not None}
        yield Site(folder, *server.ports, settings, **options)


@contextmanager
def started(command, site, server):
    """Runs a command until the block ends; by then no refused request may have leaked."""
    with open(site.folder / "output", "ab") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    proxy = Proxy(site, server, process)
    try:
        wire.eventually(lambda: process.poll() is not None or listens(site.port), seconds=60)
        if process.poll() is not None:
            raise StartError(proxy.log())
        yield proxy
        assert process.poll() in (None, 0), "the proxy died"
    finally:
        process.terminate()
        process.wait(wire.TIMEOUT)
        print(proxy.log(max(0, proxy.log_len() - 4000)))
    assert not server.received.keys() & proxy.kept_back


def adapter(proxy):
    return importlib.import_module(f"adapters.{proxy}")


@contextmanager
def running(proxy, server, settings=None, **options):
    """The named proxy in front of `server`. Options are fields of Site."""
    with (
        site_for(server, settings, **options) as site,
        started(adapter(proxy).command(site), site, server) as running_proxy,
    ):
        yield running_proxy
