"""How simstage says what is wrong, and how values cross to the C library."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Literal["info", "warning", "error"]
    message: str
    hint: str
    path: str
    file: str
    line: int
    column: int
    count: int

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}" if self.line else self.file
        parts = [place, self.severity, "" if self.path == "/" else self.path, self.message]
        return f"{': '.join(it for it in parts if it)} [{self.rule}]\n  hint: {self.hint}"


class Error(Exception):
    """A call failed. `findings` are those of that call."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        errors = [it for it in self.findings if it.severity == "error"]
        return "\n".join(map(str, errors or self.findings))


class FileError(Error):
    """A path could not be opened or written."""


class InputError(Error):
    """The input has errors, or the simulation diverged."""


class UsageError(Error):
    """The call asks for something impossible."""


class Listener:
    """Collects the findings of the calls on one object."""

    def __init__(self) -> None:
        self.heard: list[Any] = []
        self.findings: list[Finding] = []

    def take(self, outcome: tuple[int, Any]) -> Any:
        """The result of a call, or else its exception."""
        new = [Finding(*it) for it in self.heard]
        self.heard.clear()
        self.findings += new
        if outcome[0]:
            raise (FileError, InputError, UsageError)[outcome[0] - 1](new)
        return outcome[1]


def words(items: Path | Iterable[Path]) -> tuple[int, bytearray, bytes]:
    """Texts as native.c takes them. One alone is not taken for its letters."""
    encoded = [
        os.fsencode(it) for it in ([items] if isinstance(items, str | os.PathLike) else items)
    ]
    if any(b"\0" in it for it in encoded):
        raise ValueError("embedded null byte")
    return len(encoded), bytearray(8 * len(encoded)), b"".join(it + b"\0" for it in encoded)
