// Saving and loading all that changes in an engine, as base/snapshot.h describes.
#include "engine/state.h"

static void snapshot_joints(sst_engine *engine, sst_snapshot *snapshot, const sst_scene *first)
{
    bool filters_change = false;
    for (int i = 0; i < (int)engine->scene->joint_count; i++) {
        sst_rigid_joint *joint = &engine->joints[i];
        bool was_broken = joint->broken;
        SST_SNAPSHOT(snapshot, joint);
        filters_change |= joint->broken != was_broken;
        for (int k = 0; k < SST_FREEDOMS && sst_is_loading(snapshot); k++) {
            sst_drive *drive = &joint->freedoms[k].controls.drive;
            if (drive->positions.count || drive->velocities.count) {
                sst_drive_use_tracks(drive, engine->scene, i, k);
                sst_drive_use_tracks(drive, first, i, k);
            }
        }
    }
    if (!filters_change) {
        return;
    }

    // A joint that has broken no longer keeps its bodies from colliding.
    sst_filters *filters = &engine->broad_phase.filters;
    sst_filters_free(filters);
    *filters = sst_filters_make(engine->scene);
    for (size_t i = 0; i < engine->scene->joint_count; i++) {
        if (engine->joints[i].broken) {
            sst_filters_release(filters, &engine->scene->joints[i]);
        }
    }
}

static void snapshot_transmission(sst_transmission *transmission, sst_snapshot *snapshot)
{
    sst_transmission own = *transmission;
    SST_SNAPSHOT(snapshot, transmission);
    transmission->coupling = own.coupling;
    transmission->tendon = own.tendon;
    transmission->actuator = own.actuator;
    transmission->label = own.label;
    transmission->joints = own.joints;
    transmission->trees = own.trees;
    transmission->shared_range = own.shared_range;
}

static void snapshot_tree(sst_rigid_tree *tree, sst_snapshot *snapshot)
{
    sst_rigid_tree own = *tree;
    SST_SNAPSHOT(snapshot, tree);
    tree->bodies = own.bodies;
    tree->parts = own.parts;
    tree->joints = own.joints;
    tree->transmissions = own.transmissions;
    tree->mass_first = own.mass_first;
    tree->mass_columns = own.mass_columns;
}

static void snapshot_part(sst_engine_part *part, sst_snapshot *snapshot)
{
    sst_indices pairs = part->pairs;
    sst_collision_shape shape = part->shape;
    SST_SNAPSHOT(snapshot, part);
    part->pairs = pairs;
    part->shape = shape;
    SST_SNAPSHOT_VECTOR(snapshot, &part->pairs);
}

static void snapshot_pairs(sst_broad_phase *broad, sst_snapshot *snapshot)
{
    size_t before = broad->pairs.count;
    SST_SNAPSHOT_LENGTH(snapshot, &broad->pairs);
    for (size_t i = broad->pairs.count; i < before; i++) {
        free(broad->pairs.items[i].points.items);
    }

    for (size_t i = 0; i < broad->pairs.count; i++) {
        sst_part_pair *pair = &broad->pairs.items[i];
        sst_contact_points points = i < before ? pair->points : (sst_contact_points){0};
        SST_SNAPSHOT(snapshot, pair);
        pair->points = points;
        SST_SNAPSHOT_VECTOR(snapshot, &pair->points);
    }
}

// The lists of parts and the tree of those that cannot move never change.
static void snapshot_broad_phase(sst_broad_phase *broad, sst_snapshot *snapshot)
{
    snapshot_pairs(broad, snapshot);
    SST_SNAPSHOT_VECTOR(snapshot, &broad->unused);
    SST_SNAPSHOT_VECTOR(snapshot, &broad->watched);
    SST_SNAPSHOT_VECTOR(snapshot, &broad->moving_tree);
    SST_SNAPSHOT(snapshot, &broad->refits);
    SST_SNAPSHOT(snapshot, &broad->mark);
}

void sst_engine_snapshot(sst_engine *engine, sst_snapshot *snapshot, const sst_scene *first)
{
    const sst_scene *scene = engine->scene;

    // The engine's numbers lie together, from `time` up to `bodies`.
    sst_step_limit own_limit = engine->own_limit;
    sst_snapshot_bytes(snapshot, (char *)engine + offsetof(sst_engine, time),
                       offsetof(sst_engine, bodies) - offsetof(sst_engine, time));
    engine->own_limit = own_limit;

    SST_SNAPSHOT_ARRAY(snapshot, engine->assembly.masses, scene->body_count);
    SST_SNAPSHOT_ARRAY(snapshot, engine->bodies, scene->body_count);
    SST_SNAPSHOT_ARRAY(snapshot, engine->body_controls, scene->body_count);
    SST_SNAPSHOT_VECTOR(snapshot, &engine->frictions);
    snapshot_joints(engine, snapshot, first);
    for (size_t i = 0; i < sst_transmission_count(engine); i++) {
        snapshot_transmission(&engine->transmissions[i], snapshot);
    }
    SST_SNAPSHOT_VECTOR(snapshot, &engine->delayed);

    for (size_t i = 0; i < engine->trees.count; i++) {
        sst_rigid_tree *tree = sst_tree_at(engine, i);
        snapshot_tree(tree, snapshot);
        SST_SNAPSHOT_ARRAY(snapshot, engine->dofs + tree->first_dof, (size_t)tree->dof_count);
    }
    for (size_t i = 0; i < engine->parts.count; i++) {
        snapshot_part(&engine->parts.items[i], snapshot);
    }
    snapshot_broad_phase(&engine->broad_phase, snapshot);

    SST_SNAPSHOT_VECTOR(snapshot, &engine->awake);
    SST_SNAPSHOT_VECTOR(snapshot, &engine->islands);
    SST_SNAPSHOT_VECTOR(snapshot, &engine->island_trees);
    SST_SNAPSHOT_VECTOR(snapshot, &engine->touched);

    // The contacts are listed again when they are asked for. Before the first step there are none.
    if (sst_is_loading(snapshot)) {
        engine->contacts->step = 0;
        engine->contacts->known = 0;
        engine->contacts->all.count = 0;
    }
}
