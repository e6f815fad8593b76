"""The keys for new files, metadata, steady state and total rates: their mistakes, and what the plan says of them."""

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.module_utils._workloads import registry
from ansible_collections.joulelab.storage.plugins.plugin_utils._planning import experiment, trial
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweeping import planning
from support.node import Node, opened, surveyed, write_experiment

MB = 2**20


def load(tmp_path, keys):
    (tmp_path / "e.yml").write_text(f"workloads: [{{{keys}}}]")
    return experiment.load(tmp_path / "e.yml")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("size: 1M, bs: 4k, bssplit: 4k/100", "bssplit): bs already gives"),
        ("size: 1M, bssplit: '4k/50:8k/20'", "add up to 100"),
        ("size: 1M, bssplit: '4x/100'", "not a size"),
        ('size: 1M, bssplit: "4k/100\\nfilename=x"', "is not possible here"),
        ("size: 1M, bsrange: 100-4k, direct: true", "multiple of 512"),
        ("size: 1M, bsrange: 4k-2M", "smaller than one request"),
        ("filesize: 1k-8k", "smaller than one request"),
        ("filesize: 0", "smaller than one request"),
        ("size: 1M, bsrange: 4k", "both ends"),
        ("size: 1M, percentage_random: 50", "only with rw: randread"),
        ("size: 1M, dedupe_percentage: 50, refill_buffers: false", "the same data"),
        ("size: 1M, verify: md5, buffer_compress_percentage: 50", "of its own making"),
        ("size: 1M, total_iops: 5, rate_iops: 5", "Remove rate_iops"),
        ("size: 1M, rw: rw, total_iops: 1, rate_process: poisson", "a request a second"),
        ("size: 1M, allocate: true", "nothing to read"),
        ("size: 1M, rw: write, allocate: true, runtime: 1s, time_based: true", "Remove time_based"),
        ("size: 1M, rw: write, allocate: true, io_size: 2M", "Remove io_size"),
        ("size: 1M, rw: write, allocate: true, steady: true", "Remove steady"),
        ("metadata: create", "nrfiles: 20000"),
        ("metadata: crate, nrfiles: 5", "Did you mean 'create'?"),
        ("metadata: stat, nrfiles: 5, bs: 4k", "does not go with metadata"),
        ("metadata: stat, nrfiles: 200000", "above 100,000"),
        ("size: 1M, steady_over: 5s", "Add 'steady: true'"),
        ("size: 1M, steady: true, steady_after: 1h", "Raise steady_limit"),
        ("size: 1M, steady: true, steady_over: 1s", "at least 2"),
        ("size: 1M, stability: true", "judged over a time"),
    ],
)
def test_mistakes(tmp_path, keys, said):
    with pytest.raises(JoulelabError) as caught:
        load(tmp_path, keys)
    assert said in str(caught.value)


@pytest.mark.parametrize(
    ("keys", "written"),
    [
        ("rw: write, allocate: true, size: 8M, numjobs: 2", 16 * MB),
        ("rw: write, filesize: 1M, nrfiles: 5", 5 * MB),
        ("metadata: create, nrfiles: 1000, filesize: 8k", 1000 * (8192 + 2048)),
        ("metadata: create, nrfiles: 1000, filesize: 0", 1000 * 2048),
        ("metadata: stat, nrfiles: 1000", 1000 * (4096 + 2048)),
        ("rw: randrw, rwmixread: 70, size: 1G, total_rate: 10M, runtime: 10s, time_based: true", 30 * MB),
        ("rw: randrw, rwmixread: 70, size: 1G, rate: 10M, runtime: 10s, time_based: true", 100 * MB),
        ("rw: write, size: 1G, rate: 1M, runtime: 10s, time_based: true, steady: true", 610 * MB),
        ("rw: write, direct: true, size: 1G, runtime: 10s, ramp_time: 2s, time_based: true", 12 * 600 * MB),
        ("rw: write, size: 1G, rate: 1M, runtime: 10s", 10 * MB),
    ],
)
def test_the_bytes_of_one_run(tmp_path, keys, written):
    assert registry.written_bytes(load(tmp_path, keys).workloads[0]) == pytest.approx(written)


def test_a_rate_that_overrides_the_mix_is_warned_of(tmp_path):
    keys = "name: db, rw: randrw, rwmixread: 70, size: 1G, "
    assert registry.doubts(load(tmp_path, keys + "rate_iops: 700").workloads[0]) == [
        "Workload db: fio applies rate_iops to reads and to writes separately, so each job will make up to 1,400 "
        "requests a second, 50% of them reads, whatever rwmixread says. "
        "For one rate over all of its requests, use total_iops."
    ]
    assert registry.doubts(load(tmp_path, keys + "total_iops: 700").workloads[0]) == []


@pytest.mark.parametrize(
    "keys",
    [
        "rw: write, allocate: true, bs: 1M, size: 4G",
        "bssplit: '4k/50:1M/50', size: 9G, steady: true",
        "filesize: 1M-1G, nrfiles: 500",
        "metadata: delete, nrfiles: 100000, filesize: 1M",
    ],
)
def test_a_trial_is_small_and_still_sound(tmp_path, keys):
    (workload,) = trial.scale(load(tmp_path, keys), 60).workloads
    registry.KINDS[workload.kind].check(workload.factors, workload.details)
    needs = registry.demand(workload)
    assert 0 < sum(needs.files.values()) + needs.new_bytes <= 33 * MB
    assert registry.occupied_s(workload, 0) < 6


def shown(tmp_path, free_bytes, *workloads):
    node, workspace = Node(tmp_path), opened(tmp_path, write_experiment(tmp_path, *workloads, repetitions=3))
    node.pretend["free_bytes"] = free_bytes
    return planning.show(workspace, surveyed(workspace, node), will_provision=False, list_runs=False)


def test_the_plan_counts_new_files_in_every_run_and_warns_of_the_rate(tmp_path):
    paced = {"rw": "randrw", "rwmixread": 70, "rate_iops": 700, "size": "8M"}
    totals, text = shown(tmp_path, 10**12, {"rw": "write", "allocate": True, "size": "1G"}, paced)
    assert totals["bytes_to_write"] == (3 * 1024 + 8 + 3 * 4) * MB
    assert "fio applies rate_iops to reads and to writes separately" in text


def test_new_files_need_room(tmp_path):
    with pytest.raises(JoulelabError, match=r"need 1\.1 GB"):
        shown(tmp_path, 10**9, {"rw": "write", "allocate": True, "size": "1G"})
