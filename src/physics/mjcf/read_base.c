// Which bodies are welded together, once --base has fixed or freed the roots of the robots.
#include "physics/mjcf/reader.h"

// A robot is a tree with a joint below its root, so that the loose props and the furniture of a
// scene stay as they are. In a model with no such tree, every tree counts.
static bool *find_robots(const mjModel *model, sst_arena *arena)
{
    bool *is_robot = SST_NEW(arena, bool, (size_t)model->nbody); // By the root of a tree.
    bool has_robot = false;
    for (int i = 0; i < model->njnt; i++) {
        if (model->jnt_type[i] != mjJNT_FREE) {
            is_robot[model->body_rootid[model->jnt_bodyid[i]]] = has_robot = true;
        }
    }

    for (int i = 1; i < model->nbody && !has_robot; i++) {
        is_robot[model->body_rootid[i]] = true;
    }
    return is_robot;
}

static sst_base base_of(sst_mjcf_reader *reader, int root)
{
    const mjModel *model = reader->model;
    sst_base wanted = reader->import->options->base;
    bool has_joint = model->body_jntnum[root] > 0;
    bool is_free = has_joint && model->jnt_type[model->body_jntadr[root]] == mjJNT_FREE;
    if (wanted == SST_BASE_AS_WRITTEN || model->body_mocapid[root] >= 0) {
        return SST_BASE_AS_WRITTEN;
    }
    if (has_joint && !is_free) {
        sst_mjcf_report(reader, &sst_rule_mjcf_base, mjOBJ_JOINT, model->body_jntadr[root],
                        "--base does not change a joint that moves on the world");
        return SST_BASE_AS_WRITTEN;
    }
    return is_free == (wanted == SST_BASE_FLOATING) ? SST_BASE_AS_WRITTEN : wanted;
}

void sst_mjcf_read_bases(sst_mjcf_reader *reader)
{
    const mjModel *model = reader->model;
    reader->bodies = SST_NEW(reader->arena, sst_mjcf_body, (size_t)model->nbody);
    reader->bodies[0] =
        (sst_mjcf_body){.pose = SST_NO_MOVE, .body = SST_NONE, .offset = SST_NO_MOVE};

    const bool *is_robot = find_robots(model, reader->arena);
    for (int i = 1; i < model->nbody; i++) {
        sst_mjcf_body *own = &reader->bodies[i];
        own->base = is_robot[i] ? base_of(reader, i) : SST_BASE_AS_WRITTEN;
        own->has_freedom = own->base ? own->base == SST_BASE_FLOATING : model->body_jntnum[i] > 0;

        bool is_top = own->has_freedom || (!own->base && model->body_weldid[i] == i);
        own->weld = is_top ? i : reader->bodies[model->body_parentid[i]].weld;
    }
}
