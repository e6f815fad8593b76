"""Telegraf's configuration for --diff. A secret can be in any text, even an address, so few are shown."""

from __future__ import annotations

import re

_HARMLESS = re.compile(
    r"\[+[\w.]+\]+|[\w-]+ = (true|false|-?[\d.]+)"
    r"|(\w*interval|alias|joulelab_source|data_format|database|file|dest) = \"[^\"]*\""
)


def diff(path: str, found: str, wanted: str) -> list[dict[str, str]]:
    """Returns the difference for Ansible. Hidden values are numbered, so that a changed one still shows."""
    numbers: dict[str, int] = {}

    def masked(line: str) -> str:
        if _HARMLESS.fullmatch(line):
            return line
        key = re.match(r"([\w-]+ = )?", line)
        return f"{key and key[0]}(hidden {numbers.setdefault(line, len(numbers) + 1)})"

    before, after = (
        "".join(f"{masked(line.strip())}\n" for line in text.split("\n") if line.strip()) for text in (found, wanted)
    )
    sides = {"before_header": path, "before": before, "after_header": path, "after": after}
    return [] if before == after else [sides]
