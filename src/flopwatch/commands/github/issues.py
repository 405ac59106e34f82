"""Open one issue for each confirmed event."""

from collections.abc import Iterator

from flopwatch.analysis.findings import Findings
from flopwatch.commands.github import api
from flopwatch.core.console import printable
from flopwatch.core.redaction import redact
from flopwatch.report.document import as_markdown
from flopwatch.report.events import cause_of, headline, range_of
from flopwatch.report.regressions import event_blocks
from flopwatch.site.links import event_link, site_address

_MAX_TITLE = 250


def open_issues(findings: Findings) -> Iterator[str]:
    """Yield what was done. The workflow runs one of these at a time, so none can race."""
    events = [event for event in findings.events if event.confirmed and event.is_open]
    if not events:
        yield "No confirmed event is open."
        return
    if not api.call("GET", "", api.Repository).has_issues:
        yield "This repository has issues turned off, as a new fork has, so none is opened."
        return
    # Not the search, which lags, and not a label, which can be taken off. Closed issues count.
    known = list(api.posts("/issues", state="all", creator=api.BOT, direction="asc"))
    site = site_address(findings.project)
    taken = {event.id for event in findings.events}
    for event in events:
        keys = event.id, *(alias for alias in event.aliases if alias not in taken)
        markers = [f"<!-- flopwatch event {key} -->" for key in keys]
        ours = (post for post in known if any(map(post.is_ours, markers)))
        if issue := next(ours, None):
            yield f"Already reported: {issue.html_url}"
            continue
        text = as_markdown([*event_blocks(event, findings.labels), f"Cause: {cause_of(event)}."])
        footer = f"[On the site](<{site}{event_link(event)}>)" if site else ""
        title = printable(redact(f"{range_of(event)}: {headline(event)}"))[:_MAX_TITLE]
        fields = {"title": title, "body": api.body(markers[0], text, footer)}
        yield f"Opened {api.call('POST', '/issues', api.Post, fields).html_url}"
