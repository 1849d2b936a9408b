"""What a camera sees of a running world."""

import struct
import zlib
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ._arguments import Array
from ._readings import Pose
from ._session import ReadOnly

# The type of each image, and the shape of one of its pixels.
IMAGES: dict[str, tuple[type, tuple[int, ...]]] = {
    "color": (np.uint8, (3,)),
    "depth": (np.float32, ()),
    "normals": (np.float32, (3,)),
    "classes": (np.uint32, ()),
    "instances": (np.uint32, ()),
}

# The layout of sst_camera_view.
VIEW = np.dtype(
    [
        ("position", np.float64, 3),
        ("orientation", np.float64, 4),
        ("orthographic", bool),
        ("focal_length", np.float64),
        ("centre", np.float64, 2),
        ("legend", np.uint64),
    ],
    align=True,
)


class Picture(ReadOnly):
    """Images by row and column, from the top left. All but `color` are 0 where nothing is seen.

    The camera looks down its -z, with y up. In perspective, a point (x, y, z) in its axes is seen
    at `centre + focal_length * (x, -y) / -z`.
    """

    color: NDArray[np.uint8]  # sRGB.
    depth: NDArray[np.float32]  # Metres along the camera's axis.
    normals: NDArray[np.float32]  # In world axes.
    classes: NDArray[np.uint32]  # Indices of `class_names`.
    instances: NDArray[np.uint32]  # Indices of `instance_paths`.

    class_names: tuple[str, ...]
    instance_paths: tuple[str, ...]
    pose: Pose
    orthographic: bool
    focal_length: Array
    centre: Array

    def __init__(
        self,
        images: dict[str, NDArray[Any]],
        view: NDArray[Any],
        class_names: tuple[str, ...],
        instance_paths: tuple[str, ...],
    ) -> None:
        vars(self).update(
            images,
            class_names=class_names,
            instance_paths=instance_paths,
            pose=Pose(view["position"], view["orientation"]),
            orthographic=bool(view["orthographic"].any()),
            focal_length=view["focal_length"][()],
            centre=view["centre"],
        )

    def __getattr__(self, name: str) -> NoReturn:
        if name in IMAGES:
            raise AttributeError(f"{name} was not drawn: add it to the `images` of render")
        raise AttributeError(f"a Picture has no attribute {name!r}")

    def png(self) -> bytes:
        """The colour as a file. The pictures of many worlds stand side by side."""
        pixels = self.color if self.color.ndim == 3 else np.hstack(list(self.color))
        height, width, _ = pixels.shape
        rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))  # Each starts with no filter.
        chunks = [
            b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),
            b"IDAT" + zlib.compress(rows.tobytes()),
            b"IEND",
        ]
        return b"\x89PNG\r\n\x1a\n" + b"".join(
            struct.pack(">I", len(it) - 4) + it + struct.pack(">I", zlib.crc32(it)) for it in chunks
        )

    def _repr_png_(self) -> bytes | None:
        return self.png() if "color" in vars(self) else None
