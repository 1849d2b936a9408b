#include "usd/stage/compose/indexer.h"

#include "usd/layer/rules.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/rules.h"

// Work is counted in visits to nodes. A few lines of references can ask for 2^n prims, so the total
// is limited by the size of the input: enough for every spec to be placed some thousands of times.
enum {
    NODE_WORK = 16,
    TASK_WORK = 4,
    FREE_WORK = 12 << 20,
    WORK_PER_SPEC = 32 << 10,
    WORK_BATCH = 4096, // A thread adds to the shared total in batches of this size.
    MAX_NODES = 65535,
    MAX_ARC_DEPTH = 256
};

static sst_prim_index index_target(sst_indexer *outer, const sst_new_arc *arc, const sst_path *path,
                                   const sst_route *route);

static void stop_at_limit(sst_composer *composer, sst_location where, const char *message)
{
    if (sst_composition_stop(composer->composition)) {
        sst_report(&composer->composition->stage->context->findings, &sst_rule_limit, where, NULL,
                   "%s", message);
    }
}

bool sst_composer_spend(sst_composer *composer, size_t work, sst_location where)
{
    sst_composition *composition = composer->composition;
    composer->work += work;
    if (composer->work >= WORK_BATCH && where.source) {
        if (atomic_fetch_add(&composition->work, composer->work) >
            FREE_WORK + WORK_PER_SPEC * sst_assets_spec_count(composition->stage->assets)) {
            stop_at_limit(
                composer, where,
                "these arcs multiply into far more prims and opinions than were authored");
        }
        composer->work = 0;
    }
    return !atomic_load_explicit(&composition->exhausted, memory_order_relaxed);
}

void sst_index_report(const sst_indexer *indexer, const sst_rule *rule, sst_location where,
                      const char *format, ...)
{
    sst_context *context = indexer->stage->context;
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(&context->findings, rule, where, sst_path_text(context, indexer->prim), format,
                arguments);
    va_end(arguments);
}

sst_listing sst_compose_list(const sst_placed_spec *specs, size_t count, sst_name key,
                             sst_type type, sst_list_filter *filter, void *user)
{
    sst_listing listing = {0};
    while (count--) {
        sst_value value = sst_spec_get(specs[count].spec, key);
        if (sst_value_list_op(value, type)) {
            sst_list_op_apply(&listing, value, specs[count].stacked, filter, user);
        }
    }
    return listing;
}

const sst_map_function *sst_arc_map_function(const sst_indexer *indexer, const sst_path *target,
                                             const sst_node *node)
{
    const sst_stage *stage = indexer->stage;
    sst_path_pair pair = {target, sst_path_without_variants(stage->context, node->path)};
    const sst_map_function *moves = sst_relocations_under(stage, node->stack, pair.target);
    indexer->composer->work += node->stack->relocation_count + moves->count * moves->count / 4;
    return sst_map_function_then(stage, sst_map_function_make(stage, &pair, 1), moves);
}

// The order of the task queue.
static bool comes_first(const sst_index_task *a, const sst_index_task *b)
{
    if (a->kind != b->kind) {
        return a->kind < b->kind;
    }
    if (a->node == b->node) {
        if (a->set_path && b->set_path && a->set_path != b->set_path) {
            return a->set_path->depth < b->set_path->depth;
        }
        return a->position < b->position;
    }
    if (a->set) {
        return sst_node_compare(a->node, b->node) < 0;
    }

    // Older nodes come first, except that classes are implied from the leaves up.
    return (a->node->serial < b->node->serial) != (a->kind == SST_TASK_IMPLY_CLASSES);
}

void sst_add_task(sst_indexer *indexer, sst_index_task task)
{
    SST_PUSH(&indexer->tasks, task);

    // Sift the new task up the binary heap.
    sst_index_task *heap = indexer->tasks.items;
    size_t i = indexer->tasks.count - 1;
    for (; i && comes_first(&task, &heap[(i - 1) / 2]); i = (i - 1) / 2) {
        heap[i] = heap[(i - 1) / 2];
    }
    heap[i] = task;
}

