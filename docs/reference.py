"""Writes settings.md and tables.md from the declarations: python -m docs.reference"""

import json
from pathlib import Path

from voidly_assets.settings import Settings
from voidly_assets.tables import all_tables


def settings_page() -> str:
    lines = [
        "# Settings",
        "",
        "`voidly.toml` in the data folder may set any of these. An unknown key is refused.",
        "",
        '```toml\n[watch]\ncountries = ["IR", "RU", "NA"]\n\n[gate]\npolicy = "published"\n```',
    ]
    settings = Settings()
    for name, defaults in settings.model_dump(mode="json").items():
        lines += ["", f"## `[{name}]`", "", "| Key | Default | Meaning |", "|---|---|---|"]
        for key, field in type(getattr(settings, name)).model_fields.items():
            default = "unset" if defaults[key] is None else f"`{json.dumps(defaults[key])}`"
            lines.append(f"| `{key}` | {default} | {' '.join((field.description or '').split())} |")
    return "\n".join(lines) + "\n"


def tables_page() -> str:
    lines = ["# Tables", "", "Each is a view in `voidly sql`. A `?` marks a column that may be null."]
    for table in all_tables():
        key = f" One row per {', '.join(f'`{name}`' for name in table.key)}." if table.key else ""
        lines += [
            "",
            f"## `{table.name}`",
            "",
            table.doc + key,
            "",
            "| Column | Type | Holds |",
            "|---|---|---|",
        ]
        lines += [f"| `{c.name}` | {c.type}{'?' * c.nullable} | {c.doc} |" for c in table.columns]
    return "\n".join(lines) + "\n"


PAGES = {
    Path(__file__).with_name("settings.md"): settings_page,
    Path(__file__).with_name("tables.md"): tables_page,
}

if __name__ == "__main__":
    for path, page in PAGES.items():
        path.write_text(page(), encoding="utf-8")
