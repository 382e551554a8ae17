"""Every source, each declared by the module that is named after its inbox folder."""

from collections.abc import Iterable
from importlib import import_module

from voidly_assets.errors import InputError
from voidly_assets.evidence.counts import COUNTS
from voidly_assets.evidence.inbox import FETCHED, FOLDERS
from voidly_assets.live import credits
from voidly_assets.live.series import Fetcher
from voidly_assets.settings.live import LiveSettings
from voidly_assets.sources.declaration import Source

SOURCES: dict[str, Source] = {folder: import_module(f"{__name__}.{folder}").SOURCE for folder in FOLDERS}
READERS = {folder: source.reader for folder, source in SOURCES.items() if source.reader}
COUNT_FOLDERS = tuple(folder for folder, reader in READERS.items() if reader.schema is COUNTS)
"""Their rows make up `evidence`, and so need no loader."""
LOADERS = {
    loader: tuple(folder for folder in SOURCES if loader in SOURCES[folder].loaders)
    for source in SOURCES.values()
    for loader in source.loaders
}
"""Each with the folders that feed it."""
FETCHERS = {fetcher.name: fetcher for source in SOURCES.values() for fetcher in source.fetchers}


def chosen_fetchers(live: LiveSettings) -> dict[str, Fetcher]:
    """A misspelled name is refused, as it would leave a service unasked, or asked at its usual address."""
    if unknown := sorted({*(live.sources or ()), *live.urls} - set(FETCHERS)):
        raise InputError(f"live: {unknown[0]!r} is not one of {', '.join(map(repr, FETCHERS))}")
    return {name: one for name, one in FETCHERS.items() if live.sources is None or name in live.sources}


def credits_for(paths: Iterable[str]) -> list[credits.Credit]:
    """Of whoever the paths name, and of their folders' sources. A simulated inbox credits nobody."""
    paths = list(paths)
    if any("/simulated_" in path for path in paths):
        return []
    folders = {path.removeprefix(f"{FETCHED}/").partition("/")[0] for path in paths}
    declared = [credit for folder in SOURCES if folder in folders for credit in SOURCES[folder].credits]
    return list(dict.fromkeys([*credits.credits_for(paths), *declared]))
