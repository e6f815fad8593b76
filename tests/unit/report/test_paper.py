"""Figures and tables for a paper: their sizes, their captions, and that LaTeX takes them."""

import itertools
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
import yaml

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.output import summary_files
from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import COLLECTION_VERSION
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.paper import folder
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.results import Results
from support import studies
from support.ansible import ROOT
from support.bundles import Builder, repeated, summarized

ODD = r"[a]_$x^2$&50%#{\b}~<|>--é"


def loaded(build):
    summary_files.write(summarized(build), build.path)
    return Results.load(build.path, [build.path])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    build = Builder(tmp_path_factory.mktemp("paper"))
    build.meter()
    build.meter("chip", scope="cpu")
    for disk, rw, size in itertools.product(("ssd", ODD), ("read", "write"), (2**12, 2**16, 2**22)):
        speed = size / 2**12 * (0.5 if rw == "write" else 1)
        repeated(build, {"wall": 20, "chip": 5}, speed, noise=0, disk=disk, rw=rw, bs_bytes=size)
    return loaded(build)


CHOICE = {
    "labels": {"disk": "Drive", "ssd": "Flash", "mb_per_joule": "Yield"},
    "figures": [{"name": "f", "x": "bs", "series": "disk", "where": {"rw": "write"}}],
    "tables": [
        {"name": "t", "columns": ["disk", "rw", "mb_per_joule"], "where": {"bs": "4M", "rw": ["write", "read"]}}
    ],
}


def test_a_figure_is_drawn_at_the_size_of_print(results, tmp_path):
    assert folder.write(results, CHOICE, tmp_path) == (True, [])
    for name, points in (("f", 237.6), ("f-wide", 496.8)):
        root = ElementTree.parse(tmp_path / f"{name}.svg").getroot()
        texts = [node for node in root.iter() if node.tag.endswith("}text")]
        assert float(root.get("width").removesuffix("pt")) == pytest.approx(points)
        assert {re.search(r"([\d.]+)px", node.get("style"))[1] for node in texts} == {"8"}
        words = {node.text.strip() for node in texts if not re.fullmatch(r"[\d.,]+( .iB)?", node.text)}
        assert words == {"Yield (MB/J, log scale)", "Request size (log scale)", "Flash", ODD}
    assert (tmp_path / "f.md").read_text().splitlines()[-1] == (
        "Yield by request size and drive (write). Wall power, measured. Medians of n = 6 runs; bars are 96.8% "
        "confidence intervals of the median, from order statistics, and leave out the meter's accuracy. The yield "
        "axis is logarithmic."
    )
    assert folder.write(results, CHOICE, tmp_path)[0] is False


def test_a_table_has_the_chosen_cells_in_the_chosen_order(results, tmp_path):
    folder.write(results, {**CHOICE, "figures": []}, tmp_path)
    lines = (tmp_path / "t.md").read_text().splitlines()
    assert "(4 MiB)" in lines[0] and lines[2] == "| Drive | Operation | Yield (MB/J) |"
    assert [re.sub(r" \([\d.\N{EN DASH}]+\)", "", line) for line in lines[-2:]] == [
        "| Flash | write | 25.6 |",
        "| Flash | read | 51.2 |",
    ]
    assert len(re.findall(r"(?<!\\)\|", lines[4])) == 4


def test_latex_takes_them_and_keeps_names_as_text(results, tmp_path):
    if not shutil.which("pdflatex") or not shutil.which("pdftotext"):
        pytest.skip("pdflatex or pdftotext is not installed")
    folder.write(results, {**CHOICE, "figures": [{"name": "f", "x": "bs", "where": {"disk": ODD}}]}, tmp_path)
    done = subprocess.run(["pdflatex", "-halt-on-error", "preview"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0 and b"Overfull" not in done.stdout, done.stdout
    text = subprocess.check_output(["pdftotext", "-layout", "preview.pdf", "-"], cwd=tmp_path, text=True)
    assert text.count(r"&50%#{\b}") == 3 and "<|>--" in text


@pytest.mark.parametrize("study", [studies.quickstart, studies.graduated, studies.request_sizes, studies.shop])
def test_every_kind_of_study_has_a_usual_figure_and_table(tmp_path, study):
    folder.write(loaded(study(tmp_path)), "true", tmp_path / "paper")
    for name in ("figure.svg", "table.tex"):
        assert ("estimated" in (tmp_path / "paper" / name).read_text()) == (study is studies.quickstart)


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ({"x": "disc"}, "Did you mean 'disk'"),
        ({"x": "disk", "metric": "watt"}, "Did you mean 'watts'"),
        ({"x": "disk", "metric": "net_watts"}, "none of these cells has a figure for net_watts"),
        ({"x": "disk", "series": "rw"}, "also differ in bs_bytes, and cells are never averaged"),
        ({"x": "disk", "where": {"bs": "8k"}}, "They have 4 KiB, 64 KiB and 4 MiB"),
        ({"x": "meter"}, "it would have 12 series, and 8 can be read"),
        ({"x": "disk", "name": "../f"}, "It names files"),
        ({"x": "disk", "name": "Preview"}, "Give each a name of its own"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(results, tmp_path, figure, message):
    with pytest.raises(JoulelabError, match=message):
        folder.write(results, {"figures": [{"name": "good", "x": "bs"}, {"name": "f", **figure}]}, tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_label_for_nothing_is_a_mistake(results, tmp_path):
    with pytest.raises(JoulelabError, match="Did you mean 'write'"):
        folder.write(results, {"labels": {"writes": "W"}}, tmp_path)


def test_the_citation_names_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == COLLECTION_VERSION
