"""The first asset: where the evidence comes from, and what to do in a folder that has none."""

from pathlib import Path

from voidly_assets.errors import NoEvidence
from voidly_assets.evidence.inbox import FOLDERS, misplaced, offered
from voidly_assets.folder import open_folder
from voidly_assets.models.catalog import Catalog
from voidly_assets.pipeline.official_days import last_official_day
from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, always, step
from voidly_assets.store import Store

MODEL_FILES = Check("model_files_load", "Whether every model of `run.model_files` and `run.signals` loads.")
HOW_TO_SET = (
    "The folder's settings are in `{path}`; after an edit, what they shape turns stale. "
    "To try one without changing anything, materialize `trial` from the Launchpad."
)


def has_source(data: Path) -> bool:
    folder = open_folder(data)
    inbox = folder.inbox_of(data)
    has_files = misplaced(inbox) or any(offered(inbox, data, name) for name in FOLDERS)
    return bool(folder.live or has_files or last_official_day(Store(data, data)))


class NotStarted(NoEvidence):
    def __init__(self, inbox: Path) -> None:
        super().__init__(
            "no usable evidence yet, and nothing is simulated or fetched unless you ask. Choose one:\n\n"
            "- **A simulated world:** launch the job `start_demo`, or `voidly run --demo`.\n"
            "- **The public services:** launch the job `start_live`, or `voidly run --live`.\n"
            f"- **Your own files:** put them in `ooni/`, `incidents/` or the other folders of `{inbox}`, "
            "or name another `inbox` in the Launchpad, and launch the job `everything`; "
            "or `voidly run --inbox FOLDER`."
        )


def steps(catalog: Catalog) -> list[Step]:
    broken = catalog.broken_files

    @step("evidence", kinds=["python"], checks=[MODEL_FILES], outside=always)
    def data_folder(run: Run) -> Summary:
        """Where the evidence comes from. On an empty folder, it says how to start."""
        if not has_source(run.store.data):
            for name in FOLDERS if not open_folder(run.store.data).inbox else ():
                (run.inbox / name).mkdir(parents=True, exist_ok=True)
            raise NotStarted(run.inbox)
        source = "simulated" if run.simulated else "live" if run.live else "inbox"
        return Summary(
            {"source": source, "inbox": str(run.inbox)},
            {"settings": HOW_TO_SET.format(path=run.store.data / "voidly.toml")},
            {MODEL_FILES.name: Finding(not broken, "; ".join(broken))},
        )

    return [data_folder]
