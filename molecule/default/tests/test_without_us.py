"""remove.yml. The file's name puts it last, so that it also clears up after the other tests."""

import csv
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._influx.client import Client
from support import fake_cpufreq, recommended
from support.machine import wait_for
from support.node import write_experiment

HOSTS = ("store", "node1", "node2")
SYSFS = "/opt/leaving"
GOVERNOR = f"{SYSFS}/devices/system/cpu/cpufreq/policy0/scaling_governor"
PLACES = "/etc /run /var/lib /usr/local /usr/share/keyrings /mnt"
WORK = {"size": "4M", "rate": "1M", "direct": True, "runtime": "20min", "time_based": True}


def files_of_ours(host):
    """The topmost paths with our name in them, but for systemd's notes in memory."""
    return set(
        host.check_output(f"find {PLACES} -path /run/systemd -prune -o -name '*joulelab*' -print -prune").split()
    )


def all_of_ours(host):
    listings = "systemctl list-units --all --no-legend; systemctl list-unit-files; ps -eo user:32,args"
    lines = host.check_output(f"{listings}; getent passwd; getent group; cat /etc/fstab; findmnt -rno TARGET")
    return {" ".join(line.split()) for line in lines.splitlines() if "joulelab" in line} | files_of_ours(host)


def oldest_sample(store):
    logins = json.loads(store.file("/var/lib/joulelab-influxdb/credentials.json").content_string)
    url = f"https://{store.check_output('hostname -I').split()[0]}:8086"
    client = Client(url, "joulelab", "reader", logins["reader"], ca=logins["ca"])
    return client.execute("SELECT * FROM power ORDER BY time LIMIT 1")


@pytest.mark.full
def test_a_running_sweep_is_spared_and_a_killed_one_is_undone(container, play, tmp_path):
    node = container("node1")
    subprocess.run(["podman", "cp", fake_cpufreq.make(tmp_path / "sys"), f"{node.backend.name}:{SYSFS}"], check=True)
    experiment = write_experiment(tmp_path, WORK, cpu=[{"governor": "powersave"}])
    settings = {"experiment": experiment, "results_dir": tmp_path, "joulelab_sysfs": SYSFS, "report_page": False}
    with ThreadPoolExecutor() as pool:
        sweep = pool.submit(play, "sweep", "--limit=node1", succeeds=None, **settings)
        try:
            wait_for(lambda: sweep.done() or node.run("pgrep -f job[.]fio").succeeded, 900)
            assert not sweep.done(), sweep.result()
            assert "node1 is held by the sweep" in play("remove", succeeds=False)
            assert container("node2").service("joulelab-telegraf").is_running
            node.check_output("cp -a /var/lib/joulelab /var/tmp/as-if-killed")
        finally:
            play("stop", "--limit=node1")
    # What a runner leaves if nothing restores the node after it.
    node.check_output(f"cp -aT /var/tmp/as-if-killed /var/lib/joulelab; echo powersave >{GOVERNOR}")

    said = play("remove", "--limit=node1")

    assert node.file(GOVERNOR).content_string.strip() == "schedutil"
    assert "/var/lib/joulelab/sweeps, with runs of" in said
    assert node.check_output("ls /var/lib/joulelab") == "sweeps"
    assert "The collector and any nightly timer stay for node2" in said
    assert container("store").service("joulelab-influxdb").is_running
    node.check_output("rm -rf /var/lib/joulelab /run/joulelab")
    play("provision")


@pytest.mark.full
def test_a_sweep_that_was_never_collected_can_be_collected_afterwards(container, play, tmp_path):
    store, node = container("store"), container("node1")
    store.check_output("echo '{\"watts\": 30}' >/srv/now")
    store.check_output("systemd-run --unit=plug python3 -m http.server --bind 127.0.0.1 --directory /srv 8000")
    plug = {"name": "plug", "type": "http", "address": "127.0.0.1:8000/now", "watts": "watts", "period": "200ms"}
    experiment = write_experiment(tmp_path, {**WORK, "runtime": "3s"})
    settings = {"results_dir": tmp_path, "report_page": False, "joulelab_meters": [plug]}
    with play.started("sweep", "--limit=node1", experiment=experiment, **settings) as sweep:
        wait_for(lambda: sweep.poll() is not None or node.run("pgrep -f job[.]fio").succeeded, 900)
    wait_for(lambda: not node.file("/run/joulelab/runner.pid").exists, 120)
    store.check_output("systemctl stop plug")

    said = play("remove")

    assert not store.service("joulelab-telegraf-collector").is_running
    assert "/var/lib/joulelab-telegraf-collector/spool, " in said
    play("collect", "--limit=node1", experiment="", **settings)
    with (tmp_path / "latest/runs.csv").open(newline="") as stream:
        assert {float(run["watts"]) for run in csv.DictReader(stream)} == {30}
    play("provision", joulelab_meters=[plug])
    assert store.service("joulelab-telegraf-collector").is_running
    play("provision")


