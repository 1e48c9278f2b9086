"""Tool lists that are shaped to be slow or hungry to load. Each has about `size` bytes."""

ANNOTATED = '{"type":"string","x-mcp-header":"H#"}'


def numbered(piece, size, between=","):
    """Copies of `piece`, each with its own number in place of `#`."""
    return between.join(piece.replace("#", str(n)) for n in range(size // (len(piece) + 4) + 1))


def tool(schema, name="t"):
    return f'{{"name":"{name}","inputSchema":{schema}}}'


def having(properties):
    return f'{{"properties":{{{properties}}}}}'


def nested(schema, levels):
    return '{"properties":{"a":' * levels + schema + "}}" * levels


def listed(*tools):
    return f"[{','.join(tools)}]"


USUAL = tool(having(f'"region":{ANNOTATED},"query":{{"type":"string"}}'), "t#")
PAGE = f'{{"jsonrpc":"2.0","id":#,"result":{{"tools":[{USUAL}]}}}}'
SHAPES = {
    "tools": lambda size: listed(numbered(USUAL, size)),
    "bare tools": lambda size: listed(numbered('{"name":"#"}', size)),
    "pages": lambda size: numbered(PAGE, size, "\n"),
    "events": lambda size: numbered(f"data: {PAGE}\n", size, "\n"),
    "properties": lambda size: listed(tool(having(f'"a":{ANNOTATED},' + numbered('"#":{}', size)))),
    "annotations": lambda size: listed(tool(having(numbered(f'"#":{ANNOTATED}', size)))),
    "nested data": lambda size: listed(
        tool(f'{{"default":{"[" * (size // 2)}{"]" * (size // 2)}}}')
    ),
}
