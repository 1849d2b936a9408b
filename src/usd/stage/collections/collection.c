#include "usd/stage/collections/collection.h"

#include "usd/layer/path_expression.h"
#include "usd/stage/collections/membership.h"
#include "usd/stage/rules.h"

enum { MAX_DEPTH = 32, MAX_COLLECTIONS = 4096, MAX_EXPRESSION_BYTES = 1 << 16 };

typedef enum { UNLISTED, EXCLUDED, ITSELF, WITH_DESCENDANTS } membership_rule;

struct sst_collection {
    const sst_stage *stage;
    sst_map listed;         // A membership_rule, by path.
    sst_map read;           // The nested collections that have been read.
    const char *expression; // NULL where the lists decide.
    const sst_prim *owner;
    const char *expression_property;
    sst_arena arena;
};

static const char prefix[] = "collection:";

static const char *property_name(sst_collection *collection, const char *name, const char *key)
{
    return sst_arena_format(&collection->arena, "%s%s:%s", prefix, name, key);
}

// The prim that has the collection which a path names; NULL where it names none.
static const sst_prim *owner_of(const sst_stage *stage, const sst_path *path)
{
    bool names_one = path && path->kind == SST_PATH_PROPERTY && sst_starts_with(path->name, prefix);
    return names_one ? sst_stage_prim(stage, path->parent) : NULL;
}

// Reads includes and excludes, and returns whether there are any. A later entry for a path replaces
// an earlier one.
static bool read_lists(sst_collection *collection, const sst_prim *owner, const char *name,
                       unsigned depth)
{
    const char *includes_name = property_name(collection, name, "includes");
    if (!sst_map_add(&collection->read, SST_KEY(owner), sst_hash_bytes(name, strlen(name)))) {
        return false;
    }
    if (depth > MAX_DEPTH || collection->read.count > MAX_COLLECTIONS) {
        sst_prim_report(owner, includes_name, &sst_rule_bad_collection,
                        "too many collections include each other");
        return false;
    }

    const char *rule = sst_prim_text(owner, property_name(collection, name, "expansionRule"),
                                     SST_DEFAULT_TIME, "");
    membership_rule included = sst_equal(rule, "explicitOnly") ? ITSELF : WITH_DESCENDANTS;
    bool root = sst_prim_real(owner, property_name(collection, name, "includeRoot"),
                              SST_DEFAULT_TIME, 0) != 0;
    if (root) {
        sst_map_at(&collection->listed, SST_KEY(&sst_root_path), 0)->number = included;
    }

    sst_paths includes = sst_prim_targets(owner, includes_name, &collection->arena);
    for (size_t i = 0; i < includes.count; i++) {
        const sst_prim *other = owner_of(collection->stage, includes.items[i]);
        if (other) {
            read_lists(collection, other, includes.items[i]->name + strlen(prefix), depth + 1);
        } else {
            sst_map_at(&collection->listed, SST_KEY(includes.items[i]), 0)->number = included;
        }
    }

    sst_paths excludes =
        sst_prim_targets(owner, property_name(collection, name, "excludes"), &collection->arena);
    for (size_t i = 0; i < excludes.count; i++) {
        sst_map_at(&collection->listed, SST_KEY(excludes.items[i]), 0)->number = EXCLUDED;
    }
    return root || includes.count || excludes.count;
}

// Writes the membership expression, with each %/Prim:collection in it replaced by that collection's
// expression. `~//` is the empty set.
static void write_expression(sst_collection *collection, sst_text *out, const sst_prim *owner,
                             const char *name, unsigned depth)
{
    const char *at = sst_prim_text(owner, property_name(collection, name, "membershipExpression"),
                                   SST_DEFAULT_TIME, "");
    if (depth > MAX_DEPTH || out->count > MAX_EXPRESSION_BYTES) {
        sst_prim_report(collection->owner, collection->expression_property,
                        &sst_rule_bad_collection, "too many collections include each other");
        at = "";
    }

    sst_text_add(out, *at ? "( " : "( ~//");
    for (const char *end = sst_expression_token(&at); end != at;
         at = end, end = sst_expression_token(&at)) {
        char *token = sst_arena_text(&collection->arena, at, (size_t)(end - at));
        char *colon = *token == '%' ? strrchr(token, ':') : NULL;
        if (colon) {
            *colon = '\0';
            const sst_path *path =
                token[1] ? sst_path_parse(collection->stage->context, token + 1, owner->path)
                         : owner->path;
            const sst_prim *other = sst_stage_prim(collection->stage, path);
            if (other) {
                write_expression(collection, out, other, colon + 1, depth + 1);
            } else {
                write_expression(collection, out, owner, "", depth + 1);
            }
        } else {
            sst_text_format(out, "%s ", *token == '%' ? "(~//)" : token);
        }
    }
    sst_text_add(out, " ) ");
}

sst_collection *sst_collection_open(const sst_prim *owner, const char *name)
{
    sst_collection *collection = sst_allocate(1, sizeof *collection);
    collection->stage = owner->stage;
    collection->owner = owner;
    collection->expression_property = property_name(collection, name, "membershipExpression");
    if (!read_lists(collection, owner, name, 0) &&
        sst_prim_has_value(owner, collection->expression_property)) {
        sst_text text = {0};
        write_expression(collection, &text, owner, name, 0);
        collection->expression = sst_arena_text(&collection->arena, text.items, text.count);
        free(text.items);
    }
    return collection;
}

sst_collection *sst_collection_open_path(const sst_stage *stage, const sst_path *path)
{
    const sst_prim *owner = owner_of(stage, path);
    return owner ? sst_collection_open(owner, path->name + strlen(prefix)) : NULL;
}

void sst_collection_close(sst_collection *collection)
{
    if (collection) {
        sst_map_free(&collection->listed);
        sst_map_free(&collection->read);
        sst_arena_free(&collection->arena);
        free(collection);
    }
}

bool sst_collection_contains(const sst_collection *collection, const sst_prim *prim)
{
    if (collection->expression) {
        const char *unknown = NULL;
        bool member = sst_expression_matches(collection->expression, prim, &unknown);
        if (unknown) {
            sst_prim_report(collection->owner, collection->expression_property,
                            &sst_rule_bad_collection, "'%s' is not supported, and matches nothing",
                            unknown);
        }
        return member;
    }

    // The nearest listed ancestor decides.
    for (const sst_path *path = prim->path; path; path = path->parent) {
        uint64_t listed = sst_map_get(&collection->listed, SST_KEY(path), 0).number;
        if (listed != UNLISTED && (listed != ITSELF || path == prim->path)) {
            return listed != EXCLUDED;
        }
    }
    return false;
}
