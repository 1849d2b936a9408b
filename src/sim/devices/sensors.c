// Reading the built-in outputs.
#include "geometry/dimensions.h"
#include "sim/rules.h"
#include "sim/vehicles/idle_parts.h"
#include "sim/vehicles/vehicle.h"

#define SHADE_PERIOD 0.05 // Seconds.

static void read_ray(sst_runtime *runtime, const sst_entity *entity, sst_device *device)
{
    const sst_prim *prim = entity->prim;
    sst_units units = entity->mount->units;
    const char *axis = sst_prim_text(prim, "lunco:raycast:axis", SST_DEFAULT_TIME, "-Y");
    const char *letter = axis + (*axis == '-' || *axis == '+');
    if (*letter < 'X' || *letter > 'Z' || letter[1]) {
        sst_entity_report(runtime, entity, "lunco:raycast:axis", &sst_rule_port_setting,
                          "the axis of a ray is X, Y or Z, with or without a sign, not '%s'", axis);
        letter = "Y";
    }

    device->direction = sst_scale(sst_axis(*letter - 'X'), *axis == '-' ? -1 : 1);
    sst_prim_reals(prim, "lunco:raycast:offset", SST_DEFAULT_TIME, &device->origin.x, 3);
    device->origin = sst_scale(device->origin, sst_si_unit(units, prim, "lunco:raycast:offset"));
    double unit = sst_si_unit(units, prim, "lunco:raycast:maxDistance");
    device->limit =
        unit * sst_prim_real(prim, "lunco:raycast:maxDistance", SST_DEFAULT_TIME, 100 / unit);
    if (!(device->limit > 0 && sst_finite(device->origin))) {
        sst_entity_report(runtime, entity, "lunco:raycast:maxDistance", &sst_rule_port_setting,
                          "a ray needs a finite offset, and a maxDistance above zero");
        *device = (sst_device){.direction = device->direction};
    }
}

static void read_actuator(sst_runtime *runtime, const sst_entity *entity, sst_device *device)
{
    bool turns = entity->roles & SST_OF_TORQUER;
    const char *axis = turns ? "lunco:torqueActuator:axis" : "lunco:forceActuator:direction";
    const char *limit = turns ? "lunco:torqueActuator:maxTorque" : "lunco:forceActuator:maxForce";
    sst_units units = entity->mount->units;
    sst_prim_reals(entity->prim, axis, SST_DEFAULT_TIME, &device->direction.x, 3);
    device->limit = sst_prim_real(entity->prim, limit, SST_DEFAULT_TIME, NAN) *
                    sst_si_unit(units, entity->prim, limit);
    if (!(sst_finite(device->direction) && sst_length(device->direction) > 0 &&
          device->limit >= 0)) {
        sst_entity_report(runtime, entity, NULL, &sst_rule_port_setting,
                          "an actuator needs a %s that is not zero, and a %s that is not negative",
                          axis, limit);
        *device = (sst_device){0};
    } else if (!entity->carrier && !sst_is_loose_part(entity)) {
        sst_entity_report(runtime, entity, NULL, &sst_rule_port_setting,
                          "this actuator is in no rigid body, so it has nothing to push");
    }
    device->direction = sst_unit(device->direction);
}

sst_device *sst_device_of(sst_runtime *runtime, sst_entity *entity)
{
    if (!entity->device) {
        entity->device = SST_NEW(&runtime->arena, sst_device, 1);
        if (entity->roles & SST_OF_RAY) {
            read_ray(runtime, entity, entity->device);
        } else if (entity->roles & (SST_OF_THRUSTER | SST_OF_TORQUER)) {
            read_actuator(runtime, entity, entity->device);
        }
        entity->device->hit.collider = SST_NONE;
    }
    return entity->device;
}

static void sample(sst_runtime *runtime, sst_entity *entity)
{
    sst_device *device = entity->device;
    double span = runtime->time - device->sampled_at;
    if (entity->roles & SST_OF_BODY && (span > 0 || !device->samples)) {
        sst_body_state state = sst_engine_body(runtime->engine, entity->body);
        if (device->samples) {
            device->acceleration = sst_scale(sst_sub(state.velocity, device->velocity), 1 / span);
        }
        device->velocity = state.velocity;
        device->samples = SST_MIN(device->samples + 1, 2);
    }

    if (entity->roles & SST_OF_RAY) {
        sst_pose pose = sst_entity_pose(runtime, entity);
        device->hit = sst_engine_cast(
            runtime->engine, (sst_ray){.origin = sst_pose_apply(pose, device->origin),
                                       .direction = sst_rotate(pose.orientation, device->direction),
                                       .reach = device->limit,
                                       .skip = sst_entity_carrier(entity)});
    }
    device->sampled_at = runtime->time;
}

