// Schemas from a plug-in folder: plugInfo.json has their kinds and bases, and generatedSchema.usda
// their properties.
#include <jansson.h>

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
} loader;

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

static sst_status read_text(loader *self, const char *name, sst_source *source)
{
    sst_file file;
    int error = sst_file_read(name, &file);
    if (error) {
        return sst_report_io(&self->context->findings, "open", name, error);
    }

    bool fits = file.size <= MAX_PLUGIN_BYTES;
    size_t size = fits ? file.size : 0;
    *source = (sst_source){
        .name = name, .text = sst_arena_text(&self->arena, file.bytes, size), .size = size};
    sst_file_close(&file);
    if (!fits) {
        sst_report(&self->context->findings, &sst_rule_bad_schema, (sst_location){source, 0}, NULL,
                   "the file is larger than %d MiB", MAX_PLUGIN_BYTES >> 20);
    }
    return fits ? SST_OK : SST_ERROR_INPUT;
}

// The name that layers use for a C++ type of the plug-in, or of OpenUSD: "UsdGeomXform" is "Xform".
static const char *schema_name(const loader *self, const char *type)
{
    const json_t *entry = json_object_get(self->types, type);
    const char *name = sst_json_text_at(entry, "schemaIdentifier");
    name = *name ? name : sst_json_text_at(json_object_get(entry, "alias"), "UsdSchemaBase");
    for (const char *end = type; !entry && !*name && *end; end++) {
        name = sst_schemas_find(self->schemas, end) ? end : name;
    }
    return *name ? name : type;
}

static const char *built_in_of(loader *self, const sst_spec *body)
{
    sst_listing listing = {0};
    sst_value authored = sst_spec_get(body, sst_key_apiSchemas);
    if (sst_value_list_op(authored, SST_TYPE_TOKEN)) {
        sst_list_op_apply(&listing, authored, NULL, NULL, NULL);
    }

    sst_text words = {0};
    for (size_t i = 0; i < listing.count; i++) {
        sst_name name = *(const sst_name *)listing.items[i].item;

        // Anything after the instance would let a schema bring along ever longer ones.
        const char *mark = strstr(name, sst_instance_mark);
        if (!mark ||
            (sst_equal(mark, sst_instance_mark) && mark == name + strcspn(name, ":") + 1)) {
            sst_text_format(&words, "%s%s", words.count ? " " : "", name);
        }
    }

    const char *kept = sst_arena_text(&self->arena, sst_text_string(&words), words.count);
    free(words.items);
    free(listing.items);
    return kept;
}

// Its base comes first.
static bool add_type(loader *self, const char *type, int depth)
{
    static const char *const kinds[] = {"abstractTyped", "concreteTyped", "singleApplyAPI",
                                        "multipleApplyAPI"};
    const json_t *entry = json_object_get(self->types, type);
    if (!entry || depth > MAX_BASES || !sst_map_add(&self->added, SST_KEY(entry), 0)) {
        return true;
    }

    const char *base = json_string_value(json_array_get(json_object_get(entry, "bases"), 0));
    bool fine = !base || add_type(self, base, depth + 1);
    sst_schema schema = {schema_name(self, type), .base = base ? schema_name(self, base) : ""};
    size_t kind = 0;
    while (kind < SST_COUNT(kinds) &&
           !sst_equal(sst_json_text_at(entry, "schemaKind"), kinds[kind])) {
        kind++;
    }

    if (kind == SST_COUNT(kinds)) {
        return fine; // A plug-in may hold other things than schemas.
    }
    const sst_spec *body =
        sst_spec_find(self->layer->root, SST_CHILDREN, sst_name_of(self->context, schema.name));
    if (!body) {
        sst_report(&self->context->findings, &sst_rule_bad_schema, sst_layer_at(self->layer, 0),
                   NULL, "there is no class '%s', which plugInfo.json lists", schema.name);
        return false;
    }

    schema.kind = (sst_schema_kind)kind;
    schema.built_in = built_in_of(self, body);
    sst_schemas_add(self->schemas, schema, body);
    return fine;
}

static bool add_plugins(loader *self, const sst_source *source)
{
    size_t skipped = sst_byte_order_mark(source->text);
    char *text = sst_arena_text(&self->arena, source->text + skipped, source->size - skipped);
    blank_comments(text);
    json_error_t error;
    json_t *root = json_loads(text, 0, &error);
    const json_t *plugins = json_object_get(root, "Plugins");
    bool fine = true;
    size_t classes = 0;
    for (size_t i = 0; i < json_array_size(plugins); i++) {
        self->types = json_object_get(json_object_get(json_array_get(plugins, i), "Info"), "Types");
        classes += json_object_size(self->types);
        for (void *it = json_object_iter(self->types); it && classes <= MAX_CLASSES;
             it = json_object_iter_next(self->types, it)) {
            fine &= add_type(self, json_object_iter_key(it), 0);
        }
    }

    if (!classes || classes > MAX_CLASSES) {
        sst_location where = {source, root ? 0 : (uint32_t)((size_t)error.position + skipped)};
        sst_report(&self->context->findings, &sst_rule_bad_schema, where, NULL, "%s",
                   !root     ? error.text
                   : classes ? "it lists more than 4096 types"
                             : "it lists no types under Plugins, Info, Types");
        fine = false;
    }
    json_decref(root);
    return fine;
}

sst_status sst_schemas_load(sst_schemas *schemas, const char *folder)
{
    loader self = {.schemas = schemas, .context = sst_schemas_context(schemas)};
    sst_source info = {.text = ""};
    sst_source classes = {0};
    sst_status status =
        read_text(&self, sst_file_join(&self.arena, folder, "plugInfo.json"), &info);
    if (!status) {
        const char *name = sst_file_join(&self.arena, folder, "generatedSchema.usda");
        status = read_text(&self, name, &classes);
    }

    sst_layer *layer =
        status ? NULL
               : sst_layer_parse(self.context, classes.name, classes.text, classes.size, false);
    if (layer) {
        sst_schemas_keep(schemas, layer);
        self.layer = layer;
    }

    status = status ? status : layer && add_plugins(&self, &info) ? SST_OK : SST_ERROR_INPUT;
    sst_source_free(&info);
    sst_source_free(&classes);
    sst_map_free(&self.added);
    sst_arena_free(&self.arena);
    return status;
}
