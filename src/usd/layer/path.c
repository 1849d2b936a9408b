#include "usd/layer/path.h"

#include "base/assert.h"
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
    const sst_path *path; // All that has been read so far.
} path_scanner;

static sst_name take_name(path_scanner *scanner, const char *end)
{
    sst_name name =
        sst_intern_text(scanner->context->names, scanner->at, (size_t)(end - scanner->at));
    scanner->at = end;
    return name;
}

// Adds an element to the path. False where its name is empty, or the path becomes too deep.
static bool push(path_scanner *scanner, sst_path_kind kind, sst_name name, sst_name selection)
{
    scanner->path = append(scanner->context, scanner->path, (uint8_t)kind, name, selection);
    return *name && scanner->path->depth <= SST_MAX_PATH_DEPTH;
}

// Takes the mark, with the blanks on both sides of it.
static bool take_padded(path_scanner *scanner, char mark)
{
    scanner->at += strspn(scanner->at, " \t");
    if (*scanner->at != mark) {
        return false;
    }
    scanner->at += 1 + strspn(scanner->at + 1, " \t");
    return true;
}

// `{` set `=` variant? `}`
static bool scan_selection(path_scanner *scanner)
{
    take_padded(scanner, '{');
    sst_name set = take_name(scanner, sst_skip_variant_set_name(scanner->at));
    if (!take_padded(scanner, '=')) {
        return false;
    }
    sst_name variant = take_name(scanner, sst_skip_variant_name(scanner->at));
    return take_padded(scanner, '}') && push(scanner, SST_PATH_VARIANT, set, variant);
}

static bool starts_name(const char *text)
{
    return sst_skip_identifier(text) != text;
}

// name ((`/` | selection+) name)* selection*
static bool scan_prims(path_scanner *scanner)
{
    while (starts_name(scanner->at)) {
        if (!push(scanner, SST_PATH_PRIM, take_name(scanner, sst_skip_identifier(scanner->at)),
                  NULL)) {
            return false;
        }
        if (*scanner->at == '/' && starts_name(scanner->at + 1)) {
            scanner->at++;
        }
        while (*scanner->at == '{') {
            if (!scan_selection(scanner)) {
                return false;
            }
        }
    }
    return true;
}

static bool scan_path(path_scanner *scanner, unsigned nesting);

// `[` path `]`
static bool scan_target(path_scanner *scanner, unsigned nesting)
{
    path_scanner target = {scanner->context, scanner->at + 1, sst_path_prim(scanner->path)};
    if (nesting == MAX_TARGET_NESTING || !scan_path(&target, nesting + 1) || *target.at != ']') {
        return false;
    }
    scanner->at = target.at + 1;
    return push(scanner, SST_PATH_TARGET, sst_path_text(scanner->context, target.path), NULL);
}

// (`.` name target?)*, where a name follows a name only through a target.
static bool scan_properties(path_scanner *scanner, unsigned nesting)
{
    while (*scanner->at == '.') {
        scanner->at++;
        if (scanner->path->kind == SST_PATH_ROOT || scanner->path->kind == SST_PATH_PROPERTY ||
            !push(scanner, SST_PATH_PROPERTY,
                  take_name(scanner, sst_skip_property_name(scanner->at)), NULL)) {
            return false;
        }
        if (*scanner->at == '[' && !scan_target(scanner, nesting)) {
            return false;
        }
    }
    return true;
}

// `.` | `/`? (`../`)* (`..` | prims? properties)
static bool scan_path(path_scanner *scanner, unsigned nesting)
{
    if (*scanner->at == '/') {
        scanner->at++;
        scanner->path = &sst_root_path;
    } else if (!scanner->path || (*scanner->at != '.' && !starts_name(scanner->at))) {
        return false;
    } else if (scanner->at[0] == '.' && scanner->at[1] != '.' && !starts_name(scanner->at + 1)) {
        scanner->at++;
        return true;
    }

    // Each `..` climbs one level.
    while (scanner->at[0] == '.' && scanner->at[1] == '.') {
        scanner->path = scanner->path->parent;
        if (!scanner->path || scanner->at[2] != '/') {
            scanner->at += 2;
            return scanner->path != NULL;
        }
        scanner->at += 3;
        if (*scanner->at != '.' && !starts_name(scanner->at)) {
            return false;
        }
    }
    return scan_prims(scanner) && scan_properties(scanner, nesting);
}

