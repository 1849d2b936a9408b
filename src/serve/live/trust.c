#include "serve/live/trust.h"

#include "serve/twin/syntax.h"

void sst_program_edits_free(sst_program_edits *edits)
{
    sst_map_free(&edits->values);
}

void sst_program_edits_add(sst_program_edits *edits, const sst_edited_values *values)
{
    for (size_t i = 0; i < values->count; i++) {
        sst_map_at(&edits->values, values->items[i].place, 0)->number = values->items[i].value;
    }
}

bool sst_request_is_untrusted(const sst_request *request)
{
    return request->caller && !request->runtime->options.trust;
}

bool sst_request_needs_trust(sst_request *request, const char *action)
{
    if (sst_request_is_untrusted(request)) {
        return sst_request_fail(request, SST_REQUEST_FORBIDDEN,
                                "a program may %s only under --trust", action);
    }
    return true;
}

// ---- Statements ----

// The layer as it was last saved, as it is before the edit, and as it would be after.
enum { SAVED, BEFORE, AFTER, VERSIONS };

typedef struct {
    sst_syntax trees[VERSIONS];
    const sst_map *by_programs;
    sst_edited_values *values;
    const char *lost; // The first unsaved edit of a person's that would be lost; NULL for none.
} comparison;

// A hash of what a statement says apart from the statements within it. Such hashes are odd, and a
// statement that is absent has an even value. Neither is 0, which a map gives for a missing key.
static uint64_t own_value(const sst_syntax_node *node)
{
    enum { ABSENT = 2 };
    if (!node || !node->meaning) {
        return ABSENT;
    }
    return sst_hash_pair(node->head.meaning, node->value.block ? 0 : node->value.meaning) | 1;
}

static void compare_statements(comparison *diff, const sst_syntax_node *const nodes[VERSIONS],
                               uint64_t place);

// Compares each statement that the block has before or after the edit, once.
static void compare_blocks(comparison *diff, const sst_syntax_block *const blocks[VERSIONS],
                           uint64_t place)
{
    for (int version = BEFORE; version <= AFTER; version++) {
        if (!blocks[version]) {
            continue;
        }
        for (const sst_syntax_node *child = blocks[version]->first; child; child = child->next) {
            const sst_syntax_node *nodes[VERSIONS];
            for (int i = 0; i < VERSIONS; i++) {
                nodes[i] = sst_syntax_find(&diff->trees[i], blocks[i], child->key);
            }
            if (version == BEFORE || !nodes[BEFORE]) {
                compare_statements(diff, nodes, sst_hash_pair(place, child->key) | 1);
            }
        }
    }
}

static void compare_statements(comparison *diff, const sst_syntax_node *const nodes[VERSIONS],
                               uint64_t place)
{
    if (nodes[BEFORE] && nodes[AFTER] && nodes[BEFORE]->meaning == nodes[AFTER]->meaning) {
        return;
    }

    uint64_t present = own_value(nodes[BEFORE]);
    if (present != own_value(nodes[AFTER])) {
        bool is_persons = present != own_value(nodes[SAVED]) &&
                          present != sst_map_get(diff->by_programs, place, 0).number;
        if (is_persons && !diff->lost) {
            int version = nodes[BEFORE] ? BEFORE : AFTER;
            diff->lost = sst_syntax_path(&diff->trees[version], nodes[version]);
        }
        SST_PUSH(diff->values, (sst_edited_value){place, own_value(nodes[AFTER])});
    }

    const sst_syntax_block *values[VERSIONS];
    const sst_syntax_block *metadata[VERSIONS];
    for (int i = 0; i < VERSIONS; i++) {
        values[i] = nodes[i] ? nodes[i]->value.block : NULL;
        metadata[i] = nodes[i] ? nodes[i]->metadata.block : NULL;
    }
    compare_blocks(diff, values, place);

    // Metadata has places of its own, since a field and a child may share a key.
    compare_blocks(diff, metadata, place + 2);
}

