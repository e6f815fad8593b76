"""Provides the lab's InfluxDB, in whichever form, and tells later tasks how to reach it."""

from __future__ import annotations

import base64
import json
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._model.errors import JoulelabError
from ..plugin_utils._ansible.host_action import with_holder
from ..plugin_utils._ansible.meters import CONNECTION, HAS_COLLECTOR_AGENT
from ..plugin_utils._ansible.services import ServiceAction
from ..plugin_utils._meters import parts
from ..plugin_utils._meters.influx import addresses, server
from ..plugin_utils._meters.influx.database import Database
from ..plugin_utils._sweeping import state


def _url(text: str, variable: str, secure: bool) -> str:
    try:
        return parts.url(text, "https" if secure else "http")
    except JoulelabError:
        raise JoulelabError(f"{variable} must be like https://db.example.org:8086, with no login in it.") from None


class ActionModule(ServiceAction):
    WITHOUT_ROOT = "name another collector, or set influxdb_url"

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        result = self._apply_state(arguments, variables)
        if "database" in result:
            self.workspace.put(CONNECTION, result["database"])
        return result

    def _apply_state(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        service = {key: value for key, value in arguments["service"].items() if value != ""}
        access, lease = arguments["access"], with_holder(arguments["lease"])
        if arguments["state"] == "reachable":
            self._check(arguments, variables)
            return {} if access["url"] else self._reach(arguments["collector"], variables)
        if arguments["state"] == "compared":
            return self._compare(arguments, service, variables)
        if arguments["state"] == "absent":
            return self.influxdb(variables, "all", {**service, "state": "absent", "lease": lease})
        if arguments["state"] == "provisioned":
            hosts = [urlsplit(url).hostname for url in self._urls(arguments, variables)]
            return self._provision({**service, "hosts": hosts}, arguments["step"], variables)
        if lease and not access["url"]:
            result = self.influxdb(variables, "all", {**service, "lease": lease})
            found = {"url": result["url"], "node_url": result["url"], "on_collector": True}
            return {"changed": result["changed"], "database": {"name": service["database"], **found}}
        # This task has no_log, which would hide an error. So the first task that needs InfluxDB reports it.
        try:
            found = self._existing(access, bool(lease)) if access["url"] else self._on_collector(arguments, variables)
        except JoulelabError as error:
            found = {"url": "", "problem": str(error)}
        return {"database": {"name": service["database"], **found}}

    def _provision(self, service: dict[str, Any], step: str, variables: dict[str, Any]) -> dict[str, Any]:
        """If a self-signed certificate is needed, name a folder. The role makes one there, and calls again."""
        folder = self.workspace.path("certificate", ",".join(service["hosts"]))
        if (folder / "certificate.pem").exists() and "tls_key" not in service:
            service["tls_certificate"] = (folder / "certificate.pem").read_text()
            service |= {"tls_key": (folder / "key.pem").read_text(), "self_signed": True}
        result = self.influxdb(variables, step, service)
        if "wants_certificate" in result:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            names = list(map(server.alternative_name, result["wants_certificate"]))
            result["wants_certificate"] = {"folder": str(folder), "names": names}
        return result

    def _compare(self, arguments: dict[str, Any], service: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        """One login shows that the collector can be used, and attaches an InfluxDB that needs no provisioning."""
        agent: dict[str, Any] = {"unit": "joulelab-telegraf-collector", "state": "absent"}
        agent["runtime_dir"], login = f"{service['runtime_dir']}/collector", f"{service['home']}/credentials.json"
        options = None
        with suppress(JoulelabError):  # provisioning meets it again, in a task that shows its errors
            hosts = [urlsplit(url).hostname for url in self._urls(arguments, variables)]
            options = self.influxdb_options({**service, "hosts": hosts})
            self.expect("influxdb_service", dry_run=True, **options)
            self.expect("telegraf_service", dry_run=True, **agent)
            self.expect("read", path=login)
        try:
            self._check(arguments, variables)
            if arguments["access"]["url"]:
                return self._is_current(service, self._existing(arguments["access"], embedded=False))
            self._reach(arguments["collector"], variables)
        except JoulelabError as error:  # this task has no_log, so the plan's reports it
            host = variables["inventory_hostname"]
            self.workspace.put(state.REFUSALS, [*(self.workspace.get(state.REFUSALS, host) or []), str(error)], host)
        if found := self.brought("telegraf_service", dry_run=True, **agent):
            self.workspace.put(HAS_COLLECTOR_AGENT, bool(found["changed"] or found.get("unit", {}).get("installed")))
        found = self.brought("influxdb_service", dry_run=True, **options) if options else None
        if not found or found["changed"] or found.get("wants_package") or not self.is_settled(found.get("unit", {})):
            return {}
        if not (secrets := self.brought("read", path=login)):
            return {}
        return self._is_current(service, self._connection_with(json.loads(secrets["text"]), arguments, variables))

    def _check(self, arguments: dict[str, Any], variables: dict[str, Any]) -> None:
        """Refuses wrong addresses and missing logins before anything is changed."""
        if arguments["access"]["url"]:
            Database(name="", **self._existing(arguments["access"], embedded=False)).for_nodes()
        else:
            self._urls(arguments, variables)

    def _is_current(self, service: dict[str, Any], connection: dict[str, Any]) -> dict[str, Any]:
        self.workspace.put(state.INFLUXDB_IS_CURRENT, True)
        return {"database": {"name": service["database"], **connection}}

    def _reach(self, collector: str, variables: dict[str, Any]) -> dict[str, Any]:
        who = f"The collector {collector}"
        if not variables["groups"].get("collector"):
            who = "The group collector has no host, so this machine is to run InfluxDB, and it"
        try:
            self.log_in(variables)
        except AnsibleConnectionFailure as error:
            raise JoulelabError(
                f"{who} cannot be reached: {str(error).strip()}\nCheck its ansible_host and ssh."
            ) from None
        except JoulelabError as error:
            raise JoulelabError(f"{who} {error}") from None
        return {}

    def _urls(self, arguments: dict[str, Any], variables: dict[str, Any]) -> tuple[str, str]:
        service, access = arguments["service"], arguments["access"]
        ours, theirs = addresses.urls(variables, arguments["collector"], service["port"], service["tls"])
        urls = (
            _url(access["controller_url"] or ours, "influxdb_controller_url", service["tls"]),
            _url(access["node_url"] or theirs, "influxdb_node_url", service["tls"]),
        )
        if service["tls"] and (plain := next((url for url in urls if url.startswith("http:")), None)):
            raise JoulelabError(
                f"InfluxDB speaks HTTPS, but the inventory gives its address as {plain}. Write https:// in "
                "influxdb_controller_url and influxdb_node_url."
            )
        return urls

    def _existing(self, access: dict[str, Any], embedded: bool) -> dict[str, Any]:
        """An embedded Telegraf runs as the user who has the full login, so it may use that."""
        login = {key: str(access[key] or "") for key in ("username", "password", "token")}
        for_nodes = {key: str(access[f"node_{key}"] or "") for key in login}
        secure = any([*login.values(), *for_nodes.values()])
        return {
            "url": _url(access["url"], "influxdb_url", secure),
            "node_url": _url(access["node_url"] or access["url"], "influxdb_node_url", secure),
            "node_login": login if embedded and not any(for_nodes.values()) else for_nodes,
            "ca": access["ca"],
            **login,
        }

    def _on_collector(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        path = f"{arguments['service']['home']}/credentials.json"
        try:
            secrets = json.loads(base64.b64decode(self.module("ansible.legacy.slurp", variables, src=path)["content"]))
        except (JoulelabError, AnsibleConnectionFailure, ValueError) as error:
            raise JoulelabError(
                f"Cannot read InfluxDB's credentials on {arguments['collector']}: {str(error).rstrip('.')}. "
                "Check that the collector is up, and that provision.yml or the role influxdb has run; or set "
                "influxdb_url to an InfluxDB that you have."
            ) from None
        return self._connection_with(secrets, arguments, variables)

    def _connection_with(
        self, secrets: dict[str, str], arguments: dict[str, Any], variables: dict[str, Any]
    ) -> dict[str, Any]:
        url, node_url = self._urls(arguments, variables)
        if arguments["service"]["tls"] and "ca" not in secrets:
            raise JoulelabError(f"InfluxDB on {arguments['collector']} does not speak HTTPS yet. Run provision.yml.")
        return {
            "url": url,
            "node_url": node_url,
            "username": "admin",
            "password": secrets["admin"],
            "node_login": {"username": "node", "password": secrets["node"]},
            "ca": secrets.get("ca"),
            "on_collector": True,
        }
