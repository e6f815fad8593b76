"""How long a provisioned node waits for its first baseline."""

from __future__ import annotations

import os
import resource
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from support import ansible
from support.node import write_experiment

from . import Result
from .checkouts import BESIDE, THIS, Checkout
from .containers import lab, windows

_ROUNDS = 5
_STARTED = "The nodes work on by themselves"


def _ping(inventory: Path) -> tuple[float, float]:
    """Seconds, and the controller's CPU seconds."""
    began, before = time.time(), resource.getrusage(resource.RUSAGE_CHILDREN)
    ansible.run(["ansible", "-i", inventory, "node", "-m", "ping"])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.time() - began, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _sweep(checkout: Checkout, inventory: Path) -> tuple[float, float]:
    """Seconds to the first baseline, and the controller's CPU seconds until it has started the runner."""
    experiment = write_experiment(inventory.parent, {"size": "1M"}, idle="1s")
    argv, printed, ticks = checkout.command("sweep", "-i", inventory, experiment=experiment), "", 0
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    unbuffered, began = {**checkout.environment, "PYTHONUNBUFFERED": "1"}, time.time()
    with subprocess.Popen(argv, env=unbuffered, text=True, **streams) as process:  # type: ignore[call-overload]
        for line in process.stdout:
            printed += line
            if _STARTED in line:  # its own time, and that of the children that have ended
                ticks = sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    if process.returncode or not ticks:
        raise RuntimeError(f"The sweep failed:\n{printed}")
    return windows(inventory)[0].start - began, ticks / os.sysconf("SC_CLK_TCK")


def _start_up(what: str, checkout: Checkout, inventory: Path) -> Result:
    checkout.play("provision", "-i", inventory)
    rounds = [(*_ping(inventory), *_sweep(checkout, inventory)) for _round in range(_ROUNDS)]
    ping, ping_cpu, sweep, sweep_cpu = map(statistics.median, zip(*rounds, strict=True))
    figure = (
        f"{sweep:.1f} s, {sweep / ping:.1f} x one `ansible -m ping` ({ping:.2f} s); "
        f"{sweep_cpu:.1f} s of the controller's CPU, {sweep_cpu / ping_cpu:.1f} x"
    )
    return Result(what, figure, "at most 10 x", sweep <= 10 * ping)


def measure() -> Iterator[Result]:
    with lab() as inventory:
        if BESIDE:
            yield _start_up(f"The next row, in {BESIDE.root}", BESIDE, inventory)
        yield _start_up("From the command to the first baseline, on a provisioned node", THIS, inventory)
