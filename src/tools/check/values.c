// The questions that many rule functions ask.
#include "tools/check/checker.h"

// How far axes may be from equal, or their cosines from zero, and still count as even or square.
#define AXIS_TOLERANCE 1e-5

sst_value sst_check_value(sst_checker *checker, const sst_prim *prim, const char *name)
{
    return sst_prim_value(prim, name, checker->units.start, &checker->arena);
}

double sst_check_real(sst_checker *checker, const sst_prim *prim, const char *name,
                      double otherwise)
{
    return sst_value_real(sst_check_value(checker, prim, name), otherwise);
}

const char *sst_check_text(sst_checker *checker, const sst_prim *prim, const char *name)
{
    const char *text = sst_value_text(sst_check_value(checker, prim, name));
    return text ? text : "";
}

sst_check_numbers sst_check_reals(sst_checker *checker, const sst_prim *prim, const char *name)
{
    sst_value value = sst_check_value(checker, prim, name);
    size_t count = sst_value_real_count(value);
    double *items = sst_arena_take(&checker->arena, (count + 1) * sizeof *items);
    if (count) {
        sst_value_to_reals(value, items);
    }
    return (sst_check_numbers){items, count};
}

sst_ints sst_value_ints(sst_value value)
{
    bool fits = value.type == SST_TYPE_INT && value.shape == SST_ARRAY;
    return fits ? (sst_ints){sst_value_data(value), value.count} : (sst_ints){0};
}

sst_ints sst_check_ints(sst_checker *checker, const sst_prim *prim, const char *name)
{
    return sst_value_ints(sst_check_value(checker, prim, name));
}

size_t sst_check_count(sst_checker *checker, const sst_prim *prim, const char *name)
{
    sst_value value = sst_check_value(checker, prim, name);
    return value.shape == SST_ARRAY ? value.count : 0;
}

sst_cursor sst_check_source(const sst_prim *prim, const char *name)
{
    sst_cursor at = sst_cursor_for(prim, name);
    while (sst_cursor_next(&at)) {
        for (const sst_field *field = at.spec->fields; field; field = field->next) {
            if (sst_is_value_key(field->key)) {
                return at;
            }
        }
    }
    at.spec = NULL;
    return at;
}

const sst_prim *sst_check_prim_at(const sst_checker *checker, const sst_path *path)
{
    const sst_stage *stage = checker->now.stage;
    const sst_path *prim_path = path ? sst_path_prim(path) : NULL;
    const sst_prim *found = sst_stage_prim(stage, prim_path);
    if (found || !prim_path || !prim_path->parent || stage->expanded) {
        return found;
    }

    // The prims inside an instance that is not expanded are found in its prototype.
    const sst_prim *parent = sst_check_prim_at(checker, prim_path->parent);
    if (!parent) {
        return NULL;
    }
    if (parent->prototype) {
        parent = parent->prototype;
    }
    return sst_stage_prim(
        stage, sst_path_append(checker->context, parent->path, SST_PATH_PRIM, prim_path->name));
}

const sst_prim *sst_check_default_prim(const sst_checker *checker)
{
    const sst_stage *stage = checker->now.stage;
    return sst_stage_prim(stage, sst_layer_default_path(stage->root_layer));
}

const sst_prim *sst_prim_at_or_above(const sst_prim *prim, const char *schema)
{
    while (prim && !sst_prim_fits(prim, schema)) {
        prim = prim->parent;
    }
    return prim;
}

const sst_prim *sst_prim_above(const sst_prim *prim, const char *schema)
{
    return sst_prim_at_or_above(prim->parent, schema);
}

const sst_prim *sst_prim_below(const sst_prim *top, const char *schema)
{
    const sst_prim *prim = top;
    while (prim && !sst_prim_fits(prim, schema)) {
        prim = sst_scene_walk(prim, top);
    }
    return prim;
}

sst_vec3 sst_scales_of(sst_mat3 linear)
{
    return (sst_vec3){sst_length(linear.x), sst_length(linear.y), sst_length(linear.z)};
}

bool sst_is_sheared(sst_mat3 linear)
{
    sst_mat3 axes = {sst_unit(linear.x), sst_unit(linear.y), sst_unit(linear.z)};
    sst_vec3 cosines = {sst_dot(axes.x, axes.y), sst_dot(axes.y, axes.z), sst_dot(axes.z, axes.x)};
    return sst_largest(sst_abs(cosines)) > AXIS_TOLERANCE;
}

bool sst_scales_evenly(sst_mat3 linear)
{
    sst_vec3 scales = sst_scales_of(linear);
    return sst_largest(scales) <= (1 + AXIS_TOLERANCE) * sst_smallest(scales) &&
           !sst_is_sheared(linear);
}

bool sst_has_extension_among(const char *name, const char *const *extensions)
{
    while (*extensions && !sst_has_extension(name, *extensions)) {
        extensions++;
    }
    return *extensions != NULL;
}

bool sst_is_one_of(const char *word, const char *words)
{
    size_t length = strlen(word);
    if (!length) {
        return false;
    }
    for (const char *at = strstr(words, word); at; at = strstr(at + 1, word)) {
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length])) {
            return true;
        }
    }
    return false;
}

// A longer word may have more wrong letters.
static size_t edits_allowed(size_t length)
{
    if (length < 3) {
        return 0;
    }
    return length < 10 ? 1 : 2;
}

