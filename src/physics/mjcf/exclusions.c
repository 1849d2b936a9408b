// MJCF: the pairs of bodies that do not collide.
#include "physics/filter.h"
#include "physics/mjcf/plan.h"

typedef struct {
    sst_mjcf *mjcf;
    sst_filters filters;
    sst_map seen; // The pairs of bodies that have been tested.
} exclusion_search;

// Excludes two <body> elements if all their colliders pass through each other. MJCF can exclude
// only whole bodies.
static void test_pair(exclusion_search *search, int first, int second)
{
    sst_mjcf *mjcf = search->mjcf;
    const sst_mjcf_element *a = &mjcf->elements[first];
    const sst_mjcf_element *b = &mjcf->elements[second];
    size_t pairs = a->colliders.count * b->colliders.count;
    if (first == second || !pairs) {
        return;
    }
    if (!sst_map_add(&search->seen, (uint64_t)SST_MAX(first, second),
                     (uint64_t)SST_MIN(first, second))) {
        return;
    }

    size_t separated = 0;
    for (size_t i = 0; i < a->colliders.count; i++) {
        for (size_t k = 0; k < b->colliders.count; k++) {
            separated += sst_filters_separate(&search->filters, a->colliders.items[i],
                                              b->colliders.items[k]);
        }
    }

    if (separated == pairs) {
        SST_PUSH(&mjcf->exclusions, first);
        SST_PUSH(&mjcf->exclusions, second);
    } else if (separated) {
        sst_mjcf_warn(mjcf, mjcf->scene->colliders[a->colliders.items[0]].label,
                      "a filter on only some colliders of two bodies");
    }
}

static int body_in_filter(const sst_scene *scene, const sst_filter *filter, int side)
{
    int collider = filter->colliders[side];
    return collider == SST_NONE ? filter->bodies[side] : sst_mjcf_holder_of(scene, collider);
}

static void test_group(exclusion_search *search, const sst_group *group)
{
    const sst_scene *scene = search->mjcf->scene;
    for (size_t i = 0; i < group->collider_count; i++) {
        int body = sst_mjcf_holder_of(scene, group->colliders[i]);

        // An inverted group may pass through any collider.
        for (int k = 0; group->inverted && k < (int)scene->collider_count; k++) {
            test_pair(search, body, sst_mjcf_holder_of(scene, k));
        }

        for (size_t g = 0; g < group->filtered_count; g++) {
            // A group may name a later group that was never added.
            if ((size_t)group->filtered[g] >= scene->group_count) {
                continue;
            }
            const sst_group *other = &scene->groups[group->filtered[g]];
            for (size_t k = 0; k < other->collider_count; k++) {
                test_pair(search, body, sst_mjcf_holder_of(scene, other->colliders[k]));
            }
        }
    }
}

// Tests every pair of bodies in each articulation that has no self-collision.
static void test_articulations(exclusion_search *search)
{
    // The bodies of an articulation form a list, from the last so far back to the first.
    size_t count = search->mjcf->scene->body_count;
    int *last = SST_NEW(&search->mjcf->arena, int, count);
    int *previous = SST_NEW(&search->mjcf->arena, int, count);
    for (int i = 0; i < (int)count; i++) {
        int first = search->filters.articulation[i];
        if (first == SST_NONE) {
            continue;
        }

        previous[i] = last[first];
        last[first] = i;
        for (int k = i; k != first; k = previous[k]) {
            test_pair(search, previous[k], i);
        }
    }
}

void sst_mjcf_plan_exclusions(sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    exclusion_search search = {.mjcf = mjcf, .filters = sst_filters_make(scene)};

    for (size_t i = 0; i < scene->joint_count; i++) {
        test_pair(&search, scene->joints[i].bodies[0], scene->joints[i].bodies[1]);
    }
    for (size_t i = 0; i < scene->filter_count; i++) {
        const sst_filter *filter = &scene->filters[i];
        test_pair(&search, body_in_filter(scene, filter, 0), body_in_filter(scene, filter, 1));
    }
    for (size_t i = 0; i < scene->group_count; i++) {
        test_group(&search, &scene->groups[i]);
    }
    test_articulations(&search);

    sst_filters_free(&search.filters);
    sst_map_free(&search.seen);
}
