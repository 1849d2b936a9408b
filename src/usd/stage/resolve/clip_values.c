// Baking the samples that clips give one attribute.
#include "usd/layer/rules.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/compose/variables.h"
#include "usd/stage/resolve/clips.h"

enum { MAX_BAKED_SAMPLES = 4 << 20 };

// Two pairs of `times` that are closer than this are the two sides of a jump.
#define MAX_JUMP_WIDTH 1e-8

typedef struct {
    const sst_resolver *resolver;
    const sst_prim *prim;
    const sst_clip_set *set;
    const sst_path *attribute; // In the clips.
    SST_VECTOR(sst_sample) samples;
} clip_baker;

// One clip, over the time in which it is active.
typedef struct {
    sst_value samples, otherwise;
    double start, end;
} active_clip;

// The attribute's spec in one of the set's layers; NULL where that layer has none. Sets *opinion to
// an opinion of that layer, by which its values can be translated.
static const sst_spec *spec_in(const clip_baker *baker, sst_name asset, const char *role,
                               sst_opinion *opinion)
{
    sst_stage *stage = baker->prim->stage;
    const sst_opinion *anchor = &baker->set->anchor;
    const sst_field *field = sst_spec_field(anchor->spec, sst_key_clips);
    asset = sst_expand_variables(stage->context, asset, anchor->stack->variables,
                                 sst_layer_at(anchor->layer, field->offset), baker->prim->path);
    if (!asset) {
        return NULL;
    }

    *opinion = *anchor;
    opinion->retiming = SST_NO_RETIMING;
    opinion->layer = sst_assets_follow(stage->assets, anchor->layer, asset, role, field->offset,
                                       baker->prim->path);
    const sst_spec *spec = opinion->layer ? sst_layer_find(opinion->layer, baker->attribute) : NULL;
    return spec && spec->kind == SST_SPEC_ATTRIBUTE ? spec : NULL;
}

static sst_value field_in(const clip_baker *baker, sst_name asset, const char *role, sst_name key)
{
    sst_opinion opinion;
    const sst_spec *spec = spec_in(baker, asset, role, &opinion);
    return spec ? sst_opinion_translate(baker->resolver, baker->prim, &opinion,
                                        sst_spec_get(spec, key))
                : (sst_value){0};
}

static bool has_attribute(const clip_baker *baker)
{
    sst_opinion opinion;
    if (baker->set->manifest) {
        const sst_spec *spec = spec_in(baker, baker->set->manifest, "clip manifest", &opinion);
        return spec && !spec->uniform;
    }
    for (size_t i = 0; i < baker->set->clip_count; i++) {
        const sst_spec *spec = spec_in(baker, baker->set->clips[i].asset, "clip", &opinion);
        if (spec && sst_spec_get(spec, sst_key_timeSamples).count) {
            return true;
        }
    }
    return false;
}

