"""Plans as they are stored: raw/plan-<attempt>.json, with the experiment's files in raw/files."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .._model.errors import JoulelabError
from .._model.experiment import Experiment, Workload
from .._model.plan import Group, Plan, PlannedCell, Setting, Step
from .._system import files
from .names import EXPERIMENT, GROUP, PLAN, WORKLOAD

# The CPU's keys lie beside those of the experiment and of the setting, and the other knobs' under `knobs`.
_CPU_KEYS = ("setting", "resolved", "daemon")


def latest_attempt(bundle: Path) -> int | None:
    return max((int(path.stem[len("plan-") :]) for path in bundle.glob("raw/plan-*.json")), default=None)


def latest(bundle: Path) -> Plan:
    attempt = latest_attempt(bundle)
    if attempt is None:
        raise JoulelabError(f"{bundle} holds no sweep, so there is nothing to resume or collect. See summarize.yml.")
    stored = files.read_json(_path(bundle, attempt))
    written = stored["experiment"]
    experiment = Experiment(
        **EXPERIMENT.read(written),
        levels={"cpu": written["cpu"], **written.get("knobs", {})},
        workloads=[Workload(**WORKLOAD.read(workload)) for workload in written["workloads"]],
        files={path.name: path.read_bytes() for path in bundle.glob("raw/files/*")},
        adaptive=written.get("adaptive"),
        budget_s=written.get("budget_s"),
        network=written.get("network"),
    )
    plan = Plan(experiment, [Group(**GROUP.read(group)) for group in stored["groups"]], **PLAN.read(stored))
    plan.tunings = stored.get("tunings", {})
    for group in plan.groups:
        group.cells, group.steps = [PlannedCell(*cell) for cell in group.cells], [Step(*step) for step in group.steps]
    for node, own in stored["settings"].items():
        plan.settings[node] = {label: _read_setting(setting) for label, setting in own.items()}
    return plan


def save(bundle: Path, plan: Plan) -> None:
    experiment = plan.experiment
    for name, content in experiment.files.items():
        files.write_bytes(bundle / "raw/files" / name, content)
    stored = {
        "experiment": {
            **EXPERIMENT.write(experiment),
            "cpu": experiment.levels["cpu"],
            **_other_knobs(experiment.levels),
            **({"adaptive": experiment.adaptive} if experiment.adaptive else {}),
            **({"budget_s": experiment.budget_s} if experiment.budget_s else {}),
            **({"network": experiment.network} if experiment.network else {}),
            "workloads": [WORKLOAD.write(workload) for workload in experiment.workloads],
        },
        "groups": [GROUP.write(group) for group in plan.groups],
        "settings": {node: {label: _stored(s) for label, s in own.items()} for node, own in plan.settings.items()},
        **PLAN.write(plan),
        **({"tunings": plan.tunings} if plan.tunings else {}),
    }
    files.write_bytes(_path(bundle, plan.attempt), json.dumps(stored).encode())


def _path(bundle: Path, attempt: int) -> Path:
    return bundle / "raw" / f"plan-{attempt:03}.json"


def _other_knobs(by_knob: dict[str, Any]) -> dict[str, Any]:
    others = {key: value for key, value in by_knob.items() if key != "cpu"}
    return {"knobs": others} if others else {}


def _read_setting(stored: dict[str, Any]) -> Setting:
    cpu = {key: stored[key] for key in _CPU_KEYS}
    return Setting(stored["factors"], {"cpu": cpu, **stored.get("knobs", {})}, stored["affinity"])


def _stored(setting: Setting) -> dict[str, Any]:
    cpu = {key: setting.values["cpu"][key] for key in _CPU_KEYS}
    return {**cpu, "factors": setting.factors, "affinity": setting.affinity, **_other_knobs(setting.values)}
