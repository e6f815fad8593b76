"""Sweeps over other settings than the CPU's, in simulated labs."""

import csv
from dataclasses import replace

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.output import summary_files
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.statistics import inference
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.statistics.inference import Sample
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from benchmarks import knob_conclusions
from benchmarks.knob_lab import KnobLab
from benchmarks.simulator import Setting
from support.bundles import Builder, repeated, summarized

QUEUE = {"scheduler": ["none", "bfq"], "read_ahead_kb": [128, 4096]}
DAY = {"day": [{"workload": "work", "seconds": 3600}]}


def faster(**gains):
    """By knob, the level that makes the disk faster, and by how many times."""

    def truth(levels):
        speed = 100.0
        for key, (level, gain) in gains.items():
            speed *= gain if levels[key] == level else 1
        return Setting(mb_per_s=speed)

    return truth


def simulated(path, **lab):
    return summarize([KnobLab(run_s=15, **lab).write(path / "lab", 1)]).document


def advice(path, **lab):
    (entry,) = simulated(path, **{"goal": {}, **lab})["recommendations"]
    return entry


def knob(per_disk=True, changes_idle=True, cost="", described_by=()):
    return {"per_disk": per_disk, "changes_idle": changes_idle, "cost": cost, "risks": {}, "described_by": described_by}


@pytest.mark.parametrize("name", ["formats", "formats, each cell its own luck"])
def test_the_quick_form_of_the_benchmark(name):
    """Eight labs show only a gross fault, such as taking the runs of one format for independent."""
    found = knob_conclusions.rates(name, 8)
    assert min(found[key] for key in ("cell", "ratio", "effect", "saving")) >= 0.9
    assert max(found[key] for key in ("false verdict", "false change", "needless change")) <= 1 / 8
    assert found["found"] == 1 or name not in knob_conclusions.POWERFUL


def test_repeating_runs_in_a_format_does_not_narrow_the_interval():
    def estimate(copies):
        stints = [number for number in range(3) for _copy in range(copies)]
        a, b = ([luck[number] for number in stints] for luck in ((1.0, 2.0, 6.0), (0.0, 2.0, 1.0)))
        rounds = range(len(stints))
        return inference.difference(Sample(a, rounds, [("a", s) for s in stints]), Sample(b, rounds, stints))

    assert estimate(1) == pytest.approx(inference.mean([1.0, 0.0, 5.0])) == estimate(5)


def test_stints_that_do_not_line_up_are_compared_as_two_groups():
    found = inference.difference(Sample([1, 3, 3], [1, 2, 3], "abb"), Sample([0, 0, 4], [1, 2, 3], "ccd"))
    assert found[:3] == pytest.approx((0, 1 + 4, 25 / 17))


@pytest.mark.parametrize(("levels", "independent", "confidence"), [(["ext4", "xfs"], 3, 0.75), (["xfs"], 6, 0.96875)])
def test_only_a_swept_format_ties_runs_together(tmp_path, levels, independent, confidence):
    cells = simulated(tmp_path, knobs={"filesystem": levels})["cells"]
    assert {(cell["n"], cell["n_independent"], cell["confidence"]) for cell in cells} == {(6, independent, confidence)}


def test_a_sweep_cut_off_after_one_pass_concludes_nothing(tmp_path):
    build = Builder(tmp_path, goal={}, knobs={"filesystem": knob(cost="format")})
    build.manifest["current"] = {"pc": {"ssd": {"filesystem": "ext4"}}}
    build.meter()
    for name, speed in (("ext4", 100), ("xfs", 200)):
        repeated(build, 20, speed, cpu="current", filesystem=name, stints={"format": name})
    document = summarized(build).document
    found = [entry["outcome"] for key in ("comparisons", "effects", "recommendations") for entry in document[key]]
    assert found == ["too few runs", "too few runs", "not enough data"]


