#include "serve/live/ops.h"

#include "base/unicode.h"
#include "serve/live/edits.h"
#include "serve/live/json_to_usda.h"
#include "serve/live/layer.h"
#include "serve/live/request.h"
#include "usd/layer/asset_paths.h"
#include "usd/layer/edit/editor.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/schemas/schema.h"

enum { MOST_OPS = 1000 };

// Operations edit a copy of the scene's layer, so a refusal leaves the scene as it was. The stage
// does not show the earlier operations of a list, so lookups try the copy as well as the stage.
// Each function that returns false, or NULL for a text, has failed the request.
typedef struct {
    sst_request *request;
    const sst_live *live;
    sst_document *document;
    sst_arena arena;
    const json_t *fields; // Of the present operation.
    const char *path;     // The prim that the present operation is about.
    sst_map known_assets; // The asset paths that need no check, or have had one.
} op_editor;

void sst_ops_add(json_t *ops, const char *name, json_t *fields)
{
    json_array_append_new(ops, json_pack("{s:o}", name, fields));
}

void sst_ops_set(json_t *ops, const char *path, const char *name, const char *type, json_t *value)
{
    sst_ops_add(ops, "SetAttribute",
                json_pack("{s:s, s:s, s:s*, s:o?}", "path", path, "name", name, "type_name", type,
                          "json", value));
}

// ---- What the operations share ----

SST_PRINTF(2, 3) static bool refuse(const op_editor *editor, const char *format, ...)
{
    sst_text problem = {0};
    va_list arguments;
    va_start(arguments, format);
    sst_text_vformat(&problem, format, arguments);
    va_end(arguments);

    sst_request_fail(editor->request, SST_REQUEST_BAD_PARAMETERS, "%s: %s", editor->path,
                     problem.items);
    free(problem.items);
    return false;
}

// NULL where the operation has no such text, which fails nothing.
static const char *field(const op_editor *editor, const char *name)
{
    return json_string_value(json_object_get(editor->fields, name));
}

static const sst_prim *composed_prim(const op_editor *editor)
{
    return sst_live_prim(editor->live, editor->path);
}

static const sst_spec *layer_spec(const op_editor *editor, const char *path)
{
    const sst_path *parsed = sst_path_parse(editor->document->context, path, NULL);
    return parsed ? sst_layer_find(editor->document->layer, parsed) : NULL;
}

static const char *property_path(op_editor *editor, const char *name)
{
    return sst_arena_format(&editor->arena, "%s.%s", editor->path, name);
}

// The property's spec in the edited layer, or else its strongest spec in the stage.
static const sst_spec *authored_property(op_editor *editor, const char *name)
{
    const sst_spec *spec = layer_spec(editor, property_path(editor, name));
    if (spec) {
        return spec;
    }
    const sst_prim *prim = composed_prim(editor);
    return prim ? sst_prim_property(prim, name) : NULL;
}

// The attribute's type with its variability, unless another type is `given`. `given` may be NULL.
static const char *attribute_type(op_editor *editor, const char *name, const char *given)
{
    const sst_prim *prim = composed_prim(editor);
    const sst_spec *spec = authored_property(editor, name);
    if (!spec && prim) {
        spec = sst_prim_declaration(prim, sst_name_of(prim->stage->context, name));
    }

    if (spec && spec->type_name && (!given || sst_equal(given, spec->type_name))) {
        return sst_arena_format(&editor->arena, "%s%s", spec->uniform ? "uniform " : "",
                                spec->type_name);
    }
    if (!given) {
        refuse(editor, "there is no attribute '%s'; a new one needs a type", name);
    }
    return given;
}

// `type` may start with a variability, as "uniform token" does.
static const char *value_as_usda(op_editor *editor, const char *type, const json_t *value)
{
    const char *space = strrchr(type, ' ');
    const char *type_name = space ? space + 1 : type;
    sst_value kind = sst_value_kind(type_name);
    if (!kind.type) {
        refuse(editor, "'%s' is no type", type_name);
        return NULL;
    }

    const char *usda = sst_json_to_usda(&editor->arena, kind, value);
    if (!usda) {
        refuse(editor, "the value is no %s", type_name);
    }
    return usda;
}

