"""Other programs' disk I/O in bundles that hold only the counters of the measured file system's device."""

import pytest

from support.bundles import Builder, summarized

GB = 10**9
READ = {"rw": "read", "direct": True, "read_bytes": GB // 2, "write_bytes": 0, "operations": 500}
READ["read_operations"] = 500
WRITE = {**READ, "rw": "write", "read_bytes": 0, "write_bytes": GB // 2, "read_operations": 0}
SMALL = {"operations": 122_000}


def moved(read=0.0, written=0.0, requests=0):
    return {"read_bytes": round(read * GB), "write_bytes": round(written * GB), "read_operations": requests}


@pytest.mark.parametrize(
    ("kind", "work", "device", "foreign"),
    [
        ("sweep", READ, moved(8), True),
        ("sweep", READ, moved(0.5, 1), True),
        ("sweep", WRITE, moved(7.5, 0.5), True),
        ("sweep", {**READ, **SMALL, "read_operations": 122_000, "rw": "randread"}, moved(8), True),
        ("sweep", {**WRITE, **SMALL, "rw": "randwrite"}, moved(0, 8), True),
        ("import", READ, moved(8), True),
        ("import", READ, moved(1.5), False),  # fio counts its ramp
        ("sweep", READ, moved(0.5, 0.005), False),
        ("sweep", WRITE, moved(0, 1.6), False),  # three copies
        ("sweep", {**WRITE, **SMALL, "fsync": 1}, moved(0, 8), False),
        ("sweep", {**WRITE, **SMALL, "rw": "randwrite", "filesystem": "btrfs"}, moved(0, 8), False),
        ("sweep", {**READ, **SMALL, "read_operations": 122_000, "rw": "randread", "direct": False}, moved(8), False),
        ("sweep", {"operations": 10}, moved(8), False),  # a command does not say what it reads
    ],
)
def test_runs(tmp_path, kind, work, device, foreign):
    build = Builder(tmp_path / "bundle", kind=kind)
    build.meter()
    build.run(mb_per_s=50, device=device, **work)
    (row,) = summarized(build).runs
    assert (row["verdict"], row["reasons"][:22]) == (
        ("invalid", "foreign I/O: ssd moved") if foreign else ("valid", "")
    )


@pytest.mark.parametrize("device", [moved(6), moved(0.03, requests=7000)], ids=["scrub", "updatedb"])
def test_a_busy_baseline_is_no_part_of_idle_power(tmp_path, device):
    build = Builder(tmp_path / "bundle")
    build.meter()
    build.idle(watts=10, seconds=45, disk="ssd", device=moved(0, 0.004, requests=300))
    build.idle(watts=16, seconds=45, disk="ssd", device=device)
    build.run()
    summary = summarized(build)
    assert [row["verdict"] for row in summary.document["baselines"]] == ["valid", "invalid"]
    assert summary.runs[0]["idle_watts"] == pytest.approx(10, rel=1e-3)
