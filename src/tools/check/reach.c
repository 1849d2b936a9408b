// Every layer that a stage depends on, whether or not it has a say as the stage is now composed.
#include "tools/check/checker.h"
#include "usd/layer/asset_paths.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/compose/stack.h"

typedef struct {
    sst_checker *checker;
    const sst_layer *layer;
    sst_map places; // In `checker->layers`, from 1.
} search;

static sst_reached_layer *reach(search *self, const sst_layer *layer)
{
    sst_word *place = sst_map_at(&self->places, SST_KEY(layer), 0);
    if (!place->number) {
        SST_PUSH(&self->checker->layers, (sst_reached_layer){.layer = layer});
        place->number = self->checker->layers.count;
    }
    return &self->checker->layers.items[place->number - 1];
}

static void reach_composed(search *self)
{
    const sst_stage *stage = self->checker->now.stage;
    for (const sst_prim *prim = stage->root; prim;
         prim = sst_prim_walk(prim, stage->root, !prim->original)) {
        for (size_t i = 0; i < prim->opinion_count; i++) {
            const sst_layer_stack *stack = prim->opinions[i].stack;
            size_t count = sst_map_add(&self->places, SST_KEY(stack), 0) ? stack->count : 0;
            for (size_t k = 0; k < count; k++) {
                if (sst_assets_origin(stage->assets, stack->layers[k].layer)) {
                    reach(self, stack->layers[k].layer)->composed = true;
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

// Whether it has overs of prims that nothing in it brings.
static bool leans_on_others(const sst_spec *spec)
{
    if (has_arc(spec) || spec->specifier == SST_CLASS) {
        return false;
    }
    bool leans = spec->parent && spec->specifier == SST_OVER;
    for (const sst_spec *child = sst_spec_first(spec, SST_CHILDREN); child && !leans;
         child = child->next) {
        leans = leans_on_others(child);
    }
    return leans;
}

static void note_part(sst_checker *checker, const sst_layer *layer)
{
    const sst_asset *origin = sst_assets_origin(checker->now.stage->assets, layer);
    if (!origin->package && sst_map_add(&checker->memory, SST_KEY(origin), 0)) {
        SST_PUSH(&checker->verdict->parts,
                 sst_arena_format(&checker->verdict->arena, "%s", origin->path));
    }
}

static sst_name follow(void *user, const sst_asset_use *use)
{
    search *self = user;
    sst_checker *checker = self->checker;
    bool sublayer = use->key == sst_key_subLayers;
    if (!sst_is_arc_key(use->key) || use->is_deletion || sst_is_variable_expression(use->path) ||
        !sst_check_heeds(checker, use->spec)) {
        return use->path;
    }

    // In the words of composition, so that what it has reported is not said twice.
    const char *arc = sublayer ? "sublayer" : use->key == sst_key_payload ? "payload" : "reference";
    const sst_path *prim = sst_spec_path(checker->context, use->spec);
    const sst_layer *layer =
        sst_assets_follow(checker->now.stage->assets, self->layer, use->path, arc, use->offset,
                          sst_path_without_variants(checker->context, prim));
    if (layer) {
        reach(self, layer);
        if (sublayer || (sst_map_add(&self->places, SST_KEY(layer), 1) &&
                         (!sst_layer_default_path(layer) || leans_on_others(layer->root)))) {
            note_part(checker, layer);
        }
    }
    return use->path;
}

void sst_check_reach_layers(sst_checker *checker)
{
    search self = {.checker = checker};
    reach(&self, checker->now.stage->root_layer)->composed = true;
    reach_composed(&self);
    for (size_t i = 0; i < checker->layers.count; i++) {
        self.layer = checker->layers.items[i].layer;
        sst_layer_visit_assets((sst_layer *)self.layer, follow, &self);
    }
    sst_map_free(&self.places);
}
