"""Leads the clients through a run against this node's disk, or against a share."""

from __future__ import annotations

import pwd
import shutil
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Iterator

from ..._model.errors import JoulelabError
from ..._model.experiment import Workload
from ..._model.job import Job
from ..._model.network import Wiring, without_route
from ..._model.plan import Step, workloads_by_disk
from ..._model.window import Window
from ..._system.drives import Drives
from ..._targets.base import Target
from ..._targets.mounted import space_needed
from ..._targets.network.base import Export, Guest
from ..._targets.network.registry import TRANSPORTS
from ..._workloads.base import Place
from .. import peers
from ..paths import RunnerPaths
from . import leftovers, merging, wire
from .load import Done
from .witness import Seen, Witness

_NOTICE_S = 0.3  # for the word to reach every client before the moment that it names
_HANGS_IN_A_ROW = 2
_NO_LOGIN = "nobody can log in to the share's server, so its caches were not emptied, and its disks and link not seen"


class Conductor:
    def __init__(self, paths: RunnerPaths, job: Job, wiring: Wiring) -> None:
        self._paths, self._job, self._wiring = paths, job, wiring
        self._lines: dict[str, wire.Line] = {}
        self._lost: dict[str, str] = {}  # by host, why
        self._hangs: Counter[tuple[str | None, str]] = Counter()
        deadline = time.monotonic() + peers.GATHER_S
        for name, address in {**wiring["clients"], **wiring["servers"]}.items():
            try:
                self._lines[name] = wire.dial(job.node, name, address, wiring["token"], wiring["patience_s"], deadline)
            except wire.LostError as error:
                self._lost[name] = str(error)

    def obstacle(self, disk: str | None, workload: Workload | None) -> str | None:
        """Why a step is left for a resumed sweep. Those that need neither the lost host nor the hung mount go on."""
        needed = [*self._wiring["servers"], *(self._clients_of(workload) if workload else ())]
        if workload and self._hangs[disk, workload.factors["via"]] >= _HANGS_IN_A_ROW:
            return f"{workload.factors['via']} was given up, as its mount hung {_HANGS_IN_A_ROW} times in a row"
        return next((self._lost[name] for name in needed if name in self._lost), None)

    def _clients_of(self, workload: Workload) -> list[str]:
        return list(self._wiring["clients"])[: workload.factors["client_hosts"]]

    def ask(self, requests: dict[str, dict[str, Any]]) -> list[Any]:
        """Sends each host its request, and then waits for all, also when one has failed."""
        self.tell(requests)
        return self.gather(list(requests))

    def tell(self, requests: dict[str, dict[str, Any]]) -> None:
        for name, request in requests.items():
            with suppress(wire.LostError, KeyError):  # gather() says so
                self._lines[name].send(**request)

    def gather(self, names: list[str]) -> list[Any]:
        results, errors = [], []
        for name in names:
            try:
                if name in self._lost:
                    raise wire.LostError(self._lost[name])
                results.append(self._lines[name].answer())
            except JoulelabError as error:
                errors.append(self._noted(name, error))
        if errors:
            raise errors[0]
        return results

    def _noted(self, name: str, error: JoulelabError) -> JoulelabError:
        if isinstance(error, wire.LostError) and name in self._lines:
            self._lost[name] = str(error)
            self._lines.pop(name).socket.close()
        return error

    def clock_offset(self, name: str) -> tuple[float, float]:
        try:
            return self._lines[name].clock_offset()
        except wire.LostError as error:
            raise self._noted(name, error) from None

    def prepare(self, step: Step, window: Window, place: Place, target: Target) -> RemoteRun:
        workload = self._job.workloads[step.workload or 0]
        run = RemoteRun(self, self._paths, workload, self._clients_of(workload), list(self._wiring["servers"]))
        try:
            self._make_ready(run, step, window, place, target)
        except BaseException as error:
            self.ended(step.disk, workload, error)
            run.close(asking=isinstance(error, Exception))
            raise
        return run

    def ended(self, disk: str | None, workload: Workload, error: BaseException | None) -> None:
        key = disk, workload.factors["via"]
        self._hangs[key] = self._hangs[key] + 1 if isinstance(error, wire.RefusedError) and error.hung else 0

    def _make_ready(self, run: RemoteRun, step: Step, window: Window, place: Place, target: Target) -> None:
        workload, directory, sources = run.workload, None, {}
        addresses = [self._lines[name].address for name in run.clients]
        if self._job.node not in self._wiring["shares"]:
            target.lay_out(place.work)
            directory = target.path / f"export-{workload.factors['via']}"
            sources = self._export(run, step, directory)
        rate = [each / len(run.clients) for each in place.rate_bytes_per_s or ()]
        request = {"verb": "prepare", "step": step, "factors": window.factors, "rate": rate}
        run.wrote = any(self.ask({name: {**request, "source": sources.get(name, [])} for name in run.clients}))
        warm = workload.factors.get("cache") == "warm"
        self.ask({name: {"verb": "prepare", "clients": addresses, "warm": warm} for name in run.servers})
        if directory:
            run.witness = self._job.node, Witness(Path(self._job.sysfs), addresses)
            run.witness[1].empty_caches(directory, keep=warm)
            target.arm(workload)

    def _export(self, run: RemoteRun, step: Step, directory: Path) -> dict[str, list[Any]]:
        """Returns what each client is to mount."""
        job, serving, via = self._job, self._wiring["serving"], run.workload.factors["via"]
        try:
            account = pwd.getpwnam(serving["account"])
        except KeyError:
            raise JoulelabError(f"there is no account {serving['account']}; run provision.yml") from None
        directory.mkdir(0o700, exist_ok=True)
        shutil.chown(directory, account.pw_uid, account.pw_gid)
        initiators = self.ask({name: {"verb": "hello"} for name in run.clients})
        lines = [self._lines[name] for name in run.clients]
        guests = [
            Guest(name=line.name, address=line.address, server_address=line.own_address, initiator=initiator)
            for line, initiator in zip(lines, initiators)
        ]
        alike = [w for w in workloads_by_disk(job.node, job.steps, job.workloads)[step.disk] if w.factors["via"] == via]
        what = Export(
            via=via,
            directory=str(self._paths.state.resolve() / "export"),
            memory=str(self._paths.memory),
            guests=guests,
            bytes_each=space_needed(list(map(without_route, alike))),
            token=self._wiring["token"],
            serving=serving,
        )
        leftovers.export(self._paths, what, directory)
        return {guest["name"]: [*TRANSPORTS[via].source(what, guest), serving["account"]] for guest in guests}

    def watch_idle(self, window: Window, seconds: float) -> None:
        """A share's baseline. This machine is only a client, so nothing of its own goes into the window."""
        servers = list(self._wiring["servers"])
        self.ask({name: {"verb": "open"} for name in servers})
        window.start, window.seconds = time.time(), seconds
        window.end = window.start + seconds
        time.sleep(seconds)
        merging.add_servers(window, dict(zip(servers, self.ask({name: {"verb": "close"} for name in servers}))))
        window.device_unchecked = None

    def close(self, for_now: bool) -> None:
        self.tell({name: {"verb": "bye", "for_now": for_now} for name in self._lines})
        for line in self._lines.values():
            line.socket.close()


