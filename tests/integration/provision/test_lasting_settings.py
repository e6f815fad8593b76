"""Lasting settings on a real loop device. The system's files are stand-ins in a folder, and so are its sysctls."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._knobs.base import Site
from ansible_collections.joulelab.storage.plugins.module_utils._knobs.registry import KNOBS
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.module_utils._model.window import Window
from ansible_collections.joulelab.storage.plugins.module_utils._provision import lasting_settings, overriders
from ansible_collections.joulelab.storage.plugins.module_utils._provision.changes import Changes
from ansible_collections.joulelab.storage.plugins.module_utils._provision.disks import prepare, survey
from ansible_collections.joulelab.storage.plugins.module_utils._system import command, daemons, mounts
from support import lasting, own_disk
from support.own_disk import output

KSM = "/sys/kernel/mm/ksm/run"


@pytest.fixture
def etc(tmp_path, monkeypatch):
    folder = tmp_path / "etc"
    lasting.redirect(monkeypatch, folder, tmp_path / "state")
    monkeypatch.setattr(mounts, "FSTAB", folder / "fstab")
    monkeypatch.setattr(daemons, "has_systemd", lambda: False)
    for name, text in {KSM[1:]: "0", "proc/sys/vm/dirty_ratio": "20", "proc/sys/vm/dirty_bytes": "0"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    return folder


@pytest.fixture
def entry(tmp_path, etc):
    with own_disk.labelled(tmp_path) as made:
        prepare.prepare([made], Changes(False))
        yield made


def install(tmp_path, entry, disk, node=None, dry_run=False):
    changes = Changes(dry_run)
    lasting_settings.install(tmp_path / "sys", [entry], {"": node or {}, entry["name"]: disk}, changes)
    return changes.made


def state(tmp_path, entry):
    queue = Path("/sys/block", Path(entry["device"]).name, "queue")
    paths = [queue / "scheduler", queue / "read_ahead_kb", tmp_path / KSM[1:], tmp_path / "proc/sys/vm/dirty_ratio"]
    found = {path.name: path.read_text().strip() for path in [*paths, *(tmp_path / "etc").iterdir()]}
    return {**found, "mount": output("findmnt", "-nro", "FSTYPE,OPTIONS", entry["device"])}


def test_they_are_set_outlast_provisioning_and_a_boot_and_are_undone(tmp_path, entry, etc):
    before = state(tmp_path, entry)
    disk = {"scheduler": "kyber", "read_ahead_kb": 1024, "filesystem": "xfs", "mount_options": "relatime,logbufs=4"}
    node = {"vm.dirty_ratio": 5, KSM: 1}
    assert f"set scheduler of disk {entry['name']} to 'kyber'" in install(tmp_path, entry, disk, node, dry_run=True)
    assert state(tmp_path, entry) == before

    install(tmp_path, entry, disk, node)
    after = state(tmp_path, entry)
    assert ("[kyber]" in after["scheduler"], after["read_ahead_kb"], after["run"], after["dirty_ratio"]) == (
        True,
        "1024",
        "1",
        "5",
    )
    assert after["mount"].startswith("xfs rw,relatime") and "logbufs=4" in after["mount"]
    assert [line.rpartition(", ")[2] for line in after["udev"].splitlines()[1:]] == [
        'ATTR{queue/scheduler}="kyber"',
        'ATTR{queue/read_ahead_kb}="1024"',
    ]
    assert (after["sysctl"].splitlines()[1:], after["tmpfiles"].splitlines()[1:]) == (
        ["vm.dirty_ratio = 5"],
        [f"w {KSM} - - - - 1"],
    )
    assert install(tmp_path, entry, disk, node) == []

    provisioning = Changes(False)
    prepare.prepare([entry], provisioning)
    assert provisioning.made == []
    home = mounts.point(entry["name"])
    subprocess.run(["umount", home], check=True)
    subprocess.run(["mount", "--fstab", etc / "fstab", home], check=True)
    assert state(tmp_path, entry) == after

    install(tmp_path, entry, {"read_ahead_kb": 8})
    assert lasting_settings.remove(tmp_path / "sys", Changes(False))[1] == []
    assert state(tmp_path, entry) == before


def test_undoing_never_formats_away_what_the_user_has_stored_since(tmp_path, entry):
    before = state(tmp_path, entry)
    install(tmp_path, entry, {"filesystem": "btrfs", "scheduler": "kyber"})
    thesis = mounts.point(entry["name"]) / "thesis"
    thesis.write_text("mine")
    (fault,) = lasting_settings.remove(tmp_path / "sys", Changes(False))[1]
    assert "thesis, which is not ours" in fault
    now = state(tmp_path, entry)
    assert (thesis.read_text(), now["scheduler"], " btrfs " in now["fstab"]) == ("mine", before["scheduler"], True)


@pytest.mark.parametrize(
    ("keys", "levels", "said"),
    [
        ({"reformat": False}, {"filesystem": "xfs"}, "add `reformat: true`"),
        ({"filesystem": "ext4"}, {"filesystem": "xfs"}, "provisioning would put that back"),
        ({}, {"vm.dirty_ratio": 5}, "belongs under settings_node"),
        ({}, {"sheduler": "none"}, "no such setting"),
        ({}, {"mount_options": "compress=zstd"}, "ext4 has no compress=zstd"),
    ],
)
def test_a_refusal_comes_before_any_change(tmp_path, entry, keys, levels, said):
    before = state(tmp_path, entry)
    with pytest.raises(JoulelabError, match=said):
        install(tmp_path, {**entry, **keys}, {"read_ahead_kb": 8, **levels})
    assert state(tmp_path, entry) == before


def test_provisioning_gives_our_empty_disk_the_inventorys_file_system(tmp_path, entry):
    prepare.prepare([{**entry, "filesystem": "btrfs"}], Changes(False))
    now = state(tmp_path, entry)
    assert now["mount"].startswith("btrfs rw,noatime")
    assert f"/mnt/joulelab/{entry['name']} btrfs noatime,nofail" in now["fstab"]


def edit_fstab(etc, *pairs):
    text = (etc / "fstab").read_text()
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    (etc / "fstab").write_text(text)
    return text


def mounted_with(entry):
    return set(output("findmnt", "-nro", "OPTIONS", entry["device"]).split(","))


def harden(entry, etc):
    """The owner's own options, fsck pass and comment on our line, and another line after it."""
    edits = (" noatime,", "\tnosuid,noatime,nodev,errors=remount-ro,"), (" 0 0\n", ",noexec  0 2 # mine\n#last\n")
    subprocess.run(["mount", "-o", "remount,nosuid,nodev,noexec", entry["device"]], check=True)
    return edit_fstab(etc, *edits)


