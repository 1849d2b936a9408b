// A layer as usda text, laid out as OpenUSD does, but with everything in its authored order.
#include "usd/layer/rules.h"
#include "usd/layer/spline.h"
#include "usd/layer/usda/usda.h"

// The minor version that brought each feature, as the digit that the header has.
enum { PLAIN_VERSION = '0', TANGENT_ALGORITHMS_VERSION = '1', ARRAY_EDITS_VERSION = '2' };

typedef struct {
    sst_printer printer;
    const sst_layer *layer;
    sst_text *out;
    char minor_version; // The least that can hold what was written.
} usda_writer;

static void write_prim(usda_writer *writer, const sst_spec *prim);

static void new_line(usda_writer *writer)
{
    sst_print_line(&writer->printer);
}

static void note_version(usda_writer *writer, sst_value value)
{
    if (value.shape == SST_ARRAY_EDIT) {
        writer->minor_version = ARRAY_EDITS_VERSION;
    }
    bool holds_samples = value.type == SST_TYPE_SAMPLES && value.shape != SST_STREAM;
    for (size_t i = 0; holds_samples && i < value.count; i++) {
        note_version(writer, ((const sst_sample *)value.data)[i].value);
    }
    if (value.type == SST_TYPE_SPLINE && writer->minor_version < TANGENT_ALGORITHMS_VERSION &&
        sst_spline_has_algorithms(value.data)) {
        writer->minor_version = TANGENT_ALGORITHMS_VERSION;
    }
}

static void write_value(usda_writer *writer, const sst_spec *spec, const sst_field *field)
{
    note_version(writer, field->value);
    sst_print_value(&writer->printer, field->value);
    if (writer->printer.failed) {
        sst_context *context = writer->layer->context;
        sst_report(&context->findings, &sst_rule_no_such_form,
                   sst_layer_at(writer->layer, field->offset),
                   sst_path_text(context, sst_spec_path(context, spec)),
                   "the value of '%s' has no form in usda", field->key);
        writer->printer.failed = false;
    }
}

static void write_declaration(usda_writer *writer, const sst_spec *property, const char *suffix)
{
    if (property->kind == SST_SPEC_RELATIONSHIP) {
        sst_text_add(writer->out, property->uniform ? "rel" : "varying rel");
    } else {
        sst_text_add(writer->out, property->uniform ? "uniform " : "");
        sst_text_add(writer->out, property->type_name);
    }
    sst_text_add(writer->out, " ");
    sst_text_add(writer->out, property->name);
    sst_text_add(writer->out, suffix);
}

// Whether there is no list op, or one that neither states a list nor edits one.
static bool edits_nothing(const sst_list_op *op)
{
    for (sst_list_edit edit = SST_EXPLICIT; op && edit < SST_LIST_EDITS; edit++) {
        if (op->is_explicit || op->lists[edit].count) {
            return false;
        }
    }
    return true;
}

// Writes a statement for each list: of the metadata `word`, or else of the property's paths.
static void write_list_op(usda_writer *writer, sst_value value, const char *word,
                          const sst_spec *property)
{
    // Only generic metadata can say that it edits nothing, which it does by prepending None.
    SST_ASSERT(word || property);
    const sst_list_op *op = value.data;
    bool prepends_none =
        word && value.type < SST_TYPE_PATH && edits_nothing(op) && !sst_equal(word, "variantSets");

    for (sst_list_edit edit = SST_EXPLICIT; edit < SST_LIST_EDITS; edit++) {
        bool is_authored = edit == SST_EXPLICIT ? op->is_explicit : op->lists[edit].count > 0;
        if (!is_authored && !(prepends_none && edit == SST_PREPEND)) {
            continue;
        }

        new_line(writer);
        sst_text_add(writer->out, sst_list_edit_words[edit]);
        sst_text_add(writer->out, edit == SST_EXPLICIT ? "" : " ");
        if (word) {
            sst_text_add(writer->out, word);
        } else {
            write_declaration(writer, property,
                              property->kind == SST_SPEC_ATTRIBUTE ? ".connect" : "");
        }
        sst_text_add(writer->out, " = ");
        sst_print_items(&writer->printer, value.type, op->lists[edit]);
    }
}

