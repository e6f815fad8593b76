"""Each form of one log must give the same ramp, or a message."""

import datetime
import zoneinfo

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._bundle.bundle import Bundle
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.plugin_utils._importing import dates, description
from support.importing import METER, NOON, RUNS

PARIS = zoneinfo.ZoneInfo("Europe/Paris")
LOCAL = {"timezone": "Europe/Paris"}
JOULES = 10_102.5  # 1005.25 W rising by 1 W a second, from 5 s to 15 s


def lines(row, header="Time,Power"):
    return [
        header,
        *(row(datetime.datetime.fromtimestamp(NOON + second, PARIS), 1000.25 + second, second) for second in range(21)),
    ]


def log(row, header="Time,Power"):
    return "\n".join(lines(row, header)) + "\n"


def comma(number):
    return str(number).replace(".", ",")


def timed(pattern, header="Time,Power"):
    return log(lambda t, w, s: f"{t:{pattern}},{w}", header)


CLEAN = lines(lambda t, w, s: f"{t.isoformat()},{w}")
TEXT = "\n".join(CLEAN) + "\n"
FORMS = {
    "clean": (TEXT, {}),
    "crlf": (TEXT.replace("\n", "\r\n"), {}),
    "cr": (TEXT.replace("\n", "\r"), {}),
    "titles": ("Power\nChannel,Power\nStart,2025-03-25\n\n" + TEXT, {}),
    "header in capitals": (TEXT.replace("Time,Power", " TIME , POWER (W) "), {}),
    "header as a comment": ("# " + TEXT, {}),
    "no header": ("\n".join(CLEAN[1:]), {"columns": ["time", "power"]}),
    "newest first": ("\n".join([CLEAN[0], *reversed(CLEAN[1:])]), {}),
    "pasted twice": (TEXT + TEXT, {}),
    "empty rows": (TEXT.replace("\n", "\n,\n \n"), {}),
    "total": (TEXT + "Total,21215.25\n", {}),
    "total with no label": (TEXT + ",21215.25\n", {}),
    "farewell": (TEXT + "Interrupted, exiting\n", {}),
    "torn last line": (TEXT + "2025-03-25T12:0", {}),
    "a missing reading": (TEXT.replace("1010.25", "#N/A"), {}),
    "semicolons": (log(lambda t, w, s: f"{t.isoformat()};{comma(w)};", "sep=;\nTime;Power;"), {}),
    "tabs": (TEXT.replace(",", "\t"), {}),
    "bars": (TEXT.replace(",", " | "), {}),
    "spaces": (TEXT.replace(",", "   "), {}),
    "quoted thousands": (log(lambda t, w, s: f'{t.isoformat()}, "{w:,}"'), {}),
    "thousands points": (log(lambda t, w, s: f"{t.isoformat()};1.{s:03},25", "Time;Power"), {}),
    "units in cells": (log(lambda t, w, s: f"{t.isoformat()}," + (f"{w} W" if s % 2 else f"{w / 1000}kW")), {}),
    "unit in the header": (log(lambda t, w, s: f"{t.isoformat()},{w * 1000}", "Time,Power [mW]"), {}),
    "row of units": (log(lambda t, w, s: f"{t.isoformat()},{w / 1000}", "Time,Power\n,kW"), {}),
    "scale beats the unit": (
        log(lambda t, w, s: f"{t.isoformat()},{w * 1000 + 7}", "Time,Power (mW)"),
        {"watts": {"column": "Power", "offset": -7, "scale": 0.001}},
    ),
    "epoch": (log(lambda t, w, s: f"{w},{t.timestamp()}", "Power,T"), {}),
    "epoch mislabelled": (log(lambda t, w, s: f"{t.timestamp() * 1e6:.0f},{w}", "Time(ms),Power"), {}),
    "local": (timed("%Y-%m-%d %H:%M:%S"), LOCAL),
    "fixed offset": (timed("%Y%m%dT%H%M%S"), {"timezone": "+01:00"}),
    "utc in the header": (log(lambda t, w, s: f"2025-03-25 11:00:{s:02},{w}", "Time (UTC),Power"), {}),
    "day first": (timed("%d/%m/%Y %H:%M:%S.%f"), LOCAL),
    "month first": (timed("%m/%d/%y %I:%M:%S %p"), LOCAL),
    "month's name": (timed("%a %b %d %H:%M:%S %Y"), LOCAL),
    "date apart": (timed("%d.%m.%Y,%H:%M:%S", "Date,Time,Power"), LOCAL),
    "time of day": (timed("%H:%M:%S"), {**LOCAL, "date": "2025-03-25"}),
    "elapsed": (log(lambda t, w, s: f"{s * 1000},{w}", "Elapsed (ms),Power"), {"start": "2025-03-25T11:00:00Z"}),
    "elapsed as a clock": (timed("0:00:%S"), {**LOCAL, "start": "2025-03-25 12:00"}),
    "no time": (log(lambda t, w, s: comma(w), "Power"), {"start": "2025-03-25T11:00Z", "interval": "1s"}),
    "day numbers": (
        log(lambda t, w, s: f"{45741.5 + s / 86400},{w}"),
        {**LOCAL, "time": {"spreadsheet": True}},
    ),
    "named time": (log(lambda t, w, s: f"{NOON},{NOON + s},{w}", "boot time,time,Power"), {"time": "time"}),
    "clock offset": (log(lambda t, w, s: f"{NOON + s + 90},{w}"), {"clock_offset": "-1.5min"}),
    "outlets": (log(lambda t, w, s: f"{NOON + s},1,{w}\n{NOON + s},2,7", "t,outlet,Power"), {"where": {"outlet": 1}}),
    "faster than its stamps": (log(lambda t, w, s: f"{NOON + s},{w - 1}\n{NOON + s},{w + 1}"), {"interval": "500ms"}),
    "volts and amps": (
        log(lambda t, w, s: f"{NOON + s},250,{w * 8}", "t,U (V),I (mA)"),
        {"watts": None, "volts": {"column": "U"}, "amps": {"column": "I"}, "power_factor": 0.5},
    ),
    "counter": (
        log(lambda t, w, s: f"{NOON + s},{(1000.25 * s + s * s / 2) / 3600}", "t,Energy (Wh)"),
        {"watts": None, "joules": {"column": "Energy"}},
    ),
    "an inventory's words for a counter": (
        log(lambda t, w, s: f"{NOON + s},{(1000.25 * s + s * s / 2) % 12000 * 1e6:.0f}", "t,energy_uj"),
        {"watts": None, "joules": "energy_uj", "wraps_at": 12 * 10**9},
    ),
    "an inventory's words for a product": (
        log(lambda t, w, s: f"{NOON + s},250,{w * 4}", "t,U,I"),
        {"watts": None, "volts": "U", "amps": "I", "scale": 0.001, "ac": False, "resolution_w": 0.1},
    ),
    "wrapping counter": (
        log(lambda t, w, s: f"{NOON + s},{(1000.25 * s + s * s / 2) % 12000 * 1e6:.0f}", "t,energy_uj"),
        {"watts": None, "joules": {"column": "energy_uj"}, "wraps_at": 12 * 10**9},
    ),
}


