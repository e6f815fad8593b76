"""Which setting meets an experiment's goal best, against the setting that each node had."""

from __future__ import annotations

from statistics import fmean
from typing import Iterator, Mapping, NamedTuple, cast

from ..._bundle.bundle import Bundle
from ..._model.answers import Answered
from ..._model.result import Cell, Recommendation, RunRow, Saving
from ..._model.tuning import Tuned
from .. import columns, metrics
from ..knobs import CPU, CURRENT, FactorColumns, Knobs
from ..statistics import allowances, engine
from ..statistics.baselines import Baselines
from . import applicable, choices, tuned
from .choices import Choices
from .confirmed import Confirmed
from .options import FEW_BASELINES, NO_SAVING, ONLY_IDLE, Option, Options
from .spindown import Timers

SHARED = "shared meter"  # a limit, as in comparisons


class _Decision(NamedTuple):
    outcome: str
    reason: str
    chosen: Option | None = None
    confirmed: float = 1.0  # the fraction of its saving that shows in rounds which did not choose it


def recommend(
    bundle: Bundle,
    cells: list[Cell],
    runs: list[list[RunRow]],
    baselines: Baselines,
    factors: FactorColumns,
    tunings: Mapping[str, Timers],
    only_idle: bool = False,
) -> tuple[list[Recommendation], list[Tuned]]:
    """One entry for each node of one bundle, and what its tuning ends with.

    Nodes that worked as a system get the system's answer.
    A goal with no settings to choose among only asks for the cost, and gets an entry only if a bound is broken.
    """
    manifest, goal = bundle.manifest, bundle.manifest.get("goal")
    if goal is None:
        return [], []
    knobs, left_out = Knobs(bundle), applicable.left_out(bundle)
    work = [name for name in factors.names if name not in (CPU, *knobs.others, *factors.descriptions)]
    models = {(node, meter.name) for meter in bundle.meters_and_sums if meter.is_model for node in meter.nodes}
    experiment = manifest.get("experiment") or {}
    chooses = bool(experiment.get("cpu") or experiment.get("settings") or manifest.get("tunings"))
    chooses = chooses or any(knobs.changed(cell, cell["members"][0], cell["disk"]) for cell in cells)
    found: list[Recommendation] = []
    concluded, errors = [], bundle.drive_errors()
    for node in dict.fromkeys(member for cell in cells for member in cell["members"]):
        own = [cell for cell in cells if node in cell["members"]]
        metered = [cell for cell in own if cell["meter"] and goal.get("meter") in (None, cell["meter"])]
        metered.sort(key=lambda cell: (metrics.preference(cell)[:-1], cell["idle_watts"] is None))
        source: Cell = metered[0] if metered else {}
        seen = [cell for cell in metered if (cell["meter"], cell["node"]) == (source["meter"], source["node"])]
        blind = (node, source.get("meter")) in models
        measured, timers = Choices(seen, runs, baselines, knobs, work), tunings.get(node)
        if timers and "steps" in timers.measured.tuning["batches"][-1]:  # release 2.0 set one disk at a time
            measured, goal = Confirmed(timers, seen, runs), timers.measured.goal
        options = Options(
            {**goal, ONLY_IDLE: only_idle}, measured, knobs, left_out.get(node, {}), errors.get(node, []), blind
        )
        if not chooses and not any(option.entry["breaks"] for option in options.listed):
            continue
        decision = _decide(options) if seen else _Decision("not enough data", "No meter saw the runs.")
        chosen = decision.chosen
        limits = {limit for option in ([chosen] if chosen else options.listed) for limit in option.limits}
        if blind:
            reason = "The power is estimated from utilisation, which knows nothing of frequency or of disks."
            decision, limits = _Decision("not enough data", reason), {allowances.ESTIMATE}
        if decision.outcome == "no measurable difference":
            limits |= _why_unclear(options, seen, FEW_BASELINES in limits)
        cpu = chosen.entry["cpu"] if chosen else None
        found.append(
            {
                "bundle": own[0]["bundle"],
                "node": node,
                "system": source.get("node", node),
                "meter": source.get("meter"),
                "scope": source.get("scope"),
                "origin": source.get("origin"),
                "apparent": source.get("apparent"),
                "trial": bool(manifest.get("trial")),
                "basis": "day" if goal.get("day") or only_idle else "work",
                "outcome": decision.outcome,
                "label": chosen.entry["label"] if chosen else None,
                "cpu": cpu,
                "setting": {} if cpu == CURRENT else (manifest.get("cpu_settings") or {}).get(node, {}).get(cpu or ""),
                "node_settings": chosen.entry["node_settings"] if chosen else {},
                "disk_settings": chosen.entry["disk_settings"] if chosen else {},
                **_answered(decision, options),
                **_quoted(decision),
                "reason": " ".join([decision.reason, *_remarks(options, chosen)]),
                "limits": sorted(limits | ({SHARED} if source.get("shared_with") else set())),
                "candidates": [option.entry for option in options.listed],
            }
        )
        concluded += [tuned.conclude(found[-1], timers, measured)] if timers else []
    return found, concluded


