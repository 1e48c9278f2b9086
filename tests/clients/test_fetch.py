"""`tools fetch`, once."""

import stat

import pytest
from command import names, run
from servers import Answer, error, result, tool


def test_every_page_is_fetched_and_the_catalog_serves_a_call(sdk, tmp_path):
    sdk.page_size, catalog = 2, tmp_path / "tools.json"
    run("tools", "fetch", sdk.url, "-o", catalog)
    assert names(catalog.read_text()) == ["plain", "mirrored", "counted"]
    run("call", sdk.url, "mirrored", '{"region": "eu"}', "--tools", catalog)
    assert sdk.posts == [("tools/list", 200), ("tools/list", 200), ("tools/call", 200)]


def test_invalid_definitions_are_kept_and_named(scripted):
    scripted.answers = [result(tools=[tool("bad", "a b"), tool("good", "A")])]
    done = run("tools", "fetch", scripted.url)
    assert names(done.stdout) == ["bad", "good"]
    assert "bad" in done.stderr
    assert "good" not in done.stderr


@pytest.mark.parametrize("scope", ["public", "private"])
def test_a_private_list_is_pointed_out(scripted, scope):
    scripted.answers = [result(tools=[], cacheScope=scope)]
    assert ("private" in run("tools", "fetch", scripted.url).stderr) == (scope == "private")


FAILURES = {
    "an error": error(-32603, status=500),
    "no JSON": Answer("<html>"),
    "no tools": result(),
    "a loop": result(tools=[], nextCursor="again"),
    "a cut stream": Answer('data: {"id": $ID, "res', headers={"Content-Type": "text/event-stream"}),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_on_a_later_page_keeps_the_old_file(scripted, tmp_path, failure):
    catalog = tmp_path / "tools.json"
    catalog.write_text("old")
    scripted.answers = [result(tools=[tool("t")], nextCursor="2"), FAILURES[failure]]
    run("tools", "fetch", scripted.url, "-o", catalog, status=1)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(catalog, "old")]


def test_the_file_is_replaced_whole_and_only_when_it_differs(scripted, tmp_path):
    catalog, link = tmp_path / "tools.json", tmp_path / "link.json"
    scripted.answers = [result(tools=[tool(name)]) for name in ("a", "b", "b")]
    run("tools", "fetch", scripted.url, "-o", "tools.json", cwd=tmp_path, umask=0o022)
    assert stat.S_IMODE(catalog.stat().st_mode) == 0o644
    catalog.chmod(0o640)
    link.symlink_to(catalog)
    with catalog.open() as reader:
        run("tools", "fetch", scripted.url, "-o", link)
        assert (names(reader.read()), names(catalog.read_text())) == (["a"], ["b"])
    written = catalog.stat()
    assert stat.S_IMODE(written.st_mode) == 0o640
    run("tools", "fetch", scripted.url, "-o", link)
    assert (catalog.stat().st_ino, link.is_symlink()) == (written.st_ino, True)


def test_an_unwritable_file_is_named(scripted, tmp_path):
    scripted.answers = [result(tools=[])]
    for path in (tmp_path, tmp_path / "missing/tools.json"):
        assert str(path) in run("tools", "fetch", scripted.url, "-o", path, status=2).stderr


@pytest.mark.parametrize("output", [[], ["-o", "-"]])
def test_only_a_file_can_be_watched(scripted, output):
    scripted.answers = [result(tools=[])]
    assert names(run("tools", "fetch", scripted.url, *output).stdout) == []
    assert "-o FILE" in run("tools", "fetch", scripted.url, "--watch", *output, status=2).stderr
