// Which geoms touch. In MuJoCo those of a <pair> always do. Any others do if the contype of one has
// a bit of the other's conaffinity, unless their bodies are excluded, are welded together, or are
// welded to the two ends of a joint that does not start at the world.
#include "physics/mjcf/reader.h"

enum { MOST_PAIRS = 256 }; // Between two sets of bodies. Groups stand for any more.

typedef SST_VECTOR(int) id_list;

// Lasts for one call of sst_mjcf_read_filters. Bodies and geoms have MuJoCo's indices.
typedef struct {
    sst_mjcf_reader *reader;
    const mjModel *model;
    sst_map paired_geoms, paired_bodies, separated; // Sets of pairs.
    id_list *welded; // By the top body of a weld: those of its bodies that have colliders.
} filter_reader;

static bool add_pair(sst_map *pairs, int a, int b)
{
    bool is_new = sst_map_add(pairs, (uint64_t)SST_MIN(a, b) + 1, (uint64_t)SST_MAX(a, b));
    sst_map_at(pairs, (uint64_t)SST_MIN(a, b) + 1, (uint64_t)SST_MAX(a, b))->number = 1;
    return is_new;
}

static bool has_pair(const sst_map *pairs, int a, int b)
{
    return sst_map_get(pairs, (uint64_t)SST_MIN(a, b) + 1, (uint64_t)SST_MAX(a, b)).number;
}

static bool masks_meet(const int *types, const int *affinities, int a, int b)
{
    return (types[a] & affinities[b]) || (types[b] & affinities[a]);
}

static bool geoms_meet(const mjModel *model, int a, int b)
{
    return masks_meet(model->geom_contype, model->geom_conaffinity, a, b);
}

// ---- Pairs ----

// A pair has a friction and a dimension of its own, which are by default those of its geoms.
static void report_pair(filter_reader *filters, int pair)
{
    const mjModel *model = filters->model;
    int a = model->pair_geom1[pair];
    int b = model->pair_geom2[pair];
    if (model->geom_priority[a] != model->geom_priority[b]) {
        a = b = model->geom_priority[a] > model->geom_priority[b] ? a : b;
    }

    const mjtNum *stated = SST_MJCF_ROW(model->pair_friction, 5, pair);
    double friction = sst_most(sst_mjcf_vector(model->geom_friction, a).x,
                               sst_mjcf_vector(model->geom_friction, b).x);
    int dimension = SST_MAX(model->geom_condim[a], model->geom_condim[b]);
    if (model->pair_dim[pair] != dimension ||
        (dimension > 1 && (stated[0] != friction || stated[1] != friction))) {
        sst_mjcf_report(filters->reader, &sst_rule_mjcf_unsupported, mjOBJ_PAIR, pair,
                        "the pair has its geoms' condim %d and friction %g, in place of its own",
                        dimension, friction);
    }
}

// ---- Masks ----

// Geoms with the same masks are a class. A geom of a pair that its masks forbid is a class alone.
static void list_classes(filter_reader *filters, id_list *firsts, id_list *members)
{
    const mjModel *model = filters->model;
    bool *alone = SST_NEW(filters->reader->arena, bool, (size_t)model->ngeom);
    for (int i = 0; i < model->npair; i++) {
        if (!geoms_meet(model, model->pair_geom1[i], model->pair_geom2[i])) {
            alone[model->pair_geom1[i]] = alone[model->pair_geom2[i]] = true;
        }
    }

    sst_map classes = {0};
    for (int i = 0; i < model->ngeom; i++) {
        if (!filters->reader->collides[i]) {
            continue;
        }
        uint64_t masks =
            (uint64_t)(uint32_t)model->geom_contype[i] << 32 | (uint32_t)model->geom_conaffinity[i];
        sst_word *known = sst_map_at(&classes, alone[i] ? (uint64_t)i + 2 : 1, masks);
        if (!known->number) {
            SST_PUSH(firsts, i);
            known->number = firsts->count;
        }
        SST_PUSH(&members[known->number - 1], filters->reader->colliders[i]);
    }
    sst_map_free(&classes);
}

