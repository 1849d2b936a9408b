"""Rendering small stages through a camera for which pixels follow from geometry.

It looks down from z = 10 and sees -2 to 2 in x and y, at 16 pixels to the metre.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import report, rules
from PIL import Image
from shapes import mesh, moved, prim, write_stage

SIZE = 64
CAMERA = prim(
    "Camera",
    "Eye",
    'token projection = "orthographic"',
    "float horizontalAperture = 40\nfloat verticalAperture = 40",
    moved(0, 0, 10),
)
RED, GREEN, BLUE, WHITE, BLACK = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (0, 0, 0)
DOME = prim("DomeLight", "Sky")
ST = 'texCoord2f[] primvars:st = [(0, 0), (1, 0), (1, 1), (0, 1)] (interpolation = "vertex")'


def linear(codes):
    value = np.asarray(codes) / 255
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


@dataclass
class Picture:
    folder: Path
    result: dict

    @property
    def pixels(self):
        return linear(Image.open(self.folder / "out.png").convert("RGB"))

    def at(self, x, y, values=None):
        """The mean of the four pixels around a point of the world."""
        values = self.pixels if values is None else values
        row, column = round(SIZE / 2 - 16 * y), round(SIZE / 2 + 16 * x)
        return values[row - 1 : row + 1, column - 1 : column + 1].mean(axis=(0, 1))

    def legend(self, name):
        return json.loads((self.folder / f"{name}.legend.json").read_text())


def draw(folder, *prims, options=(), findings=(), metadata=""):
    """With the stage's own lights as they are, on black."""
    file = write_stage(folder, CAMERA, *prims, metadata=metadata)
    usual = {"--camera": "/Eye", "--lights": "stage", "--exposure": 0, "--background": "000000"}
    usual |= {"--size": SIZE, "-o": "out.png"} | dict(options)
    words = [f"{name}={value}" for name, value in usual.items() if value is not None]
    result = report("render", file, *words, cwd=folder)
    assert rules(result) == list(findings), result["findings"]
    return Picture(folder, result)


def square(*lines, name="It", half=1, z=0, x=0):
    corners = [(x - half, -half, z), (x + half, -half, z), (x + half, half, z), (x - half, half, z)]
    return mesh(corners, [range(4)], *lines, name=name)


def bound(name="Look"):
    return f"rel material:binding = </{name}>"


def shader(name, kind, *lines):
    return prim("Shader", name, f'uniform token info:id = "{kind}"', *lines)


def material(*inputs, name="Look", nodes=()):
    """Black, and with no gloss, unless the inputs say otherwise."""
    usual = {"inputs:diffuseColor": "color3f {} = (0, 0, 0)", "inputs:ior": "float {} = 1"}
    rest = [line.format(key) for key, line in usual.items() if key not in " ".join(inputs)]
    return prim(
        "Material",
        name,
        f"token outputs:surface.connect = </{name}/Surface.outputs:surface>",
        shader("Surface", "UsdPreviewSurface", *inputs, *rest),
        *nodes,
    )


def glowing(colour, *inputs, name="Look"):
    return material(f"color3f inputs:emissiveColor = {colour}", *inputs, name=name)


def matte(colour, *inputs, name="Look"):
    return material(f"color3f inputs:diffuseColor = {colour}", *inputs, name=name)
