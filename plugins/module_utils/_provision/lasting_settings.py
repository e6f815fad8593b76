"""Makes the levels of knobs outlast a reboot, and undoes that. The CPU's setting has lasting.py."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple, Sequence, TypedDict

from .._disks import mount_options, volume
from .._knobs.base import Knob, Lasting, Site, put_back
from .._knobs.filesystem import LayoutKnob, wanted_layout
from .._knobs.locks import Locks
from .._knobs.registry import KNOBS
from .._model.errors import JoulelabError
from .._model.experiment import Factors
from .._model.node import DiskFacts
from .._model.plan import Setting
from .._model.window import Window
from .._system import boot_parameters, command, files
from . import overriders
from .boot import loaders
from .changes import Changes
from .disks import survey
from .disks.prepare import list_in_fstab

STATE_DIR = Path("/var/lib/joulelab-settings")
_KEPT = STATE_DIR / "kept.json"
_FILES = overriders.FILES
_HEADER = "# Written by joulelab.storage. Its apply.yml with -e undo=true removes this.\n"


class Kept(TypedDict):
    """One knob that has been made to last."""

    knob: str
    disk_name: str
    disk: DiskFacts
    before: Any  # what the knob saved before it was first changed; for the command line, the words that gave way
    lasting: Any  # the fields of its Lasting
    fstab_edit: mount_options.Edit  # the same in each of a disk's records. Earlier releases did not store it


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
) -> Boot:
    """`wanted` has the levels by disk, and the node's under "". They join those that last already."""
    wishes = _wishes(root, entries, wanted, accept_risks)
    with Locks() as locks:
        for wish in wishes:
            locks.take(wish.site)
        return _install(wishes, boot_loader, changes)


def _install(wishes: list[_Wish], boot_loader: str, changes: Changes) -> Boot:
    kept, boot = _read_kept(), Boot(parameters=[], absent=[])
    found: list[Any] = [[] if wish.knob.cost == "reboot" else wish.knob.save(wish.site) for wish in wishes]
    records = [_record(kept, wish, saved) for wish, saved in zip(wishes, found)]
    _write_kept(kept, changes)
    for wish, saved, record in zip(wishes, found, records):
        knob, site = wish.knob, wish.site
        # One that held may have been reset since, as nr_requests is by a switch of scheduler.
        if knob.cost != "reboot" and knob.offer(site)["current"] != knob.parse(wish.levels[knob.key]):
            changes.do(f"set {wish}", knob.set, site, wish.value, saved, Window("", 0, "", factors=wish.levels))
        lasting = knob.lasting(site, wish.value)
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


def _record(kept: list[Kept], wish: _Wish, saved: Any) -> Kept:
    """Its record in `kept`, which is added the first time."""
    for record in kept:
        if (record["knob"], record["disk_name"]) == (wish.knob.key, wish.disk_name):
            return record
    edit, others = mount_options.Edit(added=[], removed=[]), _layouts(kept, wish.disk_name)
    if others and isinstance(wish.knob, LayoutKnob):  # the three share one earlier state
        saved, edit = others[0]["before"], others[0]["fstab_edit"]
    kept.append(
        Kept(
            knob=wish.knob.key,
            disk_name=wish.disk_name,
            disk=wish.site.disk,
            before=saved,
            lasting=vars(Lasting()),
            fstab_edit=edit,
        )
    )
    return kept[-1]


def _layouts(kept: list[Kept], disk_name: str) -> list[Kept]:
    return [each for each in kept if each["disk_name"] == disk_name and isinstance(KNOBS[each["knob"]], LayoutKnob)]


def _add_parameters(record: Kept, words: list[str], configured: list[str]) -> list[str]:
    """Notes which of the user's own give way, and returns all that are ours."""
    ours, new = record["lasting"]["kernel_parameters"], boot_parameters.Wanted(words, [])
    theirs = [word for word in configured if (new.rejects(word) or word in words) and word not in ours]
    record["before"] = list(dict.fromkeys(record["before"] + theirs))
    return list(dict.fromkeys(ours + words))


def remove(root: Path, changes: Changes, boot_loader: str = "auto") -> tuple[Boot, list[str]]:
    """Also returns what could not be undone. That stays on record for another try, but no boot sets it again."""
    boot, left, faults = Boot(parameters=[], absent=[]), [], []
    for entry in sorted(_read_kept(), key=lambda entry: KNOBS[entry["knob"]].rank):
        knob, site = KNOBS[entry["knob"]], Site(root, entry["disk"], state=STATE_DIR)
        what = knob.key + (entry["disk_name"] and f" of disk {entry['disk_name']}")
        try:
            with Locks() as locks:
                locks.take(site)
                if knob.cost == "reboot":
                    boot = _remove_parameters(entry, root.parent, boot_loader, changes)
                elif isinstance(knob, LayoutKnob):
                    _restore_layout(entry, site, f"put {what} back", changes)
                else:
                    changes.do(f"put {what} back", put_back, knob, site, entry["before"])
        except (JoulelabError, OSError) as error:
            entry["lasting"].update(dict.fromkeys(_FILES, ""))
            left.append(entry)
            faults.append(f"{what} could not be put back: {str(error).rstrip('.')}.")
    _write_files(left, changes)
    _write_kept(left, changes)
    return boot, faults


def _remove_parameters(entry: Kept, root: Path, boot_loader: str, changes: Changes) -> Boot:
    """Take out those of ours that the boot loader still has, and put back the user's own that they replaced."""
    configured, before = loaders.parameters(root, boot_loader), entry["before"]
    ours = [word for word in entry["lasting"]["kernel_parameters"] if word in configured and word not in before]
    theirs = boot_parameters.Wanted([word for word in configured if word not in ours], [])
    back = [word for word in before if boot_parameters.Wanted(ours, []).rejects(word) and not theirs.rejects(word)]
    # Of several values for one name, the last counted.
    back = [word for index, word in enumerate(back) if not boot_parameters.Wanted(back[index:], []).rejects(word)]
    if ours:
        loaders.configure(loaders.Job(root, boot_parameters.Wanted(back, ours), None, changes), boot_loader)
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
    """Every refusal comes from here, before any change."""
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
                if key in ("scheduler", "read_ahead_kb", "filesystem") and getattr(given[name], key) not in (
                    "",
                    None,
                    level,
                ):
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
    kept: list[Kept] = files.read_json(_KEPT) if _KEPT.exists() else []
    for record in kept:
        if "fstab_edit" not in record and isinstance(KNOBS[record["knob"]], LayoutKnob):
            # That release replaced all of the line's options by those with which it mounted the disk.
            ours = volume.Volume(record["disk"], STATE_DIR).asked_options()
            empty = mount_options.Edit(added=[], removed=[])
            before = record["before"]["lasting_options"]
            record["fstab_edit"] = mount_options.noted(empty, before, ours or before)
    return kept


def _write_kept(kept: list[Kept], changes: Changes) -> None:
    if kept and not changes.dry_run:
        files.write_json(_KEPT, kept)
    elif not changes.dry_run:
        _KEPT.unlink(missing_ok=True)


def _write_files(kept: list[Kept], changes: Changes) -> None:
    ordered = sorted(kept, key=lambda entry: KNOBS[entry["knob"]].rank)
    for kind, path in _FILES.items():
        lines = "".join(dict.fromkeys(entry["lasting"][kind] for entry in ordered))
        changes.file(path, _HEADER + lines if lines else None)
    overriders.outlast(changes)
