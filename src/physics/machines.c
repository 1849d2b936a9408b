#include "physics/machines.h"

typedef struct {
    const sst_scene *scene;
    bool through_all;
    int *sets;
    int last; // The body that the next is connected to, or SST_NONE.
} machine_search;

static void connect_body(machine_search *search, int body)
{
    if (body == SST_NONE ||
        (!search->through_all && sst_motion_of(search->scene, body) != SST_DYNAMIC)) {
        return;
    }
    if (search->last != SST_NONE) {
        sst_sets_join(search->sets, search->last, body);
    }
    search->last = body;
}

static void connect_joint(machine_search *search, int index)
{
    const sst_joint *joint = &search->scene->joints[index];
    if (joint->enabled) {
        connect_body(search, joint->bodies[0]);
        connect_body(search, joint->bodies[1]);
    }
}

int *sst_scene_machines(const sst_scene *scene, bool through_all)
{
    machine_search search = {scene, through_all, sst_allocate(scene->body_count, sizeof(int)), 0};
    for (int i = 0; i < (int)scene->body_count; i++) {
        search.sets[i] = i;
    }

    for (int i = 0; i < (int)scene->joint_count; i++) {
        search.last = SST_NONE;
        connect_joint(&search, i);
    }
    for (size_t i = 0; i < scene->coupling_count; i++) {
        search.last = SST_NONE;
        connect_joint(&search, scene->couplings[i].joints[0]);
        connect_joint(&search, scene->couplings[i].joints[1]);
    }
    for (size_t i = 0; i < scene->tendon_count; i++) {
        const sst_tendon *tendon = &scene->tendons[i];
        search.last = SST_NONE;
        for (size_t k = 0; tendon->enabled && k < tendon->joint_count; k++) {
            connect_joint(&search, tendon->joints[k].joint);
        }
        for (size_t k = 0; tendon->enabled && k < tendon->site_count; k++) {
            connect_body(&search, scene->sites[tendon->sites[k].site].body);
        }
    }

    for (int i = 0; i < (int)scene->body_count; i++) {
        search.sets[i] = sst_set_of(search.sets, i);
    }
    return search.sets;
}
