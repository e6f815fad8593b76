"""What a reader must know before trusting any number."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator, Sequence
from statistics import median
from typing import cast

from ....module_utils._analysis import columns, metrics
from ....module_utils._analysis.advice.spindown import never_slept
from ....module_utils._analysis.checks import readings, verdict
from ....module_utils._analysis.checks.unserved import UNCHECKED, UNFLUSHED
from ....module_utils._analysis.statistics import occasions
from ....module_utils._model.maps import Columns
from ....module_utils._model.result import Row
from .. import words
from ..results import Results
from . import limits

_MOST_KINDS, _LONGEST_DETAIL = 3, 200
METER_WIDE = (readings.APPARENT, readings.DOUBTFUL_LOG)  # warnings on all of a meter's runs, which are said once


def grave(results: Results) -> list[str]:
    """What changes the meaning of every figure."""
    return [*_completeness(results), *_unmetered(results), *_unchecked(results), *_steps(results), *_unslept(results)]


def others(results: Results) -> list[str]:
    return [
        sentence
        for find in (_coverage, _skipped, _additions, _meters, _unread, _verdicts, _few_runs)
        for sentence in find(results)
    ]


def _skipped(results: Results) -> Iterator[str]:
    for skipped in filter(None, (bundle["skipped"] for bundle in results.document["bundles"])):
        first = max(skipped, key=lambda item: "accept_risks" in item["reason"])  # a user can change that one
        others = words.listed((f"{item['what']} on {item['node']}" for item in skipped if item is not first), 4)
        rest = f" Also not run: {others}. summary.json has the reason for each." * bool(others)
        yield f"Not run: {first['what']} on {first['node']}. Reason: {first['reason'].rstrip('.')}.{rest}"


def _completeness(results: Results) -> Iterator[str]:
    bundles = results.document["bundles"]
    for bundle in bundles:
        subject = "This" if len(bundles) == 1 else bundle["id"]
        if bundle["trial"]:
            yield f"{subject} is a trial: the experiment was scaled down, so its figures are not fit to publish."
        if bundle["partial"]:
            why = words.listed(
                (f"{node}: {reason}".rstrip(".") for node, reason in (bundle["missing"] or {}).items()), 4
            )
            what = "the answer so far" if bundle["kind"] == "watch" else "a partial sweep: planned runs are missing"
            yield f"{subject} is {what}" + (f" ({why})." if why else ".")
        if undecided := bundle["undecided"]:
            yield (
                f"Undecided when the repetitions ended: {words.listed((f'[{name}]' for name in undecided), 8)}. "
                "To decide them, resume the bundle with a higher `max`."
            )
    watched = {entry["bundle"] for entry in results.document["watches"]}
    if not results.runs and not results.document["costs"] and not watched:
        nothing = (
            "Nothing was recorded" if bundles[0]["kind"] == "watch" else "No run was recorded, nor any valid baseline"
        )
        yield f"{nothing}, so there are no results."
    for source, name in zip(bundles, results.names, strict=True):
        if source["kind"] == "import" and source["id"] not in watched.union(run["bundle"] for run in results.runs):
            yield f"{name} has no runs. The time that was imported counts as idle, whatever the machine did in it."


def _seen(results: Results) -> list[Row]:
    watched = [cast(Row, entry["power"]["cost"]) for entry in results.document["watches"] if entry["power"]]
    return [*results.cells] or [*results.document["baselines"]] or [{**row, "shared_with": None} for row in watched]


def _unmetered(results: Results) -> Iterator[str]:
    if unmetered := sorted({cell["node"] for cell in _seen(results) if cell["meter"] is None}):
        yield f"No meter saw runs on {words.listed(unmetered)}: their throughput is known, their energy is not."


def _coverage(results: Results) -> Iterator[str]:
    cells = _seen(results)
    if guessed := sorted({f"the meter '{cell['meter']}'" for cell in cells if cell["origin"] == "estimated"}):
        yield (
            f"The watts from {words.listed(guessed)} are estimated from a model, not measured, and so are their joules "
            "and efficiencies. To measure them, add a real meter to joulelab_meters in the inventory."
        )
    if {cell["scope"] for cell in cells if cell["meter"]} in ({"cpu"}, {"cpu", "dram"}):
        yield "The power figures cover the processor, not the disks or the rest. For those, add a wall meter."


def _unchecked(results: Results) -> Iterator[str]:
    counted = (run for run in results.runs if run["verdict"] == "warning")
    doubtful = (run for run in counted if {UNCHECKED, UNFLUSHED} & set(verdict.kinds(run["reasons"])))
    if places := sorted({f"{run['disk'] or 'a disk'} of {run['node']}" for run in doubtful}):
        yield (
            f"Nothing shows that the work on {words.listed(places, 4)} reached a disk. Its figures, and every "
            "comparison with them, may be those of memory."
        )


def _steps(results: Results) -> Iterator[str]:
    stepped = {results.label(cell): cell for cell in reversed(results.cells) if cell["step_after"]}
    parts = []
    for label, cell in reversed(stepped.items()):
        metric, at = metrics.leading(cell) or "joules", cell["step_after"]
        before, after = (
            words.number(median(part)) for part in (cell["values"][metric][:at], cell["values"][metric][at:])
        )
        parts.append(f"{label} (from {before} to {after} {words.QUANTITIES[metric][1]}, after run {at} of {cell['n']})")
    if parts:
        yield (
            f"There is a step in the order of the runs of {words.listed(parts, 4)}, as when an SSD's cache fills. They "
            "are not repetitions of one thing. Measure each state by itself: use `steady: true`, or longer rests."
        )


def _unslept(results: Results) -> Iterator[str]:
    for entry in results.document["unslept"]:
        place, longest = f"{entry['disk']} of {entry['node']}", words.duration(entry["longest_s"])
        if entry["outlasted"]:
            yield f"The disk {place} {never_slept(entry['level'], entry['longest_s'])}."
        else:
            yield f"spindown={entry['level']} on {place} was not measured, since the longest baseline took {longest}."


def _additions(results: Results) -> Iterator[str]:
    added = (cell for view in results.views if view.leading for cell in view.cells if "references" in cell)
    for (occasion, *numbers), cells in columns.grouped(added, lambda c: (c["occasions"][0], *c["references"])).items():
        moves = []
        for cell in map(results.cell, numbers):
            if (metric := metrics.leading(cell)) and min(cell["values"][metric]) > 0:
                ratio = math.exp(occasions.change(cell, metric, occasion).value)
                moves.append(f"[{results.label(cell)}], whose {words.QUANTITIES[metric][1]} moved by {ratio - 1:+.1%}")
        tie = f"Run on both occasions as the reference: {words.listed(moves, 3)}" if moves else "No reference is usable"
        yield (
            f"Added to the sweep later: {words.listed((f'[{results.label(cell)}]' for cell in cells), 4)}. {tie}. "
            "Comparisons with other cells of the first occasion allow for drift."
        )


def _meters(results: Results) -> Iterator[str]:
    cells = _seen(results)
    if apparent := sorted({f"'{cell['meter']}'" for cell in cells if cell["apparent"]}):
        yield (
            f"The meter {words.listed(apparent)} gives volts times amps (apparent power). True power may be lower. "
            "If you know the power factor, give it as the meter's `power_factor`."
        )
    for bundle in results.bundles:
        for meter in bundle.meters:
            yield from (f"Meter {meter.name}: {doubt}" for doubt in meter.details.get("warnings") or [])
            if meter.reading == "constant":
                yield f"Meter {meter.name} is one reading taken by eye, so the intervals show only how speed varied."
    for nodes in sorted(
        {tuple(sorted([cell["node"], *cell["shared_with"].split("+")])) for cell in cells if cell["shared_with"]}
    ):
        yield (
            f"{words.listed(nodes)} took turns under one meter. Each one's gross figures include the idle power of the "
            "others, so they are not ranked against each other; the figures net of idle are each one's own. To rank "
            "them, give all but one a meter of its own, or measure each with the others unplugged."
        )


def _unread(results: Results) -> Iterator[str]:
    runs = results.runs
    if keys := [k for k in results.settings if any(run.get(columns.observed(k)) == columns.UNREADABLE for run in runs)]:
        yield f"Set, but not confirmed, since the machine cannot read it back: {words.listed(keys)}."


def _verdicts(results: Results) -> Iterator[str]:
    runs, document, counts = results.runs, results.document, results.document["counts"]
    noun = "run" if counts["rows"] == counts["runs"] else "run measurement"
    for rows, name in ((runs, noun), (document["baselines"], "idle baseline"), (document["rests"], "long rest")):
        for outcome in ("invalid", "warning"):
            yield from _flagged(rows, outcome, name)
    if overflows := counts["overflow_samples"]:
        yield (
            f"A meter gave an overflow code in place of {words.count(overflows, 'reading')}. Those are left out, and "
            "runs.csv counts them in overflow_samples. If they are many, set a larger range on the meter."
        )


def _flagged(rows: Sequence[Columns], outcome: str, noun: str) -> Iterator[str]:
    """For the commonest reasons: how many rows have it, what happened in the first, and what to do."""
    found = [
        reason.partition(": ")
        for row in rows
        if row["verdict"] == outcome
        for reason in limits.cause(row).split(verdict.SEPARATOR)
        if not reason.startswith((*METER_WIDE, readings.OVERFLOW))
    ]
    kinds = sorted(columns.grouped(found, lambda parts: parts[0]).items(), key=lambda item: -len(item[1]))
    opening = "Left out as invalid" if outcome == "invalid" else "Counted, but with a warning"
    for kind, own in kinds[:_MOST_KINDS]:
        some = f"{min(len(own), len(rows)):,} of {words.count(len(rows), noun)}"
        detail = textwrap.shorten(own[0][2], _LONGEST_DETAIL).rstrip(".")
        remedy = limits.fix(kind, detail)
        yield f'{opening}: {some}, for "{kind}". In {"the first" if own[1:] else "that one"}, {detail}.{remedy}'
    if rest := [f'"{kind}"' for kind, _own in kinds[_MOST_KINDS:]]:
        yield f"{opening}: further {noun}s, for {words.listed(rest)}. The report's tables have each one."


def _few_runs(results: Results) -> Iterator[str]:
    if least := min((cell for cell in results.cells if cell["n"]), key=lambda c: c["n_independent"], default=None):
        fewest, tied = least["n_independent"], least["n_independent"] < least["n"]
        opening = "Runs after the same format or boot are correlated, and count as one. " * tied
        if fewest == 1:
            yield f"{opening}A cell with one usable run has no interval. That is too few runs to compare it."
        elif results.document["recommendations"]:  # the cells' own intervals are folded away
            return
        elif not tied and all((rule := cell.get("stopping_rule")) and rule["within"] for cell in results.cells):
            yield "Cells stopped once their runs agreed, so each efficiency's interval is at least as wide as `within`."
        elif fewest < 6:
            yield (
                f"{opening}With only {fewest} {'of those' if tied else 'runs'}, the interval of each cell is "
                f"{least['confidence']:.0%} certain. For 95%, measure 6 times. Comparisons have 95% intervals."
            )
