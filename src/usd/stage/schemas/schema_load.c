// Schemas from a plug-in folder: plugInfo.json has their kinds and bases, and generatedSchema.usda
// their properties.
#include "base/json.h"
#include "usd/layer/list_op.h"
#include "usd/stage/rules.h"
#include "usd/stage/schemas/schema.h"

enum { MAX_PLUGIN_BYTES = 16 << 20, MAX_CLASSES = 4096, MAX_BASES = 64 };

typedef struct {
    sst_schemas *schemas;
    sst_context *context;
    sst_arena arena;
    const sst_layer *layer;
    json_t *types;
    sst_map added;
} plugin_loader;

// OpenUSD allows whole lines of comment, which JSON does not.
static void blank_comments(char *text)
{
    for (char *line = text; *line;) {
        size_t length = strcspn(line, "\n");
        if (line[strspn(line, " \t")] == '#') {
            memset(line, ' ', length);
        }
        line += length + (line[length] != '\0');
    }
}

static sst_status read_text(plugin_loader *loader, const char *name, sst_source *source)
{
    sst_file file;
    int error = sst_file_read(name, &file);
    if (error) {
        return sst_report_io(&loader->context->findings, "open", name, error);
    }

    bool fits = file.size <= MAX_PLUGIN_BYTES;
    size_t size = fits ? file.size : 0;
    *source = (sst_source){
        .name = name, .text = sst_arena_text(&loader->arena, file.bytes, size), .size = size};
    sst_file_close(&file);
    if (!fits) {
        sst_report(&loader->context->findings, &sst_rule_bad_schema, (sst_location){source, 0},
                   NULL, "the file is larger than %d MiB", MAX_PLUGIN_BYTES >> 20);
        return SST_ERROR_INPUT;
    }
    return SST_OK;
}

// The name that layers use for a C++ type of the plug-in, or of OpenUSD: "UsdGeomXform" is "Xform".
static const char *schema_name(const plugin_loader *loader, const char *type)
{
    const json_t *entry = json_object_get(loader->types, type);
    const char *name = sst_json_text_at(entry, "schemaIdentifier");
    if (!*name) {
        name = sst_json_text_at(json_object_get(entry, "alias"), "UsdSchemaBase");
    }
    if (*name) {
        return name;
    }

    // A type from outside the plug-in has the longest known name with which it ends.
    for (const char *ending = type; !entry && *ending; ending++) {
        if (sst_schemas_find(loader->schemas, ending)) {
            return ending;
        }
    }
    return type;
}

static const char *built_in_of(plugin_loader *loader, const sst_spec *body)
{
    sst_listing listing = {0};
    sst_value authored = sst_spec_get(body, sst_key_apiSchemas);
    if (sst_value_list_op(authored, SST_TYPE_TOKEN)) {
        sst_list_op_apply(&listing, authored, NULL, NULL, NULL);
    }

    sst_text words = {0};
    for (size_t i = 0; i < listing.count; i++) {
        sst_name name = *(const sst_name *)listing.items[i].item;

        // Text after the instance mark would let a schema bring in schemas with ever longer names.
        const char *mark = strstr(name, sst_instance_mark);
        if (!mark ||
            (sst_equal(mark, sst_instance_mark) && mark == name + strcspn(name, ":") + 1)) {
            sst_text_format(&words, "%s%s", words.count ? " " : "", name);
        }
    }

    const char *kept = sst_arena_text(&loader->arena, sst_text_string(&words), words.count);
    free(words.items);
    free(listing.items);
    return kept;
}