def test_effects_say_what_matters_and_where_it_does_not(tmp_path):
    def truth(levels):
        ahead = 1.44 if (levels["read_ahead_kb"], levels["workload"]) == (4096, "stream") else 1
        return Setting(mb_per_s=100 * ahead, idle_watts=18 if levels["aspm"] == "on" else 20)

    knobs = {**QUEUE, "aspm": ["off", "on"]}
    effects = simulated(tmp_path, knobs=knobs, truth=truth, workloads=("stream", "database"))["effects"]
    ahead, idle = (effect for effect in effects if effect["outcome"] != "cannot tell apart")
    assert (len(effects), effects[0], ahead["best"], ahead["worst"], ahead["cases"]) == (4, ahead, 4096, 128, 8)
    assert 1.17 < ahead["low"] < 1.2 < ahead["high"] < 1.23
    assert [(entry["factor"], entry["level"]) for entry in ahead["exceptions"]] == [("workload", "database")]
    assert (idle["setting"], idle["metric"], idle["best"]) == ("aspm", "idle_watts", "on")
    assert idle["low"] < 0.9 < idle["high"] < 0.92


def test_effects_that_cancel_overall_are_still_named(tmp_path):
    def truth(levels):
        return Setting(mb_per_s=120 if (levels["scheduler"] == "bfq") == (levels["workload"] == "a") else 100)

    (effect,) = simulated(tmp_path, knobs={"scheduler": ["none", "bfq"]}, truth=truth, workloads=("a", "b"))["effects"]
    assert effect["outcome"] == "cannot tell apart"
    assert sorted(entry["outcome"] for entry in effect["exceptions"]) == ["higher", "lower"]


def test_advice_changes_only_the_knobs_that_matter(tmp_path):
    knobs = {**QUEUE, "kernel_parameters": ["quiet", ""], "cpu": ["current", "powersave"]}
    entry = advice(tmp_path, knobs=knobs, truth=faster(read_ahead_kb=(4096, 1.25), kernel_parameters=("", 1.6)))
    assert (entry["outcome"], entry["cpu"], entry["setting"]) == ("change", "current", {})
    assert entry["node_settings"] == {"kernel_parameters": ""}
    assert entry["disk_settings"] == {"ssd": {"read_ahead_kb": 4096}}
    assert entry["label"] == "kernel_parameters=(empty); read_ahead_kb=4096 on ssd"
    assert entry["saving_percent"] == pytest.approx(50, abs=1)


def test_knobs_that_help_only_together_are_both_advised(tmp_path):
    def truth(levels):
        return Setting(mb_per_s=125 if (levels["cpu"], levels["scheduler"]) == ("fast", "bfq") else 100)

    entry = advice(tmp_path, knobs={**QUEUE, "cpu": ["current", "fast"]}, truth=truth)
    assert (entry["setting"], entry["disk_settings"]) == ({"governor": "fast"}, {"ssd": {"scheduler": "bfq"}})


@pytest.mark.parametrize(
    ("accepted", "changes", "words"),
    [
        ([], {"scheduler": "bfq"}, "did better, but write_cache=back is risky (data may be lost)"),
        (["write_cache"], {"scheduler": "bfq", "write_cache": "back"}, "You allowed that with accept_risks"),
    ],
)
def test_a_risky_level_needs_consent(tmp_path, accepted, changes, words):
    entry = advice(
        tmp_path,
        goal={"accept_risks": accepted},
        knobs={"scheduler": ["none", "bfq"], "write_cache": ["through", "back"]},
        risks={"write_cache": {"back": "data may be lost"}},
        truth=faster(scheduler=("bfq", 1.1), write_cache=("back", 2)),
    )
    assert entry["disk_settings"] == {"ssd": changes} and words in entry["reason"]


