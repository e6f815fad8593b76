"""The unit that a table states for a column: in its header, in a row below that, or beside each value."""

from __future__ import annotations

import re

from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.units import byte_units
from .table import Table, normalized

# No storage test draws megawatts, so MW is mW in capitals or a mistake, and is refused.
_PREFIXES = {"": 1, "k": 1e3, "K": 1e3, "m": 1e-3, "u": 1e-6, "\u03bc": 1e-6, "n": 1e-9}
_PREFIXES |= {"(?i:kilo).?": 1e3, "(?i:milli).?": 1e-3, "(?i:micro).?": 1e-6}
_UNITS: dict[str, dict[str, float]] = {
    "watts": {"w|watts?|va": 1},
    "volts": {"v|vac|vdc|vrms|volts?": 1},
    "amps": {"a|aac|adc|arms|amps?|amperes?": 1},
    "joules": {"j|ws|joules?": 1, "wmin|watt.?minutes?": 60, "w[ *·.-]?h(rs?)?|watt.?hours?": 3600},
    "other": {"%|dbm|hz|var|.c|btu/h|ah": 1},
    "seconds": {"s|secs?|seconds?": 1, "mins?|minutes?": 60, "h|hours?": 3600},
    # As in outputs, MB is a million bytes. Block sizes are as fio users mean them.
    "bytes": {"bytes?": 1, **byte_units(kb=1000)},
    "bs_bytes": {"bytes?": 1, **byte_units()},
}
_NAMES_OTHER_THAN_CURRENT = re.compile(r"power|energy|watt|volt|leistung|puissance", re.IGNORECASE)


def factor(kind: str, unit: str) -> float | None:
    unit = normalized(unit).strip()
    for prefix, multiple in ({"": 1} if kind.endswith("bytes") else _PREFIXES).items():
        for pattern, factor in _UNITS.get(kind, {}).items():
            if unit and re.fullmatch(f"{prefix}(?i:{pattern})", unit):
                return multiple * factor
    return None


def is_unit(text: str) -> bool:
    return any(factor(kind, spelling) for kind in _UNITS for spelling in (text, text.lower()))


def of_column(table: Table, index: int, kind: str) -> str:
    """Empty if none is stated. In a table of many quantities, the name that `where` chose may state it."""
    names = [table.header[index], *(value for value in table.where.values() if isinstance(value, str))]
    return _at_the_end(table, index, kind) or next(filter(None, (_in_name(table, name, kind) for name in names)), "")


def _at_the_end(table: Table, index: int, kind: str) -> str:
    """The unit in "Power (mW)", in a row of units, or in "power_mW". A remark such as "(avg)" or "(2)" is none."""
    if is_unit(unit := table.unit(index)) and not (kind != "amps" and unit == "A" and _has_phases(table, index, kind)):
        return unit
    suffix = re.search(r"[ _/](\w\w+)$", table.header[index].replace("_", " "))
    unit = suffix[1] if suffix else ""
    return unit if any(factor(other, each) for other in (kind, "joules") for each in (unit, unit.lower())) else ""


def _has_phases(table: Table, index: int, kind: str) -> bool:
    """Whether the "(A)" in a header is a phase or a channel, and not amperes."""
    name = normalized(table.header[index])
    sibling = re.sub(r"A(?=\s*[)\]]$)", "B", name)
    named = _NAMES_OTHER_THAN_CURRENT.search(name) or _in_name(table, name, kind)
    return sibling != name and bool(named or sibling in (normalized(each) for each in table.header))


def _in_name(table: Table, name: str, kind: str) -> str:
    """The unit in "mW", "CH1 mW", "power_mW_avg" or "kWh.mean". A single letter is too often something else."""
    text = re.sub(r"(?i)(power|pwr|energy|\d)(?=[^\W\d])", r"\1 ", normalized(name))
    words = re.findall(r"[^\W_]+(?:/s(?:ec)?\b)?", text)
    for phrases in ([" ".join(words[at : at + n]) for at in range(len(words) - n + 1)] for n in (3, 2, 1)):
        found = {factor(kind, phrase): phrase for phrase in phrases if _may_be_unit(phrase, kind, len(words) == 1)}
        if len(found) > 1:
            raise JoulelabError(f"{table.path}: {name!r} could be in {' or '.join(found.values())}. Give its `scale`.")
        if found:
            return found.popitem()[1]
    return ""


def _may_be_unit(phrase: str, kind: str, alone: bool) -> bool:
    """Also true of what the column cannot be in, such as energy for power, so that it is refused."""
    if len(phrase) < 2 or (phrase.lower() == "min" and not alone):
        return False
    unit = phrase.partition("/")[0].lower()
    return bool(factor(kind, unit) or (kind == "watts" and "h" in unit and factor("joules", unit)))
