"""Puts report.html and figures/ together."""

from __future__ import annotations

import base64
import re
from pathlib import Path

import jinja2

from ...module_utils._analysis import metrics
from ...module_utils._analysis.checks.attribution import TAIL_FRACTION
from ...module_utils._analysis.output import summary_files
from . import answer, method, tables, words
from .answer import Commands
from .figures import by_factor, canvas, overview, parts, trace, tradeoff
from .figures import effects as effect_figures
from .findings import caveats, limits, overall, ranking, studies
from .results import Results

_OWN_FIGURE = re.compile(r'href="(figures/[a-z0-9_-]+\.(?:svg|pdf))"')


def write(results: Results, directory: Path, check_mode: bool = False, commands: Commands | None = None) -> bool:
    """Returns whether any file changed, or would."""
    sections = _pictures(results)
    contents = {}
    for picture in (picture for pictures in sections.values() for picture in pictures):
        stem = name = re.sub(r"[^a-z0-9_]+", "-", picture.name.lower())[:80].strip("-")
        copy = 1
        while directory / "figures" / f"{name}.svg" in contents:
            copy += 1
            name = f"{stem}-{copy}"
        picture.name = name
        contents[directory / "figures" / f"{name}.svg"] = picture.svg
        contents[directory / "figures" / f"{name}.pdf"] = picture.pdf
    path = directory / "report.html"
    contents[path] = _html(results, sections, commands).encode()
    # Only figures that the previous page linked to are ours to remove.
    earlier = _OWN_FIGURE.findall(path.read_text(encoding="utf-8", errors="replace")) if path.is_file() else []
    changed = summary_files.save(contents, check_mode)
    for name in earlier:
        if directory / name not in contents and not check_mode:
            (directory / name).unlink(missing_ok=True)
    return changed


def _pictures(results: Results) -> dict[str, list[canvas.Picture]]:
    with canvas.house_style():
        figures = list(effect_figures.draw_all(results))
        for view in results.views:
            drawn = [overview.draw(results, view)]
            if view.leading:
                drawn += [*by_factor.draw_all(results, view), *tradeoff.draw(results, view)]
            deferred = any(metrics.tail_share(cell) > TAIL_FRACTION for cell in view.cells)
            for picture in drawn:
                picture.caption += " The energy used after the runs is left out, and matters here." * deferred
                picture.name = f"{view.cells[0]['scope'] or 'throughput'}-{picture.name}"
            figures += drawn
        figures += [*parts.energy(results), *parts.utilisation(results)]
        return {"Figures": figures, "Power traces": list(trace.draw_all(results))}


def _html(results: Results, sections: dict[str, list[canvas.Picture]], commands: Commands | None) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("template")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    findings = []
    for view in results.views:
        sentences = (
            [] if view.leading else [": ".join(overall.line(results, e)) for e in overall.of_view(results, view)]
        )
        sentences += [] if view.leading else studies.sentences(results, view)
        sentences += [*ranking.sentences(results, view), *studies.after_comparisons(results, view)]
        findings += [(view, sentences)] * bool(sentences)
    return environment.get_template("page.html").render(
        title=results.title,
        subtitle=f"{results.extent}, from {words.listed(results.names)}",
        questions=method.questions(results) if len(results.bundles) == 1 else [],
        warnings=caveats.grave(results),
        caveats=caveats.others(results),
        blocks=answer.blocks(results, commands, brief=False),
        has_results=bool(results.views or results.document["costs"]),
        findings=findings,
        limits=[*limits.sentences(results), *limits.of_meters(results)],
        sections=sections,
        doubts=list(tables.doubts(results)),
        cell_tables=[(view, tables.cells(results, view)) for view in results.views],
        other_tables=list(tables.others(results)),
        most_rows=tables.MOST_ROWS,
        most_traces=trace.MOST_METERS,
        meter_count=sum(len(bundle.meters) for bundle in results.bundles),
        method=list(method.paragraphs(results)),
        records=list(method.records(results)),
    )
