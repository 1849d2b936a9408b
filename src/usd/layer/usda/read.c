// The structure of a usda file: its header, prims, variants and properties.
#include "base/file.h"
#include "base/unicode.h"
#include "usd/layer/rules.h"
#include "usd/layer/usda/reader.h"

enum { NEWEST_MINOR_VERSION = 2 };

const char *const sst_specifier_words[] = {"def", "over", "class"};

static bool read_contents(sst_usda_reader *reader);

// path, which names a prim or a property; pushed on the stack.
static bool read_target(sst_usda_reader *reader, void *user)
{
    (void)user;
    const char *start = reader->at;
    const sst_path *path;
    if (!sst_read_path(reader, SST_FROM_PRIM, &path)) {
        return false;
    }
    sst_text_append(&reader->stack, (const void *)&path, sizeof path);

    if (path && path->in_variant) {
        return sst_read_fail(reader, start, "this path may not lead into a variant");
    }
    return (path && (path->kind == SST_PATH_PRIM || path->kind == SST_PATH_PROPERTY)) ||
           sst_read_fail(reader, start, "this path must name a prim or a property");
}

// name, of the property that becomes the spec being read. A property may be declared in several
// statements, which must agree.
static bool enter_property(sst_usda_reader *reader, const sst_spec *declared,
                           sst_statement *statement)
{
    const char *start = reader->at;
    reader->at = sst_skip_property_name(start);
    if (reader->at == start) {
        return sst_read_expected(reader, "the name of a property");
    }

    statement->head_end = offset_of(reader, reader->at);
    skip_blanks(reader);
    sst_name name = sst_intern_text(reader->context->names, start,
                                    statement->head_end - offset_of(reader, start));
    sst_spec *spec = sst_spec_find(reader->spec, SST_PROPERTIES, name);
    if (!spec) {
        spec = sst_spec_add(reader->layer, reader->spec, declared->kind, name);
        spec->offset = statement->whole.begin;
        spec->type_name = declared->type_name;
        spec->uniform = declared->uniform;
    }

    statement->spec = reader->spec = spec;
    spec->custom |= declared->custom;
    if (spec->kind == SST_SPEC_RELATIONSHIP) {
        spec->uniform = declared->uniform;
    }
    if (spec->kind == declared->kind && spec->type_name == declared->type_name &&
        spec->uniform == declared->uniform) {
        return true;
    }

    const char *statement_start = reader->text + statement->whole.begin;
    unsigned line = sst_source_line(&reader->layer->source, spec->offset);
    if (spec->kind == SST_SPEC_RELATIONSHIP) {
        return sst_read_fail(reader, statement_start, "line %u declares this as 'rel'", line);
    }
    return sst_read_fail(reader, statement_start, "line %u declares this as '%s%s'", line,
                         spec->uniform ? "uniform " : "", spec->type_name);
}

// `AnimationBlock` | path | opinion
static bool read_default(sst_usda_reader *reader, sst_value kind, sst_value *value)
{
    if (take_word(reader, "AnimationBlock")) {
        *value = (sst_value){.type = SST_TYPE_ANIMATION_BLOCK};
        return true;
    }
    if (*reader->at != '<') {
        return sst_read_opinion(reader, kind, value);
    }

    const sst_path *path = NULL;
    bool fine = sst_read_path(reader, SST_FROM_PRIM, &path);
    *value = sst_value_of(reader->arena, SST_TYPE_PATH, (const void *)&path);
    return fine;
}

// targets | default | samples | spline, as the statement's key calls for.
static bool read_field_value(sst_usda_reader *reader, sst_statement *statement, sst_value kind)
{
    sst_name key = statement->key;
    if (key == sst_key_targetPaths || key == sst_key_connectionPaths) {
        return sst_read_list_op(reader, statement, SST_TYPE_PATH, read_target);
    }

    sst_value value;
    bool fine;
    if (key == sst_key_default) {
        fine = read_default(reader, kind, &value);
    } else if (key == sst_key_timeSamples) {
        fine = sst_read_samples(reader, kind, &value);
    } else {
        fine = sst_read_spline(reader, kind, &value);
    }
    return fine && sst_read_assign(reader, statement, value);
}

