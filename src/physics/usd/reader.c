#include "physics/usd/reader.h"

int sst_reader_body(const sst_physics_reader *reader, const sst_prim *prim)
{
    int body = SST_NONE;
    for (; prim && body == SST_NONE; prim = prim->parent) {
        body = sst_reader_index(reader, prim, SST_AS_BODY);
    }
    return body;
}

sst_label sst_reader_label(sst_physics_reader *reader, const sst_prim *prim)
{
    const char *shown =
        sst_value_text(sst_prim_metadata(prim, NULL, "displayName", &reader->arena));
    return (sst_label){.name = shown ? shown : prim->path->name, .path = sst_prim_path(prim)};
}

sst_affine sst_reader_placement(sst_physics_reader *reader, const sst_prim *prim)
{
    sst_affine world = sst_transforms_get(&reader->transforms, prim);
    return (sst_affine){sst_mat3_scale(world.linear, reader->units.metres),
                        sst_scale(world.translation, reader->units.metres)};
}

bool sst_take(sst_physics_reader *reader, const sst_prim *prim, const char *name)
{
    const sst_spec *spec = sst_prim_property(prim, name);
    if (spec) {
        sst_map_at(&reader->taken, SST_KEY(prim), SST_KEY(spec->name))->number = 1;
    }
    return spec != NULL;
}

void sst_take_all(sst_physics_reader *reader, const sst_prim *prim, const char *prefix)
{
    sst_names names = sst_prim_authors_any(prim, prefix) ? sst_prim_properties(prim, &reader->arena)
                                                         : (sst_names){0};
    for (size_t i = 0; i < names.count; i++) {
        if (sst_starts_with(names.items[i], prefix)) {
            sst_take(reader, prim, names.items[i]);
        }
    }
}

// Takes an attribute whose animation is not simulated, and says whether it has a value.
static bool take_value(sst_physics_reader *reader, const sst_prim *prim, const char *name)
{
    if (!sst_take(reader, prim, name) || !sst_prim_has_value(prim, name)) {
        return false;
    }

    sst_value animation = sst_prim_animation(prim, name, &reader->arena);
    if (animation.type == SST_TYPE_SPLINE || animation.count > 1) {
        sst_prim_report(prim, name, &sst_rule_physics_animated,
                        "%s is animated, and only its value at the start is used", name);
    }
    return true;
}

// Gives `value` if it is sound. Otherwise reports it, and gives `otherwise`.
static double checked(const sst_prim *prim, const char *name, double value, bool sound,
                      double otherwise)
{
    if (!sound) {
        sst_prim_report(prim, name, &sst_rule_physics_value, "%s is %g, and is ignored", name,
                        value);
        return otherwise;
    }
    return value;
}

// `like` names the attribute whose unit the number has. With NULL it is not converted.
static double take_number(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                          const char *like, double otherwise)
{
    double value;
    if (!take_value(reader, prim, name) ||
        !sst_prim_reals(prim, name, reader->units.start, &value, 1)) {
        return otherwise;
    }

    if (fabs(value) > SST_NO_LIMIT) {
        value = copysign(INFINITY, value);
    } else if (like && value != 0) {
        value *= sst_si_unit(reader->units, prim, like);
    }
    return checked(prim, name, value, !isnan(value), otherwise);
}

double sst_take_limit(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                      double otherwise)
{
    return take_number(reader, prim, name, name, otherwise);
}

double sst_take_real(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                     double otherwise)
{
    double value = sst_take_limit(reader, prim, name, otherwise);
    return checked(prim, name, value, !isinf(value), otherwise);
}

double sst_take_amount_like(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                            const char *like, double otherwise)
{
    double value = take_number(reader, prim, name, like, otherwise);
    return checked(prim, name, value, value >= 0 && (isfinite(value) || isinf(otherwise)),
                   otherwise);
}

double sst_take_amount(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                       double otherwise)
{
    return sst_take_amount_like(reader, prim, name, name, otherwise);
}

double sst_take_plain(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                      double otherwise)
{
    return take_number(reader, prim, name, NULL, otherwise);
}

sst_number_list sst_take_numbers(sst_physics_reader *reader, const sst_prim *prim, const char *name)
{
    if (!take_value(reader, prim, name)) {
        return (sst_number_list){0};
    }

    sst_value value = sst_prim_value(prim, name, reader->units.start, &reader->arena);
    size_t count = sst_value_real_count(value);
    if (!count) {
        if (value.count) {
            sst_prim_report(prim, name, &sst_rule_physics_value,
                            "%s holds no numbers, and is ignored", name);
        }
        return (sst_number_list){0};
    }

    double *numbers = SST_NEW(&reader->arena, double, count);
    sst_value_to_reals(value, numbers);
    for (size_t i = 0; i < count; i++) {
        if (isnan(checked(prim, name, numbers[i], isfinite(numbers[i]), NAN))) {
            return (sst_number_list){0};
        }
    }
    return (sst_number_list){numbers, count};
}

