// Rigid bodies, their colliders and their masses.
#include "geometry/rules.h"
#include "physics/rules.h"
#include "tools/check/checker.h"

// In kg/m3. Osmium has 22,600 and air 1.2; the margin is for colliders that fit loosely.
#define DENSEST 1e5
#define LIGHTEST 0.05

// The plausible radius of gyration is from reach / 100 to 5 reach.
#define MOST_REACH_PER_GYRATION 100
#define MOST_GYRATION_PER_REACH 5

static const sst_body *dynamic_body(const sst_checker *checker, const sst_prim *prim)
{
    int index = sst_check_body(checker, prim);
    if (index == SST_NONE) {
        return NULL;
    }
    const sst_body *body = &checker->now.physics->scene.bodies[index];
    return body->motion == SST_DYNAMIC ? body : NULL;
}

static void add_to_bulk(sst_composed *now, const sst_collider *collider, sst_body_bulk *bulk)
{
    int body = collider->geometry.body;
    bulk->colliders++;
    bulk->volume += sst_collider_outline(now->physics, collider).solid.volume;
    if (!(sst_largest(now->physics->scene.bodies[body].mass.inertia) > 0)) {
        return;
    }

    // Along +x, +y, +z, -x, -y and -z.
    sst_vec3 centre = now->assembly.masses[body].centre;
    for (int way = 0; way < 6; way++) {
        sst_vec3 direction = sst_scale(sst_axis(way % 3), way < 3 ? 1 : -1);
        double reach = sst_collider_reach(now->physics, collider, SST_NO_MOVE, direction);
        bulk->reach = sst_most(bulk->reach, reach - sst_dot(centre, direction));
    }
}

// The first call measures every body of the composition.
const sst_body_bulk *sst_check_bulk(sst_checker *checker, int body)
{
    static const char key = 0;
    const sst_scene *scene = &checker->now.physics->scene;
    SST_ASSERT(body >= 0 && (size_t)body < scene->body_count);

    sst_word *known = sst_map_at(&checker->now.notes, SST_KEY(&key), 0);
    if (!known->pointer) {
        sst_body_bulk *bulks = SST_NEW(&checker->now.arena, sst_body_bulk, scene->body_count);
        known->pointer = bulks;
        for (size_t i = 0; i < scene->collider_count; i++) {
            const sst_collider *collider = &scene->colliders[i];
            if (sst_motion_of(scene, collider->geometry.body) == SST_DYNAMIC) {
                add_to_bulk(&checker->now, collider, &bulks[collider->geometry.body]);
            }
        }
    }
    return (const sst_body_bulk *)known->pointer + body;
}

static void check_body_not_xformable(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_prim_is(prim, "Xformable")) {
        sst_fault(checker, prim, NULL, "a %s has no transform, so it cannot be a rigid body",
                  sst_check_type_name(prim));
    }
}

static void check_body_in_instance(sst_checker *checker, const sst_prim *prim)
{
    if (dynamic_body(checker, prim) && sst_is_in_instance(prim)) {
        sst_fault(checker, prim, NULL,
                  "the body is inside an instance, where no pose can be written to it");
    }
}

static void check_body_sheared(sst_checker *checker, const sst_prim *prim)
{
    if (sst_prim_is(prim, "Xformable") && sst_is_sheared(sst_check_world(checker, prim).linear)) {
        sst_fault(checker, prim, NULL, "the body is sheared, as by an uneven scale above a turn");
    }
}

static void check_invalid_mass(sst_checker *checker, const sst_prim *prim)
{
    const char *name = checker->property;
    if (sst_is_one_of(name, "physics:mass physics:density physics:staticFriction "
                            "physics:dynamicFriction physics:restitution")) {
        double value = sst_check_real(checker, prim, name, 0);
        if (!(value >= 0 && isfinite(value))) {
            sst_fault(checker, prim, name, "%s is %g", name, value);
        }
    }
}