// With NULL for `usda`, the attribute is only declared, and keeps any value that it has.
static bool set_usda(op_editor *editor, const char *name, const char *type, const char *usda)
{
    return sst_document_set(editor->document, property_path(editor, name), type, usda) == SST_OK;
}

static bool set_json(op_editor *editor, const char *name, const char *type, const json_t *value)
{
    const char *usda = value_as_usda(editor, type, value);
    if (!usda) {
        return false;
    }
    return set_usda(editor, name, type, usda);
}

static bool set_metadata(const op_editor *editor, const char *key, const char *usda)
{
    return sst_document_set_metadata(editor->document, editor->path, key, usda) == SST_OK;
}

// ---- The operations ----

// LunCoSim sends the contents of a string, and any other value as usda. A token or an asset path
// may come either way.
static bool is_usda(const char *text, const char *type)
{
    if (sst_ends_with(type, "token") || sst_ends_with(type, "asset")) {
        return *text == '"' || *text == '@';
    }
    return !sst_ends_with(type, "string");
}

static bool set_attribute(op_editor *editor)
{
    const char *name = field(editor, "name");
    const char *type = attribute_type(editor, name, field(editor, "type_name"));
    if (!type) {
        return false;
    }

    const json_t *json = json_object_get(editor->fields, "json");
    const json_t *value = json_object_get(editor->fields, "value");
    if (json && value) {
        return refuse(editor, "give `value` or `json`, and not both");
    }
    if (!value && (!json || json_is_null(json))) {
        return set_usda(editor, name, type, NULL);
    }

    const char *text = json_string_value(value);
    if (text && is_usda(text, type)) {
        return set_usda(editor, name, type, text);
    }
    return set_json(editor, name, type, json ? json : value);
}

static sst_value transform_order(op_editor *editor)
{
    const sst_spec *spec = layer_spec(editor, property_path(editor, "xformOpOrder"));
    if (spec) {
        return sst_spec_get(spec, sst_key_default);
    }
    const sst_prim *prim = composed_prim(editor);
    if (prim) {
        return sst_prim_value(prim, "xformOpOrder", SST_DEFAULT_TIME, &editor->arena);
    }
    return (sst_value){0};
}

// Where a new op goes in the usual order, which is translate, rotate, scale. It follows any leading
// "!resetXformStack!" or "!invert!" ops.
static size_t place_in_order(const sst_name *order, size_t count, bool is_translation)
{
    for (size_t i = 0; i < count; i++) {
        bool goes_before =
            *order[i] == '!' || (!is_translation && sst_starts_with(order[i], "xformOp:translate"));
        if (!goes_before) {
            return i;
        }
    }
    return count;
}

static bool set_transform(op_editor *editor, const char *op, bool is_translation)
{
    size_t count;
    const sst_name *order = sst_value_texts(transform_order(editor), &count);
    json_t *new_order = json_array();
    bool listed = false;
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(new_order, json_string(order[i]));
        listed |= sst_equal(order[i], op);
    }
    json_array_insert_new(new_order, place_in_order(order, count, is_translation), json_string(op));

    const char *type = attribute_type(editor, op, authored_property(editor, op) ? NULL : "double3");
    bool applied = false;
    if (type) {
        applied = set_json(editor, op, type, json_object_get(editor->fields, "value"));
    }
    if (applied && !listed) {
        applied = set_json(editor, "xformOpOrder", "uniform token[]", new_order);
    }
    json_decref(new_order);
    return applied;
}

static bool set_translate(op_editor *editor)
{
    return set_transform(editor, "xformOp:translate", true);
}

static bool set_rotate(op_editor *editor)
{
    return set_transform(editor, "xformOp:rotateXYZ", false);
}

static bool is_below_root(const char *path)
{
    return path[0] && path[1];
}

static bool add_prim(op_editor *editor)
{
    const char *name = field(editor, "name");
    const char *parent = is_below_root(editor->path) ? editor->path : "";
    const char *path = sst_arena_format(&editor->arena, "%s/%s", parent, name);
    if (!sst_is_identifier(name)) {
        return refuse(editor, "'%s' cannot be the name of a prim", name);
    }
    if (layer_spec(editor, path) || sst_live_prim(editor->live, path)) {
        return refuse(editor, "it has a child '%s' already", name);
    }

    sst_status status = sst_document_define(editor->document, path, field(editor, "type_name"));
    const char *reference = field(editor, "reference");
    if (!status && reference) {
        status = sst_document_add_arc(editor->document, path, "references", reference, NULL);
    }
    return status == SST_OK;
}

