// What stands in the parentheses of a layer, prim or property: metadata and composition arcs.
#include "usd/layer/metadata.h"
#include "base/unicode.h"
#include "usd/layer/rules.h"
#include "usd/layer/usda/reader.h"

// Whether a statement with that list edit replaces something in the field's old value.
static bool loses(sst_value old, sst_list_edit edit)
{
    if (old.type == SST_TYPE_UNREGISTERED) {
        old = *(const sst_value *)old.data;
    }
    if (old.shape != SST_LIST_OP) {
        return old.type != SST_TYPE_SELECTIONS; // Variant selections are merged.
    }
    const sst_list_op *op = old.data;
    return op->is_explicit || edit == SST_EXPLICIT || op->lists[edit].count;
}

bool sst_read_assign(sst_usda_reader *reader, const sst_statement *statement, sst_value value)
{
    const char *start = reader->text + statement->whole.begin;
    size_t count = 0;
    for (const sst_field *old = reader->spec->fields; old; old = old->next, count++) {
        if (old->key == statement->key && loses(old->value, statement->edit)) {
            sst_read_report(reader, &sst_rule_lost_opinion, start,
                            "this replaces what line %u says",
                            sst_source_line(&reader->layer->source, old->offset));
        }
    }

    sst_spec_set(reader->layer, reader->spec, statement->key, value)->offset =
        statement->whole.begin;
    return count < SST_MAX_FIELDS ||
           sst_read_report(reader, &sst_rule_limit, start, "this has more than %d fields",
                           SST_MAX_FIELDS);
}

static bool assign_items(sst_usda_reader *reader, const sst_statement *statement, sst_type type,
                         sst_items items)
{
    items.offset = statement->whole.begin;
    sst_value old = sst_spec_get(reader->spec, statement->key);
    return sst_read_assign(reader, statement,
                           sst_list_op_with(reader->arena, old, type, statement->edit, items));
}

// item | `[` item,* `]`
static bool read_one_or_list(sst_usda_reader *reader, sst_item_reader *item, void *user)
{
    return *reader->at == '[' ? sst_read_list(reader, "[]", item, user) : item(reader, user);
}

static bool refuse_empty_edit(sst_usda_reader *reader, const char *at, sst_list_edit edit)
{
    return sst_read_fail(reader, at, "'%s' needs at least one item", sst_list_edit_words[edit]);
}

bool sst_read_list_op(sst_usda_reader *reader, sst_statement *statement, sst_type type,
                      sst_item_reader *item)
{
    const char *start = reader->at;
    size_t mark = reader->stack.count;
    if (!take_word(reader, "None") && !read_one_or_list(reader, item, statement)) {
        return false;
    }

    sst_items items = sst_read_pop(reader, mark, sst_types[type].size);
    if (!items.count && statement->edit != SST_EXPLICIT) {
        return refuse_empty_edit(reader, start, statement->edit);
    }
    if (sst_items_repeat(type, items)) {
        return sst_read_fail(reader, start, "this list has the same item twice");
    }
    return assign_items(reader, statement, type, items);
}

// string; pushed on the stack.
static bool read_name(sst_usda_reader *reader, void *user)
{
    (void)user;
    sst_name name = NULL;
    bool fine = sst_read_string(reader, &name);
    sst_text_append(&reader->stack, (const void *)&name, sizeof name);
    return fine;
}

bool sst_read_names(sst_usda_reader *reader, sst_items *names)
{
    const char *start = reader->at;
    size_t mark = reader->stack.count;
    bool fine = read_one_or_list(reader, read_name, NULL);
    *names = sst_read_pop(reader, mark, sizeof(sst_name));
    return fine &&
           (names->count || sst_read_fail(reader, start, "this list needs at least one name"));
}

