// Reading the `clips` metadata.
#include "usd/layer/list_op.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/resolve/clips.h"
#include "usd/stage/rules.h"

enum { MAX_TEMPLATED_CLIPS = 100000 };

// How far before a jump in `times` its left side is put, as in OpenUSD.
#define JUMP_WIDTH (2e7 * 0x1p-52)

typedef SST_VECTOR(sst_placed_clip_set) placed_sets;

// One named set, with the strongest opinion of each of its keys.
typedef struct {
    const sst_prim *prim;
    sst_name name;
    sst_arena *arena;
    sst_clip_set *set;
} reader;

static sst_value read_key(const reader *r, const char *key, const sst_opinion **from)
{
    for (sst_cursor at = sst_cursor_at(r->prim, NULL); sst_cursor_next(&at);) {
        sst_value set = sst_dictionary_get(sst_spec_get(at.spec, sst_key_clips), r->name);
        sst_value value = sst_dictionary_get(set, key);
        if (value.type) {
            *(from ? from : &at.opinion) = at.opinion;
            return value;
        }
    }
    return (sst_value){0};
}

static bool refuse(const reader *r, const char *problem)
{
    sst_prim_report(r->prim, NULL, &sst_rule_bad_clips, "the clip set '%s' is ignored: %s", r->name,
                    problem);
    return false;
}

// "clip.###.usd" or "clip.##.###.usd": the marks give the least digits before and after the point.
static sst_name fill_template(sst_context *context, const char *template, double time)
{
    const char *marks = strchr(sst_file_name(template), '#');
    int whole = (int)SST_MIN(strspn(marks, "#"), 64);
    int fraction = marks[whole] == '.' ? (int)SST_MIN(strspn(marks + whole + 1, "#"), 15) : 0;
    double unit = pow(10, fraction);
    sst_text text = {0};
    sst_text_format(&text, "%.*s%0*.0f", (int)(marks - template), template, whole,
                    trunc(time) + 0.0);
    if (fraction) {
        sst_text_format(&text, ".%0*.0f", fraction, fmod(round(fabs(time) * unit), unit));
    }

    sst_text_add(&text, marks + whole + (fraction ? fraction + 1 : 0));
    sst_name name = sst_name_of(context, sst_text_string(&text));
    free(text.items);
    return name;
}

bool sst_clips_from_template(sst_context *context, sst_value set, sst_templated_clips *clips)
{
    const char *template = sst_value_text(sst_dictionary_get(set, "templateAssetPath"));
    double start = sst_value_real(sst_dictionary_get(set, "templateStartTime"), NAN);
    double end = sst_value_real(sst_dictionary_get(set, "templateEndTime"), NAN);
    double stride = sst_value_real(sst_dictionary_get(set, "templateStride"), NAN);
    double steps = floor((end - start) / stride + 1e-9);
    if (!template || !strchr(sst_file_name(template), '#') ||
        !(stride > 0 && steps >= 0 && steps < MAX_TEMPLATED_CLIPS)) {
        return false;
    }

    for (int i = 0; i <= (int)steps; i++) {
        // In ten-thousandths, so that a stride such as 0.1 gives the times that it spells.
        double time = (start * 1e4 + i * (stride * 1e4)) / 1e4;
        SST_PUSH(clips, (sst_templated_clip){fill_template(context, template, time), time});
    }
    return true;
}

static double on_stage(const sst_opinion *opinion, double time)
{
    return time * opinion->retiming.scale + opinion->retiming.offset;
}

