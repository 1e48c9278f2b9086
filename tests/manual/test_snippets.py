"""The manual's links, and its code outside the guide."""

import json
import os
import subprocess
from itertools import pairwise

import pytest
from harness import ROOT, free_port, listens
from pages import BUILT, Block, blocks, code_of, replaced, shell_in
from wire import eventually

GUARD = BUILT / "mcp-header-guard"
PAGES_OF_COMMANDS = ["docs/command-line.md", "docs/catalog-tools.md", "docs/c-api.md"]
# The languages of each page's blocks that a test runs, here or where the comment says.
TESTED = {
    "README.md": {"http", "sh"},
    **{page: {"sh", "text"} for page in PAGES_OF_COMMANDS},
    "docs/guide.md": {"sh", "text", "python", "js", "nginx", "yaml", "haproxy"},
    "docs/troubleshooting.md": {"text"},
    "docs/install.md": {"sh"},  # tests/packages takes the same steps
    "docs/library.md": {"rust"},  # src/lib.rs
    "docs/tower.md": {"rust"},  # examples/rust/src/lib.rs
    "docs/clients.md": {"rust"},  # likewise
}
# These hold a drawing, and the commands of benchmarks that take minutes on a quiet machine.
EXEMPT = ["docs/architecture.md", "docs/speed.md", "docs/proxy-cost.md"]
ZOD_SERVER = """
import {{ Client }} from "@modelcontextprotocol/client";
import {{ InMemoryTransport, McpServer }} from "@modelcontextprotocol/server";
import {{ z }} from "zod";
const about = {{ name: "test", version: "1" }};
const [server, client, runQuery] = [new McpServer(about), new Client(about), () => ({{}})];
{snippet}
const [near, far] = InMemoryTransport.createLinkedPair();
await server.connect(far);
await client.connect(near);
console.log(JSON.stringify(await client.listTools()));
"""


def printed(*command, status=0, **options):
    done = subprocess.run(command, check=False, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def test_each_link_and_anchor_exists():
    pages = printed("git", "ls-files", "*.md", cwd=ROOT).split()
    printed("lychee", "--offline", "--include-fragments", "--no-progress", *pages, cwd=ROOT)


def test_no_block_is_left_untested():
    pages = {"README.md", *(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))}
    for page in pages.difference(EXEMPT):
        for block in blocks(page):
            is_run_by_tests_of_proxies = "<!-- recipe: " in block.lead
            assert is_run_by_tests_of_proxies or block.language in TESTED.get(page, ()), page


@pytest.fixture(scope="module")
def server_port():
    """The guide's own server."""
    port = free_port()
    code = code_of("docs/guide.md", "python").replace("3000", str(port))
    with subprocess.Popen(["python3", "-c", code]) as server:
        try:
            eventually(lambda: listens(port))
            yield port
        finally:
            server.kill()


@pytest.fixture
def shell(tmp_path):
    """Stands in a folder with the checkout's examples, and a message for the guide's server."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    body = (ROOT / "examples/call.http").read_text().rpartition("\n")[2]
    (tmp_path / "body.json").write_text(body)
    with shell_in(tmp_path, tmp_path, PATH=f"{BUILT}:{os.environ['PATH']}", TOKEN="t") as shell:
        yield shell


@pytest.mark.parametrize("page", PAGES_OF_COMMANDS)
def test_the_commands_of_a_page(page, shell, server_port, tmp_path):
    changes = {
        "https://mcp.example.com": f"http://127.0.0.1:{server_port}",
        "~": tmp_path,
        "ffi/": f"{ROOT}/ffi/",
        "curl ": "curl --fail ",
    }
    for block, following in pairwise([*blocks(page), Block("", "", "")]):
        if block.language == "sh":
            output = shell.succeed(replaced(block.code, changes))
            assert following.language != "text" or following.code in output


def test_the_readmes_commands(shell, server_port):
    port = free_port()
    changes = {
        "cargo run --release --features check --": GUARD,
        "cargo run --release --features cli --": GUARD,
        "3000": server_port,
        "8080": port,
    }
    first, serve = [replaced(b.code, changes) for b in blocks("README.md") if b.language == "sh"]
    check, all_tests = first.splitlines()
    assert "Mcp-Param-Region: eu" in shell.succeed(check)
    assert os.access(ROOT / all_tests, os.X_OK)
    shell.succeed(f"{{ {serve} }} &")
    call = f"mcp-header-guard call http://127.0.0.1:{port}/mcp run_query"
    shell.show(f"""{call} '{{"region": "eu"}}'""", "ran in eu")


def test_the_readmes_lie_is_refused():
    verdict = printed(GUARD, "check", "--json", "-", input=code_of("README.md", "http"), status=1)
    assert json.loads(verdict)["reason"] == "header_mismatch"


def test_the_sample_log_line_is_the_one_that_the_guide_gets():
    fields = code_of("docs/troubleshooting.md", "text").removeprefix("refused:")
    assert f"would refuse:{fields}" in [block.code for block in blocks("docs/guide.md")]


def test_the_zod_annotation_reaches_the_catalog(tmp_path):
    program = ZOD_SERVER.format(snippet=code_of("docs/guide.md", "js"))
    tools = tmp_path / "tools.json"
    tools.write_text(printed("node", "--input-type=module", input=program, cwd=ROOT / "tests"))
    assert "Mcp-Param-Region" in printed(GUARD, "tools", "lint", tools)
