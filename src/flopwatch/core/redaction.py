"""The one filter for text that is stored or posted: no secret, and no path of this machine.

Filtered text passes unchanged, so any runner may filter what another one has stored.
"""

import functools
import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

HIDDEN = "***"

_SECRET_NAME = re.compile(
    r"(?:token|secret|passw(?:or)?d|passphrase|(?:api|access|secret|private)key)(?![a-z])"
    r"|(?<![a-z])(?:secrets|credentials?|pass|pat|auth|authorization|cookie|dsn|webhook)(?![a-z])"
    r"|[_.-](?:key|pwd)(?![a-z])",
    re.IGNORECASE,
)
_TRIVIAL = re.compile(
    r".{,3}|[\d.]{,5}|\d+(\.\d+)+([.+-]?[a-z]+\d*)*|true|false|none|null|auto|default|(en|dis)abled",
    re.I,
)
_UNMISTAKABLE = 12  # a shorter value may be a parameter's by chance
_SHORT = 8  # a shorter value is hidden only as a whole word
_WORKSPACES = "GITHUB_WORKSPACE", "CI_PROJECT_DIR", "WORKSPACE"
_STAND_INS = "$WORKSPACE $TMPDIR $ENV_DIR $PYTHON"
_SCRATCH = "RUNNER_TEMP", "TMPDIR"

# Messages are cut: to their first 400 characters or more, and a build's to its last 2,000.
_SHORTEST_CUT = 400
_TAIL = 2000
_ELLIPSIS = re.compile(r"…| \.\.\.")

_URL = re.compile(r"(?<=\w)(?<!file)://(?!/)(?:[^\s/]*@)?[^\s\"'<>`]*")
_CREDENTIALS = re.compile(r"://[^\s/]*:[^\s/]*@|://\S*\?")
_HOST = re.compile(r"(?:[\w.*-]+|\[[\da-fA-F:.]+\])(?::\d{1,5})?")
# Any part of a path may be a token, and nothing tells it from a name. These take none there.
_OPEN_HOST = re.compile(r"git(?:hub|lab)\.com|docs\.[\w.-]+|[\w-]+\.readthedocs\.io")
_PACKAGE = re.compile(r"/[^/]+\.(?:whl|tar\.gz|git)$")
# urllib3 and pip give a request's path without its host.
_REQUEST = re.compile(r"""(\burl: |\bbroken by '.{,600}?': |"(?:GET|HEAD|POST|PUT) )/[^\s"']+""")
_HEADER = re.compile(
    r"""(\b(?:authorization|private-token|x-api-key)["']?: *["']?(?:(?:basic|bearer|token) )?+"""
    r"""|\bbearer (?=\S{16}))[\w.~+/=-]+""",
    re.IGNORECASE,
)
_ASSIGNMENT = re.compile(r"""(?<![\w-])([\w-]++)=["']?(?=([^\s"'&,;()]{1,4096}+)(?!\())""")
_TOKEN = re.compile(
    r"\b(?:gh[oprsu]_|github_pat_|glpat-|pypi-Ag|xox[abp]-|hf_(?=[^\W_]{30}))[\w-]{8,}"
)

_START = r"(?:(?<![\w.~-])(?<!:/)|(?<=\s-[A-Za-z]))"  # also behind a compiler's -I
_END = r"(?![\w-]|\.\w)"
_PART = r"""/[^\s/"'<>:,;()=]+"""
# Another machine's paths, as a log may hold them.
_PLACES = [
    (re.compile(f"{_START}(?:{_PART})*?{rest}"), name)
    for rest, name in [
        (rf"/(?:_?work|__w)({_PART})\1{_END}", "$WORKSPACE"),
        (rf"{_PART}(?=/\.asv/)", "$WORKSPACE"),
        (rf"{_PART}(?=/[0-9a-f]{{32}}/)", "$ENV_DIR"),  # asv's name for an environment's folder
        (rf"{_PART}(?=/(?:site|dist)-packages/)", "$PYTHON"),
        (f"/(?:home|Users){_PART}", "~"),
    ]
] + [(re.compile(f"{_START}/root{_END}"), "~")]


