"""The Atom feed."""

import uuid
from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

ENTRIES = 200
NAME = "Voidly assets"


def _add(parent: Element, **texts: str) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = text


def atom(alerts: Sequence[Mapping[str, Any]], folder_id: str, started_at: str, simulated: bool) -> str:
    """`alerts` come oldest first. Atom's default type is text, so no reader takes any of it for markup."""
    feed_id = uuid.uuid5(uuid.NAMESPACE_OID, folder_id)
    times = [f"{alert['raised_at']:%Y-%m-%dT%H:%M:%SZ}" for alert in alerts]
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    title = f"[Simulated] {NAME} alerts" if simulated else f"{NAME} alerts"
    _add(feed, id=feed_id.urn, title=title, updated=max(times, default=started_at))
    _add(SubElement(feed, "author"), name=NAME)
    SubElement(feed, "link", href="report/index.html")
    for alert, time in reversed(list(zip(alerts, times, strict=True))[-ENTRIES:]):
        entry, entry_id = SubElement(feed, "entry"), uuid.uuid5(feed_id, f"{alert['sequence']} {time}")
        _add(entry, id=entry_id.urn, title=alert["title"], updated=time, content=alert["body"])
        SubElement(entry, "category", term=alert["kind"])
    indent(feed)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(feed, "unicode")}\n'
