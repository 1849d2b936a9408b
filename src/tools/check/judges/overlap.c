// Colliders that start inside each other. The engine finds them, so every filter counts as it does
// in a run.
#include "engine/overlaps.h"
#include "tools/check/checker.h"
#include "tools/check/crowding.h"
#include "usd/layer/list_op.h"
#include "usd/stage/compose/map_function.h"

#define LEAST_DEPTH 1e-3 // Metres, as in `probe`.

// Exchanges each collider's `enabled` with its flag.
static void swap_enabled(sst_physics *physics, bool *flags)
{
    for (size_t i = 0; i < physics->scene.collider_count; i++) {
        sst_collider *collider = sst_physics_edit_collider(physics, (int)i);
        bool was_enabled = collider->enabled;
        collider->enabled = flags[i];
        flags[i] = was_enabled;
    }
}

// The engine gets only the colliders that are near others. Other rules report what it refuses or
// approximates, so its own findings are dropped.
static sst_overlaps find_overlaps(const sst_composed *now)
{
    sst_overlaps found = {0};
    bool *crowded = sst_find_crowded(now->physics, &now->assembly, LEAST_DEPTH);
    if (!crowded) {
        return found;
    }

    sst_findings *heard = now->physics->findings;
    sst_findings dropped;
    sst_findings_init(&dropped, (sst_sink){0});
    now->physics->findings = &dropped;
    swap_enabled(now->physics, crowded);

    sst_engine *engine = sst_engine_create(now->physics, 0, 0);
    if (engine) {
        found = sst_engine_overlaps(engine, now->concave, LEAST_DEPTH);
    }
    sst_engine_destroy(engine);

    swap_enabled(now->physics, crowded);
    now->physics->findings = heard;
    sst_findings_free(&dropped);
    free(crowded);
    return found;
}

static const sst_prim *prim_of(const sst_checker *checker, sst_label label)
{
    if (!label.path) {
        return NULL;
    }
    return sst_check_prim_at(checker, sst_path_parse(checker->context, label.path, NULL));
}

// ---- Names, and the cure ----

static bool makes_body(const sst_spec *spec)
{
    const sst_list_op *op =
        sst_value_list_op(sst_spec_get(spec, sst_key_apiSchemas), SST_TYPE_TOKEN);
    for (size_t edit = 0; op && edit < SST_REORDER; edit++) {
        for (size_t i = 0; edit != SST_DELETE && i < op->lists[edit].count; i++) {
            if (sst_equal(((const sst_name *)op->lists[edit].items)[i], "PhysicsRigidBodyAPI")) {
                return true;
            }
        }
    }
    return false;
}

// Whether a layer stack has a spec on the branch that leads to `other` and not to `own`.
static bool knows_of(const sst_layer_stack *stack, const sst_prim *own, const sst_prim *other)
{
    for (; !sst_path_within(own->path, other->path); other = other->parent) {
        for (size_t i = 0; i < other->opinion_count; i++) {
            if (other->opinions[i].stack == stack) {
                return true;
            }
        }
    }
    return false;
}

// The path by which an opinion's layer can name a prim; NULL where it has none. A spec that is
// referenced within its own layer may stand for many prims, and so can name only its own members.
static const sst_path *name_in(const sst_opinion *opinion, const sst_prim *own,
                               const sst_prim *other)
{
    sst_context *context = own->stage->context;
    const sst_path *path = sst_map_target_to_source(own->stage, opinion->to_stage, other->path);
    if (!path ||
        !(sst_path_within(own->path, other->path) || knows_of(opinion->stack, own, other))) {
        return NULL;
    }
    path = sst_path_without_variants(context, path);
    const sst_path *spec =
        sst_path_without_variants(context, sst_spec_path(context, opinion->spec));
    return (path == other->path) == (spec == own->path) ? path : NULL;
}

// A prim's path in the innermost asset that has both it and a body, which is the same in every
// placement of that asset.
static const sst_path *name_in_asset(const sst_prim *body, const sst_prim *prim)
{
    for (size_t i = body->opinion_count; i-- > 0;) {
        const sst_path *path = name_in(&body->opinions[i], body, prim);
        if (path) {
            return path;
        }
    }
    return prim->path;
}

// Offers the filter at the strongest opinion of `own` that can name the other body.
static bool offer_at(sst_checker *checker, const sst_prim *own, const sst_prim *other,
                     bool beside_body)
{
    for (sst_cursor at = sst_cursor_at(own, NULL); sst_cursor_next(&at);) {
        const sst_path *target = name_in(at.opinion, own, other);
        if (target && (!beside_body || makes_body(at.spec)) &&
            sst_offer_in(checker, at.opinion->layer, at.spec, SST_CURE_FILTER_PAIR,
                         sst_check_path(checker, target))) {
            sst_offer_in(checker, at.opinion->layer, at.spec, SST_CURE_APPLY_SCHEMA,
                         "PhysicsFilteredPairsAPI");
            return true;
        }
    }
    return false;
}

