// The structure of a usda file: its header, prims, variants and properties.
#include "base/file.h"
#include "base/unicode.h"
#include "usd/layer/rules.h"
#include "usd/layer/usda/reader.h"

enum { NEWEST_MINOR_VERSION = 2 };

const char *const sst_specifier_words[] = {"def", "over", "class"};

static bool read_contents(sst_usda_reader *r);

static bool read_target(sst_usda_reader *r, void *user)
{
    (void)user;
    const char *start = r->at;
    const sst_path *path;
    if (!sst_read_path(r, SST_FROM_PRIM, &path)) {
        return false;
    }
    sst_text_append(&r->stack, (const void *)&path, sizeof path);
    if (path && path->in_variant) {
        return sst_read_fail(r, start, "this path may not lead into a variant");
    }
    return (path && (path->kind == SST_PATH_PRIM || path->kind == SST_PATH_PROPERTY)) ||
           sst_read_fail(r, start, "this path must name a prim or a property");
}

// A property may be declared in several statements, which must agree.
static bool enter_property(sst_usda_reader *r, const sst_spec *declared, sst_statement *statement)
{
    const char *start = r->at;
    r->at = sst_skip_property_name(start);
    if (r->at == start) {
        return sst_read_expected(r, "the name of a property");
    }

    statement->head_end = offset_of(r, r->at);
    skip_blanks(r);
    sst_name name =
        sst_intern_text(r->context->names, start, statement->head_end - offset_of(r, start));
    sst_spec *spec = sst_spec_find(r->spec, SST_PROPERTIES, name);
    if (!spec) {
        spec = sst_spec_add(r->layer, r->spec, declared->kind, name);
        spec->offset = statement->whole.begin;
        spec->type_name = declared->type_name;
        spec->uniform = declared->uniform;
    }

    statement->spec = r->spec = spec;
    spec->custom |= declared->custom;
    spec->uniform = spec->kind == SST_SPEC_RELATIONSHIP ? declared->uniform : spec->uniform;
    if (spec->kind == declared->kind && spec->type_name == declared->type_name &&
        spec->uniform == declared->uniform) {
        return true;
    }

    bool attribute = spec->kind == SST_SPEC_ATTRIBUTE;
    return sst_read_fail(r, r->text + statement->whole.begin, "line %u declares this as '%s%s'",
                         sst_source_line(&r->layer->source, spec->offset),
                         attribute && spec->uniform ? "uniform " : "",
                         attribute ? spec->type_name : "rel");
}

static bool read_default(sst_usda_reader *r, sst_value kind, sst_value *value)
{
    if (take_word(r, "AnimationBlock")) {
        *value = (sst_value){.type = SST_TYPE_ANIMATION_BLOCK};
        return true;
    }
    if (*r->at != '<') {
        return sst_read_opinion(r, kind, value);
    }
    const sst_path *path = NULL;
    bool fine = sst_read_path(r, SST_FROM_PRIM, &path);
    *value = sst_value_of(r->arena, SST_TYPE_PATH, (const void *)&path);
    return fine;
}

// `=` and the value of the statement's field.
static bool read_assignment(sst_usda_reader *r, sst_statement *statement, sst_value kind)
{
    if (!sst_read_mark(r, '=')) {
        return false;
    }

    statement->value.begin = offset_of(r, r->at);
    sst_name key = statement->key;
    sst_value value;
    bool fine;
    if (key == sst_key_targetPaths || key == sst_key_connectionPaths) {
        fine = sst_read_list_op(r, statement, SST_TYPE_PATH, read_target);
    } else {
        fine = (key == sst_key_default       ? read_default(r, kind, &value)
                : key == sst_key_timeSamples ? sst_read_samples(r, kind, &value)
                                             : sst_read_spline(r, kind, &value)) &&
               sst_read_assign(r, statement, value);
    }
    statement->value.end = offset_of(r, r->at);
    return fine;
}

// (`=` value)? metadata?
static bool read_declaration(sst_usda_reader *r, sst_statement *statement, sst_value kind)
{
    if (*r->at == '=' && !read_assignment(r, statement, kind)) {
        return false;
    }
    skip_blanks(r);
    statement->declares = statement->edit == SST_EXPLICIT;
    return !statement->declares || *r->at != '(' || sst_read_metadata(r, &statement->metadata);
}

