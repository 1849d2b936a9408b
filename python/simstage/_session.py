"""How calls and values cross to the C library."""

import os
import threading
from collections.abc import Callable, Iterable
from typing import Any

from . import _native
from ._findings import FileError, Finding, InputError, UsageError

Path = str | os.PathLike[str]

# By sst_status. The module itself raises MemoryError and KeyboardInterrupt.
ERRORS = {1: FileError, 2: InputError, 3: UsageError}


class Session:
    """Makes the calls on one stage and its worlds, one at a time, and collects their findings."""

    def __init__(self, memory_limit: float | None = None) -> None:
        self.findings: list[Finding] = []
        self.lock = threading.RLock()
        self._heard: list[Any] = []
        self._capsule = _native.session_create(self._heard, int(memory_limit or 0))
        self._is_lost = False

    def call(self, function: Callable[..., tuple[int, Any]], *arguments: Any) -> Any:
        """The result of a function of native.c, or else its exception."""
        with self.lock:
            try:
                status, result = function(self._capsule, *arguments)
            except MemoryError:
                self._is_lost = True
                raise
            finally:
                new = [Finding(*fields) for fields in self._heard]
                self._heard.clear()
                self.findings += new
        if status:
            raise ERRORS[status](new)
        return result

    def close(self, function: Callable[..., tuple[int, Any]], handle: int) -> None:
        """Closes a stage or a world, unless that has gone with the memory."""
        if handle and not self._is_lost:
            self.call(function, handle)


def words(items: Path | Iterable[Path]) -> tuple[int, bytearray, bytes]:
    """Texts as native.c takes them. One alone is not taken for its letters."""
    if isinstance(items, str | os.PathLike):
        items = [items]
    encoded = [os.fsencode(item) for item in items]
    if any(b"\0" in text for text in encoded):
        raise ValueError("embedded null byte")
    return len(encoded), bytearray(8 * len(encoded)), b"".join(text + b"\0" for text in encoded)
