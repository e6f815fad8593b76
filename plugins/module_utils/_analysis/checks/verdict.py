"""Runs the checks, and words their findings as a verdict with reasons."""

from __future__ import annotations

from ..energy.observation import Observation
from . import registry, work
from .finding import Finding

SEPARATOR = "; "


def judge(observation: Observation) -> tuple[str, list[Finding]]:
    """The verdict and all of its reasons, the gravest first."""
    found = []
    for member in observation.members:
        failure = work.status(member)
        for finding in filter(None, [failure] if failure else [check(member) for check in registry.OF_A_NODE]):
            where = f"on {member.window.node}, " if len(observation.nodes) > 1 else ""
            found.append(finding._replace(detail=where + finding.detail))
    found += filter(None, (check(observation) for check in registry.OF_THE_WHOLE))
    found.sort(key=lambda finding: finding.verdict != "invalid")
    return (found[0].verdict if found else "valid"), found


def reasons(findings: list[Finding]) -> str:
    """One line, in which the separator occurs only between reasons."""
    return SEPARATOR.join(" ".join(f"{item.kind}: {item.detail}".replace(";", ",").split()) for item in findings)


def kinds(text: str) -> list[str]:
    return [reason.partition(":")[0] for reason in text.split(SEPARATOR) if reason]
