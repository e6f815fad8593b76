"""Numbers, levels and meters in words."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ...module_utils._analysis.columns import grouped, shown
from ...module_utils._model import units
from ...module_utils._model.answers import Amount, Ratio
from ...module_utils._model.maps import Columns
from ...module_utils._model.tuning import Span

Form = Callable[[float], str]
count = units.count
UNKNOWN = "\N{EN DASH}"
TIMES = "\N{MULTIPLICATION SIGN}"
QUANTITIES = {
    "mb_per_s": ("Throughput", "MB/s"),
    "operations_per_s": ("Throughput", "ops/s"),
    "seconds": ("Time", "s"),
    "watts": ("Power", "W"),
    "joules": ("Energy per run", "J"),
    "joules_per_mb": ("Energy", "J/MB"),
    "mb_per_joule": ("Efficiency", "MB/J"),
    "operations_per_joule": ("Efficiency", "ops/J"),
    "net_mb_per_joule": ("Net efficiency", "MB/J"),
    "net_operations_per_joule": ("Net efficiency", "ops/J"),
    "net_joules": ("Net energy per run", "J"),
    "net_watts": ("Net power", "W"),
    "idle_watts": ("Idle power", "W"),
    "energy_delay_js": ("Energy-delay product", "J s"),
    "window_seconds": ("Window", "s"),
    "bytes": ("Amount", "bytes"),
    "operations": ("Operations", ""),
    "latency_mean_us": ("Mean latency", "\N{MICRO SIGN}s"),
    **{f"latency_p{rank}_us": (f"p{rank} latency", "\N{MICRO SIGN}s") for rank in (50, 95, 99)},
    "frequency_mhz": ("CPU frequency", ""),
    "n": ("n", ""),
}
_FACTORS = {
    "rw": "operation",
    "bs_bytes": "request size",
    "direct": "I/O mode",
    "client_hosts": "client hosts",
    "cpu": "CPU setting",
    "load_percent": "load",
}
_NEED_NO_NAME = (
    "node",
    "disk",
    "workload",
    "rw",
    "bs_bytes",
    "direct",
    "cpu",
    "governor",
    "bundle",
    "layout",
    "via",
    "filesystem",
)
_SCOPES = {"wall": "Wall", "board": "Board", "cpu": "CPU", "dram": "DRAM", "disk": "Disk"}
_PLACES = {
    "wall": "at the wall",
    "board": "for the board",
    "cpu": "for the CPU alone",
    "dram": "for the memory alone",
    "disk": "for the disk alone",
}
_LONGEST_NAME = 48
_BEFORE_A_UNIT = re.compile(r"(?<=\d) (?=([kKMGT]?i?B|[kMG]?Hz|[m\N{MICRO SIGN}]?s|min|h|k?Wh?|J)\b)")
_IN_A_NAME = re.compile(r"([,=:/_+-]|[^\W_]{32})(?=.)")  # no word has that many letters
NO_BREAK = "\N{NO-BREAK SPACE}"


def number(value: float | None) -> str:
    """Three or four significant digits, and no exponent within reason."""
    if value is None:
        return UNKNOWN
    if value and not 1e-4 <= abs(value) < 1e12:
        return f"{value:.2e}"
    decimals = 0 if not value or abs(value) >= 1000 else max(2 - math.floor(math.log10(abs(value))), 1)
    return f"{value:,.{decimals}f}"


def short(value: float | None) -> str:
    """Three significant digits, and every digit of a whole number."""
    if value is None or not 1e-4 <= abs(value) < 1e12:
        return "0" if value == 0 else number(value)
    return f"{value:,.{max(2 - math.floor(math.log10(abs(float(f'{value:.3g}')))), 0)}f}"


def money(value: float) -> str:
    return f"{value:,.{2 if abs(value) < 1000 else 0}f}"


def about(value: float, unit: str) -> str:
    """Rounds a figure for a verdict, as in "about 6 EUR"."""
    return f"about {value:,.{0 if value >= 2 else 2}f}{unit}"


def currency(priced: Columns) -> str:
    """Returns the unit that follows an amount of money, as in " EUR". `priced` is a goal, a cost or a change."""
    return f" {printable(priced['currency'])}" if priced.get("currency") else ""


def for_verdict(priced: Columns) -> tuple[float, str]:
    """Returns what a kWh counts as in a verdict, and the unit. An amount of money with no currency would puzzle."""
    each = priced.get("price_per_kwh")
    return (each, currency(priced)) if each and currency(priced) else (1, " kWh")


def price(priced: Columns) -> str:
    """As in "0.30 EUR a kWh"."""
    value = priced.get("price_per_kwh") or 0
    return f"{value:{',.2f' if value == round(value, 2) else '.6g'}}{currency(priced)} a kWh"


def amount(figure: Amount | Span, unit: str, form: Callable[[float], str] = short) -> str:
    return f"{form(figure['value'])}{unit} ({span(figure['low'], figure['high'], form, 'no interval')})"


def percent(ratio: float, finer: bool = False) -> str:
    """A ratio as a signed change."""
    change = 100 * (ratio - 1)
    return f"{change:+,.{1 if finer or abs(change) < 10 else 0}f}%"


def percent_span(ratio: Ratio) -> str:
    """Follows "12% less" as "10% to 14%", and names both ways if they differ: "2% less to 9% more"."""
    low, high = ratio["low"], ratio["high"]
    if low is None or high is None:
        return "no interval"
    ends = [percent(end, percent(low) == percent(high)).lstrip("+-") for end in (low, high)]
    return f"{ends[0]} less to {ends[1]} more" if low < 1 < high else " to ".join(ends[:: 1 if high > 1 else -1])


def disk_power(states: dict[str, str]) -> str:
    """As in "hdd1 and hdd2 spinning, hdd3 asleep"."""
    by_state = grouped(states, states.get)
    return printable(", ".join(f"{listed(disks)} {state}" for state, disks in by_state.items()))


def part_of(part: int, whole: int) -> str:
    return f"all {whole:,}" if part == whole else f"{part:,} of {whole:,}"


def where(row: Mapping[str, Any]) -> str:
    """What a figure of power covers."""
    return _PLACES.get(row["scope"], f"for the {row['scope']}") + " (apparent power)" * bool(row["apparent"])


def span(low: float | None, high: float | None, form: Callable[[float], str] = number, unknown: str = UNKNOWN) -> str:
    return unknown if low is None or high is None else f"{form(low)} to {form(high)}"


def extremes(values: Iterable[float], form: Callable[[Any], str] = str) -> str:
    """As in "3 to 5", or "3" if the least and the greatest read alike."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys([form(ordered[0]), form(ordered[-1])]))


