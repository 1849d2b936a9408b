// Reading the `clips` metadata.
#include "usd/layer/list_op.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/resolve/clips.h"
#include "usd/stage/rules.h"

enum { MAX_TEMPLATED_CLIPS = 100000 };

// How far before a jump in `times` its left side is put. This is UsdTimeCode::SafeStep().
#define JUMP_WIDTH (2e7 * 0x1p-52)

typedef SST_VECTOR(sst_placed_clip_set) placed_clip_sets;

// Reads one named clip set, taking the strongest opinion of each of its keys.
typedef struct {
    const sst_prim *prim;
    sst_name name;
    sst_arena *arena;
    sst_clip_set *set;
} clip_set_reader;

// Sets *from, unless `from` is NULL, to the opinion that has the value.
static sst_value read_key(const clip_set_reader *reader, const char *key, const sst_opinion **from)
{
    for (sst_cursor at = sst_cursor_at(reader->prim, NULL); sst_cursor_next(&at);) {
        sst_value set = sst_dictionary_get(sst_spec_get(at.spec, sst_key_clips), reader->name);
        sst_value value = sst_dictionary_get(set, key);
        if (value.type) {
            if (from) {
                *from = at.opinion;
            }
            return value;
        }
    }
    return (sst_value){0};
}

static bool refuse(const clip_set_reader *reader, const char *problem)
{
    sst_prim_report(reader->prim, NULL, &sst_rule_bad_clips, "the clip set '%s' is ignored: %s",
                    reader->name, problem);
    return false;
}

// "clip.###.usd" or "clip.##.###.usd": the marks give the least digits before and after the point.
static sst_name fill_template(sst_context *context, const char *template, double time)
{
    enum { MAX_WHOLE_DIGITS = 64, MAX_FRACTION_DIGITS = 15 };
    const char *marks = strchr(sst_file_name(template), '#');
    SST_ASSERT(marks);
    int whole = (int)SST_MIN(strspn(marks, "#"), MAX_WHOLE_DIGITS);
    int fraction = 0;
    if (marks[whole] == '.') {
        fraction = (int)SST_MIN(strspn(marks + whole + 1, "#"), MAX_FRACTION_DIGITS);
    }

    double unit = pow(10, fraction);
    sst_text text = {0};

    // Adding zero turns -0 into 0.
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
    bool has_marks = template && strchr(sst_file_name(template), '#');
    if (!has_marks || !(stride > 0 && steps >= 0 && steps < (double)MAX_TEMPLATED_CLIPS)) {
        return false;
    }

    for (int i = 0; i <= (int)steps; i++) {
        // Count in ten-thousandths, so that a stride such as 0.1 gives the times that it spells.
        double time = (start * 1e4 + i * (stride * 1e4)) / 1e4;
        SST_PUSH(clips, (sst_templated_clip){fill_template(context, template, time), time});
    }
    return true;
}

static double to_stage_time(const sst_opinion *opinion, double time)
{
    return time * opinion->retiming.scale + opinion->retiming.offset;
}

static bool read_template(const clip_set_reader *reader, const sst_opinion *anchor)
{
    sst_stage *stage = reader->prim->stage;
    sst_value merged = sst_dictionary_get(
        sst_prim_metadata(reader->prim, NULL, sst_key_clips, reader->arena), reader->name);
    sst_templated_clips named = {0};
    if (!sst_clips_from_template(stage->context, merged, &named) || !named.count) {
        return refuse(reader,
                      "its template needs # marks, a start, a later end and a stride above zero");
    }

    double lead = sst_value_real(sst_dictionary_get(merged, "templateActiveOffset"), 0);
    sst_clip *clips = SST_NEW(reader->arena, sst_clip, named.count);
    sst_clip_time *times = SST_NEW(reader->arena, sst_clip_time, named.count + 2);
    sst_clip_set *set = reader->set;

    // With an active offset, the times reach that far beyond the first and the last clip.
    double first = named.items[0].time - fabs(lead);
    double last = sst_value_real(sst_dictionary_get(merged, "templateEndTime"), 0) + fabs(lead);
    if (lead != 0) {
        times[set->time_count++] = (sst_clip_time){to_stage_time(anchor, first), first};
    }

    for (const sst_templated_clip *clip = named.items; clip < named.items + named.count; clip++) {
        if (sst_assets_resolve(stage->assets, anchor->layer, clip->asset).asset) {
            clips[set->clip_count++] =
                (sst_clip){to_stage_time(anchor, clip->time + lead), clip->asset};
            times[set->time_count++] =
                (sst_clip_time){to_stage_time(anchor, clip->time), clip->time};
        }
    }

    if (lead != 0) {
        times[set->time_count++] = (sst_clip_time){to_stage_time(anchor, last), last};
    }

    set->clips = clips;
    set->times = times;
    free(named.items);
    return set->clip_count || refuse(reader, "none of the files of its template exists");
}

// Reads an array of (stage time, number) pairs. The result is samples, sorted by stage time, each
// with its pair as its data.
static sst_sample *read_pairs(const clip_set_reader *reader, const char *key, size_t *count)
{
    const sst_opinion *from = NULL;
    sst_value list = read_key(reader, key, &from);
    *count = list.type == SST_TYPE_VEC2D && list.shape == SST_ARRAY ? list.count : 0;
    sst_sample *pairs = SST_NEW(reader->arena, sst_sample, *count);
    const double *numbers = sst_value_data(list);

    for (size_t i = 0; i < *count; i++) {
        pairs[i] = (sst_sample){to_stage_time(from, numbers[2 * i]), {.data = &numbers[2 * i]}};
        if (i && pairs[i].time == pairs[i - 1].time && sst_equal(key, "times")) {
            pairs[i - 1].time -= JUMP_WIDTH;
        }
    }

    sst_value sorted = sst_samples_make(reader->arena, pairs, *count);
    *count = sorted.count;
    return (sst_sample *)sorted.data;
}

