"""Deploy the site to GitHub Pages, under the commit of the results that it shows.

Pages keeps its first site for a commit, and reports success for any later one. GitHub's own action
names the workflow's commit, which every runner and every night share. Only a real commit will do.
"""

import time
from pathlib import Path

import msgspec

from flopwatch.errors import UserError
from flopwatch.git import git
from flopwatch.github import api
from flopwatch.github.actions import variable
from flopwatch.sync.branch import FETCHED

_PAUSE = 2.0
_FAILED = (
    "deployment_failed",
    "deployment_content_failed",
    "deployment_cancelled",
    "deployment_lost",
)


class _Identity(msgspec.Struct):
    value: str


class _Deployment(msgspec.Struct):
    id: int | str
    page_url: str


class _Progress(msgspec.Struct):
    status: str = ""


def deploy() -> str:
    """Deploy the uploaded site, and return its address. The step's time limit ends the wait."""
    url, token = (variable(f"ACTIONS_ID_TOKEN_REQUEST_{part}") for part in ("URL", "TOKEN"))
    fields = {
        "artifact_id": int(variable("FLOPWATCH_SITE_ARTIFACT")),
        "pages_build_version": git(Path.cwd(), "rev-parse", "--verify", FETCHED),
        "oidc_token": api.request("GET", url, token, _Identity).value,
    }
    made = api.call("POST", "/pages/deployments", _Deployment, fields)
    status = ""
    while status != "succeed":
        time.sleep(_PAUSE)
        status = api.call("GET", f"/pages/deployments/{made.id}", _Progress).status
        if status in _FAILED:
            raise UserError(f"GitHub Pages did not take the site: {status}")
    with Path(variable("GITHUB_OUTPUT")).open("a", encoding="utf-8") as outputs:
        print(f"page_url={made.page_url}", file=outputs)
    return made.page_url
