// The commands that edit a served scene, and that undo and save its edits. Each edit becomes a list
// of operations, which is one change set.
#include "serve/live/edits.h"

#include "serve/commands/commit.h"
#include "serve/commands/table.h"
#include "serve/live/ops.h"
#include "serve/live/request.h"
#include "serve/live/trust.h"

static bool set_attribute(sst_request *request)
{
    json_t *ops = json_array();
    sst_ops_set(ops, sst_request_text(request, "path", ""), sst_request_text(request, "name", ""),
                sst_request_text(request, "type", NULL),
                json_incref(json_object_get(request->parameters, "value")));
    return sst_commit_ops(request, ops);
}

static bool select_variant(sst_request *request)
{
    return sst_commit_ops(request,
                          json_pack("[{s:O}]", "SetVariantSelection", request->parameters));
}

static bool apply_op(sst_request *request)
{
    json_t *op = json_object_get(request->parameters, "op");
    return sst_commit_ops(request, json_is_array(op) ? json_incref(op) : json_pack("[O]", op));
}

// ---- AttachProgram ----

// NULL where the object has no text under that key.
static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

// JSON_TRUE stands for either boolean.
static bool is_absent_or(const json_t *object, const char *key, json_type type)
{
    const json_t *value = json_object_get(object, key);
    if (!value || json_is_null(value)) {
        return true;
    }
    return type == JSON_TRUE ? json_is_boolean(value) : json_typeof(value) == type;
}

static bool is_one_number(const char *type)
{
    sst_value kind = sst_value_kind(type);
    return kind.shape == SST_SINGLE && kind.type >= SST_TYPE_BOOL && kind.type <= SST_TYPE_DOUBLE;
}

// `direction` is "inputs" or "outputs". A bad port fails the request.
static void add_port(sst_request *request, json_t *ops, const char *path, const char *direction,
                     const json_t *port)
{
    static const char *const keys[] = {"name", "type_name", "default_value", "connection", NULL};
    if (!sst_request_keys(request, "a port", port, keys)) {
        return;
    }
    const char *type = text_at(port, "type_name") ? text_at(port, "type_name") : "float";
    if (!text_at(port, "name") || !is_absent_or(port, "type_name", JSON_STRING) ||
        !is_absent_or(port, "connection", JSON_STRING) || !is_one_number(type)) {
        sst_request_fail(
            request, SST_REQUEST_BAD_PARAMETERS,
            "a port has a name, a type that is one number, and a path for its connection");
        return;
    }

    sst_arena arena = {0};
    const char *name = sst_arena_format(&arena, "%s:%s", direction, text_at(port, "name"));
    json_t *value = json_object_get(port, "default_value");
    const char *connection = text_at(port, "connection");
    if (!connection || (value && !json_is_null(value))) {
        sst_ops_set(ops, path, name, type, json_incref(value));
    }
    if (connection) {
        sst_ops_add(ops, "SetConnection",
                    json_pack("{s:s, s:s, s:s, s:[s]}", "path", path, "name", name, "type_name",
                              type, "sources", connection));
    }
    sst_arena_free(&arena);
}

static void add_ports(sst_request *request, json_t *ops, const char *path, const json_t *spec,
                      const char *direction)
{
    const json_t *ports = json_object_get(spec, direction);
    for (size_t i = 0; i < json_array_size(ports) && !request->status; i++) {
        add_port(request, ops, path, direction, json_array_get(ports, i));
    }
}

static void add_source(json_t *ops, const char *path, const json_t *spec)
{
    const char *kind = "info:implementationSource";
    if (text_at(spec, "source_asset")) {
        sst_ops_set(ops, path, kind, "uniform token", json_string("sourceAsset"));
        sst_ops_set(ops, path, "info:sourceAsset", "uniform asset",
                    json_incref(json_object_get(spec, "source_asset")));
    } else {
        sst_ops_set(ops, path, kind, "uniform token", json_string("sourceCode"));
        sst_ops_set(ops, path, "info:sourceCode", "uniform string",
                    json_incref(json_object_get(spec, "source_code")));
    }
}

static bool check_spec(sst_request *request, const json_t *spec)
{
    static const char *const keys[] = {"host_path",     "name",        "source_asset",
                                       "source_code",   "inputs",      "outputs",
                                       "realtime_safe", "edit_target", NULL};
    if (!sst_request_editable(request) || !sst_request_keys(request, "spec", spec, keys)) {
        return false;
    }

    const char *asset = text_at(spec, "source_asset");
    const char *code = text_at(spec, "source_code");
    bool has_one_source = (asset != NULL) != (code != NULL);
    if (!text_at(spec, "host_path") || !text_at(spec, "name") || !has_one_source ||
        !is_absent_or(spec, "inputs", JSON_ARRAY) || !is_absent_or(spec, "outputs", JSON_ARRAY) ||
        !is_absent_or(spec, "realtime_safe", JSON_TRUE)) {
        return sst_request_fail(
            request, SST_REQUEST_BAD_PARAMETERS,
            "spec needs host_path, name, and one of source_asset and source_code; "
            "inputs and outputs are lists, and realtime_safe is true or false");
    }

    if (code) {
        return sst_request_vet_script(request, code);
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
    const char *host = text_at(spec, "host_path");
    const char *name = text_at(spec, "name");
    const char *path = sst_arena_format(&arena, "%s/%s", sst_equal(host, "/") ? "" : host, name);

    json_t *ops = json_array();
    sst_ops_add(ops, "AddPrim",
                json_pack("{s:s, s:s, s:s, s:O*}", "parent_path", host, "name", name, "type_name",
                          "Scope", "edit_target", json_object_get(spec, "edit_target")));
    sst_ops_add(ops, "SetApiSchemas",
                json_pack("{s:s, s:[s]}", "path", path, "schemas", "LunCoProgramAPI"));
    add_source(ops, path, spec);
    if (json_is_true(json_object_get(spec, "realtime_safe"))) {
        sst_ops_set(ops, path, "lunco:program:realtimeSafe", "uniform bool", json_true());
    }
    add_ports(request, ops, path, spec, "inputs");
    add_ports(request, ops, path, spec, "outputs");

    bool applied = sst_commit_new_prim(request, ops, "Attach", path);
    sst_arena_free(&arena);
    return applied;
}

// ---- The history ----

static bool flag(const sst_request *request, const char *name)
{
    return json_is_true(json_object_get(request->parameters, name));
}

static bool may_change_history(sst_request *request, const char *action)
{
    if (!sst_request_editable(request)) {
        return false;
    }
    return sst_request_needs_trust(request, action);
}

static bool undo(sst_request *request)
{
    if (!may_change_history(request, "undo an edit")) {
        return false;
    }
    return sst_live_undo(request, false, flag(request, "skip"));
}

static bool redo(sst_request *request)
{
    if (!may_change_history(request, "redo an edit")) {
        return false;
    }
    return sst_live_undo(request, true, flag(request, "skip"));
}

static bool save(sst_request *request)
{
    if (!may_change_history(request, "save the scene")) {
        return false;
    }
    return sst_live_save(request, flag(request, "force"));
}

static bool revert(sst_request *request)
{
    if (!may_change_history(request, "revert the scene")) {
        return false;
    }
    return sst_live_revert(request);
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