// Whether an arc or another layer gives the prim, so that it would outlive its spec in this layer.
static bool is_authored_elsewhere(const sst_prim *prim)
{
    for (size_t i = 0; prim->parent && i < prim->parent->opinion_count; i++) {
        const sst_opinion *opinion = &prim->parent->opinions[i];
        bool is_local = !opinion->route && opinion->layer == prim->stage->root_layer;
        if (!is_local && sst_spec_find(opinion->spec, SST_CHILDREN, prim->path->name)) {
            return true;
        }
    }
    return false;
}

static bool remove_prim(op_editor *editor)
{
    const sst_prim *prim = composed_prim(editor);
    if (prim && is_authored_elsewhere(prim)) {
        return set_metadata(editor, "active", "false");
    }
    return sst_document_remove(editor->document, editor->path) == SST_OK;
}

static bool set_active(op_editor *editor)
{
    const json_t *active = json_object_get(editor->fields, "active");
    if (!json_is_boolean(active)) {
        return refuse(editor, "`active` is true or false");
    }
    return set_metadata(editor, "active", json_is_true(active) ? "true" : "false");
}

// `key` names the field that lists the target. `type` is NULL if the request has failed already.
static bool set_target(op_editor *editor, const char *key, const char *type)
{
    const json_t *targets = json_object_get(editor->fields, key);
    const char *target = json_string_value(json_array_get(targets, 0));
    if (!target || json_array_size(targets) != 1) {
        return refuse(editor, "`%s` must be a list of one path", key);
    }
    if (!type) {
        return false;
    }

    const char *property = property_path(editor, field(editor, "name"));
    return sst_document_connect(editor->document, property, type, target) == SST_OK;
}

static bool set_relationship(op_editor *editor)
{
    return set_target(editor, "targets", "rel");
}

static bool set_connection(op_editor *editor)
{
    const char *type = attribute_type(editor, field(editor, "name"), field(editor, "type_name"));
    return set_target(editor, "sources", type);
}

static bool set_schemas(op_editor *editor)
{
    const json_t *names = json_object_get(editor->fields, "schemas");
    if (!json_is_array(names)) {
        return refuse(editor, "`schemas` must be a list");
    }
    if (!set_metadata(editor, "apiSchemas", NULL)) {
        return false;
    }

    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (sst_document_apply_schema(editor->document, editor->path, name ? name : "") != SST_OK) {
            return false;
        }
    }
    return true;
}

static bool set_payload(op_editor *editor)
{
    const json_t *paths = json_object_get(editor->fields, "asset_paths");
    const char *usda = value_as_usda(editor, "asset[]", paths);
    if (!usda) {
        return false;
    }
    return set_metadata(editor, "payload", sst_equal(usda, "[]") ? "None" : usda);
}

// Whether the set has the variant that `nearest` wants. It offers each variant to `nearest`.
static bool has_variant(const sst_prim *prim, const char *set, sst_suggestion *nearest)
{
    sst_name set_name = sst_name_of(prim->stage->context, set);
    for (size_t i = 0; i < prim->opinion_count; i++) {
        const sst_spec *spec = sst_spec_find(prim->opinions[i].spec, SST_VARIANT_SETS, set_name);
        const sst_spec *variant = spec ? sst_spec_first(spec, SST_CHILDREN) : NULL;
        for (; variant; variant = variant->next) {
            if (sst_equal(variant->name, nearest->wanted)) {
                return true;
            }
            sst_suggest(nearest, variant->name);
        }
    }
    return false;
}

static bool select_variant(op_editor *editor)
{
    const char *set = field(editor, "variant_set");
    const char *variant = field(editor, "variant");

    const sst_open_options *options = &editor->live->options.open;
    const char *selection = sst_arena_format(&editor->arena, "%s:%s=", editor->path, set);
    for (size_t i = 0; i < options->selection_count; i++) {
        if (sst_starts_with(options->selections[i], selection)) {
            return refuse(editor, "--select has chosen that variant, and beats any edit");
        }
    }

    const sst_prim *prim = composed_prim(editor);
    sst_suggestion nearest = {.wanted = variant};
    if (prim && !has_variant(prim, set, &nearest)) {
        return refuse(editor, "there is no variant '%s' in a set '%s'%s", variant, set,
                      sst_suggestion_text(&nearest).text);
    }
    return sst_document_select_variant(editor->document, editor->path, set, variant) == SST_OK;
}