def _why_unclear(options: Options, cells: list[Cell], few_baselines: bool) -> set[str]:
    """Noise is not blamed where more repetitions would change nothing."""
    limits = {allowances.SAMPLING} if 2 * max(map(metrics.sampling_error, cells)) > allowances.WORTH_NAMING else set()
    only_the_meter = limits and any(
        o.possible and o.answer and o.answer.value > o.answer.margin for o in options.listed
    )
    return limits if few_baselines or only_the_meter else limits | {allowances.NOISE}


def _decide(options: Options) -> _Decision:
    current = next((option.entry for option in options.listed if not option.choice), None)
    if current is None or current["unknown"]:
        why = current["unknown"] if current else "it was not measured"
        return _Decision("not enough data", f"The current setting cannot be judged: {why}.")
    others = [option for option in options.listed if option.choice and not option.entry["unknown"]]
    if not others and len(options.listed) == 1 and current["breaks"]:
        return _Decision("no setting meets the goal", f"No other was measured. As set now, {current['breaks']}.")
    if not others:
        why = next((option.entry["unknown"] for option in options.listed if option.choice), "none was measured")
        return _Decision("not enough data", f"No other setting can be judged: {why}.")
    others.sort(key=lambda option: -option.percent)
    possible = [option for option in others if option.possible]
    allowed = [option for option in possible if not option.entry["unproven"]]
    worthwhile = [option for option in allowed if option.saves or current["breaks"]]
    if best := next((option for option in worthwhile if not options.needless_changes(option)), None):
        rivals = [option for option in allowed if option.percent <= best.percent]
        if current["breaks"]:
            return _chosen(best, rivals, f"The current setting breaks a bound: {current['breaks']}.")
        reason = "No other choice that was tried and is allowed saves more."
        if best is not worthwhile[0]:
            reason = "It saves the most within the goal's bounds. No further change is shown to be better."
        decision = _chosen(best, rivals, reason)
        if decision.confirmed > 0:
            return decision
    if unproven := next((o.entry for o in possible if o.entry["unproven"] and (o.saves or current["breaks"])), None):
        reason = f"{unproven['label']} might meet the goal, but {unproven['unproven']}. More repetitions would tell."
        return _Decision("not enough data", reason)
    if worthwhile and not best:
        reason = f"{worthwhile[0].entry['label']} does better, but the runs cannot tell which of its changes matter."
        return _Decision("not enough data", f"{reason} More repetitions would tell.")
    if current["breaks"]:
        which = "" if all(option.entry["breaks"] for option in others) else " that may be advised"
        reason = f"Every setting{which} breaks a bound. As set now, {current['breaks']}."
        return _Decision("no setting meets the goal", reason)
    if not possible and any(option.entry["risk"] for option in others):
        return _Decision("keep", "No other setting within the goal's bounds may be advised.")
    if not possible and not all(option.entry["breaks"] for option in others):
        return _Decision("keep", "No other setting within the goal's bounds can be applied in full.")
    if all(option.costs_more for option in possible):
        return _Decision("keep", "Every other setting that could be advised uses more energy or breaks a bound.")
    reason = f"No setting that could be advised is shown to save energy{' over a whole day' * (not possible[0].work)}."
    if faster := next((o for o in possible if (o.entry["saving_percent_low"] or 0) > 0 and not o.saves), None):
        reason = f"{faster.entry['label']} is better at work, but not with the idle time that it frees."
    return _Decision("no measurable difference", reason)


