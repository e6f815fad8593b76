"""Each drive's use, the sleep that was observed and that is calculated, and its wakers."""

from __future__ import annotations

from ..._model.units import DAY_S
from ..._model.watch_answers import DriveLife, Observed, Timer, Waker
from ..libraries import np
from . import sleep, spans
from .power import Power
from .records import Drive, Requests, Who

TIMERS_MIN, _USUAL_MIN = (10, 20, 30, 60), 20
_LONGEST_TIMER_S = 6 * 3600
_LEAST_FALL_W, _MOST_FALL_W = 2, 10  # for each drive. Less is parking the heads, and more is the end of other work
_SPIN_UP_S = 3
_WINDOW, _MOST_RESTS, _MOST_WAKERS, _MOST_FILES, _POINTS = 8, 200, 20, 3, 1000


def analyse(drive: Drive, others: list[Drive], power: Power | None) -> DriveLife:
    """`others` are all of the node's drives."""
    busy, recorded = drive.busy, drive.recorded
    rests = spans.common(spans.outside(busy), recorded)
    observed, sleeps = _observed(drive, rests, others, power) if drive.facts["rotational"] else (None, busy[:0])
    minutes = (observed and "meter" in observed["by"] and observed["minutes"]) or _USUAL_MIN
    days, fine_s = spans.seconds(recorded) / DAY_S, np.ptp(recorded) / _POINTS
    costs = sleep.lost(list(drive.wakers.values()), recorded, 60 * minutes)
    ranked = sorted(zip(drive.wakers, costs), key=lambda item: -item[1][0])[:_MOST_WAKERS]
    return {
        **drive.facts,
        "in_use_hours_a_day": spans.seconds(busy) / 3600 / days,
        "longest_rest_s": float(np.diff(rests).max(initial=0)),
        "observed": observed,
        "calculated": [_timer(each, sleep.under(busy, recorded, 60 * each)) for each in TIMERS_MIN],
        "wakers_minutes": minutes,
        "wakers": [_waker(drive, who, days, *hours) for who, hours in ranked],
        "in_use": spans.merged(busy, fine_s).astype(int).tolist(),
        "asleep": spans.merged(sleeps, fine_s).astype(int).tolist(),
    }


def _timer(minutes: float | None, found: sleep.Sleep) -> Timer:
    return {"minutes": minutes, "hours_a_day": found.hours_a_day, "spin_ups_a_day": found.spin_ups_a_day}


def _observed(
    drive: Drive, rests: np.ndarray, others: list[Drive], power: Power | None
) -> tuple[Observed | None, np.ndarray]:
    """No drive is asked whether it sleeps, since some spin up to answer. So this goes by the signs of sleep."""
    told = spans.common(np.repeat(np.unique(drive.stops), 2).reshape(-1, 2), rests)
    told[:, 1] = rests[rests[:, 1].searchsorted(told[:, 0]), 1]
    found, by = [told], ["standby"] * bool(len(told))
    after_use = rests[np.isin(rests[:, 0], drive.busy[:, 1])]
    timer_s, watts = _fall(after_use, drive.merge_s, others, power) if power else (None, None)
    if timer_s := timer_s or (None if by else _shortest_sleep(drive, after_use)):
        found.append(sleep.asleep(drive.busy, drive.recorded, timer_s))
        by.append("meter" if watts else "waits")
    sleeps = spans.merged(np.concatenate(found))
    figures = _timer(timer_s and timer_s / 60, sleep.daily(sleeps, drive.recorded))
    return {**figures, "by": by, "watts": watts} if by else None, sleeps


