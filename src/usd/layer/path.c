#include "usd/layer/path.h"

#include "base/unicode.h"

enum { MAX_TARGET_NESTING = 4 };

const sst_path sst_root_path = {.name = sst_empty_name, .kind = SST_PATH_ROOT, .text = "/"};

static bool path_matches(const void *item, const void *key)
{
    const sst_path *a = item;
    const sst_path *b = key;
    return a->parent == b->parent && a->name == b->name && a->selection == b->selection &&
           a->kind == b->kind;
}

static const void *make_path(sst_arena *arena, const void *key)
{
    sst_path *path = sst_arena_copy(arena, key, sizeof *path);
    path->depth = (uint16_t)(path->parent->depth + 1);
    path->prim_depth = (uint16_t)(path->parent->prim_depth + (path->kind == SST_PATH_PRIM));
    path->in_variant = path->parent->in_variant || path->kind == SST_PATH_VARIANT;
    return path;
}

static const sst_path *append(sst_context *context, const sst_path *parent, uint8_t kind,
                              sst_name name, sst_name selection)
{
    static const sst_intern_kind paths = {path_matches, make_path};
    sst_path key = {.parent = parent, .name = name, .selection = selection, .kind = kind};
    uint64_t hash = sst_hash_pair(SST_KEY(parent) + kind, SST_KEY(name) + 3 * SST_KEY(selection));
    // Siblings share a shard, whose lock then stays in the cache of the thread that makes them.
    uint64_t shard = sst_hash_pair(SST_KEY(parent), 0) & SST_SHARD_BITS;
    return sst_intern(context->paths, &paths, &key, shard | (hash & ~SST_SHARD_BITS));
}

const sst_path *sst_path_append(sst_context *context, const sst_path *parent, sst_path_kind kind,
                                sst_name name)
{
    return append(context, parent, (uint8_t)kind, name, NULL);
}

const sst_path *sst_path_select(sst_context *context, const sst_path *prim, sst_name set,
                                sst_name variant)
{
    return append(context, prim, SST_PATH_VARIANT, set, variant);
}

const char *sst_skip_variant_name(const char *text)
{
    text = sst_skip_word(text + (*text == '.'));
    while (*text == '|' || *text == '-') {
        text = sst_skip_word(text + 1);
    }
    return text;
}

const char *sst_skip_variant_set_name(const char *text)
{
    const char *end = sst_skip_identifier(text);
    while (end != text && *end == '-') {
        end = sst_skip_word(end + 1);
    }
    return end;
}

const char *sst_skip_property_name(const char *text)
{
    const char *end = sst_skip_identifier(text);
    while (end != text && *end == ':') {
        const char *further = sst_skip_identifier(end + 1);
        if (further == end + 1) {
            break;
        }
        end = further;
    }
    return end;
}

typedef struct {
    sst_context *context;
    const char *at;
    const sst_path *path;
} scanner;

static sst_name take_name(scanner *s, const char *end)
{
    sst_name name = sst_intern_text(s->context->names, s->at, (size_t)(end - s->at));
    s->at = end;
    return name;
}

static bool push(scanner *s, sst_path_kind kind, sst_name name, sst_name selection)
{
    s->path = append(s->context, s->path, (uint8_t)kind, name, selection);
    return *name && s->path->depth <= SST_MAX_PATH_DEPTH;
}

static bool take_padded(scanner *s, char mark)
{
    s->at += strspn(s->at, " \t");
    if (*s->at != mark) {
        return false;
    }
    s->at += 1 + strspn(s->at + 1, " \t");
    return true;
}

// `{` set `=` variant? `}`
static bool scan_selection(scanner *s)
{
    take_padded(s, '{');
    sst_name set = take_name(s, sst_skip_variant_set_name(s->at));
    if (!take_padded(s, '=')) {
        return false;
    }
    sst_name variant = take_name(s, sst_skip_variant_name(s->at));
    return take_padded(s, '}') && push(s, SST_PATH_VARIANT, set, variant);
}

static bool starts_name(const char *text)
{
    return sst_skip_identifier(text) != text;
}

// name ((`/` | selection+) name)* selection*
static bool scan_prims(scanner *s)
{
    while (starts_name(s->at)) {
        if (!push(s, SST_PATH_PRIM, take_name(s, sst_skip_identifier(s->at)), NULL)) {
            return false;
        }
        s->at += *s->at == '/' && starts_name(s->at + 1);
        while (*s->at == '{') {
            if (!scan_selection(s)) {
                return false;
            }
        }
    }
    return true;
}

static bool scan_path(scanner *s, unsigned nesting);

// (`.` name (`[` path `]`)?)*, where a name follows a name only through a target.
static bool scan_properties(scanner *s, unsigned nesting)
{
    while (*s->at == '.') {
        s->at++;
        if (s->path->kind == SST_PATH_ROOT || s->path->kind == SST_PATH_PROPERTY ||
            !push(s, SST_PATH_PROPERTY, take_name(s, sst_skip_property_name(s->at)), NULL)) {
            return false;
        }
        if (*s->at == '[') {
            scanner target = {s->context, s->at + 1, sst_path_prim(s->path)};
            if (nesting == MAX_TARGET_NESTING || !scan_path(&target, nesting + 1) ||
                *target.at != ']' ||
                !push(s, SST_PATH_TARGET, sst_path_text(s->context, target.path), NULL)) {
                return false;
            }
            s->at = target.at + 1;
        }
    }
    return true;
}