bool sst_take_flag(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                   bool otherwise)
{
    return take_number(reader, prim, name, NULL, otherwise) != 0;
}

// Minus infinity is how the schemas say "not given".
static bool take_tuple(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                       double *numbers, size_t count)
{
    if (!take_value(reader, prim, name) ||
        !sst_prim_reals(prim, name, reader->units.start, numbers, count) ||
        numbers[0] == -INFINITY) {
        return false;
    }

    for (size_t i = 0; i < count; i++) {
        if (isnan(checked(prim, name, numbers[i], fabs(numbers[i]) < SST_NO_LIMIT, NAN))) {
            return false;
        }
    }
    return true;
}

bool sst_take_point(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                    sst_vec3 *point)
{
    double v[3];
    if (!take_tuple(reader, prim, name, v, 3)) {
        return false;
    }
    *point = (sst_vec3){v[0], v[1], v[2]};
    return true;
}

bool sst_take_vector(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                     sst_vec3 *vector)
{
    if (!sst_take_point(reader, prim, name, vector)) {
        return false;
    }
    *vector = sst_scale(*vector, sst_si_unit(reader->units, prim, name));
    return true;
}

bool sst_take_quat(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                   sst_quat *quat)
{
    double v[4];
    if (!take_tuple(reader, prim, name, v, 4)) {
        return false;
    }
    *quat = sst_quat_unit((sst_quat){v[0], v[1], v[2], v[3]});
    return true;
}

int sst_take_word(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                  const char *const *words, int otherwise)
{
    if (!take_value(reader, prim, name)) {
        return otherwise;
    }

    const char *word = sst_prim_text(prim, name, reader->units.start, words[otherwise]);
    for (int i = 0; words[i]; i++) {
        if (sst_equal(word, words[i])) {
            return i;
        }
    }
    sst_prim_report(prim, name, &sst_rule_physics_value, "%s cannot be \"%s\", so \"%s\" is used",
                    name, word, words[otherwise]);
    return otherwise;
}

// The value at the time of an attribute's key. A sample that is one number needs no look-up.
static double key_value(const sst_prim *prim, const char *name, sst_value animation, size_t key,
                        double time)
{
    const sst_sample *sample =
        animation.type == SST_TYPE_SAMPLES ? (const sst_sample *)animation.data + key : NULL;
    if (sample && sample->time == time && sample->value.shape == SST_SINGLE &&
        sst_value_real_count(sample->value) == 1) {
        return sst_value_real(sample->value, 0);
    }
    return sst_prim_real(prim, name, time, 0);
}

double sst_take_track(sst_physics_reader *reader, const sst_prim *prim, const char *name,
                      sst_track *track)
{
    sst_time_codes times = {0};
    sst_attribute_times(prim, name, &times);

    double *pairs = SST_NEW(&reader->arena, double, 2 * times.count);
    sst_value animation =
        times.count ? sst_prim_animation(prim, name, &reader->arena) : (sst_value){0};
    double unit = times.count ? sst_si_unit(reader->units, prim, name) : 1;
    size_t count = 0;
    for (size_t i = 0; i < times.count; i++) {
        double time = sst_reader_seconds(reader, times.items[i]);
        double value = key_value(prim, name, animation, i, times.items[i]) * unit;
        if (isfinite(time) && (!count || time > pairs[2 * count - 2])) {
            pairs[2 * count] = time;
            pairs[2 * count + 1] = checked(prim, name, value, isfinite(value), 0);
            count++;
        }
    }
    free(times.items);

    if (count < 2) {
        return sst_take_real(reader, prim, name, 0);
    }

    sst_take(reader, prim, name);
    *track = (sst_track){pairs, count};
    return sst_track_at(*track, 0, 0);
}

sst_targets sst_take_targets(sst_physics_reader *reader, const sst_prim *prim, const char *name)
{
    if (!sst_take(reader, prim, name)) {
        return (sst_targets){0};
    }

    sst_paths paths = sst_prim_targets(prim, name, &reader->arena);
    sst_targets targets = {SST_NEW(&reader->arena, const sst_prim *, paths.count), paths.count};
    for (size_t i = 0; i < paths.count; i++) {
        const sst_prim *target = sst_stage_prim(reader->stage, paths.items[i]);
        if (target && target->parent && target->in_scene) {
            targets.items[i] = target;
        } else {
            sst_prim_report(prim, name, &sst_rule_physics_target, "<%s> is not in the scene",
                            sst_path_text(reader->stage->context, paths.items[i]));
        }
    }
    return targets;
}

int sst_take_joint(sst_physics_reader *reader, const sst_prim *prim, const char *name)
{
    sst_targets targets = sst_take_targets(reader, prim, name);
    return targets.count ? sst_reader_index(reader, targets.items[0], SST_AS_JOINT) : SST_NONE;
}
