// What stands in the parentheses of a layer, prim or property: metadata and composition arcs.
#include "usd/layer/metadata.h"
#include "base/unicode.h"
#include "usd/layer/rules.h"
#include "usd/layer/usda/reader.h"

static bool loses(sst_value old, sst_list_edit edit)
{
    if (old.type == SST_TYPE_UNREGISTERED) {
        old = *(const sst_value *)old.data;
    }
    const sst_list_op *op = old.shape == SST_LIST_OP ? old.data : NULL;
    return op ? op->is_explicit || edit == SST_EXPLICIT || op->lists[edit].count
              : old.type != SST_TYPE_SELECTIONS;
}

bool sst_read_assign(sst_usda_reader *r, const sst_statement *statement, sst_value value)
{
    const char *start = r->text + statement->whole.begin;
    size_t count = 0;
    for (const sst_field *old = r->spec->fields; old; old = old->next, count++) {
        if (old->key == statement->key && loses(old->value, statement->edit)) {
            sst_read_report(r, &sst_rule_lost_opinion, start, "this replaces what line %u says",
                            sst_source_line(&r->layer->source, old->offset));
        }
    }
    sst_spec_set(r->layer, r->spec, statement->key, value)->offset = statement->whole.begin;
    return count < SST_MAX_FIELDS ||
           sst_read_report(r, &sst_rule_limit, start, "this has more than %d fields",
                           SST_MAX_FIELDS);
}

static bool assign_items(sst_usda_reader *r, const sst_statement *statement, sst_type type,
                         sst_items items)
{
    items.offset = statement->whole.begin;
    sst_value old = sst_spec_get(r->spec, statement->key);
    return sst_read_assign(r, statement,
                           sst_list_op_with(r->arena, old, type, statement->edit, items));
}

bool sst_read_list_op(sst_usda_reader *r, sst_statement *statement, sst_type type,
                      sst_item_reader *item)
{
    const char *start = r->at;
    size_t mark = r->stack.count;
    if (!take_word(r, "None") &&
        !(*r->at == '[' ? sst_read_list(r, "[]", item, statement) : item(r, statement))) {
        return false;
    }

    sst_items items = sst_read_pop(r, mark, sst_types[type].size);
    if (!items.count && statement->edit != SST_EXPLICIT) {
        return sst_read_fail(r, start, "'%s' needs at least one item",
                             sst_list_edit_words[statement->edit]);
    }
    if (sst_items_repeat(type, items)) {
        return sst_read_fail(r, start, "this list has the same item twice");
    }
    return assign_items(r, statement, type, items);
}

static bool read_name(sst_usda_reader *r, void *user)
{
    (void)user;
    sst_name name = NULL;
    bool fine = sst_read_string(r, &name);
    sst_text_append(&r->stack, (const void *)&name, sizeof name);
    return fine;
}

bool sst_read_names(sst_usda_reader *r, sst_items *names)
{
    const char *start = r->at;
    size_t mark = r->stack.count;
    bool fine = *r->at == '[' ? sst_read_list(r, "[]", read_name, NULL) : read_name(r, NULL);
    *names = sst_read_pop(r, mark, sizeof(sst_name));
    return fine && (names->count || sst_read_fail(r, start, "this list needs at least one name"));
}

static bool read_prim_path(sst_usda_reader *r, sst_anchoring anchoring, bool optional,
                           const sst_path **path)
{
    const char *start = r->at;
    if (!sst_read_path(r, anchoring, path)) {
        return false;
    }
    if (*path && (*path)->in_variant) {
        return sst_read_fail(r, start, "this path may not lead into a variant");
    }
    return (*path ? (*path)->kind == SST_PATH_PRIM : optional) ||
           sst_read_fail(r, start, "this path must name a prim");
}

static bool read_class_path(sst_usda_reader *r, void *user)
{
    (void)user;
    const sst_path *path = NULL;
    bool fine = read_prim_path(r, SST_FROM_SPEC, false, &path);
    sst_text_append(&r->stack, (const void *)&path, sizeof path);
    return fine;
}

typedef struct {
    sst_arc arc;
    sst_name key;
} arc_draft;

// (`offset` | `scale`) `=` number, or for a reference `customData` `=` dictionary
static bool read_arc_parameter(sst_usda_reader *r, void *user)
{
    arc_draft *draft = user;
    if (draft->key == sst_key_references && take_word(r, "customData")) {
        return sst_read_mark(r, '=') && sst_read_dictionary(r, &draft->arc.custom_data);
    }
    sst_retiming *retiming = &draft->arc.retiming;
    double *number = take_word(r, "offset") ? &retiming->offset : NULL;
    number = !number && take_word(r, "scale") ? &retiming->scale : number;
    return number ? sst_read_mark(r, '=') && sst_read_real(r, number)
                  : sst_read_expected(r, "offset or scale");
}

