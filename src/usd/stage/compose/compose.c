// The tree is composed in rounds. While a round has few prims, each is composed alone and its
// children wait for the next round. Once there are enough prims to share out, each thread composes
// whole subtrees. Instances always wait, so that the choice of prototypes does not depend on
// threads.
#include "usd/stage/compose/compose.h"

#include "base/parallel.h"
#include "usd/layer/rules.h"
#include "usd/stage/compose/children.h"

enum { ENOUGH_TO_SHARE = 32, MAX_PRIM_DEPTH = 512, PRIM_WORK = 16, OPINION_WORK = 4 };

// A prim whose children are still to be composed.
typedef struct {
    sst_prim *prim;
    sst_prim_index index;
    uint64_t instance_key; // 0 unless the prim is an instance.
    size_t job, sequence;  // Together they give an order that does not depend on threads.
} waiting_prim;

typedef SST_VECTOR(waiting_prim) waiting_list;

// One thread's share of the composition.
typedef struct {
    sst_composer composer;
    sst_arena indexes; // Of waiting prims.
    waiting_list waiting;
    sst_map definitions, instance_keys;
    size_t job;              // The index of the job in progress.
    char own_cache_line[64]; // Padding, against false sharing with the next worker.
} compose_worker;

typedef struct {
    sst_prim *prim; // Linked, with only its path set.
    const sst_prim_index *parent_index;
} compose_job;

typedef struct {
    SST_VECTOR(compose_job) jobs;
    compose_worker *workers;
    bool whole_subtrees;
} composing_round;

static sst_prim *add_children(sst_prim *parent, const sst_prim_index *index, sst_arena *arena)
{
    sst_listing names = sst_prim_index_children(index);
    sst_prim *children = names.count ? SST_NEW(arena, sst_prim, names.count) : NULL;
    for (size_t i = 0; i < names.count; i++) {
        children[i].stage = parent->stage;
        children[i].parent = parent;
        children[i].next = i + 1 < names.count ? &children[i + 1] : NULL;
        children[i].path = sst_path_append(parent->stage->context, parent->path, SST_PATH_PRIM,
                                           sst_listed_name(&names.items[i]));
    }
    free(names.items);
    parent->first_child = children;
    return children;
}

// Counts the work of a prim, and checks its depth. False where composition must stop.
static bool may_go_on(compose_worker *worker, const sst_prim *prim)
{
    sst_location where = {0};
    if (prim->opinion_count) {
        const sst_opinion *weakest = &prim->opinions[prim->opinion_count - 1];
        where = weakest->route ? weakest->route->where
                               : sst_layer_at(weakest->layer, weakest->spec->offset);
    }
    if (prim->path->depth > MAX_PRIM_DEPTH && sst_composition_stop(worker->composer.composition)) {
        sst_report(&prim->stage->context->findings, &sst_rule_limit, where, NULL,
                   "prims are nested more than %d deep", MAX_PRIM_DEPTH);
    }
    return sst_composer_spend(&worker->composer,
                              PRIM_WORK + OPINION_WORK * (size_t)prim->opinion_count, where);
}

static void defer_children(compose_worker *worker, sst_prim *prim, const sst_prim_index *index,
                           uint64_t instance_key)
{
    waiting_prim waiting = {.prim = prim,
                            .instance_key = instance_key,
                            .job = worker->job,
                            .sequence = worker->waiting.count};

    // A thread takes its jobs in order, so an instance whose key it has seen cannot be the
    // prototype, and needs no prim index.
    if (!instance_key || sst_map_add(&worker->instance_keys, instance_key, 0)) {
        waiting.index = sst_prim_index_copy(prim->stage->context, &worker->indexes, index, NULL);
    }
    SST_PUSH(&worker->waiting, waiting);
}

static void compose_prim(compose_worker *worker, sst_prim *prim, const sst_prim_index *parent_index,
                         bool subtree)
{
    sst_composer *composer = &worker->composer;
    sst_arena mark = composer->scratch;
    sst_prim_index index = sst_index_child(composer, parent_index, prim->path->name);
    sst_prim_fill(prim, &index, &composer->lasting, &worker->definitions);

    if (may_go_on(worker, prim) && prim->active) {
        if (sst_prim_index_is_instance(&index)) {
            uint64_t key = sst_instance_key(composer->composition, prim, &index);
            sst_instance_report_losses(prim, &index);
            sst_prim_index_keep_shareable(&index);
            defer_children(worker, prim, &index, key);
        } else if (!subtree) {
            defer_children(worker, prim, &index, 0);
        } else {
            for (sst_prim *child = add_children(prim, &index, &composer->lasting);
                 child && !composer->composition->exhausted; child = child->next) {
                compose_prim(worker, child, &index, true);
            }
        }
    }
    sst_arena_rewind(&composer->scratch, mark);
}

