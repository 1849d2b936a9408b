#include "serve/twin/merge.h"

#include <ctype.h>

#include "serve/twin/history.h"
#include "serve/twin/syntax.h"

enum { MOST_CONFLICTS = 1000, LONGEST_QUOTE = 80 };

typedef struct {
    sst_syntax trees[SST_SIDES];
    sst_side winner;
    json_t *conflicts;
    sst_map reported; // The groups that are in conflict as a whole.
    sst_text out;
} merger;

// One statement as each side has it; NULL where a side lacks it.
typedef struct {
    const sst_syntax_node *of[SST_SIDES];
} versions;

// The same for a block.
typedef struct {
    const sst_syntax_block *of[SST_SIDES];
} blocks;

// The pieces of a statement's text that hold only space, punctuation and comments.
typedef sst_slice spacings[SST_SIDES];

static const sst_syntax_node *any_of(versions it)
{
    return it.of[SST_THEIRS] ? it.of[SST_THEIRS] : it.of[SST_MINE];
}

// ---- Conflicts ----

static json_t *quote(sst_slice text)
{
    if (!text.size) {
        return json_null();
    }
    sst_arena arena = {0};
    json_t *quoted =
        json_sprintf("%s%s", sst_printable(&arena, text.bytes, SST_MIN(text.size, LONGEST_QUOTE)),
                     text.size > LONGEST_QUOTE ? "..." : "");
    sst_arena_free(&arena);
    return quoted;
}

static void add_conflict(json_t *conflicts, const char *path, sst_slice field, sst_slice mine,
                         sst_slice theirs)
{
    if (conflicts && json_array_size(conflicts) < MOST_CONFLICTS) {
        json_array_append_new(conflicts,
                              json_pack("{s:s, s:o, s:o, s:o}", "path", path, "field", quote(field),
                                        "mine", quote(mine), "theirs", quote(theirs)));
    }
}

// Returns the side that wins.
static sst_side conflict(merger *self, versions it, sst_slice mine, sst_slice theirs)
{
    const sst_syntax_node *node = any_of(it);
    const sst_syntax *tree = &self->trees[it.of[SST_THEIRS] ? SST_THEIRS : SST_MINE];
    sst_text field = {0};
    sst_syntax_print_field(&field, node);
    add_conflict(self->conflicts, sst_syntax_path(tree, node),
                 (sst_slice){field.items, field.count}, mine, theirs);
    free(field.items);
    return self->winner;
}

static sst_side conflict_of_statements(merger *self, versions it)
{
    return conflict(self, it, it.of[SST_MINE] ? it.of[SST_MINE]->whole : (sst_slice){0},
                    it.of[SST_THEIRS] ? it.of[SST_THEIRS]->whole : (sst_slice){0});
}

// The side that has changed a value; SST_BASE where both have, and differently.
static sst_side changer(uint64_t base, uint64_t mine, uint64_t theirs)
{
    if (mine == base || mine == theirs) {
        return SST_THEIRS;
    }
    return theirs == base ? SST_MINE : SST_BASE;
}

// ---- Writing ----

static void write_text(merger *self, sst_slice text)
{
    sst_text_append(&self->out, text.bytes, text.size);
}

static bool at_line_start(const merger *self)
{
    return self->out.count && self->out.items[self->out.count - 1] == '\n';
}

static void end_line(merger *self)
{
    if (!at_line_start(self)) {
        sst_text_add(&self->out, self->trees[SST_THEIRS].line_end);
    }
}

static void write_indentation(merger *self, sst_slice mine)
{
    sst_slice from = self->trees[SST_MINE].indent;
    sst_slice to = self->trees[SST_THEIRS].indent;
    if (!from.size || !to.size || mine.size % from.size != 0) {
        write_text(self, mine);
        return;
    }
    for (size_t level = 0; level < mine.size / from.size; level++) {
        write_text(self, to);
    }
}

