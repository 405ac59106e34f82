"""The Atom feed: one entry for each event."""

import re
import uuid
from datetime import UTC, datetime
from xml.etree import ElementTree

from flopwatch.analysis.findings import Findings
from flopwatch.core.console import printable
from flopwatch.core.redaction import redact
from flopwatch.report import events as words
from flopwatch.report.hotspots import cells_of
from flopwatch.site.links import event_link

_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def atom_feed(findings: Findings) -> bytes:
    project, history = findings.project.name, findings.history

    def describe(parent: ElementTree.Element, key: str, title: str, time: int, link: str) -> None:
        _add(parent, "id", uuid.uuid5(uuid.NAMESPACE_URL, f"flopwatch:{project}:{key}").urn)
        _add(parent, "title", title)
        _add(parent, "updated", f"{datetime.fromtimestamp(time / 1000, UTC):%Y-%m-%dT%H:%M:%SZ}")
        ElementTree.SubElement(parent, "link", href=f"index.html{link}")

    feed = ElementTree.Element("feed", xmlns="http://www.w3.org/2005/Atom")
    newest = max(run.time for run in history.runs)
    describe(feed, "", f"{project} performance events".strip(), newest, "")
    _add(ElementTree.SubElement(feed, "author"), "name", "flopwatch")
    for event in sorted(findings.events, key=lambda event: -event.time):
        entry = ElementTree.SubElement(feed, "entry")
        describe(entry, event.id, words.headline(event), event.time, event_link(history, event))
        where = f"On {', '.join(event.changes)}, in {words.range_of(event)}: {event.after.subject}"
        verdict = f"State: {event.state}. Cause: {words.cause_of(event)}."
        why = (f"{' '.join(cells_of(spot))}." for spot in event.why)
        sentences = f"{where.rstrip(': .')}.", verdict, *words.explanation(event), *why
        _add(entry, "summary", " ".join(sentences))
    return bytes(ElementTree.tostring(feed, encoding="utf-8", xml_declaration=True))


def _add(parent: ElementTree.Element, tag: str, text: str) -> None:
    ElementTree.SubElement(parent, tag).text = _NOT_XML.sub("\ufffd", printable(redact(text)))