// The index of the first pair of `times` that is later than `time`.
static size_t pair_after(const sst_clip_set *set, double time)
{
    size_t low = 0;
    for (size_t high = set->time_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (set->times[middle].stage <= time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// The left side of a jump is stored a hair early, so that no stage time repeats.
static bool is_left_of_jump(const sst_clip_set *set, size_t index)
{
    return index + 1 < set->time_count &&
           set->times[index + 1].stage - set->times[index].stage < MAX_JUMP_WIDTH;
}

// How long the piece from one pair to the next lasts on the stage.
static double piece_length(const sst_clip_set *set, size_t first)
{
    return set->times[first + 1 + is_left_of_jump(set, first + 1)].stage - set->times[first].stage;
}

// Maps a stage time to the clip's own time. Between two pairs (s0, c0) and (s1, c1),
//     c = (c1 - c0) / (s1 - s0) * (s - s0) + c0
// and outside the pairs the time is held.
static double clip_time(const sst_clip_set *set, double time)
{
    if (!set->time_count) {
        return time;
    }

    size_t after = pair_after(set, time);
    if (after > 1 && is_left_of_jump(set, after - 1)) {
        after--;
    }
    if (!after) {
        return set->times[0].clip;
    }
    if (after == set->time_count) {
        return set->times[after - 1].clip;
    }

    const sst_clip_time *from = &set->times[after - 1];
    return (from[1].clip - from->clip) / piece_length(set, after - 1) * (time - from->stage) +
           from->clip;
}

static void add_sample(clip_baker *baker, const active_clip *active, double time, double in_clip)
{
    if (time < active->start || time >= active->end || baker->samples.count >= MAX_BAKED_SAMPLES) {
        return;
    }

    sst_arena *arena = baker->resolver->arena;
    sst_value value =
        active->samples.count ? sst_samples_at(arena, active->samples, in_clip) : active->otherwise;

    // A time code in a clip moves with the clip.
    if (value.type == SST_TYPE_TIMECODE && value.shape <= SST_ARRAY) {
        double *codes = sst_arena_copy(arena, sst_value_data(value), value.count * sizeof *codes);
        for (size_t i = 0; i < value.count; i++) {
            codes[i] += time - in_clip;
        }
        value = (sst_value){value.type, value.shape, .count = value.count, .data = codes};
    }
    SST_PUSH(&baker->samples, (sst_sample){time, value});
}

// There is a sample where the clip starts, at each pair of `times`, and wherever the piece between
// two pairs passes one of the clip's own samples.
static void bake_clip(clip_baker *baker, const active_clip *active, double authored_start)
{
    const sst_clip_set *set = baker->set;
    const sst_sample *own = active->samples.data;
    add_sample(baker, active, authored_start, clip_time(set, authored_start));
    for (size_t i = 0; !set->time_count && i < active->samples.count; i++) {
        add_sample(baker, active, own[i].time, own[i].time);
    }

    size_t first = pair_after(set, active->start);
    for (size_t k = first ? first - 1 : 0; k < set->time_count && set->times[k].stage < active->end;
         k++) {
        const sst_clip_time *from = &set->times[k];
        add_sample(baker, active, from->stage, clip_time(set, from->stage));
        bool passes = k + 1 < set->time_count && !is_left_of_jump(set, k);
        for (size_t i = 0;
             passes && i < active->samples.count && baker->samples.count < MAX_BAKED_SAMPLES; i++) {
            if (own[i].time > fmin(from->clip, from[1].clip) &&
                own[i].time < fmax(from->clip, from[1].clip)) {
                // s = (s1 - s0) / (c1 - c0) * (c - c0) + s0
                double slope = piece_length(set, k) / (from[1].clip - from->clip);
                double time = slope * (own[i].time - from->clip) + from->stage;
                add_sample(baker, active, time, clip_time(set, time));
            }
        }
    }
}

static sst_value bake(clip_baker *baker)
{
    const sst_clip_set *set = baker->set;
    SST_ASSERT(set->clip_count > 0);

    // A clip without samples takes the manifest's default, or else blocks the value.
    sst_value otherwise = {0};
    if (set->manifest) {
        otherwise = field_in(baker, set->manifest, "clip manifest", sst_key_default);
    }
    bool has_default = otherwise.type != SST_TYPE_NONE;
    if (!has_default) {
        otherwise = (sst_value){.type = SST_TYPE_BLOCK};
    }

    for (size_t i = 0; i < set->clip_count; i++) {
        active_clip active = {.samples =
                                  field_in(baker, set->clips[i].asset, "clip", sst_key_timeSamples),
                              .otherwise = otherwise,
                              .start = i ? set->clips[i].start : -INFINITY,
                              .end = i + 1 < set->clip_count ? set->clips[i + 1].start : INFINITY};
        if (active.samples.count || has_default || !set->fills_gaps) {
            bake_clip(baker, &active, set->clips[i].start);
        }
    }

    if (!baker->samples.count) {
        SST_PUSH(&baker->samples, (sst_sample){set->clips[0].start, otherwise});
    }
    if (baker->samples.count >= MAX_BAKED_SAMPLES) {
        sst_prim_report(baker->prim, baker->attribute->name, &sst_rule_limit,
                        "its clips give more than %d samples", MAX_BAKED_SAMPLES);
    }

    sst_value baked =
        sst_samples_make(baker->resolver->arena, baker->samples.items, baker->samples.count);
    free(baker->samples.items);
    return baked;
}

sst_value sst_clips_resolve(const sst_resolver *resolver, const sst_cursor *at, size_t first,
                            size_t last)
{
    const sst_clip_sets *sets = at->prim->clips;
    for (size_t place = first; place <= last; place++) {
        for (const sst_placed_clip_set *placed = sets->items; placed < sets->items + sets->count;
             placed++) {
            if (!placed->path || placed->stronger_opinions != place) {
                continue;
            }

            clip_baker baker = {.resolver = resolver, .prim = at->prim, .set = placed->set};
            baker.attribute = sst_path_append(at->prim->stage->context, placed->path,
                                              SST_PATH_PROPERTY, at->property);
            if (has_attribute(&baker)) {
                return bake(&baker);
            }
        }
    }
    return (sst_value){0};
}