// (`uniform` | `config`)? type name (`.` (`connect` | `timeSamples` | `spline`) `=` ... |
// declaration)
static bool read_attribute(sst_usda_reader *r, sst_spec *declared, sst_statement *statement)
{
    static const char *const words[] = {"connect", "timeSamples", "spline"};
    static const sst_name keys[] = {sst_key_connectionPaths, sst_key_timeSamples, sst_key_spline};
    sst_value kind;
    declared->uniform = take_word(r, "uniform") || take_word(r, "config");
    skip_blanks(r);
    if (!sst_read_type(r, &declared->type_name, &kind) || !enter_property(r, declared, statement)) {
        return false;
    }

    bool edited = statement->edit != SST_EXPLICIT;
    if (!take(r, '.')) {
        statement->key = sst_key_default;
        return edited ? sst_read_expected(r, "'.connect', since a value cannot be list-edited")
                      : read_declaration(r, statement, kind);
    }

    skip_blanks(r);
    size_t allowed = edited ? 1 : SST_COUNT(words);
    size_t word = sst_read_choice(r, words, allowed);
    if (word == allowed) {
        return sst_read_expected(r, edited ? "connect" : "connect, timeSamples or spline");
    }
    statement->key = keys[word];
    return read_assignment(r, statement, kind);
}

// name (declaration | `.default` `=` path | `[` path `]`); the last two are relics.
static bool read_relationship(sst_usda_reader *r, const sst_spec *declared,
                              sst_statement *statement)
{
    skip_blanks(r);
    if (!enter_property(r, declared, statement)) {
        return false;
    }

    statement->key = sst_key_targetPaths;
    if (statement->edit == SST_EXPLICIT && take_word(r, ".default")) {
        statement->key = sst_key_default;
        return read_assignment(r, statement, (sst_value){.type = SST_TYPE_OPAQUE});
    }
    if (statement->edit == SST_EXPLICIT && *r->at == '[') {
        const sst_path *unused;
        sst_read_report(r, &sst_rule_lost_opinion, r->at, "a target is set with '=', not in [ ]");
        return sst_read_mark(r, '[') && sst_read_path(r, SST_FROM_PRIM, &unused) &&
               sst_read_mark(r, ']');
    }
    return read_declaration(r, statement, (sst_value){0});
}

// `=` names, after `reorder` and what is reordered.
static bool read_order(sst_usda_reader *r, sst_statement *statement, sst_name key)
{
    sst_items names;
    statement->key = key;
    statement->edit = SST_EXPLICIT;
    if (!sst_read_mark(r, '=')) {
        return false;
    }
    statement->value.begin = offset_of(r, r->at);
    bool fine = sst_read_names(r, &names);
    statement->value.end = offset_of(r, r->at);
    sst_value order = {
        .type = SST_TYPE_TOKEN, .shape = SST_LIST, .count = names.count, .data = names.items};
    return fine && sst_read_assign(r, statement, order);
}

static bool read_property(sst_usda_reader *r)
{
    sst_spec *owner = r->spec;
    sst_statement statement = {.spec = owner, .whole.begin = offset_of(r, r->at)};
    statement.edit = (uint8_t)sst_read_list_edit(r);
    bool fine;
    if (statement.edit == SST_REORDER && take_word(r, "nameChildren")) {
        fine = read_order(r, &statement, sst_key_primOrder);
    } else if (statement.edit == SST_REORDER && take_word(r, "properties")) {
        fine = read_order(r, &statement, sst_key_propertyOrder);
    } else {
        sst_spec declared = {.kind = SST_SPEC_ATTRIBUTE, .custom = take_word(r, "custom")};
        skip_blanks(r);
        declared.uniform = !take_word(r, "varying");
        skip_blanks(r);
        if (take_word(r, "rel")) {
            declared.kind = SST_SPEC_RELATIONSHIP;
            fine = read_relationship(r, &declared, &statement);
        } else {
            fine = declared.uniform ? read_attribute(r, &declared, &statement)
                                    : sst_read_expected(r, "rel after varying");
        }
    }
    close_statement(r, &statement);
    r->spec = owner;
    return fine;
}

// metadata? `{` contents `}`, for a prim or a variant.
static bool read_body(sst_usda_reader *r, sst_spec *spec, const char *start)
{
    sst_spec *outer = r->spec;
    sst_statement statement = {.spec = spec,
                               .declares = true,
                               .whole.begin = offset_of(r, start),
                               .head_end = offset_of(r, r->at)};
    spec->offset = statement.whole.begin;
    r->spec = spec;
    skip_lines(r);
    if (*r->at == '(' && !sst_read_metadata(r, &statement.metadata)) {
        return false;
    }

    skip_lines(r);
    statement.value.begin = offset_of(r, r->at);
    if (!take(r, '{')) {
        return sst_read_expected(r, "'{'");
    }
    if (!sst_read_descend(r) || !read_contents(r)) {
        return false;
    }

    statement.value.end = offset_of(r, r->at);
    close_statement(r, &statement);
    r->depth--;
    r->spec = outer;
    return true;
}

