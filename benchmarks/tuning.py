"""The tuner on simulated machines with twelve knobs. It needs no quiet host."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.advice import measurements
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.statistics.screening import Choice, Measurement
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._model.experiment import Goal
from ansible_collections.joulelab.storage.plugins.module_utils._model.tuning import CONFIRMATION, STAGE, Batch, Tuning
from ansible_collections.joulelab.storage.plugins.plugin_utils._planning.search import Course
from support.bundles import Builder

from . import Result

MACHINES = 200
KEYS = [f"knob{number}" for number in range(12)]
ROOM = 204  # trials: 5% of one round of the full product
GOAL = Goal(max_throughput_loss=0.1, day=[{"workload": "work", "seconds": 4 * 3600}])
_KWH_FOR_A_WATT = 8.766


class Machine(NamedTuple):
    """It idles at 20 W and works at 30 W. One knob saves by itself, and two only together: alone, each costs 1%."""

    knobs: tuple[int, ...]
    alone: float
    together: float

    def share(self, choice: Choice) -> float:
        first, second, third = (choice[knob] for knob in self.knobs)
        cost = 0.01 * (second != third) * bool(self.together)
        return 1 - self.alone * first - self.together * second * third + cost

    def saved_watts(self, choice: Choice) -> float:
        return (4 * 30 + 20 * 20) / 24 * (1 - self.share(choice))


def tune(seed: int, matters: bool, noise: float) -> dict[str, Any]:
    """The search goes by the product's own trials, and the confirmation through a bundle and its summary."""
    chance = np.random.default_rng(seed)
    machine = Machine(tuple(chance.permutation(12)[:3]), *(chance.uniform(0.03, 0.1, 2) * matters))
    course, made = Course([2] * 12, GOAL, seed), 0
    knobs: Any = [
        {"key": key, "disk": None, "follows": None, "levels": [{"factors": {key: n}} for n in range(2)]} for key in KEYS
    ]
    tuning, seen = Tuning(knobs=knobs, batches=[]), list[Measurement]()
    with tempfile.TemporaryDirectory() as scratch:
        record = {"per_disk": False, "changes_idle": True, "cost": "", "risks": {}, "described_by": []}
        manifest = {"goal": GOAL, "knobs": dict.fromkeys(KEYS, record), "tunings": {"pc": tuning}}
        build = Builder(Path(scratch) / "lab", current={"pc": {"": dict.fromkeys(KEYS, 0)}}, **manifest)
        build.meter(accuracy=1e-6)  # or its allowance would cover for an interval that is too narrow
        unsure = False
        while batch := course.next_batch(tuning["batches"], seen, ROOM - made, unsure):
            batch["first_round"] = 1 + sum(earlier["rounds"] for earlier in tuning["batches"])
            tuning["batches"].append(batch)
            made += batch["rounds"] * len(batch["choices"])
            seen += _run(batch, tuning, machine, chance, noise, build)
            if batch["stage"] == CONFIRMATION:
                build.path = Path(scratch) / f"after-{made}"
                (advice,) = summarize([build.save()]).document["recommendations"]
                unsure = advice["outcome"] == "not enough data"
    chosen = tuple(advice["node_settings"].get(key, 0) for key in KEYS)
    saved, changed = machine.saved_watts(chosen), advice["outcome"] == "change"
    low, high = advice["saving_kwh_per_year_low"] or 0.0, advice["saving_kwh_per_year_high"] or 0.0
    return {
        "runs": made / 2**12,
        "got": saved >= 0.9 * machine.saved_watts((1,) * 12),
        "needless": any(level for knob, level in enumerate(chosen) if knob not in machine.knobs),
        "covered": low <= saved * _KWH_FOR_A_WATT <= high if changed else None,
        "nothing": advice["outcome"] in ("keep", "no measurable difference"),
    }


def _run(
    batch: Batch, tuning: Tuning, machine: Machine, chance: np.random.Generator, noise: float, build: Builder
) -> list[Measurement]:
    """Each window's power and speed scatter by `noise`, and each round drifts by 2%."""
    found = []
    for number in range(batch["first_round"], batch["first_round"] + batch["rounds"]):
        drift = math.exp(chance.normal(0, 0.02))
        for choice in batch["choices"]:
            levels = {"cpu": "current", STAGE: batch["stage"], **dict(zip(KEYS, choice, strict=True))}
            busy, idle = np.array([30, 20]) * drift * machine.share(tuple(choice)) * chance.normal(1, noise, 2)
            speed = 100 * chance.normal(1, noise)
            if batch["stage"] == CONFIRMATION:
                build.run(busy, speed, repetition=number, workload="work", **levels)
                build.idle(idle, repetition=number, **levels)
                continue
            row: Any = {"node": "pc", "disk": None, "meter": "wall", "scope": "wall", "origin": "measured", "cell": 0}
            row |= {"repetition": number, "verdict": "valid", "workload": "work", "watts": idle, "factors": levels}
            row |= {"joules": 10 * busy, "window_seconds": 10, "bytes": 1e7 * speed, "mb_per_s": speed, **levels}
            row |= dict.fromkeys(
                ("apparent", "shared_with", "idle_watts", "tail_joules", "latency_p99_us", "latency_mean_us")
            )
            alone = Tuning(
                knobs=tuning["knobs"], batches=[{**batch, "choices": [choice], "first_round": number, "rounds": 1}]
            )
            found += measurements.of_node("pc", alone, GOAL, [row], [row])
    return found


def measure() -> Iterator[Result]:
    for noise in (0.01, 0.02):
        results = [tune(seed, True, noise) for seed in range(MACHINES)]
        got, runs = fmean(each["got"] for each in results), max(each["runs"] for each in results)
        covered = fmean(each["covered"] for each in results if each["covered"] is not None)
        yield Result(
            f"{MACHINES} machines where three knobs matter, {noise:.0%} noise",
            f"{got:.1%} got 90% of the saving, with at most {runs:.2%} of the runs; {covered:.1%} covered. "
            f"A needless change in {fmean(each['needless'] for each in results):.1%}",
            "at least 90%, at most 5%, at least 93%",
            got >= 0.9 and runs <= 0.05 and covered >= 0.93,
        )
    nothing = fmean(tune(seed, False, 0.01)["nothing"] for seed in range(MACHINES, 2 * MACHINES))
    yield Result(
        f"{MACHINES} machines where none does", f"{nothing:.1%} change nothing", "at least 95%", nothing >= 0.95
    )
