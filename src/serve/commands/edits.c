// The commands that edit a served scene. Each becomes a list of operations, and one change set.

#include "serve/commands/table.h"
#include "serve/live/ops.h"
#include "sim/commands/catalog.h"
#include "sim/scene/entities.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/schemas/schema.h"

// Takes the list. `made`, which may be NULL, is the prim that the reply names.
static bool commit(sst_request *request, json_t *ops, const char *verb, const char *made)
{
    sst_arena arena = {0};
    const char *label = verb ? sst_arena_format(&arena, "%s %s", verb, made) : NULL;
    bool done = !request->status &&
                sst_ops_apply(request, ops, label, sst_request_text(request, "gesture", NULL));
    request->data = done && made ? json_pack("{s:s}", "path", made) : NULL;
    json_decref(ops);
    sst_arena_free(&arena);
    return done;
}

static bool set_attribute(sst_request *request)
{
    json_t *ops = json_array();
    sst_ops_set(ops, sst_request_text(request, "path", ""), sst_request_text(request, "name", ""),
                sst_request_text(request, "type", NULL),
                json_incref(json_object_get(request->parameters, "value")));
    return commit(request, ops, NULL, NULL);
}

static bool select_variant(sst_request *request)
{
    return commit(request, json_pack("[{s:O}]", "SetVariantSelection", request->parameters), NULL,
                  NULL);
}

static bool apply_op(sst_request *request)
{
    json_t *op = json_object_get(request->parameters, "op");
    return commit(request, json_is_array(op) ? json_incref(op) : json_pack("[O]", op), NULL, NULL);
}

static const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool is_absent_or(const json_t *object, const char *key, json_type type)
{
    const json_t *it = json_object_get(object, key);
    return !it || json_is_null(it) || json_typeof(it) == type ||
           (type == JSON_TRUE && json_is_false(it));
}

static bool add_port(sst_request *request, json_t *ops, const char *path, const char *side,
                     json_t *port)
{
    static const char *const keys[] = {"name", "type_name", "default_value", "connection", NULL};
    if (!sst_request_keys(request, "a port", port, keys)) {
        return false;
    }

    const char *type = text_in(port, "type_name") ? text_in(port, "type_name") : "float";
    sst_value kind = sst_value_kind(type);
    if (!text_in(port, "name") || !is_absent_or(port, "type_name", JSON_STRING) ||
        !is_absent_or(port, "connection", JSON_STRING) || kind.shape != SST_SINGLE ||
        kind.type < SST_TYPE_BOOL || kind.type > SST_TYPE_DOUBLE) {
        return sst_request_fail(
            request, SST_REQUEST_BAD_PARAMETERS,
            "a port has a name, a type that is one number, and a path for its connection");
    }

    sst_arena arena = {0};
    const char *name = sst_arena_format(&arena, "%s:%s", side, text_in(port, "name"));
    json_t *value = json_object_get(port, "default_value");
    const char *connection = text_in(port, "connection");
    if (!connection || (value && !json_is_null(value))) {
        sst_ops_set(ops, path, name, type, json_incref(value));
    }
    if (connection) {
        sst_ops_add(ops, "SetConnection",
                    json_pack("{s:s, s:s, s:s, s:[s]}", "path", path, "name", name, "type_name",
                              type, "sources", connection));
    }
    sst_arena_free(&arena);
    return true;
}