static void run_job(void *user, size_t job_index, unsigned worker_index)
{
    const composing_round *round = user;
    compose_worker *worker = &round->workers[worker_index];
    worker->job = job_index;
    if (!worker->composer.composition->exhausted) {
        compose_prim(worker, round->jobs.items[job_index].prim,
                     round->jobs.items[job_index].parent_index, round->whole_subtrees);
    }
}

static int compare_waiting(const void *left, const void *right)
{
    const waiting_prim *a = left;
    const waiting_prim *b = right;
    if (a->job != b->job) {
        return (a->job > b->job) - (a->job < b->job);
    }
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

// Makes a job of each child of the waiting prims. The first instance with a key becomes the
// prototype, and the other instances with that key get no children.
static void plan_round(composing_round *round, const waiting_list *waiting, sst_map *prototypes)
{
    round->jobs.count = 0;
    for (size_t i = 0; i < waiting->count; i++) {
        const waiting_prim *parent = &waiting->items[i];
        if (parent->instance_key) {
            sst_word *first = sst_map_at(prototypes, parent->instance_key, 0);
            if (!first->constant) {
                first->constant = parent->prim;
            }
            parent->prim->prototype = first->constant;
        }
        if (!parent->instance_key || parent->prim->prototype == parent->prim) {
            for (sst_prim *child =
                     add_children(parent->prim, &parent->index, &parent->prim->stage->arena);
                 child; child = child->next) {
                SST_PUSH(&round->jobs, (compose_job){child, &parent->index});
            }
        }
    }
    round->whole_subtrees = round->jobs.count >= ENOUGH_TO_SHARE;
}

// Threads pay for themselves where there are many prims, or several that may each read a file.
static bool is_worth_threads(const composing_round *round)
{
    size_t loaders = 0;
    for (size_t i = 0; i < round->jobs.count && !round->whole_subtrees; i++) {
        const compose_job *job = &round->jobs.items[i];
        const sst_node *top = job->parent_index->root;
        for (size_t k = 0; k < top->spec_count; k++) {
            const sst_spec *spec =
                sst_spec_find(top->specs[k].spec, SST_CHILDREN, job->prim->path->name);
            loaders += spec && (sst_spec_field(spec, sst_key_references) ||
                                sst_spec_field(spec, sst_key_payload));
        }
    }
    return round->whole_subtrees || loaders > 1;
}

bool sst_compose(sst_composition *composition, const sst_layer_stack *stack)
{
    sst_stage *stage = composition->stage;
    unsigned threads = stage->context->threads;
    composing_round round = {.workers = sst_allocate(threads, sizeof *round.workers)};
    for (unsigned i = 0; i < threads; i++) {
        round.workers[i].composer.composition = composition;
    }

    stage->root = SST_NEW(&stage->arena, sst_prim, 1);
    *stage->root = (sst_prim){.stage = stage, .path = &sst_root_path};
    sst_prim_index top = sst_prim_index_start(&round.workers->indexes, stack, &sst_root_path, NULL);
    sst_prim_fill(stage->root, &top, &stage->arena, &round.workers->definitions);

    waiting_list waiting = {0};
    sst_map prototypes = {0};
    SST_PUSH(&waiting, (waiting_prim){.prim = stage->root, .index = top});
    while (waiting.count && !composition->exhausted) {
        plan_round(&round, &waiting, &prototypes);
        sst_parallel_for(is_worth_threads(&round) ? threads : 1, round.jobs.count, run_job, &round);

        // Collect the prims that now wait, in the order in which a single thread would have met
        // them.
        waiting.count = 0;
        for (compose_worker *worker = round.workers; worker < round.workers + threads; worker++) {
            for (size_t i = 0; i < worker->waiting.count; i++) {
                SST_PUSH(&waiting, worker->waiting.items[i]);
            }
            worker->waiting.count = 0;
        }
        sst_sort(waiting.items, waiting.count, sizeof *waiting.items, compare_waiting);
    }

    for (compose_worker *worker = round.workers; worker < round.workers + threads; worker++) {
        sst_arena_adopt(&stage->arena, &worker->composer.lasting);
        sst_arena_free(&worker->composer.scratch);
        sst_arena_free(&worker->indexes);
        sst_map_free(&worker->definitions);
        sst_map_free(&worker->instance_keys);
        free(worker->waiting.items);
    }
    sst_map_free(&prototypes);
    free(waiting.items);
    free(round.jobs.items);
    free(round.workers);
    return !composition->exhausted;
}
