"""Decide whether the site may go to GitHub Pages, and deploy it under the commit of its results.

Pages keeps its first site for a commit, and reports success for any later one. GitHub's own action
names the workflow's commit, which every runner and every night share. Only a real commit will do.
"""

import contextlib
import os
import time
from pathlib import Path

import msgspec

from flopwatch.commands.github import api
from flopwatch.commands.github.actions import add_summary, variable
from flopwatch.core.errors import UserError
from flopwatch.core.git import git
from flopwatch.store.sync.branch import FETCHED

_CONSENT = "FLOPWATCH_PUBLIC_SITE"
_PAUSE, _LONGEST = 2.0, 480.0  # seconds
_MOST_ERRORS = 10  # in a row
_FAILED = (
    "deployment_failed",
    "deployment_content_failed",
    "deployment_cancelled",
    "deployment_lost",
)


class _Repository(msgspec.Struct):
    private: bool
    has_pages: bool = True
    visibility: str = "public"


class _Site(msgspec.Struct):
    public: bool = True
    build_type: str | None = None
    html_url: str | None = None


class _Identity(msgspec.Struct):
    value: str


class _Deployment(msgspec.Struct):
    id: int | str
    page_url: str


class _Progress(msgspec.Struct):
    status: str = ""


def _obstacle() -> str | None:
    """Return why the site must stay off Pages. If it may go, set the output `url`."""
    repository = api.call("GET", "", _Repository)
    try:
        site = api.call("GET", "/pages", _Site)
    except UserError:
        if repository.has_pages:
            raise
        return "Pages is off. To use it, set the source in Settings, Pages to GitHub Actions."
    if site.build_type == "legacy":
        return (
            "Pages serves a branch, whose site this would replace."
            " To allow that, set the source in Settings, Pages to GitHub Actions."
        )
    restricted = repository.private or repository.visibility != "public"
    if restricted and site.public and os.environ.get(_CONSENT, "").lower() != "true":
        return (
            "This repository is not public, and anyone could read its Pages site."
            f" Make the site private, or set the repository variable {_CONSENT} to true."
            " Workflow files that do not name that variable need updating first."
        )
    _set_output("url", site.html_url or "")
    return None


def _set_output(name: str, value: str) -> None:
    with Path(variable("GITHUB_OUTPUT")).open("a", encoding="utf-8") as outputs:
        print(f"{name}={value}", file=outputs)


def check() -> str | None:
    """Set the step's output `allowed`, or return the refusal, which the summary gets too.

    A refusal must not fail the step: a workflow may answer a failure by deploying with GitHub's
    own action.
    """
    variable("GITHUB_REPOSITORY")  # Outside a workflow, say so.
    try:
        obstacle = _obstacle()
    except Exception as error:
        obstacle = f"It is not known who could read it: {error}"
    if obstacle is None:
        _set_output("allowed", "true")
        return None
    refusal = f"The site is not deployed, and is kept as an artifact of this run. {obstacle}"
    add_summary([refusal])
    return refusal


def deploy() -> str:
    """Deploy the uploaded site if that is allowed, and return what there is to say."""
    return check() or f"Deployed {_deploy()}"


def _deploy() -> str:
    """Return the site's address. Pages takes no other site while one is left unfinished."""
    url, token = (variable(f"ACTIONS_ID_TOKEN_REQUEST_{part}") for part in ("URL", "TOKEN"))
    name: int | str = git(Path.cwd(), "rev-parse", "--verify", FETCHED)
    fields = {
        "artifact_id": int(variable("FLOPWATCH_SITE_ARTIFACT")),
        "pages_build_version": name,
        "oidc_token": api.request("GET", url, token, _Identity).value,
    }
    try:
        made = api.call("POST", "/pages/deployments", _Deployment, fields)
        status = _outcome(name := made.id)
    except BaseException:  # even a request that got no answer may have arrived
        with contextlib.suppress(UserError):
            api.call("POST", f"/pages/deployments/{name}/cancel", object)
        raise
    if status != "succeed":
        raise UserError(f"GitHub Pages did not take the site: {status}")
    _set_output("page_url", made.page_url)
    return made.page_url


def _outcome(deployment: int | str) -> str:
    deadline, errors = time.monotonic() + _LONGEST, 0
    while time.monotonic() < deadline:
        time.sleep(_PAUSE * (1 + errors))
        try:
            status, errors = (
                api.call("GET", f"/pages/deployments/{deployment}", _Progress).status,
                0,
            )
        except UserError:
            if (errors := errors + 1) == _MOST_ERRORS:
                raise
        else:
            if status in ("succeed", *_FAILED):
                return status
    raise UserError(f"GitHub Pages has not finished after {_LONGEST:.0f} s")