@functools.lru_cache(maxsize=4096)  # every run of a history repeats its settings
def is_secret(name: str, value: str) -> bool:
    """Say whether a variable's value is to be hidden."""
    named = bool(_SECRET_NAME.search(name)) and not name.startswith("GIT_CONFIG_KEY_")
    return named and not _TRIVIAL.fullmatch(value)


def public_requirements(requirements: Mapping[str, str]) -> dict[str, str]:
    """Return asv's matrix of packages with a stand-in for each URL that has credentials."""
    return {_public(name): version and _public(version) for name, version in requirements.items()}


def public_value(name: str, value: str) -> str:
    """The same for the value of one of its variables."""
    return _public(value, is_secret(name, value) and len(value) >= _SHORT)


def _public(text: str, hidden: bool = False) -> str:
    """The stand-in still tells two values apart."""
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return f"hidden{digest[:4]}" if hidden or _CREDENTIALS.search(text) else text


class Redactor:
    """Hides what looks like a secret anywhere, and what is one in the given environment."""

    def __init__(self, variables: Mapping[str, str], workspaces: Iterable[str] = ()) -> None:
        self._known: dict[str, str] = {}
        self._secrets = {form for value in _secrets_in(variables) for form in _spellings(value)}
        named = [
            *((variables.get(name), "$TMPDIR") for name in _SCRATCH),
            *((variables.get(name), "$WORKSPACE") for name in _WORKSPACES),
            *((path, "$WORKSPACE") for path in workspaces),
            (variables.get("HOME"), "~"),
        ]
        self._places = {
            form: name
            for path, name in named
            if path and Path(path).is_absolute() and str(Path(path)) not in ("/", "/tmp")
            for place in (str(Path(path)), os.path.realpath(path))
            for form in (place, quote(os.fsencode(place)))
        }
        self._any_secret = _any_of(self._secrets, r"(?<![^\W_])", r"(?![^\W_])", _SHORT)
        self._any_place = re.compile(f"{_START}(?:{_any_of(self._places).pattern}){_END}")

    def __call__(self, text: str) -> str:
        if (known := self._known.get(text)) is None:
            known = self._known[text] = self._redact(text)
        return known

    def finds_own_secret(self, text: str) -> bool:
        return any(len(secret) >= _UNMISTAKABLE and secret in text for secret in self._secrets)

    def table(self, table: Mapping[str, str]) -> dict[str, str]:
        """Filter variables or settings, whose names tell more than their values."""
        return {k: HIDDEN if is_secret(k, v) else self(v) for k, v in table.items()}

    def _redact(self, text: str) -> str:
        is_cut = len(text) >= _SHORTEST_CUT
        text = _without_first_fragment(text)
        text = self._any_secret.sub(HIDDEN, text)
        cuts = [found.start() for found in _ELLIPSIS.finditer(text)] + [len(text)] * is_cut
        for cut in reversed(cuts):
            text = self._without_last_fragment(text[:cut]) + text[cut:]
        text = _URL.sub(_bare_url, text)
        text = _REQUEST.sub(rf"\1/{HIDDEN}", text)
        text = _HEADER.sub(rf"\1{HIDDEN}", text)
        text = _TOKEN.sub(HIDDEN, text)
        text = _without_assigned(text)
        if "/" not in text:
            return text
        text = self._any_place.sub(lambda found: self._places[found[0]], text)
        for pattern, name in _PLACES:
            text = pattern.sub(name, text)
        return text

    def _without_last_fragment(self, text: str) -> str:
        """Hide the start of a secret or a path, and of what may be a URL's credentials."""
        starts = (
            size
            for whole in (*self._secrets, *self._places)
            for size in range(4, min(len(whole), len(text) + 1))
            if whole[size - 1] == text[-1] and text.endswith(whole[:size])
        )
        if size := max(starts, default=0):
            return text[:-size] + HIDDEN
        return re.sub(r"(?<=://)[^\s/@]+\Z", HIDDEN, text)


