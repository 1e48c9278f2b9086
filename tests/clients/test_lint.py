"""`tools lint`."""

import pytest
from command import run
from servers import save, tool


def mirroring(name, **properties):
    return {"name": name, "inputSchema": {"type": "object", "properties": properties}}


def string(header, **keywords):
    return {"type": "string", "x-mcp-header": header, **keywords}


def test_each_tools_headers_are_shown(tmp_path):
    nested = mirroring("deploy", target={"properties": {"zone": string("Zone")}})
    assert run("tools", "lint", save(tmp_path, tool("ping"), nested)).stdout.splitlines() == [
        "ping: no Mcp-Param-* headers",
        "deploy",
        "  Mcp-Param-Zone: target.zone (string)",
        "tools: 2, errors: 0, warnings: 0",
    ]


def test_each_invalid_annotation_is_an_error(tmp_path):
    bad = mirroring("\x1b[2J", a=string("a b"), b={"type": "array", "items": string("B")})
    printed = run("tools", "lint", save(tmp_path, bad, tool("good", "A")), status=1).stdout
    first, second = (line for line in printed.splitlines() if line.startswith("error:"))
    assert 'property "a"' in first
    assert 'property "b.items"' in second
    assert "\x1b" not in printed


def test_risks_are_warnings(tmp_path):
    risky = mirroring(
        "t", a=string("A-B"), b=string("a_b"), c=string("C.D"), d=string("D", default="")
    )
    printed = run("tools", "lint", save(tmp_path, risky)).stdout
    warnings = [line for line in printed.splitlines() if line.startswith("warning:")]
    expected = [
        ("A-B", "merge it with Mcp-Param-a_b"),
        ("a_b", "underscores_in_headers"),
        ("a_b", "merge it with Mcp-Param-A-B"),
        ("C.D", "ignore_invalid_headers"),
        ("D", "has a default"),
    ]
    for warning, (token, risk) in zip(warnings, expected, strict=True):
        assert f"Mcp-Param-{token}: " in warning
        assert risk in warning


def test_a_wrapped_type_is_shown_with_its_cure(tmp_path):
    optional = {"anyOf": [{"type": "integer"}, {"type": "null"}], "x-mcp-header": "A"}
    either = {"type": ["string", "boolean"], "x-mcp-header": "B"}
    catalog = save(tmp_path, mirroring("t", a=optional, b=either))
    _, a, b, error, _, _ = run("tools", "lint", catalog, status=1).stdout.splitlines()
    assert (a, b) == ("  Mcp-Param-A: a (integer)", "  Mcp-Param-B: b (string or boolean)")
    assert error.endswith('the guard enforces it as integer; make its `type` just "integer"')
    assert "list" not in error


@pytest.mark.parametrize(
    ("key", "risk"),
    [
        ("größe", "escaped by Python's json"),
        ("a&b", "escaped by Go"),
        ("a/b", "escaped by PHP"),
        ("a=b", "escaped by Gson"),
        ("a+b", "escaped by .NET"),
        ('é"', "every call that has the key is refused"),
        ("a\tb", "every call that has the key is refused"),
    ],
)
def test_a_key_that_gets_escaped_is_a_warning(tmp_path, key, risk):
    above = {key: {"properties": {"a.b c-$": string("B")}}}
    tools = mirroring("own", **{key: string("A")}), mirroring("above", **above)
    beside = mirroring("beside", a=string("A"), **{key: {}})
    printed = run("tools", "lint", save(tmp_path, *tools, beside)).stdout
    assert printed.count(risk) == 2
    assert printed.endswith("errors: 0, warnings: 2\n")


def test_a_misspelled_keyword_is_a_warning(tmp_path):
    tools = [
        mirroring(key, a={key: "A"}, b=string("B")) for key in ("X-MCP-Header", "x_mcp_header")
    ]
    printed = run("tools", "lint", save(tmp_path, *tools)).stdout
    assert '"X-MCP-Header" is no annotation' in printed
    assert '"x_mcp_header" is no annotation' in printed
    assert printed.endswith("errors: 0, warnings: 2\n")


def test_the_cors_list_names_each_header_once(tmp_path):
    catalog = save(tmp_path, tool("a", "Zone"), tool("b", "zone"), tool("c", "Area"))
    names = run("tools", "lint", "--cors", catalog).stdout.lower().rstrip("\n").split(", ")
    assert {"content-type", "mcp-protocol-version", "mcp-method", "mcp-name"} < set(names)
    assert [name for name in names if "param" in name] == ["mcp-param-area", "mcp-param-zone"]


@pytest.mark.parametrize("text", ["{", "[null]"])
def test_a_file_that_is_no_catalog_is_named(tmp_path, text):
    (tmp_path / "notes.txt").write_text(text)
    assert "notes.txt" in run("tools", "lint", tmp_path / "notes.txt", status=2).stderr
