// The edits themselves. Each checks its arguments, so that a caller's value or name cannot turn
// into other syntax. A function that returns false, or NULL, has refused the edit.
#include <math.h>

#include "base/assert.h"
#include "base/unicode.h"
#include "usd/layer/edit/editor.h"
#include "usd/layer/rules.h"

#define FORMAT(...) sst_arena_format(&document->scratch, __VA_ARGS__)

static sst_spec *find(const sst_document *document, const sst_path *path)
{
    return sst_layer_find(document->layer, path);
}

// The path is NULL where it has been refused already.
static bool is_prim(sst_document *document, const sst_path *path)
{
    return path && (path->kind == SST_PATH_PRIM || path->kind == SST_PATH_VARIANT ||
                    sst_edit_refuse(document, "this edit needs the path of a prim"));
}

static bool is_property(sst_document *document, const sst_path *path)
{
    return path && (path->kind == SST_PATH_PROPERTY ||
                    sst_edit_refuse(document, "this edit needs the path of a property"));
}

// The text in the quotes or @ signs that `print` gives it.
static const char *quoted(sst_document *document, void (*print)(sst_text *, const char *),
                          const char *text)
{
    sst_text out = {0};
    print(&out, text);
    const char *result = sst_arena_text(&document->scratch, out.items, out.count);
    free(out.items);
    return result;
}

static bool has_value_at(const sst_statement *statement, const void *span)
{
    return statement->spec && memcmp(&statement->value, span, sizeof(sst_span)) == 0;
}

// Reads the text again, and makes sure that `value`, which the last change put in, parses as
// exactly one value.
static bool confirm_value(sst_document *document, const char *value)
{
    // Find the value in the inserted text, from its end.
    SST_ASSERT(document->history.count > 0);
    const sst_splice *last = &document->history.items[document->history.count - 1];
    const char *inserted = document->text.items + last->position;
    size_t length = strlen(value);
    size_t end = last->inserted;
    while (end > length && memcmp(inserted + end - length, value, length) != 0) {
        end--;
    }
    sst_span span = {(uint32_t)(last->position + end - length), (uint32_t)(last->position + end)};

    if (!sst_edit_reread(document)) {
        return false;
    }
    return sst_edit_find(document, NULL, has_value_at, &span) ||
           sst_edit_refuse(document, "'%s' is not exactly one value", value);
}

// Whether the list op, which may be NULL, has the item in a list that states or adds items.
static bool adds_item(const sst_list_op *op, sst_type type, const void *item)
{
    for (sst_list_edit edit = SST_EXPLICIT; op && edit < SST_LIST_EDITS; edit++) {
        if (edit == SST_DELETE || edit == SST_REORDER) {
            continue;
        }
        for (size_t i = 0; i < op->lists[edit].count; i++) {
            const char *listed = (const char *)op->lists[edit].items + i * sst_types[type].size;
            if (sst_item_identity(type, listed) == sst_item_identity(type, item)) {
                return true;
            }
        }
    }
    return false;
}

// Adds an item to the spec's strongest list of a field, unless the field adds it already.
static bool add_to_list(sst_document *document, const sst_spec *spec, sst_name key, sst_type type,
                        const void *item, const char *spelling)
{
    const sst_list_op *op = sst_value_list_op(sst_spec_get(spec, key), type);
    if (adds_item(op, type, item)) {
        return true;
    }

    bool is_explicit = type == SST_TYPE_SUBLAYER || (op && op->is_explicit);
    const sst_statement *list =
        sst_edit_statement(document, spec, key, is_explicit ? SST_EXPLICIT : SST_PREPEND);
    if (list) {
        sst_edit_add_item(document, list, spelling);
    } else {
        bool bracketed = type == SST_TYPE_SUBLAYER || type == SST_TYPE_TOKEN;
        const char *head = FORMAT("%s%s = ", is_explicit ? "" : "prepend ", sst_metadata_word(key));
        const char *value = bracketed ? FORMAT("[%s]", spelling) : spelling;
        sst_edit_add_metadata(document, sst_edit_declaration(document, spec), head, value);
    }
    return sst_edit_reread(document);
}

// Adds the prim or variant, and its ancestors, as overs where they are missing.
static bool ensure(sst_document *document, const sst_path *path);