// ---- Comments ----

// Each line counts by itself, since an edit may move a comment from one piece of spacing to
// another.
static void list_comment_lines(sst_slice spacing, sst_edited_values *lines)
{
    for (size_t at = 0; at < spacing.size;) {
        const char *end = memchr(spacing.bytes + at, '\n', spacing.size - at);
        size_t length = end ? (size_t)(end - spacing.bytes) - at : spacing.size - at;
        uint64_t hash = sst_syntax_comments((sst_slice){spacing.bytes + at, length});
        if (hash) {
            SST_PUSH(lines, (sst_edited_value){hash, 1});
        }
        at += length + 1;
    }
}

static void list_comments(const sst_syntax_node *node, sst_edited_values *lines)
{
    list_comment_lines(node->lead, lines);
    list_comment_lines(node->trail, lines);

    const sst_syntax_block *blocks[] = {node->value.block, node->metadata.block};
    for (size_t i = 0; i < SST_COUNT(blocks); i++) {
        if (!blocks[i]) {
            continue;
        }
        list_comment_lines(blocks[i]->opening, lines);
        list_comment_lines(blocks[i]->closing, lines);
        for (const sst_syntax_node *child = blocks[i]->first; child; child = child->next) {
            list_comments(child, lines);
        }
    }
}

static void compare_comments(comparison *diff)
{
    sst_edited_values lines[VERSIONS] = {0};
    sst_map present = {0}; // By line and version.
    for (size_t version = 0; version < VERSIONS; version++) {
        list_comments(diff->trees[version].root, &lines[version]);
        for (size_t i = 0; i < lines[version].count; i++) {
            sst_map_at(&present, lines[version].items[i].place, version)->number = true;
        }
    }

    // An unsaved line that no program wrote must survive the edit.
    for (size_t i = 0; i < lines[BEFORE].count; i++) {
        uint64_t line = lines[BEFORE].items[i].place;
        if (!diff->lost && !sst_map_get(&present, line, SAVED).number &&
            !sst_map_get(&present, line, AFTER).number &&
            !sst_map_get(diff->by_programs, line, 0).number) {
            diff->lost = "a comment";
        }
    }

    // The lines that the edit adds become the program's.
    for (size_t i = 0; i < lines[AFTER].count; i++) {
        if (!sst_map_get(&present, lines[AFTER].items[i].place, BEFORE).number) {
            SST_PUSH(diff->values, lines[AFTER].items[i]);
        }
    }

    for (size_t version = 0; version < VERSIONS; version++) {
        free(lines[version].items);
    }
    sst_map_free(&present);
}

// ---- Edits ----

bool sst_request_may_edit(sst_request *request, const sst_edited_layer *layer,
                          const sst_program_edits *edits, const sst_text *text,
                          sst_edited_values *values)
{
    if (!sst_request_is_untrusted(request)) {
        return true;
    }
    if (layer->history.cursor < layer->history.changes.count) {
        return sst_request_needs_trust(request, "make an edit that drops what Redo would restore");
    }

    const sst_text *const texts[VERSIONS] = {&layer->history.saved, sst_edited_layer_text(layer),
                                             text};
    comparison diff = {.by_programs = &edits->values, .values = values};
    const sst_syntax_node *roots[VERSIONS];
    bool parsed = true;
    for (int i = 0; parsed && i < VERSIONS; i++) {
        parsed = sst_syntax_open(&diff.trees[i], texts[i]);
        roots[i] = diff.trees[i].root;
    }

    if (parsed) {
        compare_statements(&diff, roots, 1);
        compare_comments(&diff);
    } else {
        diff.lost = "/";
    }

    if (diff.lost) {
        sst_request_fail(request, SST_REQUEST_FORBIDDEN,
                         "a program may replace the unsaved edit of %s only under --trust",
                         diff.lost);
    }

    for (int i = 0; i < VERSIONS; i++) {
        sst_syntax_close(&diff.trees[i]);
    }
    return !diff.lost;
}
