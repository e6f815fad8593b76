"""The controller's steps when nodes are held, away or fail. ../sweep/test_faults.py has them through the playbooks."""

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.plugin_utils._meters.influx.database import Database
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweeping import (
    completion,
    controller,
    following,
    planning,
    state,
)
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweeping.jobs import Network
from support.machine import free_port, wait_for
from support.node import collect, opened, start, surveyed, sweep, write_experiment

SLOW = {"size": "1M", "rate": "100k"}


def another_sweep(tmp_path):
    (tmp_path / "other").mkdir()
    workspace = opened(tmp_path / "other", write_experiment(tmp_path / "other", SLOW))
    state.update_sweep(workspace, opened={**state.opened(workspace), "id": "other"})
    return workspace


def test_a_node_at_work_is_refused_and_so_is_one_that_shares_its_meter(tmp_path, make_node):
    busy, mate = make_node("busy"), make_node("mate")
    start(tmp_path, write_experiment(tmp_path, SLOW), busy)
    workspace = another_sweep(tmp_path)
    with pytest.raises(JoulelabError, match=r"^busy is held by the sweep or watch 'bundle' of .*end it with stop.yml"):
        surveyed(workspace, busy)
    busy.remote(workspace).check_shared_meter(with_node="mate")
    with pytest.raises(JoulelabError, match=r"^mate shares a meter with another node: busy is held"):
        surveyed(workspace, mate)
    busy.remote(workspace).release()
    assert busy.ask("queried")["running"]


def test_the_claim_of_a_dead_controller_clears_itself(tmp_path, node):
    machine = controller.identity().split()[0]
    node.ask("claimed", sweep="earlier", controller=f"{machine} {2**22 + 1} 0")
    assert list(surveyed(another_sweep(tmp_path), node).nodes) == ["n1"]


def test_a_node_that_was_away_joins_later(tmp_path, make_node):
    here, away = make_node("here"), make_node("away")
    path = write_experiment(tmp_path, {"size": "1M"})
    workspace = opened(tmp_path, path)
    lab = surveyed(workspace, here)
    lab.unreachable = ["away"]
    planning.commit(workspace, lab, Network(None, 0, str))
    here.remote(workspace).start(str(here.sysfs), False, False)
    assert "away: it could not be reached" in completion.conclude(collect(tmp_path, here).path)[1]
    assert [(window.node, window.attempt) for window in sweep(tmp_path, path, here, away)] == [("here", 1), ("away", 2)]
    assert completion.conclude(tmp_path / "bundle") == (True, "")


def test_a_node_whose_events_do_not_arrive_is_asked_until_it_ends(tmp_path, node):
    start(tmp_path, write_experiment(tmp_path, {"size": "1M", "rate": "500k"}), node)
    workspace, said = opened(tmp_path, None, resuming=True), []
    node.remote(workspace).claim()
    bundle, down = collect(tmp_path), Database(f"http://127.0.0.1:{free_port()}", "joulelab")
    while following.wait(workspace, bundle, ["n1"], down, said.append, "", 0.3, 60):
        node.remote(workspace).ask()
    assert any("n1 is at work, but its events do not arrive" in line for line in said)
    wait_for(lambda: node.status["kind"] == "end")


@pytest.mark.parametrize(("codes", "said"), [([3, 4], "Every run failed, the first because the command"), ([0, 3], "")])
def test_a_sweep_in_which_every_run_failed_is_a_failure(tmp_path, node, codes, said):
    command = ["sh", "-c", """echo '{"operations": 1}'; exit $0""", "{code}"]
    sweep(tmp_path, write_experiment(tmp_path, {"command": command, "factors": {"code": codes}}), node)
    assert completion.all_failed(tmp_path / "bundle")[: len(said) or None] == said
