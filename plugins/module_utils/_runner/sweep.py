"""Works through a node's steps. Everything but the workload happens in the rests."""

from __future__ import annotations

import copy
import dataclasses
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Callable

from .._bundle import journal
from .._knobs.costly import CostlyChanges
from .._model.errors import JoulelabError
from .._model.experiment import Factors, Workload
from .._model.job import Job
from .._model.network import is_remote, without_route
from .._model.plan import Setting, Step, workloads_by_disk
from .._model.tuning import STAGE
from .._model.window import JournalRecord, Window
from .._system import command, daemons
from .._system.disk_counters import DiskCounters
from .._system.drives import Drives, pools
from .._system.stacks import registry as stacks
from .._system.stacks.base import Machine
from .._targets import standby
from .._targets.local_disk import LocalDisk
from .._workloads import calibration
from .._workloads.base import Place
from . import long_rest, original, reboots, wire
from .counters import WindowCounters
from .error_watch import ErrorWatch
from .local_run import LocalRun
from .paths import RunnerPaths
from .progress import Failures, StepCounter
from .recorder import CLOCK_EVERY_S, Recorder
from .run import SETTLE_S, Host, Run

if TYPE_CHECKING:
    from .network.coordinator import Coordinator
    from .network.server import ShareServer

_CLOCK_NEEDS_S = 2


