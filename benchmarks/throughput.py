"""Whether fio is as fast under a sweep as alone."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import stats

from . import Result, local

_BLOCKS, _RUNS, _SECONDS = 8, 4, 2


def measure() -> Iterator[Result]:
    """The two take turns, and each pair of turns is one observation, so that a drifting machine favours neither."""
    ratios = []
    with local.machine() as lab:
        for _block in range(_BLOCKS):
            bare = [report["jobs"][0]["read"]["iops"] for report in local.shell_loop(lab, _SECONDS, _RUNS)]
            ours = [run.operations / run.seconds for run in local.sweep(lab, _SECONDS, repetitions=_RUNS)]
            ratios.append(np.log(np.mean(ours) / np.mean(bare)))
    change, low, high = 100 * np.expm1([np.mean(ratios), *stats.ttest_1samp(ratios, 0).confidence_interval()])
    yield Result(
        "fio's throughput, against bare fio",
        f"{change:+.1f}% (95% interval {low:+.1f}% to {high:+.1f}%)",
        "within 1%, or the noise",
        abs(change) <= 1 or low <= 0 <= high,
    )
