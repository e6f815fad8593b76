"""Whole tunings of a simulated NAS whose drives park and sleep. benchmarks/tuning.py has the rates."""

import json
import os
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.advice.spindown import Timers
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.output import summary_files
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from ansible_collections.joulelab.storage.plugins.module_utils._model.window import DriveError
from ansible_collections.joulelab.storage.plugins.plugin_utils._report import terminal
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.results import Results
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweeping import jobs
from benchmarks import tuning
from benchmarks.nas import MACHINES
from benchmarks.nas_lab import NasLab
from support.watches import Program, watched

POOL = MACHINES["a pool"]


def told(path, out):
    summary = summarize([Bundle.open(path)])
    summary_files.write(summary, out)
    text = " ".join(terminal.text(Results.load(out, [path]), 120).split())
    print(text)
    return summary.document, text


def holds(worth, kwh):
    return worth["kwh_per_year"]["low"] < kwh < worth["kwh_per_year"]["high"]


def test_it_finds_the_deep_package_state_and_a_spin_down_time_and_does_not_sell_parking(tmp_path):
    nas = MACHINES["four hard disks"]
    lab = tuning.run(tmp_path, nas, 1)
    summary, text = told(lab.path, tmp_path / "out")
    (advice,), (tuned,) = summary["recommendations"], summary["tunings"]

    assert advice["disk_settings"] == {
        disk: {"sata_link_power": "med_power_with_dipm", "spindown": "10min"} for disk in "abcd"
    }
    assert (advice["setting"], advice["node_settings"]) == ({"governor": "powersave"}, {"aspm": "powersave"})
    levels = {(disk, key): own[key] for disk, own in advice["disk_settings"].items() for key in own}
    assert holds(
        tuned["together"],
        nas.true_kwh() - nas.true_kwh({**levels, (None, "cpu"): "powersave", (None, "aspm"): "powersave"}),
    )
    assert "disk_apm on a" in tuned["no_difference"]
    assert "spin up 9 times a day, if nothing else wakes them. A usual rating of 50,000 spin-ups lasts 15 years" in text
    assert "The first request after each sleep waits about 8 s" in text
    assert "so it cannot be put back for certain" in lab.said[0]
    windows = lab.bundle.windows()[0]
    assert max(window.end for window in windows) - min(window.start for window in windows) < 8 * 3600
    assert not any(
        window.type == "run" for window in windows if window.factors["tuning_stage"] in ("screening", "search")
    )


def test_an_unknown_timer_is_learned_put_back_and_saved_against(tmp_path, monkeypatch):
    nas, packed = replace(POOL, found={"spindown": "30min"}), []
    monkeypatch.setattr(
        jobs, "archive", SimpleNamespace(pack=lambda parts: packed.append(json.loads(parts["job.json"])) or b"")
    )
    lab = tuning.run(tmp_path, nas, 2, accept_risks=["spindown"])
    change = lab.summary["tunings"][0]["changes"][-1]

    assert (change["key"], change["was"], change["level"]) == ("spindown", "30min", "10min")
    powersave = {(None, "cpu"): "powersave"}
    assert holds(change["worth"], nas.true_kwh(powersave) - nas.true_kwh({**powersave, ("pool", "spindown"): "10min"}))
    setting_it = [
        job for job in packed if any("spindown" in job["settings"][step[5]]["values"] for step in job["steps"])
    ]
    assert {drive["spindown"] for job in setting_it for drive in job["disks"]["pool"]["drives"]} == {"30min"}


def test_a_pools_drive_that_stayed_awake_does_not_get_the_others_timer():
    drives = [{"kernel_name": name, "serial": serial} for name, serial in (("sda", "A"), ("sdb", "B"), ("sdc", None))]
    timers = Timers.__new__(Timers)
    timers._facts, timers.drives = {"tank": {"drives": drives}}, {"tank": drives}
    states = {"nas A (tank)": "standby", "nas B (tank)": "active", "nas sdc (tank)": "active"}
    timers.first = {"disk_power": states, "timer_s": 1200, "quiet_s": 3600}
    put_back = jobs._with_timers(timers._facts, timers.learned())["tank"]["drives"]
    assert [drive["spindown"] for drive in put_back] == ["20min", "off", "off"]


