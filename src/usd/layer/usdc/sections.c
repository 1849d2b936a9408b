// The header and the six sections of a usdc file.
#include "usd/layer/rules.h"
#include "usd/layer/usdc/reader.h"

bool sst_crate_fail(sst_crate *crate, const char *format, ...)
{
    if (!crate->failed) {
        va_list arguments;
        va_start(arguments, format);
        sst_vreport(&crate->context->findings, &sst_rule_corrupt, sst_layer_at(crate->layer, 0),
                    NULL, format, arguments);
        va_end(arguments);
    }
    crate->failed = true;
    return false;
}

bool sst_crate_spend(sst_crate *crate, uint64_t count, size_t size)
{
    if (!crate->failed && (count > UINT32_MAX - 1 || count * size > crate->allowance)) {
        sst_report(&crate->context->findings, &sst_rule_limit, sst_layer_at(crate->layer, 0), NULL,
                   "the file of %zu bytes claims to hold far more than it can", crate->size);
        crate->failed = true;
    }
    crate->allowance -= crate->failed ? 0 : count * size;
    return !crate->failed;
}

const char *sst_crate_take(usdc_cursor *in, uint64_t count, size_t size)
{
    sst_crate *crate = in->crate;
    if (crate->failed || in->at > crate->size || count > (crate->size - in->at) / size) {
        sst_crate_fail(crate,
                       "the file is cut short or corrupt: it has %zu bytes, too few for what "
                       "is said to be at byte %zu",
                       crate->size, in->at);
        return NULL;
    }
    in->at += count * size;
    return crate->bytes + in->at - count * size;
}

size_t sst_crate_read_count(usdc_cursor *in, size_t size)
{
    uint64_t count = usdc_read(in, 8);
    usdc_cursor ahead = *in;
    return sst_crate_take(&ahead, count, size) && sst_crate_spend(in->crate, count, 16) ? count : 0;
}

static bool bad_section(sst_crate *crate, const char *name, size_t at)
{
    return sst_crate_fail(crate, "the %s section is corrupt near byte %zu", name, at);
}

// A size and an LZ4 stream, which must come to `size` bytes. A NUL is put after them.
static char *read_compressed(usdc_cursor *in, uint64_t size, const char *section)
{
    uint64_t packed_size = usdc_read(in, 8);
    const char *packed = sst_crate_take(in, packed_size, 1);
    if (!packed || size / 256 > packed_size || !sst_crate_spend(in->crate, size, 1)) {
        bad_section(in->crate, section, in->at);
        return NULL;
    }
    char *bytes = sst_arena_take(&in->crate->tables, size + 1);
    bytes[size] = '\0';
    return sst_usdc_decompress(packed, packed_size, bytes, size) == size ||
                   bad_section(in->crate, section, in->at)
               ? bytes
               : NULL;
}

static uint32_t *read_integers(usdc_cursor *in, uint64_t count, const char *section)
{
    uint64_t packed_size = usdc_read(in, 8);
    const char *packed = sst_crate_take(in, packed_size, 1);
    if (!packed || !usdc_could_hold(packed_size, count) || !sst_crate_spend(in->crate, count, 8)) {
        bad_section(in->crate, section, in->at);
        return NULL;
    }
    uint32_t *integers = sst_arena_take(&in->crate->tables, count * 4);
    return sst_usdc_unpack_integers(packed, packed_size, integers, count, 4) ||
                   bad_section(in->crate, section, in->at)
               ? integers
               : NULL;
}

// The oldest versions have plain records: this takes one member of each of `count`.
static void *read_column(usdc_cursor in, size_t count, size_t record, size_t offset, size_t size)
{
    const char *records = sst_crate_take(&in, count, record);
    char *column = records ? sst_arena_take(&in.crate->tables, count * size) : NULL;
    for (size_t i = 0; column && i < count; i++) {
        memcpy(column + i * size, records + i * record + offset, size);
    }
    return column;
}

static bool is_compressed(const sst_crate *crate)
{
    return crate->version >= USDC_COMPRESSED_SECTIONS;
}

static const char *read_token_text(usdc_cursor *in, uint64_t size)
{
    if (is_compressed(in->crate)) {
        return read_compressed(in, size, "TOKENS");
    }
    return sst_crate_take(in, size, 1);
}

static bool read_tokens(usdc_cursor in)
{
    sst_crate *crate = in.crate;
    uint64_t count = usdc_read(&in, 8);
    uint64_t size = usdc_read(&in, 8);
    const char *text = read_token_text(&in, size);
    if (!text || count > size || !sst_crate_spend(crate, count, 64)) {
        return bad_section(crate, "TOKENS", in.at);
    }

    sst_name *tokens = (sst_name *)sst_arena_take(&crate->tables, count * sizeof *tokens);
    const char *end = text + size;
    for (size_t i = 0; i < count; i++) {
        size_t length = strnlen(text, (size_t)(end - text));
        if (text + length == end) {
            return bad_section(crate, "TOKENS", in.at);
        }
        tokens[i] = sst_intern_text(crate->context->names, text, length);
        text += length + 1;
    }
    crate->tokens = tokens;
    crate->token_count = count;
    return true;
}

