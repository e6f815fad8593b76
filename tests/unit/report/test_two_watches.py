"""The real saving between two watches, beside the promised one."""

import json

import numpy as np
import pandas as pd
import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.output import summary_files
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.statistics import inference
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.watch import power
from ansible_collections.joulelab.storage.plugins.plugin_utils._report import terminal
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.results import Results
from support.watches import DAY, MONDAY, watched

PRICE = {"price_per_kwh": 0.3, "currency": "EUR"}
WEEK, NEXT_WEEK = (0, 7), (7, 14)


def life(days, saved, chance, scatter):
    """Returns times and watts: 30 W, with 4 W more in the evening, 8 W at weekends, and a scrub on Wednesdays."""
    at = np.arange(int(days[0] * DAY), int(days[1] * DAY), 300)
    day, hour = at // DAY, at % DAY // 3600
    watts = 30 + 4 * (hour > 17) + 8 * (day % 7 >= 5) + 20 * ((day % 7 == 2) & (hour < 5)) - saved
    return MONDAY + at, watts + chance.normal(0, scatter, 100)[day] + chance.normal(0, 0.2, len(at))


def watch(path, days, saved=0, promised_w=None, scatter=0.1, goal=PRICE):
    kwh = promised_w and {"value": 8.766 * promised_w, "low": 8 * promised_w, "high": 9.5 * promised_w}
    promise = promised_w and {"bundle": "tuning", "label": "spindown=20min on tank", "scope": "wall"}
    promise = promise and {**promise, "kwh_per_year": kwh}
    times, watts = life(days, saved, np.random.default_rng(days[1]), scatter)
    bundle, _truth = watched(path, [], 1, every_s=300, promise=promise, goal=goal)
    table = pd.DataFrame({"time": times, "channel": "total", "value": watts.round(1)})
    table.to_csv(bundle.samples_dir("nas/plug") / "1.csv.gz", index=False)
    records = bundle.attempt_dir("nas", 1) / "watch.jsonl"
    setup, only = map(json.loads, records.read_text().splitlines())
    setup["utc_offset_s"], only["start"], only["end"] = 0, int(times[0]), int(times[-1])
    records.write_text(f"{json.dumps(setup)}\n{json.dumps(only)}\n")
    return bundle


def answer(*bundles):
    directory = summary_files.default_directory(list(bundles))
    summary_files.write(summary := summarize(list(bundles)), directory)
    text = terminal.text(Results.load(directory, [bundle.path for bundle in bundles]), 100)
    return summary.document["changes"][0], " ".join(text.split("\n\n")[1].partition("\n")[2].split())


@pytest.mark.parametrize("order", [1, -1])
def test_the_real_saving_stands_beside_the_promised_one(tmp_path, order):
    bundles = watch(tmp_path / "week", WEEK), watch(tmp_path / "next-week", NEXT_WEEK, 2.3, promised_w=2.5)
    change, text = answer(*bundles[::order])
    assert text.startswith("Yes: about 6 EUR a year. The saving is ")
    assert text.endswith("The advice promised 6.57 EUR (6.00 to 7.12).")
    assert change["idle_watts"]["low"] < -2.3 < change["idle_watts"]["high"] < -1.5
    assert change["differences"] == [{"what": "applied settings", "before": None, "after": "spindown=20min on tank"}]


@pytest.mark.parametrize(
    ("before", "after", "options", "start"),
    [
        (WEEK, NEXT_WEEK, {"saved": 0, "promised_w": 2.5}, "No: about the same, within "),
        (WEEK, NEXT_WEEK, {"saved": -2.3}, "No: it takes about 6 EUR more a year."),
        (WEEK, NEXT_WEEK, {"saved": 0.2, "promised_w": 0.2}, "Too few days to tell."),
        (WEEK, NEXT_WEEK, {"saved": 1, "scatter": 4}, "Too few days to tell."),
        ((0, 1), (7, 8), {"saved": 5, "promised_w": 5}, "Too few days to tell. Take two watches of a week"),
        ((5, 7), (7, 12), {"saved": 0}, "Too few days to tell."),  # a weekend, and then weekdays
        (WEEK, (7, 12), {"saved": 0}, "No: about the same"),
        (WEEK, (7, 12), {"saved": 2.3}, "Yes: about 6 EUR a year, if the rest of the week is like"),
    ],
)
def test_the_answer_comes_first(tmp_path, before, after, options, start):
    assert answer(watch(tmp_path / "a", before), watch(tmp_path / "b", after, **options))[1].startswith(start)


def test_a_promise_that_both_watches_had_is_not_set_against_their_difference(tmp_path):
    first = watch(tmp_path / "a", WEEK, promised_w=2, goal=None)
    change, text = answer(first, watch(tmp_path / "b", NEXT_WEEK, 2.3, promised_w=2, goal=None))
    assert (change["promise"], text) == (None, "Yes: about 19 kWh a year.")


@pytest.mark.parametrize("after", [(7.6, 14.6), (9, 13)])
def test_the_interval_holds_the_true_saving(after):
    def hours(days, saved):
        times, watts = life(days, saved, chance, 1)
        return power.hours(power.Power(times[0], 300, watts, np.full(len(watts), 300), watts), "UTC")

    chance, held = np.random.default_rng(1), 0
    for _ in range(30):
        was, now, _assumed = power.like_days(hours(WEEK, 0), hours(after, 2))
        held += abs(was.value - now.value - 2) <= inference.margin(now)
    assert held >= 25


def test_a_watch_with_no_power_leaves_the_saving_unknown(tmp_path):
    bundles = [watch(tmp_path / "week", WEEK), watched(tmp_path / "blind", [], every_s=None)[0]]
    summary_files.write(summarize(bundles), tmp_path)
    text = terminal.text(Results.load(tmp_path, [bundle.path for bundle in bundles]), 100)
    assert text.split("\n\n")[1] == "Did it save energy?\n  Not known: the power of nas in blind is unknown."
