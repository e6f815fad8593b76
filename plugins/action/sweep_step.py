"""Takes one step of a sweep. The role sweep lists them in their order, and _sweeping does the work."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from ..plugin_utils._ansible import commands, meters, sweep
from ..plugin_utils._ansible.host_action import HostAction
from ..plugin_utils._sweeping import current, following, opening, planning, state, tally
from ..plugin_utils._sweeping.visit import Visit

_FOR_THE_LAB = ["open", "refuse", "plan", "commit", "decide", "wait", "events", "conclude", "advise"]
_FOR_A_NODE = ["claim", "observe", "mate", "arrive", "survey", "start", "ask", "status", "stop", "fetch", "release"]


class ActionModule(HostAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {
        "step": {"type": "str", "choices": _FOR_THE_LAB + _FOR_A_NODE, "required": True},
        "node": {"type": "dict", "default": {}},
        "options": {"type": "dict", "default": {}},
    }

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        step, options = arguments["step"], arguments["options"]
        if step in _FOR_THE_LAB:
            return self._for_the_lab(step, options, variables)
        name = str(self._task.delegate_to or variables["inventory_hostname"])
        node = dict(arguments["node"])
        listed = node.pop("shares", [])
        link = sweep.HostLink(self, variables, options)
        visit = Visit(self.workspace, link, name, **node)
        if step == "mate":
            visit.look_at_mate(of=str(variables["inventory_hostname"]))
        elif step in ("arrive", "survey"):
            link.expect_survey(*visit.wanted())
            with meters.telegraf_along(self, name, node["runtime_dir"], wanted=bool(options.get("has_services"))):
                if step == "arrive" and not visit.was_asked():
                    visit.claim()
                root, warnings = visit.survey()
            if options.get("compare"):
                current.judge(self.workspace, name, link.disks_are_set_up(), options["time_sync"])
            return {"root": root, "warnings": warnings}
        elif step in ("claim", "observe"):
            visit.claim(observe_only=step == "observe")
        else:
            # Shares come first: their runners end in order only while their clients still answer.
            visits = [*map(visit.of_share, sweep.shares_kept(self, variables, listed)), visit]
            if step == "fetch":
                with meters.spool_along(self, name, node["runtime_dir"]):
                    return {"changed": sum(visit.fetch(listing=False) for visit in visits) > 0}
            return self._for_runners(step, visits, options)
        return {}

    def _for_runners(self, step: str, visits: list[Visit], options: dict[str, Any]) -> dict[str, Any]:
        match step:
            case "start":
                return {"changed": sum(visit.start(**options) for visit in visits) > 0}
            case "status":
                return {"summary": "\n".join(visit.status() for visit in visits)}
            case "stop":
                answers = [visit.stop() for visit in visits]
                changed = any(answer.get("changed") for answer in answers)
                return {**answers[-1], "changed": changed, "summary": "\n".join(each["summary"] for each in answers)}
        for visit in visits:
            visit.ask() if step == "ask" else visit.release()
        return {}

    def _for_the_lab(self, step: str, options: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        workspace, check_mode = self.workspace, self._task.check_mode
        match step:
            case "open":
                if not check_mode:
                    commands.remove_stored_variables()
                inventory = sweep.inventory(variables, options.pop("shares", []))
                return {**opening.open_sweep(workspace, **options, inventory=inventory)}
            case "refuse":
                state.refuse(workspace, sweep.reached(variables))
            case "plan":
                totals, text = planning.show(workspace, sweep.lab(self, variables), **options)
                self.say(text)
                return {**totals, "is_provisioned": current.of_lab(workspace, sweep.reached(variables))}
            case "commit" if not check_mode:
                planning.commit(workspace, sweep.lab(self, variables), sweep.network(self, variables, **options))
                return {"changed": True}
            case "decide" if not check_mode:
                lab, network = sweep.lab(self, variables), sweep.network(self, variables, **options)
                due, text = planning.next_batch(workspace, lab, network)
                self.say(text)
                return {"changed": due, "due": due}
            case "wait":
                return {"ask": sweep.wait(self, variables, state.opened(workspace)["bundle"], **options)}
            case "events":
                following.note_events(workspace, meters.database(self))
            case "advise":
                self.say(commands.after_tuning(Path(state.opened(workspace)["bundle"])))
            case "conclude":
                path = Path(state.opened(workspace)["bundle"])
                changed, missing = tally.conclude(path, check_mode)
                return {"changed": changed, "partial": bool(missing), "msg": missing or tally.all_failed(path)}
        return {}
