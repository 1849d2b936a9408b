// The values of attributes.
#include "usd/layer/array_edit.h"
#include "usd/layer/path_expression.h"
#include "usd/layer/rules.h"
#include "usd/layer/spline.h"
#include "usd/stage/resolve/clips.h"
#include "usd/stage/rules.h"
#include "usd/stage/schemas/schema.h"

// An expression that would grow past this size is left as it was authored.
enum { MAX_EXPRESSION_BYTES = 1 << 20 };

// The value that a source has at a time; none where it is blocked.
static sst_value value_at(sst_arena *arena, sst_value value, double time)
{
    if (value.type == SST_TYPE_SPLINE) {
        const sst_spline *spline = value.data;
        double number;
        return sst_spline_evaluate(spline, time, &number)
                   ? sst_value_from_reals(arena, spline->type, SST_SINGLE, &number, 1)
                   : (sst_value){0};
    }
    if (value.type == SST_TYPE_SAMPLES) {
        value = sst_samples_at(arena, value, time);
    }
    return value.type == SST_TYPE_BLOCK ? (sst_value){0} : value;
}

static bool builds_on_weaker(sst_value value)
{
    const char *expression = value.type == SST_TYPE_PATH_EXPRESSION ? sst_value_text(value) : NULL;
    return value.shape == SST_ARRAY_EDIT || (expression && strstr(expression, "%_"));
}

// The samples of an attribute have one type, so one that is a single value of another type than a
// path expression stands for all. A look-up then does not cost as much as all the samples.
static bool holds_plain_values(sst_value samples)
{
    sst_value first = samples.count ? ((const sst_sample *)samples.data)->value : (sst_value){0};
    return first.shape < SST_ARRAY && first.type != SST_TYPE_BLOCK &&
           first.type != SST_TYPE_PATH_EXPRESSION;
}

// An array edit, or a path expression with `%_` in it, changes the value of the weaker opinions.
static sst_value build_on(const sst_resolver *resolver, const sst_cursor *at, sst_value value,
                          sst_value weaker)
{
    if (value.shape != SST_ARRAY_EDIT) {
        sst_expression_rewrite rewrite = {
            .weaker = weaker.type == value.type ? sst_value_text(weaker) : NULL};
        sst_name text =
            sst_expression_apply(at->prim->stage->context, sst_value_text(value), &rewrite);
        if (!text || strlen(text) >= MAX_EXPRESSION_BYTES) {
            return value;
        }
        return sst_value_of(resolver->arena, value.type, (const void *)&text);
    }

    sst_value edited = sst_array_edit_apply(resolver->arena, value, weaker);
    if (!edited.type) {
        sst_prim_report(at->prim, at->property, &sst_rule_limit,
                        "this array edit asks for too much");
    }
    return edited;
}

// Composes a value over the weaker opinions after the cursor, where the value asks for that.
static sst_value compose_over_weaker(const sst_resolver *resolver, sst_cursor at, sst_value value,
                                     bool animated)
{
    if (builds_on_weaker(value)) {
        sst_value weaker = sst_resolve_source(resolver, at, animated).value;
        if (weaker.type != SST_TYPE_SAMPLES) {
            return build_on(resolver, &at, value, weaker);
        }

        sst_sample *samples =
            sst_arena_copy(resolver->arena, weaker.data, weaker.count * sizeof *samples);
        for (size_t i = 0; i < weaker.count; i++) {
            samples[i].value = build_on(resolver, &at, value, samples[i].value);
        }
        weaker.data = samples;
        return weaker;
    }

    // Single samples may build on weaker opinions too. The samples are copied at the first that
    // does.
    bool may_build = value.type == SST_TYPE_SAMPLES && !holds_plain_values(value);
    sst_sample *samples = NULL;
    sst_value weaker = {0};
    for (size_t i = 0; may_build && i < value.count; i++) {
        if (builds_on_weaker(((const sst_sample *)value.data)[i].value)) {
            if (!samples) {
                weaker = sst_resolve_source(resolver, at, true).value;
                samples =
                    sst_arena_copy(resolver->arena, value.data, value.count * sizeof *samples);
                value.data = samples;
            }
            samples[i].value = build_on(resolver, &at, samples[i].value,
                                        value_at(resolver->arena, weaker, samples[i].time));
        }
    }
    return value;
}

// Within one spec, samples beat a spline, and a spline beats the default.
static const sst_field *deciding_field(const sst_spec *spec, bool animated)
{
    const sst_field *best = NULL;
    for (const sst_field *field = spec->fields; field; field = field->next) {
        if (animated && field->key == sst_key_timeSamples && field->value.count) {
            return field;
        }
        if ((field->key == sst_key_default && !best) ||
            (animated && field->key == sst_key_spline)) {
            best = field;
        }
    }
    return spec->kind == SST_SPEC_ATTRIBUTE ? best : NULL;
}