def test_a_change_that_no_run_went_without_is_named(tmp_path):
    build = Builder(tmp_path, goal={}, knobs={key: knob(changes_idle=False) for key in QUEUE})
    build.manifest["current"] = {"pc": {"ssd": {"scheduler": "none", "read_ahead_kb": 256}}}
    build.meter()
    for scheduler, ahead in (("none", 256), ("none", 128), ("bfq", 128), ("none", 512), ("bfq", 512)):
        repeated(build, 16 if scheduler == "bfq" else 20, cpu="current", scheduler=scheduler, read_ahead_kb=ahead)
    document = summarized(build).document
    assert "The change to read_ahead_kb may not be needed" in document["recommendations"][0]["reason"]
    assert [{effect["best"], effect["worst"]} for effect in document["effects"]] == [{"bfq", "none"}, {128, 512}]


def test_each_disk_gets_its_own_best(tmp_path):
    best = {"ssd": faster(read_ahead_kb=(4096, 1.25)), "hdd": faster(scheduler=("bfq", 1.25)), "usb": faster()}
    lab = KnobLab(knobs=QUEUE, disks=tuple(best), truth=lambda levels: best[levels["disk"] or "usb"](levels))
    (entry,) = summarize([replace(lab, goal={}).write(tmp_path / "lab", 1)]).document["recommendations"]
    assert entry["disk_settings"] == {"ssd": {"read_ahead_kb": 4096}, "hdd": {"scheduler": "bfq"}}
    assert entry["saving_percent"] == pytest.approx(100 * (1 - 0.8 ** (2 / 3)), abs=1)


@pytest.mark.parametrize("hours", [1, 20])
def test_what_two_disks_save_at_rest_adds_up(tmp_path, hours):
    def truth(levels):
        saved = {"a": 1, "b": 2}[levels["disk"]] * (levels["aspm"] == "on")
        return Setting(30 - saved, idle_watts=20 - saved)

    goal = {"day": [{"workload": "work", "seconds": hours * 3600}]}
    entry = advice(tmp_path, goal=goal, knobs={"aspm": ["off", "on"]}, disks=("a", "b"), truth=truth, wander_watts=0.02)
    assert entry["disk_settings"] == {"a": {"aspm": "on"}, "b": {"aspm": "on"}}
    assert entry["saving_kwh_per_year"] == pytest.approx(3 * 8.766, rel=0.03)


def test_what_a_drive_under_two_disks_saves_counts_once(tmp_path):
    def truth(levels):
        saved = 2 * (levels["aspm"] == "on")
        return Setting(30 - saved, idle_watts=20 - saved)

    lab = KnobLab(run_s=15, goal=DAY, knobs={"aspm": ["off", "on"]}, disks=("a", "b"), truth=truth, wander_watts=0.02)
    bundle = lab.write(tmp_path / "lab", 1)
    (node,) = bundle.manifest["current"]
    bundle.manifest["nodes"] = {node: {"disks": {name: {"kernel_name": "sda"} for name in "ab"}}}
    (entry,) = summarize([bundle]).document["recommendations"]
    assert entry["disk_settings"] == {"a": {"aspm": "on"}, "b": {"aspm": "on"}}
    assert entry["saving_kwh_per_year"] == pytest.approx(2 * 8.766, rel=0.03)


def test_a_workload_that_failed_on_one_disk_counts_on_the_other(tmp_path):
    build = Builder(tmp_path, goal=DAY)
    build.meter()
    for cpu, watts in (("current", 20), ("powersave", 15)):
        for repetition in range(1, 7):
            build.idle(watts - 10 + repetition / 100, cpu=cpu, repetition=repetition)
        repeated(build, watts, workload="work", cpu=cpu)
        repeated(build, watts, workload="work", cpu=cpu, disk="pool", status="failed", message="fio failed")
    document = summarized(build).document
    assert document["recommendations"][0]["cpu"] == "powersave"
    assert [cost["day_unknown"] for cost in document["costs"]] == [None, None]