def imported(folder, text, settings, encoding="utf-8"):
    folder.fio(5)
    folder.write("log.csv", text, encoding)
    folder.run(runs=[RUNS], meters=[{key: value for key, value in {**METER, **settings}.items() if value is not None}])
    [row] = folder.rows()
    return row


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_energy(folder, form):
    row = imported(folder, *FORMS[form])
    assert (row["joules"], row["verdict"]) == (pytest.approx(JOULES, rel=1e-7), "valid")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(folder, encoding):
    text = log(lambda t, w, s: f"{t.isoformat()},{w * 1e6}", "Durée,Power (µW)")
    assert imported(folder, text, {}, encoding)["joules"] == pytest.approx(JOULES)


@pytest.mark.parametrize("ending", ["", "\n"])
@pytest.mark.parametrize(("encoding", "name"), [("cp932", "消費電力"), ("cp932", "電力"), ("cp1252", "µW Gerät")])
def test_a_header_keeps_its_words(folder, encoding, name, ending):
    text = TEXT.replace("Power", name) + ending
    assert imported(folder, text, {"watts": {"column": name, "scale": 1}}, encoding)["joules"] == pytest.approx(JOULES)


@pytest.mark.parametrize("name", ["I", "I (µA)"])
def test_a_micro_sign_that_is_also_shift_jis_keeps_its_meaning(folder, name):
    text = log(lambda t, w, s: f"{t.isoformat()},{w * 1e5},10", "t,I (µA),U (V)")
    row = imported(folder, text, {"watts": None, "amps": name, "volts": "U", "ac": False}, "cp1252")
    assert row["joules"] == pytest.approx(JOULES)


