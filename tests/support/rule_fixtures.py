"""The fixtures of check's rules, and their shorthand.

In check/rules/*.txt, `== RULE [PROFILE]` starts a fixture, and `-- NAME` one more file of it. «a|b»
is a in the bad form and b in the good one. Text with no header goes inside the default prim, /W.
"""

import re

from harness import PROJECT

HEADER = '#usda 1.0\n(defaultPrim = "W"; upAxis = "Z"; metersPerUnit = 1)\ndef Xform "W" {\n'
SHORTHAND = {
    "TETRA": """point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
        int[] faceVertexCounts = [3, 3, 3, 3]
        int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]""",
    "TRIANGLE": """def Mesh "A" {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
        int[] faceVertexCounts = [3]; int[] faceVertexIndices = [0, 1, 2]""",
    "PATCH": """int uVertexCount = 5; int vVertexCount = 2; int uOrder = 3; int vOrder = 2
        double[] uKnots = [0, 0, 0, 1, 1, 2, 2, 2]; double[] vKnots = [0, 0, 1, 1]
        point3f[] points = [(1, 0, 0), (1, 1, 0), (0, 1, 0), (-1, 1, 0), (-1, 0, 0),
                            (1, 0, 1), (1, 1, 1), (0, 1, 1), (-1, 1, 1), (-1, 0, 1)]""",
    "NORMAL_MAP": """def Shader "A" {
        SURFACE; normal3f inputs:normal.connect = </W/T.outputs:rgb>
        }
        def Shader "T" {
        uniform token info:id = "UsdUVTexture"; float3 outputs:rgb""",
    "SURFACE": 'uniform token info:id = "UsdPreviewSurface"',
    "STRETCH": 'double3 xformOp:scale = (1, 2, 1); token[] xformOpOrder = ["xformOp:scale"]',
    "MASSIVE": 'def Sphere "A" API(PhysicsRigidBodyAPI PhysicsCollisionAPI PhysicsMassAPI) {',
    "HINGE": """BALL("A")
        def PhysicsRevoluteJoint "J" API(PhysicsDriveAPI:angular) {
        rel physics:body1 = </W/A>""",
    r"BALL\((.*?)\)": r"def Sphere \1 API(PhysicsRigidBodyAPI PhysicsCollisionAPI) {}",
    r"MOVE(\(.*?\))": r"double3 xformOp:translate = \1\n"
    'uniform token[] xformOpOrder = ["xformOp:translate"]',
    r"API\((.*?)\)": lambda it: f"(prepend apiSchemas = {it[1].split()})".replace("'", '"'),
    r"\\ufeff": "\ufeff",
}
FIXTURES = [
    tuple(block.split("\n", 1))
    for file in sorted(PROJECT.glob("tests/tools/check/rules/*.txt"))
    for block in re.split("^== ", file.read_text(), flags=re.M)[1:]
]


def write(folder, text, good):
    text = re.sub("«(.*?)[|](.*?)»", r"\2" if good else r"\1", text)
    for short, long in SHORTHAND.items():
        text = re.sub(short, long, text)
    own, *others = re.split("^-- ", text, flags=re.M)
    for other in others:
        name, content = other.split("\n", 1)
        (folder / name).write_text(content)
    (folder / "it.usda").write_text(own if "#usda" in own else f"{HEADER}{own}}}\n")
    return folder / "it.usda"
