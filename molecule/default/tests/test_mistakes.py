"""Mistakes that show only on a real machine, and the message that each ends in."""


def test_a_collector_without_sudo(container, play):
    store = container("store")
    store.check_output("mv /etc/sudoers.d/lab /etc/lab.sudoers")
    try:
        assert "The collector store cannot become root" in play("plan", succeeds=False)
    finally:
        store.check_output("mv /etc/lab.sudoers /etc/sudoers.d/lab")


def test_a_vendor_that_cannot_be_reached(play):
    offline = {"telegraf_source": "package", "services_repository_url": "http://127.0.0.1:9"}
    printed = play("provision", "--limit=node1", succeeds=False, **offline)
    assert "Cannot fetch http://127.0.0.1:9/influxdata-archive.key to install telegraf" in printed
    assert "set telegraf_source to build" in printed
