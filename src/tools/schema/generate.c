// From a schema.usda, as usdGenSchema takes it, to a codeless plug-in that OpenUSD loads.
#include <jansson.h>

#include "sim/runtime/inputs.h"
#include "simstage/check.h"
#include "tools/schema/rules.h"
#include "usd/layer/specs.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/rules.h"
#include "usd/stage/schemas/schema.h"

enum { MAX_BASES = 64 };

typedef struct {
    sst_context *context;
    sst_schemas *standard; // For the properties of standard base classes.
    const sst_layer *source;
    sst_layer *generated;
    const char *library, *prefix; // libraryName and libraryPrefix.
    json_t *types;                // The Types of plugInfo.json.
} schema_generator;

#define REFUSE(generator, spec, ...)                                                               \
    sst_report(&(generator)->context->findings, &sst_rule_bad_schema,                              \
               sst_layer_at((generator)->source, (spec)->offset),                                  \
               sst_path_text((generator)->context, sst_spec_path((generator)->context, spec)),     \
               __VA_ARGS__)

static sst_value custom_data(const sst_spec *spec, const char *key)
{
    return sst_dictionary_get(spec ? sst_spec_get(spec, sst_key_customData) : (sst_value){0}, key);
}

static const char *custom_text(const sst_spec *spec, const char *key, const char *otherwise)
{
    const char *text = sst_value_text(custom_data(spec, key));
    return text ? text : otherwise;
}

static const sst_spec *class_named(const schema_generator *generator, sst_name name)
{
    return sst_spec_find(generator->source->root, SST_CHILDREN, name);
}

// The name of the one class that a class inherits; NULL where it has none, or several.
static sst_name base_of(const sst_spec *spec)
{
    sst_items bases = sst_spec_items(spec, sst_key_inheritPaths);
    return bases.count == 1 ? (*(const sst_path *const *)bases.items)->name : NULL;
}

// The prefix of the C++ class of a standard schema, found from a part of the schema's name.
static const char *standard_prefix(const char *name)
{
    static const struct {
        const char *part, *library;
    } libraries[] = {{"Typed", "Usd"},        {"APISchemaBase", "Usd"}, {"Physics", "Usd"},
                     {"Render", "Usd"},       {"Geom", "UsdLux"},       {"Light", "UsdLux"},
                     {"Skeleton", "UsdSkel"}, {"Skel", "Usd"},          {"BlendShape", "UsdSkel"},
                     {"Shader", "UsdShade"},  {"Material", "UsdShade"}, {"NodeGraph", "UsdShade"},
                     {"Volume", "UsdVol"},    {"Field", "UsdVol"},      {"OpenVDB", "UsdVol"},
                     {"Backdrop", "UsdUI"},   {"Audio", "UsdMedia"},    {"Procedural", "UsdProc"}};
    if (sst_equal(name, "GeomSubset")) {
        return "Usd";
    }
    for (size_t i = 0; i < SST_COUNT(libraries); i++) {
        if (strstr(name, libraries[i].part)) {
            return libraries[i].library;
        }
    }
    return "UsdGeom";
}

// plugInfo.json names a schema by its C++ class.
static const char *class_name(schema_generator *generator, sst_name name)
{
    const sst_spec *own = class_named(generator, name);
    return sst_arena_format(&generator->generated->arena, "%s%s",
                            own ? generator->prefix : standard_prefix(name),
                            custom_text(own, "className", name));
}

// The customData keys that start with "api" serve only usdGenSchema's C++. Slider hints stay.
static void drop_api_hints(sst_arena *arena, sst_spec *property)
{
    sst_field *data = sst_spec_field(property, sst_key_customData);
    if (!data) {
        return;
    }

    sst_entry *entries =
        sst_arena_copy(arena, data->value.data, data->value.count * sizeof *entries);
    size_t kept = 0;
    for (size_t i = 0; i < data->value.count; i++) {
        if (!sst_starts_with(entries[i].key, "api")) {
            entries[kept++] = entries[i];
        }
    }
    data->value = sst_dictionary_make(arena, SST_TYPE_DICTIONARY, entries, kept);
}