@pytest.mark.parametrize("levels", [{"mount_options": "relatime,commit=30"}, {"filesystem": "xfs"}])
def test_the_owners_part_of_the_fstab_line_outlasts_provisioning_apply_and_undo(tmp_path, entry, etc, levels):
    before = harden(entry, etc)
    prepare.prepare([entry], Changes(False))
    assert (etc / "fstab").read_text() == before
    install(tmp_path, entry, levels)
    fields = (etc / "fstab").read_text().split()
    assert set(fields[3].split(",")) & mounted_with(entry) >= {"nosuid", "nodev", "noexec"}
    assert ("errors=remount-ro" in fields[3], fields[4:]) == ("filesystem" not in levels, before.split()[4:])
    assert install(tmp_path, entry, levels) == []
    assert lasting_settings.remove(tmp_path / "sys", Changes(False))[1] == []
    after = (etc / "fstab").read_text()
    assert sorted(re.split("[ ,\t]", after)) == sorted(re.split("[ ,\t]", before))
    assert mounted_with(entry) >= {"nosuid", "nodev", "noexec", "noatime"}


def test_provisioning_another_file_system_keeps_the_owners_flags(entry, etc):
    harden(entry, etc)
    prepare.prepare([{**entry, "filesystem": "xfs"}], Changes(False))
    fields = (etc / "fstab").read_text().split()
    assert set(fields[3].split(",")) & mounted_with(entry) >= {"nosuid", "nodev", "noexec"}
    assert (fields[2], fields[5], "errors" in fields[3]) == ("xfs", "2", False)


def test_undo_keeps_later_edits_of_the_fstab_line(tmp_path, entry, etc):
    install(tmp_path, entry, {"mount_options": "relatime,commit=30"})
    edit_fstab(etc, ("commit=30", "commit=20,nodev,lazytime"), (" 0 0", " 0 2"))
    install(tmp_path, entry, {"read_ahead_kb": 8})
    assert lasting_settings.remove(tmp_path / "sys", Changes(False))[1] == []
    assert (
        " ext4 noatime,commit=20,nodev,lazytime,nofail,x-systemd.device-timeout=180s 0 2"
        in state(tmp_path, entry)["fstab"]
    )
    assert mounted_with(entry) >= {"noatime", "commit=20", "nodev"}


def test_undo_does_not_bring_back_a_disk_that_was_retired(tmp_path, entry, etc):
    install(tmp_path, entry, {"filesystem": "xfs", "mount_options": "relatime"})
    subprocess.run(["umount", entry["device"]], check=True)
    (etc / "fstab").write_text("# retired\n")
    assert lasting_settings.remove(tmp_path / "sys", Changes(False))[1] == []
    assert (etc / "fstab").read_text() == "# retired\n"
    assert output("blkid", "-p", "-o", "value", "-s", "TYPE", entry["device"]) == "xfs"


