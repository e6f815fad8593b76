"""Every cell on one chart."""

from __future__ import annotations

from ....module_utils._analysis import columns
from .. import words
from ..results import Results, View
from . import canvas

_MOST_ROWS, _PLAIN_UP_TO = 40, 16


def draw(results: Results, view: View) -> canvas.Picture:
    cells = [cell for cell in view.cells if cell[view.metric] is not None]
    names = results.distinguishing(cells) or results.dimensions
    # In a large summary, one factor becomes the panels and another the markers.
    spare = [name for name in names if len(cells) > _PLAIN_UP_TO and name != "workload"]
    by_panel = [name for name in spare if len(columns.by(cells, [name])) <= 3][:1] if len(cells) > _MOST_ROWS else []
    by_marker = [name for name in spare if name not in by_panel and len(columns.by(cells, [name])) <= 8][:1]
    by_row = [name for name in names if name not in by_panel + by_marker]

    rows = list(dict.fromkeys(words.label(cell, by_row) for cell in cells))
    caption = "Each cell's median, with its interval."
    if len(rows) > _MOST_ROWS:
        best = list(dict.fromkeys(words.label(cell, by_row) for cell in view.ranked))[:_MOST_ROWS]
        caption += f" These are the best {_MOST_ROWS} of {len(rows)} rows; the table of cells has all."
        rows, cells = best, [cell for cell in cells if words.label(cell, by_row) in best]
    markers = list(dict.fromkeys(words.label(cell, by_marker) for cell in cells))
    panels = columns.by(cells, by_panel)
    height = 1.1 + 0.3 * (len(markers) > 1) + len(rows) * (0.28 + 0.025 * len(markers))
    figure, axes = canvas.sheet(view.title, height, columns=len(panels), sharex=True, sharey=True)
    for panel, members in zip(axes, panels, strict=True):
        for group in columns.by(members, by_marker):
            place = markers.index(words.label(group[0], by_marker))
            offset = (place - (len(markers) - 1) / 2) * 0.6 / len(markers)
            ys = [rows.index(words.label(cell, by_row)) + offset for cell in group]
            look = canvas.style(place)
            panel.hlines(ys, *canvas.bounds(group, view.metric), color=look["color"], linewidth=1.2)
            panel.plot([cell[view.metric] for cell in group], ys, **{**look, "linestyle": ""})
        for row in range(1, len(rows), 2):
            panel.axhspan(row - 0.5, row + 0.5, color="#F4F4F4", linewidth=0, zorder=0)
        panel.grid(False, axis="y")
        panel.tick_params(axis="y", length=0)
        panel.set(title=words.label(members[0], by_panel), xlabel=words.heading(view.metric, cells[0]))
    canvas.scale(axes[0], "x", [value for end in canvas.bounds(cells, view.metric) for value in end])
    canvas.name_rows(axes[0], rows)
    canvas.legend(figure, markers, lines=False)
    return canvas.finish(figure, "overview", caption)
