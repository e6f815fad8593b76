"""An experiment with no workload, and what a plan says of its goal."""

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._bundle import plans
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.plugin_utils._planning import experiment, overview
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweeping import completion
from support.node import Node, collect, lab_of, plan_for, start, write_experiment


def test_each_run_is_a_baseline_and_more_can_be_added(tmp_path):
    node, keys = Node(tmp_path), {"idle": 0.05, "cpu": [{"governor": "powersave"}], "goal": {}}
    for repetitions in (2, 3):
        assert start(tmp_path, write_experiment(tmp_path, repetitions=repetitions, **keys), node)
        bundle = collect(tmp_path, node)
    windows = bundle.windows()[0]
    assert sorted((w.type, w.status, w.factors["cpu"], w.repetition) for w in windows) == [
        ("idle", "ok", cpu, repetition) for cpu in ("current", "powersave") for repetition in (1, 2, 3)
    ]
    assert completion.missing(bundle, plans.latest(bundle.path)) == {} and node.is_as_found()
    assert [entry["reason"] for entry in summarize([bundle]).document["recommendations"]] == ["No meter saw the runs."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("idle: 0", "Give `idle` a length"),
        ("settings: {scheduler: [none]}", "scheduler does nothing while the machine idles"),
        ("repetitions: {max: 9, within: 5%}", "Give a plain number"),
        ("goal: {day: [{workload: w, for: 1h}]}", "There are none"),
    ],
)
def test_what_takes_a_workload_is_refused(tmp_path, text, message):
    (tmp_path / "e.yml").write_text(text)
    with pytest.raises(JoulelabError, match=message):
        experiment.load(tmp_path / "e.yml")


def test_the_plan_shows_the_goal(tmp_path):
    lab = lab_of(Node(tmp_path))
    plan = plan_for(experiment.find("nas-governor"), lab)
    text = overview.text(plan, lab, overview.totals(plan, lab), list_runs=False)
    expected = ["3 h of streaming, 50 GiB of backup", "at most 10% less throughput", "cpu: current, performance"]
    assert [part for part in expected if part not in text] == []
