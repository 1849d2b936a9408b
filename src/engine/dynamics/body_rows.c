// What restrains a single body, as rows: its locked axes, and its greatest speed and spin.
#include "engine/dynamics/coordinate.h"

#define LOCK_STIFFNESS 1e6 // As a multiple of the mass of the whole mechanism.
#define NEAR_CAP 0.5       // Of a greatest speed. A slower body needs no row.

// Keeps the body's velocity, or its spin, along a direction from `low` to `high`.
static void restrain(sst_stepper *stepper, int index, bool angular, sst_vec3 along, double low,
                     double high)
{
    const sst_engine *engine = stepper->engine;
    sst_rigid_body *body = &engine->bodies[index];
    sst_jacobian_term term = {.unknown = -1,
                              .bodies = {SST_NONE, index},
                              .angular = angular,
                              .along = along,
                              .anchor = body->now.placement.pose.position,
                              .factor = 1};
    sst_coordinate it = {
        .stepper = stepper,
        .meaning = {.joint = SST_NONE,
                    .freedom = SST_NONE,
                    .label = &engine->scene->bodies[index].label},
        .terms = &term,
        .term_count = 1,
        .rate = sst_dot(along, angular ? body->trial.mean.spin : body->trial.mean.velocity)};

    sst_row *row = sst_open_row(&it, SST_LOCK_ROLE, NULL);
    row->stiffness = LOCK_STIFFNESS * sst_tree_at(engine, (size_t)body->tree)->mechanism_mass;
    row->stiffness *= angular ? body->radius * body->radius : 1;
    row->low = low;
    row->high = high;
    body->restrained = true;
}

static void add_body(sst_stepper *stepper, int index)
{
    const sst_body *described = &stepper->engine->scene->bodies[index];
    sst_rigid_body *body = &stepper->engine->bodies[index];
    body->restrained = false;
    for (int angular = 0; angular < 2; angular++) {
        double cap = angular ? described->max_spin : described->max_speed;
        for (int axis = 0; axis < 3; axis++) {
            if (cap == 0 || (described->locked & 1U << (3 * angular + axis))) {
                restrain(stepper, index, angular, sst_axis(axis), 0, 0);
            }
        }

        sst_vec3 velocity = angular ? body->trial.mean.spin : body->trial.mean.velocity;
        if (cap > 0 && sst_length(velocity) > NEAR_CAP * cap) {
            restrain(stepper, index, angular, sst_unit(velocity), -INFINITY, cap);
        }
    }
}

void sst_bodies_add_rows(sst_stepper *stepper)
{
    for (size_t i = 0; i < stepper->island->count; i++) {
        const sst_rigid_tree *tree = sst_stepper_tree(stepper, i);
        for (size_t k = 0; tree->has_restraints && k < tree->bodies.count; k++) {
            add_body(stepper, (int)tree->bodies.items[k]);
        }
    }
}
