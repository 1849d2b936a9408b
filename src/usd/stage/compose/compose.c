// The tree is composed in rounds. While a round has few prims, each is composed alone and its
// children wait for the next; once there are enough to share out, each thread composes whole
// subtrees. Instances always wait, so that the choice of prototypes does not depend on threads.
#include "usd/stage/compose/compose.h"

#include "base/parallel.h"
#include "usd/layer/rules.h"
#include "usd/stage/compose/children.h"

enum { ENOUGH_TO_SHARE = 32, MAX_PRIM_DEPTH = 512, PRIM_WORK = 16 };

// A prim whose children are still to be composed.
typedef struct {
    sst_prim *prim;
    sst_graph graph;
    uint64_t instance_key; // 0 for any other prim.
    size_t job, sequence;
} waiting_prim;

typedef SST_VECTOR(waiting_prim) waiting_list;

typedef struct {
    sst_composer composer;
    sst_arena graphs; // Of waiting prims.
    waiting_list waiting;
    sst_map definitions, instance_keys;
    size_t job;
    char own_cache_line[64];
} worker;

typedef struct {
    sst_prim *prim; // Linked, with only its path set.
    const sst_graph *parent_graph;
} job;

typedef struct {
    SST_VECTOR(job) jobs;
    worker *workers;
    bool whole_subtrees;
} composing_round;

static sst_prim *add_children(sst_prim *parent, const sst_graph *graph, sst_arena *arena)
{
    sst_listing names = sst_graph_children(graph);
    sst_prim *children = names.count ? SST_NEW(arena, sst_prim, names.count) : NULL;
    for (size_t i = 0; i < names.count; i++) {
        children[i].stage = parent->stage;
        children[i].parent = parent;
        children[i].next = i + 1 < names.count ? &children[i + 1] : NULL;
        children[i].path = sst_path_append(parent->stage->context, parent->path, SST_PATH_PRIM,
                                           sst_listed_name(&names.items[i]));
    }
    free(names.items);
    return parent->first_child = children;
}

static bool may_go_on(worker *w, const sst_prim *prim)
{
    sst_location where = {0};
    if (prim->opinion_count) {
        const sst_opinion *weakest = &prim->opinions[prim->opinion_count - 1];
        where = weakest->route ? weakest->route->where
                               : sst_layer_at(weakest->layer, weakest->spec->offset);
    }
    if (prim->path->depth > MAX_PRIM_DEPTH && !atomic_exchange(&w->composer.all->exhausted, true)) {
        sst_report(&prim->stage->context->findings, &sst_rule_limit, where, NULL,
                   "prims are nested more than %d deep", MAX_PRIM_DEPTH);
    }
    return sst_composer_spend(&w->composer, PRIM_WORK + 4 * (size_t)prim->opinion_count, where);
}

static void make_wait(worker *w, sst_prim *prim, const sst_graph *graph, uint64_t instance_key)
{
    waiting_prim it = {
        .prim = prim, .instance_key = instance_key, .job = w->job, .sequence = w->waiting.count};
    // A thread takes its jobs in order, so an instance whose key it has seen is not the first.
    if (!instance_key || sst_map_add(&w->instance_keys, instance_key, 0)) {
        it.graph = sst_graph_copy(prim->stage->context, &w->graphs, graph, NULL);
    }
    SST_PUSH(&w->waiting, it);
}

static void compose_prim(worker *w, sst_prim *prim, const sst_graph *parent_graph, bool subtree)
{
    sst_composer *composer = &w->composer;
    sst_arena mark = composer->scratch;
    sst_graph graph = sst_index_child(composer, parent_graph, prim->path->name);
    sst_prim_fill(prim, &graph, &composer->lasting, &w->definitions);
    if (may_go_on(w, prim) && prim->active) {
        if (sst_graph_is_instance(&graph)) {
            uint64_t key = sst_instance_key(composer->all, prim, &graph);
            sst_instance_report_losses(prim, &graph);
            sst_graph_keep_shareable(&graph);
            make_wait(w, prim, &graph, key);
        } else if (!subtree) {
            make_wait(w, prim, &graph, 0);
        } else {
            for (sst_prim *child = add_children(prim, &graph, &composer->lasting);
                 child && !composer->all->exhausted; child = child->next) {
                compose_prim(w, child, &graph, true);
            }
        }
    }
    sst_arena_rewind(&composer->scratch, mark);
}

