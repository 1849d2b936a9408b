// What the programs of a served scene may do to a person's work without --trust. They write no
// file and leave the history alone. They may edit the scene, but not over an unsaved edit.
#include "serve/live/live.h"
#include "serve/twin/syntax.h"

bool sst_request_is_untrusted(const sst_request *request)
{
    return request->caller && !request->runtime->options.trust;
}

bool sst_request_needs_trust(sst_request *request, const char *deed)
{
    if (sst_request_is_untrusted(request)) {
        return sst_request_fail(request, SST_REQUEST_FORBIDDEN,
                                "a program may %s only under --trust", deed);
    }
    return true;
}

enum { SAVED, BEFORE, AFTER, VERSIONS };

typedef struct {
    sst_syntax trees[VERSIONS];
    const sst_map *by_programs;
    sst_claims *claims;
    const char *spoiled; // The path of a person's unsaved edit that would be lost.
} comparison;

// What a statement says apart from the statements within it. It is never 0.
static uint64_t own_value(const sst_syntax_node *node)
{
    if (!node || !node->meaning) {
        return 2;
    }
    return sst_hash_pair(node->head.meaning, node->value.block ? 0 : node->value.meaning) | 1;
}

static void compare_statements(comparison *self, const sst_syntax_node *const nodes[VERSIONS],
                               uint64_t place);

static void compare_blocks(comparison *self, const sst_syntax_block *const blocks[VERSIONS],
                           uint64_t place)
{
    for (int version = BEFORE; version <= AFTER; version++) {
        const sst_syntax_node *it = blocks[version] ? blocks[version]->first : NULL;
        for (; it; it = it->next) {
            const sst_syntax_node *nodes[VERSIONS];
            for (int i = 0; i < VERSIONS; i++) {
                nodes[i] = sst_syntax_find(&self->trees[i], blocks[i], it->key);
            }
            if (version == BEFORE || !nodes[BEFORE]) {
                compare_statements(self, nodes, sst_hash_pair(place, it->key) | 1);
            }
        }
    }
}

static void compare_statements(comparison *self, const sst_syntax_node *const nodes[VERSIONS],
                               uint64_t place)
{
    if (nodes[BEFORE] && nodes[AFTER] && nodes[BEFORE]->meaning == nodes[AFTER]->meaning) {
        return;
    }

    uint64_t present = own_value(nodes[BEFORE]);
    if (present != own_value(nodes[AFTER])) {
        bool is_persons = present != own_value(nodes[SAVED]) &&
                          present != sst_map_get(self->by_programs, place, 0).number;
        if (is_persons && !self->spoiled) {
            int version = nodes[BEFORE] ? BEFORE : AFTER;
            self->spoiled = sst_syntax_path(&self->trees[version], nodes[version]);
        }
        SST_PUSH(self->claims, (sst_claim){place, own_value(nodes[AFTER])});
    }

    const sst_syntax_block *values[VERSIONS];
    const sst_syntax_block *metadata[VERSIONS];
    for (int i = 0; i < VERSIONS; i++) {
        values[i] = nodes[i] ? nodes[i]->value.block : NULL;
        metadata[i] = nodes[i] ? nodes[i]->metadata.block : NULL;
    }
    compare_blocks(self, values, place);
    compare_blocks(self, metadata, place + 2);
}

// ---- Comments ----

// Each line counts by itself, since an edit may move a comment from one piece of spacing to
// another.
static void list_comment_lines(sst_slice spacing, sst_claims *lines)
{
    for (size_t at = 0; at < spacing.size;) {
        const char *end = memchr(spacing.bytes + at, '\n', spacing.size - at);
        size_t length = end ? (size_t)(end - spacing.bytes) - at : spacing.size - at;
        uint64_t hash = sst_syntax_comments((sst_slice){spacing.bytes + at, length});
        if (hash) {
            SST_PUSH(lines, (sst_claim){hash, 1});
        }
        at += length + 1;
    }
}

static void list_comments(const sst_syntax_node *node, sst_claims *lines)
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
        for (const sst_syntax_node *it = blocks[i]->first; it; it = it->next) {
            list_comments(it, lines);
        }
    }
}

static void compare_comments(comparison *self)
{
    sst_claims lines[VERSIONS] = {0};
    sst_map present = {0}; // By line and version.
    for (size_t version = 0; version < VERSIONS; version++) {
        list_comments(self->trees[version].root, &lines[version]);
        for (size_t i = 0; i < lines[version].count; i++) {
            sst_map_at(&present, lines[version].items[i].place, version)->number = true;
        }
    }

    for (size_t i = 0; i < lines[BEFORE].count; i++) {
        uint64_t line = lines[BEFORE].items[i].place;
        if (!self->spoiled && !sst_map_get(&present, line, SAVED).number &&
            !sst_map_get(&present, line, AFTER).number &&
            !sst_map_get(self->by_programs, line, 0).number) {
            self->spoiled = "a comment";
        }
    }

    for (size_t i = 0; i < lines[AFTER].count; i++) {
        if (!sst_map_get(&present, lines[AFTER].items[i].place, BEFORE).number) {
            SST_PUSH(self->claims, lines[AFTER].items[i]);
        }
    }

    for (size_t version = 0; version < VERSIONS; version++) {
        free(lines[version].items);
    }
    sst_map_free(&present);
}

bool sst_request_may_edit(sst_request *request, const sst_text *text, sst_claims *claims)
{
    const sst_live *live = sst_live_of(request->runtime);
    if (!sst_request_is_untrusted(request)) {
        return true;
    }
    if (live->history.cursor < live->history.changes.count) {
        return sst_request_needs_trust(request, "make an edit that drops what Redo would restore");
    }

    const sst_text *const texts[VERSIONS] = {&live->history.saved, sst_live_text(live), text};
    comparison self = {.by_programs = &live->by_programs, .claims = claims};
    const sst_syntax_node *roots[VERSIONS];
    bool parsed = true;
    for (int i = 0; i < VERSIONS; i++) {
        parsed = parsed && sst_syntax_open(&self.trees[i], texts[i]);
        roots[i] = self.trees[i].root;
    }

    if (parsed) {
        compare_statements(&self, roots, 1);
        compare_comments(&self);
    } else {
        self.spoiled = "/";
    }

    if (self.spoiled) {
        sst_request_fail(request, SST_REQUEST_FORBIDDEN,
                         "a program may replace the unsaved edit of %s only under --trust",
                         self.spoiled);
    }

    for (int i = 0; i < VERSIONS; i++) {
        sst_syntax_close(&self.trees[i]);
    }
    return !self.spoiled;
}
