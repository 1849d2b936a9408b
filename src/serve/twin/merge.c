// A three-way merge of syntax trees. "Mine" is the side that was edited here, and "theirs" is the
// file as another program has left it. Both started from the base.
#include "serve/twin/merge.h"

#include <ctype.h>

#include "base/assert.h"
#include "serve/twin/history.h"
#include "serve/twin/syntax.h"

enum { MOST_CONFLICTS = 1000, LONGEST_QUOTE = 80 };

typedef struct {
    sst_syntax trees[SST_SIDES];
    sst_side winner;
    json_t *conflicts;
    sst_map reported; // The groups that are in conflict as a whole.
    sst_text out;
} layer_merger;

// One statement as each side has it; NULL where a side lacks it.
typedef struct {
    const sst_syntax_node *of[SST_SIDES];
} statement_versions;

// One block as each side has it; NULL where a side lacks it.
typedef struct {
    const sst_syntax_block *of[SST_SIDES];
} block_versions;

// The pieces of a statement's text that hold only space, punctuation and comments.
typedef sst_slice spacing_versions[SST_SIDES];

// The side that speaks for a statement: theirs, unless only mine has it.
static sst_side side_with(statement_versions versions)
{
    return versions.of[SST_THEIRS] ? SST_THEIRS : SST_MINE;
}

static const sst_syntax_node *any_of(statement_versions versions)
{
    return versions.of[side_with(versions)];
}