@pytest.mark.full
def test_the_goal_can_limit_the_spin_ups(tmp_path):
    lab = tuning.run(tmp_path, POOL, 1, accept_risks=["spindown"], max_spin_ups=8)
    assert "at most 8 spin-ups a day" in lab.summary["tunings"][0]["reasons"]["spindown on pool"]


def test_a_drive_that_takes_the_timer_and_never_sleeps_is_reported_as_that(tmp_path):
    lab = tuning.run(tmp_path, replace(POOL, ignores_timer=True), 3, accept_risks=["spindown"])
    summary, text = told(lab.path, tmp_path / "out")
    assert summary["recommendations"][0]["disk_settings"] == {}
    assert "spindown on pool, since it took a spin-down time of 10min and never spun down" in text


def test_with_a_watch_it_says_what_stopping_a_waker_saves(tmp_path):
    nas = replace(POOL, pollers={"smartd": 1800})
    watch = NasLab(tmp_path, nas, 4).watch(days=2)
    (tmp_path / "tuning").mkdir()
    lab = tuning.run(tmp_path / "tuning", nas, 4, accept_risks=["spindown"], watched=str(watch))
    summary, text = told(lab.path, tmp_path / "out")
    (tuned,) = summary["tunings"]

    assert "spindown on pool, since no other time saves for certain with at most 27 spin-ups a day" in text
    assert "never spun down" not in text
    assert "Stopping smartd would let pool sleep 19." in text
    powersave, quiet = {(None, "cpu"): "powersave"}, replace(nas, pollers={})
    assert holds(
        tuned["wakers"][0]["worth"],
        nas.true_kwh(powersave) - quiet.true_kwh({**powersave, ("pool", "spindown"): "10min"}),
    )


def test_advice_from_a_watch_of_hours_says_so_before_and_after(tmp_path):
    watch = watched(tmp_path / "watch", [Program("rsync", [900], ("sda", "sdb"))], seconds=6 * 3600)[0].path
    (tmp_path / "tuning").mkdir()
    lab = tuning.run(tmp_path / "tuning", POOL, 4, accept_risks=["spindown"], watched=str(watch))
    assert "The advice will hold only if the whole day is like the 6 h 00 min" in lab.said[0]
    assert (
        "times a day, if the whole day is like the 6 h 00 min that were watched" in told(lab.path, tmp_path / "out")[1]
    )


def test_a_level_with_a_link_error_is_never_advised_and_the_next_is(tmp_path, monkeypatch):
    """The first level that saves makes the link fail under load."""
    work = NasLab._work

    def failing(lab, window):
        work(lab, window)
        if window.factors["sata_link_power"] == "med_power_with_dipm":
            ended = [{"disk": "ssd", "key": "sata_link_power", "level": "med_power_with_dipm"}]
            window.status, window.drive_error = (
                "failed",
                DriveError(text="ioerr_cnt of sda rose", counter="c", ended=ended),
            )

    monkeypatch.setattr(NasLab, "_work", failing)
    lab = tuning.run(tmp_path, MACHINES["one SSD"], 5)
    summary, text = told(lab.path, tmp_path / "out")
    assert summary["recommendations"][0]["disk_settings"] == {"ssd": {"sata_link_power": "min_power"}}
    assert (
        "Ended at once and not advised, since ioerr_cnt of sda rose: sata_link_power=med_power_with_dipm on ssd."
        in text
    )


def test_a_sweep_says_that_the_disk_never_spun_down(tmp_path):
    path = Path(os.environ.get("JOULELAB_REFERENCE_DATA", "/nonexistent"), "lab-cases/spindown-never-slept/bundle")
    if not path.exists():
        pytest.skip("JOULELAB_REFERENCE_DATA has no lab-cases")
    text = told(path, tmp_path)[1]
    assert "The disk hdd of nas took a spin-down time of 20min and never spun down, even in 30 min of rest." in text
    assert "about the same" not in text


@pytest.mark.full
@pytest.mark.parametrize(
    ("nas", "seed"),
    [(replace(POOL, parks_after_s=10**6), 1), (replace(POOL, tells_power=False), 2)],
    ids=["its heads park only with APM", "its drives do not say whether they sleep"],
)
def test_parking_and_sleep_are_not_counted_twice_or_confused(nas, seed):
    outcome = tuning.tune(nas, seed)
    assert outcome.share > 0.8
    assert outcome.held
    assert all(outcome.parts_held)
