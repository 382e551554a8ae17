"""What a day's briefing says, for the front page and as Markdown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from voidly_assets.detection.topics import capitalized, in_words
from voidly_assets.models.baselines import is_baseline
from voidly_assets.publish.folder import Document
from voidly_assets.publish.report.words import chance, counted, long_day, plain_name, sentence, span
from voidly_assets.publish.trust import BETTER, TOP
from voidly_assets.tables.incidents import CONFIRMED, DETECTED, LIKELY, UNCONFIRMED, UNKNOWN

RECENT_DAYS = 14
HEAVY = ("severe", "high", "moderate")
GRADES = "A likely incident rests on one source's measurements; a confirmed one has a second witness."


@dataclass(frozen=True)
class Briefing:
    situation: Document

    def _graded(self, *grades: str) -> list[Document]:
        return [i for i in self.situation["incidents"] if i["grade"] in grades and not i["hindsight"]]

    @property
    def _since(self) -> str:
        return str(date.fromisoformat(self.situation["as_of"]) - timedelta(RECENT_DAYS))

    @property
    def open(self) -> list[Document]:
        return [i for i in self._graded(LIKELY, CONFIRMED) if i["open"]]

    @property
    def recent(self) -> list[Document]:
        """Those that began lately and are not open, a list's entries among them."""
        return [i for i in self._graded(LIKELY, CONFIRMED) if not i["open"] and i["start_day"] > self._since]

    @property
    def unconfirmed(self) -> list[Document]:
        return [i for i in self._graded(UNCONFIRMED) if i["open"]]

    @property
    def measured(self) -> list[Document]:
        return [c for c in self.situation["countries"].values() if c["level"] != UNKNOWN]

    @property
    def blocking(self) -> list[Document]:
        return [c for c in self.measured if c["blocks"] or c["level"] in HEAVY]

    @property
    def heaviest(self) -> list[Document]:
        return [c for c in self.blocking if c["level"] in HEAVY] or self.blocking

    @property
    def nothing_open(self) -> str:
        watched = any(country["recent_tests"] for country in self.situation["countries"].values())
        return "No incident is open." if watched else "Not known: there are no recent measurements."

    @property
    def coverage(self) -> str:
        if not self.measured:
            return "No country is measured well enough to say what is blocked."
        return (
            f"Blocking can be named in {len(self.blocking)} of the "
            f"{counted(len(self.measured), 'country', 'countries')} with enough measurements; others may "
            "block unseen. A topic is named even if only some of its sites are blocked."
        )

    @property
    def warnings(self) -> list[str]:
        """What a reader must know before quoting anything."""
        stale = self.situation["stale_days"]
        said = [f"The evidence was already {stale:,} days old when this was written."] if stale else []
        lost = [row for row in self.situation["set_aside"] if row["whole_file"]]
        codes = sorted({code for row in lost for code in row["countries"]})
        names = [self.situation["countries"][code]["country_name"] for code in codes]
        cost = f", so measurements are missing for {in_words(names)}" if names else ""
        return said + ([f"{counted(len(lost), 'whole file')} could not be read{cost}."] if lost else [])

    @property
    def watchlist(self) -> list[Document]:
        """Each row keeps only its own reasons. Those that all share are among `watchlist_notes`."""
        shared = self._shared_reasons
        return [
            row | {"reasons": sentence("; ".join(r for r in row["reasons"].split("; ") if r not in shared))}
            for row in self.situation["watchlist"]
        ]

    @property
    def watchlist_top(self) -> list[Document]:
        """Countries with equal chances are all in it or all out, so that the alphabet names nobody."""
        rows = self.watchlist
        return [row for row in rows[:TOP] if not rows[TOP:] or row["p"] > rows[TOP]["p"]]

    @property
    def _shared_reasons(self) -> list[str]:
        each = [row["reasons"].split("; ") for row in self.situation["watchlist"]]
        return [reason for reason in each[0] if all(reason in own for own in each)] if each[1:] else []

    @property
    def watchlist_notes(self) -> list[str]:
        if not (rows := self.situation["watchlist"]):
            return [
                "There is no watchlist: it takes a list of past shutdowns that is long enough to test on."
            ]
        name, model = rows[0]["model"], self.situation["watchlist_model"]
        aside = (
            ["Elections, exams and anniversaries are noted, but do not move it."] if is_baseline(name) else []
        )
        first, *rest = trust_notes(name, model)
        return [first, *aside, *rest, *map(sentence, self._shared_reasons)]