static const sst_syntax_node *first_of(const sst_syntax_block *block)
{
    return block ? block->first : NULL;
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

// Records a conflict, and returns the side that wins.
static sst_side conflict(layer_merger *merger, statement_versions versions, sst_slice mine,
                         sst_slice theirs)
{
    const sst_syntax_node *node = any_of(versions);
    const sst_syntax *tree = &merger->trees[side_with(versions)];
    sst_text field = {0};
    sst_syntax_print_field(&field, node);
    add_conflict(merger->conflicts, sst_syntax_path(tree, node),
                 (sst_slice){field.items, field.count}, mine, theirs);
    free(field.items);
    return merger->winner;
}

static sst_slice text_of(const sst_syntax_node *node)
{
    return node ? node->whole : (sst_slice){0};
}

static sst_side conflict_of_statements(layer_merger *merger, statement_versions versions)
{
    return conflict(merger, versions, text_of(versions.of[SST_MINE]),
                    text_of(versions.of[SST_THEIRS]));
}

// The side that has changed a value; SST_BASE where both have, and differently.
static sst_side changing_side(uint64_t base, uint64_t mine, uint64_t theirs)
{
    if (mine == base || mine == theirs) {
        return SST_THEIRS;
    }
    return theirs == base ? SST_MINE : SST_BASE;
}

// ---- Writing ----

static void write_text(layer_merger *merger, sst_slice text)
{
    sst_text_append(&merger->out, text.bytes, text.size);
}

static bool at_line_start(const layer_merger *merger)
{
    return merger->out.count && merger->out.items[merger->out.count - 1] == '\n';
}

static void end_line(layer_merger *merger)
{
    if (!at_line_start(merger)) {
        sst_text_add(&merger->out, merger->trees[SST_THEIRS].line_end);
    }
}

// Converts blanks from my side to the same number of levels in their side's indentation.
static void write_indentation(layer_merger *merger, sst_slice mine)
{
    sst_slice from = merger->trees[SST_MINE].indent;
    sst_slice to = merger->trees[SST_THEIRS].indent;
    if (!from.size || !to.size || mine.size % from.size != 0) {
        write_text(merger, mine);
        return;
    }
    for (size_t level = 0; level < mine.size / from.size; level++) {
        write_text(merger, to);
    }
}

// Spacing from my side is written with their side's indentation and line ends.
static void write_spacing(layer_merger *merger, sst_side side, sst_slice text)
{
    if (side == SST_THEIRS) {
        write_text(merger, text);
        return;
    }

    for (size_t at = 0; at < text.size;) {
        const char *rest = text.bytes + at;
        size_t blanks = SST_MIN(strspn(rest, " \t"), text.size - at);
        if (blanks && at_line_start(merger)) {
            write_indentation(merger, (sst_slice){rest, blanks});
            at += blanks;
            continue;
        }
        if (*rest == '\n') {
            sst_text_add(&merger->out, merger->trees[SST_THEIRS].line_end);
        } else if (*rest != '\r') {
            sst_text_append(&merger->out, rest, 1);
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

// Chooses between two versions of one piece of spacing. Only their comments can be in conflict.
static sst_side choose_spacing(layer_merger *merger, statement_versions versions,
                               const spacing_versions text)
{
    if (same_slice(text[SST_MINE], text[SST_BASE])) {
        return SST_THEIRS;
    }
    if (same_slice(text[SST_THEIRS], text[SST_BASE]) && versions.of[SST_BASE]) {
        return SST_MINE;
    }

    uint64_t mine = sst_syntax_comments(text[SST_MINE]);
    uint64_t theirs = sst_syntax_comments(text[SST_THEIRS]);
    sst_side side = changing_side(sst_syntax_comments(text[SST_BASE]), mine, theirs);
    if (side != SST_BASE) {
        return side;
    }
    if (!mine || !theirs) {
        return mine ? SST_MINE : SST_THEIRS;
    }
    return conflict(merger, versions, text[SST_MINE], text[SST_THEIRS]);
}

// Writes one side's version of the spacing, and returns that side. A NULL slice is a missing one.
static sst_side merge_spacing(layer_merger *merger, statement_versions versions,
                              const spacing_versions text)
{
    sst_side side = text[SST_THEIRS].bytes ? SST_THEIRS : SST_MINE;
    if (text[SST_MINE].bytes && text[SST_THEIRS].bytes) {
        side = choose_spacing(merger, versions, text);
    }
    write_spacing(merger, side, text[side]);
    return side;
}

// ---- The order of a block ----

// Whether a side has the statements that it shares with the base in another order.
static bool is_reordered(const layer_merger *merger, block_versions blocks, sst_side side)
{
    size_t reached = 0;
    for (const sst_syntax_node *node = first_of(blocks.of[side]); node; node = node->next) {
        const sst_syntax_node *old =
            sst_syntax_find(&merger->trees[SST_BASE], blocks.of[SST_BASE], node->key);
        if (!old) {
            continue;
        }
        if (old->index < reached) {
            return true;
        }
        reached = old->index;
    }
    return false;
}

typedef struct {
    const sst_syntax_node *node;
    size_t place;  // How many statements of the leading side there are, up to and with this one.
    size_t serial; // The order among statements that have the same place.
} ranked_statement;

typedef SST_VECTOR(ranked_statement) statement_order;

static int compare_ranks(const void *a, const void *b)
{
    const ranked_statement *first = a;
    const ranked_statement *second = b;
    if (first->place != second->place) {
        return first->place < second->place ? -1 : 1;
    }
    return (first->serial > second->serial) - (first->serial < second->serial);
}

// Every statement of either side, in the order of the leading side: theirs, unless mine alone has
// changed the order. A statement that only the other side has comes after the shared statement that
// it follows on that side; or last, if no shared statement comes after it.
static statement_order order_of(const layer_merger *merger, block_versions blocks)
{
    bool mine_leads =
        is_reordered(merger, blocks, SST_MINE) && !is_reordered(merger, blocks, SST_THEIRS);
    sst_side leader = mine_leads ? SST_MINE : SST_THEIRS;
    const sst_syntax_block *leading = blocks.of[leader];
    const sst_syntax_block *other = blocks.of[mine_leads ? SST_THEIRS : SST_MINE];

    statement_order order = {0};
    for (const sst_syntax_node *node = first_of(leading); node; node = node->next) {
        SST_PUSH(&order, (ranked_statement){node, node->index + 1, 0});
    }

    size_t place = 0;
    size_t last_run = order.count;
    for (const sst_syntax_node *node = first_of(other); node; node = node->next) {
        const sst_syntax_node *shared = sst_syntax_find(&merger->trees[leader], leading, node->key);
        if (shared) {
            place = shared->index + 1;
            last_run = order.count;
        } else {
            SST_PUSH(&order, (ranked_statement){node, place, node->index + 1});
        }
    }

    // The statements after the last shared one go to the end.
    for (size_t i = last_run; i < order.count; i++) {
        order.items[i].place = SIZE_MAX;
    }
    sst_sort(order.items, order.count, sizeof *order.items, compare_ranks);
    return order;
}

// ---- Which versions of a statement go into the result ----

static statement_versions only(statement_versions versions, sst_side side)
{
    statement_versions result = {0};
    result.of[side] = versions.of[side];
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

static const sst_syntax_node *first_in_group(const sst_syntax_block *block, uint64_t group_key)
{
    const sst_syntax_node *node = block->first;
    while (node->group_key != group_key) {
        SST_ASSERT(node->next);
        node = node->next;
    }
    return node;
}

// Where two groups cannot be mixed, one side's group is taken whole.
static sst_side choose_group(layer_merger *merger, block_versions blocks, uint64_t key,
                             const sst_syntax_group *const groups[SST_SIDES])
{
    sst_side side = changing_side(groups[SST_BASE] ? groups[SST_BASE]->meaning : 0,
                                  groups[SST_MINE]->meaning, groups[SST_THEIRS]->meaning);
    if (side != SST_BASE) {
        return side;
    }

    if (merger->reported.count < MOST_CONFLICTS &&
        sst_map_add(&merger->reported, SST_KEY(groups[SST_MINE]), 0)) {
        conflict_of_statements(merger,
                               (statement_versions){{NULL, first_in_group(blocks.of[SST_MINE], key),
                                                     first_in_group(blocks.of[SST_THEIRS], key)}});
    }
    return merger->winner;
}

// Whether a statement that only one side has stays in the result. A new statement stays, and an
// unchanged one was removed. One that was both changed and removed is a conflict.
static bool survives(layer_merger *merger, statement_versions versions)
{
    const sst_syntax_node *base = versions.of[SST_BASE];
    const sst_syntax_node *kept = any_of(versions);
    if (!base) {
        return true;
    }
    if (kept->meaning == base->meaning || !kept->meaning) {
        return false;
    }
    if (!base->meaning) {
        return true;
    }
    sst_side winner = conflict_of_statements(merger, versions);
    return versions.of[winner] != NULL;
}

// The versions of a statement that are to be merged; none where the result has no such statement.
static statement_versions select_versions(layer_merger *merger, block_versions blocks,
                                          const sst_syntax_node *node)
{
    statement_versions versions;
    const sst_syntax_group *groups[SST_SIDES];
    for (sst_side side = SST_BASE; side < SST_SIDES; side++) {
        versions.of[side] = sst_syntax_find(&merger->trees[side], blocks.of[side], node->key);
        groups[side] =
            sst_syntax_find_group(&merger->trees[side], blocks.of[side], node->group_key);
    }

    if (!can_mix(groups[SST_MINE], groups[SST_THEIRS])) {
        return only(versions, choose_group(merger, blocks, node->group_key, groups));
    }
    if (versions.of[SST_MINE] && versions.of[SST_THEIRS]) {
        return versions;
    }
    if (!survives(merger, versions)) {
        return (statement_versions){0};
    }
    versions.of[SST_BASE] = NULL;
    return versions;
}

// ---- Blocks ----

// The statement that was written last.
typedef struct {
    const sst_syntax_node *node; // The version whose trail was written; NULL before the first.
    sst_side side;
    size_t end;      // Where it ends in the result, before its trail.
    bool is_emptied; // It is a prim, variant or variant set with nothing left in its body.
} written_statement;

static written_statement merge_statement(layer_merger *merger, statement_versions versions,
                                         bool with_comments);

// Gives a statement the separator that its new neighbour calls for. `next` is NULL at the end.
static void separate(layer_merger *merger, written_statement last, const statement_versions *next)
{
    if (!last.node) {
        return;
    }

    // The separator that was written is right if the statement keeps its neighbour.
    const sst_syntax_node *neighbour = last.node->next;
    bool same_neighbour = next ? neighbour && neighbour == next->of[last.side] : !neighbour;
    if (same_neighbour) {
        return;
    }

    bool has_mark = last.node->has_separator;
    if (last.node->kind != SST_SYNTAX_SAMPLE) {
        // Only the body of a prim needs a separator before its closing bracket.
        bool in_body = last.node->kind == SST_SYNTAX_PRIM || last.node->kind == SST_SYNTAX_PROPERTY;
        if (!has_mark && (next || in_body)) {
            end_line(merger);
        }
    } else if (next && !has_mark) {
        // A sample's comma goes before its trail, which may hold a comment.
        sst_text *out = &merger->out;
        sst_text_add(out, ",");
        memmove(out->items + last.end + 1, out->items + last.end, out->count - 1 - last.end);
        out->items[last.end] = ',';
    }
}

// A comment that their side has written above a statement stays, though mine removes the statement.
static void keep_new_comments(layer_merger *merger, block_versions blocks, uint64_t key)
{
    const sst_syntax_node *base =
        sst_syntax_find(&merger->trees[SST_BASE], blocks.of[SST_BASE], key);
    const sst_syntax_node *theirs =
        sst_syntax_find(&merger->trees[SST_THEIRS], blocks.of[SST_THEIRS], key);
    if (!base || !theirs || !at_line_start(merger)) {
        return;
    }

    sst_slice lines = theirs->lead;
    lines.size -= indentation_of(lines).size;
    if (sst_syntax_comments(lines) &&
        sst_syntax_comments(lines) != sst_syntax_comments(base->lead)) {
        write_text(merger, lines);
    }
}

// When my side adds a statement at the end of a block, the block's closing comments become the lead
// of that statement. If their side has moved or rewritten those comments, my copy is stale.
static bool has_stale_comments(statement_versions versions, const spacing_versions closing)
{
    uint64_t old = versions.of[SST_THEIRS] ? 0 : sst_syntax_comments(closing[SST_BASE]);
    return old && sst_syntax_comments(versions.of[SST_MINE]->lead) == old &&
           sst_syntax_comments(closing[SST_THEIRS]) != old;
}

// Writes a block with its brackets, and returns how many statements it has.
static size_t merge_block(layer_merger *merger, statement_versions owner, block_versions blocks)
{
    spacing_versions opening = {0};
    spacing_versions closing = {0};
    for (sst_side side = SST_BASE; side < SST_SIDES; side++) {
        if (blocks.of[side]) {
            opening[side] = blocks.of[side]->opening;
            closing[side] = blocks.of[side]->closing;
        }
    }
    merge_spacing(merger, owner, opening);

    statement_order order = order_of(merger, blocks);
    written_statement last = {0};
    size_t count = 0;
    for (size_t i = 0; i < order.count; i++) {
        statement_versions versions = select_versions(merger, blocks, order.items[i].node);
        if (!any_of(versions)) {
            keep_new_comments(merger, blocks, order.items[i].node->key);
            continue;
        }

        separate(merger, last, &versions);

        // The header of a layer with no prims may lack its line end.
        if (!count && !any_of(owner)->parent &&
            blocks.of[SST_THEIRS] == any_of(owner)->value.block) {
            end_line(merger);
        }
        size_t start = merger->out.count;
        written_statement statement =
            merge_statement(merger, versions, !has_stale_comments(versions, closing));

        // A set whose variants the two sides have removed between them is dropped, since OpenUSD
        // cannot read an empty one.
        if (any_of(versions)->spec->kind == SST_SPEC_VARIANT_SET && statement.is_emptied) {
            merger->out.count = start;
            continue;
        }
        last = statement;
        count++;
    }

    separate(merger, last, NULL);
    free(order.items);

    merge_spacing(merger, owner, closing);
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

// Writes one part of a statement. Returns how many statements the part has, if it is a block.
static size_t merge_part(layer_merger *merger, statement_versions versions, part_name name)
{
    sst_syntax_part parts[SST_SIDES];
    spacing_versions gap;
    block_versions blocks;
    for (sst_side side = SST_BASE; side < SST_SIDES; side++) {
        parts[side] = part_of(versions.of[side], name);
        gap[side] = parts[side].gap;
        blocks.of[side] = parts[side].block;
    }

    if (blocks.of[SST_MINE] || blocks.of[SST_THEIRS]) {
        size_t start = merger->out.count;
        merge_spacing(merger, versions, gap);
        size_t count = merge_block(merger, versions, blocks);

        // One side has taken the brackets away, and the other has put nothing new between them.
        if (!count && blocks.of[SST_BASE] && !(blocks.of[SST_MINE] && blocks.of[SST_THEIRS])) {
            merger->out.count = start;
        }
        return count;
    }

    sst_side side = side_with(versions);
    if (versions.of[SST_MINE] && versions.of[SST_THEIRS]) {
        side = changing_side(parts[SST_BASE].meaning, parts[SST_MINE].meaning,
                             parts[SST_THEIRS].meaning);
    }
    if (side == SST_BASE) {
        side = conflict(merger, versions, parts[SST_MINE].text, parts[SST_THEIRS].text);
    }
    if (parts[side].text.bytes) {
        merge_spacing(merger, versions, gap);
        write_text(merger, parts[side].text);
    }
    return 0;
}

static written_statement merge_statement(layer_merger *merger, statement_versions versions,
                                         bool with_comments)
{
    spacing_versions lead = {0};
    spacing_versions trail = {0};
    for (sst_side side = SST_BASE; side < SST_SIDES; side++) {
        if (versions.of[side]) {
            lead[side] = versions.of[side]->lead;
            trail[side] = versions.of[side]->trail;
        }
    }

    if (!with_comments) {
        lead[SST_MINE] = indentation_of(lead[SST_MINE]);
    }

    bool is_prim = any_of(versions)->kind == SST_SYNTAX_PRIM;
    merge_spacing(merger, versions, lead);
    merge_part(merger, versions, HEAD);
    merge_part(merger, versions, is_prim ? METADATA : VALUE);
    size_t count = merge_part(merger, versions, is_prim ? VALUE : METADATA);

    size_t end = merger->out.count;
    sst_side side = merge_spacing(merger, versions, trail);
    bool is_emptied = is_prim && !count && any_of(versions)->value.block->count;
    return (written_statement){versions.of[side], side, end, is_emptied};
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
    layer_merger merger = {.winner = winner, .conflicts = conflicts};
    statement_versions roots;
    bool fine = true;
    bool loose = false;
    for (sst_side side = SST_BASE; side < SST_SIDES; side++) {
        fine = fine && sst_syntax_open(&merger.trees[side], texts[side]);
        roots.of[side] = merger.trees[side].root;
        loose |= merger.trees[side].is_loose;
    }

    if (fine) {
        merge_statement(&merger, roots, true);
        sst_text_string(&merger.out);
    }

    for (sst_side side = SST_BASE; side < SST_SIDES; side++) {
        sst_syntax_close(&merger.trees[side]);
    }
    sst_map_free(&merger.reported);

    if (fine && parses(&merger.out, loose)) {
        return merger.out;
    }

    // The texts cannot be merged, so the winner's is taken whole.
    free(merger.out.items);
    json_array_clear(conflicts);
    add_conflict(conflicts, "/", (sst_slice){0}, (sst_slice){mine->items, mine->count},
                 (sst_slice){theirs->items, theirs->count});
    return sst_text_of(texts[winner]->items, texts[winner]->count);
}
