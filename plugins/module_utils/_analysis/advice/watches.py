"""The answer to a watch, and to an imported power log with no runs."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Iterator, NamedTuple, cast

from ..._bundle.bundle import Bundle
from ..._model.answers import Change, Cost, Difference, Metered, Promise, Side
from ..._model.meter import ENOUGH_READINGS, SCOPES, UNKNOWN_ACCURACY, Meter
from ..._model.watch import Setup
from ..._model.watch_answers import PowerUse, Suspects, Watched
from .. import metrics
from ..columns import grouped
from ..energy.glitches import WATTS
from ..energy.samples import Samples
from ..knobs import CURRENT
from ..libraries import np
from ..statistics.rows import instrument
from ..watch import drives, power, records, spans
from . import setups
from .before_after import counterparts
from .costs import KWH_FOR_A_WATT
from .yearly import Watts

if TYPE_CHECKING:
    import pandas as pd

NO_RUNS = "There are no runs, so all of the log counts"  # begins an import's stored remark
_POINTS, _MOST_UNITS = 600, 5
_WEEKLY_DRIFT = 0.01  # of the mean power, beyond what the scatter of the days shows


class Answer(NamedTuple):
    entry: Watched
    bundle: Bundle
    year: Watts | None  # its mean power
    hours: pd.DataFrame | None
    promise: Promise | None


def is_watch(bundle: Bundle) -> bool:
    if bundle.manifest.get("kind") != "import":
        return bundle.manifest.get("kind") == "watch"
    whole = False
    for record in bundle.records():  # the last import decides
        if record["type"] == "run":
            return False
        whole = record["type"] != "import" and (whole or str(record.get("message")).startswith(NO_RUNS))
    return whole


def analyse(bundle: Bundle, label: str) -> Iterator[Answer]:
    """Yields one answer for each node of which anything was recorded."""
    for name in bundle.manifest.get("nodes") or {}:
        node = records.read(bundle, name)
        meter, read, why = _best_meter(bundle, name, node.recorded if node else np.array([0, np.inf]))
        known = node.recorded if node else np.empty((0, 2))
        if read:
            metered = spans.merged(read.times[read.seconds > 0, None] + np.array([0, read.step_s]))
            known = known if node else metered
        if not len(known):
            continue
        zone = _zone(node.setup) if node else (meter and meter.details.get("timezone")) or "UTC"
        hours = power.hours(read, zone) if read else None
        use, year = _power(bundle, label, name, meter, read, hours) if meter and read else (None, None)
        whole = read if meter and meter.scope in ("wall", "board") and meter.origin == "measured" else None
        entry: Watched = {
            "bundle": label,
            "node": name,
            "start": int(known[0, 0]),
            "end": int(known[-1, 1]),
            "seconds": spans.seconds(known),
            "timezone": zone,
            "power": use,
            "no_power": why,
            "drives": [drives.analyse(drive, node.drives, whole) for drive in node.drives] if node else [],
            "untraced": node.setup["untraced"] if node else None,
            "suspects": _suspects(node) if node else None,
        }
        yield Answer(entry, bundle, year, hours, node.setup.get("promise") if node else None)


def _zone(setup: Setup) -> str:
    from zoneinfo import available_timezones  # ansible-test loads every module on Python 3.8, which lacks it

    hours, minutes = divmod(abs(setup["utc_offset_s"]) // 60, 60)
    offset = f"{'-' if setup['utc_offset_s'] < 0 else '+'}{hours:02}:{minutes:02}"
    return str(setup["time_zone"]) if setup["time_zone"] in available_timezones() else offset


def _best_meter(bundle: Bundle, node: str, times: np.ndarray) -> tuple[Meter | None, power.Power | None, str | None]:
    """Returns the goal's meter, or else the one that says most about the whole machine, or why none is of use."""
    own, faults = [meter for meter in bundle.meters if node in meter.nodes], []
    own.sort(key=lambda m: (m.name != bundle.goal.get("meter"), m.origin != "measured", SCOPES.index(m.scope)))
    for meter in own:
        read = power.read(list(Samples(bundle, meter).channels.get(None, {}).values()), times.min(), times.max())
        if not (fault := unusable(meter, read)):
            return meter, read, None
        faults.append(fault)
    return None, None, " ".join(faults) or None


def unusable(meter: Meter, read: power.Power | None) -> str | None:
    if not read or read.seconds.sum() < (ENOUGH_READINGS - 1) * meter.spacing_s:
        return (
            f"The meter {meter.name} has under {ENOUGH_READINGS} usable readings, or its value stays the same for over "
            "a day. Record a longer one, and check that the meter still reports."
        )
    if not 0 < read.mean <= WATTS[meter.scope][1] * len(meter.nodes):
        return f"The meter {meter.name} read {read.mean:,.3g} W on average. Check its outlet, sign, unit and `scale`."
    return None


