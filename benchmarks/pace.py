"""The time that a sweep takes beyond its I/O and its rests."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from . import Result, local

_RUNS = 20
_TWO_SETTINGS = [{"governor": ["powersave", "performance"]}]


def _period(times: list[float]) -> float:
    return (max(times) - min(times)) / (len(times) - 1)


def _bench_fio(folder: Path) -> float:
    """It has no repetitions, so its runs differ in a queue depth that the synchronous engine ignores."""
    job = "--target bare --type file --size 64M --mode randread --block-size 4k --direct 1 --engine psync --numjobs 1"
    rest = "--runtime 1 --time-based --output peer --quiet --iodepth"
    argv = [os.environ["BENCH_FIO"], *job.split(), *rest.split(), *map(str, range(1, _RUNS + 1))]
    subprocess.run(argv, cwd=folder, check=True, capture_output=True)
    reports = [path.read_text() for path in folder.glob("peer/**/*.json")]
    return _period([json.loads(text[text.index("{") :])["timestamp_ms"] / 1000 for text in reports])


def measure() -> Iterator[Result]:
    with local.machine() as lab:
        bare = _period([report["timestamp_ms"] / 1000 for report in local.shell_loop(lab, 1, _RUNS)])
        ours = _period([run.start for run in local.sweep(lab, 1, cpu=_TWO_SETTINGS, repetitions=_RUNS // 2)])
        peer = _bench_fio(lab.base)
        yield Result(
            "From one 1 s run's start to the next, with no rest",
            f"{ours:.3f} s: {ours / bare:.2f} x a shell loop ({bare:.3f} s), "
            f"{ours / peer:.2f} x bench-fio ({peer:.3f} s)",
            "at most 1.05 x, and 1 x",
            ours <= min(1.05 * bare, peer),
        )
        runs = local.sweep(lab, 1, cpu=_TWO_SETTINGS, repetitions=_RUNS // 2, rest=2)
        ratio = (runs[-1].end - runs[0].start) / (sum(run.seconds for run in runs) + 2 * (len(runs) - 1))
        yield Result(
            "First run to last, with rests of 2 s", f"{ratio:.4f} x I/O time and rests", "at most 1.01 x", ratio <= 1.01
        )
