"""SVG plots that stretch to any width while their text and strokes keep their size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from markupsafe import Markup, escape

GRID = 2000
"""Paths are drawn on a square of this many units, which is then stretched over the plot."""
Range = tuple[float, float]
Ticks = Iterable[tuple[float, str]]


@dataclass
class Canvas:
    """Marks take data coordinates and a `kind`, which is their class in plots.css."""

    label: str
    """What the plot shows, for those who cannot see it."""
    x: Range
    y: Range
    height: int
    kind: str = "axes"
    marks: list[str] = field(default_factory=list)

    def _across(self, x: float) -> float:
        return _share(x, self.x)

    def _down(self, y: float) -> float:
        return 1 - _share(y, self.y)

    def _at(self, x: float, y: float, names: str = "x y") -> str:
        across, down = names.split()
        return f'{across}="{self._across(x):.2%}" {down}="{self._down(y):.2%}"'

    def _points(self, points: Iterable[tuple[float, float]]) -> str:
        return " ".join(f"{self._across(x) * GRID:.0f},{self._down(y) * GRID:.0f}" for x, y in points)

    def _path(self, steps: str, kind: str) -> None:
        self.marks.append(
            f'<svg viewBox="0 0 {GRID} {GRID}" preserveAspectRatio="none">'
            f'<path class="{kind}" d="{steps}"/></svg>'
        )

    def line(self, xs: Iterable[float], ys: Iterable[float], kind: str = "line") -> None:
        """A NaN leaves a gap, and a point between two gaps shows as a dot."""
        runs = groupby(zip(xs, ys, strict=True), key=lambda point: point[1] == point[1])
        self._path("".join(f"M{self._points(run)}h0" for known, run in runs if known), kind)

    def points(self, xs: Iterable[float], ys: Iterable[float]) -> None:
        self._path(
            "".join(f"M{self._points([point])}h0" for point in zip(xs, ys, strict=True)), "line points"
        )

    def band(self, xs: Sequence[float], lower: Sequence[float], upper: Sequence[float]) -> None:
        outline = [*zip(xs, upper, strict=True), *zip(xs[::-1], lower[::-1], strict=True)]
        self._path(f"M{self._points(outline)}z", "band")

    def segment(self, start: tuple[float, float], end: tuple[float, float], kind: str) -> None:
        self.marks.append(f'<line class="{kind}" {self._at(*start, "x1 y1")} {self._at(*end, "x2 y2")}/>')

    def box(self, x: Range, y: Range, kind: str) -> None:
        width, height = self._across(x[1]) - self._across(x[0]), self._down(y[0]) - self._down(y[1])
        self.marks.append(
            f'<rect class="{kind}" {self._at(x[0], y[1])} width="{width:.2%}" height="{height:.2%}"/>'
        )

    def dot(self, x: float, y: float, kind: str = "dot", radius: float = 4.5) -> None:
        self.marks.append(f'<circle class="{kind}" {self._at(x, y, "cx cy")} r="{radius:.1f}"/>')

    def text(self, x: float, y: float, words: str, kind: str, dx: int = 0, dy: int = 0) -> None:
        self.marks.append(f'<text class="{kind}" {self._at(x, y)} dx="{dx}" dy="{dy}">{escape(words)}</text>')

    def x_axis(self, ticks: Ticks) -> None:
        for x, words in ticks:
            self.text(x, self.y[0], words, "tick middle", dy=18)

    def y_axis(self, ticks: Ticks) -> None:
        for y, words in ticks:
            self.segment((self.x[0], y), (self.x[1], y), "grid")
            self.text(self.x[0], y, words, "tick end", dx=-7, dy=4)

    def svg(self) -> Markup:
        return Markup(
            f'<svg class="plot {self.kind}" role="img" aria-label="{escape(self.label)}" '
            f'height="{self.height}">{"".join(self.marks)}</svg>'
        )


def _share(value: float, ends: Range) -> float:
    """A value beyond the axis is drawn at its end."""
    share = (value - ends[0]) / (ends[1] - ends[0])
    return 0.0 if share < 0 else 1.0 if share > 1 else share