def trust_notes(name: str, model: Document) -> list[str]:
    """`model` is an entry of the forecasts document."""
    if is_baseline(name):
        said = ["This goes by past rates alone, as no model has earned its place."]
    elif model["against_baseline"] == BETTER:
        said = ["In tests it did clearly better than past rates alone."]
    else:
        said = [f"Against past rates alone, in its latest tests: {model['against_baseline']}."]
    if not model["timing_skill"]:
        said.append("It says where, and has not been shown to tell when.")
    return said + ([model["warnings"]["sentence"]] if model["warnings"] else [])


def blocked_in_short(country: Document, most: int = 5) -> str:
    blocked = [block["topic"] for block in country["blocks"]]
    return capitalized(in_words(blocked, most)) if blocked else "No topic can be named"


def unlike_names(country: Document) -> list[str]:
    """The other names that a search of the page for its short one would not suggest."""
    return [name for name in country["other_names"] if country["country_name"] not in name][:2]


def when(incident: Document) -> str:
    if incident["open"]:
        return f"since {long_day(incident['start_day'])}"
    if incident["origin"] != DETECTED and not incident["end_day"]:
        ongoing = (incident["status"] or "").lower() == "ongoing"
        ending = "ongoing when listed" if ongoing else "end not listed"
        return f"from {long_day(incident['start_day'])}, {ending}"
    return span(incident["start_day"], incident["end_day"])


def standing_of(incident: Document) -> str:
    if incident["origin"] == DETECTED:
        return str(incident["grade"])
    return f"listed by {plain_name(incident['origin'])}"


def _text(words: str) -> str:
    """Other people's words start no markup, and send a terminal no command."""
    line = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", words).split())
    return re.sub(r"[\\`*_\[\]<>|~&]", r"\\\g<0>", line)


def _item(lead: str, rest: str) -> str:
    return f"- **{_text(lead)}** {_text(rest)}"


def _paragraphs(briefing: Briefing) -> Iterator[str]:
    situation = briefing.situation
    yield f"# Internet censorship briefing, {long_day(situation['as_of'])}"
    if situation["simulated"]:
        yield "**Simulated data.** Nothing here describes the world."
    yield from (f"> {_text(warning)}" for warning in briefing.warnings)

    yield "## What has just started"
    if not briefing.open:
        yield briefing.nothing_open
    if started := [*briefing.open, *briefing.recent]:
        yield "\n".join(
            _item(
                f"{i['country_name']}: {i['what']}",
                f"({standing_of(i)}), {when(i)}. {i['evidence'] or '' if i['origin'] == DETECTED else ''}",
            )
            for i in started
        )
        yield GRADES
    if count := len(briefing.unconfirmed):
        yield f"Left out as unconfirmed: {counted(count, 'unusual reading')}."

    yield "## What is blocked now"
    yield "\n".join(
        _item(c["country_name"], f"({c['level']}): {blocked_in_short(c, 8)}.") for c in briefing.heaviest
    )
    yield briefing.coverage

    yield "## Where a shutdown may start"
    if top := briefing.watchlist_top:
        yield "The chance that one starts in the next 7 days."
        yield "\n".join(
            _item(
                f"{r['country_name']}, {chance(r['p'])}.", f"{r['reasons']} {r['track_record']['sentence']}"
            )
            for r in top
        )
    yield _text(" ".join(briefing.watchlist_notes))

    if situation["credits"]:
        yield "## Sources"
        yield "\n".join(f"- {c['name']}, {c['url']}. {c['terms']}" for c in situation["credits"])


def as_markdown(briefing: Briefing) -> str:
    return "\n\n".join(filter(None, _paragraphs(briefing))).replace("\N{NO-BREAK SPACE}", " ") + "\n"
