"""The description of a chart, and the function that draws it for a screen or for print."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from ....module_utils._analysis import columns
from .. import words

Point = Mapping[str, Any]  # a cell, or another record with named columns

# Okabe and Ito's colours. Marker and dash vary too, so nothing depends on colour alone.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9", "#777777")
MARKERS = "os^DvPX*"
DOTS = "single runs"  # the key of a point's further values, which are drawn as dots
_DASHES = ("-", "--", "-.", ":")
_MOST_TICKS = 24
_SETTINGS: dict[Any, Any] = {
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#E4E4E4",
    "legend.frameon": False,
    "legend.columnspacing": 0.9,
    "legend.handletextpad": 0.3,
    "legend.borderaxespad": 0,
    "lines.linewidth": 1,
    "text.parse_math": False,  # a $ in a name is a $
    "svg.fonttype": "none",
    "svg.hashsalt": "joulelab",  # the same results give the same bytes
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


@dataclass(frozen=True)
class Style:
    """Lengths are in inches. The font and the markers are in points."""

    width: float
    panel_height: float
    row_gap: float
    font_size: float
    marker_size: float
    legend_place: str
    has_pdf: bool = True
    stacks_panels: bool = False

    @classmethod
    def for_print(cls, width: float) -> Style:
        """Its text is still 7 points in a column of 2.9 inches."""
        return cls(width, 1.7 + width / 10, 0.05, 8, 4, "outside upper center")

    def wrap(self, text: str, inches: float) -> str:
        return "\n".join(words.wrap(text, max(int(inches * 120 / self.font_size), 12)))

    def text_width(self, text: str) -> float:
        """With room to the next text."""
        return (text_points(text, size=self.font_size) + self.font_size / 2) / 72


SCREEN = Style(9, 2.6, 0.14, 9, 5, "outside lower center")
PHONE = replace(SCREEN, width=3.8, panel_height=1.9, font_size=8.5, has_pdf=False, stacks_panels=True)


class Levels:
    """The combinations that some columns have, in the order of `points`. They are an axis, or a chart's series."""

    def __init__(self, points: Sequence[Point], by: Sequence[str], name: Callable[[Any], str], title: str = "") -> None:
        self.by, self.title = by, title
        self.names = [name(group[0]) for group in columns.by(points, by)]
        self._places = {key: place for place, key in enumerate(dict.fromkeys(map(self._key, points)))}
        self.positions: list[float] = list(self._places.values())
        self.is_scale = self.log = False

    def as_scale(self) -> Levels:
        """Places three or more numbers by their size, and leaves any other levels evenly spaced."""
        numbers = [key[0] for key in self._places if len(key) == 1 and type(key[0]) in (int, float)]
        self.is_scale = len(numbers) == len(self.names) > 2
        if self.is_scale:
            self.log = min(numbers) > 0 and (self.by[0].endswith("_bytes") or _spans_decades(numbers))
            self.positions = [math.log2(number) if self.log else number for number in numbers]
        return self

    def _key(self, point: Point) -> tuple[Any, ...]:
        return tuple(map(point.get, self.by))

    def place(self, point: Point) -> int:
        return self._places[self._key(point)]

    def fit_side_by_side(self, style: Style, inches: float) -> bool:
        return max(map(style.text_width, self.names)) * len(self.names) <= inches


class Values:
    """An axis for a column that has an interval. It is logarithmic if asked, or if the values span too much."""

    def __init__(self, points: Sequence[Point], column: str, title: str = "", log: bool | None = None) -> None:
        self.column, self.title = column, title
        self.ends = [end for point in points for end in (*self.interval(point), *point.get(DOTS, ()))] or [0]
        self.log = _spans_decades(self.ends) if log is None else log

    def interval(self, point: Point) -> list[float]:
        """The value itself stands for an end that is unknown."""
        ends = point[f"{self.column}_low"], point[f"{self.column}_high"]
        return [point[self.column] if end is None else end for end in ends]


@dataclass
class Panel:
    points: Sequence[Point]
    x: Levels | Values
    y: Levels | Values
    title: str = ""
    path: Sequence[tuple[float, float]] = ()  # a grey line behind the marks


@dataclass
class Chart:
    name: str
    title: str
    caption: str
    panels: list[Panel]
    series: Levels
    lines: Sequence[str] | None = None  # a line joins the points that agree on these columns
    across: int = 1  # panels in a row


@dataclass
class Picture:
    name: str
    caption: str
    svg: bytes
    pdf: bytes
    narrow_svg: bytes = b""  # for a phone


def for_page(draw_with: Callable[[Style], Picture]) -> Picture:
    """Draws a picture for a wide screen, and again for a phone."""
    return replace(draw_with(SCREEN), narrow_svg=draw_with(PHONE).svg)


