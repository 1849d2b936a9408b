// The header and the six sections of a usdc file. Before version 0.4 the sections are plain
// records; since then they are compressed columns.
#include "usd/layer/rules.h"
#include "usd/layer/usdc/reader.h"

// What one item takes from the allowance, which is about what it will need in memory.
enum { INTEGER_COST = 8, TOKEN_COST = 64 };

// LZ4 shrinks nothing by more than this.
enum { MAX_LZ4_RATIO = 256 };

static bool bad_section(sst_crate *crate, const char *name, size_t at)
{
    return sst_crate_fail(crate, "the %s section is corrupt near byte %zu", name, at);
}

// lz4(u8[size]). A NUL is put after the bytes.
static char *read_compressed(usdc_cursor *in, uint64_t size, const char *section)
{
    uint64_t packed_size = usdc_read(in, 8);
    const char *packed = sst_crate_take(in, packed_size, 1);
    if (!packed || size / MAX_LZ4_RATIO > packed_size || !sst_crate_spend(in->crate, size, 1)) {
        bad_section(in->crate, section, in->at);
        return NULL;
    }

    char *bytes = sst_arena_take(&in->crate->tables, size + 1);
    bytes[size] = '\0';
    if (sst_usdc_decompress(packed, packed_size, bytes, size) != size) {
        bad_section(in->crate, section, in->at);
        return NULL;
    }
    return bytes;
}

// packed(count), of 32 bits each.
static uint32_t *read_integers(usdc_cursor *in, uint64_t count, const char *section)
{
    uint64_t packed_size = usdc_read(in, 8);
    const char *packed = sst_crate_take(in, packed_size, 1);
    if (!packed || !usdc_could_hold(packed_size, count) ||
        !sst_crate_spend(in->crate, count, INTEGER_COST)) {
        bad_section(in->crate, section, in->at);
        return NULL;
    }

    uint32_t *integers = sst_arena_take(&in->crate->tables, count * sizeof *integers);
    if (!sst_usdc_unpack_integers(packed, packed_size, integers, count, sizeof *integers)) {
        bad_section(in->crate, section, in->at);
        return NULL;
    }
    return integers;
}

// Gathers the `size` bytes at `offset` in each of `count` plain records of `record` bytes.
static void *read_column(usdc_cursor in, size_t count, size_t record, size_t offset, size_t size)
{
    const char *records = sst_crate_take(&in, count, record);
    if (!records) {
        return NULL;
    }

    char *column = sst_arena_take(&in.crate->tables, count * size);
    for (size_t i = 0; i < count; i++) {
        memcpy(column + i * size, records + i * record + offset, size);
    }
    return column;
}

static bool is_compressed(const sst_crate *crate)
{
    return crate->version >= USDC_COMPRESSED_SECTIONS;
}

// Version 0.0 has four bytes of padding before each record of a path or a spec.
static size_t record_padding(const sst_crate *crate)
{
    return crate->version < USDC_PACKED_HEADERS ? 4 : 0;
}

static const char *read_token_text(usdc_cursor *in, uint64_t size)
{
    if (is_compressed(in->crate)) {
        return read_compressed(in, size, "TOKENS");
    }
    return sst_crate_take(in, size, 1);
}

