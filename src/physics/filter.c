#include "physics/filter.h"

// Bodies and colliders as keys of one map; the world is 1.
static uint64_t body_key(int body)
{
    return 2 * (uint64_t)(body + 1) + 1;
}

static uint64_t collider_key(int collider)
{
    return 2 * (uint64_t)(collider + 1);
}

static uint64_t *reasons(sst_filters *filters, uint64_t a, uint64_t b)
{
    return &sst_map_at(&filters->pairs, SST_MIN(a, b), SST_MAX(a, b))->number;
}

static bool joint_separates(const sst_joint *joint)
{
    return joint->enabled && !joint->collide && joint->bodies[0] != SST_NONE &&
           joint->bodies[1] != SST_NONE;
}

static void index_groups(sst_filters *filters)
{
    const sst_scene *scene = filters->scene;
    size_t *first = filters->first = sst_allocate(scene->collider_count + 1, sizeof *first);
    for (size_t g = 0; g < scene->group_count; g++) {
        for (size_t i = 0; i < scene->groups[g].collider_count; i++) {
            first[scene->groups[g].colliders[i]]++;
        }
        for (size_t i = 0; i < scene->groups[g].filtered_count; i++) {
            sst_map_at(&filters->groups, g + 1, (uint64_t)scene->groups[g].filtered[i])->number = 1;
        }
    }

    for (size_t i = 0; i < scene->collider_count; i++) {
        first[i + 1] += first[i];
    }
    filters->member_of = sst_allocate(first[scene->collider_count], sizeof(int));
    for (size_t g = 0; g < scene->group_count; g++) {
        for (size_t i = 0; i < scene->groups[g].collider_count; i++) {
            filters->member_of[--first[scene->groups[g].colliders[i]]] = (int)g;
        }
    }
}

sst_filters sst_filters_make(const sst_scene *scene)
{
    sst_filters filters = {.scene = scene, .articulation = sst_scene_mechanisms(scene, true)};
    bool *aloof = sst_allocate(scene->body_count, sizeof *aloof);
    for (size_t i = 0; i < scene->body_count; i++) {
        const sst_body *body = &scene->bodies[i];
        aloof[filters.articulation[i]] |= body->articulation && !body->self_collision;
    }

    for (size_t i = 0; i < scene->body_count; i++) {
        filters.articulation[i] =
            aloof[filters.articulation[i]] ? filters.articulation[i] : SST_NONE;
    }

    free(aloof);
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        *reasons(&filters, body_key(joint->bodies[0]), body_key(joint->bodies[1])) +=
            joint_separates(joint);
    }

    for (size_t i = 0; i < scene->filter_count; i++) {
        const sst_filter *it = &scene->filters[i];
        uint64_t keys[2];
        for (int k = 0; k < 2; k++) {
            keys[k] = it->colliders[k] == SST_NONE ? body_key(it->bodies[k])
                                                   : collider_key(it->colliders[k]);
        }
        ++*reasons(&filters, keys[0], keys[1]);
    }
    index_groups(&filters);
    return filters;
}

void sst_filters_free(sst_filters *filters)
{
    sst_map_free(&filters->pairs);
    sst_map_free(&filters->groups);
    free(filters->articulation);
    free(filters->first);
    free(filters->member_of);
}

void sst_filters_release(sst_filters *filters, const sst_joint *joint)
{
    *reasons(filters, body_key(joint->bodies[0]), body_key(joint->bodies[1])) -=
        joint_separates(joint);
}

// Whether a group of the first collider keeps it from the second.
static bool group_separates(const sst_filters *filters, int own, int other)
{
    for (size_t i = filters->first[own]; i < filters->first[own + 1]; i++) {
        int group = filters->member_of[i];
        bool named = false;
        for (size_t k = filters->first[other]; k < filters->first[other + 1]; k++) {
            named |=
                sst_map_get(&filters->groups, (uint64_t)group + 1, (uint64_t)filters->member_of[k])
                    .number != 0;
        }
        if (named != filters->scene->groups[group].inverted) {
            return true;
        }
    }
    return false;
}

bool sst_filters_separate(const sst_filters *filters, int first_collider, int second_collider)
{
    int a = filters->scene->colliders[first_collider].geometry.body;
    int b = filters->scene->colliders[second_collider].geometry.body;
    if (a == b || (a != SST_NONE && b != SST_NONE && filters->articulation[a] != SST_NONE &&
                   filters->articulation[a] == filters->articulation[b])) {
        return true;
    }

    for (int i = 0; i < 4; i++) {
        uint64_t one = i & 1 ? collider_key(first_collider) : body_key(a);
        uint64_t other = i & 2 ? collider_key(second_collider) : body_key(b);
        if (sst_map_get(&filters->pairs, SST_MIN(one, other), SST_MAX(one, other)).number) {
            return true;
        }
    }
    return group_separates(filters, first_collider, second_collider) ||
           group_separates(filters, second_collider, first_collider);
}
