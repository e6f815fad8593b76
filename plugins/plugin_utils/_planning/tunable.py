"""The knobs and levels that a tuning tries on a node, and the setting that a choice among them stands for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...module_utils._knobs.registry import KNOBS
from ...module_utils._model.errors import ConsentError, JoulelabError
from ...module_utils._model.maps import UserMapping
from ...module_utils._model.node import NodeFacts
from ...module_utils._model.plan import Plan, Setting
from ...module_utils._model.tuning import SCREENING, STAGE, TunedKnob, TunedLevel, Tuning
from . import settings

_CPU = [
    {"governor": ["performance", "powersave", "ondemand", "conservative", "schedutil"]},
    {"boost": False},
    {"governor": "powersave", "epp": ["balance_power", "power"]},  # under performance, the driver takes no epp
    {"governor": "powersave", "epp": "power", "boost": False},
]
_WITHOUT_A_LIST = {"read_ahead_kb": [128, 1024, 4096]}
_BUILD = ("model", "firmware", "link", "link_speed", "filesystem")  # what alike disks agree in, beside their knobs


def usual() -> UserMapping:
    """As in an experiment: every knob that can list its own levels, and that takes no remount, format or reboot."""
    found: UserMapping = dict(_WITHOUT_A_LIST)
    for key, knob in KNOBS.items():
        with suppress(JoulelabError):
            if not knob.cost and not knob.holds_many and knob.parse("all"):
                found[key] = "all"
    return {"cpu": _CPU, "settings": found}


def knobs(plan: Plan, name: str, node: NodeFacts, disks: list[str]) -> list[TunedKnob]:
    """Returns the knobs to tune, always with the CPU, and notes in the plan what is left out."""
    found = []
    for key in plan.experiment.levels:
        for disk in disks if KNOBS[key].per_disk else [None]:
            levels = list(_levels(plan, name, node, disk, key))
            if len(levels) > 1 or key == "cpu":
                found.append(TunedKnob(key=key, disk=disk, levels=levels, follows=None))
    first: dict[str, str] = {}
    for disk in disks:
        own, facts = [knob for knob in found if knob["disk"] == disk], node["disks"][disk]
        build = [facts.get(key) for key in _BUILD], [(knob["key"], knob["levels"]) for knob in own]
        if facts.get("model") and (leader := first.setdefault(repr(build), disk)) != disk:
            for knob in own:
                knob["follows"] = leader
        if facts.get("reformat") and not plan.experiment.written.keys() & {"cpu", "settings"}:
            plan.skip(name, f"filesystem on disk {disk}", "it takes formats, so name it under `settings` to try it")
    return found


def _levels(plan: Plan, name: str, node: NodeFacts, disk: str | None, key: str) -> Iterator[TunedLevel]:
    knob, offer = KNOBS[key], (node["disks"][disk] if disk else node)["knobs"].get(key, "it was not asked about that")
    if isinstance(offer, str):
        plan.skip(name, settings.what(knob, key, disk), offer)
        return
    parts: list[Setting] = []
    for level in ["current", *plan.experiment.levels[key]]:
        try:
            settings.require_consent(knob, name, node, disk)
            parts += settings.taken(plan, name, disk, knob, offer, [level])
        except ConsentError as error:
            plan.skip(name, settings.what(knob, key, disk), str(error).removeprefix(f"{name}: "))
        if not parts:  # without its present level there is nothing to set the others against
            return
    for place, (level, part) in enumerate({part.factors[key]: part for part in parts}.items()):
        if place and (part.affinity or (key == "cpu" and part.values[key]["daemon"])):
            plan.skip(name, settings.what(knob, knob.word(level), disk), "apply.yml could not make it last")
        elif not place or key != "cpu" or not _is_in_force(part.values[key]["setting"], offer):
            yield TunedLevel(factors=part.factors, values=part.values)


def _is_in_force(setting: UserMapping, offer: Any) -> bool:
    owners = {"governor": offer["policies"].values(), "epp": offer["policies"].values(), "boost": [offer]}
    return all(key in owners and all(own[key] == level for own in owners[key]) for key, level in setting.items())


def listed(plan: Plan) -> Iterator[str]:
    """For the plan: each knob with its levels."""
    for node, tuning in plan.tunings.items():
        for knob in (knob for knob in tuning["knobs"] if len(knob["levels"]) > 1 and not knob["follows"]):
            levels = ", ".join(str(level["factors"][knob["key"]]) for level in knob["levels"])
            yield f"{node}: {knob['key']}{f' on {disk}' if (disk := knob['disk']) else ''}: {levels}"
        for disk, leader in {knob["disk"]: knob["follows"] for knob in tuning["knobs"] if knob["follows"]}.items():
            yield f"{node}: {disk} is like {leader}, so it runs only to confirm what is found there"


def setting(tuned: list[TunedKnob], choice: list[int], disk: str | None, stage: str) -> Setting:
    parts = (knob["levels"][level] for knob, level in zip(tuned, choice, strict=True) if knob["disk"] in (None, disk))
    return settings.joined([*(Setting(**part) for part in parts), Setting({STAGE: stage})])


def as_found(tuning: Tuning, disk: str | None) -> Setting:
    return setting(tuning["knobs"], [0] * len(tuning["knobs"]), disk, SCREENING)


def possible(tuned: list[TunedKnob], choice: list[int], node: NodeFacts) -> list[int]:
    """The choice, with each knob put back whose level does not go with the others."""
    choice = list(choice)
    for place, knob in enumerate(tuned):
        whole, facts = setting(tuned, choice, knob["disk"], ""), node["disks"][knob["disk"]] if knob["disk"] else {}
        if KNOBS[knob["key"]].conflict(whole, facts):
            choice[place] = 0
    return choice
