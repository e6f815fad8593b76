"""Which CPU settings apply.yml can make last in full."""

from __future__ import annotations

from ..._bundle import plans
from ..._bundle.bundle import Bundle
from ..._model.errors import JoulelabError


def left_out(bundle: Bundle) -> dict[str, dict[str, str]]:
    """By node and level of `cpu`, what apply.yml would leave out of the setting that was measured."""
    if plans.latest_attempt(bundle.path) is None:
        return {}
    try:
        plan = plans.latest(bundle.path)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise JoulelabError(f"Cannot read the plan in {bundle.raw} ({error}). Restore it from a copy.") from None
    found: dict[str, dict[str, str]] = {}
    for node, own in plan.settings.items():
        for setting in own.values():
            parts = ["confine a workload to some CPUs"] if setting.affinity else []
            parts += ["run a frequency daemon"] if setting.values["cpu"]["daemon"] else []
            if parts:
                found.setdefault(node, {})[str(setting.factors["cpu"])] = f"apply.yml cannot {' or '.join(parts)}"
    return found
