"""Changes the catalog and reloads the proxy, and sees each of those take effect."""

import json
import re
from collections import Counter
from dataclasses import dataclass

import wire
from harness import save
from lax_server import TOOLS
from soaking.samples import PATHS, PROBE


def catalog(edition):
    """The tools of the cases, the probe's, and enough others that a leaked catalog would show."""
    schema = {"properties": {"a": {"type": "string", "x-mcp-header": f"Edition-{edition}"}}}
    names = ["probe", *(f"filler_{number}" for number in range(2000))]
    tools = json.loads(TOOLS.read_bytes())["tools"]
    return json.dumps(tools + [{"name": name, "inputSchema": schema} for name in names])


def edition_in(reply):
    found = re.search(rb"Mcp-Param-Edition-(\d+)", reply.body)
    return int(found[1]) if found else -1


@dataclass
class Era:
    """The time between two reloads. A connection may stay with the workers that accepted it."""

    edition: int = 0  # The latest catalog that those workers are known to have.
    is_over: bool = False


class Operator:
    def __init__(self, proxy, adapter, tools):
        self.proxy, self.adapter, self.tools = proxy, adapter, tools
        self.paths = getattr(adapter, "GUARDED_PATHS", PATHS.values())
        self.era = Era()
        self.counts = Counter()

    def edition_in_force(self):
        return edition_in(wire.plain(self.proxy.site, PROBE.request))

    def change_catalog(self):
        edition = self.era.edition + 1
        if edition % 5 == 2:
            self.break_catalog()
        save(self.tools, catalog(edition))
        wire.eventually(lambda: self.edition_in_force() == edition)
        self.era.edition = edition
        self.counts["catalog changes"] += 1

    def break_catalog(self):
        with self.proxy.logging("the last good catalog stays"):
            save(self.tools, catalog(self.era.edition + 1)[:-1])
        assert self.edition_in_force() == self.era.edition
        self.counts["broken catalogs"] += 1

    def reload(self):
        if not hasattr(self.adapter, "reload"):
            return
        self.era.is_over = True
        self.adapter.reload(self.proxy)
        self.era = Era(self.era.edition)
        self.counts["reloads"] += 1
