// Handing the built-in inputs to the physics.
#include "sim/devices/builtin.h"
#include "sim/rules.h"

#define SERVO_RATE (2 * M_PI * 3) // Of the drive that a joint gets if it is set and has none.
#define CENTRE_SLACK 1e-3 // The centre of mass moves in steps, since each remakes the engine.

void sst_actuators_relax(sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->driven.count; i++) {
        sst_port *port = runtime->driven.items[i];
        if (sst_is_force(port) && !sst_port_is_held(runtime, port)) {
            port->value = isnan(port->authored) || port->wired ? 0 : port->authored;
        }
    }
}

static sst_device *pushed_device(sst_runtime *runtime, const sst_entity *entity)
{
    sst_entity *body = runtime->entities.items[entity->carrier->id];
    sst_device *device = sst_device_of(runtime, body);
    if (!device->pushed) {
        device->pushed = true;
        SST_PUSH(&runtime->pushed, body);
    }
    return device;
}

sst_wrench sst_thruster_wrench(sst_runtime *runtime, sst_entity *thruster, double force)
{
    const sst_device *it = sst_device_of(runtime, thruster);
    sst_pose mount = sst_entity_local(runtime, thruster);
    sst_vec3 centre = sst_engine_body(runtime->engine, thruster->carrier->body).mass.centre;
    sst_vec3 thrust =
        sst_scale(sst_rotate(mount.orientation, it->direction), sst_clamp(force, 0, it->limit));
    return (sst_wrench){thrust, sst_cross(sst_sub(mount.position, centre), thrust)};
}

static void push(sst_runtime *runtime, const sst_port *port)
{
    sst_entity *entity = port->entity;
    sst_device *body = pushed_device(runtime, entity);
    sst_quantity quantity = port->kind->quantity;
    if (quantity < SST_PORT_THRUST) {
        sst_vec3 *sum = quantity == SST_PORT_FORCE    ? &body->push.force
                        : quantity == SST_PORT_TORQUE ? &body->push.torque
                                                      : &body->own_push.force;
        *sum = sst_add_scaled(*sum, sst_axis(port->kind->axis), port->value);
        return;
    }

    sst_wrench effect = {0};
    if (quantity == SST_PORT_THRUST) {
        effect = sst_thruster_wrench(runtime, entity, port->value);
    } else {
        const sst_device *it = sst_device_of(runtime, entity);
        effect.torque =
            sst_scale(sst_rotate(sst_entity_local(runtime, entity).orientation, it->direction),
                      sst_clamp(port->value, -it->limit, it->limit));
    }
    body->own_push.force = sst_add(body->own_push.force, effect.force);
    body->own_push.torque = sst_add(body->own_push.torque, effect.torque);
}

static void drive_joint(sst_runtime *runtime, const sst_port *port)
{
    int index = port->entity->joint;
    sst_joint *joint = (sst_joint *)&runtime->physics->scene.joints[index];
    int freedom = sst_joint_freedom(joint);
    sst_drive *drive = &joint->freedoms[freedom].drive;
    sst_quantity quantity = port->kind->quantity;
    bool places = quantity == SST_PORT_JOINT_POSITION;
    if (!drive->enabled) {
        drive->stiffness = drive->damping = 0;
    }
    if (quantity != SST_PORT_JOINT_FORCE && !((places ? drive->stiffness : drive->damping) > 0)) {
        drive->acceleration = true;
        drive->stiffness = places ? SERVO_RATE * SERVO_RATE : 0;
        drive->damping = 4 * SERVO_RATE;
    }

    drive->enabled = true;
    if (places) {
        // LunCoSim's angles wrap, so a target means the nearest turn of it.
        double now = sst_engine_joint(runtime->engine, index).position;
        bool wraps = runtime->options.lunco && sst_is_angular(freedom);
        drive->position = wraps ? now + remainder(port->value - now, 2 * M_PI) : port->value;
        drive->positions = (sst_track){0};
    } else if (quantity == SST_PORT_JOINT_VELOCITY) {
        drive->velocity = port->value;
        drive->velocities = (sst_track){0};
    } else {
        drive->effort = port->value;
    }
    sst_engine_redrive(runtime->engine, index, freedom);
}

static sst_vec3 with_component(sst_vec3 v, int axis, double value)
{
    *(axis == 0 ? &v.x : axis == 1 ? &v.y : &v.z) = value;
    return v;
}

// A kinematic body takes one tick to get there, so that it carries what rests on it.
static void place(sst_runtime *runtime, const sst_port *port)
{
    sst_body *body = (sst_body *)&runtime->physics->scene.bodies[port->entity->body];
    sst_keyframe *path = sst_device_of(runtime, port->entity)->path;
    if (body->keyframes != path || path[0].time != runtime->time) {
        sst_pose goal = sst_body_pose_at(body, runtime->time + runtime->tick);
        path[0] = (sst_keyframe){runtime->time, sst_body_pose_at(body, runtime->time)};
        path[1] = (sst_keyframe){runtime->time + runtime->tick, goal};
        body->keyframes = path;
        body->keyframe_count = 2;
    }
    path[1].pose.position = with_component(path[1].pose.position, port->kind->axis, port->value);
}

typedef struct {
    int body;
    sst_mass mass;
} new_mass;

static void give_mass(sst_physics *physics, void *user)
{
    const new_mass *it = user;
    sst_body *body = (sst_body *)&physics->scene.bodies[it->body];
    sst_vec3 shift =
        sst_rotate(body->pose.orientation, sst_sub(it->mass.centre, body->mass.centre));
    body->velocity = sst_add(body->velocity, sst_cross(body->angular_velocity, shift));
    body->mass = it->mass;
}