def draw(chart: Chart, style: Style) -> Picture:
    chart = replace(chart, across=1) if style.stacks_panels else chart
    rows, has_rows = math.ceil(len(chart.panels) / chart.across), isinstance(chart.panels[0].y, Levels)
    with new_figure(chart.title, 0, style) as figure:
        grid = figure.subplots(rows, chart.across, squeeze=False, sharey=has_rows).flat
        heights = [_draw_panel(axes, panel, chart, style) for axes, panel in zip(grid, chart.panels, strict=False)]
        for axes in figure.axes[len(chart.panels) :]:
            axes.remove()
        legend = _draw_legend(figure, chart, style) if len(chart.series.names) > 1 else 0
        figure.set_figheight(rows * max(heights) + legend + 0.3 * bool(chart.title))
        return save(figure, chart.name, chart.caption, style)


@contextmanager
def new_figure(title: str, height: float, style: Style = SCREEN) -> Iterator[Any]:
    """Gives an empty matplotlib figure, with the style in force."""
    import matplotlib.style
    from matplotlib.figure import Figure

    # The defaults come first, since a user's own matplotlibrc may ask for LaTeX.
    settings = {**_SETTINGS, "font.size": style.font_size, "lines.markersize": style.marker_size}
    with matplotlib.style.context(settings, after_reset=True), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # such as a glyph that the font lacks
        figure = Figure(figsize=(style.width, height or style.panel_height), layout="constrained")
        if title:
            figure.suptitle(style.wrap(words.printable(title), 0.83 * style.width), x=0.01, ha="left")
        yield figure


def save(figure: Any, name: str, caption: str, style: Style = SCREEN) -> Picture:
    figure.get_layout_engine().execute(figure)
    figure.set_layout_engine(None)  # once serves both formats
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    if style.has_pdf:
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Picture(name, caption, svg.getvalue(), pdf.getvalue())


def text_points(text: str, **font: Any) -> float:
    """Measures the width of a text, in points."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # such as a glyph that the font lacks
        return text_to_path.get_text_width_height_descent(text, FontProperties(**font), ismath=False)[0]


def are_numbers(points: Sequence[Point], names: Sequence[str]) -> bool:
    """Whether `names` is one column, and all points have a number in it."""
    return len(names) == 1 and all(type(point.get(names[0])) in (int, float) for point in points)


def _spans_decades(values: Sequence[float]) -> bool:
    return min(values) > 0 and max(values) / min(values) > 30


def _look(place: int, chart: Chart) -> dict[str, Any]:
    colour = COLOURS[place % len(COLOURS)]
    return {
        "color": colour,
        "marker": MARKERS[(place + 3 * (place // len(COLOURS))) % len(MARKERS)],
        "linestyle": "" if chart.lines is None else _DASHES[place % len(_DASHES)],
        "markerfacecolor": "white" if place % 2 else colour,
    }


def _draw_panel(axes: Any, panel: Panel, chart: Chart, style: Style) -> float:
    """Returns the height that it needs."""
    named = next((axis for axis in (panel.x, panel.y) if isinstance(axis, Levels) and not axis.is_scale), None)
    # Series stand side by side where they would hide each other.
    overlap = named and len(columns.by(panel.points, [*named.by, *chart.series.by])) > len(named.names)
    count = len(chart.series.names) if overlap else 1

    def position(axis: Levels | Values, point: Point) -> float:
        if isinstance(axis, Values):
            return float(point[axis.column])
        offset = 0.7 * (chart.series.place(point) - (count - 1) / 2) / count if overlap else 0
        return axis.positions[axis.place(point)] + offset

    if panel.path:
        axes.plot(*zip(*panel.path, strict=True), color="#BBBBBB", linewidth=3, zorder=1)
    for points in columns.by(panel.points, chart.series.by):
        look = _look(chart.series.place(points[0]), chart)
        for axis, other, bars in ((panel.x, panel.y, axes.hlines), (panel.y, panel.x, axes.vlines)):
            if isinstance(axis, Values):
                lows, highs = zip(*map(axis.interval, points), strict=True)
                bars([position(other, point) for point in points], lows, highs, color=look["color"])
                if dots := [(position(other, point), value) for point in points for value in point.get(DOTS, ())]:
                    ends = zip(*(dot[:: 1 if axis is panel.y else -1] for dot in dots), strict=True)
                    axes.scatter(*ends, s=2.5, color="#333333", alpha=0.6, linewidths=0, zorder=3)
        marks = []  # one broken line draws many times faster than many lines
        for line in columns.by(points, chart.lines or ()):
            marks += [*sorted((position(panel.x, p), position(panel.y, p)) for p in line), (math.nan, math.nan)]
        axes.plot(*zip(*marks, strict=True), clip_on=False, **look)

    width, height = style.width / chart.across, style.panel_height * (1.5 if panel.path else 1)
    axes.set_title(panel.title)
    axes.set_xlabel(style.wrap(panel.x.title, width * (0.6 if named is panel.y else 1)))
    axes.set_ylabel(style.wrap(panel.y.title, height))
    for which, axis in (("x", panel.x), ("y", panel.y)):
        if isinstance(axis, Values):
            _scale(axes, which, axis)
    if named:
        which = "x" if named is panel.x else "y"
        axes.grid(False, axis=which)
        axes.tick_params(axis=which, length=0)
        for place in range(1, len(named.names), 2) if overlap or named is panel.y else ():
            band = axes.axvspan if named is panel.x else axes.axhspan
            band(place - 0.5, place + 0.5, color="#F3F3F3", linewidth=0, zorder=0)
    if isinstance(panel.y, Levels):
        lines = name_rows(axes, panel.y.names, style)
        row = max(1.25 * lines * style.font_size, 0.8 * count * style.marker_size) / 72 + style.row_gap
        return 0.6 + max(row * len(panel.y.names), 0.8)
    return height + (_name_columns(axes, panel.x, style, width - 0.6) if isinstance(panel.x, Levels) else 0)


def _scale(axes: Any, which: str, values: Values) -> None:
    """A linear axis includes zero, so that small differences look small."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

    axis, low, high = getattr(axes, f"{which}axis"), min(values.ends), max(values.ends)
    if values.log:
        margin = max((high / low) ** 0.05, 1.1)
        axes.set(**{f"{which}scale": "log", f"{which}lim": (low / margin, high * margin)})
        steps = (1, 2, 5) if high / low <= 30 else (1, 3) if high / low < 300 else (1,)
        axis.set_major_locator(LogLocator(subs=steps, numticks=8))
        axis.set_minor_locator(LogLocator(subs=range(2, 10), numticks=20))  # they show that the axis is logarithmic
        axis.set_minor_formatter(NullFormatter())
    else:
        axes.set(**{f"{which}lim": (1.08 * min(low, 0), 1.08 * max(high, 0) if high or low else 1)})
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        if low < 0:
            (axes.axvline if which == "x" else axes.axhline)(0, color="black", linewidth=0.8)
    axis.set_major_formatter("{x:,.10g}")


