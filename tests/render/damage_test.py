"""A stage of everything, with numbers replaced at random, gives findings or a picture: no crash."""

import random
import re

import pytest
from harness import PROJECT, report
from PIL import Image

SAMPLE = (PROJECT / "tests/render/everything.usda").read_text()
NUMBERS = list(re.compile(r"(?<=[ (\[])-?\d+(\.\d+)?").finditer(SAMPLE, SAMPLE.index("\n")))
WHOLE = ["0", "-1", "1", "2", "3", "7", "100", "2147483647"]
REAL = [*WHOLE, "nan", "inf", "-inf", "1e38", "-1e29", "1e14", "1e-38", "1e-9"]


def draw(folder, text, status):
    (folder / "a.usda").write_text(text)
    Image.new("RGBA", (3, 2), (200, 100, 250, 180)).save(folder / "a.png")
    report("inspect", "a.usda", status=status, cwd=folder)
    outputs = "-o=out.png", "--depth=d.png", "--normals=n.png", "--instances=i.png"
    view = random.Random(text).choice(["--camera=/Eye", "--sheet", "--frames=0:1"])
    options = "--size=24", "--samples=1", "--show=colliders,joints,mass", view
    return report("render", "a.usda", *outputs, *options, status=status, cwd=folder)


def test_the_sample_is_sound(tmp_path):
    assert draw(tmp_path, SAMPLE, 0)["findings"] == []


@pytest.mark.parametrize("seed", range(24))
def test_damage(tmp_path, seed):
    rng = random.Random(seed)
    text = SAMPLE
    for match in sorted(rng.sample(NUMBERS, 12), key=lambda it: -it.start()):
        whole = re.match(r" *(int|bool)", SAMPLE[SAMPLE.rfind("\n", 0, match.start()) + 1 :])
        text = text[: match.start()] + rng.choice(WHOLE if whole else REAL) + text[match.end() :]
    result = draw(tmp_path, text, None)
    assert bool(list(tmp_path.glob("out*.png"))) or not result["ok"]
    assert all(finding["hint"] for finding in result["findings"])
