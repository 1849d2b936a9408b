#include "tools/inspect/describe.h"

#include "usd/stage/schemas/schema.h"

enum { SHOWN_ITEMS = 8 };

sst_printer sst_summary_printer(sst_output *output)
{
    return (sst_printer){
        .output = output, .threads = 1, .one_line = true, .most_items = SHOWN_ITEMS};
}

json_t *sst_describe_value(sst_value value, sst_text_encoder encode)
{
    sst_output memory = {0};
    if (value.type) {
        sst_printer printer = sst_summary_printer(&memory);
        sst_print_value(&printer, value);
    }
    json_t *text = encode(sst_text_string(&memory.buffer));
    sst_output_discard(&memory);
    return text;
}

json_t *sst_describe_location(sst_location where, sst_text_encoder encode)
{
    return json_pack("{s:o, s:I}", "file", encode(where.source ? where.source->name : ""), "line",
                     (json_int_t)sst_source_line(where.source, where.offset));
}

json_t *sst_describe_arc(const sst_opinion *opinion)
{
    return json_string(sst_arc_words[opinion->route ? opinion->route->kind : SST_ARC_ROOT]);
}

json_t *sst_describe_paths(sst_context *context, sst_paths paths)
{
    json_t *list = json_array();
    for (size_t i = 0; i < paths.count; i++) {
        json_array_append_new(list, json_string(sst_path_text(context, paths.items[i])));
    }
    return list;
}

json_t *sst_describe_schemas(const sst_prim *prim, sst_text_encoder encode)
{
    json_t *list = json_array();
    sst_names applied = sst_prim_schemas(prim);
    for (size_t i = 0; i < applied.count; i++) {
        json_array_append_new(list, encode(applied.items[i]));
    }
    return list;
}

// The variants are gathered as the keys of an object, so that each comes once.
static void gather_variants(json_t *sets, const sst_spec *set)
{
    if (!json_object_get(sets, set->name)) {
        json_object_set_new(sets, set->name, json_pack("{s:n, s:{}}", "selected", "variants"));
    }

    json_t *variants = json_object_get(json_object_get(sets, set->name), "variants");
    for (const sst_spec *variant = sst_spec_first(set, SST_CHILDREN); variant;
         variant = variant->next) {
        json_object_set_new(variants, variant->name, json_null());
    }
}

static json_t *keys_of(json_t *object)
{
    json_t *keys = json_array();
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        json_array_append_new(keys, json_string(json_object_iter_key(at)));
    }
    return keys;
}

json_t *sst_describe_variant_sets(const sst_prim *prim)
{
    json_t *sets = json_object();
    for (size_t i = 0; i < prim->opinion_count; i++) {
        const sst_spec *spec = prim->opinions[i].spec;
        for (const sst_spec *set = sst_spec_first(spec, SST_VARIANT_SETS); set; set = set->next) {
            gather_variants(sets, set);
        }

        // Only a selected variant gives the prim an opinion.
        if (spec->kind == SST_SPEC_VARIANT) {
            json_object_set_new(json_object_get(sets, spec->parent->name), "selected",
                                json_string(spec->name));
        }
    }

    for (void *at = json_object_iter(sets); at; at = json_object_iter_next(sets, at)) {
        json_t *set = json_object_iter_value(at);
        json_object_set_new(set, "variants", keys_of(json_object_get(set, "variants")));
    }
    return sets;
}

bool sst_value_cursor_next(sst_value_cursor *at)
{
    static const sst_name keys[] = {sst_key_timeSamples, sst_key_spline, sst_key_default};
    do {
        if (at->keys_left == 0) {
            if (!sst_cursor_next(&at->specs)) {
                return false;
            }
            at->keys_left = SST_COUNT(keys);
        }
        at->field = sst_spec_field(at->specs.spec, keys[SST_COUNT(keys) - at->keys_left]);
        at->keys_left--;
    } while (!at->field);
    return true;
}