// A property of a multiple-apply schema is named prefix:instance:name, or else prefix:instance.
static sst_name namespaced(schema_generator *generator, const char *prefix, sst_name name)
{
    sst_arena *arena = &generator->generated->arena;
    const char *full = sst_arena_format(arena, "%s:%s", prefix, sst_instance_mark);
    if (!sst_equal(name, sst_instance_mark)) {
        full = sst_arena_format(arena, "%s:%s", full, name);
    }
    return sst_name_of(generator->context, full);
}

// Copies the properties that `to` lacks. `prefix` is NULL except for a multiple-apply schema.
static void copy_properties(schema_generator *generator, sst_spec *to, const sst_spec *from,
                            const char *prefix)
{
    for (const sst_spec *property = sst_spec_first(from, SST_PROPERTIES); property;
         property = property->next) {
        sst_spec renamed = *property;
        if (prefix) {
            renamed.name = namespaced(generator, prefix, property->name);
        }
        if (!sst_spec_find(to, SST_PROPERTIES, renamed.name)) {
            sst_spec *copy = sst_spec_copy(generator->generated, to, &renamed, (sst_rebasing){0});
            drop_api_hints(&generator->generated->arena, copy);
        }
    }
}

typedef SST_VECTOR(sst_name) api_schema_names;

static void add_built_in(schema_generator *generator, api_schema_names *names, const sst_spec *spec,
                         bool multiple)
{
    sst_items own = sst_spec_items(spec, sst_key_apiSchemas);
    for (size_t i = 0; i < own.count; i++) {
        sst_name name = ((const sst_name *)own.items)[i];
        if (multiple) {
            name =
                sst_name_of(generator->context, sst_arena_format(&generator->generated->arena,
                                                                 "%s:%s", name, sst_instance_mark));
        }
        SST_PUSH(names, name);
    }
}

// OpenUSD wants each class whole, with all that it inherits. False where the bases do not end in
// Typed, APISchemaBase or a standard prim type.
static bool inherit(schema_generator *generator, sst_spec *to, const sst_spec *spec,
                    const char *prefix)
{
    // First the class and its bases in this file.
    api_schema_names built_in = {0};
    sst_name base = spec->name;
    const sst_spec *ancestor = spec;
    for (int depth = 0; ancestor && depth < MAX_BASES;
         depth++, ancestor = class_named(generator, base)) {
        copy_properties(generator, to, ancestor, prefix);
        add_built_in(generator, &built_in, ancestor, prefix != NULL);
        base = base_of(ancestor) ? base_of(ancestor) : sst_empty_name;
    }

    // Then the standard bases.
    const sst_schema *known = sst_schema_find(base);
    bool rooted = !ancestor && (sst_equal(base, "Typed") || sst_equal(base, "APISchemaBase") ||
                                (known && known->kind <= SST_SCHEMA_CONCRETE));
    for (const char *word = known ? known->built_in : ""; *word; word += strspn(word, " ")) {
        SST_PUSH(&built_in, sst_intern_text(generator->context->names, word, strcspn(word, " ")));
        word += strcspn(word, " ");
    }

    for (; known; known = sst_schema_find(known->base)) {
        copy_properties(generator, to, sst_schemas_body(generator->standard, known), NULL);
    }

    if (built_in.count) {
        sst_items items = {SST_KEEP(&generator->generated->arena, &built_in),
                           (uint32_t)built_in.count, 0};
        sst_spec_set(generator->generated, to, sst_key_apiSchemas,
                     sst_list_op_with(&generator->generated->arena, (sst_value){0}, SST_TYPE_TOKEN,
                                      SST_EXPLICIT, items));
    }
    free((void *)built_in.items);
    return rooted;
}

