import json
import os
import subprocess

import pytest
from support.github import BOT

from flopwatch.commands.github.actions import git_variables
from flopwatch.commands.github.comments import Report, comment
from flopwatch.commands.github.issues import open_issues
from flopwatch.core.errors import UserError
from flopwatch.report.document import Heading, Table
from flopwatch.store.entries import Confirmation

SHA = "a" * 40


@pytest.fixture
def post(github, tmp_path, monkeypatch):
    """Post a report about pull request `number`, from a run of pull request 7."""
    github.pull(7, SHA)
    run = {"event": "pull_request", "head_sha": SHA, "head_repository": {"id": 2}}
    event = {"workflow_run": {**run, "display_title": "b" * 40, "html_url": "https://run"}}
    (tmp_path / "event").write_text(json.dumps(event))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event"))

    def post(blocks, number=7):
        Report.of(number, blocks).write(tmp_path / "report")
        return comment(tmp_path / "report")

    return post


def test_our_comment_is_found_on_a_later_page_and_a_pasted_marker_is_not_ours(github, post):
    post(["first"])
    ours = github.comments.pop()
    for _ in range(150):
        github.post(github.comments, "someone", body=ours["body"])
    github.comments.append(ours)
    post(["second"])
    assert ["second" in each["body"] for each in github.comments] == [False] * 150 + [True]


def test_a_report_stays_text_and_fits(github, post):
    text = "<img src=x> [a](https://example.com) @team #1 | é"
    post([Heading(text), Table(["case"], [[text]] * 5000), text])
    body = github.comments[0]["body"].partition("\n")[2].removesuffix("[The run](https://run)")
    assert not any(markup in body for markup in (" <img", "[a](", "https://", "@team", "#1"))
    assert body.endswith("é |\n\n…\n\n")


def test_a_report_is_filtered_again_before_it_is_posted(github, post):
    post([Table(["reason"], [["no https://ann:HUSH@example.invalid/HUSH in /home/HUSH"]])])
    assert "HUSH" not in github.comments[0]["body"]


def test_a_report_reaches_only_the_commit_that_was_measured(github, post):
    github.pull(8, "b" * 40)
    github.pull(9, SHA, source=3)
    github.pull(7, "c" * 40)
    assert all("no comment" in post(["text"], number) for number in (7, 8, 9))
    assert not github.comments


@pytest.mark.parametrize(
    "data",
    [b"", b'{"pull": "7/../x", "parts": []}', b'{"x": ' + b"[" * 10**5, b" " * 2**21 + b"{}"],
    ids=["empty", "wrong", "deep", "long"],
)
def test_a_bad_report_is_refused(post, tmp_path, data):
    assert "no report" in comment(tmp_path / "report")
    (tmp_path / "report").write_bytes(data)
    with pytest.raises(UserError, match="not a comparison's report"):
        comment(tmp_path / "report")


def test_a_refusal_or_a_missing_variable_is_explained(post, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", '{"pull-requests": "read"}')
    with pytest.raises(UserError, match=r"403.*not accessible"):
        post(["text"])
    monkeypatch.delenv("GITHUB_TOKEN")
    with pytest.raises(UserError, match="GITHUB_TOKEN is not set"):
        post(["text"])


def test_only_a_confirmed_open_event_gets_an_issue_and_only_one(github, stored):
    name = "time_" + "x" * 300
    stored.files({name: [1.0] * 8 + [2.0] * 4})
    assert stored.events() and "No confirmed" in next(open_issues(stored.findings()))
    found = {"before": stored.commit(7), "cases": (name,), "culprit": stored.commit(8)}
    stored.note(Confirmation, 8, hours=200, cause="code", **found)
    github.has_issues = False
    assert "turned off" in next(open_issues(stored.findings())) and not github.issues

    github.has_issues = True
    marker = f"<!-- flopwatch event {stored.events()[0].id} -->"
    for login, body in [("someone", marker)] + [(BOT, "something else")] * 120:
        github.post(github.issues, login, body=body)
    assert [line.split()[0] for line in open_issues(stored.findings())] == ["Opened"]
    stored.files({name: [3.0] * 8 + [6.0] * 9}, machine="two")
    assert [line.split()[0] for line in open_issues(stored.findings())] == ["Already"]


def test_git_gets_the_token_for_githubs_server_alone_and_stores_nothing(github, tmp_path):
    def credential(action, text):
        helper = f"[credential]\nhelper = store --file={tmp_path}/stored\n"
        (tmp_path / "config").write_text(helper)
        own = {"GIT_CONFIG_GLOBAL": str(tmp_path / "config"), "GIT_TERMINAL_PROMPT": "0"}
        quiet = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ASKPASS": ""}
        variables = {**os.environ, **own, **quiet, **git_variables()}
        command = ["git", "credential", action]
        options = {"text": True, "capture_output": True, "cwd": tmp_path}
        return subprocess.run(command, input=text, env=variables, **options).stdout

    given = credential("fill", f"url={github.url}/owner/project\n")
    assert f"password={os.environ['GITHUB_TOKEN']}" in given
    credential("approve", given)
    assert not (tmp_path / "stored").exists()
    assert "password" not in credential("fill", "url=https://example.com/owner/project\n")
