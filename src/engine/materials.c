// The friction and restitution between two colliders.
#include "engine/state.h"

static double combine(double a, double b, sst_combine rule)
{
    switch (rule) {
    case SST_MINIMUM:
        return sst_least(a, b);
    case SST_PRODUCT:
        return a * b;
    case SST_MAXIMUM:
        return sst_most(a, b);
    default:
        return (a + b) / 2;
    }
}

static sst_material material_of(const sst_scene *scene, const sst_collider *collider)
{
    sst_material material = collider->material == SST_NONE ? sst_material_defaults()
                                                           : scene->materials[collider->material];
    if (collider->material == SST_NONE && collider->contact_dimension) {
        material.dynamic_friction = 1; // MuJoCo's default.
    }
    material.static_friction = sst_most(material.static_friction, material.dynamic_friction);
    return material;
}

// A collider that states no dimension has the least that holds all its material's frictions.
static int dimension_of(const sst_collider *collider, const sst_material *material)
{
    if (collider->contact_dimension) {
        return collider->contact_dimension;
    }
    if (material->rolling_friction > 0) {
        return 6;
    }
    return material->torsional_friction > 0 ? 4 : 3;
}

// Changes two materials so that their usual combination follows MuJoCo's rules.
static void apply_mujoco_rules(const sst_collider *first, const sst_collider *second,
                               sst_material *a, sst_material *b)
{
    int dimension = SST_MAX(dimension_of(first, a), dimension_of(second, b));
    if (first->priority > second->priority) {
        dimension = dimension_of(first, a);
        *b = *a;
    } else if (second->priority > first->priority) {
        dimension = dimension_of(second, b);
        *a = *b;
    }

    a->friction_rule = SST_MAXIMUM;
    if (dimension < 6) {
        a->rolling_friction = b->rolling_friction = 0;
    }
    if (dimension < 4) {
        a->torsional_friction = b->torsional_friction = 0;
    }
    if (dimension < 3) {
        a->static_friction = a->dynamic_friction = b->static_friction = b->dynamic_friction = 0;
    }
}

sst_pair_material sst_material_between(const sst_engine *engine, const sst_collider *first,
                                       const sst_collider *second)
{
    const sst_scene *scene = engine->scene;
    sst_material a = material_of(scene, first);
    sst_material b = material_of(scene, second);
    if (first->contact_dimension || second->contact_dimension) {
        apply_mujoco_rules(first, second, &a, &b);
    }

    sst_combine rule = SST_MAX(a.friction_rule, b.friction_rule);
    return (sst_pair_material){
        .static_friction = combine(a.static_friction, b.static_friction, rule),
        .dynamic_friction = combine(a.dynamic_friction, b.dynamic_friction, rule),
        .restitution =
            combine(a.restitution, b.restitution, SST_MAX(a.restitution_rule, b.restitution_rule)),
        .patch_radius = sst_most(first->patch_radius, second->patch_radius),
        .torsional_friction = sst_most(a.torsional_friction, b.torsional_friction),
        .rolling_friction = sst_most(a.rolling_friction, b.rolling_friction),
        .conveys = engine->bodies[first->geometry.body].conveys ||
                   engine->bodies[second->geometry.body].conveys};
}
