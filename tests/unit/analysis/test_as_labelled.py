"""A run's mix, rate and steadiness are checked against its label."""

import numpy as np
import pytest

from support.bundles import Builder, summarized

MIXED = {"rw": "randrw", "bs_bytes": 4096, "rwmixread": 70, "operations": 7000, "read_operations": 4900}
WARM = {"seconds": 40, "steady": True, "spread_percent": 3, "operations_per_s": 700}


def row_of(tmp_path, **more):
    build = Builder(tmp_path / "bundle")
    build.meter()
    build.run(**{**MIXED, **more})
    return summarized(build).runs[0]


@pytest.mark.parametrize(
    ("more", "verdict", "said"),
    [
        ({}, "valid", ""),
        ({"total_iops": 700, "numjobs": 4}, "valid", ""),
        ({"rate_iops": 350, "numjobs": 2}, "valid", ""),
        ({"operations": 20, "read_operations": 10}, "valid", ""),  # too few to tell
        ({"read_operations": 3500}, "warning", "mix not as labelled: 50% of the requests were reads, not 70%"),
        ({"rate_iops": 350}, "warning", "rate not as labelled: it made 700 requests a second, not 350"),
        ({"total_rate_bytes_per_s": 200 * 10**6}, "warning", "rate not as labelled: it moved 100 MB/s, not 200"),
        ({"warm_up": WARM}, "valid", ""),
        ({"warm_up": {**WARM, "steady": False, "spread_percent": 44}}, "warning", "still strayed by 44%"),
        ({"warm_up": {**WARM, "operations_per_s": 850}, "direct": True}, "warning", "was -18% from the warm-up's"),
        ({"warm_up": {**WARM, "operations_per_s": 1400}, "direct": True}, "invalid", "no longer steady"),
    ],
)
def test_verdicts(tmp_path, more, verdict, said):
    row = row_of(tmp_path, **more)
    assert (row["verdict"], said in row["reasons"]) == (verdict, True), row["reasons"]


def test_the_achieved_mix_is_a_column(tmp_path):
    row = row_of(tmp_path, read_operations=3500)
    assert (row["rwmixread"], row["read_percent"]) == (70, 50)


@pytest.mark.parametrize(
    ("work", "power", "stable"),
    [
        (np.ones(30), np.ones(30), True),
        (np.linspace(1, 1.04, 30), np.ones(30), True),
        (np.linspace(1, 1.07, 30), np.ones(30), False),
        (np.ones(30), np.linspace(1, 1.1, 30), False),
        (np.linspace(1, 1.3, 30), np.linspace(1, 1.3, 30), True),
        (np.repeat([1, 1.3, 1], 10), np.ones(30), False),  # no trend, so only the smoothed average sees it
    ],
)
def test_stability_is_that_of_work_per_joule(tmp_path, work, power, stable):
    build = Builder(tmp_path / "bundle")
    meter = build.meter()
    window = build.run(None, seconds=1800, interval_bytes=[round(6e9 * part) for part in work])
    times = np.arange(-2, 1802, 0.5)
    watts = 20 * power[np.clip(times // 60, 0, 29).astype(int)] * (1 + 0.001 * (-1) ** np.arange(len(times)))
    build.sample(meter, window.start + times, watts)
    (row,) = summarized(build).runs
    assert ("not stable" not in row["reasons"], "not checked" in row["reasons"]) == (stable, False)


@pytest.mark.parametrize(
    ("operation", "device", "verdict"),
    [("stat", 4096, "invalid"), ("stat", 256_000, "valid"), ("create", 0, "invalid"), ("delete", 4096, "valid")],
)
def test_metadata_must_use_the_disk(tmp_path, operation, device, verdict):
    build = Builder(tmp_path / "bundle")
    build.meter()
    counters = {"read_bytes": device, "write_bytes": device}
    build.run(mb_per_s=None, operations=1000, metadata=operation, nrfiles=1000, device=counters)
    assert summarized(build).runs[0]["verdict"] == verdict