def quantity(cell: Mapping[str, Any], metric: str) -> str:
    return f"{number(cell[metric])} {QUANTITIES[metric][1]}"


def heading(metric: str, cell: Mapping[str, Any]) -> str:
    """An axis title. It carries the word "estimated" wherever the figure is taken."""
    name, unit = QUANTITIES[metric]
    if cell["origin"] == "estimated" and name not in ("Throughput", "Time"):
        name = f"Estimated {name.lower()}"
    return f"{name} ({unit})"


def basis(cell: Mapping[str, Any]) -> str:
    if cell["meter"] is None:
        return "No meter"
    how = "estimated, not measured" if cell["origin"] == "estimated" else "measured"
    shared = f", with the idle power of {level('node', cell['shared_with'])}" if cell.get("shared_with") else ""
    scope = _SCOPES.get(cell["scope"], cell["scope"])
    return f"{scope} power, {how}{shared}" + (" (apparent power)" if cell["apparent"] else "")


def estimated(cell: Mapping[str, Any]) -> str:
    return "an estimated " if cell["origin"] == "estimated" else ""


def listed(items: Iterable[str], most: int = 6) -> str:
    parts = list(items)
    if len(parts) > most:
        parts = [*parts[: most - 1], f"{len(parts) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def change(ratio: float) -> str:
    """As in "12% more", to be followed by a noun."""
    if ratio >= 2:
        return f"{number(ratio)} times the"
    points = abs(ratio - 1) * 100
    return f"{points:.{0 if 10 <= points < 99 else 1}f}% {'more' if ratio > 1 else 'less'}"


def duration(seconds: float) -> str:
    """In one unit, as in "90 s", "30 min", "7.5 h" or "8 days"."""
    limits = ((119.5, 1, "s"), (59.5 * 60, 60, "min"), (47.95 * 3600, 3600, "h"), (math.inf, 86400, "days"))
    scale, unit = next((scale, unit) for limit, scale, unit in limits if seconds < limit)
    return f"{round(seconds / scale, 1 if scale > 60 or seconds < 600 < 20 * scale else 0):g} {unit}"


def size(length: float) -> str:
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if length >= scale:
            return f"{length / scale:.6g} {unit}"
    return f"{length:g} B"


def _is_a_path(name: str) -> bool:
    """A sysctl or a file keeps the name and the value that the user gave it."""
    return "." in name or "/" in name


def factor(name: str) -> str:
    if _is_a_path(name):
        return printable(name)
    return _FACTORS.get(name, re.sub("(_bytes_per_s|_bytes|_s)$", "", name))


def title(name: str) -> tuple[str, str]:
    """A column's name and unit, for an axis or a table. A key keeps its spelling."""
    text = factor(name)
    return QUANTITIES.get(name, (text if set(text) & set("_./") else text[:1].upper() + text[1:], ""))


def level(name: str, value: Any) -> str:
    """A factor's value, on one line and of a length that fits a table or a figure."""
    if value is None:
        return UNKNOWN
    if name == "direct":
        return "direct" if value else "buffered"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, (int, float)):
        if _is_a_path(name):
            return str(value)
        if name.endswith(("_bytes", "_bytes_per_s")):
            return size(value) + "/s" * name.endswith("_s")
        return f"{value:.10g}" + {"percent": "%", "mhz": " MHz", "s": " s"}.get(name.partition("_")[2], "")
    text = printable(str(shown(value)))
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 17]}\N{HORIZONTAL ELLIPSIS}{text[-16:]}"


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def quoted(text: str) -> str:
    return f"\N{LEFT DOUBLE QUOTATION MARK}{text}\N{RIGHT DOUBLE QUOTATION MARK}"


