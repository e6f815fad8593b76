"""Reads what a bundle recommends for the current host."""

from __future__ import annotations

from typing import Any, cast

from ..module_utils._analysis.knobs import CURRENT
from ..module_utils._bundle.bundle import Bundle
from ..module_utils._model.answers import Amount, Promise
from ..module_utils._model.errors import JoulelabError
from ..module_utils._model.result import Recommendation
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._paths import user_path
from ..plugin_utils._report.results import read_summary


def _recommendations(bundle: Bundle) -> tuple[dict[str, Recommendation], list[str]]:
    """Returns the recommendations by node, and the risks that the goal accepted when they were made."""
    summary = read_summary(bundle.path)
    # A summary of several bundles also holds the others' recommendations, and names each by its directory.
    goals = {source["id"]: source["goal"] for source in summary["bundles"]}
    own = bundle.path.name if bundle.path.name in goals else bundle.manifest["id"]
    found = {row["node"]: row for row in summary["recommendations"] if row["bundle"] == own}
    if not found:
        fix = "Sweep an experiment that has a `goal`, and settings to choose among."
        if bundle.manifest.get("partial") and bundle.manifest.get("kind") != "watch" and goals[own]:
            fix = "It is not finished. To go on with it, give it to sweep.yml with -e bundle."
        raise JoulelabError(f"{bundle.path} recommends nothing. {fix}")
    # Advice for a share is for each of its servers, unless that has advice of its own.
    shares = bundle.manifest["network"]["shares"] if "network" in bundle.manifest else {}
    served = {server: found[name] for name in shares.keys() & found.keys() for server in shares[name]["servers"]}
    return served | found, (goals[own] or {}).get("accept_risks") or []


def _saving(row: Recommendation) -> str:
    if row["saving_percent"] is None:
        return ""
    kind = "Estimated saving" if row["origin"] != "measured" else "Saving"
    interval = f"{row['saving_percent_low']:.1f} to {row['saving_percent_high']:.1f}"
    return f" {kind} of {row['scope']} energy: {row['saving_percent']:.1f}% ({interval})."


def _promise(bundle: Bundle, row: Recommendation) -> Promise:
    value, low, high = (row.get(f"saving_kwh_per_year{end}") for end in ("", "_low", "_high"))
    year = cast(Amount, {"value": value, "low": low, "high": high}) if value else None
    return Promise(bundle=bundle.manifest["id"], label=row["label"], scope=row["scope"], kwh_per_year=year)


class ActionModule(Action):
    ARGUMENTS = {
        "bundle": {"type": "str", "required": True},
        "accept_estimate": {"type": "bool", "default": False},
    }

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        if not arguments["bundle"]:
            raise JoulelabError("Name the bundle to apply, as in -e bundle=results/latest, or undo with -e undo=true.")
        node = variables["inventory_hostname"]
        bundle = Bundle.open(user_path(arguments["bundle"]))
        found, accepted = _recommendations(bundle)
        if not found.keys() & set(variables["ansible_play_hosts_all"]):
            raise JoulelabError(f"The bundle is about {', '.join(found)}, not {node}. Use the inventory of its sweep.")
        if node not in found:
            self.say(f"{node} stays as it is: not measured. The bundle has no runs of it.")
            return {"outcome": "not measured"}
        row = found[node]
        if row["outcome"] != "change":
            verdict = row.get("answer") if row["outcome"] == "no measurable difference" else None
            self.say(f"{node} stays as it is: {verdict or row['outcome']}. {row['reason']}")
            return {"outcome": row["outcome"]}
        label = row["label"]
        if row["origin"] != "measured" and not arguments["accept_estimate"]:
            raise JoulelabError(
                f"The recommendation for {node} ({label}) rests on estimated power, not on a meter. Measure it, "
                "or apply it all the same with -e accept_estimate=true."
            )
        if not row["setting"] and row["cpu"] != CURRENT:
            raise JoulelabError(f"The bundle does not say what {row['cpu']} stands for. Set cpufreq_setting by hand.")
        trial = " It comes from a scaled-down trial." if row["trial"] else ""
        self.say(f"{node} gets {label}. {row['reason']}{_saving(row)}{trial}")
        timers = bundle.manifest["tunings"][node].get("timers", {}) if "tunings" in bundle.manifest else {}
        timed = (disk for disk, own in row["disk_settings"].items() if "spindown" in own)
        return {
            "outcome": row["outcome"],
            "setting": row["setting"],
            "node_settings": row["node_settings"],
            "disk_settings": row["disk_settings"],
            "accept_risks": accepted,
            "promise": _promise(bundle, row),
            "timers": [{"name": disk, "spindown": timers[disk]} for disk in timed if disk in timers],
        }