static bool add_variant(sst_document *document, const sst_path *path)
{
    const sst_spec *set = sst_spec_find(find(document, path->parent), SST_VARIANT_SETS, path->name);
    if (set && sst_edit_declaration(document, set)) {
        sst_edit_add_block(document, set, FORMAT("\"%s\" {\n}", path->selection));
        return sst_edit_reread(document);
    }

    // A new variant set is also listed in the prim's variantSets.
    sst_edit_add_block(
        document, find(document, path->parent),
        FORMAT("variantSet \"%s\" = {\n\t\"%s\" {\n\t}\n}", path->name, path->selection));
    return sst_edit_reread(document) &&
           add_to_list(document, find(document, path->parent), sst_key_variantSetNames,
                       SST_TYPE_STRING, (const void *)&path->name, FORMAT("\"%s\"", path->name));
}

static bool add_prim(sst_document *document, const sst_path *path, const char *head)
{
    if (!ensure(document, path->parent)) {
        return false;
    }
    if (path->kind == SST_PATH_VARIANT) {
        return add_variant(document, path);
    }

    sst_edit_add_block(document, find(document, path->parent),
                       FORMAT("%s \"%s\"\n{\n}", head, path->name));
    return sst_edit_reread(document);
}

static bool ensure(sst_document *document, const sst_path *path)
{
    return find(document, path) || add_prim(document, path, "over");
}

static bool define(sst_document *document, const sst_path *path, const char *type)
{
    const sst_spec *prim = find(document, path);
    if (type && *type && !sst_is_identifier(type)) {
        return sst_edit_refuse(document, "'%s' is not the name of a type", type);
    }

    // With no type given, a prim keeps the type that it has.
    if (!type && prim) {
        type = prim->type_name;
    }
    const char *head = type && *type ? FORMAT("def %s", type) : "def";
    if (!prim) {
        return add_prim(document, path, head);
    }
    if (prim->kind == SST_SPEC_VARIANT) {
        return true;
    }

    // Replace all that stands before the quoted name.
    uint32_t name = prim->offset + (uint32_t)strcspn(document->text.items + prim->offset, "\"'");
    sst_edit_replace(document, (sst_span){prim->offset, name}, FORMAT("%s ", head));
    return true;
}

sst_status sst_document_define(sst_document *document, const char *prim, const char *type)
{
    const sst_path *path = sst_edit_begin(document, prim);
    return sst_edit_end(document, is_prim(document, path) && define(document, path, type));
}

// Removes the statements of a property or prim; or, with a key, the statements of that one field.
// Returns whether there were any.
static bool remove_statements(sst_document *document, const sst_spec *spec, sst_name key)
{
    uint32_t removed_from = UINT32_MAX;
    for (size_t i = document->outline.count; i-- > 0;) {
        const sst_statement *statement = &document->outline.items[i];
        if (statement->spec == spec && (!key || (statement->key == key && !statement->declares)) &&
            statement->whole.end <= removed_from) {
            removed_from = statement->whole.begin;
            sst_edit_remove(document, statement);
        }
    }
    return removed_from != UINT32_MAX;
}

sst_status sst_document_remove(sst_document *document, const char *path)
{
    const sst_path *parsed = sst_edit_begin(document, path);
    if (!parsed) {
        return sst_edit_end(document, false);
    }

    const sst_spec *spec = parsed->depth ? find(document, parsed) : NULL;
    bool removed = spec && remove_statements(document, spec, NULL);
    if (!removed) {
        sst_edit_refuse(document, "the layer has no such prim or property");
    }
    return sst_edit_end(document, removed);
}

static bool is_own_property(const sst_statement *statement, const void *prim)
{
    return statement->spec && statement->spec->parent == prim &&
           sst_family_of(statement->spec->kind) == SST_PROPERTIES;
}

// The statement goes after the property's other statements, or else after the prim's last property.
static void add_property_statement(sst_document *document, const sst_path *path, const char *text,
                                   const char *value)
{
    const sst_spec *prim = find(document, path->parent);
    const sst_statement *sibling =
        sst_edit_find(document, find(document, path), is_own_property, prim);
    sst_span body = sst_edit_declaration(document, prim)->value;
    sst_edit_add_statement(document, body, sibling, text, value);
}

static const char *type_of(sst_document *document, const sst_spec *property)
{
    if (property->kind == SST_SPEC_RELATIONSHIP) {
        return property->uniform ? "rel" : "varying rel";
    }
    return FORMAT("%s%s", property->uniform ? "uniform " : "", property->type_name);
}

static const char *without(const char *text, const char *word)
{
    return sst_starts_with(text, word) ? text + strlen(word) : text;
}

// `custom`? (`rel` | `uniform`? type)
static bool is_type(sst_document *document, const char *type)
{
    const char *plain = without(type, "custom ");
    return sst_equal(plain, "rel") || sst_value_kind(without(plain, "uniform ")).type ||
           sst_edit_refuse(document, "'%s' is not a type of property", type);
}