static bool scan_path(scanner *s, unsigned nesting)
{
    if (*s->at == '/') {
        s->at++;
        s->path = &sst_root_path;
    } else if (!s->path || (*s->at != '.' && !starts_name(s->at))) {
        return false;
    } else if (s->at[0] == '.' && s->at[1] != '.' && !starts_name(s->at + 1)) {
        s->at++;
        return true;
    }

    while (s->at[0] == '.' && s->at[1] == '.') {
        s->path = s->path->parent;
        if (!s->path || s->at[2] != '/') {
            s->at += 2;
            return s->path != NULL;
        }
        s->at += 3;
        if (*s->at != '.' && !starts_name(s->at)) {
            return false;
        }
    }
    return scan_prims(s) && scan_properties(s, nesting);
}

const char *sst_path_scan(sst_context *context, const char *text, const sst_path *anchor,
                          const sst_path **path)
{
    scanner s = {context, text, anchor};
    bool fine = scan_path(&s, 0);
    *path = fine ? s.path : NULL;
    return fine ? s.at : NULL;
}

const sst_path *sst_path_parse(sst_context *context, const char *text, const sst_path *anchor)
{
    const sst_path *path;
    const char *end = sst_path_scan(context, text, anchor, &path);
    return end && !*end ? path : NULL;
}

const sst_path *sst_path_extend(sst_context *context, const sst_path *parent, const char *element,
                                bool is_property)
{
    scanner s = {context, element, parent};
    bool fine;
    if (*element == '{') {
        fine = parent->depth && parent->kind < SST_PATH_PROPERTY && scan_selection(&s);
    } else if (*element == '[') {
        const sst_path *target;
        s.at = sst_path_scan(context, element + 1, NULL, &target);
        if (!s.at || *s.at != ']' || parent->kind != SST_PATH_PROPERTY) {
            return NULL;
        }
        s.at++;
        fine = push(&s, SST_PATH_TARGET, sst_path_text(context, target), NULL);
    } else if (is_property || parent->kind == SST_PATH_TARGET) {
        s.at += *s.at == '.';
        fine = parent->depth && parent->kind != SST_PATH_PROPERTY &&
               push(&s, SST_PATH_PROPERTY, take_name(&s, sst_skip_property_name(s.at)), NULL);
    } else {
        fine = parent->kind < SST_PATH_PROPERTY &&
               push(&s, SST_PATH_PRIM, take_name(&s, sst_skip_identifier(s.at)), NULL);
    }
    return fine && !*s.at ? s.path : NULL;
}

void sst_path_print(sst_text *text, const sst_path *path)
{
    if (!path) {
        return;
    }
    if (path->depth > 1) {
        sst_path_print(text, path->parent);
    }
    if (path->kind == SST_PATH_VARIANT) {
        sst_text_format(text, "{%s=%s}", path->name, path->selection);
    } else if (path->kind == SST_PATH_TARGET) {
        sst_text_format(text, "[%s]", path->name);
    } else {
        bool bare = path->parent && path->parent->kind == SST_PATH_VARIANT;
        sst_text_add(text, path->kind == SST_PATH_PROPERTY ? "." : bare ? "" : "/");
        sst_text_add(text, path->name);
    }
}

// The quick way, for a prim whose parent has its text, as in a walk. NULL for any other path.
static sst_name text_after_parent(sst_context *context, const sst_path *path)
{
    char joined[512];
    const sst_path *parent = path->parent;
    sst_name start = parent && parent->kind == SST_PATH_PRIM ? parent->text : NULL;
    size_t first = start ? strlen(start) : sizeof joined;
    size_t second = strlen(path->name);
    if (path->kind != SST_PATH_PRIM || first + 1 + second > sizeof joined) {
        return NULL;
    }
    sst_copy(joined, start, first);
    joined[first] = '/';
    sst_copy(joined + first + 1, path->name, second);
    return sst_intern_text(context->names, joined, first + 1 + second);
}

sst_name sst_path_text(sst_context *context, const sst_path *path)
{
    sst_name known = path ? path->text : sst_empty_name;
    if (known) {
        return known;
    }
    known = text_after_parent(context, path);
    if (!known) {
        sst_text text = {0};
        sst_path_print(&text, path);
        known = sst_name_of(context, sst_text_string(&text));
        free(text.items);
    }
    atomic_store_explicit(&((sst_path *)path)->text, known, memory_order_release);
    return known;
}

static const sst_path *rebase(sst_context *context, const sst_path *path, const sst_path *from,
                              const sst_path *to)
{
    return path == from ? to
                        : append(context, rebase(context, path->parent, from, to), path->kind,
                                 path->name, path->selection);
}

const sst_path *sst_path_rebase(sst_context *context, const sst_path *path, const sst_path *from,
                                const sst_path *to)
{
    if (path->depth - from->depth + to->depth > SST_MAX_PATH_DEPTH) {
        return NULL;
    }
    return from == to ? path : rebase(context, path, from, to);
}

const sst_path *sst_path_without_variants(sst_context *context, const sst_path *path)
{
    if (!path->in_variant) {
        return path;
    }
    const sst_path *parent = sst_path_without_variants(context, path->parent);
    return path->kind == SST_PATH_VARIANT ? parent
                                          : append(context, parent, path->kind, path->name, NULL);
}

const sst_path *sst_path_prim(const sst_path *path)
{
    while (path->kind > SST_PATH_PRIM) {
        path = path->parent;
    }
    return path;
}
