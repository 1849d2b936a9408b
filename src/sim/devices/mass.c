#include "sim/devices/mass.h"

#include "sim/rules.h"

// Metres. The centre of mass moves in steps this long, since each move needs a new engine.
#define CENTRE_SLACK 1e-3

static sst_mass mass_of(const sst_device *device)
{
    return sst_engine_mass(sst_engine_of(device->runtime), device->entity->body);
}

// The moment about an axis a is a·Ia, with a in the principal axes.
static double moment_about(const sst_mass *mass, int axis)
{
    sst_vec3 along = sst_unrotate(mass->axes, sst_axis(axis));
    return sst_dot(along, sst_times(mass->inertia, along));
}

double sst_body_read_mass(sst_device *device, int unused)
{
    (void)unused;
    return mass_of(device).mass;
}

double sst_body_read_moment(sst_device *device, int axis)
{
    sst_mass mass = mass_of(device);
    return moment_about(&mass, axis);
}

double sst_body_read_centre(sst_device *device, int axis)
{
    return sst_component(mass_of(device).centre, axis);
}

typedef struct {
    int body;
    sst_vec3 old_centre;
    sst_mass mass;
} mass_change;

// A description has the velocity of the centre of mass, which changes by ω × the centre's shift.
static void change_mass(sst_physics *physics, void *user)
{
    const mass_change *change = user;
    sst_body *body = sst_physics_edit_body(physics, change->body);
    sst_vec3 shift =
        sst_rotate(body->pose.orientation, sst_sub(change->mass.centre, change->old_centre));
    body->velocity = sst_add(body->velocity, sst_cross(body->angular_velocity, shift));
    body->mass = change->mass;
}

// An engine takes a new mass and new moments, but a new centre or new axes need a new engine.
static void set_mass(sst_device *device, const sst_port *port, sst_mass mass, bool same_frame)
{
    sst_runtime *runtime = device->runtime;
    int body = device->entity->body;
    if (!(mass.mass > 0 && sst_smallest(mass.inertia) > 0)) {
        sst_entity_report(runtime, device->entity, NULL, &sst_rule_port_value,
                          "%s was given a value that leaves the body no mass or inertia",
                          port->name);
        sst_runtime_fault(runtime, "invalid-mass", true);
        return;
    }

    if (same_frame) {
        sst_engine_set_mass(sst_engine_of(runtime), body, mass.mass, mass.inertia);
        return;
    }

    mass_change change = {body, mass_of(device).centre, mass};
    if (!sst_dynamics_rebuild(runtime, change_mass, &change)) {
        sst_runtime_fault(runtime, "invalid-mass", true);
    }
}

void sst_body_apply_mass(sst_device *device, const sst_port *port)
{
    sst_mass mass = mass_of(device);
    mass.mass = port->value;
    set_mass(device, port, mass, true);
}

void sst_body_apply_moment(sst_device *device, const sst_port *port)
{
    sst_mass mass = mass_of(device);
    int axis = port->row->component;

    // Where the axis is a principal one, only that moment changes.
    sst_vec3 along = sst_unrotate(mass.axes, sst_axis(axis));
    for (int k = 0; k < 3; k++) {
        if (fabs(sst_component(along, k)) > 1 - 1e-9) {
            mass.inertia = sst_with_component(mass.inertia, k, port->value);
            set_mass(device, port, mass, true);
            return;
        }
    }

    // Otherwise I' = I + change · a aᵀ, which has other principal axes.
    double change = port->value - moment_about(&mass, axis);
    sst_mat3 tensor = sst_mat3_rotated(sst_mat3_diagonal(mass.inertia), mass.axes);
    tensor = sst_mat3_add(tensor, sst_mat3_outer(sst_axis(axis), change));
    mass.inertia = sst_mat3_eigen(tensor, &mass.axes);
    set_mass(device, port, mass, false);
}

void sst_body_apply_centre(sst_device *device, const sst_port *port)
{
    sst_mass mass = mass_of(device);
    int axis = port->row->component;
    bool moves = fabs(port->value - sst_component(mass.centre, axis)) >= CENTRE_SLACK;
    if (moves) {
        mass.centre = sst_with_component(mass.centre, axis, port->value);
    }
    set_mass(device, port, mass, !moves);
}
