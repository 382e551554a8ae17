"""The report's plots."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from markupsafe import Markup

from voidly_assets.publish.report.canvas import Canvas, Range
from voidly_assets.tables.incidents import DETECTED

Record = Mapping[str, Any]
ROW_HEIGHT = 44
ROUND_TOPS = (0.02, 0.04, 0.08, 0.12, 0.2, 0.4, 0.6, 0.8, 1.0)
"""Each divides into four whole or half percents."""
MONTH_STEPS = (1, 2, 3, 6, 12, 24, 60, 120, 600)
MOST_TICKS = 5


@dataclass(frozen=True)
class Estimate:
    label: str
    value: float | None
    interval: Sequence[float] | None = None
    text: str = ""
    """The figure as printed."""
    kind: str = ""
    """`leaky` marks a figure that no real forecast could have had; `rival` one that is not the subject."""


def _round_top(values: Iterable[float]) -> float:
    highest = max(values, default=0)
    return next(top for top in ROUND_TOPS if top >= min(highest, 1))


def _percent_ticks(top: float) -> list[tuple[float, str]]:
    return [(top * i / 4, f"{25 * top * i:g}%") for i in range(5)]


def ordinal(day: str) -> int:
    return date.fromisoformat(day).toordinal()


def month_ticks(first: int, last: int) -> list[tuple[float, str]]:
    start, end = date.fromordinal(first), date.fromordinal(last)
    months = range(start.year * 12 + start.month - (start.day == 1), end.year * 12 + end.month)
    if len(months) < 2:
        return [(day.toordinal(), f"{day.day} {day:%b}") for day in (start, end)]
    step = next(step for step in MONTH_STEPS if len(months) <= step * MOST_TICKS)
    days = [date(month // 12, month % 12 + 1, 1) for month in months if month % step == 0]
    return [(day.toordinal(), f"{day:%Y}" if day.month == 1 else f"{day:%b}") for day in days]


def _estimate(canvas: Canvas, y: float, estimate: Estimate, mark: float | None) -> None:
    canvas.segment((canvas.x[0], y), (canvas.x[1], y), "track")
    if estimate.interval and None not in estimate.interval:
        canvas.segment((estimate.interval[0], y), (estimate.interval[1], y), f"whisker {estimate.kind}")
    if mark is not None:
        reach = 7 * (canvas.y[1] - canvas.y[0]) / canvas.height
        canvas.segment((mark, y - reach), (mark, y + reach), "mark")
    if estimate.value is not None:
        beyond = not canvas.x[0] <= estimate.value <= canvas.x[1]
        canvas.dot(estimate.value, y, f"dot {estimate.kind}" + " beyond" * beyond)


def strip(
    value: float | None, interval: Sequence[float] | None, scale: Range = (0, 1), mark: float | None = None
) -> Markup:
    """One figure and its interval, to stand beside the same in print."""
    canvas = Canvas("The figure beside it, with its interval", scale, (0, 1), 16, "strip")
    _estimate(canvas, 0.5, Estimate("", value, interval), mark)
    return canvas.svg()


def forest(label: str, estimates: Sequence[Estimate], scale: Range, mark: float | None = None) -> Markup:
    """A row for each figure, with its name and value above it."""
    rows = len(estimates)
    canvas = Canvas(label, scale, (0, rows), rows * ROW_HEIGHT, "forest")
    for row, estimate in enumerate(estimates):
        y = rows - row - 0.75
        canvas.text(scale[0], y, estimate.label, f"name {estimate.kind}", dy=-13)
        canvas.text(scale[1], y, estimate.text, f"figure end {estimate.kind}", dy=-13)
        _estimate(canvas, y, estimate, mark)
    for x, anchor in ((scale[0], "start"), (mark, "middle"), (scale[1], "end")):
        if x is not None:
            canvas.text(x, 0, f"{x:g}".replace("-", "−"), f"tick {anchor}", dy=12)
    return canvas.svg()


def rates(
    days: Sequence[Record], incidents: Sequence[Record], as_of: str, most_days: int | None = None
) -> Markup:
    """`days` have a `rate`, oldest first. A day without one is a gap, never a zero."""
    last = ordinal(as_of)
    first = min(ordinal(days[0]["day"]), last - 1) if most_days is None else last - most_days
    known = {day: row["rate"] for row in days if (day := ordinal(row["day"])) >= first}
    every, top = range(first, last + 1), _round_top(known.values())
    canvas = Canvas("Share of measurements that looked blocked, by day", (first, last), (0, top), 190)
    for incident in incidents:
        start = ordinal(incident["start_day"])
        span = (start - 0.5, ordinal(incident["end_day"] or incident["start_day"]) + 0.5)
        if span[1] > first:
            detected = incident["origin"] == DETECTED
            canvas.box(
                span, (0, top) if detected else (0.96 * top, top), "detected" if detected else "listed"
            )
    canvas.y_axis(_percent_ticks(top))
    canvas.x_axis(month_ticks(first, last))
    if len(known) < len(every) / 2:  # Mostly gaps: a line would be specks.
        canvas.points(known, known.values())
    else:
        shares = [known.get(day, math.nan) for day in every]
        canvas.line(every, shares, "line thin" if len(every) > 200 else "line")
    return canvas.svg()


def trajectory(days: Sequence[Record]) -> Markup:
    leads, p, lower, upper = ([day[name] for day in days] for name in ("lead", "p", "lower", "upper"))
    top = _round_top(upper)
    canvas = Canvas("Chance that an incident is active, by days ahead", (1, leads[-1]), (0, top), 170)
    canvas.y_axis(_percent_ticks(top))
    canvas.x_axis((lead, f"day {lead}") for lead in leads if lead == 1 or lead % 7 == 0)
    canvas.band(leads, lower, upper)
    canvas.line(leads, p)
    return canvas.svg()


def reliability(bins: Sequence[Record]) -> Markup:
    top = _round_top(max(b["mean_p"], b["pos_rate"]) for b in bins)
    canvas = Canvas("How often it happened, against the chance forecast", (0, top), (0, top), 220)
    canvas.y_axis(_percent_ticks(top))
    canvas.x_axis(_percent_ticks(top))
    canvas.segment((0, 0), (top, top), "ideal")
    canvas.line([b["mean_p"] for b in bins], [b["pos_rate"] for b in bins], "line thin")
    most = max(b["n"] for b in bins)
    for b in bins:
        canvas.dot(b["mean_p"], b["pos_rate"], radius=2.5 + 6 * math.sqrt(b["n"] / most))
    return canvas.svg()


def null_distribution(null: Record, observed: float) -> Markup:
    edges, counts = null["histogram"]["edges"], null["histogram"]["counts"]
    top = 1.15 * max(counts)
    canvas = Canvas("AUCs without skill, and the one observed", (0, 1), (0, top), 150, "bare")
    for left, right, count in zip(edges, edges[1:], counts, strict=False):
        if count:
            canvas.box((left, right), (0, count), "bar")
    canvas.segment((0, 0), (1, 0), "grid")
    canvas.x_axis((i / 4, f"{i / 4:g}") for i in range(5))
    canvas.segment((observed, 0), (observed, top), "observed")
    side, dx = ("end", -6) if observed > 0.75 else ("start", 6)
    canvas.text(observed, top, f"observed {observed:.2f}", f"figure {side}", dx, 11)
    return canvas.svg()


def history(weeks: Sequence[Record]) -> Markup:
    """Brier skill by benchmark day."""
    days = [ordinal(week["as_of"]) for week in weeks]
    known = [
        (day, week)
        for day, week in zip(days, weeks, strict=True)
        if None not in (week["brier_skill"], week["lower"], week["upper"])
    ]
    widest = max((abs(week[end]) for _, week in known for end in ("lower", "upper")), default=0)
    reach, span = _round_top([widest]), (days[0] - 1, days[-1] + 1)
    canvas = Canvas("Brier skill in each benchmark", span, (-reach, reach), 90)
    canvas.y_axis([(-reach, f"−{reach:g}"), (0, "0"), (reach, f"+{reach:g}")])
    canvas.x_axis(month_ticks(days[0], days[-1]))
    canvas.band([day for day, _ in known], *([week[end] for _, week in known] for end in ("lower", "upper")))
    skill = [math.nan if week["brier_skill"] is None else week["brier_skill"] for week in weeks]
    canvas.line(days, skill)
    if known:
        canvas.dot(known[-1][0], known[-1][1]["brier_skill"], radius=3)
    return canvas.svg()


def risk_coverage(study: Record) -> Markup:
    curves = {"line rival": study["rankers"]["p(1-p)"]["risk"], "line": study["rankers"]["published"]["risk"]}
    top = _round_top(map(max, curves.values()))
    canvas = Canvas("Brier score by the share of forecasts kept", (0, 1), (0, top), 130)
    canvas.y_axis((y, f"{y:g}") for y in (0, top / 2, top))
    canvas.x_axis(_percent_ticks(1))
    for kind, risk in curves.items():
        canvas.line(study["coverage"], risk, kind)
    return canvas.svg()
