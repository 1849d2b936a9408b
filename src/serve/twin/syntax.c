#include "serve/twin/syntax.h"

#include <ctype.h>

#include "base/assert.h"
#include "usd/layer/edit/editor.h"
#include "usd/layer/usda/reader.h"

typedef struct {
    sst_syntax *syntax;
    const char *text;
    const sst_statement *next, *end; // The statements still to add, in the order of their starts.
    sst_output printed;              // Room to print one value.
} syntax_builder;

// A block while its statements are added.
typedef struct {
    sst_syntax_block *block;
    const sst_syntax_node *owner;
    sst_syntax_node *last;
    uint32_t begin, at; // Where the block starts, and how much of its text is in slices so far.
    uint32_t end;
    uint64_t meaning;
} open_block;

static sst_slice slice(const syntax_builder *builder, uint32_t begin, uint32_t end)
{
    return (sst_slice){builder->text + begin, end - begin};
}

static uint64_t hash_of(const char *text)
{
    return text ? sst_hash_bytes(text, strlen(text)) : 0;
}

// ---- What a value means ----

// Hashes the value in a form that does not depend on its spelling: its numbers, or else the text
// that the printer gives it. The low bit is set, since 0 stands for no meaning.
static uint64_t meaning_of_value(syntax_builder *builder, sst_value value, sst_list_edit edit,
                                 sst_slice text)
{
    const sst_type_info *type = &sst_types[value.type];
    if (type->component && value.shape <= SST_ARRAY && value.count) {
        return sst_hash_bytes(sst_value_data(value), (size_t)value.count * type->size) | 1;
    }

    sst_printer printer = {.output = &builder->printed, .threads = 1, .one_line = true};
    builder->printed.buffer.count = 0;
    if (value.shape == SST_LIST_OP) {
        const sst_list_op *lists = value.data;
        sst_print_items(&printer, value.type, lists->lists[edit]);
    } else if (edit == SST_EXPLICIT) {
        sst_print_value(&printer, value);
    }
    if (printer.failed || !builder->printed.buffer.count) {
        return sst_hash_bytes(text.bytes, text.size) | 1;
    }
    return sst_hash_bytes(builder->printed.buffer.items, builder->printed.buffer.count) | 1;
}

static bool has_entries(sst_value value, sst_name key)
{
    if (key == sst_key_prefixSubstitutions || key == sst_key_suffixSubstitutions) {
        return false; // They have a grammar of their own.
    }
    return value.type == SST_TYPE_DICTIONARY || value.type == SST_TYPE_SELECTIONS;
}

// ---- The space between statements ----

// Skips blanks and `/* */`.
static const char *skip_inline_space(const char *at)
{
    for (at += strspn(at, " \t"); sst_starts_with(at, "/*"); at += strspn(at, " \t")) {
        const char *end = strstr(at + 2, "*/");
        if (!end) {
            break;
        }
        at = end + 2;
    }
    return at;
}

// The offset past the separator that follows `offset`, and past the end of the line if nothing but
// a comment is left on it.
static uint32_t end_of_trail(const syntax_builder *builder, uint32_t offset)
{
    const char *at = skip_inline_space(builder->text + offset);
    if (*at == ';' || *at == ',') {
        offset = (uint32_t)(at + 1 - builder->text);
        at = skip_inline_space(at + 1);
    }
    if (*at == '#' || sst_starts_with(at, "//")) {
        at += strcspn(at, "\n");
    }
    at += *at == '\r';
    if (*at && *at != '\n') {
        return offset;
    }
    return (uint32_t)(at - builder->text) + (*at == '\n');
}

// Comments that a blank line parts from the first statement are about the whole block.
static uint32_t end_of_preamble(const syntax_builder *builder, uint32_t begin, uint32_t end)
{
    uint32_t found = begin;
    for (uint32_t at = begin; at < end;) {
        uint32_t content = at + (uint32_t)strspn(builder->text + at, " \t\r");
        at = end_of_trail(builder, content);
        if (at == content) {
            break;
        }
        if (builder->text[content] == '\n') {
            found = at;
        }
    }
    return found;
}