static sst_index_task take_task(sst_indexer *indexer)
{
    SST_ASSERT(indexer->tasks.count > 0);
    sst_index_task *heap = indexer->tasks.items;
    sst_index_task first = heap[0];
    size_t count = --indexer->tasks.count;

    // Sift the last task down from the top of the heap.
    size_t i = 0;
    for (size_t child = 1; child < count; i = child, child = 2 * i + 1) {
        child += child + 1 < count && comes_first(&heap[child + 1], &heap[child]);
        if (!comes_first(&heap[child], &heap[count])) {
            break;
        }
        heap[i] = heap[child];
    }
    heap[i] = heap[count];
    return first;
}

// The tasks, as bits, that the node's own specs call for.
static unsigned authored_tasks(const sst_node *node)
{
    unsigned tasks = node->stack->relocation_count ? 1U << SST_TASK_RELOCATE : 0;
    for (size_t i = 0; i < node->spec_count; i++) {
        for (const sst_field *field = node->specs[i].spec->fields; field; field = field->next) {
            tasks |= (unsigned)(field->key == sst_key_references) << SST_TASK_REFERENCES |
                     (unsigned)(field->key == sst_key_payload) << SST_TASK_PAYLOADS |
                     (unsigned)(field->key == sst_key_inheritPaths) << SST_TASK_INHERITS |
                     (unsigned)(field->key == sst_key_specializes) << SST_TASK_SPECIALIZES |
                     (unsigned)(field->key == sst_key_variantSetNames) << SST_TASK_VARIANT_SETS;
        }
    }
    return sst_node_contributes(node) ? tasks : 0;
}

// Queues the tasks of a subtree. An inner indexer leaves variants and the verifying of targets to
// the outermost indexer, which has the strongest selections. Those tasks are all that remain for a
// subtree that comes from an inner indexer.
static void queue_tasks(sst_indexer *indexer, sst_node *top, bool from_inner)
{
    unsigned deferred = 1U << SST_TASK_VARIANT_SETS | 1U << SST_TASK_ANCESTRAL_VARIANT_SETS |
                        1U << SST_TASK_VERIFY_TARGET;
    SST_EACH_NODE(node, top)
    {
        unsigned tasks = authored_tasks(node);
        if (from_inner) {
            tasks = (tasks & deferred) | 1U << SST_TASK_ANCESTRAL_VARIANT_SETS;
        }
        if (top->parent && (node->kind == SST_ARC_REFERENCE || node->kind == SST_ARC_PAYLOAD)) {
            tasks |= 1U << SST_TASK_VERIFY_TARGET;
        }
        tasks |= (unsigned)(node->kind == SST_ARC_RELOCATE) << SST_TASK_IMPLY_RELOCATE;
        if (indexer->outer) {
            tasks &= ~deferred;
        }

        for (; tasks; tasks &= tasks - 1) {
            sst_add_task(
                indexer,
                (sst_index_task){.kind = (sst_index_task_kind)__builtin_ctz(tasks), .node = node});
        }
    }
}

// An inner indexer works down from the root to its arc's target. This extends a path that it has
// reached on the way to what that path will be once the indexer is at the target.
static const sst_path *path_at_target(const sst_indexer *indexer, const sst_path *path)
{
    const sst_path *reached = indexer->index.root->path;
    const sst_path *wanted = indexer->outer_arc->path;
    if (!sst_path_within(wanted, reached)) {
        return wanted;
    }
    const sst_path *moved = sst_path_rebase(indexer->stage->context, wanted, reached, path);
    return moved ? moved : wanted;
}

// Whether the arc's site is, holds or lies within the site of a node above the arc. The search goes
// on through the outer indexers.
static bool closes_cycle(const sst_indexer *indexer, const sst_new_arc *arc)
{
    bool implied = sst_arc_is_class(arc->kind) && arc->origin != arc->parent;
    const sst_path *path = arc->path;
    bool found = false;
    for (const sst_node *node = arc->parent; node; indexer = indexer->outer) {
        for (; node; node = node->parent) {
            sst_arc_kind kind = sst_arc_kind_of(indexer, node);

            // Classes implied under a relocate only pass through it.
            if (implied && kind == SST_ARC_RELOCATE) {
                return false;
            }
            implied = implied && sst_arc_is_class(kind);
            found |= node->stack == arc->stack &&
                     (sst_path_within(node->path, path) || sst_path_within(path, node->path));
        }
        if (indexer->outer) {
            path = path_at_target(indexer, path);
            node = indexer->outer_arc->parent;
        }
    }
    return found;
}

