"""A watch in sentences: what the machine costs, whether its drives sleep, what wakes them, and why it idles high."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import fmean

from ....module_utils._analysis.advice.costs import KWH_FOR_A_WATT
from ....module_utils._analysis.columns import grouped
from ....module_utils._model.answers import Amount
from ....module_utils._model.watch_answers import DriveLife, PowerUse, Suspects, Timer, Waker, Watched
from .. import words

_DOES = {"read": "reads data", "write": "writes data", "dirty": "writes data", "command": "sends commands"}
_UNSEEN = "They were not seen to stop or to start, so it is unknown whether they were asleep or spinning."
_MOST_WAKERS, _MOST_OF_A_DAY_S, _LONGEST_TIMER_S = 8, 22 * 3600, 3600


def local(entry: Watched, at: float, form: str = "%a %-d %b %Y, %H:%M") -> str:
    import pandas as pd

    return str(pd.Timestamp(at, unit="s", tz=entry["timezone"]).strftime(form))


def period(entry: Watched) -> str:
    zone = ("UTC" if entry["timezone"][0] in "+-" else "") + entry["timezone"]
    text = f"Recorded from {local(entry, entry['start'])} to {local(entry, entry['end'])} ({zone})."
    missed_s = entry["end"] - entry["start"] - entry["seconds"]
    return text + f" Gaps of {words.duration(missed_s)} in all are left out." * (missed_s > entry["seconds"] / 100)


def tiles(entry: Watched) -> list[tuple[str, str]]:
    if not (power := entry["power"]):
        return []
    cost, guess = power["cost"], "estimated, " * (power["cost"]["origin"] == "estimated")
    found = [(f"{words.short(power['mean_watts'])} W", f"{guess}on average")]
    found.append((f"{words.short(cost['kwh_per_year']['value'])} kWh", f"{guess}a year"))
    if money := cost["money_per_year"]:
        found.append((words.money(money["value"]) + words.currency(cost), f"{guess}a year"))
    return found


def in_short(entry: Watched) -> Iterator[tuple[str, str]]:
    """Yields each question with its answer."""
    power = entry["power"]
    yield "Cost", f"{_year(entry, power)} {_step(entry, power)}" if power else _no_power(entry)
    if not (suspects := entry["suspects"]):
        return
    yield "Sleep", sleep(entry)
    if ranked := _ranked(entry):
        opening = "The main cause is" if _shows_lost_sleep(entry) else "One cause is"
        parts = [f"{opening} {': '.join(_waker(entry, ranked[0], True))}", *_timer_notes(entry, ranked[:1])]
        yield "What wakes the disks", " ".join(parts) + f" {len(ranked)} causes were found." * (len(ranked) > 1)
    names = [suspect for _name, _text, suspect in _suspects(suspects) if suspect]
    unread = " The CPU's sleep could not be checked." * (not suspects["package_percent"])
    found = (
        f"These were found, and may waste power: {words.listed(names)}."
        if names
        else "No cause of waste was found outside the disks."
    )
    yield "Idle power", found + unread


def _no_power(entry: Watched) -> str:
    return entry["no_power"] or "That is unknown, as the machine has no meter. Add a smart plug to joulelab_meters."


def _year(entry: Watched, power: PowerUse) -> str:
    def figure(amount: Amount, unit: str, form: words.Form) -> str:
        return form(amount["value"]) + unit if amount["low"] is None else words.amount(amount, unit, form)

    cost = power["cost"]
    text = words.estimated(cost) + figure(cost["kwh_per_year"], " kWh a year", words.short)
    if money := cost["money_per_year"]:
        text += f", or {figure(money, words.currency(cost), words.money)} at {words.price(cost)}"
    days = round(cost["baseline_seconds"] / 86400)
    condition = f"if every day is like {'this one' if days < 2 else f'the {days} recorded'}"
    if cost["kwh_per_year"]["low"] is not None:
        condition = "if the weeks to come are like the recorded days"
    if power["day_seen_s"] < _MOST_OF_A_DAY_S:
        condition = f"if all other hours are like the {words.duration(cost['baseline_seconds'])} that were recorded"
    shared = f", with {words.level('node', cost['shared_with'])} on the same meter" * bool(cost["shared_with"])
    return f"It uses {text}{f' {words.where(cost)}' * (cost['scope'] != 'wall')}{shared}, {condition}."


def _step(entry: Watched, power: PowerUse) -> str:
    if not (step := power["step"]):
        return ""
    price, went = power["cost"]["price_per_kwh"], "rose" if step["watts"] > 0 else "fell"
    money = "" if price is None else f", or {words.money(price * step['kwh_per_year'])}{words.currency(power['cost'])}"
    return (
        f"But on {local(entry, step['at'], '%a %-d %b %Y')} the power {went} by {words.short(abs(step['watts']))} W "
        f"and stayed there. At the present level, a year takes {words.short(step['kwh_per_year'])} kWh{money}."
    )


def cost(entry: Watched) -> Iterator[str]:
    if not (power := entry["power"]):
        yield _no_power(entry)
        return
    own = power["cost"]
    year_w = words.short(own["kwh_per_year"]["value"] / KWH_FOR_A_WATT)
    text = f"The mean was {words.estimated(own)}{words.short(power['mean_watts'])} W {words.where(own)}"
    text += f" over {words.duration(own['baseline_seconds'])}"
    if power["weekday_watts"] is not None:
        text += f": {words.short(power['weekday_watts'])} W on weekdays and {words.short(power['weekend_watts'])} W "
        text += f"at weekends. A week of such days has a mean of {year_w} W"
    elif year_w != words.short(power["mean_watts"]):
        text += f", and {year_w} W with each hour of the day counted once"
    yield f"{_year(entry, power)} {_step(entry, power)}"
    yield f"{text}."
    levels = (f"{words.short(level['watts'])} W for {level['hours_a_day']:.1f} h" for level in power["levels"])
    if len(power["levels"]) > 1:
        yield f"On an average day it draws about {words.listed(levels)}."
    if own["kwh_per_year"]["low"] is None:
        yield "To learn how accurate the yearly figure is, record a whole week."


def hard_disks(entry: Watched) -> list[DriveLife]:
    return [drive for drive in entry["drives"] if drive["rotational"]]


def _names(drives: list[DriveLife]) -> str:
    return words.listed((drive["name"] for drive in drives), 4)


def _figures(timers: list[Timer]) -> str:
    hours = words.extremes((timer["hours_a_day"] for timer in timers), "{:.1f}".format)
    return f"{hours} h a day, with {_spin_ups(timers)} a day"


def _spin_ups(timers: list[Timer]) -> str:
    counts = words.extremes((t["spin_ups_a_day"] for t in timers), lambda n: f"{n:,.{1 if 0 < n < 0.95 else 0}f}")
    return f"{counts} spin-up{'s' * (counts != '1')}"


def sleep(entry: Watched) -> str:
    if not (drives := hard_disks(entry)):
        return "The machine has no hard disk."
    seen = [(drive, drive["observed"]) for drive in drives if drive["observed"]]
    unused = [drive for drive in drives if not drive["wakers"] and not drive["observed"]]
    others = [drive for drive in drives if drive["wakers"] and not drive["observed"]]
    parts = []
    if seen:
        least = "at least " * any(own["by"] == ["waits"] for _drive, own in seen)
        parts.append(f"{_names([d for d, _own in seen])} slept {least}{_figures([own for _d, own in seen])}.")
        if watts := sum(own["watts"] * own["hours_a_day"] / 24 for _drive, own in seen if own["watts"]):
            parts.append(f"That saves up to {words.short(KWH_FOR_A_WATT * watts)} kWh a year.")
    if restless := [drive for drive in others if not drive["calculated"][0]["hours_a_day"]]:
        why = "so a spin-down time alone would not help" if _shows_lost_sleep(entry) else "but the watch was short"
        parts.append(f"{_names(restless)} never rested for 10 minutes, {why}.")
    if resting := [drive for drive in others if drive not in restless]:
        best = next(at for at in (1, 0) if not at or any(drive["calculated"][at]["hours_a_day"] for drive in resting))
        timers = [drive["calculated"][best] for drive in resting]
        parts.append(f"No sleep was seen on {_names(resting)}. A spin-down time of {timers[0]['minutes']} minutes ")
        parts[-1] += f"would let them sleep a calculated {_figures(timers)}."
    parts += [f"Nothing used {_names(unused)}. {_UNSEEN}"] * bool(unused)
    scaled = f" Figures for a day are scaled up from {words.duration(entry['seconds'])}."
    return " ".join(parts) + scaled * (entry["seconds"] < _MOST_OF_A_DAY_S)


def drives(entry: Watched) -> Iterator[tuple[str, str]]:
    for drive in entry["drives"]:
        place = [f"in {pool}" for pool in drive["pools"]] or drive["mounts"][:3]
        facts = [drive["model"], drive["serial"], *place, "system disk" * drive["holds_system"]]
        about = ", ".join(filter(None, [*facts, "" if drive["rotational"] else "not a hard disk"]))
        text = f"in use {words.duration(3600 * drive['in_use_hours_a_day'])} a day"
        text += f", longest time unused {words.duration(drive['longest_rest_s'])}."
        if seen := drive["observed"]:
            after = words.duration(60 * (seen["minutes"] or 0))
            signs = {
                "standby": "a program told it to stop",
                "meter": f"the power fell by {words.short(seen['watts'])} W after {after} of rest",
                "waits": f"requests had to wait after rests of {after} or more",
            }
            text += f" Observed: asleep {'at least ' * (seen['by'] == ['waits'])}{_figures([seen])}; "
            text += f"{words.listed(signs[sign] for sign in seen['by'])}."
        elif drive["rotational"]:
            text += " Observed: no sign of sleep."
        yield drive["name"] + f" ({about})" * bool(about), text


def calculated(entry: Watched) -> list[tuple[str, list[tuple[str, str, str]]]]:
    """Returns the hard disks that read alike, with each spin-down time, its hours and its spin-ups in words."""

    def row(drive: DriveLife) -> tuple[tuple[str, str, str], ...]:
        return tuple((f"{t['minutes']} min", f"{t['hours_a_day']:.1f} h", _spin_ups([t])) for t in drive["calculated"])

    alike = grouped(hard_disks(entry), row) if _shows_lost_sleep(entry) else {}
    return [(", ".join(d["name"] for d in own), list(texts)) for texts, own in alike.items()]


def _ranked(entry: Watched) -> list[list[tuple[DriveLife, Waker]]]:
    """Returns each waker on each of its drives, by the sleep that it costs them all."""
    found = [(drive, waker) for drive in hard_disks(entry) or entry["drives"] for waker in drive["wakers"]]
    alike = grouped(found, lambda pair: (pair[1]["program"], pair[1]["unit"], pair[1]["dataset"]))
    return sorted(alike.values(), key=lambda own: -sum(waker["hours_a_day"] for _drive, waker in own))


def _shows_lost_sleep(entry: Watched) -> bool:
    """A watch that is shorter than the spin-down times cannot tell what they would give, or what a waker costs."""
    return bool(hard_disks(entry)) and entry["seconds"] >= _LONGEST_TIMER_S


def _waker(entry: Watched, own: list[tuple[DriveLife, Waker]], brief: bool = False) -> tuple[str, str]:
    waker = max((waker for _drive, waker in own), key=lambda waker: waker["hours_a_day"])
    name = waker["program"] or (f"the ZFS dataset {waker['dataset']}" if waker["dataset"] else "an unknown program")
    name += f" ({waker['unit']})" * bool(waker["unit"])
    if waker["period_s"] is None:
        count = waker["times_a_day"] * entry["seconds"] / 86400
        name += f", {words.count(round(count), 'time')} in {words.duration(entry['seconds'])}"
    else:
        name += f", every {words.duration(waker['period_s'])}" if waker["period_s"] else ", all the time"
    hours, freed = (fmean(each[key] for _drive, each in own) for key in ("hours_a_day", "freed_hours_a_day"))
    names, spins = _names([drive for drive, _waker in own]), _shows_lost_sleep(entry)
    costs = "costs" if any(drive["observed"] for drive, _waker in own) else "would cost"
    text = f"it {costs} {hours:.1f} h of sleep a day on {names}." if spins else f"it uses {names}."
    if brief:
        return name, text
    if spins and hours - freed > 0.1:
        text += f" Stopping only this one gains {freed:.1f} h, as others also keep them awake."
    if does := words.listed(dict.fromkeys(_DOES.get(kind, kind) for kind in waker["kinds"])):
        text += f" It {does}{': ' * bool(waker['files'])}{', '.join(waker['files'])}."
    return name, text


def _timer_notes(entry: Watched, ranked: list[list[tuple[DriveLife, Waker]]]) -> list[str]:
    """Says which spin-down time the lost sleep is calculated for, if lost sleep is shown."""
    timers = words.extremes((60 * drive["wakers_minutes"] for own in ranked for drive, _w in own), words.duration)
    return [f"The hours are for each drive, calculated for a spin-down time of {timers}."] * _shows_lost_sleep(entry)


def wakers(entry: Watched) -> tuple[list[tuple[str, str]], list[str]]:
    """Returns a line for each waker, and notes."""
    ranked = _ranked(entry)
    notes = [f"No program is named, since {entry['untraced']}."] * bool(entry["untraced"])
    if not ranked:
        return [], ["Nothing used them."]
    notes += _timer_notes(entry, ranked)
    # A busy system disk must not hide the first waker of another drive.
    firsts = {drive["name"]: place for place, own in reversed(list(enumerate(ranked))) for drive, _waker in own}
    shown = [own for place, own in enumerate(ranked) if place < _MOST_WAKERS or place in firsts.values()]
    notes += [f"summary.json has {words.count(len(ranked) - len(shown), 'more program')}."] * (shown != ranked)
    return [_waker(entry, own) for own in shown], notes


def suspects(found: Suspects) -> list[tuple[str, str]]:
    return [(name, text) for name, text, _suspect in _suspects(found)]


def _suspects(found: Suspects) -> Iterator[tuple[str, str, str]]:
    """Yields a subject, what was found, and the suspect in a few words, if it is one."""

    def shares(percent: dict[str, float], least: float) -> str:
        return words.listed(f"{name} {words.short(part)}%" for name, part in percent.items() if part >= least)

    if package := found["package_percent"]:
        deep = sum(part for state, part in package.items() if state not in ("C0", "C1", "C2", "C3"))
        text = f"its time in each state, where a higher number saves more, was {shares(package, 0.5) or 'all awake'}."
        yield (
            "CPU sleep",
            text + " It seldom gets deeper than C3." * (deep < 20),
            "a CPU that seldom sleeps deeply" * (deep < 20),
        )
    else:
        asked = shares(found["core_percent"], 0.5)
        yield (
            "CPU sleep",
            "this CPU does not tell how deeply it sleeps." + f" The cores asked for {asked}." * bool(asked),
            "",
        )
    links = found["pci_links"]
    named = [
        f"{link['name']} ({link['address']}, L1 {'is off' if link['supported'] else 'is not supported'})"
        for link in links or []
    ]
    text = f"no L1 power saving for {words.listed(named, 12)}." if links else "no problem was found."
    yield (
        "PCI Express links",
        "they could not be read." if links is None else text,
        "PCI Express devices with no power saving" * bool(links),
    )
    if sata := [", ".join(link["drives"]) or link["host"] for link in found["sata_links"]]:
        yield "SATA links", f"at full power for {words.listed(sata, 12)}.", "SATA links at full power"
    if busiest := shares(found["cpu_percent"], 0.05):
        yield "CPU use", f"{busiest} of one core.", "busy programs" * (max(found["cpu_percent"].values()) >= 5)