static bool read_template(const reader *r, const sst_opinion *anchor)
{
    sst_stage *stage = r->prim->stage;
    sst_value merged =
        sst_dictionary_get(sst_prim_metadata(r->prim, NULL, sst_key_clips, r->arena), r->name);
    sst_templated_clips named = {0};
    if (!sst_clips_from_template(stage->context, merged, &named) || !named.count) {
        return refuse(r,
                      "its template needs # marks, a start, a later end and a stride above zero");
    }

    double lead = sst_value_real(sst_dictionary_get(merged, "templateActiveOffset"), 0);
    sst_clip *clips = SST_NEW(r->arena, sst_clip, named.count);
    sst_clip_time *times = SST_NEW(r->arena, sst_clip_time, named.count + 2);
    sst_clip_set *set = r->set;
    double first = named.items[0].time - fabs(lead);
    double last = sst_value_real(sst_dictionary_get(merged, "templateEndTime"), 0) + fabs(lead);
    if (lead != 0) {
        times[set->time_count++] = (sst_clip_time){on_stage(anchor, first), first};
    }

    for (const sst_templated_clip *it = named.items; it < named.items + named.count; it++) {
        if (sst_assets_resolve(stage->assets, anchor->layer, it->asset).asset) {
            clips[set->clip_count++] = (sst_clip){on_stage(anchor, it->time + lead), it->asset};
            times[set->time_count++] = (sst_clip_time){on_stage(anchor, it->time), it->time};
        }
    }

    if (lead != 0) {
        times[set->time_count++] = (sst_clip_time){on_stage(anchor, last), last};
    }
    set->clips = clips;
    set->times = times;
    free(named.items);
    return set->clip_count || refuse(r, "none of the files of its template exists");
}

// Pairs of a stage time and a number, as samples in stage order whose data is the pair.
static sst_sample *read_pairs(const reader *r, const char *key, size_t *count)
{
    const sst_opinion *from = NULL;
    sst_value list = read_key(r, key, &from);
    *count = list.type == SST_TYPE_VEC2D && list.shape == SST_ARRAY ? list.count : 0;
    sst_sample *pairs = SST_NEW(r->arena, sst_sample, *count);
    const double *numbers = sst_value_data(list);
    for (size_t i = 0; i < *count; i++) {
        pairs[i] = (sst_sample){on_stage(from, numbers[2 * i]), {.data = &numbers[2 * i]}};
        if (i && pairs[i].time == pairs[i - 1].time && sst_equal(key, "times")) {
            pairs[i - 1].time -= JUMP_WIDTH;
        }
    }
    sst_value sorted = sst_samples_make(r->arena, pairs, *count);
    *count = sorted.count;
    return (sst_sample *)sorted.data;
}

static bool read_explicit(const reader *r, sst_value assets)
{
    sst_clip_set *set = r->set;
    size_t asset_count;
    const sst_name *names = sst_value_texts(assets, &asset_count);
    const sst_sample *active = read_pairs(r, "active", &set->clip_count);
    sst_clip *clips = SST_NEW(r->arena, sst_clip, set->clip_count);
    for (size_t i = 0; i < set->clip_count; i++) {
        double index = ((const double *)active[i].value.data)[1];
        if (!(index >= 0 && index < (double)asset_count) || !isfinite(active[i].time)) {
            return refuse(r, "`active` names a clip that assetPaths does not have");
        }
        clips[i] = (sst_clip){active[i].time, names[(size_t)index]};
    }

    const sst_sample *pairs = read_pairs(r, "times", &set->time_count);
    sst_clip_time *times = SST_NEW(r->arena, sst_clip_time, set->time_count);
    for (size_t i = 0; i < set->time_count; i++) {
        times[i] = (sst_clip_time){pairs[i].time, ((const double *)pairs[i].value.data)[1]};
        if (!isfinite(times[i].stage + times[i].clip)) {
            return refuse(r, "its times are not finite");
        }
    }

    set->clips = clips;
    set->times = times;

    // An empty list is the way to block a weaker opinion's clips.
    return set->clip_count || (asset_count && refuse(r, "it has no `active` list"));
}