sst_value_source sst_resolve_source(const sst_resolver *resolver, sst_cursor at, bool animated)
{
    for (size_t from = at.next;; from = at.next) {
        bool more = sst_cursor_next(&at);

        // Clips may stand between the last opinion that was looked at and this one.
        sst_value baked = {0};
        if (animated && at.prim->clips) {
            baked = sst_clips_resolve(resolver, &at, from, more ? at.next - 1 : at.next);
        }
        if (baked.type || !more) {
            return (sst_value_source){.value = baked};
        }

        const sst_field *field = deciding_field(at.spec, animated);
        if (field && field->value.type == SST_TYPE_ANIMATION_BLOCK) {
            animated = false;
        } else if (field) {
            sst_value value = sst_opinion_translate(resolver, at.prim, at.opinion, field->value);
            return (sst_value_source){compose_over_weaker(resolver, at, value, animated),
                                      at.opinion, field};
        }
    }
}

const sst_spec *sst_prim_property(const sst_prim *prim, const char *name)
{
    if (name && !sst_may_hold(prim->property_marks, name)) {
        return NULL;
    }
    sst_cursor at = sst_cursor_for(prim, name);
    return sst_cursor_next(&at) ? at.spec : NULL;
}

sst_names sst_prim_properties(const sst_prim *prim, sst_arena *arena)
{
    size_t most = 0;
    for (size_t i = 0; i < prim->opinion_count; i++) {
        const sst_spec *spec = prim->opinions[i].spec;
        most += spec->families ? spec->families[SST_PROPERTIES].count : 0;
    }

    sst_name *names = (sst_name *)sst_arena_take(arena, most * sizeof *names);
    size_t count = 0;
    sst_map seen = {0};
    for (size_t i = prim->opinion_count; i-- > 0;) {
        const sst_spec *spec = prim->opinions[i].spec;

        // Where one spec has all the properties, no name can come twice.
        bool alone = spec->families && spec->families[SST_PROPERTIES].count == most;
        for (const sst_spec *property = sst_spec_first(spec, SST_PROPERTIES); property;
             property = property->next) {
            if (alone || sst_map_add(&seen, SST_KEY(property->name), 0)) {
                names[count++] = property->name;
            }
        }
    }
    sst_map_free(&seen);
    return (sst_names){names, count};
}

bool sst_prim_has_value(const sst_prim *prim, const char *name)
{
    if (!sst_may_hold(prim->property_marks, name)) {
        return false;
    }

    sst_arena arena = {0};
    sst_type type =
        sst_resolve_source(&(sst_resolver){.arena = &arena}, sst_cursor_for(prim, name), true)
            .value.type;
    sst_arena_free(&arena);
    return type && type != SST_TYPE_BLOCK;
}

sst_value sst_prim_value(const sst_prim *prim, const char *name, double time, sst_arena *arena)
{
    sst_cursor at = sst_cursor_for(prim, name);
    sst_value source = sst_resolve_source(&(sst_resolver){.arena = arena}, at, !isnan(time)).value;

    // A blocked default gives way to the schema's fallback; a blocked sample does not.
    if (source.type && source.type != SST_TYPE_BLOCK) {
        return value_at(arena, source, time);
    }
    const sst_spec *declared = sst_prim_declaration(prim, at.property);
    return declared ? sst_spec_get(declared, sst_key_default) : (sst_value){0};
}

static void report_wrong_type(const sst_prim *prim, const char *name, const char *wanted)
{
    const sst_spec *spec = sst_prim_property(prim, name);
    const sst_spec *declared = sst_prim_declaration(prim, sst_cursor_for(prim, name).property);
    if (spec && spec->type_name) {
        if (declared && declared->type_name) {
            wanted = declared->type_name;
        }
        sst_prim_report(prim, name, &sst_rule_wrong_type, "this is ignored: it is %s %s, not %s %s",
                        sst_article(spec->type_name), spec->type_name, sst_article(wanted), wanted);
    }
}

bool sst_prim_reals(const sst_prim *prim, const char *name, double time, double *numbers,
                    size_t count)
{
    sst_arena arena = {0};
    sst_value value = sst_prim_value(prim, name, time, &arena);
    bool fits = value.shape == SST_SINGLE && value.type && sst_value_real_count(value) == count;
    if (fits) {
        sst_value_to_reals(value, numbers);
    } else if (value.type) {
        report_wrong_type(prim, name,
                          count == 1 ? "number"
                                     : sst_arena_format(&arena, "tuple of %zu numbers", count));
    }
    sst_arena_free(&arena);
    return fits;
}

double sst_prim_real(const sst_prim *prim, const char *name, double time, double otherwise)
{
    sst_prim_reals(prim, name, time, &otherwise, 1);
    return otherwise;
}

const char *sst_prim_text(const sst_prim *prim, const char *name, double time,
                          const char *otherwise)
{
    sst_arena arena = {0};
    sst_value value = sst_prim_value(prim, name, time, &arena);
    sst_name text = sst_value_text(value);
    if (value.type && !text) {
        report_wrong_type(prim, name, "token");
    }
    sst_arena_free(&arena);
    return text ? text : otherwise;
}

sst_value sst_prim_animation(const sst_prim *prim, const char *name, sst_arena *arena)
{
    if (!prim->animated) {
        return (sst_value){0};
    }
    sst_value value =
        sst_resolve_source(&(sst_resolver){.arena = arena}, sst_cursor_for(prim, name), true).value;
    return value.type == SST_TYPE_SAMPLES || value.type == SST_TYPE_SPLINE ? value : (sst_value){0};
}