// The filter belongs in the layer that makes one of the two a body, if that layer knows both.
static void offer_filter(sst_checker *checker, const int bodies[2])
{
    const sst_body *all = checker->now.physics->scene.bodies;
    const sst_prim *prims[] = {prim_of(checker, all[bodies[0]].label),
                               prim_of(checker, all[bodies[1]].label)};
    bool offered = !prims[0] || !prims[1];
    for (int i = 0; i < 4 && !offered; i++) {
        offered = offer_at(checker, prims[i % 2], prims[1 - i % 2], i < 2);
    }
}

// ---- The rule ----

static uint64_t body_key(int body)
{
    return (uint64_t)(body - SST_NONE) + 1;
}

// The set of (mechanism, body), for each body that is in a mechanism or is jointed to it.
static sst_map jointed_bodies(const sst_composed *now)
{
    const sst_scene *scene = &now->physics->scene;
    sst_map jointed = {0};
    for (const sst_joint *joint = scene->joints; joint < scene->joints + scene->joint_count;
         joint++) {
        for (int side = 0; side < 2 && joint->enabled; side++) {
            int body = joint->bodies[side];
            int other = joint->bodies[1 - side];
            if (sst_motion_of(scene, body) == SST_DYNAMIC && other != SST_NONE) {
                uint64_t mechanism = body_key(now->assembly.bodies[body].mechanism);
                sst_map_at(&jointed, mechanism, body_key(other))->number = true;
            }
        }
    }
    return jointed;
}

// The finding is on a collider that moves. Between two such, names decide, since the order of prims
// may differ between the placements of an asset.
static bool goes_first(const sst_scene *scene, const sst_collider *a, const sst_collider *b)
{
    if (sst_motion_of(scene, a->geometry.body) != SST_DYNAMIC) {
        return false;
    }
    return sst_motion_of(scene, b->geometry.body) != SST_DYNAMIC ||
           strcmp(sst_label_text(a->label), sst_label_text(b->label)) < 0;
}

static void report_overlap(sst_checker *checker, sst_overlap overlap, const sst_map *jointed)
{
    const sst_scene *scene = &checker->now.physics->scene;
    const sst_collider *own = &scene->colliders[overlap.colliders[0]];
    const sst_collider *other = &scene->colliders[overlap.colliders[1]];
    if (goes_first(scene, other, own)) {
        own = other;
        other = &scene->colliders[overlap.colliders[0]];
    }

    const sst_prim *prim = prim_of(checker, own->label);
    const sst_prim *other_prim = prim_of(checker, other->label);
    const sst_prim *body = prim_of(checker, scene->bodies[own->geometry.body].label);
    if (!prim || !other_prim || !body || sst_is_physics_switched_off(prim->stage, prim->path) ||
        sst_is_physics_switched_off(prim->stage, other_prim->path)) {
        return;
    }

    // Loose bodies must be moved apart. A filter would let one fall through the other.
    const int bodies[] = {own->geometry.body, other->geometry.body};
    uint64_t mechanism = body_key(checker->now.assembly.bodies[bodies[0]].mechanism);
    bool is_linked = sst_map_get(jointed, mechanism, body_key(bodies[1])).number;
    sst_fault(checker, prim, NULL, "the collider starts %.3g m inside <%s>, and %s", overlap.depth,
              sst_check_path(checker, name_in_asset(body, other_prim)),
              is_linked ? "nothing filters these two links of one mechanism"
                        : "is thrown out of it");
    if (is_linked) {
        offer_filter(checker, bodies);
    }
}

static int deepest_first(const void *left, const void *right)
{
    const sst_overlap *a = left;
    const sst_overlap *b = right;
    if (a->depth != b->depth) {
        return a->depth > b->depth ? -1 : 1;
    }
    int side = a->colliders[0] == b->colliders[0];
    return a->colliders[side] - b->colliders[side];
}

static void check_overlaps(sst_checker *checker, const sst_prim *root)
{
    (void)root;

    // A file that is missing may hold the joints and filters that keep the colliders apart.
    if (!checker->now.physics || checker->now.broken) {
        return;
    }

    const sst_collider *colliders = checker->now.physics->scene.colliders;
    sst_overlaps overlaps = find_overlaps(&checker->now);
    sst_sort(overlaps.items, overlaps.count, sizeof(sst_overlap), deepest_first);

    // Two bodies get one finding, for their deepest overlap.
    sst_map jointed = jointed_bodies(&checker->now);
    sst_map reported = {0};
    for (size_t i = 0; i < overlaps.count; i++) {
        uint64_t a = body_key(colliders[overlaps.items[i].colliders[0]].geometry.body);
        uint64_t b = body_key(colliders[overlaps.items[i].colliders[1]].geometry.body);
        if (sst_map_add(&reported, SST_MIN(a, b), SST_MAX(a, b))) {
            report_overlap(checker, overlaps.items[i], &jointed);
        }
    }

    sst_map_free(&reported);
    sst_map_free(&jointed);
    free(overlaps.items);
}

static const sst_check_rule rules[] = {
    {{"usd/colliders-overlap", SST_WARNING,
      "Move them apart, or fit the colliders more closely. For two links of one mechanism, --fix "
      "names one in the other's physics:filteredPairs."},
     "Two colliders that start over 1 mm inside each other, and that nothing filters.",
     .check = check_overlaps,
     .scope = SST_ON_SCENE,
     .fixable = true}};

const sst_rule_table sst_overlap_rules = SST_PHYSICS_TABLE("Overlaps", 0, rules);
