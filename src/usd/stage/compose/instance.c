// Instances: which of them share a prototype, and expanding each to children of its own.
#include "usd/layer/rules.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/compose/compose.h"
#include "usd/stage/resolve/clips.h"
#include "usd/stage/rules.h"

// Expansion may make FREE_PRIMS prims, and PRIMS_PER_SPEC more for each spec that was read.
enum { FREE_PRIMS = 2 << 20, PRIMS_PER_SPEC = 256 };

static uint64_t mix(uint64_t key, uint64_t a, uint64_t b)
{
    return sst_hash_pair(key, sst_hash_pair(a, b));
}

uint64_t sst_instance_key(const sst_composition *composition, const sst_prim *prim,
                          const sst_prim_index *index)
{
    // Variant nodes are shareable too, so their paths stand for the selections.
    uint64_t key = sst_clips_key(prim->clips) + prim->unloaded;
    SST_EACH_NODE(node, index->root)
    {
        if (sst_node_is_shareable(node)) {
            sst_retiming retiming = sst_node_retiming(node, NULL);
            key = mix(key + node->kind, SST_KEY(node->stack), SST_KEY(node->path));
            key = mix(key, sst_hash_bytes(&retiming, sizeof retiming), sst_node_contributes(node));
        }
    }

    for (size_t i = 0; i < composition->load_rule_count; i++) {
        const sst_path *ruled = composition->load_rules[i].prim;
        if (sst_path_within(prim->path, ruled) || sst_path_within(ruled, prim->path)) {
            key = mix(key, i, ruled->depth > prim->path->depth);
        }
    }
    return key | 1; // Zero is for prims that are no instances.
}

void sst_instance_report_losses(const sst_prim *prim, const sst_prim_index *index)
{
    SST_EACH_NODE(node, index->root)
    {
        for (size_t i = 0;
             sst_node_contributes(node) && !sst_node_is_shareable(node) && i < node->spec_count;
             i++) {
            const sst_spec *child = sst_spec_first(node->specs[i].spec, SST_CHILDREN);
            if (child) {
                sst_report(&prim->stage->context->findings, &sst_rule_opinion_in_instance,
                           sst_layer_at(node->specs[i].stacked->layer, child->offset),
                           sst_prim_path(prim),
                           "the opinions about '%s' are ignored, since it is inside an instance",
                           child->name);
            }
        }
    }
}

// How many prims there are under `prim` once it is expanded; the count stops at `most`.
static size_t count_expanded(const sst_prim *prim, sst_map *counts, size_t most)
{
    if (prim->prototype) {
        prim = prim->prototype;
    }

    // `counts` holds the count of each prototype, plus one.
    sst_word *known = prim->prototype ? sst_map_at(counts, SST_KEY(prim), 0) : NULL;
    if (known && known->number) {
        return known->number - 1;
    }
    if (known) {
        // A prototype that holds an instance of itself meets this count, and so is too large.
        known->number = most + 1;
    }

    size_t count = 0;
    for (const sst_prim *child = prim->first_child; child && count < most; child = child->next) {
        count += 1 + count_expanded(child, counts, most);
    }

    if (known) {
        sst_map_at(counts, SST_KEY(prim), 0)->number = count + 1;
    }
    return count;
}

static void copy_children(sst_stage *stage, sst_prim *parent, const sst_prim *model)
{
    sst_prim **link = &parent->first_child;
    for (const sst_prim *child = model->first_child; child; child = child->next) {
        sst_prim *copy = sst_arena_copy(&stage->arena, child, sizeof *copy);
        copy->original = child;
        copy->parent = parent;
        copy->first_child = NULL;
        copy->next = NULL;
        copy->path =
            sst_path_append(stage->context, parent->path, SST_PATH_PRIM, child->path->name);
        copy->in_scene = sst_prim_belongs_in_scene(copy);
        sst_stage_register_prim(stage, copy);

        *link = copy;
        link = &copy->next;
        copy_children(stage, copy, child->prototype ? child->prototype : child);
    }
}

bool sst_stage_expand_instances(sst_stage *stage)
{
    if (stage->expanded) {
        return true;
    }

    size_t most =
        stage->by_path.count + FREE_PRIMS + PRIMS_PER_SPEC * sst_assets_spec_count(stage->assets);
    sst_map counts = {0};
    bool fits = count_expanded(stage->root, &counts, most) < most;
    sst_map_free(&counts);

    for (const sst_prim *prim = stage->root; prim;) {
        bool is_copy = prim->prototype && prim->prototype != prim;
        if (is_copy && !fits) {
            sst_prim_report(prim, NULL, &sst_rule_limit,
                            "this and the other instances stand for more than %zu prims", most);
            return false;
        }
        if (is_copy) {
            copy_children(stage, (sst_prim *)prim, prim->prototype);
        }
        prim = sst_prim_walk(prim, stage->root, !is_copy);
    }
    stage->expanded = true;
    return true;
}