// TOKENS: u64 count; u64 size; lz4(text), in which a NUL ends each token
// plain:  u64 count; u64 size; text
static bool read_tokens(usdc_cursor in)
{
    sst_crate *crate = in.crate;
    uint64_t count = usdc_read(&in, 8);
    uint64_t size = usdc_read(&in, 8);
    const char *text = read_token_text(&in, size);
    if (!text || count > size || !sst_crate_spend(crate, count, TOKEN_COST)) {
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

// STRINGS: u64 count; token[count]
static bool read_strings(usdc_cursor in)
{
    in.crate->string_count = sst_crate_read_count(&in, 4);
    in.crate->strings = read_column(in, in.crate->string_count, 4, 0, 4);
    return !in.crate->failed;
}

// FIELDS: u64 count; packed(count) tokens of the keys; lz4(rep[count])
// plain:  u64 count; (u32 padding, token of the key, rep)[count]
static bool read_fields(usdc_cursor in)
{
    sst_crate *crate = in.crate;
    size_t count = usdc_read(&in, 8);
    crate->field_count = count;
    if (is_compressed(crate)) {
        crate->field_keys = read_integers(&in, count, "FIELDS");
        if (!crate->failed) {
            crate->field_reps = (void *)read_compressed(&in, count * sizeof(uint64_t), "FIELDS");
        }
    } else {
        crate->field_keys = read_column(in, count, 16, 4, 4);
        crate->field_reps = read_column(in, count, 16, 8, 8);
    }
    return sst_crate_spend(crate, count, sizeof(sst_value));
}

// The indexes of fields. USDC_NO_INDEX ends each set, and a spec names its set by where it starts.
//
// FIELDSETS: u64 count; packed(count)
// plain:     u64 count; u32[count]
static bool read_field_sets(usdc_cursor in)
{
    sst_crate *crate = in.crate;
    size_t count = usdc_read(&in, 8);
    crate->field_set_size = count;
    if (is_compressed(crate)) {
        crate->field_sets = read_integers(&in, count, "FIELDSETS");
    } else {
        crate->field_sets = read_column(in, count, 4, 0, 4);
    }
    return !crate->failed;
}

static bool add_path(sst_crate *crate, uint32_t index, uint32_t parent, uint64_t token,
                     bool is_property)
{
    bool is_root = parent == USDC_NO_INDEX;
    bool is_new = index < crate->path_count && !crate->paths[index].element;
    bool has_place =
        is_root ? crate->root == USDC_NO_INDEX : crate->paths[parent].depth < SST_MAX_PATH_DEPTH;
    if (!is_new || !has_place) {
        return sst_crate_fail(crate, "the tree of paths is corrupt, or over %d deep",
                              SST_MAX_PATH_DEPTH);
    }

    usdc_path *path = &crate->paths[index];
    *path = (usdc_path){.element = is_root ? sst_empty_name : sst_crate_token(crate, token),
                        .parent = parent,
                        .first_child = USDC_NO_INDEX,
                        .next = USDC_NO_INDEX,
                        .is_property = is_property};
    if (is_root) {
        path->path = &sst_root_path;
        crate->root = index;
    } else {
        path->depth = crate->paths[parent].depth + 1;
        path->next = crate->paths[parent].first_child;
        crate->paths[parent].first_child = index;
    }
    return !crate->failed;
}

// The tree is written depth first. Each entry says whether a child follows it, whether a sibling
// does, and where that sibling is if both. No index may come twice, so the walk ends.
// An entry's place is its row in the columns, or in a plain section its position in the file.
typedef struct {
    size_t place;
    uint32_t parent;
} path_branch;

typedef struct {
    uint32_t index, token;
    bool is_property, has_child, has_sibling;
    size_t next, sibling; // Places; the sibling's is given only where a child comes between.
} path_entry;

typedef struct {
    const uint32_t *indexes, *tokens, *jumps;
    size_t count;
} path_columns;

// u32 index; token; u32 flags; and, if it has both a child and a sibling, the sibling's u64 place
enum { PLAIN_ENTRY_SIZE = 12, HAS_CHILD = 1, HAS_SIBLING = 2, IS_PROPERTY = 4 };

static path_entry read_plain_entry(sst_crate *crate, size_t place)
{
    usdc_cursor in = {crate, place + record_padding(crate)};
    path_entry entry = {.index = (uint32_t)usdc_read(&in, 4)};
    entry.token = (uint32_t)usdc_read(&in, 4);
    uint64_t flags = usdc_read(&in, 4);
    entry.has_child = flags & HAS_CHILD;
    entry.has_sibling = flags & HAS_SIBLING;
    entry.is_property = flags & IS_PROPERTY;
    if (entry.has_child && entry.has_sibling) {
        entry.sibling = usdc_read(&in, 8);
    }
    entry.next = in.at;
    return entry;
}

static path_entry entry_in_columns(const path_columns *columns, size_t place)
{
    if (place >= columns->count) {
        return (path_entry){.index = USDC_NO_INDEX};
    }
    int32_t jump = (int32_t)columns->jumps[place];
    bool is_property = (int32_t)columns->tokens[place] < 0;
    return (path_entry){.index = columns->indexes[place],
                        .token = is_property ? -columns->tokens[place] : columns->tokens[place],
                        .is_property = is_property,
                        .has_child = jump > 0 || jump == USDC_ONLY_CHILD,
                        .has_sibling = jump > 0 || jump == USDC_ONLY_SIBLING,
                        .next = place + 1,
                        .sibling = place + (size_t)jump};
}

// PATHS: u64 count of paths; u64 count of entries; three packed columns of the entries' indexes,
//        their tokens (negated for a property), and their jumps
// plain: u64 count of paths; the entries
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
    size_t most_entries = is_compressed(crate) ? columns.count : crate->size / PLAIN_ENTRY_SIZE;
    if (crate->path_count > 1 + most_entries ||
        !sst_crate_spend(crate, crate->path_count, sizeof(usdc_path))) {
        return bad_section(crate, "PATHS", in.at);
    }

    crate->paths = SST_NEW(&crate->tables, usdc_path, crate->path_count);
    SST_VECTOR(path_branch) pending = {0};
    SST_PUSH(&pending, (path_branch){is_compressed(crate) ? 0 : in.at, USDC_NO_INDEX});
    while (pending.count) {
        path_branch branch = pending.items[--pending.count];
        path_entry entry = is_compressed(crate) ? entry_in_columns(&columns, branch.place)
                                                : read_plain_entry(crate, branch.place);
        if (!add_path(crate, entry.index, branch.parent, entry.token, entry.is_property)) {
            break;
        }
        if (entry.has_sibling) {
            SST_PUSH(&pending,
                     (path_branch){entry.has_child ? entry.sibling : entry.next, branch.parent});
        }
        if (entry.has_child) {
            SST_PUSH(&pending, (path_branch){entry.next, entry.index});
        }
    }
    free(pending.items);
    return !crate->failed;
}

// SPECS: u64 count; three packed columns of the specs' paths, field sets and codes
// plain: u64 count; (path, u32 field set, u32 code)[count]
static bool read_specs(usdc_cursor in)
{
    enum { PATH, FIELD_SET, CODE, COLUMNS };
    sst_crate *crate = in.crate;
    size_t count = usdc_read(&in, 8);
    size_t padding = record_padding(crate);
    const uint32_t *columns[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++) {
        if (is_compressed(crate)) {
            columns[i] = read_integers(&in, count, "SPECS");
        } else {
            columns[i] = read_column(in, count, padding + 4 * COLUMNS, padding + 4 * i, 4);
        }
        if (!columns[i]) {
            return false;
        }
    }

    for (size_t i = 0; i < count; i++) {
        if (columns[PATH][i] >= crate->path_count ||
            columns[FIELD_SET][i] >= crate->field_set_size) {
            return bad_section(crate, "SPECS", in.at);
        }
        usdc_path *path = &crate->paths[columns[PATH][i]];
        path->field_set = columns[FIELD_SET][i];
        path->spec_code = columns[CODE][i];
    }
    return true;
}

// table of sections: u64 count; (a name padded to 16 bytes, u64 position, u64 size)[count]
static usdc_cursor find_section(sst_crate *crate, const char *name)
{
    enum { ROW_SIZE = USDC_SECTION_NAME_SIZE + 8 + 8 };
    usdc_cursor in = {crate, USDC_TABLE_POSITION_AT};
    in.at = usdc_read(&in, 8);
    for (size_t count = sst_crate_read_count(&in, ROW_SIZE); count && !crate->failed; count--) {
        const char *listed = sst_crate_take(&in, 1, USDC_SECTION_NAME_SIZE);
        usdc_cursor section = {crate, usdc_read(&in, 8)};
        usdc_read(&in, 8); // The size is not needed.
        if (listed && strncmp(listed, name, USDC_SECTION_NAME_SIZE) == 0) {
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
