"""Wakers whose unit gets a new name at each start, or was not always seen."""

import json

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.watch import drives, records
from support.watches import DAY, MONDAY, Program, watched


@pytest.mark.parametrize(
    ("unit", "named"),
    [
        ("session-{}.scope", "session-*.scope"),
        ("session-c{}.scope", "session-*.scope"),
        ("run-r5c0ffee{}.service", "run-*.service"),
        ("run-p{}-i77.scope", "run-*.scope"),
        ("rsyncd@{}-192.0.2.1:873-192.0.2.7:40022.service", "rsyncd@*.service"),
        ("run-backup.service", "run-backup.service"),
        ("borg@home.service", "borg@home.service"),
        ("wg@10-home.service", "wg@10-home.service"),
    ],
)
def test_an_hourly_backup_is_one_waker(tmp_path, unit, named):
    programs = [Program("rsync", [at], unit=unit.format(at)) for at in range(100, DAY // 4, 3600)]
    node = records.read(watched(tmp_path, programs, DAY // 4, every_s=None)[0], "nas")
    wakers = drives.analyse(node.drives[0], node.drives, None)["wakers"]
    assert [(waker["program"], waker["unit"], waker["period_s"]) for waker in wakers] == [("rsync", named, 3600)]


@pytest.mark.parametrize(
    ("units", "named"),
    [
        (["a.service", "a.service", None], {"a.service"}),
        (["a.service", "b.service", None], {"a.service", "b.service", None}),
    ],
)
def test_a_program_seen_without_its_unit_gets_the_only_one_that_it_had(tmp_path, units, named):
    programs = [Program("tee", [100 + 3600 * hour], unit=unit) for hour, unit in enumerate(units)]
    node = records.read(watched(tmp_path, programs, DAY // 4, every_s=None)[0], "nas")
    wakers = drives.analyse(node.drives[0], node.drives, None)["wakers"]
    assert {waker["unit"] for waker in wakers} == named
    assert sum(waker["times_a_day"] for waker in wakers) == pytest.approx(12)


def test_our_own_logins_are_not_laid_to_the_machine(tmp_path):
    programs = [Program("python3", [at], unit=f"session-{at}.scope") for at in (2, 1000, 3000, 5000, 9001)]
    bundle = watched(tmp_path, programs, DAY // 4, every_s=None)[0]
    spans = {"watch": (MONDAY, MONDAY + DAY // 4), "contact": (MONDAY + 9000, MONDAY + 9003)}
    lines = (json.dumps({"type": kind, "node": "nas", "start": a, "end": b}) + "\n" for kind, (a, b) in spans.items())
    (bundle.attempt_dir("nas", 1) / "journal.jsonl").write_text("".join(lines))
    requests = records.read(bundle, "nas").drives[0].requests
    times = {who.program: [row[0] - MONDAY for row in own.rows] for who, own in requests.items()}
    assert times == {"joulelab": [2, 9001], "python3": [1000, 3000, 5000]}


def test_a_job_in_a_new_container_each_time_is_one_waker(tmp_path):
    programs = [Program("python3", [at], unit=f"docker {at:012x}") for at in range(100, DAY // 4, 3600)]
    programs += [Program("python3", range(at, DAY // 4, 7200), unit=f"docker {at:012x}") for at in (1000, 2000, 3000)]
    node = records.read(watched(tmp_path, programs, DAY // 4, every_s=None)[0], "nas")
    wakers = {each["unit"]: each["period_s"] for each in drives.analyse(node.drives[0], node.drives, None)["wakers"]}
    assert (len(wakers), wakers["docker *"]) == (4, 3600)


def test_drives_without_a_serial_number_are_followed_by_their_port(tmp_path):
    bundle = watched(tmp_path, [Program("cp", [100]), Program("cp", [700], ("sdb",))], 1200, every_s=None)[0]
    path = bundle.attempt_dir("nas", 1) / "watch.jsonl"
    setup, first, second = map(json.loads, path.read_text().splitlines())
    setup["drives"] = [{**drive, "serial": None} for drive in setup["drives"]]
    before, after = ({**setup, "paths": dict(zip(("sda", "sdb"), ports, strict=True))} for ports in ("12", "21"))
    path.write_text("".join(json.dumps(record) + "\n" for record in (before, first, after, second)))
    assert [(d.facts["name"], len(d.activity)) for d in records.read(bundle, "nas").drives] == [("sdb", 2), ("sda", 0)]