// Each class is a group, unless all of them meet.
static void read_masks(filter_reader *filters)
{
    const mjModel *model = filters->model;
    id_list firsts = {0};
    id_list *members = sst_allocate((size_t)model->ngeom, sizeof *members);
    list_classes(filters, &firsts, members);

    bool filters_any = false;
    id_list *filtered = sst_allocate(firsts.count, sizeof *filtered);
    for (size_t i = 0; i < firsts.count; i++) {
        for (size_t k = 0; k <= i; k++) {
            int a = firsts.items[i];
            int b = firsts.items[k];
            if (!geoms_meet(model, a, b) && !has_pair(&filters->paired_geoms, a, b) &&
                (k < i || members[i].count > 1)) {
                SST_PUSH(&filtered[i], (int)k);
                filters_any = true;
            }
        }
    }

    for (size_t i = 0; i < firsts.count; i++) {
        int geom = firsts.items[i];
        sst_group group = {.label = sst_mjcf_label(filters->reader, mjOBJ_GEOM, geom, ""),
                           .colliders = members[i].items,
                           .collider_count = members[i].count,
                           .filtered = filtered[i].items,
                           .filtered_count = filtered[i].count};
        group.label.name = sst_arena_format(filters->reader->arena, "contype%u_conaffinity%u",
                                            (unsigned)model->geom_contype[geom],
                                            (unsigned)model->geom_conaffinity[geom]);
        if (filters_any) {
            sst_physics_add_group(filters->reader->physics, &group);
        }
        free(members[i].items);
        free(filtered[i].items);
    }
    free(firsts.items);
    free(members);
    free(filtered);
}

// ---- Bodies ----

static bool is_excluded(const mjModel *model, int a, int b)
{
    int signature = (int)((unsigned)SST_MIN(a, b) << 16) + SST_MAX(a, b);
    for (int i = 0; i < model->nexclude; i++) {
        if (model->exclude_signature[i] == signature) {
            return true;
        }
    }
    return false;
}

// The links of a robot that --base has fixed were not made to touch its root. So that root stays a
// weld of its own, and is not one with the world.
static int weld_of(const filter_reader *filters, int body)
{
    return SST_MAX(filters->reader->bodies[body].weld, filters->model->body_weldid[body]);
}

// The weld that a weld's joints start from, if MuJoCo keeps the two from touching; otherwise 0.
static int filtered_parent(const filter_reader *filters, int weld)
{
    int parent = filters->model->body_parentid[weld];
    return sst_mjcf_has(filters->reader, mjDSBL_FILTERPARENT) ? weld_of(filters, parent) : 0;
}

// The nearest body above one that is not only a frame.
static int parent_of(const sst_mjcf_reader *reader, int body)
{
    int parent = reader->model->body_parentid[body];
    while (parent && reader->bodies[reader->model->body_parentid[parent]].body ==
                         reader->bodies[parent].body) {
        parent = reader->model->body_parentid[parent];
    }
    return parent;
}

// A joint keeps its two bodies from touching, unless it is told otherwise.
static void read_joint_filter(filter_reader *filters, int body)
{
    const mjModel *model = filters->model;
    const sst_mjcf_body *own = &filters->reader->bodies[body];
    int parent = parent_of(filters->reader, body);
    if (!parent || !own->joint_count) {
        return;
    }

    bool touches = has_pair(&filters->paired_bodies, parent, body) ||
                   (model->body_jntnum[body] && !filtered_parent(filters, body) &&
                    !is_excluded(model, parent, body));
    for (int i = 0; i < own->joint_count; i++) {
        sst_physics_edit_joint(filters->reader->physics, own->first_joint + i)->collide = touches;
    }
    if (!touches && own->joint_count == 1) {
        add_pair(&filters->separated, parent, body);
    }
}

static void separate_geoms(filter_reader *filters, int a, int b)
{
    const mjModel *model = filters->model;
    const int *colliders = filters->reader->colliders;
    for (int i = model->body_geomadr[a]; i < model->body_geomadr[a] + model->body_geomnum[a]; i++) {
        for (int k = model->body_geomadr[b]; k < model->body_geomadr[b] + model->body_geomnum[b];
             k++) {
            if (geoms_meet(model, i, k) && !has_pair(&filters->paired_geoms, i, k)) {
                sst_filter filter = {{SST_NONE, SST_NONE}, {colliders[i], colliders[k]}};
                sst_physics_add_filter(filters->reader->physics, &filter);
            }
        }
    }
}

// Whether a body of the description has all the colliders of a body of MuJoCo's.
static bool is_whole(const sst_mjcf_reader *reader, int body)
{
    const mjModel *model = reader->model;
    bool whole = reader->bodies[body].body != SST_NONE;
    for (int i = 0; i < model->body_geomnum[body]; i++) {
        int collider = reader->colliders[model->body_geomadr[body] + i];
        whole &= collider == SST_NONE || reader->physics->scene.colliders[collider].geometry.body ==
                                             reader->bodies[body].body;
    }
    return whole;
}