static bool is_in_graph(const sst_indexer *indexer, const sst_layer_stack *stack,
                        const sst_path *path)
{
    indexer->composer->work += indexer->index.count;
    SST_EACH_NODE(node, indexer->index.root)
    {
        if (node->path == path && node->stack == stack && sst_node_contributes(node)) {
            return true;
        }
    }
    return indexer->outer && is_in_graph(indexer->outer, stack, path_at_target(indexer, path));
}

static bool within_limits(sst_indexer *indexer, const sst_new_arc *arc)
{
    unsigned depth = indexer->nesting;
    for (const sst_node *node = arc->parent; node; node = node->parent) {
        depth++;
    }
    if (indexer->index.count >= MAX_NODES) {
        stop_at_limit(indexer->composer, arc->where, "one prim has more than 65,535 arcs");
    } else if (depth > MAX_ARC_DEPTH || arc->path->depth > SST_MAX_PATH_DEPTH) {
        stop_at_limit(indexer->composer, arc->where, "arcs are nested more than 256 deep");
    }
    return sst_composer_spend(indexer->composer, 4 * NODE_WORK + depth + arc->stack->count,
                              arc->where);
}

// Hangs the prim index of an arc's target under the arc's parent node.
static void graft(sst_indexer *indexer, const sst_new_arc *arc, const sst_prim_index *branch)
{
    SST_ASSERT(arc->parent && arc->origin && !branch->root->parent);
    sst_node *top = branch->root;
    top->kind = (uint8_t)arc->kind;
    top->parent = arc->parent;
    top->origin = arc->origin;
    top->to_parent = arc->map;
    top->retiming = arc->retiming;
    top->sibling_number = arc->sibling_number;
    top->namespace_depth = (arc->authored_on ? arc->authored_on : arc->parent->path)->prim_depth;

    SST_EACH_NODE(node, top)
    {
        node->serial += indexer->index.count;
        node->to_root =
            sst_map_function_then(indexer->stage, node->to_parent, node->parent->to_root);
        indexer->composer->work += node->to_root->count * node->to_root->count / 4;
    }

    indexer->index.count += branch->count;
    indexer->index.unloaded |= branch->unloaded;
    indexer->composer->work += sst_node_link(top) / 4;
}

sst_node *sst_add_arc(sst_indexer *indexer, sst_new_arc arc)
{
    if (!arc.path || !within_limits(indexer, &arc)) {
        return NULL;
    }
    if (arc.kind != SST_ARC_VARIANT && closes_cycle(indexer, &arc)) {
        sst_index_report(indexer, &sst_rule_cycle, arc.where,
                         "the %s to <%s> in %s is part of a cycle: it leads back to the prim that "
                         "it comes from, or to an ancestor or descendant of that",
                         sst_arc_words[arc.kind], sst_path_text(indexer->stage->context, arc.path),
                         arc.stack->root->source.name);
        return NULL;
    }

    arc.skip_duplicates |= indexer->outer && indexer->outer_arc->skip_duplicates;
    if (arc.skip_duplicates && is_in_graph(indexer, arc.stack, arc.path)) {
        return NULL;
    }

    // An arc that is implied or propagated to the same path reports the route of its origin.
    sst_route *route = sst_arena_take(&indexer->composer->lasting, sizeof *route);
    *route = (sst_route){sst_node_placeholder(arc.parent)->route, arc.kind, arc.path, arc.where};
    if (arc.origin != arc.parent && arc.origin->path == arc.path && arc.origin->route) {
        *route = *arc.origin->route;
    }

    sst_prim_index branch;
    if (arc.ancestral_opinions) {
        branch = index_target(indexer, &arc, arc.path, route);
    } else {
        branch = sst_prim_index_start(&indexer->composer->scratch, arc.stack, arc.path, route);
        branch.root->inert_from = arc.inert;
    }
    graft(indexer, &arc, &branch);

    // The implied classes of a placeholder are queued with its propagated copy, if it gets one.
    if (arc.kind != SST_ARC_SPECIALIZE || !arc.inert || indexer->outer ||
        arc.parent->kind == SST_ARC_RELOCATE) {
        sst_queue_implied_classes(indexer, branch.root);
    }
    queue_tasks(indexer, branch.root, arc.ancestral_opinions);
    return branch.root;
}