// `=` field_value
static bool read_assignment(sst_usda_reader *reader, sst_statement *statement, sst_value kind)
{
    if (!sst_read_mark(reader, '=')) {
        return false;
    }

    statement->value.begin = offset_of(reader, reader->at);
    bool fine = read_field_value(reader, statement, kind);
    statement->value.end = offset_of(reader, reader->at);
    return fine;
}

// assignment? metadata?
static bool read_declaration(sst_usda_reader *reader, sst_statement *statement, sst_value kind)
{
    if (*reader->at == '=' && !read_assignment(reader, statement, kind)) {
        return false;
    }
    skip_blanks(reader);

    // A statement that edits a list cannot have metadata.
    statement->declares = statement->edit == SST_EXPLICIT;
    if (statement->declares && *reader->at == '(') {
        return sst_read_metadata(reader, &statement->metadata);
    }
    return true;
}

// (`uniform` | `config`)? type name (declaration | `.` suffix assignment)
// suffix: `connect` | `timeSamples` | `spline`
static bool read_attribute(sst_usda_reader *reader, sst_spec *declared, sst_statement *statement)
{
    static const char *const words[] = {"connect", "timeSamples", "spline"};
    static const sst_name keys[] = {sst_key_connectionPaths, sst_key_timeSamples, sst_key_spline};

    sst_value kind;
    declared->uniform = take_word(reader, "uniform") || take_word(reader, "config");
    skip_blanks(reader);
    if (!sst_read_type(reader, &declared->type_name, &kind) ||
        !enter_property(reader, declared, statement)) {
        return false;
    }

    bool edited = statement->edit != SST_EXPLICIT;
    if (!take(reader, '.')) {
        statement->key = sst_key_default;
        if (edited) {
            return sst_read_expected(reader, "'.connect', since a value cannot be list-edited");
        }
        return read_declaration(reader, statement, kind);
    }

    skip_blanks(reader);
    size_t allowed = edited ? 1 : SST_COUNT(words);
    size_t word = sst_read_choice(reader, words, allowed);
    if (word == allowed) {
        return sst_read_expected(reader, edited ? "connect" : "connect, timeSamples or spline");
    }
    statement->key = keys[word];
    return read_assignment(reader, statement, kind);
}

// name (declaration | `.default` assignment | `[` path `]`); the last two forms are obsolete.
static bool read_relationship(sst_usda_reader *reader, const sst_spec *declared,
                              sst_statement *statement)
{
    skip_blanks(reader);
    if (!enter_property(reader, declared, statement)) {
        return false;
    }

    statement->key = sst_key_targetPaths;
    if (statement->edit == SST_EXPLICIT && take_word(reader, ".default")) {
        statement->key = sst_key_default;
        return read_assignment(reader, statement, (sst_value){.type = SST_TYPE_OPAQUE});
    }
    if (statement->edit == SST_EXPLICIT && *reader->at == '[') {
        const sst_path *unused;
        sst_read_report(reader, &sst_rule_lost_opinion, reader->at,
                        "a target is set with '=', not in [ ]");
        return sst_read_mark(reader, '[') && sst_read_path(reader, SST_FROM_PRIM, &unused) &&
               sst_read_mark(reader, ']');
    }
    return read_declaration(reader, statement, (sst_value){0});
}

// `=` names, after `reorder` and what is reordered.
static bool read_order(sst_usda_reader *reader, sst_statement *statement, sst_name key)
{
    statement->key = key;
    statement->edit = SST_EXPLICIT;
    if (!sst_read_mark(reader, '=')) {
        return false;
    }

    sst_items names;
    statement->value.begin = offset_of(reader, reader->at);
    bool fine = sst_read_names(reader, &names);
    statement->value.end = offset_of(reader, reader->at);

    sst_value order = {
        .type = SST_TYPE_TOKEN, .shape = SST_LIST, .count = names.count, .data = names.items};
    return fine && sst_read_assign(reader, statement, order);
}

