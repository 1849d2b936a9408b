#include "serve/live/ops.h"

#include "base/unicode.h"
#include "serve/live/spell.h"
#include "sim/programs/lifecycle.h"
#include "usd/layer/asset_paths.h"
#include "usd/layer/edit/editor.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/schemas/schema.h"

enum { MOST_OPS = 1000 };

typedef struct {
    sst_request *request;
    sst_live *live;
    sst_document *document;
    sst_arena arena;
    const json_t *fields; // Of the present operation,
    const char *path;     // and the prim that it is about.
    sst_map known_assets;
} editor;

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

static const sst_prim *prim_at(const sst_live *live, const char *path)
{
    const sst_stage *stage = live->pending.stage ? live->pending.stage : live->stage;
    return sst_stage_prim(stage, sst_path_parse(stage->context, path, NULL));
}

const sst_prim *sst_request_prim(sst_request *request, const char *path)
{
    const sst_prim *prim =
        sst_request_live(request) ? prim_at(sst_live_of(request->runtime), path) : NULL;
    if (!prim && sst_live_of(request->runtime)) {
        sst_request_fail(request, SST_REQUEST_NO_ENTITY, "there is no prim %s", path);
    }
    return prim;
}

// A path with no leading dot is also sought in the working folder.
const char *sst_request_file(sst_request *request, const char *address)
{
    sst_arena arena = {0};
    char *plain = sst_arena_format(&arena, "%s", address);
    char *member = strcasestr(plain, ".usdz[");
    char *arguments = strstr(plain, ":SDF_FORMAT_ARGS:");
    *(member ? member + strlen(".usdz") : plain + strlen(plain)) = '\0';
    *(arguments ? arguments : plain + strlen(plain)) = '\0';
    for (char *slash = plain; (slash = strchr(slash, '\\'));) {
        *slash = '/';
    }

    const char *file = sst_runtime_resolve(request->runtime, NULL, plain);
    bool searched =
        file && !sst_file_exists(file) && !sst_starts_with(plain, "./") && sst_file_exists(plain);
    if (!file || sst_is_variable_expression(address) ||
        (searched && !sst_live_may_read(sst_live_of(request->runtime), plain))) {
        file = NULL;
        sst_request_fail(request, SST_REQUEST_FORBIDDEN,
                         "%s is outside the folders of the scene, the twin and the library",
                         address);
    }
    sst_arena_free(&arena);
    return file;
}

static bool refuse(const editor *self, const char *problem)
{
    return sst_request_fail(self->request, SST_REQUEST_BAD_PARAMETERS, "%s: %s", self->path,
                            problem);
}

static const char *field(const editor *self, const char *name)
{
    return json_string_value(json_object_get(self->fields, name));
}

// NULL after a refusal.
static const char *spell(editor *self, const char *type, const json_t *value)
{
    const char *bare = strrchr(type, ' ') ? strrchr(type, ' ') + 1 : type;
    sst_value kind = sst_value_kind(bare);
    const char *text = kind.type ? sst_spell_json(&self->arena, kind, value) : NULL;
    if (!text) {
        refuse(self, sst_arena_format(&self->arena,
                                      kind.type ? "the value is no %s" : "'%s' is no type", bare));
    }
    return text;
}

static const sst_spec *own_spec(const editor *self, const char *path)
{
    const sst_path *parsed = sst_path_parse(self->document->context, path, NULL);
    return parsed ? sst_layer_find(self->document->layer, parsed) : NULL;
}

static const char *property_path(editor *self, const char *name)
{
    return sst_arena_format(&self->arena, "%s.%s", self->path, name);
}

// As given, or else as the stage has it. NULL after a refusal.
static const char *type_of(editor *self, const char *name, const char *given)
{
    const sst_prim *prim = prim_at(self->live, self->path);
    const sst_spec *spec = own_spec(self, property_path(self, name));
    spec = spec || !prim ? spec : sst_prim_property(prim, name);
    spec =
        spec || !prim ? spec : sst_prim_declaration(prim, sst_name_of(prim->stage->context, name));
    if (spec && spec->type_name && (!given || sst_equal(given, spec->type_name))) {
        return sst_arena_format(&self->arena, "%s%s", spec->uniform ? "uniform " : "",
                                spec->type_name);
    }
    if (!given) {
        refuse(self, sst_arena_format(&self->arena,
                                      "there is no attribute '%s'; a new one needs a type", name));
    }
    return given;
}

static bool set_json(editor *self, const char *name, const char *type, const json_t *value)
{
    const char *text = type ? spell(self, type, value) : NULL;
    return text && !sst_document_set(self->document, property_path(self, name), type, text);
}

