"""The page in headless Chromium, with no network."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.output import summary_files
from ansible_collections.joulelab.storage.plugins.plugin_utils._report import page
from ansible_collections.joulelab.storage.plugins.plugin_utils._report.results import Results
from support.bundles import Builder, repeated, summarized

ODD = '<img src=x onerror="console.error(1)"></script>{{ 7*7 }} $\\x$ é盘'
PROBE = """<script>addEventListener("load", () => {
  const table = document.querySelector("#tables table");
  const heading = [...table.tHead.rows[0].cells].find((cell) => cell.textContent.startsWith("Throughput"));
  const column = () => [...table.tBodies[0].rows].map((row) => row.cells[heading.cellIndex].firstChild.textContent);
  const sorted = [1, 2].map(() => (heading.querySelector("button").click(), column()));
  document.title = JSON.stringify({
    sorted,
    images: [...document.images].map((image) => image.naturalWidth > 0),
    widths: [...document.images].map((image) => image.width / image.naturalWidth),
    findings: document.querySelector("#findings").innerText,
    fits: document.documentElement.scrollWidth <= innerWidth,
  });
  console.log("probed");
});</script>"""


@pytest.mark.parametrize("width", [500, 1200])
def test_the_page_loads_cleanly_sorts_and_keeps_names_as_text(tmp_path, width):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("Chromium is not installed")
    build = Builder(tmp_path / "bundle", name=ODD, nodes={"pc": {"hardware": {"model": ODD}}})
    build.meter("../<b>")
    for disk, speed in (("<b>$x_$ & \x07盘", 90), ("_under", 1000), ("plain", 200)):
        repeated(build, 20, speed, noise=0, disk=disk)
    build.run(status="failed", message=ODD, disk="plain")
    summary_files.write(summarized(build), build.path)
    page.write(Results.load(build.path, [build.path]), build.path)
    alone = tmp_path / "alone.html"  # away from figures/
    alone.write_text((build.path / "report.html").read_text() + PROBE)

    options = ["--headless", "--disable-gpu", "--enable-logging=stderr", "--dump-dom", f"--window-size={width},900"]
    options += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]
    options += ["--no-sandbox"] * (os.geteuid() == 0)  # as root, Chromium starts only without it
    command = [browser, *options, f"--user-data-dir={tmp_path / 'profile'}", alone.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=240)

    assert re.findall(r'CONSOLE[^]]*\] "(.*)", source', done.stderr) == ["probed"]
    seen = json.loads(html.unescape(re.search("<title>(.*)</title>", done.stdout)[1]))
    assert seen["sorted"] == [["90.0", "200.0", "1,000"], ["1,000", "200.0", "90.0"]]
    assert seen["images"] == [True] * len(list(build.path.glob("figures/*.svg"))) != []
    assert min(seen["widths"]) > 0.9  # no figure is shrunk, so its text stays legible
    assert "<b>$x_$ & 盘" in seen["findings"] and seen["fits"]
