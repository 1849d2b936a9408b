#include "usd/stage/compose/stack.h"

#include <math.h>

#include "base/parallel.h"
#include "base/task.h"
#include "usd/layer/rules.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/compose/variables.h"
#include "usd/stage/rules.h"

enum { MAX_LAYERS = 16384 };

typedef struct {
    sst_layer_stack stack;
    pthread_mutex_t lock; // Held while the stack is built.
    sst_arena arena;
} cached_stack;

struct sst_stacks {
    pthread_mutex_t lock; // For the maps and the list.
    sst_map by_root;      // By (root layer, hash of the variables).
    sst_map by_arc;       // By (root layer, referrer).
    SST_VECTOR(cached_stack *) all;
    sst_layer *session;
};

typedef struct {
    const sst_stage *stage;
    sst_value variables;
    SST_VECTOR(sst_stacked_layer) layers;
    SST_VECTOR(const sst_layer *) open; // From the root to the layer being added.
    bool too_large;
} stack_builder;

// The sublayers of one layer, which are read side by side.
typedef struct {
    const stack_builder *builder;
    const sst_layer *parent;
    const sst_arc *arcs;
    const sst_layer **layers;
} sublayer_job;

sst_stacks *sst_stacks_create(void)
{
    sst_stacks *stacks = sst_allocate(1, sizeof *stacks);
    pthread_mutex_init(&stacks->lock, NULL);
    return stacks;
}

void sst_stacks_destroy(sst_stacks *stacks)
{
    if (!stacks) {
        return;
    }

    for (size_t i = 0; i < stacks->all.count; i++) {
        pthread_mutex_destroy(&stacks->all.items[i]->lock);
        sst_arena_free(&stacks->all.items[i]->arena);
        free(stacks->all.items[i]);
    }

    free((void *)stacks->all.items);
    sst_map_free(&stacks->by_root);
    sst_map_free(&stacks->by_arc);
    sst_layer_destroy(stacks->session);
    pthread_mutex_destroy(&stacks->lock);
    free(stacks);
}

sst_retiming sst_arc_retiming(const sst_layer *source, const sst_arc *arc, const sst_layer *target,
                              const sst_path *prim)
{
    sst_retiming retiming = arc->retiming;
    if (!isfinite(retiming.offset) || !isfinite(retiming.scale) || !isfinite(1 / retiming.scale)) {
        sst_report(&source->context->findings, &sst_rule_bad_offset,
                   sst_layer_at(source, arc->offset), sst_path_text(source->context, prim),
                   "time cannot be offset by %g and scaled by %g", retiming.offset, retiming.scale);
        retiming = SST_NO_RETIMING;
    }

    // scale = authored scale * source's time codes per second / target's time codes per second
    double outer = sst_layer_time_codes_per_second(source);
    double inner = sst_layer_time_codes_per_second(target);
    if (outer != inner && isnormal(outer / inner)) {
        retiming.scale = retiming.scale * outer / inner;
    }
    return retiming;
}

static void load_sublayer(void *user, size_t index, unsigned worker)
{
    (void)worker;
    const sublayer_job *job = user;
    const sst_stage *stage = job->builder->stage;
    const sst_arc *arc = &job->arcs[index];
    sst_name path = sst_expand_variables(stage->context, arc->asset, job->builder->variables,
                                         sst_layer_at(job->parent, arc->offset), &sst_root_path);
    if (path && (*path || !*arc->asset)) {
        job->layers[index] = sst_assets_follow(stage->assets, job->parent, path, "sublayer",
                                               arc->offset, &sst_root_path);
    }
}

static bool may_add(stack_builder *builder, const sst_layer *parent, const sst_arc *arc,
                    const sst_layer *layer)
{
    sst_findings *findings = &builder->stage->context->findings;
    for (size_t i = 0; i < builder->open.count; i++) {
        if (builder->open.items[i] == layer) {
            sst_report(findings, &sst_rule_cycle, sst_layer_at(parent, arc->offset), NULL,
                       "the sublayer @%s@ is part of a cycle: it includes this layer", arc->asset);
            return false;
        }
    }

    builder->too_large =
        builder->layers.count >= MAX_LAYERS || builder->open.count >= SST_MAX_NESTING;
    if (builder->too_large) {
        sst_report(findings, &sst_rule_limit, sst_layer_at(parent, arc->offset), NULL,
                   "a layer stack may have %d layers, nested %d deep", MAX_LAYERS, SST_MAX_NESTING);
    }
    return !builder->too_large;
}

