"""Puts report.html and figures/ together."""

from __future__ import annotations

import itertools
import re
from pathlib import Path

from ...module_utils._analysis.output import summary_files
from . import answer, method, tables, templates, words
from .answer import Commands
from .figures import charts, timeline, trace
from .figures.drawing import Picture
from .findings import caveats, effects, limits, ranking, studies
from .results import Results

_OWN_FIGURE = re.compile(r'href="(figures/[a-z0-9_-]+\.(?:svg|pdf))"')


def write(results: Results, directory: Path, check_mode: bool = False, commands: Commands | None = None) -> bool:
    """Returns whether any file changed, or would."""
    sections = {"Figures": charts.draw_all(results), "Power traces": list(trace.draw_all(results))}
    blocks = answer.blocks(results, commands, brief=False)
    timelines = {place: timeline.draw(block.timeline) for place, block in enumerate(blocks) if block.timeline}
    contents = {}
    for picture in itertools.chain(*sections.values(), timelines.values()):
        stem = name = re.sub(r"[^a-z0-9_]+", "-", picture.name.lower())[:80].strip("-")
        copy = 1
        while directory / "figures" / f"{name}.svg" in contents:
            copy += 1
            name = f"{stem}-{copy}"
        picture.name = name
        contents[directory / "figures" / f"{name}.svg"] = picture.svg
        contents[directory / "figures" / f"{name}.pdf"] = picture.pdf
    path = directory / "report.html"
    contents[path] = _html(results, sections, blocks, timelines).encode()
    # Only figures that the previous page linked to are ours to remove.
    earlier = _OWN_FIGURE.findall(path.read_text(encoding="utf-8", errors="replace")) if path.is_file() else []
    changed = summary_files.save(contents, check_mode)
    for name in earlier:
        if directory / name not in contents and not check_mode:
            (directory / name).unlink(missing_ok=True)
    return changed


def _html(
    results: Results, sections: dict[str, list[Picture]], blocks: list[answer.Block], timelines: dict[int, Picture]
) -> str:
    findings = []
    for view in results.views:
        sentences = (
            [] if view.leading else [": ".join(effects.line(results, e)) for e in effects.of_view(results, view)]
        )
        sentences += [] if view.leading else studies.sentences(results, view)
        sentences += [*ranking.sentences(results, view), *studies.after_comparisons(results, view)]
        findings += [(view, sentences)] * bool(sentences)
    return templates.render(
        "page.html",
        title=results.title,
        subtitle=f"{results.extent}. Folder: {words.listed(results.names)}",
        questions=method.questions(results) if len(results.bundles) == 1 and not results.document["tunings"] else [],
        warnings=caveats.grave(results),
        caveats=caveats.others(results),
        blocks=blocks,
        statistics_open=not (results.for_owner and blocks),
        timelines=timelines,
        has_results=bool(results.views or results.document["costs"] or results.document["watches"]),
        findings=findings,
        limits=[*limits.sentences(results), *limits.of_meters(results)],
        sections=sections,
        doubts=list(tables.doubts(results)),
        cell_tables=[(view, tables.cells(results, view)) for view in results.views],
        other_tables=list(tables.others(results)),
        most_rows=tables.MOST_ROWS,
        most_traces=trace.MOST_METERS,
        meter_count=sum(len(bundle.meters) for bundle in results.bundles),
        method=method.sections(results),
        records=list(method.records(results)),
    )
