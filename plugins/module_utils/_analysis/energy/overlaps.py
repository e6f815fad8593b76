"""Runs at the same time under one meter. Charging each the whole meter would count every joule twice."""

from __future__ import annotations

from .observation import Observation

_NEGLIGIBLE = 0.02  # of the shorter window


def groups(observations: list[Observation]) -> list[list[Observation]]:
    """The runs, in groups that overlap. A run that overlaps no other is a group of one."""
    runs = [item for item in observations if item.window.type == "run"]
    found = [[item] for item in runs if not (item.clocked and item.span)]
    open_group: list[Observation] = []
    for item in sorted((item for item in runs if item.clocked and item.span), key=lambda item: item.span or ()):
        if open_group and overlap(max(open_group, key=lambda other: (other.span or (0, 0))[1]), item):
            open_group.append(item)
        else:
            open_group = [item]
            found.append(open_group)
    return found


def overlap(a: Observation, b: Observation) -> bool:
    if not (a.clocked and b.clocked and a.span and b.span):
        return False
    shared_s = min(a.span[1], b.span[1]) - max(a.span[0], b.span[0])
    shorter_s = min(a.span[1] - a.span[0], b.span[1] - b.span[0])
    error_s = sum(item.window.timing_error_s or 0.0 for item in (a, b))
    return shared_s > min(_NEGLIGIBLE * shorter_s + error_s, shorter_s / 2)


def one_system(group: list[Observation]) -> bool:
    """Whether different nodes or disks each did the same work, so that their sum is a run of one cell."""
    windows = [member.window for item in group for member in item.members]
    distinct = len({(window.node, window.disk) for window in windows}) == len(windows)
    return distinct and all(window.factors == windows[0].factors for window in windows)
