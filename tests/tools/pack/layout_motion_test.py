"""A scene does the same after `convert --layout`, whatever its units and its up axis were."""

import math
import shutil

import numpy as np
import pytest
from harness import PROJECT, report, rules, simstage
from layout_scenes import Scene
from layouts import LAYOUTS, assert_same_asset, convert, program, refusal, to_z_up, tree, write
from PIL import Image
from pxr import Gf, Usd, UsdGeom

BODY = 'prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]'


def assert_moves_alike(source, result, *options, tolerance=1e-4):
    turn = to_z_up(Usd.Stage.Open(str(source)))
    before, after = (report("run", it, *options) for it in (source, result))
    assert after["bodies"].keys() == before["bodies"].keys()
    for path, body in before["bodies"].items():
        moved = after["bodies"][path]
        assert moved["mass"] == pytest.approx(body["mass"], rel=1e-5)
        assert moved["position"] == pytest.approx(turn @ body["position"], abs=tolerance), path
        assert moved["velocity"] == pytest.approx(turn @ body["velocity"], abs=10 * tolerance), path
    for path, joint in before["joints"].items():
        assert after["joints"][path]["position"] == pytest.approx(joint["position"], abs=tolerance)
    return before, after


@pytest.mark.parametrize("seed", range(18))
def test_a_random_scene_moves_the_same_way(tmp_path, seed):
    scene, source = Scene(seed), tmp_path / "scene.usda"
    source.write_text(scene.text())
    for layout in LAYOUTS:
        result = convert(source, layout)
        options = ("--seconds", 0.4, "--watch", "/World/Ray.ray_distance")
        runs = assert_moves_alike(source, result, *options)
        distances = [it["ports"]["/World/Ray.ray_distance"] for it in runs]
        assert distances[1] == pytest.approx(distances[0]) and 1.5 < distances[0] < 3.5

        stages = [Usd.Stage.Open(str(it)) for it in (source, result)]
        for path, value in scene.in_si.items():
            assert stages[1].GetAttributeAtPath(path).Get() == pytest.approx(value, rel=1e-5), path
        for stage in stages:
            stage.SetEditTarget(stage.GetSessionLayer())
            stage.GetPrimAtPath("/World/Mover").GetVariantSet("size").SetVariantSelection("b")
        assert_same_asset(*stages)


def hinge(more, schemas=""):
    return f"""def Sphere "Ball" ({BODY}) {{\ndouble radius = 10\n}}
        def PhysicsRevoluteJoint "Hinge" (prepend apiSchemas = [{schemas}]) {{
            rel physics:body1 = </World/Ball>\n{more}\n}}"""


def test_an_acceleration_drive_from_centimetres_reaches_its_target(tmp_path):
    drive = "drive:angular:physics"
    settings = f"""uniform token {drive}:type = "acceleration"\nfloat {drive}:stiffness = 20
        float {drive}:damping = 2\nfloat {drive}:targetPosition = 90"""
    result = convert(write(tmp_path, hinge(settings, '"PhysicsDriveAPI:angular"')))
    joints = report("run", result, "--seconds", 1)["joints"]
    assert joints["/World/Hinge"]["position"] == pytest.approx(math.pi / 2, abs=0.01)


