"""Follows the nodes until they have ended, or until some must be asked over SSH."""

from __future__ import annotations

from ..module_utils._bundle.bundle import Bundle
from ..module_utils._model.maps import ModuleArguments, ModuleResult, Variables
from ..plugin_utils._ansible import commands, hosts, meters
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._sweeping import following, state, watching
from ..plugin_utils._sweeping.wiring import host_of

_LONGEST_OWN_WAIT_S = 3600  # for a watch of the controller itself


class ActionModule(Action):
    ARGUMENTS = {name: {"type": "float", "required": True} for name in ("silence_s", "patience_s")}

    def perform(self, arguments: ModuleArguments, variables: Variables) -> ModuleResult:
        bundle = Bundle.open(state.opened(self.workspace)["bundle"])
        network, seconds = bundle.manifest.get("network"), state.watch_s(self.workspace)
        shown = commands.to_go_on(variables, bundle.path, is_watch=bool(seconds))
        nodes = [*hosts.reached(variables), *(network["shares"] if network else ())]
        if seconds:
            return self._wait_for_watch(seconds, nodes, shown, variables, arguments["patience_s"])
        asked = following.wait(self.workspace, bundle, nodes, meters.database(self), self.say, shown, **arguments)
        return {"ask": [host_of(name, network) for name in asked]}

    def _wait_for_watch(
        self, seconds: float, nodes: list[str], shown: str, variables: Variables, patience_s: float
    ) -> ModuleResult:
        running = [node for node in nodes if state.of_node(self.workspace, node).get("answer", {}).get("running")]
        is_local = (str(variables["hostvars"][node].get("ansible_connection")).endswith("local") for node in running)
        if any(is_local) and seconds > _LONGEST_OWN_WAIT_S:
            self.say(f"The watch goes on by itself. Ansible ends here, or its own power would be measured.\n{shown}")
            return {"ask": [], "left": True}
        if running and "progress" not in state.of_sweep(self.workspace):
            self.say(f"The watch goes on by itself, even if you press Ctrl-C.\n{shown}")
        return {"ask": watching.wait(self.workspace, nodes, self.say, patience_s)}