static bool refuse_twin(sst_usda_reader *r, const char *at, const sst_spec *twin)
{
    return sst_read_fail(r, at, "'%s' is already there, on line %u", twin->name,
                         sst_source_line(&r->layer->source, twin->offset));
}

// identifier (`.` identifier)*
static bool read_prim_type(sst_usda_reader *r, sst_name *type_name)
{
    *type_name = sst_read_identifier(r);
    const char *end = r->at;
    for (skip_blanks(r); *type_name && take(r, '.'); skip_blanks(r)) {
        skip_blanks(r);
        sst_name part = sst_read_identifier(r);
        end = r->at;
        r->scratch.count = 0;
        sst_text_format(&r->scratch, "%.255s.%s", *type_name, part ? part : "");
        *type_name = part ? sst_name_of(r->context, r->scratch.items) : NULL;
    }

    if (!*type_name || r->at == end) {
        return sst_read_expected(r, *type_name ? "a space, and the prim's name in quotes"
                                               : "a prim type, or the prim's name in quotes");
    }
    return true;
}

// type? string body, after the specifier.
static bool read_prim(sst_usda_reader *r, const char *start, size_t specifier)
{
    const char *after_word = r->at;
    sst_name type_name = NULL;
    sst_name name;
    skip_blanks(r);
    if (r->at == after_word) {
        return sst_read_expected(r, "a space, and the prim's type or name");
    }
    if (!at_string(r) && !read_prim_type(r, &type_name)) {
        return false;
    }

    const char *name_start = r->at;
    if (!sst_read_string(r, &name)) {
        return false;
    }
    if (!sst_is_identifier(name)) {
        return sst_read_fail(r, name_start,
                             "'%s' is not a valid prim name: use letters, digits and _, and do "
                             "not start with a digit",
                             name);
    }

    const sst_spec *twin = sst_spec_find(r->spec, SST_CHILDREN, name);
    if (twin) {
        return refuse_twin(r, name_start, twin);
    }

    sst_spec *prim = sst_spec_add(r->layer, r->spec, SST_SPEC_PRIM, name);
    prim->specifier = (uint8_t)specifier;
    prim->type_name = type_name;
    return read_body(r, prim, start);
}

// The name of a variant set or variant, and its spec, which an earlier statement may have made.
static sst_spec *read_variant_name(sst_usda_reader *r, sst_spec_kind kind)
{
    const char *start = r->at;
    sst_name name;
    if (!sst_read_string(r, &name)) {
        return NULL;
    }
    if (!*name || *sst_skip_variant_name(name)) {
        sst_read_fail(r, start, "'%s' is not a valid name here: use letters, digits, _, - and |",
                      name);
        return NULL;
    }
    sst_spec *spec = sst_spec_find(r->spec, sst_family_of(kind), name);
    return spec ? spec : sst_spec_add(r->layer, r->spec, kind, name);
}

// string `=` `{` (string body)* `}`, after `variantSet`.
static bool read_variant_set(sst_usda_reader *r, const char *start)
{
    sst_spec *owner = r->spec;
    skip_blanks(r);
    sst_spec *set = read_variant_name(r, SST_SPEC_VARIANT_SET);
    sst_statement statement = {.spec = set, .declares = true, .whole.begin = offset_of(r, start)};
    if (!set || !sst_read_mark(r, '=')) {
        return false;
    }

    set->offset = statement.whole.begin;
    r->spec = set;
    skip_lines(r);
    statement.value.begin = offset_of(r, r->at);
    if (!take(r, '{')) {
        return sst_read_expected(r, "'{'");
    }

    for (skip_lines(r); !take(r, '}'); skip_lines(r)) {
        const char *variant_start = r->at;
        if (!at_string(r)) {
            return sst_read_expected(r, "a variant's name in quotes, or '}'");
        }
        sst_spec *variant = read_variant_name(r, SST_SPEC_VARIANT);
        if (!variant || !read_body(r, variant, variant_start)) {
            return false;
        }
    }

    statement.value.end = offset_of(r, r->at);
    close_statement(r, &statement);
    r->spec = owner;
    return true;
}

// A property ends with a line end or `;`, and a prim or variant set with a line end.
static bool read_separator(sst_usda_reader *r, bool property)
{
    skip_rest(r);
    if (at_line_end(r) || r->at == r->end || (property && take(r, ';'))) {
        return true;
    }
    const char *wanted = property ? "a new line or ';'" : "a new line";
    if (*r->at != '}' && (property || sst_skip_identifier(r->at) == r->at)) {
        return sst_read_expected(r, wanted);
    }
    return sst_read_unseparated(r, wanted);
}

