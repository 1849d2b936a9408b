// Collision groups and filtered pairs.
#include "physics/usd/writer.h"

// Writes a relationship that targets each of `members` once. The members are indices into `paths`,
// and any that is not below `limit` is left out.
static void write_members(sst_draft prim, const char *name, const sst_path **paths, size_t limit,
                          const int *members, size_t count)
{
    SST_VECTOR(const sst_path *) targets = {0};
    sst_map seen = {0};
    for (size_t i = 0; i < count; i++) {
        if ((size_t)members[i] < limit && sst_map_add(&seen, SST_KEY(paths[members[i]]), 0)) {
            SST_PUSH(&targets, paths[members[i]]);
        }
    }

    if (targets.count) {
        sst_draft_targets(prim, name, targets.items, targets.count);
    }
    sst_map_free(&seen);
    free((void *)targets.items);
}

static void write_groups(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;
    const sst_path *scope = sst_writer_scope(writer, writer->layer, "Groups", scene->group_count);
    const sst_path **paths = SST_NEW(&writer->arena, const sst_path *, scene->group_count);
    for (size_t i = 0; i < scene->group_count; i++) {
        paths[i] = sst_writer_path(writer, scope, scene->groups[i].label.name);
    }

    for (size_t i = 0; i < scene->group_count; i++) {
        const sst_group *group = &scene->groups[i];
        sst_draft prim =
            sst_writer_define(writer->layer, paths[i], "PhysicsCollisionGroup", group->label);
        write_members(prim, "collection:colliders:includes", writer->colliders,
                      scene->collider_count, group->colliders, group->collider_count);
        write_members(prim, "physics:filteredGroups", paths, scene->group_count, group->filtered,
                      group->filtered_count);
        if (group->inverted) {
            sst_draft_real(prim, "bool", "physics:invertFilteredGroups", true);
        }
    }
}

static void write_pairs(sst_writer *writer)
{
    const sst_scene *scene = writer->scene;

    // Bodies and colliders are numbered together here, with the bodies first.
    size_t count = scene->body_count + scene->collider_count;
    const sst_path **paths = SST_NEW(&writer->arena, const sst_path *, count);
    SST_VECTOR(int) *partners = sst_allocate(count, sizeof *partners);
    for (size_t i = 0; i < count; i++) {
        paths[i] =
            i < scene->body_count ? writer->bodies[i] : writer->colliders[i - scene->body_count];
    }

    for (size_t i = 0; i < scene->filter_count; i++) {
        const sst_filter *filter = &scene->filters[i];
        int ends[2];
        for (int k = 0; k < 2; k++) {
            ends[k] = filter->colliders[k] < 0 ? filter->bodies[k]
                                               : filter->colliders[k] + (int)scene->body_count;
        }

        // A body with no prim has no collider either.
        if (paths[ends[0]] && paths[ends[1]]) {
            SST_PUSH(&partners[ends[0]], ends[1]);
        }
    }

    for (size_t i = 0; i < count; i++) {
        if (partners[i].count) {
            sst_draft prim = sst_draft_prim(writer->layer, paths[i], NULL);
            sst_draft_schema(prim, "PhysicsFilteredPairsAPI");
            write_members(prim, "physics:filteredPairs", paths, count, partners[i].items,
                          partners[i].count);
        }
        free(partners[i].items);
    }
    free(partners);
}

void sst_write_filters(sst_writer *writer)
{
    write_groups(writer);
    write_pairs(writer);
}
