"""The engine's warnings, each with its place and its cause."""

from provoking import assert_finding
from scenes import box, made_of, material, run, slab


def test_a_solve_that_ends_near_its_solution_is_a_warning(tmp_path):
    lines = made_of("Glue"), "vector3f physics:velocity = (1, 0, 0)"
    sliding = box("A", (0, 0, 0.1), (0.2, 0.2, 0.2), *lines, turn=(10, 20, 30))
    floor = slab("Floor", (0, 0, -0.5), (40, 40, 1), made_of("Glue"))
    glue = material("Glue", 30, 30, 0, "float newton:torsionalFriction = 0.001")
    result = run(tmp_path, 0.01, glue, floor, sliding)
    words = "the contact with /Floor has a residual of"
    assert_finding(result, "engine/unconverged", words, "scene.usda", 'Cube "A"', "/A")