# In centimetres and grams: the prim's type, what it authors, and the first attribute's value in SI.
CARRIED = [
    ("PhysicsScene", "float physxScene:frictionOffsetThreshold = 4", 0.04),
    ("PhysicsScene", "float physxScene:frictionCorrelationDistance = 4", 0.04),
    ("Xform", "float physxRigidBody:maxContactImpulse = 4", 4e-5),
    ("Xform", "float physxRigidBody:contactSlopCoefficient = 4", 0.04),
    ("Xform", "float physxRigidBody:sleepThreshold = 4", 4e-4),
    ("Xform", "float physxRigidBody:maxAngularVelocity = 4", 4),
    ("Xform", "float physxRigidBody:maxLinearVelocity = 3.4028235e38", 3.4028235e38),
    ("Xform", "int physxRigidBody:maxDepenetrationVelocity = 4", 0.04),
    ("Xform", "float physxContactReport:threshold = 4", 4e-5),
    ("Mesh", "float physxConvexHullCollision:minThickness = 4", 0.04),
    ("Mesh", "float physxTriangleMeshCollision:weldTolerance = 4", 0.04),
    ("Mesh", "float physxSDFMeshCollision:sdfMargin = 4", 4),
    ("Xform", "vector3f physxSurfaceVelocity:surfaceVelocity = (4, 0, 0)", (0.04, 0, 0)),
    ("Xform", "vector3f physxForce:force = (4, 0, 0)", (0.04, 0, 0)),
    ("Xform", "vector3f physxForce:torque = (4, 0, 0)", (4, 0, 0)),
    (
        "Xform",
        'float3 physxForce:torque = (4, 0, 0); token physxForce:mode = "force"',
        (4e-7, 0, 0),
    ),
    ("Material", "float physxMaterial:compliantContactStiffness = 4", 0.004),
    (
        "Material",
        "float physxMaterial:compliantContactDamping = 4; "
        "bool physxMaterial:compliantContactAccelerationSpring = 1",
        4,
    ),
    ("PhysicsRevoluteJoint", "float physxLimit:angular:stiffness = 4", 4e-7),
    ("PhysicsRevoluteJoint", "float physxLimit:angular:bounceThreshold = 4", 4),
    ("PhysicsPrismaticJoint", "float physxLimit:linear:bounceThreshold = 4", 0.04),
    (
        "PhysicsRevoluteJoint",
        "float physxDrivePerformanceEnvelope:angular:speedEffortGradient = 4",
        4e7,
    ),
    ("PhysicsDistanceJoint", "float physxPhysicsDistanceJoint:springStiffness = 4", 0.004),
    ("PhysicsDistanceJoint", "float physics:maxDistance = -1", -1),
    ("PhysicsRevoluteJoint", "float[] physxTendon:cord:gearing = [4]", [0.04]),
    ("PhysicsPrismaticJoint", "float[] physxTendon:cord:gearing = [4]", [4]),
    ("PhysicsRevoluteJoint", "float physxTendon:cord:restLength = 4", 0.04),
    ("Xform", "float physxTendon:cord:gearing = 4", 4),
    ("Xform", "float physxCharacterController:stepOffset = 4", 0.04),
    ("Xform", "float physxVehicleEngine:peakTorque = -1", -1),
    ("Xform", "float2 physxVehicleTire:lateralStiffnessGraph = (2, 4)", (2, 4e-5)),
    ("Xform", "float physxVehicleSuspension:travelDistance = 4", 0.04),
    ("Material", "float physxDeformableBodyMaterial:youngsModulus = 4", 0.4),
    ("PhysxParticleSystem", "float particleContactOffset = 4", 0.04),
    ("PhysicsRevoluteJoint", "float newton:armature = 4", 4e-7),
    ("PhysicsPrismaticJoint", "double mjc:frictionloss = 4", 4e-5),
    ("Mesh", "double[] mjc:solimp = [0.9, 0.95, 4]", [0.9, 0.95, 0.04]),
    ("Xform", "float lunco:spawnLift = 4", 0.04),
    ("Xform", "half3 xformOp:translate = (1001, 0, 0)", (10.01, 0, 0)),
    ("Camera", "float4[] clippingPlanes = [(0, 0, 1, 4)]", [(0, 0, 1, 0.04)]),
    ("Xform", "float inputs:height = 4", 4),
    ("Xform", "float3[] normals = [(0, 0, 1)]", [(0, 0, 1)]),
]


