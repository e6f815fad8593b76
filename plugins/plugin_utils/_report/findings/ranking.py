"""Which cell is best, and what the figures net of idle add to that."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ....module_utils._analysis import columns, metrics
from ....module_utils._analysis.checks.attribution import TAIL_FRACTION
from ....module_utils._model.result import Cell, Comparison
from .. import words
from ..results import Results, View
from .verdicts import LOWER_IS_BETTER, NOUNS


def sentences(results: Results, view: View) -> Iterator[str]:
    if extremes := _extremes(results, view):
        yield extremes
    numbers = {cell["cell"] for cell in view.cells}
    own = [entry for entry in results.document["comparisons"] if {entry["a"], entry["b"]} <= numbers]
    yield from _net_reversals(results, [entry for entry in own if entry["factor"] == "node"])
    flagged = sum(bool(cell["net_uncertain"]) for cell in view.cells if cell.get("load_percent") != 0)
    if flagged:
        yield (
            f"In {flagged} of {words.count(len(view.cells), 'cell')} the power above idle is within the noise or the "
            "meter's resolution, so the figures net of idle mean little there."
        )


def _extremes(results: Results, view: View) -> str:
    ranked = [cell for cell in view.ranked if cell[view.metric]] or view.cells
    opening = ""
    on_disks = [cell for cell in ranked if not metrics.from_memory(cell)]
    if on_disks or len(columns.by(ranked, ["disk"])) > 1:
        ranked, opening = on_disks, "Apart from reads from a warm cache: " * (len(on_disks) < len(ranked))
    if len({metrics.rate_limit(cell) for cell in ranked}) > 1:  # the slowest would be the one that was told to be slow
        ranked = [cell for cell in ranked if not metrics.rate_limit(cell)]
        opening = f"Of the work with no rate limit{' or warm cache' * bool(opening)}: "
    if len({metrics.kind_of_work(cell) for cell in ranked}) > 1:
        return ""
    return opening + _ends(results, view, ranked) if ranked else ""


def _ends(results: Results, view: View, ranked: list[Cell]) -> str:
    best, worst = ranked[0], ranked[-1]
    details = [words.quantity(best, name) for name in (view.speed, "watts") if name != view.metric and best[name]]
    guess = words.estimated(best)
    figure = guess + words.quantity(best, view.metric) + (f" ({' at '.join(details)})" if details else "")
    if (best["tail_percent"] or 0) > 100 * TAIL_FRACTION:
        figure += f", not counting {words.number(best['tail_joules'])} J after each run"
    if best["shared_with"] and (net := columns.number(best, f"net_{view.metric}")):
        figure += f", or {words.number(net)} {words.QUANTITIES[view.metric][1]} net of all idle power"
    if len(ranked) == 1:
        return f"{results.label(best)}: {figure}."
    if max(ranked, key=lambda cell: metrics.merit(cell, view.metric)) is not best:
        return f"With the energy used after the runs counted, {results.label(best)} does best. It has {figure}."
    if best["origin"] == "estimated" and any(len(columns.by(ranked, [name])) > 1 for name in results.settings):
        low, high = sorted(cell[view.metric] for cell in (worst, best))
        return f"The estimated {NOUNS[view.metric]} is {words.span(low, high)} {words.QUANTITIES[view.metric][1]}."
    worst = min(ranked, key=lambda cell: metrics.merit(cell, view.metric))
    top, bottom = ("lowest", "highest") if view.metric == "joules" else ("highest", "lowest")
    return (
        f"The {top} median {NOUNS[view.metric]} is {figure}, for {results.label(best)}. "
        f"The {bottom} is {guess}{words.quantity(worst, view.metric)}, for {results.label(worst)}."
    )


def _net_reversals(results: Results, entries: list[Comparison]) -> Iterator[str]:
    """A machine that idles high can lose on gross figures and win on net ones."""
    reversals: Counter[tuple[str, ...]] = Counter()
    for entry in entries:
        metric = entry["metric"]
        cells = sorted((results.cell(entry[side]) for side in "ab"), key=lambda cell: -metrics.merit(cell, metric))
        ahead, behind = (columns.number(cell, f"net_{metric}") for cell in cells)
        if ahead and behind and (ahead > behind if metric in LOWER_IS_BETTER else ahead < behind):
            reversals[tuple(words.level("node", cell["node"]) for cell in cells)] += 1
    for (first, second), count in reversals.most_common(2):
        yield (
            f"In {count:,} of {words.count(len(entries), 'comparison')} of nodes, {second} has a worse median than "
            f"{first}, clearly or not, but a better one once each machine's idle power is subtracted."
        )