static void run_task(sst_indexer *indexer, const sst_index_task *task)
{
    switch (task->kind) {
    case SST_TASK_RELOCATE:
        sst_follow_relocate(indexer, task->node);
        break;
    case SST_TASK_IMPLY_RELOCATE:
        sst_imply_relocate(indexer, task->node);
        break;
    case SST_TASK_REFERENCES:
        sst_follow_references(indexer, task->node, SST_ARC_REFERENCE);
        break;
    case SST_TASK_PAYLOADS:
        sst_follow_references(indexer, task->node, SST_ARC_PAYLOAD);
        break;
    case SST_TASK_INHERITS:
        sst_follow_classes(indexer, task->node, SST_ARC_INHERIT);
        break;
    case SST_TASK_SPECIALIZES:
        sst_follow_classes(indexer, task->node, SST_ARC_SPECIALIZE);
        break;
    case SST_TASK_PROPAGATE_SPECIALIZES:
        sst_propagate_specializes(indexer, task->node);
        break;
    case SST_TASK_IMPLY_CLASSES:
        sst_imply_classes(indexer, task->node);
        break;
    case SST_TASK_ANCESTRAL_VARIANT_SETS:
    case SST_TASK_VARIANT_SETS:
        sst_queue_variants(indexer, task->node, task->kind != SST_TASK_VARIANT_SETS);
        break;
    case SST_TASK_ANCESTRAL_VARIANT:
    case SST_TASK_VARIANT:
        sst_follow_variant(indexer, task);
        break;
    case SST_TASK_VERIFY_TARGET:
        sst_verify_target(indexer, task->node);
    }
}

static void follow_all_arcs(sst_indexer *indexer)
{
    indexer->composer->work += (size_t)indexer->index.count * NODE_WORK;
    if (sst_refuse_relocated(indexer)) {
        return;
    }

    queue_tasks(indexer, indexer->index.root, false);
    while (indexer->tasks.count) {
        sst_index_task task = take_task(indexer);
        const sst_route *route = task.node->route;
        if (!sst_composer_spend(indexer->composer, TASK_WORK,
                                route ? route->where : (sst_location){0})) {
            break;
        }
        run_task(indexer, &task);
    }

    free(indexer->tasks.items);
    free(indexer->unselected.items);
}

// The prim index of the arc's target, with the opinions that the arcs of its ancestors bring in.
static sst_prim_index index_target(sst_indexer *outer, const sst_new_arc *arc, const sst_path *path,
                                   const sst_route *route)
{
    sst_composer *composer = outer->composer;
    sst_indexer inner = {.composer = composer,
                         .stage = outer->stage,
                         .prim = outer->prim,
                         .outer = outer,
                         .outer_arc = arc,
                         .nesting = outer->nesting + 1};

    // Start at the nearest variant above the target, or else at the pseudo-root.
    const sst_path *reached = path;
    while (reached->kind == SST_PATH_PRIM) {
        reached = reached->parent;
    }

    // Go down one name at a time, following the arcs of each ancestor.
    inner.index = sst_prim_index_start(&composer->scratch, arc->stack, reached, route);
    for (unsigned depth = reached->depth; depth <= path->depth; depth++) {
        if (depth > reached->depth) {
            if (sst_prim_index_is_instance(&inner.index)) {
                sst_prim_index_keep_shareable(&inner.index);
            }
            inner.index = sst_prim_index_copy(outer->stage->context, &composer->scratch,
                                              &inner.index, sst_path_ancestor(path, depth)->name);
        }

        if (depth == path->depth && arc->inert && sst_node_contributes(inner.index.root)) {
            inner.index.root->inert_from = path->depth;
        }
        if (depth) {
            sst_indexer step = inner;
            follow_all_arcs(&step);
            inner.index = step.index;
        }
    }
    return inner.index;
}

sst_prim_index sst_index_child(sst_composer *composer, const sst_prim_index *parent, sst_name name)
{
    const sst_stage *stage = composer->composition->stage;
    sst_indexer indexer = {
        .composer = composer,
        .stage = stage,
        .index = sst_prim_index_copy(stage->context, &composer->scratch, parent, name)};
    indexer.prim = indexer.index.root->path;
    follow_all_arcs(&indexer);
    sst_prim_index_cull(&indexer.index);
    return indexer.index;
}
