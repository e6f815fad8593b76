"""Each pass gets formats and boots of its own, or the statistics would count one format as two."""

import copy
from collections import defaultdict

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._knobs.costly import CostlyChanges
from support.node import Node, lab_of, plan_for, write_experiment


@pytest.mark.parametrize(("nodes", "disks"), [(1, 2), (1, 3), (2, 1)])
@pytest.mark.parametrize("filesystems", [["ext4", "xfs"], ["ext4", "xfs", "btrfs"]])
def test_no_format_spans_two_passes(tmp_path, nodes, disks, filesystems):
    lab = lab_of(*(Node(tmp_path, f"n{number}") for number in range(nodes)), shared=nodes > 1)
    for node in lab.nodes.values():
        disk = node["disks"].pop("disk")
        disk.update(reformat=True, filesystem="ext4")
        disk["knobs"]["filesystem"] = {"choices": filesystems, "current": "ext4", "foreign": None}
        node["disks"] = {f"d{number}": {**copy.deepcopy(disk), "name": f"d{number}"} for number in range(disks)}
    keys = {"settings": {"filesystem": filesystems}, "repetitions": 9, "shared_meters": "turns"}
    for seed in range(8):
        plan = plan_for(write_experiment(tmp_path, {"size": "1M"}, seed=seed, **keys), lab)
        for node in lab.nodes:
            costly, rounds = CostlyChanges(1), defaultdict(list)
            for step in (step for step in plan.groups[0].steps if step.belongs_to(node)):
                costly.enter(plan.settings[node][step.setting], step.disk)
                rounds[costly.names(step.disk)["format"]].append(step.repetition)
            assert sorted(rounds.values()) == sorted([[1, 2, 3], [4, 5, 6], [7, 8, 9]] * disks * len(filesystems))
