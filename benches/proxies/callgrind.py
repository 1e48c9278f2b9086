"""Runs a server under callgrind, and reads its profile.

The format is in Valgrind's manual, under "Callgrind Format Specification".
"""

import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

Events = Counter[str]

# Fixed sizes keep the counts apart from this machine. The last level stands for a core's L2.
CACHES = ("--I1=32768,8,64", "--D1=32768,8,64", "--LL=524288,8,64")


def command(profile: Path) -> list[str]:
    """What goes before a server's command. It starts unmeasured, which is many times faster."""
    return [
        *("valgrind", "--quiet", "--tool=callgrind", "--instr-atstart=no", "--cache-sim=yes"),
        *CACHES,
        # Envoy may be started by a script.
        "--trace-children=yes",
        *("--compress-strings=no", "--compress-pos=no", f"--callgrind-out-file={profile}"),
    ]


def tell(pid: int, *words: str) -> None:
    subprocess.run(["vgdb", f"--pid={pid}", *words], check=True, capture_output=True, timeout=60)


@dataclass(frozen=True)
class Function:
    binary: str
    name: str


@dataclass(frozen=True)
class Cost:
    """That of a function's own code, or with a callee, of all that happens in its calls to it."""

    function: Function
    callee: Function | None
    events: Events


def costs(profile: Path) -> Iterator[Cost]:
    event_names: list[str] = []
    context: dict[str, str] = {}
    for line in profile.read_text(errors="replace").splitlines():
        if line.startswith("events:"):
            event_names = line.split()[1:]
        elif line[:1].isdigit():
            # A line leaves out the zeros at its end.
            events = Counter(dict(zip(event_names, map(int, line.split()[1:]), strict=False)))
            callee = None
            if context.pop("calls", None):
                callee = Function(context.pop("cob", context["ob"]), context["cfn"])
            yield Cost(Function(context["ob"], context["fn"]), callee, events)
        elif "=" in line:
            key, value = line.split("=", 1)
            context[key] = value
