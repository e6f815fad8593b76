"""Each example job file of Debian's fio-examples runs as in bare fio, or is refused for a true reason.

They name real devices and hosts. So only text that our check has accepted is ever run, by us or by bare fio, and fio
runs with no network, no devices and a read-only root.
"""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.plugin_utils._planning import experiment
from support import confined, loop
from support.node import sweep, write_experiment

EXAMPLES = sorted(Path("/usr/share/doc/fio/examples").glob("*.fio"))
pytestmark = pytest.mark.skipif(not EXAMPLES, reason="the package fio-examples is not installed")
FIO = shutil.which("fio")
# By a phrase of each refusal: what its line must hold for that to be true.
TRUE_IF = {
    "out of its own directory": r"(filename|filename_format|directory)=(/|.*\\)",
    "only engines that read and write": r"ioengine=(?!(p?v?sync2?|mmap|libaio|io_uring|posixaio|splice)$)",
    "moves no data": r"ioengine=(null|cpuio|falloc|ftruncate)$",
    "bytes that it never moved": r"ioengine=file(create|stat|delete)$",
    "a trim needs": r"rw=.*trim",
    "zoned device": r"zonemode=zbd",
    "for a whole device": r"max_open_zones|read_beyond_wp|block_error_percentiles",
    "write a log": r"write_\w+_log",
    "has no value": r".*\$\{",
    "fill the whole file system": r"fill_device=1",
    "failed requests": r"continue_on_error|ignore_error",
    "is synchronous": r"iodepth=(?!1$)",
    "queues only direct": r"iodepth=(?!1$)",
    "needs a runtime": r"time_based",
    "already gives the size": r"bs(split|range)=",
    "multiple of 512": r"bs(split|range)?=",
    "often hangs": r"io_submit_mode=offload",
    "is not possible here": r"mem=cudamalloc",
}


def refusals(folder, path):
    try:
        experiment.load(write_experiment(folder, {"fio": str(path)}))
    except JoulelabError as error:
        found = re.findall(rf"{re.escape(str(path))}, line (\d+) \(.*?\): (.*)", str(error))
        assert found, error
        return [(int(number), reason) for number, reason in found]
    return []


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_a_refusal_names_a_line_that_bears_it_out(tmp_path, path):
    lines = path.read_text().split("\n")
    for number, reason in refusals(tmp_path, path):
        line = re.split("[;#]", lines[number - 1])[0].strip()
        if "not one of fio's options" in reason:  # it is an engine's own, or fio does not know it either
            said = subprocess.run([FIO, f"--cmdhelp={line.partition('=')[0]}"], capture_output=True, text=True)
            assert "No such command" in said.stdout + said.stderr, line
        else:
            (pattern,) = [pattern for phrase, pattern in TRUE_IF.items() if phrase in reason]
            assert re.match(pattern, line), (line, reason)


def scaled_down(text):
    """Ended by size, so that two runs move the same bytes."""
    for pattern, new in {
        r"(size|filesize|io_size)=\d+[mg]\b": r"\1=2m",
        r"(offset_increment)=\d+g": r"\1=2m",
        r"(zonesize|zoneskip)=\w+": r"\1=256k",
        r"(time_based|runtime|timeout|ratemin|exitall|exit_what|thinktime|latency_\w+)\b.*": "",
        r"(numjobs|loops)=\d\d+": r"\1=3",
        r"startdelay=(\d+)": r"startdelay=\1ms",
        r"rate=[\d,]+": "rate=20m",
        r"randrepeat=0": "randrepeat=1",  # or the share of reads in so few requests differs by chance
        r"bssplit=": "norandommap\nbssplit=",  # or fio ends when no stretch is left that fits, by chance
        r"(numa_\w+=.*)0-1": r"\g<1>0",
    }.items():
        text = re.sub(rf"(?mi)^{pattern}", new, text)
    return text.replace("64k/", "1k/").replace("1024k/", "2k/") if "1024k/" in text else text


def moved_here(text):
    """As the refusals tell its user to: a plain name for the device, with a size, and no directory or log."""
    text = re.sub(r"(?m)^(directory=/|write_\w+_log|threads=).*", "", text)
    text = re.sub(r"(?m)^filename=/.*/(.*)", r"filename=\1", text)
    return text if re.search(r"(?m)^(file)?size=", text) else f"[global]\nsize=2m\n{text}"


