"""A goal, another day, and before against after: real fio, Telegraf and InfluxDB, with a stand-in CPU and plug."""

import json
import re

import pytest

from support import nas_plug
from support.nas_plug import IDLE, SAVED, WORK

KWH = 8.766  # a year, for each watt
# The sample after a baseline may be of the next setting, and counts for up to half a second of it. In 18 s that moves
# the idle power by at most 0.14 W.
NAS = """\
description: What does my NAS cost, and which governor should it run?
repetitions: 5
idle: 18s
rest: 2s
cpu:
  - governor: [powersave]
workloads:
  - {name: streaming, rw: read, bs: 256k, size: 16M, rate: 4M, runtime: 6s, time_based: true}
  - {name: backup, rw: write, bs: 1M, direct: true, size: 16M, rate: 10M, runtime: 6s, time_based: true}
goal:
  price_per_kwh: 0.30
  max_throughput_loss: 10%
  day:
    - {workload: streaming, for: 3h, times: 2}
    - {workload: backup, amount: 5G, times: 1}
"""
EVENINGS = """\
goal:
  price_per_kwh: 0.42
  day:
    - {workload: streaming, for: 6h}
"""


@pytest.mark.full
@pytest.mark.timeout(1800)
def test_the_cost_the_advice_and_the_comparison_agree_with_arithmetic(lab):
    (lab.base / "nas.yml").write_text(NAS)
    (lab.base / "evenings.yml").write_text(EVENINGS)
    node = lab.add("nas")
    governors = sorted(node.sysfs.glob("devices/system/cpu/cpufreq/policy*/scaling_governor"))

    def is_ours(process):
        return any((process / "cwd").readlink().is_relative_to(home) for home in (lab.base, lab.memory))

    address = lab.enter_context(nas_plug.serving(governors[0], is_ours))
    lab.hosts["nas"]["joulelab_meters"] = [{"name": "plug", "type": "shelly", "address": address}]

    def summary(pattern):
        return json.loads(next(lab.base.glob(f"results/{pattern}/summary.json")).read_text())

    printed = lab.play("sweep", experiment="nas.yml", sweep_id="before")
    print(printed)
    cost, (advice,) = summary("before")["costs"][0], summary("before")["recommendations"]
    year = KWH * (IDLE + WORK * (3 + 512 / 3600) / 24)
    assert cost["kwh_per_year"]["value"] == pytest.approx(year, rel=0.015)
    assert cost["money_per_year"]["value"] == pytest.approx(0.3 * year, rel=0.015)
    assert (advice["label"], advice["saving_kwh_per_year"]) == ("powersave", pytest.approx(SAVED * KWH, rel=0.05))
    assert "-i hosts.yml" in printed.partition("To apply this and keep it:")[2]
    assert "changed: [" not in printed

    lab.play("summarize", bundle="results/before", goal="evenings.yml", report_dir="results/evenings")
    money = summary("evenings")["costs"][0]["money_per_year"]["value"]
    assert money == pytest.approx(0.42 * KWH * (IDLE + WORK * 6 / 24), rel=0.025)

    for path in governors:  # as apply.yml does, which the Molecule scenario tests under systemd
        path.write_text("powersave\n")
    printed = lab.play("sweep", experiment="idle", trial=True)
    assert re.search(r"nas idles at (18\.9|19\.[01]) W", printed), printed
    lab.play("sweep", experiment="nas.yml", sweep_id="after")
    printed = lab.play("summarize", bundles="results/before,results/after")
    (change,) = summary("comparison-*")["changes"]
    assert change["idle_watts"]["value"] == pytest.approx(-SAVED, abs=0.15)
    assert change["kwh_per_year"]["value"] == pytest.approx(-SAVED * KWH, rel=0.05)
    assert change["efficiency"]["ratio"] == pytest.approx((IDLE + WORK) / (IDLE + WORK - SAVED), rel=0.06)
    assert "after (nas) against before (nas)" in printed and "CPU governor: schedutil -> powersave" in printed