// My spacing gets their indentation and line ends.
static void write_spacing(merger *self, sst_side side, sst_slice text)
{
    if (side == SST_THEIRS) {
        write_text(self, text);
        return;
    }

    for (size_t at = 0; at < text.size;) {
        const char *rest = text.bytes + at;
        size_t blanks = SST_MIN(strspn(rest, " \t"), text.size - at);
        if (blanks && at_line_start(self)) {
            write_indentation(self, (sst_slice){rest, blanks});
            at += blanks;
            continue;
        }
        if (*rest == '\n') {
            sst_text_add(&self->out, self->trees[SST_THEIRS].line_end);
        } else if (*rest != '\r') {
            sst_text_append(&self->out, rest, 1);
        }
        at++;
    }
}

// ---- Spacing and comments ----

static bool same_slice(sst_slice a, sst_slice b)
{
    return a.size == b.size && (!a.size || memcmp(a.bytes, b.bytes, a.size) == 0);
}

// The blanks at the end of a statement's lead.
static sst_slice indentation_of(sst_slice lead)
{
    size_t start = lead.size;
    while (start && isblank((unsigned char)lead.bytes[start - 1])) {
        start--;
    }
    return (sst_slice){lead.bytes + start, lead.size - start};
}

// For a piece that both sides have.
static sst_side choose_spacing(merger *self, versions it, const spacings text)
{
    if (same_slice(text[SST_MINE], text[SST_BASE])) {
        return SST_THEIRS;
    }
    if (same_slice(text[SST_THEIRS], text[SST_BASE]) && it.of[SST_BASE]) {
        return SST_MINE;
    }

    uint64_t mine = sst_syntax_comments(text[SST_MINE]);
    uint64_t theirs = sst_syntax_comments(text[SST_THEIRS]);
    sst_side side = changer(sst_syntax_comments(text[SST_BASE]), mine, theirs);
    if (side != SST_BASE) {
        return side;
    }
    if (!mine || !theirs) {
        return mine ? SST_MINE : SST_THEIRS;
    }
    return conflict(self, it, text[SST_MINE], text[SST_THEIRS]);
}

// A piece with no bytes is one that its side lacks. Returns the side that is written.
static sst_side merge_spacing(merger *self, versions it, const spacings text)
{
    sst_side side = text[SST_THEIRS].bytes ? SST_THEIRS : SST_MINE;
    if (text[SST_MINE].bytes && text[SST_THEIRS].bytes) {
        side = choose_spacing(self, it, text);
    }
    write_spacing(self, side, text[side]);
    return side;
}

// ---- The order of a block ----

// Whether a side has the statements that it shares with the base in another order.
static bool is_reordered(const merger *self, blocks all, sst_side side)
{
    size_t reached = 0;
    for (const sst_syntax_node *it = all.of[side] ? all.of[side]->first : NULL; it; it = it->next) {
        const sst_syntax_node *old =
            sst_syntax_find(&self->trees[SST_BASE], all.of[SST_BASE], it->key);
        if (old && old->index < reached) {
            return true;
        }
        reached = old ? old->index : reached;
    }
    return false;
}

typedef struct {
    const sst_syntax_node *node;
    size_t place;  // How many statements of the leading side come before it, or are it.
    size_t serial; // Among those with one place.
} ranked;

typedef SST_VECTOR(ranked) ranking;

static int compare_ranks(const void *a, const void *b)
{
    const ranked *first = a;
    const ranked *second = b;
    if (first->place != second->place) {
        return first->place < second->place ? -1 : 1;
    }
    return (first->serial > second->serial) - (first->serial < second->serial);
}

