// UsdPhysics' rules for mass: what is explicit beats what follows from density, a body's mass beats
// its colliders', and a collider's density beats its body's, which beats its material's.
#include "physics/assembly.h"
#include "physics/rules.h"

#define WATER 1000.0
#define POINT_RADIUS 0.1 // Of the ball that stands for a body with no colliders.

// The colliders of one body so far, about its origin.
typedef struct {
    double mass;
    sst_vec3 moment;
    sst_mat3 inertia;
} total;

// What a point mass adds to an inertia, by the parallel axis theorem.
static sst_mat3 offset_inertia(sst_vec3 offset, double mass)
{
    return sst_mat3_add(sst_mat3_scale(SST_UNIT_MATRIX, mass * sst_dot(offset, offset)),
                        sst_mat3_outer(offset, -mass));
}

static bool has_inertia(const sst_mass *mass)
{
    return sst_largest(mass->inertia) > 0;
}

static sst_mat3 explicit_inertia(const sst_mass *mass)
{
    return sst_mat3_rotated(sst_mat3_diagonal(mass->inertia), sst_quat_unit(mass->axes));
}

static double density_of(const sst_scene *scene, const sst_collider *collider)
{
    double density = collider->mass.density;
    density = density > 0 ? density : scene->bodies[collider->geometry.body].mass.density;
    if (density == 0 && collider->material != SST_NONE) {
        density = scene->materials[collider->material].density;
    }
    return density > 0 ? density : WATER;
}

static void add_collider(sst_physics *physics, const sst_collider *collider, total *sum)
{
    sst_cooked cooked = sst_collider_outline(physics, collider);
    const sst_mass *own = &collider->mass;
    double volume = cooked.solid.volume;
    double mass = own->mass > 0 ? own->mass : volume * density_of(&physics->scene, collider);
    sst_vec3 centre = sst_pose_apply(cooked.geometry.pose, cooked.solid.centre);
    sst_mat3 inertia = sst_mat3_scale(cooked.solid.inertia, volume > 0 ? mass / volume : 0);
    inertia = sst_mat3_rotated(inertia, cooked.geometry.pose.orientation);
    if (sst_finite(own->centre)) {
        sst_vec3 moved = sst_pose_apply(collider->geometry.pose, own->centre);
        inertia = sst_mat3_add(inertia, offset_inertia(sst_sub(moved, centre), mass));
        centre = moved;
    }
    if (has_inertia(own)) {
        inertia = sst_mat3_rotated(explicit_inertia(own), collider->geometry.pose.orientation);
    }
    sum->mass += mass;
    sum->moment = sst_add_scaled(sum->moment, centre, mass);
    sum->inertia = sst_mat3_add(sum->inertia, sst_mat3_add(inertia, offset_inertia(centre, mass)));
}

static sst_mass resolve(const sst_physics *physics, const sst_body *body, total sum)
{
    const sst_mass *own = &body->mass;
    bool weighed = sum.mass > 0 && isfinite(sum.mass + sst_determinant(sum.inertia));
    sst_mass result = {.mass = own->mass > 0 ? own->mass : weighed ? sum.mass : 1};
    sst_vec3 centre = weighed ? sst_scale(sum.moment, 1 / sum.mass) : (sst_vec3){0, 0, 0};
    result.centre = sst_finite(own->centre) ? own->centre : centre;
    sst_mat3 inertia = {0};
    if (has_inertia(own)) {
        inertia = explicit_inertia(own);
    } else if (weighed) {
        inertia = sst_mat3_add(sum.inertia, offset_inertia(centre, -sum.mass));
        inertia = sst_mat3_add(sst_mat3_scale(inertia, result.mass / sum.mass),
                               offset_inertia(sst_sub(result.centre, centre), result.mass));
    }

    sst_vec3 *moments = &result.inertia;
    *moments = sst_mat3_eigen(inertia, &result.axes);
    bool dynamic = body->motion == SST_DYNAMIC;
    if (!(moments->z > 0)) {
        double moment = 0.4 * result.mass * POINT_RADIUS * POINT_RADIUS;
        *moments = (sst_vec3){moment, moment, moment};
        if (dynamic) {
            sst_physics_report(physics, body->label, &sst_rule_no_mass,
                               "nothing gives the body an inertia, so it turns like a ball of "
                               "%g kg and %g m radius",
                               result.mass, POINT_RADIUS);
        }
    }

    if (dynamic && has_inertia(own) &&
        (moments->x < 1e-12 * moments->z || moments->x + moments->y < 0.999 * moments->z)) {
        sst_physics_report(physics, body->label, &sst_rule_impossible_inertia,
                           "no solid has the moments of inertia %g, %g and %g kg m2", moments->x,
                           moments->y, moments->z);
    }
    moments->x = sst_most(moments->x, 1e-9 * moments->z);
    moments->y = sst_most(moments->y, moments->x);
    return result;
}

void sst_masses_resolve(sst_physics *physics, sst_mass *masses)
{
    const sst_scene *scene = &physics->scene;
    total *sums = sst_allocate(scene->body_count, sizeof *sums);
    for (size_t i = 0; i < scene->collider_count; i++) {
        const sst_collider *collider = &scene->colliders[i];
        if (collider->geometry.body != SST_NONE && !collider->trigger) {
            add_collider(physics, collider, &sums[collider->geometry.body]);
        }
    }
    for (size_t i = 0; i < scene->body_count; i++) {
        masses[i] = resolve(physics, &scene->bodies[i], sums[i]);
    }
    free(sums);
}

void sst_physics_masses(sst_physics *physics, sst_mass *masses)
{
    sst_masses_resolve(physics, masses);
    sst_findings_flush(physics->findings);
}
