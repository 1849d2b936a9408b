// What a header that is a path names on the stage: an attribute, a port or a variant set.
#include <strings.h>

#include "tools/batch/sweep/parts.h"
#include "usd/stage/resolve/connectable.h"
#include "usd/stage/resolve/opinions.h"
#include "usd/stage/schemas/schema.h"

// Whether `name` is a better match than the one so far. Names match in any letter case, but an
// exact match wins. The name is also offered as a suggestion.
static bool is_better(sst_suggestion *nearest, const char *name, bool have_one)
{
    sst_suggest(nearest, name);
    return sst_equal(name, nearest->wanted) ||
           (!have_one && strcasecmp(name, nearest->wanted) == 0);
}

static const sst_prim *find_prim(sst_sweep *sweep, const sst_sweep_column *column, const char *end)
{
    const sst_prim *prim = sweep->stage->root;
    for (const char *at = column->name + 1; at < end; at += strcspn(at, "/.:") + 1) {
        if (prim->prototype) {
            sst_sweep_refuse(sweep, column->offset,
                             "<%s> is an instance, so nothing inside it can be varied",
                             sst_prim_path(prim));
            return NULL;
        }

        sst_suggestion nearest = {.wanted = sst_arena_text(&sweep->arena, at, strcspn(at, "/.:"))};
        const sst_prim *found = NULL;
        for (const sst_prim *child = prim->first_child; child; child = child->next) {
            if (is_better(&nearest, child->path->name, found)) {
                found = child;
            }
        }

        if (!found) {
            sst_sweep_refuse(sweep, column->offset, "<%s> has no child '%s'%s", sst_prim_path(prim),
                             nearest.wanted, sst_suggestion_text(&nearest).text);
            return NULL;
        }
        prim = found;
    }
    return prim;
}

// This and the next two functions return a better match than `found`, or else `found` itself.
static const sst_spec *find_in(const sst_spec *owner, sst_family family, sst_suggestion *nearest,
                               const sst_spec *found)
{
    for (const sst_spec *spec = sst_spec_first(owner, family); spec; spec = spec->next) {
        bool is_exact = found && sst_equal(found->name, nearest->wanted);
        if (!is_exact && is_better(nearest, spec->name, found)) {
            found = spec;
        }
    }
    return found;
}

static const sst_spec *find_authored(const sst_prim *prim, sst_family family,
                                     sst_suggestion *nearest, const sst_spec *found)
{
    for (sst_cursor at = sst_cursor_at(prim, NULL); sst_cursor_next(&at);) {
        found = find_in(at.spec, family, nearest, found);
    }
    return found;
}

static const sst_spec *find_declared(const sst_prim *prim, sst_suggestion *nearest,
                                     const sst_spec *found, sst_arena *arena)
{
    sst_schemas *schemas = prim->stage->schemas;
    for (const sst_schema *type = sst_schemas_find(schemas, prim->type_name); type;
         type = sst_schemas_find(schemas, type->base)) {
        found = find_in(sst_schemas_body(schemas, type), SST_PROPERTIES, nearest, found);
    }

    sst_names applied = sst_prim_schemas(prim);
    for (size_t i = 0; i < applied.count; i++) {
        const sst_schema *api = sst_schemas_find(
            schemas, sst_arena_text(arena, applied.items[i], strcspn(applied.items[i], ":")));
        if (api) {
            found = find_in(sst_schemas_body(schemas, api), SST_PROPERTIES, nearest, found);
        }
    }
    return found;
}

// The ports of bodies and joints are in lower case. A program's ports are as its author spelled
// them.
static const char *spell_port(const sst_prim *prim, const char *typed, sst_arena *arena)
{
    static const char *const sides[] = {"inputs:", "outputs:"};
    for (size_t i = 0; i < SST_COUNT(sides); i++) {
        sst_suggestion nearest = {.wanted = sst_arena_format(arena, "%s%s", sides[i], typed)};
        const sst_spec *declared = find_authored(prim, SST_PROPERTIES, &nearest, NULL);
        if (declared) {
            return declared->name + strlen(sides[i]);
        }
    }
    return sst_prim_has_api(prim, "LunCoProgramAPI") ? typed : sst_lower_case(arena, typed);
}

