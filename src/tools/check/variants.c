// Judging each variant once. A variant is its spec, so an asset that is placed many times has it
// only once. Each pass composes the stage again, with one other variant in as many separate
// subtrees as it can.
#include "base/stop.h"
#include "tools/check/checker.h"
#include "tools/check/rules.h"

// Passes may compose so many prims, and the stage so many times over.
enum { FREE_PRIMS = 4 << 20, FREE_PASSES = 32, PRIMS_PER_PASS = 256 };

typedef struct choice choice;
struct choice {
    const choice *needs; // The choice that brought its set to light, on this prim or above.
    const sst_path *prim;
    const char *text;    // "/Prim:set=variant"
    sst_paths instances; // Those that the prim is inside.
    sst_location where;
};

typedef SST_VECTOR(const choice *) choice_list;

typedef struct {
    sst_checker *checker;
    choice_list waiting, taken;
    sst_map by_prim; // Those taken.
    sst_map queued;  // Variant specs.
    sst_arena arena;
} explorer;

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

static const choice *choice_above(const explorer *self, const sst_path *path)
{
    const choice *found = NULL;
    for (; path && !found; path = path->parent) {
        found = sst_map_get(&self->by_prim, SST_KEY(path), 0).constant;
    }
    return found;
}

static void queue_choice(explorer *self, const sst_prim *prim, const sst_opinion *opinion,
                         const sst_spec *variant)
{
    choice *made = SST_NEW(&self->arena, choice, 1);
    const sst_path **instances = SST_NEW(&self->arena, const sst_path *, prim->path->depth);
    *made = (choice){choice_above(self, prim->path),
                     prim->path,
                     sst_arena_format(&self->arena, "%s:%s=%s", sst_prim_path(prim),
                                      variant->parent->name, variant->name),
                     {instances, 0},
                     sst_layer_at(opinion->layer, variant->offset)};
    for (const sst_prim *above = prim->parent; above; above = above->parent) {
        if (above->prototype) {
            instances[made->instances.count++] = above->path;
        }
    }
    SST_PUSH(&self->waiting, made);
}

static void queue_variants_of(explorer *self, const sst_prim *prim)
{
    sst_map named = {0}; // Several layers may add to one variant.
    for (const sst_opinion *it = prim->opinions; it < prim->opinions + prim->opinion_count; it++) {
        for (const sst_spec *set = sst_spec_first(it->spec, SST_VARIANT_SETS); set;
             set = set->next) {
            for (const sst_spec *variant = sst_spec_first(set, SST_CHILDREN); variant;
                 variant = variant->next) {
                if (!sst_map_get(&self->checker->variants_used, SST_KEY(variant), 0).number &&
                    sst_map_add(&self->queued, SST_KEY(variant), 0) &&
                    sst_map_add(&named, SST_KEY(set->name), SST_KEY(variant->name))) {
                    queue_choice(self, prim, it, variant);
                }
            }
        }
    }
    sst_map_free(&named);
}

// A prim that is out of the scene counts too, since a variant may bring it in.
static void queue_variants(explorer *self, const sst_stage *stage)
{
    for (const sst_prim *prim = stage->root; prim;
         prim = sst_prim_walk(prim, stage->root, prim->in_scene && !prim->original)) {
        if (!prim->original && prim->specifier != SST_CLASS) {
            queue_variants_of(self, prim);
        }
    }
}

// False where the prim, an ancestor or a descendant has been claimed.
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

// Choices go together where they need the same one as the first does, or where all that they need
// lies apart.
static void take_choices(explorer *self)
{
    sst_map tops = {0};
    sst_map siblings = {0};
    const choice *shared = self->waiting.items[0]->needs;
    size_t left = 0;
    self->taken.count = 0;
    sst_map_clear(&self->by_prim);
    for (size_t i = 0; i < self->waiting.count; i++) {
        const choice *it = self->waiting.items[i];
        const choice *top = it;
        while (top->needs) {
            top = top->needs;
        }

        bool apart = claim(&tops, top->prim);
        if (shared && it->needs == shared ? claim(&siblings, it->prim) : apart) {
            SST_PUSH(&self->taken, it);
            sst_map_at(&self->by_prim, SST_KEY(it->prim), 0)->constant = it;
        } else {
            self->waiting.items[left++] = it;
        }
    }
    self->waiting.count = left;
    sst_map_free(&tops);
    sst_map_free(&siblings);
}

