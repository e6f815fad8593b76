"""A hundred nodes against ten. Each is a set of namespaces with its own sshd, Telegraf and runner."""

from __future__ import annotations

import csv
import gzip
import json
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from support.machine import wait_for
from support.meter_daemons import Influx, built_telegraf
from support.node import write_experiment

from . import Result
from .checkouts import BESIDE, THIS, Checkout
from .ssh import login

_BRIDGE, _SUBNET = "joulelab-scale", "10.89.205"
_RUN_S = 120
_INTERVAL_S = 1
# With a /run of its own, a node sees no systemd and leaves this machine's alone.
_BOOT = """mount -t tmpfs none /run; mkdir /run/sshd; touch "$HOME/up"
until ip address add "$1/24" dev eth0 2>/dev/null; do sleep 0.1; done
ip link set eth0 up; ip link set lo up; shift; exec /usr/sbin/sshd -D -f /dev/null "$@"
"""


class Outcome(NamedTuple):
    wall_s: float  # for each node, beyond the run
    cpu_s: float  # the controller's, for each node
    overlap_s: float
    samples: int
    lost: int


def _ip(words: str) -> None:
    subprocess.run(["ip", *words.split()], check=True)


def _start_node(stack: ExitStack, folder: Path, number: int) -> dict[str, object]:
    home, address = folder / f"node{number}", f"{_SUBNET}.{number + 10}"
    home.mkdir()
    variables = f"HOME={home} PATH={folder}:/usr/bin"
    sshd = [f"HostKey={folder}/key", f"AuthorizedKeysFile={folder}/key.pub", "StrictModes=no", f"SetEnv={variables}"]
    unshare = ["unshare", "--net", "--mount-proc", "--pid", "--kill-child", "sh", "-ec", _BOOT, "-", address]
    node = subprocess.Popen(
        [*unshare, *(f"-o{option}" for option in sshd)], env={"HOME": str(home), "PATH": "/usr/sbin:/usr/bin"}
    )
    stack.callback(node.wait)
    stack.callback(node.kill)
    wait_for((home / "up").exists)
    _ip(f"link add joulelab{number} up master {_BRIDGE} type veth peer name eth0 netns {node.pid}")
    return {
        "ansible_host": address,
        "ansible_remote_tmp": str(home),
        "joulelab_state_dir": str(home / "state"),
        "joulelab_disks": [{"name": "disk", "path": str(home)}],
    }


def _sweep(count: int, run_s: int = _RUN_S, checkout: Checkout = THIS) -> Outcome:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp")))
        _ip(f"link add {_BRIDGE} up type bridge")
        stack.callback(wait_for, lambda: not list(Path("/sys/class/net").glob("joulelab[0-9]*")))
        stack.callback(_ip, f"link delete {_BRIDGE}")
        _ip(f"address add {_SUBNET}.1/24 dev {_BRIDGE}")
        server = Influx(folder, bind_address=f"{_SUBNET}.1")
        stack.enter_context(server)
        variables = {
            **login(folder, "root"),
            "ansible_python_interpreter": "/usr/bin/python3",
            "influxdb_url": server.url,
            "influxdb_database": server.database,
            "influxdb_username": "admin",
            "influxdb_password": server.credentials["admin"],
            "influxdb_node_username": "node",
            "influxdb_node_password": server.credentials["node"],
            "joulelab_meters": [{"name": "model", "type": "estimate", "interval": _INTERVAL_S}],
            # The nodes share this machine's files, so nothing is installed for them.
            "joulelab_provision": False,
            "joulelab_become": False,
            "sweep_pause_daemons": False,
            "telegraf_source": "installed",
            "telegraf_user": "",
        }
        (folder / "telegraf").symlink_to(built_telegraf())
        hosts = {f"node{number}": _start_node(stack, folder, number) for number in range(count)}
        (folder / "hosts.json").write_text(json.dumps({"nodes": {"hosts": hosts, "vars": variables}}))
        work = {"size": "1M", "rate_iops": 1, "direct": True, "runtime": run_s, "time_based": True}
        options = {"experiment": write_experiment(folder, work), "results_dir": folder, "report_page": False}
        began, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
        checkout.play("sweep", "--forks=20", "-i", folder / "hosts.json", **options)
        wall_s, after = time.monotonic() - began - run_s, resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Outcome(wall_s / count, cpu_s / count, *_examine(Bundle.open(folder / "latest"), count))


def _examine(bundle: Bundle, count: int) -> tuple[float, int, int]:
    runs = [run for run in bundle.windows()[0] if run.status == "ok"]
    if len(runs) != count:
        raise RuntimeError(f"Only {len(runs)} of {count} nodes made their run")
    samples = lost = 0
    for run in runs:
        times = []
        for path in bundle.samples_dir(f"{run.node}/model").iterdir():
            with gzip.open(path, "rt") as stream:
                times += [float(row["time"]) for row in csv.DictReader(stream)]
        inside = sorted(at for at in times if run.start < at < run.end)
        samples += len(inside)
        # Telegraf polls on whole intervals, so each sample has its slot.
        slots = [at // _INTERVAL_S for at in (run.start, *inside, run.end)]
        lost += sum(max(0, int(after - before) - 1) for before, after in pairwise(slots))
    return min(run.end for run in runs) - max(run.start for run in runs), samples, lost


def measure() -> Iterator[Result]:
    ten, hundred = _sweep(10, run_s=20), _sweep(100)
    yield Result(
        "100 nodes, 20 forks",
        f"all measuring for {hundred.overlap_s:.0f} s of their {_RUN_S} s; "
        f"{hundred.samples:,} samples, {hundred.lost} lost",
        "all at once, none lost",
        hundred.overlap_s > 0 and not hundred.lost,
    )
    yield Result(
        "The controller's time for each of them",
        f"{hundred.wall_s:.1f} s, and {hundred.cpu_s:.1f} s of CPU; "
        f"with 10 nodes, {ten.wall_s:.1f} s and {ten.cpu_s:.1f} s",
        "no more than with 10",
        hundred.wall_s <= ten.wall_s and hundred.cpu_s <= ten.cpu_s,
    )
    if BESIDE:
        other = _sweep(100, checkout=BESIDE)
        yield Result(
            f"The same in {BESIDE.root}",
            f"{other.wall_s:.1f} s, and {other.cpu_s:.1f} s of CPU; this checkout takes "
            f"{hundred.wall_s / other.wall_s:.2f} x and {hundred.cpu_s / other.cpu_s:.2f} x that",
            "at most 0.5 x the time of release 1.1.0",
            hundred.wall_s <= other.wall_s / 2,
        )