static void add_layer(stack_builder *builder, const sst_layer *layer, sst_retiming retiming)
{
    SST_PUSH(&builder->layers, (sst_stacked_layer){layer, retiming});

    sst_value list = sst_spec_get(layer->root, sst_key_subLayers);
    size_t count = list.type == SST_TYPE_SUBLAYER ? list.count : 0;
    sublayer_job job = {builder, layer, list.data,
                        (const sst_layer **)sst_allocate(count, sizeof layer)};
    sst_parallel_for(builder->stage->context->threads, count, load_sublayer, &job);

    SST_PUSH(&builder->open, layer);
    for (size_t i = 0; i < count && !builder->too_large; i++) {
        if (job.layers[i] && may_add(builder, layer, &job.arcs[i], job.layers[i])) {
            sst_retiming own = sst_arc_retiming(layer, &job.arcs[i], job.layers[i], &sst_root_path);
            add_layer(builder, job.layers[i], sst_retiming_then(own, retiming));
        }
    }
    builder->open.count--;
    free((void *)job.layers);
}

static void build(const sst_stage *stage, cached_stack *cached, const sst_layer *session)
{
    stack_builder builder = {.stage = stage, .variables = cached->stack.variables};
    if (session) {
        add_layer(&builder, session, SST_NO_RETIMING);
    }
    add_layer(&builder, cached->stack.root, SST_NO_RETIMING);

    cached->stack.layers = SST_KEEP(&cached->arena, &builder.layers);
    cached->stack.count = builder.too_large ? 1 : builder.layers.count;
    sst_stack_relocate(&cached->stack, &cached->arena);
    free(builder.layers.items);
    free((void *)builder.open.items);
}

static cached_stack *new_entry(sst_stacks *stacks, const sst_layer *root,
                               sst_value stronger_variables)
{
    cached_stack *cached = sst_allocate(1, sizeof *cached);
    pthread_mutex_init(&cached->lock, NULL);
    cached->stack.root = root;
    cached->stack.variables = sst_dictionary_over(
        &cached->arena, stronger_variables, sst_spec_get(root->root, sst_key_expressionVariables));
    SST_PUSH(&stacks->all, cached);
    return cached;
}

const sst_layer_stack *sst_stack_for_stage(const sst_stage *stage, sst_layer *session)
{
    cached_stack *cached = new_entry(stage->stacks, stage->root_layer, (sst_value){0});
    stage->stacks->session = session;
    build(stage, cached, session);
    return &cached->stack;
}

const sst_layer_stack *sst_stack_for_arc(const sst_stage *stage, const sst_layer *root,
                                         const sst_layer_stack *referrer)
{
    sst_stacks *stacks = stage->stacks;
    sst_lock(&stacks->lock);
    sst_word *known = sst_map_at(&stacks->by_arc, SST_KEY(root), SST_KEY(referrer));
    if (!known->pointer) {
        cached_stack *made = new_entry(stacks, root, referrer->variables);
        sst_word *same =
            sst_map_at(&stacks->by_root, SST_KEY(root), sst_value_hash(made->stack.variables));
        if (!same->pointer) {
            same->pointer = made;
        }
        known->pointer = same->pointer;
    }
    cached_stack *cached = known->pointer;
    pthread_mutex_unlock(&stacks->lock);

    // Building reads files, so it holds only the lock of this one stack.
    sst_lock(&cached->lock);
    if (!cached->stack.count) {
        build(stage, cached, NULL);
    }
    pthread_mutex_unlock(&cached->lock);
    SST_ASSERT(cached->stack.count > 0);
    return &cached->stack;
}