static void add_type(schema_generator *generator, const sst_spec *spec, const char *kind)
{
    static const char *const lists[] = {"apiSchemaAllowedInstanceNames", "apiSchemaAutoApplyTo",
                                        "apiSchemaCanOnlyApplyTo"};
    json_t *type =
        json_pack("{s:{s:s}, s:b, s:[s], s:s, s:s}", "alias", "UsdSchemaBase", spec->name,
                  "autoGenerated", true, "bases", class_name(generator, base_of(spec)),
                  "schemaIdentifier", spec->name, "schemaKind", kind);
    for (size_t i = 0; i < SST_COUNT(lists); i++) {
        size_t count;
        const sst_name *names = sst_value_texts(custom_data(spec, lists[i]), &count);
        json_t *array = json_array();
        for (size_t k = 0; k < count; k++) {
            json_array_append_new(array, json_string(names[k]));
        }
        if (count) {
            json_object_set(type, lists[i], array);
        }
        json_decref(array);
    }
    json_object_set_new(generator->types, class_name(generator, spec->name), type);
}

// The schemaKind of plugInfo.json. `applied` is the apiSchemaType of an API schema.
static const char *schema_kind(schema_generator *generator, const sst_spec *spec, bool api,
                               const char *applied)
{
    if (api) {
        return sst_arena_format(&generator->generated->arena, "%sAPI", applied);
    }
    return spec->type_name ? "concreteTyped" : "abstractTyped";
}

static void add_class(schema_generator *generator, const sst_spec *spec)
{
    const char *base = base_of(spec);
    bool api = base && sst_equal(base, "APISchemaBase");
    const char *applied = api ? custom_text(spec, "apiSchemaType", "singleApply") : "";
    bool multiple = sst_equal(applied, "multipleApply");
    const char *prefix = multiple ? custom_text(spec, "propertyNamespacePrefix", NULL) : NULL;

    sst_spec *made = sst_spec_like(generator->generated, generator->generated->root, spec);
    made->specifier = SST_CLASS;
    made->type_name = spec->type_name;
    if (sst_spec_field(spec, sst_key_documentation)) {
        sst_spec_set(generator->generated, made, sst_key_documentation,
                     sst_spec_get(spec, sst_key_documentation));
    }

    if (!base || !inherit(generator, made, spec, prefix)) {
        REFUSE(generator, spec,
               "the class must inherit one of </APISchemaBase>, </Typed>, a standard prim type and "
               "another class here");
    } else if (api && (spec->type_name || !sst_ends_with(spec->name, "API"))) {
        REFUSE(generator, spec, "an API schema has no type, and a name that ends with API");
    } else if (api && !multiple && !sst_equal(applied, "singleApply") &&
               !sst_equal(applied, "nonApplied")) {
        REFUSE(generator, spec,
               "apiSchemaType is singleApply, multipleApply or nonApplied, not \"%s\"", applied);
    } else if (multiple && !prefix && sst_spec_first(spec, SST_PROPERTIES)) {
        REFUSE(generator, spec,
               "a multipleApply schema needs a propertyNamespacePrefix in its customData");
    } else if (spec->type_name && spec->type_name != spec->name) {
        REFUSE(generator, spec, "a concrete type is declared as class %s \"%s\"", spec->name,
               spec->name);
    } else {
        add_type(generator, spec, schema_kind(generator, spec, api, applied));
    }
}

static void add_classes(schema_generator *generator)
{
    const sst_spec *global = class_named(generator, sst_name_of(generator->context, "GLOBAL"));
    generator->library = custom_text(global, "libraryName", "");
    if (!*generator->library) {
        REFUSE(generator, global ? global : generator->source->root,
               "there must be an over \"GLOBAL\" with a libraryName in its customData");
        return;
    }

    // The prefix of the C++ classes is the library's name with a capital, unless one is given.
    char *prefix = sst_arena_format(&generator->generated->arena, "%s", generator->library);
    if (*prefix >= 'a' && *prefix <= 'z') {
        *prefix = (char)(*prefix - 'a' + 'A');
    }
    generator->prefix = custom_text(global, "libraryPrefix", prefix);

    for (const sst_spec *spec = sst_spec_first(generator->source->root, SST_CHILDREN); spec;
         spec = spec->next) {
        if (spec->specifier == SST_CLASS) {
            add_class(generator, spec);
        } else if (spec != global) {
            REFUSE(generator, spec, "a schema is declared with `class`");
        }
    }
    if (!generator->generated->root->families && !generator->context->findings.errors) {
        REFUSE(generator, generator->source->root, "the file has no class");
    }
}