def redactor() -> Redactor:
    """Return the filter for this process as it is now. Keep it to filter many texts."""
    return _redactor(tuple(os.environ.items()), Path.cwd())


def redact(text: str) -> str:
    return redactor()(text)


@functools.lru_cache(maxsize=1)
def _redactor(variables: tuple[tuple[str, str], ...], here: Path) -> Redactor:
    top = here
    with suppress(OSError):
        top = next((path for path in (here, *here.parents) if (path / ".git").exists()), here)
    return Redactor(dict(variables), [str(top)])


def _secrets_in(variables: Mapping[str, str]) -> Iterator[str]:
    for name, value in variables.items():
        if is_secret(name, value.strip()):
            yield value.strip()
            yield from (line.strip() for line in value.splitlines() if len(line.strip()) > 16)
        for password in re.findall(r"://[^\s/:]*:([^\s/]+)@", value):
            if not _TRIVIAL.fullmatch(password):
                yield from (password, unquote(password))


def _spellings(value: str) -> set[str]:
    data = value.encode(errors="replace")
    quoted = {quote(data), quote(data, safe=""), quote_plus(data)}
    lower = {re.sub("%..", lambda found: found[0].lower(), form) for form in quoted}
    forms = {value, repr(value)[1:-1], json.dumps(value)[1:-1], *quoted, *lower}
    # A value that is part of what we write would be hidden again and again.
    return {form for form in forms if form.strip("*") and form not in _STAND_INS}


def _any_of(
    texts: Iterable[str], left: str = "", right: str = "", below: int = 0
) -> re.Pattern[str]:
    """Match the longest. A text that is shorter than `below` needs `left` and `right` around it."""
    choices = (
        f"{left}{re.escape(text)}{right}" if len(text) < below else re.escape(text)
        for text in sorted(texts, key=len, reverse=True)
    )
    return re.compile("|".join(choices) or "(?!)")


def _without_first_fragment(text: str) -> str:
    """A build's output that was cut may start in the middle of a URL."""
    head, tail = text[:-_TAIL], text[-_TAIL:]
    if len(tail) == _TAIL and head[-1:] in ("", "\n"):
        return head + re.sub(r"\A\S+", HIDDEN, tail)
    return text


def _bare_url(found: re.Match[str]) -> str:
    whole = found[0].removeprefix("://")
    url = whole.rstrip(".,:;)]}…\\")
    authority = re.split("[/?#]", url, maxsplit=1)[0]
    # A password may hold a slash, and then what comes before that is no host.
    is_sound = _HOST.fullmatch(authority.rpartition("@")[2]) and not (
        ":" in authority and "@" not in authority and re.search(r"@[\w.-]+(:\d+)?/", url)
    )
    start = (authority if is_sound else url).rfind("@") + 1
    host, path, query = re.split(r"(?=[/?#])([^?#]*)", url[start:] + "#", maxsplit=1)
    if host and not _HOST.fullmatch(host):
        host = HIDDEN
    if path.strip("/") and not _OPEN_HOST.fullmatch(host):
        package = _PACKAGE.search(path)
        name = package[0] if package else ""
        path = f"/{HIDDEN}" * (path != name) + name
    hidden_query = f"{query[0]}{HIDDEN}" if query != "#" else ""
    return f"://{f'{HIDDEN}@' * bool(start)}{host}{path}{hidden_query}{whole[len(url) :]}"


def _without_assigned(text: str) -> str:
    """Hide the value in NAME=value, for a variable that this process does not have."""
    parts, end = [], 0
    for found in _ASSIGNMENT.finditer(text):
        if found.start() >= end and is_secret(found[1], found[2]):
            parts += [text[end : found.end()], HIDDEN]
            end = found.end(2)
    return "".join(parts) + text[end:]
