"""A sweep puts right what has changed since provisioning."""

import pytest

from support.node import write_experiment

pytestmark = pytest.mark.full

UNIT = "/etc/systemd/system/joulelab-telegraf.service"


@pytest.fixture
def sweep(play, tmp_path):
    settings = {"experiment": write_experiment(tmp_path, {"size": "1M"}), "results_dir": tmp_path, "report_page": False}
    return lambda **more: play("sweep", "--limit=node1", "-v", **settings, **more)


@pytest.fixture(scope="module", autouse=True)
def _provisioned(play):
    play("provision", "--limit=node1")


def test_an_edited_unit_is_put_right(container, sweep):
    node = container("node1")
    node.check_output(f"echo '# edited' >>{UNIT}")
    sweep()
    assert not node.file(UNIT).contains("edited")


def test_a_change_of_the_inventory_reaches_telegraf(container, sweep):
    sweep(joulelab_meters=[{"name": "renamed", "type": "estimate", "interval": "100ms"}])
    assert container("node1").file("/run/joulelab/spool/points.lp").contains("meter=node1/renamed")


def test_a_disk_that_is_missing_from_fstab_is_listed_again(container, sweep):
    node = container("node1")
    node.check_output("sed -i /joulelab/d /etc/fstab")
    sweep()
    assert node.file("/etc/fstab").contains("/mnt/joulelab/ssd")


def test_a_stopped_influxdb_is_started(container, sweep):
    container("store").check_output("systemctl stop joulelab-influxdb")
    sweep()
    assert container("store").service("joulelab-influxdb").is_running