def _answered(decision: _Decision, options: Options) -> Answered:
    """The least settled answer among the settings that might yet save."""
    found: Answered = {"answer": None, "within_percent": None, "runs_needed": None}
    if decision.outcome != "no measurable difference":
        return {**found, "answer": engine.BETTER} if decision.chosen else found
    answers = [(o.answer, o.gain.question.runs) for o in options.listed if o.possible and o.answer and not o.costs_more]
    # A saving that other rounds did not confirm needs more of them.
    if needed := max((a.runs_needed or 2 * runs * (a.outcome == engine.HIGHER) for a, runs in answers), default=0):
        return {**found, "answer": engine.TOO_FEW, "runs_needed": needed}
    if any(answer.answer == engine.NOT_MEASURED for answer, _runs in answers):
        return {**found, "answer": engine.NOT_MEASURED}
    return {**found, "answer": engine.SAME, "within_percent": 100 * max((a.within for a, _runs in answers), default=0)}


def _chosen(best: Option, rivals: list[Option], reason: str) -> _Decision:
    """Cross-validates the saving: each round in turn measures the setting that the other rounds choose."""
    blocks = best.blocks  # their rounds are left out together
    folds = columns.grouped(best.gain.by_round, lambda key: blocks.get(key, key)).values()
    if best.gain.value <= 0 or len(folds) < 2:
        return _Decision("change", reason, best)
    count, held_out = sum(map(len, folds)), []
    for fold in folds:
        moves = [(rival.gain.value, sum(rival.gain.by_round.get(key, 0.0) for key in fold) * count) for rival in rivals]
        value, move = max(moves, key=lambda pair: pair[0] - pair[1] / (count - len(fold)))
        held_out += [value + move / len(fold)] * len(fold)
    return _Decision("change", reason, best, max(min(fmean(held_out) / best.gain.value, 1.0), 0.0))


def _quoted(decision: _Decision) -> Saving:
    """The chosen setting's saving, lowered to the part of it that other rounds confirm."""
    if not decision.chosen:
        return NO_SAVING
    saving = {key: decision.chosen.entry[key] for key in NO_SAVING}
    for key in ("saving_percent", "saving_kwh_per_year"):
        if saving[f"{key}_low"] is not None and saving[key] > 0:
            saving[key] *= decision.confirmed
            saving[f"{key}_low"] = min(saving[f"{key}_low"], saving[key])
    return cast(Saving, saving)


def _remarks(options: Options, chosen: Option | None) -> Iterator[str]:
    if chosen:
        for risk in options.risks(choices.ordered(chosen.choice)):
            yield f"Warning: {risk}. You allowed that with accept_risks; have a backup."
        if untried := " or ".join(dict.fromkeys(change.key for change in options.untried_changes(chosen))):
            yield f"The change to {untried} may not be needed: the other changes were never tried without it."
    better = [
        option
        for option in sorted(options.listed, key=lambda option: -option.percent)
        if option.saves and not option.entry["breaks"] and (not chosen or option.percent > chosen.percent)
    ]
    if by_hand := next((option.entry for option in better if option.entry["cannot_apply"]), None):
        yield f"{by_hand['label']} did better, but {by_hand['cannot_apply']}, so it would have to be set up by hand."
    risky = [option for option in better if option.entry["risk"]]
    if best := next((option.entry for option in risky if not options.needless_changes(option)), None):
        yield f"{best['label']} did better, but {best['risk']}. It is advised only if the goal's accept_risks names it."
    elif refused := next((option.entry["risk"] for option in options.listed if option.entry["risk"]), None):
        yield f"Not considered, since the goal's accept_risks does not name it: {refused}."
