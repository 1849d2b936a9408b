// Collision groups and filtered pairs.
#include "physics/usd/reader.h"

typedef SST_VECTOR(int) index_list;

typedef struct {
    const sst_prim *first; // Of the prims that are merged into it.
    index_list colliders, filtered;
    bool inverted;
} merged_group;

static void read_group(sst_physics_reader *reader, const sst_prim *prim, merged_group *group)
{
    group->first = group->first ? group->first : prim;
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

// Gives each group prim its index, which those with one physics:mergeGroup share.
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
            slot->number = slot->number ? slot->number : ++count;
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
        const merged_group *it = &groups[i];
        sst_group group = {sst_reader_label(reader, it->first),
                           it->colliders.items,
                           it->filtered.items,
                           it->colliders.count,
                           it->filtered.count,
                           it->inverted};
        sst_physics_add_group(reader->physics, &group);
        free(it->colliders.items);
        free(it->filtered.items);
    }
}

typedef struct {
    int body, collider;
} party;

typedef SST_VECTOR(party) party_list;

// A body or a collider stands for itself; an articulation, or any other prim, for all that it has.
static void list_parties(const sst_physics_reader *reader, const sst_prim *top,
                         const int *mechanisms, party_list *parties)
{
    const sst_scene *scene = &reader->physics->scene;
    int joint = sst_reader_index(reader, top, SST_AS_JOINT);
    parties->count = 0;
    if (joint != SST_NONE) {
        const int *ends = scene->joints[joint].bodies;
        int root = ends[sst_motion_of(scene, ends[0]) != SST_DYNAMIC];
        for (int i = 0; root != SST_NONE && i < (int)scene->body_count; i++) {
            if (mechanisms[i] == mechanisms[root]) {
                SST_PUSH(parties, (party){i, SST_NONE});
            }
        }
    }

    for (const sst_prim *prim = top; prim; prim = sst_prim_walk(prim, top, true)) {
        party it = {sst_reader_index(reader, prim, SST_AS_BODY),
                    sst_reader_index(reader, prim, SST_AS_COLLIDER)};
        if (it.body != SST_NONE) {
            SST_PUSH(parties, (party){it.body, SST_NONE});
        } else if (it.collider != SST_NONE &&
                   sst_reader_body(reader, prim) == sst_reader_body(reader, top)) {
            SST_PUSH(parties, it);
        }
        if (prim == top && parties->count) {
            return;
        }
    }
}

static void read_pairs(sst_physics_reader *reader, const sst_prim *prim, const int *mechanisms)
{
    party_list own = {0};
    party_list others = {0};
    list_parties(reader, prim, mechanisms, &own);
    sst_targets targets = sst_take_targets(reader, prim, "physics:filteredPairs");
    for (size_t i = 0; i < targets.count; i++) {
        if (!targets.items[i]) {
            continue;
        }

        list_parties(reader, targets.items[i], mechanisms, &others);
        if (!own.count || !others.count) {
            sst_prim_report(prim, "physics:filteredPairs", &sst_rule_physics_target,
                            "<%s> has no body or collider",
                            sst_prim_path(own.count ? targets.items[i] : prim));
        }

        for (size_t k = 0; k < own.count * others.count; k++) {
            party a = own.items[k / others.count];
            party b = others.items[k % others.count];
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
