// The relocates of a layer stack: which are valid, and what they do to paths.
#include "usd/layer/rules.h"
#include "usd/stage/compose/stack.h"
#include "usd/stage/rules.h"

// Map functions are searched pair by pair, so their cost grows with the square of this limit.
enum { MAX_RELOCATES = 2048 };

const sst_relocation *sst_relocation_from(const sst_layer_stack *stack, const sst_path *source)
{
    for (size_t i = 0; i < stack->relocation_count; i++) {
        if (stack->relocations[i].source == source) {
            return &stack->relocations[i];
        }
    }
    return NULL;
}

const sst_relocation *sst_relocation_to(const sst_layer_stack *stack, const sst_path *target)
{
    for (size_t i = 0; i < stack->relocation_count; i++) {
        if (stack->relocations[i].target == target) {
            return &stack->relocations[i];
        }
    }
    return NULL;
}

// Why a relocate is invalid by itself; NULL where it is valid.
static const char *fault_of(const sst_relocation *relocation)
{
    if (relocation->source->depth < 2) {
        return "a root prim cannot be moved";
    }
    if (relocation->target && (sst_path_within(relocation->target, relocation->source) ||
                               sst_path_within(relocation->source, relocation->target))) {
        return "a prim cannot move onto itself, an ancestor or a descendant";
    }
    return NULL;
}

// Why a relocate is invalid beside the others of its layer stack; NULL where it is valid.
static const char *conflict_of(const sst_layer_stack *stack, const sst_relocation *relocation)
{
    for (const sst_relocation *other = stack->relocations;
         other < stack->relocations + stack->relocation_count; other++) {
        if (other == relocation) {
            continue;
        }
        if (relocation->target && relocation->target == other->target) {
            return "another relocate has the same target";
        }
        if (relocation->target && sst_path_within(relocation->target, other->source)) {
            return "another relocate moves its target away";
        }
        if (relocation->source == other->target ||
            sst_path_within(relocation->source, other->source)) {
            return "its source must be written as the other relocates leave it, and moved once";
        }
    }
    return NULL;
}

// Reports the fault, if there is one, and returns whether there is none.
static bool accept(sst_context *context, const sst_relocation *relocation, const char *fault)
{
    if (fault) {
        sst_report(&context->findings, &sst_rule_bad_relocate, relocation->where, NULL,
                   "the relocate of <%s> to <%s> is ignored: %s",
                   sst_path_text(context, relocation->source),
                   sst_path_text(context, relocation->target), fault);
    }
    return !fault;
}

// Undoes the relocates of the path's ancestors, nearest first.
static const sst_path *origin_of(const sst_layer_stack *stack, const sst_path *path)
{
    size_t undone = 0;
    for (const sst_path *at = path; at->depth && undone < SST_MAX_NESTING;) {
        const sst_relocation *moved = sst_relocation_to(stack, at);
        const sst_path *earlier =
            moved ? sst_path_rebase(stack->root->context, path, at, moved->source) : NULL;
        if (earlier) {
            path = earlier;
            at = moved->source;
            undone++;
        } else {
            at = at->parent;
        }
    }
    return path;
}

void sst_stack_relocate(sst_layer_stack *stack, sst_arena *arena)
{
    sst_context *context = stack->root->context;

    // Gather the relocates that are valid by themselves. The strongest for each source counts.
    SST_VECTOR(sst_relocation) found = {0};
    for (size_t i = 0; i < stack->count; i++) {
        const sst_layer *layer = stack->layers[i].layer;
        sst_value list = sst_spec_get(layer->root, sst_key_layerRelocates);
        for (size_t k = 0; list.type == SST_TYPE_RELOCATES && k < list.count; k++) {
            const sst_relocate *authored = (const sst_relocate *)list.data + k;
            sst_relocation relocation = {authored->source, authored->target,
                                         .where = sst_layer_at(layer, authored->offset)};
            if (found.count == MAX_RELOCATES) {
                sst_report(&context->findings, &sst_rule_limit, relocation.where, NULL,
                           "a layer stack may have %d relocates", MAX_RELOCATES);
                break;
            }
            if (accept(context, &relocation, fault_of(&relocation)) &&
                !sst_relocation_from(stack, relocation.source)) {
                SST_PUSH(&found, relocation);
                stack->relocations = found.items;
                stack->relocation_count = found.count;
            }
        }
    }

    // Drop those that conflict with each other.
    sst_relocation *valid = SST_NEW(arena, sst_relocation, found.count);
    size_t count = 0;
    for (size_t i = 0; i < found.count; i++) {
        if (accept(context, &found.items[i], conflict_of(stack, &found.items[i]))) {
            valid[count++] = found.items[i];
        }
    }

    stack->relocations = valid;
    stack->relocation_count = count;
    for (size_t i = 0; i < count; i++) {
        valid[i].origin = origin_of(stack, valid[i].source);
    }
    free(found.items);
}

const sst_map_function *sst_relocations_under(const sst_stage *stage, const sst_layer_stack *stack,
                                              const sst_path *prim)
{
    if (!stack->relocation_count) {
        return &sst_identity_map;
    }

    SST_VECTOR(sst_path_pair) pairs = {0};
    sst_map sources = {0};
    SST_PUSH(&pairs, sst_identity_map.pairs[0]);
    for (size_t i = 0; i < stack->relocation_count; i++) {
        const sst_relocation *relocation = &stack->relocations[i];
        const sst_path *from =
            sst_path_within(relocation->origin, prim) ? relocation->origin : relocation->source;
        if (relocation->target && sst_path_within(from, prim) &&
            sst_map_add(&sources, SST_KEY(from), 0)) {
            SST_PUSH(&pairs, (sst_path_pair){from, relocation->target});
        }
    }

    const sst_map_function *map = sst_map_function_make(stage, pairs.items, pairs.count);
    sst_map_free(&sources);
    free(pairs.items);
    return map;
}
