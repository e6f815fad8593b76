"""Follows the reboots, formats and remounts that a sequence of settings takes."""

from __future__ import annotations

from .._model.maps import ByKnob
from .._model.plan import Group, Plan, Setting
from .base import COSTS
from .registry import KNOBS


def costly_values(setting: Setting, cost: str) -> ByKnob:
    return {key: value for key, value in setting.values.items() if KNOBS[key].cost == cost}


def boots(plan: Plan, group: Group) -> list[int]:
    """Returns the steps before which a node of the group reboots. All nodes disconnect and synchronise there."""
    starts, last, any_moves = [0], None, False
    for index, step in enumerate(group.steps):
        if step.setting:
            own = {node: costly_values(plan.settings[node][step.setting], "reboot") for node in group.takers(step)}
            wanted = {node: values for node, values in own.items() if values}
            any_moves |= any(KNOBS[key].moves(value) for values in own.values() for key, value in values.items())
            starts += [index] if last not in (None, wanted) else []
            last = wanted
    return starts if any_moves else []


class CostlyChanges:
    def __init__(self, attempt: int | str) -> None:
        self._attempt, self._count = attempt, 0
        self._now: dict[tuple[str, str | None], tuple[ByKnob, str]] = {}  # by cost and disk: values and name

    def enter(self, setting: Setting, disk: str | None) -> list[tuple[str, str | None]]:
        """The cost and the disk of each change that this setting takes."""
        changes = []
        for cost in COSTS:
            place, values = (cost, None if cost == "reboot" else disk), costly_values(setting, cost)
            if values and (place not in self._now or self._now[place][0] != values):
                self._count += 1
                self._now[place] = values, f"{self._attempt}.{self._count}"
                changes.append(place)
        # A format includes its mount.
        return [place for place in changes if place[0] != "remount" or ("format", disk) not in changes]

    def names(self, disk: str | None) -> dict[str, str]:
        """Names the present boot and format, for Window.stints. A remount does not correlate runs."""
        return {
            cost: name for (cost, at), (_values, name) in self._now.items() if at in (None, disk) and cost != "remount"
        }
