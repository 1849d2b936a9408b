// A layer as usda text, laid out as OpenUSD does, but with everything in its authored order.
#include "usd/layer/rules.h"
#include "usd/layer/spline.h"
#include "usd/layer/usda/usda.h"

typedef struct {
    sst_printer printer;
    const sst_layer *layer;
    sst_text *out;
    char minor_version; // The least that can hold what was written.
} writer;

static void write_prim(writer *w, const sst_spec *prim);

static void new_line(writer *w)
{
    sst_print_line(&w->printer);
}

static void note_version(writer *w, sst_value value)
{
    if (value.shape == SST_ARRAY_EDIT) {
        w->minor_version = '2';
    }
    bool holds_samples = value.type == SST_TYPE_SAMPLES && value.shape != SST_STREAM;
    for (size_t i = 0; holds_samples && i < value.count; i++) {
        note_version(w, ((const sst_sample *)value.data)[i].value);
    }
    if (value.type == SST_TYPE_SPLINE && w->minor_version < '1' &&
        sst_spline_has_algorithms(value.data)) {
        w->minor_version = '1';
    }
}

static void write_value(writer *w, const sst_spec *spec, const sst_field *field)
{
    note_version(w, field->value);
    sst_print_value(&w->printer, field->value);
    if (w->printer.failed) {
        sst_context *context = w->layer->context;
        sst_report(&context->findings, &sst_rule_no_such_form,
                   sst_layer_at(w->layer, field->offset),
                   sst_path_text(context, sst_spec_path(context, spec)),
                   "the value of '%s' has no form in usda", field->key);
        w->printer.failed = false;
    }
}

static void write_declaration(writer *w, const sst_spec *property, const char *suffix)
{
    if (property->kind == SST_SPEC_RELATIONSHIP) {
        sst_text_add(w->out, property->uniform ? "rel" : "varying rel");
    } else {
        sst_text_add(w->out, property->uniform ? "uniform " : "");
        sst_text_add(w->out, property->type_name);
    }
    sst_text_add(w->out, " ");
    sst_text_add(w->out, property->name);
    sst_text_add(w->out, suffix);
}

// A statement for each list, of the metadata `word` or else of the property's paths.
static void write_list_op(writer *w, sst_value value, const char *word, const sst_spec *property)
{
    const sst_list_op *op = value.data;
    bool any = op->is_explicit;
    for (sst_list_edit edit = SST_DELETE; edit < SST_LIST_EDITS; edit++) {
        any |= op->lists[edit].count > 0;
    }

    // Only generic metadata can say that it edits nothing.
    bool says_nothing =
        !any && word && value.type < SST_TYPE_PATH && !sst_equal(word, "variantSets");
    for (sst_list_edit edit = SST_EXPLICIT; edit < SST_LIST_EDITS; edit++) {
        if (edit == SST_EXPLICIT
                ? !op->is_explicit
                : !op->lists[edit].count && !(says_nothing && edit == SST_PREPEND)) {
            continue;
        }

        new_line(w);
        sst_text_add(w->out, sst_list_edit_words[edit]);
        sst_text_add(w->out, edit == SST_EXPLICIT ? "" : " ");
        if (word) {
            sst_text_add(w->out, word);
        } else {
            write_declaration(w, property, property->kind == SST_SPEC_ATTRIBUTE ? ".connect" : "");
        }
        sst_text_add(w->out, " = ");
        sst_print_items(&w->printer, value.type, op->lists[edit]);
    }
}

static void write_substitutions(writer *w, sst_value dictionary)
{
    sst_text_add(w->out, "{");
    for (size_t i = 0; i < dictionary.count; i++) {
        const sst_entry *entry = (const sst_entry *)dictionary.data + i;
        sst_text_add(w->out, i ? ", " : "");
        sst_print_string(w->out, entry->key);
        sst_text_add(w->out, ": ");
        sst_print_value(&w->printer, entry->value);
    }
    sst_text_add(w->out, "}");
}