static void describe(sst_text *text, const choice *it)
{
    if (it->needs) {
        describe(text, it->needs);
        sst_text_add(text, " and ");
    }
    sst_text_add(text, it->text);
}

static const char *blame(const void *user, const char *path, sst_arena *arena)
{
    enum { MOST_NAMED = 4 };
    const explorer *self = user;
    const choice *own = choice_above(self, sst_path_parse(self->checker->context, path, NULL));
    size_t count = own ? 1 : SST_MIN(self->taken.count, MOST_NAMED);
    sst_text text = {0};
    for (size_t i = 0; i < count; i++) {
        sst_text_add(&text, i ? " or " : "");
        describe(&text, own ? own : self->taken.items[i]);
    }
    sst_text_add(&text, !own && count < self->taken.count ? " or another" : "");
    const char *kept = sst_printable(arena, sst_text_string(&text), text.count);
    free(text.items);
    return kept;
}

static sst_stage *compose(const explorer *self, const sst_stage *source, sst_open_options options)
{
    SST_VECTOR(const char *) selections = {0};
    SST_VECTOR(const sst_path *) instances = {0};
    for (size_t i = 0; i < options.selection_count; i++) {
        SST_PUSH(&selections, options.selections[i]);
    }

    for (size_t i = 0; i < self->taken.count; i++) {
        const choice *taken = self->taken.items[i];
        const char *last_word = taken->text;
        for (const choice *it = taken; it; it = it->needs) {
            SST_PUSH(&selections, it->text);
            for (size_t k = 0; k < it->instances.count; k++) {
                SST_PUSH(&instances, it->instances.items[k]);
            }
        }

        // Again, since the last word on a set wins, and a choice may need another of its own set.
        SST_PUSH(&selections, last_word);
    }
    options.selections = selections.items;
    options.selection_count = selections.count;
    sst_stage *stage = sst_stage_recompose(source, &options, instances.items, instances.count);
    free((void *)selections.items);
    free((void *)instances.items);
    return stage;
}

// Returns how many prims it composed.
static size_t make_pass(explorer *self, const sst_stage *source, const sst_open_options *options)
{
    sst_checker *checker = self->checker;
    size_t errors = checker->context->findings.errors;
    take_choices(self);
    sst_stage *stage = compose(self, source, *options);
    if (!stage) {
        sst_findings_flush(&checker->context->findings);
        return FREE_PRIMS; // It met a limit, which takes long.
    }

    sst_check_composed(checker, stage, checker->context->findings.errors > errors);
    sst_composed_free(&checker->now);
    sst_check_note_variants(checker, stage);
    queue_variants(self, stage);
    size_t size = stage->by_path.count;
    sst_stage_close(stage);
    return size;
}

void sst_check_variants(sst_checker *checker, const sst_open_options *options)
{
    sst_composed selected = checker->now;
    explorer self = {.checker = checker};
    queue_variants(&self, selected.stage);
    checker->verdict->blame = blame;
    checker->verdict->blame_user = &self;
    size_t budget = FREE_PRIMS + FREE_PASSES * selected.stage->by_path.count;
    for (size_t spent = 0; self.waiting.count && spent < budget && !sst_stop_requested();) {
        spent += PRIMS_PER_PASS + make_pass(&self, selected.stage, options);
    }

    checker->verdict->blame = NULL;
    checker->now = selected;
    if (self.waiting.count) {
        const choice *first = self.waiting.items[0];
        sst_report(&checker->context->findings, &sst_rule_too_many_variants, first->where,
                   sst_check_path(checker, first->prim),
                   "the stage is too large to compose for each variant: this and %zu more are left",
                   self.waiting.count - 1);
    }

    free((void *)self.waiting.items);
    free((void *)self.taken.items);
    sst_map_free(&self.by_prim);
    sst_map_free(&self.queued);
    sst_arena_free(&self.arena);
}