// path, which names a prim; if `optional`, it may be the empty path.
static bool read_prim_path(sst_usda_reader *reader, sst_anchoring anchoring, bool optional,
                           const sst_path **path)
{
    const char *start = reader->at;
    if (!sst_read_path(reader, anchoring, path)) {
        return false;
    }
    if (*path && (*path)->in_variant) {
        return sst_read_fail(reader, start, "this path may not lead into a variant");
    }
    bool fits = *path ? (*path)->kind == SST_PATH_PRIM : optional;
    return fits || sst_read_fail(reader, start, "this path must name a prim");
}

// prim_path; pushed on the stack.
static bool read_class_path(sst_usda_reader *reader, void *user)
{
    (void)user;
    const sst_path *path = NULL;
    bool fine = read_prim_path(reader, SST_FROM_SPEC, false, &path);
    sst_text_append(&reader->stack, (const void *)&path, sizeof path);
    return fine;
}

typedef struct {
    sst_arc arc;
    sst_name key;
} arc_draft;

// (`offset` | `scale`) `=` number, or for a reference `customData` `=` dictionary
static bool read_arc_parameter(sst_usda_reader *reader, void *user)
{
    arc_draft *draft = user;
    if (draft->key == sst_key_references && take_word(reader, "customData")) {
        return sst_read_mark(reader, '=') && sst_read_dictionary(reader, &draft->arc.custom_data);
    }
    if (take_word(reader, "offset")) {
        return sst_read_mark(reader, '=') && sst_read_real(reader, &draft->arc.retiming.offset);
    }
    if (take_word(reader, "scale")) {
        return sst_read_mark(reader, '=') && sst_read_real(reader, &draft->arc.retiming.scale);
    }
    return sst_read_expected(reader, "offset or scale");
}

// (asset path? | path) (`(` parameters `)`)?; a sublayer has no path.
static bool read_arc(sst_usda_reader *reader, void *statement)
{
    const char *start = reader->at;
    arc_draft draft = {.arc = {.asset = sst_empty_name,
                               .retiming = SST_NO_RETIMING,
                               .offset = offset_of(reader, start)},
                       .key = ((sst_statement *)statement)->key};
    bool sublayer = draft.key == sst_key_subLayers;

    if (sublayer || *reader->at != '<') {
        if (!sst_read_asset(reader, &draft.arc.asset)) {
            return false;
        }
        if (!sublayer && !*draft.arc.asset) {
            return sst_read_fail(reader, start, "an arc within this layer is written without @@");
        }
    }

    const char *end = reader->at;
    skip_blanks(reader);
    if (!sublayer && *reader->at == '<') {
        if (!read_prim_path(reader, SST_ABSOLUTE, true, &draft.arc.prim)) {
            return false;
        }
        end = reader->at;
        skip_blanks(reader);
    }

    // The arc's text ends before any blanks, so that an edit can add an item right after it.
    if (*reader->at != '(') {
        reader->at = end;
    } else if (!sst_read_statements(reader, "()", read_arc_parameter, &draft)) {
        return false;
    }
    sst_text_append(&reader->stack, &draft.arc, sizeof draft.arc);
    return true;
}

// path `:` path
static bool read_relocate(sst_usda_reader *reader, void *user)
{
    (void)user;
    sst_relocate relocate = {.offset = offset_of(reader, reader->at)};
    bool fine = read_prim_path(reader, SST_FROM_SPEC, false, &relocate.source) &&
                sst_read_mark(reader, ':') &&
                read_prim_path(reader, SST_FROM_SPEC, true, &relocate.target);
    sst_text_append(&reader->stack, &relocate, sizeof relocate);
    return fine;
}

// string `:` string
static bool read_substitution(sst_usda_reader *reader, void *user)
{
    (void)user;
    sst_entry entry = {0};
    sst_name text = NULL;
    bool fine = sst_read_string(reader, &entry.key) && sst_read_mark(reader, ':') &&
                sst_read_string(reader, &text);
    entry.value = sst_value_of(reader->arena, SST_TYPE_STRING, (const void *)&text);
    sst_text_append(&reader->stack, &entry, sizeof entry);
    return fine;
}

