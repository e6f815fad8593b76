"""The report says what is plain to see, and no more: in labs of our own, and in the reference labs."""

import itertools

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.output import summary_files
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from ansible_collections.joulelab.storage.plugins.plugin_utils._importing import importer
from ansible_collections.joulelab.storage.plugins.plugin_utils._report import terminal
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.results import Results
from benchmarks import published
from support.bundles import Builder, summarized

STEADY = [100, 100.4, 99.7, 100.2, 99.9, 100.1, 99.6, 100.3, 100, 99.8]


def in_rounds(path, factor, speeds, build=None, **more):
    """`speeds` are by level, one for each round."""
    if not build:
        build = Builder(path, **({"goal": {}} if factor == "cpu" else {}))
        build.meter(clock="pc")
    for number, each in enumerate(zip(*speeds.values(), strict=False), 1):
        for level, speed in zip(speeds, each, strict=True):
            build.run(20, speed, repetition=number, **{factor: level}, **more)
    return build


def told(*bundles):
    summary, path = summarize(list(bundles)), bundles[0].path
    summary_files.write(summary, path)
    return summary.document, " ".join(terminal.text(Results.load(path, [b.path for b in bundles]), 100).split())


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ([238, 246, 289], "a is better than b, with 2.46 times the efficiency"),
        ([100.9, 100.2, 99.5], "about the same, within 1.8%"),
        ([90, 104, 117], "too few runs; about"),
    ],
)
def test_the_three_answers_in_the_headline_and_the_table(tmp_path, other, words):
    document, text = told(in_rounds(tmp_path, "disk", {"a": other, "b": STEADY}).save())
    keys = ("answer", "ratio", "low", "high", "runs_needed")
    (headline,), (row,) = document["overall"], document["comparisons"]
    assert words in text and [headline[key] for key in keys] == pytest.approx([row[key] for key in keys])


def test_an_interval_rests_on_its_own_runs_alone(tmp_path):
    def first_interval(*builders):
        entry = next(each for each in summarized(*builders).document["comparisons"] if each["factor"] == "disk")
        return entry["low"], entry["high"]

    labs = [in_rounds(tmp_path / str(n), "disk", {"a": [221, 227, 224], "b": STEADY}, workload="a") for n in range(3)]
    in_rounds(None, "disk", {"a": [50, 300, 90], "b": [200, 40, 110]}, labs[1], workload="wild")
    beside = in_rounds(tmp_path / "beside", "disk", {"c": [50, 300, 90], "d": STEADY}, workload="a")
    assert first_interval(labs[0]) == first_interval(labs[1]) == first_interval(labs[2], beside)


def test_imported_governors_are_still_compared_beside_a_sweep(tmp_path):
    def answers(*bundles):
        return [
            (e["answer"], e["low"]) for e in summarize(list(bundles)).document["overall"] if e["factor"] == "governor"
        ]

    imported = in_rounds(tmp_path / "a", "governor", {"ondemand": [121, 127, 124], "performance": STEADY}).save()
    swept = in_rounds(tmp_path / "b", "cpu", {"current": STEADY[:3], "new": STEADY[3:]}, disk="other").save()
    assert answers(imported, swept) == answers(imported) == [("one is better", pytest.approx(1.17, abs=0.03))]


@pytest.mark.parametrize("slow", [[5], [1, 6]])
def test_slow_runs_of_the_loser_erase_no_win(tmp_path, slow):
    loser = [35 if place in slow else speed for place, speed in enumerate(STEADY[:8])]
    document = summarized(
        in_rounds(tmp_path, "cpu", {"current": loser, "new": [1.1 * s for s in STEADY[::-1]]})
    ).document
    assert 1.07 < document["comparisons"][0]["low"] < 1.1 < document["comparisons"][0]["high"] < 1.14
    assert (document["overall"][0]["answer"], document["recommendations"][0]["cpu"]) == ("one is better", "new")


def test_a_setting_whose_stall_costs_its_saving_is_not_advised(tmp_path):
    stalling = [35, *(1.1 * speed for speed in STEADY[:7])]
    (advice,) = summarized(in_rounds(tmp_path, "cpu", {"current": STEADY, "new": stalling})).document["recommendations"]
    assert advice["outcome"] == "no measurable difference"


