"""Random layers, made through OpenUSD's own interface so that they owe nothing to our grammar."""

import random
import struct

from pxr import Gf, Sdf

NAMES = ["a", "b2", "_c", "Größe", "def", "None", "rel", "車輪"]
CHARACTERS = "ab '\"\\\n\t@#{}()<>`é車"
TUPLES = {"2": 2, "3": 3, "4": 4}
TYPES = [
    *[
        "bool",
        "uchar",
        "int",
        "uint",
        "int64",
        "uint64",
        "half",
        "float",
        "double",
        "timecode",
        "string",
        "token",
        "asset",
    ],
    *(f"{base}{size}" for base in ("int", "half", "float", "double") for size in TUPLES),
    *[
        "point3f",
        "normal3h",
        "color4d",
        "texCoord2f",
        "quath",
        "quatf",
        "quatd",
        "matrix2d",
        "matrix3d",
        "frame4d",
    ],
]
INTEGERS = {"uchar": (0, 8), "int": (1, 31), "uint": (0, 32), "int64": (1, 63), "uint64": (0, 64)}


class Author:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.layer = Sdf.Layer.CreateAnonymous(".usda")

    def sometimes(self, chance=0.25):
        return self.random.random() < chance

    def text(self):
        return "".join(self.random.choices(CHARACTERS, k=self.random.randint(0, 8)))

    def integer(self, signed, bits):
        size = self.random.getrandbits(self.random.choice([2, 7, bits]))
        return -size - 1 if signed and self.sometimes(0.5) else size

    def real(self):
        any_float = struct.unpack("f", struct.pack("I", self.random.getrandbits(32) & 0xFEFFFFFF))
        usual = [0.0, -0.0, 1.0, self.random.randint(-200, 200), self.random.uniform(-9, 9)]
        return self.random.choice([*usual, round(self.random.random(), 3), *any_float])

    def item(self, name):
        kind = Sdf.ValueTypeNames.Find(name).type.pythonClass
        if name in INTEGERS:
            return self.integer(*INTEGERS[name])
        if name in ("string", "token"):
            return self.text()
        if name == "asset":
            return Sdf.AssetPath(self.random.choice(["", "./a b.png", "a@b.usd", "é/x.usd"]))
        if name == "bool":
            return self.sometimes(0.5)
        if kind is None or name == "timecode":
            return self.real()
        if name.startswith("quat"):
            return kind(*(self.real() for _ in range(4)))
        count = kind.dimension if isinstance(kind.dimension, int) else kind.dimension[0] ** 2
        if name.startswith("int"):
            return kind(*(self.integer(1, 31) for _ in range(count)))
        return kind(*(float(self.real()) for _ in range(count)))

    def value(self, name):
        if self.sometimes(0.05):
            return Sdf.ValueBlock()
        if not name.endswith("[]"):
            return self.item(name)
        # Long arrays, and those of few distinct items, are packed in other ways in usdc.
        pool = [self.item(name[:-2]) for _ in range(self.random.choice([2, 40]))]
        items = self.random.choices(pool, k=self.random.choice([0, 1, 3, 40]))
        return Sdf.ValueTypeNames.Find(name).type.pythonClass(items)

    def dictionary(self, depth=0):
        makers = [self.text, self.real, lambda: Gf.Vec3f(1, 2, self.real())]
        makers += [lambda: self.dictionary(depth + 1)] if depth < 2 else []
        names = [*NAMES, "with space"] if depth else NAMES
        keys = self.random.sample(names, self.random.randint(0, 3))
        return {key: self.random.choice(makers)() for key in keys}

    def path(self):
        return Sdf.Path("/" + "/".join(self.random.choices(NAMES, k=self.random.randint(1, 3))))

    def offset(self):
        return Sdf.LayerOffset(self.random.choice([0, -2.5]), self.random.choice([1, 0.1]))

    def edit(self, editor, make):
        edits = ["prependedItems", "appendedItems", "deletedItems"]
        for name in self.random.choice([[], [], [], ["explicitItems"], edits[:1], edits]):
            getattr(editor, name).append(make())

    def property(self, prim, name):
        if self.sometimes():
            spec = Sdf.RelationshipSpec(prim, name, custom=self.sometimes())
            self.edit(spec.targetPathList, self.path)
        else:
            kind = self.random.choice(TYPES) + self.random.choice(["", "[]"])
            variability = self.random.choice([Sdf.VariabilityVarying, Sdf.VariabilityUniform])
            type_name = Sdf.ValueTypeNames.Find(kind)
            spec = Sdf.AttributeSpec(prim, name, type_name, variability, self.sometimes())
            if self.sometimes(0.8):
                spec.default = self.value(kind)
            # OpenUSD's Python cannot set a sample to a time code.
            for _ in range(self.random.choice([0, 0, 3 * (kind != "timecode")])):
                self.layer.SetTimeSample(
                    spec.path, self.random.randint(-8, 8) / 4, self.value(kind)
                )
            self.edit(spec.connectionPathList, lambda: self.path().AppendProperty("outputs:x"))
        if self.sometimes():
            spec.customData, spec.documentation = self.dictionary(), self.text()

    def prim(self, prim, depth):
        for name in self.random.sample([*NAMES, "ns:a", "ns:deep:b"], self.random.randint(0, 5)):
            self.property(prim, name)
        if self.sometimes():
            prim.customData, prim.comment, prim.active = self.dictionary(), self.text(), False
        self.edit(prim.referenceList, lambda: Sdf.Reference("a.usd", self.path(), self.offset()))
        self.edit(prim.payloadList, lambda: Sdf.Payload("", self.path(), self.offset()))
        self.edit(prim.inheritPathList, self.path)
        self.edit(prim.specializesList, self.path)
        if depth < 3 and self.sometimes():
            variants = Sdf.VariantSetSpec(prim, "look")
            prim.variantSelections["look"] = "1st"
            for name in ("1st", "b-side"):
                self.prim(Sdf.VariantSpec(variants, name).primSpec, depth + 2)
        self.children(prim, depth + 1)

    def children(self, parent, depth):
        for name in self.random.sample(NAMES, self.random.randint(depth == 0, max(3 - depth, 0))):
            specifier = self.random.choice(
                [Sdf.SpecifierDef, Sdf.SpecifierOver, Sdf.SpecifierClass]
            )
            self.prim(
                Sdf.PrimSpec(parent, name, specifier, self.random.choice(["", "Mesh"])), depth
            )


def random_layer(seed):
    author = Author(seed)
    author.children(author.layer, 0)
    author.layer.customLayerData = author.dictionary()
    if author.sometimes():
        author.layer.subLayerPaths = ["a.usd", "b c.usd"]
        author.layer.subLayerOffsets[1] = author.offset()
    return author.layer
