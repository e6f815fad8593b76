# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

from typing import Any

from ..module_utils._bundle.bundle import Bundle
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._ansible.meters import database
from ..plugin_utils._meters.influx.database import DatabaseError
from ..plugin_utils._paths import user_path
from ..plugin_utils._report import dashboard


class ActionModule(Action):
    ARGUMENTS = {"bundle": {"type": "str", "required": True}}

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        points = list(dashboard.points(Bundle.open(user_path(arguments["bundle"]))))
        try:
            if not self._task.check_mode:
                database(self).write(points)
        except DatabaseError as error:
            self._display.warning(
                f"The results are safe in the bundle, but not on the dashboard. {error} Then run collect.yml on it."
            )
            return {"points": 0}
        return {"points": len(points), "changed": bool(points)}