// `[` item,* `]` for sublayers, and `{` item,* `}` for relocates and substitutions.
static bool read_sequence(sst_usda_reader *reader, sst_statement *statement, sst_type type,
                          sst_item_reader *item)
{
    size_t mark = reader->stack.count;
    if (!sst_read_list(reader, type == SST_TYPE_SUBLAYER ? "[]" : "{}", item, statement)) {
        return false;
    }

    sst_items items = sst_read_pop(reader, mark, sst_types[type].size);
    if (type == SST_TYPE_SUBLAYER && !items.count) {
        return true;
    }

    sst_value value = {.type = (uint8_t)type, .count = items.count, .data = items.items};
    if (type == SST_TYPE_DICTIONARY) {
        value = sst_dictionary_make(reader->arena, type, (sst_entry *)items.items, items.count);
    }
    return sst_read_assign(reader, statement, value);
}

// dictionary, whose values are the names of variants.
static bool read_selections(sst_usda_reader *reader, sst_statement *statement)
{
    const char *start = reader->at;
    sst_value value;
    if (!sst_read_dictionary(reader, &value)) {
        return false;
    }

    for (size_t i = 0; i < value.count; i++) {
        const sst_entry *entry = (const sst_entry *)value.data + i;
        sst_name name = entry->value.type == SST_TYPE_STRING ? sst_value_text(entry->value) : NULL;
        if (!name) {
            return sst_read_fail(reader, start, "the selection for '%s' must be a string",
                                 entry->key);
        }
        if (*sst_skip_variant_name(name) && !sst_is_variable_expression(name)) {
            return sst_read_fail(reader, start, "'%s' is not a valid variant name", name);
        }
    }

    value.type = SST_TYPE_SELECTIONS;
    sst_value earlier = sst_spec_get(reader->spec, statement->key);
    return sst_read_assign(reader, statement, sst_dictionary_over(reader->arena, value, earlier));
}

// names, each of a variant set.
static bool read_variant_set_names(sst_usda_reader *reader, sst_statement *statement)
{
    const char *start = reader->at;
    sst_items names;
    if (!sst_read_names(reader, &names)) {
        return false;
    }

    for (size_t i = 0; i < names.count; i++) {
        sst_name name = ((const sst_name *)names.items)[i];
        if (*sst_skip_variant_name(name)) {
            return sst_read_fail(reader, start, "'%s' is not a valid name for a variant set", name);
        }

        // OpenUSD makes a variant set for each name that is stated or added, but not prepended.
        if ((statement->edit == SST_EXPLICIT || statement->edit == SST_ADD) && *name &&
            !sst_spec_find(reader->spec, SST_VARIANT_SETS, name)) {
            sst_spec_add(reader->layer, reader->spec, SST_SPEC_VARIANT_SET, name)->offset =
                offset_of(reader, start);
        }
    }

    if (sst_items_repeat(SST_TYPE_STRING, names)) {
        return sst_read_fail(reader, start, "this list has the same item twice");
    }
    return assign_items(reader, statement, SST_TYPE_STRING, names);
}

// `None` | path | any_value, as the text that OpenUSD keeps for it.
static bool read_unregistered_text(sst_usda_reader *reader, sst_name *text)
{
    if (take_word(reader, "None")) {
        *text = sst_name_of(reader->context, "None");
        return true;
    }
    if (*reader->at != '<') {
        return sst_read_as_text(reader, text);
    }

    const char *start = reader->at;
    const sst_path *ignored;
    *text = sst_empty_name;
    if (!sst_read_path(reader, SST_FROM_PRIM, &ignored)) {
        return false;
    }
    sst_read_report(reader, &sst_rule_lost_opinion, start, "unknown metadata cannot hold a path");
    return true;
}