// Gives every statement of a property the type. Returns the type without `custom`.
static const char *retype(sst_document *document, const sst_spec *property, const char *type)
{
    const char *plain = without(type, "custom ");
    bool custom = property->custom || plain != type;
    if (sst_equal(plain, type_of(document, property)) && custom == property->custom) {
        return plain;
    }

    for (size_t i = document->outline.count; i-- > 0;) {
        const sst_statement *statement = &document->outline.items[i];
        if (statement->spec != property || !statement->head_end) {
            continue;
        }
        const char *edit = statement->edit == SST_EXPLICIT
                               ? ""
                               : FORMAT("%s ", sst_list_edit_words[statement->edit]);
        const char *head =
            FORMAT("%s%s%s ", edit, custom && statement->declares ? "custom " : "", plain);
        sst_span before_name = {statement->whole.begin,
                                statement->head_end - (uint32_t)strlen(property->name)};
        sst_edit_replace(document, before_name, head);
    }
    return plain;
}

// Makes sure that the property's prim exists, and that the property has `type` unless that is NULL.
// Returns the type that a new statement about the property should have.
static const char *prepare_property(sst_document *document, const sst_path *path, const char *type)
{
    const sst_spec *old = find(document, path);
    if (!type && !old) {
        sst_edit_refuse(document, "a new property needs a type");
        return NULL;
    }
    if (!type) {
        return type_of(document, old);
    }

    if (!is_type(document, type)) {
        return NULL;
    }
    if (old) {
        return retype(document, old, type);
    }
    return ensure(document, path->parent) ? type : NULL;
}

// Gives the property `value` under `key`, in the statement that has it, or else where it fits best.
static bool assign(sst_document *document, const sst_path *path, const char *type, sst_name key,
                   const char *value)
{
    const sst_spec *spec = find(document, path);
    const sst_statement *old = spec ? sst_edit_statement(document, spec, key, SST_EXPLICIT) : NULL;
    const sst_statement *bare =
        spec && key != sst_key_connectionPaths ? sst_edit_declaration(document, spec) : NULL;

    if (old) {
        sst_edit_replace(document, old->value, value);
    } else if (bare) {
        sst_edit_replace(document, (sst_span){bare->head_end, bare->head_end},
                         FORMAT(" = %s", value));
    } else {
        add_property_statement(document, path,
                               FORMAT("%s %s%s = ", type, path->name,
                                      key == sst_key_connectionPaths ? ".connect" : ""),
                               value);
    }
    return confirm_value(document, value);
}

// A number that is too large for its type is stored as infinity, which the text then does not
// spell.
static bool has_overflowed(sst_value stored, const char *text)
{
    size_t infinite = 0;
    size_t count = sst_value_real_count(stored);
    for (size_t i = 0; i < count; i++) {
        infinite += isinf(sst_number_load(sst_types[stored.type].component, sst_value_data(stored),
                                          i)) != 0;
    }
    for (const char *at = strstr(text, "inf"); at && infinite; at = strstr(at + 1, "inf")) {
        infinite--;
    }
    return infinite > 0;
}

static bool set_value(sst_document *document, const sst_path *path, const char *type,
                      const char *value)
{
    const sst_spec *old = find(document, path);
    bool is_relationship =
        type ? sst_ends_with(type, "rel") : old && old->kind == SST_SPEC_RELATIONSHIP;
    if (is_relationship) {
        return sst_edit_refuse(document, "a relationship has targets, not a value");
    }

    // An old value may not suit the new type, so it gives way before the text is read again.
    if (old && type && value) {
        const sst_statement *statement =
            sst_edit_statement(document, old, sst_key_default, SST_EXPLICIT);
        if (statement) {
            sst_edit_replace(document, statement->value, "None");
        }
    }
    if (!sst_edit_reread(document)) {
        return false;
    }

    type = prepare_property(document, path, type);
    if (!type || !sst_edit_reread(document)) {
        return false;
    }

    // With no value, the attribute is only declared.
    if (!value) {
        if (!find(document, path)) {
            add_property_statement(document, path, FORMAT("%s %s", type, path->name), NULL);
        }
        return true;
    }
    if (!assign(document, path, type, sst_key_default, value)) {
        return false;
    }

    const sst_field *stored = sst_spec_field(find(document, path), sst_key_default);
    if (stored && has_overflowed(stored->value, value)) {
        return sst_edit_refuse(document,
                               "the value is too large for the type; write inf for infinity");
    }

    const sst_field *samples = sst_spec_field(find(document, path), sst_key_timeSamples);
    if (samples && samples->value.count) {
        sst_report(&document->context->findings, &sst_rule_lost_opinion,
                   sst_layer_at(document->layer, samples->offset), document->subject,
                   "these time samples beat the value that was set");
    }
    return true;
}

