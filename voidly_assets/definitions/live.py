"""The live sources as a Dagster resource, and the job that backfills them from the Launchpad."""

from dataclasses import replace

import dagster as dg
from pydantic import Field, ValidationError

from voidly_assets.errors import InputError
from voidly_assets.pipeline.live import STEPS
from voidly_assets.pipeline.step import Run
from voidly_assets.settings.live import LiveSettings
from voidly_assets.sources import chosen_fetchers


class LiveSources(dg.ConfigurableResource):
    """Overrides `[live]` for one run."""

    since: str | None = Field(default=None, description="First day to fetch, as YYYY-MM-DD.")
    until: str | None = Field(default=None, description="Last day to fetch, inclusive.")
    sources: list[str] | None = Field(default=None, description="Fetch only these, such as [ooni].")

    def applied_to(self, run: Run) -> Run:
        overrides = self.model_dump(exclude_none=True)
        if not overrides:
            return run
        if not run.live:
            raise InputError(
                f"{run.store.data} does not fetch: start it with the job start_live, or 'voidly run --live'"
            )
        try:
            live = LiveSettings.model_validate(run.settings.live.model_dump() | overrides)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(
                f"{'.'.join(map(str, ('sources', *problem['loc'])))}: {problem['msg']}"
            ) from None
        chosen_fetchers(live)
        return replace(run, settings=run.settings.model_copy(update={"live": live}))


def live_definitions() -> dg.Definitions:
    job = dg.define_asset_job(
        "fetch_live",
        ["data_folder", *(step.name for step in STEPS)],
        description="Fetches what is due, for the next refresh to read. To backfill a range, set `since` "
        "and `until` on the `sources` resource.",
    )
    return dg.Definitions(jobs=[job], resources={"sources": LiveSources()})