@pytest.mark.parametrize(("gain", "better"), [(1, False), (1.3, True)])
@pytest.mark.parametrize("warming", [0.005, 0.02])
def test_a_warming_case_is_no_difference_between_disks(tmp_path, warming, gain, better):
    build = Builder(tmp_path)
    build.meter()
    for place, (disk, number) in enumerate(itertools.product("ab", range(6))):
        speed = STEADY[place % 10] * (gain if disk == "a" else 1)
        build.run(20 * (1 + warming * place), speed, disk=disk, repetition=number + 1)
    (entry,) = summarized(build).document["comparisons"]
    assert (entry["answer"] == "one is better", "drift" in entry["limits"]) == (better, True)


@pytest.mark.parametrize(("gain", "better"), [(1, []), (1.3, ["a"] * 3)])
def test_warming_goes_on_while_other_disks_are_measured(tmp_path, gain, better):
    build = Builder(tmp_path)
    build.meter()
    for place, (disk, number) in enumerate(itertools.product("abcd", range(6))):
        speed = STEADY[place % 10] * (gain if disk == "a" else 1)
        build.run(20 * (1 + 0.005 * place), speed, disk=disk, repetition=number + 1)
    document = summarized(build).document
    assert [
        document["cells"][e["a"]]["disk"] for e in document["comparisons"] if e["answer"] == "one is better"
    ] == better


@pytest.mark.parametrize(("gain", "words"), [(1.04, "about the same, within 1"), (1.15, "after is better than before")])
def test_another_day_is_no_change(tmp_path, gain, words):
    days = {"before": STEADY[:6], "after": [gain * speed for speed in STEADY[4:]]}
    _document, text = told(*(in_rounds(tmp_path / day, "disk", {"ssd": speeds}).save() for day, speeds in days.items()))
    assert words in text and "widened for a drift of 5.0%" in text


@pytest.mark.parametrize(("ssd", "after"), [([480] * 2 + [80] * 3, 2), ([480, 80, 480, 80, 480, 480], None)])
def test_a_step_in_the_order_of_the_runs(tmp_path, ssd, after):
    speeds = {"hdd": [1.3 * speed for speed in STEADY], "ssd": [a * b / 100 for a, b in zip(ssd, STEADY, strict=False)]}
    document, text = told(in_rounds(tmp_path, "disk", speeds).save())
    assert [cell["step_after"] for cell in document["cells"]] == [None, after]
    assert ("a step in the order of the runs of ssd" in text) == bool(after) and "is better" not in text


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"mb_per_s": 100}, {"mb_per_s": 10, "rate_bytes_per_s": 10**7}),
        ({"mb_per_s": 100}, {"mb_per_s": 10, "thinktime_s": 0.01}),
        ({"mb_per_s": None, "operations": 900}, {"mb_per_s": None, "operations": 50}),
        ({"mb_per_s": 100, "operations": 900}, {"mb_per_s": None, "operations": 50}),
    ],
)
def test_unlike_work_is_not_compared(build, first, second):
    build.meter()
    for number, (name, work) in itertools.product((1, 2, 3), {"a": first, "b": second}.items()):
        build.run(workload=name, repetition=number, **work)
    document = summarized(build).document
    assert (len(document["cells"]), document["comparisons"], document["overall"]) == (2, [], [])


@pytest.mark.parametrize(
    ("lab", "said", "ratio"),
    [
        ("plain-to-see", "read is better than write", 1.9),
        ("one-run-meets-a-scrub", "new is better than old, with 10% more", 1.1),
        ("one-after-the-other", "about the same, within 8%", 1),
        ("cache-runs-out", "a step in the order of the runs of ssd", None),
        ("clean", "ssd is better than hdd, with 20% more", 1.2),
        ("drifting-rounds", "new is better than old, with 5.1% more", 1.05),
        ("two-plugs", "node: about the same", 1),
        ("work-after-the-window", "with the energy used after them", None),
        ("turns", "they are not ranked against each other", None),
        ("coarse-counter", '6 of 6 runs, for "coarse counter"', None),
        ("late-meter", '6 of 6 runs, for "meter lag"', None),
        ("overlap-disks", "11.5", None),
        ("overlap-nodes", "9.6", None),
        ("unflushed-writes", "may be those of memory", None),
    ],
)
def test_the_reference_labs(tmp_path, reference_data, lab, said, ratio):
    source = reference_data / "known-truth" / lab / "import.yml"
    document, text = told(Bundle.open(importer.run(source, None, tmp_path).bundle))
    assert said in text and ("is better" in text) == (ratio not in (None, 1))
    assert not ratio or document["overall"][-1]["low"] < ratio < document["overall"][-1]["high"]


@pytest.mark.full
@pytest.mark.usefixtures("reference_data")
def test_three_published_runs_of_each_cell():
    assert [result for result in published.measure() if not result.met] == []
