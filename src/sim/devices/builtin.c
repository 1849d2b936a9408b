// The table of built-in ports, and which entities have them.
#include "sim/devices/builtin.h"

#include "usd/stage/schemas/schema.h"

// clang-format off
#define XYZ(name, unit, readers, writers, quantity) \
    {name "_x", unit, readers, writers, quantity, 0}, \
    {name "_y", unit, readers, writers, quantity, 1}, \
    {name "_z", unit, readers, writers, quantity, 2}

const sst_port_kind sst_port_kinds[] = {
    XYZ("position", "m", SST_OF_BODY, SST_OF_KINEMATIC, SST_PORT_POSITION),
    {"quat_w", "", SST_OF_BODY, 0, SST_PORT_TURN, 3},
    XYZ("quat", "", SST_OF_BODY, 0, SST_PORT_TURN),
    XYZ("velocity", "m/s", SST_OF_BODY, 0, SST_PORT_VELOCITY),
    {"speed", "m/s", SST_OF_BODY, 0, SST_PORT_SPEED, 0},
    XYZ("angvel", "rad/s", SST_OF_BODY, 0, SST_PORT_SPIN),
    {"yaw", "rad", SST_OF_BODY, 0, SST_PORT_EULER, 0},
    {"pitch", "rad", SST_OF_BODY, 0, SST_PORT_EULER, 1},
    {"roll", "rad", SST_OF_BODY, 0, SST_PORT_EULER, 2},
    XYZ("acceleration", "m/s²", SST_OF_BODY, 0, SST_PORT_ACCELERATION),
    {"acceleration_valid", "", SST_OF_BODY, 0, SST_PORT_ACCELERATION_VALID, 0},
    {"state_valid", "", SST_OF_BODY, 0, SST_PORT_VALID, 0},
    {"piloted", "", SST_OF_BODY, 0, SST_PORT_PILOTED, 0},
    XYZ("force", "N", 0, SST_OF_DYNAMIC, SST_PORT_FORCE),
    XYZ("force_local", "N", 0, SST_OF_DYNAMIC, SST_PORT_OWN_FORCE),
    XYZ("torque", "N m", 0, SST_OF_DYNAMIC, SST_PORT_TORQUE),
    {"mass", "kg", SST_OF_BODY | SST_OF_COLLIDER, SST_OF_DYNAMIC, SST_PORT_MASS, 0},
    {"inertia_xx", "kg m²", SST_OF_BODY, SST_OF_DYNAMIC, SST_PORT_INERTIA, 0},
    {"inertia_yy", "kg m²", SST_OF_BODY, SST_OF_DYNAMIC, SST_PORT_INERTIA, 1},
    {"inertia_zz", "kg m²", SST_OF_BODY, SST_OF_DYNAMIC, SST_PORT_INERTIA, 2},
    XYZ("com", "m", SST_OF_BODY, SST_OF_DYNAMIC, SST_PORT_CENTRE),
    {"contact", "", SST_OF_BODY | SST_OF_COLLIDER, 0, SST_PORT_CONTACT, 0},
    {"contact_force", "N", SST_OF_BODY | SST_OF_COLLIDER, 0, SST_PORT_CONTACT_FORCE, 0},

    {"angle", "rad", SST_OF_HINGE, SST_OF_DRIVEN_HINGE, SST_PORT_JOINT_POSITION, 0},
    {"velocity", "rad/s", SST_OF_HINGE, SST_OF_DRIVEN_HINGE, SST_PORT_JOINT_VELOCITY, 0},
    {"force", "N m", SST_OF_HINGE, SST_OF_DRIVEN_HINGE, SST_PORT_JOINT_FORCE, 0},
    {"displacement", "m", SST_OF_SLIDER, SST_OF_DRIVEN_SLIDER, SST_PORT_JOINT_POSITION, 0},
    {"velocity", "m/s", SST_OF_SLIDER, SST_OF_DRIVEN_SLIDER, SST_PORT_JOINT_VELOCITY, 0},
    {"force", "N", SST_OF_SLIDER, SST_OF_DRIVEN_SLIDER, SST_PORT_JOINT_FORCE, 0},
    {"gap", "m", SST_OF_HINGE | SST_OF_SLIDER, 0, SST_PORT_GAP, 0},

    {"force_command", "N", 0, SST_OF_THRUSTER, SST_PORT_THRUST, 0},
    {"torque_command", "N m", 0, SST_OF_TORQUER, SST_PORT_WHEEL_TORQUE, 0},

    {"ray_distance", "m", SST_OF_RAY, 0, SST_PORT_RAY_DISTANCE, 0},
    {"ray_hit_valid", "", SST_OF_RAY, 0, SST_PORT_RAY_VALID, 0},
    XYZ("ray_hit_position", "m", SST_OF_RAY, 0, SST_PORT_RAY_POINT),
    XYZ("ray_hit_normal", "", SST_OF_RAY, 0, SST_PORT_RAY_NORMAL),
    {"ray_sample_time", "s", SST_OF_RAY, 0, SST_PORT_RAY_TIME, 0},

    {"gravity_accel", "m/s²", SST_OF_PROBE, 0, SST_PORT_GRAVITY, 3},
    XYZ("gravity", "m/s²", SST_OF_PROBE, 0, SST_PORT_GRAVITY),
    XYZ("sun_mount", "", SST_OF_PROBE, 0, SST_PORT_SUN),
    {"patch_size", "m", 0, SST_OF_PROBE, SST_PORT_COMMAND, 0},
    XYZ("earth_mount", "", SST_OF_PROBE, 0, SST_PORT_EARTH),

    {"throttle", "", 0, SST_OF_VEHICLE, SST_PORT_COMMAND, 0},
    {"steer", "", 0, SST_OF_VEHICLE | SST_OF_WHEEL, SST_PORT_COMMAND, 0},
    {"brake", "", 0, SST_OF_VEHICLE, SST_PORT_COMMAND, 0},
    {"brake", "", SST_OF_VEHICLE, 0, SST_PORT_BRAKING, 0},
    {"drive", "", 0, SST_OF_WHEEL, SST_PORT_COMMAND, 0},
    {"derating", "", 0, SST_OF_WHEEL, SST_PORT_COMMAND, 0},
    {"demand", "", 0, SST_OF_MOTOR, SST_PORT_COMMAND, 0},
    {"torque", "N m", 0, SST_OF_GEARBOX, SST_PORT_COMMAND, 0},
    {"axle_speed", "rad/s", SST_OF_WHEEL | SST_OF_MOTOR | SST_OF_GEARBOX, 0, SST_PORT_WHEEL, 0},
    {"torque", "N m", SST_OF_WHEEL | SST_OF_MOTOR | SST_OF_GEARBOX, 0, SST_PORT_WHEEL, 1},
    {"steer_angle", "rad", SST_OF_WHEEL, 0, SST_PORT_WHEEL, 2},
    {"compression", "m", SST_OF_WHEEL, 0, SST_PORT_WHEEL, 3},
    {"load", "N", SST_OF_WHEEL, 0, SST_PORT_WHEEL, 4},
    {"slip", "m/s", SST_OF_WHEEL, 0, SST_PORT_WHEEL, 5},
    {"wanted_torque", "N m", SST_OF_WHEEL, 0, SST_PORT_WHEEL, 6},

    {"trigger", "", 0, SST_OF_EVENT, SST_PORT_TRIGGER, 0},
    {0}};
