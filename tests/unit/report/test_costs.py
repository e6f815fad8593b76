"""A year's cost, another goal, and before against after, each against plain arithmetic."""

import csv
import json
import random
import re

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.output import summary_files
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.plugin_utils._planning import goals
from ansible_collections.joulelab.storage.plugins.plugin_utils._report import answer, page, terminal
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.results import Results
from support.bundles import Builder, repeated

HOURS = 24 * 365.25
DAY = [{"workload": "streaming", "seconds": 3 * 3600}, {"workload": "backup", "bytes": 50 * 2**30}]
GOAL = {"day": DAY, "price_per_kwh": 0.3, "max_throughput_loss": 0.1}
WORK_KWH = 6 * (3 + 512 / 3600) * 365.25 / 1000


def nas(path, idle=None, governor="schedutil", goal=GOAL, noise=0.0, seed=1, bs=2**20, **meter):
    idle = idle or {"current": 24, "powersave": 19}
    node = {"cpu": {"policies": {"policy0": {"governor": governor}}}, "kernel": {"release": "6.1"}}
    build = Builder(path, goal=goal, nodes={"pc": node}, cpu_settings={"pc": {"powersave": {}}}, seed=seed)
    build.meter(**{"accuracy": 0.01, "clock": "pc", **meter})
    for cpu, watts in idle.items():
        for repetition in range(1, 6):
            build.idle(watts * build.random.gauss(1, noise), cpu=cpu, repetition=repetition)
        for workload, rate in (("streaming", 4 * 2**20), ("backup", 100 * 2**20)):
            work = {"workload": workload, "cpu": cpu, "rate_bytes_per_s": rate, "bs_bytes": bs}
            repeated(build, watts + 6, rate / 1e6, 5, noise, **work)
    return build.save()


def shown(bundles, directory, **options):
    summary = summarize(bundles, **options)
    summary_files.write(summary, directory)
    results = Results.load(directory, [bundle.path for bundle in bundles])
    return summary.document, " ".join(terminal.text(results, 100, answer.Commands("APPLY", "UNDO")).split())


def test_the_year_and_the_advice(tmp_path):
    document, text = shown([nas(tmp_path)], tmp_path)
    cost, kwh = document["costs"][0], 24 * HOURS / 1000 + WORK_KWH
    assert cost["kwh_per_year"]["value"] == pytest.approx(kwh, rel=1e-4)
    assert cost["kwh_per_year"]["high"] == pytest.approx(kwh * 1.01, rel=2e-3)  # the meter's accuracy
    assert document["recommendations"][0]["saving_kwh_per_year"] == pytest.approx(5 * HOURS / 1000, rel=1e-3)
    order = ["to powersave, to save about 44 kWh a year.", "13.15", "20.2%", "keep it: APPLY"]
    order += ["pc idles at 24.0 W", "217 kWh a year", "65.18", "210 kWh of it (97%)"]
    order += ["3 h of streaming, 50 GiB of backup", "had before: governor schedutil"]
    assert sorted(order, key=text.index) == order
    assert "workload:" not in text  # that backup beats streaming only restates their rates


def test_an_owner_gets_the_advice_open_and_the_statistics_folded(tmp_path, monkeypatch):
    shown([nas(tmp_path)], tmp_path)
    monkeypatch.setattr(page.charts, "draw_all", lambda _results: [])
    page.write(Results.load(tmp_path, [tmp_path]), tmp_path)
    opened = re.findall(r"<details[^>]* open[^>]*>\s*<summary>([^<]*)", (tmp_path / "report.html").read_text())
    assert opened[:2] == ["What to change", "What it costs"] and not any("power" in title for title in opened)


def test_the_present_governor_is_not_compared_with_itself(tmp_path):
    text = shown([nas(tmp_path, {"current": 19, "powersave": 19}, "powersave")], tmp_path)[1]
    assert "powersave is already the current setting" in text and "Against" not in text


def test_the_years_interval_holds_the_truth(tmp_path):
    truth, held = 24 * HOURS / 1000 + WORK_KWH, 0
    for seed in range(40):
        bundle = nas(tmp_path / str(seed), {"current": 24}, noise=0.03, seed=seed, accuracy=0.0)
        year = summarize([bundle]).document["costs"][0]["kwh_per_year"]
        held += year["low"] <= truth <= year["high"]
        assert year["high"] - year["low"] < 0.2 * truth
    assert held >= 36


