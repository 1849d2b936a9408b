// From a schema.usda, as usdGenSchema takes it, to a codeless plug-in that OpenUSD loads.
#include <jansson.h>

#include "sim/runtime/inputs.h"
#include "simstage/check.h"
#include "tools/check/rules.h"
#include "tools/layout/specs.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/rules.h"
#include "usd/stage/schemas/schema.h"

enum { MOST_BASES = 64 };

typedef struct {
    sst_context *context;
    sst_schemas *standard;
    const sst_layer *source;
    sst_layer *generated;
    const char *library, *prefix;
    json_t *types;
} generator;

#define REFUSE(self, spec, ...)                                                                    \
    sst_report(&(self)->context->findings, &sst_rule_bad_schema,                                   \
               sst_layer_at((self)->source, (spec)->offset),                                       \
               sst_path_text((self)->context, sst_spec_path((self)->context, spec)), __VA_ARGS__)

static sst_value custom(const sst_spec *spec, const char *key)
{
    return sst_dictionary_get(spec ? sst_spec_get(spec, sst_key_customData) : (sst_value){0}, key);
}

static const char *custom_text(const sst_spec *spec, const char *key, const char *otherwise)
{
    const char *text = sst_value_text(custom(spec, key));
    return text ? text : otherwise;
}

static const sst_spec *class_named(const generator *self, sst_name name)
{
    return sst_spec_find(self->source->root, SST_CHILDREN, name);
}

static sst_name base_of(const sst_spec *spec)
{
    sst_items bases = sst_spec_items(spec, sst_key_inheritPaths);
    return bases.count == 1 ? (*(const sst_path *const *)bases.items)->name : NULL;
}

// plugInfo.json names a base by its C++ class.
static const char *class_name(generator *self, sst_name name)
{
    static const struct {
        const char *part, *library;
    } libraries[] = {{"Typed", "Usd"},        {"APISchemaBase", "Usd"}, {"Physics", "Usd"},
                     {"Render", "Usd"},       {"Geom", "UsdLux"},       {"Light", "UsdLux"},
                     {"Skeleton", "UsdSkel"}, {"Skel", "Usd"},          {"BlendShape", "UsdSkel"},
                     {"Shader", "UsdShade"},  {"Material", "UsdShade"}, {"NodeGraph", "UsdShade"},
                     {"Volume", "UsdVol"},    {"Field", "UsdVol"},      {"OpenVDB", "UsdVol"},
                     {"Backdrop", "UsdUI"},   {"Audio", "UsdMedia"},    {"Procedural", "UsdProc"}};
    const sst_spec *own = class_named(self, name);
    const char *library = own ? self->prefix : sst_equal(name, "GeomSubset") ? "Usd" : NULL;
    for (size_t i = 0; i < SST_COUNT(libraries) && !library; i++) {
        library = strstr(name, libraries[i].part) ? libraries[i].library : NULL;
    }
    return sst_arena_format(&self->generated->arena, "%s%s", library ? library : "UsdGeom",
                            custom_text(own, "className", name));
}

// What only usdGenSchema's C++ would use is left out; slider hints stay.
static void copy_properties(generator *self, sst_spec *to, const sst_spec *from, const char *prefix)
{
    sst_arena *arena = &self->generated->arena;
    for (const sst_spec *it = sst_spec_first(from, SST_PROPERTIES); it; it = it->next) {
        sst_spec renamed = *it;
        if (prefix) {
            bool bare = sst_equal(it->name, sst_instance_mark);
            renamed.name = sst_name_of(
                self->context, sst_arena_format(arena, "%s:%s%s%s", prefix, sst_instance_mark,
                                                bare ? "" : ":", bare ? "" : it->name));
        }

        if (sst_spec_find(to, SST_PROPERTIES, renamed.name)) {
            continue;
        }
        sst_field *data = sst_spec_field(
            sst_spec_copy(self->generated, to, &renamed, (sst_rebasing){0}), sst_key_customData);
        if (data) {
            sst_entry *entries =
                sst_arena_copy(arena, data->value.data, data->value.count * sizeof *entries);
            size_t kept = 0;
            for (size_t i = 0; i < data->value.count; i++) {
                entries[kept] = entries[i];
                kept += !sst_starts_with(entries[i].key, "api");
            }
            data->value = sst_dictionary_make(arena, SST_TYPE_DICTIONARY, entries, kept);
        }
    }
}

typedef SST_VECTOR(sst_name) name_list;

static void add_built_in(generator *self, name_list *names, const sst_spec *spec, bool multiple)
{
    sst_items own = sst_spec_items(spec, sst_key_apiSchemas);
    for (size_t i = 0; i < own.count; i++) {
        sst_name name = ((const sst_name *)own.items)[i];
        SST_PUSH(names, multiple ? sst_name_of(self->context,
                                               sst_arena_format(&self->generated->arena, "%s:%s",
                                                                name, sst_instance_mark))
                                 : name);
    }
}

