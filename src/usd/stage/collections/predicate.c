// predicate := term (`or` term)*
// term      := factor (`and`? factor)*
// factor    := `not` factor | `(` predicate `)` | call
// call      := name | name `:` argument (`,` argument)* | name `(` (argument (`,` argument)*)? `)`
// argument  := (name `=`)? (word | quoted text)
#include "usd/stage/collections/predicate.h"

#include <fnmatch.h>
#include <strings.h>

#include "usd/stage/schemas/schema.h"

enum { MAX_ARGUMENTS = 64 };

typedef struct {
    const char *at;
    const sst_prim *prim;
    sst_arena *arena;
    unsigned nesting;
    bool failed;
} reader;

typedef struct {
    const char *name;
    size_t count;
    const char *keys[MAX_ARGUMENTS]; // Empty where the argument has none.
    const char *values[MAX_ARGUMENTS];
} call;

static const char *keyed(const call *c, const char *key)
{
    for (size_t i = 0; i < c->count; i++) {
        if (sst_equal(c->keys[i], key)) {
            return c->values[i];
        }
    }
    return NULL;
}

static bool is_true(const char *word)
{
    return word && (strcasecmp(word, "true") == 0 || sst_equal(word, "1"));
}

static const char *kind_of(reader *r, const sst_prim *prim)
{
    const char *kind = sst_value_text(sst_prim_metadata(prim, NULL, sst_key_kind, r->arena));
    return kind ? kind : "";
}

static bool is_kind(const char *kind, const char *wanted)
{
    bool group = sst_equal(kind, "group") || sst_equal(kind, "assembly");
    return sst_equal(kind, wanted) || (group && sst_equal(wanted, "group")) ||
           ((group || sst_equal(kind, "component")) && sst_equal(wanted, "model"));
}

// A model's ancestors are all groups; an `over` or a `class` speaks for all that is under it.
static bool has_standing(reader *r, const char *standing)
{
    bool abstract = sst_equal(standing, "abstract");
    bool by_specifier = abstract || sst_equal(standing, "defined");
    for (const sst_prim *it = r->prim; it->parent; it = it->parent) {
        if (by_specifier ? it->specifier == (abstract ? SST_CLASS : SST_OVER)
                         : !is_kind(kind_of(r, it), it == r->prim ? standing : "group")) {
            return abstract;
        }
    }
    return !abstract;
}

static bool has_selection(const sst_prim *prim, const char *set, const char *glob)
{
    for (const sst_opinion *it = prim->opinions; it < prim->opinions + prim->opinion_count; it++) {
        if (it->spec->kind == SST_SPEC_VARIANT && sst_equal(it->spec->parent->name, set)) {
            return fnmatch(glob, it->spec->name, 0) == 0;
        }
    }
    return false;
}

// With no instance, any instance of a multiple-apply schema will do.
static bool has_api(const sst_prim *prim, const char *schema, const char *instance)
{
    sst_names applied = sst_prim_schemas(prim);
    for (size_t i = 0; i < applied.count; i++) {
        const char *rest =
            sst_starts_with(applied.items[i], schema) ? applied.items[i] + strlen(schema) : "?";
        if (*rest == ':' ? !instance || sst_equal(rest + 1, instance) : !*rest && !instance) {
            return true;
        }
    }
    return false;
}

static bool fits(reader *r, const call *c, const char *word)
{
    static const char *const specifiers[] = {"def", "over", "class"};
    bool strict = is_true(keyed(c, "strict"));
    if (sst_equal(c->name, "isa")) {
        return strict ? sst_equal(r->prim->type_name, word) : sst_prim_is(r->prim, word);
    }
    if (sst_equal(c->name, "kind")) {
        return (strict ? sst_equal : is_kind)(kind_of(r, r->prim), word);
    }
    if (sst_equal(c->name, "hasAPI")) {
        return has_api(r->prim, word, keyed(c, "instanceName"));
    }
    r->failed |= !sst_equal(c->name, "specifier");
    return sst_equal(word, specifiers[r->prim->specifier]);
}

static bool evaluate(reader *r, const call *c)
{
    static const char *const standings[] = {"abstract", "defined", "model", "group"};
    for (size_t i = 0; i < SST_COUNT(standings); i++) {
        if (sst_equal(c->name, standings[i])) {
            return has_standing(r, c->name) == (!c->count || is_true(c->values[0]));
        }
    }

    r->failed |= !c->count;
    bool needs_all = sst_equal(c->name, "variant");
    for (size_t i = 0; i < c->count; i++) {
        if (needs_all ? !has_selection(r->prim, c->keys[i], c->values[i])
                      : !*c->keys[i] && fits(r, c, c->values[i])) {
            return !needs_all;
        }
    }
    return needs_all;
}

static bool take(reader *r, const char *token)
{
    r->at += strspn(r->at, " \t");
    size_t length = strlen(token);
    bool found = sst_starts_with(r->at, token) && (length == 1 || strchr(" \t(", r->at[length]));
    r->at += found ? length : 0;
    return found;
}

static const char *read_word(reader *r)
{
    r->at += strspn(r->at, " \t");
    const char *closing = *r->at == '"' || *r->at == '\'' ? strchr(r->at + 1, *r->at) : NULL;
    size_t length = closing ? (size_t)(closing - r->at) - 1 : strcspn(r->at, " \t(),:=");
    const char *word = sst_arena_text(r->arena, r->at + (closing != NULL), length);
    r->failed |= !length && !closing;
    r->at = closing ? closing + 1 : r->at + length;
    return word;
}

static bool read_call(reader *r)
{
    call c = {.name = read_word(r)};
    bool colon = *r->at == ':';
    bool bracket = *r->at == '(';
    r->at += colon || bracket;
    if (colon || (bracket && !take(r, ")"))) {
        do {
            const char *word = read_word(r);
            bool named = take(r, "=");
            c.keys[c.count] = named ? word : "";
            c.values[c.count++] = named ? read_word(r) : word;
        } while (c.count < MAX_ARGUMENTS && take(r, ","));
        r->failed |= bracket && !take(r, ")");
    }
    return evaluate(r, &c);
}

static bool read_predicate(reader *r);

static bool read_factor(reader *r)
{
    bool result = false;
    if (++r->nesting > SST_MAX_NESTING) {
        r->failed = true;
    } else if (take(r, "not")) {
        result = !read_factor(r);
    } else if (take(r, "(")) {
        result = read_predicate(r);
        r->failed |= !take(r, ")");
    } else {
        result = read_call(r);
    }
    r->nesting--;
    return result;
}

static bool read_predicate(reader *r)
{
    bool earlier = false;
    bool term = read_factor(r);
    while (!r->failed && !strchr(")", r->at[strspn(r->at, " \t")])) {
        if (take(r, "or")) {
            earlier |= term;
            term = true;
        } else {
            take(r, "and");
        }
        term &= read_factor(r);
    }
    return earlier || term;
}

bool sst_predicate_test(const char *predicate, const sst_prim *prim, sst_arena *arena, bool *holds)
{
    reader r = {.at = predicate, .prim = prim, .arena = arena};
    *holds = read_predicate(&r);
    return !r.failed && !take(&r, ")");
}