def test_a_goal_with_no_setting_gives_the_cost_and_no_advice(tmp_path):
    document, text = shown([nas(tmp_path, {"current": 24})], tmp_path)
    assert document["recommendations"] == [] and "217 kWh a year" in text and "What to change" not in text


def test_a_day_that_does_not_fit_is_left_out_and_named(tmp_path):
    _document, text = shown([nas(tmp_path)], tmp_path, goal={"day": [{"workload": "streaming", "bytes": 2**40}]})
    assert "If it always idles, that is 210 kWh" in text and "the day's work would take 72.8 hours" in text


@pytest.mark.parametrize("form", ["mapping", "file", "experiment"])
def test_another_goal_is_a_new_summary_of_the_same_bundle(tmp_path, form):
    bundle, path = nas(tmp_path / "nas"), tmp_path / "goal.yml"
    keys = {"price_per_kwh": 0.42, "day": [{"workload": "streaming", "for": "6h"}], "max_throughput_loss": None}
    path.write_bytes(b"\xef\xbb\xbf" + json.dumps(keys if form == "file" else {"rest": 1, "goal": keys}).encode())
    stored = (bundle.path / "manifest.json").read_bytes()
    goal = goals.restated(keys if form == "mapping" else str(path), [bundle])
    document, text = shown([bundle], bundle.path, goal=goal)
    money = 0.42 * (24 * HOURS + 6 * 6 * 365.25) / 1000
    assert document["costs"][0]["money_per_year"]["value"] == pytest.approx(money, rel=1e-4)
    assert "6 h of streaming, and idle" in text and "less throughput" not in text
    assert (bundle.path / "manifest.json").read_bytes() == stored and bundle.manifest["goal"] == GOAL


def test_any_part_of_a_goal_can_be_taken_away(tmp_path):
    bundle = nas(tmp_path)
    goal = goals.restated(dict.fromkeys(["price_per_kwh", "day", "accept_risks", "meter", "max_latency"]), [bundle])
    document, text = shown([bundle], tmp_path, goal=goal)
    assert document["costs"][0]["money_per_year"] is None and "for the same work" in text


def test_a_price_alone_keeps_the_day(tmp_path):
    bundle = nas(tmp_path)
    (cost, _other) = summarize([bundle], goal=goals.restated({"price_per_kwh": 1}, [bundle])).document["costs"]
    assert cost["day"] == DAY and cost["money_per_year"] == cost["kwh_per_year"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"price": 1}, "unknown key 'price'"),
        ({"prize_per_kwh": None}, "Did you mean 'price_per_kwh'"),
        ({"price_per_kwh": "0,30"}, "expected a number"),
        ({"day": [{"workload": "stream", "for": "1h"}]}, "Did you mean 'streaming'"),
        ({"day": [{"workload": "streaming", "for": "25h"}]}, "more than 24 hours"),
        ({"meter": "wal"}, "Did you mean 'wall'"),
        ("{price_per_kwh:", "put all of it in braces"),
        ("absent.yml", "Cannot read"),
    ],
)
def test_a_mistake_in_another_goal(tmp_path, given, message):
    with pytest.raises(JoulelabError, match=message):
        goals.restated(given, [nas(tmp_path)])


def test_a_price_and_a_currency_from_the_command_line(tmp_path):
    bundles = [nas(tmp_path / "old"), nas(tmp_path / "new", {"current": 19})]
    document, text = shown(bundles[:1], tmp_path, goal=goals.priced("0.5", "EUR"))
    assert document["costs"][0]["currency"] == "EUR"
    assert "or 108.64 EUR (" in text and "at 0.50 EUR a kWh" in text and "saves 21.91 EUR a year" in text
    assert (
        "21.91 CHF less ("
        in shown(bundles, tmp_path, goal=goals.restated({"currency": "CHF"}, bundles) | {"price_per_kwh": 0.5})[1]
    )


@pytest.mark.parametrize("price", ["0,30", "30ct", "nan", "inf", -1, True, [1]])
def test_a_price_that_is_no_number(price):
    with pytest.raises(JoulelabError, match=r"-e price_per_kwh=0\.30"):
        goals.priced(price, "")


def test_idle_power_says_whether_the_disks_were_spinning(tmp_path):
    bundles = []
    for watts, state in ((24, "active"), (20, "standby")):
        build = Builder(tmp_path / state)
        build.meter()
        for _baseline in range(3):
            build.idle(watts, disk_power={"hdd1": state, "hdd2": "active"})
        bundles.append(build.save())
    assert "at the wall, with hdd1 asleep, hdd2 spinning." in shown(bundles[1:], tmp_path)[1]
    assert "What differs: disk hdd1 at idle: spinning -> asleep." in shown(bundles, tmp_path)[1]


