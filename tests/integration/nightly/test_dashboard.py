"""Every query of the Grafana dashboard, against a real InfluxDB. Grafana's macros are filled in here."""

import json
import re

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.output import summary_files
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._influx.line_protocol import line
from ansible_collections.joulelab.storage.plugins.plugin_utils._report import dashboard
from support.ansible import ROOT, playbook
from support.bundles import EPOCH, Builder
from support.meter_daemons import Influx

DASHBOARD = json.loads((ROOT / "roles/dashboard/files/joulelab.json").read_bytes())
DISK = 'my "ssd", a=b'


@pytest.fixture
def influxdb(tmp_path):
    with Influx(tmp_path) as server:
        yield server


def summarized(path, created, watts):
    build = Builder(path, name="nas", created=created)
    build.meter()
    for _ in range(3):
        build.run(watts=watts, mb_per_s=100, rw="read", disk=DISK)
    bundle = build.save()
    summary_files.write(summarize([bundle]), path)
    return bundle


def live_points():
    for second in range(20):
        at = int(EPOCH + second) * 10**9
        for channel in "12":
            plug = {"meter": "pc/wall", "channel": channel, "origin": "measured"}
            yield line("power", plug, {"watts": 10 * int(channel)}, at)
            counter = {"meter": "pc/cpu", "channel": channel, "origin": "estimated"}
            yield line("power", counter, {"joules": second * int(channel) % 13}, at)  # it wraps
        yield line("event", {"node": "pc"}, {"kind": "run" if second < 10 else "end"}, at)


def test_every_query_returns_what_was_written(influxdb, tmp_path):
    influxdb.client().write(live_points())
    for day, watts in ((1, 20), (2, 25), (2, 25)):
        influxdb.client().write(
            dashboard.points(summarized(tmp_path / str(day), f"2025-06-1{day}T02:00:00+00:00", watts))
        )

    def ask(query, *columns, since=0):
        macros = {
            "timeFilter": f"time >= {int(EPOCH - since) * 1000}ms and time <= {int(EPOCH + 100) * 1000}ms",
            "__interval": "10s",
            "meter": r"(pc\/wall|pc\/cpu)",
            "experiment": "nas",
        }
        rows = influxdb.client("reader").execute(re.sub(r"\$(\w+)", lambda macro: macros[macro[1]], query))
        return [tuple(round(row[c], 2) if isinstance(row[c], float) else row[c] for c in columns) for row in rows]

    assert all("$timeFilter" in item["query"] for item in DASHBOARD["templating"]["list"])  # or 3.x looks back a day
    assert [ask(variable["query"], "value") for variable in DASHBOARD["templating"]["list"]] == [
        [("pc/cpu",), ("pc/wall",)],
        [("nas",)],
    ]
    watts, counters, states, *trends = (target["query"] for panel in DASHBOARD["panels"] for target in panel["targets"])
    assert ask(watts, "meter", "origin", "sum") == [("pc/wall", "measured", 30)] * 2
    assert ask(counters, "meter", "origin", "sum") == [("pc/cpu", "estimated", 3)] * 2
    assert ask(states, "node", "last") == [("pc", "run"), ("pc", "end")]
    expected = {"mb_per_joule": (5, 4), "mb_per_s": (100, 100), "watts": (20, 25)}
    for query, (field, values) in zip(trends, expected.items(), strict=True):
        assert ask(query, "node", "cell", field, since=90 * 86400) == [
            ("pc", f"disk={DISK} rw=read", value) for value in values
        ]
    [marks] = (annotation["target"] for annotation in DASHBOARD["annotations"]["list"])
    measurement, end = marks["timeEndColumn"].split(
        "."
    )  # Grafana names a column after both, and matches this one whole
    assert f'FROM "{measurement}"' in marks["query"]
    assert ask(marks["query"], "time", end, marks["tagsColumn"], marks["textColumn"]) == [
        (int(EPOCH + 14 * n) * 10**9, (EPOCH + 14 * n + 10) * 1000, "pc", f"run {n + 1}: disk={DISK} rw=read")
        for n in range(3)
    ]


def test_a_database_that_is_down_is_a_warning(tmp_path):
    summarized(tmp_path / "bundle", "2025-06-11T02:00:00Z", 20)
    play = {"hosts": "nodes", "gather_facts": False, "roles": ["joulelab.storage.dashboard"]}
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    said = playbook(tmp_path / "play.yml", dashboard_bundle=tmp_path / "bundle", influxdb_url="http://127.0.0.1:1")
    assert "The results are safe in the bundle, but not on the dashboard. Cannot reach InfluxDB" in said
