"""How calls cross to the C library, and how long its objects live."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from . import _native
from ._findings import Error, FileError, Finding, InputError, UsageError, refusal

Function = Callable[[object, dict[str, Any]], tuple[int, Any]]
Self = TypeVar("Self", bound="Resource")

# By sst_status. The module itself raises MemoryError and KeyboardInterrupt.
ERRORS = {1: FileError, 2: InputError, 3: UsageError}


class Handle:
    """An object of the library. Its children depend on it, so they are closed before it."""

    def __init__(self, capsule: object, parent: Handle | None = None) -> None:
        self.capsule, self.parent = capsule, parent
        self.children: dict[Handle, None] = {}
        if parent:
            parent.children[self] = None


class Session:
    """Makes the calls on one stage and its worlds, one at a time, and collects their findings.

    Python code can run in the middle of a call: a signal handler, the `write` of sys.stdout, or a
    finaliser. The library is not ready for a second call then, so one is refused or put off.
    """

    def __init__(self, memory_limit: float | None = None) -> None:
        self.findings: list[Finding] = []
        self.lock = threading.RLock()
        self._heard: list[Any] = []
        self._capsule = _native.session_create(self._heard, int(memory_limit or 0))
        self._abandoned: list[Handle] = []
        self._is_busy = self._is_lost = False

    def call(self, function: Function, /, **keywords: Any) -> Any:
        """The result of a function of the native module, or else its exception."""
        with self.lock:
            self._require_idle()
            while self._abandoned:
                self._close_abandoned()
            return self._call(function, keywords)

    def _require_idle(self) -> None:
        if self._is_busy:
            raise refusal(
                "a stage or its worlds cannot be used from inside one of their own calls",
                "In a signal handler, raise an exception or set a flag.",
            )

    def _call(self, function: Function, keywords: dict[str, Any]) -> Any:
        try:
            self._is_busy = True
            status, result = function(self._capsule, keywords)
        except MemoryError:
            self._is_lost = True
            raise
        finally:
            self._is_busy = False
            heard = self._heard.copy()
            self._heard.clear()
            new = [Finding(*fields) for fields in heard]
            self.findings += new
        if status:
            raise ERRORS[status](new)
        return result

    def close(self, handle: Handle) -> None:
        """Closes a handle and its children, unless they have gone with the memory."""
        with self.lock:
            self._require_idle()
            failure = None
            for child in list(handle.children):
                try:
                    self.close(child)
                except Error as error:
                    failure = failure or error

            if not self._is_lost:
                try:
                    self._call(_native.handle_close, {"handle": handle.capsule})
                except Error as error:
                    failure = failure or error
            if handle.parent:
                handle.parent.children.pop(handle, None)
            if failure:
                raise failure

    def abandon(self, handle: Handle) -> None:
        """Closes a handle now if that needs no waiting, and otherwise before the next call."""
        self._abandoned.append(handle)
        if self.lock.acquire(blocking=False):
            try:
                while self._abandoned and not self._is_busy:
                    self.close(self._abandoned.pop())
            finally:
                self.lock.release()

    def _close_abandoned(self) -> None:
        """A recording that cannot be written is no fault of the present call. It is a finding."""
        with contextlib.suppress(Error):
            self.close(self._abandoned.pop())


class ReadOnly:
    """Refuses an assignment to a public attribute, which the library would never hear of."""

    _advice = ""

    def __setattr__(self, name: str, value: object) -> None:
        if name[0] != "_":
            raise AttributeError(f"{name} of a {type(self).__name__} cannot be set{self._advice}")
        object.__setattr__(self, name, value)


class Resource(ReadOnly):
    """What owns a handle. `close`, the end of a `with` or the garbage collector closes it."""

    def __init__(self, session: Session, capsule: object, owner: Resource | None = None) -> None:
        self._session, self._owner = session, owner
        self._handle: Handle = Handle(capsule, None if owner is None else owner._handle)

    @property
    def findings(self) -> list[Finding]:
        """All so far. A stage and its worlds share the list."""
        return self._session.findings

    def close(self) -> None:
        self._session.close(self._handle)

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        if hasattr(self, "_handle"):
            self._session.abandon(self._handle)

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")