static void write_metadatum(writer *w, const sst_spec *spec, const sst_field *field)
{
    sst_name key = field->key;
    sst_value value = field->value;
    sst_value inner = value.type == SST_TYPE_UNREGISTERED && value.shape == SST_SINGLE
                          ? *(const sst_value *)value.data
                          : value;
    if (inner.shape == SST_LIST_OP) {
        write_list_op(w, inner, sst_metadata_word(key), NULL);
        return;
    }

    new_line(w);
    if (key != sst_key_comment) {
        sst_text_add(w->out, sst_metadata_word(key));
        sst_text_add(w->out, " = ");
    }
    if (key == sst_key_symmetryFunction && sst_value_text(value)) {
        sst_text_add(w->out, sst_value_text(value));
    } else if (value.type == SST_TYPE_DICTIONARY &&
               (key == sst_key_prefixSubstitutions || key == sst_key_suffixSubstitutions)) {
        write_substitutions(w, value);
    } else if (value.type == SST_TYPE_BOOL && value.shape == SST_SINGLE) {
        sst_text_add(w->out, sst_value_real(value, 0) != 0 ? "true" : "false");
    } else {
        write_value(w, spec, field);
    }
}

static bool is_metadata(const sst_field *field)
{
    sst_name key = field->key;
    if (key == sst_key_subLayers || key == sst_key_subLayerOffsets) {
        return field->value.type == SST_TYPE_SUBLAYER;
    }
    return !sst_is_value_key(key) && key != sst_key_primOrder && key != sst_key_propertyOrder;
}

static bool has_metadata(const sst_spec *spec)
{
    const sst_field *field = spec->fields;
    while (field && !is_metadata(field)) {
        field = field->next;
    }
    return field != NULL;
}

static void write_metadata(writer *w, const sst_spec *spec)
{
    if (!has_metadata(spec)) {
        return;
    }
    sst_text_add(w->out, spec->kind == SST_SPEC_ROOT ? "\n(" : " (");
    w->printer.indent++;
    for (const sst_field *field = spec->fields; field; field = field->next) {
        if (is_metadata(field)) {
            write_metadatum(w, spec, field);
        }
    }
    w->printer.indent--;
    new_line(w);
    sst_text_add(w->out, ")");
}

static void write_suffixed(writer *w, const sst_spec *property, sst_name key, const char *suffix)
{
    const sst_field *field = sst_spec_field(property, key);
    if (field) {
        new_line(w);
        write_declaration(w, property, suffix);
        write_value(w, property, field);
    }
}

static bool edits_nothing(const sst_list_op *op)
{
    size_t items = 0;
    for (sst_list_edit edit = SST_EXPLICIT; op && edit < SST_LIST_EDITS; edit++) {
        items += op->lists[edit].count + op->is_explicit;
    }
    return !items;
}

static void write_property(writer *w, const sst_spec *property)
{
    bool attribute = property->kind == SST_SPEC_ATTRIBUTE;
    const sst_field *value = attribute ? sst_spec_field(property, sst_key_default) : NULL;
    sst_value paths =
        sst_spec_get(property, attribute ? sst_key_connectionPaths : sst_key_targetPaths);
    const sst_list_op *op = sst_value_list_op(paths, SST_TYPE_PATH);
    bool assigns_targets = !attribute && op && op->is_explicit;
    bool animated =
        sst_spec_field(property, sst_key_timeSamples) || sst_spec_field(property, sst_key_spline);
    if (value || assigns_targets || property->custom || has_metadata(property) ||
        (!animated && edits_nothing(op))) {
        new_line(w);
        sst_text_add(w->out, property->custom ? "custom " : "");
        write_declaration(w, property, value || assigns_targets ? " = " : "");
        if (value) {
            write_value(w, property, value);
        } else if (assigns_targets) {
            sst_print_items(&w->printer, SST_TYPE_PATH, op->lists[SST_EXPLICIT]);
        }
        write_metadata(w, property);
    }

    if (attribute) {
        write_suffixed(w, property, sst_key_timeSamples, ".timeSamples = ");
        write_suffixed(w, property, sst_key_spline, ".spline = ");
    } else {
        write_suffixed(w, property, sst_key_default, ".default = ");
    }
    if (op && !assigns_targets) {
        write_list_op(w, paths, NULL, property);
    }
}