// Sets one moment about the body's own axes. False where that has turned the principal axes.
static bool set_moment(sst_mass *mass, int axis, double moment)
{
    sst_vec3 along = sst_unrotate(mass->axes, sst_axis(axis));
    for (int k = 0; k < 3; k++) {
        if (fabs(sst_component(along, k)) > 1 - 1e-9) {
            mass->inertia = with_component(mass->inertia, k, moment);
            return true;
        }
    }
    double change = moment - sst_dot(along, sst_times(mass->inertia, along));
    sst_mat3 tensor = sst_mat3_rotated(sst_mat3_diagonal(mass->inertia), mass->axes);
    mass->inertia =
        sst_mat3_eigen(sst_mat3_add(tensor, sst_mat3_outer(sst_axis(axis), change)), &mass->axes);
    return false;
}

static void reweigh(sst_runtime *runtime, sst_port *port)
{
    new_mass it = {port->entity->body, sst_engine_body(runtime->engine, port->entity->body).mass};
    sst_mass *described = (sst_mass *)&runtime->physics->scene.bodies[it.body].mass;
    int axis = port->kind->axis;
    bool in_place = true;
    *described = it.mass;
    if (port->kind->quantity == SST_PORT_MASS) {
        it.mass.mass = port->value;
    } else if (port->kind->quantity == SST_PORT_INERTIA) {
        in_place = set_moment(&it.mass, axis, port->value);
    } else if (fabs(port->value - sst_component(it.mass.centre, axis)) >= CENTRE_SLACK) {
        it.mass.centre = with_component(it.mass.centre, axis, port->value);
        in_place = false;
    }
    if (!(it.mass.mass > 0 && sst_smallest(it.mass.inertia) > 0)) {
        sst_entity_report(runtime, port->entity, NULL, &sst_rule_port_value,
                          "%s was given a value that leaves the body no mass or inertia",
                          port->name);
        sst_runtime_fault(runtime, "invalid-mass", true);
    } else if (in_place) {
        *described = it.mass;
        sst_engine_reweigh(runtime->engine, it.body, it.mass.mass, it.mass.inertia);
    } else if (!runtime->remake(runtime->world, give_mass, &it)) {
        sst_runtime_fault(runtime, "invalid-mass", true);
    }
}

static void fire(sst_runtime *runtime, const sst_port *port)
{
    const sst_prim *prim = port->entity->prim;
    if (port->value > 0.5 && !(port->applied > 0.5)) {
        sst_runtime_emit(
            runtime, port->entity->parent,
            sst_prim_text(prim, "lunco:event:name", SST_DEFAULT_TIME, prim->path->name),
            json_real(port->value),
            sst_prim_text(prim, "lunco:event:severity", SST_DEFAULT_TIME, "info"));
    }
}

static void apply(sst_runtime *runtime, sst_port *port)
{
    sst_quantity quantity = port->kind->quantity;
    if (!isfinite(port->value)) {
        sst_entity_report(runtime, port->entity, NULL, &sst_rule_port_value,
                          "%s is not finite at %g s", port->name, runtime->time);
        sst_runtime_fault(runtime, "non-finite-input", true);
    } else if (quantity > SST_PORT_JOINT_FORCE) {
        if (port->entity->carrier) {
            push(runtime, port);
        }
    } else if (quantity != SST_PORT_COMMAND && port->value != port->applied) {
        if (quantity == SST_PORT_TRIGGER) {
            fire(runtime, port);
        } else if (quantity == SST_PORT_POSITION) {
            place(runtime, port);
        } else if (port->kind->writers == SST_OF_DYNAMIC) {
            reweigh(runtime, port);
        } else {
            drive_joint(runtime, port);
        }
        port->applied = port->value;
    }
}

void sst_actuators_apply(sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->driven.count && !runtime->halted; i++) {
        if (!runtime->driven.items[i]->entity->removed) {
            apply(runtime, runtime->driven.items[i]);
        }
    }
    for (size_t i = 0; i < runtime->pushed.count; i++) {
        const sst_entity *body = runtime->pushed.items[i];
        sst_engine_push(runtime->engine, body->body, body->device->push, body->device->own_push);
        body->device->push = body->device->own_push = (sst_wrench){0};
    }
    runtime->written = false;
}

// The box around the static colliders grows by 100 m or a tenth, and by ten more times upward.
void sst_check_escape(sst_runtime *runtime)
{
    const sst_scene *scene = &runtime->physics->scene;
    sst_bounds room = sst_engine_still_bounds(runtime->engine);
    double extent = sst_largest(sst_sub(room.high, room.low));
    if (!(extent >= 0)) {
        return;
    }

    room = sst_bounds_grow(room, fmax(100, extent / 10));
    room.high = sst_add_scaled(room.high, sst_axis(scene->up), 10 * extent);
    for (int i = 0; i < (int)scene->body_count && !runtime->halted; i++) {
        sst_vec3 at = sst_engine_body(runtime->engine, i).pose.position;
        if (scene->bodies[i].motion == SST_DYNAMIC &&
            !sst_bounds_hold(&room, &(sst_bounds){at, at})) {
            sst_entity_report(runtime, runtime->of_body.items[i], NULL, &sst_rule_body_escaped,
                              "the body left the scene at %g s, at (%.4g, %.4g, %.4g) m",
                              runtime->time, at.x, at.y, at.z);
            sst_runtime_fault(runtime, "physics-body-escaped", true);
        }
    }
}
