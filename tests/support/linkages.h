// Random trees of joints, each with a twin in MuJoCo that owes nothing to our exporter.
#pragma once

#include <mujoco/mujoco.h>

#include "physics/joint.h"
#include "simstage/kinematics.h"
#include "support/support.h"

enum { MOST_LINKS = 7, MOST_COLUMNS = 6 * MOST_LINKS };

typedef struct {
    bool moves_alike; // No joint has two rotations, which MuJoCo's ball cannot keep to.
    bool has_tendon;  // With armature, between two sites.
    bool as_rows;     // Every joint is excluded from the engine's trees.
    bool is_limited;
    double step;
} linkage_recipe;

// Body i is called "bi" in both, and has the site "si". Joint j holds the body `children[j]`.
typedef struct {
    sst_world *world;
    const sst_scene *scene;
    sst_kinematic_layout layout;
    int children[MOST_LINKS];
    mjModel *model;
    mjData *data;
} twin_linkage;

twin_linkage twin_linkage_create(uint64_t seed, linkage_recipe recipe);
void twin_linkage_destroy(twin_linkage *twin);

// Gives MuJoCo's twin the state that these vectors of simstage/kinematics.h stand for.
void twin_linkage_set(const twin_linkage *twin, const double *positions, const double *velocities,
                      const double *accelerations);

// A world's positions by dof, and its velocities by column. The second may be NULL.
void read_linkage_state(sst_world *world, double *positions, double *velocities);

sst_vec3 vector_within(uint64_t *seed, double size);

// Fails where the two differ by more than the tolerance.
#define assert_near(value, expected, tolerance, seed)                                              \
    do {                                                                                           \
        if (!(fabs((value) - (expected)) <= (tolerance))) {                                        \
            fail_msg("seed %d: %s is %.12g, not %.12g", (int)(seed), #value, (double)(value),      \
                     (double)(expected));                                                          \
        }                                                                                          \
    } while (0)
