"""What needs no device. The default Molecule scenario has the refusals of real ones."""

from pathlib import Path

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._disks import content, safety, volume
from ansible_collections.joulelab.storage.plugins.module_utils._disks.entries import Entry
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.module_utils._provision.changes import Changes
from ansible_collections.joulelab.storage.plugins.module_utils._provision.disks.prepare import prepare
from ansible_collections.joulelab.storage.plugins.module_utils._provision.disks.survey import survey
from ansible_collections.joulelab.storage.plugins.module_utils._system import block, mounts
from support import signatures
from support.fake_cpufreq import write_tree


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("/dev/none", "needs a name"),
        ({"name": "a"}, "needs either"),
        ({"name": "a", "device": "/dev/none", "path": "/srv"}, "and not both"),
        ({"name": "a", "device": "/dev/none", "erase": "no"}, "true or false, without quotes"),
        ({"name": "a", "device": "/dev/none", "erase": 1}, "true or false"),
        ({"name": "a", "device": "/dev/none", "earse": True}, "Did you mean erase?"),
        ({"name": "../etc", "device": "/dev/none"}, "cannot name its mount point"),
        ({"name": "a", "device": "/dev/null", "erase": True}, "is not a block device"),
        ({"name": "a", "path": "/srv", "erase": True}, "only for a `device`"),
        ({"name": "a", "path": "srv"}, "relative path"),
        ({"name": "a", "path": "/no/such/place"}, "add `create: true`"),
    ],
    ids=str,
)
def test_a_bad_entry_is_refused(entry, message):
    found = survey([entry])
    assert found.disks == {}
    assert message in found.refusals[0]


def test_a_directory_is_made_once_and_only_if_nothing_is_refused(tmp_path):
    disks = [{"name": "my disk", "path": str(tmp_path / "a b/c"), "create": True}]
    with pytest.raises(JoulelabError, match="are the same directory"):
        prepare([*disks, {**disks[0], "name": "twin"}], Changes(dry_run=False))
    assert not prepare(disks, Changes(dry_run=True))["my disk"]["ready"]
    assert list(tmp_path.iterdir()) == []
    assert prepare(disks, Changes(dry_run=False))["my disk"]["ready"]
    again = Changes(dry_run=False)
    prepare(disks, again)
    assert again.made == []


def test_a_path_whose_disk_is_not_mounted_is_refused(tmp_path, monkeypatch):
    write_tree(tmp_path, {"fstab": f"UUID=1 {tmp_path}/my\\040disk ext4 nofail 0 0", "my disk/work/file": ""})
    monkeypatch.setattr(mounts, "FSTAB", tmp_path / "fstab")
    assert "which is not mounted" in survey([{"name": "a", "path": f"{tmp_path}/my disk/work"}]).refusals[0]


def test_fstab_keeps_every_line_that_is_not_ours():
    theirs = "#UUID=new /mnt/joulelab/a ext4\nUUID=1\t/  ext4 defaults 0 1"
    stale = "UUID=old /mnt/joulelab/a ext4 x 0 0\nUUID=new /mnt/joulelab/renamed ext4 x 0 0\n"
    once = mounts.with_entry(stale + theirs, "UUID=new /mnt/joulelab/a ext4 nofail 0 0\n")
    assert once == f"UUID=new /mnt/joulelab/a ext4 nofail 0 0\n{theirs}"
    once += "\n"
    assert mounts.with_entry(f"{once}# last\n", "UUID=new /mnt/joulelab/a ext4 nofail 0 0\n") == f"{once}# last\n"


@pytest.fixture
def layers(tmp_path, monkeypatch):
    """The root file system on LVM, on RAID, on a partition each of sda and sdb. sdc is free."""
    files = ["sda/sda1/partition", "sda/sda2/partition", "sdb/sdb1/partition", "sdc/size"]
    files += ["dm-0/slaves/md0", "md0/slaves/sda1", "md0/slaves/sdb1", "sdb/sdb1/holders/md0"]
    write_tree(tmp_path, dict.fromkeys(files, 1))
    for name in ("sda1", "sda2", "sdb1"):
        (tmp_path / name).symlink_to(f"{name[:3]}/{name}")
    monkeypatch.setattr(block, "CLASS", tmp_path)


def test_the_root_disk_is_found_through_every_layer(layers):
    mounted = [mounts.Mount(Path("/"), "dm-0", "ext4", "rw")]
    refused = [name for name in ("sda", "sda2", "sdb", "md0", "dm-0", "sdc") if safety.system_disk(name, mounted)]
    assert refused == ["sda", "sda2", "sdb", "md0", "dm-0"]


def test_a_disk_is_held_through_its_partition(layers):
    def held(name):
        return safety.held(safety.CandidateDisk(Entry("a"), name, content.Content([], []), []))

    assert "is part of md0" in held("sdb")
    assert held("sdc") is None


def test_our_label_beside_another_signature_is_not_ours():
    ours = content.Signature("ext4", "u", "joulelab")
    assert content.Content([ours], []).our_uuid == "u"
    assert content.Content([ours, content.Signature("linux_raid_member")], []).our_uuid is None
    assert content.Content([ours._replace(partition=1), content.Signature("dos")], []).our_uuid is None


def test_partitions_are_probed_without_the_kernel_knowing_them(tmp_path):
    image = tmp_path / "image"
    start = signatures.partition_table((2048, 4096), (6144, 4096)).ljust(6144 * 512, b"\0")
    image.write_bytes((start + signatures.luks()).ljust(2**23, b"\0"))
    assert list(map(str, content.probe(str(image)).signatures)) == ["dos", "crypto_LUKS in partition 2"]


def test_a_line_of_the_release_keeps_its_options_and_gets_the_longer_wait(tmp_path, monkeypatch):
    write_tree(tmp_path, {"fstab": "UUID=1 /mnt/joulelab/a ext4 noatime,nofail,x-systemd.device-timeout=30s 0 0"})
    monkeypatch.setattr(mounts, "FSTAB", tmp_path / "fstab")
    line = volume.fstab_line("1", Path("/mnt/joulelab/a"), "ext4", volume.lasting_options("1"))
    assert line.split()[3] == "noatime,nofail,x-systemd.device-timeout=180s"