// `custom`? (`varying`? `rel` relationship | attribute)
static bool read_property(sst_usda_reader *reader, sst_statement *statement)
{
    sst_spec declared = {.kind = SST_SPEC_ATTRIBUTE, .custom = take_word(reader, "custom")};
    skip_blanks(reader);
    bool varying = take_word(reader, "varying");
    skip_blanks(reader);

    if (take_word(reader, "rel")) {
        declared.kind = SST_SPEC_RELATIONSHIP;
        declared.uniform = !varying;
        return read_relationship(reader, &declared, statement);
    }
    if (varying) {
        return sst_read_expected(reader, "rel after varying");
    }
    return read_attribute(reader, &declared, statement);
}

// `reorder` (`nameChildren` | `properties`) order | list_edit? property
static bool read_property_or_order(sst_usda_reader *reader)
{
    sst_spec *owner = reader->spec;
    sst_statement statement = {.spec = owner, .whole.begin = offset_of(reader, reader->at)};
    statement.edit = (uint8_t)sst_read_list_edit(reader);

    bool fine;
    if (statement.edit == SST_REORDER && take_word(reader, "nameChildren")) {
        fine = read_order(reader, &statement, sst_key_primOrder);
    } else if (statement.edit == SST_REORDER && take_word(reader, "properties")) {
        fine = read_order(reader, &statement, sst_key_propertyOrder);
    } else {
        fine = read_property(reader, &statement);
    }

    close_statement(reader, &statement);
    reader->spec = owner;
    return fine;
}

// metadata? `{` contents `}`, for a prim or a variant.
static bool read_body(sst_usda_reader *reader, sst_spec *spec, const char *start)
{
    sst_spec *outer = reader->spec;
    sst_statement statement = {.spec = spec,
                               .declares = true,
                               .whole.begin = offset_of(reader, start),
                               .head_end = offset_of(reader, reader->at)};
    spec->offset = statement.whole.begin;
    reader->spec = spec;

    skip_lines(reader);
    if (*reader->at == '(' && !sst_read_metadata(reader, &statement.metadata)) {
        return false;
    }

    skip_lines(reader);
    statement.value.begin = offset_of(reader, reader->at);
    if (!take(reader, '{')) {
        return sst_read_expected(reader, "'{'");
    }
    if (!sst_read_descend(reader) || !read_contents(reader)) {
        return false;
    }

    statement.value.end = offset_of(reader, reader->at);
    close_statement(reader, &statement);
    reader->depth--;
    reader->spec = outer;
    return true;
}

// identifier (`.` identifier)*
static bool read_prim_type(sst_usda_reader *reader, sst_name *type_name)
{
    *type_name = sst_read_identifier(reader);
    const char *end = reader->at;
    for (skip_blanks(reader); *type_name && take(reader, '.'); skip_blanks(reader)) {
        skip_blanks(reader);
        sst_name part = sst_read_identifier(reader);
        end = reader->at;
        if (part) {
            reader->scratch.count = 0;
            sst_text_format(&reader->scratch, "%.255s.%s", *type_name, part);
            *type_name = sst_name_of(reader->context, reader->scratch.items);
        } else {
            *type_name = NULL;
        }
    }

    if (!*type_name) {
        return sst_read_expected(reader, "a prim type, or the prim's name in quotes");
    }
    if (reader->at == end) {
        return sst_read_expected(reader, "a space, and the prim's name in quotes");
    }
    return true;
}

// type? string body, after the specifier.
static bool read_prim(sst_usda_reader *reader, const char *start, size_t specifier)
{
    const char *after_word = reader->at;
    sst_name type_name = NULL;
    sst_name name;
    skip_blanks(reader);
    if (reader->at == after_word) {
        return sst_read_expected(reader, "a space, and the prim's type or name");
    }
    if (!at_string(reader) && !read_prim_type(reader, &type_name)) {
        return false;
    }

    const char *name_start = reader->at;
    if (!sst_read_string(reader, &name)) {
        return false;
    }
    if (!sst_is_identifier(name)) {
        return sst_read_fail(reader, name_start,
                             "'%s' is not a valid prim name: use letters, digits and _, and do "
                             "not start with a digit",
                             name);
    }

    const sst_spec *earlier = sst_spec_find(reader->spec, SST_CHILDREN, name);
    if (earlier) {
        return sst_read_fail(reader, name_start, "'%s' is already there, on line %u", name,
                             sst_source_line(&reader->layer->source, earlier->offset));
    }

    sst_spec *prim = sst_spec_add(reader->layer, reader->spec, SST_SPEC_PRIM, name);
    prim->specifier = (uint8_t)specifier;
    prim->type_name = type_name;
    return read_body(reader, prim, start);
}

