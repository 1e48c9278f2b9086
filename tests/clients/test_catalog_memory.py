"""The memory that the largest usual tool list takes to load."""

import re
import subprocess
from pathlib import Path

from catalog_shapes import USUAL, listed
from command import PROGRAM


def peak(catalog, tools):
    """The most memory that `check` has held when it warns of the list, and waits for a request."""
    catalog.write_text(listed(*tools, "null"))
    command = [PROGRAM, "check", "--tools", catalog, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"it is left out" in process.stderr.readline()
        status = Path(f"/proc/{process.pid}/status").read_text()
        process.kill()
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024


def test_half_a_million_small_tools_take_at_most_four_times_their_size(tmp_path):
    catalog = tmp_path / "tools.json"
    at_rest = peak(catalog, [USUAL])
    loaded = peak(catalog, (USUAL.replace("#", str(n)) for n in range(520_000)))
    assert loaded - at_rest < 4 * catalog.stat().st_size
