"""Runs a proxy on its configuration in examples/, which its adapter's `site_command` prepares."""

import re
from contextlib import contextmanager
from dataclasses import dataclass

from harness import Site, adapter, readable_folder, started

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
    with readable_folder() as folder:
        site = ExampleSite(folder, *servers.ports[:2], {}, servers=servers, **options)
        with started(adapter(kind).site_command(site), site, servers) as proxy:
            yield proxy


def token_of(group):
    return f"Bearer secret-{group}"
