"""The prims of a stage, and their composed values."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._arguments import Array
from ._session import Function, ReadOnly

if TYPE_CHECKING:
    from ._stage import Stage

TEXTS = ("string", "token", "asset", "pathExpression")
INTEGERS = {"bool": np.bool_, "uint64": np.uint64} | dict.fromkeys(
    ["uchar", "int", "uint", "int64", "int2", "int3", "int4"], np.int64
)


def item_shape(scalar: str) -> tuple[int, ...]:
    """The shape of one value of a type such as "point3f"."""
    if scalar.startswith("quat"):
        return (4,)
    found = re.search(r"\D([234])[dfh]?$", scalar)
    if not found:
        return ()
    return (int(found[1]),) * (2 if scalar.startswith(("matrix", "frame")) else 1)


class Prim(ReadOnly):
    """Made by `stage[path]`. Values are as authored: in the stage's units, with angles in degrees.

    A `time` is a time code. Without one, defaults are read and all that is animated is ignored.
    """

    _advice = ": use simstage.edit to change a file"

    stage: Stage
    path: str

    def __init__(self, stage: Stage, path: str) -> None:
        vars(self).update(stage=stage, path=path)

    def _call(self, function: Function, /, **keywords: Any) -> Any:
        return self.stage._call(function, prim=self.path, **keywords)

    def _texts(self, what: str, name: str = "", time: float | None = None) -> list[str]:
        return list(self._call(_native.prim_texts, what=what, property=name, time=time))

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def type(self) -> str:
        """Empty where it has none."""
        return str(self._call(_native.prim_describe)[1])

    @property
    def in_scene(self) -> bool:
        """Whether it and its ancestors are active, loaded and defined."""
        return bool(self._call(_native.prim_describe)[2])

    @property
    def parent(self) -> Prim | None:
        return Prim(self.stage, self.path.rpartition("/")[0] or "/") if self.name else None

    @property
    def children(self) -> list[Prim]:
        return [Prim(self.stage, it) for it in self._call(_native.prim_walk)]

    def descendants(self, schema: str | None = None) -> list[Prim]:
        """All under it, depth first; or only those that have a schema."""
        found = self._call(_native.prim_walk, descend=True, schema=schema)
        return [Prim(self.stage, it) for it in found]

    @property
    def schemas(self) -> list[str]:
        """Its API schemas."""
        return self._texts("schemas")

    def has_schema(self, schema: str) -> bool:
        """Whether its type is or derives from `schema`, or it has that API schema."""
        return bool(self._call(_native.prim_has_schema, schema=schema))

    @property
    def properties(self) -> list[str]:
        """The names of those that are authored."""
        return self._texts("properties")

    def property_type(self, name: str) -> str | None:
        """Such as "point3f[]" or "rel". None where it is neither authored nor in a schema."""
        found: str | None = self._call(_native.prim_property_type, property=name)
        return found

    def __contains__(self, name: str) -> bool:
        return self.property_type(name) is not None

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(f"{self.path} has no property {name!r}")
        return self.get(name)

    def get(self, name: str, *, time: float | None = None) -> Any:
        """A number, a str, a NumPy array or a list of str; None where a single value is absent.

        A relationship gives its targets. A quaternion is w, x, y, z.
        """
        spelt = self.property_type(name)
        if spelt is None:
            return None
        if spelt == "rel":
            return self.targets(name)

        scalar = spelt.removesuffix("[]")
        items: Any
        if scalar in TEXTS:
            items = self._texts("texts", name, time)
        elif scalar in INTEGERS:
            memory = self._call(_native.prim_numbers, what="integers", property=name, time=time)
            items = np.frombuffer(memory, np.int64).astype(INTEGERS[scalar], copy=False)
            items = items.reshape(-1, *item_shape(scalar))
        else:
            memory = self._call(_native.prim_numbers, what="numbers", property=name, time=time)
            items = np.frombuffer(memory).reshape(-1, *item_shape(scalar))

        if spelt != scalar:
            return items
        if len(items) == 0:
            return None
        return items[0].item() if isinstance(items[0], np.generic) else items[0]

    def times(self, attribute: str) -> Array:
        """The time codes of an attribute's samples."""
        return np.frombuffer(self._call(_native.prim_numbers, what="times", property=attribute))

    def targets(self, name: str) -> list[str]:
        """The paths of a relationship's targets, or of an attribute's connections."""
        return self._texts("targets", name)

    def metadata(self, key: str, *, of: str | None = None) -> str | float | None:
        """Of the prim, or `of` one of its properties. The root has that of the stage."""
        found: str | float | None = self._call(_native.prim_metadata, key=key, property=of)
        return found

    def world_matrix(self, *, time: float | None = None) -> Array:
        """As OpenUSD lays a matrix out, with the translation in the last row."""
        matrix = np.zeros((4, 4))
        self._call(_native.prim_world_matrix, time=time, out=matrix)
        return matrix

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Prim) and (self.stage, self.path) == (other.stage, other.path)

    def __hash__(self) -> int:
        return hash(self.path)

    def __repr__(self) -> str:
        return f"<Prim {self.path}>"