static bool set_attribute(editor *self)
{
    const char *name = field(self, "name");
    const char *type = type_of(self, name, field(self, "type_name"));
    const json_t *json = json_object_get(self->fields, "json");
    const json_t *value = json_object_get(self->fields, "value");
    const char *text = json_string_value(value);
    if (!type || (json && value)) {
        return type && refuse(self, "give `value` or `json`, and not both");
    }

    // LunCoSim sends a string's contents, and any other value as usda.
    bool wordy = sst_ends_with(type, "token") || sst_ends_with(type, "asset");
    bool literal =
        text && !sst_ends_with(type, "string") && (!wordy || *text == '"' || *text == '@');
    if (literal || (!value && (!json || json_is_null(json)))) {
        return !sst_document_set(self->document, property_path(self, name), type, text);
    }
    return set_json(self, name, type, json ? json : value);
}

// Its place among the ops is that of the usual order: translate, rotate, scale.
static bool set_transform(editor *self, const char *op, bool first)
{
    const sst_prim *prim = prim_at(self->live, self->path);
    const sst_spec *own = own_spec(self, property_path(self, "xformOpOrder"));
    sst_value order = own    ? sst_spec_get(own, sst_key_default)
                      : prim ? sst_prim_value(prim, "xformOpOrder", SST_DEFAULT_TIME, &self->arena)
                             : (sst_value){0};
    size_t count;
    const sst_name *ops = sst_value_texts(order, &count);
    json_t *names = json_array();
    size_t place = 0;
    bool listed = false;
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(names, json_string(ops[i]));
        listed |= sst_equal(ops[i], op);
        place += place == i &&
                 (*ops[i] == '!' || (!first && sst_starts_with(ops[i], "xformOp:translate")));
    }

    json_array_insert_new(names, place, json_string(op));
    bool known = own_spec(self, property_path(self, op)) || (prim && sst_prim_property(prim, op));
    bool fine = set_json(self, op, type_of(self, op, known ? NULL : "double3"),
                         json_object_get(self->fields, "value")) &&
                (listed || set_json(self, "xformOpOrder", "uniform token[]", names));
    json_decref(names);
    return fine;
}

static bool set_translate(editor *self)
{
    return set_transform(self, "xformOp:translate", true);
}

static bool set_rotate(editor *self)
{
    return set_transform(self, "xformOp:rotateXYZ", false);
}

static bool add_prim(editor *self)
{
    const char *name = field(self, "name");
    const char *reference = field(self, "reference");
    const char *path =
        sst_arena_format(&self->arena, "%s/%s", self->path[1] ? self->path : "", name);
    if (!sst_is_identifier(name)) {
        return refuse(self,
                      sst_arena_format(&self->arena, "'%s' cannot be the name of a prim", name));
    }
    if (own_spec(self, path) || prim_at(self->live, path)) {
        return refuse(self, sst_arena_format(&self->arena, "it has a child '%s' already", name));
    }
    return !sst_document_define(self->document, path, field(self, "type_name")) &&
           !(reference &&
             sst_document_add_arc(self->document, path, "references", reference, NULL));
}

// What another layer also gives can only be made inactive.
static bool remove_prim(editor *self)
{
    const sst_prim *prim = prim_at(self->live, self->path);
    bool elsewhere = false;
    for (size_t i = 0; prim && prim->parent && i < prim->parent->opinion_count; i++) {
        const sst_opinion *it = &prim->parent->opinions[i];
        elsewhere |= (it->route || it->layer != prim->stage->root_layer) &&
                     sst_spec_find(it->spec, SST_CHILDREN, prim->path->name);
    }
    return !(elsewhere ? sst_document_set_metadata(self->document, self->path, "active", "false")
                       : sst_document_remove(self->document, self->path));
}

static bool set_active(editor *self)
{
    const json_t *active = json_object_get(self->fields, "active");
    return json_is_boolean(active)
               ? !sst_document_set_metadata(self->document, self->path, "active",
                                            json_is_true(active) ? "true" : "false")
               : refuse(self, "`active` is true or false");
}

static bool set_target(editor *self, const char *list, const char *type)
{
    const json_t *targets = json_object_get(self->fields, list);
    const char *target = json_string_value(json_array_get(targets, 0));
    if (!target || json_array_size(targets) != 1) {
        return refuse(self,
                      sst_arena_format(&self->arena, "`%s` must be a list of one path", list));
    }
    return type && !sst_document_connect(self->document, property_path(self, field(self, "name")),
                                         type, target);
}

