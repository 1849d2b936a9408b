// The calls of simstage/prim.h. Each resolves a value in an arena of its own, and copies it out.
#include "simstage/prim.h"

#include "geometry/transform.h"
#include "usd/stage/schemas/schema.h"

// Reading may find a fault, such as a value clip that is missing.
static void end_call(const sst_prim *prim, sst_arena *arena)
{
    sst_arena_free(arena);
    sst_findings_flush(&prim->stage->context->findings);
}

// Interning makes each text last as long as the stage.
static size_t give_texts(const sst_prim *prim, sst_names given, const char **texts, size_t room)
{
    for (size_t i = 0; i < SST_MIN(given.count, room); i++) {
        texts[i] = sst_name_of(prim->stage->context, given.items[i]);
    }
    return given.count;
}

// ---- The tree ----

const sst_prim *sst_stage_find(sst_stage *stage, const char *path)
{
    bool expanded = sst_stage_expand_instances(stage);
    sst_findings_flush(&stage->context->findings);
    return expanded ? sst_stage_prim(stage, sst_path_parse(stage->context, path, NULL)) : NULL;
}

const sst_prim *sst_prim_parent(const sst_prim *prim)
{
    return prim->parent;
}

const sst_prim *sst_prim_first_child(const sst_prim *prim)
{
    return prim->first_child;
}

const sst_prim *sst_prim_next_sibling(const sst_prim *prim)
{
    return prim->next;
}

const char *sst_prim_name(const sst_prim *prim)
{
    return prim->parent ? prim->path->name : "";
}

const char *sst_prim_type(const sst_prim *prim)
{
    return prim->parent ? prim->type_name : "";
}

bool sst_prim_in_scene(const sst_prim *prim)
{
    return prim->in_scene;
}

bool sst_prim_has_schema(const sst_prim *prim, const char *schema)
{
    return sst_prim_is(prim, schema) || sst_prim_has_api(prim, schema);
}

size_t sst_prim_read_schemas(const sst_prim *prim, const char **names, size_t room)
{
    return prim->parent ? give_texts(prim, sst_prim_schemas(prim), names, room) : 0;
}

void sst_prim_world_matrix(const sst_prim *prim, double time, double matrix[16])
{
    // OpenUSD multiplies row vectors, so its rows are the columns of an sst_affine.
    sst_affine world = sst_world_transform(prim, time);
    const sst_vec3 rows[] = {world.linear.x, world.linear.y, world.linear.z, world.translation};
    for (size_t i = 0; i < 4; i++) {
        const double row[] = {rows[i].x, rows[i].y, rows[i].z, i == 3};
        memcpy(matrix + 4 * i, row, sizeof row);
    }
    sst_findings_flush(&prim->stage->context->findings);
}

// ---- Properties ----

size_t sst_prim_read_properties(const sst_prim *prim, const char **names, size_t room)
{
    sst_arena arena = {0};
    size_t count = give_texts(prim, sst_prim_properties(prim, &arena), names, room);
    end_call(prim, &arena);
    return count;
}

const char *sst_prim_property_type(const sst_prim *prim, const char *property)
{
    // A schema's declaration beats the type that a layer gives.
    const sst_spec *spec = NULL;
    if (prim->parent) {
        spec = sst_prim_declaration(prim, sst_name_of(prim->stage->context, property));
    }
    if (!spec) {
        spec = sst_prim_property(prim, property);
    }

    if (!spec) {
        return NULL;
    }
    return spec->kind == SST_SPEC_RELATIONSHIP ? "rel" : spec->type_name;
}

size_t sst_prim_read_numbers(const sst_prim *prim, const char *attribute, double time,
                             double *numbers, size_t room)
{
    sst_arena arena = {0};
    sst_value value = sst_prim_value(prim, attribute, time, &arena);
    size_t count = sst_value_real_count(value);
    for (size_t i = 0; i < SST_MIN(count, room); i++) {
        numbers[i] = sst_number_load(sst_types[value.type].component, sst_value_data(value),
                                     sst_number_place(value.type, i));
    }
    end_call(prim, &arena);
    return count;
}

size_t sst_prim_read_integers(const sst_prim *prim, const char *attribute, double time,
                              int64_t *integers, size_t room)
{
    sst_arena arena = {0};
    sst_value value = sst_prim_value(prim, attribute, time, &arena);
    sst_type component = sst_types[value.type].component;
    bool is_whole = component >= SST_TYPE_BOOL && component <= SST_TYPE_UINT64;
    size_t count = is_whole ? sst_value_real_count(value) : 0;

    // A double cannot hold every integer of 64 bits, so those are copied as they are.
    size_t given = SST_MIN(count, room);
    if (given && component >= SST_TYPE_INT64) {
        memcpy(integers, sst_value_data(value), given * sizeof *integers);
    } else {
        for (size_t i = 0; i < given; i++) {
            integers[i] = (int64_t)sst_number_load(component, sst_value_data(value), i);
        }
    }
    end_call(prim, &arena);
    return count;
}

size_t sst_prim_read_texts(const sst_prim *prim, const char *attribute, double time,
                           const char **texts, size_t room)
{
    sst_arena arena = {0};
    sst_value value = sst_prim_value(prim, attribute, time, &arena);
    sst_name single = sst_value_text(value);
    sst_names given = {&single, 1};
    if (!single) {
        given.items = sst_value_texts(value, &given.count);
    }

    size_t count = give_texts(prim, given, texts, room);
    end_call(prim, &arena);
    return count;
}

size_t sst_prim_read_times(const sst_prim *prim, const char *attribute, double *times, size_t room)
{
    sst_arena arena = {0};
    sst_value animation = sst_prim_animation(prim, attribute, &arena);
    size_t count = animation.type == SST_TYPE_SAMPLES ? animation.count : 0;
    for (size_t i = 0; i < SST_MIN(count, room); i++) {
        times[i] = ((const sst_sample *)sst_value_data(animation))[i].time;
    }
    end_call(prim, &arena);
    return count;
}

size_t sst_prim_read_targets(const sst_prim *prim, const char *property, const char **paths,
                             size_t room)
{
    sst_arena arena = {0};
    sst_paths targets = sst_prim_targets(prim, property, &arena);
    for (size_t i = 0; i < SST_MIN(targets.count, room); i++) {
        paths[i] = sst_path_text(prim->stage->context, targets.items[i]);
    }
    end_call(prim, &arena);
    return targets.count;
}

// ---- Metadata ----

static sst_value metadata_of(const sst_prim *prim, const char *property, const char *key,
                             sst_arena *arena)
{
    if (!prim->parent && !property) {
        return sst_stage_metadata(prim->stage, key, NULL);
    }
    return sst_prim_metadata(prim, property, key, arena);
}

const char *sst_prim_metadata_text(const sst_prim *prim, const char *property, const char *key)
{
    sst_arena arena = {0};
    const char *text = sst_value_text(metadata_of(prim, property, key, &arena));
    if (text) {
        text = sst_name_of(prim->stage->context, text);
    }
    end_call(prim, &arena);
    return text;
}

double sst_prim_metadata_number(const sst_prim *prim, const char *property, const char *key)
{
    sst_arena arena = {0};
    double number = sst_value_real(metadata_of(prim, property, key, &arena), NAN);
    end_call(prim, &arena);
    return number;
}