static bool check_spec(sst_request *request, const json_t *spec)
{
    static const char *const keys[] = {"host_path",     "name",        "source_asset",
                                       "source_code",   "inputs",      "outputs",
                                       "realtime_safe", "edit_target", NULL};
    if (!sst_request_editable(request) || !sst_request_keys(request, "spec", spec, keys)) {
        return false;
    }

    const char *asset = text_in(spec, "source_asset");
    if (!text_in(spec, "host_path") || !text_in(spec, "name") ||
        !asset == !text_in(spec, "source_code") || !is_absent_or(spec, "inputs", JSON_ARRAY) ||
        !is_absent_or(spec, "outputs", JSON_ARRAY) ||
        !is_absent_or(spec, "realtime_safe", JSON_TRUE)) {
        return sst_request_fail(
            request, SST_REQUEST_BAD_PARAMETERS,
            "spec needs host_path, name, and one of source_asset and source_code; "
            "inputs and outputs are lists, and realtime_safe is true or false");
    }

    if (!asset) {
        return sst_request_vet_script(request, text_in(spec, "source_code"));
    }
    const char *file = sst_request_file(request, asset);
    if (file && !sst_file_exists(file)) {
        return sst_request_fail(request, SST_REQUEST_NO_ENTITY, "there is no file %s", asset);
    }
    return file != NULL;
}

static bool attach_program(sst_request *request)
{
    const json_t *spec = json_object_get(request->parameters, "spec");
    if (!check_spec(request, spec)) {
        return false;
    }

    sst_arena arena = {0};
    const char *host = text_in(spec, "host_path");
    const char *path =
        sst_arena_format(&arena, "%s/%s", sst_equal(host, "/") ? "" : host, text_in(spec, "name"));
    bool inlined = !text_in(spec, "source_asset");
    json_t *ops = json_array();
    sst_ops_add(ops, "AddPrim",
                json_pack("{s:s, s:s, s:s, s:O*}", "parent_path", host, "name",
                          text_in(spec, "name"), "type_name", "Scope", "edit_target",
                          json_object_get(spec, "edit_target")));
    sst_ops_add(ops, "SetApiSchemas",
                json_pack("{s:s, s:[s]}", "path", path, "schemas", "LunCoProgramAPI"));
    sst_ops_set(ops, path, "info:implementationSource", "uniform token",
                json_string(inlined ? "sourceCode" : "sourceAsset"));
    sst_ops_set(ops, path, inlined ? "info:sourceCode" : "info:sourceAsset",
                inlined ? "uniform string" : "uniform asset",
                json_incref(json_object_get(spec, inlined ? "source_code" : "source_asset")));
    if (json_is_true(json_object_get(spec, "realtime_safe"))) {
        sst_ops_set(ops, path, "lunco:program:realtimeSafe", "uniform bool", json_true());
    }

    static const char *const sides[] = {"inputs", "outputs"};
    for (size_t side = 0; side < SST_COUNT(sides); side++) {
        const json_t *ports = json_object_get(spec, sides[side]);
        for (size_t i = 0; i < json_array_size(ports) && !request->status; i++) {
            add_port(request, ops, path, sides[side], json_array_get(ports, i));
        }
    }
    bool done = commit(request, ops, "Attach", path);
    sst_arena_free(&arena);
    return done;
}

// Under the default prim, so that a reference to the scene brings it; unless that would move it.
static const sst_prim *spawning_ground(const sst_stage *stage)
{
    const sst_prim *top = sst_default_prim(stage);
    if (!top || top->prototype || sst_prim_has_api(top, "PhysicsRigidBodyAPI") ||
        sst_prim_is(top, "Gprim")) {
        return stage->root;
    }
    for (const sst_prim *it = top; it->parent; it = it->parent) {
        if (sst_prim_has_value(it, "xformOpOrder")) {
            return stage->root;
        }
    }
    return top;
}

