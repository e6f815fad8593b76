"""The ways in which InfluxDB's versions differ, as their documentation gives them; and the real 1.x."""

import json
from contextlib import contextmanager
from urllib.parse import parse_qs

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._influx import clock
from ansible_collections.joulelab.storage.plugins.module_utils._influx.client import (
    Client,
    DatabaseError,
    RejectedPointsError,
    quote,
)
from ansible_collections.joulelab.storage.plugins.module_utils._influx.line_protocol import line
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from support import meter_daemons as daemons
from support.meter_devices import Web, serving


@contextmanager
def server(respond, **login):
    class Handler(Web):
        def do_POST(self):
            respond(self, self.rfile.read(int(self.headers["Content-Length"])).decode())

    with serving(Handler) as address:
        yield Client(f"http://{address}", "lab", **login)


def chunk(value, **marks):
    series = {"name": "power", "tags": {"meter": "é"}, "columns": ["time", "watts"], "values": [[1, value]]}
    return json.dumps({"results": [{"statement_id": 0, "series": [{**series, **marks}]}]}).encode()


@pytest.mark.parametrize("between", [b"\n", b""])
def test_chunks_are_joined_and_a_token_is_sent(between):
    def respond(request, body):
        fits = request.headers["Authorization"] == "Token t0ken" and parse_qs(body) == {"q": ["SELECT 'a&b'"]}
        request.answer(200 if fits else 401, chunk(5, partial=True) + between + chunk(6))

    with server(respond, token="t0ken") as client:
        assert client.execute("SELECT 'a&b'") == [{"meter": "é", "time": 1, "watts": watts} for watts in (5, 6)]


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (200, chunk(5, partial=True), "cut its reply short"),
        (200, chunk(5) + b"\n" + chunk(6)[:30], "Cannot read the reply"),
        (200, b"<html>Sign in</html>", "Cannot read the reply"),
        (200, {"results": [{"statement_id": 0, "error": "database not found: lab"}]}, "lab. Create the database"),
        (200, chunk(5, partial=True) + b'\n{"error": "query interrupted"}', "query interrupted"),
        (401, {"code": "unauthorized", "message": "unauthorized access"}, "unauthorized access. Check the credentials"),
        (502, b"<h1>Bad\nGateway</h1>", "502: <h1>Bad Gateway"),
    ],
)
def test_a_reply_that_is_not_whole_never_passes_for_one(status, body, said):
    with (
        server(lambda request, _body: request.answer(status, body)) as client,
        pytest.raises(DatabaseError, match=said),
    ):
        client.execute("SELECT")


@pytest.mark.parametrize(("status", "keeps_good_lines"), [(400, True), (422, True), (400, False)])
def test_one_bad_line_costs_no_other(status, keeps_good_lines):
    stored = set()

    def respond(request, body):
        lines = set(body.splitlines())
        if keeps_good_lines or "bad" not in lines:
            stored.update(lines - {"bad"})
        reason = "partial write: field type conflict" if keeps_good_lines else "parsing failed for write_lp endpoint"
        return request.answer(status, {"error": reason}) if "bad" in lines else request.answer(204)

    good = [f"power watts={number}" for number in range(6000)]
    with server(respond) as client, pytest.raises(RejectedPointsError):
        client.write([*good[:7], "bad", *good[7:]])
    assert stored == set(good)


def test_the_real_one_keeps_names_as_text_and_each_login_to_its_part(tmp_path):
    name = "a b,c=d \"é\" 'x' OR 1=1; --"
    with daemons.Influx(tmp_path, tls=True) as influx:
        assert not influx.ensure()
        influx.client("node").write(line("power", {"meter": name}, {"watts": n}, n) for n in range(1, 12001))
        rows = influx.client("reader").execute(f"SELECT * FROM power WHERE meter = {quote(name)}")
        assert [(row["meter"], row["watts"]) for row in rows] == [(name, n) for n in range(1, 12001)]
        with pytest.raises(RejectedPointsError, match="field type conflict"):
            influx.client("node").write(['power watts="many" 1'])
        with pytest.raises(DatabaseError, match="403"):
            influx.client("node").execute("SELECT * FROM power")
        with pytest.raises(DatabaseError, match="certificate verify failed"):
            Client(influx.url, "lab").execute("SHOW DATABASES")
        offset_s, error_s = clock.measure(influx.url)
        assert abs(offset_s) <= error_s <= 0.5
    with pytest.raises(JoulelabError, match="Cannot read the clock"):
        clock.measure(influx.url)


def test_no_rows_may_come_as_an_empty_body():
    with server(lambda request, _body: request.answer(200, b"")) as client:
        assert client.execute("SELECT") == []
