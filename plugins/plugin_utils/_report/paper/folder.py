"""Writes paper/: each figure and table as LaTeX and as Markdown."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ....module_utils._analysis import columns
from ....module_utils._analysis.output import summary_files
from ....module_utils._model.errors import JoulelabError
from ....module_utils._model.result import Cell
from .. import templates, words
from ..figures import drawing
from ..results import Results
from . import captions, choosing
from .choosing import ChosenFigure, ChosenTable
from .labels import Labels

_WIDTHS = {"": 3.3, "-wide": 6.9}  # in inches, by the ending of the files' names
_COLUMN_PT, _PAGE_PT, _PADDING_PT = 229, 469, 4  # the article class has about the narrowest columns in use
_TABLE_FONT = {"family": ["cmr10", "DejaVu Sans"], "size": 8.5}  # as wide as LaTeX's cmr8, which matplotlib lacks
_MOST_ROWS = 55


def write(results: Results, given: Any, directory: Path, check_mode: bool = False) -> tuple[bool, list[str]]:
    """Returns whether any file changed, or would, and what the user should know."""
    figures, tables, labels = choosing.read(given, results)
    stems = [*(own.name + ending for own in figures for ending in _WIDTHS), *(own.name for own in tables)]
    name, count = Counter(stem.casefold() for stem in ["preview", *stems]).most_common(1)[0]
    if count > 1:
        raise JoulelabError(f"Two parts of the paper would be written to {name}.tex. Give each a name of its own.")
    remarks: list[str] = []
    contents = dict(pair for own in figures for pair in _figure_files(results, own, labels))
    contents |= dict(pair for own in tables for pair in _table_files(results, own, labels, remarks))
    contents["preview.tex"] = templates.render("preview.tex", parts=[*figures, *tables]).encode()
    return summary_files.save({directory / name: content for name, content in contents.items()}, check_mode), remarks


def _figure_files(results: Results, chosen: ChosenFigure, labels: Labels) -> Iterator[tuple[str, bytes]]:
    cells, metric, x = chosen.cells, chosen.metric, chosen.x

    def name_of(cell: Cell) -> str:
        return labels.level(x[0], cell.get(x[0])) if len(x) == 1 else labels.levels(cell, x)

    values = drawing.Values(cells, metric, log=chosen.scale == "log" if chosen.scale else None)
    values.title = labels.heading(metric, cells, values.log)
    levels = drawing.Levels(cells, x, name_of).as_scale()
    levels.title = labels.heading(x[0], log=levels.log) if len(x) == 1 else ""
    series = drawing.Levels(cells, chosen.series, lambda cell: labels.levels(cell, chosen.series) or "none")
    caption = captions.of(results, chosen, labels, [metric], [*x, *chosen.series], "bars")
    caption += f" The {labels.noun(metric)} axis is logarithmic." * values.log
    for ending, width in _WIDTHS.items():
        name, style = chosen.name + ending, drawing.Style.for_print(width)
        upright = levels.is_scale or levels.fit_side_by_side(style, width - 0.6)
        panel = drawing.Panel(cells, levels, values) if upright else drawing.Panel(cells, values, levels)
        chart = drawing.Chart(name, "", caption, [panel], series, chosen.series if levels.is_scale else None)
        picture = drawing.draw(chart, style)
        yield f"{name}.pdf", picture.pdf
        yield f"{name}.svg", picture.svg
        yield f"{name}.tex", templates.render("figure.tex", name=name, caption=caption, wide=bool(ending)).encode()
    yield f"{chosen.name}.md", f"![]({chosen.name}-wide.svg)\n\n{templates.markdown(caption)}\n".encode()


def _table_files(
    results: Results, chosen: ChosenTable, labels: Labels, remarks: list[str]
) -> Iterator[tuple[str, bytes]]:
    """Adds to `remarks` if the table does not fit on a page."""
    factors = (*results.identity, *results.document["factors"], *columns.METER)
    by = [name for name in chosen.columns if name in factors]
    what = [name for name in chosen.columns if name not in (*by, "n")]
    titles, units = zip(*(labels.column(name, chosen.cells) for name in chosen.columns), strict=True)
    head = [titles, [unit and f"({unit})" for unit in units]]
    rows = [
        [labels.level(name, cell.get(name)) if name in by else _number(chosen, cell, name) for name in chosen.columns]
        for cell in chosen.cells
    ]
    width = 2 * _PADDING_PT * (len(titles) - 1)
    for column in zip(*head, *rows, strict=True):
        width += math.ceil(max(drawing.text_points(text, **_TABLE_FONT) for text in set(column)))
    if len(rows) > _MOST_ROWS:
        remarks.append(
            f"The table {chosen.name} has {len(rows)} rows, more than fit on a page. Choose fewer under `where`."
        )
    elif width > _PAGE_PT:
        remarks.append(f"The table {chosen.name} may be wider than a page. Choose fewer columns, or shorter labels.")
    table = {
        "name": chosen.name,
        "caption": captions.of(results, chosen, labels, what, by, "in parentheses" if chosen.intervals else None),
        "alignment": ["l" if name in by else "r" for name in chosen.columns],
        "head": head,
        "rows": rows,
        "wide": width > _COLUMN_PT,
    }
    yield f"{chosen.name}.tex", templates.render("table.tex", **table, padding=_PADDING_PT).encode()
    yield f"{chosen.name}.md", templates.render("table.md.j2", **table).encode()


def _number(chosen: ChosenTable, cell: Cell, name: str) -> str:
    """Writes a number and its interval, which has the same decimals and is rounded outwards."""
    value, low, high = (columns.number(cell, name + end) for end in ("", "_low", "_high"))
    if value is None:
        return words.UNKNOWN
    size = math.floor(math.log10(abs(float(f"{value:.{chosen.digits}g}")))) if value else 0
    decimals = 0 if name.startswith("n_") or name in ("n", "cell") else max(chosen.digits - 1 - size, 0)

    def text(number: float) -> str:
        return f"{number:,.{decimals}f}".replace("-", "\N{MINUS SIGN}")

    if name not in chosen.intervals or low is None or high is None:
        return text(value)
    scale = 10**decimals
    ends = math.floor(round(low * scale, 6)) / scale, math.ceil(round(high * scale, 6)) / scale
    return f"{text(value)} ({(' to ' if low < 0 else words.UNKNOWN).join(map(text, ends))})"
