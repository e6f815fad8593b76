"""Writes a bundle's samples and conditions."""

from __future__ import annotations

from typing import Any

from ..module_utils._bundle.bundle import Bundle
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._ansible.meters import database
from ..plugin_utils._collecting.collect import Collection
from ..plugin_utils._paths import user_path


class ActionModule(Action):
    ARGUMENTS = {"bundle": {"type": "str", "required": True}}

    _supports_check_mode = False

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        collection = Collection(Bundle.open(user_path(arguments["bundle"])), database(self), self.workspace)
        collection.run()
        return {
            "changed": collection.added > 0,
            "samples": collection.added,
            "only_in_spools": collection.only_in_spools,
            "replayed": collection.replayed,
            "warnings": list(collection.warnings),
        }
