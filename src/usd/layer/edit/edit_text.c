// Putting text in and taking it out as its author would have: with the file's own line ends and
// indentation, and with each comment left on its line.
#include "base/assert.h"
#include "usd/layer/edit/editor.h"

const sst_statement *sst_edit_find(const sst_document *document, const sst_spec *spec,
                                   sst_statement_test *wanted, const void *user)
{
    for (size_t i = document->outline.count; i-- > 0;) {
        const sst_statement *statement = &document->outline.items[i];
        if ((!spec || statement->spec == spec) && (!wanted || wanted(statement, user))) {
            return statement;
        }
    }
    return NULL;
}

static bool declares(const sst_statement *statement, const void *user)
{
    (void)user;
    return statement->declares;
}

static bool declares_with_metadata(const sst_statement *statement, const void *user)
{
    (void)user;
    return statement->declares && statement->metadata.end;
}

const sst_statement *sst_edit_declaration(const sst_document *document, const sst_spec *spec)
{
    const sst_statement *best = sst_edit_find(document, spec, declares_with_metadata, NULL);
    return best ? best : sst_edit_find(document, spec, declares, NULL);
}

static bool sets_same(const sst_statement *statement, const void *model)
{
    const sst_statement *wanted = model;
    return statement->key == wanted->key && statement->edit == wanted->edit && statement->value.end;
}

const sst_statement *sst_edit_statement(const sst_document *document, const sst_spec *spec,
                                        sst_name key, sst_list_edit edit)
{
    return sst_edit_find(document, spec, sets_same,
                         &(sst_statement){.key = key, .edit = (uint8_t)edit});
}

static uint32_t line_start(const sst_document *document, uint32_t offset)
{
    while (offset && document->text.items[offset - 1] != '\n') {
        offset--;
    }
    return offset;
}

static uint32_t skip(const sst_document *document, uint32_t offset, const char *set)
{
    return offset + (uint32_t)strspn(document->text.items + offset, set);
}

static const char *indent_at(sst_document *document, uint32_t offset)
{
    uint32_t start = line_start(document, offset);
    return sst_arena_text(&document->scratch, document->text.items + start,
                          skip(document, start, " \t") - start);
}

static bool starts_line(const sst_document *document, uint32_t offset)
{
    return skip(document, line_start(document, offset), " \t") == offset;
}

// Where the line ends, if only a separator and a comment follow `offset` on it; otherwise 0.
static uint32_t end_of_line(const sst_document *document, uint32_t offset)
{
    offset = skip(document, offset, " \t;,");
    const char *rest = document->text.items + offset;
    size_t length = strcspn(rest, "\r\n");
    return !length || *rest == '#' || sst_starts_with(rest, "//") ? offset + (uint32_t)length : 0;
}

// One level of indentation, as the first indented statement has it; by default, four spaces.
static const char *indent_step(sst_document *document)
{
    for (size_t i = 0; i < document->outline.count; i++) {
        const sst_statement *statement = &document->outline.items[i];
        const sst_spec *spec = statement->spec;
        if (spec && spec->parent && spec->parent->parent && statement->declares &&
            starts_line(document, statement->whole.begin)) {
            const char *own = indent_at(document, statement->whole.begin);
            const char *outer = indent_at(document, spec->parent->offset);
            if (sst_starts_with(own, outer) && own[strlen(outer)]) {
                return own + strlen(outer);
            }
        }
    }
    return "    ";
}

// The indentation of the line at `offset`, and one level more.
static const char *deeper(sst_document *document, uint32_t offset)
{
    return sst_arena_format(&document->scratch, "%s%s", indent_at(document, offset),
                            indent_step(document));
}

static void lay_out(sst_document *document, sst_text *out, const char *indent, const char *text)
{
    for (; *text; text++) {
        if (*text == '\n') {
            sst_text_format(out, "%s%s", document->line_end, text[1] == '\n' ? "" : indent);
        } else if (*text == '\t') {
            sst_text_add(out, indent_step(document));
        } else {
            sst_text_append(out, text, 1);
        }
    }
}

// New text, in four parts that follow each other. A part or an indentation may be left NULL.
typedef struct {
    const char *before, *text; // Laid out at `indent`.
    const char *value;         // Put in as it is.
    const char *after;         // Laid out at `outer`.
    const char *indent, *outer;
} text_insertion;

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void insert(sst_document *document, uint32_t offset, text_insertion insertion)
{
    sst_text out = {0};
    lay_out(document, &out, or_empty(insertion.indent), or_empty(insertion.before));
    lay_out(document, &out, or_empty(insertion.indent), or_empty(insertion.text));
    sst_text_add(&out, or_empty(insertion.value));
    lay_out(document, &out, or_empty(insertion.outer), or_empty(insertion.after));
    sst_edit_replace(document, (sst_span){offset, offset}, sst_text_string(&out));
    free(out.items);
}