def with_units(text: str) -> str:
    """Ties each number to its unit, so that no line ends between them."""
    return _BEFORE_A_UNIT.sub(NO_BREAK, text)


def wrap(text: str, width: int, indent: str = "") -> list[str]:
    """Breaks a label into lines between words. A name that is longer than a line may break after its punctuation."""
    text = re.sub(rf"\S{{{max(width, 16) + 1},}}", lambda name: _IN_A_NAME.sub("\\g<0>\0 ", name[0]), text)
    lines = textwrap.wrap(
        with_units(text), width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    return [re.sub("\0 ?", "", line).replace(NO_BREAK, " ") for line in lines]


def blocks(cells: Iterable[Mapping[str, Any]]) -> str:
    """Names what these cells' runs shared: "format", "boot" or "format-and-boot block"."""
    kinds = {part.split()[0] for cell in cells for block in cell["stints"] if block for part in block.split(", ")}
    return kinds.pop() if len(kinds) == 1 else "format-and-boot block"


def label(cell: Columns, names: Iterable[str]) -> str:
    return ", ".join(
        ("" if name in _NEED_NO_NAME else f"{factor(name)} ") + level(name, cell[name])
        for name in names
        if cell.get(name) is not None
    )


def levels(cell: Columns, names: Iterable[str]) -> str:
    """A label for a sentence that has named the factor, so that only a number needs its name again."""
    known = (name for name in names if cell.get(name) is not None)
    return ", ".join(level(n, cell[n]) if isinstance(cell[n], str) else label(cell, [n]) for n in known)
