"""Reads the manual's code blocks, and types them into a shell as a reader would."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

from harness import ROOT
from wire import eventually

BUILT = ROOT / "target/debug"


@dataclass
class Block:
    lead: str  # The text since the last block, on one line.
    language: str
    code: str


def blocks(page):
    found = re.findall(
        r"(.*?)^```(\w*)\n(.*?)^```\n", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE
    )
    return [Block(" ".join(lead.split()), language, code) for lead, language, code in found]


def code_of(page, language):
    (code,) = [block.code for block in blocks(page) if block.language == language]
    return code


def replaced(text, replacements):
    """Takes one pass, since a new port or path may hold an old one."""
    pattern = "|".join(map(re.escape, replacements)) or "(?!)"
    return re.sub(pattern, lambda match: str(replacements[match[0]]), text)


class Shell:
    def __init__(self, process, scratch):
        self.process, self.scratch = process, scratch

    def run(self, code):
        """Gives the status of each command that failed, and all that they printed."""
        script, output, failures = (self.scratch / name for name in ("script", "output", "failed"))
        script.write_text(code)
        failures.write_text("")
        output.unlink(missing_ok=True)  # A job in the background may still write to it.
        self.process.stdin.write(
            f"trap 'echo $? $BASH_COMMAND >>{failures}' ERR\n"
            f'eval "$(<{script})" </dev/null >{output} 2>&1\necho done\n'
        )
        self.process.stdin.flush()
        assert self.process.stdout.readline() == "done\n"
        return failures.read_text(), output.read_text()

    def succeed(self, code):
        failures, output = self.run(code)
        assert not failures, output
        return output

    def show(self, code, expected):
        """Repeats the commands until each line is in their output, since a log may lag."""
        outputs = []

        def is_shown():
            outputs.append(self.run(code)[1])
            return all(line in outputs[-1] for line in expected.splitlines())

        try:
            eventually(is_shown)
        except AssertionError:
            raise AssertionError(f"{code}\nprinted {outputs[-1]}") from None


@contextmanager
def shell_in(folder, scratch, **variables):
    """Whatever the shell starts ends with it."""
    with subprocess.Popen(
        ["bash"],
        cwd=folder,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield Shell(process, scratch)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
