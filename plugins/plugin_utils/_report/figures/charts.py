"""The charts of the report."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ....module_utils._analysis import columns, metrics
from ....module_utils._analysis.checks.attribution import TAIL_FRACTION
from ....module_utils._analysis.statistics.ratios import is_clear
from ....module_utils._model.result import Cell
from .. import words
from ..findings import effects
from ..findings.studies import parts_side_by_side
from ..results import Results, View
from . import drawing, intervals
from .drawing import Chart, Levels, Panel, Picture, Values

_MOST_OF_EFFECTS, _MOST_ROWS, _MOST_ROWS_OF_PARTS, _PLAIN_UP_TO = 6, 40, 48, 16
_MOST_LINES = 2 * len(drawing.COLOURS)
_WIDENED = " Bars also hold the accuracy of different meters, and overlap where a comparison finds no difference."


def draw_all(results: Results) -> list[Picture]:
    charts = list(_effects(results))
    for measured in results.views:
        view = replace(measured, cells=intervals.shown(results, measured.cells, measured.shown).cells)
        has_tail = any(metrics.tail_fraction(cell) > TAIL_FRACTION for cell in view.cells)
        more = [*_by_factors(results, view), *_trade_off(results, view)] if view.leading else []
        for chart in (_overview(results, view), *more):
            chart.caption += _WIDENED * (view.cells != measured.cells)
            chart.caption += " The energy used after the runs is left out, and matters here." * has_tail
            chart.name = f"{view.cells[0]['scope'] or 'throughput'}-{chart.name}"
            charts.append(chart)
    drawers = [partial(drawing.draw, chart) for chart in (*charts, *_cpu_and_disk(results))]
    if any(cell["cpu_busy_percent"] for cell in results.cells):
        drawers.append(partial(_utilisation, results))
    return list(map(drawing.for_page, drawers))


def _levels(cells: Sequence[Cell], names: list[str]) -> Levels:
    return Levels(cells, names, partial(words.label, names=names))


def _values(cells: Sequence[Cell], metric: str) -> Values:
    return Values([cell for cell in cells if cell[metric] is not None], metric, words.heading(metric, cells[0]))


def _series(cells: list[Cell], names: list[str]) -> Levels:
    """By as many of these factors as a legend can tell apart."""
    chosen: list[str] = []
    for name in names:
        if len(columns.by(cells, [*chosen, name])) <= len(drawing.COLOURS) * (1 if chosen else 2):
            chosen.append(name)
    return _levels(cells, chosen)


def _effects(results: Results) -> Iterator[Chart]:
    """Each setting's overall effect, on one scale."""
    verdicts = {True: "one is better", False: "may be chance"}
    series = Levels([{"clear": clear} for clear in verdicts], ["clear"], lambda point: verdicts[point["clear"]])
    caption = "Each setting's best level against its worst, over all else that was swept. A hollow mark may be chance."
    for heading, group in list(effects.shown(results).items())[:_MOST_OF_EFFECTS]:
        points, shown = [], [effect for effect in group if effect["metric"] != effects.IDLE or is_clear(effect)]
        for row, effect in enumerate(shown):
            best, worst = (words.level(effect["setting"], effect[end]) for end in ("best", "worst"))
            what = words.factor(effect["setting"]) + ", idle power" * (effect["metric"] == effects.IDLE)
            low, change, high = (100 * ((effect[key] or effect["ratio"]) - 1) for key in ("low", "ratio", "high"))
            point = {"row": row, "name": f"{what}: {best} against {worst}", "clear": is_clear(effect)}
            points.append(point | {"change": change, "change_low": low, "change_high": high})
        if points:
            nouns = " or ".join(dict.fromkeys(effects.NOUNS[effect["metric"]] for effect in shown))
            x = Values(points, "change", f"Change in {nouns} (%)", log=False)
            panel = Panel(points, x, Levels(points, ["row"], lambda point: point["name"]))
            yield Chart("effects", f"{effects.TITLE}: {heading}", caption, [panel], series)