// ---- Blocks ----

// `inside` is the offset after the opening bracket.
static open_block begin_block(syntax_builder *builder, const sst_syntax_node *owner, sst_span span,
                              uint32_t inside)
{
    open_block within = {.block = SST_NEW(&builder->syntax->arena, sst_syntax_block, 1),
                         .owner = owner,
                         .begin = span.begin,
                         .at = end_of_trail(builder, inside),
                         .end = span.end};
    within.block->opening = slice(builder, within.begin, within.at);
    return within;
}

static void end_block(const syntax_builder *builder, const open_block *within,
                      sst_syntax_part *part)
{
    within->block->closing = slice(builder, within->at, within->end);
    part->block = within->block;
    part->meaning = within->meaning;
}

// The first indented statement shows what one level of indentation is.
static void note_indent(sst_syntax *syntax, sst_slice lead)
{
    const char *end = lead.bytes + lead.size;
    const char *start = end;
    while (start[-1] == ' ' || start[-1] == '\t') {
        start--;
    }
    if (!syntax->indent.size && start[-1] == '\n') {
        syntax->indent = (sst_slice){start, (size_t)(end - start)};
    }
}

static sst_syntax_node *begin_node(syntax_builder *builder, open_block *within, sst_span whole)
{
    if (!within->last) {
        within->at = end_of_preamble(builder, within->at, whole.begin);
        within->block->opening = slice(builder, within->begin, within->at);
    }

    uint32_t end = end_of_trail(builder, whole.end);
    sst_syntax_node *node = SST_NEW(&builder->syntax->arena, sst_syntax_node, 1);
    *node = (sst_syntax_node){.parent = within->owner,
                              .index = within->block->count++,
                              .spec = within->owner->spec,
                              .lead = slice(builder, within->at, whole.begin),
                              .whole = slice(builder, whole.begin, whole.end),
                              .trail = slice(builder, whole.end, end)};
    char mark = *skip_inline_space(builder->text + whole.end);
    node->has_separator = mark == ';' || mark == ',';
    note_indent(builder->syntax, node->lead);

    if (within->last) {
        within->last->next = node;
    } else {
        within->block->first = node;
    }
    within->last = node;
    within->at = end;
    return node;
}

static uint64_t meaning_of_node(const sst_syntax_node *node)
{
    uint64_t parts[] = {node->key, node->head.meaning, node->value.meaning, node->metadata.meaning};
    return sst_hash_bytes(parts, sizeof parts) | 1;
}

// Makes a node findable, once its keys and its meaning are set. Returns its group.
static sst_syntax_group *end_node(syntax_builder *builder, open_block *within,
                                  sst_syntax_node *node)
{
    sst_syntax *syntax = builder->syntax;
    uint64_t block = SST_KEY(within->block);

    // Of statements that set the same thing, the last counts, so the last gets the plain key.
    sst_word *place = sst_map_at(&syntax->nodes, block, node->key);
    sst_syntax_node *earlier = place->pointer;
    place->pointer = node;
    if (earlier) {
        // The same map counts each key's repeats, under an address that no block has.
        uint64_t *repeats = &sst_map_at(&syntax->nodes, block + 1, node->key)->number;
        earlier->key = sst_hash_pair(node->key, ++*repeats);
        sst_map_at(&syntax->nodes, block, earlier->key)->pointer = earlier;
    }

    place = sst_map_at(&syntax->groups, block, node->group_key);
    if (!place->pointer) {
        place->pointer = SST_NEW(&syntax->arena, sst_syntax_group, 1);
    }
    sst_syntax_group *group = place->pointer;

    // A sum does not depend on the order.
    group->meaning += node->meaning;
    within->meaning += node->meaning;

    // A statement that a later one replaces entirely means nothing.
    bool replaces = earlier && node->value.meaning && !node->value.block;
    if (replaces && !earlier->metadata.meaning) {
        group->meaning -= earlier->meaning;
        within->meaning -= earlier->meaning;
        earlier->meaning = 0;
    }
    return group;
}

