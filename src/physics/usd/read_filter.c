// Collision groups and filtered pairs.
#include "physics/usd/reader.h"

typedef SST_VECTOR(int) index_list;

// The PhysicsCollisionGroup prims with one physics:mergeGroup, as one group.
typedef struct {
    const sst_prim *first; // The prim that gives the label.
    index_list colliders, filtered;
    bool inverted;
} merged_group;

static void read_group(sst_physics_reader *reader, const sst_prim *prim, merged_group *group)
{
    if (!group->first) {
        group->first = prim;
    }
    group->inverted |= sst_take_flag(reader, prim, "physics:invertFilteredGroups", false);

    sst_collection *members = sst_collection_open(prim, "colliders");
    for (size_t i = 0; i < reader->colliders.count; i++) {
        if (sst_collection_contains(members, reader->colliders.items[i])) {
            SST_PUSH(&group->colliders, (int)i);
        }
    }
    sst_collection_close(members);

    sst_targets targets = sst_take_targets(reader, prim, "physics:filteredGroups");
    for (size_t i = 0; i < targets.count; i++) {
        int other = sst_reader_index(reader, targets.items[i], SST_AS_GROUP);
        if (other != SST_NONE) {
            SST_PUSH(&group->filtered, other);
        } else if (targets.items[i]) {
            sst_prim_report(prim, "physics:filteredGroups", &sst_rule_physics_target,
                            "<%s> is not a collision group", sst_prim_path(targets.items[i]));
        }
    }
}

// Gives each group prim an index, which prims with one physics:mergeGroup share. Returns the count.
static size_t number_groups(sst_physics_reader *reader)
{
    sst_map merged = {0};
    size_t count = 0;
    for (size_t i = 0; i < reader->prims.count; i++) {
        const sst_prim *prim = reader->prims.items[i];
        if (sst_equal(prim->type_name, "PhysicsCollisionGroup")) {
            sst_take(reader, prim, "physics:mergeGroup");
            const char *name = sst_prim_text(prim, "physics:mergeGroup", reader->units.start, "");
            sst_word *slot = sst_map_at(&merged, *name ? SST_KEY(name) : SST_KEY(prim), 0);
            if (!slot->number) {
                slot->number = ++count;
            }
            sst_reader_note(reader, prim, SST_AS_GROUP, (int)slot->number - 1);
        }
    }
    sst_map_free(&merged);
    return count;
}

static void read_groups(sst_physics_reader *reader)
{
    size_t count = number_groups(reader);
    merged_group *groups = SST_NEW(&reader->arena, merged_group, count);
    for (size_t i = 0; i < reader->prims.count; i++) {
        int index = sst_reader_index(reader, reader->prims.items[i], SST_AS_GROUP);
        if (index != SST_NONE) {
            read_group(reader, reader->prims.items[i], &groups[index]);
        }
    }

    for (size_t i = 0; i < count; i++) {
        const merged_group *merged = &groups[i];
        sst_group group = {.label = sst_reader_label(reader, merged->first),
                           .colliders = merged->colliders.items,
                           .collider_count = merged->colliders.count,
                           .filtered = merged->filtered.items,
                           .filtered_count = merged->filtered.count,
                           .inverted = merged->inverted};
        sst_physics_add_group(reader->physics, &group);
        free(merged->colliders.items);
        free(merged->filtered.items);
    }
}

// One side of a filtered pair: a body, or else a collider.
typedef struct {
    int body, collider;
} pair_side;

typedef SST_VECTOR(pair_side) side_list;

// Lists what a prim stands for in a filtered pair. A body or collider stands for itself, a joint
// for the bodies of its articulation, and any other prim for the bodies and colliders below it.
static void list_sides(const sst_physics_reader *reader, const sst_prim *top, const int *mechanisms,
                       side_list *sides)
{
    const sst_scene *scene = &reader->physics->scene;
    int joint = sst_reader_index(reader, top, SST_AS_JOINT);
    sides->count = 0;
    if (joint != SST_NONE) {
        int root = sst_joint_moving_body(scene, joint);
        for (int i = 0; root != SST_NONE && i < (int)scene->body_count; i++) {
            if (mechanisms[i] == mechanisms[root]) {
                SST_PUSH(sides, (pair_side){i, SST_NONE});
            }
        }
    }

    for (const sst_prim *prim = top; prim; prim = sst_prim_walk(prim, top, true)) {
        pair_side side = {sst_reader_index(reader, prim, SST_AS_BODY),
                          sst_reader_index(reader, prim, SST_AS_COLLIDER)};
        if (side.body != SST_NONE) {
            SST_PUSH(sides, (pair_side){side.body, SST_NONE});
        } else if (side.collider != SST_NONE &&
                   sst_reader_body(reader, prim) == sst_reader_body(reader, top)) {
            // A mesh is several colliders where its faces have several materials.
            for (; (size_t)side.collider < reader->colliders.count &&
                   reader->colliders.items[side.collider] == prim;
                 side.collider++) {
                SST_PUSH(sides, side);
            }
        }
        if (prim == top && sides->count) {
            return;
        }
    }
}

static void read_pairs(sst_physics_reader *reader, const sst_prim *prim, const int *mechanisms)
{
    side_list own = {0};
    side_list others = {0};
    list_sides(reader, prim, mechanisms, &own);
    sst_targets targets = sst_take_targets(reader, prim, "physics:filteredPairs");
    for (size_t i = 0; i < targets.count; i++) {
        if (!targets.items[i]) {
            continue;
        }

        list_sides(reader, targets.items[i], mechanisms, &others);
        if (!own.count || !others.count) {
            sst_prim_report(prim, "physics:filteredPairs", &sst_rule_physics_target,
                            "<%s> has no body or collider",
                            sst_prim_path(own.count ? targets.items[i] : prim));
        }

        for (size_t k = 0; k < own.count * others.count; k++) {
            pair_side a = own.items[k / others.count];
            pair_side b = others.items[k % others.count];
            sst_physics_add_filter(reader->physics,
                                   &(sst_filter){{a.body, b.body}, {a.collider, b.collider}});
        }
    }
    free(own.items);
    free(others.items);
}

void sst_read_filters(sst_physics_reader *reader)
{
    read_groups(reader);
    int *mechanisms = sst_scene_mechanisms(&reader->physics->scene, true);
    for (size_t i = 0; i < reader->prims.count; i++) {
        if (sst_prim_has_api(reader->prims.items[i], "PhysicsFilteredPairsAPI")) {
            read_pairs(reader, reader->prims.items[i], mechanisms);
        }
    }
    free(mechanisms);
}
