"""The checksums, and the tarball in a root that holds nothing else."""

import pytest
from harness import site_for, started
from system import FIRST, VERSION, assert_guards, run
from wire import call, eventually


@pytest.fixture
def root(tmp_path):
    (tarball,) = FIRST.glob("*.tar.gz")
    run("tar", "--extract", "--file", tarball, "--directory", tmp_path)
    tmp_path.chmod(0o755)
    return tmp_path


def inside(root, *arguments):
    return ["chroot", "--userspec=65534:65534", root, "/bin/mcp-header-guard", *arguments]


def test_each_file_has_its_checksum():
    checked = run("sha256sum", "--check", "SHA256SUMS", cwd=FIRST).splitlines()
    files = {path.name for path in FIRST.iterdir()} - {"SHA256SUMS"}
    assert set(checked) == {f"{name}: OK" for name in files}


def test_it_serves_in_an_empty_root(root, lax):
    assert run(*inside(root, "--version")) == f"mcp-header-guard {VERSION}\n"
    with site_for(lax) as site:
        flags = "--listen 127.0.0.1:8080 --upstream http://127.0.0.1:3000/mcp"
        command = inside(root, "serve", *site.localize(flags).split(), "--placement=before-rules")
        with started(command, site, lax) as proxy:
            eventually(lambda: proxy.send(call("ping_host")).received)
            assert_guards(proxy)


def test_it_resolves_names_without_the_modules_of_the_system(root, lax):
    (root / "etc").mkdir()
    (root / "etc/hosts").write_text("127.0.0.1 server.test\n")
    (root / "etc/nsswitch.conf").write_text("hosts: resolve\n")
    listing = run(*inside(root, "tools", "fetch", f"http://server.test:{lax.ports[0]}/mcp"))
    assert "run_query" in listing
