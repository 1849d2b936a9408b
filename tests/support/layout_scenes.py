"""Seeded random scenes, written in any units and with either up axis.

A scene is drawn in SI. Each number is then written in the stage's units by the dimension that its
schema states, which is given here and owes nothing to simstage's own table.
"""

import random

LENGTH, MASS, FORCE, TORQUE, NONE = (1, 0), (0, 1), (1, 1), (2, 1), (0, 0)
BODY = '"PhysicsRigidBodyAPI", "PhysicsMassAPI"'


class Scene:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.metres = self.random.choice([0.01, 0.001, 0.0254, 0.3048, 1, 10])
        self.kilograms = self.random.choice([1, 0.001, 0.45359237])
        self.up = "Y" if seed % 3 else "Z"
        self.lines = []
        self.path = []
        self.in_si = {}  # By the path of an attribute that no turn changes.

    def between(self, low, high):
        return self.random.uniform(low, high)

    def vector(self, size):
        return tuple(self.between(-size, size) for _ in range(3))

    def in_units(self, value, dimension):
        unit = self.metres ** dimension[0] * self.kilograms ** dimension[1]
        return tuple(it / unit for it in value) if isinstance(value, tuple) else value / unit

    def add(self, text):
        self.lines.append(text)

    def open(self, kind, name, schemas="", more=""):
        applied = f"prepend apiSchemas = [{schemas}]\n" if schemas else ""
        self.add(f'def {kind} "{name}" ({applied}{more}) {{')
        self.path.append(name)

    def close(self):
        self.add("}")
        self.path.pop()

    def set(self, declaration, value, dimension=NONE):
        self.add(f"{declaration} = {self.in_units(value, dimension)}")
        if not isinstance(value, tuple):
            self.in_si["/" + "/".join(self.path) + "." + declaration.split()[-1]] = value

    def animate(self, declaration, values, dimension):
        samples = ", ".join(
            f"{6 * i}: {self.in_units(it, dimension)}" for i, it in enumerate(values)
        )
        self.add(f"{declaration}.timeSamples = {{{samples}}}")

    def place(self, position, turned=True):
        self.set("double3 xformOp:translate", position, LENGTH)
        self.set("float3 xformOp:rotateXYZ", self.vector(180 if turned else 0))
        self.add('uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateXYZ"]')

    def shape(self):
        kind = self.random.choice(["Cube", "Sphere", "Capsule", "Cylinder"])
        self.open(kind, "Shape", '"PhysicsCollisionAPI"')
        for name in {"Cube": ["size"], "Sphere": ["radius"]}.get(kind, ["radius", "height"]):
            self.set(f"double {name}", self.between(0.1, 0.2), LENGTH)
        self.close()

    def body(self, name, position, turned=False):
        """Leaves the prim open."""
        self.open("Xform", name, BODY)
        self.place(position, turned)
        if self.random.random() < 0.5:
            self.set("float physics:density", self.between(300, 900), (-3, 1))
        else:
            self.set("float physics:mass", self.between(1, 3), MASS)
            self.set("point3f physics:centerOfMass", self.vector(0.03), LENGTH)
            moments = tuple(self.between(0.02, 0.03) for _ in range(3))
            self.set("float3 physics:diagonalInertia", moments, TORQUE)
        self.shape()

    def joint(self, name, slides, position, schemas=""):
        """A body on a joint to the world. Leaves the joint open."""
        self.body(f"{name}Body", position)
        self.close()
        self.open("PhysicsPrismaticJoint" if slides else "PhysicsRevoluteJoint", name, schemas)
        self.add(f"rel physics:body1 = </World/{name}Body>")
        self.add(f'uniform token physics:axis = "{self.random.choice("XYZ")}"')
        self.set("point3f physics:localPos0", position, LENGTH)

    def driven(self, name, slides, position):
        axis = "linear" if slides else "angular"
        schemas = ("PhysicsDriveAPI", "PhysicsJointStateAPI", "PhysxJointAxisAPI")
        self.joint(name, slides, position, ", ".join(f'"{it}:{axis}"' for it in schemas))
        travel, reach = (LENGTH, 0.3) if slides else (NONE, 60)
        effort, inertia = (FORCE, MASS) if slides else (TORQUE, TORQUE)
        kind = self.random.choice(["force", "acceleration"])
        gain = inertia if kind == "force" else NONE
        strength = 1 if slides else {"force": 3e-4, "acceleration": 0.02}[kind]

        drive = f"float drive:{axis}:physics"
        self.add(f'uniform token drive:{axis}:physics:type = "{kind}"')
        self.set(f"{drive}:stiffness", self.between(50, 200) * strength, gain)
        self.set(f"{drive}:damping", self.between(2, 10) * strength, gain)
        self.set(f"{drive}:maxForce", self.between(5, 50) / (1 if slides else 20), effort)
        targets = [self.between(-reach, reach) for _ in range(3)]
        self.animate(f"{drive}:targetPosition", targets, travel)
        self.set("float physics:lowerLimit", -self.between(0.3, 1) * reach, travel)
        self.set("float physics:upperLimit", self.between(0.3, 1) * reach, travel)
        self.set(f"float state:{axis}:physics:velocity", self.between(-reach, reach), travel)
        self.set("float physxJoint:armature", self.between(0.01, 0.05), inertia)
        losses = f"float physxJointAxis:{axis}"
        self.set(f"{losses}:dynamicFrictionEffort", self.between(0, 0.05), effort)
        self.set(f"{losses}:viscousFrictionCoefficient", self.between(0, 1) * strength, inertia)
        self.set(f"{losses}:maxJointVelocity", self.between(2, 6) * reach, travel)
        self.close()

    def mimic(self, name, leader, leader_slides, position):
        slides = self.random.random() < 0.5
        self.joint(name, slides, position, '"PhysxMimicJointAPI:rotX"')
        size = (0.3 if slides else 60) / (0.3 if leader_slides else 60)
        self.add(f"rel physxMimicJoint:rotX:referenceJoint = </World/{leader}>")
        gearing = self.between(-1, 1) * size
        self.set("float physxMimicJoint:rotX:gearing", gearing, (slides - leader_slides, 0))
        self.set("float physxMimicJoint:rotX:offset", self.between(-0.02, 0.02), (slides, 0))
        self.close()

    def rack(self, hinge, position):
        self.joint("Slide", True, position)
        self.close()
        self.open("PhysxPhysicsRackAndPinionJoint", "Rack")
        self.add(f"rel physics:hinge = </World/{hinge}>\nrel physics:prismatic = </World/Slide>")
        self.set("float physics:ratio", self.between(200, 900), (-1, 0))
        self.close()

    def flyer(self, position):
        """A free body with a ray, a thruster, and wires between the world's axes."""
        self.body("Flyer", position, turned=True)
        self.set("vector3f physics:velocity", self.vector(1), LENGTH)
        self.set("vector3f physics:angularVelocity", self.vector(90))
        for port in ("force", "torque"):
            for axis in self.random.sample("xyz", 2):
                source = self.random.choice(["velocity", "angvel", "position"])
                source += "_" + self.random.choice("xyz")
                self.add(f"float inputs:{port}_{axis}.connect = </World/Flyer.outputs:{source}>")
                self.add(f"float lunco:factor:{port}_{axis} = {self.between(-0.02, 0.02)}")
                self.add(f"float lunco:offset:{port}_{axis} = {self.between(-0.1, 0.1)}")
        self.open("Xform", "Thruster", '"LunCoForceActuatorAPI"')
        self.place(self.vector(0.01))
        self.set("float3 lunco:forceActuator:direction", self.vector(1))
        self.set("double lunco:forceActuator:maxForce", self.between(1, 4), FORCE)
        self.add("float inputs:force_command = 100")
        self.close()
        self.open("Xform", "Wheel", '"LunCoTorqueActuatorAPI"')
        self.set("float3 lunco:torqueActuator:axis", self.vector(1))
        self.set("double lunco:torqueActuator:maxTorque", self.between(0.01, 0.1), TORQUE)
        self.add("float inputs:torque_command = 100")
        self.close()
        self.close()

    def floor_and_ray(self):
        """The ray is a Scope, which has no transform by which to be turned."""
        depth = self.between(4, 5)
        self.open("Cube", "Floor", '"PhysicsCollisionAPI"')
        self.set("double size", 4.0, LENGTH)
        self.place((0, -depth, 0) if self.up == "Y" else (0, 0, -depth), turned=False)
        self.close()
        self.open("Scope", "Ray", '"LunCoRaycastAPI"')
        self.add(f'token lunco:raycast:axis = "-{self.up}"')
        self.set("double3 lunco:raycast:offset", self.vector(0.5), LENGTH)
        self.set("float lunco:raycast:maxDistance", 3.6, LENGTH)
        self.close()

    def instances(self):
        """Two falling instances, one with a variant set, and a body on an animated path."""
        for i in range(2):
            self.open("Xform", f"Copy{i}", more="instanceable = true\nreferences = </Part>")
            self.place((6 + 2 * i, 0, 0))
            self.close()
        self.open("Xform", "Mover", BODY, 'variantSets = "size"\nvariants = {string size = "a"}')
        self.add("bool physics:kinematicEnabled = true")
        self.animate(
            "double3 xformOp:translate", [(12, *self.vector(1)[1:]) for _ in "abc"], LENGTH
        )
        self.add('uniform token[] xformOpOrder = ["xformOp:translate"]\nvariantSet "size" = {')
        for variant in "ab":
            radius = self.in_units(self.between(0.1, 0.3), LENGTH)
            self.add(f'"{variant}" {{\ndef Sphere "Ball" {{\ndouble radius = {radius}\n}}\n}}')
        self.add("}")
        self.close()

    def text(self):
        self.add(f'#usda 1.0\n(\ndefaultPrim = "World"\nupAxis = "{self.up}"')
        self.add(f"metersPerUnit = {self.metres}\nkilogramsPerUnit = {self.kilograms}\n)")
        self.add('class "Part" {')
        self.path.append("Part")
        self.body("Body", self.vector(0.2), turned=True)
        self.close()
        self.close()

        self.open("Xform", "World")
        self.open("PhysicsScene", "Scene")
        self.set("vector3f physics:gravityDirection", self.vector(1))
        self.set("float physics:gravityMagnitude", self.between(1, 10), LENGTH)
        self.close()
        self.driven("Hinge", False, (-2, 0.5, 0.3))
        self.driven("Slider", True, (-4, 0.2, 0.6))
        self.driven("Pinion", False, (-6, 0.4, 0.1))
        self.mimic("OfHinge", "Hinge", False, (-8, 0.3, 0.2))
        self.mimic("OfSlider", "Slider", True, (-10, 0.1, 0.5))
        self.rack("Pinion", (-12, 0.6, 0.4))
        self.flyer((3, 0.5, 0.2))
        self.floor_and_ray()
        self.instances()
        self.close()
        return "\n".join(self.lines) + "\n"
