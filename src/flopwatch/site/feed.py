"""The Atom feed: one entry for each event."""

import re
import uuid
from xml.etree import ElementTree

from flopwatch.analysis.findings import Findings
from flopwatch.core.console import printable
from flopwatch.core.redaction import redact
from flopwatch.core.units import timestamp
from flopwatch.report import events as words
from flopwatch.report.hotspots import cells_of
from flopwatch.site.links import event_link, site_address
from flopwatch.site.target import FEED

_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def atom_feed(findings: Findings) -> bytes:
    project, site = findings.project.name, site_address(findings.project)

    def describe(parent: ElementTree.Element, key: str, title: str, time: int, link: str) -> None:
        _add(parent, "id", uuid.uuid5(uuid.NAMESPACE_URL, f"flopwatch:{project}:{key}").urn)
        _add(parent, "title", title)
        _add(parent, "updated", timestamp(time))
        ElementTree.SubElement(parent, "link", href=f"{site or ''}index.html{link}")

    feed = ElementTree.Element("feed", xmlns="http://www.w3.org/2005/Atom")
    times = *(run.time for run in findings.history.runs), *(e.updated for e in findings.events)
    describe(feed, "", f"{project} performance events".strip(), max(times), "")
    ElementTree.SubElement(feed, "link", rel="self", href=f"{site or ''}{FEED}")
    _add(ElementTree.SubElement(feed, "author"), "name", "flopwatch")
    for event in sorted(findings.events, key=lambda event: -event.updated):
        entry, state = (
            ElementTree.SubElement(feed, "entry"),
            "open" if event.is_open else event.state,
        )
        lead = (
            f"{state.capitalize()}: " if not event.is_open else "Changed: " * (not event.directed)
        )
        describe(entry, event.id, lead + words.headline(event), event.updated, event_link(event))
        _add(entry, "published", timestamp(event.time))
        ElementTree.SubElement(entry, "category", term=state)
        runners = words.runners_of(event, findings.labels)
        subject = event.after.subject * (event.commits == 1)
        where = f"On {runners}, in {words.range_of(event)}: {subject}"
        verdict = f"State: {state}. Cause: {words.cause_of(event)}."
        why = (f"{' '.join(cells_of(spot))}." for spot in event.why)
        explanation = words.explanation(event, findings.labels)
        _add(entry, "summary", " ".join([f"{where.rstrip(': .')}.", verdict, *explanation, *why]))
    return bytes(ElementTree.tostring(feed, encoding="utf-8", xml_declaration=True))


def _add(parent: ElementTree.Element, tag: str, text: str) -> None:
    ElementTree.SubElement(parent, tag).text = _NOT_XML.sub("\ufffd", printable(redact(text)))
