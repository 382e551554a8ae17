"""Steps that raise alerts. They are two, so that news of an incident waits for no model."""

from functools import partial

from voidly_assets.alerts.news import champion_news, incident_news, stale_news, watchlist_news
from voidly_assets.alerts.outbox import Outbox
from voidly_assets.errors import Skipped
from voidly_assets.gate.explain import markdown_table
from voidly_assets.gate.ledger import Ledger
from voidly_assets.pipeline.deciding import LEDGER
from voidly_assets.pipeline.official_days import last_official_day
from voidly_assets.pipeline.sidecar import publish
from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, always, step
from voidly_assets.publish import names
from voidly_assets.tables.alerts import (
    ALERT_DELIVERIES,
    ALERT_SIGHTINGS,
    ALERTS,
    CHAMPION,
    INCIDENT,
    STALE,
    WATCHLIST_ENTRY,
)
from voidly_assets.tables.evidence import AS_OF
from voidly_assets.tables.incidents import INCIDENTS
from voidly_assets.tables.runs import OFFICIAL_DAYS
from voidly_assets.tables.watchlist import WATCHLIST

DELIVERED = Check("alerts_delivered", "Whether every address has had every alert that it is owed.")
SHOWN = 10

alerting = partial(
    step,
    "publish",
    settings=["alerts"],
    tables=[ALERTS, ALERT_SIGHTINGS, ALERT_DELIVERIES],
    kinds=["python"],
    checks=[DELIVERED],
    outside=always,
    main_process_only=True,
)


def _outbox(run: Run) -> Outbox:
    if run.store.is_trial:
        raise Skipped("a trial never alerts")
    return Outbox(run.store, run.settings.alerts, run.simulated)


def _send(outbox: Outbox, raised: int) -> Summary:
    trouble = outbox.flush()
    newest = [(f"{a['raised_at']:%Y-%m-%d %H:%M}", a["title"]) for a in reversed(outbox.alerts()[-SHOWN:])]
    return Summary(
        {"raised": raised, "addresses": len(outbox.endpoints)},
        {"newest": markdown_table(("Raised (UTC)", "Alert"), newest)},
        {DELIVERED.name: Finding(not trouble, ". ".join(trouble))},
    )


@alerting(deps=["incidents"], records=[OFFICIAL_DAYS], publishes=[names.FEED, names.FRESHNESS])
def incident_alerts(run: Run) -> Summary:
    """Tells the feed and your addresses of each new incident, and of evidence that has stopped arriving."""
    outbox, as_of, settings = _outbox(run), run.as_of, run.settings.alerts
    raised = outbox.look(INCIDENT, as_of, partial(incident_news, run.store.read(INCIDENTS), as_of, settings))
    # Lists come once a year, so only measurements can be late.
    measured = bool((reached := last_official_day(run.store)) and reached.measured)
    if measured:
        today = run.store.read(AS_OF)["today"].iloc[0].date()
        raised += outbox.look(STALE, as_of, partial(stale_news, as_of, today, settings))
    publish(
        run, names.FRESHNESS, {"stale_days": settings.stale_days if measured and not run.simulated else None}
    )
    return _send(outbox, raised)


@alerting(deps=["watchlist", "champions"], records=LEDGER, publishes=[names.FEED])
def forecast_alerts(run: Run) -> Summary:
    """Tells them of each change of champion, and of each country that enters the top of the watchlist."""
    outbox, as_of = _outbox(run), run.as_of
    raised = outbox.look(CHAMPION, as_of, partial(champion_news, Ledger(run.store).changes()))
    watchlist = run.store.read(WATCHLIST)
    news = partial(watchlist_news, watchlist[watchlist["day"].dt.date == as_of], as_of, run.settings.alerts)
    # The first look is the first with a top, or all of that top would be news.
    if any(news([])):
        raised += outbox.look(WATCHLIST_ENTRY, as_of, news)
    return _send(outbox, raised)


STEPS: list[Step] = [incident_alerts, forecast_alerts]