// OpenUSD wants each class whole, with all that it inherits. False where its bases lead nowhere.
static bool inherit(generator *self, sst_spec *to, const sst_spec *spec, const char *prefix)
{
    name_list built_in = {0};
    sst_name base = spec->name;
    const sst_spec *it = spec;
    for (int depth = 0; it && depth < MOST_BASES; depth++, it = class_named(self, base)) {
        copy_properties(self, to, it, prefix);
        add_built_in(self, &built_in, it, prefix != NULL);
        base = base_of(it) ? base_of(it) : sst_empty_name;
    }

    const sst_schema *known = sst_schema_find(base);
    bool rooted = !it && (sst_equal(base, "Typed") || sst_equal(base, "APISchemaBase") ||
                          (known && known->kind <= SST_SCHEMA_CONCRETE));
    for (const char *word = known ? known->built_in : ""; *word; word += strspn(word, " ")) {
        SST_PUSH(&built_in, sst_intern_text(self->context->names, word, strcspn(word, " ")));
        word += strcspn(word, " ");
    }

    for (; known; known = sst_schema_find(known->base)) {
        copy_properties(self, to, sst_schemas_body(self->standard, known), NULL);
    }
    if (built_in.count) {
        sst_items items = {SST_KEEP(&self->generated->arena, &built_in), (uint32_t)built_in.count,
                           0};
        sst_spec_set(self->generated, to, sst_key_apiSchemas,
                     sst_list_op_with(&self->generated->arena, (sst_value){0}, SST_TYPE_TOKEN,
                                      SST_EXPLICIT, items));
    }
    free((void *)built_in.items);
    return rooted;
}

static void add_type(generator *self, const sst_spec *spec, const char *kind)
{
    static const char *const lists[] = {"apiSchemaAllowedInstanceNames", "apiSchemaAutoApplyTo",
                                        "apiSchemaCanOnlyApplyTo"};
    json_t *type =
        json_pack("{s:{s:s}, s:b, s:[s], s:s, s:s}", "alias", "UsdSchemaBase", spec->name,
                  "autoGenerated", true, "bases", class_name(self, base_of(spec)),
                  "schemaIdentifier", spec->name, "schemaKind", kind);
    for (size_t i = 0; i < SST_COUNT(lists); i++) {
        size_t count;
        const sst_name *names = sst_value_texts(custom(spec, lists[i]), &count);
        json_t *array = json_array();
        for (size_t k = 0; k < count; k++) {
            json_array_append_new(array, json_string(names[k]));
        }
        if (count) {
            json_object_set(type, lists[i], array);
        }
        json_decref(array);
    }
    json_object_set_new(self->types, class_name(self, spec->name), type);
}

static void add_class(generator *self, const sst_spec *spec)
{
    const char *base = base_of(spec);
    bool api = base && sst_equal(base, "APISchemaBase");
    const char *applied = api ? custom_text(spec, "apiSchemaType", "singleApply") : "";
    bool multiple = sst_equal(applied, "multipleApply");
    const char *prefix = multiple ? custom_text(spec, "propertyNamespacePrefix", NULL) : NULL;
    sst_spec *made = sst_spec_like(self->generated, self->generated->root, spec);
    made->specifier = SST_CLASS;
    made->type_name = spec->type_name;
    if (sst_spec_field(spec, sst_key_documentation)) {
        sst_spec_set(self->generated, made, sst_key_documentation,
                     sst_spec_get(spec, sst_key_documentation));
    }
    if (!base || !inherit(self, made, spec, prefix)) {
        REFUSE(self, spec,
               "the class must inherit one of </APISchemaBase>, </Typed>, a standard prim type and "
               "another class here");
    } else if (api && (spec->type_name || !sst_ends_with(spec->name, "API"))) {
        REFUSE(self, spec, "an API schema has no type, and a name that ends with API");
    } else if (api && !multiple && !sst_equal(applied, "singleApply") &&
               !sst_equal(applied, "nonApplied")) {
        REFUSE(self, spec, "apiSchemaType is singleApply, multipleApply or nonApplied, not \"%s\"",
               applied);
    } else if (multiple && !prefix && sst_spec_first(spec, SST_PROPERTIES)) {
        REFUSE(self, spec,
               "a multipleApply schema needs a propertyNamespacePrefix in its customData");
    } else if (spec->type_name && spec->type_name != spec->name) {
        REFUSE(self, spec, "a concrete type is declared as class %s \"%s\"", spec->name,
               spec->name);
    } else {
        add_type(self, spec,
                 api               ? sst_arena_format(&self->generated->arena, "%sAPI", applied)
                 : spec->type_name ? "concreteTyped"
                                   : "abstractTyped");
    }
}