const char *sst_likely_slip(const sst_suggestion *nearest)
{
    bool is_close = nearest->best && nearest->distance <= edits_allowed(strlen(nearest->wanted));
    return is_close ? nearest->best : NULL;
}

bool sst_is_in_instance(const sst_prim *prim)
{
    do {
        prim = prim->parent;
    } while (prim && !prim->prototype);
    return prim != NULL;
}

bool sst_is_round(const sst_prim *prim)
{
    return sst_is_one_of(prim->type_name,
                         "Sphere Capsule Capsule_1 Cylinder Cylinder_1 Cone Points");
}

static bool is_real(const sst_type_info *type)
{
    return type->component >= SST_TYPE_HALF && type->component <= SST_TYPE_DOUBLE;
}

bool sst_can_retype(const sst_spec *spec, const char *type)
{
    sst_value from = sst_value_kind(spec->type_name);
    sst_value to = sst_value_kind(type);
    const sst_type_info *from_info = &sst_types[from.type];
    const sst_type_info *to_info = &sst_types[to.type];

    // A single value with no time samples can be rewritten: put in brackets, or between @ signs.
    bool is_one_value = from.shape == SST_SINGLE && !sst_spec_field(spec, sst_key_timeSamples);
    bool are_numbers = from_info->component > SST_TYPE_BOOL && is_real(to_info) &&
                       from_info->width == to_info->width &&
                       sst_type_is_quaternion(from.type) == sst_type_is_quaternion(to.type);
    bool are_words = (from.type == SST_TYPE_STRING || from.type == SST_TYPE_TOKEN) &&
                     (to.type == SST_TYPE_STRING || to.type == SST_TYPE_TOKEN ||
                      (to.type == SST_TYPE_ASSET && is_one_value && to.shape == SST_SINGLE));

    return (are_numbers || are_words || from.type == to.type) &&
           (from.shape == to.shape || is_one_value) && !sst_spec_field(spec, sst_key_spline);
}

// The deepest prim on the way to a path.
static const sst_prim *nearest_above(const sst_checker *checker, const sst_path *path)
{
    const sst_prim *prim = sst_check_prim_at(checker, path);
    while (!prim) {
        path = path->parent;
        prim = sst_check_prim_at(checker, path);
    }
    return prim;
}

bool sst_check_is_absent(const sst_checker *checker, const sst_path *path)
{
    const sst_prim *prim = sst_check_prim_at(checker, path);
    if (!prim) {
        return !nearest_above(checker, path)->unloaded;
    }

    // An over that nothing defines is no prim to a reader.
    return prim->specifier == SST_OVER && prim->parent && prim->parent->in_scene && !prim->unloaded;
}

// Suggests a name for the first part of a path that is missing.
static sst_phrase sibling_suggestion(const sst_checker *checker, const sst_path *path)
{
    enum { MOST_SIBLINGS = 1000 };
    const sst_prim *above = nearest_above(checker, sst_path_prim(path)->parent);
    sst_suggestion nearest = {.wanted = sst_path_ancestor(path, above->path->depth + 1U)->name};
    size_t count = 0;
    for (const sst_prim *child = above->first_child; child && count++ < MOST_SIBLINGS;
         child = child->next) {
        if (child->in_scene) {
            sst_suggest(&nearest, child->path->name);
        }
    }
    return sst_suggestion_text(&nearest);
}

const char *sst_check_as_authored(const sst_checker *checker, const sst_prim *prim,
                                  const char *name, const sst_path *target)
{
    const sst_spec *spec = sst_check_source(prim, name).spec;
    const sst_path *placed = prim->path;
    const sst_path *own = placed;
    if (spec) {
        own = sst_path_without_variants(checker->context,
                                        sst_spec_path(checker->context, spec->parent));
    }

    // Climb both paths to the ancestor that holds the target, and rebase the target there.
    while (!sst_path_within(target, placed) && own->depth > 1 && placed->depth > 1) {
        placed = placed->parent;
        own = own->parent;
    }

    const sst_path *moved = sst_path_within(target, placed)
                                ? sst_path_rebase(checker->context, target, placed, own)
                                : NULL;
    return sst_check_path(checker, moved ? moved : target);
}

bool sst_fault_if_absent(sst_checker *checker, const sst_prim *prim, const char *name,
                         const sst_path *target)
{
    bool absent = sst_check_is_absent(checker, target);
    if (absent) {
        sst_verdict_lacks(checker->verdict, name, sst_prim_path(prim));
        sst_fault(checker, prim, name, "%s names <%s>, which is not on the stage%s", name,
                  sst_check_as_authored(checker, prim, name, target),
                  sibling_suggestion(checker, target).text);
    }
    return absent;
}

bool sst_check_inherits(sst_checker *checker, const sst_prim *prim, const char *name,
                        const char *token)
{
    while (prim && !sst_equal(sst_check_text(checker, prim, name), token)) {
        prim = prim->parent;
    }
    return prim != NULL;
}

sst_bounds sst_check_point_bounds(sst_checker *checker, const sst_prim *prim)
{
    sst_check_numbers points = sst_check_reals(checker, prim, "points");
    sst_bounds bounds = SST_NO_BOUNDS;
    for (size_t i = 0; i < points.count / 3; i++) {
        bounds = sst_bounds_with(bounds, sst_check_vector_at(points, i));
    }
    return bounds;
}
