import re
from pathlib import Path

import numpy as np
import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.checks import verdict
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.energy import observing
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.findings import caveats, limits
from support.bundles import EPOCH, summarized

TIMES = np.arange(-10, 30, 0.5)
WATTS = 20 + np.sin(TIMES)
JOULES = 1000 + 20 * TIMES
COUNTER = {"reading": "counter", "channels": {"total": 262_000.0}}
REFERENCE = (Path(__file__).parents[3] / "docs/reference.md").read_text()


def judged(build):
    (run,) = summarized(build).runs
    kinds = verdict.kinds(run["reasons"])
    assert all(f"`{kind}`" in REFERENCE for kind in kinds)
    for kind, _colon, detail in (reason.partition(": ") for reason in run["reasons"].split(verdict.SEPARATOR)):
        said_elsewhere = kind in ("", "note", "overflow", *caveats.METER_WIDE)
        assert said_elsewhere or re.search(
            r", so (make|check|use|run|choose|keep|add)|To avoid", detail + limits.fix(kind, detail)
        )
    if run["verdict"] == "invalid":
        assert run["mb_per_joule"] is None
    return run["verdict"], ", ".join(kinds)


def without(since, until, values=WATTS):
    kept = (since >= TIMES) | (until <= TIMES)
    return TIMES[kept], values[kept]


def replaced(since, until, value, values=WATTS):
    return TIMES, np.where((since <= TIMES) & (until >= TIMES), value, values)


METER_CASES = {
    "sound": ({}, (TIMES, WATTS), ("valid", "")),
    "a pause of three periods": ({}, without(4, 5.5), ("valid", "")),
    "a pause of four periods": ({}, without(4, 6), ("invalid", "gap")),
    "a gap before the window": ({}, without(-8, -1), ("valid", "")),
    "a log that begins just inside": ({}, without(-8, 0.5), ("valid", "")),
    "a log that begins late": ({}, without(-99, 3), ("invalid", "gap")),
    "a log that ends early": ({}, without(7, 99), ("invalid", "gap")),
    "a log that ends before": ({}, without(-3, 99), ("invalid", "no samples")),
    "a gap around the window": ({}, without(-3, 15), ("invalid", "no samples")),
    "an empty log": ({}, ([], []), ("invalid", "no samples")),
    "a missing outlet": ({"channels": {"total": None, "b": None}}, (TIMES, WATTS), ("invalid", "no samples")),
    "one overflow": ({}, replaced(5, 5, 9.9e37 * 0.2), ("warning", "overflow")),
    "one NaN": ({}, replaced(5, 5, np.nan), ("warning", "overflow")),
    "a long overflow": ({}, replaced(3, 7, np.inf), ("invalid", "gap, overflow")),
    "nothing but overflow": ({}, replaced(-99, 99, 9.9e37), ("invalid", "no samples, overflow")),
    "frozen": ({}, replaced(-1, 12, 20), ("warning", "frozen reading")),
    "a steady model": ({"origin": "estimated"}, replaced(-1, 12, 20), ("valid", "")),
    "zero watts": ({}, (TIMES, 0 * WATTS), ("invalid", "no power, frozen reading")),
    "a slow meter": ({"period_s": 3}, (TIMES[::6], WATTS[::6]), ("warning", "few samples, meter lag")),
    "a slow meter asked often": ({"period_s": 15, "interval_s": 0.5}, (TIMES, WATTS), ("invalid", "too few samples")),
    "no sample inside": ({"period_s": 19.5}, (TIMES[10::39], WATTS[10::39]), ("invalid", "too few samples")),
    "misaligned": ({"details": {"warnings": ["It seems 7 s behind."]}}, (TIMES, WATTS), ("warning", "doubtful log")),
    "apparent": ({"apparent": True}, (TIMES, WATTS), ("warning", "apparent power")),
    "another clock": ({"clock": "collector"}, (TIMES, WATTS), ("warning", "clock offset not measured")),
    "the node's own clock": ({"clock": "pc"}, (TIMES, WATTS), ("valid", "")),
    "a wrap": (COUNTER, (TIMES, (JOULES + 260_900) % 262_000), ("valid", "")),
    "a reset": (COUNTER, replaced(5, 99, JOULES - 1100, JOULES), ("invalid", "counter reset")),
    "a fall with no known range": ({"reading": "counter"}, (TIMES, JOULES % 1100), ("invalid", "counter reset")),
    "a reset after the window": (COUNTER, replaced(15, 99, JOULES - 1300, JOULES), ("valid", "")),
    "a zero just before the window": (COUNTER, replaced(0, 0, 0, JOULES), ("invalid", "counter reset")),
    "a stall": (COUNTER, replaced(3, 6, 1060, JOULES), ("invalid", "counter stalled")),
    "a stall for good": (COUNTER, replaced(3, 99, 1060, JOULES), ("invalid", "counter stalled")),
    "a counter that never moves": (COUNTER, (TIMES, 0 * JOULES), ("invalid", "counter stalled")),
}


@pytest.mark.parametrize("case", METER_CASES)
def test_meter_faults(build, case):
    declared, (times, values), expected = METER_CASES[case]
    build.sample(build.meter(**declared), EPOCH + np.array(times), values)
    build.run(None)
    assert judged(build) == expected


READS = {"read_bytes": 10**9, "read_operations": 1000}
WRITES = {"write_bytes": 10**9, "direct": False}
PINNED = {"requested_khz": {"policy0": 800_000}}


