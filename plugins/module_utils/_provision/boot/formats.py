"""Editing the command line inside each boot loader's file. Text in, text out; other lines keep every byte."""

from __future__ import annotations

import re

from ..._model.errors import JoulelabError
from ..._system.boot_parameters import Wanted, edited


def _appended(text: str, line: str) -> str:
    return text + ("\n" if text and not text.endswith("\n") else "") + line + "\n"


def _assignments(text: str, variable: str) -> list[re.Match[str]]:
    start = rf"(?m)^([ \t]*(?:export[ \t]+)?{variable}=)"
    found = list(re.finditer(start + r"""("(?:[^"\\]|\\[\s\S])*"|'[^']*'|[^\s"'\\;`(]*)(?=\s|;|\Z)""", text))
    if len(found) != len(re.findall(start, text)):
        raise JoulelabError(f"{variable} is set in a way that cannot be edited safely. Make it one quoted string.")
    return found


def assigned(text: str, variable: str) -> list[str]:
    """The value of each assignment, without its quotes."""
    return [match.group(2).strip("'\"").replace("\\\n", "") for match in _assignments(text, variable)]


def shell_variable(text: str, variable: str, wanted: Wanted, add: bool, default: str = "") -> str:
    """Removes from every assignment, and with `add`, adds to the last."""
    found = _assignments(text, variable)
    if not found and add and edited(default, wanted) != default:
        return _appended(text, f'{variable}="{edited(default, wanted)}"')
    for match in reversed(found):
        quoted = match.group(2)[:1] in ("'", '"')
        quote, old = (match.group(2)[0], match.group(2)[1:-1]) if quoted else ('"', match.group(2))
        old = old.replace("\\\n", "")
        new = edited(old, wanted, add and match is found[-1])
        if new != old:
            text = text[: match.start(2)] + quote + new + quote + text[match.end(2) :]
    return text


def shell_value(text: str, variable: str, value: str) -> str:
    found = _assignments(text, variable)
    if not found:
        return _appended(text, f'{variable}="{value}"')
    return f'{text[: found[-1].start(2)]}"{value}"{text[found[-1].end(2) :]}'


def with_assignment_of(text: str, variable: str, earlier: str) -> str:
    """Make the variable's last assignment what it is in `earlier`, or remove it if that has none."""
    last, wanted = _assignments(text, variable)[-1], _assignments(earlier, variable)
    if wanted:
        return text[: last.start(2)] + wanted[-1].group(2) + text[last.end(2) :]
    return text[: last.start()] + re.sub(r"\A;?[ \t]*\n?", "", text[last.end() :])


def _lines(text: str, pattern: str, wanted: Wanted) -> str:
    return re.sub(pattern, lambda match: match.group(1) + edited(match.group(2), wanted), text)


def extlinux(text: str, wanted: Wanted) -> str:
    pattern = r"(?im)^([ \t]*append[ \t]+)([^\r\n]*)"
    if not re.search(pattern, text):
        raise JoulelabError("extlinux.conf has no `append` line. Add one with the node's present command line.")
    return _lines(text, pattern, wanted)


def raspberry_pi(text: str, wanted: Wanted) -> str:
    """The firmware reads the first line only."""
    return _lines(text, r"\A()([^\r\n]*)", wanted)


def armbian(text: str, wanted: Wanted) -> str:
    """U-Boot takes the rest of the line as the value, with no quotes."""
    pattern = r"(?m)^(extraargs=)([^\r\n]*)"
    if not re.search(pattern, text) and wanted.present:
        text = _appended(text, "extraargs=")
    return _lines(text, pattern, wanted)


def grub_entry(menu: str, release: str) -> str:
    """The value of GRUB_DEFAULT that starts a release, from the generated menu."""
    entry = re.search(rf"'(gnulinux-{re.escape(release)}-advanced-[\w/.-]+)'", menu)
    if entry is None:
        raise JoulelabError(
            f"GRUB's menu has no entry for kernel {release}. Run update-grub, and check kernel_release."
        )
    submenu = re.search(r"'(gnulinux-advanced-[\w/.-]+)'", menu[: entry.start()])
    return f"{submenu.group(1)}>{entry.group(1)}" if submenu else entry.group(1)
