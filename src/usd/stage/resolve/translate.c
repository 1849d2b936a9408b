// Translating an opinion's value to the stage: mapping its times and paths, and expanding
// variables.
#include "usd/layer/path_expression.h"
#include "usd/layer/spline.h"
#include "usd/stage/compose/stack.h"
#include "usd/stage/compose/variables.h"
#include "usd/stage/resolve/opinions.h"

typedef struct {
    const sst_resolver *resolver;
    const sst_prim *prim;
    const sst_opinion *opinion;
} opinion_source;

static sst_value translate(const opinion_source *source, sst_value value);

static const sst_path *map_to_stage(const void *user, const sst_path *path)
{
    const opinion_source *source = user;
    const sst_path *mapped =
        sst_map_source_to_target(source->prim->stage, source->opinion->to_stage, path);
    mapped = sst_path_into_instance(source->prim, mapped);
    if (mapped && source->resolver->move) {
        return source->resolver->move(source->resolver->user, source->prim, mapped);
    }
    return mapped;
}

static sst_name translate_text(const opinion_source *source, sst_type type, sst_name text)
{
    sst_context *context = source->prim->stage->context;
    const sst_opinion *opinion = source->opinion;
    sst_name result;
    if (type == SST_TYPE_PATH_EXPRESSION) {
        const sst_path *here = sst_spec_path(context, opinion->spec);
        sst_expression_rewrite rewrite = {.anchor = sst_path_without_variants(context, here),
                                          .map = map_to_stage,
                                          .user = source};
        result = sst_expression_apply(context, text, &rewrite);
    } else {
        result = sst_expand_variables(context, text, opinion->stack->variables,
                                      sst_layer_at(opinion->layer, opinion->spec->offset),
                                      source->prim->path);
        if (result && *result && source->resolver->rewrite) {
            result = source->resolver->rewrite(source->resolver->user, opinion->layer, result);
        }
    }
    return result ? result : text;
}

// Translates one item in place. False where the item stays as it is.
static bool translate_item(const opinion_source *source, sst_type type, void *item)
{
    sst_retiming retiming = source->opinion->retiming;
    if (type == SST_TYPE_TIMECODE) {
        *(double *)item = *(double *)item * retiming.scale + retiming.offset;
        return true;
    }
    if (sst_type_is_text(type)) {
        sst_name before = *(sst_name *)item;
        *(sst_name *)item = translate_text(source, type, before);
        return *(sst_name *)item != before;
    }

    sst_value *inner =
        type == SST_TYPE_SAMPLES ? &((sst_sample *)item)->value : &((sst_entry *)item)->value;
    const void *before = inner->data;
    *inner = translate(source, *inner);
    return inner->data != before;
}

// OpenUSD takes each new time back to the layer's and reads the value there, which rounding may
// put a hair from the sample. Numbers are read the same way here, to agree to the last bit. Any
// other value stays with its sample, although OpenUSD might slip to the sample before.
static sst_value retime_samples(sst_arena *arena, sst_value samples, sst_retiming retiming)
{
    sst_sample *moved = sst_arena_copy(arena, samples.data, samples.count * sizeof *moved);
    double back = 1 / retiming.scale;
    for (sst_sample *sample = moved; sample < moved + samples.count; sample++) {
        sample->time = sample->time * retiming.scale + retiming.offset;
        if (sample->value.shape == SST_SINGLE &&
            sst_types[sample->value.type].component >= SST_TYPE_HALF) {
            sst_value read =
                sst_samples_at(arena, samples, sample->time * back - retiming.offset * back);
            if (read.type == sample->value.type) {
                sample->value = read;
            }
        }
    }
    return sst_samples_make(arena, moved, samples.count);
}

static inline bool may_change(sst_value value, sst_retiming retiming)
{
    sst_type type = value.type;
    if (type == SST_TYPE_SPLINE) {
        return sst_retimes(retiming) && retiming.scale > 0;
    }
    return value.shape <= SST_ARRAY &&
           (type == SST_TYPE_ASSET || type == SST_TYPE_PATH_EXPRESSION ||
            type == SST_TYPE_DICTIONARY || type == SST_TYPE_SAMPLES ||
            (type == SST_TYPE_TIMECODE && sst_retimes(retiming)));
}

// The samples of an attribute have one type, so the first that is not blocked stands for all. Each
// look-up of one sample comes this way, and must not cost as much as all of them.
static bool samples_may_change(sst_value samples, sst_retiming retiming)
{
    const sst_sample *items = sst_value_data(samples);
    for (size_t i = 0; i < samples.count; i++) {
        if (items[i].value.type != SST_TYPE_BLOCK) {
            return sst_retimes(retiming) || may_change(items[i].value, retiming);
        }
    }
    return true;
}

static sst_value translate(const opinion_source *source, sst_value value)
{
    sst_arena *arena = source->resolver->arena;
    sst_retiming retiming = source->opinion->retiming;
    sst_type type = value.type;
    if (!may_change(value, retiming) ||
        (type == SST_TYPE_SAMPLES && !samples_may_change(value, retiming))) {
        return value;
    }
    if (type == SST_TYPE_SPLINE) {
        return sst_spline_retime(arena, value.data, retiming);
    }

    // The items are copied only once one of them changes.
    size_t size = sst_types[type].size;
    const char *items = sst_value_data(value);
    char *copy = NULL;
    for (size_t i = 0; i < value.count; i++) {
        union {
            sst_sample sample;
            sst_entry entry;
            sst_name text;
        } item;
        memcpy(&item, items + i * size, size);
        if (translate_item(source, type, &item)) {
            if (!copy) {
                copy = sst_arena_copy(arena, items, value.count * size);
            }
            memcpy(copy + i * size, &item, size);
        }
    }

    if (copy) {
        value = (sst_value){value.type, value.shape, .count = value.count, .data = copy};
    }
    if (type == SST_TYPE_SAMPLES && sst_retimes(retiming)) {
        return retime_samples(arena, value, retiming);
    }
    return value;
}

sst_value sst_opinion_translate(const sst_resolver *resolver, const sst_prim *prim,
                                const sst_opinion *opinion, sst_value value)
{
    if (!may_change(value, opinion->retiming)) {
        return value;
    }
    return translate(&(opinion_source){resolver, prim, opinion}, value);
}

const sst_path *sst_path_into_instance(const sst_prim *prim, const sst_path *path)
{
    // Climb from the copy and from its original together, one enclosing instance at a time.
    const sst_prim *instance = prim;
    for (const sst_prim *prototype = prim->original; prototype && path;) {
        do {
            instance = instance->parent;
        } while (instance && !instance->prototype);
        do {
            prototype = prototype->parent;
        } while (prototype && !prototype->prototype);
        if (!instance || !prototype || instance->prototype != prototype) {
            break;
        }
        if (sst_path_within(path, prototype->path)) {
            return sst_path_rebase(prim->stage->context, path, prototype->path, instance->path);
        }
    }
    return path;
}