def test_what_is_only_carried_is_converted_as_its_schema_says(tmp_path):
    prims = [
        f'def {kind} "P{i}" {{\n{text}\n}}'.replace("; ", "\n")
        for i, (kind, text, _) in enumerate(CARRIED)
    ]
    stage = Usd.Stage.Open(str(convert(write(tmp_path, "\n".join(prims), kilograms=0.001))))
    for i, (_, text, wanted) in enumerate(CARRIED):
        value = stage.GetAttributeAtPath(f"/World/P{i}.{text.split()[1]}").Get()
        np.testing.assert_allclose(np.array(value), wanted, rtol=1e-6, err_msg=text)


def test_fallbacks_that_depend_on_the_unit_are_written_out(tmp_path):
    prims = """def Cube "Blocked" {\ndouble size = None\n}
        def PhysxPhysicsRackAndPinionJoint "Rack" {\n}
        def SphereLight "Old" {\nfloat radius = 20\n}
        def PhysicsRevoluteJoint "Hinge" (prepend apiSchemas = ["PhysxTendonAxisAPI:cord"]) {\n}"""
    stage = Usd.Stage.Open(str(convert(write(tmp_path, prims))))
    for path, wanted in [
        ("Blocked.size", 0.02),
        ("Rack.physics:ratio", 100),
        ("Old.radius", 0.2),
        ("Hinge.physxTendon:cord:gearing", [0.01]),
    ]:
        np.testing.assert_allclose(stage.GetAttributeAtPath(f"/World/{path}").Get(), wanted, 1e-6)
    assert not stage.GetAttributeAtPath("/World/Old.inputs:radius").HasAuthoredValue()


def test_a_picture_stays_the_same(tmp_path):
    sky = PROJECT / "tests/tools/pack/cart/paint.png"
    prims = f"""def Sphere "Ball" {{\ndouble radius = 30\n}}
        def DomeLight_1 "Sky" {{
            asset inputs:texture:file = @{sky}@\nfloat inputs:intensity = 0.3\n}}
        def SphereLight "Lamp" {{
            bool inputs:normalize = 1\nfloat inputs:intensity = 60000
            double3 xformOp:translate = (60, 60, 60)
            uniform token[] xformOpOrder = ["xformOp:translate"]\n}}
        def Camera "Eye" {{
            double3 xformOp:translate = (0, 0, 200)
            uniform token[] xformOpOrder = ["xformOp:translate"]\n}}"""
    source = write(tmp_path, prims, up="Y")
    result = convert(source)
    pictures = []
    for scene in (source, result):
        picture = scene.with_suffix(".png")
        simstage("render", scene, "--camera", "/World/Eye", "--size", "32x24", "-o", picture)
        pictures.append(np.asarray(Image.open(picture), dtype=float))
    assert pictures[0].std() > 10 and np.abs(pictures[1] - pictures[0]).mean() < 2
    assert Usd.Stage.Open(str(result)).GetAttributeAtPath("/World/Sky.poleAxis").Get() == "Y"


def test_what_is_stated_in_the_worlds_axes_is_turned(tmp_path):
    prims = """float3[] extentsHint = [(-1, -2, -3), (4, 5, 6)]
        def Xform "Body" {
            int physxRigidBody:lockedPosAxis = 3
            bool physxForce:worldFrameEnabled = 1
            vector3f physxForce:force = (1, 2, 3)
            vector3f physxSurfaceVelocity:surfaceVelocity = (1, 2, 3)\n}
        def Scope "Kinds" {\ndef Cone "Tree" {\n}\n}
        def PointInstancer "Forest" {
            rel prototypes = [</World/Kinds/Tree>, </Rock>]
            int[] protoIndices = [0, 1]
            point3f[] positions = [(1, 2, 3), (4, 5, 6)]\n}"""
    source = write(tmp_path, prims, metres=1, up="Y", roots='over "Rock" {\ndef Cone "Tip" {\n}\n}')
    before, after = (Usd.Stage.Open(str(it)) for it in (source, convert(source)))
    for path, wanted in [
        (".extentsHint", [(-1, -6, -2), (4, 3, 5)]),
        ("/Body.physxRigidBody:lockedPosAxis", 5),
        ("/Body.physxForce:force", (1, -3, 2)),
        ("/Body.physxSurfaceVelocity:surfaceVelocity", (1, 2, 3)),
    ]:
        np.testing.assert_array_equal(after.GetAttributeAtPath(f"/World{path}").Get(), wanted)

    def placements(stage):
        forest = UsdGeom.PointInstancer(stage.GetPrimAtPath("/World/Forest"))
        world = forest.ComputeLocalToWorldTransform(0)
        return [it * world for it in forest.ComputeInstanceTransformsAtTime(0, 0)]

    turn = Gf.Matrix4d().SetRotate(Gf.Rotation((1, 0, 0), 90))
    wanted = [it * turn for it in placements(before)]
    np.testing.assert_allclose(placements(after), wanted, atol=1e-12)
    assert not after.GetAttributeAtPath("/Rock/Tip.xformOpOrder").HasAuthoredValue()