// ---- Time samples, which the outline of a layer does not list ----

typedef struct {
    syntax_builder *builder;
    open_block *within;
    sst_value kind;
} sample_context;

// time `:` opinion
static bool add_sample(sst_usda_reader *reader, void *user)
{
    const sample_context *samples = user;
    syntax_builder *builder = samples->builder;
    uint32_t begin = offset_of(reader, reader->at);
    sst_sample sample;
    if (!sst_read_real(reader, &sample.time)) {
        return false;
    }

    uint32_t time_end = offset_of(reader, reader->at);
    if (!sst_read_mark(reader, ':')) {
        return false;
    }

    uint32_t value_begin = offset_of(reader, reader->at);
    if (!sst_read_opinion(reader, samples->kind, &sample.value)) {
        return false;
    }

    uint32_t end = offset_of(reader, reader->at);

    sst_syntax_node *node = begin_node(builder, samples->within, (sst_span){begin, end});
    node->kind = SST_SYNTAX_SAMPLE;
    node->field = sst_arena_text(&builder->syntax->arena, builder->text + begin, time_end - begin);
    node->key = node->group_key = sst_hash_bytes(&sample.time, sizeof sample.time);
    node->head.text = slice(builder, begin, value_begin);
    node->value.text = slice(builder, value_begin, end);
    node->value.meaning = meaning_of_value(builder, sample.value, SST_EXPLICIT, node->value.text);
    node->meaning = meaning_of_node(node);
    end_node(builder, samples->within, node);
    return true;
}

static void read_samples(syntax_builder *builder, sst_syntax_node *node, sst_span span)
{
    sst_layer *layer = builder->syntax->document->layer;
    sst_usda_reader reader = sst_usda_reader_make(layer, NULL);
    reader.at += span.begin;
    reader.spec = (sst_spec *)node->spec;
    open_block within = begin_block(builder, node, span, span.begin + 1);

    // The same text has been read once, so this cannot fail.
    sst_read_list(&reader, "{}", add_sample,
                  &(sample_context){builder, &within, sst_value_kind(node->spec->type_name)});
    end_block(builder, &within, &node->value);
    sst_usda_reader_free(&reader);
}

// ---- Statements ----

static void add_statement(syntax_builder *builder, open_block *within, sst_value dictionary);

static void fill_block(syntax_builder *builder, open_block within, sst_value dictionary,
                       sst_syntax_part *part)
{
    while (builder->next < builder->end && builder->next->whole.begin < within.end) {
        add_statement(builder, &within, dictionary);
    }
    end_block(builder, &within, part);
}

// Gives a part its text, and the gap from `*at`, where the part before it ends. Moves `*at` on.
static void place_part(const syntax_builder *builder, sst_syntax_part *part, sst_span span,
                       uint32_t *at)
{
    part->gap = slice(builder, *at, span.begin);
    part->text = slice(builder, span.begin, span.end);
    *at = span.end;
}

static void read_metadata(syntax_builder *builder, sst_syntax_node *node, sst_span span,
                          uint32_t *at)
{
    if (span.end) {
        place_part(builder, &node->metadata, span, at);
        fill_block(builder, begin_block(builder, node, span, span.begin + 1), (sst_value){0},
                   &node->metadata);
    }
}

