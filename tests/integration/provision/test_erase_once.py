"""`erase: true` with real loop devices, which take turns behind one name as disks do in a USB dock."""

import hashlib
import os
import re
import subprocess
from pathlib import Path

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._disks import safety
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.module_utils._provision.changes import Changes
from ansible_collections.joulelab.storage.plugins.module_utils._provision.disks import prepare
from ansible_collections.joulelab.storage.plugins.module_utils._system import block, daemons, mounts
from support.own_disk import output

DOCK, DISK = "usb-Dock_0123456789-0:0", "ata-Disk_S1"


class Bench:
    def __init__(self, base):
        self.base, self.devices = base, []

    def insert(self, name, label="photos"):
        """Another disk, which holds somebody's file system unless there is no label."""
        self.unplug()
        image = self.base / f"{len(self.devices)}.img"
        output("truncate", "--size", "32M", image)
        self.devices.append(output("losetup", "--find", "--show", image))
        if label:
            output("mkfs.ext4", "-q", "-L", label, self.devices[-1])
        self.link = block.BY_ID / name
        self.link.symlink_to(self.devices[-1])

    def unmount(self):
        for home in mounts.ROOT.glob("*"):
            subprocess.run(["umount", "--quiet", home], check=False)

    def unplug(self):
        self.unmount()
        for link in block.BY_ID.iterdir():
            link.unlink()

    def provision(self, dry_run=False, **keys):
        changes = Changes(dry_run)
        prepare.prepare([{"name": "ssd", "device": str(self.link), "erase": True, **keys}], changes)
        return changes.made

    def label(self):
        return output("blkid", "-p", "-o", "value", "-s", "LABEL", self.link)

    def refusal(self, **keys):
        before = hashlib.sha256(self.link.read_bytes()).digest()
        with pytest.raises(JoulelabError, match="`erase: true` was already used for this device") as refused:
            self.provision(**keys)
        assert hashlib.sha256(self.link.read_bytes()).digest() == before
        return re.search(r"`erase_again: (\S+)`", str(refused.value))[1]


@pytest.fixture
def bench(tmp_path, monkeypatch):
    if os.geteuid():
        pytest.skip("a loop device needs root")
    for folder in ("by-id", "etc", "mnt"):
        (tmp_path / folder).mkdir()
    monkeypatch.setattr(block, "BY_ID", tmp_path / "by-id")
    monkeypatch.setattr(mounts, "FSTAB", tmp_path / "etc/fstab")
    monkeypatch.setattr(mounts, "ROOT", tmp_path / "mnt")
    monkeypatch.setattr(prepare.overriders, "QUEUE_RULES", tmp_path / "etc/queues")
    monkeypatch.setattr(daemons, "has_systemd", lambda: False)
    monkeypatch.setattr(safety, "PROBERS", (*safety.PROBERS, "losetup", "mount"))
    made = Bench(tmp_path)
    yield made
    made.unmount()
    for device in made.devices:
        output("losetup", "--detach", device)


def as_the_release_left_it():
    """It kept nothing but the line in fstab."""
    for path in Path(mounts.FSTAB.parent).glob("joulelab/*"):
        path.unlink()


@pytest.mark.parametrize("first", ["old", None], ids=["used", "blank"])
def test_the_next_disk_in_the_dock_needs_consent_of_its_own(bench, first):
    bench.insert(DOCK, first)
    bench.provision()
    assert (bench.label(), bench.provision()) == ("joulelab", [])
    bench.insert(DOCK)
    mounts.FSTAB.write_text("")  # the first one was retired
    second = bench.refusal(name="renamed")
    bench.insert(DOCK)
    third = bench.refusal(erase_again=second)
    bench.provision(erase_again=third)
    assert (bench.label(), bench.provision(erase_again=third)) == ("joulelab", [])
    bench.insert(DOCK)
    bench.refusal(erase_again=third)


def test_a_disk_that_was_put_to_other_use_is_not_erased_a_second_time(bench):
    bench.insert(DISK)
    copy = bench.link.read_bytes()
    bench.provision()
    word = ""
    for _time in range(2):
        bench.unmount()
        with bench.link.open("r+b") as stream:
            stream.write(copy)
        word = bench.refusal(**({"erase_again": word} if word else {}))
        bench.provision(erase_again=word)


def test_a_dry_run_does_not_use_the_consent_up(bench):
    bench.insert(DOCK)
    bench.provision(dry_run=True)
    bench.provision()
    assert bench.label() == "joulelab"


@pytest.mark.parametrize("name", [DOCK, DISK])
@pytest.mark.parametrize("filesystem", ["ext4", "btrfs"])
@pytest.mark.parametrize("released", [True, False])
def test_the_disk_that_it_was_meant_for_goes_on_and_can_start_afresh(bench, name, filesystem, released):
    bench.insert(name)
    output("truncate", "--size", "160M", bench.base / "0.img")
    output("losetup", "--set-capacity", bench.devices[0])
    bench.provision(filesystem=filesystem)
    (mounts.ROOT / "ssd/proof").write_text("kept")
    bench.unmount()
    bench.provision()
    assert (mounts.ROOT / "ssd/proof").read_text() == "kept"
    if released:
        as_the_release_left_it()
    bench.unmount()
    output("wipefs", "--all", bench.link)
    bench.provision()
    assert (bench.label(), (mounts.ROOT / "ssd/proof").exists()) == ("joulelab", False)


def test_a_dock_that_the_release_set_up_is_protected_too(bench):
    bench.insert(DOCK)
    bench.provision()
    as_the_release_left_it()
    bench.insert(DOCK)
    bench.refusal()


@pytest.mark.parametrize("released", [True, False])
def test_an_entry_that_names_another_disk_is_new_consent(bench, released):
    bench.insert(DISK)
    bench.provision()
    if released:
        as_the_release_left_it()
    bench.insert("ata-Disk_S2")
    bench.provision()
    assert bench.label() == "joulelab"


def insert_unsigned(bench):
    """A disk with a little data far from its start, and no signature."""
    bench.insert(DOCK, label=None)
    output("truncate", "--size", "1G", bench.base / f"{len(bench.devices) - 1}.img")
    output("losetup", "--set-capacity", bench.devices[-1])
    with bench.link.open("r+b") as stream:
        stream.seek(690 * 2**20)
        stream.write(b"mine")


def test_the_first_format_needs_consent_though_the_device_looks_blank(bench):
    insert_unsigned(bench)
    with pytest.raises(JoulelabError, match="add `erase: true`"):
        bench.provision(erase=False)
    bench.provision()
    bench.unmount()
    as_the_release_left_it()
    bench.provision(erase=False)
    assert os.path.ismount(mounts.ROOT / "ssd")


def test_the_next_disk_in_the_dock_needs_consent_though_it_looks_blank(bench):
    bench.insert(DOCK)
    bench.provision()
    insert_unsigned(bench)
    with pytest.raises(JoulelabError, match="`erase_again: "):
        bench.provision()


def test_no_consent_erases_one_device_of_a_btrfs_that_has_several(bench):
    for index in range(2):
        bench.insert(DISK, label=None)
        output("truncate", "--size", "320M", bench.base / f"{index}.img")
        output("losetup", "--set-capacity", bench.devices[index])
    output("mkfs.btrfs", "-q", "-L", "photos", *bench.devices)
    with pytest.raises(JoulelabError, match="is one of several devices of a btrfs"):
        bench.provision()
    assert bench.label() == "photos"