// (asset path? | path) (`(` parameters `)`)?; a sublayer has no path.
static bool read_arc(sst_usda_reader *r, void *statement)
{
    const char *start = r->at;
    arc_draft draft = {.arc = {.asset = sst_empty_name,
                               .retiming = SST_NO_RETIMING,
                               .offset = offset_of(r, start)},
                       .key = ((sst_statement *)statement)->key};
    bool sublayer = draft.key == sst_key_subLayers;
    if (sublayer || *r->at != '<') {
        if (!sst_read_asset(r, &draft.arc.asset)) {
            return false;
        }
        if (!sublayer && !*draft.arc.asset) {
            return sst_read_fail(r, start, "an arc within this layer is written without @@");
        }
    }

    const char *end = r->at;
    skip_blanks(r);
    if (!sublayer && *r->at == '<') {
        if (!read_prim_path(r, SST_ABSOLUTE, true, &draft.arc.prim)) {
            return false;
        }
        end = r->at;
        skip_blanks(r);
    }

    if (*r->at != '(') {
        r->at = end;
    } else if (!sst_read_statements(r, "()", read_arc_parameter, &draft)) {
        return false;
    }
    sst_text_append(&r->stack, &draft.arc, sizeof draft.arc);
    return true;
}

// path `:` path
static bool read_relocate(sst_usda_reader *r, void *user)
{
    (void)user;
    sst_relocate relocate = {.offset = offset_of(r, r->at)};
    bool fine = read_prim_path(r, SST_FROM_SPEC, false, &relocate.source) &&
                sst_read_mark(r, ':') && read_prim_path(r, SST_FROM_SPEC, true, &relocate.target);
    sst_text_append(&r->stack, &relocate, sizeof relocate);
    return fine;
}

// string `:` string
static bool read_substitution(sst_usda_reader *r, void *user)
{
    (void)user;
    sst_entry entry = {0};
    sst_name text = NULL;
    bool fine =
        sst_read_string(r, &entry.key) && sst_read_mark(r, ':') && sst_read_string(r, &text);
    entry.value = sst_value_of(r->arena, SST_TYPE_STRING, (const void *)&text);
    sst_text_append(&r->stack, &entry, sizeof entry);
    return fine;
}

static bool read_sequence(sst_usda_reader *r, sst_statement *statement, sst_type type,
                          sst_item_reader *item)
{
    size_t mark = r->stack.count;
    if (!sst_read_list(r, type == SST_TYPE_SUBLAYER ? "[]" : "{}", item, statement)) {
        return false;
    }
    sst_items items = sst_read_pop(r, mark, sst_types[type].size);
    sst_value value = {.type = (uint8_t)type, .count = items.count, .data = items.items};
    if (type == SST_TYPE_DICTIONARY) {
        value = sst_dictionary_make(r->arena, type, (sst_entry *)items.items, items.count);
    }
    return (type == SST_TYPE_SUBLAYER && !items.count) || sst_read_assign(r, statement, value);
}

static bool read_selections(sst_usda_reader *r, sst_statement *statement)
{
    const char *start = r->at;
    sst_value value;
    if (!sst_read_dictionary(r, &value)) {
        return false;
    }

    for (size_t i = 0; i < value.count; i++) {
        const sst_entry *entry = (const sst_entry *)value.data + i;
        sst_name name = entry->value.type == SST_TYPE_STRING ? sst_value_text(entry->value) : NULL;
        if (!name) {
            return sst_read_fail(r, start, "the selection for '%s' must be a string", entry->key);
        }
        if (*sst_skip_variant_name(name) && !sst_is_variable_expression(name)) {
            return sst_read_fail(r, start, "'%s' is not a valid variant name", name);
        }
    }
    value.type = SST_TYPE_SELECTIONS;
    sst_value earlier = sst_spec_get(r->spec, statement->key);
    return sst_read_assign(r, statement, sst_dictionary_over(r->arena, value, earlier));
}

static bool read_variant_set_names(sst_usda_reader *r, sst_statement *statement)
{
    const char *start = r->at;
    sst_items names;
    if (!sst_read_names(r, &names)) {
        return false;
    }

    for (size_t i = 0; i < names.count; i++) {
        sst_name name = ((const sst_name *)names.items)[i];
        if (*sst_skip_variant_name(name)) {
            return sst_read_fail(r, start, "'%s' is not a valid name for a variant set", name);
        }

        // OpenUSD makes a set of each name that is stated or added, though not of one prepended.
        if ((statement->edit == SST_EXPLICIT || statement->edit == SST_ADD) && *name &&
            !sst_spec_find(r->spec, SST_VARIANT_SETS, name)) {
            sst_spec_add(r->layer, r->spec, SST_SPEC_VARIANT_SET, name)->offset =
                offset_of(r, start);
        }
    }

    if (sst_items_repeat(SST_TYPE_STRING, names)) {
        return sst_read_fail(r, start, "this list has the same item twice");
    }
    return assign_items(r, statement, SST_TYPE_STRING, names);
}

