"""Sets the CPUs from a module, and gives cpufrequtils the governor of a lasting setting."""

from __future__ import annotations

from pathlib import Path
from typing import TypedDict

from .._knobs.cpu import capabilities, control, setting
from .._model.cpu import CpuState
from .._model.errors import JoulelabError
from .._model.maps import ModuleArguments, ModuleResult
from .._system import command, files
from .boot import formats
from .changes import Changes

# cpufrequtils reads this at boot, and so does Armbian. Without it, the package sets ondemand.
DEFAULTS = Path("/etc/default/cpufrequtils")
_INERT = 'ENABLE="false"\n'


class DefaultsEdit(TypedDict):
    """Our change to DEFAULTS."""

    before: str | None
    governor: str | None


def _apply(root: Path, wanted: ModuleArguments, base: CpuState | None) -> None:
    before = control.snapshot_to_restore(root)
    base = base or before
    try:
        # What the node offers depends on its state: `max` is lower while boost is off.
        control.restore(root, base)
        control.apply(root, setting.resolve(wanted, capabilities.describe(root)), base)
    except JoulelabError:
        control.restore(root, before)
        raise


def set_now(
    root: Path, wanted: ModuleArguments, changes: Changes, base: CpuState | None = None, anew: bool = False
) -> ModuleResult:
    """Sets the CPUs, all or nothing. Knobs that the setting does not name go to their state in `base`, if given."""
    resolved = setting.resolve(wanted, capabilities.describe(root))
    differences = control.holds(root, resolved, base)
    if differences or anew:
        what = f"set the CPUs, where {'; '.join(differences)}" if differences else "set the CPUs anew"
        changes.do(what, _apply, root, wanted, base)
    return {"observed": control.observed(root), "requested_khz": resolved["requested_khz"]}


def _users_defaults(edit: DefaultsEdit | None) -> str:
    """Returns DEFAULTS as it is now, with our two assignments taken back unless the user has changed them."""
    text = files.read_text(DEFAULTS)
    if edit and formats.assigned(text, "GOVERNOR")[-1:] == [edit["governor"]]:
        for variable, value in (("ENABLE", "true"), ("GOVERNOR", edit["governor"])):
            if formats.assigned(text, variable)[-1:] == [value]:
                text = formats.with_assignment_of(text, variable, edit["before"] or "")
    return text


def edited_defaults(earlier: DefaultsEdit | None, governor: str | None) -> tuple[DefaultsEdit, str | None]:
    """Returns the edit that replaces our earlier one, and the text that DEFAULTS is to have."""
    # A package that is yet to be installed must do nothing once the setting is undone.
    text = before = _users_defaults(earlier) or (None if command.find("cpufreq-set") else _INERT)
    if governor:
        text = formats.shell_value(formats.shell_value(before or "", "ENABLE", "true"), "GOVERNOR", governor)
    return {"before": before, "governor": governor}, text


def restore_defaults(edit: DefaultsEdit, changes: Changes) -> None:
    text = _users_defaults(edit)
    is_unread = text == _INERT and not command.find("cpufreq-set")
    changes.file(DEFAULTS, None if is_unread else text or None)
