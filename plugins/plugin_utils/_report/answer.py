"""The answer to the user's question, in the order in which the page and the terminal give it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...module_utils._model.watch_answers import Watched
from . import tables, words
from .findings import advice, changes, cost, declared, effects, protocols, studies, terms, watch
from .results import Results

_MOST_OPEN, _MOST_DIFFERENCES, _MOST_STUDIES, _MOST_WATCHED = 4, 5, 2, 12
_MOST_DECLARED = 6


class Commands(NamedTuple):
    apply: str
    undo: str


@dataclass
class Block:
    title: str
    kind: str = "answer"  # or "effects"
    tiles: list[tuple[str, str]] = field(default_factory=list)  # a figure, and what it is
    sentences: list[str] = field(default_factory=list)
    lines: list[tuple[str, str]] = field(default_factory=list)  # a factor, and what it does
    commands: list[tuple[str, str]] = field(default_factory=list)  # its purpose, and its text
    table: tables.ReportTable | None = None
    notes: list[str] = field(default_factory=list)
    folded: bool = False
    timeline: Watched | None = None  # drawn beneath it


def blocks(results: Results, commands: Commands | None, brief: bool) -> list[Block]:
    """`brief` is for a terminal."""
    found = [
        *_declared(results, brief),
        *_changes(results, brief),
        *_advice(results, commands),
        *([] if results.document["changes"] else _cost(results)),
        *_watches(results, brief),
    ]
    factors = list(_effects(results, brief))
    if not brief and (routes := protocols.table(results)):
        factors.insert(0, Block(routes.title, "effects", table=routes, notes=[routes.note]))
    answered = (results.document["changes"] or results.document["tunings"]) if brief else results.for_owner and found
    for block in factors[0 if answered else _MOST_OPEN :]:
        block.folded = True
    if found or factors:
        ([block for block in found if not block.folded] or factors)[-1].notes += terms.sentences(results)
    return found + factors


def _declared(results: Results, brief: bool) -> Iterator[Block]:
    entries, most = declared.entries(results), _MOST_DECLARED * (1 if brief else 3)
    sentences = list(declared.sentences(results, entries, most))
    if entries or sentences:
        yield Block(
            declared.TITLE, sentences=sentences, lines=[declared.line(results, each) for each in entries[:most]]
        )


def _changes(results: Results, brief: bool) -> Iterator[Block]:
    entries = results.document["changes"]
    watches = results.document["watches"]
    lacking = [results.place(entry) for entry in watches if not entry["power"]]
    if lacking and not entries and len({entry["bundle"] for entry in watches}) > 1:
        yield Block("Did it save energy?", sentences=[f"Not known: the power of {words.listed(lacking)} is unknown."])
    for place, change in enumerate(entries):
        block = Block(f"What changed: {changes.title(change)}", folded=place >= _MOST_OPEN)
        block.tiles, block.sentences = changes.tiles(change), [" ".join(changes.sentences(change))]
        if saving := list(changes.saving(change)):
            yield Block(f"Did it save energy? {changes.title(change)}", sentences=saving, folded=block.folded)
        if brief or not change["differences"]:
            block.sentences.append(changes.differences(change, _MOST_DIFFERENCES))
        else:
            block.table = tables.differences(change)
        yield block


def _cost(results: Results) -> Iterator[Block]:
    if results.document["costs"]:
        block = Block("What it costs", tiles=cost.tiles(results), sentences=cost.sentences(results))
        if not results.cells and len(results.document["costs"]) > 1:
            block.table = tables.costs(results)
        yield block


def _watches(results: Results, brief: bool) -> Iterator[Block]:
    """One machine gets its four answers in full. Several get the short form, and the rest is folded."""
    entries = results.document["watches"]
    several, named = len(entries) > 1, len(entries) > 1 or len(results.bundles) > 1
    for place, entry in enumerate(entries):
        name, folded = results.place(entry), place >= _MOST_WATCHED
        if several or not brief:
            lines, timeline = list(watch.in_short(entry)), None if folded else entry
            yield Block(f"Summary of {name}", tiles=watch.tiles(entry), lines=lines, folded=folded, timeline=timeline)
        for block in _watch(entry, brief):
            yield replace(block, title=f"{name}: {block.title}", folded=several) if named else block


def _watch(entry: Watched, brief: bool) -> Iterator[Block]:
    yield Block("What it costs", "effects", sentences=list(watch.cost(entry)), notes=[watch.period(entry)])
    if entry["drives"]:
        yield Block(
            "Whether the drives sleep", "effects", sentences=[watch.sleep(entry)], lines=list(watch.drives(entry))
        )
        if timers := watch.calculated(entry):
            block = Block("Calculated sleep and spin-ups a day, by spin-down time", "effects")
            if brief:
                block.lines = [(names, "; ".join(f"{t}: {h}, {n}" for t, h, n in own)) for names, own in timers]
            else:
                cells = [
                    {"Drive": names} | {t: tables.Number(float(h.split()[0]), h, n) for t, h, n in own}
                    for names, own in timers
                ]
                block.table = tables.ReportTable("", "", cells)
            yield block
        lines, notes = watch.wakers(entry)
        yield Block("What wakes them", "effects", lines=lines, notes=notes)
    if entry["suspects"]:
        notes = ["tune.yml measures what a change would save."]
        yield Block("Suspects for high idle power", "effects", lines=watch.suspects(entry["suspects"]), notes=notes)


def _advice(results: Results, commands: Commands | None) -> Iterator[Block]:
    entries = results.document["recommendations"]
    if not entries:
        return
    title = "What to change" if len(results.bundles) == 1 else "What each bundle's own sweep of settings advises"
    block = Block(title, sentences=list(advice.sentences(results)))
    if any(entry["outcome"] == "change" for entry in entries):
        if commands:
            block.commands = [("To apply this and keep it:", commands.apply), ("To undo that:", commands.undo)]
        else:
            block.notes.append("apply.yml follows the advice in a bundle's own report.")
    yield block


def _effects(results: Results, brief: bool) -> Iterator[Block]:
    groups = effects.shown(results)
    with_the_others = []
    if len(groups) == 1 and set(results.settings) <= {"cpu"} and results.views:  # it is one line, on idle power
        with_the_others = [effects.line(results, effect, brief) for effect in groups.popitem()[1]]
    for heading, group in groups.items():
        yield Block(
            f"{effects.TITLE}: {heading}", "effects", lines=[effects.line(results, each, brief) for each in group]
        )
    for view in (view for view in results.views if view.leading):
        lines = [effects.line(results, effect, brief) for effect in effects.of_view(results, view)]
        lines, with_the_others = lines + with_the_others, []
        sentences = list(studies.sentences(results, view))[: _MOST_STUDIES if brief else None]
        if lines or sentences:
            yield Block(f"What makes a difference. {view.title}", "effects", sentences=sentences, lines=lines)
    if parts := list(studies.cpu_against_disk(results)):
        yield Block("Where the energy goes", "effects", sentences=parts)
