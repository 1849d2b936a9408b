"""Random layers that refer to each other through every kind of arc.

Each spec prepends an API schema with a name of its own, so the composed list of a prim shows the
order of all its opinions.
"""

import itertools
import random

ROOTS, CHILDREN, VARIANTS = "ABC", "ab", "xy"
FILES = ["root", "sub", "one", "two"]
ARCS = ["references", "payload", "inherits", "specializes", "variants", "relocates", "instances"]


class Author:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count()
        self.arcs = self.random.sample(ARCS, self.random.randint(2, 4))

    def uses(self, arc, chance):
        return arc in self.arcs and self.random.random() < chance

    def path(self, roots=ROOTS):
        depth = self.random.choice([0, 0, 1])
        return "/" + "/".join([self.random.choice(roots), *self.random.choices(CHILDREN, k=depth)])

    def metadata(self, file, root):
        """Arcs lead to later files and later root prims, so that they form no cycle."""
        lines = [f'prepend apiSchemas = ["S{next(self.numbers)}"]']
        files, roots = FILES[max(file + 1, 2) :], ROOTS[ROOTS.index(root) + 1 :]
        for arc in ["references", "payload"]:
            targets = [f"@{name}.usda@<{self.path()}>" for name in files]
            targets += [f"<{self.path(roots)}>"] if roots else []
            if targets and self.uses(arc, 0.3):
                offset = self.random.choice(["", "", " (offset = 8; scale = 2)"])
                edit = self.random.choice(["prepend", "append", ""])
                lines.append(f"{edit} {arc} = {self.random.choice(targets)}{offset}")
        for arc in ["inherits", "specializes"]:
            if roots and self.uses(arc, 0.25):
                lines.append(f"prepend {arc} = <{self.path(roots)}>")
        if self.uses("variants", 0.35):
            lines.append(f'variants = {{ string v = "{self.random.choice(VARIANTS)}" }}')
        if self.uses("instances", 0.2):
            lines.append("instanceable = true")
        return lines

    def body(self, file, root, depth, in_variant=False):
        metadata, lines = self.metadata(file, root), []
        if self.random.random() < 0.4:
            lines.append(f"double x.timeSamples = {{ 1: {next(self.numbers)} }}")
        if self.random.random() < 0.3 and "instances" not in self.arcs:
            lines.append(f"prepend rel r = <{self.path(root + ROOTS)}>")
        for name in self.random.sample(CHILDREN, 2) if depth < 2 else []:
            if self.random.random() < 0.4 / (1 + 2 * depth):
                specifier = self.random.choice(["def", "over"])
                lines.append(f'{specifier} "{name}" {self.body(file, root, depth + 1, in_variant)}')
        if not in_variant and self.uses("variants", 0.3):
            metadata.append('prepend variantSets = "v"')
            variants = [f'"{name}" {self.body(file, root, depth, True)}' for name in VARIANTS]
            lines.append('variantSet "v" = {\n' + "\n".join(variants) + "\n}")
        return "(\n" + "\n".join(metadata) + "\n) {\n" + "\n".join(lines) + "\n}"

    def layer(self, file):
        header = ["subLayers = [@sub.usda@ (offset = 4)]"] if file == 0 else []
        if self.uses("relocates", 0.5):
            root = self.random.choice(ROOTS)
            target = self.random.choice([f"/{root}/moved", f"/{root}/b/a", f"/{root}/b", ""])
            header.append(f"relocates = {{ </{root}/a>: <{target}> }}")
        prims = [
            f'{self.random.choice(["def", "def", "over", "class"])} "{root}" '
            + self.body(file, root, 0)
            for root in ROOTS
            if self.random.random() < 0.85
        ]
        return "#usda 1.0\n(\n" + "\n".join(header) + "\n)\n" + "\n".join(prims) + "\n"


class KitAuthor(Author):
    """Kits whose parts inherit or specialize their own siblings, often from inside a variant."""

    def __init__(self, seed):
        super().__init__(seed)
        self.arcs = ["specializes", "variants", self.random.choice(["inherits", "references"])]

    def part(self, root, name, nesting=0):
        metadata, lines = [f'prepend apiSchemas = ["S{next(self.numbers)}"]'], []
        later = "abc"["abc".index(name) + 1 :]
        for arc in ["inherits", "specializes"]:
            if later and self.uses(arc, 0.2 + 0.3 * nesting):
                metadata.append(f"prepend {arc} = </{root}/{self.random.choice(later)}>")
        if nesting < 2 and self.uses("variants", 0.5):
            metadata += [f'variantSets = "v{nesting}"', f'variants = {{ string v{nesting} = "x" }}']
            variant = self.part(root, name, nesting + 1)
            lines.append(f'variantSet "v{nesting}" = {{\n"x" {variant}\n}}')
        return "(\n" + "\n".join(metadata) + "\n) {\n" + "\n".join(lines) + "\n}"

    def body(self, file, root, depth, in_variant=False):
        metadata = self.metadata(file, root)
        parts = [
            f'def "{name}" {self.part(root, name)}' for name in "abc" if self.random.random() < 0.6
        ]
        return "(\n" + "\n".join(metadata) + "\n) {\n" + "\n".join(parts) + "\n}"

    def path(self, roots=ROOTS):
        return "/" + self.random.choice(roots)

    def uses(self, arc, chance):
        return super().uses(arc, 1.5 * chance)


def write_graph(folder, seed, kind=Author):
    author = kind(seed)
    for file, name in enumerate(FILES):
        (folder / f"{name}.usda").write_text(author.layer(file))
    return folder / "root.usda"
