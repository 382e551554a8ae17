"""Writing a page, together with the CSV files that it offers."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markupsafe import Markup

from voidly_assets.files import write_text
from voidly_assets.publish.downloads import as_csv
from voidly_assets.publish.folder import Document
from voidly_assets.publish.report.rendering import render


@dataclass
class Pages:
    """A template calls `csv(name, rows)` beside each table or chart, so a file holds what the page shows."""

    folder: Path
    context: Document
    downloads: set[str] = field(default_factory=set)

    def write(self, page: str, template: str, mark: str = "", /, **own: Any) -> None:
        context: Document = self.context | {"root": "../" * page.count("/")} | own

        def csv(name: str, rows: Iterable[Document] | None = None, label: str = "Download as CSV") -> Markup:
            """The first call with a name writes its file. `decisions/` keeps its own, which seldom change."""
            path = f"{name}.csv" if "/" in name else f"data/{name}.csv"
            if rows is not None and name not in self.downloads:
                write_text(self.folder / path, as_csv(rows, context["stamp"]))
                self.downloads.add(name)
            return Markup('<a class="csv" href="{}{}" download>{}</a>').format(context["root"], path, label)

        write_text(self.folder / page, mark + render(template, **context, csv=csv))