static bool bind_property(sst_sweep *sweep, sst_sweep_column *column, const sst_prim *prim,
                          const char *typed)
{
    sst_context *context = prim->stage->context;
    sst_suggestion nearest = {.wanted = typed};
    const char *name = sst_name_of(context, typed);

    // Look among the authored properties, and then among those that the prim's schemas declare.
    const sst_spec *spec = find_authored(prim, SST_PROPERTIES, &nearest, NULL);
    column->spec = spec ? NULL : sst_prim_declaration(prim, name);
    if (!column->spec) {
        column->spec = find_declared(prim, &nearest, spec, &sweep->arena);
        name = column->spec ? column->spec->name : spell_port(prim, typed, &sweep->arena);
    }

    // Refuse what a row cannot set.
    bool is_port = sst_property_port(name, NULL) != NULL;
    if (!column->spec && strchr(name, ':') && !is_port) {
        return sst_sweep_refuse(sweep, column->offset, "<%s> has no attribute '%s'%s",
                                sst_prim_path(prim), typed, sst_suggestion_text(&nearest).text);
    }
    if (!column->spec && !sst_equal(sweep->command, "run")) {
        return sst_sweep_refuse(sweep, column->offset,
                                "only `run` has ports, and <%s> has no attribute '%s'%s",
                                sst_prim_path(prim), typed, sst_suggestion_text(&nearest).text);
    }
    if (column->spec && column->spec->kind != SST_SPEC_ATTRIBUTE) {
        return sst_sweep_refuse(sweep, column->offset, "%s is a relationship, which has no value",
                                name);
    }

    if (column->spec && is_port && sst_equal(sweep->command, "run") &&
        sst_prim_targets(prim, name, &sweep->arena).count) {
        return sst_sweep_refuse(sweep, column->offset,
                                "%s is connected, so its own value has no effect; to hold the "
                                "port, name the column '%s.%s'",
                                name, sst_prim_path(prim), strchr(name, ':') + 1);
    }

    // A program's own input is an attribute, so that it also holds while the program starts.
    column->kind = column->spec ? SST_SWEEP_ATTRIBUTE : SST_SWEEP_PORT;
    column->path =
        sst_path_append(context, prim->path, SST_PATH_PROPERTY, sst_name_of(context, name));
    column->name = sst_path_text(context, column->path);
    return true;
}

static bool bind_variant_set(sst_sweep *sweep, sst_sweep_column *column, const sst_prim *prim,
                             const char *typed)
{
    sst_suggestion nearest = {.wanted = typed};
    column->spec = find_authored(prim, SST_VARIANT_SETS, &nearest, NULL);
    if (!column->spec) {
        return sst_sweep_refuse(sweep, column->offset, "<%s> has no variant set '%s'%s",
                                sst_prim_path(prim), typed, sst_suggestion_text(&nearest).text);
    }
    column->kind = SST_SWEEP_VARIANT;
    column->name =
        sst_arena_format(&sweep->arena, "%s:%s", sst_prim_path(prim), column->spec->name);
    return true;
}

bool sst_sweep_bind(sst_sweep *sweep, sst_sweep_column *column)
{
    const char *end = column->name + strcspn(column->name, ".:");
    if (!sweep->stage) {
        return sst_sweep_refuse(sweep, column->offset,
                                "the column '%s' needs one stage to apply to", column->name);
    }
    if (!*end) {
        return sst_sweep_refuse(sweep, column->offset,
                                "'%s' names a prim, and no port, attribute or variant set of it",
                                column->name);
    }

    const sst_prim *prim = find_prim(sweep, column, end);
    if (!prim) {
        return false;
    }
    if (*end == ':') {
        return bind_variant_set(sweep, column, prim, end + 1);
    }
    return bind_property(sweep, column, prim, end + 1);
}

const char *sst_sweep_variant(const sst_sweep_column *column, const char *cell)
{
    sst_suggestion nearest = {.wanted = cell};
    const sst_spec *variant = find_in(column->spec, SST_CHILDREN, &nearest, NULL);
    return variant ? variant->name : cell; // Another layer may add the variant, so the job decides.
}

const sst_prim *sst_sweep_variant_owner(const sst_stage *stage, const char *name)
{
    for (const sst_prim *prim = stage->root; prim; prim = sst_prim_walk(prim, stage->root, true)) {
        if (prim->parent &&
            find_authored(prim, SST_VARIANT_SETS, &(sst_suggestion){.wanted = name}, NULL)) {
            return prim;
        }
    }
    return NULL;
}