static void write_substitutions(usda_writer *writer, sst_value dictionary)
{
    sst_text_add(writer->out, "{");
    for (size_t i = 0; i < dictionary.count; i++) {
        const sst_entry *entry = (const sst_entry *)dictionary.data + i;
        sst_text_add(writer->out, i ? ", " : "");
        sst_print_string(writer->out, entry->key);
        sst_text_add(writer->out, ": ");
        sst_print_value(&writer->printer, entry->value);
    }
    sst_text_add(writer->out, "}");
}

static void write_metadatum(usda_writer *writer, const sst_spec *spec, const sst_field *field)
{
    sst_name key = field->key;
    sst_value value = field->value;
    sst_value inner = sst_value_unwrapped(value);
    if (inner.shape == SST_LIST_OP) {
        write_list_op(writer, inner, sst_metadata_word(key), NULL);
        return;
    }

    new_line(writer);
    if (key != sst_key_comment) {
        sst_text_add(writer->out, sst_metadata_word(key));
        sst_text_add(writer->out, " = ");
    }

    if (key == sst_key_symmetryFunction && sst_value_text(value)) {
        sst_text_add(writer->out, sst_value_text(value));
    } else if (value.type == SST_TYPE_DICTIONARY &&
               (key == sst_key_prefixSubstitutions || key == sst_key_suffixSubstitutions)) {
        write_substitutions(writer, value);
    } else if (value.type == SST_TYPE_BOOL && value.shape == SST_SINGLE) {
        sst_text_add(writer->out, sst_value_real(value, 0) != 0 ? "true" : "false");
    } else {
        write_value(writer, spec, field);
    }
}

// Whether the field is written in the spec's parentheses, and not as a statement of its own.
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

static void write_metadata(usda_writer *writer, const sst_spec *spec)
{
    if (!has_metadata(spec)) {
        return;
    }

    sst_text_add(writer->out, spec->kind == SST_SPEC_ROOT ? "\n(" : " (");
    writer->printer.indent++;
    for (const sst_field *field = spec->fields; field; field = field->next) {
        if (is_metadata(field)) {
            write_metadatum(writer, spec, field);
        }
    }
    writer->printer.indent--;
    new_line(writer);
    sst_text_add(writer->out, ")");
}

static void write_suffixed(usda_writer *writer, const sst_spec *property, sst_name key,
                           const char *suffix)
{
    const sst_field *field = sst_spec_field(property, key);
    if (field) {
        new_line(writer);
        write_declaration(writer, property, suffix);
        write_value(writer, property, field);
    }
}

static void write_property(usda_writer *writer, const sst_spec *property)
{
    bool attribute = property->kind == SST_SPEC_ATTRIBUTE;
    const sst_field *value = attribute ? sst_spec_field(property, sst_key_default) : NULL;
    sst_value paths =
        sst_spec_get(property, attribute ? sst_key_connectionPaths : sst_key_targetPaths);
    const sst_list_op *op = sst_value_list_op(paths, SST_TYPE_PATH);
    bool assigns_targets = !attribute && op && op->is_explicit;
    bool animated =
        sst_spec_field(property, sst_key_timeSamples) || sst_spec_field(property, sst_key_spline);

    // Samples, a spline or a list edit declare the property too, but cannot say that it is custom
    // or give its metadata.
    bool declared_later = animated || !edits_nothing(op);
    if (value || assigns_targets || property->custom || has_metadata(property) || !declared_later) {
        new_line(writer);
        sst_text_add(writer->out, property->custom ? "custom " : "");
        write_declaration(writer, property, value || assigns_targets ? " = " : "");
        if (value) {
            write_value(writer, property, value);
        } else if (assigns_targets) {
            sst_print_items(&writer->printer, SST_TYPE_PATH, op->lists[SST_EXPLICIT]);
        }
        write_metadata(writer, property);
    }

    if (attribute) {
        write_suffixed(writer, property, sst_key_timeSamples, ".timeSamples = ");
        write_suffixed(writer, property, sst_key_spline, ".spline = ");
    } else {
        write_suffixed(writer, property, sst_key_default, ".default = ");
    }
    if (op && !assigns_targets) {
        write_list_op(writer, paths, NULL, property);
    }
}

