#include "usd/stage/schemas/schema.h"
#include "base/task.h"

const char sst_instance_mark[] = "__INSTANCE_NAME__";

// A prim definition, as in OpenUSD's UsdPrimDefinition. It does not change once it is built.
struct sst_definition {
    const sst_schema *type; // NULL where the prim's type is none, or unknown.
    sst_names lineage;      // The names of the type and of its bases.
    sst_names applied;
    uint64_t marks;     // The Bloom filter of `lineage` and `applied`.
    sst_map properties; // By name, to the declaring spec.
};

struct sst_schemas {
    sst_context *context;
    pthread_mutex_t lock; // For `arena`, `bodies`, `definitions`, `layers` and `all`.
    sst_arena arena;
    sst_map bodies;      // By schema, to its prim spec: each is parsed when first needed.
    sst_map definitions; // By (type, hash of the authored schemas).
    SST_VECTOR(sst_layer *) layers;
    SST_VECTOR(sst_definition *) all;
    SST_VECTOR(const sst_schema *) loaded;
    sst_map loaded_by_name;
};

typedef struct {
    sst_schemas *schemas;
    sst_definition *definition;
    SST_VECTOR(sst_name) applied;
    sst_map seen;
} definition_builder;

static int compare_schemas(const void *name, const void *schema)
{
    return strcmp(name, ((const sst_schema *)schema)->name);
}

const sst_schema *sst_schema_find(const char *name)
{
    const sst_schema *standard = bsearch(name, sst_standard_schemas, sst_standard_schema_count,
                                         sizeof(sst_schema), compare_schemas);
    for (size_t i = 0; !standard && i < sst_lunco_schema_count; i++) {
        if (sst_equal(sst_lunco_schemas[i].name, name)) {
            return &sst_lunco_schemas[i];
        }
    }
    return standard;
}

const sst_schema *sst_schemas_find(const sst_schemas *schemas, const char *name)
{
    sst_name key = schemas->loaded.count ? sst_intern_find(schemas->context->names, name) : NULL;
    const sst_schema *loaded =
        key ? sst_map_get(&schemas->loaded_by_name, SST_KEY(key), 0).constant : NULL;
    return loaded ? loaded : sst_schema_find(name);
}

const sst_schema *sst_schemas_at(const sst_schemas *schemas, size_t index)
{
    if (index < schemas->loaded.count) {
        return schemas->loaded.items[index];
    }
    index -= schemas->loaded.count;
    if (index < sst_standard_schema_count) {
        return &sst_standard_schemas[index];
    }
    index -= sst_standard_schema_count;
    return index < sst_lunco_schema_count ? &sst_lunco_schemas[index] : NULL;
}

void sst_schemas_add(sst_schemas *schemas, sst_schema schema, const sst_spec *body)
{
    schema.name = sst_name_of(schemas->context, schema.name);
    schema.built_in = sst_name_of(schemas->context, schema.built_in);

    // A base counts only if it is known before the schema that derives from it, so that bases
    // cannot form a cycle.
    bool rooted = sst_schemas_find(schemas, schema.base) && !sst_schemas_find(schemas, schema.name);
    schema.base = rooted ? sst_name_of(schemas->context, schema.base) : "";

    const sst_schema *kept = sst_arena_copy(&schemas->arena, &schema, sizeof schema);
    SST_PUSH(&schemas->loaded, kept);
    sst_map_at(&schemas->loaded_by_name, SST_KEY(kept->name), 0)->constant = kept;
    sst_map_at(&schemas->bodies, SST_KEY(kept), 0)->constant = body;
}

void sst_schemas_keep(sst_schemas *schemas, sst_layer *layer)
{
    SST_PUSH(&schemas->layers, layer);
}

sst_context *sst_schemas_context(const sst_schemas *schemas)
{
    return schemas->context;
}

sst_schemas *sst_schemas_create(sst_context *context)
{
    sst_schemas *schemas = sst_allocate(1, sizeof *schemas);
    schemas->context = context;
    pthread_mutex_init(&schemas->lock, NULL);
    return schemas;
}

