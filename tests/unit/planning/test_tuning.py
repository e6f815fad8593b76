"""Tunings of made-up machines, through the real planning and summary. benchmarks/tuning.py has the rates."""

import copy
import random
from collections import Counter

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.output import summary_files
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._bundle import plans
from ansible_collections.joulelab.storage.plugins.module_utils._knobs.registry import KNOBS
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.plugin_utils._planning import tunable
from ansible_collections.joulelab.storage.plugins.plugin_utils._report import terminal
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.results import Results
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweeping import planning
from support.node import opened, write_experiment
from support.pretend import PretendLab

WORK = {"name": "work", "size": "1M", "runtime": "10s", "time_based": True}
GOAL = {"max_throughput_loss": "10%", "price_per_kwh": 0.5, "day": [{"workload": "work", "for": "12h"}]}
FEW = {"governor": ["powersave"], "scheduler": ["kyber"]}


def noisy(behave):
    chance = random.Random(1)
    return lambda window: [figure * chance.gauss(1, 0.002) for figure in behave(window)]


def planted(window):
    """powersave saves the most, and is too slow. Over the day, ondemand saves 2 W and kyber 1.5 W."""
    cpu, kyber = window.factors["cpu"], window.factors.get("scheduler") == "kyber"
    watts = 20 - {"powersave": 5, "ondemand": 2}.get(cpu, 0) + (10 - 3 * kyber) * (window.type == "run")
    return watts, {"powersave": 70, "ondemand": 96}.get(cpu, 100)


def experiment(base, **keys):
    return write_experiment(base, WORK, **{"goal": GOAL, "idle": "10s", "seed": 1, **keys})


def shown(lab, tmp_path):
    summary_files.write(summarize([lab.bundle]), tmp_path / "out")
    return " ".join(terminal.text(Results.load(tmp_path / "out", [lab.path]), 120).split())


def plan_text(lab, path, **options):
    return planning.show(opened(lab.base, path, tune=True, **options), lab.lab, True, True)[1]


def test_it_finds_the_knobs_survives_its_controller_and_confirms_on_fresh_runs(tmp_path):
    lab = PretendLab(tmp_path, noisy(planted))
    assert "n1: the tuning's search is still to come" in lab.sweep(experiment(tmp_path), 1, tune=True, budget="90min")
    assert "cpu: current, performance, powersave, ondemand, conservative, boost=off" in lab.said[0]
    assert lab.summary["recommendations"] == []

    assert lab.sweep() == ""
    text, summary = shown(lab, tmp_path), lab.summary
    print(*lab.said, text, sep="\n")
    (advice,), (tuned,) = summary["recommendations"], summary["tunings"]
    assert (advice["setting"], advice["disk_settings"]) == ({"governor": "ondemand"}, {"disk": {"scheduler": "kyber"}})
    assert [change["worth"]["watts"]["value"] for change in tuned["changes"]] == pytest.approx([2, 1.5], abs=0.1)
    assert tuned["together"]["money_per_year"]["low"] < 3.5 * 8.766 * 0.5 < tuned["together"]["money_per_year"]["high"]
    assert tuned["together"]["throughput_percent"]["value"] == pytest.approx(-4, abs=0.5)
    assert "2. scheduler on disk: kyber in place of mq-deadline. Saves 1.5" in text
    assert "1. cpu: ondemand in place of schedutil. Saves" in text
    assert f"at 0.50 a kWh it saves {tuned['together']['money_per_year']['value']:.2f} a year (" in text
    assert "make the 2 changes below, to save about 31 kWh a year." in text
    assert "Left alone, as every value takes about the same energy: read_ahead_kb on disk." in text
    judged = {summary["cells"][entry[side]]["tuning_stage"] for entry in summary["comparisons"] for side in "ab"}
    assert (judged, len(advice["candidates"])) == ({"confirmation"}, 4)
    windows = lab.bundle.windows()[0]
    assert max(w.end for w in windows) - min(w.start for w in windows) < 90 * 60
    stages = [
        record["next"] and record["next"]["stage"] for record in lab.bundle.records() if record["type"] == "tuning"
    ]
    assert [*dict.fromkeys(stages)] == ["search", "finals", "confirmation", None]


def with_disks(lab, **models):
    disks = lab.lab.nodes["n1"]["disks"]
    disk = disks.pop("disk")
    disk["knobs"]["sata_link_power"] = {"choices": ["max_performance", "min_power"], "current": "max_performance"}
    disks.update(
        {
            name: {**copy.deepcopy(disk), "model": model, "kernel_name": name, "whole_name": name}
            for name, model in models.items()
        }
    )


