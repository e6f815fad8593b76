"""A plug's log with no runs."""

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._analysis.summary import summarize
from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.plugin_utils._importing import importer

START, HOUR = 1_750_000_000, 3600


def imported(folder, rows, keys="watts: power", more=""):
    (folder / "plug.csv").write_text("time,power\n" + "".join(f"{START + at},{value}\n" for at, value in rows))
    (folder / "nas.yml").write_text(
        f"meters: [{{name: plug, scope: wall, file: plug.csv, time: time, {keys}}}]\n{more}"
    )
    importer.run(folder / "nas.yml", folder / "bundle", folder)
    (cost,) = summarize([Bundle.open(folder / "bundle")]).document["costs"]
    return cost


def steady(start, end, watts):
    return [(at, watts + 0.1 * (at // 60 % 2 * 2 - 1)) for at in range(start, end + 1, 60)]


def test_gaps_are_left_out_and_the_rest_counts_by_its_length(tmp_path):
    cost = imported(tmp_path, steady(0, 23 * HOUR, 20) + steady(30 * HOUR, 31 * HOUR, 44))
    assert (cost["node"], cost["baseline_seconds"]) == ("nas", pytest.approx(24 * HOUR))
    assert cost["kwh_per_year"]["value"] == pytest.approx((23 * 20 + 44) / 24 * 8.766, rel=1e-3)


def test_a_longer_export_counts_no_time_twice(tmp_path):
    first = steady(0, 6 * HOUR, 20)
    assert imported(tmp_path, first) == imported(tmp_path, first)
    cost = imported(tmp_path, first + steady(6 * HOUR + 60, 12 * HOUR, 30))
    assert (cost["baseline_seconds"], cost["idle_watts"]["value"]) == pytest.approx((12 * HOUR, 25), rel=1e-3)


def test_a_counter(tmp_path):
    rows = [(at, 24 * at) for at in range(0, 6 * HOUR, 60)]
    assert imported(tmp_path, rows, "joules: power")["idle_watts"]["value"] == pytest.approx(24, rel=1e-3)


def test_a_log_of_changes(tmp_path):
    rows = [(0, 20), (9 * HOUR, 40), (10 * HOUR, 20), (20 * HOUR, 21)]
    cost = imported(tmp_path, rows, "watts: power, reading: change")
    assert (cost["baseline_seconds"], cost["idle_watts"]["value"]) == pytest.approx((20 * HOUR, 21), rel=1e-3)


def test_only_the_listed_times(tmp_path):
    rows = steady(0, HOUR, 20) + steady(HOUR + 60, 2 * HOUR, 50)
    cost = imported(tmp_path, rows, more=f"idle: [{{node: box, start: {START}, end: {START + HOUR}}}]")
    assert (cost["node"], cost["idle_watts"]["value"]) == ("box", pytest.approx(20, rel=1e-3))


def test_a_log_that_is_too_short(tmp_path):
    with pytest.raises(JoulelabError, match="Record a longer one"):
        imported(tmp_path, steady(0, 120, 20))
    assert not (tmp_path / "bundle").exists()


@pytest.mark.parametrize("keys", ["watts: power", "watts: power, reading: change"])
@pytest.mark.parametrize("hours_on", [1, 8])
def test_a_machine_that_is_off_costs_nothing(tmp_path, keys, hours_on):
    off = [(at, 0) for at in range(hours_on * HOUR, 24 * HOUR + 1, 60)]
    cost = imported(tmp_path, steady(0, hours_on * HOUR - 60, 24) + off, keys)
    assert (cost["baseline_seconds"], cost["idle_watts"]["value"]) == pytest.approx((24 * HOUR, hours_on), rel=0.01)


def test_a_counter_stands_still_while_the_machine_is_off(tmp_path):
    rows = [(at, 24 * (min(at, 4 * HOUR) + max(at - 20 * HOUR, 0))) for at in range(0, 24 * HOUR + 1, 60)]
    assert imported(tmp_path, rows, "joules: power")["idle_watts"]["value"] == pytest.approx(8, rel=0.01)


@pytest.mark.parametrize(("name", "watts"), [("friday", 9.0), ("eight-days", 12.4)])
def test_real_days_of_a_nas_that_is_often_off(reference_data, tmp_path, name, watts):
    bundle = importer.run(reference_data / f"real-days/{name}.yml", None, tmp_path).bundle
    (cost,) = summarize([Bundle.open(bundle)]).document["costs"]
    assert cost["idle_watts"]["value"] == pytest.approx(watts, abs=0.05)


@pytest.mark.parametrize(("keys", "watts"), [("watts: power", 150), ("watts: power, reading: change", 2400)])
def test_half_an_hour_of_high_power_is_no_glitch(tmp_path, keys, watts):
    rows = [(at, watts if at in (9000, 9900) else 3 + at % 1800 / 9000) for at in range(0, 24 * HOUR + 1, 900)]
    assert imported(tmp_path, rows, keys)["idle_watts"]["value"] == pytest.approx(3.05 + (watts - 3) / 48, rel=0.01)


@pytest.mark.parametrize("value", [65535, 20_000, 9.9e37])
def test_false_readings_take_no_true_ones_with_them(tmp_path, value):
    rows = [(at, value if 1800 < at < 2400 else 48 * (at < 2 * HOUR)) for at in range(0, 24 * HOUR + 1, 60)]
    assert imported(tmp_path, rows)["idle_watts"]["value"] == pytest.approx(48 * 110 / 1430, rel=0.01)


@pytest.mark.parametrize(("last", "days", "watts"), [(50, 0.5, 20), (0, 3.5, 20 / 7)])
def test_three_days_with_no_report_count_only_if_the_machine_was_off(tmp_path, last, days, watts):
    rows = [*steady(0, 6 * HOUR - 60, 20), (6 * HOUR, last), *steady(78 * HOUR, 84 * HOUR, 20)]
    cost = imported(tmp_path, rows, "watts: power, reading: change")
    assert (cost["baseline_seconds"], cost["idle_watts"]["value"]) == pytest.approx((days * 86400, watts), rel=0.01)


def test_a_logger_that_repeats_one_fine_value_for_three_days_gives_no_cost(tmp_path):
    with pytest.raises(JoulelabError, match="check that the meter still reports"):
        imported(tmp_path, [(at, 21.37) for at in range(0, 72 * HOUR, 60)])
