import json
from pathlib import Path

import pytest

from support import studies
from support.bundles import summarized

DAY = [{"workload": "stream", "seconds": 3 * 3600}, {"workload": "backup", "bytes": 360e9}]
SETTINGS = {"current": (20, 100, 10), "good": (16, 100, 8), "slow": (6, 50, 5), "hot": (30, 101, 14)}


def advice(path, settings=SETTINGS, **options):
    (entry,) = summarized(studies.goal(path, settings, **options)).document["recommendations"]
    return entry


@pytest.mark.parametrize(
    ("goal", "cpu", "percent", "watts"),
    [
        ({}, "slow", 40, (20 + 10) / 2 - 6),  # the current setting does that work in half the time, and then idles
        ({"max_throughput_loss": 0.1}, "good", 20, 4),
        ({"max_latency_us": 15_000}, "good", 20, 4),
    ],
)
def test_the_planted_best_setting_within_the_bounds(tmp_path, goal, cpu, percent, watts):
    entry = advice(tmp_path, **goal)
    assert (entry["outcome"], entry["cpu"], entry["setting"]) == ("change", cpu, {"governor": cpu})
    assert percent - 3 < entry["saving_percent_low"] < percent < entry["saving_percent_high"] < percent + 3
    assert entry["saving_kwh_per_year"] == pytest.approx(watts * 8.766, rel=0.05)


def test_a_day_of_streaming_a_backup_and_idling(tmp_path):
    entry = advice(tmp_path, day=DAY, noise=0.002)
    current_wh, slow_wh = 4 * 20 + 20 * 10, 5 * 6 + 19 * 5
    assert (entry["cpu"], entry["saving_percent"]) == ("slow", pytest.approx(100 - 100 * slow_wh / current_wh, abs=0.5))
    assert entry["saving_kwh_per_year_low"] < (current_wh - slow_wh) * 0.36525 < entry["saving_kwh_per_year_high"]


def test_idle_power_decides_a_mostly_idle_day(tmp_path):
    settings = {"current": (20, 100, 10), "thrifty at work": (12, 100, 10), "thrifty at rest": (22, 100, 6)}
    assert advice(tmp_path, settings, day=DAY)["cpu"] == "thrifty at rest"


@pytest.mark.parametrize("goal", [{}, {"day": DAY}])
def test_equal_settings_give_no_measurable_difference(tmp_path, goal):
    equal = dict.fromkeys(("current", "a", "b", "c"), (20, 100, 10))
    outcomes = [
        advice(tmp_path / str(seed), equal, seed=seed, n=4, noise=0.03, **goal)["outcome"] for seed in range(40)
    ]
    assert outcomes.count("no measurable difference") >= 38


@pytest.mark.parametrize(
    ("labels", "options", "outcome"),
    [
        (("current", "hot"), {}, "keep"),
        (("current", "good"), {"max_latency_us": 1}, "no setting meets the goal"),
        (("current", "hot"), {"max_latency_us": 9950}, "change"),
        (("current", "good"), {"n": 1}, "not enough data"),
        (("good", "slow"), {}, "not enough data"),
        (("current", "good"), {"meter": "absent"}, "not enough data"),
        (("current", "slow"), {"day": [{"workload": "backup", "bytes": 6e12}]}, "not enough data"),
    ],
)
def test_other_outcomes(tmp_path, labels, options, outcome):
    entry = advice(tmp_path, {label: SETTINGS[label] for label in labels}, **options)
    assert (entry["outcome"], entry["setting"] is not None) == (outcome, outcome == "change")


@pytest.mark.parametrize(
    ("step_w", "noise", "limits"),
    [(None, 0.2, ["noise"]), (4, 0.001, ["slow or coarse meter"]), (8, 0.2, ["noise", "slow or coarse meter"])],
)
def test_what_hides_a_saving_is_named(tmp_path, step_w, noise, limits):
    build = studies.goal(tmp_path, {"current": (20, 100, 10), "good": (19, 100, 10)}, noise=noise)
    build.meters[0].resolution_w = step_w
    entry = advised(build)
    assert (entry["outcome"], entry["limits"]) == ("no measurable difference", limits)


def advised(build):
    (entry,) = summarized(build).document["recommendations"]
    return entry


def test_one_baseline_with_a_sleeping_disk_is_no_saving(tmp_path):
    entry = advice(tmp_path, {"current": (20, 100, 14), "lucky": (20, 100, 10)}, baselines=1, day=DAY)
    assert (entry["outcome"], "few baselines" in entry["limits"]) == ("no measurable difference", True)


def test_baselines_count_only_in_the_disks_usual_state(tmp_path):
    build = studies.goal(tmp_path, dict.fromkeys(("current", "other"), (20, 100, 14)), day=DAY)
    for window in build.windows:
        window.disk_power = {"hdd": "active"} if window.type == "idle" else {}
    for state in ("standby", "changed") * 2:
        build.idle(10, cpu="other", disk_power={"hdd": state})
    document = summarized(build).document
    assert [row["reasons"][:16] for row in document["baselines"] if row["verdict"] == "invalid"] == [
        "disk power state"
    ] * 4
    assert document["recommendations"][0]["candidates"][1]["saving_percent"] == pytest.approx(0, abs=1)


def test_the_faster_settings_idle_time_is_counted(tmp_path):
    """It needs 25% less for the work, but then idles at 15 W for half of the time: 22.5 W against 20 W."""
    entry = advice(tmp_path, {"current": (20, 100, 15), "fast": (30, 200, 15)})
    fast = entry["candidates"][1]
    assert (fast["saving_percent"], fast["saving_kwh_per_year"]) == pytest.approx((25, -2.5 * 8.766), rel=0.08)
    assert entry["outcome"] == "keep"