static bool replace_source(op_editor *editor)
{
    sst_edit_begin(editor->document, "/");
    sst_edit_replace(editor->document, (sst_span){0, (uint32_t)editor->document->text.count},
                     field(editor, "text"));
    return sst_edit_end(editor->document, true) == SST_OK;
}

typedef struct {
    const char *name;
    const char *verb; // Starts the label of the step of undo.
    bool (*apply)(op_editor *editor);
    size_t required;     // So many of the first keys are required, and must be text.
    const char *keys[7]; // The first names the prim, except in ReplaceSource.
} operation;

#define TARGET "edit_target"

// clang-format off
static const operation operations[] = {
    {"ReplaceSource", "Replace", replace_source, 1, {"text", TARGET}},
    {"AddPrim", "Add to", add_prim, 2, {"parent_path", "name", "type_name", "reference", TARGET}},
    {"RemovePrim", "Delete", remove_prim, 1, {"path", TARGET}},
    {"SetActive", "Switch", set_active, 1, {"path", "active", TARGET}},
    {"SetAttribute", "Set", set_attribute, 2, {"path", "name", "type_name", "value", "json", TARGET}},
    {"SetTranslate", "Move", set_translate, 1, {"path", "value", TARGET}},
    {"SetRotate", "Turn", set_rotate, 1, {"path", "value", TARGET}},
    {"SetRelationship", "Set", set_relationship, 2, {"path", "name", "targets", TARGET}},
    {"SetConnection", "Connect", set_connection, 2, {"path", "name", "type_name", "sources", TARGET}},
    {"SetApiSchemas", "Set the schemas of", set_schemas, 1, {"path", "schemas", TARGET}},
    {"SetPayload", "Set the payload of", set_payload, 1, {"path", "asset_paths", TARGET}},
    {"SetVariantSelection", "Choose a variant of", select_variant, 3, {"path", "variant_set", "variant", TARGET}}};
// clang-format on

// ---- Applying a list of operations ----

// An operation is an object with one member. This also sets `editor->fields`.
static const operation *find_operation(op_editor *editor, const json_t *op)
{
    static const char expected[] = "an operation is {\"SetAttribute\": {...}} or the like";
    if (json_object_size(op) != 1) {
        sst_request_fail(editor->request, SST_REQUEST_BAD_PARAMETERS, "%s", expected);
        return NULL;
    }

    void *member = json_object_iter((json_t *)op);
    editor->fields = json_object_iter_value(member);
    sst_suggestion nearest = {.wanted = json_object_iter_key(member)};
    for (size_t i = 0; i < SST_COUNT(operations); i++) {
        if (sst_equal(operations[i].name, nearest.wanted)) {
            return &operations[i];
        }
        sst_suggest(&nearest, operations[i].name);
    }

    sst_request_fail(editor->request, SST_REQUEST_BAD_PARAMETERS, "%s, and there is no %s%s",
                     expected, nearest.wanted, sst_suggestion_text(&nearest).text);
    return NULL;
}

static bool is_optional_text(const char *key)
{
    return sst_equal(key, "type_name") || sst_equal(key, "reference") || sst_equal(key, TARGET);
}

static bool check_fields(const op_editor *editor, const operation *kind)
{
    if (!sst_request_keys(editor->request, kind->name, editor->fields, kind->keys)) {
        return false;
    }

    for (size_t i = 0; kind->keys[i]; i++) {
        const json_t *value = json_object_get(editor->fields, kind->keys[i]);
        bool is_given = value && !json_is_null(value);
        bool needs_text = i < kind->required || (is_given && is_optional_text(kind->keys[i]));
        if (needs_text && !json_is_string(value)) {
            return sst_request_fail(editor->request, SST_REQUEST_BAD_PARAMETERS,
                                    "%s needs '%s' to be text", kind->name, kind->keys[i]);
        }
    }

    const char *target = field(editor, TARGET);
    if (target && !sst_equal(target, "@root@")) {
        return sst_request_fail(editor->request, SST_REQUEST_BAD_PARAMETERS,
                                "edits go to the scene's own layer, \"@root@\", and not to %s",
                                target);
    }
    return true;
}