static void do_job(void *user, size_t index, unsigned worker_index)
{
    const composing_round *r = user;
    worker *w = &r->workers[worker_index];
    w->job = index;
    if (!w->composer.all->exhausted) {
        compose_prim(w, r->jobs.items[index].prim, r->jobs.items[index].parent_graph,
                     r->whole_subtrees);
    }
}

static int compare_waiting(const void *left, const void *right)
{
    const waiting_prim *a = left;
    const waiting_prim *b = right;
    return a->job != b->job ? (a->job > b->job) - (a->job < b->job)
                            : (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static void plan_round(composing_round *r, const waiting_list *waiting, sst_map *prototypes)
{
    r->jobs.count = 0;
    for (size_t i = 0; i < waiting->count; i++) {
        const waiting_prim *it = &waiting->items[i];
        if (it->instance_key) {
            sst_word *first = sst_map_at(prototypes, it->instance_key, 0);
            it->prim->prototype = first->constant = first->constant ? first->constant : it->prim;
        }
        if (!it->instance_key || it->prim->prototype == it->prim) {
            for (sst_prim *child = add_children(it->prim, &it->graph, &it->prim->stage->arena);
                 child; child = child->next) {
                SST_PUSH(&r->jobs, (job){child, &it->graph});
            }
        }
    }
    r->whole_subtrees = r->jobs.count >= ENOUGH_TO_SHARE;
}

// Threads pay for themselves where there are many prims, or several that may each read a file.
static bool is_worth_threads(const composing_round *r)
{
    size_t loaders = 0;
    for (size_t i = 0; i < r->jobs.count && !r->whole_subtrees; i++) {
        const job *it = &r->jobs.items[i];
        const sst_node *top = it->parent_graph->root;
        for (size_t k = 0; k < top->spec_count; k++) {
            const sst_spec *spec =
                sst_spec_find(top->specs[k].spec, SST_CHILDREN, it->prim->path->name);
            loaders += spec && (sst_spec_field(spec, sst_key_references) ||
                                sst_spec_field(spec, sst_key_payload));
        }
    }
    return r->whole_subtrees || loaders > 1;
}

bool sst_compose(sst_composition *composition, const sst_layer_stack *stack)
{
    sst_stage *stage = composition->stage;
    unsigned threads = stage->context->threads;
    composing_round r = {.workers = sst_allocate(threads, sizeof *r.workers)};
    for (unsigned i = 0; i < threads; i++) {
        r.workers[i].composer.all = composition;
    }

    stage->root = SST_NEW(&stage->arena, sst_prim, 1);
    *stage->root = (sst_prim){.stage = stage, .path = &sst_root_path};
    sst_graph top = sst_graph_start(&r.workers->graphs, stack, &sst_root_path, NULL);
    sst_prim_fill(stage->root, &top, &stage->arena, &r.workers->definitions);

    waiting_list waiting = {0};
    sst_map prototypes = {0};
    SST_PUSH(&waiting, (waiting_prim){.prim = stage->root, .graph = top});
    while (waiting.count && !composition->exhausted) {
        plan_round(&r, &waiting, &prototypes);
        sst_parallel_for(is_worth_threads(&r) ? threads : 1, r.jobs.count, do_job, &r);
        waiting.count = 0;
        for (worker *w = r.workers; w < r.workers + threads; w++) {
            for (size_t i = 0; i < w->waiting.count; i++) {
                SST_PUSH(&waiting, w->waiting.items[i]);
            }
            w->waiting.count = 0;
        }
        sst_sort(waiting.items, waiting.count, sizeof *waiting.items, compare_waiting);
    }

    for (worker *w = r.workers; w < r.workers + threads; w++) {
        sst_arena_adopt(&stage->arena, &w->composer.lasting);
        sst_arena_free(&w->composer.scratch);
        sst_arena_free(&w->graphs);
        sst_map_free(&w->definitions);
        sst_map_free(&w->instance_keys);
        free(w->waiting.items);
    }

    sst_map_free(&prototypes);
    free(waiting.items);
    free(r.jobs.items);
    free(r.workers);
    return !composition->exhausted;
}