static void write_order(writer *w, const sst_spec *spec, sst_name key, const char *word)
{
    const sst_field *field = sst_spec_field(spec, key);
    if (field && field->value.count) {
        new_line(w);
        sst_text_format(w->out, "reorder %s = ", word);
        write_value(w, spec, field);
    }
}

static void write_variant_set(writer *w, const sst_spec *set)
{
    if (!sst_spec_first(set, SST_CHILDREN)) {
        return;
    }
    new_line(w);
    sst_text_format(w->out, "variantSet \"%s\" = {", set->name);
    w->printer.indent++;
    for (const sst_spec *variant = sst_spec_first(set, SST_CHILDREN); variant;
         variant = variant->next) {
        write_prim(w, variant);
    }
    w->printer.indent--;
    new_line(w);
    sst_text_add(w->out, "}");
}

static void write_contents(writer *w, const sst_spec *spec)
{
    bool root = spec->kind == SST_SPEC_ROOT;
    size_t start = sst_output_position(w->printer.output);
    write_order(w, spec, sst_key_primOrder, root ? "rootPrims" : "nameChildren");
    write_order(w, spec, sst_key_propertyOrder, "properties");
    for (const sst_spec *it = sst_spec_first(spec, SST_PROPERTIES); it; it = it->next) {
        write_property(w, it);
    }

    for (const sst_spec *it = sst_spec_first(spec, SST_CHILDREN); it; it = it->next) {
        sst_text_add(w->out, root || sst_output_position(w->printer.output) > start ? "\n" : "");
        write_prim(w, it);
    }
    for (const sst_spec *it = sst_spec_first(spec, SST_VARIANT_SETS); it; it = it->next) {
        write_variant_set(w, it);
    }
}

// Or a variant.
static void write_prim(writer *w, const sst_spec *prim)
{
    bool variant = prim->kind == SST_SPEC_VARIANT;
    new_line(w);
    if (!variant) {
        sst_text_add(w->out, sst_specifier_words[prim->specifier]);
        sst_text_add(w->out, " ");
        sst_text_add(w->out, prim->type_name ? prim->type_name : "");
        sst_text_add(w->out, prim->type_name ? " " : "");
    }

    sst_print_string(w->out, prim->name);
    if (variant && prim->type_name) {
        sst_spec typed = *prim;
        sst_field type = {prim->fields, sst_key_typeName,
                          .value = {.type = SST_TYPE_TOKEN, .count = 1, .data = &prim->type_name}};
        typed.fields = &type;
        write_metadata(w, &typed);
    } else {
        write_metadata(w, prim);
    }
    if (!variant) {
        new_line(w);
    }

    sst_text_add(w->out, variant ? " {" : "{");
    w->printer.indent++;
    write_contents(w, prim);
    w->printer.indent--;
    new_line(w);
    sst_text_add(w->out, "}");
}

void sst_usda_write(const sst_layer *layer, sst_output *output)
{
    writer w = {.printer = {.output = output, .threads = layer->context->threads},
                .layer = layer,
                .out = &output->buffer,
                .minor_version = '0'};
    sst_text_add(w.out, "#usda 1.0");
    size_t version_position = sst_output_position(output) - 1;
    write_metadata(&w, layer->root);
    write_contents(&w, layer->root);
    sst_text_add(w.out, "\n");
    sst_output_patch(output, version_position, &w.minor_version, 1);
}