def test_alike_disks_are_set_together_and_an_unlike_one_by_itself(tmp_path):
    """The links save nothing alone, and 4 W once all of them save power."""

    def behave(window):
        setting = next(
            s for s in plans.latest(lab.path).settings["n1"].values() if s.factors.items() <= window.factors.items()
        )
        deep = set(setting.other_disks) == {"a", "b", "ssd"}
        return 20 - 2 * (window.factors["cpu"] == "powersave") - 4 * deep + 10 * (window.type == "run"), 100

    lab = PretendLab(tmp_path, noisy(behave))
    with_disks(lab, a="HDD", b="HDD", ssd="SSD")
    settings = {"governor": ["powersave"], "sata_link_power": ["min_power"]}
    goal = {**GOAL, "accept_risks": ["sata_link_power"]}
    assert lab.sweep(experiment(tmp_path, settings=settings, goal=goal), tune=True, budget="3h") == ""

    assert "n1: b is like a, and gets the same levels" in tunable.listed(plans.latest(lab.path))
    runs = [window for window in lab.bundle.windows()[0] if window.type == "run"]
    assert {run.factors["tuning_stage"] for run in runs if run.disk == "b"} == {"checking"}
    assert {run.factors["tuning_stage"] for run in runs} == {"finals", "checking", "confirmation"}
    summary = lab.summary
    (advice,), (tuned,) = summary["recommendations"], summary["tunings"]
    assert advice["disk_settings"] == {disk: {"sata_link_power": "min_power"} for disk in ("a", "b", "ssd")}
    watts = {(change["disk"], *change["alike"]): change["worth"]["watts"]["value"] for change in tuned["changes"]}
    assert watts == pytest.approx({(None,): 2, ("a", "b"): 4, ("ssd",): 4}, abs=0.15)
    assert tuned["together"]["watts"]["value"] == pytest.approx(6, abs=0.2)
    assert summary["costs"][0]["idle_watts"]["value"] == pytest.approx(20, abs=0.1)


def test_of_twelve_knobs_it_finds_one_that_saves_and_two_that_save_only_together(tmp_path):
    keys = [f"vm.knob{number}" for number in range(12)]

    def behave(window):
        alone, first, second, harmful = (window.factors[keys[place]] for place in (2, 5, 7, 9))
        share = 1 - 0.04 * alone - 0.05 * first * second + 0.01 * (first != second) + 0.08 * harmful
        return share * (20 + 10 * (window.type == "run")), 100

    lab = PretendLab(tmp_path, noisy(behave))
    lab.lab.nodes["n1"]["knobs"].update({key: {"choices": None, "current": 0} for key in keys})
    lab.sweep(experiment(tmp_path, settings={"sysctl": {key: [1] for key in keys}}), tune=True, budget="4h")
    assert lab.summary["recommendations"][0]["node_settings"] == {keys[place]: 1 for place in (2, 5, 7)}


def test_a_window_that_another_program_disturbed_is_repeated(tmp_path):
    runs = Counter()

    def behave(window):
        runs[window.factors["tuning_stage"], window.type] += 1
        hit = window.type == "run" and runs["confirmation", "run"] == 3
        return planted(window)[0] + 8 * hit, 100

    lab = PretendLab(tmp_path, noisy(behave))
    lab.sweep(experiment(tmp_path, settings={"governor": ["ondemand"]}), tune=True, budget="1h")
    assert len(lab.bundle.windows()[1]) == 1
    assert any("n1: repeating 1 window that other programs disturbed" in text for text in lab.said)
    assert lab.summary["tunings"][0]["together"]["watts"]["value"] == pytest.approx(2, abs=0.1)


def test_what_the_runs_could_not_see_is_not_measured_with_its_reason(tmp_path):
    lab = PretendLab(tmp_path, noisy(planted))
    lab.lab.nodes["n1"]["disks"]["disk"]["knobs"] |= {
        "write_cache": {"choices": ["off", "on"], "current": "on"},
        "disk_apm": {"choices": None, "current": 254},
        "spindown": {"choices": None, "current": "off"},
        "sata_link_power": {"choices": ["max_performance", "min_power"], "current": "max_performance"},
    }
    goal = {**GOAL, "accept_risks": ["disk_apm", "spindown"]}
    lab.sweep(write_experiment(tmp_path, {**WORK, "direct": True}, goal=goal, idle="10s"), tune=True, budget="90min")
    text = shown(lab, tmp_path)
    assert "Not measured: write_cache on disk, since no workload writes." in text
    assert "Not measured: read_ahead_kb on disk, since no workload reads through the page cache." in text
    assert "Not measured: sata_link_power on disk, since it needs `accept_risks: [sata_link_power]`" in text
    assert "Not measured: disk_apm on disk; spindown on disk, since it takes a `day` and a long rest" in text
    assert lab.summary["tunings"][0]["no_difference"] == []