static void add_classes(generator *self)
{
    const sst_spec *global = class_named(self, sst_name_of(self->context, "GLOBAL"));
    self->library = custom_text(global, "libraryName", "");
    if (!*self->library) {
        REFUSE(self, global ? global : self->source->root,
               "there must be an over \"GLOBAL\" with a libraryName in its customData");
        return;
    }

    char *prefix = sst_arena_format(&self->generated->arena, "%s", self->library);
    *prefix = (char)(*prefix >= 'a' && *prefix <= 'z' ? *prefix - 'a' + 'A' : *prefix);
    self->prefix = custom_text(global, "libraryPrefix", prefix);
    for (const sst_spec *it = sst_spec_first(self->source->root, SST_CHILDREN); it; it = it->next) {
        if (it->specifier == SST_CLASS) {
            add_class(self, it);
        } else if (it != global) {
            REFUSE(self, it, "a schema is declared with `class`");
        }
    }
    if (!self->generated->root->families && !self->context->findings.errors) {
        REFUSE(self, self->source->root, "the file has no class");
    }
}

// A checkout may have turned the line ends.
static bool is_current(const char *path, sst_text wanted)
{
    sst_file file;
    if (sst_file_read(path, &file)) {
        return false;
    }

    size_t matched = 0;
    bool same = true;
    for (size_t i = 0; i < file.size && same; i++) {
        if (file.bytes[i] != '\r') {
            same = matched < wanted.count && file.bytes[i] == wanted.items[matched];
            matched++;
        }
    }
    sst_file_close(&file);
    return same && matched == wanted.count;
}

static sst_status deliver(generator *self, const char *folder, const char *name, sst_text text,
                          bool verify)
{
    sst_findings *findings = &self->context->findings;
    const char *path = sst_file_join(&self->generated->arena, folder, name);
    if (is_current(path, text)) {
        return SST_OK;
    }
    if (verify) {
        sst_report(findings, &sst_rule_stale_schema, (sst_location){&(sst_source){.name = path}, 0},
                   NULL, "%s is %s", name,
                   sst_file_exists(path) ? "not what the schema's source gives" : "missing");
        return SST_ERROR_INPUT;
    }
    int error = sst_folder_make(folder);
    error = error ? error : sst_file_write(path, text.items, text.count);
    return error ? sst_report_io(findings, "write", path, error) : SST_OK;
}

static bool may_write_in(generator *self, const char *folder)
{
    sst_arena *arena = &self->generated->arena;
    sst_findings *findings = &self->context->findings;
    sst_inputs inputs = {0};
    sst_inputs_add(&inputs, sst_file_absolute(arena, self->source->source.name));
    bool allowed =
        sst_inputs_allow(&inputs, sst_file_join(arena, folder, "generatedSchema.usda"), findings) &&
        sst_inputs_allow(&inputs, sst_file_join(arena, folder, "plugInfo.json"), findings);
    sst_inputs_free(&inputs);
    return allowed;
}

static sst_status write_both(generator *self, const char *folder, bool verify)
{
    if (!verify && !may_write_in(self, folder)) {
        return SST_ERROR_ARGUMENT;
    }

    sst_output layer = {0};
    sst_layer_write(self->generated, SST_USDA, &layer);
    json_t *info = json_pack("{s:[{s:{s:O}, s:s, s:s, s:s, s:s, s:s}]}", "Plugins", "Info", "Types",
                             self->types, "LibraryPath", "", "Name", self->library, "ResourcePath",
                             ".", "Root", ".", "Type", "resource");
    char *dumped = json_dumps(info, JSON_INDENT(4) | JSON_SORT_KEYS);
    sst_text text = {0};
    sst_text_format(&text, "%s\n", dumped);
    sst_status first = deliver(self, folder, "generatedSchema.usda", layer.buffer, verify);
    sst_status second = deliver(self, folder, "plugInfo.json", text, verify);
    free(text.items);
    free(dumped);
    json_decref(info);
    sst_output_discard(&layer);
    return first ? first : second;
}

sst_status sst_schema_generate(const char *source, const char *folder, bool verify, sst_sink sink)
{
    static const sst_name notice =
        "Generated by `simstage schema generate`. Edit its source instead.";
    generator self = {.context = sst_context_create(sink, 1), .types = json_object()};
    sst_assets *assets = sst_assets_create(self.context, source, NULL);
    self.standard = sst_schemas_create(self.context);
    self.generated = sst_layer_create(self.context, "generatedSchema.usda");
    sst_spec_set(self.generated, self.generated->root, sst_key_comment,
                 sst_value_of(&self.generated->arena, SST_TYPE_STRING, (const void *)&notice));
    sst_status status = sst_assets_open_root(assets, &self.source);
    if (!status) {
        add_classes(&self);
        status = self.context->findings.errors
                     ? SST_ERROR_INPUT
                     : write_both(&self,
                                  folder ? folder : sst_file_folder(&self.generated->arena, source),
                                  verify);
    }

    sst_findings_flush(&self.context->findings);
    json_decref(self.types);
    sst_layer_destroy(self.generated);
    sst_schemas_destroy(self.standard);
    sst_assets_destroy(assets);
    sst_context_destroy(self.context);
    return status;
}