// `None` | `[` any_value,* `]`, as an edit of the list op that the statement's field already has.
static bool read_unregistered_edit(sst_usda_reader *reader, const sst_statement *statement,
                                   sst_value *list_op)
{
    sst_items items = {0};
    if (!take_word(reader, "None")) {
        if (*reader->at != '[') {
            return sst_read_expected(reader, "a list in [ ]");
        }
        sst_name text;
        if (!sst_read_as_text(reader, &text)) {
            return false;
        }

        // The whole inside of the brackets is one item.
        text = sst_intern_text(reader->context->names, text + 1, strlen(text) - 2);
        sst_value item = sst_value_of(reader->arena, SST_TYPE_STRING, (const void *)&text);
        items = (sst_items){.items = sst_arena_copy(reader->arena, &item, sizeof item), .count = 1};
    }

    sst_value old = sst_value_unwrapped(sst_spec_get(reader->spec, statement->key));
    *list_op = sst_list_op_with(reader->arena, old, SST_TYPE_UNREGISTERED, statement->edit, items);
    return true;
}

// unregistered_edit | dictionary | unregistered_text, for a key that OpenUSD does not know.
static bool read_unregistered(sst_usda_reader *reader, sst_statement *statement)
{
    sst_value inner = {0};
    bool fine;
    if (statement->edit != SST_EXPLICIT) {
        fine = read_unregistered_edit(reader, statement, &inner);
    } else if (*reader->at == '{') {
        fine = sst_read_dictionary(reader, &inner);
    } else {
        sst_name text = NULL;
        fine = read_unregistered_text(reader, &text);
        inner = sst_value_of(reader->arena, SST_TYPE_STRING, (const void *)&text);
    }
    return fine && sst_read_assign(reader, statement,
                                   sst_value_of(reader->arena, SST_TYPE_UNREGISTERED, &inner));
}

// `None` | array
static bool read_registered_list_op(sst_usda_reader *reader, sst_statement *statement,
                                    sst_type type)
{
    const char *start = reader->at;
    sst_value array = {0};
    if (!take_word(reader, "None")) {
        if (!sst_read_value(reader, (sst_value){.type = (uint8_t)type, .shape = SST_ARRAY},
                            &array)) {
            return false;
        }
        if (!array.count && statement->edit != SST_EXPLICIT) {
            return refuse_empty_edit(reader, start, statement->edit);
        }
    }

    sst_items items = {.items = array.data, .count = array.count};
    if (sst_items_repeat(type, items)) {
        return sst_read_report(reader, &sst_rule_lost_opinion, start,
                               "this list has an item twice, so OpenUSD ignores all of it");
    }
    return assign_items(reader, statement, type, items);
}

// `public` | `private`
static bool read_permission(sst_usda_reader *reader, const sst_statement *statement)
{
    static const char *const words[] = {"public", "private"};
    size_t word = sst_read_choice(reader, words, SST_COUNT(words));
    if (word == SST_COUNT(words)) {
        return sst_read_expected(reader, "public or private");
    }
    int32_t permission = (int32_t)word;
    return sst_read_assign(reader, statement,
                           sst_value_of(reader->arena, SST_TYPE_PERMISSION, &permission));
}

// identifier?
static bool read_bare_word(sst_usda_reader *reader, const sst_statement *statement, sst_type type)
{
    sst_name word = sst_read_identifier(reader);
    if (!word) {
        word = sst_empty_name;
    }
    return sst_read_assign(reader, statement,
                           sst_value_of(reader->arena, type, (const void *)&word));
}

// identifier, which names a unit.
static bool read_unit(sst_usda_reader *reader, const sst_statement *statement)
{
    static const char *const units[] = {"mm", "cm", "dm", "m",       "km",     "in",
                                        "ft", "yd", "mi", "degrees", "radians"};
    const char *start = reader->at;
    if (sst_read_choice(reader, units, SST_COUNT(units)) == SST_COUNT(units)) {
        return sst_read_expected(reader, "a unit, such as mm or degrees");
    }
    reader->at = start;
    return read_bare_word(reader, statement, SST_TYPE_UNIT);
}

