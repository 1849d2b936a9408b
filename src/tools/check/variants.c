// Checking each variant once. A variant is known by its spec, so an asset that is placed many times
// has each variant only once. Each pass composes the stage again, with one other variant in as many
// separate subtrees as it can.
#include "base/stop.h"
#include "tools/check/checker.h"
#include "tools/check/rules.h"

// All passes together may compose BUDGET_PRIMS prims, and the whole stage BUDGET_PASSES times over.
// Each pass is charged PRIMS_PER_PASS besides its prims.
enum { BUDGET_PRIMS = 4 << 20, BUDGET_PASSES = 32, PRIMS_PER_PASS = 256 };

// One variant to select on one prim. The explorer's arena owns it.
typedef struct variant_choice variant_choice;
struct variant_choice {
    const variant_choice *needs; // The choice that brought its set to light, on this prim or above.
    const sst_path *prim;
    const char *text;    // "/Prim:set=variant"
    sst_paths instances; // The instances that the prim is inside.
    sst_location where;
};

typedef SST_VECTOR(const variant_choice *) choice_list;

typedef struct {
    sst_checker *checker;
    choice_list waiting, taken; // For later passes, and for the current pass.
    sst_map by_prim;            // The taken choices.
    sst_map queued;             // Variant specs.
    sst_arena arena;
} variant_explorer;

void sst_check_note_variants(sst_checker *checker, const sst_stage *stage)
{
    for (const sst_prim *prim = stage->root; prim;
         prim = sst_prim_walk(prim, stage->root, !prim->original)) {
        for (size_t i = 0; i < prim->opinion_count; i++) {
            if (prim->opinions[i].spec->kind == SST_SPEC_VARIANT) {
                sst_map_at(&checker->variants_used, SST_KEY(prim->opinions[i].spec), 0)->number = 1;
            }
        }
    }
}

static const variant_choice *choice_above(const variant_explorer *explorer, const sst_path *path)
{
    const variant_choice *found = NULL;
    for (; path && !found; path = path->parent) {
        found = sst_map_get(&explorer->by_prim, SST_KEY(path), 0).constant;
    }
    return found;
}

static void queue_choice(variant_explorer *explorer, const sst_prim *prim,
                         const sst_opinion *opinion, const sst_spec *variant)
{
    variant_choice *added = SST_NEW(&explorer->arena, variant_choice, 1);
    const sst_path **instances = SST_NEW(&explorer->arena, const sst_path *, prim->path->depth);
    *added = (variant_choice){choice_above(explorer, prim->path),
                              prim->path,
                              sst_arena_format(&explorer->arena, "%s:%s=%s", sst_prim_path(prim),
                                               variant->parent->name, variant->name),
                              {instances, 0},
                              sst_layer_at(opinion->layer, variant->offset)};
    for (const sst_prim *above = prim->parent; above; above = above->parent) {
        if (above->prototype) {
            instances[added->instances.count++] = above->path;
        }
    }
    SST_PUSH(&explorer->waiting, added);
}

static void queue_variants_of(variant_explorer *explorer, const sst_prim *prim)
{
    sst_map named = {0}; // Several layers may add to one variant.
    for (const sst_opinion *opinion = prim->opinions;
         opinion < prim->opinions + prim->opinion_count; opinion++) {
        for (const sst_spec *set = sst_spec_first(opinion->spec, SST_VARIANT_SETS); set;
             set = set->next) {
            for (const sst_spec *variant = sst_spec_first(set, SST_CHILDREN); variant;
                 variant = variant->next) {
                if (!sst_map_get(&explorer->checker->variants_used, SST_KEY(variant), 0).number &&
                    sst_map_add(&explorer->queued, SST_KEY(variant), 0) &&
                    sst_map_add(&named, SST_KEY(set->name), SST_KEY(variant->name))) {
                    queue_choice(explorer, prim, opinion, variant);
                }
            }
        }
    }
    sst_map_free(&named);
}

// A prim that is out of the scene counts too, since a variant may bring it in.
static void queue_variants(variant_explorer *explorer, const sst_stage *stage)
{
    for (const sst_prim *prim = stage->root; prim;
         prim = sst_prim_walk(prim, stage->root, prim->in_scene && !prim->original)) {
        if (!prim->original && prim->specifier != SST_CLASS) {
            queue_variants_of(explorer, prim);
        }
    }
}

// Claims a subtree for one choice. False where the prim, an ancestor or a descendant is claimed.
static bool claim(sst_map *claims, const sst_path *prim)
{
    enum { ITSELF, BELOW };
    if (sst_map_get(claims, SST_KEY(prim), BELOW).number) {
        return false;
    }
    for (const sst_path *path = prim; path; path = path->parent) {
        if (sst_map_get(claims, SST_KEY(path), ITSELF).number) {
            return false;
        }
    }

    for (const sst_path *path = prim; path; path = path->parent) {
        sst_map_at(claims, SST_KEY(path), path == prim ? ITSELF : BELOW)->number = 1;
    }
    return true;
}

