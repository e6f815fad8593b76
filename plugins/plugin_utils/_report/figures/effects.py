"""Each setting's overall effect, on one scale."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._analysis.statistics.pooling import is_clear
from ....module_utils._model.result import Effect
from .. import words
from ..findings import effects
from ..results import Results
from . import canvas

_MOST_FIGURES = 6


def draw_all(results: Results) -> Iterator[canvas.Picture]:
    for heading, group in list(effects.shown(results).items())[:_MOST_FIGURES]:
        if rows := [effect for effect in group if effect["metric"] != effects.IDLE or is_clear(effect)]:
            yield _draw(heading, rows)


def _draw(heading: str, rows: list[Effect]) -> canvas.Picture:
    figure, (axes,) = canvas.sheet(f"{effects.TITLE}: {heading}", 1.2 + 0.42 * len(rows))
    axes.axvline(0, color="black", linewidth=0.8)
    labels = []
    for place, effect in enumerate(rows):
        low, centre, high = (100 * ((effect[key] or effect["ratio"]) - 1) for key in ("low", "ratio", "high"))
        look = canvas.style(0 if is_clear(effect) else len(canvas.COLOURS) - 1)
        axes.hlines(place, low, high, color=look["color"], linewidth=1.6)
        axes.plot(centre, place, **{**look, "marker": "o", "markersize": 6})
        best, worst = (words.level(effect["setting"], effect[end]) for end in ("best", "worst"))
        what = ", idle power" * (effect["metric"] == effects.IDLE)
        labels.append(f"{words.factor(effect['setting'])}{what}: {best} against {worst}")
    axes.grid(False, axis="y")
    axes.set_xlabel(f"Change in {' or '.join(dict.fromkeys(effects.NOUNS[row['metric']] for row in rows))} (%)")
    canvas.name_rows(axes, labels)
    caption = "Each setting's best level against its worst, over all else that was swept. A hollow mark may be chance."
    return canvas.finish(figure, "effects", caption)
