// Writing what a client spawns or deletes into the layer of a served scene.
#include "sim/scene/entities.h"
#include "serve/commands/commit.h"
#include "serve/commands/table.h"
#include "serve/live/catalog.h"
#include "serve/live/ops.h"
#include "serve/live/request.h"
#include "serve/live/stages.h"
#include "sim/commands/catalog.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/schemas/schema.h"

// A spawned prim goes under the default prim, so that a reference to the scene brings it along. It
// goes under the root where the default prim would move it or cannot have it as a child.
static const sst_prim *spawn_parent(const sst_stage *stage)
{
    const sst_prim *top = sst_default_prim(stage);
    if (!top || top->prototype || sst_prim_has_api(top, "PhysicsRigidBodyAPI") ||
        sst_prim_is(top, "Gprim")) {
        return stage->root;
    }

    for (const sst_prim *prim = top; prim->parent; prim = prim->parent) {
        if (sst_prim_has_value(prim, "xformOpOrder")) {
            return stage->root;
        }
    }
    return top;
}

// The first of NAME_1, NAME_2 and so on that is neither a prim nor an entity.
static const char *unused_path(sst_runtime *runtime, const sst_prim *parent, const char *name,
                               sst_arena *arena)
{
    const sst_stage *stage = parent->stage;
    const char *prefix = parent->parent ? sst_prim_path(parent) : "";
    for (size_t serial = 1;; serial++) {
        const char *path = sst_arena_format(arena, "%s/%s_%zu", prefix, name, serial);
        if (!sst_entity_find(runtime, path) &&
            !sst_stage_prim(stage, sst_path_parse(stage->context, path, NULL))) {
            return path;
        }
    }
}

static void add_xform_op(json_t *ops, json_t *order, const char *path, const char *name,
                         const char *type, json_t *value)
{
    sst_ops_set(ops, path, name, type, value);
    json_array_append_new(order, json_string(name));
}

// Places a spawned prim by transform ops of its own. They go before the ops of the asset's `top`
// prim, which stay in force. `units` are the scene's.
static void add_placement(json_t *ops, const char *path, const sst_prim *top, sst_pose pose,
                          sst_units units)
{
    json_t *order = json_array();
    add_xform_op(ops, order, path, "xformOp:translate:spawn", "double3",
                 sst_json_vector(sst_scale(pose.position, 1 / units.metres)));
    sst_quat q = pose.orientation;
    if (q.x != 0 || q.y != 0 || q.z != 0) {
        add_xform_op(ops, order, path, "xformOp:orient:spawn", "quatd",
                     json_pack("[f, f, f, f]", q.w, q.x, q.y, q.z));
    }
    double scale = sst_stage_units(top->stage).metres / units.metres;
    if (scale != 1) {
        add_xform_op(ops, order, path, "xformOp:scale:spawn", "double3",
                     sst_json_vector((sst_vec3){scale, scale, scale}));
    }

    sst_arena arena = {0};
    size_t count;
    const sst_name *asset_order =
        sst_value_texts(sst_prim_value(top, "xformOpOrder", SST_DEFAULT_TIME, &arena), &count);
    for (size_t i = 0; i < count; i++) {
        if (!sst_equal(asset_order[i], "!resetXformStack!")) {
            json_array_append_new(order, json_string(asset_order[i]));
        }
    }
    sst_ops_set(ops, path, "xformOpOrder", "uniform token[]", order);
    sst_arena_free(&arena);
}

// The request's `entry_id` is an address already, or else an id of the catalog. NULL fails the
// request.
static const char *asset_address(sst_request *request, sst_spawn_catalog *catalog)
{
    const char *id = sst_request_text(request, "entry_id", "");
    if (strpbrk(id, "/\\") || sst_is_layer_name(id)) {
        return id;
    }

    const char *address = sst_spawn_catalog_address(catalog, id);
    if (!address) {
        sst_request_fail(request, SST_REQUEST_NO_ENTITY, "the catalog has no spawnable asset %s",
                         id);
    }
    return address;
}

bool sst_author_spawn(sst_request *request)
{
    const sst_live *live = sst_live_of(request->runtime);
    const char *address = asset_address(request, live->catalog);
    if (!address || !sst_request_file(request, address)) {
        return false;
    }
    sst_stage *asset = sst_open_entry(request, address);
    if (!asset) {
        return false;
    }

    sst_arena arena = {0};
    const sst_stage *stage = live->stages->running;
    const sst_prim *top = sst_default_prim(asset);
    const sst_prim *parent = spawn_parent(stage);
    const char *path = unused_path(request->runtime, parent, top->path->name, &arena);
    json_t *ops = json_array();
    sst_ops_add(ops, "AddPrim",
                json_pack("{s:s, s:s, s:s}", "parent_path", sst_prim_path(parent), "name",
                          sst_file_name(path), "reference", address));
    add_placement(ops, path, top, sst_spawn_pose(request, top, sst_stage_units(asset)),
                  sst_stage_units(stage));
    sst_stage_close(asset);

    bool applied = sst_commit_new_prim(request, ops, "Spawn", path);
    sst_arena_free(&arena);
    return applied;
}

// Whether one of the joint's bodies is at or under the prim.
static bool is_joined_to(const sst_prim *joint, const sst_prim *prim)
{
    static const char *const bodies[] = {"physics:body0", "physics:body1"};
    sst_arena arena = {0};
    bool joined = false;
    for (size_t i = 0; i < SST_COUNT(bodies); i++) {
        sst_paths targets = sst_prim_targets(joint, bodies[i], &arena);
        joined |= targets.count && targets.items[0]->depth >= prim->path->depth &&
                  sst_path_within(targets.items[0], prim->path);
    }
    sst_arena_free(&arena);
    return joined;
}

static void add_removal(json_t *ops, const sst_prim *prim)
{
    sst_ops_add(ops, "RemovePrim", json_pack("{s:s}", "path", sst_prim_path(prim)));
}

// The joints that hold the prim are deleted with it.
bool sst_author_deletion(sst_request *request, const sst_prim *prim)
{
    json_t *ops = json_array();
    add_removal(ops, prim);

    const sst_prim *root = prim->stage->root;
    for (const sst_prim *other = root; other; other = sst_prim_walk(other, root, other != prim)) {
        if (other != prim && other->in_scene && sst_prim_is(other, "PhysicsJoint") &&
            is_joined_to(other, prim)) {
            add_removal(ops, other);
        }
    }
    return sst_commit_ops(request, ops);
}