static bool set_relationship(editor *self)
{
    return set_target(self, "targets", "rel");
}

static bool set_connection(editor *self)
{
    return set_target(self, "sources",
                      type_of(self, field(self, "name"), field(self, "type_name")));
}

static bool set_schemas(editor *self)
{
    const json_t *names = json_object_get(self->fields, "schemas");
    bool fine = json_is_array(names) || refuse(self, "`schemas` must be a list");
    fine = fine && !sst_document_set_metadata(self->document, self->path, "apiSchemas", NULL);
    for (size_t i = 0; fine && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        fine = !sst_document_apply_schema(self->document, self->path, name ? name : "");
    }
    return fine;
}

static bool set_payload(editor *self)
{
    const char *text = spell(self, "asset[]", json_object_get(self->fields, "asset_paths"));
    return text && !sst_document_set_metadata(self->document, self->path, "payload",
                                              sst_equal(text, "[]") ? "None" : text);
}

static bool select_variant(editor *self)
{
    const sst_prim *prim = prim_at(self->live, self->path);
    const char *set = field(self, "variant_set");
    sst_suggestion nearest = {.wanted = field(self, "variant")};
    bool found = !prim;
    for (size_t i = 0; prim && i < prim->opinion_count; i++) {
        const sst_spec *variants = sst_spec_find(prim->opinions[i].spec, SST_VARIANT_SETS,
                                                 sst_name_of(prim->stage->context, set));
        for (const sst_spec *it = variants ? sst_spec_first(variants, SST_CHILDREN) : NULL; it;
             it = it->next) {
            found |= sst_equal(it->name, nearest.wanted);
            sst_suggest(&nearest, it->name);
        }
    }

    const char *chosen = sst_arena_format(&self->arena, "%s:%s=", self->path, set);
    for (size_t i = 0; i < self->live->options.open.selection_count; i++) {
        if (sst_starts_with(self->live->options.open.selections[i], chosen)) {
            return refuse(self, "--select has chosen that variant, and beats any edit");
        }
    }

    return found
               ? !sst_document_select_variant(self->document, self->path, set, nearest.wanted)
               : refuse(self,
                        sst_arena_format(&self->arena, "there is no variant '%s' in a set '%s'%s",
                                         nearest.wanted, set, sst_suggestion_text(&nearest).text));
}

static bool replace_source(editor *self)
{
    sst_edit_begin(self->document, "/");
    sst_edit_replace(self->document, (sst_span){0, (uint32_t)self->document->text.count},
                     field(self, "text"));
    return !sst_edit_end(self->document, true);
}

typedef struct {
    const char *name, *verb;
    bool (*apply)(editor *self);
    size_t texts;        // So many of the first keys are required, and are text.
    const char *keys[7]; // The first is the prim's, unless it is "text".
} operation;

#define TARGET "edit_target"

static const operation operations[] = {
    {"ReplaceSource", "Replace", replace_source, 1, {"text", TARGET}},
    {"AddPrim", "Add to", add_prim, 2, {"parent_path", "name", "type_name", "reference", TARGET}},
    {"RemovePrim", "Delete", remove_prim, 1, {"path", TARGET}},
    {"SetActive", "Switch", set_active, 1, {"path", "active", TARGET}},
    {"SetAttribute",
     "Set",
     set_attribute,
     2,
     {"path", "name", "type_name", "value", "json", TARGET}},
    {"SetTranslate", "Move", set_translate, 1, {"path", "value", TARGET}},
    {"SetRotate", "Turn", set_rotate, 1, {"path", "value", TARGET}},
    {"SetRelationship", "Set", set_relationship, 2, {"path", "name", "targets", TARGET}},
    {"SetConnection",
     "Connect",
     set_connection,
     2,
     {"path", "name", "type_name", "sources", TARGET}},
    {"SetApiSchemas", "Set the schemas of", set_schemas, 1, {"path", "schemas", TARGET}},
    {"SetPayload", "Set the payload of", set_payload, 1, {"path", "asset_paths", TARGET}},
    {"SetVariantSelection",
     "Choose a variant of",
     select_variant,
     3,
     {"path", "variant_set", "variant", TARGET}}};

// NULL after a refusal.
static const operation *find_operation(editor *self, const json_t *op)
{
    void *only = json_object_size(op) == 1 ? json_object_iter((json_t *)op) : NULL;
    sst_suggestion nearest = {.wanted = only ? json_object_iter_key(only) : ""};
    self->fields = json_object_iter_value(only);
    for (const operation *it = operations; it < operations + SST_COUNT(operations); it++) {
        if (sst_equal(it->name, nearest.wanted)) {
            return it;
        }
        sst_suggest(&nearest, it->name);
    }

    sst_request_fail(self->request, SST_REQUEST_BAD_PARAMETERS,
                     "an operation is {\"SetAttribute\": {...}} or the like%s%s%s",
                     only ? ", and there is no " : "", nearest.wanted,
                     only ? sst_suggestion_text(&nearest).text : "");
    return NULL;
}