// Ops of its own go before the asset's, which stay in force.
static void place(json_t *ops, const char *path, const sst_prim *top, sst_pose pose,
                  sst_units units)
{
    static const char *const own[] = {"xformOp:translate:spawn", "xformOp:orient:spawn",
                                      "xformOp:scale:spawn"};
    sst_arena arena = {0};
    sst_quat q = pose.orientation;
    double scale = sst_stage_units(top->stage).metres / units.metres;
    json_t *order = json_pack("[s]", own[0]);
    sst_ops_set(ops, path, own[0], "double3",
                sst_json_vector(sst_scale(pose.position, 1 / units.metres)));
    if (q.x != 0 || q.y != 0 || q.z != 0) {
        sst_ops_set(ops, path, own[1], "quatd", json_pack("[f, f, f, f]", q.w, q.x, q.y, q.z));
        json_array_append_new(order, json_string(own[1]));
    }
    if (scale != 1) {
        sst_ops_set(ops, path, own[2], "double3", sst_json_vector((sst_vec3){scale, scale, scale}));
        json_array_append_new(order, json_string(own[2]));
    }

    size_t count;
    const sst_name *theirs =
        sst_value_texts(sst_prim_value(top, "xformOpOrder", SST_DEFAULT_TIME, &arena), &count);
    for (size_t i = 0; i < count; i++) {
        if (!sst_equal(theirs[i], "!resetXformStack!")) {
            json_array_append_new(order, json_string(theirs[i]));
        }
    }
    sst_ops_set(ops, path, "xformOpOrder", "uniform token[]", order);
    sst_arena_free(&arena);
}

// NULL where the catalog has no such id, even when it is read again.
static const char *address_of(sst_live *live, const char *id)
{
    for (int afresh = 0; afresh < 2; afresh++) {
        const json_t *entries = sst_live_catalog(live, afresh);
        for (size_t i = 0; i < json_array_size(entries); i++) {
            if (sst_equal(text_in(json_array_get(entries, i), "id"), id)) {
                return text_in(json_array_get(entries, i), "address");
            }
        }
    }
    return NULL;
}

bool sst_author_spawn(sst_request *request)
{
    sst_live *live = sst_live_of(request->runtime);
    const char *id = sst_request_text(request, "entry_id", "");
    const char *address = strpbrk(id, "/\\") || sst_is_layer_name(id) ? id : address_of(live, id);
    if (!address) {
        return sst_request_fail(request, SST_REQUEST_NO_ENTITY,
                                "the catalog has no spawnable asset %s", id);
    }

    sst_stage *asset = sst_request_file(request, address) ? sst_open_entry(request, address) : NULL;
    if (!asset) {
        return false;
    }

    sst_arena arena = {0};
    const sst_prim *top = sst_default_prim(asset);
    const sst_prim *parent = spawning_ground(live->stage);
    const char *path;
    size_t serial = 1;
    do {
        path = sst_arena_format(&arena, "%s/%s_%zu", parent->parent ? sst_prim_path(parent) : "",
                                top->path->name, serial++);
    } while (sst_entity_find(request->runtime, path) ||
             sst_stage_prim(live->stage, sst_path_parse(live->stage->context, path, NULL)));
    json_t *ops = json_array();
    sst_ops_add(ops, "AddPrim",
                json_pack("{s:s, s:s, s:s}", "parent_path", sst_prim_path(parent), "name",
                          sst_file_name(path), "reference", address));
    place(ops, path, top, sst_spawn_pose(request, top, sst_stage_units(asset)),
          sst_stage_units(live->stage));
    sst_stage_close(asset);
    bool done = commit(request, ops, "Spawn", path);
    sst_arena_free(&arena);
    return done;
}

static bool holds_part_of(const sst_prim *joint, const sst_prim *prim)
{
    static const char *const ends[] = {"physics:body0", "physics:body1"};
    sst_arena arena = {0};
    bool holds = false;
    for (size_t i = 0; i < SST_COUNT(ends); i++) {
        sst_paths targets = sst_prim_targets(joint, ends[i], &arena);
        holds |= targets.count && targets.items[0]->depth >= prim->path->depth &&
                 sst_path_within(targets.items[0], prim->path);
    }
    sst_arena_free(&arena);
    return holds;
}

