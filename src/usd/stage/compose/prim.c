// From a prim index to the prim: its opinions, and the few values that are resolved up front.
#include "usd/stage/compose/compose.h"
#include "usd/stage/resolve/clips.h"
#include "usd/stage/rules.h"
#include "usd/stage/schemas/schema.h"

static void collect_opinions(sst_prim *prim, const sst_prim_index *index, sst_arena *arena)
{
    size_t count = 0;
    SST_EACH_NODE(node, index->root)
    {
        count += sst_node_contributes(node) ? node->spec_count : 0;
    }

    sst_opinion *opinions = sst_arena_take(arena, count * sizeof *opinions);
    SST_EACH_NODE(node, index->root)
    {
        for (size_t i = 0; sst_node_contributes(node) && i < node->spec_count; i++) {
            opinions[prim->opinion_count++] =
                (sst_opinion){.spec = node->specs[i].spec,
                              .layer = node->specs[i].stacked->layer,
                              .stack = node->stack,
                              .to_stage = node->to_root,
                              .retiming = sst_node_retiming(node, node->specs[i].stacked),
                              .route = node->route};
        }
    }
    prim->opinions = opinions;
}

static bool is_under_direct_inherit(const sst_node *node)
{
    while (node && (node->kind != SST_ARC_INHERIT || node->due_to_ancestor)) {
        node = node->parent;
    }
    return node != NULL;
}

// The strongest `def` or `class`. But inheriting from a class does not make a prim a class, if any
// other opinion defines the prim.
static sst_specifier resolve_specifier(const sst_prim_index *index)
{
    sst_specifier result = SST_OVER;
    SST_EACH_NODE(node, index->root)
    {
        for (size_t i = 0; sst_node_contributes(node) && i < node->spec_count; i++) {
            sst_specifier own = node->specs[i].spec->specifier;
            if (own == SST_CLASS && is_under_direct_inherit(node)) {
                result = SST_CLASS;
            } else if (own != SST_OVER) {
                return own;
            }
        }
    }
    return result;
}

// Where a prim's type is unknown, the root layer's fallbackPrimTypes may name others to use.
static sst_name usable_type(const sst_prim *prim)
{
    sst_value table = sst_stage_metadata(prim->stage, "fallbackPrimTypes", NULL);
    const sst_schemas *schemas = prim->stage->schemas;
    size_t count;
    const sst_name *others = sst_value_texts(sst_dictionary_get(table, prim->type_name), &count);
    for (size_t i = 0; i < count && !sst_schemas_find(schemas, prim->type_name); i++) {
        if (sst_schemas_find(schemas, others[i])) {
            return others[i];
        }
    }
    return prim->type_name;
}

static void find_definition(sst_prim *prim, sst_map *definitions)
{
    // Many prims have the same type and the same apiSchemas opinions, so a hash of those finds the
    // definition with no lock and no list composition.
    uint64_t key = 0;
    for (size_t i = 0; i < prim->opinion_count; i++) {
        const sst_list_op *op = sst_value_list_op(
            sst_spec_get(prim->opinions[i].spec, sst_key_apiSchemas), SST_TYPE_TOKEN);
        for (size_t edit = 0; op && edit < SST_LIST_EDITS; edit++) {
            key = sst_hash_pair(
                key + op->is_explicit,
                sst_hash_bytes(op->lists[edit].items, op->lists[edit].count * sizeof(sst_name)));
        }
    }

    sst_word *known = sst_map_at(definitions, SST_KEY(prim->type_name), key);
    if (!known->constant) {
        sst_arena arena = {0};
        const sst_list_op *applied = sst_value_list_op(
            sst_prim_metadata(prim, NULL, sst_key_apiSchemas, &arena), SST_TYPE_TOKEN);
        sst_items names = applied ? applied->lists[SST_EXPLICIT] : (sst_items){0};
        known->constant = sst_schemas_define(prim->stage->schemas, usable_type(prim),
                                             (sst_names){names.items, names.count});
        sst_arena_free(&arena);
    }

    prim->definition = known->constant;
    prim->schema_marks = sst_definition_marks(prim->definition);
}

