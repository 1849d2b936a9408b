"""Editing one layer, so that saving changes only the bytes of what was edited."""

import os
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from . import _native
from ._arguments import Path, optional_path
from ._findings import refusal
from ._session import Function, Resource, Session

ESCAPES = {ord("\\"): "\\\\", ord('"'): '\\"', ord("\n"): "\\n", ord("\t"): "\\t"}
ESCAPES = {code: f"\\x{code:02x}" for code in [*range(32), 127]} | ESCAPES


class Usda(str):
    """A value that is spelt in usda already, such as `Usda("{ int a = 1 }")`."""


def spell_asset(path: str) -> str:
    if "@" not in path:
        return f"@{path}@"
    escaped = path.replace("@@@", "\\@@@")
    return f"@@@{escaped}@@@"


def spell(value: object, is_array: bool | None, is_asset: bool) -> str:
    """Where `is_array` is not known, a list is an array, and so is a NumPy array of rows."""
    if isinstance(value, np.ndarray | np.generic):
        is_array = value.ndim > 1 if is_array is None else is_array
        value = value.tolist()

    if isinstance(value, Usda):
        return str(value)
    if isinstance(value, os.PathLike) or (isinstance(value, str) and is_asset):
        return spell_asset(os.fspath(value))
    if isinstance(value, str):
        return f'"{value.translate(ESCAPES)}"'
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return repr(value)
    if not isinstance(value, list | tuple):
        hint = "Give a number, a str, a path, a sequence of those, or Usda(text)."
        raise refusal(f"a {type(value).__name__} is no value of USD", hint)

    items: Iterable[object] = value
    inside = ", ".join(spell(it, False, is_asset) for it in items)
    is_array = isinstance(value, list) if is_array is None else is_array
    return f"[{inside}]" if is_array else f"({inside})"


class Document(Resource):
    """Made by `edit`. Only `save` writes. Each edit is one step of `undo`.

    A path may lead into a variant, as in "/Robot{grip=soft}Hand.size". Missing prims on the way
    are added as overs.
    """

    def _call(self, function: Function, /, **keywords: Any) -> None:
        self._session.call(function, document=self._handle.capsule, **keywords)

    def save(self, file: Path | None = None) -> None:
        """By default over the file that was opened, unless that has changed since."""
        self._call(_native.document_save, file=optional_path(file))

    def define(self, prim: str, type: str | None = None) -> None:
        self._call(_native.document_define, prim=prim, type=type)

    def remove(self, path: str) -> None:
        """Removes a prim, a variant or a property."""
        self._call(_native.document_remove, path=path)

    def set(self, attribute: str, value: object, *, type: str | None = None) -> None:
        """Sets a default. An attribute that is new to the layer needs a `type`, such as "float3".

        With no type, a tuple is a vector, a list is an array, and a pathlib.Path is an asset.
        """
        is_array = type.endswith("[]") if type else None
        is_asset = bool(type and type.removesuffix("[]").endswith("asset"))
        text = spell(value, is_array, is_asset)
        self._call(_native.document_set, attribute=attribute, type=type, value=text)

    def set_metadata(self, path: str, key: str, value: object) -> None:
        """Of the layer ("/"), a prim or a property. None removes it."""
        text = None if value is None else spell(value, None, False)
        self._call(_native.document_set_metadata, path=path, key=key, value=text)

    def connect(self, property: str, target: str, *, type: str | None = None) -> None:
        """Makes `target` its only one. A new property needs a `type`: "rel", or an attribute's."""
        self._call(_native.document_connect, property=property, target=target, type=type)

    def apply_schema(self, prim: str, schema: str) -> None:
        self._call(_native.document_apply_schema, prim=prim, schema=schema)

    def add_arc(
        self,
        prim: str,
        arc: Literal["references", "payload", "inherits", "specializes", "subLayers"],
        *,
        asset: Path | None = None,
        target: str | None = None,
    ) -> None:
        """The new arc is weaker than those in its own list."""
        file = optional_path(asset)
        self._call(_native.document_add_arc, prim=prim, arc=arc, asset=file, target=target)

    def select_variant(self, prim: str, variant_set: str, variant: str) -> None:
        self._call(
            _native.document_select_variant, prim=prim, variant_set=variant_set, variant=variant
        )

    def undo(self) -> None:
        """Takes back the last edit, to the byte."""
        self._call(_native.document_undo)


def edit(file: Path) -> Document:
    """Opens one layer for editing. A binary layer stays binary."""
    session = Session()
    return Document(session, session.call(_native.document_open, file=os.fsencode(file)))
