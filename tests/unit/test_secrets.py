"""Keys in addresses and in the environment."""

import pytest

from ansible_collections.joulelab.storage.plugins.module_utils._embedded.service import Service
from ansible_collections.joulelab.storage.plugins.module_utils._influx import clock
from ansible_collections.joulelab.storage.plugins.module_utils._influx.client import Client
from ansible_collections.joulelab.storage.plugins.module_utils._model.errors import JoulelabError
from ansible_collections.joulelab.storage.plugins.module_utils._provision import spool
from ansible_collections.joulelab.storage.plugins.plugin_utils._nightly import launcher, settings
from ansible_collections.joulelab.storage.plugins.plugin_utils._planning import shares
from support.machine import free_port
from support.meter_devices import Web, serving


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("[url=http://a:1/hush/b?c=hush]: received status code 404", "[url=http://a:1]: received status code 404"),
        ('Get "https://[::1]:8/hush": dial tcp', 'Get "https://[::1]:8": dial tcp'),
        ("to [tcp://me:hush@a?hush]: failed", "to [tcp://a]: failed"),
        ("[url=http://a/x]hush'@hush#hush]: no", "[url=http://a]: no"),
        ('Get "/login?next=hush": stopped after 10 redirects', 'Get "/": stopped after 10 redirects'),
    ],
)
def test_lines_of_telegrafs_log(tmp_path, line, shown):
    log = Service("telegraf", tmp_path).directory / "log"
    log.parent.mkdir(parents=True)
    log.write_text(f"2026-01-01T00:00:00Z E! {line}\n")
    assert spool.read(str(tmp_path), None, None, 0)["errors"] == [shown]


def test_the_address_of_influxdb():
    class Echo(Web):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.answer(404, f"Cannot POST {self.path}".encode())

    nobody = f"http://127.0.0.1:{free_port()}/hush"
    with serving(Echo) as address:
        for call in (Client(nobody, "a").execute, Client(f"http://{address}/hush", "a").execute, clock.measure):
            with pytest.raises(JoulelabError, match=r"127\.0\.0\.1") as caught:
                call(nobody if call is clock.measure else "SHOW DATABASES")
            assert "hush" not in str(caught.value)


@pytest.mark.parametrize("notify", ["https://a/hush", {"webhook": ["https://a/hush"]}, {"https://a/hush": None}])
def test_a_webhook_in_the_wrong_place(notify):
    with pytest.raises(JoulelabError, match="notify") as caught:
        settings.document({"experiment": "idle", "notify": notify})
    assert "hush" not in str(caught.value)


def test_the_nightly_script_copies_no_password_from_the_environment(tmp_path, monkeypatch):
    for name in ("ANSIBLE_BECOME_PASS", "ANSIBLE_GALAXY_SERVER_A_TOKEN", "ANSIBLE_PRIVATE_KEY"):
        monkeypatch.setenv(name, "hush")
    kept = ("ANSIBLE_VAULT_PASSWORD_FILE", "ANSIBLE_HOST_KEY_CHECKING", "ANSIBLE_PRIVATE_KEY_FILE")
    for name in kept:
        monkeypatch.setenv(name, "a")
    script = launcher.contents(settings.read(settings.document({"experiment": "idle"}), tmp_path, []), None)["run"]
    assert b"hush" not in script
    assert all(f"{name}=a".encode() in script for name in kept)


@pytest.mark.parametrize(
    "listed",
    [{"password": "hush"}, [[{"password": "hush"}]], [{"name": "a", "via": "smb", "source": "//me:hush@nas/a"}]],
)
def test_a_mistake_in_a_share_does_not_repeat_its_password(listed):
    with pytest.raises(JoulelabError, match="joulelab_shares") as caught:
        shares.read(["node"], ["client"], listed)
    assert "hush" not in str(caught.value)
