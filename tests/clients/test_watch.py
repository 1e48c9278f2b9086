"""`tools fetch --watch`, on servers of both eras and beside a real proxy."""

import time

import pytest
from command import names, watching
from harness import PROXIES, readable_folder, running
from lax_server import lax_server
from servers import Answer, result, save, sdk_server, tool
from wire import call, eventually

HOUR_MS = 3_600_000
LIST = ("tools/list", 200)


def test_watching_outlasts_failures_and_follows_a_rotated_token(scripted, tmp_path):
    catalog, token = tmp_path / "tools.json", tmp_path / "token"
    token.write_text("Authorization: first")
    scripted.answers = [Answer(status=503), result(tools=[tool("a")], cacheScope="private")]
    with watching(scripted.url, catalog, "-H", f"@{token}") as log:
        eventually(lambda: len(scripted.requests) > 3)
        assert (log().count("HTTP 503"), log().count("private"), log().count("wrote")) == (1, 1, 1)
        scripted.answers = [Answer(status=401)]
        eventually(lambda: "HTTP 401" in log())
        assert names(catalog.read_text()) == ["a"]
        token.write_text("Authorization: second")
        scripted.answers = [result(tools=[tool("b")])]
        eventually(lambda: names(catalog.read_text()) == ["b"])
        eventually(lambda: scripted.requests[-1][0]["Authorization"] == "second")


def test_watching_leaves_a_fresh_list_alone(scripted, tmp_path):
    scripted.answers = [result(tools=[], ttlMs=600_000)]
    with watching(scripted.url, tmp_path / "slow.json") as log, sdk_server() as stale:
        eventually(lambda: "wrote" in log())
        with watching(stale.url, tmp_path / "quick.json"):
            eventually(lambda: len(stale.posts) > 5)
    assert len(scripted.requests) == 1


def test_a_modern_server_is_heard(sdk, tmp_path):
    sdk.ttl_ms, catalog = HOUR_MS, tmp_path / "tools.json"
    with watching(sdk.url, catalog):
        # The second look covers the time before the stream was open. No other is due for minutes.
        eventually(lambda: sdk.posts == [LIST, ("subscriptions/listen", 200), LIST])
        sdk.announce(*sdk.tools, tool("new"))
        eventually(lambda: "new" in names(catalog.read_text()))


def test_a_legacy_server_is_heard_and_its_session_kept_and_closed(legacy, tmp_path):
    catalog = tmp_path / "tools.json"
    legacy.order("keep-fresh")
    with watching(legacy.url, catalog):
        eventually(lambda: legacy.order("state")["requests"].count("tools/list 200") == 2)
        assert legacy.order("ping") == [{}]
        legacy.order("add-tool")
        eventually(lambda: names(catalog.read_text()) == ["echo", "added"])
        assert legacy.order("state")["sessions"] == 1
    assert legacy.order("state")["sessions"] == 0


def test_a_restarted_legacy_server_gets_a_new_session_and_is_heard_again(legacy, tmp_path):
    catalog = tmp_path / "tools.json"
    legacy.order("keep-fresh")
    with watching(legacy.url, catalog) as log:
        eventually(lambda: legacy.order("state")["requests"].count("tools/list 200") == 2)
        legacy.order("drop-sessions")
        eventually(lambda: legacy.order("state")["requests"].count("GET 200") == 2)
        legacy.order("add-tool")
        eventually(lambda: "added" in names(catalog.read_text()))
        assert "warning" not in log()


def test_a_flood_of_notifications_makes_no_flood_of_looks(sdk, tmp_path):
    sdk.ttl_ms, catalog = HOUR_MS, tmp_path / "tools.json"
    with watching(sdk.url, catalog):
        eventually(lambda: sdk.posts.count(LIST) == 2)
        start = time.monotonic()
        for number in range(200):
            sdk.announce(*sdk.tools[:3], tool("new", description=str(number)))
        eventually(lambda: '"199"' in catalog.read_text())
        assert sdk.posts.count(LIST) <= 3 + (time.monotonic() - start) / 0.05


def test_what_goes_is_named_and_looked_for_again_soon(scripted, tmp_path):
    before = [tool("a", "Region"), tool("b"), tool("c", "Zone")]
    catalog = save(tmp_path, *before)
    after = [tool("a"), tool("c", "ZONE")]
    scripted.answers = [result(tools=tools, ttlMs=HOUR_MS) for tools in (after, after, before)]
    with watching(scripted.url, catalog) as log:
        eventually(lambda: log().count("wrote") == 2)
        assert [line for line in log().splitlines() if "warning" in line] == [
            'warning: tool "a" no longer mirrors region in Mcp-Param-Region',
            'warning: tool "b" is gone',
        ]
    assert names(catalog.read_text()) == ["a", "b", "c"]


def test_the_metric_stands_still_while_the_token_is_refused(scripted, tmp_path):
    catalog, metrics = tmp_path / 'a"b.json', tmp_path / "catalog.prom"

    def last_success():
        series, value = metrics.read_text().splitlines()[-1].split(" ")
        label = str(catalog).replace('"', '\\"')
        assert series == f'mcp_guard_catalog_last_success_timestamp_seconds{{catalog="{label}"}}'
        return float(value)

    scripted.answers, start = [result(tools=[tool("a")])], time.time()
    with watching(scripted.url, catalog, "--metrics", metrics) as log:
        eventually(metrics.exists)
        scripted.answers = [Answer("expired", 401)]
        eventually(lambda: "HTTP 401: expired; the catalog is " in log())
        stale = last_success()
        assert start - 1 < stale < time.time() + 1
        eventually(lambda: log().count("HTTP 401") > 1)
        assert last_success() == stale
        scripted.answers = [result(tools=[tool("a")])]
        eventually(lambda: last_success() > stale)


@pytest.mark.parametrize("kind", PROXIES)
def test_a_new_annotation_comes_to_be_enforced_without_a_reload(kind):
    lie = call("plain", region="us").with_header("Mcp-Param-Region", "eu")
    with readable_folder() as folder, sdk_server() as sdk, lax_server() as lax:
        catalog = folder / "tools.json"
        with watching(sdk.url, catalog):
            eventually(catalog.exists)
            # Requests go to the lax server, so a refusal can only be the proxy's.
            with running(kind, lax, {"tools": catalog}) as proxy:
                assert proxy.send(lie).received
                sdk.tools = [tool("plain", "Region")]
                eventually(lambda: not proxy.send(lie).received)
                assert proxy.send(lie).code == -32020
                assert proxy.send(call("plain", region="us")).received