// The value of a key that OpenUSD does not know is kept as its text.
static bool read_unregistered(sst_usda_reader *r, sst_statement *statement)
{
    sst_value inner = {0};
    sst_name text = NULL;
    const sst_path *ignored;
    if (statement->edit == SST_EXPLICIT && *r->at == '{') {
        if (!sst_read_dictionary(r, &inner)) {
            return false;
        }
    } else if (take_word(r, "None")) {
        text = sst_name_of(r->context, "None");
    } else if (statement->edit != SST_EXPLICIT && *r->at != '[') {
        return sst_read_expected(r, "a list in [ ]");
    } else if (*r->at == '<') {
        const char *start = r->at;
        text = sst_empty_name;
        if (!sst_read_path(r, SST_FROM_PRIM, &ignored)) {
            return false;
        }
        sst_read_report(r, &sst_rule_lost_opinion, start, "unknown metadata cannot hold a path");
    } else if (!sst_read_as_text(r, &text)) {
        return false;
    }
    if (statement->edit != SST_EXPLICIT && text) {
        // The whole inside of the brackets is one item.
        bool empty = *text != '[';
        text = empty ? text : sst_intern_text(r->context->names, text + 1, strlen(text) - 2);
        sst_value item = sst_value_of(r->arena, SST_TYPE_STRING, (const void *)&text);
        sst_value old = sst_spec_get(r->spec, statement->key);
        inner = sst_list_op_with(
            r->arena, old.type ? *(const sst_value *)old.data : old, SST_TYPE_UNREGISTERED,
            statement->edit, (sst_items){sst_arena_copy(r->arena, &item, sizeof item), !empty, 0});
    } else if (text) {
        inner = sst_value_of(r->arena, SST_TYPE_STRING, (const void *)&text);
    }
    return sst_read_assign(r, statement, sst_value_of(r->arena, SST_TYPE_UNREGISTERED, &inner));
}

static bool read_registered_list_op(sst_usda_reader *r, sst_statement *statement, sst_type type)
{
    const char *start = r->at;
    sst_value array = {0};
    if (!take_word(r, "None")) {
        if (!sst_read_value(r, (sst_value){.type = (uint8_t)type, .shape = SST_ARRAY}, &array)) {
            return false;
        }
        if (!array.count && statement->edit != SST_EXPLICIT) {
            return sst_read_fail(r, start, "'%s' needs at least one item",
                                 sst_list_edit_words[statement->edit]);
        }
    }

    sst_items items = {.items = array.data, .count = array.count};
    if (sst_items_repeat(type, items)) {
        return sst_read_report(r, &sst_rule_lost_opinion, start,
                               "this list has an item twice, so OpenUSD ignores all of it");
    }
    return assign_items(r, statement, type, items);
}

// Those whose value is a bare word.
static bool read_worded(sst_usda_reader *r, sst_statement *statement)
{
    static const char *const permissions[] = {"public", "private"};
    static const char *const units[] = {"mm", "cm", "dm", "m",       "km",     "in",
                                        "ft", "yd", "mi", "degrees", "radians"};
    if (statement->key == sst_key_permission) {
        int32_t index = (int32_t)sst_read_choice(r, permissions, 2);
        return index < 2 ? sst_read_assign(r, statement,
                                           sst_value_of(r->arena, SST_TYPE_PERMISSION, &index))
                         : sst_read_expected(r, "public or private");
    }

    const char *start = r->at;
    bool unit = statement->key == sst_key_displayUnit;
    if (unit && sst_read_choice(r, units, SST_COUNT(units)) == SST_COUNT(units)) {
        return sst_read_expected(r, "a unit, such as mm or degrees");
    }

    r->at = start;
    sst_name word = sst_read_identifier(r);
    word = word ? word : sst_empty_name;
    return sst_read_assign(
        r, statement,
        sst_value_of(r->arena, unit ? SST_TYPE_UNIT : SST_TYPE_TOKEN, (const void *)&word));
}