static bool read_explicit(const clip_set_reader *reader, sst_value assets)
{
    sst_clip_set *set = reader->set;
    size_t asset_count;
    const sst_name *names = sst_value_texts(assets, &asset_count);
    const sst_sample *active = read_pairs(reader, "active", &set->clip_count);
    sst_clip *clips = SST_NEW(reader->arena, sst_clip, set->clip_count);
    for (size_t i = 0; i < set->clip_count; i++) {
        double index = ((const double *)active[i].value.data)[1];
        if (!(index >= 0 && index < (double)asset_count) || !isfinite(active[i].time)) {
            return refuse(reader, "`active` names a clip that assetPaths does not have");
        }
        clips[i] = (sst_clip){active[i].time, names[(size_t)index]};
    }

    const sst_sample *pairs = read_pairs(reader, "times", &set->time_count);
    sst_clip_time *times = SST_NEW(reader->arena, sst_clip_time, set->time_count);
    for (size_t i = 0; i < set->time_count; i++) {
        times[i] = (sst_clip_time){pairs[i].time, ((const double *)pairs[i].value.data)[1]};
        if (!isfinite(times[i].stage + times[i].clip)) {
            return refuse(reader, "its times are not finite");
        }
    }

    set->clips = clips;
    set->times = times;

    // An empty list is the way to block a weaker opinion's clips.
    return set->clip_count || (asset_count && refuse(reader, "it has no `active` list"));
}

static bool read_set(const clip_set_reader *reader, const sst_prim_index *index)
{
    sst_context *context = reader->prim->stage->context;
    sst_clip_set *set = reader->set;
    const sst_opinion *anchor = NULL;
    sst_value assets = read_key(reader, "assetPaths", &anchor);
    if (!assets.type && !read_key(reader, "templateAssetPath", &anchor).type) {
        return refuse(reader, "it names no clips");
    }

    const char *path = sst_value_text(read_key(reader, "primPath", NULL));
    set->path_in_clips = path ? sst_path_parse(context, path, NULL) : NULL;
    if (!set->path_in_clips || set->path_in_clips->kind != SST_PATH_PRIM) {
        return refuse(reader, "its primPath is not the path of a prim");
    }

    // Find the node and the layer of the anchoring opinion.
    set->anchor = *anchor;
    SST_EACH_NODE(node, index->root)
    {
        for (size_t i = 0; i < node->spec_count && !set->anchor_path; i++) {
            if (node->specs[i].spec == anchor->spec) {
                set->anchor_path = node->path;
                set->anchor_layer = node->specs[i].stacked;
            }
        }
    }

    set->manifest = sst_value_text(read_key(reader, "manifestAssetPath", NULL));
    if (set->manifest && !*set->manifest) {
        set->manifest = NULL;
    }
    set->fills_gaps =
        sst_value_real(read_key(reader, "interpolateMissingClipValues", NULL), 0) != 0;

    bool valid = assets.type ? read_explicit(reader, assets) : read_template(reader, anchor);
    if (!valid) {
        return false;
    }

    set->key = sst_hash_pair(SST_KEY(anchor->spec),
                             sst_hash_bytes(set->clips, set->clip_count * sizeof *set->clips)) +
               sst_hash_bytes(set->times, set->time_count * sizeof *set->times);
    return true;
}

// A clip set reaches the prim through the strongest node whose site lies under the set's anchor.
static sst_placed_clip_set place_clip_set(const sst_prim *prim, const sst_prim_index *index,
                                          const sst_clip_set *set)
{
    sst_placed_clip_set placed = {.set = set};
    SST_EACH_NODE(node, index->root)
    {
        bool reached = sst_node_contributes(node) && node->stack == set->anchor.stack &&
                       sst_path_within(node->path, set->anchor_path);
        for (size_t i = 0; sst_node_contributes(node) && i < node->spec_count; i++) {
            placed.stronger_opinions += !reached || node->specs[i].stacked <= set->anchor_layer;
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

// The names of the prim's own clip sets, in the order of their names unless clipSets reorders them.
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

const sst_clip_sets *sst_clips_for(const sst_prim *prim, const sst_prim_index *index,
                                   sst_arena *arena)
{
    placed_clip_sets placed = {0};
    sst_listing names = set_names(prim);
    for (size_t i = 0; i < names.count; i++) {
        clip_set_reader reader = {prim, *(const sst_name *)names.items[i].item, arena,
                                  SST_NEW(arena, sst_clip_set, 1)};
        if (read_set(&reader, index)) {
            SST_PUSH(&placed, place_clip_set(prim, index, reader.set));
        }
    }

    const sst_clip_sets *inherited = prim->parent ? prim->parent->clips : NULL;
    for (size_t i = 0; inherited && i < inherited->count; i++) {
        SST_PUSH(&placed, place_clip_set(prim, index, inherited->items[i].set));
    }

    sst_clip_sets *sets = NULL;
    if (placed.count) {
        sets = SST_NEW(arena, sst_clip_sets, 1);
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