// Moves to `taken` the waiting choices that can share one pass: those in separate subtrees that
// need the same choice as the first does, and those whose chains of needs start in separate
// subtrees.
static void take_choices(variant_explorer *explorer)
{
    sst_map tops = {0};
    sst_map siblings = {0};
    SST_ASSERT(explorer->waiting.count > 0);
    const variant_choice *shared = explorer->waiting.items[0]->needs;
    size_t left = 0;
    explorer->taken.count = 0;
    sst_map_clear(&explorer->by_prim);

    for (size_t i = 0; i < explorer->waiting.count; i++) {
        const variant_choice *choice = explorer->waiting.items[i];
        const variant_choice *top = choice;
        while (top->needs) {
            top = top->needs;
        }

        bool fits = claim(&tops, top->prim);
        if (shared && choice->needs == shared) {
            fits = claim(&siblings, choice->prim);
        }
        if (fits) {
            SST_PUSH(&explorer->taken, choice);
            sst_map_at(&explorer->by_prim, SST_KEY(choice->prim), 0)->constant = choice;
        } else {
            explorer->waiting.items[left++] = choice;
        }
    }

    explorer->waiting.count = left;
    sst_map_free(&tops);
    sst_map_free(&siblings);
}

static void describe(sst_text *text, const variant_choice *choice)
{
    if (choice->needs) {
        describe(text, choice->needs);
        sst_text_add(text, " and ");
    }
    sst_text_add(text, choice->text);
}

// The choice at or above a finding's path; where there is none, the first few choices of the pass.
static const char *selection_of(const void *user, const char *path, sst_arena *arena)
{
    enum { MOST_NAMED = 4 };
    const variant_explorer *explorer = user;
    const variant_choice *own =
        choice_above(explorer, sst_path_parse(explorer->checker->context, path, NULL));
    sst_text text = {0};
    if (own) {
        describe(&text, own);
    } else {
        for (size_t i = 0; i < SST_MIN(explorer->taken.count, MOST_NAMED); i++) {
            sst_text_add(&text, i ? " or " : "");
            describe(&text, explorer->taken.items[i]);
        }
        sst_text_add(&text, explorer->taken.count > MOST_NAMED ? " or another" : "");
    }

    const char *kept = sst_printable(arena, sst_text_string(&text), text.count);
    free(text.items);
    return kept;
}

static sst_stage *compose(const variant_explorer *explorer, const sst_stage *source,
                          sst_open_options options)
{
    SST_VECTOR(const char *) selections = {0};
    SST_VECTOR(const sst_path *) instances = {0};
    for (size_t i = 0; i < options.selection_count; i++) {
        SST_PUSH(&selections, options.selections[i]);
    }

    for (size_t i = 0; i < explorer->taken.count; i++) {
        const variant_choice *taken = explorer->taken.items[i];
        SST_ASSERT(taken != NULL);
        for (const variant_choice *choice = taken; choice; choice = choice->needs) {
            SST_PUSH(&selections, choice->text);
            for (size_t k = 0; k < choice->instances.count; k++) {
                SST_PUSH(&instances, choice->instances.items[k]);
            }
        }

        // The last selection of a set wins, and a choice may need another variant of its own set.
        SST_PUSH(&selections, taken->text);
    }

    options.selections = selections.items;
    options.selection_count = selections.count;
    sst_stage *stage = sst_stage_recompose(source, &options, instances.items, instances.count);
    free((void *)selections.items);
    free((void *)instances.items);
    return stage;
}

// Returns how many prims it composed.
static size_t make_pass(variant_explorer *explorer, const sst_stage *source,
                        const sst_open_options *options)
{
    sst_checker *checker = explorer->checker;
    size_t errors = checker->context->findings.errors;
    take_choices(explorer);
    sst_stage *stage = compose(explorer, source, *options);
    if (!stage) {
        sst_findings_flush(&checker->context->findings);
        return BUDGET_PRIMS; // Composition met a limit, which takes long, so the pass costs much.
    }

    sst_check_composed(checker, stage, checker->context->findings.errors > errors);
    sst_composed_free(&checker->now);
    sst_check_note_variants(checker, stage);
    queue_variants(explorer, stage);

    size_t size = stage->by_path.count;
    sst_stage_close(stage);
    return size;
}

void sst_check_variants(sst_checker *checker, const sst_open_options *options)
{
    sst_composed selected = checker->now;
    variant_explorer explorer = {.checker = checker};
    queue_variants(&explorer, selected.stage);

    checker->verdict->find_selection = selection_of;
    checker->verdict->selection_user = &explorer;
    size_t budget = BUDGET_PRIMS + BUDGET_PASSES * selected.stage->by_path.count;
    for (size_t spent = 0; explorer.waiting.count && spent < budget && !sst_stop_requested();) {
        spent += PRIMS_PER_PASS + make_pass(&explorer, selected.stage, options);
    }

    checker->verdict->find_selection = NULL;
    checker->now = selected;
    if (explorer.waiting.count) {
        const variant_choice *first = explorer.waiting.items[0];
        sst_report(&checker->context->findings, &sst_rule_too_many_variants, first->where,
                   sst_check_path(checker, first->prim),
                   "the stage is too large to compose for each variant: this and %zu more are left",
                   explorer.waiting.count - 1);
    }

    free((void *)explorer.waiting.items);
    free((void *)explorer.taken.items);
    sst_map_free(&explorer.by_prim);
    sst_map_free(&explorer.queued);
    sst_arena_free(&explorer.arena);
}