static void read_value(syntax_builder *builder, sst_syntax_node *node,
                       const sst_statement *statement, sst_value value, uint32_t *at)
{
    sst_span span = statement->value;
    if (!span.end) {
        return;
    }

    place_part(builder, &node->value, span, at);

    bool braced = builder->text[span.begin] == '{';
    if (node->kind == SST_SYNTAX_PRIM || (braced && has_entries(value, statement->key))) {
        fill_block(builder, begin_block(builder, node, span, span.begin + 1), value, &node->value);
    } else if (braced && value.type == SST_TYPE_SAMPLES) {
        read_samples(builder, node, span);
    } else {
        node->value.meaning = meaning_of_value(builder, value, statement->edit, node->value.text);
    }

    // A reference or a spline may hold a dictionary, whose entries are part of that one value.
    while (builder->next < builder->end && builder->next->whole.begin < span.end) {
        builder->next++;
    }
}

static sst_syntax_kind kind_of(const sst_statement *statement, const sst_syntax_node *owner)
{
    if (!statement->spec) {
        return SST_SYNTAX_ENTRY;
    }
    if (statement->spec == owner->spec) {
        return SST_SYNTAX_FIELD;
    }
    return statement->key ? SST_SYNTAX_PROPERTY : SST_SYNTAX_PRIM;
}

// Sets the keys and the field. Returns the type that the statements of its group share.
static uint64_t identify(sst_syntax_node *node, const sst_statement *statement, sst_value value)
{
    const sst_spec *spec = node->spec;
    sst_name key = statement->key;
    bool named_by_spec = node->kind == SST_SYNTAX_PRIM || node->kind == SST_SYNTAX_PROPERTY;
    if (named_by_spec) {
        node->group_key = sst_hash_pair(hash_of(spec->name), sst_family_of(spec->kind));
    } else {
        node->group_key = hash_of(key);
    }

    node->key = sst_hash_pair(node->group_key, hash_of(key) + statement->edit);

    if (node->kind == SST_SYNTAX_PRIM) {
        node->head.meaning = sst_hash_pair(hash_of(spec->type_name), spec->specifier);
        return 0;
    }
    if (node->kind == SST_SYNTAX_PROPERTY) {
        uint64_t type = sst_hash_pair(hash_of(spec->type_name), spec->uniform);
        node->head.meaning = sst_hash_pair(type, spec->custom);
        node->field = key == sst_key_default || key == sst_key_targetPaths ? NULL : key;
        return type;
    }

    if (node->kind == SST_SYNTAX_ENTRY) {
        node->head.meaning = sst_hash_pair(value.type, value.shape);
        node->field = key;
        return node->head.meaning;
    }
    node->field = sst_metadata_word(key);
    return has_entries(value, key);
}

// Only a declaration can lack its value. In any other statement the `=` is part of the head.
static uint32_t end_of_head(const sst_statement *statement)
{
    bool declaration =
        statement->head_end && (statement->declares || statement->key == sst_key_targetPaths);
    return declaration ? statement->head_end : statement->value.begin;
}

static void add_statement(syntax_builder *builder, open_block *within, sst_value dictionary)
{
    SST_ASSERT(builder->next < builder->end);
    const sst_statement *statement = builder->next++;
    sst_syntax_node *node = begin_node(builder, within, statement->whole);
    builder->syntax->is_loose |= statement->unseparated;
    node->kind = kind_of(statement, within->owner);

    sst_value value = {0};
    if (node->kind == SST_SYNTAX_ENTRY) {
        value = sst_dictionary_get(dictionary, statement->key);
    } else {
        node->spec = statement->spec;
        value = sst_value_unwrapped(sst_spec_get(node->spec, statement->key));
    }

    uint64_t type = identify(node, statement, value);

    uint32_t at = end_of_head(statement);
    node->head.text = slice(builder, statement->whole.begin, at);
    if (node->kind == SST_SYNTAX_PRIM) {
        read_metadata(builder, node, statement->metadata, &at);
        read_value(builder, node, statement, value, &at);
    } else {
        read_value(builder, node, statement, value, &at);
        read_metadata(builder, node, statement->metadata, &at);
    }

    // A bare declaration adds nothing where other statements give the property a field.
    bool bare = !statement->value.end && !node->metadata.meaning;
    node->meaning = bare && node->spec->fields ? 0 : meaning_of_node(node);
    sst_syntax_group *group = end_node(builder, within, node);
    group->type = type;
    if (value.shape == SST_LIST_OP && statement->value.end) {
        group->sets_list |= statement->edit == SST_EXPLICIT;
        group->edits_list |= statement->edit != SST_EXPLICIT;
    }
}

