#include "geometry/primvar.h"

#include "geometry/rules.h"
#include "usd/stage/schemas/schema.h"

static const char *const interpolation_words[] = {"constant", "uniform", "varying", "vertex",
                                                  "faceVarying"};

static const double *reals_of(sst_value value, sst_arena *arena)
{
    double *numbers = sst_arena_take(arena, (sst_value_real_count(value) + 1) * sizeof *numbers);
    sst_value_to_reals(value, numbers);
    return numbers;
}

static sst_numbers numbers_of(const sst_prim *prim, const char *name, sst_value value, size_t width,
                              sst_arena *arena)
{
    size_t count = sst_value_real_count(value);
    if (value.type && value.count && (!count || sst_types[value.type].width != width)) {
        sst_prim_report(prim, name, &sst_rule_primvar,
                        "%s must hold items of %zu number%s, and is left out", name, width,
                        width == 1 ? "" : "s");
        count = 0;
    }
    return count ? (sst_numbers){reals_of(value, arena), count / width} : (sst_numbers){0};
}

sst_numbers sst_prim_numbers(const sst_prim *prim, const char *name, double time, size_t width,
                             sst_arena *arena)
{
    return numbers_of(prim, name, sst_prim_value(prim, name, time, arena), width, arena);
}

sst_counts sst_prim_counts(const sst_prim *prim, const char *name, double time, sst_arena *arena)
{
    sst_value value = sst_prim_value(prim, name, time, arena);
    if (value.type == SST_TYPE_INT && value.shape == SST_ARRAY) {
        return (sst_counts){sst_value_data(value), value.count};
    }

    sst_numbers numbers = numbers_of(prim, name, value, 1, arena);
    uint32_t *items = SST_NEW(arena, uint32_t, numbers.count);
    for (size_t i = 0; i < numbers.count; i++) {
        double number = numbers.items[i];
        items[i] = number >= 0 && number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
    }
    return (sst_counts){items, numbers.count};
}

bool sst_counts_below(sst_counts counts, size_t limit)
{
    bool below = true;
    for (size_t i = 0; i < counts.count; i++) {
        below &= counts.items[i] < limit;
    }
    return below;
}

uint64_t sst_counts_sum(sst_counts counts)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < counts.count; i++) {
        sum += counts.items[i];
    }
    return sum;
}

bool sst_numbers_in_range(const double *numbers, size_t count)
{
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        sound &= fabs(numbers[i]) < 1e30;
    }
    return sound;
}

int sst_prim_choice(const sst_prim *prim, const char *name, double time, const char *const *words)
{
    sst_suggestion nearest = {.wanted = sst_prim_text(prim, name, time, words[0])};
    for (int i = 0; words[i]; i++) {
        if (sst_equal(words[i], nearest.wanted)) {
            return i;
        }
    }
    for (int i = 0; words[i]; i++) {
        sst_suggest(&nearest, words[i]);
    }
    sst_prim_report(prim, name, &sst_rule_shape_token, "%s is \"%s\", so \"%s\" is used%s", name,
                    nearest.wanted, words[0], sst_suggestion_text(&nearest).text);
    return 0;
}

// With no interpolation authored, USD takes a primvar as constant and `normals` and `widths` as
// per vertex. Where the length says otherwise it is believed, as other tools go by length alone.
// The result is SST_INTERPOLATIONS where the length must decide.
static sst_interpolation interpolation_of(const sst_prim *prim, const char *attribute, size_t count,
                                          sst_arena *arena)
{
    const char *word = sst_value_text(sst_prim_metadata(prim, attribute, "interpolation", arena));
    for (sst_interpolation i = SST_CONSTANT; word && i < SST_INTERPOLATIONS; i++) {
        if (sst_equal(word, interpolation_words[i])) {
            return i;
        }
    }
    if (word) {
        sst_prim_report(prim, attribute, &sst_rule_shape_token,
                        "the interpolation \"%s\" is unknown, so the length of %s decides", word,
                        attribute);
    }
    return count == 1 ? SST_CONSTANT : SST_INTERPOLATIONS;
}

static sst_interpolation guess_interpolation(const sst_prim *prim, const char *attribute,
                                             size_t count, sst_elements elements)
{
    static const sst_interpolation guesses[] = {SST_VERTEX, SST_FACE_VARYING, SST_VARYING,
                                                SST_UNIFORM};
    bool is_primvar = sst_starts_with(attribute, "primvars:");
    for (size_t i = 0; i < SST_COUNT(guesses); i++) {
        if (elements.of[guesses[i]] != count) {
            continue;
        }
        if (is_primvar || i) {
            sst_prim_report(prim, attribute, &sst_rule_primvar,
                            "%s names no interpolation; its length fits \"%s\", which other "
                            "renderers will not guess",
                            attribute, interpolation_words[guesses[i]]);
        }
        return guesses[i];
    }
    return is_primvar ? SST_CONSTANT : SST_VERTEX;
}