def name_rows(axes: Any, names: Sequence[str], style: Style) -> int:
    """Names the rows from the top down, and returns how many lines the longest name takes."""
    wrapped = [style.wrap(name, 0.42 * style.width) for name in names]
    axes.set_yticks(range(len(names)), wrapped)
    axes.set_ylim(len(names) - 0.5, -0.5)
    return max(name.count("\n") + 1 for name in wrapped)


def _name_columns(axes: Any, levels: Levels, style: Style, inches: float) -> float:
    """Names the levels along the x axis, and returns the further height that this takes."""
    ticks = sorted(zip(levels.positions, levels.names, strict=True))
    if levels.is_scale:  # only as many as do not touch
        inch, kept = (ticks[-1][0] - ticks[0][0]) / (0.88 * inches), ticks[:1]
        for position, name in ticks[1:]:
            if position - kept[-1][0] >= inch * (style.text_width(name) + style.text_width(kept[-1][1])) / 2:
                kept.append((position, name))
        axes.set_xticks(*zip(*kept, strict=True))
        return 0
    axes.set_xlim(-0.5, len(ticks) - 0.5)
    if levels.fit_side_by_side(style, inches):
        axes.set_xticks(levels.positions, levels.names)
        return 0
    kept = ticks[:: math.ceil(len(ticks) / _MOST_TICKS)]
    axes.set_xticks(*zip(*kept, strict=True), rotation=35, ha="right", rotation_mode="anchor")
    return 0.6 * max(map(style.text_width, levels.names))


def _draw_legend(figure: Any, chart: Chart, style: Style) -> float:
    """Draws it with as few rows as fit the width, and returns its height."""
    from matplotlib.lines import Line2D

    # Matplotlib hides a label that starts with an underscore.
    names = [" " + style.wrap(name, style.width - 0.6) for name in chart.series.names]
    handles = [Line2D([], [], **_look(place, chart)) for place in range(len(names))]
    options = {"loc": style.legend_place, "handlelength": 1 if chart.lines is None else 2}
    for rows in range(1, len(names) + 1):
        figure.legends.clear()
        legend = figure.legend(handles, names, ncols=math.ceil(len(names) / rows), **options)
        if (box := legend.get_window_extent()).width <= figure.bbox.width:
            break
    return float(box.height / figure.dpi)
