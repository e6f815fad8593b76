"""How the modules over this package end."""

from __future__ import annotations

from typing import Any, Callable

from .._errors import JoulelabError


def finish(module: Any, work: Callable[[], dict[str, Any]]) -> None:
    try:
        result = work()
    except JoulelabError as error:
        module.fail_json(msg=str(error))
    except PermissionError as error:
        module.fail_json(msg=f"{error}. Set joulelab_become: true, or name directories that this user may write in.")
    except OSError as error:
        module.fail_json(msg=f"{error}. Check that the path exists and has free space.")
    module.exit_json(**result)