@pytest.mark.parametrize("steering", ["skid", "ackermann"])
def test_a_vehicle_drives_the_same_way_with_z_up(tmp_path, steering):
    rover = f"""def "Rover" (
            references = @{PROJECT}/library/vessels/rovers/rover.usda@
            variants = {{string steering = "{steering}"}}) {{
            point3f physics:centerOfMass = (0.1, -0.1, 0.2)
            float3 physics:diagonalInertia = (50, 70, 30)
            double3 xformOp:translate = (0, 0.55, 0)
            float xformOp:rotateY = 30
            uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateY"]\n}}"""
    source = write(tmp_path, rover, metres=1, up="Y")
    result = convert(source)
    controls = ("--set", "/World/Rover.throttle=1", "--set", "/World/Rover.steer=0.4")
    before, _ = assert_moves_alike(source, result, "--ground", "--seconds", 2, *controls)
    assert np.linalg.norm(before["bodies"]["/World/Rover"]["position"]) > 1
    assert_same_asset(*(Usd.Stage.Open(str(it)) for it in (source, result)))


def test_a_program_gets_the_same_numbers_through_its_wires(tmp_path):
    folder = shutil.copytree(PROJECT / "examples/hover", tmp_path / "hover")
    source = folder / "hover.usda"
    error = refusal(source)
    assert (error["rule"], error["file"]) == ("layout/program", str(folder / "hover_test.rhai"))
    assert "position_y" in (folder / "hover_test.rhai").read_text().split("\n")[error["line"] - 1]

    (folder / "hover_test.rhai").write_text("// position_y and world_pos(me) are not used.\n")
    bodies = report("run", convert(source), "--seconds", 5)["bodies"]
    assert bodies["/World/Drone"]["position"] == pytest.approx([0, 0, 3], abs=0.01)


def ball(more):
    return f'def Sphere "Ball" ({BODY}) {{\n{more}\n}}'


OWN = "</World/Ball.outputs:"


def test_wires_from_reactions_and_frames_carry_the_same_numbers(tmp_path):
    scene = f"""def Sphere "Weight" ({BODY}) {{
            def Xform "Mark" {{
                double3 xformOp:translate = (0, 2, 7)
                uniform token[] xformOpOrder = ["xformOp:translate"]\n}}
            double3 xformOp:translate = (0, 9, 0)
            uniform token[] xformOpOrder = ["xformOp:translate"]\n}}
        def PhysicsFixedJoint "Mount" {{
            point3f physics:localPos0 = (0, 9, 0)
            rel physics:body1 = </World/Weight>\n}}
        """ + ball(
        """float inputs:force_x.connect = </World/Mount.outputs:reaction_force_y>
        float inputs:torque_x.connect = </World/Weight/Mark.outputs:position_z>"""
    )
    source = write(tmp_path, scene, metres=1, up="Y")
    before, after = (
        report("run", it, "--seconds", 1)["bodies"]["/World/Ball"]
        for it in (source, convert(source))
    )
    for key in ("velocity", "angular_velocity"):
        assert after[key][0] == pytest.approx(before[key][0]) and before[key][0] > 1e-3