void sst_schemas_destroy(sst_schemas *schemas)
{
    for (size_t i = 0; i < schemas->layers.count; i++) {
        sst_layer_destroy(schemas->layers.items[i]);
    }
    for (size_t i = 0; i < schemas->all.count; i++) {
        sst_map_free(&schemas->all.items[i]->properties);
    }

    free((void *)schemas->layers.items);
    free((void *)schemas->all.items);
    free((void *)schemas->loaded.items);
    sst_map_free(&schemas->loaded_by_name);
    sst_map_free(&schemas->bodies);
    sst_map_free(&schemas->definitions);
    sst_arena_free(&schemas->arena);
    pthread_mutex_destroy(&schemas->lock);
    free(schemas);
}

// The caller holds the lock.
static const sst_spec *body_of(sst_schemas *schemas, const sst_schema *schema)
{
    sst_word *known = sst_map_at(&schemas->bodies, SST_KEY(schema), 0);
    if (!known->constant) {
        const char *text = sst_arena_format(&schemas->arena, "#usda 1.0\nclass \"%s\" {\n%s}\n",
                                            schema->name, schema->body);
        sst_layer *layer =
            sst_layer_parse(schemas->context, schema->name, text, strlen(text), true);
        SST_ASSERT(layer); // Only compiled-in bodies are parsed here.
        SST_PUSH(&schemas->layers, layer);
        known->constant = sst_spec_first(layer->root, SST_CHILDREN);
    }
    return known->constant;
}

const sst_spec *sst_schemas_body(sst_schemas *schemas, const sst_schema *schema)
{
    sst_lock(&schemas->lock);
    const sst_spec *body = body_of(schemas, schema);
    pthread_mutex_unlock(&schemas->lock);
    return body;
}

// Interns a name, with the instance mark in it replaced by `instance` unless that is NULL.
static sst_name with_instance(definition_builder *builder, const char *name, size_t length,
                              const char *instance)
{
    const char *mark =
        instance ? memmem(name, length, sst_instance_mark, strlen(sst_instance_mark)) : NULL;
    if (mark) {
        const char *rest = mark + strlen(sst_instance_mark);
        name = sst_arena_format(&builder->schemas->arena, "%.*s%s%.*s", (int)(mark - name), name,
                                instance, (int)(name + length - rest), rest);
        length = strlen(name);
    }
    return sst_intern_text(builder->schemas->context->names, name, length);
}

// The first schema to declare a property decides.
static void declare(definition_builder *builder, const sst_schema *schema, const char *instance)
{
    const sst_spec *body = body_of(builder->schemas, schema);
    for (const sst_spec *property = sst_spec_first(body, SST_PROPERTIES); property;
         property = property->next) {
        sst_name name =
            instance ? with_instance(builder, property->name, strlen(property->name), instance)
                     : property->name;
        sst_word *slot = sst_map_at(&builder->definition->properties, SST_KEY(name), 0);
        if (!slot->constant) {
            slot->constant = property;
        }
    }
}

static void apply_api_schema(definition_builder *builder, sst_name name);

static void apply_built_in(definition_builder *builder, const sst_schema *schema,
                           const char *instance)
{
    for (const char *word = schema->built_in; *word;) {
        size_t length = strcspn(word, " ");
        apply_api_schema(builder, with_instance(builder, word, length, instance));
        word += length + (word[length] == ' ');
    }
}

static void apply_api_schema(definition_builder *builder, sst_name name)
{
    if (!sst_map_add(&builder->seen, SST_KEY(name), 0)) {
        return;
    }
    SST_PUSH(&builder->applied, name);

    // An unknown schema, or one that is applied in the wrong way, is listed but declares nothing.
    size_t length = strcspn(name, ":");
    const char *instance = name[length] ? name + length + 1 : NULL;
    const sst_schema *schema =
        sst_schemas_find(builder->schemas, with_instance(builder, name, length, NULL));
    if (schema &&
        schema->kind == (instance ? SST_SCHEMA_MULTIPLE_APPLY : SST_SCHEMA_SINGLE_APPLY)) {
        declare(builder, schema, instance);
        apply_built_in(builder, schema, instance);
    } else if (!schema) {
        apply_built_in(builder, &(sst_schema){.built_in = sst_vendor_built_ins(name, length)},
                       instance);
    }
}