// Every statement of either side, in their order unless I alone have changed it. A statement that
// only the other side has follows the one that it follows there, or comes last if it does there.
static ranking order_of(const merger *self, blocks all)
{
    bool mine_leads = is_reordered(self, all, SST_MINE) && !is_reordered(self, all, SST_THEIRS);
    sst_side leader = mine_leads ? SST_MINE : SST_THEIRS;
    const sst_syntax_block *leading = all.of[leader];
    const sst_syntax_block *other = all.of[mine_leads ? SST_THEIRS : SST_MINE];

    ranking order = {0};
    for (const sst_syntax_node *it = leading ? leading->first : NULL; it; it = it->next) {
        SST_PUSH(&order, (ranked){it, it->index + 1, 0});
    }

    size_t place = 0;
    size_t last_run = order.count;
    for (const sst_syntax_node *it = other ? other->first : NULL; it; it = it->next) {
        const sst_syntax_node *shared = sst_syntax_find(&self->trees[leader], leading, it->key);
        if (shared) {
            place = shared->index + 1;
            last_run = order.count;
        } else {
            SST_PUSH(&order, (ranked){it, place, it->index + 1});
        }
    }

    for (size_t i = last_run; i < order.count; i++) {
        order.items[i].place = SIZE_MAX;
    }
    sst_sort(order.items, order.count, sizeof *order.items, compare_ranks);
    return order;
}

// ---- Which versions of a statement go into the result ----

static versions only(versions it, sst_side side)
{
    versions result = {0};
    result.of[side] = it.of[side];
    return result;
}

// The statements about one name cannot be mixed if they give it different types, or if one side
// states a list that the other edits.
static bool can_mix(const sst_syntax_group *mine, const sst_syntax_group *theirs)
{
    if (!mine || !theirs) {
        return true;
    }
    return mine->type == theirs->type && !(mine->sets_list && theirs->edits_list) &&
           !(mine->edits_list && theirs->sets_list);
}

// The first statement of a group.
static const sst_syntax_node *first_in_group(const sst_syntax_block *block, uint64_t group_key)
{
    const sst_syntax_node *it = block->first;
    while (it->group_key != group_key) {
        it = it->next;
    }
    return it;
}

static sst_side choose_group(merger *self, blocks all, uint64_t key,
                             const sst_syntax_group *const groups[SST_SIDES])
{
    sst_side side = changer(groups[SST_BASE] ? groups[SST_BASE]->meaning : 0,
                            groups[SST_MINE]->meaning, groups[SST_THEIRS]->meaning);
    if (side != SST_BASE) {
        return side;
    }
    if (self->reported.count < MOST_CONFLICTS &&
        sst_map_add(&self->reported, SST_KEY(groups[SST_MINE]), 0)) {
        conflict_of_statements(self, (versions){{NULL, first_in_group(all.of[SST_MINE], key),
                                                 first_in_group(all.of[SST_THEIRS], key)}});
    }
    return self->winner;
}

// For a statement that one side has and the other lacks.
static bool survives(merger *self, versions it)
{
    const sst_syntax_node *base = it.of[SST_BASE];
    const sst_syntax_node *kept = any_of(it);
    if (!base) {
        return true;
    }
    if (kept->meaning == base->meaning || !kept->meaning) {
        return false;
    }
    return !base->meaning || it.of[conflict_of_statements(self, it)];
}

// Neither side's version is left where the result has no such statement.
static versions select_versions(merger *self, blocks all, const sst_syntax_node *node)
{
    versions it;
    const sst_syntax_group *groups[SST_SIDES];
    for (sst_side side = SST_BASE; side < SST_SIDES; side++) {
        it.of[side] = sst_syntax_find(&self->trees[side], all.of[side], node->key);
        groups[side] = sst_syntax_find_group(&self->trees[side], all.of[side], node->group_key);
    }

    if (!can_mix(groups[SST_MINE], groups[SST_THEIRS])) {
        return only(it, choose_group(self, all, node->group_key, groups));
    }
    if (it.of[SST_MINE] && it.of[SST_THEIRS]) {
        return it;
    }
    if (!survives(self, it)) {
        return (versions){0};
    }
    it.of[SST_BASE] = NULL;
    return it;
}

// ---- Blocks ----

// The statement that was written last.
typedef struct {
    const sst_syntax_node *node; // Of the side whose trail it got; NULL where there is none yet.
    sst_side side;
    size_t end;      // In the result, before its trail.
    bool is_emptied; // It is a prim, variant or variant set with nothing left in its body.
} written;

static written merge_statement(merger *self, versions it, bool with_comments);

