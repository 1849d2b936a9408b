"""The description beside OpenUSD's own transforms, bindings, physics parser and validators."""

import math
import random
import re
import subprocess

import pytest
from harness import PROGRAM, SHARED, needs_shared, report, rules, simstage
from pytest import approx
from scenes import BODY, at, prim, rotate, write

pytest.importorskip("pxr")
from pxr import Gf, Usd, UsdGeom, UsdPhysics, UsdShade, UsdValidation  # noqa: E402

ROBOTS = SHARED / "corpus/robots"
ENTRIES = (ROBOTS / "entries.txt").read_text().split() if SHARED.is_dir() else []


def random_ops(rng):
    def numbers(count, low, high):
        values = tuple(round(rng.uniform(low, high), 3) for _ in range(count))
        return values if count > 1 else values[0]

    euler = rng.choice(["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])
    rows = ((1, numbers(1, 0, 1), 0, 0), (0, 1, 0, 0), (0.2, 0, -2, 0), (*numbers(3, -1, 1), 1))
    choices = [
        ("double3", "translate", numbers(3, -2, 2)),
        ("float", "translate" + rng.choice("XYZ"), numbers(1, -2, 2)),
        ("float3", "scale", numbers(3, 0.5, 2)),
        ("double", "scale" + rng.choice("XYZ"), numbers(1, -2, -0.5)),
        ("float", "rotate" + rng.choice("XYZ"), numbers(1, -400, 400)),
        ("double3", "rotate" + euler, numbers(3, -180, 180)),
        ("quatd", "orient", (0.5, -0.5, 0.5, 0.5)),
        ("matrix4d", "transform", rows),
    ]
    ops = rng.sample(choices, rng.randint(0, 5))
    order = [rng.choice(["", "", "!invert!"]) + f"xformOp:{name}:s" for _, name, _ in ops]
    # OpenUSD 25.11 negates an inverted scale on one axis, so it cannot be the judge of those.
    order = [re.sub("!invert!(?=xformOp:scale[XYZ])", "", op) for op in order]
    order = ["!resetXformStack!"] * (rng.random() < 0.2) + order
    listed = ", ".join(f'"{name}"' for name in order)
    lines = [f"{kind} xformOp:{name}:s = {value}" for kind, name, value in ops]
    return [*lines, f"uniform token[] xformOpOrder = [{listed}]"]


def test_every_xform_op_places_bodies_and_their_centres_of_mass(tmp_path):
    rng = random.Random(1)
    mass = "float physics:mass = 1; point3f physics:centerOfMass = (1, 2, 3)"
    schemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]
    trees = [
        prim(
            "Xform",
            f"P{i}",
            (),
            *random_ops(rng),
            prim("Xform", "B", schemas, mass, *random_ops(rng)),
        )
        for i in range(150)
    ]
    path = write(tmp_path, *trees, head="metersPerUnit = 0.5")
    stage = Usd.Stage.Open(str(path))
    bodies = report("inspect", path, "--physics")["bodies"]
    assert len(bodies) == 150
    for name, body in bodies.items():
        matrix = UsdGeom.Xformable(stage.GetPrimAtPath(name)).ComputeLocalToWorldTransform(0)
        pose = body["pose"]
        centre = Gf.Vec3d(pose["position"]) + Gf.Vec3d(
            rotate(pose["orientation"], body["centre_of_mass"])
        )
        assert pose["position"] == approx(list(matrix.ExtractTranslation() / 2), abs=1e-6)
        assert list(centre) == approx(list(matrix.Transform(Gf.Vec3d(1, 2, 3)) / 2), abs=1e-5)


def test_an_inverted_scale_on_one_axis_divides(tmp_path):
    ops = (
        "double xformOp:scaleZ = 4; double3 xformOp:translate = (1, 2, 8);"
        ' uniform token[] xformOpOrder = ["!invert!xformOp:scaleZ", "xformOp:translate"]'
    )
    path = write(tmp_path, prim("Xform", "B", ["PhysicsRigidBodyAPI"], ops))
    assert report("inspect", path, "--physics")["bodies"]["/B"]["pose"]["position"] == [1, 2, 2]


def test_materials_are_bound_as_usdshade_binds_them(tmp_path):
    rng = random.Random(2)

    def bindings(leaf):
        for purpose in rng.sample(["", ":physics"], rng.randint(0, 2)):
            strength = rng.choice(["weakerThanDescendants", "strongerThanDescendants"])
            target = f"</M{rng.randrange(6)}>"
            if rng.random() < 0.4:
                member = rng.choice([leaf, "/M0"])
                own = leaf.rsplit("/", 2)[0] + ".collection:c"
                yield f"rel material:binding:collection{purpose}:c = [<{own}>, {target}]"
                members[own] = member
            else:
                yield f'rel material:binding{purpose} = {target} (bindMaterialAs = "{strength}")'

    members = {}
    api = ["MaterialBindingAPI"]
    scene = [prim("Material", f"M{i}", ["PhysicsMaterialAPI"]) for i in range(6)]
    for i in range(100):
        leaf = f"/A{i}/B/C"
        inner = prim("Cube", "C", [*api, "PhysicsCollisionAPI"], *bindings(leaf))
        lines = [prim("Xform", "B", api, inner, *bindings(leaf)), *bindings(leaf)]
        included = f"rel collection:c:includes = <{members.get(f'/A{i}.collection:c', leaf)}>"
        scene.append(prim("Xform", f"A{i}", [*api, "CollectionAPI:c"], included, *lines))
    path = write(tmp_path, *scene)
    stage = Usd.Stage.Open(str(path))
    colliders = report("inspect", path, "--physics")["colliders"]
    assert len(colliders) == 100
    for name, collider in colliders.items():
        bound = UsdShade.MaterialBindingAPI(stage.GetPrimAtPath(name)).ComputeBoundMaterial(
            "physics"
        )[0]
        assert collider["material"] == (str(bound.GetPath()) if bound else None), name


def same_turn(ours, theirs):
    theirs = Gf.Quatd(theirs).GetNormalized()
    return abs(Gf.Dot(Gf.Quatd(*ours), theirs)) == approx(1, abs=1e-6)


def compare_freedom(ours, limit, drive, unit):
    if limit is not None and limit.enabled:
        assert [ours["low"], ours["high"]] == approx(
            [limit.lower * unit, limit.upper * unit], rel=1e-6
        )
    else:
        assert ours["low"] is None and ours["high"] is None
    assert ("drive" in ours) == (drive is not None and drive.enabled)
    if "drive" in ours:
        found = [ours["drive"][key] for key in ("stiffness", "damping", "position", "velocity")]
        gains = [drive.stiffness / unit, drive.damping / unit]
        assert found == approx(
            [*gains, drive.targetPosition * unit, drive.targetVelocity * unit], rel=1e-6
        )
        assert (ours["drive"]["type"] == "acceleration") == drive.acceleration
        assert ours["drive"]["max_force"] == (
            None if drive.forceLimit > 1e37 else approx(drive.forceLimit)
        )


def compare_joint(ours, theirs):
    assert ours["bodies"] == [str(theirs.body0) or None, str(theirs.body1) or None]
    for side, frame in enumerate(ours["frames"]):
        assert frame["position"] == approx(
            list(getattr(theirs, f"localPose{side}Position")), abs=1e-5
        )
        assert same_turn(frame["orientation"], getattr(theirs, f"localPose{side}Orientation"))
    if ours["type"] in ("revolute", "prismatic"):
        ((axis, freedom),) = ours["freedoms"].items()
        assert axis[-1] == str(theirs.axis)[-1]
        compare_freedom(freedom, theirs.limit, theirs.drive, math.pi / 180 if "rot" in axis else 1)
    elif ours["type"] == "generic":
        limits, drives = (
            {str(pair.first).split(".")[-1].lower(): pair.second for pair in pairs}
            for pairs in (theirs.jointLimits, theirs.jointDrives)
        )
        locked = {axis for axis, limit in limits.items() if limit.lower > limit.upper}
        assert len(ours["freedoms"]) == 6 - len(locked)
        for axis, freedom in ours["freedoms"].items():
            compare_freedom(
                freedom, limits.get(axis.lower()), drives.get(axis.lower()), math.pi / 180
            )


def mass_information(collider):
    """What OpenUSD asks of an engine, in closed form, for the shapes that these robots weigh."""
    information = UsdPhysics.RigidBodyAPI.MassInformation()
    body = collider
    while not body.HasAPI(UsdPhysics.RigidBodyAPI):
        body = body.GetParent()
    cache = UsdGeom.XformCache()
    world = Gf.Transform(cache.GetLocalToWorldTransform(collider))
    scale = world.GetScale()
    moments = Gf.Vec3d(1)
    if collider.IsA(UsdGeom.Cube):
        x, y, z = scale * collider.GetAttribute("size").Get()
        volume = x * y * z
        moments = Gf.Vec3d(y * y + z * z, x * x + z * z, x * x + y * y) * volume / 12
    elif collider.IsA(UsdGeom.Mesh):
        volume = 1  # Every body with a mesh states its own mass and inertia.
    else:
        r = collider.GetAttribute("radius").Get() * scale[0]
        is_capsule = collider.IsA(UsdGeom.Capsule)
        h = collider.GetAttribute("height").Get() * scale[0] if is_capsule else 0
        rod, ends = math.pi * r * r * h, 4 / 3 * math.pi * r**3
        volume = rod + ends
        moments *= rod * (3 * r * r + h * h) / 12 + ends * (0.4 * r * r + h * h / 4 + 3 * h * r / 8)
        axis = "XYZ".index(collider.GetAttribute("axis").Get()) if is_capsule else 0
        moments[axis] = rod * r * r / 2 + ends * 0.4 * r * r
    frame = cache.GetLocalToWorldTransform(body).RemoveScaleShear()
    local = world.GetMatrix().RemoveScaleShear() * frame.GetInverse()
    information.volume = volume
    information.inertia = Gf.Matrix3f(Gf.Vec3f(moments))
    information.centerOfMass = Gf.Vec3f(0)
    information.localPos = Gf.Vec3f(local.ExtractTranslation())
    information.localRot = Gf.Quatf(local.ExtractRotationQuat())
    return information


def tensor(moments, axes):
    columns = [rotate(axes, unit) for unit in ((1, 0, 0), (0, 1, 0), (0, 0, 1))]
    pairs = [(i, j) for i in range(3) for j in range(3)]
    return [sum(m * c[i] * c[j] for m, c in zip(moments, columns, strict=True)) for i, j in pairs]


@needs_shared
@pytest.mark.parametrize("entry", ENTRIES)
def test_robots_agree_with_the_physics_parser(entry):
    ours = report("inspect", ROBOTS / entry, "--physics")
    stage = Usd.Stage.Open(str(ROBOTS / entry))
    # OpenUSD's mass computation does not look into instances.
    with Usd.EditContext(stage, stage.GetSessionLayer()):
        while instances := [each for each in stage.Traverse() if each.IsInstance()]:
            for instance in instances:
                instance.SetInstanceable(False)
    seen = {"bodies": set(), "joints": set(), "colliders": set()}
    for kind, (paths, found) in UsdPhysics.LoadUsdPhysicsFromRange(stage, ["/"]).items():
        for path, theirs in zip(map(str, paths), found, strict=True):
            if str(kind).endswith("Shape"):
                seen["colliders"].add(path)
            elif str(kind).endswith("Joint"):
                seen["joints"].add(path)
                compare_joint(ours["joints"][path], theirs)
            elif str(kind).endswith("RigidBody"):
                seen["bodies"].add(path)
                body = ours["bodies"][path]
                assert body["pose"]["position"] == approx(list(theirs.position), abs=1e-5)
                assert same_turn(body["pose"]["orientation"], theirs.rotation)
                api = UsdPhysics.RigidBodyAPI(stage.GetPrimAtPath(path))
                mass, moments, centre, axes = api.ComputeMassProperties(mass_information)
                # OpenUSD takes moments below 1e-5 for "not given"; a gripper's fingers have such.
                stated = UsdPhysics.MassAPI(api.GetPrim())
                if stated and 0 < stated.GetDiagonalInertiaAttr().Get().GetLength() < 1e-5:
                    moments = stated.GetDiagonalInertiaAttr().Get()
                assert body["mass"] == approx(mass, rel=1e-5), path
                assert body["centre_of_mass"] == approx(list(centre), abs=1e-5), path
                wanted = tensor(moments, (axes.real, *axes.imaginary))
                assert tensor(body["inertia"], body["principal_axes"]) == approx(
                    wanted, abs=1e-4 * max(moments)
                ), path
    assert seen == {key: set(ours[key]) for key in seen}


def faults_of(path):
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    errors = UsdValidation.ValidationContext(validators).Validate(Usd.Stage.Open(str(path)))
    return [error.GetErrorAsString() for error in errors]


def test_random_mechanisms_pass_the_validators_of_usdchecker(tmp_path):
    exchange = PROGRAM.parent / "tests/test_physics_exchange"
    subprocess.run([exchange, tmp_path], check=True, capture_output=True)
    files = sorted(tmp_path.iterdir())
    assert len(files) == 40
    for file in files:
        assert faults_of(file) == [], file


def test_an_oval_collider_is_exported_as_its_hull_and_says_so(tmp_path):
    egg = write(tmp_path, prim("Sphere", "Egg", BODY, at((0, 0, 0), (0.1, 0.2, 0.3))))
    exported = tmp_path / "egg.usda"
    assert rules(report("convert", egg, "--physics", "-o", exported)) == ["physics/approximated"]
    assert faults_of(exported) == []
    (body,) = report("inspect", exported, "--physics")["bodies"].values()
    assert body["mass"] == approx(4000 / 3 * math.pi * 0.1 * 0.2 * 0.3, rel=1e-6)


@needs_shared
@pytest.mark.parametrize("entry", ENTRIES[1:2] + ENTRIES[5:8])
def test_an_exported_robot_is_valid_and_moves_as_the_original(tmp_path, entry):
    simstage("convert", ROBOTS / entry, "--physics", "-o", tmp_path / "robot.usdz")
    assert faults_of(tmp_path / "robot.usdz") == []
    before, after = (
        report("run", path, "--ground", "--seconds", 0.3)["bodies"].values()
        for path in (ROBOTS / entry, tmp_path / "robot.usdz")
    )
    for first, second in zip(before, after, strict=True):
        assert second["position"] == approx(first["position"], abs=1e-4)
