#include "tools/check/judges/vocabulary.h"

static bool is_api(const sst_schema *schema)
{
    return schema->kind >= SST_SCHEMA_SINGLE_APPLY;
}

// Whether a name is a schema's without its suffix (PhysicsMass) or its family (RevoluteJoint), or
// is the name of its class in the C++ API (UsdGeomMesh).
static bool is_other_spelling(const char *name, const sst_schema *schema)
{
    size_t length = strlen(name);
    if (is_api(schema) && strncmp(schema->name, name, length) == 0 &&
        sst_equal(schema->name + length, "API")) {
        return true;
    }
    if (sst_starts_with(schema->name, "Physics") &&
        sst_equal(schema->name + strlen("Physics"), name)) {
        return true;
    }
    return sst_starts_with(name, "Usd") && sst_ends_with(name, schema->name) &&
           length - strlen(schema->name) <= strlen("UsdShade");
}

const char *sst_check_schema_meant(const sst_checker *checker, const char *name, bool api)
{
    sst_suggestion nearest = {.wanted = name};
    for (size_t i = 0;; i++) {
        const sst_schema *schema = sst_schemas_at(checker->now.stage->schemas, i);
        if (!schema) {
            break;
        }

        bool is_candidate = api ? is_api(schema) : schema->kind == SST_SCHEMA_CONCRETE;
        if (!is_candidate) {
            continue;
        }
        if (is_other_spelling(name, schema)) {
            return schema->name;
        }
        sst_suggest(&nearest, schema->name);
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
    if (!mark) {
        return pattern;
    }
    return sst_arena_format(&checker->lasting, "%.*s%s%s", (int)(mark - pattern), pattern, instance,
                            mark + strlen(sst_instance_mark));
}

static bool share_namespace(const char *a, const char *b)
{
    const char *end = strrchr(a, ':');
    return end && strncmp(a, b, (size_t)(end - a + 1)) == 0;
}

static void suggest_from(sst_checker *checker, const sst_schema *schema, const char *instance,
                         sst_suggestion *nearest, sst_undeclared *result)
{
    const sst_spec *body = sst_schemas_body(checker->now.stage->schemas, schema);
    for (const sst_spec *property = sst_spec_first(body, SST_PROPERTIES); property;
         property = property->next) {
        const char *name = with_instance(checker, property->name, instance);
        result->own_namespace |= share_namespace(nearest->wanted, name);

        // A name without its namespace, such as `mass` for `physics:mass`.
        const char *last = strrchr(name, ':');
        if (last && sst_equal(last + 1, nearest->wanted)) {
            result->meant = name;
        }
        sst_suggest(nearest, name);
    }
}

// Looks for a similar name in the prim's type, the type's bases and the prim's API schemas.
static void search_own(sst_checker *checker, const sst_prim *prim, sst_suggestion *nearest,
                       sst_undeclared *result)
{
    const sst_schemas *schemas = checker->now.stage->schemas;
    for (const sst_schema *schema = sst_schemas_find(schemas, prim->type_name); schema;
         schema = sst_schemas_find(schemas, schema->base)) {
        suggest_from(checker, schema, NULL, nearest, result);
    }

    sst_names applied = sst_prim_schemas(prim);
    for (size_t i = 0; i < applied.count; i++) {
        const char *name = applied.items[i];
        size_t length = strcspn(name, ":");
        const sst_schema *schema =
            sst_schemas_find(schemas, SST_SAY(checker, "%.*s", (int)length, name));
        if (schema) {
            suggest_from(checker, schema, name[length] ? name + length + 1 : NULL, nearest, result);
        }
    }
}

// Parsing a schema's body costs more than looking through its text first.
static bool may_declare(const sst_schema *schema, const char *name)
{
    const char *last = strrchr(name, ':');
    return !schema->body || strstr(schema->body, last ? last : name);
}

static void search_schema(sst_checker *checker, const sst_schema *schema, const char *name,
                          sst_undeclared *result)
{
    const sst_spec *body = sst_schemas_body(checker->now.stage->schemas, schema);
    for (const sst_spec *property = sst_spec_first(body, SST_PROPERTIES); property;
         property = property->next) {
        const char *instance = instance_in(checker, property->name, name);
        if (!instance && property->name != name) {
            continue;
        }

        if (!is_api(schema)) {
            if (!result->type) {
                result->type = schema->name;
            }
        } else if (result->schema) {
            result->shared = true;
        } else if (instance) {
            result->schema = sst_arena_format(&checker->lasting, "%s:%s", schema->name, instance);
        } else {
            result->schema = schema->name;
        }
    }
}

// Looks for the very name in every schema.
static void search_others(sst_checker *checker, const char *name, sst_undeclared *result)
{
    for (size_t i = 0;; i++) {
        const sst_schema *schema = sst_schemas_at(checker->now.stage->schemas, i);
        if (!schema) {
            break;
        }
        if (may_declare(schema, name)) {
            search_schema(checker, schema, name, result);
        }
    }
}

const sst_undeclared *sst_check_undeclared(sst_checker *checker, const sst_prim *prim,
                                           sst_name name)
{
    const sst_undeclared *known =
        sst_map_get(&checker->memory, SST_KEY(prim->definition), SST_KEY(name)).constant;
    if (known) {
        return known;
    }

    sst_undeclared *undeclared = SST_NEW(&checker->lasting, sst_undeclared, 1);
    sst_suggestion nearest = {.wanted = name};
    search_own(checker, prim, &nearest, undeclared);
    search_others(checker, name, undeclared);

    // A long namespace that both have does not make a short name more alike.
    if (nearest.best && share_namespace(name, nearest.best)) {
        nearest.wanted = strrchr(name, ':') + 1;
    }
    if (!undeclared->meant) {
        undeclared->meant = sst_likely_slip(&nearest);
    }

    sst_map_at(&checker->memory, SST_KEY(prim->definition), SST_KEY(name))->constant = undeclared;
    return undeclared;
}
