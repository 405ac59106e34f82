"""A stand-in for GitHub's REST API, on loopback."""

import itertools
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

BOT = "github-actions[bot]"
REPOSITORY = "owner/project"
SITE = "https://example.com/project/"


class GitHub:
    """A token is the JSON of its job's permissions, and a write needs the right one."""

    def __init__(self):
        self.issues, self.comments, self.pulls = [], [], {}
        self.has_issues = True
        self.visibility = "public"
        self.pages = {"public": True, "build_type": "workflow", "html_url": SITE}
        self.broken = set()
        self.url = None
        self.sites, self.pages_status = {}, "succeed"
        self.failing_polls, self.cancelled = 0, []
        self._numbers = itertools.count(1)

    def post(self, posts, login=BOT, **fields):
        number = next(self._numbers)
        own = {"id": number, "html_url": f"{self.url}/{number}", "user": {"login": login}}
        posts.append({**own, "state": "open", **fields})
        return posts[-1]

    def pull(self, number, sha, base="trunk", source=2):
        self.pulls[number] = {
            "number": number,
            "base": {"ref": base, "sha": "0" * 40, "repo": {"id": 1, "full_name": REPOSITORY}},
            "head": {
                "ref": "$(exit 1)",
                "sha": sha,
                "repo": {"id": source, "full_name": REPOSITORY if source == 1 else "fork/project"},
            },
        }
        return self.pulls[number]

    def deploy(self, commit, artifact):
        """As on GitHub, a commit's first site stays."""
        if self.pages_status == "succeed":
            self.sites.setdefault(commit, artifact)

    def answer(self, method, path, query, fields, permissions):
        if path in self.broken:
            return 502, {"message": "Server Error"}
        if path == "":
            return 200, {
                "id": 1,
                "has_issues": self.has_issues,
                "has_pages": self.pages is not None,
                "private": self.visibility != "public",
                "visibility": self.visibility,
            }
        if path == "/pages" and "pages" in permissions:
            return (404, {"message": "Not Found"}) if self.pages is None else (200, self.pages)
        if path == "/identity" and permissions.get("id-token") == "write":
            return 200, {"value": "proof"}
        if path.startswith("/pages/") and permissions.get("pages") == "write":
            if path.endswith("/cancel"):
                self.cancelled.append(path.split("/")[-2])
                return 204, None
            if method == "GET":
                self.failing_polls -= 1
                return (
                    (502, {}) if self.failing_polls >= 0 else (200, {"status": self.pages_status})
                )
            assert fields["oidc_token"] == "proof"
            self.deploy(fields["pages_build_version"], fields["artifact_id"])
            return 200, {"id": fields["pages_build_version"], "page_url": SITE}
        needed = "issues" if path == "/issues" else "pull-requests"
        if permissions.get(needed) not in ("write", "read" if method == "GET" else "write"):
            return 403, {"message": "Resource not accessible by integration"}
        if len(fields.get("body", "")) > 65536 or len(fields.get("title", "")) > 256:
            return 422, {"message": "Validation Failed"}
        numbers = [int(text) for text in re.findall(r"\d+", path)]
        if path.startswith("/pulls/"):
            return (200, self.pulls[numbers[0]]) if numbers[0] in self.pulls else (404, {})
        if method == "PATCH":
            (comment,) = (each for each in self.comments if each["id"] == numbers[0])
            comment.update(fields)
            return 200, comment
        posts = self.issues if path == "/issues" else self.comments
        if method == "POST":
            return 201, self.post(posts, path=path, **fields)
        listed = [
            post
            for post in posts
            if post.get("path", path) == path
            and query.get("creator") in (None, post["user"]["login"])
            and query.get("state", "open") in ("all", post["state"])
        ]
        size, page = int(query.get("per_page", 30)), int(query.get("page", 1))
        return 200, listed[size * (page - 1) : size * page]


@pytest.fixture
def github(monkeypatch):
    state = GitHub()

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            url = urlsplit(self.path)
            status, content = state.answer(
                self.command,
                url.path.removeprefix(f"/repos/{REPOSITORY}"),
                dict(parse_qsl(url.query)),
                json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}"),
                json.loads(self.headers["Authorization"].removeprefix("Bearer ")),
            )
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"" if content is None else json.dumps(content).encode())

        do_GET = do_POST = do_PATCH = respond

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        state.url = f"http://127.0.0.1:{server.server_port}"
        for name in ("GITHUB_API_URL", "GITHUB_SERVER_URL"):
            monkeypatch.setenv(name, state.url)
        monkeypatch.setenv("ACTIONS_ID_TOKEN_REQUEST_URL", f"{state.url}/identity")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("GITHUB_REPOSITORY", REPOSITORY)
        monkeypatch.setenv("GITHUB_TOKEN", '{"issues": "write", "pull-requests": "write"}')
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield state
        server.shutdown()