static int compare_starts(const void *a, const void *b)
{
    uint32_t first = ((const sst_statement *)a)->whole.begin;
    uint32_t second = ((const sst_statement *)b)->whole.begin;
    return (first > second) - (first < second);
}

static void read_root(syntax_builder *builder)
{
    const sst_statement *statement = builder->next++;
    sst_syntax_node *root = builder->syntax->root =
        SST_NEW(&builder->syntax->arena, sst_syntax_node, 1);
    uint32_t size = (uint32_t)builder->syntax->document->text.count;
    uint32_t at = statement->head_end;
    root->kind = SST_SYNTAX_PRIM;
    root->spec = statement->spec;
    root->whole = slice(builder, 0, size);
    root->head.text = slice(builder, 0, at);
    root->head.meaning = sst_hash_bytes(builder->text, at);
    read_metadata(builder, root, statement->metadata, &at);

    sst_span body = {at, size};
    place_part(builder, &root->value, body, &at);
    fill_block(builder, begin_block(builder, root, body, body.begin), (sst_value){0}, &root->value);
    root->meaning = meaning_of_node(root);
}

bool sst_syntax_open(sst_syntax *syntax, const sst_text *text)
{
    *syntax = (sst_syntax){0};
    if (sst_document_from_text("", text, (sst_sink){0}, true, &syntax->document)) {
        return false;
    }

    syntax->line_end = syntax->document->line_end;

    sst_outline *outline = &syntax->document->outline;
    sst_sort(outline->items, outline->count, sizeof *outline->items, compare_starts);
    syntax_builder builder = {.syntax = syntax,
                              .text = syntax->document->text.items,
                              .next = outline->items,
                              .end = outline->items + outline->count};
    read_root(&builder);
    sst_output_discard(&builder.printed);
    return true;
}

void sst_syntax_close(sst_syntax *syntax)
{
    sst_document_close(syntax->document);
    sst_map_free(&syntax->nodes);
    sst_map_free(&syntax->groups);
    sst_arena_free(&syntax->arena);
    *syntax = (sst_syntax){0};
}

const sst_syntax_node *sst_syntax_find(const sst_syntax *syntax, const sst_syntax_block *block,
                                       uint64_t key)
{
    return block ? sst_map_get(&syntax->nodes, SST_KEY(block), key).constant : NULL;
}

const sst_syntax_group *sst_syntax_find_group(const sst_syntax *syntax,
                                              const sst_syntax_block *block, uint64_t key)
{
    return block ? sst_map_get(&syntax->groups, SST_KEY(block), key).constant : NULL;
}

const char *sst_syntax_path(const sst_syntax *syntax, const sst_syntax_node *node)
{
    sst_context *context = syntax->document->context;
    return sst_path_text(context, sst_spec_path(context, node->spec));
}

void sst_syntax_print_field(sst_text *text, const sst_syntax_node *node)
{
    if (node->kind == SST_SYNTAX_ENTRY || node->kind == SST_SYNTAX_SAMPLE) {
        sst_syntax_print_field(text, node->parent);
        sst_text_add(text, ":");
    }
    sst_text_add(text, node->field ? node->field : "");
}

uint64_t sst_syntax_comments(sst_slice text)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char letter = (unsigned char)text.bytes[i];
        if (!isspace(letter) && !strchr(";,={}()", letter)) {
            hash = sst_hash_pair(hash, letter) | 1;
        }
    }
    return hash;
}
