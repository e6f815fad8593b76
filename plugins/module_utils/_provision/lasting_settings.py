"""Makes the levels of knobs outlast a reboot, and undoes that."""

from __future__ import annotations

import json
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Iterator, NamedTuple, Sequence, TypedDict

from .._disks import mount_options, volume
from .._disks.entries import SET_BY_PROVISIONING
from .._knobs.base import Knob, Lasting, Site, put_back
from .._knobs.cpu import control
from .._knobs.filesystem import LayoutKnob, wanted_layout
from .._knobs.locks import Locks
from .._knobs.registry import KNOBS
from .._model.errors import JoulelabError
from .._model.experiment import Factors
from .._model.maps import ModuleArguments
from .._model.node import DiskFacts
from .._model.plan import Setting
from .._model.window import Window
from .._system import boot_parameters, command, files
from . import cpu, overriders
from .boot import formats, loaders
from .changes import Changes
from .disks import survey
from .disks.prepare import list_in_fstab

STATE_DIR = Path("/var/lib/joulelab-settings")
KEPT = STATE_DIR / "kept.json"
OLD_CPU_RECORD = Path("/var/lib/joulelab-cpufreq/original.json")  # of releases up to 1.2
_HEADER = "# Written by joulelab.storage. Its apply.yml with -e undo=true removes this.\n"
# The options of the module settings_lasting, and of its action.
ARGUMENTS: dict[str, ModuleArguments] = {
    "node": {"type": "dict", "default": {}},
    "disks": {"type": "dict", "default": {}},
    "entries": {"type": "list", "elements": "raw", "default": []},
    "accept_risks": {"type": "list", "elements": "str", "default": []},
    "boot_loader": {"type": "str", "default": "auto"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "scope": {"type": "str", "choices": ["all", "cpu", "others"], "default": "others"},
    "sysfs": {"type": "path", "default": "/sys"},
    "program": {"type": "str", "default": ""},
}


class Kept(TypedDict):
    """One knob that has been made to last."""

    knob: str
    disk_name: str
    disk: DiskFacts
    before: Any  # what the knob saved before it was first changed; for the command line, the words that gave way
    lasting: Any  # the fields of its Lasting
    fstab_edit: mount_options.Edit  # the same in each of a disk's records. Earlier releases did not store it
    defaults_edit: cpu.DefaultsEdit | None  # only in the CPU's record


class Boot(TypedDict):
    """The options of the module kernel_boot."""

    parameters: list[str]
    absent: list[str]


class _Wish(NamedTuple):
    knob: Knob
    disk_name: str
    site: Site
    value: Any
    levels: Factors  # all that are wanted at that site

    def __str__(self) -> str:
        return f"{self.knob.key}{self.disk_name and f' of disk {self.disk_name}'} to {self.value!r}"


def install(
    root: Path,
    entries: list[Any],
    wanted: dict[str, Factors],
    changes: Changes,
    accept_risks: Sequence[str] = (),
    boot_loader: str = "auto",
    cpu_program: bytes = b"",
) -> Boot:
    """Sets the levels and adds them to those that last. `wanted` has them by disk, and the node's under ""."""
    wishes = _wishes(root, entries, wanted, accept_risks)
    with Locks() as locks:
        for wish in wishes:
            locks.take(wish.site)
        return _install(wishes, boot_loader, cpu_program, changes)


def _install(wishes: list[_Wish], boot_loader: str, cpu_program: bytes, changes: Changes) -> Boot:
    kept, boot = _read_kept(), Boot(parameters=[], absent=[])
    found = [_save(wish, kept, changes.dry_run) for wish in wishes]
    records = [_record(kept, wish, saved) for wish, saved in zip(wishes, found)]
    _write_kept(kept, changes)
    for wish, saved, record in zip(wishes, found, records):
        knob, site = wish.knob, wish.site
        lasting = knob.lasting(site, wish.value)
        if lasting.cpu:
            _set_cpu(record, lasting, cpu_program, changes)
        # One that held may have been reset since, as nr_requests is by a switch of scheduler.
        elif knob.cost != "reboot" and knob.offer(site)["current"] != knob.parse(wish.levels[knob.key]):
            changes.do(f"set {wish}", knob.set, site, wish.value, saved, Window("", 0, "", factors=wish.levels))
        if lasting.fstab:
            layout = wanted_layout(saved, wish.levels)
            listed = volume.lasting_options(str(site.disk["uuid"]))
            edit = mount_options.noted(record["fstab_edit"], listed, layout.mount_options)
            for each in _layouts(kept, wish.disk_name):
                each["fstab_edit"] = edit
            _list(site.disk, layout.filesystem, layout.mount_options, changes)
        if lasting.kernel_parameters:
            boot["parameters"] = lasting.kernel_parameters
            configured = loaders.parameters(site.sysfs.parent, boot_loader)
            lasting.kernel_parameters = _add_parameters(record, lasting.kernel_parameters, configured)
        record["lasting"] = vars(lasting)
        _write_kept(kept, changes)
    _write_files(kept, changes)
    return boot


def _save(wish: _Wish, kept: list[Kept], dry_run: bool) -> Any:
    if wish.knob.key == "cpu" and (dry_run or _cpu_record(kept)):  # its save() may write, to tell who set a limit
        return control.snapshot(wish.site.sysfs)
    return [] if wish.knob.cost == "reboot" else wish.knob.save(wish.site)


def _cpu_record(kept: list[Kept]) -> Kept | None:
    return next((record for record in kept if record["knob"] == "cpu"), None)


def _set_cpu(record: Kept, lasting: Lasting, program: bytes, changes: Changes) -> None:
    """Sets the CPUs, configures cpufrequtils, and installs the program that sets the rest at boot."""
    wanted, before, path = lasting.cpu, record["before"], overriders.CPU_PROGRAM
    record["defaults_edit"], defaults = cpu.edited_defaults(record["defaults_edit"], wanted["governor"])
    policies = before["policies"] if wanted["governor"] else {}
    wanted["found"] = {name: {key: each[key] for key in ("governor", "tunables")} for name, each in policies.items()}
    # Only going back first resets the tunables that an earlier setting named and this one does not.
    is_another = record["lasting"]["cpu"] and record["lasting"]["cpu"]["setting"] != wanted["setting"]
    cpu.set_now(Path(wanted["sysfs"]), wanted["setting"], changes, before, anew=bool(is_another))
    if not path.exists() or path.read_bytes() != program:
        changes.do(f"write {path}", files.write_bytes, path, program, 0o644)
    changes.file(cpu.DEFAULTS, defaults)


def _record(kept: list[Kept], wish: _Wish, saved: Any) -> Kept:
    """Returns its record in `kept`, and adds that the first time."""
    for record in kept:
        if (record["knob"], record["disk_name"]) == (wish.knob.key, wish.disk_name):
            return record
    record = _new_record(wish.knob.key, wish.disk_name, wish.site.disk, saved)
    if isinstance(wish.knob, LayoutKnob) and (others := _layouts(kept, wish.disk_name)):  # they have one earlier state
        record["before"], record["fstab_edit"] = others[0]["before"], others[0]["fstab_edit"]
    kept.append(record)
    return record


def _new_record(key: str, disk_name: str, disk: DiskFacts, before: Any) -> Kept:
    edit, lasting = mount_options.Edit(added=[], removed=[]), vars(Lasting())
    return Kept(
        knob=key, disk_name=disk_name, disk=disk, before=before, lasting=lasting, fstab_edit=edit, defaults_edit=None
    )


def _layouts(kept: list[Kept], disk_name: str) -> list[Kept]:
    return [each for each in kept if each["disk_name"] == disk_name and isinstance(KNOBS[each["knob"]], LayoutKnob)]


def _add_parameters(record: Kept, words: list[str], configured: list[str]) -> list[str]:
    """Notes which of the user's own give way, and returns all that are ours."""
    ours, new = record["lasting"]["kernel_parameters"], boot_parameters.Wanted(words, [])
    theirs = [word for word in configured if (new.rejects(word) or word in words) and word not in ours]
    record["before"] = list(dict.fromkeys(record["before"] + theirs))
    return list(dict.fromkeys(ours + words))


def remove(root: Path, changes: Changes, boot_loader: str = "auto", scope: str = "all") -> tuple[Boot, list[str]]:
    """Undoes the settings, and lists what it could not. That stays on record for another try, but no boot sets it."""
    boot, left = Boot(parameters=[], absent=[]), []
    faults: list[str] = []
    for entry in sorted(_read_kept(), key=lambda entry: KNOBS[entry["knob"]].rank):
        knob, site, earlier = KNOBS[entry["knob"]], Site(root, entry["disk"], state=STATE_DIR), len(faults)
        what = knob.key + (entry["disk_name"] and f" of disk {entry['disk_name']}")
        if scope not in ("all", "cpu" if knob.key == "cpu" else "others"):
            left.append(entry)
            continue
        if edit := entry.get("defaults_edit"):
            with _noting(faults, cpu.DEFAULTS):
                cpu.restore_defaults(edit, changes)
        with _noting(faults, what), Locks() as locks:
            locks.take(site)
            if knob.cost == "reboot":
                boot = _remove_parameters(entry, root.parent, boot_loader, changes)
            elif isinstance(knob, LayoutKnob):
                _restore_layout(entry, site, f"put {what} back", changes)
            elif knob.key == "cpu":  # its restore() would also end a sweep's frequency daemon
                cpu.set_now(root, {}, changes, entry["before"], anew=True)
            else:
                changes.do(f"put {what} back", put_back, knob, site, entry["before"])
        if faults[earlier:]:
            entry["lasting"].update(dict.fromkeys(overriders.FILES, ""), cpu={})
            left.append(entry)
    _write_files(left, changes)
    _write_kept(left, changes)
    return boot, faults


@contextmanager
def _noting(faults: list[str], what: object) -> Iterator[None]:
    try:
        yield
    except (JoulelabError, OSError) as error:
        faults.append(f"{what} could not be put back: {str(error).rstrip('.')}.")


def _remove_parameters(entry: Kept, root: Path, boot_loader: str, changes: Changes) -> Boot:
    """Take out those of ours that the boot loader still has, and put back the user's own that they replaced."""
    configured, before = loaders.parameters(root, boot_loader), entry["before"]
    ours = [word for word in entry["lasting"]["kernel_parameters"] if word in configured and word not in before]
    theirs = boot_parameters.Wanted([word for word in configured if word not in ours], [])
    back = [word for word in before if boot_parameters.Wanted(ours, []).rejects(word) and not theirs.rejects(word)]
    # Of several values for one name, the last counted.
    back = [word for index, word in enumerate(back) if not boot_parameters.Wanted(back[index:], []).rejects(word)]
    if ours:
        loaders.configure(loaders.BootChange(root, boot_parameters.Wanted(back, ours), None, changes), boot_loader)
    return Boot(parameters=back, absent=ours)


def _restore_layout(entry: Kept, site: Site, what: str, changes: Changes) -> None:
    """Give the disk and its line in fstab what they had, with the user's later edits of that line."""
    knob, uuid = KNOBS[entry["knob"]], str(site.disk["uuid"])
    row, disk = volume.fstab_row(uuid), volume.Volume(site.disk, site.state)
    if not row:  # the user has retired the disk
        return
    now = disk.layout() if disk.mounted() else volume.Layout(row[2], "", "")
    wanted = volume.Layout(*entry["before"]["layout"]) if knob.cost == "format" else now
    options = mount_options.undone(volume.lasting_options(uuid), entry["fstab_edit"])
    if now.filesystem != entry["before"]["layout"][0]:
        own = entry["fstab_edit"]["removed"] if knob.cost == "format" else mount_options.split(row[3])
        options = mount_options.for_another(wanted.filesystem, options, also=own)
    if knob.cost == "remount":  # first, so that the next boot has them even if the disk is busy now
        _list(site.disk, wanted.filesystem, options, changes)
    if knob.cost == "format" or disk.mounted():
        state = knob.save(site) if disk.mounted() else {}
        state.update(layout=wanted._replace(mount_options=options), lasting_options=options)
        changes.do(what, knob.restore, site, state)
    _list(site.disk, wanted.filesystem, options, changes)


def _wishes(root: Path, entries: list[Any], wanted: dict[str, Factors], accept_risks: Sequence[str]) -> list[_Wish]:
    """Checks each wanted level, so that every refusal comes before any change."""
    found, wishes = survey.survey(entries if wanted.keys() - {""} else []), []
    if found.refusals:
        raise JoulelabError("\n".join(found.refusals))
    for name, levels in wanted.items():
        if name and not found.disks.get(name, {}).get("provisioned"):
            raise JoulelabError(f"The disk {name} is not in joulelab_disks, or is not set up. Run provision.yml.")
        site, given = Site(root, found.disks[name] if name else {}, state=STATE_DIR), {e.name: e for e in found.entries}
        for key, level in levels.items():
            try:
                wishes.append(_wish(key, name, site, levels, key in accept_risks))
                if key in SET_BY_PROVISIONING and getattr(given[name], key) not in ("", None, level):
                    raise JoulelabError(
                        "joulelab_disks sets it, and provisioning would put that back. Change it there."
                    )
            except JoulelabError as error:
                raise JoulelabError(f"Cannot set {key}{name and f' of disk {name}'}: {error}") from None
    return sorted(wishes, key=lambda wish: wish.knob.rank)


def _wish(key: str, name: str, site: Site, levels: Factors, risk_accepted: bool) -> _Wish:
    try:
        knob, level = KNOBS[key], levels[key]
    except KeyError:
        raise JoulelabError(f"there is no such setting. Choose from: {', '.join(KNOBS)}.") from None
    if knob.per_disk != bool(name):
        raise JoulelabError(f"it belongs under {'settings_disks' if knob.per_disk else 'settings_node'}.")
    if key == "cpu":  # an experiment has labelled levels; here it is the options of the module cpufreq
        if not isinstance(level, dict):
            raise JoulelabError("give the options of the module cpufreq, like {governor: ondemand}.")
        knob.lasting(site, {"setting": level})
        return _Wish(knob, name, site, {"setting": level}, levels)
    if knob.cost == "format" and not site.disk["reformat"]:
        raise JoulelabError("that formats it. To allow that, add `reformat: true` to its entry in joulelab_disks.")
    offer = knob.offer(site)
    if offer["current"] == level:  # so files that have been stored on it since are in nobody's way
        offer["foreign"] = None
    value = knob.fit(knob.parse(level), offer).values[key]
    if not (risk_accepted or knob.is_for_our_disks) and (risk := knob.added_risk(value, offer)):
        raise JoulelabError(f"{risk}. To set it all the same, add -e settings_accept_risks={key}")
    if why := knob.conflict(Setting(levels, {**levels, key: value}), {**site.disk, "knobs": {key: offer}}):
        raise JoulelabError(f"{why}.")
    knob.lasting(site, value)
    for program, package in knob.needs([value]).items():
        if not command.find(program):
            raise JoulelabError(f"it needs {program}. Install {package}.")
    return _Wish(knob, name, site, value, levels)


def _list(disk: DiskFacts, filesystem: str, options: str, changes: Changes) -> None:
    list_in_fstab(volume.fstab_line(str(disk["uuid"]), Path(disk["directory"]), filesystem, options), changes)


def _read_kept() -> list[Kept]:
    kept: list[Kept] = files.read_json(KEPT) if KEPT.exists() else []
    for record in kept:
        if "fstab_edit" not in record and isinstance(KNOBS[record["knob"]], LayoutKnob):
            # That release replaced all of the line's options by those with which it mounted the disk.
            ours = volume.Volume(record["disk"], STATE_DIR).asked_options()
            empty = mount_options.Edit(added=[], removed=[])
            before = record["before"]["lasting_options"]
            record["fstab_edit"] = mount_options.noted(empty, before, ours or before)
    return [*kept, _old_cpu_record()] if OLD_CPU_RECORD.exists() and not _cpu_record(kept) else kept


def _old_cpu_record() -> Kept:
    """Converts the separate record that releases up to 1.2 kept for the CPU. _write_kept() then removes that."""
    old, stored = files.read_json(OLD_CPU_RECORD), json.loads(files.read_text(overriders.CPU_SETTING) or "{}")
    governor = old.get("governor")
    if "governor" not in old and stored.get("found"):  # of release 1.1. A pin can imply the governor
        with suppress(JoulelabError):  # the undo names a file that cannot be edited
            governor = stored["setting"].get("governor")
            governor = governor or "".join(formats.assigned(files.read_text(cpu.DEFAULTS), "GOVERNOR")[-1:])
    record = _new_record("cpu", "", {}, old["cpu"])
    record["lasting"]["cpu"], record["defaults_edit"] = stored, {"before": old["defaults"], "governor": governor}
    return record


def _write_kept(kept: list[Kept], changes: Changes) -> None:
    if kept and not changes.dry_run:
        files.write_json(KEPT, kept)
    elif not changes.dry_run:
        KEPT.unlink(missing_ok=True)
    changes.file(OLD_CPU_RECORD, None)


def _write_files(kept: list[Kept], changes: Changes) -> None:
    ordered = sorted(kept, key=lambda entry: KNOBS[entry["knob"]].rank)
    for kind, path in overriders.FILES.items():
        lines = "".join(dict.fromkeys(entry["lasting"][kind] for entry in ordered))
        changes.file(path, _HEADER + lines if lines else None)
    setting = (record := _cpu_record(kept)) and record["lasting"]["cpu"]
    changes.file(overriders.CPU_SETTING, json.dumps(setting, indent=1, sort_keys=True) + "\n" if setting else None)
    if not setting and overriders.CPU_PROGRAM.exists():
        changes.do(f"remove {overriders.CPU_PROGRAM}", overriders.CPU_PROGRAM.unlink)
    overriders.outlast(changes)