class Sweep:
    def __init__(
        self, paths: RunnerPaths, job: Job, recorder: Recorder, progress: StepCounter, failures: Failures, boot: int
    ) -> None:
        self._paths, self._job, self._recorder = paths, job, recorder
        self._progress, self._failures = progress, failures
        self._costly = CostlyChanges(f"{job.attempt}.{boot + 1}" if job.boots else job.attempt)
        self._host = Host(paths, Path(job.sysfs), job.rest_s)
        self._host.begin_rest(max(SETTLE_S, job.rest_s))
        self._errors = ErrorWatch(job, self._host.processes.end)
        self._is_share = bool(job.wiring and job.node in job.wiring["shares"])
        own = {} if self._is_share else job.disks  # only the clients reach a share
        used = dict.fromkeys(step.disk for step in job.steps if step.disk and step.belongs_to(job.node))
        local = workloads_by_disk(job.node, [step for step in job.steps if not self._is_remote(step)], job.workloads)
        self._disks = {name: LocalDisk(job, name, own[name], local.get(name, [])) for name in used if name in own}
        self._counters = {name: DiskCounters.under(Path(disk["directory"])) for name, disk in own.items()}
        self._spindles = standby.spindles(own, self._host.sysfs)
        self._pools = [] if self._is_share else pools(self._host.sysfs, (disk["directory"] for disk in own.values()))
        self._coordinator: Coordinator | None = None
        self._share_server: ShareServer | None = None

    def run(self, last: bool) -> None:
        """Takes all steps. `last` is false if a reboot follows."""
        job = self._job
        served = [step._replace(turn=None, disk=None) for step in job.steps if self._serves(step)]
        scratch = [disk.path for disk in self._disks.values()]
        paused = daemons.disturbers() if job.pause_daemons else []
        if paused:
            self._recorder.add(JournalRecord(type="paused", node=job.node, units=paused))
        self._settings = original.save(self._paths, dataclasses.replace(job, steps=job.steps + served), scratch, paused)
        self._barrier = wire.Barrier(job.node, job.meeting, wire.CONNECT_S + reboots.allowance_s(job))
        if job.wiring:
            from .network import coordinator, server  # late, since a local sweep need not hold them in memory

            if address := job.wiring["listens"]:
                self._share_server = server.ShareServer(job, job.wiring, address, self._recorder)
            self._coordinator = coordinator.Coordinator(self._paths, job, job.wiring, self._host)
        self._recorder.add_clock()
        for step in job.steps:
            if step.type == "precondition" and step.belongs_to(job.node):
                self._precondition(step)
        self._lay_out()
        try:
            for step in (step for step in job.steps if step.type != "precondition"):
                if step.belongs_to(job.node):
                    self._take(step)
                else:
                    self._wait_through(step)
        finally:
            self._host.break_off()
        self._host.finish_rest()  # the last run's tail is measured in its rest too
        self._recorder.add_clock()
        if self._coordinator:
            self._coordinator.close(for_now=not last)

    def _is_remote(self, step: Step) -> bool:
        return step.workload is not None and is_remote(self._job.workloads[step.workload].factors)

    def _serves(self, step: Step) -> bool:
        """Whether it is the turn of a share that has this node among its servers."""
        return bool(self._job.wiring and step.turn in self._job.wiring["callers"])

    def _precondition(self, step: Step) -> None:
        window = self._open(step, {})
        window.start = time.time()
        self._recorder.add(journal.record_of(window))
        self._recorder.persist()
        try:
            window.write_bytes = self._disks[str(step.disk)].precondition()
            window.status, window.message, window.end = "ok", None, time.time()
        except (JoulelabError, OSError) as error:
            window.status, window.message = "failed", str(error)
            self._failures.given_up[str(step.disk)] = f"the disk could not be preconditioned: {error}"
        self._recorder.add(journal.record_of(window))
        self._progress.finished(step, window)

    def _lay_out(self) -> None:
        self._recorder.publish(kind="fill")
        working = [self._paths.state]
        for name, disk in self._disks.items():
            if name not in self._failures.given_up and not self._settings.will_format(name):
                with suppress(JoulelabError, OSError):  # each run tries again, and is journalled with the reason
                    disk.lay_out(self._paths.work)
                    working.append(disk.path)
        # What other programs wrote just before, as in provisioning, would be written back inside some window.
        with suppress(JoulelabError):
            command.run("sync", "--file-system", *working)
        self._barrier.meet()  # the meter sees the others' disks at work too
        self._host.rested_at = max(self._host.rested_at, time.monotonic() + self._job.rest_s)

    def _wait_through(self, step: Step) -> None:
        """Waits through another node's turn with our settings as found, since the meter sees us too."""
        if self._share_server and self._serves(step):
            self._share_server.check = self._serve_under(self._job.settings[step.setting])
        else:
            self._settings.reset()
        self._recorder.persist()
        self._barrier.meet()
        self._barrier.meet()
        self._host.begin_rest()
        self._progress.passed(step)

    def _serve_under(self, setting: Setting) -> Callable[[], None]:
        """Returns the check for the end of the window. It fails the share's run if the setting did not take."""
        window = Window("run", 0, self._job.node)
        with suppress(JoulelabError, OSError):
            self._settings.apply(setting, window)
        return partial(self._settings.check, setting, window)

    def _open(self, step: Step, factors: Factors) -> Window:
        """Returns the step's window, as it is to be journalled if the runner is killed."""
        self._progress.starting(step)
        window = Window(step.type, step.run, self._job.node, step.disk, factors, step.repetition, self._job.attempt)
        window.status, window.message = "interrupted", "it was cut short"
        return window

    def _take(self, step: Step) -> None:
        setting, disk = self._job.settings[step.setting], self._disks.get(step.disk or "")
        workload = None if step.workload is None else self._job.workloads[step.workload]
        window = self._open(step, {**(workload.factors if workload else {}), **setting.factors})
        if step.type == "calibration":
            del window.factors["load_percent"]
        run = None
        try:
            try:
                run = self._prepare(step, window, setting, workload, disk)
                if window.status == "interrupted":
                    self._host.finish_rest()
                    self._note_maintenance(window)
                if run:
                    run.warm_up()
            except (JoulelabError, OSError) as error:
                self._failures.record(window, disk, error)
                self._recorder.persist()
            self._barrier.meet()
            if window.status == "interrupted":
                self._measure(step, window, setting, run, disk)
        finally:
            if run:
                run.close()
                window.output = self._recorder.keep_output(window.run, run.output())
        self._errors.conclude(window, self._settings.reset)
        if workload:
            calibration.learn(self._job.maxima, workload, window)
        self._conclude(step, window)

    def _prepare(
        self, step: Step, window: Window, setting: Setting, workload: Workload | None, disk: LocalDisk | None
    ) -> Run | None:
        """Applies the setting and prepares the run. Returns None for a window with no load, or one that is skipped."""
        network = self._coordinator if self._is_remote(step) or self._is_share else None
        given_up = self._failures.given_up.get(step.disk or "")
        if obstacle := given_up or (network and network.obstacle(step.disk, workload)):
            window.status, window.message = "skipped", obstacle
            return None
        if not self._errors.admits(window, setting):
            return None
        self._recorder.add(journal.record_of(window))
        apply = partial(self._apply, window, setting, disk)
        if not workload or window.factors.get("load_percent") == 0:
            apply()
            return None
        # Other knobs are set while fio starts. But CPUs must be online to confine it to, and a disk as it will find it.
        early = bool(setting.affinity or network) or self._settings.precede_the_workload()
        if early:
            apply()
        place = Place(self._paths.work, cpus=setting.affinity)
        if "load_percent" in window.factors:
            window.target_operations_per_s, reads, writes = calibration.target(self._job.maxima, workload, window)
            place.rate_bytes_per_s = (reads, writes)
        if network and step.disk:
            run: Run = network.run(step, workload, window, disk, place)
        else:
            run = LocalRun(self._host, without_route(workload), window, disk, place)
        try:
            run.prepare(meanwhile=None if early else apply)
        except BaseException:
            run.close()
            raise
        return run

    def _apply(self, window: Window, setting: Setting, disk: LocalDisk | None) -> None:
        self._settings.apply(setting, window)
        if self._costly.enter(setting, window.disk):
            if disk:
                disk.lay_out(self._paths.work)
            self._host.begin_rest()
        if STAGE in setting.factors and self._spindles:
            long_rest.wake(self._spindles)  # or a tuning's trials would differ by how long the drives had rested
            self._host.begin_rest()
        window.stints = self._costly.names(window.disk)
        fits_in_rest = self._host.rested_at - time.monotonic() > _CLOCK_NEEDS_S
        self._recorder.add_clock(unless_within_s=CLOCK_EVERY_S * (1 if fits_in_rest else 6))
        self._recorder.persist()

    def _measure(self, step: Step, window: Window, setting: Setting, run: Run | None, disk: LocalDisk | None) -> None:
        drives, done = Drives(self._host.sysfs, self._counters, disk.counters if disk else None), copy.copy(window)
        try:
            if run:
                with self._errors.counting():
                    run.release(done, drives)
            elif step.type == "rest":
                long_rest.take(step, done, self._spindles, partial(self._count_idle, done, drives), self._errors.sleep)
            else:
                self._idle(done, drives)
            self._note_maintenance(done)
            self._settings.check(setting, window)
            if disk:
                disk.check_present()
        except (JoulelabError, OSError) as error:
            self._failures.record(window, disk, error)
        else:  # only now, so that a failed run has no figures
            vars(window).update(vars(done), status="ok", message=None)
            self._failures.record(window, disk, None)

    def _idle(self, window: Window, drives: Drives) -> None:
        """Measures a baseline, or a run with a load of 0%."""
        is_baseline = window.type == "idle"
        seconds = self._job.idle_s if is_baseline else window.factors["runtime_s"]
        if not is_baseline:
            window.bytes = window.operations = window.target_operations_per_s = 0
        before = self._disk_power() if is_baseline and not self._is_share else {}
        self._count_idle(window, drives, seconds)
        if before:
            window.disk_power = {name: standby.between(before[name], now) for name, now in self._disk_power().items()}

    def _count_idle(self, window: Window, drives: Drives, seconds: float) -> None:
        network = self._coordinator if self._is_share else None
        with self._errors.counting():
            close = network.open_baseline() if network else WindowCounters(self._host.sysfs, drives).close
            start = time.time()
            self._errors.sleep(seconds)
            window.start, window.end, window.seconds = start, start + seconds, seconds
            close(window)

    def _disk_power(self) -> dict[str, str]:
        return {each.label: standby.power_state(each.device) for each in self._spindles}

    def _note_maintenance(self, window: Window) -> None:
        if self._pools:
            window.maintenance = sorted({*window.maintenance, *stacks.maintenance(self._pools, Machine())})

    def _conclude(self, step: Step, window: Window) -> None:
        self._host.note_teardown(window)
        self._recorder.add(journal.record_of(window))
        self._barrier.meet()  # the others' windows may still be open
        since_end_s = max(0, time.time() - window.end) if window.end and not self._barrier.peers else 0
        self._host.begin_rest(self._job.rest_s - min(since_end_s, 1))
        self._progress.finished(step, window)
        if notes := self._host.tear_down():  # the last record of a run counts
            window.notes += notes
            self._recorder.add(journal.record_of(window))
