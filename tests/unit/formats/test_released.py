"""Each folder here is a bundle of a released format: two containers, cut off in a sweep that was then resumed."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._bundle import journal, plans
from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import FORMAT, Bundle
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.module_utils._model.node import Lab
from ansible_collections.joulelab.storage.plugins.plugin_utils._planning import resume, schedule
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweeping import completion


@pytest.fixture(params=range(1, FORMAT + 1))
def path(request, tmp_path):
    return shutil.copytree(Path(__file__).with_name(str(request.param)), tmp_path / "bundle")


def test_it_gives_every_column_and_figure_that_it_gave(path):
    with (path / "runs.csv").open(newline="") as stream:
        released = list(csv.DictReader(stream))
    rows = summarize([Bundle.open(path)]).runs
    assert len(rows) == len(released) == 8
    for row, then in zip(rows, released, strict=True):
        assert set(then) <= set(row)
        assert (row["node"], row["cpu"], row["verdict"]) == (then["node"], then["cpu"], then["verdict"])
        for name in ("run", "bytes", "seconds", "joules", "mb_per_joule", "idle_watts"):
            assert row[name] == pytest.approx(float(then[name]))


def test_it_is_complete_and_can_be_extended(path):
    bundle = Bundle.open(path)
    plan = plans.latest(path)
    assert completion.missing(bundle, plan) == {}
    plan.experiment.repetitions += 1
    nodes = {node: {"disks": {"ssd": {"will_precondition": False}}} for node in ("node1", "node2")}
    schedule.next_attempt(plan, Lab(nodes, []), resume.achieved(bundle, plan))
    assert [step.run for group in plan.groups for step in group.steps if step.type == "run"] == [9, 10]


def test_a_later_format_is_refused(path):
    manifest = json.loads((path / "manifest.json").read_text())
    (path / "manifest.json").write_text(json.dumps({**manifest, "format": FORMAT + 1}))
    with pytest.raises(JoulelabError, match=rf"format {FORMAT + 1}.*Upgrade"):
        Bundle.open(path)


def test_its_windows_are_read_and_written_under_the_same_keys(path):
    records = [record for record in Bundle.open(path).records() if record["type"] in journal.WINDOW_TYPES]
    assert records
    assert [journal.record_of(journal.window_from(record)) for record in records] == records


def test_its_plan_is_read_and_written_under_the_same_keys(path, tmp_path):
    plan = plans.latest(path)
    plans.save(tmp_path, plan)
    name = f"raw/plan-{plan.attempt:03}.json"
    assert json.loads((tmp_path / name).read_text()) == json.loads((path / name).read_text())
