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
} predicate_reader;

typedef struct {
    const char *name;
    size_t count;
    const char *keys[MAX_ARGUMENTS]; // Empty where the argument has none.
    const char *values[MAX_ARGUMENTS];
} predicate_call;

static const char *keyword_argument(const predicate_call *call, const char *key)
{
    for (size_t i = 0; i < call->count; i++) {
        if (sst_equal(call->keys[i], key)) {
            return call->values[i];
        }
    }
    return NULL;
}

static bool is_true(const char *word)
{
    return word && (strcasecmp(word, "true") == 0 || sst_equal(word, "1"));
}

static const char *kind_of(predicate_reader *reader, const sst_prim *prim)
{
    const char *kind = sst_value_text(sst_prim_metadata(prim, NULL, sst_key_kind, reader->arena));
    return kind ? kind : "";
}

// The built-in hierarchy of kinds: an assembly is a group, and groups and components are models.
static bool is_kind(const char *kind, const char *wanted)
{
    bool group = sst_equal(kind, "group") || sst_equal(kind, "assembly");
    return sst_equal(kind, wanted) || (group && sst_equal(wanted, "group")) ||
           ((group || sst_equal(kind, "component")) && sst_equal(wanted, "model"));
}

static bool is_under_specifier(const sst_prim *prim, sst_specifier specifier)
{
    for (; prim->parent; prim = prim->parent) {
        if (prim->specifier == specifier) {
            return true;
        }
    }
    return false;
}

// `abstract`, `defined`, `model` and `group` depend on the prim's ancestors too. A `class` or an
// `over` holds for all that is under it, and the ancestors of a model must all be groups.
static bool has_flag(predicate_reader *reader, const char *flag)
{
    if (sst_equal(flag, "abstract")) {
        return is_under_specifier(reader->prim, SST_CLASS);
    }
    if (sst_equal(flag, "defined")) {
        return !is_under_specifier(reader->prim, SST_OVER);
    }

    for (const sst_prim *prim = reader->prim; prim->parent; prim = prim->parent) {
        if (!is_kind(kind_of(reader, prim), prim == reader->prim ? flag : "group")) {
            return false;
        }
    }
    return true;
}

static bool has_selection(const sst_prim *prim, const char *set, const char *glob)
{
    for (const sst_opinion *opinion = prim->opinions;
         opinion < prim->opinions + prim->opinion_count; opinion++) {
        if (opinion->spec->kind == SST_SPEC_VARIANT &&
            sst_equal(opinion->spec->parent->name, set)) {
            return fnmatch(glob, opinion->spec->name, 0) == 0;
        }
    }
    return false;
}

// With no instance, any instance of a multiple-apply schema will do.
static bool has_api(const sst_prim *prim, const char *schema, const char *instance)
{
    sst_names applied = sst_prim_schemas(prim);
    for (size_t i = 0; i < applied.count; i++) {
        if (!sst_starts_with(applied.items[i], schema)) {
            continue;
        }
        const char *rest = applied.items[i] + strlen(schema);
        if (!instance && (!*rest || *rest == ':')) {
            return true;
        }
        if (instance && *rest == ':' && sst_equal(rest + 1, instance)) {
            return true;
        }
    }
    return false;
}

static bool argument_matches(predicate_reader *reader, const predicate_call *call, const char *word)
{
    static const char *const specifiers[] = {"def", "over", "class"};
    bool strict = is_true(keyword_argument(call, "strict"));
    if (sst_equal(call->name, "isa")) {
        return strict ? sst_equal(reader->prim->type_name, word) : sst_prim_is(reader->prim, word);
    }
    if (sst_equal(call->name, "kind")) {
        const char *kind = kind_of(reader, reader->prim);
        return strict ? sst_equal(kind, word) : is_kind(kind, word);
    }
    if (sst_equal(call->name, "hasAPI")) {
        return has_api(reader->prim, word, keyword_argument(call, "instanceName"));
    }
    reader->failed |= !sst_equal(call->name, "specifier");
    return sst_equal(word, specifiers[reader->prim->specifier]);
}

