"""What a proxy's processes hold, and whether that grows."""

import re
import statistics
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# How much more of each a proxy may come to hold. Allocators and pools of idle connections vary.
SLACK = {"kib": 2048, "descriptors": 8}


@dataclass
class Usage:
    kib: int  # Resident and anonymous: code that is paged in late is no leak.
    peak_kib: int  # Resident, of any kind.
    descriptors: int
    threads: int


def usage_by_process(pid):
    """That of a process and its children, less any that ends meanwhile."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError, KeyError):
            status = (process / "status").read_text(errors="replace")
            numbers = {name: int(number) for name, number in re.findall(r"(\w+):\s+(\d+)", status)}
            if pid in (numbers["Pid"], numbers["PPid"]):
                descriptors = len(list((process / "fd").iterdir()))
                found[numbers["Pid"]] = Usage(
                    numbers["RssAnon"], numbers["VmHWM"], descriptors, numbers["Threads"]
                )
    return found


def total(usages):
    return Usage(*map(sum, zip(*(vars(usage).values() for usage in usages), strict=True)))


def growth(usages):
    """What the last third of the samples holds beyond the middle third. The first is warm-up."""
    third = len(usages) // 3
    grown = []
    for measure, slack in SLACK.items():
        values = [getattr(usage, measure) for usage in usages]
        before, after = map(statistics.median, (values[third:-third], values[-third:]))
        if after - before > slack:
            grown.append(f"{measure} grew from {before} to {after}")
    return grown