// string, which names a variant set or variant. Returns its spec, which an earlier statement may
// have made; NULL after an error.
static sst_spec *read_variant_name(sst_usda_reader *reader, sst_spec_kind kind)
{
    const char *start = reader->at;
    sst_name name;
    if (!sst_read_string(reader, &name)) {
        return NULL;
    }
    if (!*name || *sst_skip_variant_name(name)) {
        sst_read_fail(reader, start,
                      "'%s' is not a valid name here: use letters, digits, _, - and |", name);
        return NULL;
    }

    sst_spec *spec = sst_spec_find(reader->spec, sst_family_of(kind), name);
    return spec ? spec : sst_spec_add(reader->layer, reader->spec, kind, name);
}

// string `=` `{` (string body)* `}`, after `variantSet`.
static bool read_variant_set(sst_usda_reader *reader, const char *start)
{
    sst_spec *owner = reader->spec;
    skip_blanks(reader);
    sst_spec *set = read_variant_name(reader, SST_SPEC_VARIANT_SET);
    sst_statement statement = {
        .spec = set, .declares = true, .whole.begin = offset_of(reader, start)};
    if (!set || !sst_read_mark(reader, '=')) {
        return false;
    }

    set->offset = statement.whole.begin;
    reader->spec = set;
    skip_lines(reader);
    statement.value.begin = offset_of(reader, reader->at);
    if (!take(reader, '{')) {
        return sst_read_expected(reader, "'{'");
    }

    for (skip_lines(reader); !take(reader, '}'); skip_lines(reader)) {
        const char *variant_start = reader->at;
        if (!at_string(reader)) {
            return sst_read_expected(reader, "a variant's name in quotes, or '}'");
        }
        sst_spec *variant = read_variant_name(reader, SST_SPEC_VARIANT);
        if (!variant || !read_body(reader, variant, variant_start)) {
            return false;
        }
    }

    statement.value.end = offset_of(reader, reader->at);
    close_statement(reader, &statement);
    reader->spec = owner;
    return true;
}

// A property ends with a line end or `;`, and a prim or variant set with a line end.
static bool read_separator(sst_usda_reader *reader, bool property)
{
    skip_rest(reader);
    if (at_line_end(reader) || reader->at == reader->end || (property && take(reader, ';'))) {
        return true;
    }

    // Where what follows is plainly the next statement or the end of the body, only the separator
    // is missing.
    const char *wanted = property ? "a new line or ';'" : "a new line";
    if (*reader->at == '}' || (!property && sst_skip_identifier(reader->at) != reader->at)) {
        return sst_read_unseparated(reader, wanted);
    }
    return sst_read_expected(reader, wanted);
}

// (specifier prim | `variantSet` variant_set | property_or_order)* `}`
static bool read_contents(sst_usda_reader *reader)
{
    for (skip_lines(reader); !take(reader, '}'); skip_lines(reader)) {
        const char *start = reader->at;
        if (start == reader->end) {
            return sst_read_fail(reader, start, "expected '}' to close '%s' from line %u",
                                 reader->spec->name,
                                 sst_source_line(&reader->layer->source, reader->spec->offset));
        }

        size_t specifier = sst_read_choice(reader, sst_specifier_words, SST_SPECIFIERS);
        bool fine;
        if (specifier < SST_SPECIFIERS) {
            fine = read_prim(reader, start, specifier) && read_separator(reader, false);
        } else if (take_word(reader, "variantSet")) {
            fine = read_variant_set(reader, start) && read_separator(reader, false);
        } else {
            fine = read_property_or_order(reader) && read_separator(reader, true);
        }
        if (!fine) {
            return false;
        }
    }
    return true;
}