static bool evaluate(predicate_reader *reader, const predicate_call *call)
{
    static const char *const flags[] = {"abstract", "defined", "model", "group"};
    for (size_t i = 0; i < SST_COUNT(flags); i++) {
        if (sst_equal(call->name, flags[i])) {
            return has_flag(reader, call->name) == (!call->count || is_true(call->values[0]));
        }
    }

    reader->failed |= !call->count;

    // `variant` needs all its arguments to match. Any other function needs one without a keyword.
    if (sst_equal(call->name, "variant")) {
        for (size_t i = 0; i < call->count; i++) {
            if (!has_selection(reader->prim, call->keys[i], call->values[i])) {
                return false;
            }
        }
        return true;
    }
    for (size_t i = 0; i < call->count; i++) {
        if (!*call->keys[i] && argument_matches(reader, call, call->values[i])) {
            return true;
        }
    }
    return false;
}

// Consumes a sign or a keyword, if it comes next.
static bool take(predicate_reader *reader, const char *token)
{
    reader->at += strspn(reader->at, " \t");
    size_t length = strlen(token);
    bool found =
        sst_starts_with(reader->at, token) && (length == 1 || strchr(" \t(", reader->at[length]));
    if (found) {
        reader->at += length;
    }
    return found;
}

static const char *read_word(predicate_reader *reader)
{
    reader->at += strspn(reader->at, " \t");
    const char *closing =
        *reader->at == '"' || *reader->at == '\'' ? strchr(reader->at + 1, *reader->at) : NULL;
    if (closing) {
        const char *quoted = reader->at + 1;
        reader->at = closing + 1;
        return sst_arena_text(reader->arena, quoted, (size_t)(closing - quoted));
    }

    size_t length = strcspn(reader->at, " \t(),:=");
    const char *word = sst_arena_text(reader->arena, reader->at, length);
    reader->failed |= !length;
    reader->at += length;
    return word;
}

static bool read_call(predicate_reader *reader)
{
    predicate_call call = {.name = read_word(reader)};
    bool colon = *reader->at == ':';
    bool bracket = *reader->at == '(';
    reader->at += colon || bracket;
    if (colon || (bracket && !take(reader, ")"))) {
        do {
            const char *word = read_word(reader);
            bool named = take(reader, "=");
            call.keys[call.count] = named ? word : "";
            call.values[call.count++] = named ? read_word(reader) : word;
        } while (call.count < MAX_ARGUMENTS && take(reader, ","));
        reader->failed |= bracket && !take(reader, ")");
    }
    return evaluate(reader, &call);
}

static bool read_predicate(predicate_reader *reader);

static bool read_factor(predicate_reader *reader)
{
    bool result = false;
    if (++reader->nesting > SST_MAX_NESTING) {
        reader->failed = true;
    } else if (take(reader, "not")) {
        result = !read_factor(reader);
    } else if (take(reader, "(")) {
        result = read_predicate(reader);
        reader->failed |= !take(reader, ")");
    } else {
        result = read_call(reader);
    }
    reader->nesting--;
    return result;
}

static bool read_predicate(predicate_reader *reader)
{
    bool earlier_terms = false;
    bool term = read_factor(reader);
    while (!reader->failed && !strchr(")", reader->at[strspn(reader->at, " \t")])) {
        if (take(reader, "or")) {
            earlier_terms |= term;
            term = true;
        } else {
            take(reader, "and");
        }
        term &= read_factor(reader);
    }
    return earlier_terms || term;
}

bool sst_predicate_test(const char *predicate, const sst_prim *prim, sst_arena *arena, bool *holds)
{
    predicate_reader reader = {.at = predicate, .prim = prim, .arena = arena};
    *holds = read_predicate(&reader);
    return !reader.failed && !take(&reader, ")");
}
