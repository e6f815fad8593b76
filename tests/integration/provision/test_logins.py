"""Which of InfluxDB's logins the nodes get, and how it travels. Nothing is provisioned: the plan refuses."""

import pytest

from support.node import write_experiment

OWN = {"influxdb_url": "127.0.0.1:1", "influxdb_username": "me", "influxdb_password": "everything"}


@pytest.mark.parametrize(
    ("variables", "refusal"),
    [
        (OWN, "The nodes need a login of their own"),
        ({"influxdb_url": "127.0.0.1:1", "influxdb_token": "everything"}, "or influxdb_node_token"),
        ({"influxdb_node_url": "http://127.0.0.1:1"}, "Write https:// in"),
    ],
)
def test_a_login_that_would_leak_is_refused_before_any_change(lab, variables, refusal):
    lab.add("n1", joulelab_become=False)
    lab.variables |= {"joulelab_services": "system", **variables}
    said = lab.play("plan", experiment=write_experiment(lab.base, {"size": "1M"}), succeeds=False)
    assert refusal in said
    assert "everything" not in said