// clang-format on

static unsigned physical_roles(const sst_scene *scene, const sst_entity *entity)
{
    unsigned roles = entity->collider != SST_NONE ? SST_OF_COLLIDER : 0;
    if (entity->body != SST_NONE) {
        static const unsigned of_motion[] = {
            [SST_DYNAMIC] = SST_OF_DYNAMIC, [SST_KINEMATIC] = SST_OF_KINEMATIC, [SST_STATIC] = 0};
        roles |= SST_OF_BODY | of_motion[scene->bodies[entity->body].motion];
    }
    if (entity->joint != SST_NONE) {
        int freedom = sst_joint_freedom(&scene->joints[entity->joint]);
        roles |= freedom == SST_NONE       ? SST_OF_HINGE
                 : sst_is_angular(freedom) ? SST_OF_HINGE | SST_OF_DRIVEN_HINGE
                                           : SST_OF_SLIDER | SST_OF_DRIVEN_SLIDER;
    }
    return roles;
}

unsigned sst_builtin_roles(const sst_runtime *runtime, const sst_entity *entity)
{
    static const struct {
        const char *schema;
        sst_port_owner role;
    } applied[] = {{"LunCoForceActuatorAPI", SST_OF_THRUSTER},
                   {"LunCoTorqueActuatorAPI", SST_OF_TORQUER},
                   {"LunCoRaycastAPI", SST_OF_RAY},
                   {"PhysxVehicleWheelAPI", SST_OF_WHEEL},
                   {"LunCoMotorAPI", SST_OF_MOTOR},
                   {"LunCoGearboxAPI", SST_OF_GEARBOX},
                   {"LunCoEnvironmentProbeAPI", SST_OF_PROBE}};
    unsigned roles = runtime->physics ? physical_roles(&runtime->physics->scene, entity) : 0;
    for (size_t i = 0; entity->prim && i < SST_COUNT(applied); i++) {
        roles |= sst_prim_has_api(entity->prim, applied[i].schema) ? applied[i].role : 0;
    }
    bool event = entity->prim && sst_equal(entity->prim->type_name, "LunCoEvent");
    return roles | (event ? SST_OF_EVENT : 0);
}

const sst_port_kind *sst_builtin_find(const sst_entity *entity, const char *name, bool input)
{
    for (const sst_port_kind *it = sst_port_kinds; entity->roles && it->name; it++) {
        if (((input ? it->writers : it->readers) & entity->roles) && sst_equal(it->name, name)) {
            return it;
        }
    }
    return NULL;
}