class RemoteRun:
    """Stands where an Execution does for a local disk."""

    def __init__(
        self, conductor: Conductor, paths: RunnerPaths, workload: Workload, clients: list[str], servers: list[str]
    ) -> None:
        self._conductor, self._paths = conductor, paths
        self.workload, self.clients, self.servers = workload, clients, servers
        self.witness: tuple[str, Witness] | None = None
        self.wrote = False
        self._reports: list[Done] = []
        self._under_way = False
        self._failure: JoulelabError | None = None

    @contextmanager
    def warmed_up(self) -> Iterator[None]:
        """A failure is raised by release(), so that the other nodes are still met."""
        try:
            if self.workload.factors.get("steady"):
                self._conductor.ask({name: {"verb": "warm_up"} for name in self.clients})
        except JoulelabError as error:
            self._failure = error
        yield

    def release(self, window: Window, _sysfs: Path, drives: Drives) -> None:
        try:
            self._work(window, drives)
        except JoulelabError as error:
            self._conductor.ended(window.disk, self.workload, error)
            raise
        self._conductor.ended(window.disk, self.workload, None)

    def _work(self, window: Window, drives: Drives) -> None:
        if self._failure:
            raise self._failure
        conductor = self._conductor
        before = [conductor.clock_offset(name) for name in self.clients]
        conductor.ask({name: {"verb": "pause"} for name in self.clients})
        at, ramp_s = time.time() + _NOTICE_S, self.workload.factors.get("ramp_time_s", 0)
        self._under_way = True
        conductor.tell({name: {"verb": "go", "at": at + offset[0]} for name, offset in zip(self.clients, before)})
        time.sleep(max(0, at + ramp_s - _NOTICE_S / 3 - time.time()))
        conductor.tell({name: {"verb": "open"} for name in self.servers})
        if self.witness:
            self.witness[1].open(drives)
        try:
            self._reports = conductor.gather([*self.servers, *self.clients])[len(self.servers) :]
        except JoulelabError:
            self._under_way = False
            raise
        self._under_way = False
        seen: dict[str, Seen] = {self.witness[0]: self.witness[1].close()} if self.witness else {}
        seen.update(zip(self.servers, conductor.ask({name: {"verb": "close"} for name in self.servers})))
        after = [conductor.clock_offset(name) for name in self.clients]
        merging.add_clients(window, self._reports, list(map(merging.Offset.between, before, after)))
        merging.add_servers(window, seen)
        if not seen:
            window.device_unchecked = _NO_LOGIN

    def output(self) -> bytes:
        return merging.output(self._reports)

    def close(self, asking: bool = True) -> None:
        """A runner that is told to stop asks nobody: its clients notice that it has gone, and clear up."""
        if asking and not self._under_way:
            with suppress(JoulelabError):
                self._conductor.ask({name: {"verb": "finish"} for name in self.clients})
        leftovers.withdraw(self._paths)
