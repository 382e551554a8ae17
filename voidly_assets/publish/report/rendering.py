"""The templates, and what they may call."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from voidly_assets.files import file_hash, json_hash
from voidly_assets.gate.explain import COMPARISONS, binding_rules, deciding_sentence
from voidly_assets.publish import folder, trust
from voidly_assets.publish.report import briefing, datasets, drivers, figures, plots, topics, words

HERE = Path(__file__).parent


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= words.FILTERS
    script = (HERE / "templates" / "page.js").read_text(encoding="utf-8")
    environment.globals |= {
        **{"plots": plots, "figures": figures, "topics": topics, "datasets": datasets, "trust": trust},
        **{"say": briefing, "pushes": drivers.pushes, "grouped": folder.grouped, "without": folder.without},
        **{
            "COMPARISONS": COMPARISONS,
            "binding_rules": binding_rules,
            "deciding_sentence": deciding_sentence,
        },
        # A page may run this script and no other.
        "script": Markup(script),
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    return environment


def compile_templates() -> None:
    for name in _environment().list_templates(["html"]):
        _environment().get_template(name)


def render(template: str, **context: object) -> str:
    return _environment().get_template(template).render(context)


@cache
def design_version() -> str:
    """Changes whenever the same figures would be drawn otherwise."""
    return json_hash([file_hash(path) for path in sorted((*HERE.glob("*.py"), *HERE.glob("templates/*")))])


def markdown_image(title: str, plot: str, simulated: bool) -> str:
    """A plot as a picture of its own, for Dagster's metadata."""
    title = "Simulated. " * simulated + title
    height = int(plot.partition('height="')[2].partition('"')[0])
    picture = render("picture.html", title=title, plot=plot, height=height)
    return f"![{title}](data:image/svg+xml;base64,{base64.b64encode(picture.encode()).decode()})"
