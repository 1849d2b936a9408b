#include "tools/check/judges/vocabulary.h"

static bool is_api(const sst_schema *schema)
{
    return schema->kind >= SST_SCHEMA_SINGLE_APPLY;
}

const char *sst_check_schema_meant(const sst_checker *checker, const char *name, bool api)
{
    sst_suggestion nearest = {.wanted = name};
    const sst_schema *it;
    for (size_t i = 0; (it = sst_schemas_at(checker->now.stage->schemas, i)); i++) {
        if (api ? !is_api(it) : it->kind != SST_SCHEMA_CONCRETE) {
            continue;
        }

        // The class names of the C++ API, and names without their suffix or family.
        size_t length = strlen(name);
        bool cut =
            api && strncmp(it->name, name, length) == 0 && sst_equal(it->name + length, "API");
        bool bare =
            sst_starts_with(it->name, "Physics") && sst_equal(it->name + strlen("Physics"), name);
        if (cut || bare ||
            (sst_starts_with(name, "Usd") && sst_ends_with(name, it->name) &&
             length - strlen(it->name) <= strlen("UsdShade"))) {
            return it->name;
        }
        sst_suggest(&nearest, it->name);
    }
    return sst_likely_slip(&nearest);
}

// The instance with which a multiple-apply schema's `pattern` gives `name`; or NULL.
static const char *instance_in(sst_checker *checker, const char *pattern, const char *name)
{
    const char *mark = strstr(pattern, sst_instance_mark);
    if (!mark) {
        return NULL;
    }
    size_t before = (size_t)(mark - pattern);
    const char *rest = mark + strlen(sst_instance_mark);
    if (!*rest || strncmp(pattern, name, before) != 0 || strlen(name) <= before + strlen(rest) ||
        !sst_ends_with(name, rest)) {
        return NULL;
    }
    return sst_arena_text(&checker->lasting, name + before, strlen(name) - before - strlen(rest));
}

static const char *with_instance(sst_checker *checker, const char *pattern, const char *instance)
{
    const char *mark = instance ? strstr(pattern, sst_instance_mark) : NULL;
    return mark ? sst_arena_format(&checker->lasting, "%.*s%s%s", (int)(mark - pattern), pattern,
                                   instance, mark + strlen(sst_instance_mark))
                : pattern;
}

static bool share_namespace(const char *a, const char *b)
{
    const char *end = strrchr(a, ':');
    return end && strncmp(a, b, (size_t)(end - a + 1)) == 0;
}

static void suggest_from(sst_checker *checker, const sst_schema *schema, const char *instance,
                         sst_suggestion *nearest, sst_stranger *result)
{
    const sst_spec *body = sst_schemas_body(checker->now.stage->schemas, schema);
    for (const sst_spec *it = sst_spec_first(body, SST_PROPERTIES); it; it = it->next) {
        const char *name = with_instance(checker, it->name, instance);
        result->own_namespace |= share_namespace(nearest->wanted, name);
        // `mass` for `physics:mass`.
        const char *last = strrchr(name, ':');
        result->meant = last && sst_equal(last + 1, nearest->wanted) ? name : result->meant;
        sst_suggest(nearest, name);
    }
}

static void search_own(sst_checker *checker, const sst_prim *prim, sst_suggestion *nearest,
                       sst_stranger *result)
{
    const sst_schemas *schemas = checker->now.stage->schemas;
    for (const sst_schema *it = sst_schemas_find(schemas, prim->type_name); it;
         it = sst_schemas_find(schemas, it->base)) {
        suggest_from(checker, it, NULL, nearest, result);
    }

    sst_names applied = sst_prim_schemas(prim);
    for (size_t i = 0; i < applied.count; i++) {
        const char *name = applied.items[i];
        size_t length = strcspn(name, ":");
        const sst_schema *it =
            sst_schemas_find(schemas, SST_SAY(checker, "%.*s", (int)length, name));
        if (it) {
            suggest_from(checker, it, name[length] ? name + length + 1 : NULL, nearest, result);
        }
    }
}

// Parsing a schema's body costs more than looking through its text first.
static bool may_declare(const sst_schema *schema, const char *name)
{
    const char *last = strrchr(name, ':');
    return !schema->body || strstr(schema->body, last ? last : name);
}

static void search_others(sst_checker *checker, const char *name, sst_stranger *result)
{
    sst_schemas *schemas = checker->now.stage->schemas;
    const sst_schema *schema;
    for (size_t i = 0; (schema = sst_schemas_at(schemas, i)); i++) {
        const sst_spec *it = may_declare(schema, name)
                                 ? sst_spec_first(sst_schemas_body(schemas, schema), SST_PROPERTIES)
                                 : NULL;
        for (; it; it = it->next) {
            const char *instance = instance_in(checker, it->name, name);
            if (!instance && it->name != name) {
                continue;
            }
            if (!is_api(schema)) {
                result->type = result->type ? result->type : schema->name;
            } else if (result->schema) {
                result->shared = true;
            } else {
                result->schema =
                    instance ? sst_arena_format(&checker->lasting, "%s:%s", schema->name, instance)
                             : schema->name;
            }
        }
    }
}

const sst_stranger *sst_check_stranger(sst_checker *checker, const sst_prim *prim, sst_name name)
{
    const sst_stranger *known =
        sst_map_get(&checker->memory, SST_KEY(prim->definition), SST_KEY(name)).constant;
    if (known) {
        return known;
    }

    sst_stranger *made = SST_NEW(&checker->lasting, sst_stranger, 1);
    sst_suggestion nearest = {.wanted = name};
    search_own(checker, prim, &nearest, made);
    search_others(checker, name, made);

    // A long namespace that both have does not make a short name more alike.
    nearest.wanted =
        nearest.best && share_namespace(name, nearest.best) ? strrchr(name, ':') + 1 : name;
    const char *slip = sst_likely_slip(&nearest);
    made->meant = made->meant ? made->meant : slip;
    sst_map_at(&checker->memory, SST_KEY(prim->definition), SST_KEY(name))->constant = made;
    return made;
}