@pytest.mark.parametrize(
    ("window", "expected"),
    [
        ({"bytes": 0}, ("invalid", "zero bytes")),
        ({"bytes": None, "operations": 0}, ("invalid", "zero operations")),
        ({"bytes": 0, "load_percent": 0}, ("valid", "")),
        ({"end": EPOCH}, ("invalid", "no window")),
        ({**READS, "direct": True, "device": {"read_bytes": 10**8}}, ("invalid", "reads never reached the disk")),
        ({**READS, "direct": True, "device": {"read_operations": 120}}, ("invalid", "reads never reached the disk")),
        ({**READS, "direct": True, "device": {"read_bytes": 10**9, "read_operations": 120}}, ("valid", "")),
        ({**READS, "direct": False, "device": {"read_bytes": 0}}, ("invalid", "reads came from the cache")),
        ({**READS, "direct": False, "device": {"read_operations": 120}}, ("valid", "")),
        ({**READS, "direct": True, "device": {"read_bytes": 65 * 10**7}}, ("invalid", "reads never reached the disk")),
        ({**READS, "direct": True, "device": {"read_operations": 850}}, ("warning", "reads never reached the disk")),
        ({**WRITES, "device": {"write_bytes": 3 * 10**7}}, ("invalid", "writes never reached the disk")),
        ({**WRITES, "device": {"write_bytes": 85 * 10**7}}, ("warning", "writes never reached the disk")),
        ({**WRITES, "device": {"write_bytes": 10**9}}, ("valid", "")),
        ({**WRITES, "flushed": False, "device": {"write_bytes": 99 * 10**7}}, ("valid", "")),
        ({**WRITES, "flushed": False}, ("warning", "writes not flushed")),
        ({**WRITES, "flushed": True}, ("valid", "")),
        (WRITES, ("warning", "work not checked")),
        ({**READS, "device_unchecked": "NFS has no block device"}, ("warning", "work not checked")),
        ({**PINNED, "observed_khz": {"policy0": 1_200_000}}, ("invalid", "frequency did not hold")),
        ({**PINNED, "observed_khz": {"policy0": 801_000}}, ("valid", "")),
        ({"throttle_events": 2}, ("warning", "throttled")),
        ({"foreign_cpu_percent": 90}, ("warning", "foreign load")),
        ({"clock_step_s": -2.0}, ("invalid", "clock step")),
        ({"timing_error_s": 2.0}, ("warning", "uncertain timing")),
        ({"operations": 940, "target_operations_per_s": 100}, ("warning", "load not sustained")),
        ({"operations": 960, "target_operations_per_s": 100}, ("valid", "")),
        ({"notes": ["one; two"]}, ("warning", "note")),
    ],
)
def test_run_faults(build, window, expected):
    build.meter()
    build.run(**window)
    assert judged(build) == expected


@pytest.mark.parametrize("status", ["failed", "timeout", "interrupted", "skipped"])
def test_an_unfinished_job_gives_its_reason_and_no_number(build, status):
    build.meter()
    build.run(status=status, message="No space left", operations=5)
    summary = summarized(build)
    (run,), (cell,) = summary.runs, summary.document["cells"]
    assert (run["verdict"], run["reasons"]) == ("invalid", f"{status}: No space left")
    numbers = {name for name, value in run.items() if type(value) in (int, float)}
    assert numbers == {"run", "repetition", "cell", "occasion"}
    assert (cell["n"], cell["n_invalid"], cell["mb_per_s"], cell["verdict"]) == (0, 1, None, "invalid")


@pytest.mark.parametrize(("node", "start", "expected"), [("pc", 9, "contact"), ("pc", 11, ""), ("other", 9, "")])
def test_contact(build, node, start, expected):
    build.run()
    build.records.append({"type": "contact", "node": node, "start": EPOCH + start, "end": EPOCH + start + 2})
    assert judged(build)[1] == expected


def test_a_clock_set_between_two_measurements_of_it(build):
    build.sample(build.meter(clock="collector"), EPOCH + TIMES, WATTS)
    build.run(None)
    for host, at, offset in (("pc", -5, 0), ("pc", 15, 8), ("collector", 0, 0)):
        build.records.append({"type": "clock", "host": host, "at": EPOCH + at, "offset_s": offset})
    assert judged(build) == ("invalid", "uncertain timing")


def test_sampled_conditions(build):
    build.run(**PINNED)
    seen = {"frequency_khz": 2_000_000, "temperature_c": 71, "throttled": 1, "busy_percent": 40}
    build.conditions["pc"] = [(EPOCH + 5, quantity, "cpu0", value) for quantity, value in seen.items()]
    build.conditions["pc"].append((EPOCH + 50, "temperature_c", "cpu0", 20))
    assert judged(build) == ("warning", "frequency did not hold, throttled")
    (run,) = summarized(build).runs
    assert (run["observed_mhz"], run["temperature_c"], run["cpu_busy_percent"]) == (2000, 71, {"cpu0": 40})


def test_windows_that_a_meter_missed_are_lost(build):
    build.meter("wall")
    build.meter("cpu", scope="cpu")
    build.meter("other disk", scope="disk", disk="hdd")
    build.meter("added later", type="import")
    build.idle(None, run=-1)
    build.run({"wall": 20, "cpu": 5})
    missed = build.run({"wall": 20})
    build.run(None, status="failed")
    assert observing.missed_by_meters(build.save()) == {("pc", -1), ("pc", missed.run)}