// The joints that hold it go with it.
bool sst_author_deletion(sst_request *request, const sst_prim *prim)
{
    json_t *ops = json_pack("[{s:{s:s}}]", "RemovePrim", "path", sst_prim_path(prim));
    const sst_prim *root = prim->stage->root;
    for (const sst_prim *it = root; it; it = sst_prim_walk(it, root, it != prim)) {
        if (it != prim && it->in_scene && sst_prim_is(it, "PhysicsJoint") &&
            holds_part_of(it, prim)) {
            sst_ops_add(ops, "RemovePrim", json_pack("{s:s}", "path", sst_prim_path(it)));
        }
    }
    return commit(request, ops, NULL, NULL);
}

static bool flag(const sst_request *request, const char *name)
{
    return json_is_true(json_object_get(request->parameters, name));
}

static bool undo(sst_request *request)
{
    return sst_request_editable(request) && sst_request_needs_trust(request, "undo an edit") &&
           sst_live_undo(request, false, flag(request, "skip"));
}

static bool redo(sst_request *request)
{
    return sst_request_editable(request) && sst_request_needs_trust(request, "redo an edit") &&
           sst_live_undo(request, true, flag(request, "skip"));
}

static bool save(sst_request *request)
{
    return sst_request_editable(request) && sst_request_needs_trust(request, "save the scene") &&
           sst_live_save(request, flag(request, "force"));
}

static bool revert(sst_request *request)
{
    return sst_request_editable(request) && sst_request_needs_trust(request, "revert the scene") &&
           sst_live_revert(request);
}

// clang-format off
#define PRIM {"path", SST_TAKES_TEXT, true, "The prim."}
#define DOCUMENT(name) {name, SST_TAKES_NUMBER, false, "LunCoSim's document; not needed."}
#define GESTURE {"gesture", SST_TAKES_TEXT, false, "Edits in a row with the same one are one step of undo."}
#define SKIP {"skip", SST_TAKES_FLAG, false, "If the step wrote a program's file, leave that file as it is."}

const sst_command sst_edit_commands[] = {
    {"SetAttribute", "Edits a served scene: sets an attribute's default.",
     SST_PARAMETERS(PRIM, {"name", SST_TAKES_TEXT, true, "The attribute."},
                    {"value", SST_TAKES_ANY, true, "A number, flag, text or list, in the stage's units."},
                    {"type", SST_TAKES_TEXT, false, "Needed for a new attribute."}, GESTURE),
     false, set_attribute},
    {"SetVariantSelection", "Edits a served scene: chooses a variant.",
     SST_PARAMETERS(PRIM, {"variant_set", SST_TAKES_TEXT, true, "One of the prim's."},
                    {"variant", SST_TAKES_TEXT, true, "One of that set's."},
                    {"edit_target", SST_TAKES_TEXT, false, "Only `@root@`."}),
     false, select_variant},
    {"AttachProgram", "Edits a served scene: adds a program as a child prim, with its ports and wires.",
     SST_PARAMETERS({"spec", SST_TAKES_ANY, true,
                     "`{host_path, name, source_asset or source_code, inputs, outputs, realtime_safe}`."},
                    DOCUMENT("doc_id")),
     false, attach_program},
    {"ApplyUsdOp", "Edits a served scene by operations, which are all made, or none.",
     SST_PARAMETERS({"op", SST_TAKES_ANY, true, "One [operation](serving.md#operations), or a list of them."},
                    DOCUMENT("doc"), GESTURE),
     false, apply_op},
    {"Undo", "Takes back the last edit of a served scene.", SST_PARAMETERS(SKIP), false, undo},
    {"Redo", "Makes it again.", SST_PARAMETERS(SKIP), false, redo},
    {"Save", "Writes a served scene's edits to its file.",
     SST_PARAMETERS({"force", SST_TAKES_FLAG, false, "Keep the edits' values where they are in conflict with the file's."}),
     false, save},
    {"Revert", "Goes back to what a served scene's file has; in a conflict, only for the values in conflict. It can be undone.", NULL, false, revert},
    {0}};
// clang-format on
