import json

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.module_utils._workloads import fio_output
from support.fio_reports import document, job, part
from support.importing import RUNS

TABLE = {"table": "runs.csv", "node": "pc", "disk": "ssd", "bytes": {"column": "size"}, "seconds": 10}


def writer(**options):
    return job(write=part(100, 100, 10000), options={"rw": "write", **options})


@pytest.mark.parametrize(
    ("jobs", "flushed"),
    [
        ([writer()], False),
        ([writer(direct="0", sync="none", end_fsync="0", fsync="0")], False),
        ([writer(fsync="1000")], False),
        ([writer(direct="1"), writer()], False),
        ([writer(direct="1")], True),
        ([writer(buffered="0")], True),
        ([writer(sync="dsync")], True),
        ([writer(end_fsync="")], True),
        ([writer(fsync_on_close="1")], True),
        ([writer(fdatasync="8"), job(read=part(1, 1, 1), options={"rw": "read"})], True),
        ([writer(ioengine="rbd")], None),
        ([job(read=part(1, 1, 1), options={"rw": "read"})], None),
        ([{key: value for key, value in writer().items() if key != "job options"}], None),
    ],
)
def test_options_say_whether_writes_were_flushed(jobs, flushed):
    assert fio_output.parse_json(document(*jobs))[0].flushed is flushed


def test_a_table_states_its_flushes(folder):
    folder.write("runs.csv", "size,synced\n1000,yes\n2000,no\n")
    folder.run(runs=[{**TABLE, "flushed": {"column": "synced"}}])
    windows = Bundle.open(folder.bundle).windows()[0]
    assert [(window.flushed, window.factors) for window in windows] == [(True, {}), (False, {})]


def test_runs_that_were_stored_without_it_are_not_added_again(folder):
    folder.write("runs.csv", "size\n1000\n")
    folder.write("run.json", document(writer()))
    folder.run(runs=[TABLE, RUNS])
    [path] = folder.bundle.glob("raw/imports/*/journal.jsonl")
    records = [json.loads(line) for line in path.read_text().splitlines()]
    released = [{k: v for k, v in record.items() if k not in ("flushed", "reader")} for record in records[1:]]
    path.write_text("".join(json.dumps(record) + "\n" for record in released))
    bundle = Bundle.open(folder.bundle)
    del bundle.manifest["contents"]
    bundle.save()
    again = folder.run(runs=[{**TABLE, "flushed": True}, RUNS])
    assert (again.runs, again.changed) == (0, False)
    assert "an earlier release stored this run, with flushed None instead of False" in again.remarks[0]
    with pytest.raises(JoulelabError, match="may be in the bundle already"):
        folder.run(runs=[{**TABLE, "bytes": {"column": "size", "scale": 1000}}])


def test_accuracy_is_a_percentage(folder):
    folder.fio(0)
    meter = {"name": "wall", "scope": "wall", "watts": 20}
    with pytest.raises(JoulelabError, match=r"accuracy.*not a percentage"):
        folder.run(runs=[RUNS], meters=[{**meter, "accuracy": 1}])
    folder.run(runs=[RUNS], meters=[{**meter, "accuracy": "1.5%"}, {**meter, "name": "other"}])
    assert [meter.accuracy for meter in Bundle.open(folder.bundle).meters] == [0.015, None]