// The prim must be in the stage or in the edited layer, and not inside an instance.
static bool check_prim(const op_editor *editor)
{
    const sst_spec *spec = layer_spec(editor, editor->path);
    if (spec && spec->kind == SST_SPEC_PRIM && !composed_prim(editor)) {
        return true;
    }
    const sst_prim *prim = sst_request_prim(editor->request, editor->path);
    if (!prim) {
        return false;
    }

    for (const sst_prim *ancestor = prim->parent; ancestor; ancestor = ancestor->parent) {
        if (ancestor->prototype) {
            return refuse(editor, "nothing inside the instance %s can be overridden",
                          sst_prim_path(ancestor));
        }
    }
    return true;
}

static const char *label_of(op_editor *editor, const operation *kind)
{
    const char *subject = is_below_root(editor->path) ? editor->path : "the scene";
    const char *property = field(editor, "name");
    if (property && kind->apply != add_prim) {
        return sst_arena_format(&editor->arena, "%s %s.%s", kind->verb, subject, property);
    }
    return sst_arena_format(&editor->arena, "%s %s", kind->verb, subject);
}

// Sets `*label` unless it is set already.
static bool apply_operation(op_editor *editor, const json_t *op, const char **label)
{
    const operation *kind = find_operation(editor, op);
    if (!kind || !check_fields(editor, kind)) {
        return false;
    }

    editor->path = kind->apply == replace_source ? "/" : field(editor, kind->keys[0]);
    if (!*label) {
        *label = label_of(editor, kind);
    }
    if (!check_prim(editor) || !kind->apply(editor)) {
        return false;
    }
    return editor->request->status == SST_REQUEST_OK;
}

// Any finding of an operation refuses it, even the warning that the edit would have no effect.
static void refuse_on_finding(void *user, const sst_finding *finding)
{
    const op_editor *editor = user;
    if (editor->path && !editor->request->status) {
        sst_request_fail(editor->request, SST_REQUEST_BAD_PARAMETERS, "%s: %s", finding->path,
                         finding->message);
    }
}

static sst_name note_asset(void *user, const sst_asset_use *use)
{
    op_editor *editor = user;
    sst_map_add(&editor->known_assets, SST_KEY(use->path), 0);
    return use->path;
}

static sst_name check_new_asset(void *user, const sst_asset_use *use)
{
    op_editor *editor = user;
    if (sst_map_add(&editor->known_assets, SST_KEY(use->path), 0) && !editor->request->status) {
        sst_request_file(editor->request, use->path);
    }
    return use->path;
}

// The author of the scene's file may name any other file, but an asset path that a request adds
// must stay in the sandbox.
static bool edit_document(op_editor *editor, const json_t *ops, const char **label)
{
    sst_layer_visit_assets(editor->document->layer, note_asset, editor);
    for (size_t i = 0; i < json_array_size(ops); i++) {
        if (!apply_operation(editor, json_array_get(ops, i), label)) {
            return false;
        }
    }
    sst_layer_visit_assets(editor->document->layer, check_new_asset, editor);
    return editor->request->status == SST_REQUEST_OK;
}

bool sst_ops_apply(sst_request *request, const json_t *ops, const char *label, const char *gesture)
{
    op_editor editor = {.request = request, .live = sst_request_editable(request)};
    if (!editor.live) {
        return false;
    }
    if (json_array_size(ops) == 0 || json_array_size(ops) > MOST_OPS) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                                "an edit has from 1 to %d operations", MOST_OPS);
    }

    const sst_edited_layer *layer = editor.live->layer;
    sst_status status = sst_document_from_text(layer->file, sst_edited_layer_text(layer),
                                               (sst_sink){refuse_on_finding, &editor},
                                               layer->loose_separators, &editor.document);
    if (status) {
        return sst_request_fail(request, SST_REQUEST_FAILED, "the scene's layer does not parse");
    }

    bool applied = edit_document(&editor, ops, &label);
    if (applied) {
        applied = sst_live_edit(request, &editor.document->text, label, gesture);
    }

    sst_document_close(editor.document);
    sst_map_free(&editor.known_assets);
    sst_arena_free(&editor.arena);
    return applied;
}