// Gives a statement the separator that its new neighbour calls for. `next` is NULL at the end.
static void separate(merger *self, written last, const versions *next)
{
    if (!last.node) {
        return;
    }

    const sst_syntax_node *neighbour = last.node->next;
    if (next ? neighbour && neighbour == next->of[last.side] : !neighbour) {
        return;
    }

    bool has_mark = last.node->has_separator;
    if (last.node->kind != SST_SYNTAX_SAMPLE) {
        // Only the body of a prim needs a separator before its closing bracket.
        bool in_body = last.node->kind == SST_SYNTAX_PRIM || last.node->kind == SST_SYNTAX_PROPERTY;
        if (!has_mark && (next || in_body)) {
            end_line(self);
        }
    } else if (next && !has_mark) {
        sst_text *out = &self->out;
        sst_text_add(out, ",");
        memmove(out->items + last.end + 1, out->items + last.end, out->count - 1 - last.end);
        out->items[last.end] = ',';
    }
}

// What they have just written above a statement outlasts my removal of it.
static void keep_new_comments(merger *self, blocks all, uint64_t key)
{
    const sst_syntax_node *base = sst_syntax_find(&self->trees[SST_BASE], all.of[SST_BASE], key);
    const sst_syntax_node *theirs =
        sst_syntax_find(&self->trees[SST_THEIRS], all.of[SST_THEIRS], key);
    if (!base || !theirs || !at_line_start(self)) {
        return;
    }
    sst_slice lines = theirs->lead;
    lines.size -= indentation_of(lines).size;
    if (sst_syntax_comments(lines) &&
        sst_syntax_comments(lines) != sst_syntax_comments(base->lead)) {
        write_text(self, lines);
    }
}

// The comments at the end of a block come to stand above a statement that I add after them. If they
// have moved or rewritten those comments, mine would be a second copy.
static bool has_stale_comments(versions it, const spacings closing)
{
    uint64_t old = it.of[SST_THEIRS] ? 0 : sst_syntax_comments(closing[SST_BASE]);
    return old && sst_syntax_comments(it.of[SST_MINE]->lead) == old &&
           sst_syntax_comments(closing[SST_THEIRS]) != old;
}

// Returns how many statements it has written.
static size_t merge_block(merger *self, versions owner, blocks all)
{
    spacings opening = {0};
    spacings closing = {0};
    for (sst_side side = SST_BASE; side < SST_SIDES; side++) {
        if (all.of[side]) {
            opening[side] = all.of[side]->opening;
            closing[side] = all.of[side]->closing;
        }
    }

    merge_spacing(self, owner, opening);

    ranking order = order_of(self, all);
    written last = {0};
    size_t count = 0;
    for (size_t i = 0; i < order.count; i++) {
        versions it = select_versions(self, all, order.items[i].node);
        if (!any_of(it)) {
            keep_new_comments(self, all, order.items[i].node->key);
            continue;
        }

        separate(self, last, &it);

        // The header of a layer with no prims may lack its line end.
        if (!count && !any_of(owner)->parent && all.of[SST_THEIRS] == any_of(owner)->value.block) {
            end_line(self);
        }
        size_t start = self->out.count;
        written statement = merge_statement(self, it, !has_stale_comments(it, closing));

        // Each side has removed some variants, and OpenUSD cannot read a set that has none.
        if (any_of(it)->spec->kind == SST_SPEC_VARIANT_SET && statement.is_emptied) {
            self->out.count = start;
            continue;
        }
        last = statement;
        count++;
    }

    separate(self, last, NULL);
    free(order.items);

    merge_spacing(self, owner, closing);
    return count;
}

// ---- Statements ----

typedef enum { HEAD, VALUE, METADATA } part_name;

static sst_syntax_part part_of(const sst_syntax_node *node, part_name name)
{
    if (!node) {
        return (sst_syntax_part){0};
    }
    const sst_syntax_part parts[] = {node->head, node->value, node->metadata};
    return parts[name];
}

