// Deletions of arcs that have no effect. A list is composed for one path in one layer stack, so a
// deletion cannot reach out of a variant, or into a referenced asset.
#include "tools/check/checker.h"
#include "usd/layer/list_op.h"
#include "usd/stage/assets/assets.h"

typedef struct {
    const char *key, *word;
    sst_type type;
} arc_list;

// One item of an opinion's list.
typedef struct {
    const sst_opinion *opinion;
    const void *item;
} listed_arc;

static const sst_list_op *list_op_of(const sst_opinion *opinion, const arc_list *list)
{
    return sst_value_list_op(sst_spec_get(opinion->spec, list->key), list->type);
}

static listed_arc arc_at(const sst_opinion *opinion, const arc_list *list, sst_items items,
                         size_t index)
{
    size_t size = list->type == SST_TYPE_PATH ? sizeof(sst_path *) : sizeof(sst_arc);
    return (listed_arc){opinion, (const char *)items.items + index * size};
}

static bool are_same_arc(const sst_checker *checker, const arc_list *list, listed_arc a,
                         listed_arc b)
{
    bool same_stack = a.opinion->stack == b.opinion->stack;
    if (list->type == SST_TYPE_PATH) {
        return same_stack && *(const sst_path *const *)a.item == *(const sst_path *const *)b.item;
    }

    const sst_arc *first = a.item;
    const sst_arc *second = b.item;
    if (first->prim != second->prim) {
        return false;
    }
    if (!*first->asset || !*second->asset) {
        return same_stack && first->asset == second->asset;
    }
    sst_assets *assets = checker->now.stage->assets;
    const sst_asset *file = sst_assets_resolve(assets, a.opinion->layer, first->asset).asset;
    return file == sst_assets_resolve(assets, b.opinion->layer, second->asset).asset &&
           (file || first->asset == second->asset);
}

static bool has_arc(const sst_checker *checker, const arc_list *list, const sst_opinion *opinion,
                    sst_items items, listed_arc arc)
{
    for (size_t i = 0; i < items.count; i++) {
        if (are_same_arc(checker, list, arc_at(opinion, list, items, i), arc)) {
            return true;
        }
    }
    return false;
}

static bool share_a_list(const sst_checker *checker, const sst_opinion *a, const sst_opinion *b)
{
    return a->stack == b->stack &&
           sst_spec_path(checker->context, a->spec) == sst_spec_path(checker->context, b->spec);
}

// Whether a stronger layer takes an arc out of the list that an opinion adds it to.
static bool is_removed(const sst_checker *checker, const sst_prim *prim, const arc_list *list,
                       const sst_opinion *adder, listed_arc arc)
{
    for (const sst_opinion *opinion = prim->opinions; opinion < adder; opinion++) {
        const sst_list_op *op = list_op_of(opinion, list);
        if (op && share_a_list(checker, opinion, adder) &&
            (op->is_explicit || has_arc(checker, list, opinion, op->lists[SST_DELETE], arc))) {
            return true;
        }
    }
    return false;
}

// The opinion that gives the prim a deleted arc all the same; NULL where none does.
static const sst_opinion *find_adder(const sst_checker *checker, const sst_prim *prim,
                                     const arc_list *list, listed_arc deleted)
{
    for (sst_cursor at = sst_cursor_at(prim, NULL); sst_cursor_next(&at);) {
        const sst_list_op *op = list_op_of(at.opinion, list);
        if (!op || share_a_list(checker, at.opinion, deleted.opinion)) {
            continue;
        }
        for (size_t edit = 0; edit < SST_REORDER; edit++) {
            if (edit != SST_DELETE &&
                has_arc(checker, list, at.opinion, op->lists[edit], deleted) &&
                !is_removed(checker, prim, list, at.opinion, deleted)) {
                return at.opinion;
            }
        }
    }
    return NULL;
}

static const char *place_of(sst_checker *checker, const sst_opinion *adder,
                            const sst_opinion *deleter)
{
    if (adder->stack != deleter->stack) {
        return SST_SAY(checker, "in %s, which is no layer of this stack",
                       sst_file_name(adder->layer->source.name));
    }
    const sst_path *path = sst_spec_path(checker->context, adder->spec);
    if (!path->in_variant && sst_spec_path(checker->context, deleter->spec)->in_variant) {
        return "outside this variant";
    }
    if (adder->spec->kind == SST_SPEC_VARIANT) {
        return SST_SAY(checker, "in the variant %s=%s", adder->spec->parent->name,
                       adder->spec->name);
    }
    return SST_SAY(checker, "at <%s>", sst_check_path(checker, path));
}

static void check_list(sst_checker *checker, const sst_prim *prim, const sst_opinion *opinion,
                       const arc_list *list)
{
    const sst_list_op *op = list_op_of(opinion, list);
    for (size_t i = 0; op && i < op->lists[SST_DELETE].count; i++) {
        sst_items deleted = op->lists[SST_DELETE];
        const sst_opinion *adder =
            find_adder(checker, prim, list, arc_at(opinion, list, deleted, i));
        if (adder) {
            sst_fault_at(checker, sst_layer_at(opinion->layer, deleted.offset), sst_prim_path(prim),
                         "`delete %s` does nothing, since the arc is added %s", list->word,
                         place_of(checker, adder, opinion));
        }
    }
}

static void check_idle_delete(sst_checker *checker, const sst_prim *prim)
{
    static const arc_list lists[] = {{sst_key_references, "references", SST_TYPE_REFERENCE},
                                     {sst_key_payload, "payload", SST_TYPE_PAYLOAD},
                                     {sst_key_inheritPaths, "inherits", SST_TYPE_PATH},
                                     {sst_key_specializes, "specializes", SST_TYPE_PATH}};
    for (size_t i = 0; prim->opinion_count > 1 && i < prim->opinion_count; i++) {
        for (size_t k = 0; k < SST_COUNT(lists); k++) {
            check_list(checker, prim, &prim->opinions[i], &lists[k]);
        }
    }
}

static const sst_check_rule rules[] = {
    {{"usd/idle-delete", SST_WARNING,
      "A deletion reaches only the same path in weaker sublayers. Move the arc into the variants "
      "that need it, or deactivate what it brings."},
     "A deletion of a reference, payload, inherit or specialize that the prim keeps all the same.",
     .check = check_idle_delete}};

const sst_rule_table sst_deletion_rules = SST_RULE_TABLE("Deletions", 0, rules);
