"""Planning 100,000 runs against 10,000, without the fixed cost of Ansible, which would flatter the ratio."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path

from support.node import write_experiment

from . import Result
from .process import timed

_PLAN = """
import pathlib, sys
from support import node
from ansible_collections.joulelab.storage.plugins.plugin_utils._plan import overview, storage
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweep import job
path = pathlib.Path(sys.argv[1])
lab = node.lab_of(node.Node(path.parent))
plan = node.plan_for(path, lab)
assert overview.totals(plan, lab)["runs"] == int(sys.argv[2])
storage.save(path.parent / "bundle", plan, lab)
job.write_all(path.parent / "jobs", plan, lab, {}, {"sweep": "bundle", "clock_url": None})
"""


def _cost(runs: int) -> tuple[float, float]:
    workload = {"rw": ["read", "write"], "bs": [f"{4 * step}k" for step in range(1, runs // 200 + 1)], "size": "1G"}
    with tempfile.TemporaryDirectory() as folder:
        path = write_experiment(Path(folder), workload, cpu=[{"governor": ["powersave", "ondemand"]}], repetitions=50)
        return timed(["-c", _PLAN, str(path), str(runs)])


def measure() -> Iterator[Result]:
    (small_s, _megabytes), (large_s, megabytes) = _cost(10_000), _cost(100_000)
    yield Result(
        "A plan of 100,000 runs, made and saved",
        f"{large_s:.1f} s, {large_s / small_s:.1f} x one of 10,000, {megabytes:.0f} MB",
        "at most 11 x, under 1 GB",
        large_s <= 11 * small_s and megabytes < 1000,
    )