// Sets `animated` and the Bloom filters. Clips can give values to attributes that no opinion has,
// so a prim with clips may hold any name.
static void survey_properties(sst_prim *prim)
{
    prim->animated = prim->clips != NULL;
    prim->property_marks = prim->clips ? UINT64_MAX : 0;
    for (const sst_opinion *opinion = prim->opinions;
         opinion < prim->opinions + prim->opinion_count; opinion++) {
        for (const sst_spec *spec = sst_spec_first(opinion->spec, SST_PROPERTIES); spec;
             spec = spec->next) {
            prim->property_marks |= sst_marks_of(spec->name);
            prim->namespace_marks |= sst_namespace_mark(spec->name);
            for (const sst_field *field = spec->fields; field; field = field->next) {
                prim->animated |= field->key == sst_key_timeSamples || field->key == sst_key_spline;
            }
        }
    }
}

// Whether any node has the variant that `wanted` selects. Lists the set's variants in `names`.
static bool has_variant(const sst_prim_index *index, const sst_path *wanted, sst_text *names)
{
    enum { MAX_LISTED_BYTES = 200 };
    sst_map listed = {0};
    bool found = false;
    SST_EACH_NODE(node, index->root)
    {
        for (size_t i = 0; i < node->spec_count; i++) {
            const sst_spec *set =
                sst_spec_find(node->specs[i].spec, SST_VARIANT_SETS, wanted->name);
            found |= sst_spec_find(set, SST_CHILDREN, wanted->selection) != NULL;
            for (const sst_spec *variant = set ? sst_spec_first(set, SST_CHILDREN) : NULL;
                 variant && names->count < MAX_LISTED_BYTES; variant = variant->next) {
                if (sst_map_add(&listed, SST_KEY(variant->name), 0)) {
                    sst_text_format(names, "%s%s", names->count ? ", " : "", variant->name);
                }
            }
        }
    }
    sst_map_free(&listed);
    return found;
}

static void report_missing_variants(const sst_prim *prim, const sst_prim_index *index)
{
    enum { MAX_CHECKED = 16 }; // Each check walks the prim index.
    size_t checked = 0;
    SST_EACH_NODE(node, index->root)
    {
        if (node->path->kind != SST_PATH_VARIANT || node->kind != SST_ARC_VARIANT ||
            node->spec_count || checked++ >= MAX_CHECKED) {
            continue;
        }

        sst_text names = {0};
        if (!has_variant(index, node->path, &names)) {
            sst_report(&prim->stage->context->findings, &sst_rule_missing_variant,
                       node->route->where, sst_prim_path(prim),
                       "the set '%s' has no variant '%s'; it has %s", node->path->name,
                       node->path->selection, names.count ? sst_text_string(&names) : "none");
        }
        free(names.items);
    }
}

void sst_prim_fill(sst_prim *prim, const sst_prim_index *index, sst_arena *arena,
                   sst_map *definitions)
{
    collect_opinions(prim, index, arena);

    // The strongest opinion decides each of these.
    sst_value active = {0};
    sst_name type_name = NULL;
    for (const sst_opinion *opinion = prim->opinions;
         opinion < prim->opinions + prim->opinion_count; opinion++) {
        sst_name own = opinion->spec->type_name;
        if (!active.type) {
            active = sst_spec_get(opinion->spec, sst_key_active);
        }
        if (!type_name && own && !sst_equal(own, "__AnyType__")) {
            type_name = own;
        }
    }

    prim->type_name = type_name ? type_name : sst_empty_name;
    prim->specifier = (uint8_t)(prim->parent ? resolve_specifier(index) : SST_DEF);
    prim->active = sst_value_real(active, 1) != 0;
    prim->unloaded = index->unloaded;
    prim->in_scene = sst_prim_belongs_in_scene(prim);

    prim->clips = sst_clips_for(prim, index, arena);
    find_definition(prim, definitions);
    survey_properties(prim);
    report_missing_variants(prim, index);
}