// The value of a key that OpenUSD registers, in the form that its type calls for.
static bool read_registered(sst_usda_reader *reader, sst_statement *statement,
                            const sst_metadata *known)
{
    const char *start = reader->at;
    sst_name key = statement->key;
    if (known->shape == SST_LIST_OP) {
        return read_registered_list_op(reader, statement, known->type);
    }
    if (!known->type || statement->edit != SST_EXPLICIT) {
        return sst_read_fail(reader, reader->text + statement->whole.begin, "'%s' cannot be %s",
                             key, known->type ? "edited as a list" : "written as metadata");
    }

    if (key == sst_key_permission) {
        return read_permission(reader, statement);
    }
    if (key == sst_key_displayUnit) {
        return read_unit(reader, statement);
    }
    if (key == sst_key_symmetryFunction) {
        return read_bare_word(reader, statement, SST_TYPE_TOKEN);
    }
    if (key == sst_key_prefixSubstitutions || key == sst_key_suffixSubstitutions) {
        return read_sequence(reader, statement, SST_TYPE_DICTIONARY, read_substitution);
    }

    sst_value kind = {.type = known->type, .shape = known->shape};
    sst_value value;
    bool fine = kind.type == SST_TYPE_DICTIONARY ? sst_read_dictionary(reader, &value)
                                                 : sst_read_value(reader, kind, &value);
    if (!fine) {
        return false;
    }

    if (key == sst_key_framesPerSecond && !(sst_value_real(value, 0) > 0)) {
        return sst_read_fail(reader, start, "framesPerSecond must be above zero");
    }
    if (key == sst_key_typeName) {
        sst_name type_name = sst_value_text(value);
        reader->spec->type_name = *type_name ? type_name : NULL;
        return true;
    }
    return sst_read_assign(reader, statement, value);
}

// The keys that text spells differently, or whose values have a grammar of their own.
typedef struct {
    const char *word;
    sst_name key;
    bool on_layer, on_prim, on_property, list_edited;
} special_key;

static const special_key special_keys[] = {
    {"references", sst_key_references, .on_prim = true, .list_edited = true},
    {"payload", sst_key_payload, .on_prim = true, .list_edited = true},
    {"inherits", sst_key_inheritPaths, .on_prim = true, .list_edited = true},
    {"specializes", sst_key_specializes, .on_prim = true, .list_edited = true},
    {"variantSets", sst_key_variantSetNames, .on_prim = true, .list_edited = true},
    {"variants", sst_key_variantSelection, .on_prim = true},
    {"relocates", sst_key_relocates, .on_prim = true},
    {"relocates", sst_key_layerRelocates, .on_layer = true},
    {"subLayers", sst_key_subLayers, .on_layer = true},
    {"doc", sst_key_documentation, .on_layer = true, .on_prim = true, .on_property = true}};

const char *sst_metadata_word(sst_name key)
{
    for (size_t i = 0; i < SST_COUNT(special_keys); i++) {
        if (special_keys[i].key == key) {
            return special_keys[i].word;
        }
    }
    return key;
}

sst_name sst_metadata_key(sst_spec_kind kind, sst_name word)
{
    for (const special_key *special = special_keys;
         special < special_keys + SST_COUNT(special_keys); special++) {
        bool allowed = kind == SST_SPEC_ROOT ? special->on_layer : special->on_prim;
        if (allowed && sst_equal(special->word, word)) {
            return special->key;
        }
    }
    return word;
}