static void check_invalid_inertia(sst_checker *checker, const sst_prim *prim)
{
    static const char moments[] = "physics:diagonalInertia";
    static const char axes[] = "physics:principalAxes";
    bool has_moments = sst_prim_has_value(prim, moments);
    bool has_axes = sst_prim_has_value(prim, axes);
    if (!has_moments && !has_axes) {
        return;
    }

    if (!has_moments) {
        sst_fault(checker, prim, axes, "%s is authored without %s", axes, moments);
        return;
    }
    if (!has_axes) {
        sst_fault(checker, prim, moments, "%s is authored without %s", moments, axes);
        if (!sst_prim_property(prim, axes)) {
            sst_offer(checker, prim, moments, SST_CURE_ADD_AFTER,
                      "quatf physics:principalAxes = (1, 0, 0, 0)");
        }
        return;
    }

    sst_check_numbers diagonal = sst_check_reals(checker, prim, moments);
    sst_check_numbers quaternion = sst_check_reals(checker, prim, axes);
    if (diagonal.count != 3 || quaternion.count != 4) {
        return;
    }

    sst_vec3 inertia = sst_check_vector_at(diagonal, 0);
    double length = sst_quat_length((sst_quat){quaternion.items[0], quaternion.items[1],
                                               quaternion.items[2], quaternion.items[3]});

    // Zeros are the schema's fallbacks, which mean that no inertia is given.
    if (sst_length(inertia) == 0 && length == 0) {
        return;
    }
    if (!(sst_smallest(inertia) > 0 && sst_finite(inertia))) {
        sst_fault(checker, prim, moments,
                  "the moments of inertia are %g, %g and %g, and each must be above zero",
                  inertia.x, inertia.y, inertia.z);
    }
    if (!(fabs(length - 1) <= 1e-5)) {
        sst_fault(checker, prim, axes, "%s has the length %.7g, and must have 1", axes, length);
    }
}

static void check_implausible_mass(sst_checker *checker, const sst_prim *prim)
{
    int index = sst_check_body(checker, prim);
    if (!dynamic_body(checker, prim) || !(sst_check_bulk(checker, index)->volume > 0)) {
        return;
    }

    double mass = checker->now.assembly.masses[index].mass;
    double density = mass / sst_check_bulk(checker, index)->volume;
    if (density > DENSEST || density < LIGHTEST) {
        sst_fault(checker, prim, "physics:mass",
                  "a mass of %.3g kg in its colliders is %.3g kg/m3, far %s", mass, density,
                  density > DENSEST ? "denser than any metal" : "lighter than air");
    }
}

// Primvaria's layers for Newton add inertia on purpose, and primvaria/newton-inertia says how much.
static bool is_padded_for_newton(const sst_prim *prim)
{
    const sst_source *source = sst_prim_location(prim, "physics:diagonalInertia").source;
    while (prim && !sst_prim_authors_any(prim, "primvaria:")) {
        prim = prim->parent;
    }
    return prim && source && sst_ends_with(source->name, "_newton.usda");
}

// The radius of gyration is sqrt(I / m). Mass within a distance r of its centre along each axis has
// no moment above 2 m r^2, so that radius cannot be far above the colliders' reach.
static void check_implausible_inertia(sst_checker *checker, const sst_prim *prim)
{
    const sst_body *body = dynamic_body(checker, prim);
    if (!body || !(sst_largest(body->mass.inertia) > 0)) {
        return;
    }
    int index = sst_check_body(checker, prim);
    double reach = sst_check_bulk(checker, index)->reach;
    if (!(reach > 0)) {
        return;
    }

    const sst_mass *mass = &checker->now.assembly.masses[index];
    double gyration = sqrt(sst_largest(mass->inertia) / mass->mass);
    if ((gyration > MOST_GYRATION_PER_REACH * reach && !is_padded_for_newton(prim)) ||
        gyration < reach / MOST_REACH_PER_GYRATION) {
        sst_fault(
            checker, prim, "physics:diagonalInertia",
            "that inertia puts the mass %.3g m from its centre, and the colliders reach %.3g m",
            gyration, reach);
    }
}