// (prim | variant set | property | order)* `}`
static bool read_contents(sst_usda_reader *r)
{
    for (skip_lines(r); !take(r, '}'); skip_lines(r)) {
        const char *start = r->at;
        if (start == r->end) {
            return sst_read_fail(r, start, "expected '}' to close '%s' from line %u", r->spec->name,
                                 sst_source_line(&r->layer->source, r->spec->offset));
        }

        size_t specifier = sst_read_choice(r, sst_specifier_words, 3);
        bool property = specifier == 3 && !take_word(r, "variantSet");
        bool fine = property        ? read_property(r)
                    : specifier < 3 ? read_prim(r, start, specifier)
                                    : read_variant_set(r, start);
        if (!fine || !read_separator(r, property)) {
            return false;
        }
    }
    return true;
}

static const char *what_it_is_instead(const sst_usda_reader *r)
{
    static const char *const programs[] = {".rhai", ".py", ".btxml", ".fmu", ".mo"};
    for (size_t i = 0; i < SST_COUNT(programs); i++) {
        if (sst_has_extension(r->layer->source.name, programs[i])) {
            return "this is a program, not a USD layer; give a scene that names it as a prim's "
                   "info:sourceAsset";
        }
    }
    return r->at == r->end ? "the file is empty" : "this is not a USD layer";
}

// `#usda ` major `.` minor, and anything up to the end of the line.
static bool read_header(sst_usda_reader *r)
{
    if (sst_starts_with(r->at, "\xef\xbb\xbf")) {
        r->at += 3;
        sst_read_report(r, &sst_rule_byte_order_mark, r->at,
                        "the file starts with a byte order mark, so OpenUSD will not open it");
    }

    const char *start = r->at;
    if (!sst_starts_with(start, "#usda ")) {
        return sst_read_report(r, &sst_rule_not_usd, start, "%s", what_it_is_instead(r));
    }

    char *rest;
    long major = strtol(start + strlen("#usda "), &rest, 10);
    long minor =
        rest[0] == '.' && rest[1] >= '0' && rest[1] <= '9' ? strtol(rest + 1, NULL, 10) : -1;
    if (major != 1 || minor < 0 || minor > NEWEST_MINOR_VERSION) {
        return sst_read_report(r, &sst_rule_not_usd, start, "only usda 1.0 to 1.%d can be read",
                               NEWEST_MINOR_VERSION);
    }

    r->at += strcspn(start, "\r\n");

    // A comment would run to the end of such a file.
    const char *next = r->at + strspn(r->at, "\r");
    return next == r->at || next == r->end || *next == '\n' ||
           sst_read_report(
               r, &sst_rule_encoding, r->at,
               "the lines end with a carriage return alone; save the file with LF or CRLF");
}

// header metadata? (prim | `reorder rootPrims` `=` names)*
static bool read_layer(sst_usda_reader *r)
{
    sst_statement root = {.spec = r->spec, .declares = true};
    if (!read_header(r)) {
        return false;
    }

    root.head_end = offset_of(r, r->at);
    skip_lines(r);
    if (*r->at == '(' && !sst_read_metadata(r, &root.metadata)) {
        return false;
    }

    close_statement(r, &root);
    for (skip_lines(r); r->at < r->end; skip_lines(r)) {
        const char *start = r->at;
        sst_statement order = {.spec = r->spec, .whole.begin = offset_of(r, start)};
        size_t specifier = sst_read_choice(r, sst_specifier_words, 3);
        bool fine;
        if (specifier < 3) {
            fine = read_prim(r, start, specifier);
        } else if (sst_read_list_edit(r) == SST_REORDER && take_word(r, "rootPrims")) {
            fine = read_order(r, &order, sst_key_primOrder);
            close_statement(r, &order);
        } else {
            r->at = start;
            fine = sst_read_expected(r, "def, over or class");
        }
        if (!fine || !read_separator(r, specifier == 3)) {
            return false;
        }
    }
    return true;
}

bool sst_usda_read(sst_layer *layer, sst_outline *outline)
{
    const char *text = layer->source.text;
    sst_usda_reader reader = {.layer = layer,
                              .context = layer->context,
                              .arena = &layer->arena,
                              .text = text,
                              .at = text,
                              .end = text + layer->source.size,
                              .spec = layer->root,
                              .outline = outline};
    bool fine = layer->source.size < UINT32_MAX
                    ? read_layer(&reader)
                    : sst_read_report(&reader, &sst_rule_limit, text, "the text is over 4 GiB");
    free(reader.stack.items);
    free(reader.scratch.items);
    sst_map_free(&reader.kinds);
    return fine;
}