// The value of a special key, or a comment.
static bool read_special(sst_usda_reader *reader, sst_statement *statement)
{
    sst_name key = statement->key;
    if (key == sst_key_references) {
        return sst_read_list_op(reader, statement, SST_TYPE_REFERENCE, read_arc);
    }
    if (key == sst_key_payload) {
        return sst_read_list_op(reader, statement, SST_TYPE_PAYLOAD, read_arc);
    }
    if (key == sst_key_inheritPaths || key == sst_key_specializes) {
        return sst_read_list_op(reader, statement, SST_TYPE_PATH, read_class_path);
    }
    if (key == sst_key_variantSetNames) {
        return read_variant_set_names(reader, statement);
    }
    if (key == sst_key_variantSelection) {
        return read_selections(reader, statement);
    }
    if (key == sst_key_subLayers) {
        return read_sequence(reader, statement, SST_TYPE_SUBLAYER, read_arc);
    }
    if (key == sst_key_relocates || key == sst_key_layerRelocates) {
        return read_sequence(reader, statement, SST_TYPE_RELOCATES, read_relocate);
    }

    // Only `doc` and a comment are left, and both are strings.
    sst_value text;
    return sst_read_value(reader, (sst_value){.type = SST_TYPE_STRING}, &text) &&
           sst_read_assign(reader, statement, text);
}

static bool may_stand_on(const special_key *special, sst_spec_kind kind)
{
    if (kind == SST_SPEC_ROOT) {
        return special->on_layer;
    }
    return sst_family_of(kind) == SST_PROPERTIES ? special->on_property : special->on_prim;
}

// Takes the word of a special key, if one that is allowed here stands next; otherwise NULL.
static sst_name take_special_key(sst_usda_reader *reader, sst_list_edit edit)
{
    sst_spec_kind kind = reader->spec->kind;
    for (const special_key *special = special_keys;
         special < special_keys + SST_COUNT(special_keys); special++) {
        if (may_stand_on(special, kind) && (edit == SST_EXPLICIT || special->list_edited) &&
            take_word(reader, special->word)) {
            return special->key;
        }
    }
    return NULL;
}

// identifier | keyword, where a keyword is a key only if it is registered as one.
static bool read_key(sst_usda_reader *reader, sst_name *key, const sst_metadata **known)
{
    *key = sst_read_identifier(reader);
    if (*key) {
        *known = sst_metadata_find(reader->spec->kind, *key);
        return true;
    }

    const char *end = sst_skip_identifier(reader->at);
    sst_name keyword =
        sst_intern_text(reader->context->names, reader->at, (size_t)(end - reader->at));
    *known = sst_metadata_find(reader->spec->kind, keyword);
    if (!*known) {
        return sst_read_expected(reader, "metadata that may stand here, or ')'");
    }
    *key = keyword;
    reader->at = end;
    return true;
}

// string | list_edit? key `=` value
static bool read_statement(sst_usda_reader *reader, void *user)
{
    (void)user;
    sst_statement statement = {
        .spec = reader->spec, .key = sst_key_comment, .whole.begin = offset_of(reader, reader->at)};
    const sst_metadata *known = NULL;
    bool special = true;
    if (!at_string(reader)) {
        statement.edit = (uint8_t)sst_read_list_edit(reader);
        statement.key = take_special_key(reader, statement.edit);
        special = statement.key != NULL;
        if ((!special && !read_key(reader, &statement.key, &known)) ||
            !sst_read_mark(reader, '=')) {
            return false;
        }
    }

    statement.value.begin = offset_of(reader, reader->at);
    bool fine;
    if (special) {
        fine = read_special(reader, &statement);
    } else if (known) {
        fine = read_registered(reader, &statement, known);
    } else {
        fine = read_unregistered(reader, &statement);
    }
    statement.value.end = offset_of(reader, reader->at);
    close_statement(reader, &statement);
    return fine;
}

bool sst_read_metadata(sst_usda_reader *reader, sst_span *span)
{
    span->begin = offset_of(reader, reader->at);
    bool fine = sst_read_statements(reader, "()", read_statement, NULL);
    span->end = offset_of(reader, reader->at);
    return fine;
}
