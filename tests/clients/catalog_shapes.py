"""Tool lists that are shaped to be slow or hungry to load. Each has about `size` bytes."""

import itertools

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


def spellings(size):
    """An annotated property, and others that differ from it in letter case alone."""
    names = map("".join, itertools.product(*["kK"] * 24))
    first, *others = itertools.islice(names, size // 30 + 1)
    return having(",".join([f'"{first}":{ANNOTATED}', *(f'"{name}":{{}}' for name in others)]))


def referring(size, subschema):
    """Annotations that all refer to one chain. `subschema` wraps each `$ref` to the next link."""
    links = size // 150
    chain = [f'"{n}":' + subschema(f'{{"$ref":"#/$defs/{n + 1}"}}') for n in range(links)]
    properties = numbered('"#":{"x-mcp-header":"H#","$ref":"@"}', size // 3)
    properties = properties.replace("@", "#/$defs/0")
    return f'{{"properties":{{{properties}}},"$defs":{{{",".join(chain)},"{links}":{{}}}}}}'


def wrapped(levels):
    return '{"x-mcp-header":"H","anyOf":[' + '{"anyOf":[' * levels + "]}" * (levels + 1)


USUAL = tool(having(f'"region":{ANNOTATED},"query":{{"type":"string"}}'), "t#")
PAGE = f'{{"jsonrpc":"2.0","id":#,"result":{{"tools":[{USUAL}]}}}}'
SHAPES = {
    "tools": lambda size: listed(numbered(USUAL, size)),
    "bare tools": lambda size: listed(numbered('{"name":"#"}', size)),
    "nameless tools": lambda size: listed("0," * (size // 2) + tool("{}")),
    "pages": lambda size: numbered(PAGE, size, "\n"),
    "events": lambda size: numbered(f"data: {PAGE}\n", size, "\n"),
    "properties": lambda size: listed(tool(having(f'"a":{ANNOTATED},' + numbered('"#":{}', size)))),
    "annotations": lambda size: listed(tool(having(numbered(f'"#":{ANNOTATED}', size)))),
    "look-alike properties": lambda size: listed(tool(spellings(size))),
    "nested data": lambda size: listed(
        tool(f'{{"default":{"[" * (size // 2)}{"]" * (size // 2)}}}')
    ),
    "nesting without end": lambda size: listed(tool(nested(ANNOTATED, size // 21))),
    "text under deep nesting": lambda size: listed(
        tool(nested(f'{{"description":"{"x" * size}","x-mcp-header":"H"}}', 1000))
    ),
    "annotations under deep nesting": lambda size: listed(
        tool(nested(having(numbered(f'"#":{ANNOTATED}', size)), 1000))
    ),
    "annotations under a long key": lambda size: listed(
        tool(having(f'"{"k" * (size // 2)}":' + having(numbered(f'"#":{ANNOTATED}', size // 2))))
    ),
    "look-alikes under a long key": lambda size: listed(
        tool(having(f'"{"k" * (size // 2)}":{spellings(size // 2)}'))
    ),
    "faults under a long name": lambda size: listed(
        tool(having(numbered('"#":{"x-mcp-header":0}', size // 2)), "t" * (size // 2))
    ),
    "a chain of references": lambda size: listed(tool(referring(size, str))),
    "diamonds of references": lambda size: listed(
        tool(referring(size, lambda link: f'{{"allOf":[{link},{link}]}}'))
    ),
    "wrapping without end": lambda size: listed(tool(having(f'"a":{wrapped(size // 12)}'))),
    "repeats of a padded tool": lambda size: listed(
        tool("{" + " " * (size // 2) + "}"), numbered(tool("{}"), size // 2)
    ),
}
