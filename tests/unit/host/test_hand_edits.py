"""Undo takes back our own part of the user's files, and keeps what the user has edited since."""

import json

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._knobs.cpu import control
from ansible_collections.joulelab.storage.plugins.module_utils._knobs.registry import KNOBS
from ansible_collections.joulelab.storage.plugins.module_utils._provision import lasting, lasting_settings
from ansible_collections.joulelab.storage.plugins.module_utils._provision.boot import loaders
from ansible_collections.joulelab.storage.plugins.module_utils._provision.changes import Changes
from ansible_collections.joulelab.storage.plugins.module_utils._system import boot_parameters, daemons
from support import fake_cpufreq

OWN = '# mine\nGOVERNOR=powersave\nMIN_SPEED="0"\n'


@pytest.fixture
def cpus(tmp_path, monkeypatch):
    for name in ("SETTING", "PROGRAM", "ORIGINAL", "DEFAULTS"):
        monkeypatch.setattr(lasting, name, tmp_path / name)
    monkeypatch.setattr(daemons, "has_systemd", lambda: True)
    monkeypatch.setattr(lasting.systemd, "UNITS", tmp_path / "units")
    monkeypatch.setattr(lasting.command, "run", lambda *argv: "")
    monkeypatch.setattr(lasting.os, "geteuid", lambda: 0)
    lasting.DEFAULTS.write_text(OWN)
    return fake_cpufreq.make(tmp_path / "sys")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("of_last_release", [False, True])
def test_cpufrequtils_keeps_other_edits(cpus, of_last_release):
    lasting.install(cpus, {"governor": "performance"}, b"", Changes(False))
    edit(lasting.DEFAULTS, '"0"', '"800000"')
    if of_last_release:
        lasting.ORIGINAL.write_text(
            json.dumps({"cpu": json.loads(lasting.ORIGINAL.read_text())["cpu"], "defaults": OWN})
        )
    else:
        lasting.install(cpus, {"governor": "ondemand"}, b"", Changes(False))
    lasting.remove(cpus, Changes(False))
    assert lasting.DEFAULTS.read_text() == OWN.replace('"0"', '"800000"')


def test_cpufrequtils_keeps_a_governor_that_the_user_has_chosen_since(cpus):
    lasting.install(cpus, {"governor": "performance"}, b"", Changes(False))
    edit(lasting.DEFAULTS, "performance", "conservative")
    edited = lasting.DEFAULTS.read_text()
    lasting.remove(cpus, Changes(False))
    assert lasting.DEFAULTS.read_text() == edited


def test_the_cpus_go_back_even_if_that_file_cannot_be_edited(cpus):
    found = control.snapshot(cpus)
    lasting.install(cpus, {"governor": "performance"}, b"", Changes(False))
    lasting.DEFAULTS.write_text("GOVERNOR=$(cat /etc/governor)\n")
    (fault,) = lasting.remove(cpus, Changes(False))
    assert "cannot be edited safely" in fault
    assert (control.snapshot(cpus), lasting.DEFAULTS.read_text()) == (found, "GOVERNOR=$(cat /etc/governor)\n")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("quiet", "splash", "splash thp=always"),  # thp=always awaited a reboot, so the kernel did not have it
        ("thp=never", "thp=madvise", "quiet thp=madvise"),
        (" thp=never", "", "quiet"),
    ],
)
def test_the_kernels_command_line_keeps_later_edits(tmp_path, monkeypatch, old, new, expected):
    monkeypatch.setattr(lasting_settings, "_KEPT", tmp_path / "kept.json")
    monkeypatch.setattr(lasting_settings, "_FILES", {})
    monkeypatch.setattr(daemons, "has_systemd", lambda: False)
    monkeypatch.setattr(KNOBS["kernel_parameters"], "offer", lambda _site: {"current": ""})
    fake_cpufreq.write_tree(tmp_path, {"boot/cmdline.txt": "root=/dev/a quiet thp=always"})

    def as_the_role_does(boot):
        wanted = boot_parameters.Wanted(boot["parameters"], boot["absent"])
        loaders.configure(loaders.Job(tmp_path, wanted, None, Changes(False)), "auto")

    levels = {"": {"kernel_parameters": "thp=never nosmt"}}
    as_the_role_does(lasting_settings.install(tmp_path / "sys", [], levels, Changes(False)))
    edit(tmp_path / "boot/cmdline.txt", old, new)
    as_the_role_does(lasting_settings.remove(tmp_path / "sys", Changes(False))[0])
    assert (tmp_path / "boot/cmdline.txt").read_text().strip() == f"root=/dev/a {expected}"
