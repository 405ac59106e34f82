"""The little of GitHub's REST API that the workflows need."""

import itertools
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping
from urllib.parse import urlencode

import msgspec

from flopwatch.commands.github.actions import variable
from flopwatch.core.errors import UserError

BOT = "github-actions[bot]"
MAX_BODY = 65_536
_PAGE = 100


class User(msgspec.Struct, frozen=True):
    login: str


class Post(msgspec.Struct, frozen=True):
    """An issue or a comment."""

    id: int
    html_url: str
    body: str | None = None
    user: User | None = None

    def is_ours(self, marker: str) -> bool:
        """Anybody can paste a marker, so the author counts too."""
        return self.user == User(BOT) and (self.body or "").startswith(marker)


class Repository(msgspec.Struct, frozen=True):
    id: int
    has_issues: bool = True


class End(msgspec.Struct, frozen=True):
    ref: str
    sha: str
    repo: Repository | None = None


class Pull(msgspec.Struct, frozen=True):
    number: int
    base: End
    head: End


def call[T](method: str, path: str, shape: type[T], body: Mapping[str, object] | None = None) -> T:
    """`path` is within the workflow's repository. Nothing is retried: a POST may have arrived."""
    url = f"{variable('GITHUB_API_URL')}/repos/{variable('GITHUB_REPOSITORY')}{path}"
    return request(method, url, variable("GITHUB_TOKEN"), shape, body)


def request[T](
    method: str, url: str, token: str, shape: type[T], body: Mapping[str, object] | None = None
) -> T:
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    data = None if body is None else msgspec.json.encode(body)
    asked = urllib.request.Request(url, data, headers, method=method)
    asked.add_unredirected_header("Authorization", f"Bearer {token}")
    try:
        with urllib.request.urlopen(asked, timeout=60) as response:
            return msgspec.json.decode(response.read() or b"null", type=shape)
    except urllib.error.HTTPError as error:
        said = error.read(500).decode(errors="replace")
        raise UserError(f"GitHub answered {error.code} to {method} {url}: {said}") from None
    except (OSError, ValueError) as error:
        raise UserError(f"GitHub gave no usable answer to {method} {url}: {error}") from None


def posts(path: str, **query: str) -> Iterator[Post]:
    for page in itertools.count(1):
        paged = urlencode({**query, "per_page": _PAGE, "page": page})
        found = call("GET", f"{path}?{paged}", list[Post])
        yield from found
        if len(found) < _PAGE:
            return


def body(marker: str, markdown: str, footer: str) -> str:
    """Fit a report into a post, cutting at a line's end."""
    room = MAX_BODY - len(marker) - len(footer) - 10
    if len(encoded := markdown.encode()) > room:
        markdown = encoded[:room].rpartition(b"\n")[0].decode() + "\n\n…\n"
    return f"{marker}\n{markdown}\n{footer}"
