"""The printed commands to stop and to reattach."""

import json
import shlex
from pathlib import Path

import pytest

from ansible_collections.joulelab.storage.plugins.plugin_utils._ansible import commands

VARIABLES = {"ansible_inventory_sources": ["lab.yml"], "ansible_limit": "pi*"}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def stop_words(*extra, **given):
    text = commands.to_go_on(VARIABLES, Path("results/b"), {"extra_vars": extra, **given})
    return text, shlex.split(text.partition("To stop them: ")[2])[1:-1]


def test_they_keep_what_the_user_gave_but_for_what_starts_a_sweep():
    extra = "experiment=x.yml joulelab_state_dir=/a trial=true", "@more.yml", '{"joulelab_runtime_dir": "/b c"}'
    assert stop_words(*extra, become_ask_pass=True, remote_user="me")[1] == [
        *("-i", "lab.yml", "--limit", "pi*", "--user", "me", "-K"),
        *("-e", "joulelab_state_dir=/a", "-e", "@more.yml", "-e", '{"joulelab_runtime_dir": "/b c"}'),
    ]


@pytest.mark.parametrize(
    "values",
    [
        {"influxdb_password": "hunter2"},
        {"ansible_become_pass": "hunter2"},
        {"mine": "hunter2", "joulelab_become": True},
        {"influxdb_url": "http://me:hunter2@db"},
        {"influxdb_url": "http://db/hunter2"},
        {"influxdb_node_url": "db:8086/hunter2"},
        {"joulelab_meters": '[{"community": "hunter2"}]'},
        {"joulelab_meters": [{"community": "hunter2"}]},
    ],
)
def test_what_may_be_a_secret_is_named_and_neither_shown_nor_written(values, tmp_path):
    text, _words = stop_words(json.dumps(values))
    assert "hunter2" not in text
    assert f"Give these again with -e: {next(iter(values))}." in text
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("tag", ["!unsafe", "!vault"])
def test_a_value_with_a_tag_is_not_shown_without_it(tag):
    """A nightly sweep passes its paths as !unsafe."""
    text, words = stop_words(f'{{experiment: !unsafe "x.yml", results_dir: {tag} "/a {{{{ b }}}}"}}')
    assert ("-e" in words, "again with -e: results_dir." in text) == (False, True)


def test_only_the_files_that_an_earlier_release_wrote_are_removed(tmp_path):
    folder = tmp_path / "joulelab/variables"
    found = {"a/0.yml": 0o600, "b/1.yml": 0o600, "b/2.yml": 0o644, "b/mine.yml": 0o600, "c/0.yml": 0o600}
    for name, mode in found.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine: hunter2\n")
        (folder / name).chmod(mode)
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/0.yml").touch(0o600)
    (folder / "link").symlink_to(tmp_path / "elsewhere")
    commands.remove_stored_variables({"extra_vars": [f"@{folder}/c/0.yml"]})
    assert sorted(path.name for path in folder.iterdir()) == ["b", "c", "link"]
    left = {str(path.relative_to(folder)) for name in ("b", "c", "link") for path in (folder / name).iterdir()}
    assert left == {"b/2.yml", "b/mine.yml", "c/0.yml", "link/0.yml"}


def test_json_that_is_no_yaml():
    assert stop_words('{\n\t"strict": true\n}')[1][-2:] == ["-e", '{"strict": true}']