def test_before_and_after_go_by_their_directories(tmp_path):
    nas(tmp_path / "first")
    nas(tmp_path / "second", {"current": 19, "powersave": 19}, "powersave", {"price_per_kwh": 9})
    bundles = [
        Bundle.open((tmp_path / old).rename(tmp_path / new)) for old, new in (("first", "old"), ("second", "new"))
    ]
    document, text = shown(bundles, tmp_path)
    (change,) = document["changes"]
    assert [change["idle_watts"][end] for end in ("low", "value", "high")] == pytest.approx(
        [-6.25, -5, -3.75], abs=0.03
    )
    assert change["efficiency"]["ratio"] == pytest.approx(30 / 25, rel=1e-3)
    order = [
        "new (pc) against old (pc)",
        "Yes: about 44 kWh a year",
        "from 24.0 to 19.0 W",
        "from 217 to 173 kWh: 43.8 kWh less",
        "13.15 less",
        "20% more efficiency",
        "widened for a drift of 5.0%",
    ]
    order += ["What differs: CPU governor: schedutil -> powersave.", "pc in old: change", "pc in new: about the same"]
    assert sorted(order, key=text.index) == order


def test_two_meters_errors_do_not_cancel(tmp_path):
    bundles = [nas(tmp_path / name / "nas", {"current": w}, type=name) for name, w in (("a", 24), ("b", 23.7))]
    document, text = shown(bundles, tmp_path)
    assert document["changes"][0]["idle_watts"]["high"] == pytest.approx(-0.3 + 0.477 + 0.05 * 24, abs=0.03)
    assert "b/nas (pc) against a/nas (pc)" in text and "about the same, within 9%" in text and "1% -> b, wall" in text


def test_unlike_meters_and_unlike_work_are_not_compared(tmp_path):
    first = nas(tmp_path / "a")
    assert "No meters of one kind saw both" in shown([first, nas(tmp_path / "b", scope="cpu")], tmp_path)[1]
    document, text = shown([first, nas(tmp_path / "c", bs=4096)], tmp_path)
    assert document["changes"][0]["efficiency"] is None
    assert "A year of idling went from 210 to 210" in text and "streaming is not the same in both" in text


def test_idle_alone_gives_a_cost_and_advice(tmp_path):
    build = Builder(tmp_path, experiment={"cpu": [{}]}, goal={"price_per_kwh": 0.3})
    build.meter()
    chance = random.Random(1)
    for repetition in range(1, 6):
        for cpu, watts in {"current": 24, "powersave": 19, "performance": 26}.items():
            build.idle(watts * chance.gauss(1, 0.0002), cpu=cpu, repetition=repetition)
    document, text = shown([build.save()], tmp_path)
    (advice,) = document["recommendations"]
    assert (advice["label"], advice["saving_kwh_per_year"]) == ("powersave", pytest.approx(43.83, rel=0.01))
    assert "15 idle baselines" in text and "If it always idles, that is 210 kWh a year" in text and "!" not in text
    rows = csv.DictReader((tmp_path / "summary-short.csv").read_text().splitlines())
    assert {row["setting"]: round(float(row["idle_watts"])) for row in rows} == {
        "current": 24,
        "powersave": 19,
        "performance": 26,
    }


def test_a_disturbed_baseline_is_named(tmp_path):
    build = Builder(tmp_path)
    build.meter()
    build.idle(24, foreign_cpu_percent=80)
    text = shown([build.save()], tmp_path)[1]
    assert "idles at 24.0 W (no interval)" in text and '1 of 1 idle baseline, for "foreign load"' in text
    assert "other processes used 80% of a core. To avoid that, stop other programs while measuring." in text


def test_a_figure_says_what_was_metered(tmp_path):
    _document, text = shown([nas(tmp_path, scope="cpu", origin="estimated")], tmp_path)
    assert "idles at an estimated 24.0 W (23.8 to 24.2) for the CPU alone" in text


def test_no_interval_of_a_cost_reaches_below_zero(tmp_path):
    bundle = nas(tmp_path / "nas", {"current": 24}, noise=0.3, accuracy=0.9)
    (cost,) = summarize([bundle]).document["costs"]
    assert [cost[name]["low"] for name in ("idle_watts", "kwh_per_year", "money_per_year")] == [0, 0, 0]