static void check_dynamic_body_no_collider(sst_checker *checker, const sst_prim *prim)
{
    // A wheel that casts rays needs no collider.
    if (dynamic_body(checker, prim) &&
        !sst_check_bulk(checker, sst_check_body(checker, prim))->colliders &&
        !checker->now.broken && !sst_prim_below(prim, "PhysxVehicleWheelAPI")) {
        sst_fault(checker, prim, NULL, "the body has no collider, so it passes through everything");
    }
}

static void check_collider_uneven_scale(sst_checker *checker, const sst_prim *prim)
{
    if (!sst_is_round(prim)) {
        return;
    }
    sst_vec3 scales = sst_scales_of(sst_check_world(checker, prim).linear);
    if (sst_largest(scales) - sst_smallest(scales) > 1e-5 * sst_least(1, sst_largest(scales))) {
        sst_fault(checker, prim, NULL,
                  "the %s collider is scaled by (%g, %g, %g), which most engines cannot follow",
                  prim->type_name, scales.x, scales.y, scales.z);
    }
}

static void check_collider_points(sst_checker *checker, const sst_prim *prim)
{
    if (sst_prim_is(prim, "Points")) {
        size_t points = sst_check_count(checker, prim, "points");
        size_t widths = sst_check_count(checker, prim, "widths");
        if (!points || points != widths) {
            sst_fault(checker, prim, NULL, "the collider has %zu points and %zu widths", points,
                      widths);
        }
    }
}

static void check_nested_articulation(sst_checker *checker, const sst_prim *prim)
{
    if (sst_prim_above(prim, "PhysicsArticulationRootAPI")) {
        sst_fault(checker, prim, NULL, "this articulation root is inside another");
    }
}

static void check_static_articulation(sst_checker *checker, const sst_prim *prim)
{
    if (sst_prim_has_api(prim, "PhysicsRigidBodyAPI") &&
        !sst_check_flag(checker, prim, "physics:rigidBodyEnabled")) {
        sst_fault(checker, prim, "physics:rigidBodyEnabled",
                  "the articulation's root is a disabled body");
    }
}

static void check_empty_articulation(sst_checker *checker, const sst_prim *prim)
{
    if (!checker->now.broken && !sst_prim_below(prim, "PhysicsRigidBodyAPI") &&
        !sst_prim_below(prim, "PhysicsJoint")) {
        sst_fault(checker, prim, NULL, "the articulation root has no body or joint at or under it");
    }
}

static const char body_api[] = "PhysicsRigidBodyAPI";
static const char root_api[] = "PhysicsArticulationRootAPI";