def test_a_record_of_the_last_release_is_undone_and_gives_back_the_flags_that_it_dropped(tmp_path, entry, etc):
    install(tmp_path, entry, {"mount_options": "relatime"})
    (record,) = json.loads((tmp_path / "state/kept.json").read_text())
    record = {key: record[key] for key in ("knob", "disk_name", "disk", "lasting")}
    record["before"] = {"layout": ["ext4", "", "rw,nosuid,noatime"], "lasting_options": "noatime,nosuid"}
    (tmp_path / "state/kept.json").write_text(json.dumps([record]))
    edit_fstab(etc, ("relatime", "relatime,nodev"))
    assert lasting_settings.remove(tmp_path / "sys", Changes(False))[1] == []
    assert " ext4 noatime,nosuid,nodev,nofail," in (etc / "fstab").read_text()
    assert mounted_with(entry) >= {"noatime", "nosuid", "nodev"}


def test_a_sweeps_remounts_keep_the_flags_of_fstab_and_of_the_mount(tmp_path, entry, etc):
    edit_fstab(etc, ("noatime", "noatime,nodev"))
    subprocess.run(["mount", "-o", "remount,nodev,noexec", entry["device"]], check=True)
    site = Site(tmp_path, survey.survey([entry]).disks[entry["name"]], state=tmp_path)
    knob = KNOBS["mount_options"]
    saved = knob.save(site)
    for levels in ({"mount_options": "relatime"}, {"filesystem": "btrfs", "mount_options": "compress=zstd"}):
        knob.set(site, levels["mount_options"], saved, Window("run", 1, "n", factors=levels))
        assert mounted_with(entry) >= {"nodev", "noexec", "relatime"}
    knob.restore(site, saved)
    assert mounted_with(entry) >= {"nodev", "noexec", "noatime"}


def test_undo_restores_the_queue_of_a_path_that_is_not_mounted(tmp_path, entry):
    path, queue = (
        {"name": "p", "path": str(mounts.point(entry["name"]))},
        Path("/sys/block", Path(entry["device"]).name),
    )
    install(tmp_path, path, {"scheduler": "kyber"})
    subprocess.run(["umount", entry["device"]], check=True)
    assert lasting_settings.remove(tmp_path / "sys", Changes(False))[1] == []
    assert "[kyber]" not in (queue / "queue/scheduler").read_text()


def test_what_cannot_be_put_back_now_is_at_least_not_set_at_the_next_boot(tmp_path, entry, etc):
    install(tmp_path, entry, {"mount_options": "relatime"}, {KSM: 1, "vm.dirty_ratio": 5})
    (tmp_path / KSM[1:]).unlink()
    (tmp_path / KSM[1:]).mkdir()
    with (mounts.point(entry["name"]) / "open").open("w"):
        faults = lasting_settings.remove(tmp_path / "sys", Changes(False))[1]
    assert [fault.split()[0] for fault in faults] == ["mount_options", KSM]
    assert ([path.name for path in etc.iterdir()], "noatime" in (etc / "fstab").read_text()) == (["fstab"], True)
    assert (tmp_path / "proc/sys/vm/dirty_ratio").read_text() == "20\n"
    (tmp_path / KSM[1:]).rmdir()
    assert lasting_settings.remove(tmp_path / "sys", Changes(False))[1] == []
    assert "noatime" in mounted_with(entry)


def test_a_remount_keeps_the_read_ahead_of_btrfs(tmp_path, entry):
    prepare.prepare([{**entry, "filesystem": "btrfs"}], Changes(False))
    own = Path(
        "/sys/fs/btrfs", output("blkid", "-p", "-o", "value", "-s", "UUID", entry["device"]), "bdi/read_ahead_kb"
    )
    own.write_text("12")
    install(tmp_path, entry, {"mount_options": "relatime"})
    assert own.read_text() == "12\n"
    assert lasting_settings.remove(tmp_path / "sys", Changes(False))[1] == []
    assert (own.read_text(), "noatime" in mounted_with(entry)) == ("12\n", True)


def test_a_sweep_goes_back_to_a_spin_down_time_that_was_made_to_last(tmp_path, entry, monkeypatch):
    monkeypatch.setitem(overriders.FILES, "udev", tmp_path / "rules")
    monkeypatch.setattr(command, "find", lambda name: f"/sbin/{name}")
    entry["spindown"] = "off"
    site = Site(Path("/sys"), survey.survey([entry]).disks[entry["name"]])
    assert KNOBS["spindown"].save(site) == "off"
    (tmp_path / "rules").write_text(KNOBS["spindown"].lasting(site, "30min").udev)
    assert KNOBS["spindown"].save(Site(Path("/sys"), survey.survey([entry]).disks[entry["name"]])) == "30min"


def test_undo_after_several_changes_gives_the_users_latest_options(tmp_path, entry, etc):
    install(tmp_path, entry, {"mount_options": "relatime,lazytime"})
    edit_fstab(etc, ("relatime", "strictatime"))
    install(tmp_path, entry, {"filesystem": "xfs", "mount_options": "relatime"})
    assert lasting_settings.remove(tmp_path / "sys", Changes(False))[1] == []
    assert " ext4 strictatime,nofail," in (etc / "fstab").read_text()