const char *sst_path_scan(sst_context *context, const char *text, const sst_path *anchor,
                          const sst_path **path)
{
    path_scanner scanner = {context, text, anchor};
    if (!scan_path(&scanner, 0)) {
        *path = NULL;
        return NULL;
    }
    *path = scanner.path;
    return scanner.at;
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
    path_scanner scanner = {context, element, parent};
    bool fine;
    if (*element == '{') {
        fine = parent->depth && parent->kind < SST_PATH_PROPERTY && scan_selection(&scanner);
    } else if (*element == '[') {
        const sst_path *target;
        scanner.at = sst_path_scan(context, element + 1, NULL, &target);
        if (!scanner.at || *scanner.at != ']' || parent->kind != SST_PATH_PROPERTY) {
            return NULL;
        }
        scanner.at++;
        fine = push(&scanner, SST_PATH_TARGET, sst_path_text(context, target), NULL);
    } else if (is_property || parent->kind == SST_PATH_TARGET) {
        scanner.at += *scanner.at == '.';
        fine = parent->depth && parent->kind != SST_PATH_PROPERTY &&
               push(&scanner, SST_PATH_PROPERTY,
                    take_name(&scanner, sst_skip_property_name(scanner.at)), NULL);
    } else {
        fine = parent->kind < SST_PATH_PROPERTY &&
               push(&scanner, SST_PATH_PRIM, take_name(&scanner, sst_skip_identifier(scanner.at)),
                    NULL);
    }
    return fine && !*scanner.at ? scanner.path : NULL;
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
        // A prim follows a variant selection with no slash, as in /A{set=variant}B.
        if (path->kind == SST_PATH_PROPERTY) {
            sst_text_add(text, ".");
        } else if (!path->parent || path->parent->kind != SST_PATH_VARIANT) {
            sst_text_add(text, "/");
        }
        sst_text_add(text, path->name);
    }
}

// The quick way, for a prim whose parent has its text, as in a walk. NULL for any other path.
static sst_name text_after_parent(sst_context *context, const sst_path *path)
{
    if (path->kind != SST_PATH_PRIM || path->parent->kind != SST_PATH_PRIM) {
        return NULL;
    }
    sst_name parent = path->parent->text;
    if (!parent) {
        return NULL;
    }

    char joined[512];
    size_t parent_length = strlen(parent);
    size_t name_length = strlen(path->name);
    size_t length = parent_length + 1 + name_length;
    if (length > sizeof joined) {
        return NULL;
    }

    sst_copy(joined, parent, parent_length);
    joined[parent_length] = '/';
    sst_copy(joined + parent_length + 1, path->name, name_length);
    return sst_intern_text(context->names, joined, length);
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

    // Threads that race here store the same interned text.
    atomic_store_explicit(&((sst_path *)path)->text, known, memory_order_release);
    return known;
}

static const sst_path *rebase(sst_context *context, const sst_path *path, const sst_path *from,
                              const sst_path *to)
{
    if (path == from) {
        return to;
    }
    SST_ASSERT(path->parent);
    const sst_path *parent = rebase(context, path->parent, from, to);
    return append(context, parent, path->kind, path->name, path->selection);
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
    if (path->kind == SST_PATH_VARIANT) {
        return parent;
    }
    return append(context, parent, path->kind, path->name, NULL);
}

const sst_path *sst_path_prim(const sst_path *path)
{
    while (path->kind > SST_PATH_PRIM) {
        path = path->parent;
    }
    return path;
}