void sst_sensor_enlist(sst_runtime *runtime, const sst_port *port)
{
    sst_quantity quantity = port->kind->quantity;
    if (port->kind->readers != SST_OF_RAY && quantity != SST_PORT_ACCELERATION &&
        quantity != SST_PORT_ACCELERATION_VALID) {
        return;
    }
    sst_device *device = sst_device_of(runtime, port->entity);
    if (!device->sampled && runtime->engine) {
        device->sampled = true;
        SST_PUSH(&runtime->sampled, port->entity);
        sample(runtime, port->entity);
    }
}

void sst_sensors_sample(sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->sampled.count; i++) {
        sample(runtime, runtime->sampled.items[i]);
    }
}

// The summed normal force on a body or else a collider; negative where nothing touches it.
static double touch(sst_runtime *runtime, const sst_entity *entity)
{
    const sst_scene *scene = &runtime->physics->scene;
    sst_touches *known = &runtime->touches;
    size_t total = scene->collider_count + 1 + scene->body_count;
    if (known->time != runtime->time || known->forces.count != total) {
        known->time = runtime->time;
        known->forces.count = 0;
        while (known->forces.count < total) {
            SST_PUSH(&known->forces, -1);
        }

        size_t count;
        const sst_contact *contacts = sst_engine_contacts(runtime->engine, &count);
        for (size_t i = 0; i < 2 * count; i++) {
            int collider = contacts[i / 2].colliders[i % 2];
            double *own = known->forces.items + collider;
            double *whole = known->forces.items + scene->collider_count + 1 +
                            scene->colliders[collider].geometry.body;
            *own = sst_most(*own, 0) + contacts[i / 2].force;
            *whole = sst_most(*whole, 0) + contacts[i / 2].force;
        }
    }
    return known->forces
        .items[entity->body != SST_NONE ? (int)scene->collider_count + 1 + entity->body
                                        : entity->collider];
}

// A body with no collider of its own, such as a leg, feels through the bodies nested in it.
static double feel(sst_runtime *runtime, const sst_entity *entity)
{
    const sst_collider *colliders = runtime->physics->scene.colliders;
    double own = touch(runtime, entity);
    double nested = -1;
    for (const sst_entity *it = entity; it && own < 0; it = sst_entity_walk(it, entity)) {
        if (it->carrier == entity && it->collider != SST_NONE && colliders[it->collider].enabled) {
            return own;
        }
        double force = it->body != SST_NONE ? touch(runtime, it) : -1;
        nested = force < 0 ? nested : sst_most(nested, 0) + force;
    }
    return own >= 0 || entity->body == SST_NONE ? own : nested;
}

// Yaw is about the up axis, and comes first: the order is y, x, z where y is up, and else z, y, x.
static double euler_angle(sst_quat q, int up, int which)
{
    sst_mat3 m = sst_mat3_from_quat(q);
    if (up == 1) {
        return which == 0   ? atan2(m.z.x, m.z.z)
               : which == 1 ? asin(sst_clamp(-m.z.y, -1, 1))
                            : atan2(m.x.y, m.y.y);
    }
    return which == 0   ? atan2(m.x.y, m.x.x)
           : which == 1 ? asin(sst_clamp(-m.x.z, -1, 1))
                        : atan2(m.y.z, m.z.z);
}

static double read_body(const sst_runtime *runtime, int body, const sst_port_kind *kind)
{
    sst_body_state state = sst_engine_body(runtime->engine, body);
    sst_quat q = state.pose.orientation;
    int axis = kind->axis;
    switch (kind->quantity) {
    case SST_PORT_POSITION:
        return sst_component(state.pose.position, axis);
    case SST_PORT_TURN:
        return axis == 3 ? q.w : sst_component((sst_vec3){q.x, q.y, q.z}, axis);
    case SST_PORT_VELOCITY:
        return sst_component(state.velocity, axis);
    case SST_PORT_SPIN:
        return sst_component(state.angular_velocity, axis);
    case SST_PORT_SPEED:
        return sst_length(state.velocity);
    case SST_PORT_EULER:
        return euler_angle(q, runtime->physics->scene.up, axis);
    case SST_PORT_INERTIA: {
        sst_vec3 along = sst_unrotate(state.mass.axes, sst_axis(axis));
        return sst_dot(along, sst_times(state.mass.inertia, along));
    }
    case SST_PORT_CENTRE:
        return sst_component(state.mass.centre, axis);
    default:
        return state.mass.mass;
    }
}

