import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.checks import machine
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.energy.observation import Member
from ansible_collections.joulelab.storage.plugins.module_utils._model.window import Window

BOTH = {"policy0": 2250000, "policy1": 2250000}


@pytest.mark.parametrize(
    ("pins", "sampled_mhz", "keys", "said"),
    [
        (BOTH, (2250, 3415), {"observed_khz": BOTH}, "cpu1 was sampled at 3415 MHz, not 2250 MHz"),
        (BOTH, (2700, 2700), {}, "sampled at 2700 MHz"),
        (BOTH, (1800, 1800), {}, "sampled at 1800 MHz"),
        (BOTH, (2250, 1800), {"cpu_busy_percent": {"cpu0": 1, "cpu1": 90}}, "cpu1 was sampled at 1800 MHz"),
        ({"policy0": 1000000, "policy1": 2250000}, (2250, 2250), {}, "cpu0 was sampled at 2250 MHz, not 1000 MHz"),
        (BOTH, (2290, 400), {"cpu_busy_percent": {"cpu0": 90, "cpu1": 1}}, None),
        ({"policy0": 1000000}, (1000, 3000), {}, None),
    ],
    ids=["boost", "20% over", "20% under", "the busy core", "the slow cluster", "a sleeper", "one is not pinned"],
)
def test_samples_are_held_against_each_pin(pins, sampled_mhz, keys, said):
    samples = {f"cpu{cpu}": mhz * 1000 for cpu, mhz in enumerate(sampled_mhz)}
    window = Window("run", 1, "n", requested_khz=pins, **keys)
    found = machine.frequency(Member(window, {"frequency_khz": samples}, False, 0))
    assert said in found.detail if said else found is None
