// Every layer that a stage depends on, whether or not it contributes as the stage is now composed.
#include "tools/check/checker.h"
#include "usd/layer/asset_paths.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/compose/stack.h"

typedef struct {
    sst_checker *checker;
    const sst_layer *layer; // The layer whose arcs are being followed.
    sst_map places;         // From a layer to its index in `checker->layers`, plus one.
    sst_map seen;           // Layer stacks that were listed, and layers that were tried as parts.
} layer_search;

static sst_reached_layer *add_layer(layer_search *search, const sst_layer *layer)
{
    sst_word *place = sst_map_at(&search->places, SST_KEY(layer), 0);
    if (!place->number) {
        SST_PUSH(&search->checker->layers, (sst_reached_layer){.layer = layer});
        place->number = search->checker->layers.count;
    }
    return &search->checker->layers.items[place->number - 1];
}

static void add_composed_layers(layer_search *search)
{
    const sst_stage *stage = search->checker->now.stage;
    for (const sst_prim *prim = stage->root; prim;
         prim = sst_prim_walk(prim, stage->root, !prim->original)) {
        for (size_t i = 0; i < prim->opinion_count; i++) {
            const sst_layer_stack *stack = prim->opinions[i].stack;
            if (!sst_map_add(&search->seen, SST_KEY(stack), 0)) {
                continue;
            }
            for (size_t k = 0; k < stack->count; k++) {
                if (sst_assets_origin(stage->assets, stack->layers[k].layer)) {
                    add_layer(search, stack->layers[k].layer)->composed = true;
                }
            }
        }
    }
}

bool sst_check_heeds(const sst_checker *checker, const sst_spec *spec)
{
    for (; spec && !checker->settings->all_variants; spec = spec->parent) {
        if (spec->kind == SST_SPEC_VARIANT &&
            !sst_map_get(&checker->variants_used, SST_KEY(spec), 0).number) {
            return false;
        }
    }
    return true;
}

static bool has_arc(const sst_spec *spec)
{
    const sst_field *field = spec->fields;
    while (field && !sst_is_arc_key(field->key)) {
        field = field->next;
    }
    return field != NULL;
}

// Whether a spec has overs of prims that no arc at or above them brings.
static bool has_undefined_overs(const sst_spec *spec)
{
    if (has_arc(spec) || spec->specifier == SST_CLASS) {
        return false;
    }

    bool found = spec->parent && spec->specifier == SST_OVER;
    for (const sst_spec *child = sst_spec_first(spec, SST_CHILDREN); child && !found;
         child = child->next) {
        found = has_undefined_overs(child);
    }
    return found;
}

// Notes a layer that may be only a part of this stage's asset.
static void note_part(sst_checker *checker, const sst_layer *layer)
{
    const sst_asset *origin = sst_assets_origin(checker->now.stage->assets, layer);
    if (!origin->package && sst_map_add(&checker->memory, SST_KEY(origin), 0)) {
        SST_PUSH(&checker->verdict->parts,
                 sst_arena_format(&checker->verdict->arena, "%s", origin->path));
    }
}

// In the words of composition, so that a fault that composition has reported is not said twice.
static const char *arc_name(const sst_asset_use *use)
{
    if (use->key == sst_key_subLayers) {
        return "sublayer";
    }
    return use->key == sst_key_payload ? "payload" : "reference";
}

static sst_name follow_arc(void *user, const sst_asset_use *use)
{
    layer_search *search = user;
    sst_checker *checker = search->checker;
    if (!sst_is_arc_key(use->key) || use->is_deletion || sst_is_variable_expression(use->path) ||
        !sst_check_heeds(checker, use->spec)) {
        return use->path;
    }

    const sst_path *prim = sst_spec_path(checker->context, use->spec);
    const sst_layer *layer =
        sst_assets_follow(checker->now.stage->assets, search->layer, use->path, arc_name(use),
                          use->offset, sst_path_without_variants(checker->context, prim));
    if (!layer) {
        return use->path;
    }

    add_layer(search, layer);
    const sst_asset *origin = sst_assets_origin(checker->now.stage->assets, layer);
    if (use->key == sst_key_subLayers ||
        sst_needs_entry_layer(origin->path, checker->settings->profiles) ||
        (sst_map_add(&search->seen, SST_KEY(layer), 0) &&
         (!sst_layer_default_path(layer) || has_undefined_overs(layer->root)))) {
        note_part(checker, layer);
    }
    return use->path;
}

void sst_check_reach_layers(sst_checker *checker)
{
    layer_search search = {.checker = checker};
    add_layer(&search, checker->now.stage->root_layer)->composed = true;
    add_composed_layers(&search);

    // The list grows as it is walked.
    for (size_t i = 0; i < checker->layers.count; i++) {
        search.layer = checker->layers.items[i].layer;
        sst_layer_visit_assets((sst_layer *)search.layer, follow_arc, &search);
    }

    sst_map_free(&search.places);
    sst_map_free(&search.seen);
}