def test_without_baselines_a_faster_settings_year_is_unknown(tmp_path):
    build = studies.goal(tmp_path, {"current": (20, 100, 15), "fast": (30, 200, 15)})
    build.windows = [window for window in build.windows if window.type == "run"]
    entry = advised(build)
    assert (entry["cpu"], entry["saving_kwh_per_year"], entry["limits"]) == ("fast", None, ["no baseline"])


def test_a_setting_whose_runs_timed_out_is_not_recommended(tmp_path):
    build = studies.goal(tmp_path, {label: SETTINGS[label] for label in ("current", "good")})
    build.windows[-1].status = "timeout"
    entry = advised(build)
    assert (entry["outcome"], entry["candidates"][1]["breaks"]) == ("keep", "1 of its runs timed out")


def test_a_bound_on_throughput_must_hold_with_its_interval(tmp_path):
    entry = advice(tmp_path, {"current": (20, 100, 10), "near": (12, 98, 8)}, noise=0.03, max_throughput_loss=0.05)
    near = entry["candidates"][1]
    assert near["throughput_loss_percent"] < 5 < near["throughput_loss_percent_high"]
    assert entry["outcome"] == "not enough data" and "near might meet the goal, but it may lose" in entry["reason"]


def test_noise_in_the_throughput_does_not_rule_out_a_setting(tmp_path):
    entry = advice(tmp_path, {"current": (20, 100, 10), "near": (12, 95.5, 8)}, noise=0.03, max_throughput_loss=0.05)
    near = entry["candidates"][1]
    assert near["throughput_loss_percent_low"] < 5 < near["throughput_loss_percent"]
    assert entry["outcome"] == "not enough data" and "near might meet the goal, but it may lose" in entry["reason"]


def with_noisy_latency(path, settings, label):
    """Returns the advice under a bound of 15 ms, where that setting takes 13 to 18 ms, with a median of 15.5."""
    build = studies.goal(path, settings, max_latency_us=15_000)
    for window in build.windows:
        if window.type == "run" and window.factors["cpu"] == label:
            window.latency_us = {"p99": 12_000 + 1000 * window.repetition}
    return advised(build)


def test_noise_in_the_latency_does_not_rule_out_a_setting(tmp_path):
    entry = with_noisy_latency(tmp_path, {"current": (20, 100, 10), "near": (12, 100, 8)}, "near")
    assert entry["outcome"] == "not enough data" and "but its latency may be up to 18 ms" in entry["reason"]


def test_a_setting_that_surely_meets_the_latency_replaces_a_current_one_whose_median_does_not(tmp_path):
    entry = with_noisy_latency(tmp_path, {"current": (20, 100, 10), "hot": (30, 100, 14)}, "current")
    assert (entry["outcome"], entry["candidates"][0]["breaks"]) == ("change", "its latency is 15.5 ms")


def test_the_best_of_many_is_not_overstated(tmp_path):
    settings = {"current": (20, 100, 10), **{f"s{n}": (16, 100, 10) for n in range(8)}}
    entries = [advice(tmp_path / str(seed), settings, seed=seed, noise=0.03, baselines=3) for seed in range(12)]
    highest = [max(option["saving_percent"] or 0 for option in entry["candidates"]) for entry in entries]
    assert sum(highest) / 12 > 21
    assert sum(entry["saving_percent"] for entry in entries) / 12 == pytest.approx(20, abs=0.8)


def test_the_estimate_meter_gives_no_advice(tmp_path):
    build = studies.goal(tmp_path, SETTINGS)
    build.meters[0].clock, build.meters[0].origin = build.meters[0].nodes[0], "estimated"
    entry = advised(build)
    assert (entry["outcome"], entry["limits"], entry["saving_percent"]) == (
        "not enough data",
        ["estimated power"],
        None,
    )


@pytest.mark.parametrize("part", [{"affinity": [0]}, {"daemon": ["./tune"]}])
def test_advice_quotes_only_what_apply_sets(tmp_path, part):
    plan = json.loads((Path(__file__).parents[1] / "formats/1/raw/plan-001.json").read_text())
    plain = {"setting": {}, "resolved": None, "daemon": None, "affinity": None}
    slow, good = ({**plain, "factors": {"cpu": label}} for label in ("slow", "good"))
    plan.update(groups=[], settings={"pc": {"slow scheduler=none": {**slow, **part}, "good scheduler=none": good}})
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/plan-001.json").write_text(json.dumps(plan))
    entry = advice(tmp_path)
    assert (entry["cpu"], entry["saving_percent"]) == ("good", pytest.approx(20, abs=1.5))
    assert "slow did better, but apply.yml cannot" in entry["reason"]


@pytest.mark.parametrize(("noise", "answer"), [(0.002, "about the same"), (0.08, "too few runs")])
def test_advice_to_keep_says_which_answer_it_rests_on(tmp_path, noise, answer):
    entry = advice(tmp_path, dict.fromkeys(("current", "other"), (20, 100, 10)), n=3, noise=noise)
    assert (entry["answer"], bool(entry["runs_needed"])) == (answer, answer == "too few runs")


def test_a_saving_that_the_idle_time_takes_back_is_explained(tmp_path):
    """A quarter less for the work, and then 10 W for half of the time: 20 W either way."""
    entry = advice(tmp_path, {"current": (20, 100, 10), "fast": (30, 200, 10)})
    assert entry["answer"] == "about the same" and entry["within_percent"] < 5
    assert "fast is better at work, but not with the idle time" in entry["reason"]
