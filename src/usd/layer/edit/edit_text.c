// Putting text in and taking it out as its author would have: with the file's own line ends and
// indentation, and with each comment left on its line.
#include "usd/layer/edit/editor.h"

const sst_statement *sst_edit_find(const sst_document *document, const sst_spec *spec,
                                   sst_statement_test *wanted, const void *user)
{
    for (size_t i = document->outline.count; i-- > 0;) {
        const sst_statement *it = &document->outline.items[i];
        if ((!spec || it->spec == spec) && (!wanted || wanted(it, user))) {
            return it;
        }
    }
    return NULL;
}

static bool declares(const sst_statement *statement, const void *with_metadata)
{
    return statement->declares && (!with_metadata || statement->metadata.end);
}

const sst_statement *sst_edit_declaration(const sst_document *document, const sst_spec *spec)
{
    const sst_statement *best = sst_edit_find(document, spec, declares, document);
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

// One level, as the first indented statement has it.
static const char *indent_step(sst_document *document)
{
    for (size_t i = 0; i < document->outline.count; i++) {
        const sst_statement *it = &document->outline.items[i];
        const sst_spec *spec = it->spec;
        if (spec && spec->parent && spec->parent->parent && it->declares &&
            starts_line(document, it->whole.begin)) {
            const char *own = indent_at(document, it->whole.begin);
            const char *outer = indent_at(document, spec->parent->offset);
            if (sst_starts_with(own, outer) && own[strlen(outer)]) {
                return own + strlen(outer);
            }
        }
    }
    return "    ";
}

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
        } else {
            sst_text_add(out, *text == '\t' ? indent_step(document) : (char[]){*text, '\0'});
        }
    }
}

// `before` and `text` are laid out at `indent`, and `after` at `outer`.
typedef struct {
    const char *before, *text, *value, *after, *indent, *outer;
} insertion;

static void insert(sst_document *document, uint32_t offset, insertion it)
{
    sst_text out = {0};
    lay_out(document, &out, it.indent, it.before);
    lay_out(document, &out, it.indent, it.text);
    sst_text_add(&out, it.value ? it.value : "");
    lay_out(document, &out, it.outer, it.after ? it.after : "");
    sst_edit_replace(document, (sst_span){offset, offset}, sst_text_string(&out));
    free(out.items);
}

void sst_edit_add_statement(sst_document *document, sst_span block, const sst_statement *sibling,
                            const char *text, const char *value)
{
    uint32_t after = sibling ? sibling->whole.end : block.begin + 1;
    uint32_t end = end_of_line(document, after);
    bool aligned = sibling && line_start(document, sibling->whole.begin) > block.begin;
    insertion it = {"\n", text, value, .outer = indent_at(document, block.begin),
                    .indent = aligned ? indent_at(document, sibling->whole.begin)
                                      : deeper(document, block.begin)};
    if (!end && sibling) {
        it.before = "; ";
    } else if (!end) {
        it.after = "\n";
    }
    insert(document, end ? end : after, it);
}

void sst_edit_add_block(sst_document *document, const sst_spec *parent, const char *text)
{
    if (parent->kind == SST_SPEC_ROOT) {
        uint32_t end = (uint32_t)document->text.count;
        bool ended = document->text.items[end - 1] == '\n';
        insert(document, end, (insertion){ended ? "\n" : "\n\n", text, NULL, "\n", "", ""});
        return;
    }

    sst_span body = sst_edit_declaration(document, parent)->value;
    uint32_t close = body.end - 1;
    bool empty = skip(document, body.begin + 1, " \t\r\n") == close;
    insertion it = {empty || parent->kind == SST_SPEC_VARIANT_SET ? "\n" : "\n\n", text,
                    .indent = deeper(document, close), .outer = indent_at(document, close)};
    if (starts_line(document, close)) {
        close = line_start(document, close) - 1;
        close -= document->text.items[close - 1] == '\r';
    } else {
        it.after = "\n";
    }
    insert(document, close, it);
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
    insert(document, property ? declaration->whole.end : declaration->head_end,
           (insertion){root ? "\n(\n\t" : " (\n\t", text, value, "\n)", indent, indent});
}

void sst_edit_add_item(sst_document *document, const sst_statement *statement, const char *item)
{
    sst_span value = statement->value;
    sst_span last = statement->last_item;
    const char *text = document->text.items;
    if (text[value.begin] == 'N') {
        sst_edit_replace(document, value, sst_arena_format(&document->scratch, "[%s]", item));
    } else if (text[value.begin] != '[') {
        insert(document, value.end, (insertion){", ", "", item, "]", "", ""});
        sst_edit_replace(document, (sst_span){value.begin, value.begin}, "[");
    } else if (last.begin < value.begin) {
        sst_edit_replace(document, (sst_span){value.begin + 1, value.begin + 1}, item);
    } else if (starts_line(document, last.begin) && end_of_line(document, last.end)) {
        bool has_comma = text[skip(document, last.end, " \t")] == ',';
        insert(
            document, end_of_line(document, last.end),
            (insertion){"\n", "", item, has_comma ? "," : "", indent_at(document, last.begin), ""});
        sst_edit_replace(document, (sst_span){last.end, last.end}, has_comma ? "" : ",");
    } else {
        insert(document, last.end, (insertion){", ", "", item, NULL, "", ""});
    }
}

void sst_edit_remove(sst_document *document, const sst_statement *statement)
{
    const char *text = document->text.items;
    sst_span span = statement->whole;
    span.end = skip(document, span.end, " \t");
    span.end = text[span.end] == ';' ? skip(document, span.end + 1, " \t") : span.end;
    uint32_t line_end = span.end + (text[span.end] == '\r');
    if (starts_line(document, span.begin) && text[line_end] == '\n') {
        span = (sst_span){line_start(document, span.begin), line_end + 1};
    }
    sst_edit_replace(document, span, "");
}
