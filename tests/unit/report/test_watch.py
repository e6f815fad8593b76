"""A watch's answer, against the made-up machine that it was recorded from."""

import json

import numpy as np
import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.output import summary_files
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.plugin_utils._report import page, terminal
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.results import Results
from support.watches import DAY, Program, household, watched

BOTH = {"sda": 1200, "sdb": 1200}


def answer(*bundles):
    summary, directory = summarize(list(bundles)), summary_files.default_directory(list(bundles))
    summary_files.write(summary, directory)
    text = terminal.text(Results.load(directory, [bundle.path for bundle in bundles]), 100)
    return summary.document["watches"][0], " ".join(text.split())


def rewrite(bundle, change):
    path = bundle.attempt_dir("nas", 1) / "watch.jsonl"
    records = change([json.loads(line) for line in path.read_text().splitlines()])
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def test_the_four_answers(tmp_path):
    bundle, truth = watched(tmp_path, household(DAY), timers=BOTH, goal={"price_per_kwh": 0.3, "currency": "EUR"})
    entry, text = answer(bundle)
    (cost,) = json.loads((tmp_path / "summary.json").read_text())["costs"]
    assert cost["kwh_per_year"] == {"value": pytest.approx(8.766 * truth.watts, rel=0.005), "low": None, "high": None}
    order = ["EUR at 0.30 EUR a kWh, if every day is like this one", "Mon 2 Jun 2025, 02:00", "sda and sdb slept"]
    order += ["WD-CA0SDA7K, in tank", "Calculated", "smartd (smartd.service), every 30 min"]
    order += ["python3 (logger.service), every 2 h", "/tank/log/sensors.db", "deeper than C3", "JMB58x", "6e 8.00%"]
    assert sorted(order, key=text.index) == order
    assert not any(word in text for word in ("jbd2", "unknown program", "idles at", "95%", "!"))
    for drive in entry["drives"]:
        assert drive["calculated"][1]["hours_a_day"] == pytest.approx(truth.hours_a_day[drive["name"]], rel=0.01)
        assert sum(waker["hours_a_day"] for waker in drive["wakers"]) == pytest.approx(
            24 - drive["observed"]["hours_a_day"], abs=0.05
        )


@pytest.mark.parametrize(
    ("by", "timer_s", "options"),
    [
        ("meter", 300, {}),
        ("meter", 1200, {"every_s": 30}),
        ("standby", 600, {"told": True, "every_s": None}),
        ("meter", 20, {"seconds": 900, "every_s": 1, "merge_s": 2}),
    ],
)
def test_observed_sleep_is_the_drives_own(tmp_path, by, timer_s, options):
    programs = [Program("cat", range(5, 900, 70), ("sda", "sdb"))] if timer_s < 60 else household(DAY)
    bundle, truth = watched(tmp_path, programs, timers=dict.fromkeys(BOTH, timer_s), **options)
    for drive in answer(bundle)[0]["drives"]:
        assert drive["observed"]["by"] == [by]
        assert drive["observed"]["hours_a_day"] == pytest.approx(truth.hours_a_day[drive["name"]], rel=0.05)
        assert drive["observed"]["spin_ups_a_day"] == pytest.approx(truth.spin_ups_a_day[drive["name"]], rel=0.05)


def test_waits_give_the_spin_ups_and_a_least_time(tmp_path):
    bundle, truth = watched(tmp_path, household(DAY), timers={"sda": 900}, every_s=None, waits=True)
    entry, text = answer(bundle)
    sleeping, spinning = (drive["observed"] for drive in entry["drives"])
    assert spinning is None and 0 < sleeping["hours_a_day"] <= truth.hours_a_day["sda"]
    assert sleeping["spin_ups_a_day"] == pytest.approx(truth.spin_ups_a_day["sda"], abs=1)
    assert "sda slept at least" in text and "has no meter" in text and "kWh" not in text


def test_a_watch_of_minutes_names_its_wakers_without_the_sleep_that_they_cost(tmp_path):
    bundle, _truth = watched(tmp_path, [Program("cat", range(5, 300, 70), ("sda",))], seconds=300, every_s=1, merge_s=2)
    text = answer(bundle)[1]
    assert "it uses sda" in text and "the watch was short" in text and "h of sleep" not in text


def test_a_job_at_two_times_of_day_has_no_period(tmp_path):
    times = [day * DAY + hour * 3600 for day in range(3) for hour in (12, 18)]
    bundle, _truth = watched(tmp_path, [Program("rsync", times, ("sda",))], seconds=3 * DAY, every_s=None)
    assert "rsync, 6 times in 3 days" in answer(bundle)[1]