def test_a_confirmation_that_cannot_tell_goes_on_as_far_as_the_budget_allows(tmp_path):
    """powersave costs 8% of the speed, and in the first confirmation its runs scatter so that it may be over 10%."""
    runs = Counter()

    def behave(window):
        if window.factors["cpu"] != "powersave":
            return 20, 100
        runs[stage := window.factors.get("tuning_stage")] += window.type == "run"
        return 15, 92 + (stage == "confirmation" and runs[stage] < 3) * 3 * (-1) ** runs[stage]

    lab = PretendLab(tmp_path, noisy(behave))
    assert lab.sweep(experiment(tmp_path, settings={"governor": ["powersave"]}), tune=True, budget="9min") == ""
    assert lab.summary["recommendations"][0]["outcome"] == "not enough data"

    assert lab.sweep(tune=True, budget="1h") == ""
    assert lab.summary["recommendations"][0]["cpu"] == "powersave"
    assert [batch["stage"] for batch in lab.bundle.manifest["tunings"]["n1"]["batches"]].count("confirmation") == 2


def test_a_day_that_does_not_fit_is_confirmed_only_once(tmp_path):
    lab, goal = PretendLab(tmp_path, noisy(planted)), {"day": [{"workload": "work", "amount": "100T"}]}
    lab.sweep(experiment(tmp_path, settings={"governor": ["ondemand"]}, goal=goal), tune=True)
    assert "the day's work would take" in lab.summary["recommendations"][0]["reason"]
    assert [batch["stage"] for batch in lab.bundle.manifest["tunings"]["n1"]["batches"]].count("confirmation") == 1


def test_luck_in_the_search_is_not_confirmed(tmp_path):
    def behave(window):
        return 20 - 5 * (window.factors["cpu"] == "powersave" and window.factors["tuning_stage"] != "confirmation"), 100

    lab = PretendLab(tmp_path, noisy(behave))
    lab.sweep(experiment(tmp_path, settings=FEW), tune=True, budget="25min")
    text = shown(lab, tmp_path)
    assert "keep the current settings" in text
    assert "Saves" not in text


def test_a_tuning_whose_runs_all_fail_ends_and_says_so(tmp_path):
    lab = PretendLab(tmp_path, lambda _window: None)
    lab.sweep(experiment(tmp_path, settings=FEW), tune=True)
    assert (lab.said[-1], plans.latest_attempt(lab.path)) == (
        "n1: the tuning has ended, since too few runs were usable",
        1,
    )


def test_risks_and_what_lacks_consent_are_left_out(tmp_path, monkeypatch):
    lab = PretendLab(tmp_path, planted)
    lab.lab.nodes["n1"]["disks"]["disk"]["reformat"] = False
    monkeypatch.setattr(KNOBS["scheduler"], "risk", lambda level: "it eats data" if level == "kyber" else None)
    settings = {"scheduler": "all", "filesystem": ["xfs"]}

    text = plan_text(lab, experiment(tmp_path, settings=settings))
    assert "scheduler on disk: mq-deadline, none\n" in text
    assert "scheduler=kyber on disk disk: it eats data. To try it, name scheduler under" in text
    assert "filesystem on disk disk: Sweeping filesystem formats" in text
    assert "Disks to format again" not in text
    text = plan_text(lab, experiment(tmp_path, settings=settings, goal={**GOAL, "accept_risks": ["scheduler"]}))
    assert "scheduler on disk: mq-deadline, none, kyber\n" in text


def test_without_an_experiment_it_says_what_it_assumes(tmp_path):
    text = plan_text(PretendLab(tmp_path, planted), None)
    print(text)
    assert "assumes a mostly idle file server" in text
    assert "up to about 8 h 00 min in all" in text


def test_refusals(tmp_path):
    lab = PretendLab(tmp_path, planted)
    for keys, options, message in [
        ({}, {"budget": "5min"}, r"Tuning 3 knobs of n1 takes at least \d+ min, and the budget is 5 min"),
        ({"settings": {"read_ahead_kb": list(range(4, 2000, 4))}}, {}, "498 levels to try.*at most 128"),
        ({}, {"budget": "a night"}, "Set it to a time such as 8h"),
        ({}, {"budget": "0"}, "Set it to a time such as 8h"),
        ({}, {"trial": True}, "cannot be a trial"),
        ({"settings": {"scheduler": ["bfq"]}}, {}, "(?s)no setting that could be tuned.*no scheduler bfq"),
        ({"goal": {"price_per_kwh": -1}}, {}, "price_per_kwh"),
    ]:
        with pytest.raises(JoulelabError, match=message):
            plan_text(lab, experiment(tmp_path, **keys), **options)
    with pytest.raises(JoulelabError, match="a tuning needs a `goal`"):
        plan_text(lab, write_experiment(tmp_path, WORK))
    lab.lab.meters[0].origin = "estimated"
    with pytest.raises(JoulelabError, match="n1 cannot be tuned: its power is only estimated"):
        plan_text(lab, experiment(tmp_path))
    assert not lab.path.exists()