// Returns how many statements it has written.
static size_t merge_part(merger *self, versions it, part_name name)
{
    sst_syntax_part parts[SST_SIDES];
    spacings gap;
    blocks all;
    for (sst_side side = SST_BASE; side < SST_SIDES; side++) {
        parts[side] = part_of(it.of[side], name);
        gap[side] = parts[side].gap;
        all.of[side] = parts[side].block;
    }

    if (all.of[SST_MINE] || all.of[SST_THEIRS]) {
        size_t start = self->out.count;
        merge_spacing(self, it, gap);
        size_t count = merge_block(self, it, all);

        // One side has taken the brackets away, and the other has put nothing new between them.
        if (!count && all.of[SST_BASE] && !(all.of[SST_MINE] && all.of[SST_THEIRS])) {
            self->out.count = start;
        }
        return count;
    }

    sst_side side = it.of[SST_THEIRS] ? SST_THEIRS : SST_MINE;
    if (it.of[SST_MINE] && it.of[SST_THEIRS]) {
        side = changer(parts[SST_BASE].meaning, parts[SST_MINE].meaning, parts[SST_THEIRS].meaning);
    }
    if (side == SST_BASE) {
        side = conflict(self, it, parts[SST_MINE].text, parts[SST_THEIRS].text);
    }
    if (parts[side].text.bytes) {
        merge_spacing(self, it, gap);
        write_text(self, parts[side].text);
    }
    return 0;
}

static written merge_statement(merger *self, versions it, bool with_comments)
{
    spacings lead = {0};
    spacings trail = {0};
    for (sst_side side = SST_BASE; side < SST_SIDES; side++) {
        if (it.of[side]) {
            lead[side] = it.of[side]->lead;
            trail[side] = it.of[side]->trail;
        }
    }

    if (!with_comments) {
        lead[SST_MINE] = indentation_of(lead[SST_MINE]);
    }

    bool is_prim = any_of(it)->kind == SST_SYNTAX_PRIM;
    merge_spacing(self, it, lead);
    merge_part(self, it, HEAD);
    merge_part(self, it, is_prim ? METADATA : VALUE);
    size_t count = merge_part(self, it, is_prim ? VALUE : METADATA);

    size_t end = self->out.count;
    sst_side side = merge_spacing(self, it, trail);
    return (written){it.of[side], side, end, is_prim && !count && any_of(it)->value.block->count};
}

static bool parses(const sst_text *text, bool loose)
{
    sst_document *document;
    sst_status status = sst_document_from_text("", text, (sst_sink){0}, loose, &document);
    sst_document_close(document);
    return status == SST_OK;
}

sst_text sst_merge(const sst_text *base, const sst_text *mine, const sst_text *theirs,
                   sst_side winner, json_t *conflicts)
{
    if (sst_same_text(mine, base) || sst_same_text(mine, theirs)) {
        return sst_text_of(theirs->items, theirs->count);
    }
    if (sst_same_text(theirs, base)) {
        return sst_text_of(mine->items, mine->count);
    }

    const sst_text *const texts[SST_SIDES] = {base, mine, theirs};
    merger self = {.winner = winner, .conflicts = conflicts};
    versions roots;
    bool fine = true;
    bool loose = false;
    for (sst_side side = SST_BASE; side < SST_SIDES; side++) {
        fine = fine && sst_syntax_open(&self.trees[side], texts[side]);
        roots.of[side] = self.trees[side].root;
        loose |= self.trees[side].is_loose;
    }

    if (fine) {
        merge_statement(&self, roots, true);
        sst_text_string(&self.out);
    }

    for (sst_side side = SST_BASE; side < SST_SIDES; side++) {
        sst_syntax_close(&self.trees[side]);
    }
    sst_map_free(&self.reported);

    if (fine && parses(&self.out, loose)) {
        return self.out;
    }
    free(self.out.items);
    json_array_clear(conflicts);
    add_conflict(conflicts, "/", (sst_slice){0}, (sst_slice){mine->items, mine->count},
                 (sst_slice){theirs->items, theirs->count});
    return sst_text_of(texts[winner]->items, texts[winner]->count);
}
