"""Settings as the runner makes them, judged by what each driver then asks of the hardware."""

import json
import sys
from functools import partial

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._knobs.base import Site
from ansible_collections.joulelab.storage.plugins.module_utils._knobs.cpu import boot, control
from ansible_collections.joulelab.storage.plugins.module_utils._knobs.cpu.knob import Cpu
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import UnsupportedError
from ansible_collections.joulelab.storage.plugins.module_utils._model.window import Window
from ansible_collections.joulelab.storage.plugins.module_utils._provision import facts, lasting_settings, overriders
from ansible_collections.joulelab.storage.plugins.module_utils._provision.changes import Changes
from ansible_collections.joulelab.storage.plugins.module_utils._provision.cpu import set_now
from ansible_collections.joulelab.storage.plugins.module_utils._system import daemons, sysfs
from support.fake_kernel import NO_LIMIT, AmdAcpi, AmdEpp, Board, Intel
from support.lasting import redirect

INTELS = {
    f"{'active' if active else 'passive'}-{linux[0]}.{linux[1]}": partial(Intel, active=active, linux=linux)
    for active in (True, False)
    for linux in ((6, 1), (6, 12))
}
each_intel = pytest.mark.parametrize("kind", INTELS.values(), ids=INTELS)


@pytest.fixture
def machine(tmp_path, monkeypatch, writes):
    return lambda kind, **options: kind(tmp_path / "sys", monkeypatch, **options)


class Sweep:
    def __init__(self, cpus):
        self.knob, self.site = Cpu(), Site(cpus.root, work=cpus.root.parent / "work")
        self.offer, self.saved = self.knob.offer(self.site), self.knob.save(self.site)

    def levels(self, **setting):
        level = {"label": str(setting.get("frequency")), "setting": setting, "affinity": None, "daemon": None}
        return [self.knob.fit(each, self.offer) for each in self.knob.expand(level, self.offer).values()]

    def take(self, level):
        self.knob.set(self.site, level.values["cpu"], self.saved, Window("run", 1, "n"))
        self.knob.check(self.site, level.values["cpu"])
        return level.factors.get("frequency_mhz")

    def use(self, **setting):
        (level,) = self.levels(**setting)
        return self.take(level)

    def end(self):
        self.knob.restore(self.site, self.saved)


@each_intel
def test_boost_is_measured_with_boost_on_a_machine_that_had_it_off(machine, kind):
    cpus = machine(kind)
    cpus.set("intel_pstate/no_turbo", 1)
    sweep = Sweep(cpus)
    sweep.use(boost=True)
    assert cpus.runs_at() == (800000, 3800000)
    assert (sweep.use(boost=True, frequency="max"), cpus.runs_at()) == (3800, (3800000, 3800000))
    assert (sweep.use(frequency="max"), cpus.runs_at()) == (1900, (1900000, 1900000))
    sweep.end()
    assert cpus.runs_at() == (800000, 1900000)
    cpus.set("intel_pstate/no_turbo", 0)
    assert cpus.runs_at() == (800000, 3800000)


@pytest.mark.parametrize("state", [2, 3])
def test_a_cap_of_heat_goes_when_the_board_has_cooled(machine, state):
    cpus = machine(Board)
    cpus.heat(state)
    sweep = Sweep(cpus)
    sweep.use(governor="ondemand")
    sweep.end()
    cpus.heat(0)
    assert cpus.runs_at("policy2") == (600000, 2400000)
    sweep.use(governor="performance")
    assert cpus.runs_at("policy2") == (2400000, 2400000)
    sweep.use(frequency="min")
    sweep.end()
    assert cpus.runs_at("policy2") == (600000, 2400000)


def test_a_cap_that_no_file_explains_is_not_taken_for_the_owners(machine):
    cpus = machine(Intel)
    cpus.impose(2400000)
    sweep = Sweep(cpus)
    sweep.use(frequency="min")
    sweep.end()
    cpus.impose(NO_LIMIT)
    assert cpus.runs_at() == (800000, 3800000)