static bool read_strings(usdc_cursor in)
{
    in.crate->string_count = sst_crate_read_count(&in, 4);
    in.crate->strings = read_column(in, in.crate->string_count, 4, 0, 4);
    return !in.crate->failed;
}

static bool read_fields(usdc_cursor in)
{
    sst_crate *crate = in.crate;
    size_t count = crate->field_count = usdc_read(&in, 8);
    if (is_compressed(crate)) {
        crate->field_keys = read_integers(&in, count, "FIELDS");
        crate->field_reps =
            crate->failed ? NULL : (void *)read_compressed(&in, count * 8, "FIELDS");
    } else {
        crate->field_keys = read_column(in, count, 16, 4, 4);
        crate->field_reps = read_column(in, count, 16, 8, 8);
    }
    return sst_crate_spend(crate, count, sizeof(sst_value));
}

static bool read_field_sets(usdc_cursor in)
{
    sst_crate *crate = in.crate;
    size_t count = crate->field_set_size = usdc_read(&in, 8);
    crate->field_sets = is_compressed(crate) ? read_integers(&in, count, "FIELDSETS")
                                             : read_column(in, count, 4, 0, 4);
    return !crate->failed;
}

static bool add_path(sst_crate *crate, uint32_t index, uint32_t parent, uint64_t token,
                     bool is_property)
{
    bool is_root = parent == USDC_NO_INDEX;
    if (index >= crate->path_count || crate->paths[index].element ||
        (is_root ? crate->root != USDC_NO_INDEX
                 : crate->paths[parent].depth >= SST_MAX_PATH_DEPTH)) {
        return sst_crate_fail(crate, "the tree of paths is corrupt, or over %d deep",
                              SST_MAX_PATH_DEPTH);
    }

    usdc_path *it = &crate->paths[index];
    *it = (usdc_path){.element = is_root ? sst_empty_name : sst_crate_token(crate, token),
                      .parent = parent,
                      .first_child = USDC_NO_INDEX,
                      .next = USDC_NO_INDEX,
                      .is_property = is_property};
    if (is_root) {
        it->path = &sst_root_path;
        crate->root = index;
    } else {
        it->depth = crate->paths[parent].depth + 1;
        it->next = crate->paths[parent].first_child;
        crate->paths[parent].first_child = index;
    }
    return !crate->failed;
}

// The tree is written depth first. Each entry says whether a child follows it, whether a sibling
// does, and where that sibling is if both. No index may come twice, so the walk ends.
typedef struct {
    size_t place;
    uint32_t parent;
} branch;

typedef struct {
    uint32_t index, token;
    bool is_property, has_child, has_sibling;
    size_t next, sibling;
} path_entry;

typedef struct {
    const uint32_t *indexes, *tokens, *jumps;
    size_t count;
} path_columns;

static path_entry entry_at(sst_crate *crate, const path_columns *columns, size_t place)
{
    if (!is_compressed(crate)) {
        usdc_cursor in = {crate, place + (crate->version < USDC_PACKED_HEADERS ? 4 : 0)};
        path_entry it = {.index = (uint32_t)usdc_read(&in, 4)};
        it.token = (uint32_t)usdc_read(&in, 4);
        uint64_t flags = usdc_read(&in, 4);
        it.has_child = flags & 1;
        it.has_sibling = flags & 2;
        it.is_property = flags & 4;
        it.sibling = it.has_child && it.has_sibling ? usdc_read(&in, 8) : 0;
        it.next = in.at;
        return it;
    }

    if (place >= columns->count) {
        return (path_entry){.index = USDC_NO_INDEX};
    }
    int32_t jump = (int32_t)columns->jumps[place];
    bool is_property = (int32_t)columns->tokens[place] < 0;
    return (path_entry){.index = columns->indexes[place],
                        .token = is_property ? -columns->tokens[place] : columns->tokens[place],
                        .is_property = is_property,
                        .has_child = jump > 0 || jump == -1,
                        .has_sibling = jump >= 0,
                        .next = place + 1,
                        .sibling = place + (size_t)jump};
}

static bool read_paths(usdc_cursor in)
{
    sst_crate *crate = in.crate;
    path_columns columns = {0};
    crate->path_count = usdc_read(&in, 8);
    if (is_compressed(crate)) {
        columns.count = usdc_read(&in, 8);
        columns.indexes = read_integers(&in, columns.count, "PATHS");
        columns.tokens = read_integers(&in, columns.count, "PATHS");
        columns.jumps = read_integers(&in, columns.count, "PATHS");
    }

    // Only the empty path has an index and no entry.
    if (crate->path_count > 1 + (is_compressed(crate) ? columns.count : crate->size / 12) ||
        !sst_crate_spend(crate, crate->path_count, sizeof(usdc_path))) {
        return bad_section(crate, "PATHS", in.at);
    }

    crate->paths = SST_NEW(&crate->tables, usdc_path, crate->path_count);
    SST_VECTOR(branch) pending = {0};
    SST_PUSH(&pending, (branch){is_compressed(crate) ? 0 : in.at, USDC_NO_INDEX});
    while (pending.count) {
        branch at = pending.items[--pending.count];
        path_entry it = entry_at(crate, &columns, at.place);
        if (!add_path(crate, it.index, at.parent, it.token, it.is_property)) {
            break;
        }
        if (it.has_sibling) {
            SST_PUSH(&pending, (branch){it.has_child ? it.sibling : it.next, at.parent});
        }
        if (it.has_child) {
            SST_PUSH(&pending, (branch){it.next, it.index});
        }
    }
    free(pending.items);
    return !crate->failed;
}

