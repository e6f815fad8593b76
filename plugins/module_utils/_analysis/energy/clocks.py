"""Moving a time from one host's clock to another's, by way of the database's clock."""

from __future__ import annotations

from bisect import bisect
from typing import Iterable, NamedTuple

from ..._model.window import JournalRecord

_DRIFT = 500e-6  # the fastest that NTP slews a clock
_JITTER_S = 0.05


class Shift(NamedTuple):
    seconds: float = 0.0
    error_s: float = 0.0
    unmeasured: tuple[str, ...] = ()  # hosts whose offset was needed and is unknown


class Clocks:
    def __init__(self, records: Iterable[JournalRecord]) -> None:
        self._points: dict[str, list[tuple[float, float, float]]] = {}
        for record in records:
            if record["type"] == "clock" and record.get("offset_s") is not None:
                point = (record["at"], record["offset_s"], record.get("error_s") or 0.0)
                self._points.setdefault(record["host"], []).append(point)
        for points in self._points.values():
            points.sort()

    def shift(self, time: float, host: str, other: str | None) -> Shift:
        """What to add to `time`, read on `host`, to get the time on `other`."""
        if other is None or other == host:
            return Shift()
        ahead, error = self._offset(host, time)
        behind, other_error = self._offset(other, time + ahead)
        unmeasured = tuple(name for name in (host, other) if name not in self._points)
        return Shift(ahead - behind, error + other_error, unmeasured)

    def _offset(self, host: str, time: float) -> tuple[float, float]:
        points = self._points.get(host)
        if not points:
            return 0.0, 0.0
        place = bisect(points, (time,))
        since, before, error_before = points[max(place - 1, 0)]
        until, after, error_after = points[min(place, len(points) - 1)]
        if since == until:
            return before, error_before
        error = max(error_before, error_after)
        jump = abs(after - before)
        if jump > error_before + error_after + _JITTER_S + _DRIFT * (until - since):
            error += jump  # the clock was set, and nobody knows on which side of this moment
        return before + (after - before) * (time - since) / (until - since), error
