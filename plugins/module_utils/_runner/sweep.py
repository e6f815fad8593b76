"""Works through a node's steps. Everything but the workload happens in the rests."""

from __future__ import annotations

import copy
import dataclasses
import shutil
import time
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Callable

from .._bundle import journal
from .._knobs.stints import Stints
from .._model.errors import JoulelabError
from .._model.experiment import Factors, Workload
from .._model.job import Job
from .._model.network import is_remote, without_route
from .._model.plan import Setting, Step
from .._model.window import JournalRecord, Window
from .._system import command, daemons
from .._system.disk_counters import DiskCounters
from .._system.drives import Drives
from .._system.processes import ProcessTree
from .._targets import standby
from .._targets.base import Target
from .._targets.registry import TARGETS
from .._workloads import calibration
from .._workloads.base import DISK_LINK, Place
from . import execution, original, reboots
from .chores import Chores
from .failures import Failures
from .logbook import Logbook
from .paths import RunnerPaths
from .peers import Peers
from .progress import Progress

if TYPE_CHECKING:
    from .network.conductor import Conductor, RemoteRun
    from .network.witness import ShareServer

_SETTLE_S = 1.0  # for the login that started us to end
_CLOCK_EVERY_S = 600
_CLOCK_NEEDS_S = 2


class Sweep:
    def __init__(
        self, paths: RunnerPaths, job: Job, logbook: Logbook, progress: Progress, failures: Failures, leg: int
    ) -> None:
        self._paths, self._job, self._logbook = paths, job, logbook
        self._sysfs = Path(job.sysfs)
        self._progress, self._failures = progress, failures
        self._stints = Stints(f"{job.attempt}.{leg + 1}" if job.boots else job.attempt)
        self._processes = ProcessTree(paths.memory, "workload")
        self._chores = Chores(paths.work, self._processes, job.rest_s)
        used = dict.fromkeys(step.disk for step in job.steps if step.belongs_to(job.node))
        self._is_share = bool(job.wiring and job.node in job.wiring["shares"])
        local = dataclasses.replace(job, steps=[step for step in job.steps if not self._is_remote(step)])
        self._targets = {name: TARGETS["share" if self._is_share else "local"](local, name) for name in used if name}
        disks = {} if self._is_share else job.disks
        self._disks = {name: DiskCounters.under(Path(disk["directory"])) for name, disk in disks.items()}
        self._conductor: Conductor | None = None
        self._share_server: ShareServer | None = None
        self._rested_at = time.monotonic() + max(_SETTLE_S, job.rest_s)
        self._clock_read_at = float("-inf")

    def run(self, last: bool) -> None:
        """`last` is false if a reboot follows."""
        job = self._job
        self._furnish_work_dir()
        served = [step._replace(turn=None, disk=None) for step in job.steps if self._serves(step)]
        scratch = [] if self._is_share else [target.path for target in self._targets.values()]
        if job.pause_daemons and (units := daemons.disturbers()):
            self._logbook.add(JournalRecord(type="paused", node=job.node, units=units))
        self._settings = original.save(self._paths, dataclasses.replace(job, steps=job.steps + served), scratch)
        self._peers = Peers(job.node, job.meeting, 2 * reboots.LONGEST_S if job.boots else 0)
        self._join_the_network()
        self._read_clock()
        own = [step for step in self._job.steps if step.belongs_to(self._job.node)]
        for step in (step for step in own if step.type == "precondition"):
            self._precondition(step)
        self._lay_out()
        for step in (step for step in self._job.steps if step.type != "precondition"):
            if step.belongs_to(self._job.node):
                self._take(step)
            else:
                self._sit_out(step)
        time.sleep(max(0, self._rested_at - time.monotonic()))  # the last run's tail is measured in its rest too
        self._read_clock()
        if self._conductor:
            self._conductor.close(for_now=not last)

    def _join_the_network(self) -> None:
        job = self._job
        if job.wiring:  # imported late, since a local sweep need not hold them in memory
            from .network import conductor, witness

            if address := job.wiring["listens"]:
                self._share_server = witness.ShareServer(job.node, address, job.wiring, self._sysfs, self._logbook.add)
            self._conductor = conductor.Conductor(self._paths, job, job.wiring)

    def _is_remote(self, step: Step) -> bool:
        return step.workload is not None and is_remote(self._job.workloads[step.workload].factors)

    def _serves(self, step: Step) -> bool:
        """Whether it is the turn of a share that has this node among its servers."""
        return bool(self._job.wiring and step.turn in self._job.wiring["callers"])

    def _furnish_work_dir(self) -> None:
        shutil.rmtree(self._paths.work, ignore_errors=True)
        self._paths.work.mkdir()
        for path in (self._paths.job_dir / "files").glob("*"):
            (self._paths.work / path.name).symlink_to(path)

    def _precondition(self, step: Step) -> None:
        window = self._open(step, {})
        window.start = time.time()
        self._logbook.add(journal.record_of(window))
        self._logbook.persist()
        try:
            window.write_bytes = self._targets[str(step.disk)].precondition()
            window.status, window.message, window.end = "ok", None, time.time()
        except (JoulelabError, OSError) as error:
            window.status, window.message = "failed", str(error)
            self._failures.given_up[step.disk] = f"the disk could not be preconditioned: {error}"
        self._logbook.add(journal.record_of(window))
        self._progress.finished(step, window)

    def _lay_out(self) -> None:
        self._progress.filling()
        usable = {name: target for name, target in self._targets.items() if name not in self._failures.given_up}
        working = [self._paths.state]
        for target in (target for name, target in usable.items() if not self._settings.will_format(name)):
            with suppress(JoulelabError, OSError):  # each run tries again, and is journalled with the reason
                target.lay_out(self._paths.work)
                working.append(target.path)
        # What other programs wrote just before, as in provisioning, would be written back inside some window.
        with suppress(JoulelabError):
            command.run("sync", "--file-system", *working)
        self._peers.meet()  # the meter sees the others' disks at work too
        self._rested_at = max(self._rested_at, time.monotonic() + self._job.rest_s)

    def _sit_out(self, step: Step) -> None:
        """Another node's turn: wait as we were found, since the meter sees us too."""
        if self._share_server and self._serves(step):
            self._share_server.check = self._serve_under(self._job.settings[step.setting])
        else:
            self._settings.restore(costly_too=False)
        self._logbook.persist()
        self._peers.meet()
        self._peers.meet()
        self._rested_at = time.monotonic() + self._job.rest_s
        self._progress.passed(step)

    def _serve_under(self, setting: Setting) -> Callable[[], None]:
        """Returns the check for the end of the window. It fails the share's run if the setting did not take."""
        window = Window("run", 0, self._job.node)
        with suppress(JoulelabError, OSError):
            self._settings.apply(setting, window)
        return partial(self._settings.check, setting, window)

    def _open(self, step: Step, factors: Factors) -> Window:
        """The record that stands if we are cut off."""
        self._progress.starting(step)
        window = Window(step.type, step.run, self._job.node, step.disk, factors, step.repetition, self._job.attempt)
        window.status, window.message = "interrupted", "cut short"
        return window

    def _take(self, step: Step) -> None:
        setting, target = self._job.settings[step.setting], self._targets.get(step.disk or "")
        workload = None if step.workload is None else self._job.workloads[step.workload]
        window = self._open(step, {**(workload.factors if workload else {}), **setting.factors})
        if step.type == "calibration":
            del window.factors["load_percent"]
        work = None
        try:
            try:
                work = self._prepare(step, window, setting, workload, target)
            except (JoulelabError, OSError) as error:
                self._failures.record(window, target, error)
                self._logbook.persist()
            if window.status == "interrupted":
                time.sleep(max(0, self._rested_at - time.monotonic()))
            with work.warmed_up() if work else nullcontext():
                self._peers.meet()
            if window.status == "interrupted":
                self._measure(window, setting, work, target)
        finally:
            if work:
                work.close()
                window.output = self._logbook.keep_output(window.run, work.output())
        if workload:
            calibration.learn(self._job.maxima, workload, window)
        self._conclude(step, window)

    def _prepare(
        self, step: Step, window: Window, setting: Setting, workload: Workload | None, target: Target | None
    ) -> execution.Execution | RemoteRun | None:
        conductor = self._conductor if self._is_remote(step) or self._is_share else None
        if obstacle := self._failures.given_up.get(window.disk) or (
            conductor and conductor.obstacle(step.disk, workload)
        ):
            window.status, window.message = "skipped", obstacle
            return None
        self._logbook.add(journal.record_of(window))
        settle = partial(self._settle, window, setting)
        if not workload or window.factors.get("load_percent") == 0:
            settle()
            return None
        # Other knobs are set while fio starts. But CPUs must be online to confine it to, and a disk as it will find it.
        early = bool(setting.affinity or conductor) or self._settings.precede_the_workload()
        if early:
            settle()
        place = Place(self._paths.work)
        if "load_percent" in window.factors:
            window.target_operations_per_s, reads, writes = calibration.target(self._job.maxima, workload, window)
            place.rate_bytes_per_s = (reads, writes)
        if conductor and target:
            time.sleep(max(0, self._rested_at - time.monotonic()))  # the tail of the run before is being measured
            window.chores_at.append(time.time())
            run = conductor.prepare(step, window, place, target)
            rest_s = self._job.rest_s if run.wrote else min(self._job.rest_s, _SETTLE_S)
            self._rested_at = time.monotonic() + rest_s
            return run
        workload, laid_out = without_route(workload), False
        if target:
            target.lay_out(place.work)
            laid_out = self._chores.set_up(workload, window, target, self._rested_at)
            (place.work / DISK_LINK).unlink(missing_ok=True)
            (place.work / DISK_LINK).symlink_to(target.prepare(workload, window))
        work = execution.Execution(workload, place, self._processes, setting.affinity)
        try:
            work.make_ready(meanwhile=None if early else settle)
            if laid_out:
                self._rested_at = time.monotonic() + self._job.rest_s
            if target:
                target.arm(workload)
        except BaseException:
            work.close()
            raise
        return work

    def _settle(self, window: Window, setting: Setting) -> None:
        self._settings.apply(setting, window)
        if self._stints.enter(setting, window.disk):
            if window.disk:
                self._targets[window.disk].lay_out(self._paths.work)
            self._rested_at = time.monotonic() + self._job.rest_s
        window.stints = self._stints.names(window.disk)
        now = time.monotonic()
        if now - self._clock_read_at > _CLOCK_EVERY_S * (1 if self._rested_at - now > _CLOCK_NEEDS_S else 6):
            self._read_clock()
        self._logbook.persist()

    def _measure(
        self, window: Window, setting: Setting, work: execution.Execution | RemoteRun | None, target: Target | None
    ) -> None:
        drives, done = Drives(self._sysfs, self._disks, target.counters if target else None), copy.copy(window)
        try:
            if work:
                work.release(done, self._sysfs, drives)
            elif self._conductor and self._is_share:
                self._conductor.watch_idle(done, window.factors.get("runtime_s", self._job.idle_s))
            elif window.type == "idle":
                before = self._disk_power()
                execution.idle(done, self._job.idle_s, self._sysfs, drives)
                done.disk_power = {n: now if now == before[n] else "changed" for n, now in self._disk_power().items()}
            else:
                execution.idle(done, window.factors["runtime_s"], self._sysfs, drives)
            if not work and window.type != "idle":
                done.bytes = done.operations = done.target_operations_per_s = 0
            self._settings.check(setting, window)
            if target:
                target.check_present()
        except (JoulelabError, OSError) as error:
            self._failures.record(window, target, error)
        else:  # only now, so that a failed run has no figures
            vars(window).update(vars(done), status="ok", message=None)
            self._failures.record(window, target, None)

    def _disk_power(self) -> dict[str, str]:
        spinning = {name: disk for name, disk in self._job.disks.items() if standby.spins(disk)}
        return {name: standby.power_state(str(disk["device"])) for name, disk in spinning.items()}

    def _conclude(self, step: Step, window: Window) -> None:
        self._chores.note(window)
        self._logbook.add(journal.record_of(window))
        self._peers.meet()  # the others' windows may still be open
        since_end_s = max(0, time.time() - window.end) if window.end and not self._peers else 0
        self._rested_at = time.monotonic() - min(since_end_s, 1) + self._job.rest_s
        self._progress.finished(step, window)
        if self._chores.clear(self._rested_at):
            self._rested_at = time.monotonic() + self._job.rest_s

    def _read_clock(self) -> None:
        if self._job.clock_url:
            self._clock_read_at = time.monotonic()
            self._logbook.add_clock(self._job.node, self._job.clock_url)