static bool read_registered(sst_usda_reader *r, sst_statement *statement, const sst_metadata *known)
{
    const char *start = r->at;
    sst_name key = statement->key;
    if (known->shape == SST_LIST_OP) {
        return read_registered_list_op(r, statement, known->type);
    }
    if (!known->type || statement->edit != SST_EXPLICIT) {
        return sst_read_fail(r, r->text + statement->whole.begin, "'%s' cannot be %s", key,
                             known->type ? "edited as a list" : "written as metadata");
    }
    if (key == sst_key_permission || key == sst_key_displayUnit ||
        key == sst_key_symmetryFunction) {
        return read_worded(r, statement);
    }
    if (key == sst_key_prefixSubstitutions || key == sst_key_suffixSubstitutions) {
        return read_sequence(r, statement, SST_TYPE_DICTIONARY, read_substitution);
    }

    sst_value value = {.type = known->type, .shape = known->shape};
    if (known->type == SST_TYPE_DICTIONARY ? !sst_read_dictionary(r, &value)
                                           : !sst_read_value(r, value, &value)) {
        return false;
    }
    if (key == sst_key_framesPerSecond && !(sst_value_real(value, 0) > 0)) {
        return sst_read_fail(r, start, "framesPerSecond must be above zero");
    }
    if (key == sst_key_typeName) {
        r->spec->type_name = *sst_value_text(value) ? sst_value_text(value) : NULL;
        return true;
    }
    return sst_read_assign(r, statement, value);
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
    for (const special_key *it = special_keys; it < special_keys + SST_COUNT(special_keys); it++) {
        if (sst_equal(it->word, word) && (kind == SST_SPEC_ROOT ? it->on_layer : it->on_prim)) {
            return it->key;
        }
    }
    return word;
}

static bool read_special(sst_usda_reader *r, sst_statement *statement)
{
    sst_name key = statement->key;
    if (key == sst_key_references || key == sst_key_payload) {
        return sst_read_list_op(
            r, statement, key == sst_key_payload ? SST_TYPE_PAYLOAD : SST_TYPE_REFERENCE, read_arc);
    }
    if (key == sst_key_inheritPaths || key == sst_key_specializes) {
        return sst_read_list_op(r, statement, SST_TYPE_PATH, read_class_path);
    }
    if (key == sst_key_variantSetNames) {
        return read_variant_set_names(r, statement);
    }
    if (key == sst_key_variantSelection) {
        return read_selections(r, statement);
    }
    if (key == sst_key_subLayers) {
        return read_sequence(r, statement, SST_TYPE_SUBLAYER, read_arc);
    }
    if (key == sst_key_relocates || key == sst_key_layerRelocates) {
        return read_sequence(r, statement, SST_TYPE_RELOCATES, read_relocate);
    }
    sst_value text;
    return sst_read_value(r, (sst_value){.type = SST_TYPE_STRING}, &text) &&
           sst_read_assign(r, statement, text);
}

static sst_name take_special_key(sst_usda_reader *r, sst_list_edit edit)
{
    sst_spec_kind kind = r->spec->kind;
    for (const special_key *it = special_keys; it < special_keys + SST_COUNT(special_keys); it++) {
        bool allowed = sst_family_of(kind) == SST_PROPERTIES ? it->on_property : it->on_prim;
        if ((kind == SST_SPEC_ROOT ? it->on_layer : allowed) &&
            (edit == SST_EXPLICIT || it->list_edited) && take_word(r, it->word)) {
            return it->key;
        }
    }
    return NULL;
}

// A keyword is a key only where it is registered as one.
static bool read_key(sst_usda_reader *r, sst_name *key, const sst_metadata **known)
{
    *key = sst_read_identifier(r);
    const char *end = *key ? r->at : sst_skip_identifier(r->at);
    sst_name word = *key ? *key : sst_intern_text(r->context->names, r->at, (size_t)(end - r->at));
    *known = sst_metadata_find(r->spec->kind, word);
    if (!*key && !*known) {
        return sst_read_expected(r, "metadata that may stand here, or ')'");
    }
    *key = word;
    r->at = end;
    return true;
}

// string | list_edit? key `=` value
static bool read_statement(sst_usda_reader *r, void *user)
{
    (void)user;
    sst_statement statement = {
        .spec = r->spec, .key = sst_key_comment, .whole.begin = offset_of(r, r->at)};
    const sst_metadata *known = NULL;
    bool special = true;
    if (!at_string(r)) {
        statement.edit = (uint8_t)sst_read_list_edit(r);
        statement.key = take_special_key(r, statement.edit);
        special = statement.key != NULL;
        if ((!special && !read_key(r, &statement.key, &known)) || !sst_read_mark(r, '=')) {
            return false;
        }
    }

    statement.value.begin = offset_of(r, r->at);
    bool fine = special ? read_special(r, &statement)
                : known ? read_registered(r, &statement, known)
                        : read_unregistered(r, &statement);
    statement.value.end = offset_of(r, r->at);
    close_statement(r, &statement);
    return fine;
}

bool sst_read_metadata(sst_usda_reader *r, sst_span *span)
{
    span->begin = offset_of(r, r->at);
    bool fine = sst_read_statements(r, "()", read_statement, NULL);
    span->end = offset_of(r, r->at);
    return fine;
}