sst_status sst_document_set(sst_document *document, const char *attribute, const char *type,
                            const char *value)
{
    const sst_path *path = sst_edit_begin(document, attribute);
    return sst_edit_end(document,
                        is_property(document, path) && set_value(document, path, type, value));
}

// A property that has only samples, a spline or list edits first needs a declaration.
static bool add_metadata(sst_document *document, const sst_path *path, sst_name key,
                         const char *value)
{
    const sst_spec *spec = find(document, path);
    if (!sst_edit_declaration(document, spec)) {
        add_property_statement(document, path, FORMAT("%s %s", type_of(document, spec), path->name),
                               NULL);
        sst_edit_reread(document);
        spec = find(document, path);
    }
    sst_edit_add_metadata(document, sst_edit_declaration(document, spec),
                          FORMAT("%s = ", sst_metadata_word(key)), value);
    return confirm_value(document, value);
}

// A NULL value removes the field.
static bool set_metadata(sst_document *document, const sst_path *path, sst_name key,
                         const char *value)
{
    if (!sst_is_identifier(key) || sst_is_value_key(key)) {
        return sst_edit_refuse(document, "'%s' is not the name of metadata", key);
    }
    if (path->kind == SST_PATH_PROPERTY && !find(document, path)) {
        return sst_edit_refuse(document, "the layer has no such property");
    }
    if (value && !ensure(document, path)) {
        return false;
    }

    const sst_spec *spec = find(document, path);
    key = sst_metadata_key(spec ? spec->kind : SST_SPEC_PRIM, key);
    sst_map_at(&document->retyped, SST_KEY(path), SST_KEY(key))->number = 1;
    if (!value) {
        if (spec) {
            remove_statements(document, spec, key);
        }
        return true;
    }

    const sst_statement *old = sst_edit_statement(document, spec, key, SST_EXPLICIT);
    if (old) {
        sst_edit_replace(document, old->value, value);
        return confirm_value(document, value);
    }

    // Any list edits of the field give way to the one value.
    remove_statements(document, spec, key);
    return sst_edit_reread(document) && add_metadata(document, path, key, value);
}

sst_status sst_document_set_metadata(sst_document *document, const char *path, const char *key,
                                     const char *value)
{
    const sst_path *parsed = sst_edit_begin(document, path);
    return sst_edit_end(
        document,
        parsed && set_metadata(document, parsed, sst_name_of(document->context, key), value));
}

// Parses an absolute path, and returns it as usda spells it.
static const char *spell_path(sst_document *document, const char *text, const sst_path **path)
{
    *path = sst_path_parse(document->context, text, NULL);
    if (!*path) {
        sst_edit_refuse(document, "'%s' is not an absolute path", text);
        return NULL;
    }
    return FORMAT("<%s>", text);
}

static bool set_target(sst_document *document, const sst_path *path, const char *type,
                       const char *target)
{
    const sst_path *parsed;
    const char *value = spell_path(document, target, &parsed);
    if (!value) {
        return false;
    }
    type = prepare_property(document, path, type);
    if (!type || !sst_edit_reread(document)) {
        return false;
    }

    // Any list edits of the targets give way to the one target.
    sst_name key = sst_ends_with(type, "rel") ? sst_key_targetPaths : sst_key_connectionPaths;
    const sst_spec *old = find(document, path);
    const sst_list_op *op = old ? sst_value_list_op(sst_spec_get(old, key), SST_TYPE_PATH) : NULL;
    if (op && !op->is_explicit) {
        remove_statements(document, old, key);
    }
    return sst_edit_reread(document) && assign(document, path, type, key, value);
}

sst_status sst_document_connect(sst_document *document, const char *property, const char *type,
                                const char *target)
{
    const sst_path *path = sst_edit_begin(document, property);
    return sst_edit_end(document,
                        is_property(document, path) && set_target(document, path, type, target));
}

static bool apply_schema(sst_document *document, const sst_path *path, sst_name schema)
{
    if (!*schema || *sst_skip_property_name(schema)) {
        return sst_edit_refuse(document, "'%s' is not the name of a schema", schema);
    }
    return ensure(document, path) &&
           add_to_list(document, find(document, path), sst_key_apiSchemas, SST_TYPE_TOKEN,
                       (const void *)&schema, FORMAT("\"%s\"", schema));
}

