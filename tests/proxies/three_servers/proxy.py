"""Runs a proxy on its configuration in examples/, which its adapter's `site_command` prepares."""

import re
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import Site, adapter, started

STAND_IN = r"CHANGE\nME"


@dataclass
class ExampleSite(Site):
    servers: object = None
    has_tokens: bool = True

    def localize(self, text):
        ours = dict(zip(["3000", "3001", "3002"], self.servers.ports, strict=True))
        ours |= {"8080": self.port, "/etc/mcp/": f"{self.servers.folder}/"}
        if self.has_tokens:
            text = text.replace(STAND_IN, "secret")
        return re.sub("|".join(ours), lambda match: str(ours[match[0]]), text)


@contextmanager
def running_example(kind, servers, **options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # Workers may run as another user.
        site = ExampleSite(Path(folder), *servers.ports[:2], {}, servers=servers, **options)
        with started(adapter(kind).site_command(site), site, servers) as proxy:
            yield proxy


def token_of(group):
    return f"Bearer secret-{group}"