static bool read_specs(usdc_cursor in)
{
    sst_crate *crate = in.crate;
    size_t count = usdc_read(&in, 8);
    size_t padding = crate->version < USDC_PACKED_HEADERS ? 4 : 0;
    const uint32_t *columns[3];
    for (size_t i = 0; i < 3; i++) {
        columns[i] = is_compressed(crate)
                         ? read_integers(&in, count, "SPECS")
                         : read_column(in, count, padding + 12, padding + 4 * i, 4);
        if (!columns[i]) {
            return false;
        }
    }

    for (size_t i = 0; i < count; i++) {
        if (columns[0][i] >= crate->path_count || columns[1][i] >= crate->field_set_size) {
            return bad_section(crate, "SPECS", in.at);
        }
        crate->paths[columns[0][i]].field_set = columns[1][i];
        crate->paths[columns[0][i]].spec_code = columns[2][i];
    }
    return true;
}

// The table of contents is a count, then a name, a position and a size for each section.
static usdc_cursor find_section(sst_crate *crate, const char *name)
{
    usdc_cursor in = {crate, 16};
    in.at = usdc_read(&in, 8);
    for (size_t count = sst_crate_read_count(&in, 32); count && !crate->failed; count--) {
        const char *own = sst_crate_take(&in, 1, USDC_SECTION_NAME_SIZE);
        usdc_cursor section = {crate, usdc_read(&in, 8)};
        usdc_read(&in, 8);
        if (own && strncmp(own, name, USDC_SECTION_NAME_SIZE) == 0) {
            return section;
        }
    }
    sst_crate_fail(crate, "the file has no %s section", name);
    return in;
}

bool sst_crate_read_sections(sst_crate *crate)
{
    usdc_cursor in = {crate, strlen(SST_USDC_MAGIC)};
    unsigned major = (unsigned)usdc_read(&in, 1);
    crate->version = (unsigned)usdc_read(&in, 1);
    crate->root = USDC_NO_INDEX;
    if (major || crate->version > USDC_NEWEST) {
        sst_report(&crate->context->findings, &sst_rule_newer_version,
                   sst_layer_at(crate->layer, 0), NULL,
                   "the file is usdc %u.%u, and the newest that can be read is 0.%d", major,
                   crate->version, USDC_NEWEST);
        return false;
    }

    return read_tokens(find_section(crate, "TOKENS")) &&
           read_strings(find_section(crate, "STRINGS")) &&
           read_fields(find_section(crate, "FIELDS")) &&
           read_field_sets(find_section(crate, "FIELDSETS")) &&
           read_paths(find_section(crate, "PATHS")) && read_specs(find_section(crate, "SPECS"));
}

void sst_usdc_add_tokens(sst_context *context, const char *bytes, size_t size, sst_text *tokens)
{
    // The allowance is not needed, since read_compressed bounds the text by its packed size.
    sst_crate crate = {.layer = sst_layer_create(context, ""),
                       .context = context,
                       .bytes = bytes,
                       .size = size,
                       .allowance = UINT32_MAX};
    usdc_cursor header = {&crate, strlen(SST_USDC_MAGIC) + 1};
    crate.version = (unsigned)usdc_read(&header, 1);

    usdc_cursor in = find_section(&crate, "TOKENS");
    usdc_read(&in, 8); // How many tokens there are.
    uint64_t length = usdc_read(&in, 8);
    const char *text = read_token_text(&in, length);
    if (text) {
        sst_text_append(tokens, text, length);
    }

    sst_arena_free(&crate.tables);
    sst_layer_destroy(crate.layer);
}

sst_name sst_crate_token(sst_crate *crate, uint64_t index)
{
    return index < crate->token_count || sst_crate_fail(crate, "a token's index is out of range")
               ? crate->tokens[index]
               : sst_empty_name;
}

sst_name sst_crate_string(sst_crate *crate, uint64_t index)
{
    return sst_crate_token(crate, index < crate->string_count ? crate->strings[index] : UINT64_MAX);
}

const sst_path *sst_crate_path(sst_crate *crate, uint64_t index)
{
    if (index >= crate->path_count) {
        sst_crate_fail(crate, "a path's index is out of range");
        return NULL;
    }
    usdc_path *it = &crate->paths[index];
    const sst_path *parent = it->element && !it->path ? sst_crate_path(crate, it->parent) : NULL;
    if (parent) {
        it->path = sst_path_extend(crate->context, parent, it->element, it->is_property);
        if (!it->path) {
            sst_crate_fail(crate, "'%s' is not a valid part of a path", it->element);
        }
    }
    return it->path;
}
