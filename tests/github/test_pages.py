"""Who may read the site: `flopwatch github pages` and `deploy` against the stand-in API."""

import contextlib
import subprocess
import sys

import pytest

from flopwatch.commands.github import pages
from flopwatch.core.errors import UserError

PUBLIC = {"public": True, "build_type": "workflow"}
PRIVATE = {"public": False, "build_type": "workflow"}


@pytest.fixture
def step(github, tmp_path, monkeypatch):
    """Returns the exit status, whether deploying is allowed, and the summary."""
    outputs, summary = tmp_path / "outputs", tmp_path / "summary"
    outputs.touch(), summary.touch()
    monkeypatch.setenv("GITHUB_OUTPUT", str(outputs))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    monkeypatch.setenv("GITHUB_TOKEN", '{"pages": "write"}')

    def step(name, consent=""):
        monkeypatch.setenv("FLOPWATCH_PUBLIC_SITE", consent)
        program = "from flopwatch.cli.main import main; main()"
        done = subprocess.run([sys.executable, "-c", program, "github", name], cwd=tmp_path)
        return done.returncode, "allowed=true" in outputs.read_text(), summary.read_text()

    return step


@pytest.mark.parametrize(
    ("visibility", "pages", "consent"),
    [("public", PUBLIC, ""), ("private", PRIVATE, ""), ("internal", PUBLIC, "true")],
)
def test_a_site_may_be_deployed(github, step, visibility, pages, consent):
    github.visibility, github.pages = visibility, pages
    assert step("pages", consent) == (0, True, "")


@pytest.mark.parametrize(
    ("visibility", "pages", "consent", "broken", "words"),
    [
        ("private", PUBLIC, "", None, "anyone could read"),
        ("internal", PUBLIC, "false", None, "anyone could read"),
        ("private", {}, "", None, "anyone could read"),
        ("private", {"public": None}, "", None, "not known"),
        ("private", PRIVATE, "", "/pages", "not known"),
        ("private", PUBLIC, "", "", "not known"),
        ("public", None, "", None, "Pages is off"),
        ("private", None, "true", None, "Pages is off"),
        ("public", {"public": True, "build_type": "legacy"}, "", None, "serves a branch"),
    ],
)
def test_a_refusal_is_no_failure_which_a_fallback_could_answer(
    github, step, visibility, pages, consent, broken, words
):
    github.visibility, github.pages, github.broken = visibility, pages, {broken}
    status, allowed, summary = step("deploy", consent)
    assert (status, allowed, github.sites) == (0, False, {})
    assert words in summary and "artifact" in summary


@pytest.mark.parametrize(
    ("failing", "status", "error", "cancels"),
    [
        (9, "succeed", None, False),
        (10, "succeed", "502", True),
        (0, "updating_pages", "not finished", True),
        (0, "deployment_failed", "did not take", False),
    ],
)
def test_a_deployment_outlasts_failed_polls_and_is_never_left_unfinished(
    github, step, repo, monkeypatch, failing, status, error, cancels
):
    github.failing_polls, github.pages_status = failing, status
    repo.git("update-ref", pages.FETCHED, "HEAD")
    monkeypatch.chdir(repo.path)
    monkeypatch.setattr(pages, "_PAUSE", 0.0)
    monkeypatch.setattr(pages, "_LONGEST", 0.1 if status == "updating_pages" else 60)
    monkeypatch.setenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN", '{"id-token": "write"}')
    monkeypatch.setenv("FLOPWATCH_SITE_ARTIFACT", "1")
    with pytest.raises(UserError, match=error) if error else contextlib.nullcontext():
        assert pages.deploy().startswith("Deployed")
    assert github.cancelled == [repo.first] * cancels