@pytest.mark.full
def test_the_services_go_though_a_setting_cannot_be_undone(container, play):
    node = container("node1")
    node.check_output("mkdir -p /var/lib/joulelab; echo '{' >/var/lib/joulelab/original.json")
    node.check_output("echo 'raise SystemExit(\"the disk is gone\")' >/var/lib/joulelab/runner.pyz")

    said = play("remove", succeeds=False)

    assert "the disk is gone" in said
    assert node.file("/var/lib/joulelab/original.json").exists
    assert not node.service("joulelab-telegraf").is_running
    assert not container("store").service("joulelab-influxdb").is_running
    node.check_output("rm -r /var/lib/joulelab")
    play("provision")


def test_nothing_of_ours_is_left_but_results_and_provisioning_works_again(container, play, tmp_path):
    store, node1, node2 = map(container, HOSTS)
    subprocess.run(["podman", "cp", fake_cpufreq.make(tmp_path / "sys"), f"{node1.backend.name}:{SYSFS}2"], check=True)
    advice = recommended.make(tmp_path / "bundle", "node1", {"governor": "ondemand"})
    play("apply", "--limit=node1", bundle=advice, joulelab_sysfs=f"{SYSFS}2")
    sample = oldest_sample(store)
    disk = node1.check_output("blkid -p -o value -s UUID /dev/disk/by-id/loop-blank")
    # The user's own: a file on one of our disks, and a share at each place where a sweep mounts one.
    node2.check_output("echo mine >/mnt/joulelab/ssd/thesis; mkdir -p /srv/nas; echo mine >/srv/nas/photo")
    points = ["/run/joulelab-mount", "/var/lib/joulelab/export", "/var/lib/joulelab/job/deep"]
    node2.check_output(" && ".join(f"mkdir -p {point} && mount --bind /srv/nas {point}" for point in points))
    node2.check_output("useradd --system --no-create-home -d /nonexistent -s /usr/sbin/nologin joulelab-share")
    before = [all_of_ours(container(name)) for name in HOSTS]

    shown = play("remove", "--check", joulelab_sysfs=f"{SYSFS}2")
    assert "Stop and disable joulelab-influxdb" in shown
    assert "unmount /mnt/joulelab/ssd" in shown
    assert [all_of_ours(container(name)) for name in HOSTS] == before

    said = play("remove", joulelab_sysfs=f"{SYSFS}2")
    assert "it holds /mnt/joulelab/ssd/thesis, which is not ours" in said
    assert all(point in said for point in points)
    assert node2.check_output("cat /srv/nas/photo /mnt/joulelab/ssd/thesis").split() == ["mine", "mine"]
    assert node1.file(GOVERNOR.replace(SYSFS, f"{SYSFS}2")).content_string.strip() == "schedutil"
    node2.check_output(f"umount {' '.join(points)}; rm /mnt/joulelab/ssd/thesis")
    play("remove")
    assert play("remove").count("changed=0") == len(HOSTS)

    # What a boot would start, as well as what runs now.
    assert all_of_ours(store) == {"/var/lib/joulelab-influxdb"}
    assert store.check_output("ls /var/lib/joulelab-influxdb").split() == ["credentials.json", "data"]
    assert not store.check_output("find /var/lib/joulelab-influxdb -nouser -o -nogroup")
    for node in (node1, node2):
        assert all_of_ours(node) <= {"/etc/joulelab"}
    assert node2.check_output("ls /etc/joulelab") == "erased.json"

    play("provision")
    assert oldest_sample(store) == sample != []
    assert node1.check_output("blkid -p -o value -s UUID /dev/disk/by-id/loop-blank") == disk
    assert node1.mount_point("/mnt/joulelab/ssd").exists
    play("sweep", experiment=write_experiment(tmp_path, {"size": "1M"}), results_dir=tmp_path, report_page=False)