static bool check_fields(editor *self, const operation *it)
{
    if (!sst_request_keys(self->request, it->name, self->fields, it->keys)) {
        return false;
    }

    for (size_t i = 0; it->keys[i]; i++) {
        const json_t *value = json_object_get(self->fields, it->keys[i]);
        bool optional_text =
            strstr("type_name reference " TARGET, it->keys[i]) && value && !json_is_null(value);
        if ((i < it->texts || optional_text) && !json_is_string(value)) {
            return sst_request_fail(self->request, SST_REQUEST_BAD_PARAMETERS,
                                    "%s needs '%s' to be text", it->name, it->keys[i]);
        }
    }

    const char *target = field(self, TARGET);
    return !target || sst_equal(target, "@root@") ||
           sst_request_fail(self->request, SST_REQUEST_BAD_PARAMETERS,
                            "edits go to the scene's own layer, \"@root@\", and not to %s", target);
}

static bool check_prim(editor *self)
{
    const sst_prim *prim = prim_at(self->live, self->path);
    const sst_spec *spec = own_spec(self, self->path);
    if (!prim && (!spec || spec->kind != SST_SPEC_PRIM)) {
        return sst_request_prim(self->request, self->path) != NULL;
    }
    for (const sst_prim *it = prim ? prim->parent : NULL; it; it = it->parent) {
        if (it->prototype) {
            return refuse(self, sst_arena_format(&self->arena,
                                                 "nothing inside the instance %s can be overridden",
                                                 sst_prim_path(it)));
        }
    }
    return true;
}

static bool apply(editor *self, const json_t *op, const char **label)
{
    const operation *it = find_operation(self, op);
    if (!it || !check_fields(self, it)) {
        return false;
    }
    self->path = it->apply == replace_source ? "/" : field(self, it->keys[0]);
    const char *name = it->apply == add_prim ? NULL : field(self, "name");
    *label = *label ? *label
                    : sst_arena_format(&self->arena, "%s %s%s%s", it->verb,
                                       self->path[0] && self->path[1] ? self->path : "the scene",
                                       name ? "." : "", name ? name : "");
    return check_prim(self) && it->apply(self) && !self->request->status;
}

// An edit that would have no effect is refused too.
static void hear(void *user, const sst_finding *finding)
{
    const editor *self = user;
    if (self->path && !self->request->status) {
        sst_request_fail(self->request, SST_REQUEST_BAD_PARAMETERS, "%s: %s", finding->path,
                         finding->message);
    }
}

static sst_name note_asset(void *user, const sst_asset_use *use)
{
    sst_map_add(&((editor *)user)->known_assets, SST_KEY(use->path), 0);
    return use->path;
}

// Whoever wrote the file may name any other. A request may not.
static sst_name check_asset(void *user, const sst_asset_use *use)
{
    editor *self = user;
    if (sst_map_add(&self->known_assets, SST_KEY(use->path), 0) && !self->request->status) {
        sst_request_file(self->request, use->path);
    }
    return use->path;
}

bool sst_ops_apply(sst_request *request, const json_t *ops, const char *label, const char *gesture)
{
    editor self = {.request = request, .live = sst_request_editable(request)};
    size_t count = json_array_size(ops);
    if (!self.live) {
        return false;
    }
    if (count == 0 || count > MOST_OPS) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                                "an edit has from 1 to %d operations", MOST_OPS);
    }
    if (sst_document_from_text(self.live->scene, sst_live_text(self.live), (sst_sink){hear, &self},
                               self.live->options.open.loose_separators, &self.document)) {
        return sst_request_fail(request, SST_REQUEST_FAILED, "the scene's layer does not parse");
    }

    sst_layer_visit_assets(self.document->layer, note_asset, &self);
    bool fine = true;
    for (size_t i = 0; fine && i < count; i++) {
        fine = apply(&self, json_array_get(ops, i), &label);
    }

    if (fine) {
        sst_layer_visit_assets(self.document->layer, check_asset, &self);
    }
    fine = fine && !request->status && sst_live_edit(request, &self.document->text, label, gesture);
    sst_document_close(self.document);
    sst_map_free(&self.known_assets);
    sst_arena_free(&self.arena);
    return fine;
}
