#include "physics/filter.h"

// Bodies and colliders share one map, in which bodies have the odd keys. The world's key is 1.
static uint64_t body_key(int body)
{
    return 2 * (uint64_t)(body + 1) + 1;
}

static uint64_t collider_key(int collider)
{
    return 2 * (uint64_t)(collider + 1);
}

// How many joints and filters keep two bodies or colliders apart.
static uint64_t *separations(sst_filters *filters, uint64_t a, uint64_t b)
{
    return &sst_map_at(&filters->pairs, SST_MIN(a, b), SST_MAX(a, b))->number;
}

static bool joint_separates(const sst_joint *joint)
{
    return joint->enabled && !joint->collide && joint->bodies[0] != SST_NONE &&
           joint->bodies[1] != SST_NONE;
}

// A counting sort of the groups' members by collider.
static void index_groups(sst_filters *filters)
{
    const sst_scene *scene = filters->scene;
    size_t *first = sst_allocate(scene->collider_count + 1, sizeof *first);
    filters->first = first;
    for (size_t g = 0; g < scene->group_count; g++) {
        const sst_group *group = &scene->groups[g];
        for (size_t i = 0; i < group->collider_count; i++) {
            first[group->colliders[i]]++;
        }
        for (size_t i = 0; i < group->filtered_count; i++) {
            sst_map_at(&filters->groups, g + 1, (uint64_t)group->filtered[i])->number = 1;
        }
    }

    // The running sum gives the end of each collider's range, which is then filled backwards.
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

// See `articulation` in sst_filters.
static int *articulations_without_self_collision(const sst_scene *scene)
{
    int *articulations = sst_scene_mechanisms(scene, true);
    bool *disabled = sst_allocate(scene->body_count, sizeof *disabled);
    for (size_t i = 0; i < scene->body_count; i++) {
        const sst_body *body = &scene->bodies[i];
        disabled[articulations[i]] |= body->articulation && !body->self_collision;
    }

    for (size_t i = 0; i < scene->body_count; i++) {
        if (!disabled[articulations[i]]) {
            articulations[i] = SST_NONE;
        }
    }
    free(disabled);
    return articulations;
}

sst_filters sst_filters_make(const sst_scene *scene)
{
    sst_filters filters = {.scene = scene,
                           .articulation = articulations_without_self_collision(scene)};
    for (size_t i = 0; i < scene->joint_count; i++) {
        const sst_joint *joint = &scene->joints[i];
        *separations(&filters, body_key(joint->bodies[0]), body_key(joint->bodies[1])) +=
            joint_separates(joint);
    }

    for (size_t i = 0; i < scene->filter_count; i++) {
        const sst_filter *filter = &scene->filters[i];
        uint64_t keys[2];
        for (int k = 0; k < 2; k++) {
            keys[k] = filter->colliders[k] == SST_NONE ? body_key(filter->bodies[k])
                                                       : collider_key(filter->colliders[k]);
        }
        ++*separations(&filters, keys[0], keys[1]);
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
    *separations(filters, body_key(joint->bodies[0]), body_key(joint->bodies[1])) -=
        joint_separates(joint);
}

// Whether a group of the collider `own` keeps it from the collider `other`.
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

    // Each side of a filtered pair may be a collider or its body.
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
