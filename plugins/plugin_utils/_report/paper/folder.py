"""Puts paper/ together."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any

from ....module_utils._analysis.output import summary_files
from ....module_utils._model.errors import JoulelabError
from ..results import Results
from . import choosing, figure, table

_PREVIEW = r"""% Shows each figure and table on a page of two columns: pdflatex preview
\documentclass[twocolumn]{article}
\usepackage{booktabs,graphicx}
\begin{document}
\noindent\mbox{}
INPUTS
\end{document}
"""


def write(results: Results, given: Any, directory: Path, check_mode: bool = False) -> tuple[bool, list[str]]:
    """Returns whether any file changed, or would, and what the user should know."""
    figures, tables, labels = choosing.read(given, results)
    stems = [*(own.name + ending for own in figures for ending in figure.WIDTHS), *(own.name for own in tables)]
    name, count = Counter(stem.casefold() for stem in ["preview", *stems]).most_common(1)[0]
    if count > 1:
        raise JoulelabError(f"Two parts of the paper would be written to {name}.tex. Give each a name of its own.")
    contents = dict(pair for own in figures for pair in figure.files(results, own, labels))
    contents |= dict(pair for own in tables for pair in table.files(results, own, labels))
    shown = [*(own.name for own in figures), *(own.name for own in tables)]
    inputs = (rf"\input{{{name}}}" + r"\clearpage" * (place % 10 == 0) for place, name in enumerate(shown, 1))
    contents["preview.tex"] = _PREVIEW.replace("INPUTS", "\n".join(inputs)).encode()
    changed = summary_files.save({directory / name: content for name, content in contents.items()}, check_mode)
    return changed, [remark for own in tables if (remark := table.misfit(results, own, labels))]
