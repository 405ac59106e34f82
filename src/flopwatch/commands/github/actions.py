"""What GitHub Actions tells a step, and what a step tells it."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from flopwatch.core.errors import UserError
from flopwatch.report.document import Block, as_markdown

_HELPER = '!f() { echo username=x-access-token; echo "password=$GITHUB_TOKEN"; }; f'


def variable(name: str) -> str:
    if value := os.environ.get(name):
        return value
    raise UserError(f"{name} is not set; this command is a step of flopwatch's GitHub workflows")


def event[T](shape: type[T]) -> T:
    try:
        return msgspec.json.decode(Path(variable("GITHUB_EVENT_PATH")).read_bytes(), type=shape)
    except ValueError as error:
        raise UserError(f"this step does not belong to the workflow's event: {error}") from None


def add_summary(blocks: Iterable[Block]) -> None:
    with Path(variable("GITHUB_STEP_SUMMARY")).open("a", encoding="utf-8") as summary:
        summary.write(as_markdown(blocks))


def git_variables() -> dict[str, str]:
    """Lend git the step's token, for GitHub's server alone, without writing it anywhere."""
    server = os.environ.get("GITHUB_SERVER_URL")
    if not (server and os.environ.get("GITHUB_TOKEN")):
        return {}
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + 2)}
    # The empty value drops the machine's own helpers, which would store the token.
    for index, helper in enumerate(("", _HELPER), first):
        variables[f"GIT_CONFIG_KEY_{index}"] = f"credential.{server}.helper"
        variables[f"GIT_CONFIG_VALUE_{index}"] = helper
    return variables