def test_a_busy_drive_does_not_hide_the_waker_of_another(tmp_path):
    busy = [Program(f"busy{n}", range(n * 60, DAY, 900), ("sda",)) for n in range(10)]
    text = answer(watched(tmp_path, [*busy, Program("rare", [4000], ("sdb",))], every_s=None)[0])[1]
    assert "rare, 1 time in" in text and "summary.json has 2 more programs" in text


def test_parked_heads_and_a_neighbours_sleep_are_no_sleep(tmp_path):
    drives = ("sda", "sdb", "sdc", "sdd")
    entry, text = answer(watched(tmp_path / "parks", household(DAY, drives), drives=drives)[0])
    assert not any(drive["observed"] for drive in entry["drives"]) and "20 minutes would let" in text
    programs = [Program("a", range(0, DAY, 3600)), Program("b", range(0, DAY, 2300), ("sdb",))]
    entry, _text = answer(watched(tmp_path / "one", programs, timers={"sda": 600})[0])
    assert [bool(drive["observed"]) for drive in entry["drives"]] == [True, False]


def test_periods(tmp_path):
    programs = [Program("minio", range(0, DAY, 10)), Program("scrub", range(DAY), ("sdb",))]
    programs += [Program("smbd", np.sort(np.random.default_rng(1).integers(0, DAY, 30)))]
    programs += [Program(None, range(0, DAY, 600), ("sdc",), "write", dataset="tank/apps")]
    entry, text = answer(watched(tmp_path, programs, drives=("sda", "sdb", "sdc", "sdd"), every_s=None)[0])
    periods = {w["program"] or w["dataset"]: w["period_s"] for drive in entry["drives"] for w in drive["wakers"]}
    assert periods == {"minio": 10, "smbd": None, "scrub": 0, "tank/apps": 600}
    assert "dataset tank/apps, every 10 min" in text and "never rested" in text and "Nothing used sdd" in text


def test_with_no_tracing_it_says_when(tmp_path):
    bundle, _truth = watched(tmp_path, household(DAY)[:1], untraced="the watch did not run as root")
    text = answer(bundle)[1]
    assert "an unknown program, every 30 min" in text and "since the watch did not run as root" in text


def test_a_write_from_before_the_watch_is_nobodys(tmp_path):
    programs = [Program("earlier", [-28], kind="dirty"), Program("tee", range(200, 3600, 300), kind="dirty")]
    bundle, _truth = watched(tmp_path, programs, 3600, ("sda",), time_zone="Asia/Tokyo")
    entry, text = answer(bundle)
    assert [waker["program"] for waker in entry["drives"][0]["wakers"]] == ["tee"] and "09:00 to" in text


def test_a_reboot_is_no_sleep_and_a_drive_is_known_by_its_serial(tmp_path):
    def rebooted(records):
        later = json.dumps([records[0], *records[73:]]).replace('"sda"', '"sdx"')
        return records[:37] + json.loads(later)

    bundle, _truth = watched(tmp_path, [Program("cat", range(0, DAY, 300))], drives=("sda",))
    rewrite(bundle, rebooted)
    entry, text = answer(bundle)
    (drive,) = entry["drives"]
    assert (drive["name"], drive["calculated"][0]["hours_a_day"], drive["wakers"][0]["period_s"]) == ("sdx", 0, 300)
    assert "Gaps of 6 h" in text


def test_a_watch_that_has_only_begun(tmp_path):
    bundle, _truth = watched(tmp_path, [], seconds=3)
    assert "under 5 usable readings" in answer(bundle)[1]
    rewrite(bundle, lambda records: records[:1])
    assert summarize([bundle]).document["watches"] == []


def test_names_from_the_machine_stay_text_on_the_page(tmp_path):
    hostile = "<script>$x$\x1b[2J"
    bundle, _truth = watched(tmp_path, [Program(hostile, [5, 900], (hostile,), file=hostile)], 3600, (hostile,))
    assert "\x1b" not in answer(bundle)[1]
    assert "if all other hours are like the 1 h that were recorded" in answer(bundle)[1]
    page.write(Results.load(tmp_path, [tmp_path]), tmp_path)
    html = (tmp_path / "report.html").read_text()
    assert "60 min</button>" in html
    assert (
        html.count("<script>") == 1 and "&lt;script&gt;$x$" in html and (tmp_path / "figures/watch-nas.svg").is_file()
    )