@pytest.mark.parametrize(
    "prims, rule, cause",
    [
        (program("fn on_tick(me) { world_pos(me)[1] }"), "program", "world_pos"),
        (program('fn on_tick(me) { set(me, "force_z", 1) }'), "program", "force_z"),
        (program('fn on_tick(me) { get(me, "yaw") }'), "program", "yaw"),
        (program("fn f(me, a) { me.get(`velocity_${a}`) }"), "program", "velocity_"),
        (program("fn f(me, port) { get(parent(me), port) }"), "program", "computed"),
        (program('fn f() { cmd("MoveEntity", #{}) }'), "program", "MoveEntity"),
        (program('fn f() { query("QueryUsdPrim", #{}) }'), "program", "QueryUsdPrim"),
        (tree('<drive_to target="0;0;-5"/>'), "program", "drive_to"),
        (tree('<GetPort name="position_y" result="{y}"/>'), "program", "position_y"),
        ('string lunco:param:port = "angvel_y"', "program", "angvel_y"),
        (ball(f"float inputs:force_x.connect = {OWN}pitch>"), "up-axis", "pitch"),
        (
            ball(f"float inputs:force_x.connect = [{OWN}velocity_y>, {OWN}velocity_z>]"),
            "up-axis",
            "sign",
        ),
        (
            'def Xform "Wheel" (prepend apiSchemas = ["PhysxVehicleWheelAPI"]) {\n}',
            "up-axis",
            "PhysX",
        ),
        (ball("float physxRigidBody:reach = 3"), "unknown-dimension", "reach"),
        (ball("float studio:width = 3"), "unknown-dimension", "studio:width"),
        ('def MjcTendon "Cord" {\ndouble mjc:stiffness = 3\n}', "unknown-dimension", "stiffness"),
        ('def PhysicsJoint "Free" {\nfloat physxJoint:armature = 3\n}', "unknown-dimension", "two"),
    ],
)
def test_what_cannot_be_converted_is_refused(tmp_path, prims, rule, cause):
    error = refusal(write(tmp_path, prims, up="Y"))
    assert error["rule"] == f"layout/{rule}" and cause in error["message"]
    assert error["file"].endswith("scene.usda") and error["line"] >= 9 and error["hint"]
    convert(write(tmp_path, prims, metres=1, up="Z"))


def test_a_fault_in_a_variant_that_is_not_selected_is_refused_too(tmp_path):
    sets = 'variantSets = "v"\nvariants = {string v = "a"}'
    variants = '"a" {\n}\n"b" {\nfloat physics:reach = 1\n}'
    prim = f'def Xform "A" ({sets}) {{\nvariantSet "v" = {{\n{variants}\n}}\n}}'
    assert refusal(write(tmp_path, prim))["rule"] == "layout/unknown-dimension"


def test_harmless_names_are_not_refused(tmp_path):
    script = """fn on_tick(me) { let force_y = input("position_y"); print("roll call");
        get(me, "velocity") + get(me, "position_x") + get(me, "force_local_y") }"""
    convert(write(tmp_path, program(script), up="Y"))
    convert(write(tmp_path, tree('<drive_to target="/World/Goal"/>'), up="Y"))


def test_a_custom_attribute_keeps_its_number_with_a_warning(tmp_path):
    source = write(tmp_path, ball("custom float studio:width = 3\nfloat studio:nothing = 0"))
    result = tmp_path / "out/result.usda"
    converted = report("convert", source, "--layout", "isaac-prop", "-o", result)
    assert rules(converted) == ["layout/number-kept"]
    assert Usd.Stage.Open(str(result)).GetAttributeAtPath("/World/Ball.studio:width").Get() == 3