static double read_joint(const sst_runtime *runtime, int joint, const sst_port_kind *kind)
{
    sst_joint_state state = sst_engine_joint(runtime->engine, joint);
    bool wraps = runtime->options.lunco && kind->readers == SST_OF_HINGE;
    switch (kind->quantity) {
    case SST_PORT_JOINT_POSITION:
        return wraps ? remainder(state.position, 2 * M_PI) : state.position;
    case SST_PORT_JOINT_VELOCITY:
        return state.velocity;
    case SST_PORT_JOINT_FORCE:
        return state.force;
    default:
        return state.gap;
    }
}

// A probe that has a patch feels shade. That takes many rays, so the answer is kept for a while.
static double sunlit_share(sst_runtime *runtime, sst_entity *probe, sst_vec3 sun)
{
    const sst_port *size = sst_port_peek(runtime, probe, "patch_size", true);
    if (!size || !(size->value > 0)) {
        return 1;
    }
    sst_device *device = sst_device_of(runtime, probe);
    if (!device->samples || runtime->time - device->sampled_at > 0.999 * SHADE_PERIOD) {
        device->sunlit = sst_sunlit_share(runtime, probe, size->value, sun);
        device->sampled_at = runtime->time;
        device->samples = 1;
    }
    return device->sunlit;
}

static double read_surroundings(sst_runtime *runtime, sst_entity *entity, const sst_port_kind *kind)
{
    sst_vec3 gravity = runtime->physics->scene.gravity;
    if (kind->quantity == SST_PORT_GRAVITY) {
        return kind->axis == 3 ? sst_length(gravity) : sst_component(gravity, kind->axis);
    }
    if (kind->quantity == SST_PORT_EARTH || !runtime->lamp) {
        return 0;
    }
    sst_vec3 towards = sst_rotate(sst_entity_pose(runtime, runtime->lamp).orientation, sst_axis(2));
    sst_vec3 own = sst_unrotate(sst_entity_pose(runtime, entity).orientation, towards);
    return sst_component(own, kind->axis) * sunlit_share(runtime, entity, towards);
}

double sst_sensor_read(sst_runtime *runtime, sst_entity *entity, const sst_port_kind *kind)
{
    const sst_device *device = entity->device;
    switch (kind->quantity) {
    case SST_PORT_ACCELERATION:
        return sst_component(device->acceleration, kind->axis);
    case SST_PORT_ACCELERATION_VALID:
        return device->samples > 1;
    case SST_PORT_WHEEL:
        return sst_wheel_read(entity, kind);
    case SST_PORT_BRAKING:
        return entity->vehicle->brake->value > 0.5;
    case SST_PORT_VALID:
        return 1;
    case SST_PORT_PILOTED:
        return entity->controller != NULL;
    case SST_PORT_CONTACT:
        return feel(runtime, entity) >= 0;
    case SST_PORT_CONTACT_FORCE:
        return sst_most(feel(runtime, entity), 0);
    case SST_PORT_JOINT_POSITION:
    case SST_PORT_JOINT_VELOCITY:
    case SST_PORT_JOINT_FORCE:
    case SST_PORT_GAP:
        return read_joint(runtime, entity->joint, kind);
    case SST_PORT_RAY_DISTANCE:
        return device->hit.distance;
    case SST_PORT_RAY_VALID:
        return device->hit.collider != SST_NONE;
    case SST_PORT_RAY_POINT:
        return sst_component(device->hit.point, kind->axis);
    case SST_PORT_RAY_NORMAL:
        return sst_component(device->hit.normal, kind->axis);
    case SST_PORT_RAY_TIME:
        return device->sampled_at;
    case SST_PORT_GRAVITY:
    case SST_PORT_SUN:
    case SST_PORT_EARTH:
        return read_surroundings(runtime, entity, kind);
    default: {
        int body = entity->body != SST_NONE
                       ? entity->body
                       : runtime->physics->scene.colliders[entity->collider].geometry.body;
        return body == SST_NONE ? 0 : read_body(runtime, body, kind);
    }
    }
}