sst_status sst_document_apply_schema(sst_document *document, const char *prim, const char *schema)
{
    const sst_path *path = sst_edit_begin(document, prim);
    sst_name name = sst_name_of(document->context, schema);
    return sst_edit_end(document, is_prim(document, path) && apply_schema(document, path, name));
}

// The type of an arc's items; none where the key is not that of an arc.
static sst_type arc_type(sst_name key)
{
    if (key == sst_key_references) {
        return SST_TYPE_REFERENCE;
    }
    if (key == sst_key_payload) {
        return SST_TYPE_PAYLOAD;
    }
    if (key == sst_key_subLayers) {
        return SST_TYPE_SUBLAYER;
    }
    return key == sst_key_inheritPaths || key == sst_key_specializes ? SST_TYPE_PATH
                                                                     : SST_TYPE_NONE;
}

static bool add_arc(sst_document *document, const sst_path *path, sst_name key, const char *asset,
                    const char *target)
{
    sst_type type = arc_type(key);
    bool sublayer = type == SST_TYPE_SUBLAYER;
    if (!type || (!asset && !target) || (asset && type == SST_TYPE_PATH) ||
        (sublayer && (target || path->depth))) {
        return sst_edit_refuse(document, "there is no '%s' arc of that form here", key);
    }

    sst_arc arc = {.asset = sst_name_of(document->context, asset ? asset : ""),
                   .retiming = SST_NO_RETIMING};
    const char *prim = target ? spell_path(document, target, &arc.prim) : "";
    if (!prim || (!sublayer && !is_prim(document, path)) || !ensure(document, path)) {
        return false;
    }

    const void *item = type == SST_TYPE_PATH ? (const void *)&arc.prim : &arc;
    const char *file = asset ? quoted(document, sst_print_asset, asset) : "";
    return add_to_list(document, find(document, path), key, type, item, FORMAT("%s%s", file, prim));
}

sst_status sst_document_add_arc(sst_document *document, const char *prim, const char *arc,
                                const char *asset, const char *target)
{
    const sst_path *path = sst_edit_begin(document, prim);
    sst_name key = sst_metadata_key(SST_SPEC_PRIM, sst_name_of(document->context, arc));
    return sst_edit_end(document, path && add_arc(document, path, key, asset, target));
}

typedef struct {
    sst_span dictionary;
    sst_name key; // NULL for any entry.
} entry_query;

static bool is_entry(const sst_statement *statement, const void *user)
{
    const entry_query *query = user;
    return !statement->spec && (!query->key || statement->key == query->key) &&
           statement->whole.begin > query->dictionary.begin &&
           statement->whole.end < query->dictionary.end;
}

static const sst_statement *last_entry(const sst_document *document, sst_span dictionary,
                                       sst_name key)
{
    return sst_edit_find(document, NULL, is_entry, &(entry_query){dictionary, key});
}

static bool select_variant(sst_document *document, const sst_path *path, sst_name set,
                           const char *variant)
{
    if (!*set || *sst_skip_variant_name(set)) {
        return sst_edit_refuse(document, "'%s' is not the name of a variant set", set);
    }
    if (!ensure(document, path)) {
        return false;
    }

    const sst_spec *prim = find(document, path);
    const char *value = quoted(document, sst_print_string, variant);
    const char *key = sst_is_identifier(set) ? set : FORMAT("\"%s\"", set);
    const char *entry = FORMAT("string %s = ", key);
    const sst_statement *selections =
        sst_edit_statement(document, prim, sst_key_variantSelection, SST_EXPLICIT);
    if (!selections) {
        sst_edit_add_metadata(document, sst_edit_declaration(document, prim),
                              "variants = ", FORMAT("{ %s%s }", entry, value));
        return true;
    }

    const sst_statement *old = last_entry(document, selections->value, set);
    if (old) {
        sst_edit_replace(document, old->value, value);
    } else {
        const sst_statement *last = last_entry(document, selections->value, NULL);
        sst_edit_add_statement(document, selections->value, last, entry, value);
    }
    return true;
}

sst_status sst_document_select_variant(sst_document *document, const char *prim, const char *set,
                                       const char *variant)
{
    const sst_path *path = sst_edit_begin(document, prim);
    sst_name name = sst_name_of(document->context, set);
    return sst_edit_end(document,
                        is_prim(document, path) && select_variant(document, path, name, variant));
}