REFUSALS = {
    "old key for a step": (TEXT, {"resolution": 1}, "Write `resolution_w`"),
    "old key for a counter": (TEXT, {"wrap_joules": 1}, "Write `wraps_at`"),
    "no zone": (timed("%Y-%m-%d %H:%M:%S"), {}, "line 2.*local time with no zone"),
    "day or month": (timed("03/04/2025 %H:%M:%S"), LOCAL, "2025-04-03 .*dmy.* or 2025-03-04"),
    "day or month, with spaces": (timed("03 04 2025 %H:%M:%S"), LOCAL, "date_order"),
    "no date": (timed("%H:%M:%S"), LOCAL, "has no date"),
    "no year": (timed("%b %d %H:%M:%S"), LOCAL, "is no date"),
    "no time of day": (timed("%Y-%m-%d"), LOCAL, "no time of day"),
    "elapsed": (log(lambda t, w, s: f"{s},{w}"), {}, "give `start`"),
    "seconds cut off": (timed("%Y-%m-%d %H:%M"), LOCAL, "several different readings"),
    "two times": (log(lambda t, w, s: f"{NOON},{NOON + s},{w}", "boot time,time,Power"), {}, "'boot time' or 'time'"),
    "thousands or decimals": (log(lambda t, w, s: f"{t.isoformat()};1,{s:03}", "Time;Power"), {}, "Set `decimal"),
    "bare decimal commas": (log(lambda t, w, s: f"{t.isoformat()},{comma(w)}"), {}, "line 2: the row has 3 cells"),
    "mixed marks": (TEXT.replace(",", ";").replace("1010.25", "1010,25"), {}, "line 12.*decimal mark"),
    "a word": (TEXT.replace("1010.25", "about 1010"), {}, "line 12.*not a number"),
    "an open quote": (TEXT.replace("1010.25", '"1010.25'), {}, "quote is never closed"),
    "energy as power": (TEXT.replace("Power", "Power (kWh)"), {}, "no known unit of watts"),
    "unknown column": (TEXT.replace("Power", "Leistung"), {}, "'Power'.*Time, Leistung"),
    "two such columns": (log(lambda t, w, s: f"{NOON + s},1,2", "t,Power (W),Power (VA)"), {}, "could mean"),
    "empty": ("", {}, "is empty"),
    "header only": (CLEAN[0], {}, "no rows of data"),
    "empty column": (log(lambda t, w, s: f"{t.isoformat()},"), {}, "has no reading in"),
    "workbook": ("PK\x03\x04", {}, "Save it as CSV"),
    "no counter": (
        log(lambda t, w, s: f"{NOON + s},{s % 2}", "t,E"),
        {"watts": None, "joules": {"column": "E"}},
        "no counter",
    ),
}


@pytest.mark.parametrize("form", REFUSALS)
def test_a_doubtful_log_is_refused_with_its_cause(folder, form):
    text, settings, cause = REFUSALS[form]
    with pytest.raises(JoulelabError, match=cause):
        imported(folder, text, settings)
    assert not folder.bundle.exists()


def test_stated_conventions_settle_doubts(folder):
    text = log(lambda t, w, s: f"03/04/2025 12:00:{s:02};1,{s:03}", "Time;Power")
    settings = {"timezone": "+01:00", "date_order": "mdy", "decimal": ",", "clock_offset": "21d"}
    assert imported(folder, text, settings)["watts"] == pytest.approx(1.010)


def test_an_overflow_survives_scaling_and_is_reported(folder):
    text = log(lambda t, w, s: f"{NOON + s},0,{'9.9E+37' if s == 10 else w}", "t,U,I")
    row = imported(folder, text, {"watts": None, "volts": {"column": "U", "offset": 1}, "amps": {"column": "I"}})
    assert (row["joules"], row["overflow_samples"], row["apparent"]) == (pytest.approx(JOULES), 1, True)


def test_a_coarse_counter_declares_its_step(folder):
    text = log(lambda t, w, s: f"{NOON + s},{s // 2}", "t,E (Wh)")
    imported(folder, text, {"watts": None, "joules": {"column": "E"}})
    assert Bundle.open(folder.bundle).meters[0].resolution_j == 3600


@pytest.mark.parametrize("order", [1, -1])
def test_the_hour_that_comes_twice_is_told_apart_by_order(order):
    cells = [f"2025-10-26 {time}" for time in ("01:40", "02:10", "02:40", "02:10", "02:40", "03:10")]
    moments = dates.instants(cells[::order], "Europe/Paris")[::order]
    assert list(moments[1:] - moments[:-1]) == [1800] * 5


@pytest.mark.parametrize(("cell", "cause"), [("2025-10-26 02:30", "came twice"), ("2025-03-30 02:30", "never")])
def test_a_lone_time_at_a_change_of_clocks_is_refused(cell, cause):
    with pytest.raises(JoulelabError, match=cause):
        dates.instant(cell, "Europe/Paris")


def test_an_oversized_file_is_refused_unread(folder):
    folder.fio(5)
    with (folder.path / "log.csv").open("wb") as stream:
        stream.truncate(description.LARGEST_BYTES + 1)
    with pytest.raises(JoulelabError, match="the limit is 1 GiB"):
        folder.run(runs=[RUNS], meters=[METER])


@pytest.mark.full
def test_a_week_at_ten_hertz(folder):
    folder.fio(5, 600_000)
    with (folder.path / "log.csv").open("w") as stream:
        stream.write("Time,Power,Volts\n")
        for second in range(7 * 86400):
            stamp = f"{datetime.datetime.fromtimestamp(NOON + second, PARIS):%Y-%m-%d %H:%M:%S}"
            stream.writelines(f"{stamp}.{tenth}00,{40 + tenth}.5,230.1\n" for tenth in range(10))
    assert folder.run(runs=[RUNS], meters=[METER | LOCAL]).samples == 6_048_000
    assert [row["watts"] for row in folder.rows()] == pytest.approx([45, 45])
