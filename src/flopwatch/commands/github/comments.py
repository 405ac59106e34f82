"""Keep one comment on a pull request up to date.

This has a write token, and the report comes from a job that ran the pull request's code. So the
report is plain text that is escaped here, and it reaches only the pull request that was measured.
"""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from flopwatch.commands.github import actions, api
from flopwatch.core.errors import UserError
from flopwatch.core.files import write_atomically
from flopwatch.report.document import Block, Heading, Table, as_markdown

_MARKER = "<!-- flopwatch compare -->"
_MAX_REPORT = 2**20


class _Part(msgspec.Struct, omit_defaults=True):
    heading: Heading | None = None
    table: Table | None = None
    text: str = ""


class Report(msgspec.Struct):
    pull: int
    parts: list[_Part]

    @classmethod
    def of(cls, pull: int, blocks: Iterable[Block]) -> Report:
        def part(block: Block) -> _Part:
            if isinstance(block, str):
                return _Part(text=block)
            return _Part(table=block) if isinstance(block, Table) else _Part(heading=block)

        return cls(pull, list(map(part, blocks)))

    @classmethod
    def read(cls, path: Path) -> Report:
        with path.open("rb") as file:
            try:
                return msgspec.json.decode(file.read(_MAX_REPORT), type=cls)
            except (ValueError, RecursionError) as error:
                raise UserError(f"{path} is not a comparison's report: {error}") from None

    def write(self, path: Path) -> None:
        write_atomically(path, msgspec.json.encode(self))


class _Run(msgspec.Struct):
    event: str
    head_sha: str
    head_repository: api.Repository
    display_title: str
    html_url: str

    def measured(self, pull: api.Pull) -> bool:
        """Go by what GitHub recorded of the run, which its code cannot change."""
        if self.event == "workflow_dispatch":
            return self.display_title.endswith(pull.head.sha)
        source = pull.head.repo and pull.head.repo.id
        return (self.head_sha, self.head_repository.id) == (pull.head.sha, source)


class _Event(msgspec.Struct):
    workflow_run: _Run


def comment(path: Path) -> str:
    """Post the report at `path`, and say what was done."""
    if not path.exists():
        return "The run left no report."
    run, report = actions.event(_Event).workflow_run, Report.read(path)
    pull = api.call("GET", f"/pulls/{report.pull}", api.Pull)
    if not run.measured(pull):
        return f"The run was not of the last commit of pull request {pull.number}, so no comment."
    text = as_markdown(part.heading or part.table or part.text for part in report.parts)
    fields = {"body": api.body(_MARKER, text, f"[The run]({run.html_url})")}
    thread = f"/issues/{pull.number}/comments"
    if ours := next((post for post in api.posts(thread) if post.is_ours(_MARKER)), None):
        updated = api.call("PATCH", f"/issues/comments/{ours.id}", api.Post, fields)
        return f"Updated {updated.html_url}"
    return f"Posted {api.call('POST', thread, api.Post, fields).html_url}"
