"""Add to a user's asv configuration, and leave every byte that is there as it is."""

import json
import re
from collections.abc import Iterator, Mapping

PLUGIN = ".flopwatch.asv_plugin"

# asv reads JSON5: comments, either kind of quotes, and bare keys.
_TOKEN = re.compile(
    r"""//[^\r\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w$.+-]+|\S""", re.DOTALL
)


def _tokens(text: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield each token but the comments, with the number of brackets around it."""
    depth = 0
    for token in _TOKEN.finditer(text):
        depth -= token[0] in ("}", "]")
        if not token[0].startswith(("//", "/*")):
            yield depth, token
        depth += token[0] in ("{", "[")


def with_plugin(text: str, keys: Mapping[str, object]) -> str:
    """Put the plugin first among the plugins, and `keys` at the top. `text` must be valid."""
    tokens = list(_tokens(text))
    lists = [
        i + 2
        for i, (depth, token) in enumerate(tokens)
        if depth == 1 and token[0].strip("\"'") == "plugins" and tokens[i + 1][1][0] == ":"
    ]
    if lists:
        bracket, following = tokens[lists[-1]][1], tokens[lists[-1] + 1][1]
        entry = json.dumps(PLUGIN) + ", " * (following[0] != "]")
        text = text[: bracket.end()] + entry + text[bracket.end() :]
    else:
        keys = {"plugins": [PLUGIN], **keys}
    brace, first = [token for _, token in tokens if token[0] != "\ufeff"][:2]
    indent = re.search(r"\r?\n[ \t]*\Z", text[: first.start()])
    gap = indent[0] if indent else " "
    added = "".join(f"{gap}{json.dumps(key)}: {json.dumps(value)}," for key, value in keys.items())
    return text[: brace.end()] + added + text[brace.end() :]