def by_group(document, names):
    """Bytes read and written, between the jobs that begin our rows."""
    groups, waiting = [], list(names)
    for job in document["jobs"]:
        if not groups or (waiting and job["jobname"] == waiting[0]):
            groups.append([0, 0])
            waiting = waiting[1:]
        groups[-1] = [groups[-1][0] + job["read"]["io_bytes"], groups[-1][1] + job["write"]["io_bytes"]]
    return groups


QUICK = ("tiobench-example", "iometer-file-access-server")


@pytest.mark.parametrize(
    "path",
    [pytest.param(path, id=path.stem, marks=[] if path.stem in QUICK else pytest.mark.full) for path in EXAMPLES],
)
def test_it_moves_what_bare_fio_moves_and_writes_nowhere_else(tmp_path, make_node, wrap, path):
    job = tmp_path / path.name
    job.write_text(scaled_down(moved_here(path.read_text()) if refusals(tmp_path, path) else path.read_text()))
    if refused := refusals(tmp_path, job):
        assert refusals(tmp_path, path), refused
        pytest.skip(f"refused: {refused[0][1]}")
    with loop.mounted(tmp_path, size="300M") as disk:
        node = make_node(directory=disk)
        node.home.work.mkdir(parents=True)
        (traces := tmp_path / "traces").mkdir()
        inside = confined.prefix(tmp_path, disk, node.home.work, traces)
        calls = "open,openat,creat,mkdir,mkdirat,unlink,unlinkat,rename,renameat,connect"
        wrap("fio", f'exec {inside} strace --seccomp-bpf -ff -qq -y -e {calls} -o {traces}/$$ $REAL "$@"')
        windows = sweep(tmp_path, write_experiment(tmp_path, {"fio": job.name}), node)
        assert [(window.status, window.message) for window in windows] == [("ok", None)] * len(windows)
        assert node.is_as_found()

        (disk / "tmp").mkdir()
        bare = f"{confined.prefix(tmp_path, disk)} {FIO} --output-format=json --output=report {job}"
        # As the first process of a namespace, fio takes its jobs with it if it has to be ended.
        bare = f"timeout --signal=KILL 120 unshare --pid --fork --kill-child {bare}"
        said = subprocess.run(bare, shell=True, cwd=disk, capture_output=True, text=True)
        assert said.returncode == 0, said.stderr
        report = (disk / "report").read_text()

    opened = re.findall(r"(?m)^.*O_(?:WRONLY|RDWR|CREAT).*$", "".join(map(Path.read_text, traces.iterdir())))
    ours = rf"= \d+<({disk}/joulelab-scratch-n1-disk/.*|{node.home.work}/(ready|job\d+\.prerun\.txt))>$"
    assert opened
    assert [line for line in opened if not re.search(ours, line)] == []

    order = [workload.factors["workload"] for workload in experiment.load(tmp_path / "experiment.yml").workloads]
    windows.sort(key=lambda window: order.index(window.factors["workload"]))
    theirs = by_group(json.loads(report[report.index("{") :]), [name.partition("/")[2] for name in order])
    assert len(theirs) == len(windows)
    for window, (read, written) in zip(windows, theirs, strict=True):
        # With mixed sizes, the last request may fall either side of the end.
        assert window.bytes == pytest.approx(read + written, rel=0.04 if "bssplit" in job.read_text() else 0)
        assert window.read_bytes / window.bytes == pytest.approx(read / (read + written), abs=0.05)


def test_the_confinement_holds(tmp_path, ext4):
    script = f"touch {ext4}/mine; touch {tmp_path}/other; ls /dev; cat /proc/net/dev"
    said = subprocess.run(f"{confined.prefix(tmp_path, ext4)} sh -c '{script}'", shell=True, capture_output=True)
    assert ((ext4 / "mine").exists(), (tmp_path / "other").exists()) == (True, False)
    assert said.stdout.split()[:3] == [b"null", b"urandom", b"Inter-|"]
    assert b"eth" not in said.stdout