static bool read_set(const reader *r, const sst_graph *graph)
{
    sst_context *context = r->prim->stage->context;
    sst_clip_set *set = r->set;
    const sst_opinion *anchor = NULL;
    sst_value assets = read_key(r, "assetPaths", &anchor);
    if (!assets.type && !read_key(r, "templateAssetPath", &anchor).type) {
        return refuse(r, "it names no clips");
    }

    const char *path = sst_value_text(read_key(r, "primPath", NULL));
    set->path_in_clips = path ? sst_path_parse(context, path, NULL) : NULL;
    if (!set->path_in_clips || set->path_in_clips->kind != SST_PATH_PRIM) {
        return refuse(r, "its primPath is not the path of a prim");
    }

    set->anchor = *anchor;
    SST_EACH_NODE(node, graph->root)
    {
        for (size_t i = 0; i < node->spec_count && !set->anchor_path; i++) {
            if (node->specs[i].spec == anchor->spec) {
                set->anchor_path = node->path;
                set->anchor_layer = node->specs[i].in;
            }
        }
    }

    set->manifest = sst_value_text(read_key(r, "manifestAssetPath", NULL));
    set->manifest = set->manifest && *set->manifest ? set->manifest : NULL;
    set->fills_gaps = sst_value_real(read_key(r, "interpolateMissingClipValues", NULL), 0) != 0;
    if (!(assets.type ? read_explicit(r, assets) : read_template(r, anchor))) {
        return false;
    }

    set->key = sst_hash_pair(SST_KEY(anchor->spec),
                             sst_hash_bytes(set->clips, set->clip_count * sizeof *set->clips)) +
               sst_hash_bytes(set->times, set->time_count * sizeof *set->times);
    return true;
}

// A set reaches the prim through the strongest node that lies under its anchor.
static sst_placed_clip_set place(const sst_prim *prim, const sst_graph *graph,
                                 const sst_clip_set *set)
{
    sst_placed_clip_set placed = {.set = set};
    SST_EACH_NODE(node, graph->root)
    {
        bool reached = sst_node_speaks(node) && node->stack == set->anchor.stack &&
                       sst_path_within(node->path, set->anchor_path);
        for (size_t i = 0; sst_node_speaks(node) && i < node->spec_count; i++) {
            placed.stronger_opinions += !reached || node->specs[i].in <= set->anchor_layer;
        }

        if (reached) {
            sst_context *context = prim->stage->context;
            placed.path = sst_path_rebase(context, sst_path_without_variants(context, node->path),
                                          sst_path_without_variants(context, set->anchor_path),
                                          set->path_in_clips);
            break;
        }
    }
    return placed;
}

// By name, unless clipSets says otherwise.
static sst_listing set_names(const sst_prim *prim)
{
    sst_listing names = {0};
    for (size_t i = prim->opinion_count; i-- > 0;) {
        sst_value sets = sst_spec_get(prim->opinions[i].spec, sst_key_clips);
        sst_value order = sst_spec_get(prim->opinions[i].spec, sst_key_clipSets);
        for (size_t k = 0; sets.type == SST_TYPE_DICTIONARY && k < sets.count; k++) {
            sst_list_op add = {.lists[SST_ADD] = {&((const sst_entry *)sets.data)[k].key, 1, 0}};
            sst_list_op_apply(&names, (sst_value){SST_TYPE_STRING, SST_LIST_OP, .data = &add}, NULL,
                              NULL, NULL);
        }
        if (sst_value_list_op(order, SST_TYPE_STRING)) {
            sst_list_op_apply(&names, order, NULL, NULL, NULL);
        }
    }
    return names;
}

const sst_clip_sets *sst_clips_for(const sst_prim *prim, const sst_graph *graph, sst_arena *arena)
{
    placed_sets placed = {0};
    sst_listing names = set_names(prim);
    for (size_t i = 0; i < names.count; i++) {
        reader r = {prim, *(const sst_name *)names.items[i].item, arena,
                    SST_NEW(arena, sst_clip_set, 1)};
        if (read_set(&r, graph)) {
            SST_PUSH(&placed, place(prim, graph, r.set));
        }
    }

    const sst_clip_sets *inherited = prim->parent ? prim->parent->clips : NULL;
    for (size_t i = 0; inherited && i < inherited->count; i++) {
        SST_PUSH(&placed, place(prim, graph, inherited->items[i].set));
    }

    sst_clip_sets *sets = placed.count ? SST_NEW(arena, sst_clip_sets, 1) : NULL;
    if (sets) {
        *sets = (sst_clip_sets){placed.count, SST_KEEP(arena, &placed)};
    }
    free(placed.items);
    free(names.items);
    return sets;
}

uint64_t sst_clips_key(const sst_clip_sets *clips)
{
    uint64_t key = 0;
    for (size_t i = 0; clips && i < clips->count; i++) {
        key = sst_hash_pair(key + clips->items[i].set->key, SST_KEY(clips->items[i].path));
    }
    return key;
}
