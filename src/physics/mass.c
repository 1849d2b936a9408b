// The mass properties of bodies, by the rules of UsdPhysics. A stated value overrides one that
// follows from density, and a body's mass overrides the sum of its colliders' masses.
#include "geometry/shapes/shell.h"
#include "physics/assembly.h"
#include "physics/rules.h"

#define DEFAULT_DENSITY 1000.0 // kg/m³
#define DEFAULT_MASS 1.0       // kg
#define DEFAULT_RADIUS 0.1     // m, of the ball that stands for a body with no inertia.

#define LINK_SHARE 1e-6 // Of the body that it carries: the mass of a link between stacked joints.

// Sums over the colliders of one body, in the body's frame.
typedef struct {
    double mass;           // Σ m
    sst_vec3 first_moment; // Σ m c, where c is a collider's centre of mass.
    sst_mat3 inertia;      // About the body's origin.
} mass_sum;

sst_mat3 sst_point_inertia(sst_vec3 offset, double mass)
{
    return sst_mat3_add(sst_mat3_scale(SST_UNIT_MATRIX, mass * sst_dot(offset, offset)),
                        sst_mat3_outer(offset, -mass));
}

static bool has_inertia(const sst_mass *mass)
{
    return sst_largest(mass->inertia) > 0;
}

// I = R diag(moments) Rᵀ, where R holds the principal axes.
static sst_mat3 stated_inertia(const sst_mass *mass)
{
    return sst_mat3_rotated(sst_mat3_diagonal(mass->inertia), sst_quat_unit(mass->axes));
}

double sst_stated_density(const sst_scene *scene, const sst_collider *collider)
{
    if (collider->mass.density > 0) {
        return collider->mass.density;
    }

    double density = scene->bodies[collider->geometry.body].mass.density;
    if (density == 0 && collider->material != SST_NONE) {
        density = scene->materials[collider->material].density;
    }
    return density;
}

// The shell of a mesh follows the mesh itself, whatever that collides as.
static sst_solid shell_of(const sst_physics *physics, const sst_collider *collider,
                          const sst_cooked *cooked)
{
    const sst_geometry *shape = &cooked->geometry;
    if (shape->form == SST_MESH) {
        return sst_mesh_shell(&physics->scene.meshes[shape->mesh], collider->shell_thickness);
    }
    return shape->form == SST_PLANE
               ? cooked->solid
               : sst_primitive_shell(shape->form, shape->half, collider->shell_thickness);
}

sst_weight sst_collider_weight(sst_physics *physics, const sst_collider *collider)
{
    sst_cooked cooked = sst_collider_outline(physics, collider);
    if (collider->shell) {
        cooked.solid = shell_of(physics, collider, &cooked);
    }

    // The solid's inertia is for a density of 1, so I = R (m / V) I_solid Rᵀ.
    const sst_mass *stated = &collider->mass;
    double volume = cooked.solid.volume;
    double density = sst_stated_density(&physics->scene, collider);
    density = density > 0 ? density : DEFAULT_DENSITY;
    double mass = stated->mass > 0 ? stated->mass : volume * density;
    sst_vec3 centre = sst_pose_apply(cooked.geometry.pose, cooked.solid.centre);
    sst_mat3 inertia = sst_mat3_scale(cooked.solid.inertia, volume > 0 ? mass / volume : 0);
    inertia = sst_mat3_rotated(inertia, cooked.geometry.pose.orientation);

    // With a stated centre of mass, the solid's inertia is taken about that point.
    if (sst_finite(stated->centre)) {
        sst_vec3 moved = sst_pose_apply(collider->geometry.pose, stated->centre);
        inertia = sst_mat3_add(inertia, sst_point_inertia(sst_sub(moved, centre), mass));
        centre = moved;
    }
    if (has_inertia(stated)) {
        inertia = sst_mat3_rotated(stated_inertia(stated), collider->geometry.pose.orientation);
    }

    return (sst_weight){mass, centre, inertia};
}

static void add_collider(sst_physics *physics, const sst_collider *collider, mass_sum *sum)
{
    sst_weight it = sst_collider_weight(physics, collider);
    sum->mass += it.mass;
    sum->first_moment = sst_add_scaled(sum->first_moment, it.centre, it.mass);
    sum->inertia =
        sst_mat3_add(sum->inertia, sst_mat3_add(it.inertia, sst_point_inertia(it.centre, it.mass)));
}