def _power(
    bundle: Bundle, label: str, node: str, meter: Meter, read: power.Power, table: pd.DataFrame
) -> tuple[PowerUse, Watts]:
    price = bundle.goal.get("price_per_kwh")
    accuracy = UNKNOWN_ACCURACY if meter.accuracy is None else meter.accuracy
    year = Watts(power.year(table), 0, accuracy, instrument(meter, label))
    cost: Cost = {
        "bundle": label,
        "node": node,
        "disk": None,
        "setting": CURRENT,
        "meter": meter.name,
        "scope": meter.scope,
        "origin": meter.origin,
        "apparent": meter.apparent,
        "shared_with": "+".join(other for other in meter.nodes if other != node) or None,
        "baselines": 0,
        "baseline_seconds": float(read.seconds.sum()),
        "idle_watts": {"value": read.mean, "low": None, "high": None},
        "idle_kwh_per_year": KWH_FOR_A_WATT * year.estimate.value,
        "day": [],
        "day_unknown": None,
        "kwh_per_year": year.amount(KWH_FOR_A_WATT),
        "idle_percent": 100,
        "disk_power": {},
        "price_per_kwh": price,
        "currency": bundle.goal.get("currency"),
        "money_per_year": None if price is None else year.amount(KWH_FOR_A_WATT * price),
    }
    weekday, weekend = power.by_kind_of_day(table) or (None, None)
    step = power.step(table[table["seconds"] >= 1800])
    return {
        "cost": cost,
        "mean_watts": read.mean,
        "day_seen_s": float(table.groupby("hour")["seconds"].sum().clip(upper=3600).sum()),
        "weekday_watts": weekday,
        "weekend_watts": weekend,
        "levels": power.levels(read),
        "step": {"at": int(step[0]), "watts": step[1], "kwh_per_year": KWH_FOR_A_WATT * step[2]} if step else None,
        "trace": _trace(read),
    }, year


def _trace(read: power.Power) -> list[list[float]]:
    import pandas as pd

    each = -(-len(read.watts) // _POINTS)
    table = pd.Series(read.watts).groupby(np.arange(len(read.watts)) // each).agg(["mean", "min", "max"]).round(2)
    return [[int(at), *row] for at, row in zip(read.times[::each], table.to_numpy().tolist())]


def _suspects(node: records.Node) -> Suspects:
    def percent(name: str, most: int | None = None) -> dict[str, float]:
        return {key: 100 * value / spans.seconds(node.recorded) for key, value in node.seconds[name].most_common(most)}

    return {
        "package_percent": percent("package_s"),
        "core_percent": percent("core_s"),
        "cpu_percent": percent("cpu_s", _MOST_UNITS),
        "pci_links": node.setup["pci_links"],
        "sata_links": node.setup["sata_links"],
    }


def changes(answers: list[Answer]) -> Iterator[Change]:
    """Sets each machine in a later watch against the first, over like days. Two of one machine go by their dates."""
    first, *later = grouped(answers, lambda answer: answer.entry["bundle"]).values() or [[]]
    for old, new in (pair for own in later for pair in counterparts(first, own, lambda answer: answer.entry["node"])):
        if (is_one_machine := old.entry["node"] == new.entry["node"]) and new.entry["end"] <= old.entry["start"]:
            old, new = new, old
        if not (old.year and new.year and old.entry["power"] and new.entry["power"]):
            continue
        was, now = old.entry["power"]["cost"], new.entry["power"]["cost"]
        priced = was if was["price_per_kwh"] is not None else now
        price, alike = priced["price_per_kwh"], all(was.get(name) == now.get(name) for name in metrics.BASIS)
        one, other, condition = power.like_days(old.hours, new.hours)
        before, after = old.year._replace(estimate=one), new.year._replace(estimate=other)
        less = partial(after.less, before, drift=_WEEKLY_DRIFT)
        labels = [side.promise and side.promise["label"] for side in (old, new)]
        applied = [Difference(what="applied settings", before=labels[0], after=labels[1])] * (labels[0] != labels[1])
        yield {
            "before": _side(was, before),
            "after": _side(now, after),
            "watched": True,
            "basis": cast(Metered, {name: was.get(name) for name in Metered.__annotations__}) if alike else None,
            "idle_watts": less(1) if alike else None,
            "day": [],
            "day_unknown": None,
            "condition": condition,
            "kwh_per_year": less(KWH_FOR_A_WATT) if alike else None,
            "price_per_kwh": price,
            "currency": priced["currency"],
            "money_per_year": less(KWH_FOR_A_WATT * price) if alike and price is not None else None,
            "metric": None,
            "efficiency": None,
            "differences": applied + setups.differences(old.bundle, new.bundle, was["node"], now["node"]),
            "promise": new.promise if is_one_machine and new.promise != old.promise else None,
        }


def _side(cost: Cost, year: Watts) -> Side:
    place = {name: cost.get(name) for name in ("bundle", "node", "disk", "setting")}
    watts = year.estimate.value
    return cast(Side, {**place, "idle_watts": watts, "kwh_per_year": KWH_FOR_A_WATT * watts})
