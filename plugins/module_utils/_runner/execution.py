"""One window's work: made ready during the rest, then released and watched."""

from __future__ import annotations

import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator

from .._model.errors import JoulelabError
from .._model.experiment import Workload
from .._model.units import show_bytes
from .._model.window import WarmUp, Window
from .._system.drives import Drives
from .._system.processes import ProcessTree
from .._workloads import fio_job, intervals, pace, registry, steady
from .._workloads.base import Measured, Outcome, Place
from .gate import Gate, without_notices
from .observation import Observation
from .write_limit import WriteLimit

_FOR_MORE = "To let it write more, raise disk_write_speed in the experiment"


class TimeLimitError(JoulelabError):
    def __init__(self, limit_s: float, stuck: bool) -> None:
        super().__init__(f"the workload did not end within {limit_s:g} s" + (" and cannot be killed" if stuck else ""))
        self.stuck = stuck


def idle(window: Window, seconds: float, sysfs: Path, drives: Drives | None) -> None:
    observation, start = Observation(sysfs, drives), time.time()
    time.sleep(seconds)
    window.start, window.end, window.seconds = start, start + seconds, seconds
    observation.close(window)


class Execution:
    def __init__(self, workload: Workload, place: Place, processes: ProcessTree, cpus: list[int] | None) -> None:
        self._workload, self._place, self._processes, self._cpus = workload, place, processes, cpus
        self._kind = registry.KINDS[workload.kind]
        self._launch = self._kind.launch(workload.factors, workload.details, place)
        self._limit_s = registry.timeout_s(workload)
        warm_up_bytes, self._most_bytes = registry.write_limits(workload)
        self._warm_up_limit = WriteLimit(warm_up_bytes, processes.members)
        self._gate = Gate(place.work)
        self._process: subprocess.Popen | None = None
        self._warm_up: WarmUp | None = None
        self._failure: JoulelabError | None = None
        self._output = place.work / "output.txt"
        self._output.write_bytes(b"")

    def make_ready(self, meanwhile: Callable[[], None] | None) -> None:
        """fio sleeps through much of its start-up, which is time for other work."""
        process = self._start() if self._launch.gated_processes else None
        if meanwhile:
            meanwhile()
        if process:
            self._gate.await_arrival(process, self._launch.gated_processes, max(self._limit_s, 60))

    @contextmanager
    def warmed_up(self) -> Iterator[None]:
        """Under `steady`, runs the load until it is, and keeps it up while the caller waits for other hosts.

        A failure is raised by release(), so that those hosts are still met.
        """
        holding, began = None, time.monotonic()
        if self._launch.warms_up:
            output = self._place.work / "warm-up.txt"
            limit_s = self._limit_s + steady.setting(self._workload.factors, "steady_limit_s")
            try:
                process = self._processes.start(fio_job.argv(steady.WARM_UP), self._place.work, output, self._cpus)
                self._warm_up_limit.watch(process)
                self._wait(_waiter(process), limit_s, limit_s)
                was_ended = bool(self._warm_up_limit.reached_at)
                self._warm_up = steady.read(output, 0 if was_ended else process.returncode, time.monotonic() - began)
                if not was_ended:
                    holding = self._processes.start(fio_job.argv(steady.HOLD), self._place.work, output, self._cpus)
                    self._warm_up_limit.watch(holding)
            except JoulelabError as error:
                self._failure = error
        yield
        if holding and self._warm_up:
            holding.terminate()  # fio then flushes what it wrote
            try:
                self._wait(_waiter(holding), self._limit_s, self._limit_s)
            except TimeLimitError as error:
                self._failure = error
            self._warm_up["seconds"] = round(time.monotonic() - began, 3)

    def release(self, window: Window, sysfs: Path, drives: Drives | None) -> None:
        """Let it run to its end. Its figures go into the window."""
        if self._failure:
            raise self._failure
        factors = self._workload.factors
        pids = list(self._processes.members()) if self._most_bytes else []  # all wait at the gate
        limit = WriteLimit(self._most_bytes, lambda: pids)
        if self._process:
            limit.watch(self._process)
        observation, released_at = Observation(sysfs, drives), time.time()
        self._gate.open(self._launch.gated_processes)
        process = self._process or self._start()
        waiter = _waiter(process)
        ramp_s = factors.get("ramp_time_s", 0)
        if ramp_s:
            waiter.join(ramp_s)
            observation = Observation(sysfs, drives)
        self._wait(waiter, self._limit_s - ramp_s, self._limit_s)
        outcome = Outcome(self.output().decode(errors="replace"), process.returncode, released_at, time.time())
        outcome.at_write_limit = bool(limit.reached_at)
        notes = self._at_write_limit(limit.reached_at - released_at) if limit.reached_at else []
        if self._warm_up_limit.reached_at:
            notes.insert(0, f"the warm-up was ended at the bytes that the plan allows. {_FOR_MORE}")
        fields = self._kind.read(factors, self._workload.details, outcome)
        fields["notes"] = fields.get("notes", []) + notes
        if "window_s" in factors:
            fields["notes"] += _pad(fields, factors["window_s"])
        vars(window).update(fields, warm_up=self._warm_up)
        observation.close(window)
        if self._launch.logs_intervals:
            runtime_s = registry.demand(self._workload).least_s
            window.interval_bytes = intervals.read(self._place.work, runtime_s, fields["seconds"])

    def _at_write_limit(self, after_s: float) -> list[str]:
        """Returns the note for a run that was ended early. Raises if its figures would not be those of the workload."""
        factors, jobs = self._workload.factors, self._workload.details.get("jobs", [])
        allowed = show_bytes(round(self._most_bytes or 0))
        said = f"it was ended after {after_s:.1f} s, when it had written the {allowed} that the plan allows"
        if after_s <= factors.get("ramp_time_s", 0) + max((pace.seconds(job, "startdelay") for job in jobs), default=0):
            raise JoulelabError(f"{said}, within its ramp_time or a startdelay. {_FOR_MORE}")
        if "window_s" in factors:
            raise JoulelabError(f"{said}, and would have idled for the rest of its window. {_FOR_MORE}")
        return [f"{said}. {_FOR_MORE}"]

    def _wait(self, waiter: threading.Thread, seconds: float, limit_s: float) -> None:
        waiter.join(seconds)
        if waiter.is_alive():
            raise TimeLimitError(limit_s, stuck=not self._processes.end())

    def output(self) -> bytes:
        return without_notices(self._output.read_bytes())

    def close(self) -> None:
        if self._process:
            self._processes.end()
            self._process.poll()
        self._gate.close()

    def _start(self) -> subprocess.Popen:
        self._process = self._processes.start(self._launch.argv, self._place.work, self._output, self._cpus)
        return self._process


def _waiter(process: subprocess.Popen) -> threading.Thread:
    """Popen.wait polls when it is given a timeout. A thread can sleep through the whole window."""
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    return waiter


def _pad(fields: Measured, window_s: float) -> list[str]:
    """Idles to the window's end. Returns notes."""
    fields["end"] = max(fields["end"], fields["start"] + window_s)
    time.sleep(min(window_s, max(0, fields["end"] - time.time())))
    late = fields["seconds"] > window_s * 1.01
    return [f"the work took {fields['seconds']:.1f} s, longer than its window of {window_s:g} s"] if late else []
