"""A watched machine's power over real dates, with a strip for each drive beneath it."""

from __future__ import annotations

from functools import partial
from typing import Any

from ....module_utils._analysis.libraries import np
from ....module_utils._model.watch_answers import Watched
from .. import words
from . import drawing

_STRIPS = ("asleep (observed)", "in use"), ("#9FD8C3", drawing.COLOURS[1])
# For ticks of years, months, days, hours, minutes and seconds: a tick, the corner, and the first tick of a larger unit.
_DATES = (
    ["%Y", "%b", "%a\n%-d %b", "%H:%M", "%H:%M", "%H:%M:%S"],
    ["", "%Y", "%Y", "", "%-d %b %Y", "%-d %b %Y"],
    ["", "%Y", "%a\n%-d %b", "%a\n%-d %b", "%H:%M", "%H:%M:%S"],
)


def draw(entry: Watched) -> drawing.Picture:
    return drawing.for_page(partial(_draw, entry))


def _draw(entry: Watched, style: drawing.Style) -> drawing.Picture:
    import pandas as pd
    from matplotlib import dates

    power, drives = entry["power"], entry["drives"]
    heights = [style.panel_height * 0.8] * bool(power) + [0.2 * len(drives) + 0.1] * bool(drives) or [1]
    with drawing.new_figure("", sum(heights) + 0.7, style) as figure:
        panels = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights).ravel()
        if power:
            times, mean, least, most = np.array(power["trace"], dtype=float).T
            panels[0].fill_between(times / 86400, least, most, color="#C6DEF0", linewidth=0)
            panels[0].plot(times / 86400, mean, color=drawing.COLOURS[0])
            panels[0].set(ylabel=words.heading("watts", power["cost"]), ylim=np.nanmax(mean) * np.array([-0.03, 1.3]))
        if drives:
            _draw_strips(panels[-1], entry)
            figure.legend(loc=style.legend_place, ncols=2)
        zone = pd.Timestamp(0, tz=entry["timezone"]).tzinfo
        ticks = dates.AutoDateLocator(zone, minticks=3, maxticks=int(style.width) + 4)
        labels = dates.ConciseDateFormatter(ticks, zone, *_DATES)
        panels[-1].xaxis.set(major_locator=ticks, major_formatter=labels)
        panels[-1].set_xlim(entry["start"] / 86400, (entry["end"] + 1) / 86400)
        caption = "The line is the mean power, and the band its lowest and highest. " * bool(power)
        caption += "Short bars are widened, so that they show. " * bool(drives)
        return drawing.save(figure, f"watch-{entry['node']}", caption, style)


def _draw_strips(axes: Any, entry: Watched) -> None:
    least_s = (entry["end"] - entry["start"]) / 1000
    for row, drive in enumerate(entry["drives"]):
        for spans, label, colour in zip((drive["asleep"], drive["in_use"]), *_STRIPS, strict=True):
            bars = [(start / 86400, max(end - start, least_s) / 86400) for start, end in spans]
            axes.broken_barh(bars, (row - 0.4, 0.8), color=colour, linewidth=0, label=None if row else label)
    names = [words.level("disk", drive["name"]) for drive in entry["drives"]]
    axes.set(yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.5, -0.5))
    axes.grid(False, axis="y")
