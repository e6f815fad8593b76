"""Telegraf from a signed apt repository. One made here stands in for the vendor's, and packages our own build."""

import hashlib
import json
import subprocess
from email.utils import formatdate

import pytest

from support import signing

pytestmark = pytest.mark.full

CONTROL = "Package: telegraf\nVersion: 1.37.2-1\nArchitecture: all\nMaintainer: test\nDescription: stand-in\n"
UNIT = "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return f"{hashlib.sha256(path.read_bytes()).hexdigest()} {path.stat().st_size}"


@pytest.fixture(scope="module")
def vendor(container, tmp_path_factory):
    """The variables that lead to it."""
    node, tree, site = container("node1"), tmp_path_factory.mktemp("package"), tmp_path_factory.mktemp("site")
    write(tree / "DEBIAN/control", CONTROL)
    write(tree / "DEBIAN/postinst", "#!/bin/sh\nsystemctl enable --now telegraf\n")
    (tree / "DEBIAN/postinst").chmod(0o755)
    write(tree / "usr/lib/systemd/system/telegraf.service", UNIT)
    (tree / "usr/bin").mkdir()
    (tree / "usr/bin/telegraf").symlink_to(node.check_output("ls /usr/local/bin/joulelab-telegraf-*"))
    tree.chmod(0o755)
    subprocess.run(["dpkg-deb", "--build", tree, site / "t.deb"], check=True)
    checksum, size = write(site / "debian/t.deb", (site / "t.deb").read_bytes()).split()
    architecture = node.check_output("dpkg --print-architecture")
    index = f"main/binary-{architecture}/Packages"
    listed = write(
        site / "debian/dists/stable" / index, f"{CONTROL}Filename: t.deb\nSize: {size}\nSHA256: {checksum}\n"
    )
    release = f"Suite: stable\nDate: {formatdate(usegmt=True)}\nComponents: main\nArchitectures: {architecture}\n"
    with signing.key() as (gpg, fingerprint):
        signed = gpg("--clearsign", content=f"{release}SHA256:\n {listed} {index}\n".encode())
        write(site / "debian/dists/stable/InRelease", signed)
        write(site / "influxdata-archive.key", gpg("--armor", "--export"))
    site.chmod(0o755)
    subprocess.run(["podman", "cp", site, f"{node.backend.name}:/srv/vendor"], check=True)
    return {"services_repository_url": "file:///srv/vendor", "services_key_fingerprint": fingerprint}


def provision(play, **options):
    return play("provision", "--limit=node1", telegraf_source="package", **options)


def test_a_site_that_cannot_be_reached_ends_in_advice(play):
    printed = provision(play, services_repository_url="http://127.0.0.1:9", succeeds=False)
    assert "Cannot fetch http://127.0.0.1:9/influxdata-archive.key to install telegraf" in printed
    assert "set telegraf_source to build" in printed


def test_only_the_pinned_key_installs_the_package_whose_own_service_stays_off(container, play, vendor):
    node = container("node1")
    printed = provision(play, services_repository_url=vendor["services_repository_url"], succeeds=False)
    assert "so nothing is installed" in printed
    assert not node.package("telegraf").is_installed

    provision(play, **vendor)
    assert node.file("/etc/systemd/system/joulelab-telegraf.service").contains('ExecStart="/usr/bin/telegraf"')
    assert node.service("joulelab-telegraf").is_running
    assert not node.service("telegraf").is_running
    assert not node.service("telegraf").is_enabled


@pytest.mark.parametrize(("pinned", "installs"), [("1.99.0", False), ("1.36.0", True)])
def test_a_pruned_version_gives_way_to_a_newer_one_and_never_to_an_older(
    container, play, vendor, tmp_path, pinned, installs
):
    node = container("node1")
    node.run("dpkg --purge telegraf")
    role = {"name": "joulelab.storage.services", "tasks_from": "install"}
    plays = [{"hosts": "node1", "become": True, "tasks": [{"ansible.builtin.include_role": role}]}]
    write(tmp_path / "install.yml", json.dumps(plays))
    wanted = {"services_package": "telegraf", "services_version": pinned, **vendor}
    printed = play(tmp_path / "install.yml", succeeds=installs, **wanted)
    assert installs or "has no telegraf 1.99.0; its newest is 1.37.2" in printed
    assert node.run("dpkg-query --show --showformat='${Version}' telegraf").stdout == ("1.37.2-1" if installs else "")