def _fall(rests: np.ndarray, least_s: float, drives: list[Drive], power: Power) -> tuple[float | None, float | None]:
    """Returns how long after its last use the power falls in most of a drive's rests, and by how much for one drive."""
    rests = rests[np.diff(rests).ravel().argsort()[-_MOST_RESTS:]]
    offset_s = 25 * power.step_s  # the delays that are tried lie 2% apart, and at least half a step
    delays = offset_s * (1.02 ** np.arange(np.log1p(_LONGEST_TIMER_S / offset_s) / np.log(1.02) + _WINDOW) - 1)
    times = rests[:, :1] + delays
    watts = np.where(times < rests[:, 1:] - power.step_s, power.at(times), np.nan)
    steady = np.median(np.lib.stride_tricks.sliding_window_view(watts, _WINDOW, axis=1), axis=2)
    near = rests[:, :1] + np.array([-5, 5]) * power.step_s
    together = sum(np.diff(each.busy[:, 1].searchsorted(near)) > 0 for each in drives if each.facts["rotational"])
    falls = (steady[:, :-_WINDOW] - steady[:, _WINDOW:]) / together
    middles = (delays[_WINDOW - 1 : -_WINDOW] + delays[_WINDOW : 1 - _WINDOW]) / 2
    seen = (np.isfinite(falls).sum(axis=0) >= 2) & (middles >= least_s)
    if not seen.any():
        return None, None
    falls, middles = falls[:, seen], middles[seen]
    clear = np.flatnonzero(np.nanquantile(falls, 0.25, axis=0, method="lower") >= _LEAST_FALL_W)
    if not len(clear):
        return None, None
    last = clear[clear > clear[-1] - _WINDOW]
    fall_w = float(np.nanmedian(falls[:, last]))
    return (float(middles[last].mean()), fall_w) if fall_w <= _MOST_FALL_W else (None, None)


def _shortest_sleep(drive: Drive, rests: np.ndarray) -> float | None:
    """Returns the shortest rest from which on the drive nearly always kept the next request waiting."""
    waited = np.array([row[0] for row in drive.activity if row[3] >= _SPIN_UP_S])
    rests = rests[np.isin(rests[:, 1], drive.busy[:, 0])]
    rests = rests[np.argsort(-np.diff(rests).ravel())]
    slow = np.diff(np.sort(waited).searchsorted(rests[:, 1:] + np.array([0, 1]))).ravel() > 0
    usual = np.flatnonzero(slow & (slow.cumsum() >= 0.75 * np.arange(1, len(slow) + 1)))
    return float(np.diff(rests[usual[-1]])[0]) - 1 if len(usual) else None


def _waker(drive: Drive, who: Who, days: float, hours: float, freed: float) -> Waker:
    own, busy = drive.requests.get(who) or Requests(), drive.wakers[who]
    rows = np.array(own.rows or drive.activity)
    if not own.rows:
        rows = rows[np.searchsorted(busy.ravel(), rows[:, 0]) % 2 == 1]
    return {
        "program": who.program,
        "unit": who.unit,
        "dataset": who.dataset,
        "files": [name for name, _count in own.files.most_common(_MOST_FILES)],
        "kinds": [kind for kind, _count in own.kinds.most_common()],
        "period_s": _period(rows, drive),
        "times_a_day": len(spans.merged(busy, drive.merge_s)) / days,
        "hours_a_day": hours,
        "freed_hours_a_day": freed,
    }


def _period(rows: np.ndarray, drive: Drive) -> float | None:
    """Returns the time from one use to the next, if most of the time passes in such steps. 0 is use with no pause."""
    uses = spans.merged(rows[:, :2], drive.merge_s)
    if spans.seconds(uses) > spans.seconds(drive.recorded) / 2:  # its pauses were too short to be recorded singly
        several = rows[rows[:, 2] > 1]
        lengths = several[:, 1] - several[:, 0]
        return float(np.median(lengths / (several[:, 2] - 1))) if lengths.sum() > spans.seconds(uses) / 2 else 0
    steps = np.diff(uses[:, 0])
    if len(steps) < 2:
        return None
    ordered = np.sort(steps)
    middle = ordered[ordered.cumsum().searchsorted(steps.sum() / 2)]
    alike = abs(steps - middle) <= 0.05 * middle + 1.5
    in_a_row = (alike[1:] & alike[:-1]).any()  # a job at noon and at six has a long step each day, and no period
    return float(steps[alike].mean()) if in_a_row and steps[alike].sum() >= 0.7 * steps.sum() else None