def test_an_owners_limits_are_kept_on_a_warm_board(machine):
    cpus = machine(Board)
    cpus.set("cpufreq/policy2/scaling_max_freq", 1200000)
    cpus.set("cpufreq/policy0/scaling_min_freq", 1200000)
    cpus.heat(1)
    sweep = Sweep(cpus)
    assert cpus.runs_at("policy2") == (600000, 1200000)
    cpus.heat(0)
    sweep.use(frequency="max")
    sweep.end()
    assert (cpus.runs_at("policy0"), cpus.runs_at("policy2")) == ((1200000, 1500000), (600000, 1200000))


def test_the_plan_warns_of_a_cap_and_of_a_bound_on_latency(machine, tmp_path):
    def warnings():
        none = {"kernel_parameters": [], "kernel_parameters_absent": [], "kernel_release": None, "packages": []}
        return " ".join(facts.describe(disks=[], sysfs=cpus.root, knobs=[], programs=[], **none)["warnings"])

    cpus = machine(Board)
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev/cpu_dma_latency").write_bytes((2 * 10**9).to_bytes(4, sys.byteorder))
    assert "MHz" not in warnings()
    assert "idle states" not in warnings()
    cpus.heat(1)
    (tmp_path / "dev/cpu_dma_latency").write_bytes((3).to_bytes(4, sys.byteorder))
    assert "policy2 is held to 1800 of 2400 MHz" in warnings()
    assert "wake within 3 microseconds" in warnings()


@each_intel
def test_a_governor_is_measured_without_tuneds_floor_and_current_with_it(machine, kind):
    cpus = machine(kind)
    cpus.set("intel_pstate/min_perf_pct", 100)
    sweep = Sweep(cpus)
    governor = cpus.governor("policy0")
    (level,) = sweep.levels(governor=governor)
    sweep.take(level)
    assert cpus.runs_at() == (800000, 3800000)
    cpus.set("intel_pstate/min_perf_pct", 100)
    assert "min_perf_pct is 100" in control.holds(cpus.root, level.values["cpu"]["resolved"])[0]
    sweep.use(frequency=1200000)
    assert cpus.runs_at() == (1200000, 1200000)
    sweep.use(boost=False)  # the kernel lowers min_perf_pct for that
    sweep.end()
    assert (cpus.percents(), cpus.runs_at()) == ([100, 100], (3800000, 3800000))
    cpus.set("intel_pstate/min_perf_pct", 0)
    assert cpus.runs_at() == (800000, 3800000)


@each_intel
def test_a_pin_passes_max_perf_pct_and_a_governor_keeps_it(machine, kind):
    cpus = machine(kind)
    cpus.set("intel_pstate/max_perf_pct", 50)
    sweep = Sweep(cpus)
    sweep.use(frequency=3000000)
    assert cpus.runs_at() == (3000000, 3000000)
    sweep.use(governor="performance")
    assert cpus.runs_at() == (1900000, 1900000)
    sweep.end()
    assert cpus.percents() == [21, 50]
    cpus.set("intel_pstate/max_perf_pct", 100)
    assert cpus.runs_at() == (800000, 3800000)


def test_the_module_sees_the_floor_and_lowers_it_once(machine):
    cpus = machine(Intel)
    cpus.set("intel_pstate/min_perf_pct", 100)
    first, second = Changes(dry_run=False), Changes(dry_run=False)
    for changes in (first, second):
        set_now(cpus.root, {"governor": "powersave"}, changes)
    assert (len(first.made), second.made, cpus.runs_at()) == (1, [], (800000, 3800000))


@pytest.mark.parametrize("boost_khz", [3415000, 2250000], ids=["cpuinfo tells of boost", "it does not"])
def test_the_top_step_of_amds_table_is_pinned_without_boost(machine, boost_khz):
    cpus = machine(AmdAcpi, boost_khz=boost_khz)
    cpus.boost_khz = 3415000
    sweep = Sweep(cpus)
    for frequency in ("max", 2250000):
        assert (sweep.use(frequency=frequency), cpus.runs_at()) == (2250, (2250000, 2250000))
        with pytest.raises(UnsupportedError, match="boosts from its top step"):
            sweep.use(frequency=frequency, boost=True)
    sweep.use(governor="performance")
    assert cpus.runs_at() == (2250000, 3415000)


