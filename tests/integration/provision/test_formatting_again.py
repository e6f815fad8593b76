"""What stops a format or a remount of our own disk, on real loop devices, and what the disk is like afterwards."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._disks import filesystems
from ansible_collections.joulelab.storage.plugins.module_utils._knobs.base import Site
from ansible_collections.joulelab.storage.plugins.module_utils._knobs.registry import KNOBS
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.module_utils._model.window import Window
from ansible_collections.joulelab.storage.plugins.module_utils._provision.disks import survey
from ansible_collections.joulelab.storage.plugins.module_utils._system import daemons, mounts
from support import loop, own_disk
from support.machine import wait_for
from support.own_disk import output


class Disk:
    """Sets and restores it through the knobs, as a sweep and apply.yml do."""

    def __init__(self, base, entry):
        self.device, self.home = entry["device"], mounts.point(entry["name"])
        self.site = Site(Path("/sys"), survey.survey([entry]).disks[entry["name"]], state=base / "state")
        self.line = f"UUID={self.site.disk['uuid']} {self.home} ext4 noatime,nosuid,data=ordered,nofail 0 2\n"
        mounts.FSTAB.write_text(f"# the user's\n{self.line}")
        self.saved = KNOBS["filesystem"].save(self.site)

    def set(self, **levels):
        for key, level in levels.items():
            KNOBS[key].set(self.site, level, self.saved, Window("run", 0, "n1", factors=levels))

    def restore(self):
        KNOBS["filesystem"].restore(self.site, self.saved)

    def mounted(self):
        return output("findmnt", "-nro", "FSTYPE,OPTIONS", self.device)

    def kind(self):
        return output("blkid", "-p", "-o", "value", "-s", "TYPE", self.device)


@pytest.fixture
def disk(tmp_path, monkeypatch):
    monkeypatch.setattr(mounts, "FSTAB", tmp_path / "fstab")
    monkeypatch.setattr(daemons, "has_systemd", lambda: False)
    with own_disk.labelled(tmp_path) as entry:
        yield Disk(tmp_path, entry)


def test_subvolumes_beside_an_empty_default_one_stop_a_format(disk):
    disk.set(filesystem="btrfs")
    for name in ("empty", "photos"):
        output("btrfs", "subvolume", "create", disk.home / name)
    (disk.home / "photos/first").write_text("mine")
    output("btrfs", "subvolume", "set-default", disk.home / "empty")
    output("umount", disk.home)
    for _mounted in (False, True):
        with pytest.raises(JoulelabError, match="is not formatted, since it holds"):
            disk.restore()
    output("umount", disk.home)
    output("mount", "-o", "subvolid=5", disk.device, disk.home)
    assert (disk.home / "photos/first").read_text() == "mine"


def test_a_subvolume_with_a_name_that_is_passed_over_stops_a_format(disk):
    disk.set(filesystem="btrfs")
    output("btrfs", "subvolume", "create", disk.home / "lost+found")
    with pytest.raises(JoulelabError, match=r"the subvolume lost\+found"):
        disk.restore()


def test_a_second_device_of_the_file_system_stops_a_format(disk, tmp_path):
    disk.set(filesystem="btrfs")
    output("truncate", "--size", "320M", tmp_path / "second")
    second = output("losetup", "--find", "--show", tmp_path / "second")
    try:
        output("btrfs", "device", "add", second, disk.home)
        with pytest.raises(JoulelabError):
            disk.restore()
        assert disk.kind() == "btrfs"
    finally:
        output("losetup", "--detach", second)


def test_a_mount_of_one_directory_stops_a_format(disk, tmp_path):
    (disk.home / "thesis").write_text("mine")
    for directory in (disk.home / "empty", tmp_path / "aside"):
        directory.mkdir()
    output("mount", "--bind", disk.home / "empty", tmp_path / "aside")
    output("umount", disk.home)
    output("mount", "--bind", tmp_path / "aside", disk.home)
    output("umount", tmp_path / "aside")
    with pytest.raises(JoulelabError, match="/empty"):
        disk.set(filesystem="xfs")
    assert disk.kind() == "ext4"


def test_a_mount_that_covers_files_stops_a_format(disk):
    (disk.home / "lost+found/#12").write_text("mine")
    output("mount", "-t", "tmpfs", "tmpfs", disk.home / "lost+found")
    try:
        with pytest.raises(JoulelabError, match=r"a mount at .*lost\+found"):
            disk.set(filesystem="xfs")
    finally:
        output("umount", disk.home / "lost+found")
    assert disk.mounted().startswith("ext4 rw,")


@pytest.mark.parametrize("name", ["joulelab-scratch-n1-disk", ".joulelab-filler", ".joulelab-preconditioned"])
def test_a_directory_with_one_of_our_names_stops_a_format(disk, name):
    (disk.home / name).mkdir()
    (disk.home / name / "thesis").write_text("mine")
    with pytest.raises(JoulelabError, match=f"{name}, which is not ours"):
        disk.set(filesystem="xfs")
    assert (disk.home / name / "thesis").read_text() == "mine"


def cut_short(disk, monkeypatch, after):
    """A format to xfs that ends after that program, as in a kill."""
    run = filesystems.command.run

    def run_and_end(*argv, **options):
        said = run(*argv, **options)
        if argv[0] == after and "--no-act" not in argv:
            raise KeyboardInterrupt
        return said

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(filesystems.command, "run", run_and_end)
        disk.set(filesystem="xfs")


def test_after_a_killed_format_a_disk_that_does_not_mount_is_not_formatted(disk, monkeypatch, tmp_path):
    cut_short(disk, monkeypatch, after="mkfs.xfs")
    output("mount", disk.device, disk.home)
    (disk.home / "thesis").write_text("mine")
    output("umount", disk.home)
    failing = tmp_path / "bin/mount"
    failing.parent.mkdir()
    failing.write_text("#!/bin/sh\nexit 32\n")
    failing.chmod(0o755)
    with monkeypatch.context() as patch, pytest.raises(JoulelabError):
        patch.setenv("PATH", f"{failing.parent}:{os.environ['PATH']}")
        disk.restore()
    output("mount", disk.device, disk.home)
    assert (disk.home / "thesis").read_text() == "mine"


def test_after_a_killed_format_other_data_on_the_device_is_not_formatted(disk, monkeypatch):
    cut_short(disk, monkeypatch, after="wipefs")
    data = b"a database's raw device " * 2**14
    with open(disk.device, "r+b") as stream:
        stream.write(data)
    with pytest.raises(JoulelabError, match="left alone"):
        disk.restore()
    with open(disk.device, "rb") as stream:
        assert stream.read(len(data)) == data


@pytest.mark.parametrize("filesystem", ["ext4", "xfs"])
def test_a_format_that_was_killed_inside_mkfs_is_made_again(disk, monkeypatch, filesystem):
    cut_short(disk, monkeypatch, after="wipefs" if filesystem == "ext4" else "mkfs.xfs")
    if filesystem == "ext4":
        output("dd", "if=/dev/zero", f"of={disk.device}", "bs=4096", "count=1", "conv=fsync")
    else:
        output("xfs_db", "-x", "-c", "sb 0", "-c", "write inprogress 1", disk.device)
    disk.restore()
    assert disk.mounted().startswith("ext4 rw,")


def test_the_note_of_a_killed_format_goes_once_the_disk_mounts(disk, monkeypatch):
    (disk.home / ".joulelab-preconditioned").touch()
    cut_short(disk, monkeypatch, after="mkfs.xfs")
    disk.set(filesystem="xfs")
    assert not list(disk.site.state.glob("formatting-*"))
    assert (disk.home / ".joulelab-preconditioned").exists()


def test_fstab_follows_a_disk_that_cannot_get_its_file_system_back(disk):
    disk.set(filesystem="btrfs", mount_options="nobarrier")
    (disk.home / "thesis").write_text("mine")
    with pytest.raises(JoulelabError, match="thesis, which is not ours"):
        disk.restore()
    assert mounts.table(mounts.FSTAB)[0][2:] == ["btrfs", "noatime,nosuid,nofail", "0", "2"]
    assert "nobarrier" not in disk.mounted()
    output("umount", disk.home)
    output("mount", "--fstab", mounts.FSTAB, disk.home)
    (disk.home / "thesis").unlink()
    disk.restore()
    assert (disk.kind(), mounts.FSTAB.read_text()) == ("ext4", f"# the user's\n{disk.line}")


@contextmanager
def another_namespace(disk):
    script = f"{loop.unmount_others(disk.device)}; exec sleep 600"
    holder = subprocess.Popen(["unshare", "--mount", "--propagation", "private", "sh", "-c", script])
    try:
        wait_for(lambda: Path(f"/proc/{holder.pid}/comm").read_text() == "sleep\n")
        yield holder.pid
    finally:
        holder.kill()
        holder.wait()


@pytest.mark.parametrize("levels", [{"mount_options": "data=journal"}, {"filesystem": "xfs"}])
def test_a_holder_in_another_mount_namespace_is_named_and_the_disk_stays_as_it_was(disk, levels):
    before = disk.mounted()
    with another_namespace(disk) as pid, pytest.raises(JoulelabError, match=rf"sleep \(process {pid}\b"):
        disk.set(**levels)
    assert disk.mounted() == before


def test_an_option_that_the_kernel_accepts_and_drops_fails(disk):
    with pytest.raises(JoulelabError, match="dioread_nolock did not take effect"):
        disk.set(mount_options="data=journal,dioread_nolock")


def test_options_are_read_back_if_the_mount_was_held_unnoticed(disk, monkeypatch):
    monkeypatch.setattr(own_disk.safety, "CHECKS", ())
    with another_namespace(disk), pytest.raises(JoulelabError, match="data=journal did not take effect"):
        disk.set(mount_options="data=journal")


@pytest.mark.parametrize(
    ("filesystem", "levels"),
    [
        ("ext4", "defaults data=ordered data=writeback,barrier=0 commit=0 commit=60,lazytime sync strictatime discard"),
        ("xfs", "logbufs=4,logbsize=65536 allocsize=1m,largeio inode32 nodiscard,nodiratime wsync,dirsync"),
        ("btrfs", "compress compress=zstd compress=no compress-force=lzo nodatacow commit=30 discard=sync nossd"),
    ],
)
def test_options_that_the_kernel_spells_in_its_own_way_pass(disk, filesystem, levels):
    for options in levels.split():
        disk.set(filesystem=filesystem, mount_options=options)
        assert disk.mounted().startswith(f"{filesystem} rw")
