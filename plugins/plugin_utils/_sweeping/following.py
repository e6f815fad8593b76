"""Follows any number of nodes through their events in InfluxDB, and says when one has to be asked over SSH."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

from ...module_utils._bundle.bundle import Bundle
from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.job import Answer, Status
from ...module_utils._model.maps import Columns
from ...module_utils._model.meter import Meter
from ...module_utils._model.units import show_duration
from ...module_utils._runner.reboots import LONGEST_S
from ...module_utils._runner.recorder import HEARTBEAT_S
from .._meters import health
from .._meters.influx.database import Database, DatabaseError, quote
from .._workspace import Workspace
from . import state

_METER_CHECK_S = 10
_LONGEST_POLL_S = 2.0
_REBOOT_S = 300  # so long a rebooting node is not asked: a login could fall into its first run


def _latest_events(database: Database, condition: str) -> dict[str, Status]:
    """Returns, by node, the newest event that meets the condition."""
    query = f"SELECT * FROM event WHERE {condition} AND time > now() - 10m GROUP BY node ORDER BY time DESC LIMIT 1"
    return {event["node"]: cast(Status, event) for event in database.query(query) if _is_complete(event)}


def _is_complete(event: Columns) -> bool:
    """InfluxDB stores a point field by field, so a query that runs meanwhile sees only some of them."""
    needed = ["sweep", "attempt", "kind", *(["outcome"] if event.get("kind") == "end" else [])]
    return all(event.get(name) is not None for name in needed)


def describe(status: Status) -> str:
    done = f"{status.get('done') or 0:.0f} of {status.get('total') or 0:.0f} runs"
    failures = f"; runs and idle baselines that failed: {status['failed']:.0f}" if status.get("failed") else ""
    if status.get("kind") == "client":
        return "making the load for others"
    if status.get("kind") == "watch":
        return f"watching, about {show_duration(status.get('remaining_s') or 0)} to go"
    if status.get("kind") == "end":
        ending = f"{status['outcome']} after {done}" if status.get("total", 1) else status["outcome"]
        return (f"{ending}: {status['message']}" if status.get("message") else ending) + failures
    if status.get("kind") == "reboot":
        return f"{done} done, and rebooting{failures}" if status.get("total", 1) else "rebooting"
    return f"{done} done, about {show_duration(status.get('remaining_s') or 0)} to go{failures}"


@dataclass
class Progress:
    """What is known of the nodes. It is kept while the waiting task pauses for a node to be asked."""

    attempts: dict[str, int]  # of the nodes that are waited for
    heard: dict[str, float] = field(default_factory=dict)  # when each last gave a sign of life
    statuses: dict[str, Status] = field(default_factory=dict)
    stamps: dict[str, int] = field(default_factory=dict)  # of the last event seen
    ask_at: dict[str, float] = field(default_factory=dict)
    rebooted: dict[str, float] = field(default_factory=dict)  # when each was last seen to be back
    told: list[str] = field(default_factory=list)
    asked: list[str] = field(default_factory=list)
    rounds: int = 0
    in_batches: bool = False


def status_by_events(database: Database, node: str) -> str | None:
    """Says how a working node is doing, without a login. None if it sends no events."""
    with suppress(JoulelabError):
        event = _latest_events(database, f"node = {quote(node)}").get(node)
        if event and event["kind"] != "end" and time.time() - event["time"] / 1e9 < 4 * HEARTBEAT_S:
            return f"{node}: {event['sweep']}: {describe(event)}"
    return None


def wait(
    workspace: Workspace,
    bundle: Bundle,
    nodes: list[str],
    database: Database,
    say: Callable[[str], None],
    commands: str,
    silence_s: float,
    patience_s: float,
) -> list[str]:
    """Returns the nodes to ask before waiting again; none when all have ended. `commands` are shown once."""
    answers = {node: state.of_node(workspace, node).get("answer", Answer()) for node in nodes}
    kept = state.of_sweep(workspace).get("progress")
    running = {node: int(answer["status"]["attempt"]) for node, answer in answers.items() if answer.get("running")}
    progress = Progress(**kept) if kept else Progress(running, in_batches=state.opened(workspace)["in_batches"])
    if running and not state.of_sweep(workspace).get("commands_shown"):
        state.update_sweep(workspace, commands_shown=True)
        say(f"The nodes work on by themselves, even if you press Ctrl-C.\n{commands}")
    follower = Follower(progress, bundle.manifest["id"], say, silence_s, patience_s)
    for node in progress.asked:
        follower.take_answer(node, answers[node])
    progress.asked = follower.follow(database, bundle.live_meters)
    state.update_sweep(workspace, progress=vars(progress) if progress.asked else None)
    return progress.asked


class Follower:
    def __init__(
        self, progress: Progress, sweep: str, say: Callable[[str], None], silence_s: float, patience_s: float
    ) -> None:
        self.progress, self._sweep, self._say = progress, sweep, say
        self._silence_s, self._patience_s = silence_s, patience_s
        self._shown: tuple[int, float] = (-1, 0.0)
        for node in progress.attempts.keys() - progress.heard.keys():
            progress.heard[node], progress.ask_at[node] = time.time(), time.time() + silence_s

    def take_answer(self, node: str, answer: Answer) -> None:
        """Notes what a node said over SSH. Each login spoils a run, so they come ever more rarely."""
        progress, now = self.progress, time.time()
        pause_s = self._silence_s * 1.3**progress.rounds
        if "running" not in answer:
            # A boot that fails is followed by another.
            patience_s = self._patience_s + (LONGEST_S if self._is_rebooting(node) else 0)
            self._tell(f"{node} sends no events and cannot be reached. Waiting {show_duration(patience_s)} for it.")
            if now - progress.heard[node] > patience_s:
                self._say(f"Going on without {node}.")
                del progress.attempts[node]
            progress.ask_at[node] = min(now + pause_s, progress.heard[node] + patience_s + 1)
        elif answer["running"] and not answer["held_by"]:
            if not self._is_rebooting(node) and answer["status"].get("kind") != "reboot":
                self._tell(f"{node} is at work, but its events do not arrive: Telegraf or InfluxDB is down.")
            self._update(node, answer["status"])
            # Come back when it should be done, but not over and over if it is late.
            progress.ask_at[node] = now + max(min(pause_s, answer["status"].get("remaining_s", 0) + 2), pause_s / 8)
        else:
            ours = answer["status"].get("sweep") == self._sweep
            self._update(node, answer["status"] if ours else {"kind": "end", "outcome": "ended"})
            progress.attempts.pop(node, None)

    def follow(self, database: Database, meters: list[Meter]) -> list[str]:
        """Returns the nodes to ask; none when all have ended."""
        progress, check_meters_at = self.progress, time.time() + _METER_CHECK_S
        while progress.attempts:
            with suppress(DatabaseError):
                self._read_events(database)
                if time.time() > check_meters_at:
                    check_meters_at = time.time() + _METER_CHECK_S
                    self._check_meters(database, [meter for meter in meters if progress.attempts.keys() & meter.nodes])
            self._show_progress()
            if any(progress.ask_at[node] < time.time() for node in progress.attempts):
                progress.rounds += 1
                return [
                    node for node in progress.attempts if progress.heard[node] + self._silence_s / 2 < time.time()
                ] or [node for node in progress.attempts if progress.ask_at[node] < time.time()]
            time.sleep(min(_LONGEST_POLL_S, 0.2 + self._remaining_s() / 2) if progress.attempts else 0)
        return []

    def _read_events(self, database: Database) -> None:
        progress = self.progress
        for node, event in _latest_events(database, f"sweep = {quote(self._sweep)}").items():
            if event["attempt"] == progress.attempts.get(node) and event["time"] != progress.stamps.get(node):
                if self._is_rebooting(node):
                    progress.rebooted[node] = time.time()
                self._update(node, event)
                silence_s = self._silence_s + (_REBOOT_S if self._is_rebooting(node) else 0)
                progress.stamps[node], progress.ask_at[node] = event["time"], time.time() + silence_s
                if self._is_rebooting(node):
                    self._tell(f"{node} reboots as planned, and further reboots are not announced.")

    def _is_rebooting(self, node: str) -> bool:
        return self.progress.statuses.get(node, {}).get("kind") == "reboot"

    def _update(self, node: str, status: Status) -> None:
        if status.get("failure") and status["failure"] != self.progress.statuses.get(node, {}).get("failure"):
            self._say(f"{node}: {status['failure']}")
        self.progress.heard[node], self.progress.statuses[node] = time.time(), status
        if status.get("kind") == "end":
            self.progress.attempts.pop(node, None)
            if status["outcome"] != "finished":
                self._say(f"{node}: {describe(status)}")

    def _check_meters(self, database: Database, meters: list[Meter]) -> None:
        """Reports silent meters, except while their node reboots or Telegraf has yet to send its first batch."""
        away = {node for node, at in self.progress.rebooted.items() if time.time() - at < _REBOOT_S}
        away.update(filter(self._is_rebooting, self.progress.attempts))
        for meter in health.silent(database, [meter for meter in meters if away.isdisjoint(meter.nodes)]):
            self._tell(
                f"The meter {meter.id} has gone silent. Runs that it misses will be invalid; resuming repeats them."
            )

    def _remaining_s(self) -> float:
        statuses = [self.progress.statuses.get(node, {}) for node in self.progress.attempts]
        return max([0, *(status.get("remaining_s") or 0 for status in statuses)])

    def _show_progress(self) -> None:
        statuses = self.progress.statuses.values()
        done, total = int(sum(s.get("done") or 0 for s in statuses)), int(sum(s.get("total") or 0 for s in statuses))
        remaining_s = self._remaining_s()
        due = time.time() - self._shown[1] > min(300, max(5, remaining_s / 20)) or not self.progress.attempts
        if total and done != self._shown[0] and due:
            self._shown = done, time.time()
            end = time.strftime("%a %H:%M", time.localtime(time.time() + remaining_s))
            eta = f", about {show_duration(remaining_s)} to go (ETA {end})" if self.progress.attempts else ""
            batch = " in this batch" * self.progress.in_batches
            self._say(f"[{'#' * (20 * done // total):<20}] {done} of {total} runs{batch}{eta}")

    def _tell(self, text: str) -> None:
        if text not in self.progress.told:
            self.progress.told.append(text)
            self._say(text)