def _overview(results: Results, view: View) -> Chart:
    """Every cell. In a large summary, one factor becomes the panels and another the markers."""
    cells = [cell for cell in view.cells if cell[view.metric] is not None]
    names = results.distinguishing(cells) or results.dimensions
    spare = [name for name in names if len(cells) > _PLAIN_UP_TO and name != "workload"]
    by_panel = [name for name in spare if len(columns.by(cells, [name])) <= 3][:1] if len(cells) > _MOST_ROWS else []
    by_marker = [name for name in spare if name not in by_panel and len(columns.by(cells, [name])) <= 8][:1]
    by_row = [name for name in names if name not in by_panel + by_marker]
    caption, rows = "Each cell's median, with its interval.", columns.by(view.ranked, by_row)
    if len(rows) > _MOST_ROWS:
        caption += f" These are the best {_MOST_ROWS} of {len(rows)} rows; the table of cells has all."
        cells = [cell for row in rows[:_MOST_ROWS] for cell in row if cell[view.metric] is not None]
    x, y = _values(cells, view.metric), _levels(cells, by_row)
    panels = [Panel(own, x, y, words.label(own[0], by_panel)) for own in columns.by(cells, by_panel)]
    return Chart("overview", view.title, caption, panels, _levels(cells, by_marker), across=len(panels))


def _by_factors(results: Results, view: View) -> Iterator[Chart]:
    """Throughput, power, energy and efficiency against each factor."""
    for factor in results.distinguishing(view.cells):
        cells = [cell for cell in view.cells if cell[factor] is not None]
        # No line joins two workloads, except over request sizes, which workloads may divide among them.
        apart = ["workload"] * (factor not in ("workload", "bs_bytes") and len(columns.by(cells, ["workload"])) > 1)
        context = apart + results.distinguishing(cells, given=(factor, *apart))
        numbers = {cell["cell"] for cell in cells}
        redundant = factor == "workload" and any(numbers <= set(knee["cells"]) for knee in results.document["knees"])
        if factor != "meter" and not redundant and len(columns.by(cells, context)) < min(len(cells), _MOST_LINES + 1):
            yield _by_factor(view, cells, "frequency_mhz" if _is_frequency(factor, cells) else factor, context)


def _is_frequency(factor: str, cells: list[Cell]) -> bool:
    """Whether these are CPU settings that differ only in their frequency."""
    return (
        factor == "cpu"
        and drawing.are_numbers(cells, ["frequency_mhz"])
        and len(columns.by(cells, ["node", "cpu"])) == len(columns.by(cells, ["node", "frequency_mhz"]))
        and len(columns.by(cells, ["governor"])) == 1
    )


def _by_factor(view: View, cells: list[Cell], factor: str, context: list[str]) -> Chart:
    numeric = drawing.are_numbers(cells, [factor])
    ordered = sorted(cells, key=lambda cell: cell[factor]) if numeric else cells
    title = words.title(factor)[0]
    x = Levels(ordered, [factor], lambda cell: words.level(factor, cell[factor]), title * numeric).as_scale()
    panels = [Panel([cell for cell in cells if cell[m] is not None], x, _values(cells, m)) for m in view.shown]
    name = title if factor == "frequency_mhz" else words.factor(factor)
    caption = f"Medians and their intervals by {name}." + " A line joins cells that are otherwise alike." * numeric
    series, lines = _levels(cells, context), context if numeric else None
    return Chart(f"by-{factor}", f"{view.title}: by {name}", caption, panels, series, lines, min(len(panels), 2))


