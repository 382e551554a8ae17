"""The templates, and what they may call."""

import base64
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from voidly_assets.files import file_hash, json_hash
from voidly_assets.gate.explain import COMPARISONS
from voidly_assets.publish.report import figures, plots, words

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
    environment.globals |= {"plots": plots, "figures": figures, "COMPARISONS": COMPARISONS}
    return environment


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
