"""Power against time with the windows shaded, so that a misalignment shows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ....module_utils._analysis.advice.watches import is_watch
from ....module_utils._analysis.checks import verdict
from ....module_utils._analysis.energy.observation import Observation
from ....module_utils._analysis.energy.observing import Journals
from ....module_utils._analysis.energy.samples import Samples
from ....module_utils._analysis.libraries import np
from ....module_utils._model.errors import JoulelabError
from ....module_utils._model.result import Cell
from .. import words
from ..results import Results
from . import drawing

_Span = tuple[float, float, str]  # start, end and kind
MOST_METERS = 6
_CLOSE_UP, _MOST_POINTS = 8, 2000
_SHADES: dict[str, dict[str, Any]] = {
    "run": {"facecolor": "#C6DEF0"},
    "idle baseline": {"facecolor": "#F2F2F2", "hatch": "..", "edgecolor": "#BBBBBB"},
    "invalid": {"facecolor": "#F8DCC8", "hatch": "//", "edgecolor": "#D55E00"},
}


def draw_all(results: Results) -> Iterator[drawing.Picture]:
    left = MOST_METERS
    for bundle in (bundle for bundle in results.bundles if not is_watch(bundle)):
        journals = Journals(bundle)
        for meter in sorted(bundle.meters_and_sums, key=lambda meter: meter.scope not in ("wall", "board")):
            if not left:
                return
            samples = Samples(bundle, meter)
            seen = [observation for observation in journals.under(samples) if observation.span]
            seen = [observation for observation in seen if observation.window.type != "calibration"]
            if samples.channels and seen:
                left -= 1
                yield _draw(samples, seen)


def of_run(results: Results, cell: Cell, run: int, lag_s: float, label: str, style: drawing.Style) -> drawing.Picture:
    """Draws one run of a cell, from its start, with the window shaded where its energy was taken."""
    bundle = results.bundle(cell["bundle"])
    for meter in (m for m in bundle.meters_and_sums if m.name == cell["meter"] and cell["members"][0] in m.nodes):
        samples = Samples(bundle, meter)
        for seen in Journals(bundle).under(samples) if samples.channels else ():
            if seen.span and (seen.window.run, seen.nodes) == (run, cell["members"]):
                span = (lag_s, lag_s + seen.span[1] - seen.span[0], "run")
                with drawing.new_figure("", 0, style) as figure:
                    axes = figure.subplots()
                    _draw_panel(axes, samples, [span], [(None if seen.clocked else run, -seen.span[0])], margin=0.25)
                    axes.set(ylabel=label, ylim=(0, 1.08 * axes.dataLim.y1))
                    return drawing.save(figure, "", "")
    raise JoulelabError(f"Run {run} has no samples of the meter {cell['meter']}. Choose another meter under `where`.")


def _draw(samples: Samples, seen: list[Observation]) -> drawing.Picture:
    meter = samples.meter
    caption = "Power should rise where a shaded run begins and fall where it ends."
    if all(item.window.type != "run" for item in seen):
        caption = "The shaded times count as idle. A peak in them is work that the machine did by itself."
    clocked = sorted((item for item in seen if item.clocked), key=lambda item: item.span or ())
    lines: list[tuple[int | None, float]]
    if clocked:
        origin = min(item.span[0] for item in clocked if item.span)
        placed = [(item, -origin) for item in clocked]
        lines = [(None, -origin)]
    else:
        runs = [item for item in seen if item.window.type == "run"] or seen
        chosen = runs[:: max(len(runs) // _CLOSE_UP, 1)][:_CLOSE_UP]
        starts = np.cumsum([0, *((item.window_s or 0) * 1.1 for item in chosen)])
        placed = list(zip(chosen, starts, strict=False))
        lines = [(item.window.run, start) for item, start in placed]
        caption = f"These samples have no clock. {len(chosen)} of {len(runs)} runs are laid end to end."
    spans = [(item.span[0] + shift, item.span[1] + shift, _kind(item)) for item, shift in placed if item.span]
    views = [spans]
    if len(spans) > 2 * _CLOSE_UP:
        first = next((place for place, span in enumerate(spans) if span[2] != "idle baseline"), 0)
        views.append(spans[first : first + _CLOSE_UP])
        caption += " The lower panel enlarges the first runs."

    described = {**vars(meter), "meter": meter.name}
    title = f"{words.basis(described)}: meter {words.level('meter', meter.id)}"

    def draw_with(style: drawing.Style) -> drawing.Picture:
        with drawing.new_figure(title, 0.9 + 2.0 * len(views), style) as figure:
            for axes, shown in zip(figure.subplots(len(views), squeeze=False).flat, views, strict=True):
                _draw_panel(axes, samples, shown, lines)
                axes.set_ylabel(words.heading("watts", described))
            figure.legend(*figure.axes[0].get_legend_handles_labels(), loc=style.legend_place, ncols=len(_SHADES))
            return drawing.save(figure, f"trace-{meter.name}", caption, style)

    return drawing.for_page(draw_with)


def _draw_panel(
    axes: Any, samples: Samples, spans: list[_Span], lines: list[tuple[int | None, float]], margin: float = 0.03
) -> None:
    start, end = spans[0][0], max(span[1] for span in spans)
    start, end = start - (end - start) * margin, end + (end - start) * margin
    unit, seconds = ("h", 3600) if end - start > 3 * 3600 else ("min", 60) if end - start > 600 else ("s", 1)
    for kind, shade in _SHADES.items():
        if bars := [(a / seconds, (b - a) / seconds) for a, b, what in spans if what == kind]:
            axes.broken_barh(bars, (0, 1), transform=axes.get_xaxis_transform(), linewidth=0, label=kind, **shade)
    for run, shift in lines:
        times, watts = _total(samples, run, start - shift, end - shift)
        axes.plot((times + shift) / seconds, watts, color="black", linewidth=0.7)
    axes.set(xlim=(start / seconds, end / seconds), xlabel=f"Time ({unit})")
    axes.grid(False)


def _kind(observation: Observation) -> str:
    if verdict.judge(observation)[0] == "invalid":
        return "invalid"
    return "run" if observation.window.type == "run" else "idle baseline"


def _total(samples: Samples, run: int | None, start: float, end: float) -> tuple[Any, Any]:
    """The meter's power between two times, thinned to its extremes."""
    times, watts = samples.trace(run)
    shown = (times >= start) & (times <= end)
    times, watts = times[shown], watts[shown]
    if len(times) > _MOST_POINTS:
        firsts = np.linspace(0, len(times), _MOST_POINTS // 2, endpoint=False).astype(int)
        extremes = [np.minimum.reduceat(watts, firsts), np.maximum.reduceat(watts, firsts)]
        times, watts = times[firsts].repeat(2), np.column_stack(extremes).ravel()
    return times, watts
