"""How simstage says what is wrong."""

from dataclasses import dataclass
from typing import Literal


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


class UsageError(Error, ValueError):
    """The call asks for something impossible."""


def refusal(message: str, hint: str, rule: str = "usage/argument") -> UsageError:
    """The error for a call that this package refuses before the library sees it."""
    return UsageError([Finding(rule, "error", message, hint, "/", "", 0, 0, 1)])