// Whether the file has the wanted text. Carriage returns are ignored, since a checkout may add
// them.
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

static sst_status write_or_verify(schema_generator *generator, const char *folder, const char *name,
                                  sst_text text, bool verify)
{
    sst_findings *findings = &generator->context->findings;
    const char *path = sst_file_join(&generator->generated->arena, folder, name);
    if (is_current(path, text)) {
        return SST_OK;
    }
    if (verify) {
        sst_report(findings, &sst_rule_schema_stale, (sst_location){&(sst_source){.name = path}, 0},
                   NULL, "%s is %s", name,
                   sst_file_exists(path) ? "not what the schema's source gives" : "missing");
        return SST_ERROR_INPUT;
    }

    int error = sst_folder_make(folder);
    if (!error) {
        error = sst_file_write(path, text.items, text.count);
    }
    return error ? sst_report_io(findings, "write", path, error) : SST_OK;
}

static bool may_write_in(schema_generator *generator, const char *folder)
{
    sst_arena *arena = &generator->generated->arena;
    sst_findings *findings = &generator->context->findings;
    sst_inputs inputs = {0};
    sst_inputs_add(&inputs, sst_file_absolute(arena, generator->source->source.name));
    bool allowed =
        sst_inputs_allow(&inputs, sst_file_join(arena, folder, "generatedSchema.usda"), findings) &&
        sst_inputs_allow(&inputs, sst_file_join(arena, folder, "plugInfo.json"), findings);
    sst_inputs_free(&inputs);
    return allowed;
}

static sst_status write_both(schema_generator *generator, const char *folder, bool verify)
{
    if (!verify && !may_write_in(generator, folder)) {
        return SST_ERROR_ARGUMENT;
    }

    sst_output layer = {0};
    sst_layer_write(generator->generated, SST_USDA, &layer);
    json_t *info = json_pack("{s:[{s:{s:O}, s:s, s:s, s:s, s:s, s:s}]}", "Plugins", "Info", "Types",
                             generator->types, "LibraryPath", "", "Name", generator->library,
                             "ResourcePath", ".", "Root", ".", "Type", "resource");
    char *dumped = json_dumps(info, JSON_INDENT(4) | JSON_SORT_KEYS);
    sst_text text = {0};
    sst_text_format(&text, "%s\n", dumped);

    sst_status first =
        write_or_verify(generator, folder, "generatedSchema.usda", layer.buffer, verify);
    sst_status second = write_or_verify(generator, folder, "plugInfo.json", text, verify);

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
    schema_generator generator = {.context = sst_context_create(sink, 1), .types = json_object()};
    sst_assets *assets = sst_assets_create(generator.context, source, NULL);
    generator.standard = sst_schemas_create(generator.context);
    generator.generated = sst_layer_create(generator.context, "generatedSchema.usda");
    sst_spec_set(generator.generated, generator.generated->root, sst_key_comment,
                 sst_value_of(&generator.generated->arena, SST_TYPE_STRING, (const void *)&notice));

    sst_status status = sst_assets_open_root(assets, &generator.source);
    if (!status) {
        add_classes(&generator);
        status = generator.context->findings.errors ? SST_ERROR_INPUT : SST_OK;
    }
    if (!status) {
        status = write_both(&generator,
                            folder ? folder : sst_file_folder(&generator.generated->arena, source),
                            verify);
    }

    sst_findings_flush(&generator.context->findings);
    json_decref(generator.types);
    sst_layer_destroy(generator.generated);
    sst_schemas_destroy(generator.standard);
    sst_assets_destroy(assets);
    sst_context_destroy(generator.context);
    return status;
}