static void separate_bodies(filter_reader *filters, int a, int b)
{
    sst_mjcf_reader *reader = filters->reader;
    const mjModel *model = filters->model;
    const sst_scene *scene = &reader->physics->scene;
    sst_filter filter = {{reader->bodies[a].body, reader->bodies[b].body}, {SST_NONE, SST_NONE}};
    bool moves = sst_motion_of(scene, filter.bodies[0]) == SST_DYNAMIC ||
                 sst_motion_of(scene, filter.bodies[1]) == SST_DYNAMIC;
    if (a == b || !moves || !masks_meet(model->body_contype, model->body_conaffinity, a, b) ||
        !add_pair(&filters->separated, a, b)) {
        return;
    }

    if (has_pair(&filters->paired_bodies, a, b) || !is_whole(reader, a) || !is_whole(reader, b)) {
        separate_geoms(filters, a, b);
    } else {
        sst_physics_add_filter(reader->physics, &filter);
    }
}

static int add_group(filter_reader *filters, const id_list *bodies, int filtered)
{
    const mjModel *model = filters->model;
    id_list colliders = {0};
    for (size_t i = 0; i < bodies->count; i++) {
        for (int k = 0; k < model->body_geomnum[bodies->items[i]]; k++) {
            int collider = filters->reader->colliders[model->body_geomadr[bodies->items[i]] + k];
            if (collider != SST_NONE) {
                SST_PUSH(&colliders, collider);
            }
        }
    }

    sst_group group = {.label.name = "welded",
                       .colliders = colliders.items,
                       .collider_count = colliders.count,
                       .filtered = &filtered,
                       .filtered_count = filtered != SST_NONE};
    int index = sst_physics_add_group(filters->reader->physics, &group);
    free(colliders.items);
    return index;
}

static void separate_sets(filter_reader *filters, const id_list *one, const id_list *other)
{
    if (one->count * other->count > MOST_PAIRS) {
        int next = (int)filters->reader->physics->scene.group_count;
        add_group(filters, one, one == other ? next : add_group(filters, other, SST_NONE));
        return;
    }

    for (size_t i = 0; i < one->count; i++) {
        for (size_t k = 0; k < other->count; k++) {
            separate_bodies(filters, one->items[i], other->items[k]);
        }
    }
}

// Two bodies also pass through each other where neither has a freedom.
static void separate_welds(filter_reader *filters)
{
    const mjModel *model = filters->model;
    const sst_mjcf_body *bodies = filters->reader->bodies;
    id_list still = {0};
    for (int i = 0; i < model->nbody; i++) {
        int weld = weld_of(filters, i);
        if (model->body_contype[i] || model->body_conaffinity[i]) {
            SST_PUSH(&filters->welded[weld], i);
            if (!bodies[weld].has_freedom) {
                SST_PUSH(&still, i);
            }
        }
    }

    separate_sets(filters, &still, &still);
    for (int weld = 1; weld < model->nbody; weld++) {
        int parent = filtered_parent(filters, weld);
        if (bodies[weld].has_freedom) {
            separate_sets(filters, &filters->welded[weld], &filters->welded[weld]);
        }
        if (parent) {
            separate_sets(filters, &filters->welded[weld], &filters->welded[parent]);
        }
    }
    free(still.items);
}

void sst_mjcf_read_filters(sst_mjcf_reader *reader)
{
    const mjModel *model = reader->model;
    filter_reader filters = {.reader = reader,
                             .model = model,
                             .welded = sst_allocate((size_t)model->nbody, sizeof(id_list))};
    for (int i = 0; i < model->npair; i++) {
        int a = model->pair_geom1[i];
        int b = model->pair_geom2[i];
        add_pair(&filters.paired_geoms, a, b);
        add_pair(&filters.paired_bodies, model->geom_bodyid[a], model->geom_bodyid[b]);
        report_pair(&filters, i);
    }

    read_masks(&filters);
    for (int i = 1; i < model->nbody; i++) {
        read_joint_filter(&filters, i);
    }
    separate_welds(&filters);
    for (int i = 0; i < model->nexclude; i++) {
        unsigned signature = (unsigned)model->exclude_signature[i];
        separate_bodies(&filters, (int)(signature >> 16), (int)(signature & 0xffff));
    }

    for (int i = 0; i < model->nbody; i++) {
        free(filters.welded[i].items);
    }
    free(filters.welded);
    sst_map_free(&filters.paired_geoms);
    sst_map_free(&filters.paired_bodies);
    sst_map_free(&filters.separated);
}
