"""`call`, with its requests counted at a server built on the official Python SDK."""

import json

import pytest
from command import run
from servers import COUNT, Answer, error, result, save, tool

CALL, REFUSED, LIST = ("tools/call", 200), ("tools/call", 400), ("tools/list", 200)
REGION = '{"region": "zürich"}'


def test_a_plain_tool_takes_one_post_without_a_catalog(sdk):
    printed = run("call", sdk.url, "plain", REGION).stdout
    assert json.loads(printed)["structuredContent"] == {"region": "zürich"}
    assert sdk.posts == [CALL]


def test_an_annotated_tool_takes_one_post_with_a_catalog(sdk, tmp_path):
    run("call", sdk.url, "mirrored", REGION, "--tools", save(tmp_path, *sdk.tools))
    assert sdk.posts == [CALL]


def test_an_annotated_tool_takes_three_without_a_catalog(sdk):
    run("call", sdk.url, "mirrored", REGION)
    assert sdk.posts == [REFUSED, LIST, CALL]


@pytest.mark.parametrize("header", [None, "Zone"])
def test_an_annotated_tool_takes_three_with_a_stale_catalog(sdk, tmp_path, header):
    run("call", sdk.url, "mirrored", REGION, "--tools", save(tmp_path, tool("mirrored", header)))
    assert sdk.posts == [REFUSED, LIST, CALL]


def test_a_catalog_that_lacks_the_tool_is_refreshed_first(sdk, tmp_path):
    run("call", sdk.url, "mirrored", REGION, "--tools", save(tmp_path, tool("plain")))
    assert sdk.posts == [LIST, CALL]


def test_a_server_that_always_refuses_causes_no_loop(scripted):
    listed = [result(tools=[tool("t", header)]) for header in ("A", "B")]
    scripted.answers = [error(-32020), listed[0], error(-32020), listed[1], error(-32020)]
    assert "-32020" in run("call", scripted.url, "t", REGION, status=1).stderr
    assert len(scripted.requests) == 3


def test_a_result_that_breaks_a_known_schema_is_printed_and_reported(sdk, tmp_path):
    call = ["call", sdk.url, "counted", "--tools", save(tmp_path, *sdk.tools)]
    run(*call, '{"count": 1}')
    done = run(*call, '{"count": "one"}', status=1)
    assert json.loads(done.stdout)["structuredContent"] == {"count": "one"}
    assert "outputSchema: structuredContent/count" in done.stderr
    run(*call, '{"count": "one"}', "--no-validate")
    assert sdk.posts == [CALL] * 3


def test_an_empty_catalog_causes_no_listing_for_a_schema(sdk, tmp_path):
    run("call", sdk.url, "counted", '{"count": "one"}')
    run("call", sdk.url, "counted", '{"count": "one"}', "--tools", save(tmp_path))
    assert sdk.posts == [CALL] * 2


def test_a_failed_tool_is_no_breach_of_its_schema(sdk, tmp_path):
    catalog = save(tmp_path, tool("fail", outputSchema=COUNT))
    done = run("call", sdk.url, "fail", "--tools", catalog, status=1)
    assert json.loads(done.stdout)["isError"]
    assert "the tool reports a failure" in done.stderr


def test_a_supported_version_is_chosen(sdk):
    run("call", sdk.url, "plain", "--versions", "2026-07-28,2027-01-01")
    assert sdk.posts == [REFUSED, CALL]
    done = run("call", sdk.url, "plain", "--versions", "2027-01-01", status=1)
    assert "none of our protocol versions, only: 2026-07-28" in done.stderr


def test_a_key_that_python_escaped_is_sent_plain(scripted, tmp_path):
    scripted.answers = [result()]
    schema = {"properties": {"région": {"type": "string", "x-mcp-header": "Region"}}}
    catalog = save(tmp_path, {"name": "t", "inputSchema": schema})
    run("call", scripted.url, "t", json.dumps({"région": "eu"}), "--tools", catalog)
    assert scripted.requests[0][0]["Mcp-Param-Region"] == "eu"
    assert '"arguments":{"région": "eu"}' in scripted.bodies[0].decode()


def test_no_reference_is_fetched(scripted, tmp_path):
    scripted.answers = [result(structuredContent={})]
    (tmp_path / "schema.json").write_text("{}")
    for target in (scripted.url, (tmp_path / "schema.json").as_uri()):
        catalog = save(tmp_path, tool("t", outputSchema={"$ref": target}))
        done = run("call", scripted.url, "t", "--tools", catalog, status=1)
        assert "the schema is unusable" in done.stderr
    assert len(scripted.requests) == 2


def test_numbers_and_text_travel_unchanged(scripted):
    exact = r'{"big":18446744073709551617,"cut":"\ud83d"}'
    scripted.answers = [Answer('{"id": $ID, "result":\r\n' + exact + "}")]
    assert run("call", scripted.url, "t", "-", input=f"\ufeff{exact}\r\n").stdout == exact + "\n"
    assert scripted.requests[0][1]["params"]["arguments"] == json.loads(exact)


@pytest.mark.parametrize("kind", ["input_required", "unheard_of"])
def test_an_unfinished_result_is_a_failure(scripted, kind):
    scripted.answers = [result(resultType=kind)]
    assert kind in run("call", scripted.url, "t", status=1).stdout


@pytest.mark.parametrize("arguments", ["{", "[1]", "missing.json"])
def test_bad_arguments_are_not_sent(scripted, arguments):
    assert "the arguments" in run("call", scripted.url, "t", arguments, status=2).stderr
    assert not scripted.requests