// Adds one type of the plug-in, after its base. False after reporting a fault.
static bool add_type(plugin_loader *loader, const char *type, int depth)
{
    static const char *const kinds[] = {"abstractTyped", "concreteTyped", "singleApplyAPI",
                                        "multipleApplyAPI"};
    const json_t *entry = json_object_get(loader->types, type);
    if (!entry || depth > MAX_BASES || !sst_map_add(&loader->added, SST_KEY(entry), 0)) {
        return true;
    }

    const char *base = json_string_value(json_array_get(json_object_get(entry, "bases"), 0));
    bool valid = !base || add_type(loader, base, depth + 1);
    sst_schema schema = {schema_name(loader, type), .base = base ? schema_name(loader, base) : ""};
    size_t kind = 0;
    while (kind < SST_COUNT(kinds) &&
           !sst_equal(sst_json_text_at(entry, "schemaKind"), kinds[kind])) {
        kind++;
    }
    if (kind == SST_COUNT(kinds)) {
        return valid; // A plug-in may hold other things than schemas.
    }

    const sst_spec *body =
        sst_spec_find(loader->layer->root, SST_CHILDREN, sst_name_of(loader->context, schema.name));
    if (!body) {
        sst_report(&loader->context->findings, &sst_rule_bad_schema, sst_layer_at(loader->layer, 0),
                   NULL, "there is no class '%s', which plugInfo.json lists", schema.name);
        return false;
    }

    schema.kind = (sst_schema_kind)kind;
    schema.built_in = built_in_of(loader, body);
    sst_schemas_add(loader->schemas, schema, body);
    return valid;
}

static void report_bad_info(const plugin_loader *loader, sst_location where, const char *problem)
{
    sst_report(&loader->context->findings, &sst_rule_bad_schema, where, NULL, "%s", problem);
}

static bool add_plugins(plugin_loader *loader, const sst_source *source)
{
    size_t skipped = sst_byte_order_mark(source->text);
    char *text = sst_arena_text(&loader->arena, source->text + skipped, source->size - skipped);
    blank_comments(text);
    json_error_t error;
    json_t *root = json_loads(text, 0, &error);
    if (!root) {
        uint32_t offset = (uint32_t)((size_t)error.position + skipped);
        report_bad_info(loader, (sst_location){source, offset}, error.text);
        return false;
    }

    const json_t *plugins = json_object_get(root, "Plugins");
    bool valid = true;
    size_t classes = 0;
    for (size_t i = 0; i < json_array_size(plugins); i++) {
        loader->types =
            json_object_get(json_object_get(json_array_get(plugins, i), "Info"), "Types");
        classes += json_object_size(loader->types);
        for (void *entry = json_object_iter(loader->types); entry && classes <= MAX_CLASSES;
             entry = json_object_iter_next(loader->types, entry)) {
            valid &= add_type(loader, json_object_iter_key(entry), 0);
        }
    }

    if (!classes || classes > MAX_CLASSES) {
        report_bad_info(loader, (sst_location){source, 0},
                        classes ? "it lists more than 4096 types"
                                : "it lists no types under Plugins, Info, Types");
        valid = false;
    }
    json_decref(root);
    return valid;
}

static sst_status add_files(plugin_loader *loader, const sst_source *info,
                            const sst_source *classes)
{
    sst_layer *layer =
        sst_layer_parse(loader->context, classes->name, classes->text, classes->size, false);
    if (!layer) {
        return SST_ERROR_INPUT;
    }
    sst_schemas_keep(loader->schemas, layer);
    loader->layer = layer;
    return add_plugins(loader, info) ? SST_OK : SST_ERROR_INPUT;
}

sst_status sst_schemas_load(sst_schemas *schemas, const char *folder)
{
    plugin_loader loader = {.schemas = schemas, .context = sst_schemas_context(schemas)};
    sst_source info = {.text = ""};
    sst_source classes = {0};
    sst_status status =
        read_text(&loader, sst_file_join(&loader.arena, folder, "plugInfo.json"), &info);
    if (!status) {
        const char *name = sst_file_join(&loader.arena, folder, "generatedSchema.usda");
        status = read_text(&loader, name, &classes);
    }
    if (!status) {
        status = add_files(&loader, &info, &classes);
    }

    sst_source_free(&info);
    sst_source_free(&classes);
    sst_map_free(&loader.added);
    sst_arena_free(&loader.arena);
    return status;
}
