"""What the plain output says of changes, and when the machine is what fails."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from ansible.module_utils import basic

from support import ansible
from support.ansible import command, playbook

ROOT = Path(__file__).parents[2]
MODULE = """
import json
import os
from ansible.module_utils.basic import AnsibleModule
from ansible_collections.joulelab.storage.plugins.module_utils._system.module_exit import finish
finish(AnsibleModule({}), lambda: %s)
"""
ACTION = """
from ansible_collections.joulelab.storage.plugins.plugin_utils._ansible.action import Action
class ActionModule(Action):
    ARGUMENTS = {}
    def perform(self, arguments, variables):
        return bytes(2**60)
"""
PATIENT = """
import pathlib, time
from ansible_collections.joulelab.storage.plugins.plugin_utils._ansible.action import Action
class ActionModule(Action):
    ARGUMENTS = {}
    def perform(self, arguments, variables):
        self.say("early")
        return {"failed": not any(time.sleep(0.1) or "early" in pathlib.Path(%r).read_text() for _ in range(200))}
"""


@pytest.mark.parametrize(
    ("folder", "source"),
    [("library", MODULE % "bytes(2**60)"), ("library", MODULE % "os.kill(os.getpid(), 9)"), ("action_plugins", ACTION)],
    ids=["module", "killed module", "action"],
)
def test_running_out_of_memory_is_named(tmp_path, folder, source):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "greedy.py").write_text(source)
    (tmp_path / "play.yml").write_text("[{hosts: localhost, gather_facts: false, tasks: [{greedy: {}}]}]")
    environment = {
        **os.environ,
        "ANSIBLE_CONFIG": str(ROOT / "ansible.cfg"),
        "ANSIBLE_COLLECTIONS_PATH": str(ROOT / "collections"),
    }
    argv = ["ansible-playbook", "-i", "localhost,", "-c", "local", tmp_path / "play.yml"]
    argv += ["-e", f"ansible_python_interpreter={sys.executable}"]
    done = subprocess.run(argv, env=environment, capture_output=True, text=True, check=False)
    assert re.search("FAILED on localhost: .*ran out of memory", done.stdout), done.stdout + done.stderr


def test_a_diff_stands_under_its_own_task_and_a_loop_names_its_delegate(tmp_path):
    write = {"copy": {"content": "{{ item }}", "dest": str(tmp_path / "{{ item }}")}, "delegate_to": "{{ other }}"}
    tasks = [{"name": "First", **write, "loop": ["a"], "notify": "Handle"}, {"meta": "flush_handlers"}]
    tasks.append({"name": "Second", **write, "loop": ["b"]})
    play = {"hosts": "node", "gather_facts": False, "tasks": tasks, "handlers": [{"name": "Handle", "ping": {}}]}
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    variables = {"other": "localhost", "ansible_python_interpreter": sys.executable}
    printed = playbook(tmp_path / "play.yml", "-i", "node,", "-c", "local", "--diff", **variables)
    assert re.findall(r"\[(\w+)\] \*", printed) == ["First", "Second"]
    assert "changed: [node -> localhost] Second" in printed


def test_output_reaches_a_file_while_its_task_still_runs(tmp_path):
    log = tmp_path / "log"
    (tmp_path / "action_plugins").mkdir()
    (tmp_path / "action_plugins/patient.py").write_text(PATIENT % str(log))
    (tmp_path / "play.yml").write_text("[{hosts: node, gather_facts: false, tasks: [{patient: {}}]}]")
    argv = command(tmp_path / "play.yml", "-i", "node,", "-c", "local", ansible_python_interpreter=sys.executable)
    with log.open("w") as stream:
        done = subprocess.run(argv, env=ansible.environment(PYTHONUNBUFFERED=""), stdout=stream, check=False)
    assert done.returncode == 0, log.read_text()


def test_the_manual_asks_for_a_python_that_this_ansible_core_runs_on():
    stated = re.search(r"A node needs SSH, Python 3\.(\d+)", (ROOT / "docs/lab.md").read_text())
    assert (3, int(stated[1])) >= basic._PY_MIN
