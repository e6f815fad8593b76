"""Where a plan reboots, and how the controller takes it."""

import time

from ansible_collections.joulelab.storage.plugins.module_utils._knobs import costly
from ansible_collections.joulelab.storage.plugins.module_utils._model.plan import Group, Plan, Setting, Step
from ansible_collections.joulelab.storage.plugins.plugin_utils._sweeping.following import Follower, Progress


def boots(*turns_and_levels):
    settings = {f"={level}": Setting(values={"kernel_parameters": level}) for _turn, level in turns_and_levels}
    steps = [Step("run", 1, 1, turn, None, f"={level}", 0) for turn, level in turns_and_levels]
    return costly.boots(Plan(None, settings={"a": settings, "b": settings}), Group(["a", "b"], None, [], steps=steps))


def test_nodes_under_one_meter_part_wherever_either_reboots():
    assert boots((None, ""), (None, ""), (None, "nosmt")) == [0, 2]
    assert boots(("a", "nosmt"), ("b", "nosmt"), ("b", "nosmt"), ("b", "")) == [0, 1, 3]


def test_the_command_line_as_it_is_takes_no_reboot():
    assert boots(("a", ""), ("b", "")) == []


def test_only_a_rebooting_node_is_waited_for_beyond_the_usual_patience():
    heard = dict.fromkeys("ab", time.time() - 700)
    watch = Progress({"a": 1, "b": 1}, heard, {"a": {"kind": "reboot"}, "b": {"kind": "run"}})
    follower = Follower(watch, "sweep", print, silence_s=20, patience_s=600)
    for node in "ab":
        follower.take_answer(node, {})
    assert list(watch.attempts) == ["a"]
