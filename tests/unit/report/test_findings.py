"""The report answers each study's question, and says what its numbers rest on."""

import html
import itertools
import json
import re
from xml.etree import ElementTree

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.output import summary_files
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.plugin_utils._report import page, tables, terminal
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.figures import charts
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.findings import effects, limits, ranking, tuning
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.findings import studies as study_findings
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.results import Results
from benchmarks.simulator import Lab, Setting
from support import studies
from support.bundles import Builder, repeated, summarized


def loaded(build, **options):
    summary_files.write(summarized(build, **options), build.path)
    return Results.load(build.path, [build.path])


def findings(build):
    page.write(loaded(build), build.path)
    section = re.search(r'id="findings">(.*?)</section>', (build.path / "report.html").read_text(), re.DOTALL)[1]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", section)).split())


@pytest.mark.parametrize(
    ("study", "answers", "figures"),
    [
        (
            studies.frequencies,
            [
                r"CPU setting : 800 MHz is better than 3600 MHz on average, with 3\d% more efficiency "
                r".* Of 2 pairs in the table of comparisons, 800 MHz is better in 2\."
            ],
            ["wall-by-frequency_mhz", "wall-by-disk"],
        ),
        (
            studies.boards,
            [
                r"a\+b is better than pc on average, with 2.0\d times the .* 59% less throughput and 80% less power",
            ],
            ["wall-by-node", "trace-plug"],
        ),
        (
            studies.graduated,
            [r"tuned has the highest overall score, 2.5\d MB/J \(idle included\)", "slow did not sustain 100%"],
            ["wall-by-load_percent", "utilisation"],
        ),
        (
            studies.request_sizes,
            ["efficiency comes within 10% of its best at 1 KiB, and throughput .* at 16 KiB", "J in the CPU against"],
            ["cpu-by-bs_bytes", "cpu-and-disk"],
        ),
        (
            studies.habits,
            [r"burst \(1 extent\) is better than paced \(4,096 extents\), with 5\d% more", "idle time that fills"],
            [],
        ),
        (
            studies.shop,
            [
                r"tuned is better than performance on average, with 2\d% more "
                r".* Of 3 pairs in the table of comparisons, tuned is better in 3\.",
                "ops/J",
            ],
            [],
        ),
        (
            lambda path: studies.goal(path, {"current": (20, 100, 10), "good": (16, 100, 8)}),
            [r"to good, to save about (19|20)% of the wall energy for the same work.* it saves 3\d.\d kWh a year"],
            [],
        ),
    ],
)
def test_each_study_is_answered(tmp_path, study, answers, figures):
    text = findings(study(tmp_path))
    assert [answer for answer in answers if not re.search(answer, text)] == [], text
    for name in figures:
        assert ElementTree.parse(tmp_path / f"figures/{name}.svg").getroot().tag.endswith("svg")
        assert (tmp_path / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("asker", [None, "experiment", "user"])
def test_a_replacement_is_shown_only_on_request(tmp_path, asker):
    build = studies.boards(tmp_path)
    build.manifest["experiment"] = {"replacement": asker == "experiment", "workloads": [{}]}
    results = loaded(build, replace_on={"rw": "read"} if asker == "user" else None)
    text = " ".join(study_findings.after_comparisons(results, results.views[0]))
    assert bool(re.search(r"less power on 2 of 2 workloads: from 60% less to 40% less", text)) == bool(asker)
    assert bool(re.search(r"Sized for read: 2.0\d* . a\+b .* of one pc, with 60% less power", text)) == bool(asker)
    assert ("Replacement analysis" in [table.title for table in tables.others(results)]) == bool(asker)
    assert json.loads((tmp_path / "summary.json").read_text())["replacements"]


@pytest.mark.parametrize(("goal", "runs"), [(None, True), ({"price_per_kwh": 1}, True), (None, False)])
def test_a_year_is_shown_only_with_a_goal_or_for_idle(tmp_path, goal, runs):
    builds = [Builder(tmp_path / name, goal=goal) for name in ("before", "after")]
    for build in builds:
        build.meter()
        for _baseline in range(3):
            build.idle()
        repeated(build, n=3 * runs)
    for own in (builds[:1], builds):
        summary_files.write(summarize([Bundle.open(b.path) if b.path.exists() else b.save() for b in own]), tmp_path)
        text = terminal.text(Results.load(tmp_path, [build.path for build in own]), 500)
        assert ("kWh" in text) == bool(goal or not runs)
        assert json.loads((tmp_path / "summary.json").read_text())["costs"]
    assert "Idle power at the wall went from 10.0 to 10.0 W" in text


def test_no_figure_has_dozens_of_lines(tmp_path, monkeypatch):
    build = Builder(tmp_path)
    build.meter()
    for rw, size in itertools.product(("read", "write"), range(24)):
        repeated(build, n=2, rw=rw, bs_bytes=2**size)
    monkeypatch.setattr(charts.drawing, "draw", lambda chart, _style: charts.Picture(chart.name, "", b"", b""))
    names = [picture.name for picture in charts.draw_all(loaded(build))]
    assert names == ["wall-overview", "wall-by-bs_bytes", "wall-trade-off"]


def test_no_run(tmp_path):
    text = findings(Builder(tmp_path, trial=True, partial=True, missing={"pc": "it was stopped"}))
    assert all(part in text for part in ("No run was recorded", "is a trial", "partial sweep", "pc: it was stopped"))


def test_no_valid_run(tmp_path):
    build = Builder(tmp_path)
    build.meter()
    build.run(status="failed", message="No space left")
    build.run(None)
    text = findings(build)
    assert 'invalid: 1 of 2 runs, for "failed". In that one, No space left.' in text and 'for "no samples"' in text
    assert "failed: No space left" in (tmp_path / "report.html").read_text()


def test_no_meter_and_figures_of_an_earlier_report(tmp_path):
    build = Builder(tmp_path)
    repeated(build, rw="read")
    (tmp_path / "figures").mkdir()
    for name in ("old.svg", "mine.svg"):
        (tmp_path / "figures" / name).touch()
    (tmp_path / "report.html").write_text('<a href="figures/old.svg">')
    text = findings(build)
    assert "No meter saw runs on pc" in text and "MB/s" in text and "MB/J" not in text
    assert sorted(path.name for path in tmp_path.glob("figures/*.svg")) == ["mine.svg", "throughput-overview.svg"]


def test_turns_under_one_meter_carry_their_caveat(tmp_path):
    build = Builder(tmp_path, systems=[{"name": "plug", "nodes": ["a", "b"], "mode": "turns"}])
    build.meter("plug", ["a", "b"])
    build.run(node="a")
    build.run(node="b")
    results = loaded(build)
    assert [cell["node"] for cell in results.cells] == ["a", "b"]
    assert "a and b took turns under one meter" in terminal.text(results, 200)


def test_the_table_fits_a_terminal_at_128_cells(tmp_path):
    build = Builder(tmp_path)
    build.meter()
    for place in range(128):
        repeated(
            build,
            20,
            place + 1,
            n=2,
            disk=f"disk-{place % 4}",
            rw="randwrite" if place & 4 else "read",
            bs_bytes=2 ** (place // 8),
        )
    lines = terminal.text(loaded(build), 80).splitlines()
    assert len(lines) <= 30 and max(map(len, lines)) <= 80
    assert "... 120 more in summary-short.csv ..." in lines


def test_each_limit_is_named_with_what_would_lift_it(tmp_path):
    settings = {"deferring": Setting(9, 100, 5, tail_s=22, tail_watts=4), "steady": Setting(10, 100, 5)}
    bundle = Lab(settings, "disk", rest_s=45, lag_s=2, wander_watts=0.01).write(tmp_path / "lab", 1)
    summary_files.write(summarize([bundle]), bundle.path)
    results = Results.load(bundle.path, [bundle.path])
    effect = effects.line(results, *results.document["overall"])
    text = " ".join(
        [*effect, *ranking.sentences(results, results.views[0]), *limits.sentences(results), *limits.of_meters(results)]
    )
    expected = [
        "With the energy used after the runs counted, steady does best",
        r"not measured closely .* steady has .*% less efficiency .* during the runs, and \+2\d% with the energy",
        "For the comparison and 6 of 12 runs, a disk went on working .* To lift this limit, make the runs much longer",
        r"shows each change about (1.9|2.0|2.1) s late",
    ]
    assert [part for part in expected if not re.search(part, text)] == [], text


def test_a_summary_of_the_first_release_is_refused_until_it_is_made_again(tmp_path):
    build = studies.goal(tmp_path, {"current": (20, 100, 10), "good": (16, 100, 8)})
    stored = dict(loaded(build).document)
    del stored["costs"], stored["changes"], stored["overall"]
    (tmp_path / "summary.json").write_text(json.dumps(stored))
    with pytest.raises(JoulelabError, match=r"from an earlier release.* Run summarize\.yml"):
        Results.load(tmp_path, [tmp_path])
    assert "change the CPU setting to good" in findings(build)


@pytest.mark.parametrize(
    ("value", "low", "high", "expected"),
    [
        (0, 0, 0, "does not change"),
        (-0.9, -2.1, 0.3, "shows no clear change (-2.1% to +0.3%)"),
        (-4, -5, -3, "changes by -4.0% (-5.0% to -3.0%)"),
        (2, 1, 3, "changes by +2.0% (+1.0% to +3.0%)"),
    ],
)
def test_a_change_of_speed_is_claimed_only_when_it_is_clear(value, low, high, expected):
    worth = {"throughput_percent": {"value": value, "low": low, "high": high}, "latency_percent": None}
    assert tuning._speed(worth, "At worst") == f"At worst, speed {expected}."
