"""Real loop devices: formatted, mounted, moved between nodes, and refused."""

import hashlib
import random
import subprocess
from pathlib import Path

import pytest

from support import signatures

ROLE_ALONE = Path(__file__).parents[2] / "shared/disks.yml"
# By disk, what its refusal must say. All have `erase: true` but those that are refused for the lack of it.
REFUSALS = {
    "system": "is on the root disk, or another that the system needs: it holds /boot",
    "mounted": "is mounted at /srv/my data",
    "neighbour": "is in use: the kernel will not hand it over",
    "swap": "is swap space (swap)",
    "raid": "is a RAID member",
    "lvm": "is an LVM member",
    "luks": "is a LUKS volume",
    "partitions": "is an LVM member (LVM2_member in partition 2)",
    "listed": "is listed in /etc/fstab as LABEL=backup",
    "open": "is open in the program sleep",
    "unclean": "holds a file system that was never unmounted",
    "foreign": "holds ext4 labelled 'photos', which is not ours. To destroy everything on it, add `erase: true`",
    "unknown": "has no known signature, but may hold data",
}
DISKS = [*REFUSALS, "innocent", "twice", "unstable"]


def device(name):
    return f"/dev/disk/by-id/loop-{name}"


def checksums(node):
    return node.check_output("sha256sum " + " ".join(map(device, DISKS)))


@pytest.fixture(scope="module")
def spoiled(container):
    """Puts each disk in its state, and returns node1's entries for them."""
    node1, node2 = container("node1"), container("node2")
    loops = dict(zip(DISKS, node1.check_output("readlink " + " ".join(map(device, DISKS))).split(), strict=True))
    table = signatures.partition_table((2048, 8192), (10240, 8192))
    contents = {
        "raid": signatures.raid(),
        "lvm": signatures.lvm(),
        "luks": signatures.luks(),
        "partitions": table.ljust(10240 * 512, b"\0") + signatures.lvm(),
        "unknown": bytes(2**21) + random.Random(1).randbytes(4096),
    }
    for name, content in contents.items():
        with open(loops[name], "r+b") as stream:
            stream.write(content)
    labels = {"system": "a", "mounted": "b", "neighbour": "c", "unclean": "d", "listed": "backup", "foreign": "photos"}
    for name, label in labels.items():
        subprocess.run(["mkfs.ext4", "-q", "-F", "-L", label, loops[name]], check=True)
    subprocess.run(["debugfs", "-w", "-R", "feature needs_recovery", loops["unclean"]], check=True)
    node1.check_output(
        f"""set -e; cp /etc/fstab /etc/fstab.saved; mkdir -p '/srv/my data'
        mount -r {device("system")} /boot; mount -r {device("mounted")} '/srv/my data'; mkswap {device("swap")}
        echo 'LABEL=backup /backup ext4 noauto 0 0' >>/etc/fstab
        systemd-run --unit=reader --service-type=exec -p StandardInput=file:{device("open")} sleep infinity"""
    )
    node2.check_output(f"mount -r {device('neighbour')} /media")
    yield [
        {"name": "innocent", "device": device("innocent"), "erase": True},
        *({"name": name, "device": device(name), "erase": name not in ("foreign", "unknown")} for name in REFUSALS),
        {"name": "twice", "device": device("twice"), "erase": True},
        {"name": "again", "device": device("twice"), "erase": True},
        {"name": "unstable", "device": loops["unstable"], "erase": True},
    ]
    node1.check_output("systemctl stop reader; umount /boot '/srv/my data'; mv /etc/fstab.saved /etc/fstab")
    node2.check_output("umount /media")


@pytest.fixture(scope="module", params=["provision", ROLE_ALONE], ids=["provision", "role"])
def refused(request, spoiled, container, play):
    node = container("node1")
    before = checksums(node), node.file("/etc/fstab").content
    output = play(request.param, "--limit=node1", succeeds=False, joulelab_disks=spoiled)
    return output.replace("''", "'"), before, (checksums(node), node.file("/etc/fstab").content)


@pytest.mark.parametrize("name", REFUSALS)
def test_the_refusal_names_the_disk_and_the_cause(refused, name):
    assert f"Disk {name} ({device(name)}) {REFUSALS[name]}" in refused[0]


def test_two_entries_for_one_device_are_refused(refused):
    assert f"and disk again ({device('twice')}) are the same device" in refused[0]


def test_consent_is_not_taken_for_a_name_that_can_move(refused):
    assert f"Write `device: {device('unstable')}`" in refused[0]


def test_a_refusal_leaves_every_checksum_unchanged_even_of_the_disk_listed_first(refused):
    output, before, after = refused
    assert "Disk innocent" not in output
    assert after == before


@pytest.mark.parametrize("name", ["node1", "node2"])
def test_the_disk_is_eager_ext4_mounted_by_uuid(container, name):
    node = container(name)
    source = node.check_output("findmnt -no SOURCE /mnt/joulelab/ssd")
    uuid = node.check_output("blkid -p -o value -s UUID %s", source)
    assert node.mount_point("/mnt/joulelab/ssd").filesystem == "ext4"
    (line,) = [line for line in node.file("/etc/fstab").content_string.splitlines() if "joulelab" in line]
    assert line.startswith(f"UUID={uuid} /mnt/joulelab/ssd ext4 ")
    assert "nofail" in line.split()[3].split(",")
    groups = [line for line in node.check_output("dumpe2fs %s", source).splitlines() if ": (Blocks" in line]
    assert len(groups) > 1
    assert all("ITABLE_ZEROED" in line for line in groups)


def test_only_the_disk_that_asked_is_preconditioned(container):
    assert container("node2").file("/mnt/joulelab/ssd/.joulelab-preconditioned").exists
    assert not container("node2").file("/mnt/joulelab/ssd/joulelab-scratch-filler").exists
    assert not container("node1").file("/mnt/joulelab/ssd/.joulelab-preconditioned").exists


def test_our_disk_keeps_its_data_on_another_node(container, play, work_dir):
    node1, node2 = container("node1"), container("node2")
    disks = [{"name": "moving", "device": device("moving"), "erase": True}]
    unplug = "umount /mnt/joulelab/moving && sed -i /moving/d /etc/fstab"
    image = work_dir / "moving.disk"
    before = hashlib.sha256(image.read_bytes()).digest()
    assert "format /dev/disk/by-id/loop-moving" in play(
        ROLE_ALONE, "--limit=node1", "--check", "--diff", joulelab_disks=disks
    )
    assert hashlib.sha256(image.read_bytes()).digest() == before

    play(ROLE_ALONE, "--limit=node1", joulelab_disks=disks)
    node1.check_output("echo kept >/mnt/joulelab/moving/proof")
    assert "is in use" in play(ROLE_ALONE, "--limit=node2", succeeds=False, joulelab_disks=disks)
    node1.check_output(unplug)
    play(ROLE_ALONE, "--limit=node2", joulelab_disks=disks)
    assert node2.file("/mnt/joulelab/moving/proof").content_string == "kept\n"
    node2.check_output(unplug)