@pytest.mark.parametrize(
    ("key", "baselines", "counts"),
    [("spindown", 3, True), ("disk_apm", 3, True), ("aspm", 3, False), ("aspm", 6, True)],
)
def test_a_sleeping_disk_counts_where_the_setting_made_it_sleep(tmp_path, key, baselines, counts):
    build = Builder(tmp_path, goal=DAY, knobs={key: knob()}, current={"pc": {"ssd": {key: 0}}})
    build.meter()
    for level, watts, state in ((0, 14, "active"), (60, 10, "standby")):
        for repetition in range(1, baselines + 1):
            idle = {"disk": "ssd", "repetition": repetition, "disk_power": {"ssd": state}}
            build.idle(watts + repetition / 100, cpu="current", **idle, **{key: level})
        repeated(build, workload="work", cpu="current", **{key: level})
    document = summarized(build).document
    assert all(row["verdict"] != "invalid" for row in document["baselines"]) == counts
    # How much of a day with work is slept under a timer, no baseline shows.
    assert document["recommendations"][0]["outcome"] == ("change" if counts and key == "aspm" else "not enough data")


@pytest.mark.parametrize(
    ("found", "seconds", "outcome"),
    [("20min", 45, "not enough data"), ("20min", 700, "not enough data"), ("off", 700, "change")],
)
def test_an_idle_day_is_judged_only_by_baselines_that_outlast_the_present_timer(tmp_path, found, seconds, outcome):
    current = {"pc": {"ssd": {"spindown": found}}}
    build = Builder(
        tmp_path, goal={}, experiment={"settings": {"spindown": []}}, knobs={"spindown": knob()}, current=current
    )
    build.meter(period_s=2)
    for repetition in range(1, 5):
        for level, watts, state in ((found, 14, "active"), ("10s", 10, "standby")):
            idle = {"disk": "ssd", "repetition": repetition, "disk_power": {"ssd": state}}
            build.idle(watts + repetition / 100, seconds, cpu="current", spindown=level, **idle)
            build.now += 10
    assert summarized(build).document["recommendations"][0]["outcome"] == outcome


def test_a_disk_that_lacks_a_knob_has_its_own_baselines_and_is_compared(tmp_path):
    build = Builder(tmp_path, knobs={"spindown": knob()})
    build.meter()
    build.idle(14, cpu="current")
    build.idle(10, cpu="current", disk="hdd", spindown=60)
    repeated(build, cpu="current", disk="hdd", spindown=60)
    repeated(build, 20, 300, cpu="current")
    document = summarized(build).document
    assert [round(cell["idle_watts"]) for cell in document["cells"]] == [10, 14]
    assert [(entry["factor"], entry["outcome"]) for entry in document["comparisons"]] == [("disk", "higher")]


def test_a_column_that_describes_the_cpu_is_no_factor(tmp_path):
    build = Builder(tmp_path, goal={}, knobs={"cpu": knob(False, described_by=["boost"])})
    build.meter()
    repeated(build, 20, cpu="current")
    repeated(build, 15, cpu="no-boost", boost=False)
    document = summarized(build).document
    assert [entry["factor"] for entry in document["comparisons"]] == ["cpu"]
    assert document["recommendations"][0]["cpu"] == "no-boost"


def test_runs_csv_has_each_knob_as_requested_and_as_observed(tmp_path):
    build = Builder(tmp_path, knobs={"kernel_parameters": knob(False), "spindown": knob()})
    build.meter()
    build.run(kernel_parameters="", spindown=60, observed={"kernel_parameters": "", "spindown": None})
    build.run(kernel_parameters="quiet", disk="nvme", observed={"kernel_parameters": "quiet"})
    summary_files.write(summarized(build), tmp_path)
    names = ("kernel_parameters", "observed_kernel_parameters", "spindown", "observed_spindown")
    with (tmp_path / "runs.csv").open() as stream:
        rows = [[row[name] for name in names] for row in csv.DictReader(stream)]
    assert rows == [["(empty)", "(empty)", "60", "(cannot be read back)"], ["quiet", "quiet", "", ""]]