static bool read_primvar(const sst_prim *prim, const char *attribute, double time,
                         sst_elements elements, sst_arena *arena, sst_primvar *primvar)
{
    sst_value value = sst_prim_value(prim, attribute, time, arena);
    size_t width = sst_types[value.type].width;
    if (!sst_value_real_count(value) || width > 4 ||
        sst_value_real(sst_prim_metadata(prim, attribute, "elementSize", arena), 1) != 1) {
        return false;
    }

    sst_counts order =
        sst_prim_counts(prim, sst_arena_format(arena, "%s:indices", attribute), time, arena);
    size_t given = order.count ? order.count : value.count;
    sst_interpolation interpolation = interpolation_of(prim, attribute, given, arena);
    if (interpolation == SST_INTERPOLATIONS) {
        interpolation = guess_interpolation(prim, attribute, given, elements);
    }
    size_t wanted = elements.of[interpolation];
    if (!wanted) {
        return false;
    }

    *primvar = (sst_primvar){.interpolation = interpolation,
                             .width = width,
                             .count = value.count,
                             .values = reals_of(value, arena),
                             .indices = order.count ? order.items : NULL};

    const char *fault = NULL;
    if (!sst_counts_below(order, value.count)) {
        fault = "an index past its values";
    } else if (!sst_numbers_in_range(primvar->values, width * value.count)) {
        fault = "a value that is not finite";
    }
    if (fault) {
        sst_prim_report(prim, attribute, &sst_rule_primvar, "%s has %s, and is left out", attribute,
                        fault);
    } else if (given < wanted || (given > wanted && interpolation != SST_CONSTANT)) {
        sst_prim_report(prim, attribute, &sst_rule_primvar,
                        "%s has %zu values where %s interpolation needs %zu, %s", attribute, given,
                        interpolation_words[interpolation], wanted,
                        given < wanted ? "and is left out" : "so the rest are not used");
    }
    return !fault && given >= wanted;
}

sst_primvars sst_primvars_read(const sst_prim *prim, double time, sst_elements elements,
                               sst_arena *arena)
{
    static const char prefix[] = "primvars:";
    sst_arena scratch = {0};
    SST_VECTOR(sst_primvar) found = {0};
    sst_names names = sst_prim_properties(prim, &scratch);
    for (const sst_name *name = names.items; name < names.items + names.count; name++) {
        bool prefixed = sst_starts_with(*name, prefix);
        bool wanted = prefixed && !sst_ends_with(*name, ":indices");
        // `normals` and `widths` count as primvars, unless a primvar of the same name overrides
        // them.
        if (!prefixed && (sst_equal(*name, "normals") || sst_equal(*name, "widths"))) {
            wanted = sst_prim_is(prim, "PointBased") &&
                     !sst_prim_has_value(prim, sst_arena_format(&scratch, "%s%s", prefix, *name));
        }

        sst_primvar primvar;
        if (wanted && read_primvar(prim, *name, time, elements, arena, &primvar)) {
            primvar.name =
                sst_name_of(prim->stage->context, *name + (prefixed ? strlen(prefix) : 0));
            SST_PUSH(&found, primvar);
        }
    }

    sst_primvars primvars = {SST_KEEP(arena, &found), found.count};
    free(found.items);
    sst_arena_free(&scratch);
    return primvars;
}

size_t sst_primvar_read_whole(const sst_prim *prim, const char *attribute, double time,
                              sst_arena *arena, sst_primvar *primvar)
{
    if (!sst_prim_has_value(prim, attribute)) {
        return 0;
    }

    sst_value value = sst_prim_value(prim, attribute, time, arena);
    size_t count = sst_value_real_count(value);
    size_t width = sst_types[value.type].width;
    if (!count || width > 4) {
        return 0;
    }

    const double *numbers = reals_of(value, arena);
    sst_counts order =
        sst_prim_counts(prim, sst_arena_format(arena, "%s:indices", attribute), time, arena);
    if (!sst_numbers_in_range(numbers, count) || !sst_counts_below(order, value.count)) {
        sst_prim_report(prim, attribute, &sst_rule_primvar,
                        "%s has a value that is not finite, or an index past its values, and is "
                        "left out",
                        attribute);
        return 0;
    }

    *primvar = (sst_primvar){.interpolation = SST_CONSTANT,
                             .width = width,
                             .count = value.count,
                             .values = numbers,
                             .indices = order.count ? order.items : NULL};
    return order.count ? order.count : value.count;
}

const sst_primvar *sst_primvars_find(sst_primvars primvars, const char *name)
{
    for (size_t i = 0; i < primvars.count; i++) {
        if (sst_equal(primvars.items[i].name, name)) {
            return &primvars.items[i];
        }
    }
    return NULL;
}

bool sst_primvars_take(sst_primvars *primvars, const char *name, size_t width, sst_primvar *taken)
{
    sst_primvar *found = (sst_primvar *)sst_primvars_find(*primvars, name);
    if (!found) {
        return false;
    }
    sst_primvar primvar = *found;
    *found = primvars->items[--primvars->count];
    if (primvar.width == width) {
        *taken = primvar;
    }
    return primvar.width == width;
}
