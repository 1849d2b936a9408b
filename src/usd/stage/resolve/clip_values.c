// Baking the samples that clips give one attribute.
#include "usd/layer/rules.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/compose/variables.h"
#include "usd/stage/resolve/clips.h"

enum { MAX_BAKED_SAMPLES = 4 << 20 };

typedef struct {
    const sst_resolver *resolver;
    const sst_prim *prim;
    const sst_clip_set *set;
    const sst_path *attribute; // In the clips.
    SST_VECTOR(sst_sample) samples;
} baker;

// One clip, over the time in which it is active.
typedef struct {
    sst_value samples, otherwise;
    double start, end;
} stretch;

// The attribute's spec in one of the set's layers, which `opinion` is then pointed at.
static const sst_spec *spec_in(const baker *b, sst_name asset, const char *role,
                               sst_opinion *opinion)
{
    sst_stage *stage = b->prim->stage;
    const sst_opinion *anchor = &b->set->anchor;
    const sst_field *field = sst_spec_field(anchor->spec, sst_key_clips);
    asset = sst_expand_variables(stage->context, asset, anchor->stack->variables,
                                 sst_layer_at(anchor->layer, field->offset), b->prim->path);
    *opinion = *anchor;
    opinion->retiming = SST_NO_RETIMING;
    opinion->layer = asset ? sst_assets_follow(stage->assets, anchor->layer, asset, role,
                                               field->offset, b->prim->path)
                           : NULL;
    const sst_spec *spec = opinion->layer ? sst_layer_find(opinion->layer, b->attribute) : NULL;
    return spec && spec->kind == SST_SPEC_ATTRIBUTE ? spec : NULL;
}

static sst_value field_in(const baker *b, sst_name asset, const char *role, sst_name key)
{
    sst_opinion opinion;
    const sst_spec *spec = spec_in(b, asset, role, &opinion);
    return spec ? sst_opinion_translate(b->resolver, b->prim, &opinion, sst_spec_get(spec, key))
                : (sst_value){0};
}

static bool has_attribute(const baker *b)
{
    sst_opinion opinion;
    if (b->set->manifest) {
        const sst_spec *spec = spec_in(b, b->set->manifest, "clip manifest", &opinion);
        return spec && !spec->uniform;
    }
    for (size_t i = 0; i < b->set->clip_count; i++) {
        const sst_spec *spec = spec_in(b, b->set->clips[i].asset, "clip", &opinion);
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
           set->times[index + 1].stage - set->times[index].stage < 1e-8;
}

// How long the piece from one pair to the next lasts on the stage.
static double piece_length(const sst_clip_set *set, size_t first)
{
    return set->times[first + 1 + is_left_of_jump(set, first + 1)].stage - set->times[first].stage;
}

static double clip_time(const sst_clip_set *set, double time)
{
    size_t after = pair_after(set, time);
    after -= after > 1 && is_left_of_jump(set, after - 1);
    if (!after || after == set->time_count) {
        return set->time_count ? set->times[after ? after - 1 : 0].clip : time;
    }
    const sst_clip_time *from = &set->times[after - 1];
    return (from[1].clip - from->clip) / piece_length(set, after - 1) * (time - from->stage) +
           from->clip;
}

static void add_sample(baker *b, const stretch *s, double time, double in_clip)
{
    if (time < s->start || time >= s->end || b->samples.count >= MAX_BAKED_SAMPLES) {
        return;
    }
    sst_arena *arena = b->resolver->arena;
    sst_value value = s->samples.count ? sst_samples_at(arena, s->samples, in_clip) : s->otherwise;
    if (value.type == SST_TYPE_TIMECODE && value.shape <= SST_ARRAY) {
        double *codes = sst_arena_copy(arena, sst_value_data(value), value.count * sizeof *codes);
        for (size_t i = 0; i < value.count; i++) {
            codes[i] += time - in_clip;
        }
        value = (sst_value){value.type, value.shape, .count = value.count, .data = codes};
    }
    SST_PUSH(&b->samples, (sst_sample){time, value});
}

// There is a sample where the clip starts, at each pair of `times`, and wherever a piece between
// two pairs passes one of the clip's own.
static void bake_stretch(baker *b, const stretch *s, double authored_start)
{
    const sst_clip_set *set = b->set;
    const sst_sample *own = s->samples.data;
    add_sample(b, s, authored_start, clip_time(set, authored_start));
    for (size_t i = 0; !set->time_count && i < s->samples.count; i++) {
        add_sample(b, s, own[i].time, own[i].time);
    }

    size_t first = pair_after(set, s->start);
    for (size_t k = first ? first - 1 : 0; k < set->time_count && set->times[k].stage < s->end;
         k++) {
        const sst_clip_time *from = &set->times[k];
        add_sample(b, s, from->stage, clip_time(set, from->stage));
        bool passes = k + 1 < set->time_count && !is_left_of_jump(set, k);
        for (size_t i = 0; passes && i < s->samples.count && b->samples.count < MAX_BAKED_SAMPLES;
             i++) {
            if (own[i].time > fmin(from->clip, from[1].clip) &&
                own[i].time < fmax(from->clip, from[1].clip)) {
                double slope = piece_length(set, k) / (from[1].clip - from->clip);
                double time = slope * (own[i].time - from->clip) + from->stage;
                add_sample(b, s, time, clip_time(set, time));
            }
        }
    }
}

static sst_value bake(baker *b)
{
    const sst_clip_set *set = b->set;
    sst_value otherwise = set->manifest
                              ? field_in(b, set->manifest, "clip manifest", sst_key_default)
                              : (sst_value){0};
    bool has_default = otherwise.type != SST_TYPE_NONE;
    otherwise = has_default ? otherwise : (sst_value){.type = SST_TYPE_BLOCK};
    for (size_t i = 0; i < set->clip_count; i++) {
        stretch s = {.samples = field_in(b, set->clips[i].asset, "clip", sst_key_timeSamples),
                     .otherwise = otherwise,
                     .start = i ? set->clips[i].start : -INFINITY,
                     .end = i + 1 < set->clip_count ? set->clips[i + 1].start : INFINITY};
        if (s.samples.count || has_default || !set->fills_gaps) {
            bake_stretch(b, &s, set->clips[i].start);
        }
    }

    if (!b->samples.count) {
        SST_PUSH(&b->samples, (sst_sample){set->clips[0].start, otherwise});
    }
    if (b->samples.count >= MAX_BAKED_SAMPLES) {
        sst_prim_report(b->prim, b->attribute->name, &sst_rule_limit,
                        "its clips give more than %d samples", MAX_BAKED_SAMPLES);
    }
    sst_value baked = sst_samples_make(b->resolver->arena, b->samples.items, b->samples.count);
    free(b->samples.items);
    return baked;
}

sst_value sst_clips_resolve(const sst_resolver *resolver, const sst_cursor *at, size_t first,
                            size_t last)
{
    const sst_clip_sets *sets = at->prim->clips;
    for (size_t place = first; place <= last; place++) {
        for (const sst_placed_clip_set *it = sets->items; it < sets->items + sets->count; it++) {
            if (!it->path || it->stronger_opinions != place) {
                continue;
            }

            baker b = {.resolver = resolver, .prim = at->prim, .set = it->set};
            b.attribute = sst_path_append(at->prim->stage->context, it->path, SST_PATH_PROPERTY,
                                          at->property);
            if (has_attribute(&b)) {
                return bake(&b);
            }
        }
    }
    return (sst_value){0};
}