// The message for a file that lacks the header of a layer.
static const char *what_it_is_instead(const sst_usda_reader *reader)
{
    static const char *const programs[] = {".rhai", ".py", ".btxml", ".fmu", ".mo"};
    for (size_t i = 0; i < SST_COUNT(programs); i++) {
        if (sst_has_extension(reader->layer->source.name, programs[i])) {
            return "this is a program, not a USD layer; give a scene that names it as a prim's "
                   "info:sourceAsset";
        }
    }
    return reader->at == reader->end ? "the file is empty" : "this is not a USD layer";
}

// `#usda ` major `.` minor, and anything up to the end of the line.
static bool read_header(sst_usda_reader *reader)
{
    size_t mark = sst_byte_order_mark(reader->at);
    if (mark) {
        reader->at += mark;
        sst_read_report(reader, &sst_rule_byte_order_mark, reader->at,
                        "the file starts with a byte order mark, so OpenUSD will not open it");
    }

    const char *start = reader->at;
    if (!sst_starts_with(start, "#usda ")) {
        return sst_read_report(reader, &sst_rule_not_usd, start, "%s", what_it_is_instead(reader));
    }

    char *rest;
    long major = strtol(start + strlen("#usda "), &rest, 10);
    bool has_minor = rest[0] == '.' && rest[1] >= '0' && rest[1] <= '9';
    long minor = has_minor ? strtol(rest + 1, NULL, 10) : -1;
    if (major != 1 || minor < 0 || minor > NEWEST_MINOR_VERSION) {
        return sst_read_report(reader, &sst_rule_not_usd, start,
                               "only usda 1.0 to 1.%d can be read", NEWEST_MINOR_VERSION);
    }

    reader->at += strcspn(start, "\r\n");

    // Where lines end with a carriage return alone, a comment would run to the end of the file.
    const char *next = reader->at + strspn(reader->at, "\r");
    if (next != reader->at && next != reader->end && *next != '\n') {
        return sst_read_report(
            reader, &sst_rule_encoding, reader->at,
            "the lines end with a carriage return alone; save the file with LF or CRLF");
    }
    return true;
}

// header metadata? (specifier prim | `reorder` `rootPrims` order)*
static bool read_layer(sst_usda_reader *reader)
{
    sst_statement root = {.spec = reader->spec, .declares = true};
    if (!read_header(reader)) {
        return false;
    }

    root.head_end = offset_of(reader, reader->at);
    skip_lines(reader);
    if (*reader->at == '(' && !sst_read_metadata(reader, &root.metadata)) {
        return false;
    }
    close_statement(reader, &root);

    for (skip_lines(reader); reader->at < reader->end; skip_lines(reader)) {
        const char *start = reader->at;
        size_t specifier = sst_read_choice(reader, sst_specifier_words, SST_SPECIFIERS);
        bool is_prim = specifier < SST_SPECIFIERS;
        bool fine;
        if (is_prim) {
            fine = read_prim(reader, start, specifier);
        } else if (sst_read_list_edit(reader) == SST_REORDER && take_word(reader, "rootPrims")) {
            sst_statement order = {.spec = reader->spec, .whole.begin = offset_of(reader, start)};
            fine = read_order(reader, &order, sst_key_primOrder);
            close_statement(reader, &order);
        } else {
            reader->at = start;
            fine = sst_read_expected(reader, "def, over or class");
        }
        if (!fine || !read_separator(reader, !is_prim)) {
            return false;
        }
    }
    return true;
}

bool sst_usda_read(sst_layer *layer, sst_outline *outline)
{
    sst_usda_reader reader = sst_usda_reader_make(layer, outline);
    bool fine;
    if (layer->source.size < UINT32_MAX) {
        fine = read_layer(&reader);
    } else {
        fine = sst_read_report(&reader, &sst_rule_limit, reader.text, "the text is over 4 GiB");
    }
    sst_usda_reader_free(&reader);
    return fine;
}