static void write_order(usda_writer *writer, const sst_spec *spec, sst_name key, const char *word)
{
    const sst_field *field = sst_spec_field(spec, key);
    if (field && field->value.count) {
        new_line(writer);
        sst_text_format(writer->out, "reorder %s = ", word);
        write_value(writer, spec, field);
    }
}

static void write_variant_set(usda_writer *writer, const sst_spec *set)
{
    if (!sst_spec_first(set, SST_CHILDREN)) {
        return;
    }

    new_line(writer);
    sst_text_format(writer->out, "variantSet \"%s\" = {", set->name);
    writer->printer.indent++;
    for (const sst_spec *variant = sst_spec_first(set, SST_CHILDREN); variant;
         variant = variant->next) {
        write_prim(writer, variant);
    }
    writer->printer.indent--;
    new_line(writer);
    sst_text_add(writer->out, "}");
}

static void write_contents(usda_writer *writer, const sst_spec *spec)
{
    bool root = spec->kind == SST_SPEC_ROOT;
    size_t start = sst_output_position(writer->printer.output);
    write_order(writer, spec, sst_key_primOrder, root ? "rootPrims" : "nameChildren");
    write_order(writer, spec, sst_key_propertyOrder, "properties");
    for (const sst_spec *member = sst_spec_first(spec, SST_PROPERTIES); member;
         member = member->next) {
        write_property(writer, member);
    }

    // A blank line parts each prim from whatever comes before it.
    for (const sst_spec *member = sst_spec_first(spec, SST_CHILDREN); member;
         member = member->next) {
        sst_text_add(writer->out,
                     root || sst_output_position(writer->printer.output) > start ? "\n" : "");
        write_prim(writer, member);
    }
    for (const sst_spec *member = sst_spec_first(spec, SST_VARIANT_SETS); member;
         member = member->next) {
        write_variant_set(writer, member);
    }
}

// A variant has no place for a type before its name, so its type is written as metadata.
static void write_variant_head(usda_writer *writer, const sst_spec *variant)
{
    sst_spec typed = *variant;
    sst_field type = {variant->fields, sst_key_typeName,
                      .value = {.type = SST_TYPE_TOKEN, .count = 1, .data = &variant->type_name}};
    if (variant->type_name) {
        typed.fields = &type;
    }

    sst_print_string(writer->out, variant->name);
    write_metadata(writer, &typed);
    sst_text_add(writer->out, " ");
}

static void write_prim_head(usda_writer *writer, const sst_spec *prim)
{
    sst_text_add(writer->out, sst_specifier_words[prim->specifier]);
    sst_text_add(writer->out, " ");
    if (prim->type_name) {
        sst_text_add(writer->out, prim->type_name);
        sst_text_add(writer->out, " ");
    }
    sst_print_string(writer->out, prim->name);
    write_metadata(writer, prim);
    new_line(writer);
}

// Writes a prim or a variant.
static void write_prim(usda_writer *writer, const sst_spec *prim)
{
    new_line(writer);
    if (prim->kind == SST_SPEC_VARIANT) {
        write_variant_head(writer, prim);
    } else {
        write_prim_head(writer, prim);
    }

    sst_text_add(writer->out, "{");
    writer->printer.indent++;
    write_contents(writer, prim);
    writer->printer.indent--;
    new_line(writer);
    sst_text_add(writer->out, "}");
}

void sst_usda_write(const sst_layer *layer, sst_output *output)
{
    usda_writer writer = {.printer = {.output = output, .threads = layer->context->threads},
                          .layer = layer,
                          .out = &output->buffer,
                          .minor_version = PLAIN_VERSION};
    sst_text_add(writer.out, "#usda 1.0");
    size_t version_position = sst_output_position(output) - 1;

    write_metadata(&writer, layer->root);
    write_contents(&writer, layer->root);
    sst_text_add(writer.out, "\n");

    // The version is known only now that every value has been seen.
    sst_output_patch(output, version_position, &writer.minor_version, 1);
}