void sst_edit_add_statement(sst_document *document, sst_span block, const sst_statement *sibling,
                            const char *text, const char *value)
{
    text_insertion insertion = {
        .before = "\n", .text = text, .value = value, .outer = indent_at(document, block.begin)};
    if (sibling && line_start(document, sibling->whole.begin) > block.begin) {
        insertion.indent = indent_at(document, sibling->whole.begin);
    } else {
        insertion.indent = deeper(document, block.begin);
    }

    uint32_t after = sibling ? sibling->whole.end : block.begin + 1;
    uint32_t end = end_of_line(document, after);
    if (end) {
        insert(document, end, insertion);
        return;
    }

    // More follows on the line, so the new statement needs a separator of its own.
    if (sibling) {
        insertion.before = "; ";
    } else {
        insertion.after = "\n";
    }
    insert(document, after, insertion);
}

void sst_edit_add_block(sst_document *document, const sst_spec *parent, const char *text)
{
    if (parent->kind == SST_SPEC_ROOT) {
        uint32_t end = (uint32_t)document->text.count;
        bool ended = document->text.items[end - 1] == '\n';
        insert(document, end,
               (text_insertion){.before = ended ? "\n" : "\n\n", .text = text, .after = "\n"});
        return;
    }

    const sst_statement *declaration = sst_edit_declaration(document, parent);
    SST_ASSERT(declaration);
    sst_span body = declaration->value;
    uint32_t close = body.end - 1;
    bool empty = skip(document, body.begin + 1, " \t\r\n") == close;
    text_insertion insertion = {.before =
                                    empty || parent->kind == SST_SPEC_VARIANT_SET ? "\n" : "\n\n",
                                .text = text,
                                .indent = deeper(document, close),
                                .outer = indent_at(document, close)};

    // A closing brace on a line of its own keeps that line; any other is moved to a new one.
    if (starts_line(document, close)) {
        close = line_start(document, close) - 1;
        close -= document->text.items[close - 1] == '\r';
    } else {
        insertion.after = "\n";
    }
    insert(document, close, insertion);
}

static bool lies_within(const sst_statement *statement, const void *span)
{
    return statement->whole.begin > ((const sst_span *)span)->begin &&
           statement->whole.end < ((const sst_span *)span)->end;
}

void sst_edit_add_metadata(sst_document *document, const sst_statement *declaration,
                           const char *text, const char *value)
{
    if (declaration->metadata.end) {
        const sst_statement *last =
            sst_edit_find(document, declaration->spec, lies_within, &declaration->metadata);
        sst_edit_add_statement(document, declaration->metadata, last, text, value);
        return;
    }

    const char *indent = indent_at(document, declaration->whole.begin);
    bool root = declaration->spec->kind == SST_SPEC_ROOT;
    bool property = sst_family_of(declaration->spec->kind) == SST_PROPERTIES;
    text_insertion parenthesised = {.before = root ? "\n(\n\t" : " (\n\t",
                                    .text = text,
                                    .value = value,
                                    .after = "\n)",
                                    .indent = indent,
                                    .outer = indent};
    insert(document, property ? declaration->whole.end : declaration->head_end, parenthesised);
}

void sst_edit_add_item(sst_document *document, const sst_statement *statement, const char *item)
{
    sst_span value = statement->value;
    sst_span last = statement->last_item;
    const char *text = document->text.items;
    if (sst_starts_with(text + value.begin, "None")) {
        sst_edit_replace(document, value, sst_arena_format(&document->scratch, "[%s]", item));
    } else if (text[value.begin] != '[') {
        // The list is one item without brackets.
        insert(document, value.end, (text_insertion){.before = ", ", .value = item, .after = "]"});
        sst_edit_replace(document, (sst_span){value.begin, value.begin}, "[");
    } else if (last.begin < value.begin) {
        // The list is empty.
        sst_edit_replace(document, (sst_span){value.begin + 1, value.begin + 1}, item);
    } else if (starts_line(document, last.begin) && end_of_line(document, last.end)) {
        // The list has an item to a line, and keeps or lacks its final comma as before.
        bool has_comma = text[skip(document, last.end, " \t")] == ',';
        text_insertion line = {.before = "\n",
                               .value = item,
                               .after = has_comma ? "," : "",
                               .indent = indent_at(document, last.begin)};
        insert(document, end_of_line(document, last.end), line);
        sst_edit_replace(document, (sst_span){last.end, last.end}, has_comma ? "" : ",");
    } else {
        insert(document, last.end, (text_insertion){.before = ", ", .value = item});
    }
}

void sst_edit_remove(sst_document *document, const sst_statement *statement)
{
    const char *text = document->text.items;
    sst_span span = statement->whole;
    span.end = skip(document, span.end, " \t");
    if (text[span.end] == ';') {
        span.end = skip(document, span.end + 1, " \t");
    }

    uint32_t line_end = span.end + (text[span.end] == '\r');
    if (starts_line(document, span.begin) && text[line_end] == '\n') {
        span = (sst_span){line_start(document, span.begin), line_end + 1};
    }
    sst_edit_replace(document, span, "");
}