def _trade_off(results: Results, view: View) -> Iterator[Chart]:
    """Speed against efficiency, with a line through the cells that no other beats on both."""
    speed, metric = view.speed, view.metric
    cells = [cell for cell in view.cells if cell[speed] and cell[metric]]
    if len(cells) < 2 or metric not in columns.EFFICIENCY:
        return
    best: list[Cell] = []
    for cell in sorted(cells, key=lambda cell: (-cell[speed], -cell[metric])):
        if not best or cell[metric] > best[-1][metric]:
            best.append(cell)
    panel = Panel(cells, _values(cells, speed), _values(cells, metric), path=[(c[speed], c[metric]) for c in best])
    unbeaten = "; ".join(map(results.label, best[:5])) + ("; and others" if best[5:] else "")
    caption = f"Up and to the right is better. Unbeaten on both medians: {unbeaten}."
    series = _series(cells, results.distinguishing(cells))
    yield Chart("trade-off", f"{view.title}: speed against efficiency", caption, [panel], series)


def _cpu_and_disk(results: Results) -> Iterator[Chart]:
    groups = parts_side_by_side(results)
    if cells := [cell for group in groups[:_MOST_ROWS_OF_PARTS] for cell in group]:
        amounts = [cell["bytes"] for cell in cells]
        metric, caption = "joules", "For one run."
        if all(amounts) and max(amounts) > 1.01 * min(amounts):
            metric, caption = "joules_per_mb", "Per megabyte, since the amounts of work differ."
        cells = intervals.shown(results, cells, [metric]).cells
        x = Values(cells, metric, "{} ({})".format(*words.QUANTITIES[metric]))
        panel = Panel(cells, x, Levels(cells, results.identity, results.label))
        series = Levels(cells, ["scope", "origin"], words.basis)
        yield Chart("cpu-and-disk", "CPU and disk energy side by side", caption + _cut(groups), [panel], series)


def _utilisation(results: Results, style: drawing.Style) -> Picture:
    """Draws a heat map of how busy each CPU was."""
    groups = columns.by([cell for cell in results.cells if cell["cpu_busy_percent"]], results.identity)
    count, most = min(len(groups), _MOST_ROWS_OF_PARTS), int(1.8 * style.width)  # so many CPUs have room for a text
    cells = [groups[place * len(groups) // count][0] for place in range(count)]  # spread over the whole experiment
    cpus = sorted(
        {cpu for cell in cells for cpu in cell["cpu_busy_percent"]},
        key=lambda cpu: re.sub(r"\d+", lambda digits: digits[0].zfill(6), cpu),
    )
    table = [[cell["cpu_busy_percent"].get(cpu, float("nan")) for cpu in cpus] for cell in cells]
    with drawing.new_figure("Utilisation of each CPU", 0, style) as figure:
        axes = figure.subplots()
        mesh = axes.pcolormesh(range(len(cpus)), range(count), table, cmap="Blues", vmin=0, vmax=100, shading="nearest")
        for y, row in enumerate(table if len(cpus) <= most else []):
            for x, percent in enumerate(row):
                text = f"{percent:.0f}" if percent >= 0 else words.UNKNOWN
                axes.text(x, y, text, ha="center", va="center", fontsize=8, color="white" if percent > 55 else "black")
        every = len(cpus) // (most + 1) + 1
        names = [words.printable(cpu) for cpu in cpus[::every]]
        axes.set_xticks(range(0, len(cpus), every), names, rotation=90 if len(cpus) > most / 2 else 0)
        axes.set_xlim(-0.5, len(cpus) - 0.5)
        axes.grid(False)
        lines = drawing.name_rows(axes, [results.label(cell) for cell in cells], style)
        figure.set_figheight(1.2 + (0.08 + 0.16 * lines) * count)
        figure.colorbar(mesh, label="Busy (%)", aspect=max(count, 6))
        caption = "Medians over the runs. A CPU with no figure was offline." + _cut(groups)
        return drawing.save(figure, "utilisation", caption, style)


def _cut(rows: list[list[Cell]]) -> str:
    text = f" {_MOST_ROWS_OF_PARTS} of {len(rows)} cells are shown; summary.json has all."
    return text if len(rows) > _MOST_ROWS_OF_PARTS else ""