// Makes the principal moments, which are ascending, fit for the engine, and reports bad ones.
static void repair_moments(const sst_physics *physics, const sst_body *body, sst_mass *mass)
{
    sst_vec3 *moments = &mass->inertia;
    bool dynamic = body->motion == SST_DYNAMIC;
    if (!(moments->z > 0)) {
        // For a solid ball, I = 2/5 m r².
        double moment = 0.4 * mass->mass * DEFAULT_RADIUS * DEFAULT_RADIUS;
        *moments = (sst_vec3){moment, moment, moment};
        if (dynamic) {
            sst_physics_report(physics, body->label, &sst_rule_no_mass,
                               "nothing gives the body an inertia, so it turns like a ball of "
                               "%g kg and %g m radius",
                               mass->mass, DEFAULT_RADIUS);
        }
    }

    // Every solid has Ix > 0, and obeys the triangle inequality Ix + Iy ≥ Iz.
    if (dynamic && has_inertia(&body->mass) &&
        (moments->x < 1e-12 * moments->z || moments->x + moments->y < 0.999 * moments->z)) {
        sst_physics_report(physics, body->label, &sst_rule_impossible_inertia,
                           "no solid has the moments of inertia %g, %g and %g kg m2", moments->x,
                           moments->y, moments->z);
    }

    // Keep the tensor invertible.
    moments->x = sst_most(moments->x, 1e-9 * moments->z);
    moments->y = sst_most(moments->y, moments->x);
}

static sst_mass resolve(const sst_physics *physics, const sst_body *body, mass_sum sum)
{
    // What the colliders give.
    bool has_sum = sum.mass > 0 && isfinite(sum.mass + sst_determinant(sum.inertia));
    sst_mass result = {.mass = DEFAULT_MASS};
    if (has_sum) {
        result.mass = sum.mass;
        result.centre = sst_scale(sum.first_moment, 1 / sum.mass);
    }
    sst_vec3 centroid = result.centre;

    // What the body states.
    const sst_mass *stated = &body->mass;
    if (stated->mass > 0) {
        result.mass = stated->mass;
    }
    if (sst_finite(stated->centre)) {
        result.centre = stated->centre;
    }

    sst_mat3 inertia = {0};
    if (has_inertia(stated)) {
        inertia = stated_inertia(stated);
    } else if (has_sum) {
        // Move the sum to its centroid, scale it from its mass M to the body's mass m, and move it
        // to the body's centre of mass. With P as sst_point_inertia:
        //   I = (m / M) (I_sum - P(centroid, M)) + P(centre - centroid, m)
        inertia = sst_mat3_add(sum.inertia, sst_point_inertia(centroid, -sum.mass));
        inertia = sst_mat3_add(sst_mat3_scale(inertia, result.mass / sum.mass),
                               sst_point_inertia(sst_sub(result.centre, centroid), result.mass));
    }

    result.inertia = sst_mat3_eigen(inertia, &result.axes);
    repair_moments(physics, body, &result);
    return result;
}

static bool is_link(const sst_scene *scene, const sst_body *body)
{
    return (size_t)body->carries < scene->body_count &&
           scene->bodies[body->carries].carries == SST_NONE;
}

static sst_mass link_mass(const sst_body *link, const sst_mass *carried)
{
    double moment = LINK_SHARE * carried->inertia.y;
    return (sst_mass){.mass = LINK_SHARE * carried->mass,
                      .centre =
                          sst_finite(link->mass.centre) ? link->mass.centre : (sst_vec3){0, 0, 0},
                      .inertia = {moment, moment, moment},
                      .axes = SST_NO_TURN};
}

void sst_masses_resolve(sst_physics *physics, sst_mass *masses)
{
    const sst_scene *scene = &physics->scene;
    mass_sum *sums = sst_allocate(scene->body_count, sizeof *sums);
    for (size_t i = 0; i < scene->collider_count; i++) {
        const sst_collider *collider = &scene->colliders[i];
        if (collider->geometry.body != SST_NONE && !collider->trigger) {
            add_collider(physics, collider, &sums[collider->geometry.body]);
        }
    }

    for (size_t i = 0; i < scene->body_count; i++) {
        if (!is_link(scene, &scene->bodies[i])) {
            masses[i] = resolve(physics, &scene->bodies[i], sums[i]);
        }
    }
    for (size_t i = 0; i < scene->body_count; i++) {
        if (is_link(scene, &scene->bodies[i])) {
            masses[i] = link_mass(&scene->bodies[i], &masses[scene->bodies[i].carries]);
        }
    }
    free(sums);
}

void sst_physics_masses(sst_physics *physics, sst_mass *masses)
{
    sst_masses_resolve(physics, masses);
    sst_findings_flush(physics->findings);
}