def test_amd_pstate_holds_a_pin_above_nominal_only_under_powersave(machine):
    cpus = machine(AmdEpp)
    sweep = Sweep(cpus)
    for setting in ({"frequency": 3600000}, {"frequency": "max", "boost": True}):
        with pytest.raises(UnsupportedError, match=r"above 3200 MHz.*`governor: powersave`"):
            sweep.use(governor="performance", **setting)
    assert (sweep.use(governor="performance", frequency="max"), cpus.runs_at()) == (3200, (3200000, 3200000))
    for setting in ({"governor": "powersave"}, {}):
        sweep.use(frequency=3600000, **setting)
        assert cpus.runs_at() == (3600000, 3600000)
    sweep.end()
    assert cpus.governor("policy0") == "performance"


def test_amd_pstate_tells_its_boost_range_while_boost_is_off(machine):
    cpus = machine(AmdEpp)
    cpus.set("cpufreq/boost", 0)
    sweep = Sweep(cpus)
    sweep.use(frequency="max", boost=True, governor="powersave")
    assert cpus.runs_at() == (4410811, 4410811)
    sweep.end()
    cpus.set("cpufreq/boost", 1)
    assert cpus.runs_at() == (3200000, 4410811)


@pytest.mark.parametrize(
    ("kind", "setting", "top_mhz"),
    [
        *((kind, {"boost": False}, 1900) for kind in INTELS.values()),
        (partial(Intel, active=False, base_khz=3400000), {"boost": False}, 3400),
        (Intel, {}, 3800),
        (AmdAcpi, {}, 2250),
        (AmdEpp, {"governor": "performance"}, 3200),
        (AmdEpp, {}, 4410.811),
    ],
)
def test_all_is_every_step_that_holds(machine, kind, setting, top_mhz):
    cpus = machine(kind)
    sweep, taken = Sweep(cpus), []
    for level in sweep.levels(frequency="all", **setting):
        taken.append(sweep.take(level))
        assert cpus.runs_at() == (round(taken[-1] * 1000),) * 2
    assert taken[-1] == top_mhz
    assert len(taken) >= 3
    assert getattr(cpus, "base_khz", top_mhz * 1000) / 1000 in taken


@pytest.mark.parametrize("found", ["schedutil", "ondemand"])
def test_a_lasting_governor_has_its_measured_tunables_after_armbians_boot(machine, tmp_path, monkeypatch, found):
    cpus = machine(Board)
    cpus.set("cpufreq/policy*/scaling_governor", found)
    redirect(monkeypatch, tmp_path, tmp_path)
    monkeypatch.setattr(overriders.command, "run", lambda *argv, **options: "")
    monkeypatch.setattr(daemons, "has_systemd", lambda: True)
    monkeypatch.setattr("os.geteuid", lambda: 0)
    wanted = {"governor": "ondemand", "tunables": {"powersave_bias": 100}}
    lasting_settings.install(cpus.root, [], {"": {"cpu": wanted}}, Changes(dry_run=False))
    measured = control.snapshot(cpus.root)
    assert json.loads(overriders.CPU_SETTING.read_text())["setting"] == wanted

    # What armbian-hardware-optimization does where /etc/default/cpufrequtils has the word ondemand.
    for name, value in {"io_is_busy": 1, "up_threshold": 25, "sampling_down_factor": 10, "powersave_bias": 0}.items():
        cpus.set(f"cpufreq/ondemand/{name}", value)
    monkeypatch.setattr(sys, "argv", ["cpufreq.pyz", str(overriders.CPU_SETTING)])
    boot.main()
    assert control.snapshot(cpus.root) == measured


def test_a_floor_that_turning_boost_off_has_lowered_is_still_a_floor(machine):
    cpus = machine(Intel, base_khz=1200000)
    cpus.set("intel_pstate/min_perf_pct", 100)
    cpus.set("intel_pstate/no_turbo", 1)
    assert cpus.runs_at() == (1200000, 1200000)
    Sweep(cpus).use(governor="powersave")
    assert cpus.runs_at() == (800000, 1200000)


def test_limits_that_are_read_only_as_in_a_container_are_left_alone(machine, monkeypatch):
    cpus = machine(Board)
    cpus.set("cpufreq/policy0/scaling_max_freq", 1200000)
    cpus.heat(1)
    monkeypatch.setattr("os.access", lambda _path, _mode: False)
    monkeypatch.setattr(sysfs, "write", lambda path, _value: pytest.fail(f"{path} was written"))
    Sweep(cpus).end()