static sst_definition *build_definition(sst_schemas *schemas, sst_name type_name,
                                        sst_names authored)
{
    definition_builder builder = {.schemas = schemas,
                                  .definition = SST_NEW(&schemas->arena, sst_definition, 1)};
    const sst_schema *type = sst_schemas_find(schemas, type_name);
    builder.definition->type = type && type->kind <= SST_SCHEMA_CONCRETE ? type : NULL;

    SST_VECTOR(sst_name) lineage = {0};
    for (const sst_schema *base = builder.definition->type; base;
         base = sst_schemas_find(schemas, base->base)) {
        SST_PUSH(&lineage, base->name);
    }
    builder.definition->lineage = (sst_names){SST_KEEP(&schemas->arena, &lineage), lineage.count};
    free((void *)lineage.items);

    // The type's properties are the strongest, then its built-in API schemas, then the authored
    // ones.
    if (type && type->kind == SST_SCHEMA_CONCRETE) {
        for (const sst_schema *base = type; base; base = sst_schemas_find(schemas, base->base)) {
            declare(&builder, base, NULL);
        }
        apply_built_in(&builder, type, NULL);
    }
    for (size_t i = 0; i < authored.count; i++) {
        apply_api_schema(&builder, authored.items[i]);
    }
    builder.definition->applied =
        (sst_names){SST_KEEP(&schemas->arena, &builder.applied), builder.applied.count};
    free((void *)builder.applied.items);

    for (size_t i = 0; i < lineage.count; i++) {
        builder.definition->marks |= sst_marks_of(builder.definition->lineage.items[i]);
    }
    for (size_t i = 0; i < builder.applied.count; i++) {
        builder.definition->marks |= sst_marks_of(builder.definition->applied.items[i]);
    }

    sst_map_free(&builder.seen);
    SST_PUSH(&schemas->all, builder.definition);
    return builder.definition;
}

const sst_definition *sst_schemas_define(sst_schemas *schemas, sst_name type_name,
                                         sst_names authored)
{
    uint64_t hash = sst_hash_bytes((const void *)authored.items, authored.count * sizeof(sst_name));
    sst_lock(&schemas->lock);
    sst_word *known = sst_map_at(&schemas->definitions, SST_KEY(type_name), hash);
    if (!known->pointer) {
        known->pointer = build_definition(schemas, type_name, authored);
    }
    const sst_definition *definition = known->pointer;
    pthread_mutex_unlock(&schemas->lock);
    return definition;
}

static bool is_among(sst_names names, const char *name)
{
    for (size_t i = 0; i < names.count; i++) {
        if (sst_equal(names.items[i], name)) {
            return true;
        }
    }
    return false;
}

uint64_t sst_definition_marks(const sst_definition *definition)
{
    return definition->marks;
}

bool sst_definition_is(const sst_definition *definition, const char *type)
{
    return is_among(definition->lineage, type);
}

const sst_schema *sst_prim_type_schema(const sst_prim *prim)
{
    const sst_schema *type = prim->definition->type;
    if (type && sst_equal(type->name, prim->type_name)) {
        return type;
    }
    return sst_schemas_find(prim->stage->schemas, prim->type_name);
}

sst_names sst_prim_schemas(const sst_prim *prim)
{
    return prim->definition->applied;
}

bool sst_definition_has_api(const sst_definition *definition, const char *schema)
{
    return is_among(definition->applied, schema);
}

const sst_spec *sst_prim_declaration(const sst_prim *prim, sst_name property)
{
    return property ? sst_map_get(&prim->definition->properties, SST_KEY(property), 0).constant
                    : NULL;
}

static int compare_texts(const void *a, const void *builder)
{
    return strcmp(*(const sst_name *)a, *(const sst_name *)builder);
}

sst_names sst_prim_declared(const sst_prim *prim, sst_arena *arena)
{
    const sst_map *properties = &prim->definition->properties;
    sst_name *names = SST_NEW(arena, sst_name, properties->count);
    size_t count = 0;
    for (size_t i = 0; i < properties->capacity; i++) {
        if (properties->entries[i].a && properties->entries[i].value.constant) {
            names[count++] = (sst_word){.number = properties->entries[i].a}.constant;
        }
    }
    sst_sort((void *)names, count, sizeof *names, compare_texts);
    return (sst_names){names, count};
}
