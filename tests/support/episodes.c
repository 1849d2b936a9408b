#include "support/episodes.h"

#include "base/map.h"
#include "sim/scene/dofs.h"
#include "sim/world/world.h"

#define BOX(name, place, more)                                                                     \
    "def Cube \"" name "\" (apiSchemas = [\"PhysicsRigidBodyAPI\", \"PhysicsCollisionAPI\", "      \
    "\"PhysxContactReportAPI\"]) {\n double size = 0.2\n double3 xformOp:translate = " place "\n"  \
    " uniform token[] xformOpOrder = [\"xformOp:translate\"]\n" more "}\n"

// clang-format off
const char workshop[] =
    "(upAxis = \"Z\"\n metersPerUnit = 1\n timeCodesPerSecond = 1)\n"
    "def Plane \"Ground\" (apiSchemas = [\"PhysicsCollisionAPI\"]) {}\n"
    BOX("Cart", "(0, 0, 0.5)", "")
    BOX("Arm", "(0, 0, 0.8)", "")
    BOX("Hand", "(0.3, 0, 0.8)", "")
    BOX("Load", "(0.3, 0.25, 0.8)", "")
    BOX("Resting", "(2, 0, 0.1)", "")
    BOX("Falling", "(2.05, 0, 0.9)", "vector3f physics:angularVelocity = (30, 10, 0)\n")
    "def PhysicsPrismaticJoint \"Rail\" (apiSchemas = [\"PhysicsDriveAPI:linear\"]) {\n"
    " rel physics:body1 = </Cart>\n point3f physics:localPos0 = (0, 0, 0.5)\n"
    " float physics:lowerLimit = -1\n float physics:upperLimit = 1\n"
    " float drive:linear:physics:stiffness = 4000\n float drive:linear:physics:damping = 600\n"
    " float drive:linear:physics:targetPosition.timeSamples = {0: 0, 1: 0.5}\n}\n"
    "def PhysicsRevoluteJoint \"Shoulder\" {\n uniform token physics:axis = \"Z\"\n"
    " rel physics:body0 = </Arm>\n rel physics:body1 = </Cart>\n"
    " point3f physics:localPos1 = (0, 0, 0.3)\n}\n"
    "def PhysicsSphericalJoint \"Wrist\" {\n"
    " rel physics:body0 = </Arm>\n rel physics:body1 = </Hand>\n"
    " point3f physics:localPos0 = (0.15, 0, 0)\n point3f physics:localPos1 = (-0.15, 0, 0)\n}\n"
    "def PhysicsFixedJoint \"Grip\" {\n float physics:breakForce = 150\n"
    " rel physics:body0 = </Hand>\n rel physics:body1 = </Load>\n"
    " point3f physics:localPos0 = (0, 0.25, 0)\n}\n";
// clang-format on

static uint64_t mix(uint64_t hash, const void *data, size_t size)
{
    return sst_hash_pair(hash, sst_hash_bytes(data, size));
}

uint64_t digest(sst_world *world)
{
    uint64_t hash = 0;
    for (sst_quantity quantity = 0; quantity < SST_QUANTITIES; quantity++) {
        double values[MOST_NUMBERS];
        size_t size = sst_world_size(world, quantity);
        assert_true(size <= MOST_NUMBERS);
        assert_int_equal(sst_world_read(world, quantity, values, size), SST_OK);
        hash = mix(hash, values, size * sizeof *values);
    }

    size_t count;
    const sst_contact *contacts = sst_world_contacts(world, &count);
    hash = mix(hash, contacts, count * sizeof *contacts);
    const sst_event *events = sst_world_events(world, &count);
    for (size_t i = 0; i < count; i++) {
        hash = mix(hash + events[i].kind, &events[i].time, sizeof(double));
    }
    return hash;
}

void choose_action(sst_world *world, uint64_t *seed, random_action *chosen)
{
    const sst_dof_table *dofs = sst_dofs_of(world->runtime);
    for (size_t i = 0; i < dofs->all.count; i++) {
        double position = random_between(seed, -0.3, 0.3);
        chosen->positions[i] = dofs->actuators.items[i] == SST_NONE ? position : 0;
    }

    size_t actuators = sst_world_size(world, SST_CONTROLS);
    for (size_t i = 0; i < actuators; i++) {
        chosen->controls[i] = random_between(seed, -1, 1);
    }
    chosen->action = (sst_action){.positions = {chosen->positions, dofs->all.count},
                                  .controls = {chosen->controls, actuators}};
}

uint64_t play(sst_world *world, uint64_t seed, int rounds)
{
    uint64_t hash = digest(world);
    for (int i = 0; i < rounds; i++) {
        random_action chosen;
        choose_action(world, &seed, &chosen);
        assert_int_equal(sst_world_act(world, &chosen.action), SST_OK);
        sst_world_run(world, sst_world_time(world) + 0.02);
        hash = sst_hash_pair(hash, digest(world));
    }
    return hash;
}