static const sst_check_rule rules[] = {
    {{"usd/body-not-xformable", SST_ERROR, "Make it an Xform."},
     "A rigid body that has no transform.",
     .check = check_body_not_xformable,
     .schema = body_api},
    {{"usd/body-in-instance", SST_ERROR,
      "Put PhysicsRigidBodyAPI on the instance itself, and instance only its shapes."},
     "A dynamic body inside an instance.",
     .check = check_body_in_instance,
     .schema = body_api},
    {{"usd/body-sheared", SST_ERROR, "Scale the shapes, and not the prims above the body."},
     "A body with shear in its world transform.",
     .check = check_body_sheared,
     .schema = body_api},
    {{.severity = SST_ERROR},
     "A body inside another, with no joint.",
     .adopts = &sst_rule_nested_body},
    {{"usd/dynamic-body-no-collider", SST_WARNING,
      "Apply PhysicsCollisionAPI to a shape in the body."},
     "A dynamic body that nothing can touch.",
     .check = check_dynamic_body_no_collider,
     .schema = body_api},
    {{.severity = SST_WARNING},
     "A moving mesh collider with no approximation.",
     .adopts = &sst_rule_moving_triangles},
    {{"usd/invalid-mass", SST_ERROR,
      "Give a finite value that is not negative, or remove the attribute."},
     "A mass, density, friction or restitution below zero or not finite.",
     .check = check_invalid_mass,
     .scope = SST_ON_PROPERTY,
     .prefix = "physics:"},
    {{"usd/invalid-inertia", SST_ERROR,
      "Author both physics:diagonalInertia, above zero, and a unit physics:principalAxes; or "
      "neither."},
     "Half an inertia, or one with impossible numbers.",
     .check = check_invalid_inertia,
     .schema = "PhysicsMassAPI",
     .fixable = true},
    {{.severity = SST_ERROR},
     "Moments of inertia that break the triangle inequality.",
     .adopts = &sst_rule_impossible_inertia},
    {{"usd/implausible-mass", SST_WARNING, "Check the mass, kilogramsPerUnit and metersPerUnit."},
     "A body denser than 100,000 kg/m3, or lighter than 0.05.",
     .check = check_implausible_mass,
     .schema = body_api},
    {{"usd/implausible-inertia", SST_WARNING,
      "Inertia is in mass times length squared, in the stage's units."},
     "A radius of gyration above five times the body's reach, or below a hundredth of it.",
     .check = check_implausible_inertia,
     .schema = body_api},
    {{"usd/collider-uneven-scale", SST_ERROR,
      "Set its radius and height instead, or use a convex mesh."},
     "A round collider with a scale that is not uniform.",
     .check = check_collider_uneven_scale,
     .schema = "PhysicsCollisionAPI"},
    {{"usd/collider-points", SST_ERROR, "Give each point a width."},
     "A Points collider that lacks points or widths.",
     .check = check_collider_points,
     .schema = "PhysicsCollisionAPI"},
    {{"usd/nested-articulation", SST_ERROR, "Keep PhysicsArticulationRootAPI on one of the two."},
     "An articulation root under another.",
     .check = check_nested_articulation,
     .schema = root_api},
    {{"usd/static-articulation", SST_ERROR,
      "Enable the body, and fix it to the world with a joint."},
     "An articulation root on a disabled body.",
     .check = check_static_articulation,
     .schema = root_api},
    {{.severity = SST_WARNING},
     "A velocity under a turned or scaled parent, which PhysX reads otherwise.",
     .adopts = &sst_rule_velocity_frame},
    {{"usd/empty-articulation", SST_WARNING,
      "Move it to the root body, its joint to the world, or an ancestor of those."},
     "An articulation root over nothing.",
     .check = check_empty_articulation,
     .schema = root_api}};

const sst_rule_table sst_body_rules = SST_PHYSICS_TABLE("Bodies, colliders and mass", 0, rules);

static const sst_check_rule own_limits[] = {
    {{.severity = SST_WARNING},
     "Physics that `run` leaves out.",
     .adopts = &sst_rule_physics_unsupported},
    {{.severity = SST_WARNING},
     "Animation that `run` does not follow.",
     .adopts = &sst_rule_physics_animated},
    {{.severity = SST_INFO},
     "Solver settings of other engines.",
     .adopts = &sst_rule_physics_tuning},
    {{.severity = SST_INFO},
     "The velocity of a turned body, which Newton reads otherwise.",
     .adopts = &sst_rule_velocity_axes},
    {{.severity = SST_INFO}, "The joint at which `run` cuts a loop.", .adopts = &sst_rule_loop_cut},
    {{.severity = SST_WARNING},
     "Geometry that `render` leaves out.",
     .adopts = &sst_rule_not_drawn}};

const sst_rule_table sst_simstage_rules =
    SST_PHYSICS_TABLE("simstage's own limits", SST_PROFILE_SIMSTAGE, own_limits);
